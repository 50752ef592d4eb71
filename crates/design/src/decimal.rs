//! Exact decimal numbers, so that the value after 0.29 is 0.30.

use std::cmp::Ordering;
use std::fmt;

/// Together these keep any two numbers within an `i128` at their common scale.
const MOST_PLACES: u32 = 12;
const MOST_WHOLE: i128 = 10_i128.pow(24);

/// It remembers how many places it was written with, which makes no difference to comparisons.
#[derive(Clone, Copy, Debug)]
pub struct Decimal {
    units: i128,
    pub places: u32,
}

impl Decimal {
    /// None if it is out of range.
    pub fn new(units: i128, places: u32) -> Option<Self> {
        let extra = places.saturating_sub(MOST_PLACES);
        let (units, places) = (units / 10_i128.pow(extra), places - extra);
        (units.checked_abs()? / 10_i128.pow(places) < MOST_WHOLE).then_some(Self { units, places })
    }

    pub fn parse(text: &str) -> Option<Self> {
        if text.contains(['e', 'E']) && text.ends_with(|it: char| it.is_ascii_digit()) {
            return Self::parse(&text.parse::<f64>().ok()?.to_string());
        }
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let is_plain = fraction.len() <= MOST_PLACES as usize && fraction.bytes().all(|it| it.is_ascii_digit());
        Self::new(format!("{whole}{fraction}").parse().ok().filter(|_| is_plain)?, fraction.len() as u32)
    }

    /// In steps of ten to the minus `places`, which are at least its own.
    pub fn units(self, places: u32) -> i128 {
        self.units * 10_i128.pow(places - self.places)
    }

    /// With one of `+ - * / %`. None for a division by zero, or a result out of range.
    pub fn apply(self, operator: char, other: Self) -> Option<Self> {
        let places = self.places.max(other.places);
        let (a, b) = (self.units(places), other.units(places));
        match operator {
            '+' => Self::new(a + b, places),
            '-' => Self::new(a - b, places),
            '%' => Self::new(a.checked_rem(b)?, places),
            '*' => Self::new(self.units.checked_mul(other.units)?, self.places + other.places),
            _ => Some(Self::new(a.checked_mul(10_i128.pow(MOST_PLACES))?.checked_div(b)?, MOST_PLACES)?.shortest()),
        }
    }

    fn shortest(mut self) -> Self {
        while self.places > 0 && self.units % 10 == 0 {
            (self.units, self.places) = (self.units / 10, self.places - 1);
        }
        self
    }
}

impl From<i64> for Decimal {
    fn from(whole: i64) -> Self {
        Self { units: whole.into(), places: 0 }
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (sign, size, places) = (if self.units < 0 { "-" } else { "" }, self.units.abs(), self.places as usize);
        let unit = 10_i128.pow(self.places);
        write!(out, "{sign}{}", size / unit)?;
        if places > 0 { write!(out, ".{:0places$}", size % unit) } else { Ok(()) }
    }
}

impl Ord for Decimal {
    fn cmp(&self, other: &Self) -> Ordering {
        self.units(MOST_PLACES).cmp(&other.units(MOST_PLACES))
    }
}

impl PartialOrd for Decimal {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Decimal {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Decimal {}

impl std::hash::Hash for Decimal {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.units(MOST_PLACES).hash(state);
    }
}
