//! From the fine-grained graph to the statement level. Only nodes with one way out are dropped, so complexity is kept.

use glasstest_model::graph::{self, EdgeKind, Form, HolderKind, NodeId, NodeKind};
use glasstest_model::{ExprId, Function, Graph, Kind, Span};
use smallvec::{SmallVec, smallvec};

use super::{Edge, Label, Node, Role, Step, View};

#[derive(Clone, Copy)]
struct Way {
    to: NodeId,
    counts: bool,
    is_guarding: bool,
}

/// What becomes of one node of the graph.
struct Fate {
    /// None if it is dropped.
    role: Option<Role>,
    span: Span,
    origin: NodeId,
    ways: SmallVec<[Way; 2]>,
    /// Of the edge that leads to it.
    label: Option<Label>,
    /// It is dropped for the decision that it heads.
    is_merged: bool,
    /// It is the false arm of an expression, whose node is made before the code of the true one.
    is_else: bool,
}

struct Contraction<'g> {
    graph: &'g Graph,
    fates: Vec<Fate>,
}

pub fn contract(function: &Function, graph: &Graph) -> View {
    let fates = (0..graph.nodes.len()).map(|index| first_fate(graph, NodeId::new(index))).collect();
    let mut contraction = Contraction { graph, fates };
    contraction.straighten_optional_code();
    contraction.keep_forks();
    contraction.mark_outcomes();
    contraction.keep_empty_loops();
    graph.statements.iter().for_each(|&(statement, node)| contraction.merge_head(function, statement, node));
    contraction.view()
}

fn first_fate(graph: &Graph, id: NodeId) -> Fate {
    let node = &graph[id];
    let is_for_implicit_exceptions = |edge: &graph::Edge| match edge.kind {
        EdgeKind::Resuming { gate, counts, .. } => !counts && graph[gate].predecessors.is_empty(),
        _ => false,
    };
    let edges = node.edges.iter().filter(|edge| !is_for_implicit_exceptions(edge));
    let mut ways: SmallVec<[Way; 2]> = edges
        .map(|it| Way { to: it.to, counts: it.kind.counts(), is_guarding: it.kind == EdgeKind::Guarding })
        .collect();
    if ways.is_empty() && id != Graph::EXIT {
        ways.push(Way { to: Graph::EXIT, counts: true, is_guarding: false });
    }
    let (role, label) = match node.kind {
        NodeKind::Entry => (Some(Role::Entry), None),
        NodeKind::Exit => (Some(Role::Exit), None),
        NodeKind::Statement => (Some(Role::Statement), None),
        NodeKind::Condition => (Some(Role::Condition), None),
        NodeKind::Choice if ways.len() == 1 => (None, None),
        NodeKind::Choice if ways.iter().any(|it| it.is_guarding) => (Some(Role::Try), None),
        NodeKind::Choice if node.entered_unseen => (Some(Role::Catch), None),
        NodeKind::Choice => (Some(Role::Choice), None),
        NodeKind::Verdict(value) => (None, Some(if value { Label::True } else { Label::False })),
        NodeKind::Arm => (None, Some(Label::Case(node.span))),
        NodeKind::Connector => (None, None),
    };
    Fate { role, span: node.span, origin: id, ways, label, is_merged: false, is_else: false }
}

