//! Combines the values of parameters: first the valid ones, and then one invalid value at a time, so that none hides another.

mod groups;

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use glasstest_arrays::{Cell, Formula, Problem, Row, Solver, Space, UNKNOWN, Value, orthogonal_array};

use crate::Options;
use crate::constraints::{Blame, Constraint};
use crate::input::Input;
pub use groups::{Group, Hierarchy};

const MOST_ORTHOGONAL_ROWS: usize = 100_000;

#[derive(Default)]
pub struct Plan {
    pub space: Space,
    /// For each column, whether each value is valid. At least one is.
    pub validity: Vec<Vec<bool>>,
    /// The sets of columns whose combinations are wanted.
    pub sets: Vec<Vec<usize>>,
    /// Whether an invalid value is combined like the others. If not, one test of it is enough.
    pub combines_invalid: bool,
    pub hierarchy: Option<Hierarchy>,
    /// Empty if no value is preferred.
    pub weights: Vec<Vec<u32>>,
    /// Each must be possible.
    pub seeds: Vec<Vec<Cell>>,
    /// With `--measure`, the tests that exist. None has two invalid values.
    pub existing: Option<Vec<Row>>,
}

pub struct Combined {
    /// Without the existing ones.
    pub rows: Vec<Row>,
    /// How many combinations are possible.
    pub total: usize,
    /// Those that the existing tests miss.
    pub missing: Vec<Vec<Cell>>,
}

impl Plan {
    pub fn invalid_column(&self, row: &[Value]) -> Option<usize> {
        (0..row.len()).find(|&column| row[column] != UNKNOWN && !self.validity[column][row[column] as usize])
    }

    /// For each column that has invalid values: it has one of those.
    fn invalid_cells(&self) -> Vec<Formula> {
        let columns = self.validity.iter().enumerate().filter(|it| it.1.contains(&false));
        columns.map(|(column, valid)| Formula::among(column, (0..valid.len()).filter(|&it| !valid[it]))).collect()
    }

    /// Finds the parts of rows that no test can have.
    pub fn solver(&self) -> Solver {
        Solver::new(&self.space.and(Formula::AtMostOne(self.invalid_cells())))
    }

    /// Fails if there is no valid test. Gives each value that is in no test, with what rules it out.
    pub fn impossible_values(&self, input: &Input, constraints: &[Constraint]) -> Result<Vec<(Cell, String)>> {
        let (sizes, invalid) = (self.space.sizes.clone(), self.invalid_cells());
        let given = Space { sizes, constraints: vec![Formula::AtMostOne(invalid.clone())] };
        let (mut blame, mut solver, mut found) = (Blame::new(input, &given, constraints), self.solver(), Vec::new());
        blame.check(&!Formula::Any(invalid))?;
        for column in Formula::All(self.space.constraints.clone()).columns() {
            for value in 0..given.sizes[column] as Value {
                if solver.complete(&[(column, value)])?.is_none() {
                    found.extend(blame.against(&Formula::is(column, value))?.map(|why| ((column, value), why)));
                }
            }
        }
        Ok(found)
    }

    pub fn solve(&self, options: &Options) -> Result<Combined> {
        let valid = Valid::of(self);
        let existing = self.existing.as_deref().unwrap_or_default();
        let valid_existing: Vec<Row> = existing.iter().filter_map(|it| valid.narrow_row(it)).collect();
        let (mut solver, mut valid_seeds, mut other_seeds) = (Solver::new(&valid.space), Vec::new(), Vec::new());
        for seed in &self.seeds {
            match seed.iter().map(|&it| valid.narrow(it)).collect::<Option<Vec<Cell>>>() {
                Some(narrow) if solver.complete(&narrow)?.is_some() => valid_seeds.push(narrow),
                _ => other_seeds.push(seed.clone()),
            }
        }
        let first = Problem {
            space: &valid.space,
            sets: &self.sets,
            existing: &valid_existing,
            seeds: &valid_seeds,
            weights: &valid.weights,
            random_seed: options.randomize.unwrap_or(0),
            effort: options.effort,
        };
        let rows = if options.orthogonal { self.orthogonal(&valid.space.sizes)? } else { self.rows(&first)? };
        let mut rows: Vec<Row> =
            rows.iter().map(|row| row.iter().copied().enumerate().map(|it| valid.widen(it).1).collect()).collect();
        let mut missing = self.missing(&first)?;
        missing.iter_mut().flatten().for_each(|cell| *cell = valid.widen(*cell));

        let (invalid, before) = (self.invalid_cells(), [existing, &rows].concat());
        if !self.combines_invalid {
            for (cell, row) in self.lone_invalid_rows(&before)? {
                missing.extend(self.existing.as_ref().map(|_| vec![cell]));
                rows.push(row);
            }
        } else if !invalid.is_empty() {
            let space = self.space.and(Formula::AtMostOne(invalid.clone())).and(Formula::Any(invalid));
            let (seeds, weights) = (&other_seeds, &self.weights);
            let second = Problem { space: &space, existing: &before, seeds, weights, ..first };
            missing.extend(self.missing(&second)?);
            rows.extend(self.rows(&second)?);
        }
        Ok(Combined { total: self.count(&[existing, &rows].concat(), first)?, rows, missing })
    }

