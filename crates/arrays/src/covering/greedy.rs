//! Adds one row at a time, each with as many new combinations as it can find. It also learns which are impossible.

use std::cmp::Reverse;

use anyhow::Result;
use fixedbitset::FixedBitSet;

use super::Context;
use crate::{Cell, Row, Value};

/// How often each cell of a new row is chosen again, now that all the others are known.
const SECOND_THOUGHTS: usize = 2;

impl Context<'_> {
    /// Adds rows until none of the `open` combinations is left, and takes the impossible ones out of `wanted`.
    pub(super) fn finish(&mut self, rows: &mut Vec<Row>, open: &mut FixedBitSet) -> Result<()> {
        let all = self.combinations;
        let mut sets: Vec<usize> = (0..all.sets.len()).collect();
        self.random.shuffle(&mut sets);
        sets.sort_by_key(|&set| Reverse(all.numbers(set).len()));
        for number in sets.into_iter().flat_map(|set| all.numbers(set)) {
            if open.contains(number) {
                match self.best_row(&all.cells(number), open)? {
                    Some(row) => {
                        self.close(&row, open);
                        rows.push(row);
                    }
                    None => [&mut *open, &mut self.wanted].into_iter().for_each(|it| it.remove(number)),
                }
            }
        }
        Ok(())
    }

    pub(super) fn close(&mut self, row: &[Value], open: &mut FixedBitSet) {
        self.combinations.of_row(row).for_each(|(_, number)| open.remove(number));
    }

    /// None if the constraints rule the cells out.
    pub(super) fn best_row(&mut self, cells: &[Cell], open: &FixedBitSet) -> Result<Option<Row>> {
        // The row is allowed at every moment, though only its settled cells are meant to stay.
        let Some(mut row) = self.solver.complete(cells)? else { return Ok(None) };
        let (mut settled, mut is_settled) = (cells.to_vec(), vec![false; row.len()]);
        cells.iter().for_each(|it| is_settled[it.0] = true);
        let mut columns: Vec<usize> = (0..row.len()).filter(|&it| !is_settled[it]).collect();
        self.random.shuffle(&mut columns);
        columns.sort_by_key(|&it| Reverse(self.combinations.sizes[it]));
        for &column in &columns {
            is_settled[column] = true;
            for value in self.ranked_values(&row, column, Some(&is_settled), open) {
                settled.push((column, value));
                if self.try_cell(&mut row, column, value) {
                    break;
                }
                let before = std::mem::replace(&mut row[column], value);
                let is_hopeless = self.rules.rule_out(&row, &is_settled, column);
                row[column] = before;
                if !is_hopeless && let Some(other) = self.solver.complete(&settled)? {
                    row = other;
                    break;
                }
                settled.pop();
            }
        }
        for &column in columns.iter().cycle().take(columns.len() * SECOND_THOUGHTS) {
            self.ranked_values(&row, column, None, open).into_iter().find(|&it| self.try_cell(&mut row, column, it));
        }
        Ok(Some(row))
    }

    fn try_cell(&self, row: &mut [Value], column: usize, value: Value) -> bool {
        let before = std::mem::replace(&mut row[column], value);
        let is_allowed = before == value || self.rules.allow(row, column);
        if !is_allowed {
            row[column] = before;
        }
        is_allowed
    }

    /// The column's values, with those first that make the most open combinations with the settled cells.
    fn ranked_values(&mut self, row: &[Value], column: usize, settled: Option<&[bool]>, open: &FixedBitSet) -> Row {
        let mut gains = vec![0_u32; self.combinations.sizes[column]];
        for link in self.combinations.links(column) {
            if settled.is_none_or(|settled| link.others.iter().all(|it| settled[it.column as usize])) {
                let base = link.base(row);
                for (value, gain) in gains.iter_mut().enumerate() {
                    *gain += u32::from(open.contains(base + value * link.stride));
                }
            }
        }
        let mut values: Row = (0..gains.len() as Value).collect();
        self.random.shuffle(&mut values);
        values.sort_by_key(|&it| Reverse(gains[it as usize]));
        values
    }
}
