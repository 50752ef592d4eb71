//! What calls that leave the project do, and how values pass between modules.

use glasstest_model::conventions::{Conventions, Words};
use glasstest_model::{ExprId, Import, Kind, Literal, Span, Type};
use rustc_hash::FxHashMap;

use crate::names::{Meaning, Names, Symbol};
use crate::program::{Program, RoutineId};
use crate::spelling::{first_word, last_word, split_path, words};

const EXCEPTIONS: Words = Words("*Error *Exception");

/// As in [`glasstest_model::conventions::Library`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Computes,
    Copies,
    Picks,
    Changes,
    Exits,
    /// A constructor, which may keep what it is given.
    Wraps,
    Unknown,
}

pub struct Library {
    exact: FxHashMap<&'static str, Effect>,
    patterns: Vec<(Words, Effect)>,
}

impl Library {
    pub fn of(program: &Program) -> Self {
        let known = &program.conventions.library;
        let lists = [
            (known.computing, Effect::Computes),
            (known.copying, Effect::Copies),
            (known.picking, Effect::Picks),
            (known.changing, Effect::Changes),
            (known.exiting, Effect::Exits),
            (known.unknown, Effect::Unknown),
        ];
        let all =
            lists.into_iter().flat_map(|(list, effect)| list.0.split_ascii_whitespace().map(move |it| (it, effect)));
        let (patterns, exact): (Vec<_>, Vec<_>) = all.partition(|it| it.0.contains('*'));
        Self {
            exact: exact.into_iter().collect(),
            patterns: patterns.into_iter().map(|it| (Words(it.0), it.1)).collect(),
        }
    }

    /// What a call does if it is the library's, and whether it may then call its arguments.
    /// `is_on_own` says that its receiver may be a function of the project's.
    pub fn effect(&self, names: &Names, id: RoutineId, call: ExprId, is_on_own: bool) -> (Effect, bool) {
        let conventions = names.program.conventions;
        let Some(mut callee) = Callee::of(names, id, call) else { return (Effect::Unknown, true) };
        // As in `hasOwnProperty.call(a, key)`.
        let applied = callee.receiver.map(|it| it.trim_start_matches('_')).filter(|it| {
            (!is_on_own || conventions.calls.implicit_methods.has(it))
                && conventions.library.applying.has(callee.name)
                && self.exact.get(it).is_some_and(|it| matches!(it, Effect::Computes | Effect::Copies))
        });
        if let Some(name) = applied {
            (callee.namespace, callee.name) = (None, name);
        }
        let (name, known) = (callee.name, self.look_up(&callee, conventions));
        let is_class = name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase) && !name.contains('_');
        let effect = match known {
            Some(effect) => effect,
            None if conventions.library.types.has(name) => Effect::Copies,
            None if is_class => Effect::Wraps,
            None => Effect::Unknown,
        };
        let may_call = match known {
            Some(_) if effect != Effect::Unknown => conventions.library.calling.has(name),
            _ => !EXCEPTIONS.has(name),
        };
        (effect, may_call)
    }

    fn look_up(&self, callee: &Callee, conventions: &Conventions) -> Option<Effect> {
        let find = |name: &str| {
            let fits = |it: &&(Words, Effect)| it.0.0.contains('.') == name.contains('.') && it.0.has(name);
            self.exact.get(name).or_else(|| Some(&self.patterns.iter().find(fits)?.1)).copied()
        };
        if let Some(namespace) = callee.namespace {
            let known = find(&format!("{namespace}.{}", callee.name));
            if known.is_some() || !conventions.library.ordinary_namespaces.has(namespace) {
                return known;
            }
        }
        let without_arguments = callee.has_no_arguments.then(|| self.exact.get(&*format!("{}()", callee.name)));
        let known = without_arguments.flatten().copied().or_else(|| find(callee.name));
        // A method that happens to be called `exit` ends nothing.
        known.filter(|&it| it != Effect::Exits || callee.receiver.is_none())
    }
}

/// How a call names a function of the library.
struct Callee<'p> {
    /// The library's module or class that it is in, if the call shows one. A variable that has such a name is none.
    namespace: Option<&'p str>,
    /// The last word before the name of a method.
    receiver: Option<&'p str>,
    name: &'p str,
    has_no_arguments: bool,
}

impl<'p> Callee<'p> {
    /// None if its name says nothing of what it does.
    fn of(names: &Names<'p>, id: RoutineId, call: ExprId) -> Option<Self> {
        let routine = &names.program[id];
        let Kind::Call { callee, ref arguments } = routine.function[call].kind else { return None };
        let code = |expr: ExprId| routine.function[expr].span.text(routine.text);
        let has_no_arguments = arguments.is_empty();
        let (namespace, name) = match &routine.function[callee].kind {
            Kind::Member { object, name } => {
                if has_own_ways(names.program, id, *object) {
                    return None;
                }
                let last = last_word(code(*object));
                let namespace = last.filter(|_| is_library_path(names, id, *object));
                return Some(Self { namespace, receiver: Some(last.unwrap_or_default()), name, has_no_arguments });
            }
            Kind::Name(path) => split_path(path),
            // A variable is no function of the library's for having its name.
            _ if import_behind(names, id, callee).is_none() && code(callee).starts_with(char::is_lowercase) => {
                return None;
            }
            _ => (None, code(callee)),
        };
        let (namespace, name) = match names.import_of(routine.file, name) {
            Some(Import { module, member: Some(member), .. }) => (words(module).next_back(), &**member),
            _ => (namespace, name),
        };
        Some(Self { namespace, receiver: None, name, has_no_arguments })
    }
}

