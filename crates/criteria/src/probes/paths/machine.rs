//! An automaton that tells which stretches a call runs along, as a table for each point that it watches.
//!
//! Its state is the stop where the call was last seen, with as much of the way there as can still matter. A point that
//! comes out of turn, as after an exception or a `longjmp`, makes it forget that way, so it never credits a wrong one.
//!
//! A handler is reached from its `try`, or from a `throw`, whatever ran between. So each `try` has a register of its own,
//! which holds the state that its handlers go on from.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use glasstest_flow::paths::{Matcher, Network, Path, StopId};
use glasstest_model::graph::NodeId;
use glasstest_model::{Point, Table};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Obstacle, Sight};

/// Up to this many states, each table has them all and needs no check of its index.
const FEW_STATES: usize = 128;
/// Limits the size of the tables, and of the lists of which states show what.
const MOST_ENTRIES: usize = 500_000;
/// The state in which not even the stop is known.
const LOST: u32 = 0;

pub struct Machine {
    pub states: u32,
    pub initial: u32,
    /// The first holds the state.
    pub registers: u32,
    /// In the order in which they run.
    pub steps: Vec<Step>,
    /// The points after which the state can show a stretch.
    pub marks: BTreeSet<Point>,
    /// For each stretch, the states that show it.
    pub completed_in: Vec<Vec<u32>>,
    /// 1 for the states at the stops that were given as finishes, and otherwise 0.
    pub is_final: Table,
}

/// `to = table[from]`.
pub struct Step {
    pub point: Point,
    pub to: u32,
    pub from: u32,
    pub table: Table,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct State {
    stop: StopId,
    matched: u32,
    /// The stretches that ended on the way here.
    completed: SmallVec<[u32; 2]>,
}

/// What a call does next. Those that share a point run in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Move {
    /// It enters the `try` whose handlers this node picks among.
    Guard(NodeId),
    Pass(Point),
    /// It throws to them.
    Throw(NodeId),
}

impl Machine {
    pub fn build(sight: &Sight, stretches: &[&[StopId]], finishes: &[StopId]) -> Result<Self, Obstacle> {
        if sight.point(Network::ENTRY).is_none() {
            return Err(Obstacle::Unseen(Network::ENTRY));
        }
        let mut builder = Builder::new(sight, stretches, finishes);
        let initial = builder.state_after(None, &[Network::ENTRY]);
        let fresh = builder.fresh_states();
        builder.explore()?;
        let numbers = builder.numbers()?;
        let mut machine = Self {
            states: numbers.len() as u32 + 1,
            initial: numbers[initial],
            registers: 1,
            steps: Vec::new(),
            marks: BTreeSet::new(),
            completed_in: vec![Vec::new(); stretches.len()],
            is_final: Table::default(),
        };
        for (state, &number) in builder.states.iter().zip(&numbers) {
            if let Some(point) = sight.point(state.stop).filter(|_| !state.completed.is_empty()) {
                machine.marks.insert(point);
                state.completed.iter().for_each(|&it| machine.completed_in[it as usize].push(number));
            }
        }
        let finals = builder.states.iter().zip(&numbers).filter(|it| finishes.contains(&it.0.stop));
        machine.is_final = machine.table(finals.map(|it| (*it.1, 1)).collect(), 0)?;
        machine.add_steps(&builder, &numbers, &fresh)?;
        Ok(machine)
    }

    fn add_steps(&mut self, builder: &Builder, numbers: &[u32], fresh: &BTreeMap<Move, usize>) -> Result<(), Obstacle> {
        let mut registers: BTreeMap<NodeId, u32> = BTreeMap::new();
        let mut register_of = |catch: NodeId| {
            let next = registers.len() as u32 + 1;
            *registers.entry(catch).or_insert(next)
        };
        let mut entries = 0;
        for (&step, points) in &builder.places {
            let moves = builder.moves.get(&step).into_iter().flatten();
            let otherwise = fresh.get(&step).map_or(LOST, |&it| numbers[it]);
            let table = self.table(moves.map(|&(from, to)| (numbers[from], numbers[to])).collect(), otherwise)?;
            let (to, from) = match step {
                Move::Pass(point) => (0, builder.handlers.get(&point).map_or(0, |&it| register_of(it))),
                Move::Guard(catch) | Move::Throw(catch) => (register_of(catch), 0),
            };
            entries += table.values.len() * points.len();
            self.steps.extend(points.iter().map(|&point| Step { point, to, from, table: table.clone() }));
        }
        self.registers += registers.len() as u32;
        if entries > MOST_ENTRIES { Err(Obstacle::TooLarge) } else { Ok(()) }
    }

