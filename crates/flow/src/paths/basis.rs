//! A basis: paths from the entry to the exit, of which every other is a linear combination.
//!
//! At each branching point, leave out the outcome that is nearest to the exit. Those that are left out go round no loop,
//! so how often a path takes each edge follows from how often it takes the others. Its vector is a 1 and then those
//! counts, and is as long as the function's complexity.

use std::collections::VecDeque;

use glasstest_model::graph::{Decision, EdgeKind, Next, NodeId, NodeKind};
use glasstest_model::{Graph, Point, Span};
use rustc_hash::FxHashMap;

use super::{Network, Path, Rank, StopId};

/// An outcome that is counted.
#[derive(Clone, Copy, Debug)]
pub struct Column {
    pub node: NodeId,
    /// The outcome of the same branching point that is left out.
    pub instead_of: NodeId,
    /// Where it is counted. Falling through or breaking may get there too, which changes no rank.
    pub counted_at: NodeId,
    pub point: Option<Point>,
    /// The condition, the subject, the `try` or the handler's head.
    pub span: Span,
}

impl Network<'_> {
    /// As many paths as the complexity, unless some decision is in dead code or has an outcome that a jump rules out.
    ///
    /// The first is the shortest. Each other gets to one more outcome by the shortest way, and from there to the exit.
    pub fn basis(&self) -> Vec<Path> {
        let columns = self.columns(|_| true).into_iter().enumerate();
        let columns = columns.flat_map(|(frame, columns)| columns.into_iter().map(move |it| (frame, it.counted_at)));
        // Where a `try` is sure to throw, only the way into its body tells that from an exception.
        let tries = self.ids().filter(|&it| self.node(it).edges.iter().any(|edge| edge.kind == EdgeKind::Guarding));
        let vector =
            self.counter(columns.chain(tries.map(|it| (self[it].frame, self[self[it].next[0]].node))).collect());
        let (from_entry, finish) = (self.tree_from(Self::ENTRY), self.finisher());
        let mut forks: Vec<StopId> = self.ids().filter(|&it| self[it].next.len() > 1).collect();
        forks.sort_by_key(|&it| self[it].shown);
        let ways = forks.into_iter().flat_map(|fork| self[fork].next.iter().map(move |&next| (fork, next)));
        let starts = ways.map(|(fork, next)| [from_entry.way_from_root(fork), vec![next]].concat());
        let (paths, mut rank) = (std::iter::once(vec![Self::ENTRY]).chain(starts).map(finish), Rank::default());
        paths.filter(|it| rank.add(&vector(it)).is_some()).take(self.view.complexity().max(1)).collect()
    }

    /// Gives a function from a path to its vector, for columns that are each counted at a node of a frame.
    pub fn counter(&self, columns: Vec<(usize, NodeId)>) -> impl Fn(&[StopId]) -> Vec<u32> + use<'_> {
        let (stops, length) = (&self.stops, 1 + columns.len());
        let positions: FxHashMap<_, usize> = columns.into_iter().zip(1..).collect();
        move |path| {
            let mut vector = vec![0; length];
            vector[0] = 1;
            let passed = path.iter().map(|it| &stops[it.index()]).filter(|it| !it.is_completion);
            passed.filter_map(|it| positions.get(&(it.frame, it.node))).for_each(|&column| vector[column] += 1);
            vector
        }
    }

    /// For each frame, in source order. Outcomes that are not `allowed` are taken not to be there.
    pub fn columns(&self, allowed: impl Fn(NodeId) -> bool) -> Vec<Vec<Column>> {
        let mut distances: Vec<_> = self.frames.iter().map(|it| vec![usize::MAX; it.graph.nodes.len()]).collect();
        for (stop, distance) in self.stops.iter().zip(self.distances_to_exit()) {
            let least = &mut distances[stop.frame][stop.node.index()];
            *least = distance.min(*least);
        }
        self.frames
            .iter()
            .zip(distances)
            .map(|(frame, distances)| columns(&frame.graph, &distances, &allowed))
            .collect()
    }

    /// Any way that needs a handler is further than all that don't.
    fn distances_to_exit(&self) -> Vec<usize> {
        let mut distances = vec![usize::MAX; self.stops.len()];
        let (mut near, mut by_handlers): (VecDeque<_>, VecDeque<_>) = Default::default();
        near.extend(self.exit.map(|it| (it, 0)));
        while let Some((stop, distance)) = near.pop_front().or_else(|| by_handlers.pop_front()) {
            if distances[stop.index()] == usize::MAX {
                distances[stop.index()] = distance;
                let is_catch = self.node(stop).kind == NodeKind::Choice && self.node(stop).entered_unseen;
                let (queue, step) = if is_catch { (&mut by_handlers, self.stops.len()) } else { (&mut near, 1) };
                queue.extend(self[stop].previous.iter().map(|&it| (it, distance + step)));
            }
        }
        distances
    }
}

