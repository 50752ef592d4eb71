//! Reads expressions and assignments.

use std::cmp::Ordering::{self, Equal, Greater, Less};
use std::collections::HashMap;

use anyhow::{Error, Result};

use super::{Assignment, Expression, Kind, Snippet};
use crate::datum::Datum;
use crate::decimal::Decimal;

const DEEPEST: usize = 200;
pub const UNEQUAL: &[Ordering] = &[Less, Greater];
/// Each comes before those that start it.
const COMPARISONS: [(&str, &[Ordering]); 10] = [
    ("===", &[Equal]),
    ("==", &[Equal]),
    ("=", &[Equal]),
    ("!==", UNEQUAL),
    ("!=", UNEQUAL),
    ("<>", UNEQUAL),
    ("<=", &[Less, Equal]),
    (">=", &[Greater, Equal]),
    ("<", &[Less]),
    (">", &[Greater]),
];

/// The names that expressions may use.
#[derive(Default)]
pub struct Scope {
    pub names: Vec<String>,
    positions: HashMap<String, usize>,
    /// In a GraphWalker model a name needs no declaring. It gets this prefix, unless it starts with `global.`.
    pub open_prefix: Option<String>,
    /// Causes are often called 1, 2 and 3.
    pub has_numbered_names: bool,
}

impl Scope {
    pub fn of(names: impl Iterator<Item = impl Into<String>>) -> Self {
        let mut scope = Self::default();
        names.for_each(|name| _ = scope.add(name.into()));
        scope
    }

    pub fn add(&mut self, name: String) -> usize {
        *self.positions.entry(name).or_insert_with_key(|name| {
            self.names.push(name.clone());
            self.names.len() - 1
        })
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.positions.get(name).copied()
    }

    /// The end of a message about a name that isn't here.
    pub fn unknown(&self, name: &str) -> String {
        format!("`{name}` is not defined{}", glasstest_report::nearest(name, self.names.iter().cloned()))
    }

    pub fn expression(&mut self, snippet: Snippet) -> Result<Expression> {
        let mut parser = Parser { snippet, scope: self, rest: snippet.text, depth: 0 };
        let expression = parser.either()?;
        parser.take(&[";"]);
        if parser.rest().is_empty() { Ok(expression) } else { Err(parser.expected("an operator")) }
    }

    /// As in `tries += 1; open = false`.
    pub fn assignments(&mut self, snippet: Snippet) -> Result<Vec<Assignment>> {
        let (mut parser, mut all) = (Parser { snippet, scope: self, rest: snippet.text, depth: 0 }, Vec::new());
        while !parser.rest().is_empty() {
            if !parser.take(&[";"]) {
                all.push(parser.assignment()?);
            }
        }
        Ok(all)
    }
}

struct Parser<'p> {
    snippet: Snippet<'p>,
    scope: &'p mut Scope,
    rest: &'p str,
    depth: usize,
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || "_.$".contains(character)
}

