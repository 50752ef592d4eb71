//! Finds whether a function can reach a file write, a process or the network, by the names that it and its callees use.

use std::rc::Rc;

use glasstest_model::{ALL_NAMES, ExprId, Function, FunctionId, Kind, Lines, Literal, MODULE_FUNCTION, Module};
use glasstest_project::{Code, Project};
use glasstest_symbolic::Program;
use rustc_hash::{FxHashMap, FxHashSet};

/// How far a name is followed to what it stands for.
const DEEPEST: u32 = 6;

/// The project's files in one language, read as they are needed.
pub struct Safety<'p> {
    project: &'p Project,
    texts: Vec<(String, String)>,
    read: FxHashMap<String, Option<Rc<Code>>>,
}

impl<'p> Safety<'p> {
    pub fn new(project: &'p Project, paths: &[String]) -> Self {
        let text = |path: &String| {
            Some((path.clone(), String::from_utf8_lossy(&std::fs::read(project.root.join(path)).ok()?).into_owned()))
        };
        Self { project, texts: paths.iter().filter_map(text).collect(), read: FxHashMap::default() }
    }

    /// The first such use, with its place.
    pub fn effect_of(&mut self, program: &Program, path: &str, function: FunctionId) -> Option<String> {
        self.search(program, path, function, &mut FxHashSet::default())
    }

    /// The same for the calls that a file makes as it is loaded, apart from those that it makes only as a program.
    pub fn effect_of_loading(&mut self, program: &Program, path: &str) -> Option<String> {
        let top = program.module.functions.iter().find(|it| it.name == MODULE_FUNCTION)?;
        let (mut pending, mut seen) = (Vec::from_iter(top.body), FxHashSet::default());
        while let Some(id) = pending.pop() {
            match top[id].kind {
                _ if crate::script::guard_of(program, top, id).is_some() => continue,
                Kind::Call { callee, .. } => {
                    let own =
                        program.module.functions.iter().position(|it| it.name == top[callee].span.text(program.text));
                    let effect = use_at(program, path, top, callee)
                        .or_else(|| self.search(program, path, FunctionId::new(own?), &mut seen))
                        .or_else(|| {
                            self.search_elsewhere(
                                program,
                                path,
                                &full_name(program.module, top, callee, DEEPEST),
                                &mut seen,
                            )
                        });
                    if effect.is_some() {
                        return effect;
                    }
                }
                _ => {}
            }
            pending.extend(top[id].kind.children());
        }
        None
    }

    fn search(
        &mut self,
        program: &Program,
        path: &str,
        root: FunctionId,
        seen: &mut FxHashSet<(String, FunctionId)>,
    ) -> Option<String> {
        let (mut family, mut outside) = (program.family(root), Vec::new());
        family.retain(|&it| seen.insert((path.to_string(), it)));
        for function in family.into_iter().map(|it| program.function(it)) {
            for (id, expr) in function.exprs().filter(|it| {
                matches!(
                    it.1.kind,
                    Kind::Name(_) | Kind::Member { .. } | Kind::Captured { .. } | Kind::Read(_) | Kind::Call { .. }
                )
            }) {
                if let Some(effect) = use_at(program, path, function, id) {
                    return Some(effect);
                }
                if let Kind::Call { callee, .. } = expr.kind {
                    outside.push(full_name(program.module, function, callee, DEEPEST));
                }
            }
        }
        outside.sort();
        outside.dedup();
        outside.iter().find_map(|name| self.search_elsewhere(program, path, name, seen))
    }

    /// Looks at the functions of other files that a name may stand for.
    fn search_elsewhere(
        &mut self,
        from: &Program,
        own: &str,
        full: &str,
        seen: &mut FxHashSet<(String, FunctionId)>,
    ) -> Option<String> {
        let (owner, name) = full.rsplit_once('.').unwrap_or(("", full));
        // A method of some object is looked for only in files that this one names.
        let is_related = |path: &str| {
            let stem = path
                .trim_end_matches("/__init__.py")
                .rsplit('/')
                .next()
                .and_then(|it| it.split('.').next())
                .unwrap_or("");
            let mentions = |text: &str| {
                text.split(|it: char| !it.is_alphanumeric() && it != '_' && it != '-').any(|it| it == stem)
            };
            owner.is_empty() && full == name && from.rules.is_typed()
                || !full.starts_with('.') && (mentions(owner) || ["index", "lib", "mod"].contains(&stem))
                || full != name && mentions(from.text)
        };
        let is_defined_here = owner.is_empty() && from.module.functions.iter().any(|it| it.name == name);
        let defines = |text: &str| {
            text.match_indices(name).any(|it| {
                !text[..it.0].ends_with(char::is_alphanumeric)
                    && !text[it.0 + name.len()..].starts_with(char::is_alphanumeric)
            })
        };
        let candidates = self
            .texts
            .iter()
            .filter(|it| !name.is_empty() && !is_defined_here && it.0 != own && defines(&it.1) && is_related(&it.0));
        for path in candidates.map(|it| it.0.clone()).collect::<Vec<_>>() {
            let read =
                self.read.entry(path.clone()).or_insert_with(|| self.project.read_code(&path, None).ok().map(Rc::new));
            let Some(code) = read.clone() else { continue };
            let program = Program { text: &code.source.text, module: &code.module, rules: from.rules, signatures: &[] };
            let is_it =
                |it: &Function| it.name == name || it.scope == name && ["__init__", "constructor"].contains(&&*it.name);
            let namesakes = code.functions.iter().filter(|it| is_it(program.function(**it)));
            if let Some(effect) = namesakes.into_iter().find_map(|&it| self.search(&program, &path, it, seen)) {
                return Some(effect);
            }
        }
        None
    }
}

