//! One parameter of a TOML model: its equivalence classes, and the values that stand for them.

use std::collections::HashSet;

use anyhow::Result;

use super::axis::Axis;
use crate::datum::Datum;
use crate::decimal::Decimal;
use crate::document::{Fields, Item};
use crate::interval::{Interval, finest_step, stepped};
use crate::options::Cover;

const RANGE_KEYS: [[&str; 2]; 2] = [["min", "min-length"], ["max", "max-length"]];
const PARAMETER_KEYS: [&str; 11] = [
    "min",
    "max",
    "min-length",
    "max-length",
    "step",
    "values",
    "invalid",
    "classes",
    "optional",
    "expect",
    "otherwise",
];
const CLASS_KEYS: [&str; 8] = ["name", "min", "max", "min-length", "max-length", "values", "valid", "expect"];

pub type Results = Vec<(String, Datum)>;

pub struct Parameter {
    pub name: String,
    pub offset: usize,
    pub axis: Option<Axis>,
    step: Decimal,
    pub classes: Vec<Class>,
    pub samples: Vec<Sample>,
}

pub struct Class {
    pub name: String,
    pub offset: usize,
    pub is_valid: bool,
    pub expected: Results,
    members: Members,
}

enum Members {
    Range(Interval),
    Values(Vec<Datum>),
    /// Whatever is in no other class, such as this.
    Rest(Datum),
}

/// A value to test.
pub struct Sample {
    pub datum: Datum,
    pub class: usize,
    /// Where it is in its range, if that is why it is tested.
    pub edge: Option<&'static str>,
}

impl Parameter {
    /// `otherwise` is what the model expects of an invalid value.
    pub fn read(item: &Item, otherwise: &Results, cover: Cover) -> Result<Self> {
        let fields = item.fields(&PARAMETER_KEYS)?;
        let (name, offset) = (item.name.to_string(), item.offset);
        let mut parameter = Self { name, offset, axis: None, step: 1.into(), classes: Vec::new(), samples: Vec::new() };
        let expected = fields.read("expect", Item::results)?.unwrap_or_default();
        let otherwise = fields.read("otherwise", Item::results)?.unwrap_or_else(|| otherwise.clone());
        let class = |members, is_valid| {
            let expected = if is_valid { &expected } else { &otherwise }.clone();
            Class { name: String::new(), offset, is_valid, expected, members }
        };
        let singles = |key, is_valid| -> Result<Vec<Class>> {
            let data = fields.read(key, Item::data)?.unwrap_or_default();
            Ok(data.into_iter().map(|it| class(Members::Values(vec![it]), is_valid)).collect())
        };

        let mut classes = Vec::from_iter(parameter.range(&fields)?.map(|it| class(Members::Range(it), true)));
        classes.extend(singles("values", true)?);
        for item in fields.list("classes") {
            let own = item.fields(&CLASS_KEYS)?;
            let members = match (parameter.range(&own)?, own.read("values", Item::data)?) {
                (Some(range), None) => Members::Range(range),
                (None, Some(values)) if !values.is_empty() => Members::Values(values),
                _ => return Err(item.error("a class needs either a range, such as `min` and `max`, or `values`")),
            };
            let usual = class(members, own.read("valid", Item::truth)?.unwrap_or(true));
            let name = own.read("name", Item::text)?.unwrap_or_default().to_string();
            let expected = own.read("expect", Item::results)?.unwrap_or(usual.expected);
            classes.push(Class { name, offset: item.offset, expected, ..usual });
        }
        if !classes.iter().any(|it| it.is_valid) {
            let message = format!("`{}` has no valid value; give it `values`, a range or `classes`", item.name);
            return Err(item.input.error(offset, message));
        }
        classes.extend(singles("invalid", false)?);
        parameter.classes = classes;
        parameter.set_step(&fields)?;
        parameter.check_apart(item)?;
        let others = match parameter.axis {
            Some(axis) => parameter.gaps(axis),
            None if fields.get("invalid").is_some() || parameter.classes.iter().any(|it| !it.is_valid) => Vec::new(),
            None => Vec::from_iter(parameter.stranger().map(Members::Rest)),
        };
        parameter.classes.extend(others.into_iter().map(|it| class(it, false)));
        let absent = fields.read("optional", Item::truth)?.map(|it| class(Members::Values(vec![Datum::Absent]), it));
        parameter.classes.extend(absent);
        for index in 0..parameter.classes.len() {
            parameter.name_and_sample(index, cover);
        }
        Ok(parameter)
    }

