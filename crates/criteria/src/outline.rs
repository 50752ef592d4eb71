//! A function's flow graph as the checklist keeps it, and which of its nodes and edges were taken.
//!
//! It asks for no probe. It uses what the criteria's probes happen to show, so some of it can stay unknown.

use glasstest_flow::view::{Label, Role, View};
use glasstest_model::graph::NodeId;
use glasstest_model::{Function, Graph, Span};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::checklist::{Evidence, Fact};
use crate::probes::Known;
use crate::result::FunctionResult;

/// The [`View`] at the statement level, with the same numbers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Node {
    pub role: Role,
    pub span: Span,
    reached: Option<Fact>,
    entered_unseen: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub label: Option<Label>,
    pub counts: bool,
    taken: Option<Fact>,
}

/// Whether each node and edge of an outline was taken; None where no probe shows it.
pub struct Taken {
    pub nodes: Vec<Option<bool>>,
    pub edges: Vec<Option<bool>>,
}

impl Outline {
    /// Adds to `facts` those that no criterion has asked for.
    pub(crate) fn of(function: &Function, graph: &Graph, reached: &Known, facts: &mut Vec<Evidence>) -> Self {
        let view = View::by_statement(function, graph);
        let mut known: FxHashMap<&[u32], usize> = facts.iter().map(|it| it.as_slice()).zip(0..).collect();
        let mut added = Vec::new();
        let mut fact = |node: NodeId| {
            let flags = reached.get(node.index())?.as_deref()?;
            Some(Fact::new(*known.entry(flags).or_insert_with(|| {
                added.push(Evidence::from(flags));
                facts.len() + added.len() - 1
            })))
        };
        let nodes = view.nodes.iter().map(|node| {
            let step = &node.steps[0];
            let reached = (step.role != Role::Exit).then(|| fact(step.origin)).flatten();
            Node { role: step.role, span: step.span, reached, entered_unseen: node.entered_unseen }
        });
        let nodes = nodes.collect();
        let edges = view.edges.iter().map(|it| {
            let taken = it.witness.and_then(&mut fact);
            Edge { from: it.from, to: it.to, label: it.label, counts: it.counts, taken }
        });
        let edges = edges.collect();
        facts.extend(added);
        Self { nodes, edges }
    }
}

impl FunctionResult<'_> {
    pub fn taken(&self) -> Taken {
        let Outline { nodes, edges } = &self.outline;
        let state =
            |fact: Option<Fact>| if self.holds(self.entered) { fact.map(|it| self.holds(it)) } else { Some(false) };
        let mut taken = Taken {
            nodes: nodes.iter().map(|it| state(it.reached)).collect(),
            edges: edges.iter().map(|it| state(it.taken)).collect(),
        };
        let mut arriving = vec![Vec::new(); nodes.len()];
        for (index, edge) in edges.iter().enumerate() {
            arriving[edge.to].push(index);
            if taken.edges[index] == Some(true) {
                taken.nodes[edge.from].get_or_insert(true);
            }
        }
        for (index, node) in nodes.iter().enumerate() {
            taken.settle(index, node, &arriving[index], edges);
        }
        taken
    }
}

impl Taken {
    /// An edge with an end that was not reached was not taken. A node is first reached by one of its edges, so where only
    /// one of them can have been taken, it was.
    fn settle(&mut self, index: usize, node: &Node, arriving: &[usize], edges: &[Edge]) {
        for &edge in arriving {
            if [edges[edge].from, index].iter().any(|&end| self.nodes[end] == Some(false)) {
                self.edges[edge].get_or_insert(false);
            }
        }
        let possible: Vec<usize> = arriving.iter().copied().filter(|&it| self.edges[it] != Some(false)).collect();
        match (self.nodes[index], possible.as_slice()) {
            (None, _) if possible.iter().any(|&it| self.edges[it] == Some(true)) => self.nodes[index] = Some(true),
            _ if node.entered_unseen => {}
            (None, []) => self.nodes[index] = Some(false),
            (Some(true), &[only]) => self.edges[only] = Some(true),
            _ => {}
        }
    }
}
