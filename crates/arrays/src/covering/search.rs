//! Shrinks a complete array: takes out the row that is needed least, and changes cells until nothing is missing again.
//!
//! Each step puts one missing combination into the row where that does least harm. A combination gains weight each time it
//! has to be put back, so the search comes to protect those that are hard to hold.

use anyhow::Result;

use super::Context;
use super::ledger::Ledger;
use crate::{Cell, Row, Value, has_cells};

/// A changed cell stays as it is for a number of steps in this range, so that the next step can't just undo it.
const FROZEN_STEPS: std::ops::Range<u64> = 2..5;

pub struct Search<'p> {
    ledger: Ledger<'p>,
    /// The smallest complete array so far.
    pub best: Vec<Row>,
    /// For each cell, the step from which it may change again. That never comes for the cells of seeds.
    thaws: Vec<u64>,
    step: u64,
    /// Space for one step, kept to spare allocations.
    target: Vec<Cell>,
    related: Vec<usize>,
    trial: Row,
    changed: Vec<usize>,
    choice: Vec<Cell>,
}

impl<'p> Search<'p> {
    /// The first rows hold the seeds.
    pub fn new(context: &Context<'p>, rows: Vec<Row>) -> Self {
        let ledger = Ledger::new(context.combinations, &context.wanted, &rows);
        let mut thaws = vec![0; ledger.place(rows.len(), 0)];
        for (row, seed) in context.seeds.iter().enumerate() {
            seed.iter().for_each(|it| thaws[ledger.place(row, it.0)] = u64::MAX);
        }
        let (target, related, trial, changed, choice) = Default::default();
        Self { ledger, best: rows, thaws, step: 0, target, related, trial, changed, choice }
    }

    /// Goes on until there are only `fewest` rows, `patience` has gone by since the last success, or `budget` is spent.
    pub fn run(&mut self, context: &mut Context<'p>, fewest: usize, patience: u64, budget: u64) -> Result<()> {
        let (end, mut last_success) = (context.work() + budget, context.work());
        loop {
            if self.ledger.missing_count() == 0 {
                let worth = |row: &usize| self.ledger.worths(*row).iter().sum::<i64>();
                let least = self.ledger.live[context.seeds.len()..].iter().copied().rev().min_by_key(worth);
                let is_spent = context.work() >= end;
                context.work += self.thaws.len() as u64;
                let least = least.filter(|row| self.ledger.live.len() > fewest && (!is_spent || worth(row) == 0));
                self.best = self.ledger.rows();
                last_success = context.work();
                let Some(least) = least else { return Ok(()) };
                self.ledger.remove(least);
            } else if context.work() >= end.min(last_success + patience) {
                return Ok(());
            } else {
                self.step(context)?;
            }
        }
    }

    fn step(&mut self, context: &mut Context<'p>) -> Result<()> {
        self.step += 1;
        let missing = self.ledger.missing_count();
        let picked = context.random.usize(..missing);
        self.ledger.stress(picked);
        self.target.clear();
        self.target.extend(self.ledger.missing(picked).0);
        self.target.dedup();
        self.related.clear();
        let shares_a_cell = |index: &usize| self.ledger.missing(*index).0.iter().any(|it| self.target.contains(it));
        self.related.extend((0..missing).filter(shares_a_cell));
        context.work += (20 + missing * self.target.len()) as u64;
        let row = match self.best_move(context) {
            Some(row) => Some(row),
            None => self.solved_move(context)?,
        };
        let Some(row) = row else { return Ok(()) };
        for &(column, value) in &self.choice {
            self.ledger.set(row, column, value);
            self.thaws[self.ledger.place(row, column)] = self.step + context.random.u64(FROZEN_STEPS);
            context.work += (context.combinations.links(column).len() * (2 + context.combinations.width)) as u64;
        }
        Ok(())
    }

    /// The row that takes the target best. The cells to change in it are left in `choice`.
    fn best_move(&mut self, context: &mut Context<'p>) -> Option<usize> {
        let is_constrained = self.target.iter().any(|it| context.rules.mention(it.0));
        let most_gain: i64 = self.related.iter().map(|&it| self.ledger.missing(it).1).sum();
        let (count, mut best, mut best_score) = (self.ledger.live.len(), None, i64::MIN);
        context.work += (count * self.target.len()) as u64;
        'rows: for position in super::rules::around(context.random.usize(..count), count) {
            let row = self.ledger.live[position];
            let (values, worths, start) = (self.ledger.row(row), self.ledger.worths(row), self.ledger.place(row, 0));
            let mut loss = 0;
            for &(column, _) in self.target.iter().filter(|it| values[it.0] != it.1) {
                if self.thaws[start + column] > self.step {
                    continue 'rows;
                }
                loss += worths[column];
            }
            if most_gain - loss <= best_score {
                continue;
            }
            self.trial.clear();
            self.trial.extend(values);
            self.changed.clear();
            for &(column, value) in self.target.iter().filter(|it| values[it.0] != it.1) {
                self.trial[column] = value;
                self.changed.push(column);
            }
            context.work += (8 + values.len() / 8 + self.related.len() * 2) as u64;
            let mut score = self.gain(&self.trial) - loss;
            if is_constrained && score > best_score {
                let is_free =
                    |column| self.thaws[start + column] <= self.step && self.target.iter().all(|it| it.0 != column);
                let Context { rules, random, work, .. } = context;
                if !rules.repair(&mut self.trial, &mut self.changed, is_free, random, work) {
                    continue;
                }
                score = self.gain(&self.trial) - self.changed.iter().map(|&it| worths[it]).sum::<i64>();
            }
            if score > best_score {
                (best, best_score) = (Some(row), score);
                self.choice.clear();
                self.choice.extend(self.changed.iter().map(|&column| (column, self.trial[column])));
            }
        }
        best
    }

    #[inline]
    fn gain(&self, row: &[Value]) -> i64 {
        let related = self.related.iter().map(|&it| self.ledger.missing(it));
        related.filter(|it| has_cells(row, it.0)).map(|it| it.1).sum()
    }

    /// When no row takes the target with a few changes, the solver makes room for it in any one.
    fn solved_move(&mut self, context: &mut Context<'p>) -> Result<Option<usize>> {
        let row = self.ledger.live[context.random.usize(..self.ledger.live.len())];
        let (values, seed) = (self.ledger.row(row), context.seeds.get(row).map_or(&[][..], Vec::as_slice));
        if seed.iter().any(|fixed| self.target.iter().any(|it| it.0 == fixed.0 && it.1 != fixed.1)) {
            return Ok(None);
        }
        let Some(solved) = context.solver.nearest(&[seed, &self.target].concat(), &[], values)? else {
            return Ok(None);
        };
        self.choice = solved.into_iter().enumerate().filter(|it| values[it.0] != it.1).collect();
        Ok(Some(row))
    }
}
