//! Jumps, and the constructs that they leave: loops, labelled blocks, `try` and `finally`.

use super::Builder;
use crate::graph::*;
use crate::{ExprId, Jump, Name, Point, Span, Try};

pub(super) struct Frame<'f> {
    kind: FrameKind<'f>,
    pub breaks: Vec<NodeId>,
    pub break_points: Vec<Point>,
    pub continues: Vec<NodeId>,
    /// For a `finally`: the node through which each kind of jump enters it.
    gates: Vec<(Destination<'f>, NodeId)>,
}

#[derive(Clone, Copy)]
pub(super) enum FrameKind<'f> {
    Loop {
        index: usize,
        labels: &'f [Name],
    },
    Switch,
    Labelled(&'f Name),
    /// Exceptions go to this node, which picks a handler.
    Catch(NodeId),
    /// Exceptions enter the `finally` through this node.
    Finally(NodeId),
}

/// Where a jump goes. Frames are named by their depth.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Destination<'f> {
    Break(usize),
    Continue(usize),
    Exit,
    Catcher,
    Label(&'f Name),
}

/// A `goto`, kept until every label is known.
pub(super) struct Goto<'f> {
    label: &'f Name,
    from: NodeId,
    point: Point,
    /// The loops around it, which it leaves unless the label is in them too.
    loops: Vec<usize>,
}

