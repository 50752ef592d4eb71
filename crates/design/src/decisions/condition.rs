//! A condition of a decision table, and its cases: what the rules say of it decides what those are.

use anyhow::Result;

use crate::datum::Datum;
use crate::decimal::Decimal;
use crate::input::Input;
use crate::interval::{Interval, finest_step, stepped};

/// What one rule says of one condition: it has one of these values or is in one of these ranges. With none, anything.
#[derive(Clone, Default)]
pub struct Entry {
    pub options: Vec<Datum>,
    pub offset: usize,
}

pub struct Condition {
    pub name: String,
    /// A value for each case.
    pub samples: Vec<Datum>,
    /// If the rules compare it with numbers, each case's stretch of the number line.
    pub ranges: Vec<Interval>,
}

impl Condition {
    pub fn of_values(name: String, samples: Vec<Datum>) -> Self {
        Self { name, samples, ranges: Vec::new() }
    }

    pub fn truths(name: String) -> Self {
        Self::of_values(name, vec![Datum::Truth(true), Datum::Truth(false)])
    }

    /// Also gives, for each entry, whether it takes each case.
    pub fn read(
        input: &Input,
        name: String,
        declared: Option<Vec<Datum>>,
        entries: &[Entry],
    ) -> Result<(Self, Vec<Vec<bool>>)> {
        let options = || entries.iter().flat_map(|it| &it.options);
        let step = finest_step(options().filter_map(|it| range(it, 1.into())).flat_map(Interval::ends));
        let ranges: Option<Vec<Interval>> = options().map(|it| range(it, step)).collect();
        let condition = match (declared, ranges) {
            (Some(values), _) => Self::of_values(name, values),
            _ if options().all(|it| matches!(it, Datum::Truth(_))) => Self::truths(name),
            (_, Some(ranges)) if ranges.iter().any(|it| it.low != it.high) => {
                let ranges = Interval::pieces(ranges.into_iter(), step);
                Self { name, samples: ranges.iter().map(|it| Datum::Number(it.member())).collect(), ranges }
            }
            _ => {
                let mut seen = std::collections::HashSet::new();
                Self::of_values(name, options().filter(|&it| seen.insert(it)).cloned().collect())
            }
        };
        let taken = |entry: &Entry| {
            let mut taken = vec![entry.options.is_empty(); condition.samples.len()];
            for option in &entry.options {
                let range = range(option, step);
                let fits = |it: &Datum| {
                    it == option || matches!((it, range), (Datum::Number(it), Some(range)) if range.contains(*it))
                };
                if !condition.samples.iter().any(fits) {
                    let values = condition.samples.iter().map(Datum::json).collect::<Vec<_>>().join(", ");
                    return Err(input.error(
                        entry.offset,
                        format!("`{}` is never {}; its values are {values}", condition.name, option.json()),
                    ));
                }
                taken.iter_mut().zip(&condition.samples).for_each(|(taken, sample)| *taken |= fits(sample));
            }
            Ok(taken)
        };
        let taken = entries.iter().map(taken).collect::<Result<_>>()?;
        Ok((condition, taken))
    }

    /// An entry that looks like a range, though the condition's cases are only names.
    pub fn false_range<'e>(&self, entries: &'e [Entry]) -> Option<&'e Entry> {
        let is_comparison = |it: &Datum| it.to_string().starts_with(['<', '>', '≤', '≥']) && self.samples.contains(it);
        entries.iter().find(|entry| entry.options.iter().any(is_comparison))
    }

    /// The case of a table's cell.
    pub fn case_of(&self, cell: &str) -> Option<usize> {
        match Decimal::parse(cell) {
            Some(number) if !self.ranges.is_empty() => self.ranges.iter().position(|it| it.contains(number)),
            _ => self.samples.iter().position(|it| it.is_written(cell)),
        }
    }

    /// As a cell of a decision table.
    pub fn describe(&self, taken: &[bool]) -> String {
        let cases: Vec<usize> = (0..taken.len()).filter(|&it| taken[it]).collect();
        let joined =
            |run: &[usize]| Interval { low: self.ranges[run[0]].low, high: self.ranges[run[run.len() - 1]].high };
        let options: Vec<String> = match self.ranges.is_empty() {
            _ if cases.len() == taken.len() => vec!["-".into()],
            true => cases.iter().map(|&it| self.samples[it].to_string()).collect(),
            false => cases.chunk_by(|a, b| a + 1 == *b).map(|run| joined(run).describe(|it| it.to_string())).collect(),
        };
        options.join(" or ")
    }
}

/// A number, or text such as `< 18`, `18..64`, `18-64`, `18 to 64` or `65+`.
fn range(option: &Datum, step: Decimal) -> Option<Interval> {
    let text =
        option.to_string().replace('≤', "<=").replace('≥', ">=").replace('–', "-").replace(char::is_whitespace, "");
    let after = |sign: &str| Decimal::parse(text.strip_prefix(sign)?);
    let high = after("<=").or_else(|| after("<").map(|it| stepped(it, '-', step)));
    let low = after(">=").or_else(|| after(">").map(|it| stepped(it, '+', step)));
    let low = low.or_else(|| Decimal::parse(text.strip_suffix('+')?));
    let between = |mark: &str| {
        let (at, _) = text.match_indices(mark).find(|it| it.0 > 0)?;
        let range =
            Interval { low: Some(Decimal::parse(&text[..at])?), high: Some(Decimal::parse(&text[at + mark.len()..])?) };
        (!range.is_empty()).then_some(range)
    };
    match low.or(high) {
        Some(_) => Some(Interval { low, high }),
        None => after("")
            .or_else(|| after("="))
            .map(Interval::point)
            .or_else(|| ["..", "to", "-"].into_iter().find_map(between)),
    }
}
