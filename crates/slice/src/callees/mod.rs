//! What each call may call.
//!
//! Functions, classes and modules flow as [`Thing`]s through variables, arguments, results and fields, whatever the order
//! of statements. A field is known by its name alone, and a list is no different from its items. Methods are found by
//! name, among the classes that the receiver may evidently have.

mod calls;
mod walk;

use std::sync::Arc;

use glasstest_model::ExprId;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::dispatchers::Targets;
use crate::library::Library;
use crate::methods::{Keywords, Methods};
use crate::names::{Names, Thing};
use crate::program::RoutineId;
pub use calls::Callees;
use calls::{Call, Namesakes};
use walk::Walk;

/// A value that may be more things than this may be anything.
const MOST_THINGS: usize = 48;

/// A symbol, a field, or the value of an expression.
type Vertex = u32;

/// What follows when a vertex turns out to be some thing.
#[derive(Clone, Copy)]
enum Consequence<'p> {
    Flows(Vertex),
    Member(&'p str, Vertex),
    Element(Vertex),
    Called(usize),
}

/// The first of some methods, their number, and the keywords of a call: enough to tell most such calls apart.
type Likeness<'p> = (RoutineId, usize, Keywords<'p>);

pub struct Flow<'p> {
    names: &'p Names<'p>,
    things: Vec<SmallVec<[Thing; 1]>>,
    consequences: Vec<Vec<Consequence<'p>>>,
    pending: Vec<(Vertex, Thing)>,
    fields: FxHashMap<&'p str, Vertex>,
    /// By routine and expression.
    vertices: Vec<Vec<Option<Vertex>>>,
    calls: Vec<Call<'p>>,
    call_at: FxHashMap<(RoutineId, ExprId), usize>,
    edges: FxHashSet<(Vertex, Vertex)>,
    methods: Methods<'p>,
    namesakes: FxHashMap<Likeness<'p>, Vec<(Targets, Arc<Namesakes>)>>,
}

impl<'p> Flow<'p> {
    pub fn of(names: &'p Names<'p>, library: &Library) -> Self {
        let (things, consequences) = (vec![SmallVec::new(); names.things.len()], vec![Vec::new(); names.things.len()]);
        let (pending, fields, vertices, calls, call_at, edges, namesakes) = Default::default();
        let methods = Methods::new(names.program);
        let mut flow =
            Self { names, things, consequences, pending, fields, vertices, calls, call_at, edges, methods, namesakes };
        for (symbol, thing) in names.things.iter().enumerate() {
            thing.iter().for_each(|&thing| flow.give(symbol as Vertex, thing));
        }
        flow.declarations();
        for routine in names.program.routine_ids() {
            Walk::through(&mut flow, routine);
        }
        flow.settle();
        (0..flow.calls.len()).for_each(|it| flow.leave_to_library(it, library));
        flow.settle();
        (0..flow.calls.len()).for_each(|it| flow.conclude(it));
        flow
    }

    pub fn callees(&self, routine: RoutineId, call: ExprId) -> Option<&Callees> {
        self.call_at.get(&(routine, call)).map(|&it| &self.calls[it].callees)
    }

    pub fn things(&self, routine: RoutineId, expr: ExprId) -> &[Thing] {
        self.vertices[routine.index()][expr.index()].map_or(&[], |it| &self.things[it as usize])
    }

    /// A table of functions that no statement sets up holds those that it names.
    fn declarations(&mut self) {
        let names = self.names;
        for (index, file) in names.program.files.iter().enumerate() {
            for (declaration, symbol) in file.module.links.declarations.iter().zip(&names.declared[index]) {
                let words = crate::spelling::words(declaration.span.text(&file.source.text));
                for (from, to) in words.flat_map(|it| names.mentioned(index, it)).zip(symbol.iter().cycle()) {
                    self.link(Some(from.0), to.0);
                }
            }
        }
    }

    fn vertex(&mut self) -> Vertex {
        self.things.push(SmallVec::new());
        self.consequences.push(Vec::new());
        self.things.len() as Vertex - 1
    }

    fn field(&mut self, name: &'p str) -> Vertex {
        self.fields.get(name).copied().unwrap_or_else(|| {
            let vertex = self.vertex();
            self.fields.insert(name, vertex);
            self.names.attributes(name).iter().for_each(|it| self.link(Some(it.0), vertex));
            vertex
        })
    }

    fn give(&mut self, vertex: Vertex, thing: Thing) {
        // Where names are shared, a class is no value, and no variable or result holds one.
        let is_variable = self.names.things.get(vertex as usize).is_some_and(Option::is_none);
        if is_variable && matches!(thing, Thing::Class(_)) && self.names.program.conventions.calls.shares_names {
            return;
        }
        let known = &mut self.things[vertex as usize];
        if known.len() < MOST_THINGS && !known.contains(&thing) {
            known.push(thing);
            self.pending.push((vertex, thing));
        }
    }

    fn link(&mut self, from: Option<Vertex>, to: Vertex) {
        if let Some(from) = from.filter(|&from| from != to && self.edges.insert((from, to))) {
            self.consequences[from as usize].push(Consequence::Flows(to));
            self.things[from as usize].clone().into_iter().for_each(|thing| self.give(to, thing));
        }
    }

    fn either(&mut self, all: impl IntoIterator<Item = Option<Vertex>>) -> Option<Vertex> {
        let all: SmallVec<[Vertex; 4]> = all.into_iter().flatten().collect();
        if all.len() < 2 {
            return all.first().copied();
        }
        let joined = self.vertex();
        all.into_iter().for_each(|it| self.link(Some(it), joined));
        Some(joined)
    }

    /// Only before the first [`Self::settle`], when every thing is still pending.
    fn expect(&mut self, vertex: Option<Vertex>, consequence: Consequence<'p>) {
        vertex.into_iter().for_each(|it| self.consequences[it as usize].push(consequence));
    }

    fn settle(&mut self) {
        while let Some((vertex, thing)) = self.pending.pop() {
            for index in 0..self.consequences[vertex as usize].len() {
                match (self.consequences[vertex as usize][index], thing) {
                    (Consequence::Flows(to), _) => self.give(to, thing),
                    (Consequence::Member(name, to), _) => {
                        self.names.members(thing, name).into_iter().for_each(|it| self.link(Some(it.0), to));
                    }
                    (Consequence::Element(to), Thing::Members(members)) => self.link(Some(members), to),
                    (Consequence::Element(to), _) => self.give(to, thing),
                    (Consequence::Called(call), Thing::Function(function)) => self.pass(call, function),
                    (Consequence::Called(call), Thing::Class(class)) => {
                        self.names.program.constructors(class).iter().for_each(|&it| self.pass(call, it));
                    }
                    (Consequence::Called(_), _) => {}
                }
            }
        }
    }
}
