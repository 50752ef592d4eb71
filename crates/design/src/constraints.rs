//! Says which constraints contradict one another, and which keep a value out of every test.

use anyhow::Result;
use glasstest_arrays::{Fact, Formula, Solver, Space};

use crate::input::Input;
use crate::suite::listed;

pub struct Constraint {
    pub formula: Formula,
    pub offset: usize,
}

pub fn space(sizes: Vec<usize>, constraints: &[Constraint]) -> Space {
    Space { sizes, constraints: constraints.iter().map(|it| it.formula.clone()).collect() }
}

pub struct Blame<'m> {
    input: &'m Input,
    constraints: &'m [Constraint],
    solver: Solver,
    facts: Vec<Fact>,
}

impl<'m> Blame<'m> {
    /// `given` holds in any case, and is never blamed.
    pub fn new(input: &'m Input, given: &Space, constraints: &'m [Constraint]) -> Self {
        let mut solver = Solver::new(given);
        let facts = constraints.iter().map(|it| solver.fact(&it.formula)).collect();
        Self { input, constraints, solver, facts }
    }

    /// Fails unless the constraints allow some row of which `usable` is true.
    pub fn check(&mut self, usable: &Formula) -> Result<()> {
        let Some(blamed) = self.blamed(usable)? else { return Ok(()) };
        let message = match blamed.len() {
            1 => "no valid test can meet this constraint; correct or remove it".to_string(),
            _ => format!("{} contradict one another, so there is no valid test; correct one", self.named(&blamed)),
        };
        Err(self.input.error(blamed.last().map_or(0, |&it| self.constraints[it].offset), message))
    }

    /// The words for what rules it out, if it is ruled out.
    pub fn against(&mut self, wanted: &Formula) -> Result<Option<String>> {
        Ok(self.blamed(wanted)?.map(|it| self.named(&it)))
    }

    fn blamed(&mut self, wanted: &Formula) -> Result<Option<Vec<usize>>> {
        let wanted = self.solver.fact(wanted);
        self.solver.contradiction(&[wanted], &self.facts)
    }

    fn named(&self, blamed: &[usize]) -> String {
        let mut lines: Vec<u32> = blamed.iter().map(|&it| self.input.line(self.constraints[it].offset)).collect();
        lines.sort_unstable();
        lines.dedup();
        match (blamed.len(), lines.len()) {
            (0, _) => "the model's definitions".into(),
            (1, _) => format!("the constraint on line {}", lines[0]),
            (_, 1) => format!("the constraints on line {}", lines[0]),
            _ => format!("the constraints on lines {}", listed(lines)),
        }
    }
}
