//! The reference way to measure: every point sends itself to a trace, and the facts are worked out by replaying that.
//!
//! It infers nothing and keeps its state here rather than in registers, so tests use it to check the probes.

use glasstest_model::graph::{AccessKind, HolderKind, NodeId};
use glasstest_model::{Flag, FunctionPlan, Graph, Op, Point, Register};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::event::{self, Event, Questions, Verdicts};
use crate::probes::Placed;

/// What each traced point of one file means, by its flag.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Script(FxHashMap<u32, (u32, Vec<Step>)>);

/// Decisions, loops and variables are named by their position in the graph. Flags are those of the facts that then hold.
#[derive(Clone, Debug, Serialize, Deserialize)]
enum Step {
    Raise(Vec<u32>),
    Verdict {
        decision: usize,
        condition: usize,
        value: bool,
        evaluations: Vec<(Verdicts, Vec<u32>)>,
    },
    /// Control is, or is no longer, on its way straight to one of a decision's shared arms.
    Heading {
        decision: usize,
        straight: bool,
    },
    SharedArm {
        decision: usize,
        flags: Vec<u32>,
    },
    StartVisit(usize),
    Round {
        of: usize,
        twice: Vec<u32>,
    },
    EndVisit {
        of: usize,
        fewer: [Vec<u32>; 2],
    },
    Write {
        variable: usize,
        access: usize,
    },
    Read {
        variable: usize,
        definition: usize,
        flags: Vec<u32>,
    },
}

/// Gives each fact a flag that only the replay raises, and each point a flag to be traced by.
pub(crate) fn place(
    graph: &Graph,
    questions: &Questions,
    first_flag: u32,
    keeps_state: bool,
    script: &mut Script,
) -> Placed {
    let mut writer = Writer { graph, flags: FxHashMap::default(), steps: Default::default() };
    for (fact, events) in questions.facts.iter().enumerate() {
        events.iter().for_each(|&event| writer.flags.entry(event).or_default().push(first_flag + fact as u32));
    }
    writer.nodes();
    writer.decisions();
    writer.loops();
    writer.accesses();

    let call = keeps_state.then_some(Register(0));
    let mut plan = FunctionPlan { registers: u32::from(keeps_state), ..FunctionPlan::default() };
    plan.probes.insert(Point::Entry, call.map(Op::OpenTrace).into_iter().collect());
    let stateless = graph.stateless_points();
    let mut flags = questions.facts.len() as u32;
    for (point, steps) in writer.steps {
        plan.probes
            .entry(point)
            .or_default()
            .push(Op::Trace(call.filter(|_| !stateless.contains(&point)), Flag(first_flag + flags)));
        script.0.insert(first_flag + flags, (first_flag, steps));
        flags += 1;
    }
    let mut reached = vec![None; graph.nodes.len()];
    for (events, fact) in questions.facts.iter().zip(0..) {
        if let [Event::Reached(node)] = events.as_slice() {
            reached[node.index()] = Some([fact].into());
        }
    }
    let facts = (0..questions.facts.len() as u32).map(|fact| [fact].into_iter().collect()).collect();
    Placed { plan, flags, facts, reached }
}

struct Writer<'g> {
    graph: &'g Graph,
    flags: FxHashMap<Event, Vec<u32>>,
    steps: std::collections::BTreeMap<Point, Vec<Step>>,
}

