//! Decisions without conditions: `match`, `switch` and tests for presence.

use super::Builder;
use super::jumps::FrameKind;
use crate::graph::*;
use crate::{ExprId, Match, Point, PresenceForm, Span, Switch};

/// A `switch` whose body is being lowered.
pub(super) struct OpenSwitch {
    expr: ExprId,
    decision: usize,
}

impl<'f> Builder<'f> {
    /// Moves on to a node that chooses among arms. Choosing can run the user's code: an iterator, a comparison.
    pub(super) fn choice(&mut self, span: Span) -> NodeId {
        let node = self.advance(NodeKind::Choice, span, None);
        self.may_throw();
        node
    }

    /// Moves on to an arm of the choice at `from`.
    pub(super) fn arm(&mut self, from: Option<NodeId>, span: Span, point: Option<Point>) -> NodeId {
        self.current = from;
        self.advance(NodeKind::Arm, span, point)
    }

    /// Lowers an arm's contents. Its probe runs after the pattern has matched, so the pattern can't fail after that.
    pub(super) fn arm_contents(&mut self, span: Span, pattern: Option<ExprId>, body: Option<ExprId>) {
        self.holding(span, HolderKind::Arm, |this| {
            let arm = this.here();
            this.optional(pattern);
            if this.current == Some(arm) {
                let arm = this.node_mut(arm);
                (arm.may_throw, arm.on_throw) = (false, None);
            }
            this.optional(body);
        });
    }

    pub(super) fn outcome(&self, node: NodeId, label: Option<Span>, body: Option<ExprId>) -> Outcome {
        Outcome { label, body: body.map(|body| self.function[body].span), node, shared: None }
    }

    pub(super) fn decide(&mut self, span: Span, form: Form, outcomes: Vec<Outcome>) -> usize {
        self.graph.decisions.push(Decision {
            span,
            form,
            outcomes,
            conditions: Vec::new(),
            holder: self.holder(),
            sharing: None,
            without_registers: self.without_registers,
        });
        self.graph.decisions.len() - 1
    }

    pub(super) fn presence(&mut self, id: ExprId, form: PresenceForm, subject: ExprId, arms: [Option<ExprId>; 2]) {
        let span = self.function[subject].span;
        self.instruction(&[subject]);
        let choice = self.advance(NodeKind::Choice, span, None);
        let (mut outcomes, mut ends) = (Vec::new(), Vec::new());
        for (index, contents) in arms.into_iter().enumerate() {
            let span = contents.map_or(span, |contents| self.function[contents].span);
            let node = self.arm(Some(choice), span, Some(Point::Arm(id, index as u32)));
            outcomes.push(self.outcome(node, None, contents));
            match form {
                PresenceForm::LetElse if index == 0 => self.arm_contents(span, contents, None),
                _ => self.arm_contents(span, None, contents),
            }
            ends.extend(self.current);
        }
        self.decide(span, Form::Presence(form), outcomes);
        self.join(ends, self.function[id].span);
    }

    /// One choice serves the arms up to the first with a guard. When that guard fails, or none of them matches, another
    /// choice takes over.
    pub(super) fn match_arms(&mut self, id: ExprId, details: &'f Match) {
        let span = self.function[details.subject].span;
        self.expr(details.subject);
        let mut choice = self.choice(span);
        let (mut outcomes, mut ends) = (Vec::new(), Vec::new());
        for (index, arm) in details.arms.iter().enumerate() {
            let point = Some(Point::Arm(id, index as u32));
            let mut from = Some(choice);
            if let Some(guard) = arm.guard {
                self.arm(from, arm.label, None);
                let branches = self.branch(guard, Form::Test, false, Some(arm.pattern));
                from = branches.nodes[1];
                choice = self.gather(std::iter::once(choice).chain(branches.nodes[0]), NodeKind::Choice, span);
                self.may_throw();
            }
            let node = self.arm(from, arm.label, point);
            outcomes.push(self.outcome(node, Some(arm.label), Some(arm.body)));
            self.arm_contents(arm.label, arm.guard.is_none().then_some(arm.pattern), Some(arm.body));
            ends.extend(self.current);
        }
        if !details.exhaustive {
            let node = self.arm(Some(choice), span, Some(Point::Arm(id, details.arms.len() as u32)));
            outcomes.push(self.outcome(node, None, None));
            ends.push(node);
        }
        self.decide(span, Form::Switch { exhaustive: details.exhaustive }, outcomes);
        self.join(ends, self.function[id].span);
    }

    pub(super) fn switch(&mut self, id: ExprId, details: &'f Switch) {
        let (span, start) = (self.function[details.subject].span, self.point_before(id));
        self.expr(details.subject);
        details.cases.iter().for_each(|case| self.all(&case.values));
        let choice = self.choice(span);
        let labels = details.cases.iter().map(|case| Some(case.label)).chain((!details.exhaustive).then_some(None));
        let mut outcomes = Vec::new();
        for (index, label) in labels.enumerate() {
            let node = self.arm(Some(choice), label.unwrap_or(span), Some(Point::Arm(id, index as u32)));
            outcomes.push(self.outcome(node, label, None));
        }
        let unmatched = outcomes.get(details.cases.len()).map(|outcome| outcome.node);
        let decision = self.decide(span, Form::Switch { exhaustive: details.exhaustive }, outcomes);

        self.current = None;
        self.switches.push(OpenSwitch { expr: id, decision });
        let frame = self.in_frame(FrameKind::Switch, |this| this.expr(details.body));
        self.switches.pop();
        self.join(self.current.into_iter().chain(frame.breaks).chain(unmatched).collect(), self.function[id].span);

        let decision = &mut self.graph.decisions[decision];
        let body_ends = details.cases.iter().skip(1).map(|next| next.label.start).chain([self.function[id].span.end]);
        for ((outcome, case), end) in decision.outcomes.iter_mut().zip(&details.cases).zip(body_ends) {
            outcome.body = Some(Span::new(case.label.end, end));
        }
        if decision.outcomes.iter().any(|outcome| outcome.shared.is_some()) {
            let diversions = (0..details.cases.len()).map(|index| Point::Arm(id, index as u32)).collect();
            decision.sharing = Some(SharedArms { start, diversions });
        }
    }

    pub(super) fn case(&mut self, index: u32) {
        let Some(&OpenSwitch { expr, decision }) = self.switches.last() else { return };
        let Some(outcome) = self.graph.decisions[decision].outcomes.get_mut(index as usize) else { return };
        let chosen = outcome.node;
        let Some(fallen_from) = self.current.replace(chosen) else { return };
        outcome.shared = Some(Point::Arm(expr, index));
        let (point, span) = (self.node_mut(chosen).point.take(), self.graph[chosen].span);
        let both = self.gather([chosen, fallen_from], NodeKind::Connector, span);
        self.node_mut(both).point = point;
    }
}