    fn table(&self, entries: Vec<(u32, u32)>, otherwise: u32) -> Result<Table, Obstacle> {
        let indices = || entries.iter().map(|it| it.0);
        let is_whole = self.states as usize <= FEW_STATES;
        let range = match indices().min().zip(indices().max()) {
            _ if is_whole => 0..self.states,
            ends => ends.map_or(1..1, |(least, greatest)| least..greatest + 1),
        };
        if range.len() > Table::MOST_VALUES {
            return Err(Obstacle::TooLarge);
        }
        let mut values = vec![otherwise; range.len()];
        entries.iter().for_each(|&(index, value)| values[(index - range.start) as usize] = value);
        Ok(Table { first: range.start, values, otherwise: (!is_whole).then_some(otherwise) })
    }
}

/// The stops after one, up to and including the next that is watched or picks a handler.
type Routes = Rc<[(Move, Path)]>;

struct Builder<'b> {
    sight: &'b Sight<'b>,
    matcher: Matcher,
    /// The points at which each move is recorded.
    places: BTreeMap<Move, BTreeSet<Point>>,
    /// For each handler's point, the node that picks it.
    handlers: FxHashMap<Point, NodeId>,
    routes: FxHashMap<StopId, Routes>,
    states: Vec<State>,
    positions: FxHashMap<State, usize>,
    /// From one position in `states` to another.
    moves: BTreeMap<Move, Vec<(usize, usize)>>,
}

impl<'b> Builder<'b> {
    /// Watches the ways out of choices, the ends of stretches, and whatever must have completed for control to go on.
    fn new(sight: &'b Sight<'b>, stretches: &[&[StopId]], finishes: &[StopId]) -> Self {
        let network = sight.network;
        let (mut places, mut handlers) = (BTreeMap::<Move, BTreeSet<Point>>::new(), FxHashMap::default());
        let points =
            |stops: &mut dyn Iterator<Item = StopId>| stops.filter_map(|it| sight.point(it)).collect::<Vec<_>>();
        let mut after: Vec<StopId> = stretches.iter().filter_map(|it| it.last()).chain(finishes).copied().collect();
        let mut before = Vec::new();
        for (id, stop) in network.ids().zip(&network.stops) {
            after.extend(stop.next.iter().filter(|_| stop.next.len() > 1));
            before.extend(stop.previous.iter().filter(|&&it| sight.is_in_finally(id) && !sight.is_in_finally(it)));
            let Some(&catch) = stop.next.iter().find(|&&it| sight.is_guarding(id, it)) else { continue };
            let mut body =
                std::iter::successors(Some(id), |&it| network[it].next.first().copied()).take(network.stops.len());
            let (node, first) = (network[catch].node, body.find_map(|it| sight.point(it)));
            let throws: Vec<_> = network[catch].previous.iter().copied().filter(|&it| it != id).collect();
            places.entry(Move::Guard(node)).or_default().extend(first);
            places.entry(Move::Throw(node)).or_default().extend(points(&mut sight.last_seen(&throws)));
            handlers.extend(points(&mut network[catch].next.iter().copied()).into_iter().map(|it| (it, node)));
            before.extend(throws);
        }
        after.sort_unstable();
        after.dedup();
        for point in points(&mut sight.first_seen(&after).chain(sight.last_seen(&before))) {
            places.extend((point != Point::Entry).then(|| (Move::Pass(point), BTreeSet::from([point]))));
        }
        let (routes, states, positions, moves) = Default::default();
        let matcher = Matcher::of(network, stretches.iter().copied());
        Self { sight, matcher, places, handlers, routes, states, positions, moves }
    }

