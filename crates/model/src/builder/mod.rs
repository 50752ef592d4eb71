//! Builds a function's graph from its tree. All short-circuiting, `finally` and jump logic is here, for every language.

mod choices;
mod jumps;
mod logic;
mod loops;

use rustc_hash::FxHashMap;

use crate::graph::*;
use crate::{BinaryOperator, ExprId, Function, Kind, Name, Point, Semantics, Span, VariableId};
use choices::OpenSwitch;
use jumps::{Frame, Goto};

pub(crate) fn build(function: &Function, semantics: Semantics, for_dependence: bool) -> Graph {
    let mut builder = Builder {
        function,
        semantics,
        for_dependence,
        graph: Graph::default(),
        current: None,
        holder: None,
        certain: true,
        without_registers: function.without_registers.as_ref().map(|_| "its function can keep no state"),
        frames: Vec::new(),
        switches: Vec::new(),
        labels: FxHashMap::default(),
        gotos: Vec::new(),
        throwing_nodes: 0,
        loop_jumps: 0,
    };
    builder.function_body();
    builder.graph
}

struct Builder<'f> {
    function: &'f Function,
    semantics: Semantics,
    for_dependence: bool,
    graph: Graph,
    /// The node that control has reached; None after a jump.
    current: Option<NodeId>,
    holder: Option<HolderId>,
    /// False inside a `Maybe` within the current holder.
    certain: bool,
    without_registers: Option<&'static str>,
    /// The constructs that a jump from here can leave, innermost last.
    frames: Vec<Frame<'f>>,
    switches: Vec<OpenSwitch>,
    labels: FxHashMap<&'f Name, NodeId>,
    gotos: Vec<Goto<'f>>,
    /// Running counts, compared before and after a jump's value to learn what the value can do.
    throwing_nodes: usize,
    loop_jumps: usize,
}

impl<'f> Builder<'f> {
    fn function_body(&mut self) {
        let function = self.function;
        let entry = self.node(NodeKind::Entry, function.head, Some(Point::Entry));
        self.node(NodeKind::Exit, Span::at(function.span.end), None);
        self.node_mut(entry).entered_unseen = true;
        self.current = Some(entry);
        self.holding(function.head, HolderKind::Arm, |this| {
            for (index, variable) in function.variables.iter().enumerate().filter(|(_, it)| it.is_parameter) {
                this.access(VariableId::new(index), AccessKind::Definition, variable.span);
            }
            this.optional(function.body);
        });
        self.flow_to(Graph::EXIT);
        self.resolve_gotos();
    }

    fn optional(&mut self, expr: Option<ExprId>) {
        if let Some(expr) = expr {
            self.expr(expr);
        }
    }

    fn all(&mut self, exprs: &[ExprId]) {
        exprs.iter().for_each(|&expr| self.expr(expr));
    }

    fn expr(&mut self, id: ExprId) {
        if !self.for_dependence {
            return self.evaluate(id);
        }
        self.evaluate(id);
        let node = self.here();
        let node = match self.function[id].kind {
            Kind::Jump { .. } => self.graph[node].predecessors[0],
            _ => node,
        };
        self.graph.evaluations.push(Evaluation { expr: id, node });
    }

    /// In a graph for dependence, gives a new node that an edge which is never taken leads to from here.
    fn untaken(&mut self) -> Option<NodeId> {
        self.for_dependence.then(|| {
            let (from, to) = (self.here(), self.node(NodeKind::Connector, Span::default(), None));
            self.link(from, to, EdgeKind::Untaken);
            to
        })
    }

