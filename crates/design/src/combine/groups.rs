//! PICT's sub-models. Each group of columns is covered by itself, and its rows then act as the values of one column.

use anyhow::Result;
use glasstest_arrays::{Cell, Formula, Problem, Row, Solver, Space, Value, has_cells, subsets};

pub struct Group {
    pub columns: Vec<usize>,
    pub strength: usize,
}

/// Every column is in a group, and may be in several.
pub struct Hierarchy {
    pub groups: Vec<Group>,
    /// Of the combinations of groups.
    pub strength: usize,
}

/// The different rows of one group.
type Parts = Vec<Vec<Cell>>;

impl Hierarchy {
    /// The sets that are covered in any case: those within a group, and those with each column from another group.
    pub fn sets(&self, columns: usize) -> Result<Vec<Vec<usize>>> {
        let mut sets = subsets(&(0..columns).collect::<Vec<_>>(), self.strength)?;
        sets.retain(|set| self.are_apart(set, &mut Vec::new()));
        for group in &self.groups {
            sets.extend(subsets(&group.columns, group.strength)?);
        }
        sets.sort();
        sets.dedup();
        Ok(sets)
    }

    fn are_apart(&self, columns: &[usize], taken: &mut Vec<usize>) -> bool {
        let Some((column, rest)) = columns.split_first() else { return true };
        (0..self.groups.len()).any(|group| {
            if taken.contains(&group) || !self.groups[group].columns.contains(column) {
                return false;
            }
            taken.push(group);
            let found = self.are_apart(rest, taken);
            taken.pop();
            found
        })
    }

    /// `problem` has this hierarchy's sets.
    pub fn solve(&self, problem: &Problem) -> Result<Vec<Row>> {
        let is_whole = |seed: &&Vec<Cell>| seed.len() == problem.space.sizes.len();
        let seeded: Vec<Row> =
            problem.seeds.iter().filter(is_whole).map(|seed| seed.iter().map(|it| it.1).collect()).collect();
        if !seeded.is_empty() && remainder(problem, &seeded)?.is_empty() {
            return Ok(seeded);
        }
        let parts: Vec<Parts> = self.groups.iter().map(|it| it.parts(problem)).collect::<Result<_>>()?;
        let joined = self.join(problem, &parts)?;
        let rest = remainder(problem, &joined)?;
        if rest.is_empty() {
            return Ok(joined);
        }
        // Constraints and shared columns can leave combinations that no rows of the groups make together. They get rows of
        // their own, or the groups get more rows: whichever takes fewer in all.
        let widened =
            |(group, parts): (&Group, Parts)| distinct(parts.into_iter().chain(rest.iter().map(|it| group.part(it))));
        let mut rejoined = self.join(problem, &self.groups.iter().zip(parts).map(widened).collect::<Vec<_>>())?;
        rejoined.extend(remainder(problem, &rejoined)?);
        Ok(std::cmp::min_by_key([joined, rest].concat(), rejoined, Vec::len))
    }

    fn join(&self, problem: &Problem, parts: &[Parts]) -> Result<Vec<Row>> {
        if parts.iter().any(Vec::is_empty) {
            return Ok(Vec::new());
        }
        let space = self.joined_space(problem.space, parts);
        let part_with = |group: usize, cells: &[Cell]| {
            parts[group].iter().position(|part| cells.iter().all(|it| part.contains(it))).unwrap_or(0) as Value
        };
        let joined = |row: &Row| -> Row {
            self.groups.iter().enumerate().map(|(index, group)| part_with(index, &group.part(row))).collect()
        };
        let joined_seed = |seed: &Vec<Cell>| -> Vec<Cell> {
            let shares = self.groups.iter().map(|it| it.share(seed)).enumerate().filter(|it| !it.1.is_empty());
            shares.map(|(index, share)| (index, part_with(index, &share))).collect()
        };
        let existing: Vec<Row> = problem.existing.iter().map(joined).collect();
        let seeds: Vec<Vec<Cell>> = problem.seeds.iter().map(joined_seed).collect();
        let sets = subsets(&(0..parts.len()).collect::<Vec<_>>(), self.strength)?;
        if Solver::new(&space).complete(&[])?.is_none() {
            return Ok(Vec::new());
        }
        let weights = (0..parts.len()).map(|group| self.weights(problem, &parts[group])).collect::<Vec<_>>();
        let whole =
            Problem { space: &space, sets: &sets, existing: &existing, seeds: &seeds, weights: &weights, ..*problem };
        let spread = |chosen: Row| {
            let mut row = vec![0; problem.space.sizes.len()];
            let cells = chosen.iter().zip(parts).flat_map(|(&part, parts)| &parts[part as usize]);
            cells.for_each(|&(column, value)| row[column] = value);
            row
        };
        Ok(whole.solve()?.into_iter().map(spread).collect())
    }

