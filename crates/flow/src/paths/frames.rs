//! The functions in a view: the one that it is of, and each call that was put in its place.

use std::borrow::Cow;

use glasstest_model::graph::NodeId;
use glasstest_model::{Function, FunctionId, Graph, Module};
use rustc_hash::FxHashMap;

use crate::view::{Label, Role, View};

/// One function, or one inlined call of one.
pub struct Frame<'m> {
    pub function: &'m Function,
    pub graph: Cow<'m, Graph>,
    /// Of the nodes that the view shows, their positions in it.
    pub(super) positions: FxHashMap<NodeId, u32>,
    /// For a node that makes calls, the frame of the first.
    pub(super) calls: FxHashMap<NodeId, usize>,
    /// For an inlined call, what comes after it.
    pub(super) then: Option<Then>,
}

#[derive(Clone, Copy)]
pub(super) enum Then {
    /// The next call that the same node makes.
    Frame(usize),
    /// The caller's frame, and the node that makes the call.
    Node(usize, NodeId),
}

impl<'m> Frame<'m> {
    fn new(function: &'m Function, graph: Cow<'m, Graph>) -> Self {
        Self { function, graph, positions: FxHashMap::default(), calls: FxHashMap::default(), then: None }
    }

    /// `view` is the function's own, at the statement level.
    pub(super) fn alone(function: &'m Function, graph: &'m Graph, view: &View) -> Self {
        let positions = view.nodes.iter().map(|it| it.steps[0].node).zip(0..).collect();
        Self { positions, ..Self::new(function, Cow::Borrowed(graph)) }
    }

    /// The function's comes first. In the view, the calls that a node makes stand just before it.
    pub(super) fn all_in(module: &'m Module, function: FunctionId, view: &View) -> Vec<Self> {
        let frame_of = |id: FunctionId| {
            let function = &module.functions[id.index()];
            Self::new(function, Cow::Owned(Graph::of(function, module.semantics)))
        };
        let mut is_for_each = vec![false; view.nodes.len()];
        view.edges.iter().for_each(|edge| is_for_each[edge.from] |= edge.label == Some(Label::Item));
        let mut frames = vec![frame_of(function)];
        // Each open frame, with its calls whose node is still to come.
        let mut open = vec![(0, Vec::new())];
        for (position, step) in view.nodes.iter().map(|it| &it.steps[0]).enumerate() {
            if let Some(callee) = step.callee {
                open.last_mut().into_iter().for_each(|caller| caller.1.push(frames.len()));
                open.push((frames.len(), Vec::new()));
                frames.push(frame_of(callee));
            }
            let Some((frame, calls)) = open.last_mut() else { break };
            frames[*frame].positions.insert(step.node, position as u32);
            // What a for-each goes over is worked out once, not on each round.
            let caller = if is_for_each[position] { step.origin } else { step.node };
            let mut then = Then::Node(*frame, caller);
            for call in calls.drain(..).rev() {
                frames[call].then = Some(std::mem::replace(&mut then, Then::Frame(call)));
                frames[*frame].calls.insert(caller, call);
            }
            if step.role == Role::Return {
                open.pop();
            }
        }
        frames
    }
}
