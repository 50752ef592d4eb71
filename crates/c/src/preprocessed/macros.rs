//! Repeats a macro's expansion, only to learn where each token that the compiler printed came from.

use std::borrow::Cow;

use glasstest_model::Span;
use rustc_hash::FxHashMap;

use super::Writer;
use crate::lexer::{Lexeme, Lexer};

/// The macros defined at the point that has been reached, with the text after each name. They are parsed when used.
#[derive(Default)]
pub struct Macros<'t>(FxHashMap<&'t str, (&'t str, Writer)>);

#[derive(Clone)]
pub struct Piece<'t> {
    pub text: Cow<'t, str>,
    pub kind: Lexeme,
    /// Its own place in the source, or that of the invocation that made it.
    pub span: Span,
    pub writer: Writer,
    /// It named a macro that was being expanded, and so is never expanded.
    spent: bool,
}

impl<'t> Piece<'t> {
    pub fn new(text: &'t str, kind: Lexeme, span: Span, writer: Writer) -> Self {
        Self { text: text.into(), kind, span, writer, spent: false }
    }
}

struct Definition<'t> {
    parameters: Option<Vec<&'t str>>,
    is_variadic: bool,
    body: Vec<(&'t str, Lexeme)>,
}

impl<'t> Definition<'t> {
    fn parse(text: &'t str) -> Self {
        let (list, body) = match text.strip_prefix('(').and_then(|it| it.split_once(')')) {
            Some((list, body)) => (Some(list), body),
            None => (None, text),
        };
        let name = |it: &'t str| if it == "..." { "__VA_ARGS__" } else { it.trim_end_matches('.') };
        Self {
            parameters: list.map(|list| list.split(',').map(str::trim).map(name).collect()),
            is_variadic: list.is_some_and(|it| it.ends_with("...")),
            body: Lexer::inside_line(body).map(|it| (it.span.text(body), it.kind)).collect(),
        }
    }
}

impl<'t> Macros<'t> {
    /// Takes what follows `#define`.
    pub fn define(&mut self, text: &'t str, writer: Writer) {
        let (name, rest) = text.split_at(text.find([' ', '(']).unwrap_or(text.len()));
        self.0.insert(name, (rest, writer));
    }

    pub fn undefine(&mut self, name: &str) {
        self.0.remove(name);
    }

    /// Expands the first of `source`, with any arguments that follow it. Gives the result and the number of tokens taken.
    pub fn expand_first(&self, source: &[Piece<'t>]) -> (Vec<Piece<'t>>, usize) {
        let mut expansion = Expansion { macros: self, source, pending: Vec::new(), open: Vec::new() };
        let mut result = Vec::new();
        expansion.run(&mut result);
        (result, source.len() - expansion.source.len())
    }
}

struct Expansion<'e, 't> {
    macros: &'e Macros<'t>,
    source: &'e [Piece<'t>],
    /// To be read before the source, last first. None ends the innermost open macro.
    pending: Vec<Option<Piece<'t>>>,
    open: Vec<&'t str>,
}