    /// The move that ends at a stop, if that is watched.
    fn move_to(&self, from: Option<StopId>, stop: StopId) -> Option<Move> {
        let (sight, node) = (self.sight, self.sight.network[stop].node);
        let passing = sight.point(stop).map(Move::Pass).filter(|it| self.places.contains_key(it));
        let is_thrown = from.is_some_and(|from| !sight.is_guarding(from, stop));
        let catching = if is_thrown { Move::Throw(node) } else { Move::Guard(node) };
        passing.or_else(|| self.places.contains_key(&catching).then_some(catching))
    }

    /// The states that say no more than where a call is. A point in a `finally` doesn't even tell that.
    fn fresh_states(&mut self) -> BTreeMap<Move, usize> {
        let sight = self.sight;
        let mut fresh = BTreeMap::new();
        for stop in sight.network.ids().filter(|&it| !sight.is_in_finally(it)) {
            if let Some(step) = self.move_to(None, stop) {
                fresh.insert(step, self.state_after(None, &[stop]));
            }
        }
        fresh
    }

    fn state_after(&mut self, from: Option<&State>, route: &[StopId]) -> usize {
        // What ends on the way to a handler is shown when that begins.
        let unshown = from.filter(|it| self.sight.point(it.stop).is_none());
        let mut state = State {
            stop: route[route.len() - 1],
            matched: from.map_or(Matcher::START, |it| it.matched),
            completed: unshown.map(|it| it.completed.clone()).unwrap_or_default(),
        };
        for &stop in route {
            let (matched, completed) = self.matcher.advance(state.matched, stop);
            state.matched = matched;
            state.completed.extend_from_slice(completed);
        }
        *self.positions.entry(state).or_insert_with_key(|state| {
            self.states.push(state.clone());
            self.states.len() - 1
        })
    }

    fn explore(&mut self) -> Result<(), Obstacle> {
        let (mut from, mut entries) = (0, 0);
        while let Some(state) = self.states.get(from).cloned() {
            entries += state.completed.len();
            if self.states.len() > Table::GREATEST_VALUE as usize || entries > MOST_ENTRIES {
                return Err(Obstacle::TooLarge);
            }
            for (step, route) in self.routes_from(state.stop)?.iter() {
                let to = self.state_after(Some(&state), route);
                self.moves.entry(*step).or_default().push((from, to));
            }
            from += 1;
        }
        Ok(())
    }

    fn routes_from(&mut self, start: StopId) -> Result<Routes, Obstacle> {
        if let Some(known) = self.routes.get(&start) {
            return Ok(known.clone());
        }
        let network = self.sight.network;
        let mut routes: Vec<(Move, Path)> = Vec::new();
        let mut passed = FxHashSet::default();
        let mut pending: Vec<_> = network[start].next.iter().map(|&it| (start, it, Path::new())).collect();
        while let Some((from, stop, mut route)) = pending.pop() {
            let step = self.move_to(Some(from), stop);
            if !passed.insert((stop, step)) {
                // Either an endless loop has nothing to watch, or two routes can't be told apart.
                match route.iter().rfind(|&&it| network[it].next.len() > 1) {
                    _ if route.contains(&stop) => continue,
                    fork => return Err(Obstacle::Unseen(fork.copied().unwrap_or(start))),
                }
            }
            route.push(stop);
            match (step, network[stop].next.as_slice()) {
                (Some(step), _) => routes.push((step, route)),
                (None, &[only]) => pending.push((stop, only, route)),
                (None, several) => pending.extend(several.iter().map(|&it| (stop, it, route.clone()))),
            }
        }
        Ok(self.routes.entry(start).or_insert(routes.into()).clone())
    }

    /// States with the same moves get adjacent numbers, which keeps the tables short.
    fn numbers(&mut self) -> Result<Vec<u32>, Obstacle> {
        let mut order = Vec::new();
        for position in 0..self.states.len() {
            order.push((self.routes_from(self.states[position].stop)?.iter().map(|it| it.0).min(), position));
        }
        order.sort_unstable();
        let mut numbers = vec![LOST; order.len()];
        order.into_iter().zip(1..).for_each(|((_, position), number)| numbers[position] = number);
        Ok(numbers)
    }
}
