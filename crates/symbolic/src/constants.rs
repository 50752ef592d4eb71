//! The values that a program mentions, which are the likeliest to matter to it.

use fastrand::Rng;
use glasstest_model::{Detail, ExprId, Function, FunctionId, Kind, Literal, Module, UnaryOperator, Value, is_in_word};
use regex_syntax::hir::{Class, Hir, HirKind};

use crate::Program;

const LONGEST_TEXT: usize = 40;
/// How many texts are made to match each regular expression.
const SAMPLES: usize = 24;

#[derive(Default)]
pub struct Constants {
    pub integers: Vec<i128>,
    pub floats: Vec<f64>,
    pub texts: Vec<String>,
}

impl Constants {
    /// Those in these functions.
    pub fn of(program: &Program, functions: impl IntoIterator<Item = FunctionId>) -> Self {
        let mut constants = Self::default();
        for function in functions.into_iter().map(|it| program.function(it)) {
            let mut pending: Vec<(&Function, ExprId)> = function.body.map(|it| (function, it)).into_iter().collect();
            let mut followed = Vec::new();
            while let Some((function, id)) = pending.pop() {
                match (&function[id].kind, function.detail(id)) {
                    (_, Some(Detail::Fixed(literal, _))) | (Kind::Literal(literal), _) => {
                        constants.add(literal, function[id].span.text(program.text))
                    }
                    // An error's message says nothing of the input.
                    (Kind::Jump { jump: glasstest_model::Jump::Throw, .. }, _) => {}
                    (&Kind::Captured { function, variable }, _) if !followed.contains(&(function, variable)) => {
                        followed.push((function, variable));
                        pending
                            .extend(program.sole_value(function, variable).map(|it| (program.function(function), it)));
                    }
                    (Kind::Name(_) | Kind::Constant, _) => {
                        constants.add_declared(program.text, function[id].span.text(program.text))
                    }
                    (kind, _) => pending.extend(kind.children().into_iter().map(|it| (function, it))),
                }
            }
        }
        constants.integers.sort_unstable();
        constants.integers.dedup();
        constants.texts.sort_unstable();
        constants.texts.dedup();
        constants
    }

    fn add(&mut self, literal: &Literal, spelling: &str) {
        match literal {
            Literal::Integer(value) => {
                self.integers.push((*value).into());
                let character = u32::try_from(*value).ok().and_then(char::from_u32);
                self.texts.extend(
                    character.filter(|_| spelling.contains('\'') || spelling.starts_with("0x")).map(String::from),
                );
            }
            Literal::Float(value) => self.floats.push(*value),
            Literal::Text(text) => self.add_text(text),
            Literal::Other { .. }
                if let Some((pattern, _)) = spelling.strip_prefix('/').and_then(|it| it.rsplit_once('/')) =>
            {
                self.add_matches(pattern)
            }
            _ => {}
        }
    }

    fn add_text(&mut self, text: &str) {
        self.texts.extend((text.len() <= LONGEST_TEXT && !text.is_empty()).then(|| text.to_string()));
        if text.len() > 2 && text.contains(['\\', '[', '^', '+', '*', '|']) {
            self.add_matches(text);
        }
    }

    /// Constants that are no part of the model are found by the look of their declaration: `LIMIT = 100;`.
    fn add_declared(&mut self, text: &str, name: &str) {
        let name = name.rsplit([':', '.']).next().unwrap_or(name);
        if name.len() < 2 || name.contains(char::is_lowercase) {
            return;
        }
        let rest = |(at, _): (usize, &str)| {
            text[at + name.len()..]
                .lines()
                .next()?
                .split_once("= ")
                .filter(|it| !it.0.contains(['(', '=', '<', '>', '!']))
        };
        let Some((_, value)) = text.match_indices(name).find_map(rest) else { return };
        value.split(['"', '\'']).skip(1).step_by(2).for_each(|it| self.add_text(&it.replace("\\\\", "\\")));
        for word in value.split(|it| !is_in_word(it)).map(|it| it.replace('_', "")) {
            let number = word
                .strip_prefix("0x")
                .map_or_else(|| word.trim_end_matches('L').parse(), |it| i128::from_str_radix(it, 16));
            self.integers.extend(number.ok());
        }
    }