impl<'t> Expansion<'_, 't> {
    fn next(&mut self) -> Option<Piece<'t>> {
        self.close_ended();
        self.pending.pop().flatten().or_else(|| self.source.split_off_first().cloned())
    }

    fn close_ended(&mut self) {
        while self.pending.pop_if(|it| it.is_none()).is_some() {
            self.open.pop();
        }
    }

    fn run(&mut self, result: &mut Vec<Piece<'t>>) {
        while let Some(piece) = self.next() {
            result.extend(self.expand(piece));
            self.close_ended();
            if self.pending.is_empty() {
                return;
            }
        }
    }

    /// Gives the piece back unless it begins an invocation.
    fn expand(&mut self, mut piece: Piece<'t>) -> Option<Piece<'t>> {
        let found = self.macros.0.get_key_value(&*piece.text).filter(|_| !piece.spent);
        let Some((&name, &(text, writer))) = found else { return Some(piece) };
        if self.open.contains(&name) {
            piece.spent = true;
            return Some(piece);
        }
        let (definition, mut arguments) = (Definition::parse(text), Vec::new());
        if let Some(parameters) = &definition.parameters {
            if self.pending.iter().rev().flatten().chain(self.source).next().is_none_or(|it| it.text != "(") {
                return Some(piece);
            }
            let most = if definition.is_variadic { parameters.len() } else { usize::MAX };
            arguments = self.arguments(most, &mut piece.span);
        }
        let body = self.substitute(&definition, &arguments, piece.span, writer);
        self.open.push(name);
        self.pending.push(None);
        self.pending.extend(body.into_iter().rev().map(Some));
        None
    }

    /// Reads from the opening bracket to the closing one, and stretches `invocation` to that.
    fn arguments(&mut self, most: usize, invocation: &mut Span) -> Vec<Vec<Piece<'t>>> {
        let (mut arguments, mut argument, mut depth) = (Vec::new(), Vec::new(), 0);
        self.next();
        while let Some(piece) = self.next() {
            *invocation = invocation.cover(piece.span);
            match &*piece.text {
                ")" if depth == 0 => break,
                "," if depth == 0 && arguments.len() + 1 < most => {
                    arguments.push(std::mem::take(&mut argument));
                    continue;
                }
                "(" => depth += 1,
                ")" => depth -= 1,
                _ => {}
            }
            argument.push(piece);
        }
        arguments.push(argument);
        arguments
    }

    fn expand_all(&self, source: &[Piece<'t>]) -> Vec<Piece<'t>> {
        let mut inner = Expansion { macros: self.macros, source, pending: Vec::new(), open: self.open.clone() };
        let mut result = Vec::new();
        while !inner.source.is_empty() {
            inner.run(&mut result);
        }
        result
    }

    fn substitute(
        &self,
        definition: &Definition<'t>,
        arguments: &[Vec<Piece<'t>>],
        span: Span,
        writer: Writer,
    ) -> Vec<Piece<'t>> {
        let parameters = definition.parameters.as_deref().unwrap_or_default();
        let argument = |index: usize| arguments.get(index).map_or(&[][..], Vec::as_slice);
        let variadic = parameters.len().checked_sub(1).filter(|_| definition.is_variadic);
        let body = without_options(&definition.body, variadic.is_some_and(|it| !argument(it).is_empty()));
        let (mut result, mut items) = (Vec::<Piece>::new(), body.into_iter().peekable());
        let (mut pastes, mut left_is_empty) = (false, true);
        while let Some((text, kind)) = items.next() {
            if text == "##" {
                pastes = true;
                continue;
            }
            let parameter = parameters.iter().position(|it| *it == text);
            let mut pieces = match parameter {
                Some(index) if pastes || items.peek().is_some_and(|it| it.0 == "##") => argument(index).to_vec(),
                Some(index) => self.expand_all(argument(index)),
                None if text == "#" && items.next().is_some() => vec![Piece::new("\"\"", Lexeme::Quoted, span, writer)],
                None => vec![Piece::new(text, kind, span, writer)],
            };
            let joins = std::mem::take(&mut pastes) && !left_is_empty;
            left_is_empty = pieces.is_empty() && !joins;
            match result.last_mut().filter(|_| joins) {
                // GNU C drops the comma of `, ## __VA_ARGS__` when there are no such arguments.
                Some(left) if left.text == "," && parameter == variadic => drop(result.pop_if(|_| pieces.is_empty())),
                Some(left) if !pieces.is_empty() => {
                    left.text.to_mut().push_str(&pieces.remove(0).text);
                    (left.span, left.writer, left.spent) = (span, writer, false);
                }
                _ => {}
            }
            result.append(&mut pieces);
        }
        result
    }
}

/// Resolves each `__VA_OPT__(…)`.
fn without_options<'t>(body: &[(&'t str, Lexeme)], keep: bool) -> Vec<(&'t str, Lexeme)> {
    let mut depth = None;
    let kept = |&(text, _): &(&str, Lexeme)| {
        let before = depth;
        depth = match (depth, text) {
            (None, "__VA_OPT__") => Some(0),
            (Some(depth), "(") => Some(depth + 1),
            (Some(depth), ")") => Some(depth - 1).filter(|&it| it > 0),
            _ => depth,
        };
        matches!((before, depth), (None, None)) || keep && matches!((before, depth), (Some(1..), Some(_)))
    };
    body.iter().copied().filter(kept).collect()
}