impl Contraction<'_> {
    fn fate(&self, id: NodeId) -> &Fate {
        &self.fates[id.index()]
    }

    /// The nodes from `start` up to and including the first that is kept or forks. It is cut off in a cycle.
    fn chain(&self, start: NodeId) -> impl Iterator<Item = NodeId> {
        let next = |&id: &NodeId| match (self.fate(id).role, self.fate(id).ways.as_slice()) {
            (None, [only]) => Some(only.to),
            _ => None,
        };
        std::iter::successors(Some(start), next).take(self.fates.len() + 1)
    }

    /// Code that [may run](Kind::Maybe) is shown as running at most once, and not at all if it makes no decision.
    fn straighten_optional_code(&mut self) {
        for (index, head) in self.graph.nodes.iter().enumerate().rev() {
            let Some([into, past]) = head.optional_code() else { continue };
            for end in head.predecessors.iter().filter(|it| it.index() > index) {
                let back = self.fates[end.index()].ways.iter_mut().filter(|way| way.to.index() == index);
                back.for_each(|way| way.to = past);
            }
            if self.chain(into).any(|id| id == past) {
                self.fates[index].ways.truncate(1);
            }
        }
    }

    fn keep_forks(&mut self) {
        for fate in self.fates.iter_mut().filter(|it| it.ways.len() > 1) {
            fate.role.get_or_insert(Role::Fork);
        }
    }

    /// Labels the ways out of choices, and keeps handlers and the arms that compute something without a statement.
    fn mark_outcomes(&mut self) {
        let graph = self.graph;
        let mut computes = vec![false; graph.nodes.len()];
        for holder in &graph.holders {
            match (holder.kind, holder.parent) {
                (HolderKind::Arm, _) => computes[holder.node.index()] |= holder.instructions > 0,
                (HolderKind::Statement { .. }, Some(parent)) => computes[graph[parent].node.index()] = false,
                _ => {}
            }
        }
        for decision in &graph.decisions {
            for (index, outcome) in decision.outcomes.iter().enumerate() {
                let fate = &mut self.fates[outcome.node.index()];
                fate.label = Label::of_outcome(decision, index);
                let is_bare_arm = computes[outcome.node.index()] && decision.form != Form::Each && fate.role.is_none();
                if let Some(body) = outcome.body.filter(|_| is_bare_arm) {
                    (fate.role, fate.span) = (Some(Role::Statement), body);
                    fate.is_else = decision.form == Form::Test && index == 0;
                }
            }
        }
        for (handler, _) in &graph.handlers {
            let fate = &mut self.fates[handler.node.index()];
            fate.label = None;
            fate.role.get_or_insert(Role::Handler);
        }
    }

    /// A loop with nothing in it still needs a node to go round.
    fn keep_empty_loops(&mut self) {
        for index in 0..self.fates.len() {
            let (None, &[way]) = (self.fates[index].role, self.fates[index].ways.as_slice()) else { continue };
            if way.to.index() <= index && self.chain(way.to).any(|id| id.index() == index) {
                self.fates[way.to.index()].role = Some(Role::Statement);
            }
        }
    }

    /// The head of an `if`, loop or switch is one node with its first test. That of a `for` shows its initialiser.
    fn merge_head(&mut self, function: &Function, statement: ExprId, head: NodeId) {
        let (Some(Role::Statement), &[way]) = (self.fate(head).role, self.fate(head).ways.as_slice()) else { return };
        let Kind::Statement { mut body, .. } = function[statement].kind else { return };
        if let Kind::Block(parts) = &function[body].kind {
            match *parts.as_slice() {
                [only] => body = only,
                [first, .., last] if matches!(function[last].kind, Kind::Loop(_)) => {
                    let end = function[parts[parts.len() - 2]].span;
                    return self.fates[head.index()].span = function[first].span.cover(end);
                }
                _ => {}
            }
        }
        if !matches!(function[body].kind, Kind::If { .. } | Kind::Loop(_) | Kind::Match(_) | Kind::Switch(_)) {
            return;
        }
        let (span, test) = (self.fate(head).span, self.chain(way.to).last().unwrap_or(way.to));
        let fate = &mut self.fates[test.index()];
        if !matches!(fate.role, Some(Role::Condition | Role::Choice)) || !span.encloses(fate.span) {
            return;
        }
        fate.origin = head;
        if fate.role == Some(Role::Choice) {
            fate.span = span;
        }
        let fate = &mut self.fates[head.index()];
        (fate.role, fate.is_merged) = (None, true);
    }

    fn view(&self) -> View {
        let mut kept: Vec<NodeId> = (0..self.fates.len()).map(NodeId::new).collect();
        kept.retain(|&id| self.fate(id).role.is_some());
        kept.sort_by_key(|&id| match self.fate(id).role {
            Some(Role::Exit) => (u32::MAX, 0),
            Some(Role::Catch) => (self.fate(id).ways[0].to.0, 0),
            _ if self.fate(id).is_else => (self.fate(id).ways[0].to.0.max(id.0), 0),
            _ => (id.0, 1),
        });
        let mut positions = vec![0; self.fates.len()];
        kept.iter().enumerate().for_each(|(position, id)| positions[id.index()] = position);
        let position_after = |id: NodeId| positions[self.chain(id).last().unwrap_or(id).index()];

        let mut view = View::default();
        for (from, &id) in kept.iter().enumerate() {
            let &Fate { role, span, origin, ref ways, .. } = self.fate(id);
            let (role, (defines, uses)) = (role.unwrap_or(Role::Fork), Default::default());
            let step = Step { role, span, origin, node: id, callee: None, defines, uses };
            view.nodes.push(Node { steps: smallvec![step], entered_unseen: false });
            view.edges.extend(ways.iter().map(|&way| Edge {
                from,
                to: position_after(way.to),
                label: self.label(id, way),
                counts: way.counts || ways.len() == 1,
                witness: self.witness(id, way),
                steps: Vec::new(),
            }));
        }
        for (index, node) in self.graph.nodes.iter().enumerate().skip(1).filter(|it| it.1.entered_unseen) {
            let mut edges = node.predecessors.iter().flat_map(|&from| &self.graph[from].edges);
            if !edges.any(|edge| edge.to.index() == index && edge.kind != EdgeKind::Plain) {
                view.nodes[position_after(NodeId::new(index))].entered_unseen = true;
            }
        }
        view
    }

    fn label(&self, from: NodeId, way: Way) -> Option<Label> {
        match (self.fate(from).role, self.graph[way.to].kind) {
            _ if way.is_guarding => Some(Label::Exception),
            (Some(Role::Choice), NodeKind::Choice) => Some(Label::Otherwise),
            _ => self.fate(way.to).label,
        }
    }

    /// A way out of a decision is taken when its outcome is. Any other is taken when a node is reached that lies on it
    /// alone, and after which nothing can throw; or, on the way to the exit, nothing can be caught.
    fn witness(&self, from: NodeId, way: Way) -> Option<NodeId> {
        let graph = self.graph;
        if self.fate(from).ways.len() > 1 {
            return match graph[way.to].kind {
                NodeKind::Verdict(_) | NodeKind::Arm => Some(way.to),
                _ if self.fate(from).role == Some(Role::Try) && !way.is_guarding => Some(from),
                _ => None,
            };
        }
        let leaves = self.chain(way.to).last() == Some(Graph::EXIT);
        let between = self.chain(way.to).take_while(|&id| self.fate(id).role.is_none() && !self.fate(id).is_merged);
        let (mut witness, mut alone) = (None, true);
        for id in std::iter::once(from).chain(between) {
            let node = &graph[id];
            alone &= id == from || node.predecessors.len() == 1 && !node.entered_unseen;
            if node.may_throw && !(leaves && node.on_throw.is_none()) {
                witness = None;
            } else if alone {
                witness.get_or_insert(id);
            }
        }
        witness
    }
}
