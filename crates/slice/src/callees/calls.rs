//! What one call passes on, and what it turns out to call.

use std::sync::Arc;

use glasstest_model::{ExprId, Kind};
use rustc_hash::FxHashSet;

use super::{Consequence, Flow, Vertex};
use crate::dispatchers::{MOST_TARGETS, Targets};
use crate::library::{Effect, Library};
use crate::methods::{Alike, Keywords, group, keep_fitting, slots};
use crate::names::Thing;
use crate::program::{ClassRef, RoutineId};
use crate::spelling::words;

#[derive(Default)]
pub struct Callees {
    /// Given the call's arguments.
    pub functions: Vec<RoutineId>,
    /// The same, for methods that are too many to list at each call.
    pub namesakes: Option<Arc<Namesakes>>,
    /// Made by the call.
    pub classes: Vec<ClassRef>,
    /// What the call does if it may be none of the project's.
    pub library: Option<Effect>,
    may_call_back: bool,
    /// What the library may call with anything that it is given.
    pub callbacks: Vec<RoutineId>,
    /// Whether the same holds of everything in the pool.
    pub calls_the_pool: bool,
    /// Whether some function is a value that the callee gives, rather than a method of that name.
    pub is_by_value: bool,
    /// Whether such a value may come with arguments of its own.
    pub is_curried: bool,
}

impl Callees {
    pub fn count_of_functions(&self) -> usize {
        self.functions.len() + self.namesakes.as_ref().map_or(0, |it| it.all.len())
    }
}

/// Many methods of one name, as all the calls with the same number of arguments and the same keywords see them.
pub struct Namesakes {
    /// Sorted.
    all: Vec<RoutineId>,
    /// For a bound call, and for an unbound one.
    pub groups: [Vec<Alike>; 2],
    /// Values pass through these on their way between the calls and the methods.
    arguments: Vec<Option<Vertex>>,
    result: Vertex,
}

pub struct Call<'p> {
    pub routine: RoutineId,
    pub expr: ExprId,
    pub name: &'p str,
    pub callee: Vertex,
    pub receiver: Option<Vertex>,
    /// Whether the receiver is only a module or class of the library.
    pub is_in_library: bool,
    pub arguments: Vec<Option<Vertex>>,
    pub keywords: Keywords<'p>,
    pub result: Vertex,
    pub callees: Callees,
}

impl<'p> Flow<'p> {
    pub(super) fn pass(&mut self, call: usize, callee: RoutineId) {
        let Call { arguments, keywords, result, .. } = &self.calls[call];
        self.pass_values(&arguments.clone(), &keywords.clone(), *result, callee);
    }

    fn pass_values(&mut self, arguments: &[Option<Vertex>], keywords: &Keywords, result: Vertex, callee: RoutineId) {
        let (names, routine) = (self.names, &self.names.program[callee]);
        for (&argument, slot) in arguments.iter().zip(slots(routine, keywords, false)) {
            let parameter = match routine.has_plain_parameters {
                true => slot
                    .checked_sub(1)
                    .and_then(|it| routine.parameters.get(it))
                    .map(|&it| names.variable(callee, it).0),
                false => Some(self.loose_arguments(callee)),
            };
            parameter.into_iter().for_each(|it| self.link(argument, it));
        }
        self.link(Some(names.result(callee).0), result);
    }

    pub(super) fn pass_to_all(&mut self, value: Vertex, callee: RoutineId) {
        let all = self.loose_arguments(callee);
        self.link(Some(value), all);
    }

    pub(super) fn loose_arguments(&mut self, callee: RoutineId) -> Vertex {
        self.loose_arguments.get(&callee).copied().unwrap_or_else(|| {
            let (all, names) = (self.vertex(), self.names);
            self.loose_arguments.insert(callee, all);
            for parameter in names.program[callee].parameters.iter().map(|&it| names.variable(callee, it).0) {
                self.link(Some(all), parameter);
                // A pattern takes an argument apart.
                if !names.program[callee].has_plain_parameters {
                    self.link_items(all, parameter);
                }
            }
            all
        })
    }

    /// With no constructor to take them, the object holds the arguments.
    pub(super) fn construct(&mut self, call: usize, class: ClassRef) {
        let program = self.names.program;
        let constructors = program.constructors(class);
        constructors.iter().for_each(|&it| self.pass(call, it));
        if constructors.is_empty() || constructors.iter().any(|&it| program[it].is_compact()) {
            self.calls[call].arguments.clone().into_iter().for_each(|it| self.link(it, self.calls[call].result));
        }
    }

