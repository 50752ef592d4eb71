//! A function's control-flow graph, with the decisions, loops and variable accesses found while building it.
//!
//! The graph is finer than a drawing of it would be: each way out of a branching node leads to a node of its own, so
//! that whatever a probe can observe is "this node was reached".

use std::ops::{Index, Range};

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::{ExprId, Function, Point, PresenceForm, Semantics, Span, VariableId, index_type};

index_type!(
    /// A position in [`Graph::nodes`].
    NodeId
);
index_type!(
    /// A position in [`Graph::holders`].
    HolderId
);

#[derive(Clone, Debug, Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    /// Each statement, and the node at which it begins.
    pub statements: Vec<(ExprId, NodeId)>,
    pub holders: Vec<Holder>,
    /// In the order of evaluation within each node.
    pub accesses: Vec<Access>,
    pub decisions: Vec<Decision>,
    pub loops: Vec<Loop>,
    /// Each handler, and what holds its `try`.
    pub handlers: Vec<(Outcome, HolderId)>,
    /// Each explicit throw, and what holds it.
    pub throws: Vec<(ExprId, HolderId)>,
    /// Empty unless the graph is [for dependence](Graph::for_dependence).
    pub evaluations: Vec<Evaluation>,
    /// Inside a `try`: nodes that end a statement which may throw, each with a point that runs only if it didn't.
    pub completions: Vec<(NodeId, Point)>,
}

impl Graph {
    pub const ENTRY: NodeId = NodeId(0);
    pub const EXIT: NodeId = NodeId(1);

    pub fn of(function: &Function, semantics: Semantics) -> Self {
        crate::builder::build(function, semantics, false)
    }

    /// Also has [`Graph::evaluations`] and [`EdgeKind::Untaken`] edges, so it is of no use for counting.
    pub fn for_dependence(function: &Function, semantics: Semantics) -> Self {
        crate::builder::build(function, semantics, true)
    }

    /// E − N + 2 over the edges that count, which is one more than the extra ways out of each node.
    pub fn complexity(&self) -> u32 {
        let extra = |node: &Node| node.edges.iter().filter(|edge| edge.kind.counts()).count().saturating_sub(1);
        1 + self.nodes.iter().map(extra).sum::<usize>() as u32
    }

    /// The points at which, between them, a probe sees exactly the arrivals at `node`; None if there are no such points.
    pub fn points_of(&self, node: NodeId) -> Option<SmallVec<[Point; 2]>> {
        let node = &self[node];
        if let Some(point) = node.point {
            return Some([point].into_iter().collect());
        }
        if node.entered_unseen {
            return None;
        }
        let is_empty_step = |from: &Node| from.passes_straight_on() && from.accesses.is_empty();
        let mut points = SmallVec::new();
        for &from in &node.predecessors {
            points.extend(is_empty_step(&self[from]).then(|| self.points_of(from))??);
        }
        Some(points)
    }

    /// For each of the function's variables, its positions in [`Self::accesses`].
    pub fn accesses_by_variable(&self, function: &Function) -> Vec<Vec<usize>> {
        let mut by_variable = vec![Vec::new(); function.variables.len()];
        self.accesses.iter().enumerate().for_each(|(index, it)| by_variable[it.variable.index()].push(index));
        by_variable
    }

    /// What a use counts once for: its condition, or else its statement, with the arms in that statement.
    pub fn site_of(&self, holder: HolderId) -> HolderId {
        let mut site = holder;
        while let (HolderKind::Arm, Some(parent)) = (self[site].kind, self[site].parent) {
            if matches!(self[parent].kind, HolderKind::Condition { .. }) {
                break;
            }
            site = parent;
        }
        site
    }

    /// The points at which probes may keep no state.
    pub fn stateless_points(&self) -> Vec<Point> {
        let stateless = self.holders.iter().filter(|it| it.without_registers.is_some());
        let of_holders = stateless.flat_map(|holder| match holder.kind {
            HolderKind::Condition { verdicts, .. } => verdicts.to_vec(),
            HolderKind::Statement { after } => after.into_iter().chain([holder.node]).collect(),
            HolderKind::Clause | HolderKind::Arm => vec![holder.node],
        });
        let decisions = self.decisions.iter().filter(|it| it.without_registers.is_some());
        of_holders
            .chain(decisions.flat_map(|it| &it.outcomes).map(|it| it.node))
            .filter_map(|node| self[node].point)
            .collect()
    }
}

impl Index<NodeId> for Graph {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }
}

impl Index<HolderId> for Graph {
    type Output = Holder;

