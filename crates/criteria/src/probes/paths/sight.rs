//! What probes can see of a network. They run only at points, and some of those may keep no state.

use glasstest_flow::paths::{Network, StopId};
use glasstest_model::graph::{EdgeKind, NodeId};
use glasstest_model::{Graph, Point};
use rustc_hash::FxHashSet;

/// Why paths can't be followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// Nothing shows which way control went at this stop.
    Unseen(StopId),
    TooLarge,
}

/// How to tell that a call ran along a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Seen<'p> {
    /// No other path gets to this node.
    At(NodeId),
    /// By this part of it.
    Along(&'p [StopId]),
}

pub struct Sight<'n> {
    pub network: &'n Network<'n>,
    graph: &'n Graph,
    /// For each stop, its point if that can keep state.
    points: Vec<Option<Point>>,
    /// For each stop, whether control can get from it to the exit without passing another such point.
    slips_out: Vec<bool>,
    /// For each node, whether it is in a `finally`.
    in_finally: Vec<bool>,
}

impl<'n> Sight<'n> {
    pub fn of(network: &'n Network<'n>) -> Self {
        let graph = &*network.frames[0].graph;
        let stateless: FxHashSet<Point> = graph.stateless_points().into_iter().collect();
        let points = network.stops.iter().map(|it| it.point.filter(|point| !stateless.contains(point))).collect();
        let mut in_finally = vec![false; graph.nodes.len()];
        for edge in graph.nodes.iter().flat_map(|it| &it.edges) {
            if let EdgeKind::Resuming { body, counts: true, .. } = &edge.kind {
                in_finally[body.start as usize..body.end as usize].fill(true);
            }
        }
        let mut sight = Self { network, graph, points, slips_out: vec![false; network.stops.len()], in_finally };
        for stop in network
            .exit
            .into_iter()
            .flat_map(|exit| sight.around(&[exit], |it| &network[it].previous))
            .collect::<Vec<_>>()
        {
            sight.slips_out[stop.index()] = true;
        }
        sight
    }

    pub fn point(&self, stop: StopId) -> Option<Point> {
        self.points[stop.index()]
    }

    pub fn is_in_finally(&self, stop: StopId) -> bool {
        self.in_finally[self.network[stop].node.index()]
    }

    /// Whether `from` is a `try`, and `to` picks among its handlers.
    pub fn is_guarding(&self, from: StopId, to: StopId) -> bool {
        let node = self.network[to].node;
        self.network.node(from).edges.iter().any(|it| it.kind == EdgeKind::Guarding && it.to == node)
    }

    /// The stops from `starts` on, in one direction, up to and including the nearest that have points.
    fn around<'s>(&self, starts: &[StopId], step: impl Fn(StopId) -> &'s [StopId]) -> Vec<StopId> {
        let (mut found, mut seen) = (starts.to_vec(), FxHashSet::from_iter(starts.iter().copied()));
        let mut done = 0;
        while let Some(&stop) = found.get(done) {
            let onward = if self.point(stop).is_none() { step(stop) } else { &[] };
            found.extend(onward.iter().filter(|&&it| seen.insert(it)));
            done += 1;
        }
        found
    }

    /// The first stops with points, from these on.
    pub fn first_seen(&self, starts: &[StopId]) -> impl Iterator<Item = StopId> {
        self.around(starts, |it| &self.network[it].next).into_iter().filter(|&it| self.point(it).is_some())
    }

    /// The last stops with points, up to these.
    pub fn last_seen(&self, ends: &[StopId]) -> impl Iterator<Item = StopId> {
        self.around(ends, |it| &self.network[it].previous).into_iter().filter(|&it| self.point(it).is_some())
    }

    /// The stops whose points say that a call is as good as at the exit.
    pub fn finishes(&self) -> Result<Vec<StopId>, Obstacle> {
        let last = || self.network.ids().filter(|it| self.slips_out[it.index()]);
        let is_unseen =
            |it: &StopId| self.network[*it].next.len() > 1 || *it == Network::ENTRY && self.point(*it).is_none();
        last()
            .find(is_unseen)
            .map_or_else(|| Ok(last().filter(|&it| self.point(it).is_some()).collect()), |it| Err(Obstacle::Unseen(it)))
    }

    pub fn how_to_see<'p>(&self, path: &'p [StopId]) -> Result<Seen<'p>, Obstacle> {
        if let &[only] = self.without_forced_start(self.without_blind_end(path, |it| self.network[it].point.is_some()))
            && !self.network[only].is_completion
            && !self.is_in_finally(only)
            && self.graph.points_of(self.network[only].node).is_some()
        {
            return Ok(Seen::At(self.network[only].node));
        }
        match self.without_forced_start(self.without_blind_end(path, |it| self.point(it).is_some())) {
            &[.., last] if self.point(last).is_none() && self.slips_out[last.index()] => Err(Obstacle::Unseen(last)),
            stretch => Ok(Seen::Along(stretch)),
        }
    }

    /// An end that has no point is seen at the next one. Where none need come, as at the exit, the last one before it
    /// stands for it; and so it does where nothing can happen between them.
    fn without_blind_end<'p>(&self, path: &'p [StopId], has_point: impl Fn(StopId) -> bool) -> &'p [StopId] {
        let Some(&end) = path.last() else { return path };
        let (network, is_last) = (self.network, self.slips_out[end.index()]);
        if network[end].next.len() > 1 && !is_last {
            return path;
        }
        let mut rest = path;
        while let &[.., before, last] = rest
            && !has_point(last)
            && network[before].next.len() == 1
            && (is_last || network[before].is_completion || !network.node(before).may_throw)
        {
            rest = &rest[..rest.len() - 1];
        }
        rest
    }

    /// A start goes without saying where there is no other way to the stop after it.
    fn without_forced_start<'p>(&self, mut path: &'p [StopId]) -> &'p [StopId] {
        while let &[first, second, ..] = path
            && self.has_one_way_in(first, second)
        {
            path = &path[1..];
        }
        path
    }

    fn has_one_way_in(&self, from: StopId, to: StopId) -> bool {
        let node = self.network.node(to);
        let passes_over = self.network.node(from).optional_code().is_some();
        let is_only =
            self.network[to].is_completion || passes_over || node.predecessors.len() == 1 && !node.entered_unseen;
        // The head of optional code that repeats is also reached from its own end.
        self.network[to].previous.len() == 1 && (is_only || node.optional_code().is_some())
    }
}
