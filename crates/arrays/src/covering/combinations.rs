//! Numbers every combination of values that a problem asks about.

use anyhow::{Result, ensure};

use crate::{Cell, MOST_ROWS, Value};

/// Each takes twelve bytes during the search.
const MOST_COMBINATIONS: usize = 50_000_000;
/// Each set takes a term for each pair of its columns.
const MOST_TERMS: usize = 40_000_000;
const TOO_MANY: &str = "lower the strength, or split the model";

/// Every way to choose `size` of the items, in order.
pub fn subsets(items: &[usize], size: usize) -> Result<Vec<Vec<usize>>> {
    if size > items.len() {
        return Ok(Vec::new());
    }
    let count = (0..size).fold(1.0, |count, chosen| count * (items.len() - chosen) as f64 / (chosen + 1) as f64);
    ensure!(
        count * (size * size) as f64 <= MOST_TERMS as f64,
        "there are {count:.0} ways to choose {size} of {} parameters, which is too many; {TOO_MANY}",
        items.len()
    );
    let (mut all, mut chosen) = (Vec::new(), (0..size).collect::<Vec<_>>());
    loop {
        all.push(chosen.iter().map(|&it| items[it]).collect());
        let Some(moved) = (0..size).rfind(|&at| chosen[at] + size - at < items.len()) else { return Ok(all) };
        chosen[moved] += 1;
        (moved + 1..size).for_each(|at| chosen[at] = chosen[at - 1] + 1);
    }
}

/// A column of a set, and what each step in its value adds to a combination's number. A stride of 0 is padding.
#[derive(Clone, Copy)]
pub struct Term {
    pub column: u32,
    pub stride: u32,
}

/// A set as seen from one of its columns.
#[derive(Clone, Copy)]
pub struct Link<'c> {
    first: u32,
    pub stride: usize,
    pub others: &'c [Term],
}

impl Link<'_> {
    /// The number of the row's combination, if the link's own column had the value 0.
    #[inline]
    pub fn base(self, row: &[Value]) -> usize {
        self.others.iter().fold(self.first, |sum, it| sum + row[it.column as usize] * it.stride) as usize
    }
}

pub struct Combinations<'p> {
    pub sizes: &'p [usize],
    pub sets: &'p [Vec<usize>],
    /// The size of the largest set.
    pub width: usize,
    /// The number of each set's first combination, and then the total.
    firsts: Vec<usize>,
    /// For each column, `width` terms for each of its sets. The first of them holds the set's first number in place of
    /// the column.
    links: Vec<Vec<Term>>,
}

impl<'p> Combinations<'p> {
    pub fn new(sizes: &'p [usize], sets: &'p [Vec<usize>]) -> Result<Self> {
        let counts = || sets.iter().map(|set| set.iter().map(|&it| sizes[it] as f64).product::<f64>());
        let (total, largest) = (counts().sum::<f64>(), counts().fold(0.0, f64::max));
        let width = sets.iter().map(Vec::len).max().unwrap_or(1);
        ensure!(largest <= MOST_ROWS as f64, "that takes {largest:.0} rows, and the limit is {MOST_ROWS}; {TOO_MANY}");
        ensure!(
            total <= MOST_COMBINATIONS as f64 && sets.iter().map(|it| it.len() * width).sum::<usize>() <= MOST_TERMS,
            "there are {total:.0} combinations to cover, which is too many; {TOO_MANY}"
        );
        let (mut firsts, mut links) = (vec![0], vec![Vec::new(); sizes.len()]);
        for set in sets {
            let (first, mut count, mut terms) = (firsts[firsts.len() - 1], 1, Vec::new());
            for &column in set.iter().rev() {
                terms.push(Term { column: column as u32, stride: count as u32 });
                count *= sizes[column];
            }
            for own in &terms {
                let links = &mut links[own.column as usize];
                links.push(Term { column: first as u32, stride: own.stride });
                links.extend(terms.iter().filter(|it| it.column != own.column));
                links.resize(links.len() + width - set.len(), Term { column: own.column, stride: 0 });
            }
            firsts.push(first + count);
        }
        Ok(Self { sizes, sets, width, firsts, links })
    }

    pub fn len(&self) -> usize {
        self.firsts[self.sets.len()]
    }

    pub fn numbers(&self, set: usize) -> std::ops::Range<usize> {
        self.firsts[set]..self.firsts[set + 1]
    }

    #[inline]
    pub fn links(&self, column: usize) -> impl ExactSizeIterator<Item = Link<'_>> {
        let terms = self.links[column].chunks_exact(self.width);
        terms.map(|it| Link { first: it[0].column, stride: it[0].stride as usize, others: &it[1..] })
    }

    /// Each set, with the number of the row's combination in it.
    pub fn of_row<'r>(&'r self, row: &'r [Value]) -> impl Iterator<Item = (&'r [usize], usize)> {
        let within = |set: &[usize]| set.iter().fold(0, |sum, &it| sum * self.sizes[it] + row[it] as usize);
        self.sets.iter().zip(&self.firsts).map(move |(set, first)| (set.as_slice(), first + within(set)))
    }

    pub fn cells(&self, number: usize) -> Vec<Cell> {
        let set = self.firsts.partition_point(|&first| first <= number) - 1;
        let mut rest = number - self.firsts[set];
        let mut cells: Vec<Cell> = self.sets[set].iter().map(|&column| (column, 0)).collect();
        for (column, value) in cells.iter_mut().rev() {
            (*value, rest) = ((rest % self.sizes[*column]) as Value, rest / self.sizes[*column]);
        }
        cells
    }
}