    fn evaluate(&mut self, id: ExprId) {
        let expr = &self.function[id];
        match &expr.kind {
            Kind::Literal(_) | Kind::Constant | Kind::Subject | Kind::Function(_) => {}
            Kind::Read(variable) => self.instruction_on(*variable, AccessKind::Use, expr.span),
            Kind::Bind(variable) => self.instruction_on(*variable, AccessKind::Definition, expr.span),
            Kind::Unset(variable) => self.access(*variable, AccessKind::Unset, expr.span),
            Kind::Captured { .. } | Kind::Name(_) => self.instruction(&[]),
            Kind::Member { object: operand, .. } | Kind::Unary { operand, .. } | Kind::Cast { value: operand, .. } => {
                self.instruction(&[*operand]);
            }
            Kind::Binary { operator: BinaryOperator::Chain, left, right } => self.all(&[*left, *right]),
            Kind::Index { object: left, index: right }
            | Kind::Binary { left, right, .. }
            | Kind::Range { start: left, end: right, .. }
            | Kind::Matches { value: left, pattern: right } => self.instruction(&[*left, *right]),
            Kind::Not(_) | Kind::And(..) | Kind::Or(..) => self.logic_as_value(id),
            Kind::Truth(operand) => self.truth_of(*operand),
            Kind::Call { callee, arguments } => self.call(*callee, arguments),
            Kind::List(items) | Kind::Opaque(items) | Kind::Block(items) => self.all(items),
            // These two fail, if they fail, before they write anything.
            Kind::Pattern(parts) => {
                self.throws_if(expr.may_throw);
                return self.all(parts);
            }
            Kind::Assign { target, operator, value } => {
                return self.assign(*target, operator.is_some(), *value, expr.may_throw);
            }
            Kind::Statement { body, followable } => self.statement(id, *body, *followable),
            Kind::Clause(body) => {
                self.advance(NodeKind::Statement, expr.span, Some(Point::Before(id)));
                self.holding(expr.span, HolderKind::Clause, |this| this.expr(*body));
            }
            Kind::If { test, then, otherwise } => self.conditional(*test, *then, *otherwise),
            Kind::Loop(details) => self.repeat(id, details),
            Kind::Match(details) => self.match_arms(id, details),
            Kind::Switch(details) => self.switch(id, details),
            Kind::Case(index) => self.case(*index),
            Kind::Presence { form, subject, present, absent } => {
                self.presence(id, *form, *subject, [*present, *absent])
            }
            Kind::Try(details) => self.guarded(id, details),
            Kind::Labelled { label, body } => self.labelled(label, *body),
            Kind::Label { label, address_taken } => self.label(label, *address_taken, expr.span),
            Kind::Jump { jump, value } => self.jump(id, jump, *value),
            Kind::Maybe { body, repeats } => self.maybe(*body, *repeats),
            Kind::WithoutRegisters { body, reason } => {
                let outer = self.without_registers.replace(reason);
                self.expr(*body);
                self.without_registers = outer;
            }
        }
        self.throws_if(expr.may_throw);
    }

    fn statement(&mut self, id: ExprId, body: ExprId, followable: bool) {
        let span = self.function[id].span;
        let node = self.advance(NodeKind::Statement, span, Some(Point::Before(id)));
        self.graph.statements.push((id, node));
        let throwing_nodes = self.throwing_nodes;
        let holder = self.holding(span, HolderKind::Statement { after: None }, |this| this.expr(body));
        let writes = |it: &Access| it.holder == holder && it.kind != AccessKind::Use;
        if followable
            && self.current.is_some()
            && self.graph.accesses[self.graph[holder].accesses.clone()].iter().any(writes)
        {
            let after = self.advance(NodeKind::Connector, Span::at(span.end), Some(Point::After(id)));
            self.graph.holders[holder.index()].kind = HolderKind::Statement { after: Some(after) };
        } else if followable && self.throwing_nodes > throwing_nodes {
            self.note_completion(Point::After(id));
        }
    }

    fn note_completion(&mut self, point: Point) {
        if let (Some(node), Some(_), None) = (self.current, self.catcher(), self.without_registers) {
            self.graph.completions.push((node, point));
        }
    }

    /// A call is one instruction, so naming what it calls is not another.
    fn call(&mut self, callee: ExprId, arguments: &[ExprId]) {
        self.expr(callee);
        if !matches!(
            self.function[callee].kind,
            Kind::Name(_) | Kind::Captured { .. } | Kind::Read(_) | Kind::Member { .. }
        ) {
            self.instruction(&[]);
        }
        self.all(arguments);
    }

    fn assign(&mut self, target: ExprId, updates: bool, value: ExprId, may_throw: bool) {
        let place = &self.function[target];
        match place.kind {
            Kind::Bind(variable) if updates => {
                self.instruction_on(variable, AccessKind::Use, place.span);
                self.instruction(&[value]);
            }
            _ if updates => {
                self.instruction(&[target, value]);
                self.instruction(&[]);
                return self.throws_if(true);
            }
            _ => self.expr(value),
        }
        self.throws_if(may_throw);
        self.expr(target);
    }

    fn maybe(&mut self, body: ExprId, repeats: bool) {
        let span = self.function[body].span;
        let head = self.advance(NodeKind::Connector, span, None);
        self.may_throw();
        self.advance(NodeKind::Connector, span, None);
        let outer = std::mem::replace(&mut self.certain, false);
        self.expr(body);
        self.certain = outer;
        let after = self.node(NodeKind::Connector, Span::at(span.end), None);
        self.flow_to(if repeats { head } else { after });
        self.link(head, after, EdgeKind::Implicit);
        self.current = Some(after);
    }

