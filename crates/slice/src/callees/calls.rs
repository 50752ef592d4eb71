//! What one call passes on, and what it turns out to call.

use glasstest_model::ExprId;

use super::{Flow, MOST_THINGS, Vertex};
use crate::library::{Effect, Library};
use crate::names::Thing;
use crate::program::{ClassRef, RoutineId};

#[derive(Default)]
pub struct Callees {
    /// Given the call's arguments.
    pub functions: Vec<RoutineId>,
    /// Made by the call.
    pub classes: Vec<ClassRef>,
    /// What the call does if it may be none of the project's.
    pub library: Option<Effect>,
    /// What the library may call with anything that it is given.
    pub callbacks: Vec<RoutineId>,
    /// Whether some function is a value that the callee gives, rather than a method of that name.
    pub is_by_value: bool,
}

pub struct Call<'p> {
    pub routine: RoutineId,
    pub expr: ExprId,
    pub name: &'p str,
    pub callee: Vertex,
    pub receiver: Option<Vertex>,
    pub arguments: Vec<Option<Vertex>>,
    pub result: Vertex,
    pub callees: Callees,
}

impl Flow<'_> {
    pub(super) fn pass(&mut self, call: usize, callee: RoutineId) {
        let (names, caller, expr) = (self.names, self.calls[call].routine, self.calls[call].expr);
        for (index, slot) in crate::methods::slots(names.program, caller, expr, callee, false).into_iter().enumerate() {
            let (routine, argument) = (&names.program[callee], self.calls[call].arguments[index]);
            let takes = |position: usize| !routine.has_plain_parameters || position + 1 == slot;
            for (_, &variable) in routine.parameters.iter().enumerate().filter(|it| takes(it.0)) {
                self.link(argument, names.variable(callee, variable).0);
            }
        }
        self.link(Some(names.result(callee).0), self.calls[call].result);
    }

    /// A library function may give back, or keep in its receiver, what it is given.
    pub(super) fn leave_to_library(&mut self, index: usize, library: &Library) {
        let call = &self.calls[index];
        let things = &self.things[call.callee as usize];
        let is_known = things.iter().any(|it| matches!(it, Thing::Function(_) | Thing::Class(_)));
        let effect = library.effect(self.names, call.routine, call.expr);
        let is_in_namespace = call.receiver.is_some_and(|it| {
            self.things[it as usize]
                .iter()
                .any(|it| matches!(it, Thing::Module(_) | Thing::Class(_) | Thing::Members(_)))
        });
        let may_be_library = match (call.receiver.is_some() && !is_in_namespace, is_known) {
            _ if things.len() == MOST_THINGS => true,
            (true, _) if !call.callees.functions.is_empty() => {
                call.callees.library.is_some() && effect != Effect::Unknown
            }
            (true, true) => effect != Effect::Unknown,
            _ => !is_known && call.callees.functions.is_empty() && call.callees.classes.is_empty(),
        };
        let (receiver, arguments, result) = (call.receiver, call.arguments.clone(), call.result);
        self.calls[index].callees.library = may_be_library.then_some(effect);
        if may_be_library && effect != Effect::Computes {
            self.link(receiver, result);
            // What `map` and its like are given is called, not kept.
            let is_kept = |it: &Option<Vertex>| {
                let is_function = it.and_then(|it| self.names.things.get(it as usize)).is_some_and(Option::is_some);
                !is_function || effect != Effect::Copies && (effect != Effect::Picks || receiver.is_none())
            };
            for argument in arguments.into_iter().filter(is_kept).collect::<Vec<_>>() {
                self.link(argument, receiver.filter(|_| effect == Effect::Changes).unwrap_or(result));
            }
        }
    }

    fn functions_at(&self, vertex: Option<Vertex>) -> impl Iterator<Item = RoutineId> {
        let things = vertex.into_iter().flat_map(|it| &self.things[it as usize]);
        things.filter_map(|it| if let Thing::Function(function) = it { Some(*function) } else { None })
    }

    pub(super) fn conclude(&mut self, index: usize) {
        let (program, mut callees) = (self.names.program, std::mem::take(&mut self.calls[index].callees));
        let call = &self.calls[index];
        let by_value: Vec<_> = self.functions_at(Some(call.callee)).collect();
        callees.is_by_value = !by_value.is_empty();
        callees.functions.extend(by_value);
        let things = self.things[call.callee as usize].iter();
        callees.classes.extend(things.filter_map(|it| if let Thing::Class(class) = it { Some(*class) } else { None }));
        crate::methods::keep_fitting(program, call.arguments.len(), &mut callees.functions);
        // A method of a function is a way to call it: `f.apply(x)`. That of an interface may have any name.
        let is_unknown = callees.library == Some(Effect::Unknown);
        if is_unknown || program.conventions.calls.shares_names && !program.conventions.calls.has_pointers {
            callees.callbacks.extend(self.functions_at(call.receiver.filter(|_| !call.name.is_empty())));
        }
        if callees.library.is_some() {
            callees.callbacks.extend(call.arguments.iter().flat_map(|&it| self.functions_at(it)));
        }
        for list in [&mut callees.functions, &mut callees.callbacks] {
            list.sort();
            list.dedup();
        }
        self.calls[index].callees = callees;
    }
}
