//! What a script reads, when one input is followed. A line that holds numbers is taken to be those numbers, since the
//! program is about to convert it.

use std::collections::VecDeque;
use std::rc::Rc;

use glasstest_model::{ExprId, Kind, Reading, UnaryOperator};

use super::{Machine, Sequence, Sym};
use crate::term::{Op, Term};

pub struct Unread {
    lines: Rc<Sequence>,
    taken: usize,
    /// What is left of the last line that was taken.
    words: VecDeque<Sym>,
}

impl Unread {
    pub fn of(lines: Rc<Sequence>) -> Self {
        Self { lines, taken: 0, words: VecDeque::new() }
    }
}

impl Machine<'_> {
    /// What a call does with standard input, if that is being followed.
    pub(super) fn reading(&self, callee: ExprId) -> Option<Reading> {
        self.unread.as_ref().and_then(|_| self.frame.program.reading(self.frame.function, callee))
    }

    fn has_a_line(&mut self) -> Term {
        let Some(unread) = &self.unread else { return Term::FALSE };
        let taken = self.terms.integer(unread.taken as i128);
        self.terms.binary(Op::Less, taken, unread.lines.length.get())
    }

    fn next_line(&mut self) -> Option<Sym> {
        let has_one = self.has_a_line();
        self.known(has_one).filter(|it| *it)?;
        let unread = self.unread.as_mut()?;
        (unread.taken, unread.words) = (unread.taken + 1, VecDeque::new());
        unread.lines.items.borrow().get(unread.taken - 1).cloned()
    }

    fn next_word(&mut self) -> Option<Sym> {
        while self.unread.as_ref()?.words.is_empty() {
            let words = words_of(self.next_line()?);
            self.unread.as_mut()?.words = words.into();
        }
        self.unread.as_mut()?.words.pop_front()
    }

    /// The lines that have not been taken.
    pub(super) fn rest_of_input(&mut self) -> Option<Sym> {
        let unread = self.unread.as_ref()?;
        let items = unread.lines.items.borrow().get(unread.taken..)?.to_vec();
        let length = self.terms.with(Op::Subtract, unread.lines.length.get(), unread.taken as i128);
        Some(self.sequence(false, items, Some(length)))
    }

    /// None for a call that takes nothing from the input.
    pub(super) fn take_input(&mut self, reading: Reading, arguments: &[ExprId]) -> Option<Sym> {
        Some(match reading {
            Reading::Line => self.next_line().unwrap_or(Sym::Null),
            Reading::Word => self.next_word().unwrap_or_default(),
            Reading::Rest => self.rest_of_input()?,
            Reading::HasMore if self.unread.as_ref()?.words.is_empty() => Sym::Bool(self.has_a_line()),
            Reading::HasMore => Sym::Bool(Term::TRUE),
            Reading::LineInto => {
                let line = self.next_line();
                line.clone().into_iter().zip(arguments).for_each(|it| self.write_through(*it.1, it.0));
                line.map_or(Sym::Null, |_| Sym::Unknown)
            }
            Reading::WordsInto => {
                let function = self.frame.function;
                let places = arguments.iter().skip_while(|it| !matches!(function[**it].kind, Kind::Literal(_))).skip(1);
                let count = places.map_while(|&place| self.next_word().map(|it| self.write_through(place, it))).count();
                self.number(if count == 0 { -1 } else { count as i128 })
            }
            Reading::Tidies | Reading::Splits => return None,
        })
    }

    fn write_through(&mut self, address: ExprId, value: Sym) {
        match self.frame.function[address].kind {
            Kind::Unary { operator: UnaryOperator::AddressOf, operand } => self.write_through(operand, value),
            Kind::Read(variable) | Kind::Bind(variable) => _ = self.write(variable, value),
            Kind::Index { .. } | Kind::Member { .. } => _ = self.bind(address, value),
            _ => {}
        }
    }

    /// What becomes of something that was read. `operands` are the object, if there is one, and the arguments.
    pub(super) fn pass_on(&mut self, reading: Reading, call: ExprId, callee: ExprId, operands: &[Sym]) -> Option<Sym> {
        let (function, text) = (self.frame.function, self.frame.program.text);
        let is_a_method = matches!(function[callee].kind, Kind::Member { object, .. }
            if !function[object].span.text(text).starts_with(char::is_uppercase));
        let mut operands = operands.iter().take(if is_a_method { 1 } else { operands.len() });
        let value = operands.find(|it| !matches!(it, Sym::Unknown | Sym::Function))?.clone();
        let is_into_lines = function[call].span.text(text).rsplit('(').next().is_some_and(|it| it.contains("\\n"));
        Some(match &value {
            _ if reading == Reading::Tidies || is_into_lines => value,
            Sym::Sequence(it, _) if !it.is_text && it.items.borrow().iter().all(|it| !is_a_row(it)) => value,
            _ => self.sequence(false, words_of(value), None),
        })
    }
}

fn is_a_row(value: &Sym) -> bool {
    matches!(value, Sym::Sequence(it, _) if !it.is_text)
}

fn words_of(value: Sym) -> Vec<Sym> {
    match &value {
        Sym::Sequence(row, _) if is_a_row(&value) => row.items.borrow().iter().cloned().flat_map(words_of).collect(),
        _ => vec![value],
    }
}
