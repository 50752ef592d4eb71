//! From the statement level to the coarser ones. Each step takes away one node and one edge.

use super::{Edge, Node, Role, View};

impl View {
    /// The statements of a macro's expansion all start where it does. A straight run of them becomes one node.
    pub(super) fn without_repeats(self) -> View {
        let statement = |node: usize| Some(&self.nodes[node].steps[0]).filter(|it| it.role == Role::Statement);
        let repeats = self.continuations(|edge| {
            statement(edge.from).zip(statement(edge.to)).is_some_and(|(a, b)| a.span.start == b.span.start)
        });
        if !repeats.contains(&true) {
            return self;
        }
        self.without(&repeats, |_, edge, _, onward| {
            onward.iter().map(|it| Edge { from: edge.from, ..it.clone() }).collect()
        })
    }

    pub(super) fn by_block(self) -> View {
        let continues = self.continuations(|edge| self.nodes[edge.from].steps[0].role != Role::Entry);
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

    /// For each node, whether its only way in is the only way on from an earlier one, and `joins` them.
    fn continuations(&self, joins: impl Fn(&Edge) -> bool) -> Vec<bool> {
        let degrees = self.degrees();
        let mut continues = vec![false; self.nodes.len()];
        for edge in self.edges.iter().filter(|edge| edge.from < edge.to && joins(edge)) {
            continues[edge.to] |=
                degrees[edge.from].leaving == 1 && degrees[edge.to].arriving == 1 && !self.is_landmark(edge.to);
        }
        continues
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
