//! What each call may call.
//!
//! Functions, classes and modules flow as [`Thing`]s through variables, arguments, results and fields, whatever the order
//! of statements. A field is known by its name alone, and a list is no different from its items. Methods are found by
//! name, among the classes that the receiver may evidently have.

mod calls;
mod containers;
mod iterators;
mod plain;
mod pool;
mod walk;

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use glasstest_model::ExprId;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::dispatchers::Targets;
use crate::library::Library;
use crate::methods::{Keywords, Methods};
use crate::names::{Names, Symbols, Thing};
use crate::program::RoutineId;
pub use calls::Callees;
use calls::{Call, Namesakes};
use containers::Containers;
use iterators::Iterators;
use pool::Pool;
use walk::Walk;

/// A value that may be more things than this may be anything in the [`Pool`].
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
    /// A library may call it with the first, and give back what it gives as the second.
    CalledBack(Vertex, Option<Vertex>),
    Stored {
        value: Vertex,
        container: Vertex,
    },
    /// It is given to a field, which a computed key can name too.
    Keyed {
        value: Vertex,
        object: Vertex,
    },
}

/// The first of some methods, their number, and the keywords of a call: enough to tell most such calls apart.
type Likeness<'p> = (RoutineId, usize, Keywords<'p>);

pub struct Flow<'p> {
    names: &'p Names<'p>,
    things: Vec<SmallVec<[Thing; 1]>>,
    consequences: Vec<Vec<Consequence<'p>>>,
    /// By symbol: whether it can hold no thing.
    plain: FixedBitSet,
    containers: Containers,
    iterators: Iterators,
    pool: Pool<'p>,
    /// By vertex: whether it may also be anything in the pool.
    is_pooled: Vec<bool>,
    /// What has been found, but not yet its consequences.
    pending: Vec<(Vertex, Thing)>,
    pending_pooled: Vec<Vertex>,
    joining: Vec<Thing>,
    /// What a call of something in the pool may run.
    pub pooled_targets: Targets,
    fields: FxHashMap<&'p str, Vertex>,
    /// By routine: for what may go to any of its parameters.
    loose_arguments: FxHashMap<RoutineId, Vertex>,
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
        let count = names.things.len() + 3;
        let mut flow = Self {
            names,
            things: vec![SmallVec::new(); count],
            consequences: vec![Vec::new(); count],
            plain: plain::symbols(names),
            containers: Containers::default(),
            iterators: Iterators::default(),
            pool: Pool::at(names.things.len() as Vertex),
            is_pooled: vec![false; count],
            pending: Vec::new(),
            pending_pooled: Vec::new(),
            joining: Vec::new(),
            pooled_targets: Targets::default(),
            fields: FxHashMap::default(),
            loose_arguments: FxHashMap::default(),
            vertices: Vec::new(),
            calls: Vec::new(),
            call_at: FxHashMap::default(),
            edges: FxHashSet::default(),
            methods: Methods::new(names.program),
            namesakes: FxHashMap::default(),
        };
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
        for (things, _) in flow.things.iter_mut().zip(&flow.is_pooled).filter(|it| *it.1) {
            things.retain(|it| !flow.pool.has(it));
        }
        flow.find_iterators();
        flow.pooled_targets = flow.pool.targets();
        let curried = flow.curried();
        (0..flow.calls.len()).for_each(|it| flow.conclude(it, &curried));
        flow
    }

    pub fn callees(&self, routine: RoutineId, call: ExprId) -> Option<&Callees> {
        self.call_at.get(&(routine, call)).map(|&it| &self.calls[it].callees)
    }

    pub fn things(&self, routine: RoutineId, expr: ExprId) -> &[Thing] {
        self.vertices[routine.index()][expr.index()].map_or(&[], |it| &self.things[it as usize])
    }

    /// Whether the expression may also be anything in the pool.
    pub fn is_pooled(&self, routine: RoutineId, expr: ExprId) -> bool {
        self.vertices[routine.index()][expr.index()].is_some_and(|it| self.is_pooled[it as usize])
    }

    /// Those of the modules and classes that an expression may be.
    pub fn members(&self, routine: RoutineId, object: ExprId, name: &'p str) -> Symbols {
        let pooled = self.is_pooled(routine, object).then(|| self.pool.members(name));
        let listed = self.things(routine, object).iter().map(|&it| self.names.members(it, name));
        listed.chain(pooled).flatten().collect()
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
        self.is_pooled.push(false);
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
        let is_known = |this: &Self| {
            this.is_pooled[vertex as usize] && this.pool.has(&thing) || this.things[vertex as usize].contains(&thing)
        };
        if self.is_plain(vertex) || is_known(self) {
            return;
        }
        if self.things[vertex as usize].len() == MOST_THINGS {
            self.overflow(vertex);
        }
        if !is_known(self) {
            self.things[vertex as usize].push(thing);
            self.pending.push((vertex, thing));
            if self.is_pooled[vertex as usize] {
                self.sight(thing);
            }
        }
    }

    fn is_plain(&self, vertex: Vertex) -> bool {
        self.plain.contains(vertex as usize)
    }

    /// Whether it is the symbol of a function, class or module, and so nothing else.
    fn is_fixed(&self, vertex: Vertex) -> bool {
        self.names.things.get(vertex as usize).is_some_and(Option::is_some)
    }

    /// The second may be the same object as the first.
    fn link(&mut self, from: Option<Vertex>, to: Vertex) {
        if let Some(from) = from.filter(|&from| self.join(from, to)) {
            self.containers.note_origin(from, to);
        }
    }

    /// The second may be what the first is. Says whether that is news.
    fn join(&mut self, from: Vertex, to: Vertex) -> bool {
        let is_new = from != to && !self.is_plain(from) && !self.is_plain(to) && self.edges.insert((from, to));
        if is_new {
            self.draw(from, Consequence::Flows(to));
        }
        is_new
    }

    /// The second may be an item of the first, at any depth.
    fn link_items(&mut self, container: Vertex, item: Vertex) {
        self.containers.note_origin(container, item);
        self.draw(container, Consequence::Element(item));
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

    /// The same at any time.
    fn draw(&mut self, vertex: Vertex, consequence: Consequence<'p>) {
        self.expect(Some(vertex), consequence);
        if self.is_pooled[vertex as usize] {
            self.follow_pool(consequence);
        }
        self.things[vertex as usize].clone().into_iter().for_each(|it| self.follow(consequence, it));
    }

    /// The pool goes first, since what it stands for then need not be passed on one by one.
    fn settle(&mut self) {
        loop {
            if let Some(thing) = self.joining.pop() {
                self.join_pool(thing);
            } else if let Some((inlet, origin)) = self.containers.pending.pop() {
                self.link_to_inlet(inlet, origin);
            } else if let Some(vertex) = self.pending_pooled.pop() {
                for index in 0..self.consequences[vertex as usize].len() {
                    self.follow_pool(self.consequences[vertex as usize][index]);
                }
            } else if let Some((vertex, thing)) = self.pending.pop() {
                if !(self.is_pooled[vertex as usize] && self.pool.has(&thing)) {
                    for index in 0..self.consequences[vertex as usize].len() {
                        self.follow(self.consequences[vertex as usize][index], thing);
                    }
                }
            } else {
                return;
            }
        }
    }

    fn follow(&mut self, consequence: Consequence<'p>, thing: Thing) {
        match (consequence, thing) {
            (Consequence::Flows(to), _) => self.give(to, thing),
            (Consequence::Member(name, to), _) => {
                self.names.members(thing, name).into_iter().for_each(|it| self.link(Some(it.0), to));
            }
            (Consequence::Element(to), Thing::Members(members)) => {
                if self.join(members, to) {
                    self.link_items(members, to);
                }
            }
            (Consequence::Element(to), _) => self.give(to, thing),
            (Consequence::Called(call), Thing::Function(function)) => self.pass(call, function),
            (Consequence::Called(call), Thing::Class(class)) => {
                self.construct(call, class);
            }
            (Consequence::Stored { value, container }, _) => self.link_to_inlet(value, container),
            (Consequence::Keyed { value, object }, Thing::Function(_)) => self.give(object, Thing::Members(value)),
            (Consequence::CalledBack(given, result), Thing::Function(function)) => {
                self.pass_to_all(given, function);
                result.into_iter().for_each(|it| self.link(Some(self.names.result(function).0), it));
            }
            (Consequence::CalledBack(given, _), Thing::Class(class)) => {
                self.names.program.constructors(class).iter().for_each(|&it| self.pass_to_all(given, it));
            }
            (Consequence::Called(_) | Consequence::CalledBack(..) | Consequence::Keyed { .. }, _) => {}
        }
    }
}