    fn index(&self, id: HolderId) -> &Holder {
        &self.holders[id.index()]
    }
}

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: NodeKind,
    pub span: Span,
    /// Where a probe runs exactly when this node is reached.
    pub point: Option<Point>,
    /// Its part of [`Graph::accesses`].
    pub accesses: Range<usize>,
    /// Whether control can stop or leave here without taking an edge.
    pub may_throw: bool,
    /// Where an exception from here goes, if that is within the function.
    pub on_throw: Option<NodeId>,
    /// Whether arrivals here can't be told from its predecessors: a handler, the code after a `finally`.
    pub entered_unseen: bool,
    pub edges: SmallVec<[Edge; 2]>,
    pub predecessors: SmallVec<[NodeId; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum NodeKind {
    Entry,
    Exit,
    /// A statement or a clause begins.
    Statement,
    Condition,
    /// Branches without conditions: a for-each, a switch, a presence test, a `try` and its handlers.
    Choice,
    /// The way out of a condition.
    Verdict(bool),
    /// The way out of a choice.
    Arm,
    /// Joins paths, or carries on a statement after a decision inside it.
    Connector,
}

/// Where an expression begins and ends. They are listed in the order in which they end. A jump ends where it jumps from.
#[derive(Clone, Copy, Debug)]
pub struct Evaluation {
    pub expr: ExprId,
    pub node: NodeId,
}

#[derive(Clone, Debug)]
pub struct Edge {
    pub to: NodeId,
    pub kind: EdgeKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EdgeKind {
    Plain,
    /// Real, but no decision of the user's, so it adds no complexity.
    Implicit,
    /// From a `try` to its handlers. It gives them their complexity; values reach them by [`Node::on_throw`] instead.
    Guarding,
    /// To where control would go if a jump were not there, or an endless loop ended. Code that the jump skips then depends on it.
    Untaken,
    /// From the end of a `finally`, whose nodes are `body`, onward for control that entered it through `gate`.
    Resuming {
        gate: NodeId,
        body: Range<u32>,
        counts: bool,
    },
}

impl Node {
    /// The nodes that control really goes on to when this one completes.
    pub fn successors(&self) -> impl Iterator<Item = NodeId> {
        self.edges
            .iter()
            .filter(|edge| !matches!(edge.kind, EdgeKind::Guarding | EdgeKind::Untaken))
            .map(|edge| edge.to)
    }

    /// If this node heads code that [may run](crate::Kind::Maybe): where that begins, and what follows it.
    pub fn optional_code(&self) -> Option<[NodeId; 2]> {
        match (self.kind, self.edges.as_slice()) {
            (NodeKind::Connector, [into, past]) if past.kind == EdgeKind::Implicit => Some([into.to, past.to]),
            _ => None,
        }
    }

    /// Whether reaching this node means reaching one particular next one.
    pub fn passes_straight_on(&self) -> bool {
        !self.may_throw && self.successors().count() == 1
    }
}

impl EdgeKind {
    pub fn counts(&self) -> bool {
        !matches!(self, EdgeKind::Implicit | EdgeKind::Resuming { counts: false, .. })
    }
}

/// The smallest piece of code whose start is observed: a statement, a clause, a condition or an arm.
#[derive(Clone, Debug)]
pub struct Holder {
    pub span: Span,
    pub node: NodeId,
    pub kind: HolderKind,
    pub parent: Option<HolderId>,
    /// The reads, writes, operators and calls that it holds directly.
    pub instructions: u32,
    /// Its part of [`Graph::accesses`], with those of the holders inside it.
    pub accesses: Range<usize>,
    /// Why its probes may keep no state, if they may not.
    pub without_registers: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HolderKind {
    /// With the node that is reached when it has completed, where that is observed.
    Statement {
        after: Option<NodeId>,
    },
    Clause,
    /// With its false and true ways out. A condition `leads` if it begins whenever the holder around it does.
    Condition {
        verdicts: [NodeId; 2],
        first: bool,
        leads: bool,
    },
    /// An arm, or the function's body.
    Arm,
}

#[derive(Clone, Debug)]
pub struct Access {
    pub variable: VariableId,
    pub kind: AccessKind,
    pub span: Span,
    pub node: NodeId,
    pub holder: HolderId,
    /// False inside a [`crate::Kind::Maybe`], where the holder can complete without it.
    pub certain: bool,
    /// Whether something later in the same node may throw.
    pub throws_later: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessKind {
    Use,
    Definition,
    Unset,
}

#[derive(Clone, Debug)]
pub struct Decision {
    /// What is tested: the test, the subject or the iterable.
    pub span: Span,
    pub form: Form,
    /// False then true, if it has conditions. Otherwise in the order of [`Point::Arm`].
    pub outcomes: Vec<Outcome>,
    /// In source order, which is the order of evaluation.
    pub conditions: Vec<Condition>,
    pub holder: HolderId,
    /// Set when some outcome is [shared](Outcome::shared).
    pub sharing: Option<SharedArms>,
    pub without_registers: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Form {
    /// The test of an `if`, `?:`, guard or filter, or an `and`/`or` used as a value.
    Test,
    LoopTest,
    /// An `and`/`or` whose last operand is no condition. False is "stopped early"; true, "reached the last operand".
    Fallback,
    Each,
    /// If it is not exhaustive, the last outcome is "no arm matched".
    Switch {
        exhaustive: bool,
    },
    Presence(PresenceForm),
}

#[derive(Clone, Debug)]
pub struct Outcome {
    /// The arm's label, where it has one.
    pub label: Option<Span>,
    /// The code that it leads to, where it has any of its own.
    pub body: Option<Span>,
    /// Reached exactly when the outcome is taken.
    pub node: NodeId,
    /// The only point that sees it, when falling through or breaking gets there too.
    pub shared: Option<Point>,
}

/// How to tell taking a shared outcome from arriving at its point in another way.
#[derive(Clone, Debug)]
pub struct SharedArms {
    /// Runs before the decision is made.
    pub start: Point,
    /// One of these has run since, on each other way to a shared point.
    pub diversions: Vec<Point>,
}

#[derive(Clone, Debug)]
pub struct Condition {
    pub span: Span,
    pub node: NodeId,
    /// The nodes reached when it is false and true.
    pub verdicts: [NodeId; 2],
    /// What follows when it is false and true.
    pub next: [Next; 2],
    /// Whether it always reaches a verdict once begun.
    pub completes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    Condition(usize),
    Result(bool),
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub expr: ExprId,
    /// Runs once before each visit.
    pub start: Point,
    pub body: NodeId,
    /// The points that end a visit by the loop's own test.
    pub ends: Vec<Point>,
    /// The points that end a visit by a jump.
    pub jumps_out: Vec<Point>,
    pub body_must_run: bool,
    /// The nodes that can repeat.
    pub nodes: Range<u32>,
    pub without_registers: Option<&'static str>,
}
