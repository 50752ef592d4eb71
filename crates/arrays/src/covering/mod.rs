//! Covering arrays: a start that is built greedily or by algebra, and a search that takes rows out of it.

mod combinations;
mod greedy;
mod ledger;
mod rules;
mod search;

use anyhow::Result;
use fastrand::Rng;
use fixedbitset::FixedBitSet;

use crate::{Cell, Row, Solver, Space, UNKNOWN, Value, algebra};
use combinations::Combinations;
pub use combinations::subsets;
use rules::Rules;
use search::Search;

/// The work that may go into losing one row, for each combination. A unit of work is a few nanoseconds.
const PATIENCE_PER_COMBINATION: u64 = 12_000;
const MOST_PATIENCE: u64 = 400_000_000;
/// The whole search may take this many times its patience.
const ROUNDS: u64 = 2;
/// Each start gets this share of the patience to show what it can do.
const TRIAL_SHARE: u64 = 8;

#[derive(Clone, Copy)]
pub struct Problem<'p> {
    pub space: &'p Space,
    /// Each combination of values of each of these sets of columns must be in some row, if the space allows it.
    pub sets: &'p [Vec<usize>],
    /// Rows that exist already. What they hold isn't needed again. They may have [`UNKNOWN`] cells.
    pub existing: &'p [Row],
    /// Each must be part of a row. They come first, in this order, without those that the space rules out.
    pub seeds: &'p [Vec<Cell>],
    /// How much each value of each column is preferred where any would do. Empty if none is.
    pub weights: &'p [Vec<u32>],
    pub random_seed: u64,
    /// Multiplies the work that the search may do.
    pub effort: f64,
}

/// What the steps of one solution share.
struct Context<'p> {
    combinations: &'p Combinations<'p>,
    /// The combinations that the new rows must have.
    wanted: FixedBitSet,
    seeds: Vec<Vec<Cell>>,
    rules: Rules<'p>,
    solver: Solver,
    random: Rng,
    work: u64,
}

impl Problem<'_> {
    /// The rows to add to the existing ones.
    pub fn solve(&self) -> Result<Vec<Row>> {
        let combinations = Combinations::new(&self.space.sizes, self.sets)?;
        let mut context = Context {
            combinations: &combinations,
            wanted: self.open(&combinations),
            seeds: Vec::new(),
            rules: Rules::new(self.space),
            solver: Solver::new(self.space),
            random: Rng::with_seed(self.random_seed),
            work: 0,
        };
        let greedy = context.greedy_start(self.seeds)?;
        let fewest = context.fewest_rows();
        let mut rows = if greedy.len() > fewest { self.shrink(&mut context, greedy, fewest)? } else { greedy };
        if !self.weights.is_empty() {
            rows = context.weighted(&rows, self.weights);
        }
        rows[context.seeds.len()..].sort();
        Ok(rows)
    }

    /// How many combinations the existing rows have.
    pub fn covered(&self) -> Result<usize> {
        Ok(self.open(&Combinations::new(&self.space.sizes, self.sets)?).count_zeroes(..))
    }

    /// The combinations that the space allows and the existing rows lack.
    pub fn missing(&self) -> Result<Vec<Vec<Cell>>> {
        let combinations = Combinations::new(&self.space.sizes, self.sets)?;
        let (open, mut solver, mut missing) = (self.open(&combinations), Solver::new(self.space), Vec::new());
        for cells in open.ones().map(|it| combinations.cells(it)) {
            if solver.complete(&cells)?.is_some() {
                missing.push(cells);
            }
        }
        Ok(missing)
    }

    fn open(&self, combinations: &Combinations) -> FixedBitSet {
        let mut open = FixedBitSet::with_capacity(combinations.len());
        open.insert_range(..);
        for row in self.existing {
            let whole: Row = row.iter().map(|&it| if it == UNKNOWN { 0 } else { it }).collect();
            let known = combinations.of_row(&whole).filter(|it| it.0.iter().all(|&column| row[column] != UNKNOWN));
            known.for_each(|it| open.remove(it.1));
        }
        open
    }

    fn shrink(&self, context: &mut Context, greedy: Vec<Row>, fewest: usize) -> Result<Vec<Row>> {
        let patience = (context.wanted.count_ones(..) as u64 * PATIENCE_PER_COMBINATION).min(MOST_PATIENCE);
        let patience = (patience as f64 * self.effort) as u64;
        let mut sizes = self.space.sizes.clone();
        (0..sizes.len()).filter(|&it| context.combinations.links(it).len() == 0).for_each(|it| sizes[it] = 1);
        let built = algebra::covering_array(&sizes, context.combinations.width, greedy.len(), &mut context.random);
        let built = built.filter(|_| context.seeds.is_empty()).map(|rows| context.adapted(rows)).transpose()?;
        let mut best: Option<Search> = None;
        for start in built.into_iter().chain([greedy]) {
            if best.as_ref().is_none_or(|it| it.best.len() > fewest) {
                let mut search = Search::new(context, start);
                search.run(context, fewest, patience, patience / TRIAL_SHARE)?;
                best = best.filter(|it| it.best.len() < search.best.len()).or(Some(search));
            }
        }
        let mut best = best.expect("there is always a greedy start");
        best.run(context, fewest, patience, patience * ROUNDS)?;
        Ok(best.best)
    }
}

