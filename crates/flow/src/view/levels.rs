//! From the statement level to the coarser ones. Each step takes away one node and one edge.

use super::{Edge, Node, Role, View};

impl View {
    pub(super) fn by_block(self) -> View {
        let degrees = self.degrees();
        let mut continues = vec![false; self.nodes.len()];
        for edge in self.edges.iter().filter(|edge| edge.from < edge.to) {
            continues[edge.to] |= degrees[edge.from].leaving == 1
                && degrees[edge.to].arriving == 1
                && self.nodes[edge.from].steps[0].role != Role::Entry
                && !self.is_landmark(edge.to);
        }
        self.without(&continues, |node, edge, dropped, onward| {
            node.steps.extend(dropped.steps.iter().cloned());
            onward.iter().map(|it| Edge { from: edge.from, ..it.clone() }).collect()
        })
    }

    pub(super) fn by_decision(self) -> View {
        let degrees = self.degrees();
        let mut passed = vec![false; self.nodes.len()];
        for edge in self.edges.iter().filter(|edge| edge.from < edge.to) {
            let degree = degrees[edge.to];
            passed[edge.to] |= degree.arriving == 1 && degree.leaving == 1 && !self.is_landmark(edge.to);
        }
        self.without(&passed, |_, mut edge, dropped, onward| {
            edge.steps.extend(dropped.steps.iter().cloned());
            vec![Edge { to: onward[0].to, ..edge }]
        })
    }

    fn is_landmark(&self, node: usize) -> bool {
        self.nodes[node].entered_unseen || self.nodes[node].steps[0].role == Role::Exit
    }

    /// Drops nodes that each have one edge to them, from an earlier node. `bypass` is given the node that is kept, its edge
    /// to a dropped one, that one and its edges, and gives the edges that take the first one's place.
    fn without(&self, is_dropped: &[bool], bypass: impl Fn(&mut Node, Edge, &Node, &[Edge]) -> Vec<Edge>) -> View {
        let mut leaving = vec![Vec::new(); self.nodes.len()];
        self.edges.iter().for_each(|edge| leaving[edge.from].push(edge.clone()));
        let (mut view, mut positions) = (View::default(), vec![0; self.nodes.len()]);
        for (index, node) in self.nodes.iter().enumerate().filter(|it| !is_dropped[it.0]) {
            let mut node = node.clone();
            let mut pending: Vec<Edge> = leaving[index].iter().rev().cloned().collect();
            while let Some(edge) = pending.pop() {
                match edge.to {
                    to if is_dropped[to] => {
                        pending.extend(bypass(&mut node, edge, &self.nodes[to], &leaving[to]).into_iter().rev());
                    }
                    _ => view.edges.push(edge),
                }
            }
            positions[index] = view.nodes.len();
            view.nodes.push(node);
        }
        view.edges.iter_mut().for_each(|edge| (edge.from, edge.to) = (positions[edge.from], positions[edge.to]));
        view
    }
}
