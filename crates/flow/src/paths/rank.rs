//! The space that some vectors of counts span.

use serde::{Deserialize, Serialize};

/// Arithmetic is modulo this prime, so that no number grows.
const PRIME: u64 = (1 << 31) - 1;

/// An echelon form. Which columns lead its rows depends only on the space, not on the order in which it was given.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rank {
    /// Each with the position of its first value that is not 0, which is 1. In the order of those positions.
    rows: Vec<(usize, Vec<u32>)>,
}

impl Rank {
    /// If the vector is new to the space, gives the column that it brings among the [leading](Self::leading) ones.
    pub fn add(&mut self, vector: &[u32]) -> Option<usize> {
        let mut rest = self.remainder(vector);
        let column = rest.iter().position(|&it| it != 0)?;
        let scale = inverse(rest[column].into());
        rest.iter_mut().for_each(|it| *it = (u64::from(*it) * scale % PRIME) as u32);
        self.rows.insert(self.rows.partition_point(|it| it.0 < column), (column, rest));
        Some(column)
    }

    pub fn holds(&self, vector: &[u32]) -> bool {
        self.remainder(vector).iter().all(|&it| it == 0)
    }

    /// The columns in which the vectors vary independently of all earlier columns. There are as many as the rank.
    pub fn leading(&self) -> impl Iterator<Item = usize> {
        self.rows.iter().map(|it| it.0)
    }

    /// Vectors that span the same space.
    pub fn vectors(&self) -> impl Iterator<Item = &[u32]> {
        self.rows.iter().map(|it| it.1.as_slice())
    }

    fn remainder(&self, vector: &[u32]) -> Vec<u32> {
        let mut rest: Vec<u32> = vector.iter().map(|&it| (u64::from(it) % PRIME) as u32).collect();
        for (column, row) in &self.rows {
            let Some(&factor) = rest.get(*column).filter(|&&it| it != 0) else { continue };
            for (value, &own) in rest.iter_mut().zip(row).skip(*column).filter(|it| *it.1 != 0) {
                *value = ((u64::from(*value) + (PRIME - u64::from(factor)) * u64::from(own)) % PRIME) as u32;
            }
        }
        rest
    }
}

/// By Fermat's little theorem.
fn inverse(value: u64) -> u64 {
    let bits = (0..31).rev().map(|bit| (PRIME - 2) >> bit & 1 == 1);
    bits.fold(1, |power, is_set| power * power % PRIME * if is_set { value } else { 1 } % PRIME)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_leading_columns_do_not_depend_on_the_order() {
        let vectors = [[1, 3, 0, 3], [1, 1_000_000_000, 0, 1_000_000_000], [1, 0, 0, 0], [1, 2, 0, 1]];
        for order in [[0, 1, 2, 3], [3, 2, 1, 0], [1, 3, 0, 2]] {
            let mut rank = Rank::default();
            assert_eq!(order.iter().filter_map(|&it| rank.add(&vectors[it])).count(), 3);
            assert!(rank.leading().eq([0, 1, 3]));
            assert!(rank.holds(&[0, 0, 0, 7]) && !rank.holds(&[1, 0, 1, 0]));
        }
    }
}
