//! Matches values against patterns.

use glasstest_model::{BinaryOperator, Detail, ExprId, Kind, Shape};

use super::{Machine, Sym};
use crate::term::Term;

impl Machine<'_> {
    /// Binds a pattern's names, and gives when it matches. None if that is not known.
    pub(super) fn matches(&mut self, pattern: ExprId, value: &Sym) -> Option<Term> {
        let function = self.frame.function;
        match (&function[pattern].kind, function.detail(pattern)) {
            _ if !self.is_alive() => Some(Term::FALSE),
            (Kind::Bind(variable), _) => self.fits(&Shape::Bind(*variable), value),
            (_, Some(Detail::Shape(shape))) => self.fits(shape, value),
            // Names in a row most likely take the items in order.
            (Kind::Pattern(parts), _)
                if !self.is_proving() && matches!(value, Sym::Sequence(..)) && !self.rules.is_typed() =>
            {
                let shape = |it: &ExprId| {
                    if let Kind::Bind(it) = function[*it].kind { Shape::Bind(it) } else { Shape::Anything }
                };
                self.fits(&Shape::Items(parts.iter().map(shape).collect()), value);
                None
            }
            (Kind::Pattern(parts), _) => {
                // Where it doesn't match, the names may be bound or not. Either way they may be anything.
                self.eval_all(parts);
                self.disturb();
                None
            }
            _ => {
                self.eval(pattern);
                None
            }
        }
    }

    fn fits(&mut self, shape: &Shape, value: &Sym) -> Option<Term> {
        match (shape, value) {
            (Shape::Anything, _) => Some(Term::TRUE),
            (Shape::Bind(variable), _) => {
                self.write(*variable, value.clone());
                Some(Term::TRUE)
            }
            (Shape::Equal(literal), _) => match (self.literal(literal, None), value) {
                (Sym::Sequence(a, _), Sym::Sequence(b, _)) if b.is_text => self.same_items(&a, b),
                (other, _) => {
                    if let Sym::Bool(term) = self.binary(BinaryOperator::Equal, value.clone(), other) {
                        Some(term)
                    } else {
                        None
                    }
                }
            },
            (Shape::Between(least, most), Sym::Integer(term, _)) => Some(self.terms.within(*term, *least, *most)),
            (Shape::Between(..), _) => None,
            (Shape::Either(all), _) => {
                all.iter().try_fold(Term::FALSE, |any, shape| self.fits(shape, value).map(|it| self.terms.or(any, it)))
            }
            (Shape::Present(inner), Sym::Optional(absent, contents)) => {
                let (is_there, fits) = (self.terms.not(*absent), self.fits(inner, contents)?);
                Some(self.terms.and(is_there, fits))
            }
            (Shape::Present(inner), _) => {
                self.fits(inner, &Sym::Unknown);
                matches!(value, Sym::Null).then_some(Term::FALSE)
            }
            (Shape::Items(all), _) => {
                let sequence = if let Sym::Sequence(it, None) = value { Some(it) } else { None };
                let items: Vec<Sym> =
                    (0..all.len()).map(|at| sequence.map(|it| self.item_at(it, at)).unwrap_or_default()).collect();
                let fits: Vec<_> = all.iter().zip(&items).map(|(shape, item)| self.fits(shape, item)).collect();
                let length = self.length(sequence?);
                let has_them = self.terms.with(crate::term::Op::Equal, length, all.len() as i128);
                fits.into_iter().try_fold(has_them, |all, it| Some(self.terms.and(all, it?)))
            }
        }
    }
}
