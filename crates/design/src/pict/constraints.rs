//! PICT's constraint language. As in PICT, keywords need no space round them, and NOT binds tighter than AND, and AND than OR.

use std::cmp::Ordering;
use std::fmt::Display;

use anyhow::{Error, Result};
use glasstest_arrays::Formula;

use super::model::{Model, number};
use crate::constraints::Constraint;
use crate::input::Input;
use crate::suite::Finding;

const DEEPEST: usize = 200;

type Accepts = fn(Ordering) -> bool;

/// Each comes before those that start it.
const ORDERS: [(&str, Accepts); 6] = [
    ("=", Ordering::is_eq),
    ("<>", Ordering::is_ne),
    ("<=", Ordering::is_le),
    (">=", Ordering::is_ge),
    (">", Ordering::is_gt),
    ("<", Ordering::is_lt),
];

#[derive(Clone, Copy)]
enum Relation {
    Order(Accepts),
    Like,
    In,
}

/// Text is folded.
#[derive(Clone, PartialEq, PartialOrd)]
enum Operand {
    Number(f64),
    Text(String),
}

struct Parser<'m> {
    input: &'m Input,
    model: &'m Model,
    /// The values of each parameter: numbers if all are.
    operands: Vec<Vec<Operand>>,
    /// The input with everything but the constraints turned into line ends.
    text: String,
    at: usize,
    depth: usize,
    /// The first name in this part of a constraint that is no parameter's.
    unknown: Option<(usize, String)>,
    findings: Vec<Finding>,
}

pub fn read<'i>(input: &'i Input, lines: impl Iterator<Item = &'i str>, model: &mut Model) -> Result<()> {
    let mut text = String::new();
    for line in lines {
        text.extend(std::iter::repeat_n('\n', input.offset(line) - text.len()));
        text += line;
    }
    let operands = model.parameters.iter().map(|parameter| {
        let names = || parameter.values.iter().map(|it| &it.names[0]);
        let numbers: Option<Vec<Operand>> = names().map(|it| number(it).map(Operand::Number)).collect();
        numbers.unwrap_or_else(|| names().map(|it| Operand::Text(model.folded(it))).collect())
    });
    let (operands, mut constraints) = (operands.collect(), Vec::new());
    let mut parser = Parser { input, model, operands, text, at: 0, depth: 0, unknown: None, findings: Vec::new() };
    while !parser.rest().is_empty() {
        let offset = parser.at;
        constraints.extend(parser.constraint()?.map(|formula| Constraint { formula, offset }));
    }
    let findings = parser.findings;
    model.findings.extend(findings);
    model.constraints = constraints;
    Ok(())
}