impl Writer<'_> {
    fn flags(&self, event: Event) -> Vec<u32> {
        self.flags.get(&event).cloned().unwrap_or_default()
    }

    fn at(&mut self, points: impl IntoIterator<Item = Point>, step: Step) {
        points.into_iter().for_each(|point| self.steps.entry(point).or_default().push(step.clone()));
    }

    fn at_node(&mut self, node: NodeId, step: Step) {
        self.at(self.graph.points_of(node).unwrap_or_default(), step);
    }

    fn nodes(&mut self) {
        for node in (0..self.graph.nodes.len()).map(NodeId::new) {
            if let Some(flags) = self.flags.get(&Event::Reached(node)) {
                self.at_node(node, Step::Raise(flags.clone()));
            }
        }
    }

    fn decisions(&mut self) {
        let numbered: Vec<_> = self
            .flags
            .keys()
            .filter_map(|it| if let Event::Evaluation { decision, .. } = it { Some(*decision) } else { None })
            .collect();
        for (decision, details) in self.graph.decisions.iter().enumerate() {
            let ways = if numbered.contains(&decision) { event::evaluations(&details.conditions) } else { Vec::new() };
            for (condition, verdicts) in details.conditions.iter().map(|it| it.verdicts).enumerate() {
                for value in [false, true] {
                    let ending_here = ways.iter().enumerate().filter(|it| it.1.0.last() == Some(&(condition, value)));
                    let evaluations = ending_here
                        .map(|(index, way)| (way.0.clone(), self.flags(Event::Evaluation { decision, index })));
                    let step = Step::Verdict { decision, condition, value, evaluations: evaluations.collect() };
                    self.at_node(verdicts[usize::from(value)], step);
                }
            }
            if let Some(sharing) = details.sharing.as_ref().filter(|_| details.without_registers.is_none()) {
                self.at([sharing.start], Step::Heading { decision, straight: true });
                for outcome in &details.outcomes {
                    self.at(
                        outcome.shared,
                        Step::SharedArm { decision, flags: self.flags(Event::Reached(outcome.node)) },
                    );
                }
                self.at(sharing.diversions.iter().copied(), Step::Heading { decision, straight: false });
            }
        }
    }

    fn loops(&mut self) {
        for (of, details) in self.graph.loops.iter().enumerate().filter(|it| it.1.without_registers.is_none()) {
            let [zero, one, twice] = [0, 1, 2].map(|rounds| self.flags(Event::Rounds { of, rounds }));
            self.at([details.start], Step::StartVisit(of));
            self.at_node(details.body, Step::Round { of, twice });
            self.at(details.ends.iter().chain(&details.jumps_out).copied(), Step::EndVisit { of, fewer: [zero, one] });
        }
    }

    fn accesses(&mut self) {
        let graph = self.graph;
        let mut reads: Vec<_> = self.flags.iter().map(|(event, flags)| (*event, flags.clone())).collect();
        reads.retain(|it| matches!(it.0, Event::Read { .. }));
        for (id, holder) in graph.holders.iter().enumerate() {
            let holds = |access: &usize| graph.accesses[*access].holder.index() == id;
            for (event, flags) in &reads {
                let &Event::Read { at, definition, verdict } = event else { continue };
                let node = match (holder.kind, verdict) {
                    _ if !holds(&at) => continue,
                    (HolderKind::Condition { verdicts, .. }, Some(value)) => verdicts[usize::from(value)],
                    _ => holder.node,
                };
                self.at_node(
                    node,
                    Step::Read { variable: graph.accesses[at].variable.index(), definition, flags: flags.clone() },
                );
            }
            for access in holder.accesses.clone().filter(holds).filter(|&it| graph.accesses[it].kind != AccessKind::Use)
            {
                let step = Step::Write { variable: graph.accesses[access].variable.index(), access };
                self.at(crate::probes::points_for_write(graph, access), step);
            }
        }
    }
}

/// Replays one process's trace of one file.
pub struct Replay<'s> {
    script: &'s Script,
    /// By the function's first flag and the call's number.
    calls: FxHashMap<(u32, u32), Call>,
}

#[derive(Default)]
struct Call {
    verdicts: FxHashMap<usize, Verdicts>,
    heading_straight: FxHashMap<usize, bool>,
    rounds: FxHashMap<usize, usize>,
    last_writes: FxHashMap<usize, usize>,
}

impl<'s> Replay<'s> {
    pub fn new(script: &'s Script) -> Self {
        Self { script, calls: FxHashMap::default() }
    }

    /// Takes the next entry of the trace, and gives the flags of the facts that it shows.
    pub fn advance(&mut self, call: u32, point: u32) -> Vec<u32> {
        let Some((function, steps)) = self.script.0.get(&point) else { return Vec::new() };
        let call = self.calls.entry((*function, call)).or_default();
        steps.iter().filter_map(|step| call.take(step)).flatten().copied().collect()
    }
}

impl Call {
    fn take<'s>(&mut self, step: &'s Step) -> Option<&'s Vec<u32>> {
        match step {
            Step::Raise(flags) => Some(flags),
            Step::Verdict { decision, condition, value, evaluations } => {
                let so_far = self.verdicts.entry(*decision).or_default();
                so_far.retain(|earlier| earlier.0 < *condition);
                so_far.push((*condition, *value));
                evaluations.iter().find(|it| it.0 == *so_far).map(|it| &it.1)
            }
            Step::Heading { decision, straight } => self.heading_straight.insert(*decision, *straight).and(None),
            Step::SharedArm { decision, flags } => self.heading_straight.get(decision)?.then_some(flags),
            Step::StartVisit(of) => self.rounds.insert(*of, 0).and(None),
            Step::Round { of, twice } => {
                let rounds = self.rounds.entry(*of).or_default();
                *rounds += 1;
                (*rounds >= 2).then_some(twice)
            }
            Step::EndVisit { of, fewer } => fewer.get(self.rounds.get(of).copied().unwrap_or(0)),
            Step::Write { variable, access } => self.last_writes.insert(*variable, *access).and(None),
            Step::Read { variable, definition, flags } => {
                (self.last_writes.get(variable)? == definition).then_some(flags)
            }
        }
    }
}
