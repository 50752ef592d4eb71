//! What a parameter's ranges are ranges of. Each kind is laid along the number line.

use anyhow::Result;
use jiff::civil::{Date, date};

use crate::datum::{Datum, EMPTY_TEXT};
use crate::decimal::Decimal;
use crate::document::Item;
use crate::interval::Interval;

const EPOCH: Date = date(1970, 1, 1);
const LONGEST_TEXT: i64 = 1_000_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Axis {
    Number,
    /// In days from the epoch.
    Date,
    /// Of text, in characters.
    Length,
}

impl Axis {
    /// The end of a range, and what kind of range that makes it.
    pub fn read(item: &Item) -> Result<(Self, Decimal)> {
        let datum = item.datum()?;
        let (axis, wanted) = match item.name.ends_with("length") {
            true => (Self::Length, format!("a whole number from 0 to {LONGEST_TEXT}")),
            false => (
                if item.is_date() { Self::Date } else { Self::Number },
                "a number, or a date such as 2030-12-31".into(),
            ),
        };
        let is_length = |it: &Decimal| it.places == 0 && (Decimal::from(0)..=LONGEST_TEXT.into()).contains(it);
        let position = match axis {
            Self::Length => Self::Number.position(&datum).filter(is_length),
            _ => axis.position(&datum),
        };
        Ok((axis, position.ok_or_else(|| item.error(format!("`{}` must be {wanted}, without quotes", item.name)))?))
    }

    pub fn position(self, datum: &Datum) -> Option<Decimal> {
        match (self, datum) {
            (Self::Number, Datum::Number(number)) => Some(*number),
            (Self::Date, Datum::Text(text)) => Some(i64::from((text.parse::<Date>().ok()? - EPOCH).get_days()).into()),
            (Self::Length, Datum::Text(text)) => Some((text.chars().count() as i64).into()),
            _ => None,
        }
    }

    /// None where there is no such value, as before the empty text.
    pub fn datum(self, position: Decimal, step: Decimal) -> Option<Datum> {
        let whole = || i64::try_from(position.units(position.places)).ok();
        Some(match self {
            Self::Number => Datum::Number(Decimal::new(
                position.units(step.places.max(position.places)),
                step.places.max(position.places),
            )?),
            Self::Date => Datum::Text(EPOCH.checked_add(jiff::Span::new().try_days(whole()?).ok()?).ok()?.to_string()),
            Self::Length => Datum::Text("a".repeat(whole()?.try_into().ok()?)),
        })
    }

    pub fn describe(self, interval: Interval, step: Decimal) -> String {
        match self {
            Self::Length => format!("length {}", interval.describe(|it| it.to_string())),
            _ => interval.describe(|it| self.datum(it, step).map_or(it.to_string(), |it| it.to_string())),
        }
    }

    /// The value in a table's cell. It fails on what could be one of several numbers or dates.
    pub fn written(self, cell: &str) -> Result<Datum, &'static str> {
        let is_made_of = |marks: &str| {
            cell.contains(|it: char| it.is_ascii_digit())
                && !cell.contains(|it: char| it.is_alphabetic() && !marks.contains(it))
        };
        let text = Datum::text(if cell == EMPTY_TEXT { "" } else { cell });
        match self {
            Self::Number => match Decimal::parse(cell) {
                Some(number) => Ok(Datum::Number(number)),
                None if is_made_of("eE") => Err("write numbers like -1234.5, with no other marks"),
                None => Ok(text),
            },
            Self::Date => match cell.parse::<Date>() {
                Ok(date) => Ok(Datum::Text(date.to_string())),
                // It is spelled as it should be, so it is meant to be no date.
                Err(_) if cell.len() == 10 && cell.as_bytes()[4] == b'-' => Ok(text),
                Err(_) if cell.contains(|it: char| it.is_ascii_digit()) => Err("write dates like 2030-12-31"),
                Err(_) => Ok(text),
            },
            Self::Length => Ok(text),
        }
    }
}
