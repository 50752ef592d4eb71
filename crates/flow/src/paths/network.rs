//! A function's graph, unfolded so that every way through it is one that its jumps allow.
//!
//! A `finally` has a copy for each way into it, which leads on only where that way was going. So has each inlined call.

use std::ops::{Index, Range};

use glasstest_model::graph::{self, EdgeKind, NodeId, NodeKind};
use glasstest_model::{Function, FunctionId, Graph, Module, Point, index_type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::frames::{Frame, Then};
use crate::view::{self, View};

/// Only a `finally` within a `finally`, many deep, makes more copies than this.
const MOST_STOPS: usize = 1 << 20;

index_type!(
    /// A position in [`Network::stops`].
    StopId
);

pub struct Network<'m> {
    /// At the statement level.
    pub view: View,
    pub frames: Vec<Frame<'m>>,
    /// Those that the entry leads to. The first is the entry.
    pub stops: Vec<Stop>,
    /// None if the function never ends.
    pub exit: Option<StopId>,
    /// For each node of the view, the edges that leave it.
    leaving: Vec<SmallVec<[u32; 2]>>,
}

#[derive(Clone, Debug)]
pub struct Stop {
    /// A position in [`Network::frames`], and a node of that frame's graph.
    pub frame: usize,
    pub node: NodeId,
    /// It stands for the node's having completed, and follows the stop for the node itself.
    pub is_completion: bool,
    /// Its position in the view, if that shows it.
    pub shown: Option<u32>,
    pub point: Option<Point>,
    pub next: SmallVec<[StopId; 2]>,
    pub previous: SmallVec<[StopId; 2]>,
}

/// What to do about code that [may run](glasstest_model::Kind::Maybe), such as the inside of a comprehension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OptionalCode {
    /// It is no part of any path, since a call can run it any number of times, or never.
    PassedOver,
    /// If it holds a decision, a path runs it once or not at all, as in the drawing.
    Entered,
}

impl<'m> Network<'m> {
    pub const ENTRY: StopId = StopId(0);

    /// None if the function is too large.
    pub fn of(function: &'m Function, graph: &'m Graph, optional: OptionalCode) -> Option<Self> {
        let view = View::by_statement(function, graph);
        Self::unfold(vec![Frame::alone(function, graph, &view)], view, optional)
    }

    /// Like [`Self::of`], and can put the module's functions where they are called.
    pub fn in_module(module: &'m Module, id: FunctionId, inline_calls: bool, optional: OptionalCode) -> Option<Self> {
        let view = View::of(module, id, view::Options { inline_calls, ..view::Options::default() });
        Self::unfold(Frame::all_in(module, id, &view), view, optional)
    }

    fn unfold(frames: Vec<Frame<'m>>, view: View, optional: OptionalCode) -> Option<Self> {
        let features: Vec<Features> = frames.iter().map(|it| Features::of(&it.graph)).collect();
        let unfolder = Unfolder { frames: &frames, features: &features, optional };
        let mut places = vec![Place { frame: 0, node: Graph::ENTRY, is_completion: false, gates: SmallVec::new() }];
        let (mut known, mut stops) = (FxHashMap::from_iter([(places[0].clone(), Self::ENTRY)]), Vec::new());
        while let Some(place) = places.get(stops.len()).cloned() {
            if places.len() > MOST_STOPS {
                return None;
            }
            let mut stop = unfolder.stop(&place);
            for onward in unfolder.onward(&place) {
                stop.next.push(*known.entry(onward).or_insert_with_key(|onward| {
                    places.push(onward.clone());
                    StopId::new(places.len() - 1)
                }));
            }
            stops.push(stop);
        }
        for from in 0..stops.len() {
            stops[from].next.clone().into_iter().for_each(|to| stops[to.index()].previous.push(StopId::new(from)));
        }
        let exit = stops.iter().position(|it| it.next.is_empty()).map(StopId::new);
        let mut leaving = vec![SmallVec::new(); view.nodes.len()];
        view.edges.iter().zip(0..).for_each(|(edge, index)| leaving[edge.from].push(index));
        Some(Self { view, frames, stops, exit, leaving })
    }

