//! The nodes that control goes through between one landmark and the next.

use std::cell::RefCell;
use std::rc::Rc;

use glasstest_model::Graph;
use glasstest_model::graph::NodeId;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::control::postorder;

/// How much is known of whether a node on a route ran.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Certainty {
    Ran,
    MayHaveRun,
    /// It threw before it was done.
    Threw,
}

/// Starts with the node that control was in, and stops short of the one that it came to.
pub type Route = Rc<[(NodeId, Certainty)]>;

pub struct Routes<'r> {
    graph: &'r Graph,
    is_landmark: Vec<bool>,
    known: RefCell<FxHashMap<(NodeId, NodeId), Option<Route>>>,
    ahead: RefCell<FxHashMap<NodeId, Rc<[NodeId]>>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Leeway {
    None,
    Exceptions,
    /// Some landmarks are not reported, such as those in a parameter's default.
    Anything,
}

impl<'r> Routes<'r> {
    pub fn new(graph: &'r Graph, landmarks: impl Iterator<Item = NodeId>) -> Self {
        let mut is_landmark = vec![false; graph.nodes.len()];
        landmarks.for_each(|it| is_landmark[it.index()] = true);
        Self { graph, is_landmark, known: RefCell::default(), ahead: RefCell::default() }
    }

    fn next(&self, node: NodeId, leeway: Leeway) -> impl Iterator<Item = NodeId> {
        self.graph[node].successors().chain(self.graph[node].on_throw.filter(|_| leeway != Leeway::None))
    }

    /// The nodes that can follow before any landmark does, in order.
    fn region(&self, from: NodeId, leeway: Leeway) -> Vec<NodeId> {
        let onward = |node: u32| {
            self.next(NodeId(node), leeway)
                .filter(move |it| !self.is_landmark[it.index()] || leeway == Leeway::Anything)
                .map(|it| it.0)
        };
        postorder(self.graph.nodes.len(), onward(from.0), onward).into_iter().rev().map(NodeId).collect()
    }

    /// The same, if nothing throws.
    pub fn ahead(&self, from: NodeId) -> Rc<[NodeId]> {
        self.ahead.borrow_mut().entry(from).or_insert_with(|| self.region(from, Leeway::None).into()).clone()
    }

    /// Whether the call can return with no further landmark.
    pub fn can_end(&self, from: NodeId) -> bool {
        self.ahead(from).contains(&Graph::EXIT)
    }

    pub fn between(&self, from: NodeId, to: NodeId) -> Option<Route> {
        let find =
            || [Leeway::None, Leeway::Exceptions, Leeway::Anything].into_iter().find_map(|it| self.find(from, to, it));
        self.known.borrow_mut().entry((from, to)).or_insert_with(find).clone()
    }

    fn find(&self, from: NodeId, to: NodeId, leeway: Leeway) -> Option<Route> {
        let mut nodes = self.region(from, leeway);
        nodes.retain(|&it| it != from && it != to);
        if leeway == Leeway::Anything {
            // Only a guess, so keep to the code between the two.
            nodes.retain(|it| (from.0..to.0).contains(&it.0));
        }
        nodes.insert(0, from);
        let leading_there = |without: Option<NodeId>| {
            let mut found = FxHashSet::from_iter([to]);
            let mut leads = |node: NodeId| {
                Some(node) != without && self.next(node, leeway).any(|it| found.contains(&it)) && found.insert(node)
            };
            while nodes.iter().rev().fold(false, |has_grown, &it| leads(it) | has_grown) {}
            (self.next(from, leeway).any(|it| found.contains(&it)), found)
        };
        let (arrives, on_route) = leading_there(None);
        let certainty = |node: NodeId| match self.graph[node].successors().any(|it| on_route.contains(&it)) {
            false => Certainty::Threw,
            true if leeway != Leeway::None && self.graph[node].on_throw.is_some() => Certainty::MayHaveRun,
            true if node != from && leading_there(Some(node)).0 => Certainty::MayHaveRun,
            true => Certainty::Ran,
        };
        arrives.then(|| {
            nodes.iter().filter(|it| **it == from || on_route.contains(it)).map(|&it| (it, certainty(it))).collect()
        })
    }
}
