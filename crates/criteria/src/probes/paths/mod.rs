//! Probes for the path criteria. They follow a call's trace as it is made, so none of it is kept.
//!
//! A [`Machine`] tells which stretches a call runs along. [`Counting`] gives its vector, for a basis.

mod machine;
mod sight;

use glasstest_model::{Flag, FunctionPlan, Op, Point, Register, Table};

use super::Placed;
use crate::checklist::Fact;
pub use machine::Machine;
pub use sight::{Obstacle, Seen, Sight};

#[derive(Default)]
pub struct PathProbes {
    /// Each with the fact for each of its stretches.
    pub machines: Vec<(Machine, Vec<Fact>)>,
    pub counting: Option<Counting>,
}

/// The first counter says whether the call is on its way out. Each other counts an outcome.
pub struct Counting {
    pub outcomes: Vec<Point>,
    /// The last points before the exit.
    pub finishes: Vec<Point>,
    /// Where a `finally` is last, tells whether it was entered on the way to the exit.
    pub machine: Option<Machine>,
    /// For each counter, the fact that it varies independently.
    pub facts: Vec<Fact>,
}

impl PathProbes {
    /// Adds to the other criteria's probes. Gives the flag that comes with the counts.
    pub fn place(self, placed: &mut Placed, first_flag: u32) -> Option<u32> {
        for (machine, facts) in self.machines {
            let (state, flags) = (follow(&machine, &mut placed.plan), placed.flags);
            machine.marks.iter().for_each(|&at| add(&mut placed.plan, at, Op::MarkAt(Flag(first_flag + flags), state)));
            for (fact, states) in facts.into_iter().zip(machine.completed_in) {
                placed.facts[fact.index()] = states.into_iter().map(|state| flags + state).collect();
            }
            placed.flags += machine.states;
        }
        let (counting, flag) = (self.counting?, placed.flags);
        counting.facts.iter().zip(flag + 1..).for_each(|(fact, flag)| placed.facts[fact.index()] = [flag][..].into());
        placed.flags += 1 + counting.facts.len() as u32;
        count(counting, Flag(first_flag + flag), &mut placed.plan);
        Some(flag)
    }
}

fn add(plan: &mut FunctionPlan, point: Point, op: Op) {
    plan.probes.entry(point).or_default().push(op);
}

fn look_up(plan: &mut FunctionPlan, point: Point, to: Register, from: Register, table: &Table) {
    let mut values = table.values.iter().chain(&table.otherwise);
    let first = values.next().copied().unwrap_or(0);
    if values.all(|&it| it == first) {
        return add(plan, point, Op::Set(to, first));
    }
    plan.tables.push(table.clone());
    add(plan, point, Op::LookUp { to, from, table: plan.tables.len() as u32 - 1 });
}

/// Gives the register that holds the state.
fn follow(machine: &Machine, plan: &mut FunctionPlan) -> Register {
    let first = plan.registers;
    plan.registers += machine.registers;
    for register in 0..machine.registers {
        add(plan, Point::Entry, Op::Set(Register(first + register), if register == 0 { machine.initial } else { 0 }));
    }
    for step in &machine.steps {
        look_up(plan, step.point, Register(first + step.to), Register(first + step.from), &step.table);
    }
    Register(first)
}

fn count(counting: Counting, flag: Flag, plan: &mut FunctionPlan) {
    let state = counting.machine.as_ref().map(|machine| (machine, follow(machine, plan)));
    plan.counters = plan.registers..plan.registers + 1 + counting.outcomes.len() as u32;
    plan.registers = plan.counters.end;
    let leaving = Register(plan.counters.start);
    for counter in plan.counters.clone().map(Register) {
        add(plan, Point::Entry, Op::Set(counter, u32::from(counter == leaving)));
    }
    for (point, counter) in counting.outcomes.into_iter().zip(leaving.0 + 1..) {
        add(plan, point, Op::Add(Register(counter), 1));
    }
    for point in counting.finishes {
        if let Some((machine, state)) = state {
            look_up(plan, point, leaving, state, &machine.is_final);
        }
        add(plan, point, Op::Finish(flag));
    }
}
