//! The values that tests are made of.

use std::fmt;

use crate::decimal::Decimal;

/// A date is text in ISO 8601, which sorts as dates do.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Datum {
    Absent,
    Truth(bool),
    Number(Decimal),
    Text(String),
}

impl Datum {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }

    pub fn count(count: usize) -> Self {
        Self::Number((count as i64).into())
    }

    /// Numbers if that is what all the cells are, and nothing in how they are written, as in 007 or 3.10, would be lost.
    pub fn column<'t>(cells: impl Iterator<Item = &'t str> + Clone) -> Vec<Self> {
        let number = |cell: &str| {
            let is_padded = |it: &Decimal| it.places > 1 && cell.ends_with('0');
            Decimal::parse(cell).filter(|it| it.to_string() == cell && !is_padded(it)).map(Self::Number)
        };
        cells.clone().map(number).collect::<Option<_>>().unwrap_or_else(|| cells.map(Self::text).collect())
    }

    pub fn json(&self) -> String {
        match self {
            Self::Absent => "null".into(),
            Self::Text(text) => serde_json::Value::from(text.as_str()).to_string(),
            other => other.to_string(),
        }
    }

    /// Whether a table's cell stands for it, however a spreadsheet has respelled that.
    pub fn is_written(&self, cell: &str) -> bool {
        match self {
            Self::Absent => cell.is_empty(),
            Self::Truth(own) => truth(cell) == Some(*own),
            Self::Number(own) => Decimal::parse(cell) == Some(*own),
            Self::Text(own) if own.is_empty() => cell == EMPTY_TEXT,
            Self::Text(own) => crate::sheet::one_line(own).trim() == cell,
        }
    }
}

/// In a table an empty cell is an absent value, so empty text needs a spelling.
pub const EMPTY_TEXT: &str = "\"\"";

pub fn truth(cell: &str) -> Option<bool> {
    match cell.to_lowercase().as_str() {
        "true" | "t" | "yes" | "y" => Some(true),
        "false" | "f" | "no" | "n" => Some(false),
        _ => None,
    }
}

impl fmt::Display for Datum {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Absent => Ok(()),
            Self::Truth(truth) => truth.fmt(out),
            Self::Number(number) => number.fmt(out),
            Self::Text(text) => out.write_str(if text.is_empty() { EMPTY_TEXT } else { text }),
        }
    }
}
