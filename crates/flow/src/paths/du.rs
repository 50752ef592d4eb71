//! Du-paths: the simple paths from a definition to a use of it, with no other write of the variable between.
//!
//! As for `all-uses`, a use happens when its statement or arm begins, or when its condition gets a verdict. A write in a
//! condition happens just after that verdict.

use glasstest_model::graph::{AccessKind, HolderKind, NodeId, NodeKind};
use glasstest_model::{Graph, VariableId};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{Collector, Found, Limit, Network, Path, StopId};
use crate::Reaching;

#[derive(Clone, Debug)]
pub struct DuPath {
    /// A position in [`Network::frames`], and two in the accesses of that frame's graph.
    pub frame: usize,
    pub definition: usize,
    pub used: usize,
    /// For a use in a condition.
    pub verdict: Option<bool>,
    pub path: Path,
}

/// How many paths to find for each def-use pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PerPair {
    All,
    One,
}

impl Network<'_> {
    /// By frame, variable and definition. `variables` gives, for a frame, what reaches its uses and the variables to follow.
    pub fn du_paths<'r>(
        &self,
        variables: impl Fn(usize) -> (&'r [Reaching], Vec<VariableId>),
        per_pair: PerPair,
        limit: Limit,
    ) -> Found<DuPath> {
        let mut collector = Collector::new(limit);
        for (frame, details) in self.frames.iter().enumerate() {
            let (graph, (reaching, followed), stops) = (&*details.graph, variables(frame), self.stops_by_node(frame));
            let by_variable = graph.accesses_by_variable(details.function);
            for accesses in followed.into_iter().map(|it| &by_variable[it.index()]) {
                let mut walk = Walk { network: self, frame, graph, reaching, per_pair, marks: FxHashMap::default() };
                walk.mark(accesses, &stops);
                for &definition in accesses.iter().filter(|&&it| graph.accesses[it].kind == AccessKind::Definition) {
                    let starts = moments(graph, definition).into_iter().flat_map(|node| &stops[node.index()]);
                    starts.for_each(|&start| walk.paths_from(definition, start, &mut collector));
                }
            }
        }
        collector.finish()
    }
}

/// The nodes at which an access is taken to happen.
fn moments(graph: &Graph, access: usize) -> SmallVec<[NodeId; 2]> {
    let access = &graph.accesses[access];
    let holder = &graph[access.holder];
    match holder.kind {
        HolderKind::Condition { verdicts: [when_false, when_true], .. } => [when_true, when_false].into(),
        _ if access.kind == AccessKind::Use || !access.certain => [holder.node].into_iter().collect(),
        _ => [access.node].into_iter().collect(),
    }
}

/// What happens to one variable at a stop.
#[derive(Default)]
struct Marks {
    uses: Vec<usize>,
    is_written: bool,
}

/// Follows one variable.
struct Walk<'w> {
    network: &'w Network<'w>,
    frame: usize,
    graph: &'w Graph,
    reaching: &'w [Reaching],
    per_pair: PerPair,
    marks: FxHashMap<StopId, Marks>,
}

impl Walk<'_> {
    fn mark(&mut self, accesses: &[usize], stops: &[SmallVec<[StopId; 1]>]) {
        for &index in accesses {
            let access = &self.graph.accesses[index];
            for &stop in moments(self.graph, index).iter().flat_map(|node| &stops[node.index()]) {
                let marks = self.marks.entry(stop).or_default();
                match access.kind {
                    AccessKind::Use => marks.uses.push(index),
                    _ => marks.is_written |= access.certain,
                }
            }
        }
    }

    /// Of some uses, the first in each statement or condition that can read the definition.
    fn readers(&self, definition: usize, uses: impl Iterator<Item = usize>) -> SmallVec<[usize; 2]> {
        let mut uses: SmallVec<[usize; 2]> =
            uses.filter(|&it| self.reaching[it].definitions.binary_search(&definition).is_ok()).collect();
        uses.dedup_by_key(|it| self.graph.site_of(self.graph.accesses[*it].holder));
        uses
    }

    /// Whether the definition's own statement or condition goes on to the use.
    fn is_immediate(&self, definition: usize, used: usize) -> bool {
        used > definition && self.graph.accesses[used].holder == self.graph.accesses[definition].holder
    }

    fn readers_at(&self, stop: StopId, definition: usize) -> SmallVec<[usize; 2]> {
        let uses = self.marks.get(&stop).into_iter().flat_map(|it| it.uses.iter().copied());
        self.readers(definition, uses.filter(|&it| !self.is_immediate(definition, it)))
    }

    fn is_written(&self, stop: StopId) -> bool {
        self.marks.get(&stop).is_some_and(|it| it.is_written)
    }

    /// The stops from which the definition's value can still get to a use.
    fn live_stops(&self, definition: usize) -> FxHashSet<StopId> {
        let mut pending: Vec<StopId> = self.marks.keys().copied().collect();
        pending.retain(|&it| !self.readers_at(it, definition).is_empty());
        let mut live: FxHashSet<StopId> = pending.iter().copied().collect();
        while let Some(stop) = pending.pop() {
            pending.extend(self.network[stop].previous.iter().filter(|&&it| !self.is_written(it) && live.insert(it)));
        }
        live
    }

    fn paths_from(&self, definition: usize, start: StopId, collector: &mut Collector<DuPath>) {
        let (network, graph) = (self.network, self.graph);
        let found = |used: usize, path: &mut dyn Iterator<Item = StopId>, end: StopId, to: &mut Collector<_>| {
            let verdict = if let NodeKind::Verdict(value) = network.node(end).kind { Some(value) } else { None };
            to.add(|| DuPath { frame: self.frame, definition, used, verdict, path: path.chain([end]).collect() });
        };
        let later = definition..graph[graph.accesses[definition].holder].accesses.end;
        for used in self.readers(definition, later.filter(|&it| self.is_immediate(definition, it))) {
            found(used, &mut std::iter::empty(), start, collector);
        }
        let live = self.live_stops(definition);
        let mut passed = FxHashSet::default();
        // Each stop on the path, how many ways on from it have been tried, and the site of the latest use so far.
        let mut open = vec![(start, 0, None)];
        while let Some((stop, tried, latest)) = open.pop().filter(|_| collector.may_step()) {
            let Some(&next) = network[stop].next.get(tried) else {
                if self.per_pair == PerPair::All {
                    passed.remove(&stop);
                }
                continue;
            };
            open.push((stop, tried + 1, latest));
            let ends_here = next == start || self.is_written(next);
            let is_marked = !ends_here || self.per_pair == PerPair::One;
            if !live.contains(&next) || is_marked && !passed.insert(next) {
                continue;
            }
            let mut site = latest.filter(|_| network.node(next).kind != NodeKind::Statement);
            for used in self.readers_at(next, definition) {
                let own = Some(graph.site_of(graph.accesses[used].holder));
                if std::mem::replace(&mut site, own) != own {
                    found(used, &mut open.iter().map(|it| it.0), next, collector);
                }
            }
            if !ends_here {
                open.push((next, 0, site));
            }
        }
    }
}