fn columns(graph: &Graph, distances: &[usize], allowed: impl Fn(NodeId) -> bool) -> Vec<Column> {
    let way =
        |node: NodeId, span: Span| Column { node, instead_of: node, counted_at: node, point: graph[node].point, span };
    let mut columns = Vec::new();
    let mut branching = |mut ways: Vec<Column>, remoteness: &dyn Fn(NodeId) -> usize| {
        ways.retain(|it| allowed(it.node));
        let Some(nearest) = (0..ways.len()).rev().min_by_key(|&it| remoteness(ways[it].node)) else { return };
        let instead_of = ways.remove(nearest).node;
        columns.extend(ways.into_iter().map(|it| Column { instead_of, ..it }));
    };
    let distance = |node: NodeId| distances[node.index()];
    for decision in &graph.decisions {
        if decision.conditions.is_empty() {
            let outcomes = decision.outcomes.iter().map(|it| match it.shared {
                Some(point) => Column {
                    counted_at: first_with_point(graph, it.node),
                    point: Some(point),
                    ..way(it.node, decision.span)
                },
                None => way(it.node, decision.span),
            });
            branching(outcomes.collect(), &distance);
        }
        for condition in &decision.conditions {
            // What passes a guard is known from its arm, so there it is the way to that arm that is left out.
            let to_arm = |node: NodeId| match condition.next[usize::from(node == condition.verdicts[1])] {
                Next::Result(true) => 0,
                Next::Condition(_) => 1,
                Next::Result(false) => 2,
            };
            let verdicts = [1, 0].map(|value| way(condition.verdicts[value], condition.span));
            branching(verdicts.into(), if is_guard(graph, decision) { &to_arm } else { &distance });
        }
    }
    for (start, node) in (0..).map(NodeId).zip(&graph.nodes) {
        let [body, catch] = node.edges.as_slice() else { continue };
        if catch.kind == EdgeKind::Guarding {
            let handlers = graph[catch.to].successors().map(|it| way(it, graph[it].span));
            let entries = Column { point: graph[first_with_point(graph, body.to)].point, ..way(start, node.span) };
            let remoteness = |it: NodeId| match it == start {
                true if distance(body.to) < distance(start) || distance(start) == usize::MAX => 0,
                true => usize::MAX,
                false => distance(it),
            };
            branching(handlers.chain([entries]).collect(), &remoteness);
        }
    }
    columns.sort_by_key(|it| it.node);
    columns
}

fn is_guard(graph: &Graph, decision: &Decision) -> bool {
    graph[decision.outcomes[1].node].successors().any(|it| graph[it].kind == NodeKind::Arm)
}

fn first_with_point(graph: &Graph, from: NodeId) -> NodeId {
    let onward = |&it: &NodeId| graph[it].successors().next().filter(|_| graph[it].point.is_none());
    std::iter::successors(Some(from), onward).take(graph.nodes.len()).last().unwrap_or(from)
}
