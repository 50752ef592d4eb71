//! Makes inputs at random, and changes them, favouring small values and the program's constants.

use fastrand::Rng;
use glasstest_model::{Domain, Parameter, Type, Value};

use crate::constants::Constants;

/// The most items that a list or a text is given.
pub const LONGEST: usize = 64;
const CHARACTERS: &[u8] = b"aaabcxzAZ00119   .,-_/:+'\"\\\n\t%#=(";
const UNUSUAL: [char; 5] = ['é', 'ß', '€', '\u{1}', '😀'];

pub fn simplest(domain: &Domain) -> Value {
    match domain {
        Domain::Bool => Value::Bool(false),
        Domain::Unknown | Domain::Integer { .. } | Domain::LengthOf(_) => Value::Integer(0),
        Domain::Float { .. } => Value::Float(0.0),
        Domain::Character => Value::Character('a'),
        Domain::Text => Value::Text(String::new()),
        Domain::List { item, length } => Value::List(vec![simplest(item); length.unwrap_or(0)]),
        Domain::Tagged(tag, _) => Value::Tagged(tag.to_string(), Vec::new()),
        Domain::Tuple(all) => Value::Tagged("tuple".into(), all.iter().map(simplest).collect()),
        Domain::Record(class, fields) => {
            Value::Record(class.clone(), fields.iter().map(|it| (it.0.clone(), simplest(&it.1))).collect())
        }
        Domain::Exactly(value) => value.clone(),
        Domain::Either(all) => all.iter().find(|it| **it != Domain::Unknown).map_or(Value::Null, simplest),
    }
}

pub fn admits(domain: &Domain, value: &Value) -> bool {
    let all_parts = || value.parts().into_iter().zip(domain.parts().into_iter().cycle()).all(|it| admits(it.1, it.0));
    match (domain, value) {
        (Domain::Either(all), _) => all.iter().any(|it| admits(it, value)),
        (Domain::Exactly(only), _) => only == value,
        (Domain::Integer { least, most }, Value::Integer(value)) => (least..=most).contains(&value),
        (Domain::Bool, Value::Bool(_))
        | (Domain::Float { .. }, Value::Float(_))
        | (Domain::LengthOf(_), Value::Integer(_)) => true,
        (Domain::Character, Value::Character(_)) | (Domain::Text, Value::Text(_)) => true,
        (Domain::List { length, .. }, Value::List(items)) => length.is_none_or(|it| it == items.len()) && all_parts(),
        (Domain::Tagged(tag, _), Value::Tagged(own, _)) => tag == own && all_parts(),
        (Domain::Tuple(all), Value::Tagged(own, items)) => own == "tuple" && all.len() == items.len() && all_parts(),
        (Domain::Record(class, all), Value::Record(own, fields)) => {
            class == own && all.len() == fields.len() && all_parts()
        }
        _ => false,
    }
}

/// The one among a domain's alternatives that a value is of.
pub fn alternative<'d>(domain: &'d Domain, value: &Value) -> &'d Domain {
    match domain {
        Domain::Either(all) => all.iter().find(|it| admits(it, value)).map_or(domain, |it| alternative(it, value)),
        _ => domain,
    }
}

/// A type without the references and options round it.
pub(crate) fn contents(declared: &Type) -> &Type {
    if let Type::Pointer(inner) | Type::Optional(inner) = declared { contents(inner) } else { declared }
}

/// Makes the lengths among the arguments true.
pub fn tidy(parameters: &[Parameter], arguments: &mut [Value]) {
    for (at, parameter) in parameters.iter().enumerate() {
        if let Domain::LengthOf(of) = parameter.domain {
            let length = if let Value::Text(text) = &arguments[of] { text.len() } else { arguments[of].parts().len() };
            arguments[at] = Value::Integer(length as i128);
        }
    }
}

pub(crate) fn parts_mut(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::List(items) | Value::Tagged(_, items) => items.iter_mut().collect(),
        Value::Record(_, fields) => fields.iter_mut().map(|it| &mut it.1).collect(),
        _ => Vec::new(),
    }
}

pub struct Varier {
    random: Rng,
    constants: Constants,
    /// The scalars of the input that is being changed.
    nearby: Vec<Value>,
}

impl Varier {
    pub fn new(constants: Constants) -> Self {
        Self { random: Rng::with_seed(7), constants, nearby: Vec::new() }
    }