    /// A row for each invalid value that none has yet. Its other values are the first valid ones, where they can be.
    fn lone_invalid_rows(&self, before: &[Row]) -> Result<Vec<(Cell, Row)>> {
        let met: BTreeSet<Cell> =
            before.iter().filter_map(|row| self.invalid_column(row).map(|it| (it, row[it]))).collect();
        let first_valid = |valid: &Vec<bool>| valid.iter().position(|it| *it).unwrap_or(0) as Value;
        let (usual, mut solver, mut rows) =
            (self.validity.iter().map(first_valid).collect::<Row>(), self.solver(), Vec::new());
        for (column, valid) in self.validity.iter().enumerate() {
            let cells = (0..valid.len()).filter(|&it| !valid[it]).map(|it| (column, it as Value));
            for cell in cells.filter(|it| !met.contains(it)) {
                rows.extend(solver.nearest(&[cell], &[], &usual)?.map(|row| (cell, row)));
            }
        }
        Ok(rows)
    }

    /// The combinations that matter in a complete set of rows.
    fn count(&self, rows: &[Row], like: Problem) -> Result<usize> {
        let counts = |row: &&Row| self.combines_invalid || self.invalid_column(row).is_none();
        let existing: Vec<Row> = rows.iter().filter(counts).cloned().collect();
        let alone =
            rows.iter().filter(|row| !counts(row)).filter_map(|row| self.invalid_column(row).map(|it| (it, row[it])));
        let combined = Problem { space: &self.space, existing: &existing, ..like }.covered()?;
        Ok(combined + alone.collect::<BTreeSet<Cell>>().len())
    }

    /// Tests that are added to existing ones are as few as can be, so they don't keep to the rows of sub-models.
    fn rows(&self, problem: &Problem) -> Result<Vec<Row>> {
        match &self.hierarchy {
            Some(hierarchy) if self.existing.is_none() => hierarchy.solve(problem),
            _ => problem.solve(),
        }
    }

    fn missing(&self, problem: &Problem) -> Result<Vec<Vec<Cell>>> {
        if self.existing.is_some() { problem.missing() } else { Ok(Vec::new()) }
    }

    fn orthogonal(&self, sizes: &[usize]) -> Result<Vec<Row>> {
        let obstacles = [
            (!self.space.constraints.is_empty(), "constraints"),
            (self.hierarchy.is_some(), "sub-models"),
            (!self.seeds.is_empty(), "seed rows"),
        ];
        let obstacle = obstacles.iter().find(|it| it.0).map_or("", |it| it.1);
        ensure!(obstacle.is_empty(), "an orthogonal array can't have {obstacle}; leave out --orthogonal, or those");
        let strength = self.sets.iter().map(Vec::len).max().unwrap_or(1);
        orthogonal_array(sizes, strength, MOST_ORTHOGONAL_ROWS).with_context(|| {
            format!(
                "glasstest knows no orthogonal array of up to {MOST_ORTHOGONAL_ROWS} rows for these numbers of values; \
                 leave out --orthogonal to get a covering array"
            )
        })
    }
}

/// The space of only the valid values, which are numbered afresh so that constructions fit it.
struct Valid {
    space: Space,
    weights: Vec<Vec<u32>>,
    /// For each column, the plan's numbers of those values.
    kept: Vec<Vec<Value>>,
}

impl Valid {
    fn of(plan: &Plan) -> Self {
        let kept = |valid: &Vec<bool>| (0..valid.len() as Value).filter(|&it| valid[it as usize]).collect();
        let kept: Vec<Vec<Value>> = plan.validity.iter().map(kept).collect();
        let leaf = |column: usize, has: &dyn Fn(Value) -> bool| {
            Formula::among(column, (0..kept[column].len()).filter(|&it| has(kept[column][it])))
        };
        let constraints = plan.space.constraints.iter().map(|it| it.rewritten(&leaf)).collect();
        let weights =
            plan.weights.iter().zip(&kept).map(|(all, kept)| kept.iter().map(|&it| all[it as usize]).collect());
        let space = Space { sizes: kept.iter().map(Vec::len).collect(), constraints };
        Self { space, weights: weights.collect(), kept }
    }

    fn narrow(&self, (column, value): Cell) -> Option<Cell> {
        let narrow = if value == UNKNOWN { UNKNOWN } else { self.kept[column].binary_search(&value).ok()? as Value };
        Some((column, narrow))
    }

    fn narrow_row(&self, row: &[Value]) -> Option<Row> {
        row.iter().copied().enumerate().map(|it| Some(self.narrow(it)?.1)).collect()
    }

    fn widen(&self, (column, value): Cell) -> Cell {
        (column, self.kept[column][value as usize])
    }
}
