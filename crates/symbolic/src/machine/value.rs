//! The machine's values.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use glasstest_model::Type;

use super::Machine;
use crate::bounds::Bounds;
use crate::term::{Op, Scalar, Sort, Term, Width};

#[derive(Clone, Default)]
pub enum Sym {
    /// Anything at all.
    #[default]
    Unknown,
    Null,
    Undefined,
    Bool(Term),
    /// With no width it is unbounded, or its type is not known.
    Integer(Term, Option<Width>),
    /// With no bits, its type is not known.
    Float(Term, Option<u8>),
    /// With the position that a pointer into it has.
    Sequence(Rc<Sequence>, Option<Term>),
    /// With whether it is absent.
    Optional(Term, Rc<Sym>),
    /// The end is left out.
    Range(Term, Term, Option<Width>),
    /// An iterator over a list, with whether it numbers the items.
    Walk(Rc<Sequence>, bool),
    /// In a proof, a list of this length that has just been made. Nothing else refers to it, so nothing can change it.
    Fresh(Term),
    Object(Rc<RefCell<Vec<(String, Sym)>>>),
    Function,
}

/// A list, a tuple, or a text, whose items are numbers.
pub struct Sequence {
    pub is_text: bool,
    /// When one input is followed, all of them. Otherwise those at the start that have been asked for.
    pub items: RefCell<Vec<Sym>>,
    pub length: Cell<Term>,
    /// For a parameter whose items are made as they are needed: their type, and its place among the arguments.
    pub origin: Option<(Type, Vec<usize>)>,
    /// The machine's count of [disturbances](Machine::disturb) when it was made.
    pub era: u32,
}

impl Sym {
    pub fn integer(term: Term) -> Self {
        Sym::Integer(term, None)
    }

    /// As it is once something refers to it.
    pub fn held(self) -> Self {
        if let Sym::Fresh(_) = self { Sym::Unknown } else { self }
    }

    /// Whether no operator or test on it runs other code.
    pub fn is_whole(&self) -> bool {
        matches!(self, Sym::Integer(..) | Sym::Bool(_))
    }

    /// Whether both are of one kind of scalar, which a value that is made up for one would do for the other.
    pub fn is_like(&self, other: &Sym) -> bool {
        match (self, other) {
            (Sym::Integer(_, a), Sym::Integer(_, b)) => a.is_none() || a == b,
            (Sym::Float(_, a), Sym::Float(_, b)) => a == b,
            (Sym::Bool(_), Sym::Bool(_)) => true,
            _ => false,
        }
    }
}

pub fn width_of(declared: &Type) -> Option<Width> {
    if let Type::Integer { bits: Some(bits @ ..=64), signed } = *declared { Some(Width { bits, signed }) } else { None }
}