impl<'f> Builder<'f> {
    pub(super) fn in_frame(&mut self, kind: FrameKind<'f>, lower: impl FnOnce(&mut Self)) -> Frame<'f> {
        let empty =
            || Frame { kind, breaks: Vec::new(), break_points: Vec::new(), continues: Vec::new(), gates: Vec::new() };
        self.frames.push(empty());
        lower(self);
        self.frames.pop().unwrap_or_else(empty)
    }

    pub(super) fn catcher(&self) -> Option<NodeId> {
        self.frames.iter().rev().find_map(|frame| match frame.kind {
            FrameKind::Catch(node) | FrameKind::Finally(node) => Some(node),
            _ => None,
        })
    }

    pub(super) fn labelled(&mut self, label: &'f Name, body: ExprId) {
        let frame = self.in_frame(FrameKind::Labelled(label), |this| this.expr(body));
        self.join(self.current.into_iter().chain(frame.breaks).collect(), self.function[body].span);
    }

    pub(super) fn label(&mut self, label: &'f Name, address_taken: bool, span: Span) {
        let node = self.advance(NodeKind::Connector, span, None);
        self.node_mut(node).entered_unseen = address_taken;
        self.labels.insert(label, node);
    }

    pub(super) fn jump(&mut self, id: ExprId, jump: &'f Jump, value: Option<ExprId>) {
        let holder = self.holder();
        let starts_holder =
            self.current == Some(self.graph[holder].node) && !self.graph[self.graph[holder].node].may_throw;
        let before = self.graph[self.graph[holder].node].point.filter(|_| starts_holder).unwrap_or(Point::Before(id));
        let counts = (self.throwing_nodes, self.loop_jumps);
        self.optional(value);
        let (value_throws, value_jumps) = (self.throwing_nodes > counts.0, self.loop_jumps > counts.1);
        if value_throws && *jump == Jump::Return {
            self.note_completion(Point::Leave(id));
        }

        if self.for_dependence {
            self.advance(NodeKind::Connector, self.function[id].span, None);
        }
        let skipped = self.untaken();
        let destination = self.destination(jump);
        let innermost_catch = self.frames.iter().rposition(|frame| matches!(frame.kind, FrameKind::Catch(_)));
        let outermost_left = match destination {
            Destination::Break(depth) => depth,
            Destination::Continue(depth) => depth + 1,
            Destination::Catcher => innermost_catch.unwrap_or(0),
            Destination::Exit | Destination::Label(_) => 0,
        };
        let loops = self.frames.iter().enumerate().skip(outermost_left).filter_map(|(depth, frame)| match frame.kind {
            FrameKind::Loop { index, .. } => Some((depth, index)),
            _ => None,
        });
        let loops: Vec<_> = loops.collect();
        let caught_inside = value_throws && loops.first().zip(innermost_catch).is_some_and(|(it, catch)| it.0 < catch);
        let point = if value_jumps || caught_inside { Point::Leave(id) } else { before };
        let loops = loops.into_iter().map(|(_, index)| index);

        match destination {
            Destination::Label(label) => {
                let from = self.here();
                self.gotos.push(Goto { label, from, point, loops: loops.collect() });
                self.current = skipped;
                return;
            }
            Destination::Break(depth) => self.frames[depth].break_points.push(point),
            Destination::Catcher => self.graph.throws.push((id, holder)),
            Destination::Continue(_) | Destination::Exit => {}
        }
        self.loop_jumps += usize::from(matches!(destination, Destination::Break(_) | Destination::Continue(_)));
        loops.for_each(|index| self.graph.loops[index].jumps_out.push(point));
        if *jump == Jump::Halt {
            self.may_throw();
        }
        self.go(destination);
        self.current = skipped;
    }

    /// A `break` or `continue` with nothing to leave, as in a pasted fragment, goes to the exit.
    fn destination(&self, jump: &'f Jump) -> Destination<'f> {
        let find = |label: &Option<Name>, breaking: bool| {
            self.frames.iter().rposition(|frame| match (frame.kind, label) {
                (FrameKind::Loop { .. }, None) => true,
                (FrameKind::Loop { labels, .. }, Some(label)) => labels.contains(label),
                (FrameKind::Switch, None) => breaking,
                (FrameKind::Labelled(name), Some(label)) => breaking && name == label,
                _ => false,
            })
        };
        match jump {
            Jump::Break(label) => find(label, true).map_or(Destination::Exit, Destination::Break),
            Jump::Continue(label) => find(label, false).map_or(Destination::Exit, Destination::Continue),
            Jump::Return | Jump::Halt => Destination::Exit,
            Jump::Throw => Destination::Catcher,
            Jump::Goto(label) => Destination::Label(label),
        }
    }

    /// Ends the current path at the destination, or at the first `finally` on the way there.
    fn go(&mut self, destination: Destination<'f>) {
        let kept = match destination {
            Destination::Break(depth) | Destination::Continue(depth) => depth,
            Destination::Catcher => return self.flow_to(self.catcher().unwrap_or(Graph::EXIT)),
            Destination::Exit | Destination::Label(_) => 0,
        };
        let finally =
            (kept..self.frames.len()).rfind(|&depth| matches!(self.frames[depth].kind, FrameKind::Finally(_)));
        match (finally, destination) {
            (Some(depth), _) => {
                let known = self.frames[depth].gates.iter().find(|gate| gate.0 == destination).map(|gate| gate.1);
                let gate = known.unwrap_or_else(|| {
                    let gate = self.node(NodeKind::Connector, Span::default(), None);
                    self.frames[depth].gates.push((destination, gate));
                    gate
                });
                self.flow_to(gate);
            }
            (None, Destination::Break(depth)) => self.frames[depth].breaks.extend(self.current.take()),
            (None, Destination::Continue(depth)) => self.frames[depth].continues.extend(self.current.take()),
            (None, _) => self.flow_to(Graph::EXIT),
        }
    }

    pub(super) fn resolve_gotos(&mut self) {
        for goto in std::mem::take(&mut self.gotos) {
            let target = self.labels.get(goto.label).copied().unwrap_or(Graph::EXIT);
            self.link(goto.from, target, EdgeKind::Plain);
            for index in goto.loops {
                let left = &mut self.graph.loops[index];
                if !left.nodes.contains(&target.0) {
                    left.jumps_out.push(goto.point);
                }
            }
        }
    }

    /// A `finally` is lowered once. Each way into it has a gate, and a matching edge leads on from its end.
    pub(super) fn guarded(&mut self, id: ExprId, details: &'f Try) {
        let Some(finally) = details.finally else { return self.handled(id, details) };
        let span = self.function[finally].span;
        let thrown = self.unseen(NodeKind::Connector, span);
        self.advance(NodeKind::Connector, span, None);
        let frame = self.in_frame(FrameKind::Finally(thrown), |this| this.handled(id, details));
        let completed = self.current.is_some().then(|| (None, self.advance(NodeKind::Connector, span, None)));
        let jumps = frame.gates.into_iter().chain([(Destination::Catcher, thrown)]);
        let gates: Vec<_> = completed.into_iter().chain(jumps.map(|(to, gate)| (Some(to), gate))).collect();

        let first = self.gather(gates.iter().map(|gate| gate.1), NodeKind::Connector, span);
        self.expr(finally);
        let Some(end) = self.current.take() else { return };
        let body = first.0..self.graph.nodes.len() as u32;
        let mut onward = None;
        for (index, (destination, gate)) in gates.into_iter().enumerate() {
            let resumed = self.node(NodeKind::Connector, Span::at(span.end), None);
            self.link(end, resumed, EdgeKind::Resuming { gate, body: body.clone(), counts: index == 0 });
            self.current = Some(resumed);
            match destination {
                Some(destination) => self.go(destination),
                None => onward = Some(resumed),
            }
        }
        self.current = onward;
    }

    fn handled(&mut self, id: ExprId, details: &'f Try) {
        if details.handlers.is_empty() && !details.swallows {
            self.expr(details.body);
            return self.optional(details.otherwise);
        }
        let span = self.function[id].span;
        let dispatch = self.unseen(NodeKind::Choice, span);
        let start = self.advance(NodeKind::Choice, span, None);
        self.advance(NodeKind::Connector, span, None);
        if !details.handlers.is_empty() {
            self.link(start, dispatch, EdgeKind::Guarding);
        }
        self.in_frame(FrameKind::Catch(dispatch), |this| this.expr(details.body));
        if details.otherwise.is_some() && self.current.is_some() {
            self.advance(NodeKind::Connector, span, None);
        }
        self.optional(details.otherwise);
        let mut ends = Vec::from_iter(self.current);

        self.current = Some(dispatch);
        if !details.handlers.iter().any(|handler| handler.catches_all) {
            self.may_throw();
        }
        for (index, handler) in details.handlers.iter().enumerate() {
            let node = self.arm(Some(dispatch), handler.label, Some(Point::Arm(id, index as u32)));
            self.graph.handlers.push((self.outcome(node, Some(handler.label), Some(handler.body)), self.holder()));
            self.arm_contents(handler.label, handler.pattern, Some(handler.body));
            ends.extend(self.current);
        }
        if details.swallows {
            let swallowed = self.node(NodeKind::Connector, span, None);
            self.link(dispatch, swallowed, EdgeKind::Implicit);
            ends.push(swallowed);
        }
        self.join(ends, span);
    }

    /// Adds a node that exceptions reach.
    fn unseen(&mut self, kind: NodeKind, span: Span) -> NodeId {
        let node = self.node(kind, span, None);
        self.node_mut(node).entered_unseen = true;
        node
    }
}
