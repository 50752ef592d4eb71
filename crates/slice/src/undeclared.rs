//! State that outlasts a call though no variable or class declares it.

use glasstest_model::{ExprId, Kind};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::callees::Flow;
use crate::names::{Names, Symbol, Thing};
use crate::program::RoutineId;
use crate::spelling::{is_assigned, last_word};

#[derive(Default)]
pub struct Undeclared<'p> {
    /// The names of the fields that are set on a class, a function or the global object.
    attributes: FxHashSet<&'p str>,
    /// By routine, where defaults are worked out once for all calls.
    pub defaults: FxHashMap<RoutineId, SmallVec<[KeptDefault; 1]>>,
}

/// A parameter's default that a call may change.
#[derive(Clone, Copy)]
pub struct KeptDefault {
    pub parameter: usize,
    /// The variable that it is taken from, or else a symbol that stands for the object.
    pub symbol: Symbol,
    pub is_variable: bool,
}

impl<'p> Undeclared<'p> {
    pub fn of(names: &Names<'p>, flow: &Flow<'p>) -> Self {
        let (program, mut found) = (names.program, Self::default());
        for id in program.routine_ids().filter(|_| !program.conventions.calls.shares_names) {
            let (function, text) = (program[id].function, program[id].text);
            for (_, expr) in function.exprs() {
                let target = match &expr.kind {
                    Kind::Assign { target, .. } => *target,
                    Kind::Opaque(parts) => match parts[..] {
                        [ref defaults @ .., last] if let Kind::Function(inner) = function[last].kind => {
                            found.note_defaults(names, id, defaults, program.routine_of(program[id].file, inner));
                            continue;
                        }
                        [target, value] if is_assigned(text, function[target].span, function[value].span) => target,
                        _ => continue,
                    },
                    _ => continue,
                };
                if let Kind::Member { object, name } = &function[target].kind
                    && holds_attributes(names, flow, id, *object)
                    && flow.members(id, *object, name).is_empty()
                {
                    found.attributes.insert(name);
                }
            }
        }
        found
    }

    /// What stands for every such field of this name. Any object may have it from its class.
    pub fn attribute(&self, name: &str) -> Option<Symbol> {
        self.attributes.contains(name).then(|| Names::unknown(name))
    }

    fn note_defaults(&mut self, names: &Names, outer: RoutineId, defaults: &[ExprId], id: RoutineId) {
        let (program, routine) = (names.program, &names.program[id]);
        for &expr in defaults {
            let default = &program[outer].function[expr];
            let is_before = |it: &&usize| routine.function.variables[**it].span.end <= default.span.start;
            let parameter = routine.parameters.iter().rfind(is_before);
            let Some(&parameter) = parameter.filter(|_| routine.function.span.encloses(default.span)) else { continue };
            let is_unchangeable = match default.kind {
                Kind::Literal(_) | Kind::Constant => !default.span.text(routine.text).starts_with(['[', '{']),
                Kind::Unary { .. } | Kind::Function(_) => true,
                _ => false,
            };
            if is_unchangeable {
                continue;
            }
            let variable = program.variable_of(outer, expr).map(|it| names.variable(it.0, it.1));
            let symbol = variable.unwrap_or_else(|| Names::unknown(&format!("{} {parameter}", id.0)));
            self.defaults.entry(id).or_default().push(KeptDefault {
                parameter,
                symbol,
                is_variable: variable.is_some(),
            });
        }
    }
}

/// Whether a field that is set on this may be read through any other object, or through none.
pub fn holds_attributes(names: &Names, flow: &Flow, id: RoutineId, object: ExprId) -> bool {
    let (program, routine) = (names.program, &names.program[id]);
    let code = |expr: ExprId| routine.function[expr].span.text(routine.text);
    let name = match &routine.function[object].kind {
        Kind::Call { callee, .. } => code(*callee),
        _ => last_word(code(object)).unwrap_or_default(),
    };
    let is_holder = |thing: &Thing| match thing {
        Thing::Class(_) => true,
        Thing::Function(function) => program[*function].function.name == name,
        Thing::Module(_) | Thing::Members(_) => false,
    };
    program.conventions.calls.attribute_holders.has(name) || flow.things(id, object).iter().any(is_holder)
}
