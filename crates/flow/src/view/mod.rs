//! A function's graph as people draw it: numbered nodes for statements and conditions, and labelled edges.
//!
//! At every level, E − N + 2 over the edges that [count](Edge::counts) is the function's complexity.

mod contraction;
mod inlining;
mod levels;

use glasstest_model::graph::{AccessKind, Decision, Form, NodeId};
use glasstest_model::{Function, FunctionId, Graph, Module, Name, Span};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

/// Nodes are in the order of the source, from the entry to the exit. A node's number is its position plus one.
#[derive(Clone, Debug, Default)]
pub struct View {
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

#[derive(Clone, Debug)]
pub struct Node {
    /// One, except in a block. Never empty.
    pub steps: SmallVec<[Step; 1]>,
    /// Whether control can also arrive by no edge, as an exception does at a `finally`.
    pub entered_unseen: bool,
}

/// A statement, a condition, or a landmark such as the entry.
#[derive(Clone, Debug)]
pub struct Step {
    pub role: Role,
    pub span: Span,
    /// The node of its function's [`Graph`] at which it begins.
    pub origin: NodeId,
    /// The node that it stands for, which for a test comes after the head of its statement.
    pub node: NodeId,
    /// For a [`Role::Call`], the function whose graph follows.
    pub callee: Option<FunctionId>,
    /// Empty unless [`Options::data_flow`] asks for them.
    pub defines: Vec<Name>,
    pub uses: Vec<Name>,
}

/// Stores keep this and [`Label`]: add variants, but rename none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Entry,
    Exit,
    /// A statement, a clause such as the step of a `for`, or an arm of an expression.
    Statement,
    Condition,
    /// A for-each, a switch or a test for presence.
    Choice,
    Try,
    /// Picks one of several handlers.
    Catch,
    Handler,
    /// Parts ways by no decision of the user's: the end of a `finally`, the inside of a comprehension.
    Fork,
    /// The entry of an inlined function.
    Call,
    /// The exit of an inlined function.
    Return,
}

#[derive(Clone, Debug)]
pub struct Edge {
    /// Positions in [`View::nodes`].
    pub from: usize,
    pub to: usize,
    pub label: Option<Label>,
    /// False for a way that is real but no decision of the user's, and so adds no complexity.
    pub counts: bool,
    /// A node of the [`Graph`] that is reached exactly when this edge is taken, if there is one.
    pub witness: Option<NodeId>,
    /// At the decision level, what runs along it.
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Label {
    True,
    False,
    Item,
    Done,
    Case(Span),
    Otherwise,
    Present,
    Absent,
    Exception,
}

impl Label {
    /// None for a decision that has conditions, whose verdicts are labelled instead.
    pub fn of_outcome(decision: &Decision, index: usize) -> Option<Self> {
        match (decision.form, index) {
            (Form::Test | Form::LoopTest | Form::Fallback, _) => None,
            (Form::Each, 0) => Some(Label::Item),
            (Form::Each, _) => Some(Label::Done),
            (Form::Presence(_), 0) => Some(Label::Present),
            (Form::Presence(_), _) => Some(Label::Absent),
            (Form::Switch { .. }, _) => Some(decision.outcomes[index].label.map_or(Label::Otherwise, Label::Case)),
        }
    }

    /// A case is put as the source `text` has it.
    pub fn words(self, text: &str) -> &str {
        match self {
            Label::Case(span) => span.text(text),
            Label::True => "true",
            Label::False => "false",
            Label::Item => "item",
            Label::Done => "done",
            Label::Otherwise => "otherwise",
            Label::Present => "present",
            Label::Absent => "absent",
            Label::Exception => "exception",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Level {
    #[default]
    Statement,
    /// Each run of nodes with one way in and one way out is one node.
    Block,
    /// Only decisions and junctions are nodes.
    Decision,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub level: Level,
    /// Puts the graph of each function of the module that is called where it is called.
    pub inline_calls: bool,
    /// Says which variables each step defines and uses.
    pub data_flow: bool,
}

impl View {
    pub fn of(module: &Module, function: FunctionId, options: Options) -> Self {
        let view = match options.inline_calls {
            true => inlining::inlined(module, function, options.data_flow),
            false => Self::alone(module, function, options.data_flow).0,
        };
        match options.level {
            Level::Statement => view,
            Level::Block => view.by_block(),
            Level::Decision => view.by_decision(),
        }
    }

    pub fn by_statement(function: &Function, graph: &Graph) -> Self {
        contraction::contract(function, graph).without_repeats()
    }

    fn alone(module: &Module, function: FunctionId, data_flow: bool) -> (Self, Owners) {
        let function = &module.functions[function.index()];
        let graph = Graph::of(function, module.semantics);
        let mut view = Self::by_statement(function, &graph);
        let owners = Owners::of(&view, &graph);
        for access in graph.accesses.iter().filter(|it| data_flow && it.kind != AccessKind::Unset) {
            let is_passed_in = function[access.variable].is_parameter && function[access.variable].span == access.span;
            let step = &mut view.nodes[owners.of_code(access.span).filter(|_| !is_passed_in).unwrap_or(0)].steps[0];
            let names = if access.kind == AccessKind::Use { &mut step.uses } else { &mut step.defines };
            let name = &function[access.variable].name;
            if !names.contains(name) {
                names.push(name.clone());
            }
        }
        (view, owners)
    }

    /// E − N + 2.
    pub fn complexity(&self) -> usize {
        (self.edges.iter().filter(|it| it.counts).count() + 2).saturating_sub(self.nodes.len())
    }

    /// For each node, how many edges meet there.
    pub fn degrees(&self) -> Vec<Degree> {
        let mut degrees = vec![Degree::default(); self.nodes.len()];
        for edge in &self.edges {
            degrees[edge.to].arriving += 1;
            degrees[edge.from].leaving += 1;
            degrees[edge.from].outcomes += usize::from(edge.counts);
        }
        degrees
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Degree {
    arriving: usize,
    leaving: usize,
    outcomes: usize,
}

impl Degree {
    pub fn is_decision(self) -> bool {
        self.outcomes > 1
    }

    pub fn is_junction(self) -> bool {
        self.arriving > 1
    }
}

/// The code that each node of a statement-level view stands for, the enclosing before the enclosed.
struct Owners(Vec<(Span, usize)>);

impl Owners {
    fn of(view: &View, graph: &Graph) -> Self {
        let mut extents = Vec::new();
        for (index, step) in view.nodes.iter().map(|node| &node.steps[0]).enumerate() {
            if matches!(step.role, Role::Statement | Role::Condition | Role::Choice | Role::Handler) {
                // A test stands for the statement that it heads too. An arm's origin is its test, which it doesn't stand for.
                let spans = [step.span, graph[step.origin].span];
                extents.extend(spans.into_iter().filter(|it| it.encloses(step.span)).map(|it| (it, index)));
            }
        }
        extents.sort_by_key(|(span, index)| (span.start, std::cmp::Reverse(span.end), *index));
        Self(extents)
    }

    /// The innermost node whose code holds `span`.
    fn of_code(&self, span: Span) -> Option<usize> {
        let earlier = &self.0[..self.0.partition_point(|it| it.0.start <= span.start)];
        earlier.iter().rfind(|it| it.0.encloses(span)).map(|it| it.1)
    }
}
