//! The inputs that a rule applies to.

use glasstest_arrays::{Formula, Value};

/// For each condition, whether each of its cases is taken.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Cube(pub Vec<Vec<bool>>);

impl Cube {
    /// Only the cases that `case` gives, and all of a condition where it gives none.
    pub fn fixing(sizes: &[usize], case: impl Fn(usize) -> Option<Value>) -> Self {
        let taken = |(column, &size): (usize, &usize)| {
            (0..size as Value).map(|it| case(column).is_none_or(|own| own == it)).collect()
        };
        Self(sizes.iter().enumerate().map(taken).collect())
    }

    pub fn formula(&self) -> Formula {
        let narrow = self.0.iter().enumerate().filter(|it| it.1.contains(&false));
        Formula::All(
            narrow.map(|(column, taken)| Formula::among(column, (0..taken.len()).filter(|&it| taken[it]))).collect(),
        )
    }

    pub fn contains(&self, row: &[Value]) -> bool {
        self.0.iter().zip(row).all(|(taken, &case)| taken.get(case as usize).map_or(!taken.contains(&false), |it| *it))
    }

    pub fn meets(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(a, b)| a.iter().zip(b).any(|(a, b)| *a && *b))
    }

    pub fn encloses(&self, other: &Self) -> bool {
        self.0.iter().flatten().zip(other.0.iter().flatten()).all(|(a, b)| *a || !b)
    }

    /// Case by case.
    pub fn combined(&self, other: &Self, combine: fn(bool, bool) -> bool) -> Self {
        let condition = |(a, b): (&Vec<bool>, &Vec<bool>)| a.iter().zip(b).map(|(a, b)| combine(*a, *b)).collect();
        Self(self.0.iter().zip(&other.0).map(condition).collect())
    }

    /// Both together, if that is a cube.
    pub fn union(&self, other: &Self) -> Option<Self> {
        let differs_once = || self.0.iter().zip(&other.0).filter(|(a, b)| a != b).nth(1).is_none();
        (differs_once() || self.encloses(other) || other.encloses(self)).then(|| self.combined(other, |a, b| a || b))
    }

    /// Takes in as many more cases as it can without meeting one of the others.
    pub fn grown(mut self, others: &[&Self]) -> Self {
        for column in 0..self.0.len() {
            self.0[column].fill(true);
            let in_the_way: Vec<&&Self> = others.iter().filter(|it| it.meets(&self)).collect();
            for (case, taken) in self.0[column].iter_mut().enumerate() {
                *taken = !in_the_way.iter().any(|it| it.0[column][case]);
            }
        }
        self
    }
}
