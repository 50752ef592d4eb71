//! Works out which nodes were reached from as few flags as possible.
//!
//! A node was reached exactly when one of its predecessors was, if each of them passes straight on to it; and exactly when
//! one of its successors was, if it can't throw and nothing else leads to them. A probe goes only where neither rule helps.

use std::cmp::Reverse;
use std::rc::Rc;

use glasstest_model::Graph;
use glasstest_model::graph::{Node, NodeId, NodeKind};

use super::{Placer, union};
use crate::event::{Event, Questions};

/// For each node, the flags that show it was reached, where those are known.
pub type Known = Vec<Option<Rc<[u32]>>>;

impl Placer<'_> {
    pub(super) fn observe_nodes(&mut self, questions: &Questions) -> Known {
        let graph = self.graph;
        let mut known: Known = vec![None; graph.nodes.len()];
        for (node, flags) in &self.at_nodes {
            learn(graph, &mut known, *node, flags);
        }
        for (index, node) in graph.nodes.iter().enumerate() {
            if let Some(flags) = node.point.and_then(|point| self.at_points.get(&point)) {
                learn(graph, &mut known, NodeId::new(index), flags);
            }
        }
        for node in places_to_observe(graph, questions, &known) {
            match graph[node].point {
                _ if known[node.index()].is_some() => {}
                Some(point) => learn(graph, &mut known, node, &[self.mark(point)]),
                None => learn(graph, &mut known, node, &[]),
            }
        }
        known
    }
}

/// The nodes asked about, with predecessors standing in for those that have no point. The ways out of decisions come
/// first, latest first, because most else follows from them.
fn places_to_observe(graph: &Graph, questions: &Questions, known: &Known) -> Vec<NodeId> {
    let asked = questions.events().filter_map(|event| if let Event::Reached(node) = event { Some(node) } else { None });
    let mut pending: Vec<NodeId> = asked.collect();
    let mut seen = vec![false; graph.nodes.len()];
    let mut places = Vec::new();
    while let Some(id) = pending.pop() {
        let node = &graph[id];
        if std::mem::replace(&mut seen[id.index()], true) || known[id.index()].is_some() {
            continue;
        }
        if node.point.is_some() || node.predecessors.is_empty() {
            places.push(id);
        } else if follows_from_predecessors(graph, node) {
            pending.extend(&node.predecessors);
        }
    }
    places.sort_by_key(|&id| match graph[id].kind {
        NodeKind::Verdict(_) | NodeKind::Arm => (0, Reverse(id.0), 0),
        _ => (1, Reverse(0), id.0),
    });
    places
}

fn follows_from_predecessors(graph: &Graph, node: &Node) -> bool {
    !node.entered_unseen && node.predecessors.iter().all(|&from| graph[from].passes_straight_on())
}

fn follows_from_successors(graph: &Graph, node: &Node) -> bool {
    !node.may_throw && node.successors().all(|to| !graph[to].entered_unseen && graph[to].predecessors.len() == 1)
}

/// Records the flags that show a node was reached, and all that follows from them.
fn learn(graph: &Graph, known: &mut Known, node: NodeId, flags: &[u32]) {
    if known[node.index()].is_some() {
        return;
    }
    known[node.index()] = Some(flags.into());
    let mut learnt = vec![node];
    while let Some(id) = learnt.pop() {
        for neighbour in graph[id].successors().chain(graph[id].predecessors.iter().copied()) {
            if known[neighbour.index()].is_none()
                && let Some(flags) = infer(graph, known, &graph[neighbour])
            {
                known[neighbour.index()] = Some(flags);
                learnt.push(neighbour);
            }
        }
    }
}

fn infer(graph: &Graph, known: &Known, node: &Node) -> Option<Rc<[u32]>> {
    let any_of = |nodes: &[NodeId]| match nodes {
        [] => None,
        [only] => known[only.index()].clone(),
        _ => Some(union(nodes.iter().filter_map(|it| known[it.index()].as_deref())).as_slice().into()),
    };
    // Nodes are mostly learnt in one direction, so an unknown one is likeliest at an end.
    let is_known = |id: &NodeId| known[id.index()].is_some();
    let all_known = |nodes: &[NodeId]| nodes.last().is_some_and(is_known) && nodes.iter().all(is_known);
    if all_known(&node.predecessors) && follows_from_predecessors(graph, node) {
        return any_of(&node.predecessors);
    }
    if node.may_throw {
        return None;
    }
    let successors: smallvec::SmallVec<[NodeId; 2]> = node.successors().collect();
    (all_known(&successors) && follows_from_successors(graph, node)).then(|| any_of(&successors))?
}
