//! An array that knows, as its cells change, which combinations it misses and what each cell is worth.

use fixedbitset::FixedBitSet;

use super::combinations::Combinations;
use crate::{Cell, Row, Value};

#[derive(Clone, Copy)]
struct Entry {
    /// How many rows have the combination. One that isn't wanted starts at 2, so it is never missed or held alone.
    count: u32,
    /// The exclusive or of those rows, which names the row when there is one. With none, its place in `missing`.
    holders: u32,
    /// How much it matters. It grows while the combination is missing.
    weight: u32,
}

pub struct Ledger<'p> {
    all: &'p Combinations<'p>,
    entries: Vec<Entry>,
    /// Row after row, including those that were removed.
    values: Vec<Value>,
    /// For each cell, the weight of the combinations that only it holds.
    worths: Vec<i64>,
    /// The rows that were not removed.
    pub live: Vec<usize>,
    missing: Vec<usize>,
    /// `all.width` cells for each that is missing; a short one repeats a cell.
    missing_cells: Vec<Cell>,
}

impl<'p> Ledger<'p> {
    /// The rows must have every wanted combination.
    pub fn new(all: &'p Combinations<'p>, wanted: &FixedBitSet, rows: &[Row]) -> Self {
        let entry = |number| Entry { count: if wanted.contains(number) { 0 } else { 2 }, holders: 0, weight: 1 };
        let mut entries: Vec<Entry> = (0..all.len()).map(entry).collect();
        for (index, row) in rows.iter().enumerate() {
            for (_, number) in all.of_row(row) {
                entries[number].count += 1;
                entries[number].holders ^= index as u32;
            }
        }
        let mut worths = vec![0; rows.len() * all.sizes.len()];
        for (row, worths) in rows.iter().zip(worths.chunks_mut(all.sizes.len())) {
            let alone = all.of_row(row).filter(|it| entries[it.1].count == 1);
            alone.flat_map(|it| it.0).for_each(|&column| worths[column] += 1);
        }
        let (values, live) = (rows.concat(), (0..rows.len()).collect());
        Self { all, entries, values, worths, live, missing: Vec::new(), missing_cells: Vec::new() }
    }

    #[inline]
    pub fn place(&self, row: usize, column: usize) -> usize {
        row * self.all.sizes.len() + column
    }

    #[inline]
    pub fn row(&self, row: usize) -> &[Value] {
        &self.values[self.place(row, 0)..self.place(row + 1, 0)]
    }

    #[inline]
    pub fn worths(&self, row: usize) -> &[i64] {
        &self.worths[self.place(row, 0)..self.place(row + 1, 0)]
    }

    pub fn rows(&self) -> Vec<Row> {
        self.live.iter().map(|&it| self.row(it).to_vec()).collect()
    }

    pub fn missing_count(&self) -> usize {
        self.missing.len()
    }

    /// A missing combination's cells and weight.
    #[inline]
    pub fn missing(&self, index: usize) -> (&[Cell], i64) {
        let cells = &self.missing_cells[index * self.all.width..][..self.all.width];
        (cells, self.entries[self.missing[index]].weight.into())
    }

    pub fn stress(&mut self, index: usize) {
        let weight = &mut self.entries[self.missing[index]].weight;
        *weight = weight.saturating_add(1);
    }

    pub fn remove(&mut self, row: usize) {
        self.live.retain(|&it| it != row);
        let (all, values) = (self.all, self.row(row).to_vec());
        for (set, number) in all.of_row(&values) {
            self.leave(number, row, set.iter().copied());
        }
    }

    pub fn set(&mut self, row: usize, column: usize, value: Value) {
        let (all, place) = (self.all, self.place(row, column));
        let before = self.values[place];
        for link in all.links(column) {
            let base = link.base(self.row(row));
            let others = link.others.iter().filter(|it| it.stride != 0).map(|it| it.column as usize);
            let columns = std::iter::once(column).chain(others);
            self.leave(base + before as usize * link.stride, row, columns.clone());
            self.enter(base + value as usize * link.stride, row, columns);
        }
        self.values[place] = value;
    }

    #[inline]
    fn leave(&mut self, number: usize, row: usize, columns: impl Iterator<Item = usize> + Clone) {
        let entry = &mut self.entries[number];
        entry.count -= 1;
        entry.holders ^= row as u32;
        let Entry { count, holders, weight } = *entry;
        if count == 1 {
            self.credit(holders as usize, columns, weight.into());
        } else if count == 0 {
            entry.holders = self.missing.len() as u32;
            self.missing.push(number);
            let start = self.place(row, 0);
            self.missing_cells.extend(columns.clone().map(|column| (column, self.values[start + column])));
            let last = self.missing_cells[self.missing_cells.len() - 1];
            self.missing_cells.resize(self.missing.len() * self.all.width, last);
            self.credit(row, columns, -i64::from(weight));
        }
    }

    #[inline]
    fn enter(&mut self, number: usize, row: usize, columns: impl Iterator<Item = usize>) {
        let entry = &mut self.entries[number];
        let Entry { count, holders, weight } = *entry;
        entry.count += 1;
        entry.holders = if count == 0 { row as u32 } else { holders ^ row as u32 };
        if count == 1 {
            self.credit(holders as usize, columns, -i64::from(weight));
        } else if count == 0 {
            let (index, width) = (holders as usize, self.all.width);
            self.missing.swap_remove(index);
            let end = self.missing.len() * width;
            self.missing_cells.copy_within(end.., index * width);
            self.missing_cells.truncate(end);
            if let Some(&moved) = self.missing.get(index) {
                self.entries[moved].holders = holders;
            }
            self.credit(row, columns, weight.into());
        }
    }

    #[inline]
    fn credit(&mut self, row: usize, columns: impl Iterator<Item = usize>, amount: i64) {
        let start = self.place(row, 0);
        columns.for_each(|column| self.worths[start + column] += amount);
    }
}