    /// A group's row weighs as much as its heaviest value.
    fn weights(&self, problem: &Problem, parts: &Parts) -> Vec<u32> {
        let weight = |&(column, value): &Cell| problem.weights.get(column).map_or(1, |it| it[value as usize]);
        parts.iter().map(|part| part.iter().map(weight).max().unwrap_or(1)).collect()
    }

    /// A column for each group, with the same constraints. Groups that share a column agree on it.
    fn joined_space(&self, space: &Space, parts: &[Parts]) -> Space {
        let owners = |column: usize| (0..parts.len()).filter(move |&it| self.groups[it].columns.contains(&column));
        let in_group = |group: usize, column: usize, has: &dyn Fn(Value) -> bool| {
            let fits = |&part: &usize| parts[group][part].iter().any(|it| it.0 == column && has(it.1));
            Formula::among(group, (0..parts[group].len()).filter(fits))
        };
        let leaf = |column, has: &dyn Fn(Value) -> bool| in_group(owners(column).next().unwrap_or(0), column, has);
        let mut constraints: Vec<Formula> = space.constraints.iter().map(|it| it.rewritten(&leaf)).collect();
        for (column, &size) in space.sizes.iter().enumerate() {
            for (group, value) in owners(column).skip(1).flat_map(|it| (0..size as Value).map(move |value| (it, value)))
            {
                constraints.push(leaf(column, &|it| it == value).implies(in_group(group, column, &|it| it == value)));
            }
        }
        Space { sizes: parts.iter().map(Vec::len).collect(), constraints }
    }
}

impl Group {
    fn part(&self, row: &[Value]) -> Vec<Cell> {
        self.columns.iter().map(|&column| (column, row[column])).collect()
    }

    fn share(&self, seed: &[Cell]) -> Vec<Cell> {
        seed.iter().copied().filter(|it| self.columns.contains(&it.0)).collect()
    }

    fn parts(&self, problem: &Problem) -> Result<Parts> {
        let seeds = distinct(problem.seeds.iter().map(|it| self.share(it)).filter(|it| !it.is_empty()));
        let rows = Problem { sets: &subsets(&self.columns, self.strength)?, seeds: &seeds, ..*problem }.solve()?;
        Ok(distinct(problem.existing.iter().chain(&rows).map(|row| self.part(row))))
    }
}

/// The rows that the problem still needs after these.
fn remainder(problem: &Problem, rows: &[Row]) -> Result<Vec<Row>> {
    let is_waiting = |seed: &&Vec<Cell>| !rows.iter().any(|row| has_cells(row, seed));
    let seeds: Vec<Vec<Cell>> = problem.seeds.iter().filter(is_waiting).cloned().collect();
    Problem { existing: &[problem.existing, rows].concat(), seeds: &seeds, ..*problem }.solve()
}

fn distinct(all: impl Iterator<Item = Vec<Cell>>) -> Parts {
    let mut seen = std::collections::HashSet::new();
    all.filter(|it| seen.insert(it.clone())).collect()
}
