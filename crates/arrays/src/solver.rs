//! Finds rows that the constraints allow, with a SAT solver.

use anyhow::{Result, ensure};
use batsat::{Callbacks, ClauseKind, Lit, SolverInterface, lbool};

use crate::{Cell, Formula, Row, Space, Value};

/// Real models take a few hundred in all. Without a limit, twenty lines could take years.
const MOST_CONFLICTS: u64 = 20_000;

/// A formula that the solver has been told about, and can be asked to make true.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fact(Lit);

impl std::ops::Not for Fact {
    type Output = Self;

    fn not(self) -> Self {
        Self(!self.0)
    }
}

/// Of the current question.
#[derive(Default)]
struct Conflicts(u64);

impl Callbacks for Conflicts {
    fn on_start(&mut self) {
        self.0 = 0;
    }

    fn on_new_clause(&mut self, _: &[Lit], _: ClauseKind) {
        self.0 += 1;
    }

    fn stop(&self) -> bool {
        self.0 > MOST_CONFLICTS
    }
}

pub struct Solver {
    sat: batsat::Solver<Conflicts>,
    sizes: Vec<usize>,
    /// A literal for each value. A column has none until a formula mentions it.
    values: Vec<Vec<Lit>>,
    questions: u64,
}

impl Solver {
    pub fn new(space: &Space) -> Self {
        let mut solver = Self::unconstrained(&space.sizes);
        space.constraints.iter().for_each(|it| solver.require(it));
        solver
    }

    pub fn unconstrained(sizes: &[usize]) -> Self {
        let sat = batsat::Solver::new(Default::default(), Conflicts::default());
        Self { sat, sizes: sizes.to_vec(), values: vec![Vec::new(); sizes.len()], questions: 0 }
    }

    pub fn require(&mut self, formula: &Formula) {
        let literal = self.literal(formula);
        self.clause(vec![literal]);
    }

    pub fn fact(&mut self, formula: &Formula) -> Fact {
        Fact(self.literal(formula))
    }

    /// A row with these cells, if there is one.
    pub fn complete(&mut self, cells: &[Cell]) -> Result<Option<Row>> {
        self.nearest(cells, &[], &[])
    }

    /// A row of which all the facts are true, if there is one.
    pub fn satisfy(&mut self, facts: &[Fact]) -> Result<Option<Row>> {
        self.nearest(&[], facts, &[])
    }

    /// A row with these cells and facts, which keeps much of `wish`, and most firmly its first columns.
    pub fn nearest(&mut self, cells: &[Cell], facts: &[Fact], wish: &[Value]) -> Result<Option<Row>> {
        let mut row = wish.to_vec();
        row.resize(self.sizes.len(), 0);
        cells.iter().for_each(|&(column, value)| row[column] = value);
        let literal = |(column, value): Cell| self.values[column].get(value as usize).copied();
        let mut assumed: Vec<Lit> = facts.iter().map(|it| it.0).collect();
        assumed.extend(cells.iter().copied().filter_map(literal));
        let firm = assumed.len();
        assumed.extend(row[..wish.len()].iter().copied().enumerate().filter_map(literal));
        while !self.solve(&assumed)? {
            let blamed = assumed[firm..].iter().rposition(|it| self.sat.unsat_core_contains_var(it.var()));
            let Some(blamed) = blamed else { return Ok(None) };
            assumed.remove(firm + blamed);
        }
        for (value, literals) in row.iter_mut().zip(&self.values) {
            if let Some(chosen) = literals.iter().position(|&it| self.sat.value_lit(it) == lbool::TRUE) {
                *value = chosen as Value;
            }
        }
        Ok(Some(row))
    }

    /// The positions of some facts that can't all be true along with `given`, though any fewer of them can.
    pub fn contradiction(&mut self, given: &[Fact], facts: &[Fact]) -> Result<Option<Vec<usize>>> {
        let assume = |kept: &[usize]| -> Vec<Lit> {
            given.iter().chain(kept.iter().map(|&it| &facts[it])).map(|it| it.0).collect()
        };
        let mut kept: Vec<usize> = (0..facts.len()).collect();
        if self.solve(&assume(&kept))? {
            return Ok(None);
        }
        kept.retain(|&it| self.sat.unsat_core_contains_var(facts[it].0.var()));
        for position in (0..kept.len()).rev() {
            let without = kept.remove(position);
            if self.solve(&assume(&kept))? {
                kept.insert(position, without);
            }
        }
        Ok(Some(kept))
    }

    /// A measure of the time spent so far, which is the same on every run.
    pub(crate) fn work(&self) -> u64 {
        self.sat.num_propagations() * 8 + self.questions * 64
    }

    fn solve(&mut self, assumed: &[Lit]) -> Result<bool> {
        self.questions += 1;
        let answer = self.sat.solve_limited(assumed);
        ensure!(answer != lbool::UNDEF, "the constraints are too hard to solve; split the model, or simplify them");
        Ok(answer == lbool::TRUE)
    }

    fn literal(&mut self, formula: &Formula) -> Lit {
        let mut each = |parts: &[Formula]| -> Vec<Lit> { parts.iter().map(|it| self.literal(it)).collect() };
        match formula {
            Formula::Among(column, values) => {
                self.introduce(*column);
                self.any(values.ones().map(|value| self.values[*column][value]).collect())
            }
            Formula::Not(inner) => !self.literal(inner),
            Formula::All(parts) => {
                let failures = each(parts).into_iter().map(|it| !it).collect();
                !self.any(failures)
            }
            Formula::Any(parts) => {
                let parts = each(parts);
                self.any(parts)
            }
            Formula::AtMostOne(parts) => {
                let parts = each(parts);
                let repeats = self.with_earlier(&parts).into_iter().map(|(a, b)| !self.any(vec![!a, !b])).collect();
                !self.any(repeats)
            }
        }
    }

    /// Says that the column has exactly one value.
    fn introduce(&mut self, column: usize) {
        if self.values[column].is_empty() {
            let values: Vec<Lit> = (0..self.sizes[column]).map(|_| self.fresh()).collect();
            self.with_earlier(&values).into_iter().for_each(|(value, earlier)| self.clause(vec![!value, !earlier]));
            self.clause(values.clone());
            self.values[column] = values;
        }
    }

    /// Each literal but the first, with one that says whether any before it is true.
    fn with_earlier(&mut self, literals: &[Lit]) -> Vec<(Lit, Lit)> {
        let mut pairs: Vec<(Lit, Lit)> = Vec::new();
        for &literal in literals.iter().skip(1) {
            let earlier = pairs.last().map_or(literals[0], |&(last, before)| self.any(vec![last, before]));
            pairs.push((literal, earlier));
        }
        pairs
    }

    fn any(&mut self, mut parts: Vec<Lit>) -> Lit {
        if let [only] = parts[..] {
            return only;
        }
        let whole = self.fresh();
        parts.iter().for_each(|&part| self.clause(vec![!part, whole]));
        parts.push(!whole);
        self.clause(parts);
        whole
    }

    fn fresh(&mut self) -> Lit {
        Lit::new(self.sat.new_var_default(), true)
    }

    fn clause(&mut self, mut literals: Vec<Lit>) {
        self.sat.add_clause_reuse(&mut literals);
    }
}