    fn range(&mut self, fields: &Fields) -> Result<Option<Interval>> {
        let mut ends = [None, None];
        for (end, keys) in ends.iter_mut().zip(RANGE_KEYS) {
            for item in keys.into_iter().filter_map(|it| fields.get(it)) {
                let (axis, position) = Axis::read(&item)?;
                if *self.axis.get_or_insert(axis) != axis {
                    return Err(item.error("a parameter's ranges must be all of numbers, of dates or of lengths"));
                }
                *end = Some((position, item));
            }
        }
        let range = Interval { low: ends[0].map(|it| it.0), high: ends[1].map(|it| it.0) };
        match ends[1] {
            Some((_, item)) if range.is_empty() => Err(item.error("this range ends before it starts; swap its ends")),
            _ => Ok(range.ends().next().map(|_| range)),
        }
    }

    fn ranges(&self) -> impl Iterator<Item = (Interval, &Class)> {
        self.classes
            .iter()
            .filter_map(|it| if let Members::Range(range) = it.members { Some((range, it)) } else { None })
    }

    fn values(&self) -> impl Iterator<Item = (&Datum, &Class)> {
        self.classes.iter().flat_map(|class| {
            let values = if let Members::Values(values) = &class.members { &values[..] } else { &[] };
            values.iter().map(move |it| (it, class))
        })
    }

    fn set_step(&mut self, fields: &Fields) -> Result<()> {
        self.step = finest_step(self.ranges().flat_map(|it| it.0.ends()));
        if let Some(item) = fields.get("step") {
            self.step = item.number()?;
            if self.axis != Some(Axis::Number) || self.step <= 0.into() {
                return Err(item.error("`step` must be above 0, and is only for a range of numbers"));
            }
        }
        Ok(())
    }

    /// A listed value may be in a range, and is then an exception to it.
    fn check_apart(&self, item: &Item) -> Result<()> {
        let mut ranges: Vec<(Interval, &Class)> = self.ranges().collect();
        ranges.sort_by_key(|it| it.0);
        let overlaps = |pair: &&[(Interval, &Class)]| pair[1].0.low.is_none_or(|low| pair[0].0.contains(low));
        if let Some([(_, first), (_, second)]) = ranges.windows(2).find(overlaps) {
            let message = format!(
                "this class overlaps the one on line {}; ranges include both their ends",
                item.input.line(first.offset)
            );
            return Err(item.input.error(second.offset, message));
        }
        let mut seen = HashSet::new();
        match self.values().find(|it| !seen.insert(it.0)) {
            Some((datum, class)) => Err(item.input.error(class.offset, format!("{datum} is in two classes; keep one"))),
            None => Ok(()),
        }
    }

    /// The stretches that no class has.
    fn gaps(&self, axis: Axis) -> Vec<Members> {
        let points =
            self.values().filter(|it| it.1.is_valid && axis != Axis::Length).filter_map(|it| axis.position(it.0));
        let taken: Vec<Interval> = self.ranges().map(|it| it.0).chain(points.map(Interval::point)).collect();
        let mut pieces = Interval::pieces(taken.iter().copied(), self.step);
        pieces.retain(|piece| !taken.iter().any(|it| it.contains(piece.member())));
        pieces.into_iter().filter(|it| axis.datum(it.member(), self.step).is_some()).map(Members::Range).collect()
    }

    /// A value of the same type that isn't in the set.
    fn stranger(&self) -> Option<Datum> {
        let is_new = |datum: &Datum| self.values().all(|it| it.0 != datum);
        match self.values().map(|it| it.0).max()? {
            Datum::Number(highest) => Some(Datum::Number(stepped(*highest, '+', 1.into()))),
            Datum::Truth(truth) => Some(Datum::Truth(!truth)).filter(is_new),
            _ => (0..).map(|more| Datum::Text(format!("other{}", "_".repeat(more)))).find(is_new),
        }
    }

