//! The paths that findings show.

use std::collections::VecDeque;

use glasstest_model::graph::{NodeId, NodeKind};
use glasstest_model::{Graph, Span};
use rustc_hash::FxHashMap;

use crate::view::Label;

/// A longer path loses its middle.
const MOST_STEPS: usize = 60;
/// A search gives up after so many nodes, so that a huge function with many findings takes no square of its size.
const MOST_SEARCHED: usize = 20_000;

/// A statement, or a decision with the way that it goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    pub span: Span,
    pub outcome: Option<Label>,
}

/// All that control can go on to, by an edge or by an exception.
pub fn onward(graph: &Graph, node: NodeId) -> impl Iterator<Item = NodeId> {
    graph[node].successors().chain(graph[node].on_throw)
}

/// For each node, whether some path leads to it. Every handler is taken to be needed.
pub fn reached(graph: &Graph) -> Vec<bool> {
    // So is every label whose address is taken, and the clean-up after any exception.
    let is_start =
        |it: &NodeId| graph[*it].kind == NodeKind::Connector && graph[*it].entered_unseen && is_label(graph, *it);
    let mut pending: Vec<NodeId> =
        (0..graph.nodes.len()).map(NodeId::new).filter(is_start).chain([Graph::ENTRY]).collect();
    let mut reached = vec![false; graph.nodes.len()];
    while let Some(node) = pending.pop() {
        if !std::mem::replace(&mut reached[node.index()], true) {
            pending.extend(graph[node].edges.iter().map(|it| it.to).chain(graph[node].on_throw));
        }
    }
    reached
}

/// Any other node that is entered unseen has an edge to it that says how.
fn is_label(graph: &Graph, node: NodeId) -> bool {
    let mut edges = graph[node].predecessors.iter().flat_map(|&it| &graph[it].edges);
    !edges.any(|it| it.to == node && it.kind != glasstest_model::graph::EdgeKind::Plain)
}

/// The shortest path of one step or more from `from` to a node that `is_goal`.
pub fn shortest<I: Iterator<Item = NodeId>>(
    from: NodeId,
    onward: impl Fn(NodeId) -> I,
    is_goal: impl Fn(NodeId) -> bool,
) -> Option<Vec<NodeId>> {
    let (mut before, mut pending) = (FxHashMap::default(), VecDeque::from([from]));
    while let Some(node) = pending.pop_front().filter(|_| before.len() < MOST_SEARCHED) {
        for next in onward(node) {
            if is_goal(next) {
                let back = std::iter::successors(Some(node), |it| before.get(it).copied());
                let mut path: Vec<NodeId> = [next].into_iter().chain(back).collect();
                path.reverse();
                return Some(path);
            }
            if next != from && !before.contains_key(&next) {
                before.insert(next, node);
                pending.push_back(next);
            }
        }
    }
    None
}

/// The statements and decisions on a path, between two places.
pub fn steps(graph: &Graph, first: Span, path: &[NodeId], last: Option<Span>) -> Vec<Step> {
    let mut steps = vec![Step { span: first, outcome: None }];
    for pair in path.windows(2) {
        let (from, node) = (&graph[pair[0]], &graph[pair[1]]);
        let outcome = match node.kind {
            _ if !from.successors().any(|it| it == pair[1]) => Label::Exception,
            NodeKind::Statement => {
                steps.push(Step { span: node.span, outcome: None });
                continue;
            }
            NodeKind::Verdict(true) => Label::True,
            NodeKind::Verdict(false) => Label::False,
            NodeKind::Arm => label_of_arm(graph, pair[1]),
            _ => continue,
        };
        let span = if outcome == Label::Exception { steps[steps.len() - 1].span } else { from.span };
        steps.push(Step { span, outcome: Some(outcome) });
    }
    steps.extend(last.map(|span| Step { span, outcome: None }));
    shortened(steps)
}

fn label_of_arm(graph: &Graph, arm: NodeId) -> Label {
    let position = |outcomes: &[glasstest_model::graph::Outcome]| outcomes.iter().position(|it| it.node == arm);
    let decision = graph.decisions.iter().find_map(|it| Some((it, position(&it.outcomes)?)));
    decision.and_then(|(decision, index)| Label::of_outcome(decision, index)).unwrap_or(Label::Case(graph[arm].span))
}

pub fn shortened(mut steps: Vec<Step>) -> Vec<Step> {
    if steps.len() > MOST_STEPS {
        steps.drain(MOST_STEPS / 2..steps.len() - MOST_STEPS / 2);
    }
    steps
}