/// Whether it is a variable of a type whose methods do more than their names usually mean.
fn has_own_ways(program: &Program, id: RoutineId, object: ExprId) -> bool {
    let function = program[id].function;
    let Kind::Read(variable) = function[object].kind else { return false };
    let Type::Named(declared) = &function[variable].declared_type else { return false };
    program.conventions.library.stateful_types.has(split_path(declared).1)
}

/// Whether the expression is a path into a library, such as `os.path` or `System.out`.
pub fn is_library_path(names: &Names, id: RoutineId, expr: ExprId) -> bool {
    let (program, routine) = (names.program, &names.program[id]);
    match (&routine.function[expr].kind, import_behind(names, id, expr)) {
        (Kind::Member { object, .. }, _) => is_library_path(names, id, *object),
        (_, Some(import)) => names.modules.find(program, routine.file, &import.module).is_none(),
        _ => is_library_namespace(names, id, expr) || is_loaded_library(program, id, expr),
    }
}

/// The import that a variable comes from, unless it is another of that name.
fn import_behind<'p>(names: &Names<'p>, id: RoutineId, expr: ExprId) -> Option<&'p Import> {
    let (program, routine) = (names.program, &names.program[id]);
    let owner = &program[program.variable_of(id, expr)?.0];
    let mut imports = names.imports_of(routine.file, routine.function[expr].span.text(routine.text)).iter();
    imports.find(|it| owner.is_top_level() || owner.function.span.encloses(it.span)).copied()
}

/// Whether it is `require("fs")`, or a variable that is declared with such a value.
fn is_loaded_library(program: &Program, id: RoutineId, expr: ExprId) -> bool {
    let routine = &program[id];
    let value = match program.variable_of(id, expr) {
        Some((owner, variable)) => {
            let after = routine.text[program[owner].function.variables[variable].span.end as usize..].trim_start();
            after.strip_prefix('=').unwrap_or_default().trim_start()
        }
        None => routine.function[expr].span.text(routine.text),
    };
    let loader = first_word(value);
    program.conventions.calls.module_loaders.has(loader)
        && !value[loader.len()..].trim_start_matches(['(', '\'', '"']).starts_with('.')
}

/// Whether the expression names a module or a class from outside the project.
pub fn is_library_namespace(names: &Names, id: RoutineId, expr: ExprId) -> bool {
    let object = &names.program[id].function[expr];
    match &object.kind {
        Kind::Name(name) => {
            matches!(names.resolve(id, name, object.span, false), Meaning::Library)
                && (!names.program.conventions.calls.shares_names || name.starts_with(char::is_uppercase))
        }
        _ => import_behind(names, id, expr).is_some_and(|it| it.member.is_none()),
    }
}

/// Whether the code names what its file exports as a whole.
pub fn exports_named(program: &Program, code: &str) -> bool {
    !program.conventions.calls.module_loaders.0.is_empty() && matches!(code, "exports" | "module.exports")
}

/// The import that an assignment's value stands for.
pub fn import_at<'p>(program: &Program<'p>, file: usize, span: Span) -> Option<&'p Import> {
    let imports = &program.files[file].module.links.imports;
    let found = imports.get(imports.partition_point(|it| it.span.start < span.start));
    found.filter(|it| it.span == span && program.conventions.calls.has_absolute_imports)
}

/// The project's module that a call such as `require("./a")` loads.
pub fn loaded_module(names: &Names, routine: RoutineId, call: ExprId) -> Option<usize> {
    let (program, routine) = (names.program, &names.program[routine]);
    let Kind::Call { callee, arguments } = &routine.function[call].kind else { return None };
    match (&routine.function[*callee].kind, &routine.function[*arguments.first()?].kind) {
        (Kind::Name(name), Kind::Literal(Literal::Text(path)))
            if program.conventions.calls.module_loaders.has(name) =>
        {
            names.modules.find(program, routine.file, path)
        }
        _ => None,
    }
}

/// The variable that takes a statement's value though nothing is assigned: a class's field, or a file's export.
pub fn set_by_statement<'p>(names: &Names<'p>, routine: RoutineId, statement: Span) -> Option<Symbol> {
    let (program, file) = (names.program, names.program[routine].file);
    if program.conventions.calls.module_loaders.0.is_empty() {
        return None;
    }
    let exported = program.files[file].module.links.exported_values.iter().find(|it| it.0 == statement);
    match exported {
        Some((_, name)) => names.mentioned(file, name).into_iter().find(|&it| names.thing(it).is_none()),
        None => names
            .attribute(program.class_body_at(routine, statement)?, first_word(statement.text(program[routine].text))),
    }
}
