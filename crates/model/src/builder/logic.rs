//! Two-way decisions: `if`, and the short-circuiting of `and`, `or` and `not`.

use super::Builder;
use crate::graph::*;
use crate::{ExprId, Kind, Point, Span};

/// A path that is under way inside a decision, and the verdict that it last took.
#[derive(Clone, Copy)]
struct Path {
    node: NodeId,
    verdict: Option<(usize, bool)>,
}

/// A decision whose conditions are being lowered.
struct OpenTest {
    conditions: Vec<Condition>,
    /// Whether the first condition begins whenever the holder around it does.
    leads: bool,
    /// A pattern whose names are bound just before the first condition.
    pattern: Option<ExprId>,
}

/// Where a test leaves control when it is false and true, and the decision that it made, if any.
pub(super) struct Branches {
    pub nodes: [Option<NodeId>; 2],
    pub decision: Option<usize>,
}

impl Builder<'_> {
    pub(super) fn conditional(&mut self, test: ExprId, then: ExprId, otherwise: Option<ExprId>) {
        let branches = self.branch(test, Form::Test, self.certain, None);
        let mut ends = Vec::new();
        for (result, arm) in [(true, Some(then)), (false, otherwise)] {
            self.current = branches.nodes[usize::from(result)];
            if let Some(arm) = arm {
                self.arm_of(&branches, result, arm);
            }
            ends.extend(self.current);
        }
        self.join(ends, self.function[otherwise.unwrap_or(then)].span);
    }

    /// Lowers the code that one result of a test leads to.
    fn arm_of(&mut self, branches: &Branches, result: bool, arm: ExprId) {
        let span = self.function[arm].span;
        match branches.decision {
            Some(decision) => {
                self.graph.decisions[decision].outcomes[usize::from(result)].body = Some(span);
                self.holding(span, HolderKind::Arm, |this| this.expr(arm));
            }
            None => self.expr(arm),
        }
    }

    /// Lowers a test whose truth decides where control goes.
    pub(super) fn branch(&mut self, test: ExprId, form: Form, leads: bool, pattern: Option<ExprId>) -> Branches {
        let span = self.function[test].span;
        if matches!(self.function[test].kind, Kind::Constant) {
            self.optional(pattern);
            let from = self.here();
            let nodes = [EdgeKind::Implicit, EdgeKind::Plain].map(|kind| {
                let node = self.node(NodeKind::Connector, span, None);
                self.link(from, node, kind);
                Some(node)
            });
            return Branches { nodes, decision: None };
        }
        let mut open = OpenTest { conditions: Vec::new(), leads, pattern };
        let start = vec![Path { node: self.here(), verdict: None }];
        let paths = self.operand(test, start, &mut open);
        self.close(open, paths, form, span)
    }

    /// Lowers `expr` for the paths that reach it, and gives those on which it is false and true.
    fn operand(&mut self, expr: ExprId, paths: Vec<Path>, open: &mut OpenTest) -> [Vec<Path>; 2] {
        match &self.function[expr].kind {
            _ if paths.is_empty() => [Vec::new(), Vec::new()],
            Kind::Literal(literal) if literal.is_truthy() => [Vec::new(), paths],
            Kind::Literal(_) => [paths, Vec::new()],
            Kind::Not(operand) => {
                self.instruction(&[]);
                let [when_false, when_true] = self.operand(*operand, paths, open);
                [when_true, when_false]
            }
            Kind::And(left, right) | Kind::Or(left, right) => {
                let (settled, going_on, stops_on) = self.left_operand(expr, *left, paths, open);
                let mut results = self.operand(*right, going_on, open);
                let late = std::mem::replace(&mut results[stops_on], settled);
                results[stops_on].extend(late);
                results
            }
            _ => self.condition(expr, paths, open),
        }
    }

    /// Lowers the left operand of an `and` or `or`. Gives the paths that stop there, those that go on to the right
    /// operand, and the result on which it stops.
    fn left_operand(
        &mut self,
        logic: ExprId,
        left: ExprId,
        paths: Vec<Path>,
        open: &mut OpenTest,
    ) -> (Vec<Path>, Vec<Path>, usize) {
        self.instruction(&[]);
        let [when_false, when_true] = self.operand(left, paths, open);
        match self.function[logic].kind {
            Kind::And(..) => (when_false, when_true, 0),
            _ => (when_true, when_false, 1),
        }
    }

    fn condition(&mut self, expr: ExprId, paths: Vec<Path>, open: &mut OpenTest) -> [Vec<Path>; 2] {
        let (span, index) = (self.function[expr].span, open.conditions.len());
        let node = self.direct(&paths, Next::Condition(index), &mut open.conditions, NodeKind::Condition, span);
        let verdicts =
            [false, true].map(|value| self.node(NodeKind::Verdict(value), span, Some(Point::Condition(expr, value))));
        let kind = HolderKind::Condition { verdicts, first: index == 0, leads: index == 0 && open.leads };
        let pattern = open.pattern.take();
        self.holding(span, kind, |this| {
            this.optional(pattern);
            this.expr(expr);
        });
        let is_boolean =
            matches!(self.function[expr].kind, Kind::Binary { operator, .. } if operator.always_gives_boolean());
        if self.semantics.truth_may_throw && !is_boolean {
            self.may_throw();
        }
        let end = self.here();
        let completes = end == node && !self.graph[node].may_throw;
        self.node_mut(end).kind = NodeKind::Condition;
        self.node_mut(end).span = span;
        if end != node {
            self.node_mut(node).kind = NodeKind::Connector;
        }
        open.conditions.push(Condition { span, node, verdicts, next: [Next::Result(false); 2], completes });
        [false, true].map(|value| {
            let node = verdicts[usize::from(value)];
            self.link(end, node, EdgeKind::Plain);
            vec![Path { node, verdict: Some((index, value)) }]
        })
    }

    /// Leads `paths` to a new node, noting that `next` follows the verdicts they took.
    fn direct(
        &mut self,
        paths: &[Path],
        next: Next,
        conditions: &mut [Condition],
        kind: NodeKind,
        span: Span,
    ) -> NodeId {
        for (condition, value) in paths.iter().filter_map(|path| path.verdict) {
            conditions[condition].next[usize::from(value)] = next;
        }
        self.gather(paths.iter().map(|path| path.node), kind, span)
    }

    fn close(&mut self, mut open: OpenTest, paths: [Vec<Path>; 2], form: Form, span: Span) -> Branches {
        let results = [false, true].map(|result| {
            let paths = &paths[usize::from(result)];
            self.direct(paths, Next::Result(result), &mut open.conditions, NodeKind::Connector, span)
        });
        let nodes = [0, 1].map(|result| (!paths[result].is_empty()).then_some(results[result]));
        if open.conditions.is_empty() {
            self.current = nodes[1];
            self.optional(open.pattern);
            return Branches { nodes, decision: None };
        }
        self.graph.decisions.push(Decision {
            span,
            form,
            outcomes: results.map(|node| Outcome { label: None, body: None, node, shared: None }).into(),
            conditions: open.conditions,
            holder: self.holder(),
            sharing: None,
            without_registers: self.without_registers,
        });
        Branches { nodes, decision: Some(self.graph.decisions.len() - 1) }
    }

    /// Evaluates something for its truth without branching on it. That is a decision only if it short-circuits.
    pub(super) fn truth_of(&mut self, expr: ExprId) {
        match self.function[expr].kind {
            Kind::Not(_) | Kind::And(..) | Kind::Or(..) if self.short_circuits(expr) => {
                let branches = self.branch(expr, Form::Test, self.certain, None);
                self.join(branches.nodes.into_iter().flatten().collect(), self.function[expr].span);
            }
            Kind::Not(operand) => {
                self.instruction(&[operand]);
                if self.semantics.truth_may_throw {
                    self.may_throw();
                }
            }
            _ => self.expr(expr),
        }
    }

    fn short_circuits(&self, expr: ExprId) -> bool {
        match self.function[expr].kind {
            Kind::Not(operand) => self.short_circuits(operand),
            Kind::And(..) | Kind::Or(..) => true,
            _ => false,
        }
    }

    pub(super) fn logic_as_value(&mut self, expr: ExprId) {
        let mut last = expr;
        while let Kind::And(_, right) | Kind::Or(_, right) = self.function[last].kind {
            last = right;
        }
        if !self.semantics.logic_yields_operand || self.function.is_predicate(last) {
            return self.truth_of(expr);
        }
        let span = self.function[expr].span;
        let mut open = OpenTest { conditions: Vec::new(), leads: self.certain, pattern: None };
        let (mut stopped, mut going_on) = (Vec::new(), vec![Path { node: self.here(), verdict: None }]);
        let mut rest = expr;
        while let Kind::And(left, right) | Kind::Or(left, right) = self.function[rest].kind {
            let (settled, unsettled, _) = self.left_operand(rest, left, going_on, &mut open);
            stopped.extend(settled);
            (going_on, rest) = (unsettled, right);
        }
        let branches = self.close(open, [stopped, going_on], Form::Fallback, span);
        self.current = branches.nodes[1];
        if self.current.is_some() {
            self.arm_of(&branches, true, last);
        }
        self.join(branches.nodes[0].into_iter().chain(self.current).collect(), span);
    }
}
