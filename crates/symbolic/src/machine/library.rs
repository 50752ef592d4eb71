//! The standard libraries' functions. Proofs use only those that are modelled exactly.

use glasstest_model::{BinaryOperator, Numbers, Operation};

use super::{Machine, Sym};
use crate::term::{Op, Term};

impl Machine<'_> {
    /// None if the result is not known.
    pub(super) fn perform(&mut self, operation: Operation, mut operands: Vec<Sym>) -> Option<Sym> {
        use Operation::*;
        match (operation, operands.as_slice()) {
            (Present, [value]) => return Some(Sym::Optional(Term::FALSE, value.clone().held().into())),
            (Repeat, [item, count]) => return self.repeated(item.clone(), count.clone()),
            (Blank, [count]) => return self.repeated(Sym::Undefined, count.clone()),
            (Fill, [fresh @ Sym::Fresh(_), _]) => return Some(fresh.clone()),
            (Fill, [list @ Sym::Sequence(it, None), item]) if !self.is_proving() => {
                it.items.borrow_mut().fill(item.clone());
                return Some(list.clone());
            }
            (IsPresent | IsAbsent, [value @ (Sym::Null | Sym::Optional(..))]) => {
                let operator = if operation == IsAbsent { BinaryOperator::Equal } else { BinaryOperator::NotEqual };
                return Some(self.binary(operator, value.clone(), Sym::Null));
            }
            (Unwrap, [Sym::Optional(absent, inner), otherwise @ ..]) => {
                let Some(otherwise) = otherwise.first() else {
                    let is_there = self.terms.not(*absent);
                    self.require(is_there);
                    return Some((**inner).clone());
                };
                return Some(self.merged(*absent, otherwise, inner));
            }
            _ => {}
        }
        if !self.rules.values_change_in_place {
            operands = operands.into_iter().map(|it| self.present(it)).collect();
        }
        match (operation, operands.as_slice()) {
            (Length, [Sym::Sequence(it, None)]) if self.rules.numbers != Numbers::Undefined => {
                Some(self.length_as_value(it))
            }
            (IsEmpty, [Sym::Sequence(it, None)]) => {
                let length = self.length(it);
                Some(Sym::Bool(self.terms.with(Op::Equal, length, 0)))
            }
            // In C, the argument is converted to a type that the name doesn't give.
            (Absolute, [Sym::Integer(term, _)]) if self.rules.numbers != Numbers::Undefined || !self.is_proving() => {
                let (zero, is_negative) = (self.terms.integer(0), self.terms.with(Op::Less, *term, 0));
                let (_, _, kind) = self.balanced(operands[0].clone(), operands[0].clone())?;
                let negated = self.terms.binary(Op::Subtract, zero, *term);
                let (Sym::Integer(_, width), size) = (kind, self.terms.choose(is_negative, negated, *term)) else {
                    return None;
                };
                Some(self.fitted(size, width))
            }
            (Least | Greatest, [Sym::Integer(..), _, ..]) => self.extreme(operation, operands),
            (Floor | Truncate, [value]) => {
                self.rounded(value, if operation == Floor { Op::FloorDivide } else { Op::Divide }).map(Sym::integer)
            }
            (FloorDivide | FloorRemainder, [a, b]) => {
                let (a, b, Sym::Integer(_, width)) = self.balanced(a.clone(), b.clone())? else { return None };
                self.on_integers(
                    if operation == FloorDivide { Op::FloorDivide } else { Op::FloorRemainder },
                    a,
                    b,
                    width,
                    true,
                )
            }
            (ToInteger, [number @ Sym::Integer(..)]) if self.rules.has_python_sequences => Some(number.clone()),
            (ToInteger, [Sym::Unknown]) if self.rules.has_python_sequences && self.is_proving() => {
                self.disturb();
                Some(Sym::integer(self.any_integer(crate::bounds::Bounds::ANY)))
            }
            _ if !self.is_proving() => self.approximate(operation, operands),
            (Same | Enumerate, [Sym::Sequence(it, None)])
                if !it.is_text && self.rules.values_change_in_place == (operation == Same) =>
            {
                Some(Sym::Walk(it.clone(), operation == Enumerate))
            }
            (Same | Enumerate, [Sym::Walk(it, false)]) if self.rules.values_change_in_place => {
                Some(Sym::Walk(it.clone(), operation == Enumerate))
            }
            _ => None,
        }
    }

    fn extreme(&mut self, operation: Operation, values: Vec<Sym>) -> Option<Sym> {
        let mut values = values.into_iter();
        let first = values.next()?;
        values.try_fold(first, |best, next| {
            let (a, b, kind) = self.balanced(best, next)?;
            let is_less = self.terms.binary(Op::Less, a, b);
            let chosen = if operation == Operation::Least {
                self.terms.choose(is_less, a, b)
            } else {
                self.terms.choose(is_less, b, a)
            };
            match kind {
                Sym::Integer(_, width) => Some(Sym::Integer(chosen, width)),
                _ => (!self.is_proving()).then_some(Sym::Float(chosen, Some(64))),
            }
        })
    }

    /// Near enough to lead to an input.
    fn approximate(&mut self, operation: Operation, operands: Vec<Sym>) -> Option<Sym> {
        use Operation::*;
        let (first, second) = (operands.first()?.clone(), operands.get(1).cloned());
        match (operation, &first) {
            (Same | Collect, Sym::Integer(..) | Sym::Float(..) | Sym::Optional(..) | Sym::Null | Sym::Range(..)) => {
                return Some(first);
            }
            (Absolute | Least | Greatest, Sym::Float(..)) => {
                let negated = || self.unary(glasstest_model::UnaryOperator::Negate, first.clone());
                let values = if operation == Absolute { vec![{ negated }(), first] } else { operands };
                return self.extreme(operation, values);
            }
            (ToInteger, Sym::Float(..)) => return self.rounded(&first, Op::Divide).map(Sym::integer),
            (IsDigit | IsLetter | IsSpace | IsUpper | IsLower, Sym::Integer(code, _)) => {
                return Some(Sym::Bool(self.is_in_class(operation, *code)));
            }
            (Contains, _) => return self.contains(first, second?).map(Sym::Bool),
            (IndexOf, Sym::Sequence(text, offset)) if self.rules.numbers == Numbers::Undefined => {
                let rest = self.concrete(first.clone())?;
                let found = self.occurrences(&rest, second?)?.into_iter().position(|it| self.known(it) == Some(true));
                let start = offset.unwrap_or_else(|| self.terms.integer(0));
                return Some(found.map_or(Sym::Null, |at| {
                    Sym::Sequence(text.clone(), Some(self.terms.with(Op::Add, start, at as i128)))
                }));
            }
            (Item, _) => return Some(self.item(first, second?)),
            (Part, _) => return self.part(first, second, operands.get(2).cloned()),
            _ => {}
        }
        let sequence = self.concrete(first)?;
        Some(match operation {
            Length => self.length_as_value(&sequence),
            Same | Collect => {
                self.sequence(sequence.is_text, sequence.items.borrow().clone(), Some(sequence.length.get()))
            }
            Enumerate => Sym::Walk(sequence, true),
            Reversed => {
                let items = self.items(&sequence).into_iter().rev().collect();
                self.sequence(sequence.is_text, items, None)
            }
            Least | Greatest => {
                let items = self.items(&sequence);
                self.extreme(operation, items)?
            }
            Sum => {
                let zero = self.number(0);
                self.items(&sequence).into_iter().fold(zero, |sum, item| self.binary(BinaryOperator::Add, sum, item))
            }
            Code => {
                let index = second.unwrap_or_else(|| self.number(0));
                let position = self.position(&sequence, None, index)??;
                self.raw_item(&sequence, position)
            }
            Append => {
                sequence.items.borrow_mut().push(second?);
                sequence.length.set(self.terms.with(Op::Add, sequence.length.get(), 1));
                Sym::Unknown
            }
            Equals | Compare => {
                let other = self.concrete(second?)?;
                let same = self.same_items(&sequence, &other)?;
                Sym::Bool(if operation == Equals { same } else { self.terms.not(same) })
            }
            StartsWith => Sym::Bool(*self.occurrences(&sequence, second?)?.first()?),
            EndsWith => {
                self.items(&sequence);
                Sym::Bool(*self.occurrences(&sequence, second?)?.last()?)
            }
            IndexOf if operands.len() == 2 => {
                let found =
                    self.occurrences(&sequence, second?)?.into_iter().position(|it| self.known(it) == Some(true));
                self.number(found.map_or(-1, |it| it as i128))
            }
            Split => {
                let separator = self.as_run(&sequence, second?)?.items.borrow().first()?.clone();
                let mut parts = vec![Vec::new()];
                for item in self.items(&sequence) {
                    let ends_a_part = self.order(Op::Equal, item.clone(), separator.clone())?;
                    if self.known(ends_a_part)? { parts.push(Vec::new()) } else { parts.last_mut()?.push(item) }
                }
                let parts = parts.into_iter().map(|it| self.sequence(true, it, None)).collect();
                self.sequence(false, parts, None)
            }
            IsDigit | IsLetter | IsSpace | IsUpper | IsLower => {
                let codes = self.codes(&sequence)?;
                Sym::Bool(codes.iter().fold(Term::of(!codes.is_empty()), |all, code| {
                    let is_in = self.is_in_class(operation, *code);
                    self.terms.and(all, is_in)
                }))
            }
            ToInteger => {
                let (codes, mut value) =
                    (self.codes(&sequence).filter(|it| (1..19).contains(&it.len()))?, self.terms.integer(0));
                for code in codes {
                    let (is_digit, tens) = (self.is_in_class(IsDigit, code), self.terms.with(Op::Multiply, value, 10));
                    if !self.known(is_digit)? {
                        break;
                    }
                    let digit = self.terms.with(Op::Subtract, code, b'0'.into());
                    value = self.terms.binary(Op::Add, tens, digit);
                }
                Sym::integer(value)
            }
            _ => return None,
        })
    }

    fn codes(&mut self, text: &super::Sequence) -> Option<Vec<Term>> {
        self.items(text).into_iter().map(|it| if let Sym::Integer(code, _) = it { Some(code) } else { None }).collect()
    }

    fn is_in_class(&mut self, class: Operation, code: Term) -> Term {
        let ranges: &[u8] = match class {
            Operation::IsDigit => b"09",
            Operation::IsLetter => b"azAZ",
            Operation::IsUpper => b"AZ",
            Operation::IsLower => b"az",
            _ => b"  \t\r",
        };
        ranges.chunks(2).fold(Term::FALSE, |any, range| {
            let is_in = self.terms.within(code, range[0].into(), range[1].into());
            self.terms.or(any, is_in)
        })
    }
}
