//! The points that a followed run reports, named so that another lowering of the same text finds them again.

use glasstest_model::graph::NodeId;
use glasstest_model::{Flag, Function, FunctionPlan, Graph, Module, Op, Plan, Point, Register, Span};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::control::reachable;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Landmark {
    /// The function's head, and whether that is the top level, which starts where its first function may.
    function: (u32, bool),
    span: Span,
    kind: u32,
    /// Tells apart those that one macro writes.
    twin: u32,
}

pub fn landmarks(function: &Function, graph: &Graph) -> Vec<(NodeId, Point, Landmark)> {
    let (is_reachable, mut twins) = (reachable(graph), FxHashMap::default());
    let landmark = |(index, node): (usize, &glasstest_model::graph::Node)| {
        let point = node.point.filter(|_| is_reachable[index])?;
        let (span, kind) = match point {
            Point::Entry => (function.span, 0),
            Point::Before(expr) => (function[expr].span, 1),
            Point::Condition(expr, verdict) => (function[expr].span, 2 + u32::from(verdict)),
            Point::Arm(expr, arm) => (function[expr].span, 4 + arm),
            Point::After(_) | Point::Leave(_) => return None,
        };
        let twin = *twins.entry((span, kind)).and_modify(|it| *it += 1).or_insert(0);
        let function = (function.head.start, function.name == glasstest_model::MODULE_FUNCTION);
        Some((NodeId::new(index), point, Landmark { function, span, kind, twin }))
    };
    graph.nodes.iter().enumerate().filter_map(landmark).collect()
}

/// Probes that send every landmark to the trace, and the landmark of each flag.
pub fn plan_for_following(module: &Module) -> (Plan, Vec<Landmark>) {
    let mut all = Vec::new();
    let mut plan = |function: &Function| {
        if function.unmeasured.is_some() {
            return FunctionPlan::default();
        }
        let graph = Graph::for_dependence(function, module.semantics);
        let (call, stateless) = (function.without_registers.is_none().then_some(Register(0)), graph.stateless_points());
        let mut plan = FunctionPlan { registers: u32::from(call.is_some()), ..FunctionPlan::default() };
        plan.probes.insert(Point::Entry, call.map(Op::OpenTrace).into_iter().collect());
        for (_, point, landmark) in landmarks(function, &graph) {
            plan.probes
                .entry(point)
                .or_default()
                .push(Op::Trace(call.filter(|_| !stateless.contains(&point)), Flag::new(all.len())));
            all.push(landmark);
        }
        plan
    };
    let functions = module.functions.iter().map(&mut plan).collect();
    (Plan { functions, flags: all.len() as u32 }, all)
}
