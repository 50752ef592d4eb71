//! Statements about a row.

use fixedbitset::FixedBitSet;

use crate::Value;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Formula {
    /// The column has one of these values.
    Among(usize, FixedBitSet),
    Not(Box<Formula>),
    All(Vec<Formula>),
    Any(Vec<Formula>),
    AtMostOne(Vec<Formula>),
}

impl Formula {
    pub fn among(column: usize, values: impl IntoIterator<Item = usize>) -> Self {
        Self::Among(column, values.into_iter().collect())
    }

    pub fn is(column: usize, value: Value) -> Self {
        Self::among(column, [value as usize])
    }

    pub fn implies(self, consequence: Self) -> Self {
        Self::Any(vec![!self, consequence])
    }

    pub fn equals(self, other: Self) -> Self {
        Self::All(vec![self.clone().implies(other.clone()), other.implies(self)])
    }

    pub fn holds(&self, row: &[Value]) -> bool {
        match self {
            Self::Among(column, values) => values.contains(row[*column] as usize),
            Self::Not(inner) => !inner.holds(row),
            Self::All(parts) => parts.iter().all(|it| it.holds(row)),
            Self::Any(parts) => parts.iter().any(|it| it.holds(row)),
            Self::AtMostOne(parts) => parts.iter().filter(|it| it.holds(row)).nth(1).is_none(),
        }
    }

    /// What the known columns decide by themselves, if that is plain to see.
    pub(crate) fn verdict(&self, row: &[Value], is_known: &[bool]) -> Option<bool> {
        let any_is = |wanted: bool, parts: &[Self]| {
            let mut is_open = false;
            let mut verdicts = parts.iter().map(|it| it.verdict(row, is_known)).inspect(|it| is_open |= it.is_none());
            if verdicts.any(|it| it == Some(wanted)) { Some(wanted) } else { (!is_open).then_some(!wanted) }
        };
        match self {
            Self::Among(column, _) => is_known[*column].then(|| self.holds(row)),
            Self::Not(inner) => inner.verdict(row, is_known).map(|it| !it),
            Self::All(parts) => any_is(false, parts),
            Self::Any(parts) => any_is(true, parts),
            Self::AtMostOne(parts) => {
                parts.iter().filter(|it| it.verdict(row, is_known) == Some(true)).nth(1).map(|_| false)
            }
        }
    }

    /// In order, each once.
    pub fn columns(&self) -> Vec<usize> {
        let (mut columns, mut pending) = (Vec::new(), vec![self]);
        while let Some(formula) = pending.pop() {
            match formula {
                Self::Among(column, _) => columns.push(*column),
                Self::Not(inner) => pending.push(inner),
                Self::All(parts) | Self::Any(parts) | Self::AtMostOne(parts) => pending.extend(parts),
            }
        }
        columns.sort_unstable();
        columns.dedup();
        columns
    }

    /// The same statement about other columns: `leaf` rewrites each [`Formula::Among`].
    pub fn rewritten(&self, leaf: &impl Fn(usize, &dyn Fn(Value) -> bool) -> Self) -> Self {
        let each = |parts: &[Self]| parts.iter().map(|it| it.rewritten(leaf)).collect();
        match self {
            Self::Among(column, values) => leaf(*column, &|value| values.contains(value as usize)),
            Self::Not(inner) => !inner.rewritten(leaf),
            Self::All(parts) => Self::All(each(parts)),
            Self::Any(parts) => Self::Any(each(parts)),
            Self::AtMostOne(parts) => Self::AtMostOne(each(parts)),
        }
    }
}

impl std::ops::Not for Formula {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::Not(inner) => *inner,
            other => Self::Not(Box::new(other)),
        }
    }
}
