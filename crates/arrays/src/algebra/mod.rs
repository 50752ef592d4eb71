//! Arrays that come from a construction. They know nothing of constraints.

mod blocks;
mod field;
mod orthogonal;
mod starter;

use fastrand::Rng;

use crate::{Row, Value};
pub use orthogonal::orthogonal_array;

/// The smallest array that a construction gives, unless it has over `most` rows. It is made for columns that are all as
/// large as the largest, so some values may be out of range.
pub(crate) fn covering_array(sizes: &[usize], strength: usize, most: usize, random: &mut Rng) -> Option<Vec<Row>> {
    let varying: Vec<usize> = (0..sizes.len()).filter(|&it| sizes[it] > 1).collect();
    let values = sizes.iter().copied().max()?;
    if strength < 2 || varying.len() <= strength {
        return None;
    }
    let spread = |built: Row| {
        let mut row = vec![0; sizes.len()];
        varying.iter().zip(built).for_each(|(&column, value)| row[column] = value);
        row
    };
    Some(uniform(varying.len(), values, strength, most, random)?.into_iter().map(spread).collect())
}

/// At least `columns` columns of at least `values` values.
fn uniform(columns: usize, values: usize, strength: usize, most: usize, random: &mut Rng) -> Option<Vec<Row>> {
    if values.checked_pow(strength as u32)? > most {
        return None;
    }
    if values <= 1 {
        return Some(vec![vec![0; columns]; values]);
    }
    if (values, strength) == (2, 2) {
        return Some(binary_pairs(columns)).filter(|it| it.len() <= most);
    }
    if columns == strength + 1 {
        return Some(orthogonal::zero_sum(values, strength));
    }
    let mut best = blocks::array(columns, values, strength, most, random);
    if strength == 2 {
        best = starter::array(columns, values, best.as_ref().map_or(most, |it| it.len() - 1), random).or(best);
    }
    best
}

/// Kleitman and Spencer's array, which is the smallest there is: a row of zeros, and under it, in each column, another way
/// to give just over half of the rows a one.
pub(crate) fn binary_pairs(columns: usize) -> Vec<Row> {
    let with_rows = |rows: u32| {
        let halves = (0..1_u64 << (rows - 1)).filter(|it| it.count_ones() == rows.div_ceil(2));
        let halves: Vec<u64> = halves.take(columns).collect();
        let row = |bit| halves.iter().map(|it| (it >> bit & 1) as Value).collect();
        (halves.len() == columns).then(|| (0..rows).map(row).collect())
    };
    (4..).find_map(with_rows).expect("more rows allow more columns")
}
