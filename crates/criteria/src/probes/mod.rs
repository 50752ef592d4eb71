//! Places the fewest probes that answer a function's questions.
//!
//! Probes that need a register go first. Each also shows that its point was reached, which often spares a plain one.

mod data_flow;
mod decisions;
mod loops;
mod paths;
mod reach;

use glasstest_model::graph::NodeId;
use glasstest_model::{Flag, FunctionPlan, Graph, Op, Point, Register};
use rustc_hash::FxHashMap;

use crate::checklist::Evidence;
use crate::event::{Event, Questions};
pub use data_flow::points_for_write;
pub use paths::{Counting, Machine, Obstacle, PathProbes, Seen, Sight};
pub use reach::Known;

pub struct Placed {
    pub plan: FunctionPlan,
    pub flags: u32,
    pub facts: Vec<Evidence>,
    pub reached: Known,
}

pub fn place(graph: &Graph, questions: &Questions, first_flag: u32) -> Placed {
    let mut placer = Placer {
        graph,
        plan: FunctionPlan::default(),
        first_flag,
        flags: 0,
        at_points: FxHashMap::default(),
        at_nodes: Vec::new(),
        answers: FxHashMap::default(),
    };
    placer.watch_definitions(questions);
    placer.count_rounds(questions);
    placer.number_evaluations(questions);
    placer.separate_shared_arms(questions);
    let reached = placer.observe_nodes(questions);
    let evidence = |event: &Event| match event {
        Event::Reached(node) => reached[node.index()].as_deref().unwrap_or_default(),
        _ => placer.answers.get(event).map_or(&[][..], |flags| flags),
    };
    let facts = questions.facts.iter().map(|events| union(events.iter().map(evidence))).collect();
    Placed { plan: placer.plan, flags: placer.flags, facts, reached }
}

fn union<'e>(parts: impl Iterator<Item = &'e [u32]>) -> Evidence {
    let mut flags: Evidence = parts.flatten().copied().collect();
    flags.sort_unstable();
    flags.dedup();
    flags
}

struct Placer<'g> {
    graph: &'g Graph,
    plan: FunctionPlan,
    first_flag: u32,
    flags: u32,
    /// Flags that show a point was reached.
    at_points: FxHashMap<Point, Evidence>,
    /// Flags that show a node was reached, other than through its point.
    at_nodes: Vec<(NodeId, Evidence)>,
    /// Flags for the events that need registers.
    answers: FxHashMap<Event, Evidence>,
}

impl Placer<'_> {
    fn register(&mut self) -> Register {
        self.plan.registers += 1;
        Register(self.plan.registers - 1)
    }

    fn add(&mut self, point: Point, op: Op) {
        self.plan.probes.entry(point).or_default().push(op);
    }

    /// Sets aside `count` flags and gives the first, counted from the function's.
    fn reserve(&mut self, count: u32) -> u32 {
        self.flags += count;
        self.flags - count
    }

    fn mark(&mut self, point: Point) -> u32 {
        let flag = self.reserve(1);
        self.add(point, Op::Mark(Flag(self.first_flag + flag)));
        flag
    }

    /// Records at `point` which of `values` values the register holds. Gives the flag for 0.
    fn mark_at(&mut self, point: Point, register: Register, values: u32) -> u32 {
        let flag = self.reserve(values);
        self.add(point, Op::MarkAt(Flag(self.first_flag + flag), register));
        self.at_points.entry(point).or_insert_with(|| (flag..flag + values).collect());
        flag
    }

    fn answer(&mut self, event: Event, flag: u32) {
        self.answers.entry(event).or_default().push(flag);
    }
}
