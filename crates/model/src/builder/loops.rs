//! Loops.

use super::Builder;
use super::jumps::FrameKind;
use crate::graph::{self, Form, NodeId, NodeKind, SharedArms};
use crate::{ExprId, Loop, LoopHead, Point};

impl<'f> Builder<'f> {
    pub(super) fn repeat(&mut self, id: ExprId, details: &'f Loop) {
        let span = self.function[id].span;
        let start = self.point_before(id);
        if let LoopHead::Each { iterable, .. } = details.head {
            self.expr(iterable);
        }
        let top = self.advance(NodeKind::Connector, span, None);
        let index = self.graph.loops.len();
        self.graph.loops.push(graph::Loop {
            expr: id,
            start,
            body: top,
            ends: Vec::new(),
            jumps_out: Vec::new(),
            body_must_run: true,
            nodes: top.0..top.0,
            without_registers: self.without_registers,
        });

        let (mut done, mut each) = (None, None);
        let given_up = self.untaken();
        let frame = self.in_frame(FrameKind::Loop { index, labels: &details.labels }, |this| match details.head {
            LoopHead::While { test, step } => {
                if let Some(test) = test {
                    [done, this.current] = this.branch(test, Form::LoopTest, true, None).nodes;
                }
                this.graph.loops[index].body_must_run = done.is_none();
                this.body(index, details.body, None);
                this.optional(step);
                this.flow_to(top);
            }
            LoopHead::DoWhile { test } => {
                this.body(index, details.body, None);
                [done, this.current] = this.branch(test, Form::LoopTest, false, None).nodes;
                this.flow_to(top);
            }
            LoopHead::Each { iterable, target } => {
                let span = this.function[iterable].span;
                let choice = this.choice(span);
                let node = this.arm(Some(choice), span, Some(Point::Arm(id, 1)));
                this.current = Some(choice);
                let item = this.body(index, details.body, Some(target));
                this.flow_to(top);
                let outcomes = vec![this.outcome(item, None, Some(details.body)), this.outcome(node, None, None)];
                (done, each) = (Some(node), Some(this.decide(span, Form::Each, outcomes)));
                this.graph.loops[index].body_must_run = false;
            }
        });
        self.graph.loops[index].nodes.end = self.graph.nodes.len() as u32;
        self.graph.loops[index].ends = done.and_then(|done| self.graph.points_of(done)).unwrap_or_default().into_vec();

        self.current = done;
        self.optional(details.otherwise);
        let shares_done = !self.semantics.loops_have_else && !frame.breaks.is_empty();
        self.join(self.current.into_iter().chain(frame.breaks).chain(given_up).collect(), span);
        if let (true, Some(decision), Some(done), Some(after)) = (shares_done, each, done, self.current) {
            let point = self.node_mut(done).point.take();
            self.node_mut(after).point = point;
            let decision = &mut self.graph.decisions[decision];
            decision.outcomes[1].shared = point;
            decision.sharing = Some(SharedArms { start, diversions: frame.break_points });
        }
    }

    /// Lowers one round of the innermost loop, up to where `continue` goes. Gives the node at which it begins.
    fn body(&mut self, index: usize, body: ExprId, target: Option<ExprId>) -> NodeId {
        let span = self.function[body].span;
        let kind = if target.is_some() { NodeKind::Arm } else { NodeKind::Connector };
        let node = self.advance(kind, span, Some(Point::Arm(self.graph.loops[index].expr, 0)));
        self.graph.loops[index].body = node;
        self.arm_contents(target.map_or(span, |target| self.function[target].span), target, Some(body));
        let continues = self.frames.last_mut().map(|frame| std::mem::take(&mut frame.continues)).unwrap_or_default();
        self.join(self.current.into_iter().chain(continues).collect(), span);
        node
    }
}