    /// Runs `lower` as the contents of a new holder that begins at the current node.
    fn holding(&mut self, span: Span, kind: HolderKind, lower: impl FnOnce(&mut Self)) -> HolderId {
        let id = HolderId::new(self.graph.holders.len());
        let (node, start) = (self.here(), self.graph.accesses.len());
        self.graph.holders.push(Holder {
            span,
            node,
            kind,
            parent: self.holder,
            instructions: 0,
            accesses: start..start,
            without_registers: self.without_registers,
        });
        let outer = (self.holder.replace(id), std::mem::replace(&mut self.certain, true));
        lower(self);
        (self.holder, self.certain) = outer;
        self.graph.holders[id.index()].accesses.end = self.graph.accesses.len();
        id
    }

    fn holder(&self) -> HolderId {
        self.holder.unwrap_or(HolderId(0))
    }

    /// A point that runs once before `expr`, which starts at the current node or later in the current holder.
    fn point_before(&self, expr: ExprId) -> Point {
        let holder = &self.graph[self.holder()];
        match (holder.kind, self.graph[holder.node].point) {
            (HolderKind::Statement { .. }, Some(point)) if self.certain => point,
            _ => Point::Before(expr),
        }
    }

    /// Evaluates the operands of one instruction, and counts it.
    fn instruction(&mut self, operands: &[ExprId]) {
        self.all(operands);
        let holder = self.holder();
        self.graph.holders[holder.index()].instructions += 1;
    }

    fn instruction_on(&mut self, variable: VariableId, kind: AccessKind, span: Span) {
        self.instruction(&[]);
        self.access(variable, kind, span);
    }

    fn access(&mut self, variable: VariableId, kind: AccessKind, span: Span) {
        let (node, at) = (self.here(), self.graph.accesses.len());
        let (holder, certain) = (self.holder(), self.certain);
        self.graph.accesses.push(Access { variable, kind, span, node, holder, certain, throws_later: false });
        let accesses = &mut self.node_mut(node).accesses;
        *accesses = if accesses.start == accesses.end { at } else { accesses.start }..at + 1;
    }

    fn throws_if(&mut self, may_throw: bool) {
        if may_throw {
            self.may_throw();
        }
    }

    fn may_throw(&mut self) {
        let Some(node) = self.current else { return };
        self.throwing_nodes += 1;
        let catcher = self.catcher();
        let node = &mut self.graph.nodes[node.index()];
        (node.may_throw, node.on_throw) = (true, catcher);
        let earlier = self.graph.accesses[node.accesses.clone()].iter_mut().rev();
        earlier.take_while(|it| !it.throws_later).for_each(|it| it.throws_later = true);
    }

    /// Adds a node that nothing leads to yet.
    fn node(&mut self, kind: NodeKind, span: Span, point: Option<Point>) -> NodeId {
        self.graph.nodes.push(Node {
            kind,
            span,
            point,
            accesses: 0..0,
            may_throw: false,
            on_throw: None,
            entered_unseen: false,
            edges: Default::default(),
            predecessors: Default::default(),
        });
        NodeId::new(self.graph.nodes.len() - 1)
    }

    fn node_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.graph.nodes[id.index()]
    }

    fn link(&mut self, from: NodeId, to: NodeId, kind: EdgeKind) {
        self.node_mut(to).entered_unseen |= kind != EdgeKind::Plain;
        self.node_mut(to).predecessors.push(from);
        self.node_mut(from).edges.push(Edge { to, kind });
    }

    /// Ends the current path, if there is one, at `to`.
    fn flow_to(&mut self, to: NodeId) {
        if let Some(from) = self.current.take() {
            self.link(from, to, EdgeKind::Plain);
        }
    }

    /// Moves on to a new node.
    fn advance(&mut self, kind: NodeKind, span: Span, point: Option<Point>) -> NodeId {
        let node = self.node(kind, span, point);
        self.flow_to(node);
        self.current = Some(node);
        node
    }

    /// Moves on to a new node that all of `ends` lead to.
    fn gather(&mut self, ends: impl IntoIterator<Item = NodeId>, kind: NodeKind, span: Span) -> NodeId {
        let node = self.node(kind, span, None);
        ends.into_iter().for_each(|end| self.link(end, node, EdgeKind::Plain));
        self.current = Some(node);
        node
    }

    /// Carries on from wherever `ends` got to; nowhere, if none of them did.
    fn join(&mut self, ends: Vec<NodeId>, span: Span) {
        self.current = None;
        if !ends.is_empty() {
            self.gather(ends, NodeKind::Connector, Span::at(span.end));
        }
    }

    /// The current node; in dead code, a new one that nothing leads to.
    fn here(&mut self) -> NodeId {
        self.current.unwrap_or_else(|| self.advance(NodeKind::Connector, Span::default(), None))
    }
}
