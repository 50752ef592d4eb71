//! Where a value may be too many things to list, they go into one *pool*, and the value may be anything in that.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Consequence, Flow, Vertex};
use crate::aliases::distinct;
use crate::dispatchers::Targets;
use crate::names::{Symbols, Thing};
use crate::program::RoutineId;

/// A thing joins the pool when so many values that may be anything in it may be that thing too.
const MOST_SIGHTINGS: u32 = 64;

#[derive(Default)]
pub struct Pool<'p> {
    things: FxHashSet<Thing>,
    sightings: FxHashMap<Thing, u32>,
    modules: Vec<Thing>,
    /// What a call of any of its functions and classes may run.
    routines: Vec<RoutineId>,
    /// By name: what its modules have.
    members: FxHashMap<&'p str, (Vertex, Symbols)>,
    /// Values pass through these into its functions, out of them, and out of its object literals.
    argument: Vertex,
    result: Vertex,
    element: Vertex,
}

impl Pool<'_> {
    /// It takes three vertices, from this one on.
    pub fn at(first: Vertex) -> Self {
        Self { argument: first, result: first + 1, element: first + 2, ..Self::default() }
    }

    pub fn has(&self, thing: &Thing) -> bool {
        self.things.contains(thing)
    }

    pub fn targets(&self) -> Targets {
        distinct(self.routines.clone()).into()
    }

    pub fn members(&self, name: &str) -> Symbols {
        self.members.get(name).map(|it| it.1.clone()).unwrap_or_default()
    }
}

impl<'p> Flow<'p> {
    /// Makes room in a vertex's list, by letting it be anything in the pool.
    pub(super) fn overflow(&mut self, vertex: Vertex) {
        let known = &mut self.things[vertex as usize];
        let count = known.len();
        known.retain(|it| !self.pool.has(it));
        if known.len() == count {
            self.joining.extend(known.iter().copied());
            self.pool.things.extend(known.drain(..));
        }
        self.give_pool(vertex);
    }

    /// Notes a thing that is listed beside the pool. One that goes where the pool goes is cheaper inside it.
    pub(super) fn sight(&mut self, thing: Thing) {
        let sightings = self.pool.sightings.entry(thing).or_default();
        *sightings += 1;
        if *sightings == MOST_SIGHTINGS && self.pool.things.insert(thing) {
            self.joining.push(thing);
        }
    }

    pub(super) fn give_pool(&mut self, vertex: Vertex) {
        if !self.is_plain(vertex) && !std::mem::replace(&mut self.is_pooled[vertex as usize], true) {
            self.pending_pooled.push(vertex);
        }
    }

    /// Links a thing that is new in the pool to all that uses the pool.
    pub(super) fn join_pool(&mut self, thing: Thing) {
        let (names, program) = (self.names, self.names.program);
        let mut called = Vec::new();
        match thing {
            Thing::Function(function) => called.push(function),
            Thing::Class(class) => {
                called.extend(program.constructors(class).iter().chain(program.implicit_methods(class)));
                called.extend(program.ancestry(class).iter().flat_map(|&it| program.initialisers(it)));
            }
            Thing::Members(_) => self.follow(Consequence::Element(self.pool.element), thing),
            Thing::Module(_) => {
                self.pool.modules.push(thing);
                let asked: Vec<_> = self.pool.members.keys().copied().collect();
                asked.into_iter().for_each(|name| self.offer_member(thing, name));
            }
        }
        for &routine in &called {
            self.pass_to_all(self.pool.argument, routine);
            self.link(Some(names.result(routine).0), self.pool.result);
        }
        self.pool.routines.extend(called);
    }

    /// Draws a consequence of a vertex that may be anything in the pool. The members of classes are found by name anyway.
    pub(super) fn follow_pool(&mut self, consequence: Consequence<'p>) {
        match consequence {
            Consequence::Flows(to) => self.give_pool(to),
            Consequence::Element(to) => {
                self.give_pool(to);
                self.link(Some(self.pool.element), to);
            }
            Consequence::Member(name, to) => {
                if !self.pool.members.contains_key(name) {
                    let member = self.vertex();
                    self.pool.members.insert(name, (member, Symbols::new()));
                    self.pool.modules.clone().into_iter().for_each(|it| self.offer_member(it, name));
                }
                self.link(Some(self.pool.members[name].0), to);
            }
            Consequence::Called(call) => {
                self.calls[call].arguments.clone().into_iter().for_each(|it| self.link(it, self.pool.argument));
                self.link(Some(self.pool.result), self.calls[call].result);
            }
            Consequence::Stored { value, container } => self.link_to_inlet(value, container),
            Consequence::Keyed { value, object } => self.give(object, Thing::Members(value)),
            Consequence::CalledBack(given, result) => {
                self.link(Some(given), self.pool.argument);
                result.into_iter().for_each(|it| self.link(Some(self.pool.result), it));
            }
        }
    }

    fn offer_member(&mut self, module: Thing, name: &'p str) {
        for symbol in self.names.members(module, name) {
            let Some((member, symbols)) = self.pool.members.get_mut(name) else { return };
            let member = *member;
            symbols.push(symbol);
            self.link(Some(symbol.0), member);
        }
    }
}