impl<'p> Parser<'p> {
    fn rest(&mut self) -> &'p str {
        self.rest = self.rest.trim_start();
        self.rest
    }

    fn offset(&mut self) -> usize {
        let read = self.snippet.text.len() - self.rest().len();
        self.snippet.offset + if self.snippet.is_verbatim { read } else { 0 }
    }

    fn error(&mut self, message: String) -> Error {
        self.snippet.input.error(self.offset(), message)
    }

    fn expected(&mut self, wanted: &str) -> Error {
        let next: String = self.rest().chars().take(20).collect();
        let found = if next.is_empty() { "the text ends".to_string() } else { format!("found `{next}`") };
        self.error(format!("expected {wanted}, but {found}"))
    }

    /// Any of the spellings, in either case. A word must end there, and must not be or start a name.
    fn take(&mut self, spellings: &[&str]) -> bool {
        let (rest, is_name) = (self.rest(), self.known_name().is_some());
        let fits = |it: &&&str| {
            let is_apart = || !it.starts_with(is_in_name) || !(is_name || rest[it.len()..].starts_with(is_in_name));
            rest.get(..it.len()).is_some_and(|start| start.eq_ignore_ascii_case(it)) && is_apart()
        };
        spellings.iter().find(fits).inspect(|it| self.rest = &rest[it.len()..]).is_some()
    }

    fn deeper(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth <= DEEPEST { Ok(()) } else { Err(self.error(format!("an expression can nest {DEEPEST} deep"))) }
    }

    fn assignment(&mut self) -> Result<Assignment> {
        self.take(&["var", "let", "const"]);
        let (offset, name) = (self.offset(), self.name()?);
        let at = |kind| Expression { kind, offset };
        let changed = |operator, by| at(Kind::Arithmetic(operator, Box::new([at(Kind::Name(name)), by])));
        let value = if let Some(sign) = "+-".chars().find(|it| self.take(&[&format!("{it}{it}")])) {
            changed(sign, at(Kind::Constant(Datum::count(1))))
        } else if let Some(operator) = "+-*/%".chars().find(|it| self.take(&[&format!("{it}=")])) {
            changed(operator, self.either()?)
        } else if self.take(&["="]) {
            self.either()?
        } else {
            return Err(self.expected("an assignment, such as `= 0`, `+= 1` or `++`"));
        };
        Ok(Assignment { name, value })
    }

    fn either(&mut self) -> Result<Expression> {
        self.joined(&["or", "||"], Kind::Any, |parser| parser.joined(&["and", "&&"], Kind::All, Self::negation))
    }

    fn joined(
        &mut self,
        spellings: &[&str],
        join: fn(Vec<Expression>) -> Kind,
        part: fn(&mut Self) -> Result<Expression>,
    ) -> Result<Expression> {
        let (offset, mut parts) = (self.offset(), vec![part(self)?]);
        while self.take(spellings) {
            parts.push(part(self)?);
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { Expression { kind: join(parts), offset } })
    }

    fn negation(&mut self) -> Result<Expression> {
        let (offset, depth) = (self.offset(), self.depth);
        self.deeper()?;
        let whole = match self.take(&["not"]) {
            true => Expression { kind: Kind::Not(Box::new(self.negation()?)), offset },
            false => self.comparison()?,
        };
        self.depth = depth;
        Ok(whole)
    }

    fn comparison(&mut self) -> Result<Expression> {
        let (offset, left) = (self.offset(), self.sum()?);
        let at = |kind| Expression { kind, offset };
        if let Some((_, accepted)) = COMPARISONS.iter().find(|it| self.take(&[it.0])) {
            return Ok(at(Kind::Compare(accepted, Box::new([left, self.sum()?]))));
        }
        let is_negated = self.take(&["not in"]);
        if !is_negated && !self.take(&["in"]) {
            return Ok(left);
        }
        let mut options = Vec::new();
        while self.take(&[if options.is_empty() { "[" } else { "," }]) {
            options.push(Expression {
                offset: self.offset(),
                kind: Kind::Compare(&[Equal], Box::new([left.clone(), self.sum()?])),
            });
        }
        if options.is_empty() || !self.take(&["]"]) {
            return Err(self.expected("a list such as [1, 2]"));
        }
        Ok(if is_negated { at(Kind::Not(Box::new(at(Kind::Any(options))))) } else { at(Kind::Any(options)) })
    }

    fn sum(&mut self) -> Result<Expression> {
        self.chain(&["+", "-"], |parser| parser.chain(&["*", "/", "%"], Self::operand))
    }

    fn chain(&mut self, operators: &[&str], part: fn(&mut Self) -> Result<Expression>) -> Result<Expression> {
        let (offset, mut whole) = (self.offset(), part(self)?);
        while let Some(operator) = operators.iter().find(|it| self.take(&[it])).and_then(|it| it.chars().next()) {
            self.deeper()?;
            whole = Expression { kind: Kind::Arithmetic(operator, Box::new([whole, part(self)?])), offset };
        }
        Ok(whole)
    }

    fn operand(&mut self) -> Result<Expression> {
        let offset = self.offset();
        let at = |kind| Expression { kind, offset };
        if self.take(&["("]) {
            let inner = self.either()?;
            return if self.take(&[")"]) { Ok(inner) } else { Err(self.expected("`)`")) };
        }
        Ok(at(if self.take(&["!"]) {
            self.deeper()?;
            Kind::Not(Box::new(self.operand()?))
        } else if self.take(&["-"]) {
            self.deeper()?;
            Kind::Arithmetic('-', Box::new([at(Kind::Constant(Datum::count(0))), self.operand()?]))
        } else if let Some(constant) = self.constant()? {
            Kind::Constant(constant)
        } else {
            Kind::Name(self.name()?)
        }))
    }

    fn constant(&mut self) -> Result<Option<Datum>> {
        let words = [
            ("true", Datum::Truth(true)),
            ("false", Datum::Truth(false)),
            ("absent", Datum::Absent),
            ("null", Datum::Absent),
        ];
        if let Some((_, datum)) = words.into_iter().find(|it| self.take(&[it.0])) {
            return Ok(Some(datum));
        }
        let rest = self.rest();
        if self.scope.has_numbered_names && self.known_name().is_some() {
            return Ok(None);
        }
        if rest.starts_with(['"', '\'']) {
            return self.quoted().map(|it| Some(Datum::text(it)));
        }
        let date = rest.get(..10).filter(|it| it.as_bytes()[4] == b'-' && it.parse::<jiff::civil::Date>().is_ok());
        let word = date.unwrap_or(&rest[..rest.find(|it| !is_in_name(it)).unwrap_or(rest.len())]);
        let datum = if date.is_some() { Some(Datum::text(word)) } else { Decimal::parse(word).map(Datum::Number) };
        Ok(datum.inspect(|_| self.rest = &rest[word.len()..]))
    }

    /// Up to the next of the mark that it starts with.
    fn quoted(&mut self) -> Result<&'p str> {
        let (mark, inside) = self.rest().split_at(1);
        let (text, rest) =
            inside.split_once(mark).ok_or_else(|| self.error(format!("this is never closed; add {mark}")))?;
        self.rest = rest;
        Ok(text)
    }

    /// The longest that is here, with its length. A hyphen may be part of one.
    fn known_name(&mut self) -> Option<(usize, usize)> {
        let rest = self.rest();
        let longest = rest.char_indices().take(DEEPEST).find(|it| !is_in_name(it.1) && it.1 != '-');
        let word = &rest[..longest.map_or(rest.floor_char_boundary(4 * DEEPEST), |it| it.0)];
        let mut lengths = std::iter::once(word.len()).chain(word.rmatch_indices('-').map(|it| it.0));
        let found = lengths.find_map(|length| Some((self.scope.find(&word[..length])?, length)));
        found.filter(|it| it.1 > 0 && self.scope.open_prefix.is_none())
    }

    fn name(&mut self) -> Result<usize> {
        let (offset, rest) = (self.offset(), self.rest());
        if let Some((position, length)) = self.known_name() {
            self.rest = &rest[length..];
            return Ok(position);
        }
        let name = match rest.find(|it| !is_in_name(it)).unwrap_or(rest.len()) {
            0 if rest.starts_with('`') => self.quoted()?,
            0 => return Err(self.expected("a name or a value")),
            length => {
                self.rest = &rest[length..];
                &rest[..length]
            }
        };
        let problem = match &self.scope.open_prefix {
            _ if self.rest.starts_with('(') => format!("`{name}` is a call, and a model can't make calls"),
            Some(_) if name.starts_with("global.") => return Ok(self.scope.add(name.to_string())),
            Some(prefix) => return Ok(self.scope.add(format!("{prefix}{name}"))),
            None => match self.scope.find(name) {
                Some(position) => return Ok(position),
                None => format!("{}; text needs quotes", self.scope.unknown(name)),
            },
        };
        Err(self.snippet.input.error(offset, problem))
    }
}