    pub fn ids(&self) -> impl Iterator<Item = StopId> + use<> {
        (0..self.stops.len()).map(StopId::new)
    }

    pub fn node(&self, stop: StopId) -> &graph::Node {
        &self.frames[self[stop].frame].graph[self[stop].node]
    }

    /// Orders stops as their code stands in the source, with a function before those that it calls.
    pub fn source_order(&self, stop: StopId) -> impl Ord + use<> {
        (self[stop].frame, self[stop].node == Graph::EXIT, self[stop].node, stop)
    }

    /// For each node of a frame's graph, its stops. A node has none if no path gets to it, and several in a `finally`.
    pub fn stops_by_node(&self, frame: usize) -> Vec<SmallVec<[StopId; 1]>> {
        let mut stops = vec![SmallVec::new(); self.frames[frame].graph.nodes.len()];
        for id in self.ids().filter(|&it| self[it].frame == frame && !self[it].is_completion) {
            stops[self[id].node.index()].push(id);
        }
        stops
    }

    /// The nodes of the view that a path passes, by position. One that starts or ends along an edge takes in that edge.
    pub fn shown(&self, path: &[StopId]) -> Vec<usize> {
        let (Some(&first), Some(&last)) = (path.first(), path.last()) else { return Vec::new() };
        let nearest = |from: StopId, step: fn(&Stop) -> &[StopId]| {
            let way = std::iter::successors(Some(from), |&it| step(&self[it]).first().copied());
            way.take(self.stops.len()).find_map(|it| self[it].shown).filter(|_| self[from].shown.is_none())
        };
        let (before, after) = (nearest(first, |it| &it.previous), nearest(last, |it| &it.next));
        let passed = path.iter().filter_map(|&it| self[it].shown);
        before.into_iter().chain(passed).chain(after).map(|it| it as usize).collect()
    }

    /// The edges of the view, by position, that a path takes where it has a choice.
    pub fn turns(&self, path: &[StopId]) -> Vec<u32> {
        let start = path.first().filter(|&&it| self[it].shown.is_none() && self[it].previous.len() == 1);
        let into_start = start.map(|&it| (self[it].previous[0], it));
        let steps = into_start.into_iter().chain(path.windows(2).map(|it| (it[0], it[1])));
        steps.filter(|it| self[it.0].next.len() > 1).filter_map(|(from, to)| self.edge(from, to)).collect()
    }

    fn edge(&self, from: StopId, to: StopId) -> Option<u32> {
        let leaving = || self.leaving.get(self[from].shown? as usize).map(|it| it.iter().copied());
        let edge = |index: &u32| &self.view.edges[*index as usize];
        let target = self.shown(&[to]).last().copied();
        leaving()?
            .find(|it| edge(it).witness == Some(self[to].node))
            .or_else(|| leaving()?.find(|it| Some(edge(it).to) == target))
    }
}

impl Index<StopId> for Network<'_> {
    type Output = Stop;

    fn index(&self, id: StopId) -> &Stop {
        &self.stops[id.index()]
    }
}

/// A node, and how control came to it as far as that decides where it can go.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Place {
    frame: usize,
    node: NodeId,
    is_completion: bool,
    /// For each `finally` that is running, outermost first: its frame, and the gate that it was entered through.
    gates: SmallVec<[(usize, NodeId); 1]>,
}

/// What a graph has that needs unfolding.
struct Features {
    /// For each gate, the nodes of its `finally`.
    bodies: FxHashMap<NodeId, Range<u32>>,
    completions: FxHashMap<NodeId, Point>,
}

