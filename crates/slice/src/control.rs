//! Control dependence: which branching nodes decide whether a node runs.

use glasstest_model::Graph;
use glasstest_model::graph::{EdgeKind, NodeId, NodeKind};
use smallvec::SmallVec;

pub type Nodes = SmallVec<[u32; 2]>;

/// For each way into a `finally` but the usual one: its gate, and the node where control goes on afterwards.
fn bypasses(graph: &Graph) -> impl Iterator<Item = (NodeId, NodeId)> {
    graph.nodes.iter().flat_map(|it| &it.edges).filter_map(|edge| match edge.kind {
        EdgeKind::Resuming { gate, counts: false, .. } => Some((gate, edge.to)),
        _ => None,
    })
}

/// By node: whether an exception from it can come to a handler of the function.
pub fn caught(graph: &Graph) -> Vec<bool> {
    let onward: rustc_hash::FxHashMap<_, _> = bypasses(graph).collect();
    let ends_in_handler = |catcher: NodeId| {
        let mut catchers = std::iter::successors(Some(catcher), |it| graph[*onward.get(it)?].successors().next());
        catchers.any(|it| graph[it].kind == NodeKind::Choice)
    };
    graph.nodes.iter().map(|it| it.on_throw.is_some_and(ends_in_handler)).collect()
}

/// By node. `extra_edges` are those of the exceptions that count.
pub fn controllers(graph: &Graph, extra_edges: impl Iterator<Item = (NodeId, NodeId)>) -> Vec<Nodes> {
    // A `finally` runs whichever way it is entered, so jumps go round it and it decides nothing.
    let is_kept = |kind: &EdgeKind| !matches!(kind, EdgeKind::Resuming { counts: false, .. });
    let ways_on = |node: &glasstest_model::graph::Node| {
        node.edges.iter().filter(|it| is_kept(&it.kind)).map(|it| it.to.0).collect()
    };
    let mut successors: Vec<Nodes> = graph.nodes.iter().map(ways_on).collect();
    bypasses(graph).for_each(|(gate, onward)| successors[gate.index()] = [onward.0].into_iter().collect());
    extra_edges.for_each(|(from, to)| successors[from.index()].push(to.0));
    let dead_ends = successors.iter_mut().enumerate().filter(|it| it.1.is_empty() && it.0 != Graph::EXIT.index());
    dead_ends.for_each(|it| it.1.push(Graph::EXIT.0));

    let after = post_dominators(&successors);
    let mut controllers = vec![Nodes::new(); successors.len()];
    for (node, ways) in successors.iter().enumerate().filter(|it| it.1.len() > 1) {
        for &way in ways {
            let mut dependent = way;
            while dependent != after[node]
                && dependent != Graph::EXIT.0
                && controllers[dependent as usize].last() != Some(&(node as u32))
            {
                controllers[dependent as usize].push(node as u32);
                dependent = after[dependent as usize];
            }
        }
    }
    controllers
}

/// By node: whether control can really come to it.
pub fn reachable(graph: &Graph) -> Vec<bool> {
    let guarded = |node: NodeId| graph[node].edges.iter().filter(|it| it.kind != EdgeKind::Untaken).map(|it| it.to);
    let next = |it: u32| guarded(NodeId(it)).chain(graph[NodeId(it)].on_throw).map(|it| it.0);
    let mut is_reachable = vec![false; graph.nodes.len()];
    postorder(graph.nodes.len(), [Graph::ENTRY.0], next).into_iter().for_each(|it| is_reachable[it as usize] = true);
    is_reachable
}

/// The nodes that can be reached from `starts`, each after those that it leads to, cycles apart.
pub fn postorder<Next: Iterator<Item = u32>>(
    count: usize,
    starts: impl IntoIterator<Item = u32>,
    next: impl Fn(u32) -> Next,
) -> Vec<u32> {
    let (mut seen, mut order, mut path) = (vec![false; count], Vec::new(), Vec::new());
    for start in starts {
        if !std::mem::replace(&mut seen[start as usize], true) {
            path.push((start, next(start)));
        }
        while let Some((node, rest)) = path.last_mut() {
            match rest.find(|&it| !std::mem::replace(&mut seen[it as usize], true)) {
                Some(found) => path.push((found, next(found))),
                None => {
                    order.push(*node);
                    path.pop();
                }
            }
        }
    }
    order
}

/// By node: the first node that every way from it to the exit goes through. This is Cooper, Harvey and Kennedy's method.
fn post_dominators(successors: &[Nodes]) -> Vec<u32> {
    let mut predecessors = vec![Nodes::new(); successors.len()];
    for (node, ways) in successors.iter().enumerate() {
        ways.iter().for_each(|&it| predecessors[it as usize].push(node as u32));
    }
    let order = postorder(successors.len(), [Graph::EXIT.0], |it| predecessors[it as usize].iter().copied());
    let mut rank = vec![0; successors.len()];
    order.iter().enumerate().for_each(|(position, &it)| rank[it as usize] = position);
    let mut after = vec![None; successors.len()];
    after[Graph::EXIT.index()] = Some(Graph::EXIT.0);
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for &node in order.iter().rev().skip(1) {
            let meet = |mut a: u32, mut b: u32| {
                while a != b {
                    let lower = if rank[a as usize] < rank[b as usize] { &mut a } else { &mut b };
                    *lower = after[*lower as usize].unwrap_or(Graph::EXIT.0);
                }
                a
            };
            let found =
                successors[node as usize].iter().copied().filter(|&it| after[it as usize].is_some()).reduce(meet);
            has_changed |= std::mem::replace(&mut after[node as usize], found) != found;
        }
    }
    after.into_iter().map(|it| it.unwrap_or(Graph::EXIT.0)).collect()
}