    /// Makes it a call of the methods that its name may mean.
    pub(super) fn call_methods(&mut self, call: usize, methods: Targets) {
        if methods.len() <= MOST_TARGETS {
            self.calls[call].callees.functions.extend_from_slice(&methods);
            return methods.iter().for_each(|&it| self.pass(call, it));
        }
        let namesakes = self.namesakes(methods, self.calls[call].keywords.clone());
        for (position, &shared) in namesakes.arguments.iter().flatten().enumerate() {
            self.link(self.calls[call].arguments[position], shared);
        }
        self.link(Some(namesakes.result), self.calls[call].result);
        self.calls[call].callees.namesakes = Some(namesakes);
    }

    fn namesakes(&mut self, methods: Targets, keywords: Keywords<'p>) -> Arc<Namesakes> {
        let (program, key) = (self.names.program, (methods[0], methods.len(), keywords));
        let is_same = |it: &&(Targets, _)| Arc::ptr_eq(&it.0, &methods) || it.0 == methods;
        if let Some((_, known)) = self.namesakes.get(&key).into_iter().flatten().find(is_same) {
            return known.clone();
        }
        let (mut all, keywords) = (methods.to_vec(), &key.2);
        keep_fitting(program, keywords.len(), &mut all);
        let (arguments, result): (Vec<_>, _) = (keywords.iter().map(|_| Some(self.vertex())).collect(), self.vertex());
        all.iter().for_each(|&it| self.pass_values(&arguments, keywords, result, it));
        let groups = [false, true].map(|is_unbound| group(program, &all, keywords, is_unbound));
        let namesakes = Arc::new(Namesakes { all, groups, arguments, result });
        self.namesakes.entry(key).or_default().push((methods, namesakes.clone()));
        namesakes
    }

    /// A library function may give back, or keep in its receiver, what it is given.
    pub(super) fn leave_to_library(&mut self, index: usize, library: &Library) {
        let call = &self.calls[index];
        let things = &self.things[call.callee as usize];
        let is_known = things.iter().any(|it| matches!(it, Thing::Function(_) | Thing::Class(_)));
        let is_on_own =
            call.receiver.is_some_and(|it| self.is_pooled[it as usize] || !self.things[it as usize].is_empty());
        let (effect, may_call) = library.effect(self.names, call.routine, call.expr, is_on_own);
        let is_in_namespace = call.receiver.is_some_and(|it| {
            self.things[it as usize]
                .iter()
                .any(|it| matches!(it, Thing::Module(_) | Thing::Class(_) | Thing::Members(_)))
        });
        let may_be_library = match (call.receiver.is_some() && !is_in_namespace, is_known) {
            _ if self.is_pooled[call.callee as usize] => true,
            (true, _) if call.callees.count_of_functions() > 0 => {
                call.callees.library.is_some() && effect != Effect::Unknown
            }
            (true, true) => effect != Effect::Unknown,
            _ => !is_known && call.callees.count_of_functions() == 0 && call.callees.classes.is_empty(),
        };
        let (receiver, result) = (call.receiver, call.result);
        let mut arguments: Vec<_> = call.arguments.iter().flatten().copied().filter(|&it| !self.is_plain(it)).collect();
        // A function such as `heappush` changes its first argument.
        let first = call.arguments.first().copied().flatten();
        let changed = match effect {
            _ if self.names.program.conventions.library.applying.has(call.name) => None,
            Effect::Changes | Effect::Unknown if receiver.is_some() && !call.is_in_library => receiver,
            Effect::Changes => first,
            _ => None,
        };
        self.calls[index].callees.may_call_back = may_be_library && may_call;
        self.calls[index].callees.library = may_be_library.then_some(effect);
        if !may_be_library {
            return;
        }
        // `Object.keys(a)` is a list, though `a.keys()` is not.
        let is_whole = self.calls[index].is_in_library && matches!(effect, Effect::Computes | Effect::Copies);
        if self.names.program.conventions.library.iterating.has(self.last_name(index)) && !is_whole {
            self.iterators.made.push(result);
        } else if !is_known && self.calls[index].callees.count_of_functions() == 0 {
            self.iterators.gathered.push(result);
        }
        if may_call && !arguments.is_empty() {
            self.call_back(&arguments, receiver, (effect != Effect::Computes).then_some(result));
        }
        // What `map` and its like are given is called, not kept.
        if may_call
            && (matches!(effect, Effect::Changes | Effect::Copies) || effect == Effect::Picks && receiver.is_some())
        {
            arguments.retain(|&it| !self.is_fixed(it));
        }
        if effect != Effect::Computes {
            receiver.iter().chain(&arguments).for_each(|&it| self.link(Some(it), result));
        }
        arguments.into_iter().for_each(|it| self.store(Some(it), changed));
    }