    pub fn pick<'i, T>(&mut self, items: &'i [T]) -> Option<&'i T> {
        self.random.choice(items)
    }

    pub fn one_in(&mut self, count: u32) -> bool {
        self.random.u32(..count) == 0
    }

    pub fn fresh_arguments(&mut self, parameters: &[Parameter]) -> Vec<Value> {
        let mut arguments: Vec<Value> = parameters.iter().map(|it| self.fresh(&it.domain)).collect();
        tidy(parameters, &mut arguments);
        arguments
    }

    pub fn changed_arguments(&mut self, parameters: &[Parameter], old: &[Value]) -> Vec<Value> {
        let mut arguments = old.to_vec();
        self.nearby =
            old.iter().flat_map(|it| if it.parts().is_empty() { vec![it] } else { it.parts() }).cloned().collect();
        for _ in 0..[1, 1, 1, 2, 2, 3, 5][self.random.usize(..7)].min(parameters.len() * 5) {
            let at = self.random.usize(..parameters.len());
            self.change(&parameters[at].domain, &mut arguments[at]);
        }
        tidy(parameters, &mut arguments);
        arguments
    }

    fn integer(&mut self, least: i128, most: i128) -> i128 {
        let near = [0, 0, 1, -1][self.random.usize(..4)];
        let value = match self.random.u8(..32) {
            0..12 if !self.constants.integers.is_empty() => {
                let constant = self.constants.integers[self.random.usize(..self.constants.integers.len())];
                (if self.one_in(8) { -constant } else { constant }) + near
            }
            12..15 if let Some(Value::Integer(other)) = self.random.choice(&self.nearby) => other + near,
            15..19 => self.random.i128(-128..256),
            19 => self.random.i128(-5000..5000),
            20 if self.one_in(8) => [least, most, 1 << self.random.u8(..63)][self.random.usize(..3)],
            _ => self.random.i128(-2..12),
        };
        value.clamp(least, most)
    }

    fn float(&mut self, bits: u8) -> f64 {
        let constant = |this: &mut Self| {
            this.random
                .choice(&this.constants.floats)
                .copied()
                .unwrap_or_else(|| this.integer(-1 << 40, 1 << 40) as f64)
        };
        let value = match self.random.u8(..32) {
            0..6 => constant(self),
            6..10 => (constant(self) + constant(self)) / 2.0,
            10..14 => constant(self) + [0.5, -0.5, 0.01, -0.01][self.random.usize(..4)],
            14..17 => f64::from(self.random.i32(-300..300)) / 100.0,
            17 => [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0, 1e21, 1e-9][self.random.usize(..6)],
            _ => self.integer(-1 << 40, 1 << 40) as f64,
        };
        if bits == 32 { (value as f32).into() } else { value }
    }

    fn character(&mut self) -> char {
        let mentioned = |this: &mut Self| {
            let text: Vec<char> = this.random.choice(&this.constants.texts)?.chars().collect();
            this.random.choice(text)
        };
        let by_number = |this: &mut Self| char::from_u32(this.integer(1, 0xd7ff) as u32);
        let chosen = match self.random.u8(..16) {
            0..6 => mentioned(self),
            6 | 7 => by_number(self),
            8 => self.random.choice(UNUSUAL),
            9 | 10 => Some(self.random.char(' '..='~')),
            _ => None,
        };
        chosen
            .filter(|it| ('\u{1}'..='\u{d7ff}').contains(it) || UNUSUAL.contains(it))
            .unwrap_or_else(|| CHARACTERS[self.random.usize(..CHARACTERS.len())].into())
    }

    /// Something to put into a text.
    fn word(&mut self) -> Vec<char> {
        match self.random.u8(..10) {
            0..4 if let Some(text) = self.random.choice(&self.constants.texts) => {
                text.chars().filter(|it| *it != '\0').collect()
            }
            4 | 5 => self.integer(-9999, 1 << 70).to_string().chars().collect(),
            6 if let Some(Value::Text(other)) = self.random.choice(&self.nearby) => other.chars().collect(),
            _ => vec![self.character()],
        }
    }

    fn length(&mut self) -> usize {
        if self.one_in(4) { self.integer(0, LONGEST as i128) as usize } else { self.random.usize(..5) }
    }

    fn fresh(&mut self, domain: &Domain) -> Value {
        let mut value = simplest(domain);
        match (domain, &mut value) {
            (Domain::Bool, _) => value = Value::Bool(self.random.bool()),
            (Domain::Integer { least, most }, _) => value = Value::Integer(self.integer(*least, *most)),
            (Domain::Float { bits }, _) => value = Value::Float(self.float(*bits)),
            (Domain::Character, _) => {
                value = Value::Character(Some(self.character()).filter(|it| it.len_utf16() == 1).unwrap_or('a'))
            }
            (Domain::Text, Value::Text(text)) => {
                *text = (0..self.random.usize(..4)).flat_map(|_| self.word()).collect()
            }
            (Domain::Either(all), _) => {
                let at = if self.random.bool() { 0 } else { self.random.usize(..all.len()) };
                value = self.fresh(&all[at]);
            }
            (
                Domain::List { item, length: None } | Domain::Tagged(_, item),
                Value::List(items) | Value::Tagged(_, items),
            ) => {
                let most = if item.parts().is_empty() { LONGEST } else { 4 };
                *items = (0..self.length().min(most)).map(|_| self.fresh(item)).collect();
            }
            (Domain::Exactly(_), _) => {}
            _ => parts_mut(&mut value)
                .into_iter()
                .zip(domain.parts().into_iter().cycle())
                .for_each(|it| *it.0 = self.fresh(it.1)),
        }
        value
    }

    fn change(&mut self, domain: &Domain, value: &mut Value) {
        let own = alternative(domain, value);
        match (own, &mut *value) {
            _ if self.one_in(8) => *value = self.fresh(domain),
            (Domain::Integer { least, most }, Value::Integer(number)) if self.random.bool() => {
                *number = (*number + [1, -1, 2, -2, self.random.i128(-12..=12), *number][self.random.usize(..6)])
                    .clamp(*least, *most);
            }
            (Domain::Text, Value::Text(text)) if text.contains(|it: char| it.is_ascii_digit()) && self.one_in(2) => {
                let digits: Vec<usize> = text.match_indices(|it: char| it.is_ascii_digit()).map(|it| it.0).collect();
                let (before, after) = text.split_at(digits[self.random.usize(..digits.len())]);
                let constant = self.random.choice(&self.constants.integers).copied().filter(|_| !self.one_in(4));
                let (is_digit, number) =
                    (|it: char| it.is_ascii_digit(), constant.unwrap_or_else(|| self.integer(0, 1 << 70)));
                *text = format!("{}{number}{}", before.trim_end_matches(is_digit), after.trim_start_matches(is_digit));
            }
            (Domain::Text, Value::Text(text)) => {
                let mut characters: Vec<char> = text.chars().collect();
                let (word, other) = (self.word(), self.character());
                self.edit(&mut characters, word, other);
                *text = characters.into_iter().collect();
            }
            (
                Domain::List { item, length: None } | Domain::Tagged(_, item),
                Value::List(items) | Value::Tagged(_, items),
            ) if items.is_empty() || self.random.bool() => {
                // A run of numbers that go up, or down, or stay.
                let (first, step) = (self.fresh(item), self.random.i128(-1..=1));
                let next = |at: i128| {
                    if let Value::Integer(it) = first { Value::Integer(it + at * step) } else { first.clone() }
                };
                let run = (0..[1, 1, 2, 4][self.random.usize(..4)]).map(next).filter(|it| admits(item, it)).collect();
                self.edit(items, run, first);
            }
            (Domain::List { .. } | Domain::Tagged(..) | Domain::Tuple(_) | Domain::Record(..), _) => {
                let parts: Vec<_> = parts_mut(value).into_iter().zip(own.parts().into_iter().cycle()).collect();
                self.random.choice(parts).into_iter().for_each(|(part, domain)| self.change(domain, part));
            }
            _ => *value = self.fresh(domain),
        }
    }

    fn edit<T: Clone>(&mut self, items: &mut Vec<T>, run: Vec<T>, single: T) {
        let start = [0, items.len(), self.random.usize(..=items.len())][self.random.usize(..5).min(2)];
        let end = (start + self.random.usize(1..4)).min(items.len());
        match self.random.u8(..12) {
            0 | 1 => drop(items.drain(start..end)),
            2 | 3 => drop(items.splice(start..end, run)),
            4 if start < end => items[start] = single,
            5 => drop(items.splice(start..start, items[start..end].to_vec())),
            6 => items.resize(self.length(), items.last().cloned().unwrap_or(single)),
            7 if start < end => items[start..end].reverse(),
            _ => drop(items.splice(start..start, run)),
        }
        items.truncate(2 * LONGEST);
    }
}
