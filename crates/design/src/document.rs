//! A TOML file whose every value knows its place, and whose numbers are as they were written.

use std::fmt::Display;

use anyhow::{Error, Result};
use glasstest_report::nearest;
use toml::Spanned;
use toml::de::DeValue;

use crate::datum::Datum;
use crate::decimal::Decimal;
use crate::expression::Snippet;
use crate::input::Input;

pub fn parse(input: &Input) -> Result<Spanned<DeValue<'_>>> {
    let table = toml::de::DeTable::parse(&input.text).map_err(|error| {
        input.error(error.span().map_or(0, |it| it.start), format!("this isn't TOML: {}", error.message()))
    })?;
    Ok(Spanned::new(0..0, DeValue::Table(table.into_inner())))
}

#[derive(Clone, Copy)]
pub struct Item<'d> {
    pub input: &'d Input,
    /// Its key, or that of the list it is in.
    pub name: &'d str,
    /// Of the key, or of the value if that is in a list.
    pub offset: usize,
    value: &'d Spanned<DeValue<'d>>,
}

/// A table with only known keys.
pub struct Fields<'d> {
    pub whole: Item<'d>,
    items: Vec<Item<'d>>,
}

impl<'d> Item<'d> {
    pub fn root(input: &'d Input, value: &'d Spanned<DeValue<'d>>) -> Self {
        Self { input, name: &input.name, offset: 0, value }
    }

    /// At its value.
    pub fn error(&self, message: impl Display) -> Error {
        self.input.error(self.value.span().start, message)
    }

    fn expected(&self, wanted: &str) -> Error {
        self.error(format!("`{}` must be {wanted}", self.name))
    }

    pub fn is_table(&self) -> bool {
        self.value.get_ref().is_table()
    }

    pub fn is_date(&self) -> bool {
        self.value.get_ref().as_datetime().is_some_and(|it| it.time.is_none())
    }

    /// In the order of the file.
    pub fn entries(&self) -> Result<Vec<Self>> {
        let table = self.value.get_ref().as_table().ok_or_else(|| self.expected("a table"))?;
        let entries =
            table.iter().map(|(key, value)| Self { name: key.get_ref(), offset: key.span().start, value, ..*self });
        let mut entries: Vec<Self> = entries.collect();
        entries.sort_by_key(|it| it.offset);
        Ok(entries)
    }

    pub fn fields(&self, keys: &[&str]) -> Result<Fields<'d>> {
        let items = self.entries()?;
        if let Some(stray) = items.iter().find(|it| !keys.contains(&it.name)) {
            let nearest = nearest(stray.name, keys.iter().map(ToString::to_string));
            return Err(self
                .input
                .error(stray.offset, format!("`{}` is no key of `{}`{nearest}", stray.name, self.name)));
        }
        Ok(Fields { whole: *self, items })
    }

    /// Anything but a list is a list of itself.
    pub fn list(&self) -> Vec<Self> {
        let member = |value: &'d Spanned<DeValue>| Self { offset: value.span().start, value, ..*self };
        self.value.get_ref().as_array().map_or(vec![*self], |all| all.iter().map(member).collect())
    }

    pub fn text(&self) -> Result<&'d str> {
        self.value.get_ref().as_str().ok_or_else(|| self.expected("text in quotes"))
    }

    pub fn snippet(&self) -> Result<Snippet<'d>> {
        Ok(Snippet::within(self.input, self.text()?, self.value.span()))
    }

    pub fn truth(&self) -> Result<bool> {
        self.value.get_ref().as_bool().ok_or_else(|| self.expected("true or false"))
    }

    pub fn number(&self) -> Result<Decimal> {
        let number = match self.value.get_ref() {
            DeValue::Integer(it) => {
                i128::from_str_radix(it.as_str(), it.radix()).ok().and_then(|it| Decimal::new(it, 0))
            }
            DeValue::Float(it) => Decimal::parse(it.as_str()),
            _ => return Err(self.expected("a number")),
        };
        number.ok_or_else(|| self.error("a number can have 24 digits before the point, and 12 after it"))
    }

    pub fn datum(&self) -> Result<Datum> {
        match self.value.get_ref() {
            DeValue::String(text) => Ok(Datum::text(text.as_ref())),
            DeValue::Boolean(truth) => Ok(Datum::Truth(*truth)),
            DeValue::Datetime(date) => Ok(Datum::Text(date.to_string())),
            DeValue::Integer(_) | DeValue::Float(_) => self.number().map(Datum::Number),
            _ => Err(self.expected("text, a number, a date, true or false")),
        }
    }

    /// A list of values, all different.
    pub fn data(&self) -> Result<Vec<Datum>> {
        let mut seen = std::collections::HashSet::new();
        let member = |item: Self| {
            let datum = item.datum()?;
            if seen.insert(datum.clone()) { Ok(datum) } else { Err(item.error(format!("{datum} is listed twice"))) }
        };
        self.list().into_iter().map(member).collect()
    }

    /// Named values. A lone value is called `expected`.
    pub fn results(&self) -> Result<Vec<(String, Datum)>> {
        let entries = if self.is_table() { self.entries()? } else { vec![Self { name: EXPECTED, ..*self }] };
        entries.iter().map(|it| Ok((it.name.to_string(), it.datum()?))).collect()
    }
}

pub const EXPECTED: &str = "expected";

impl<'d> Fields<'d> {
    pub fn get(&self, key: &str) -> Option<Item<'d>> {
        self.items.iter().find(|it| it.name == key).copied()
    }

    pub fn need(&self, key: &str) -> Result<Item<'d>> {
        let Item { input, offset, name, .. } = self.whole;
        self.get(key).ok_or_else(|| input.error(offset, format!("`{key}` is missing from `{name}`")))
    }

    pub fn read<T>(&self, key: &str, reader: impl FnOnce(&Item<'d>) -> Result<T>) -> Result<Option<T>> {
        self.get(key).as_ref().map(reader).transpose()
    }

    /// Empty if the key is absent.
    pub fn list(&self, key: &str) -> Vec<Item<'d>> {
        self.get(key).map(|it| it.list()).unwrap_or_default()
    }

    /// Empty if the key is absent.
    pub fn entries(&self, key: &str) -> Result<Vec<Item<'d>>> {
        Ok(self.read(key, Item::entries)?.unwrap_or_default())
    }
}
