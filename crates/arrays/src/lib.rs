//! Covering and orthogonal arrays, and the logic of their constraints. Columns and values are only numbers here.
//!
//! Every search has a fixed seed and is limited by a count of steps, so the same problem always gives the same rows.

mod algebra;
mod covering;
mod formula;
mod solver;

pub use algebra::orthogonal_array;
pub use covering::{Problem, subsets};
pub use formula::Formula;
pub use solver::{Fact, Solver};

/// A value's position among those of its column.
pub type Value = u32;
/// A value for each column.
pub type Row = Vec<Value>;
/// A column and its value.
pub type Cell = (usize, Value);

/// In a row that exists already: none of the column's values.
pub const UNKNOWN: Value = Value::MAX;
/// No array has more rows than this.
pub const MOST_ROWS: usize = 1_000_000;

/// Every row that may be used.
#[derive(Clone, Debug, Default)]
pub struct Space {
    /// How many values each column has: at least one.
    pub sizes: Vec<usize>,
    pub constraints: Vec<Formula>,
}

impl Space {
    pub fn allows(&self, row: &[Value]) -> bool {
        self.constraints.iter().all(|it| it.holds(row))
    }

    /// The same space with one more constraint.
    pub fn and(&self, constraint: Formula) -> Self {
        Self { sizes: self.sizes.clone(), constraints: self.constraints.iter().cloned().chain([constraint]).collect() }
    }
}

pub fn has_cells(row: &[Value], cells: &[Cell]) -> bool {
    cells.iter().all(|&(column, value)| row[column] == value)
}