impl Context<'_> {
    fn work(&self) -> u64 {
        self.work + self.solver.work()
    }

    /// No array can have fewer.
    fn fewest_rows(&self) -> usize {
        let all = self.combinations;
        let most_in_a_set = (0..all.sets.len()).map(|it| self.wanted.count_ones(all.numbers(it))).max().unwrap_or(0);
        let (columns, varying) = (all.sizes.len(), all.sizes.iter().filter(|&&size| size > 1).count());
        let is_pairwise = all.sets.iter().all(|it| it.len() == 2) && all.sets.len() == columns * (columns - 1) / 2;
        let if_binary =
            if is_pairwise && varying > 1 && self.wanted.is_full() { algebra::binary_pairs(varying).len() } else { 0 };
        most_in_a_set.max(if_binary).max(self.seeds.len())
    }

    fn greedy_start(&mut self, seeds: &[Vec<Cell>]) -> Result<Vec<Row>> {
        let (mut rows, mut open) = (Vec::new(), self.wanted.clone());
        for seed in seeds {
            if let Some(row) = self.best_row(seed, &open)? {
                self.close(&row, &mut open);
                rows.push(row);
                self.seeds.push(seed.clone());
            }
        }
        self.finish(&mut rows, &mut open)?;
        Ok(rows)
    }

    /// Makes a complete array of one that was built with no constraints, and with values that some columns lack.
    fn adapted(&mut self, mut rows: Vec<Row>) -> Result<Vec<Row>> {
        let mut open = self.wanted.clone();
        for row in &mut rows {
            for (value, &size) in row.iter_mut().zip(self.combinations.sizes).filter(|it| *it.0 as usize >= *it.1) {
                *value = self.random.usize(..size) as Value;
            }
            *row = self.solver.nearest(&[], &[], row)?.expect("the greedy start found rows");
            self.close(row, &mut open);
        }
        self.finish(&mut rows, &mut open)?;
        Ok(rows)
    }

    /// Draws a value by weight for each cell that no combination needs.
    fn weighted(&mut self, rows: &[Row], weights: &[Vec<u32>]) -> Vec<Row> {
        let mut ledger = ledger::Ledger::new(self.combinations, &self.wanted, rows);
        for (column, weights) in weights.iter().enumerate().filter(|it| it.1.iter().any(|&weight| weight != it.1[0])) {
            let total: u64 = weights.iter().copied().map(u64::from).sum();
            // A cell that gives up a light value can leave another as its only holder, so the lightest go first.
            let mut order: Vec<usize> = (0..rows.len()).collect();
            order.sort_by_key(|&row| weights[ledger.row(row)[column] as usize]);
            for row in order {
                let is_seeded = self.seeds.get(row).is_some_and(|seed| seed.iter().any(|it| it.0 == column));
                if ledger.worths(row)[column] > 0 || is_seeded {
                    continue;
                }
                let (drawn, mut sum, mut values) = (self.random.u64(..total), 0, ledger.row(row).to_vec());
                let reaches = |weight: &u32| {
                    sum += u64::from(*weight);
                    sum > drawn
                };
                values[column] = weights.iter().position(reaches).unwrap_or(0) as Value;
                if values != ledger.row(row) && self.rules.allow(&values, column) {
                    ledger.set(row, column, values[column]);
                }
            }
        }
        ledger.rows()
    }
}