    fn add_matches(&mut self, pattern: &str) {
        // The parser has no look-around, so that is made a group that is never there.
        let mut plain = pattern.replace("\\/", "/");
        for opening in ["(?=", "(?!", "(?<=", "(?<!"] {
            plain = plain.replace(opening, "(?:|[^\\s\\S]");
        }
        let (Ok(parsed), mut random) = (regex_syntax::parse(&plain), Rng::with_seed(1)) else { return };
        self.texts.extend(
            (0..SAMPLES).filter_map(|_| sample(&parsed, &mut random)).filter(|it| it.len() <= 2 * LONGEST_TEXT),
        );
    }
}

/// A text that a regular expression matches.
fn sample(pattern: &Hir, random: &mut Rng) -> Option<String> {
    match pattern.kind() {
        HirKind::Empty | HirKind::Look(_) => Some(String::new()),
        HirKind::Literal(bytes) => String::from_utf8(bytes.0.to_vec()).ok(),
        HirKind::Class(Class::Unicode(class)) => {
            let printable: Vec<char> = class.iter().flat_map(|it| it.start().max(' ')..=it.end().min('~')).collect();
            random.choice(printable).or(class.iter().next().map(|it| it.start())).map(String::from)
        }
        HirKind::Class(Class::Bytes(_)) => None,
        HirKind::Repetition(it) => {
            let count = random.u32(it.min..=it.max.unwrap_or(u32::MAX).min(it.min.saturating_add(2)));
            (0..count.min(LONGEST_TEXT as u32)).map(|_| sample(&it.sub, random)).collect()
        }
        HirKind::Capture(it) => sample(&it.sub, random),
        HirKind::Concat(all) => all.iter().map(|it| sample(it, random)).collect(),
        HirKind::Alternation(all) => sample(random.choice(all)?, random).or_else(|| sample(all.first()?, random)),
    }
}

/// The arguments of the calls in a module to a function of this name, where they are literals.
pub fn examples(module: &Module, name: &str) -> Vec<Vec<Option<Value>>> {
    let mut found = Vec::new();
    for function in &module.functions {
        for (id, expr) in function.exprs().filter(|it| !matches!(function.detail(it.0), Some(Detail::Irregular))) {
            let Kind::Call { callee, arguments } = &function[id].kind else { continue };
            let called = match &function[*callee].kind {
                Kind::Name(name) | Kind::Member { name, .. } => name.rsplit("::").next().unwrap_or(name),
                Kind::Read(variable) => &function[*variable].name,
                Kind::Captured { function, variable } => &module.functions[function.index()][*variable].name,
                Kind::Function(id) => &module.functions[id.index()].name,
                _ => "",
            };
            found.extend(
                (called == name && !expr.span.is_empty())
                    .then(|| arguments.iter().map(|&it| value_of(function, it)).collect()),
            );
        }
    }
    found
}

fn value_of(function: &Function, id: ExprId) -> Option<Value> {
    Some(match &function[id].kind {
        Kind::Literal(Literal::Null) => Value::Null,
        Kind::Literal(Literal::Bool(value)) => Value::Bool(*value),
        Kind::Literal(Literal::Integer(value)) => Value::Integer((*value).into()),
        Kind::Literal(Literal::Float(value)) => Value::Float(*value),
        Kind::Literal(Literal::Text(text)) if text.len() <= 4 * LONGEST_TEXT => Value::Text(text.to_string()),
        Kind::Unary { operator: UnaryOperator::AddressOf, operand } => value_of(function, *operand)?,
        Kind::Unary { operator: UnaryOperator::Negate, operand } => match value_of(function, *operand)? {
            Value::Integer(value) => Value::Integer(-value),
            Value::Float(value) => Value::Float(-value),
            _ => return None,
        },
        Kind::List(items) => Value::List(items.iter().map(|&it| value_of(function, it)).collect::<Option<_>>()?),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_are_made_to_match_a_pattern_with_look_around() {
        let mut constants = Constants::default();
        constants.add_matches(r"^P(?!\b)(?P<years>[0-9]{2})Y$");
        assert_eq!(constants.texts.len(), SAMPLES);
        assert!(
            constants.texts.iter().all(|it| it.len() == 4 && it[1..3].parse::<u8>().is_ok()),
            "{:?}",
            constants.texts
        );
    }
}