impl Parser<'_> {
    /// What follows any space.
    fn rest(&mut self) -> &str {
        let rest = self.text[self.at..].trim_start_matches(|it: char| it.is_whitespace() || it.is_control());
        self.at = self.text.len() - rest.len();
        &self.text[self.at..]
    }

    fn take(&mut self, word: &str) -> bool {
        let found = self.rest().get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word));
        self.at += if found { word.len() } else { 0 };
        found
    }

    fn expect(&mut self, word: &str, wanted: &str) -> Result<()> {
        if self.take(word) { Ok(()) } else { Err(self.expected(wanted)) }
    }

    fn expected(&mut self, wanted: impl Display) -> Error {
        let next: String = self.rest().chars().take_while(|it| !it.is_whitespace()).take(20).collect();
        let found = if next.is_empty() { "the model ends".to_string() } else { format!("found `{next}`") };
        self.input.error(self.at, format!("expected {wanted}, but {found}"))
    }

    /// A half of it that names an unknown parameter is left out.
    fn constraint(&mut self) -> Result<Option<Formula>> {
        let mut halves = Vec::new();
        if self.take("IF") {
            let condition = self.either()?;
            let unknown = self.unknown.clone();
            self.expect("THEN", "THEN")?;
            let then = condition.clone().implies(self.either()?);
            halves.extend(self.if_known(then));
            if self.take("ELSE") {
                self.unknown = unknown;
                let otherwise = (!condition).implies(self.either()?);
                halves.extend(self.if_known(otherwise));
            }
        } else {
            let invariant = self.either()?;
            halves.extend(self.if_known(invariant));
        }
        self.expect(";", "AND, OR, or `;` to end the constraint")?;
        Ok((!halves.is_empty()).then_some(Formula::All(halves)))
    }

    fn if_known(&mut self, formula: Formula) -> Option<Formula> {
        let Some((offset, name)) = self.unknown.take() else { return Some(formula) };
        let message = format!("this constraint is ignored, as PICT ignores it: {}", self.model.unknown(&name));
        self.findings.push(Finding::new("unknown-name", self.input, offset, message));
        None
    }

    fn either(&mut self) -> Result<Formula> {
        self.joined("OR", Formula::Any, |parser| parser.joined("AND", Formula::All, Self::unary))
    }

    fn joined(
        &mut self,
        word: &str,
        join: fn(Vec<Formula>) -> Formula,
        part: fn(&mut Self) -> Result<Formula>,
    ) -> Result<Formula> {
        let mut parts = vec![part(self)?];
        while self.take(word) {
            parts.push(part(self)?);
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { join(parts) })
    }

    fn unary(&mut self) -> Result<Formula> {
        self.depth += 1;
        if self.depth > DEEPEST {
            return Err(self.input.error(self.at, format!("a constraint can nest {DEEPEST} deep; split this one")));
        }
        let formula = if self.take("(") {
            let inner = self.either()?;
            self.expect(")", "`)`")?;
            inner
        } else if self.take("NOT") {
            !self.unary()?
        } else if self.take("ISNEGATIVE") {
            self.is_negative()?
        } else if self.take("ISPOSITIVE") {
            !self.is_negative()?
        } else {
            self.term()?
        };
        self.depth -= 1;
        Ok(formula)
    }

    /// Of the parameter in the brackets that follow, or of any if they are empty.
    fn is_negative(&mut self) -> Result<Formula> {
        self.expect("(", "`(` and a parameter's name")?;
        let (offset, name, parameters) = (self.at, self.string(')')?, &self.model.parameters);
        let columns = match name.trim() {
            "" => (0..parameters.len()).filter(|&it| !parameters[it].is_result()).collect(),
            name => Vec::from_iter(self.column(offset, name)),
        };
        let negative = |column: usize| {
            let values = &parameters[column].values;
            Formula::among(column, (0..values.len()).filter(|&it| !values[it].is_valid))
        };
        Ok(Formula::Any(columns.into_iter().map(negative).collect()))
    }

    fn term(&mut self) -> Result<Formula> {
        self.expect("[", "a parameter in square brackets, such as [Size]")?;
        let start = self.at - 1;
        let left = self.parameter()?;
        let is_negated = self.take("NOT");
        let order = ORDERS.iter().find(|it| !is_negated && self.take(it.0));
        let relation = match order {
            Some(order) => Relation::Order(order.1),
            None if self.take("IN") => Relation::In,
            None if self.take("LIKE") => Relation::Like,
            None => {
                return Err(self.expected(if is_negated { "IN or LIKE" } else { "=, <>, <, <=, >, >=, IN or LIKE" }));
            }
        };
        let formula = match relation {
            Relation::In => {
                self.expect("{", "`{` and a list of values")?;
                let mut members = vec![self.operand()?];
                while self.take(",") {
                    members.push(self.operand()?);
                }
                self.expect("}", "`,` or `}`")?;
                self.against_values(start, left, relation, &members)?
            }
            _ if self.take("[") => {
                let right = self.parameter()?;
                self.against_parameter(start, left.zip(right), relation)?
            }
            _ => {
                let operand = self.operand()?;
                self.against_values(start, left, relation, &[operand])?
            }
        };
        Ok(if is_negated { !formula } else { formula })
    }

    fn against_values(
        &mut self,
        start: usize,
        left: Option<usize>,
        relation: Relation,
        right: &[Operand],
    ) -> Result<Formula> {
        let Some(left) = left.filter(|_| self.unknown.is_none()) else { return Ok(Formula::All(Vec::new())) };
        right.iter().try_for_each(|it| self.check_types(start, left, relation, it))?;
        let values = &self.operands[left];
        let fitting: Vec<usize> =
            (0..values.len()).filter(|&it| right.iter().any(|other| relation.holds(&values[it], other))).collect();
        if fitting.is_empty() || (fitting.len() == values.len() && values.len() > 1) {
            let (term, all) =
                (self.text[start..self.at].replace('\n', " "), if fitting.is_empty() { "no" } else { "every" });
            self.findings.push(Finding::new(
                "constant",
                self.input,
                start,
                format!("{all} value is matched by `{term}`"),
            ));
        }
        Ok(Formula::among(left, fitting))
    }

    fn against_parameter(&self, start: usize, columns: Option<(usize, usize)>, relation: Relation) -> Result<Formula> {
        let Some((left, right)) = columns.filter(|_| self.unknown.is_none()) else {
            return Ok(Formula::All(Vec::new()));
        };
        self.check_types(start, left, relation, &self.operands[right][0])?;
        if left == right {
            return Err(self.input.error(start, "this compares a parameter with itself; name another on one side"));
        }
        let others = &self.operands[right];
        let case = |(value, own): (usize, &Operand)| {
            let fitting = Formula::among(right, (0..others.len()).filter(|&it| relation.holds(own, &others[it])));
            Formula::All(vec![Formula::among(left, [value]), fitting])
        };
        Ok(Formula::Any(self.operands[left].iter().enumerate().map(case).collect()))
    }

    fn check_types(&self, start: usize, left: usize, relation: Relation, right: &Operand) -> Result<()> {
        let parameter = &self.model.parameters[left];
        let problem = match (&self.operands[left][0], relation, right) {
            (Operand::Number(_), Relation::Like, _) => "are numbers, and LIKE is for text; use =, < or IN".into(),
            (Operand::Number(_), _, Operand::Text(_)) => {
                "are numbers, so compare it with numbers, without quotes".into()
            }
            (Operand::Text(_), _, Operand::Number(_)) => {
                let word = parameter.values.iter().map(|it| &it.names[0]).find(|it| number(it).is_none());
                format!("are text, such as `{}`, so compare it with text, in quotes", word.map_or("", |it| it))
            }
            _ => return Ok(()),
        };
        Err(self.input.error(start, format!("the values of `{}` {problem}", parameter.name)))
    }

    /// After its opening bracket.
    fn parameter(&mut self) -> Result<Option<usize>> {
        let (offset, name) = (self.at, self.string(']')?);
        Ok(self.column(offset, name.trim()))
    }

    fn column(&mut self, offset: usize, name: &str) -> Option<usize> {
        let column = self.model.column(name);
        if column.is_none() {
            self.unknown.get_or_insert((offset, name.to_string()));
        }
        column
    }

    fn operand(&mut self) -> Result<Operand> {
        if self.take("\"") {
            return Ok(Operand::Text(self.model.folded(&self.string('"')?)));
        }
        let rest = self.rest();
        let length = rest.bytes().take(400).take_while(|it| it.is_ascii_digit() || b"+-.eE".contains(it)).count();
        match (1..=length).rev().find_map(|length| Some((length, rest[..length].parse().ok()?))) {
            Some((length, value)) => {
                self.at += length;
                Ok(Operand::Number(value))
            }
            None => Err(self.expected("a number, text in double quotes, or a parameter in square brackets")),
        }
    }

    /// Up to and past `end`.
    fn string(&mut self, end: char) -> Result<String> {
        let (mut found, mut characters) = (String::new(), self.text[self.at..].char_indices());
        while let Some((index, character)) = characters.next() {
            match character {
                '\n' => {}
                '\\' => match characters.next() {
                    Some((_, escaped @ ('\\' | '"' | ']'))) => found.push(escaped),
                    _ => {
                        return Err(self
                            .input
                            .error(self.at + index, r#"only \, " or ] can follow a backslash; write \\"#));
                    }
                },
                _ if character == end => {
                    self.at += index + 1;
                    return Ok(found);
                }
                _ => found.push(character),
            }
        }
        Err(self.input.error(self.at - 1, format!("this is never closed; add `{end}`")))
    }
}

impl Relation {
    fn holds(self, left: &Operand, right: &Operand) -> bool {
        match (self, left, right) {
            (Self::Like, Operand::Text(text), Operand::Text(pattern)) => matches(pattern, text),
            (Self::Order(accepts), ..) => left.partial_cmp(right).is_some_and(accepts),
            _ => left == right,
        }
    }
}

/// `*` stands for any text, and `?` for any character.
pub fn matches(pattern: &str, text: &str) -> bool {
    let (pattern, text): (Vec<char>, Vec<char>) = (pattern.chars().collect(), text.chars().collect());
    let (mut wanted, mut at, mut last_star) = (0, 0, None);
    while at < text.len() {
        match (pattern.get(wanted), last_star) {
            (Some('*'), _) => (wanted, last_star) = (wanted + 1, Some((wanted + 1, at))),
            (Some(&it), _) if it == '?' || it == text[at] => (wanted, at) = (wanted + 1, at + 1),
            (_, Some((after, from))) => (wanted, at, last_star) = (after, from + 1, Some((after, from + 1))),
            (_, None) => return false,
        }
    }
    pattern[wanted..].iter().all(|&it| it == '*')
}