/// The node and its place, if it names something that has an effect.
fn use_at(program: &Program, path: &str, function: &Function, id: ExprId) -> Option<String> {
    let (name, expr) = (full_name(program.module, function, id, DEEPEST), &function[id]);
    let starred =
        program.module.links.imports.iter().filter(|it| &*it.name == ALL_NAMES && matches!(expr.kind, Kind::Name(_)));
    let mut meanings: Vec<String> = starred.map(|it| format!("{}.{name}", dotted(&it.module))).collect();
    if program.rules.is_typed() && matches!(expr.kind, Kind::Name(_)) {
        let renamed = program.module.links.imports.iter().find(|it| name.split('.').next() == Some(&it.name));
        let name =
            renamed.and_then(|it| Some(name.replacen(&*it.name, it.member.as_ref()?, 1))).unwrap_or(name.clone());
        meanings.extend(brought_in(program.text, &name));
        // It may come after the packages that it is in.
        meanings.extend(name.match_indices('.').map(|it| name[it.0 + 1..].to_string()).chain([name.clone()]));
    } else if program.rules.is_typed() && !name.starts_with('.') {
        meanings.extend(name.match_indices('.').map(|it| name[it.0 + 1..].to_string()));
    }
    meanings.push(name);
    let has_effect = meanings.iter().any(|name| program.rules.effects.iter().any(|it| is_meant(it, name)))
        && !only_reads(function, id);
    let spelled = expr.span.text(program.text).lines().next().unwrap_or("");
    has_effect.then(|| format!("`{spelled}` at {path}:{}", Lines::of(program.text).line(expr.span.start)))
}

fn dotted(path: &str) -> String {
    path.trim_start_matches("node:").trim_start_matches(['.', '/']).replace("::", ".").replace('/', ".")
}

/// What a node names, with imports and aliases undone: `os.path.join`. It starts with `.` if the object is not known.
fn full_name(module: &Module, function: &Function, id: ExprId, depth: u32) -> String {
    let Some(depth) = depth.checked_sub(1) else { return String::new() };
    let imported = |name: &str| {
        let import = module.links.imports.iter().find(|it| *it.name == *name && !it.module.is_empty())?;
        let member = import.member.as_deref().filter(|it| *it != "default");
        Some([dotted(&import.module)].into_iter().chain(member.map(String::from)).collect::<Vec<_>>().join("."))
    };
    let (owner, variable) = match &function[id].kind {
        Kind::Name(name) => {
            let name = dotted(name);
            let (first, rest) = name.split_at(name.find('.').unwrap_or(name.len()));
            return imported(first).map_or(name.clone(), |it| it + rest);
        }
        Kind::Member { object, name } => return format!("{}.{name}", full_name(module, function, *object, depth)),
        Kind::Call { callee, arguments } => {
            return match (&function[*callee].kind, arguments.first().map(|it| &function[*it].kind)) {
                (Kind::Name(name), Some(Kind::Literal(Literal::Text(path))))
                    if ["require", "import"].contains(&&**name) =>
                {
                    dotted(path)
                }
                _ => String::new(),
            };
        }
        Kind::Captured { function, variable } => (&module.functions[function.index()], *variable),
        Kind::Read(variable) => (function, *variable),
        _ => return String::new(),
    };
    let (name, span) = (&owner[variable].name, owner[variable].span);
    let assigned = || {
        owner.exprs().find_map(|it| match it.1.kind {
            Kind::Assign { target, value, .. } if owner[target].span.encloses(span) => {
                let whole = Some(full_name(module, owner, value, depth)).filter(|it| !it.is_empty())?;
                Some(if owner[target].span == span { whole } else { format!("{whole}.{name}") })
            }
            _ => None,
        })
    };
    (!owner[variable].is_parameter).then(|| imported(name).or_else(assigned)).flatten().unwrap_or_default()
}

/// What a bare name may stand for after a `use` or an `import static`, which the model doesn't list.
fn brought_in(text: &str, name: &str) -> Vec<String> {
    let starts = ["use ", "import static "].into_iter().flat_map(|it| text.match_indices(it));
    let statements =
        starts.filter(|it| text[..it.0].rsplit('\n').next().is_some_and(|it| ["", "pub"].contains(&it.trim())));
    let words = statements.map(|it| {
        text[it.0..].split(';').next().unwrap_or("").split(|it: char| !it.is_alphanumeric() && !"_*".contains(it))
    });
    words
        .filter(|it| it.clone().any(|it| it == name || it == "*"))
        .flatten()
        .filter(|it| !it.is_empty())
        .map(|it| format!("{it}.{name}"))
        .collect()
}

/// A pattern that starts with `.` is for a member of anything.
fn is_meant(pattern: &str, name: &str) -> bool {
    let name = if pattern.starts_with('.') { name.rfind('.').map_or("", |at| &name[at..]) } else { name };
    match pattern.strip_suffix('*') {
        Some(start) => name.starts_with(start),
        None => name.strip_prefix(pattern).is_some_and(|rest| rest.is_empty() || rest.starts_with('.')),
    }
}

/// Whether it is an `open` or `fopen` whose mode is plainly for reading.
fn only_reads(function: &Function, callee: ExprId) -> bool {
    let is_an_open = matches!(&function[callee].kind, Kind::Name(name) if ["open", "fopen"].contains(&&**name));
    let arguments = function.exprs().find_map(|it| match &it.1.kind {
        Kind::Call { callee: it, arguments } if *it == callee => Some(arguments),
        _ => None,
    });
    let is_reading = |mode: &ExprId| matches!(&function[*mode].kind, Kind::Literal(Literal::Text(it)) if ["r", "rb", "rt"].contains(&&**it));
    is_an_open && arguments.is_some_and(|it| it.len() == 2 && is_reading(&it[1]))
}
