//! The one small language of constraints, gates, guards and actions. It takes Python's spellings and JavaScript's, which is
//! what GraphWalker's models are written in.

mod logic;
mod parser;

use std::cmp::Ordering;
use std::ops::Range;

use anyhow::Result;

use crate::datum::Datum;
use crate::input::Input;
pub use logic::Domains;
pub use parser::Scope;

/// Text that came from a string in the input.
#[derive(Clone, Copy)]
pub struct Snippet<'i> {
    pub input: &'i Input,
    pub text: &'i str,
    pub offset: usize,
    /// With no escapes, so that a place in it is a place in the input.
    is_verbatim: bool,
}

impl<'i> Snippet<'i> {
    pub fn within(input: &'i Input, text: &'i str, written: Range<usize>) -> Self {
        let found = input.text[written.clone()].find(text);
        Self { input, text, offset: written.start + found.unwrap_or(0), is_verbatim: found.is_some() }
    }
}

#[derive(Clone)]
pub struct Expression {
    pub kind: Kind,
    pub offset: usize,
}

#[derive(Clone)]
pub enum Kind {
    Constant(Datum),
    /// A position in the scope.
    Name(usize),
    Not(Box<Expression>),
    All(Vec<Expression>),
    Any(Vec<Expression>),
    /// True if the first compares with the second in one of these ways.
    Compare(&'static [Ordering], Box<[Expression; 2]>),
    Arithmetic(char, Box<[Expression; 2]>),
}

#[derive(Clone)]
pub struct Assignment {
    pub name: usize,
    pub value: Expression,
}

impl Expression {
    pub fn holds(&self, input: &Input, values: &[Datum]) -> Result<bool> {
        match self.value(input, values)? {
            Datum::Truth(truth) => Ok(truth),
            other => Err(input.error(
                self.offset,
                format!("this is {}, not true or false; compare it with something", shown(&other)),
            )),
        }
    }

    pub fn value(&self, input: &Input, values: &[Datum]) -> Result<Datum> {
        let both = |pair: &[Self; 2]| anyhow::Ok((pair[0].value(input, values)?, pair[1].value(input, values)?));
        let first_that_is = |wanted: bool, parts: &[Self]| {
            parts.iter().map(|it| it.holds(input, values)).find(|it| !matches!(it, Ok(truth) if *truth != wanted))
        };
        Ok(match &self.kind {
            Kind::Constant(datum) => datum.clone(),
            Kind::Name(name) => values[*name].clone(),
            Kind::Not(inner) => Datum::Truth(!inner.holds(input, values)?),
            Kind::All(parts) => Datum::Truth(first_that_is(false, parts).unwrap_or(Ok(true))?),
            Kind::Any(parts) => Datum::Truth(first_that_is(true, parts).unwrap_or(Ok(false))?),
            Kind::Compare(accepted, pair) => Datum::Truth(match both(pair)? {
                (a, b) if std::mem::discriminant(&a) == std::mem::discriminant(&b) => accepted.contains(&a.cmp(&b)),
                (Datum::Absent, _) | (_, Datum::Absent) => *accepted == parser::UNEQUAL,
                (a, b) => {
                    return Err(input.error(self.offset, format!("{} can't be compared with {}", shown(&a), shown(&b))));
                }
            }),
            Kind::Arithmetic(operator, pair) => {
                let (a, b) = both(pair)?;
                let result = match (&a, &b) {
                    (Datum::Number(a), Datum::Number(b)) => a.apply(*operator, *b).map(Datum::Number),
                    _ => None,
                };
                result.ok_or_else(|| {
                    input.error(self.offset, format!("can't work out {} {operator} {}", shown(&a), shown(&b)))
                })?
            }
        })
    }

    /// In order, each once.
    pub fn names(&self) -> Vec<usize> {
        let mut names: Vec<usize> = match &self.kind {
            Kind::Constant(_) => Vec::new(),
            Kind::Name(name) => vec![*name],
            Kind::Not(inner) => inner.names(),
            Kind::All(parts) | Kind::Any(parts) => parts.iter().flat_map(Self::names).collect(),
            Kind::Compare(_, pair) | Kind::Arithmetic(_, pair) => pair.iter().flat_map(Self::names).collect(),
        };
        names.sort_unstable();
        names.dedup();
        names
    }
}

fn shown(datum: &Datum) -> String {
    if *datum == Datum::Absent { "an absent value".into() } else { datum.json() }
}