    fn last_name(&self, call: usize) -> &'p str {
        let (call, program) = (&self.calls[call], self.names.program);
        let routine = &program[call.routine];
        let Kind::Call { callee, .. } = routine.function[call.expr].kind else { return "" };
        words(routine.function[callee].span.text(routine.text)).next_back().unwrap_or_default()
    }

    /// Any argument may be called with the items of the others.
    fn call_back(&mut self, arguments: &[Vertex], receiver: Option<Vertex>, result: Option<Vertex>) {
        let given = self.vertex();
        for &whole in arguments.iter().chain(&receiver) {
            if !self.is_fixed(whole) {
                self.link_items(whole, given);
            }
        }
        arguments.iter().for_each(|&it| self.draw(it, Consequence::CalledBack(given, result)));
    }

    fn functions_at(&self, vertex: Option<Vertex>) -> impl Iterator<Item = RoutineId> {
        let things = vertex.into_iter().flat_map(|it| &self.things[it as usize]);
        things.filter_map(|it| if let Thing::Function(function) = it { Some(*function) } else { None })
    }

    /// The functions that are given to such as `bind`.
    pub(super) fn curried(&self) -> FxHashSet<RoutineId> {
        let currying = self.names.program.conventions.library.currying;
        let curries = |(index, call): &(usize, &Call)| {
            call.callees.library == Some(Effect::Picks) && currying.has(self.last_name(*index))
        };
        let calls = self.calls.iter().enumerate().filter(curries);
        let given = calls.flat_map(|(_, it)| [it.receiver, it.arguments.first().copied().flatten()]);
        given.flat_map(|it| self.functions_at(it)).collect()
    }

    pub(super) fn conclude(&mut self, index: usize, curried: &FxHashSet<RoutineId>) {
        let (program, mut callees) = (self.names.program, std::mem::take(&mut self.calls[index].callees));
        let call = &self.calls[index];
        let by_value: Vec<_> = self.functions_at(Some(call.callee)).collect();
        callees.calls_the_pool = self.is_pooled[call.callee as usize];
        callees.is_by_value = !by_value.is_empty() || callees.calls_the_pool;
        callees.is_curried = !self.is_fixed(call.callee) && by_value.iter().any(|it| curried.contains(it));
        // The pool may have grown since the call was last looked at.
        callees.library = callees.library.or(callees.calls_the_pool.then_some(Effect::Picks));
        let by_name = callees.namesakes.as_ref().map_or(&[][..], |it| &it.all);
        callees.functions.extend(by_value.into_iter().filter(|it| by_name.binary_search(it).is_err()));
        let things = self.things[call.callee as usize].iter();
        callees.classes.extend(things.filter_map(|it| if let Thing::Class(class) = it { Some(*class) } else { None }));
        keep_fitting(program, call.arguments.len(), &mut callees.functions);
        // A method of a function is a way to call it: `f.apply(x)`. That of an interface may have any name.
        let may_apply = callees.library == Some(Effect::Unknown) || program.conventions.library.applying.has(call.name);
        let calls_its_receiver = !call.name.is_empty()
            && (may_apply || program.conventions.calls.shares_names && !program.conventions.calls.has_pointers);
        let arguments = call.arguments.iter().copied().filter(|_| callees.may_call_back);
        for called in arguments.chain(calls_its_receiver.then_some(call.receiver)).flatten() {
            callees.callbacks.extend(self.functions_at(Some(called)));
            callees.calls_the_pool |= self.is_pooled[called as usize];
        }
        for list in [&mut callees.functions, &mut callees.callbacks] {
            list.sort();
            list.dedup();
        }
        self.calls[index].callees = callees;
    }
}