impl Machine<'_> {
    pub fn number(&mut self, value: i128) -> Sym {
        Sym::integer(self.terms.integer(value))
    }

    pub fn float(&mut self, value: f64) -> Term {
        self.terms.constant(Scalar::Float(value))
    }

    pub fn either(&mut self) -> Term {
        self.terms.symbol(Sort::Bool, Bounds::ANY, None)
    }

    pub fn any_integer(&mut self, bounds: Bounds) -> Term {
        self.terms.symbol(Sort::Integer, bounds, None)
    }

    /// Any value of the same kind.
    pub fn any_like(&mut self, value: &Sym) -> Sym {
        match *value {
            Sym::Bool(_) => Sym::Bool(self.either()),
            Sym::Integer(_, width) => Sym::Integer(self.any_integer(width.map_or(Bounds::ANY, Width::bounds)), width),
            Sym::Float(_, bits) => Sym::Float(self.terms.symbol(Sort::Float, Bounds::ANY, None), bits),
            _ => Sym::Unknown,
        }
    }

    /// Any value of a scalar type.
    pub fn any_of(&mut self, declared: &Type) -> Sym {
        self.any_like(&match *declared {
            Type::Bool => Sym::Bool(Term::TRUE),
            Type::Integer { .. } if width_of(declared).is_some() || !self.promotes() => {
                Sym::Integer(Term::TRUE, width_of(declared))
            }
            Type::Float { bits: bits @ ..=64 } => Sym::Float(Term::TRUE, Some(bits)),
            Type::Named(ref name) if self.rules.values_change_in_place && **name == *"char" => {
                Sym::Integer(Term::TRUE, Some(Width { bits: 32, signed: false }))
            }
            _ => Sym::Unknown,
        })
    }

    pub fn sequence(&mut self, is_text: bool, items: Vec<Sym>, length: Option<Term>) -> Sym {
        let length = Cell::new(length.unwrap_or_else(|| self.terms.integer(items.len() as i128)));
        Sym::Sequence(
            Rc::new(Sequence {
                is_text,
                items: RefCell::new(items.into_iter().map(Sym::held).collect()),
                length,
                origin: None,
                era: self.era,
            }),
            None,
        )
    }

    /// Languages count the length of other texts in different ways.
    pub fn text(&mut self, text: &str) -> Sym {
        if !text.is_ascii() && self.is_proving() {
            return Sym::Unknown;
        }
        let items = text.chars().map(|it| self.number(u32::from(it).into())).collect();
        self.sequence(true, items, None)
    }

    /// `a` where `test` holds, and `b` elsewhere.
    pub fn merged(&mut self, test: Term, a: &Sym, b: &Sym) -> Sym {
        match (a, b) {
            (Sym::Null, Sym::Null) => Sym::Null,
            (Sym::Undefined, Sym::Undefined) => Sym::Undefined,
            (Sym::Bool(a), Sym::Bool(b)) => Sym::Bool(self.terms.choose(test, *a, *b)),
            (Sym::Integer(a, x), Sym::Integer(b, y)) if x == y || self.rules.values_change_in_place => {
                Sym::Integer(self.terms.choose(test, *a, *b), x.or(*y))
            }
            (Sym::Float(a, x), Sym::Float(b, y)) if x == y => Sym::Float(self.terms.choose(test, *a, *b), *x),
            (Sym::Sequence(x, None), Sym::Sequence(y, None)) if Rc::ptr_eq(x, y) => a.clone(),
            (Sym::Null | Sym::Optional(..), _) | (_, Sym::Null | Sym::Optional(..)) => {
                let parts = |value: &Sym| match value {
                    Sym::Null => Some((Term::TRUE, None)),
                    Sym::Optional(absent, inner) => Some((*absent, Some((**inner).clone()))),
                    Sym::Unknown | Sym::Undefined | Sym::Fresh(_) => None,
                    other => Some((Term::FALSE, Some(other.clone()))),
                };
                let Some(((x, a), (y, b))) = parts(a).zip(parts(b)) else { return Sym::Unknown };
                let inner = match (a, b) {
                    (Some(a), Some(b)) => self.merged(test, &a, &b),
                    (a, b) => a.or(b).unwrap_or_default(),
                };
                Sym::Optional(self.terms.choose(test, x, y), inner.into())
            }
            _ => Sym::Unknown,
        }
    }

    /// The contents of an optional value, for an operation that fails on null.
    pub fn present(&mut self, value: Sym) -> Sym {
        let Sym::Optional(absent, inner) = value else { return value };
        match self.known(absent) {
            Some(true) => Sym::Null,
            Some(false) => (*inner).clone(),
            None if self.has_doubles() => Sym::Unknown,
            None => {
                if self.failures.is_some() {
                    let is_there = self.terms.not(absent);
                    self.require(is_there);
                }
                (*inner).clone()
            }
        }
    }

    /// None if it is not known.
    pub fn truth(&mut self, value: &Sym) -> Option<Term> {
        let is_zero = match value {
            Sym::Bool(term) => return Some(*term),
            Sym::Null | Sym::Undefined => Term::TRUE,
            Sym::Integer(term, _) => self.terms.with(Op::Equal, *term, 0),
            Sym::Float(term, _) => {
                let zero = self.float(0.0);
                let (is_zero, is_number) =
                    (self.terms.binary(Op::Equal, *term, zero), self.terms.binary(Op::Equal, *term, *term));
                let is_nan = self.terms.not(is_number);
                if self.has_doubles() { self.terms.or(is_zero, is_nan) } else { is_zero }
            }
            Sym::Sequence(it, _) if self.rules.has_python_sequences || it.is_text && self.has_doubles() => {
                let length = self.length(it);
                self.terms.with(Op::Equal, length, 0)
            }
            Sym::Sequence(..) | Sym::Function | Sym::Object(_) => Term::FALSE,
            Sym::Optional(absent, _) if self.rules.is_typed() => *absent,
            Sym::Optional(absent, _) if self.known(*absent) == Some(true) => *absent,
            Sym::Optional(absent, inner) => {
                let is_true = self.truth(inner).or_else(|| self.is_proving().then(|| self.either()))?;
                let is_false = self.terms.not(is_true);
                self.terms.or(*absent, is_false)
            }
            Sym::Unknown | Sym::Range(..) | Sym::Walk(..) | Sym::Fresh(_) => return None,
        };
        Some(self.terms.not(is_zero))
    }
}
