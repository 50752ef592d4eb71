//! Keeps a row within the constraints as its cells change.

use fastrand::Rng;

use crate::{Formula, Space, Value};

/// A repair that needs more changes than this is left to the solver.
const LONGEST_REPAIR: usize = 6;

pub struct Rules<'s> {
    sizes: &'s [usize],
    /// Each constraint with its columns. A conjunction counts as its parts.
    rules: Vec<(&'s Formula, Vec<usize>)>,
    of_column: Vec<Vec<usize>>,
}

impl<'s> Rules<'s> {
    pub fn new(space: &'s Space) -> Self {
        let (mut rules, mut of_column) = (Vec::new(), vec![Vec::new(); space.sizes.len()]);
        let mut pending: Vec<&Formula> = space.constraints.iter().collect();
        while let Some(formula) = pending.pop() {
            if let Formula::All(parts) = formula {
                pending.extend(parts);
            } else {
                let columns = formula.columns();
                columns.iter().for_each(|&it| of_column[it].push(rules.len()));
                rules.push((formula, columns));
            }
        }
        Self { sizes: &space.sizes, rules, of_column }
    }

    pub fn mention(&self, column: usize) -> bool {
        !self.of_column[column].is_empty()
    }

    /// Whether the constraints that mention the column hold.
    pub fn allow(&self, row: &[Value], column: usize) -> bool {
        self.of_column[column].iter().all(|&it| self.rules[it].0.holds(row))
    }

    /// Whether the known columns by themselves break a constraint that mentions this one.
    pub fn rule_out(&self, row: &[Value], is_known: &[bool], column: usize) -> bool {
        self.of_column[column].iter().any(|&it| self.rules[it].0.verdict(row, is_known) == Some(false))
    }

    /// Tries to mend a row that was allowed before the columns in `changed` were set, by changing some for which `is_free`
    /// holds. They are added to `changed`, also when it fails.
    pub fn repair(
        &self,
        row: &mut [Value],
        changed: &mut Vec<usize>,
        is_free: impl Fn(usize) -> bool,
        random: &mut Rng,
        work: &mut u64,
    ) -> bool {
        let (most, mut checked) = (changed.len() + LONGEST_REPAIR, 0);
        while let Some(&column) = changed.get(checked) {
            for (formula, columns) in self.of_column[column].iter().map(|&it| &self.rules[it]) {
                let mut holds = |row: &[Value]| {
                    *work += 4 + 2 * columns.len() as u64;
                    formula.holds(row)
                };
                if holds(row) {
                    continue;
                }
                let order = around(random.usize(..columns.len()), columns.len());
                let mut mends = |column: usize| {
                    let (before, size) = (row[column], self.sizes[column]);
                    let found = around(random.usize(..size), size).any(|value| {
                        row[column] = value as Value;
                        holds(row)
                    });
                    if !found {
                        row[column] = before;
                    }
                    found
                };
                match order.map(|it| columns[it]).find(|it| !changed.contains(it) && is_free(*it) && mends(*it)) {
                    Some(column) => changed.push(column),
                    None => return false,
                }
                if changed.len() > most {
                    return false;
                }
            }
            checked += 1;
        }
        true
    }
}

/// Every number below `count`, from `start` round.
pub fn around(start: usize, count: usize) -> impl Iterator<Item = usize> {
    (start..count).chain(0..start)
}
