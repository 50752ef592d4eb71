//! What calls that leave the project do, and how values pass between modules.

use glasstest_model::conventions::Words;
use glasstest_model::{ExprId, Import, Kind, Literal, Span};
use rustc_hash::FxHashMap;

use crate::names::{Meaning, Names, Symbol};
use crate::program::{Program, RoutineId};
use crate::spelling::{first_word, split_path, words};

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
    pub fn effect(&self, names: &Names, routine: RoutineId, call: ExprId, is_on_own: bool) -> (Effect, bool) {
        let routine = &names.program[routine];
        let Kind::Call { callee, .. } = routine.function[call].kind else { return (Effect::Unknown, true) };
        let code = |expr: ExprId| routine.function[expr].span.text(routine.text);
        let (qualifier, name, is_method) = match &routine.function[callee].kind {
            Kind::Member { object, name } => {
                (words(code(*object)).next_back().filter(|it| code(*object).ends_with(it)), &**name, true)
            }
            Kind::Name(path) => (split_path(path).0, split_path(path).1, false),
            // A variable is no function of the library's for having its name.
            _ if names.import_of(routine.file, code(callee)).is_none()
                && code(callee).starts_with(char::is_lowercase) =>
            {
                return (Effect::Unknown, true);
            }
            _ => (None, code(callee), false),
        };
        let (qualifier, name) = match names.import_of(routine.file, name).filter(|_| !is_method) {
            Some(Import { module, member: Some(member), .. }) => (words(module).next_back(), &**member),
            _ => (qualifier, name),
        };
        // As in `hasOwnProperty.call(a, key)`.
        let applied = qualifier.map(|it| it.trim_start_matches('_')).filter(|it| {
            (!is_on_own || names.program.conventions.calls.implicit_methods.has(it))
                && names.program.conventions.library.applying.has(name)
                && self.exact.get(it).is_some_and(|it| matches!(it, Effect::Computes | Effect::Copies))
        });
        let name = applied.unwrap_or(name);
        let qualified = qualifier.map(|it| format!("{it}.{name}"));
        let by_pattern = |name: &str, has_dot| {
            self.patterns.iter().find(|it| it.0.0.contains('.') == has_dot && it.0.has(name)).map(|it| it.1)
        };
        let known = qualified.and_then(|it| self.exact.get(it.as_str()).copied().or_else(|| by_pattern(&it, true)));
        let known = known.or_else(|| self.exact.get(name).copied()).or_else(|| by_pattern(name, false));
        let effect = match known {
            // A method that happens to be called `exit` ends nothing.
            Some(Effect::Exits)
                if is_method
                    && !self.exact.contains_key(format!("{}.{name}", qualifier.unwrap_or_default()).as_str()) =>
            {
                Effect::Unknown
            }
            Some(effect) => effect,
            None if names.program.conventions.library.types.has(name) => Effect::Copies,
            None if name.starts_with(char::is_uppercase)
                && name.contains(char::is_lowercase)
                && !name.contains('_') =>
            {
                Effect::Wraps
            }
            None => Effect::Unknown,
        };
        let may_call = match known {
            Some(_) if effect != Effect::Unknown => names.program.conventions.library.calling.has(name),
            _ => !EXCEPTIONS.has(name),
        };
        (effect, may_call)
    }
}

/// Whether the expression names a module or a class from outside the project.
pub fn is_library_namespace(names: &Names, id: RoutineId, object: ExprId) -> bool {
    let routine = &names.program[id];
    let object = &routine.function[object];
    match &object.kind {
        Kind::Name(name) => {
            matches!(names.resolve(id, name, object.span, false), Meaning::Library)
                && (!names.program.conventions.calls.shares_names || name.starts_with(char::is_uppercase))
        }
        Kind::Read(_) | Kind::Captured { .. } => {
            names.import_of(routine.file, object.span.text(routine.text)).is_some_and(|it| it.member.is_none())
        }
        _ => false,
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