impl Features {
    fn of(graph: &Graph) -> Self {
        let bodies = graph.nodes.iter().flat_map(|it| &it.edges).filter_map(|edge| match &edge.kind {
            EdgeKind::Resuming { gate, body, .. } => Some((*gate, body.clone())),
            _ => None,
        });
        Self { bodies: bodies.collect(), completions: graph.completions.iter().copied().collect() }
    }
}

struct Unfolder<'u> {
    frames: &'u [Frame<'u>],
    features: &'u [Features],
    optional: OptionalCode,
}

impl Unfolder<'_> {
    fn stop(&self, &Place { frame, node, is_completion, .. }: &Place) -> Stop {
        let (shown, point) = match is_completion {
            true => (None, self.features[frame].completions.get(&node).copied()),
            false => (self.frames[frame].positions.get(&node).copied(), self.frames[frame].graph[node].point),
        };
        Stop { frame, node, is_completion, shown, point, next: SmallVec::new(), previous: SmallVec::new() }
    }

    fn onward(&self, place: &Place) -> SmallVec<[Place; 2]> {
        let (frame, features) = (&self.frames[place.frame], &self.features[place.frame]);
        let is_fork = frame.graph[place.node].edges.len() > 1;
        if !place.is_completion && !is_fork && features.completions.contains_key(&place.node) {
            return [Place { is_completion: true, ..place.clone() }].into_iter().collect();
        }
        let at = |frame, node, gates| Place { frame, node, is_completion: false, gates };
        if place.node == Graph::EXIT {
            let then = frame.then.map(|then| match then {
                Then::Frame(next) => at(next, Graph::ENTRY, place.gates.clone()),
                Then::Node(caller, node) => at(caller, node, place.gates.clone()),
            });
            return then.into_iter().collect();
        }
        let arrive = |to: NodeId| {
            let mut gates = place.gates.clone();
            gates.extend(features.bodies.contains_key(&place.node).then_some((place.frame, place.node)));
            gates.retain(|it| it.0 != place.frame || features.bodies[&it.1].contains(&to.0));
            match frame.calls.get(&to) {
                Some(&callee) => at(callee, Graph::ENTRY, gates),
                None => at(place.frame, to, gates),
            }
        };
        self.targets(place).into_iter().map(arrive).collect()
    }

    fn targets(&self, place: &Place) -> SmallVec<[NodeId; 2]> {
        let frame = &self.frames[place.frame];
        let (graph, node) = (&*frame.graph, &frame.graph[place.node]);
        let only = |to: NodeId| [to].into_iter().collect();
        match (node.optional_code(), node.kind, node.edges.as_slice()) {
            (Some(ways), ..) if self.optional == OptionalCode::Entered && frame.positions.contains_key(&place.node) => {
                ways.into()
            }
            (Some([_, past]), ..) => only(past),
            // A `with` could swallow what is thrown at it, but hardly any does.
            (_, NodeKind::Choice, [edge]) if edge.kind == EdgeKind::Implicit => {
                only(node.on_throw.unwrap_or(Graph::EXIT))
            }
            (_, _, []) => only(Graph::EXIT),
            (_, _, edges) => {
                let is_open = |edge: &&graph::Edge| match edge.kind {
                    EdgeKind::Resuming { gate, .. } => place.gates.contains(&(place.frame, gate)),
                    _ => true,
                };
                // Optional code is not repeated.
                let target = |edge: &graph::Edge| match graph[edge.to].optional_code() {
                    Some([into, past]) if (into..past).contains(&place.node) => past,
                    _ => edge.to,
                };
                let targets: SmallVec<_> = edges.iter().filter(is_open).map(target).collect();
                if targets.is_empty() { only(Graph::EXIT) } else { true_first(graph, targets) }
            }
        }
    }
}

/// Paths are listed in the order in which people read an `if`.
fn true_first(graph: &Graph, mut targets: SmallVec<[NodeId; 2]>) -> SmallVec<[NodeId; 2]> {
    targets.sort_by_key(|&it| graph[it].kind == NodeKind::Verdict(false));
    targets
}