    fn name_and_sample(&mut self, class: usize, cover: Cover) {
        let (name, data) = match (&self.classes[class].members, self.axis) {
            (Members::Range(range), Some(axis)) => {
                let points = points(*range, self.step, cover).into_iter();
                let data = points.filter_map(|(position, edge)| Some((axis.datum(position, self.step)?, edge)));
                (axis.describe(*range, self.step), data.filter(|it| self.class_of(&it.0) == Some(class)).collect())
            }
            (Members::Values(values), _) if values[0] == Datum::Absent => {
                ("absent".into(), vec![(Datum::Absent, None)])
            }
            (Members::Values(values), _) => (values[0].to_string(), vec![(values[0].clone(), None)]),
            (Members::Rest(datum), _) => ("any other value".into(), vec![(datum.clone(), None)]),
            (Members::Range(_), None) => unreachable!("a range sets the axis"),
        };
        if self.classes[class].name.is_empty() {
            self.classes[class].name = name;
        }
        self.samples.extend(data.into_iter().map(|(datum, edge)| Sample { datum, class, edge }));
    }

    pub fn class_of(&self, datum: &Datum) -> Option<usize> {
        let position = self.axis.and_then(|it| it.position(datum));
        let rank = |class: &Class| match &class.members {
            Members::Values(values) => values.contains(datum).then_some(0),
            Members::Range(range) => position.is_some_and(|it| range.contains(it)).then_some(1),
            Members::Rest(_) => (*datum != Datum::Absent).then_some(2),
        };
        self.classes.iter().enumerate().filter_map(|(index, class)| Some((rank(class)?, index))).min().map(|it| it.1)
    }

    /// The value in a table's cell, or how to write it.
    pub fn written(&self, cell: &str) -> Result<Datum, &'static str> {
        let are_numbers = || self.values().all(|it| matches!(it.0, Datum::Number(_) | Datum::Absent));
        let letters = |text: &str| text.to_lowercase().replace(|it: char| !it.is_alphanumeric(), "");
        let is_alike = |datum: &Datum| matches!(datum, Datum::Text(text) if letters(text) == letters(cell) && !letters(cell).is_empty());
        match self.values().find(|it| it.0.is_written(cell)) {
            Some((datum, _)) => Ok(datum.clone()),
            None if cell.is_empty() => Ok(Datum::Absent),
            None if self.axis.is_none() && self.values().any(|it| is_alike(it.0)) => {
                Err("spell it as the model does, or list it there under `invalid`")
            }
            None => self.axis.unwrap_or(if are_numbers() { Axis::Number } else { Axis::Length }).written(cell),
        }
    }

    /// The one that a value counts as.
    pub fn sample_of(&self, datum: &Datum, class: usize) -> Option<usize> {
        let position = |datum: &Datum| self.axis.and_then(|it| it.position(datum));
        self.samples
            .iter()
            .position(|it| it.class == class && (it.edge.is_none() || position(&it.datum) == position(datum)))
    }
}

/// The places in a range to test, in order.
fn points(range: Interval, step: Decimal, cover: Cover) -> Vec<(Decimal, Option<&'static str>)> {
    if cover == Cover::Classes {
        let middle = || {
            let half = range.high?.apply('-', range.low?)?.apply('/', 2.into())?;
            let places = step.places.max(range.low?.places);
            let middle = range.low?.apply('+', half.apply('-', half.apply('%', step)?)?)?;
            Decimal::new(middle.units(middle.places) / 10_i128.pow(middle.places - places), places)
        };
        return vec![(middle().unwrap_or(range.member()), None)];
    }
    let [low, high] = if range.ends().count() == 2 { ["lowest", "highest"] } else { ["boundary"; 2] };
    let mut points = vec![(range.low, low), (range.high, high)];
    if cover == Cover::Neighbours {
        points.push((range.low.map(|it| stepped(it, '+', step)), "one step up"));
        points.push((range.high.map(|it| stepped(it, '-', step)), "one step down"));
    }
    let mut points: Vec<_> = points.into_iter().filter_map(|(position, edge)| Some((position?, Some(edge)))).collect();
    points.sort_by_key(|it| it.0);
    points.dedup_by_key(|it| it.0);
    points
}
