//! Operators, with each language's widths, overflow and division.

use glasstest_model::{BinaryOperator, Numbers, Texts, Type, UnaryOperator};

use super::value::width_of;
use super::{Machine, Sym};
use crate::SAFE_INTEGER;
use crate::bounds::Bounds;
use crate::term::{Node, Op, Scalar, Term, Width};

const SMALL_FACTOR: i128 = 16;

fn promoted(width: Option<Width>) -> Width {
    width.filter(|it| it.bits >= 32).unwrap_or(Width::INT)
}

impl Machine<'_> {
    /// Converts a value to a type, as an assignment or a cast does.
    pub(super) fn converted(&mut self, value: Sym, to: &Type) -> Sym {
        let stand_in = |this: &mut Self, value: Sym| if this.is_proving() { this.any_of(to) } else { value };
        match (self.as_number(value.clone()), to) {
            (_, Type::Unknown) if !self.promotes() => value,
            (_, Type::Bool) if self.promotes() && !matches!(value, Sym::Unknown) => {
                self.truth(&value).map(Sym::Bool).unwrap_or_else(|| stand_in(self, value))
            }
            (_, Type::Bool) if matches!(value, Sym::Bool(_)) => value,
            (Sym::Integer(term, _), Type::Integer { .. }) if let Some(width) = width_of(to) => {
                Sym::Integer(self.terms.unary(Op::Wrap(width), term), Some(width))
            }
            (Sym::Integer(term, _), Type::Integer { signed, .. })
                if !self.promotes()
                    && self.terms[term].bounds.least.is_some_and(|it| *signed || it >= 0)
                    && self.terms[term].bounds.most.is_some() =>
            {
                Sym::integer(term)
            }
            (Sym::Float(term, _), Type::Integer { .. }) if !self.is_proving() => {
                Sym::Integer(self.truncated(term), width_of(to))
            }
            (number @ (Sym::Integer(..) | Sym::Float(..)), &Type::Float { bits: bits @ (32 | 64) }) => {
                let term = self.as_float(&number, Some(bits));
                Sym::Float(term, Some(bits))
            }
            (Sym::Integer(..), Type::Named(name)) if **name == *"char" && !self.promotes() => value,
            (_, Type::Text | Type::List(_) | Type::Optional(_) | Type::Pointer(_))
                if self.rules.texts != Texts::Terminated =>
            {
                match value {
                    // The items of an array take its type, and so does what an option holds.
                    Sym::Sequence(ref it, _) if self.is_proving() && !it.is_text && it.origin.is_none() => Sym::Unknown,
                    Sym::Sequence(..) | Sym::Optional(..) | Sym::Null | Sym::Fresh(_) => value,
                    _ => stand_in(self, value),
                }
            }
            (_, Type::Pointer(_)) if matches!(value, Sym::Null | Sym::Optional(..)) => value,
            _ => stand_in(self, value),
        }
    }

    /// Truth values count as numbers.
    fn as_number(&mut self, value: Sym) -> Sym {
        let Sym::Bool(term) = value else { return value };
        let (one, zero) = (self.terms.integer(1), self.terms.integer(0));
        Sym::Integer(self.terms.choose(term, one, zero), self.promotes().then_some(Width::INT))
    }

    fn as_float(&mut self, number: &Sym, bits: Option<u8>) -> Term {
        let (term, own) = match *number {
            Sym::Integer(term, _) => (self.terms.unary(Op::ToFloat, term), None),
            Sym::Float(term, own) => (term, own),
            _ => return self.float(f64::NAN),
        };
        if bits == Some(32) && own != bits { self.terms.unary(Op::Narrow, term) } else { term }
    }

    fn truncated(&mut self, term: Term) -> Term {
        let zero = self.float(0.0);
        let (is_negative, negated) =
            (self.terms.binary(Op::Less, term, zero), self.terms.binary(Op::Subtract, zero, term));
        let (down, up, nought) =
            (self.terms.unary(Op::Floor, term), self.terms.unary(Op::Floor, negated), self.terms.integer(0));
        let up = self.terms.binary(Op::Subtract, nought, up);
        self.terms.choose(is_negative, up, down)
    }

    /// Rounds a number as `division` rounds. For the quotient of two whole numbers, that is exact.
    pub(super) fn rounded(&mut self, value: &Sym, division: Op) -> Option<Term> {
        let term = match *value {
            Sym::Integer(term, _) => return Some(term),
            Sym::Float(term, _) => term,
            _ => return None,
        };
        let whole = |term: Term| match (self.terms[term].node, self.terms[term].value) {
            (Node::Apply(Op::ToFloat, [whole, ..]), _) => Some(Ok(whole)),
            (Node::Constant(..), Some(Scalar::Float(it))) if it.fract() == 0.0 && it.abs() <= SAFE_INTEGER as f64 => {
                Some(Err(it as i128))
            }
            _ => None,
        };
        match self.terms[term].node {
            Node::Apply(Op::Divide, [a, b, _])
                if let (Some(a), Some(b), true) = (whole(a), whole(b), self.has_doubles()) =>
            {
                let [a, b] = [a, b].map(|it| it.unwrap_or_else(|fixed| self.terms.integer(fixed)));
                let is_zero = self.terms.with(Op::Equal, b, 0);
                (self.known(is_zero) == Some(false)).then(|| self.terms.binary(division, a, b))
            }
            Node::Constant(..) => self.rounded_float(term, division),
            _ => self.rounded_float(term, division).filter(|_| !self.is_proving()),
        }
    }

    fn rounded_float(&mut self, term: Term, division: Op) -> Option<Term> {
        let whole = if division == Op::Divide { self.truncated(term) } else { self.terms.unary(Op::Floor, term) };
        self.terms[whole].value.map(|_| whole)
    }

    /// The result of arithmetic on integers of this width.
    pub(super) fn fitted(&mut self, term: Term, width: Option<Width>) -> Sym {
        let Some(width) = width else { return Sym::integer(term) };
        let wraps =
            self.rules.numbers == Numbers::Wrapping || self.rules.numbers == Numbers::Undefined && !width.signed;
        let fits = self.terms.within(term, width.least(), width.most());
        if width.signed || !wraps {
            self.overflowed |= self.terms[fits].value == Some(Scalar::Bool(false)) && self.is_alive();
        }
        if !wraps {
            self.require(fits);
            return Sym::Integer(term, Some(width));
        }
        self.prefer(fits);
        let stays = self.settle(fits, false) == Some(true);
        Sym::Integer(if stays { term } else { self.terms.unary(Op::Wrap(width), term) }, Some(width))
    }

    pub(super) fn unary(&mut self, operator: UnaryOperator, operand: Sym) -> Sym {
        let is_c = self.rules.texts == Texts::Terminated;
        match (operator, self.as_number(operand.clone())) {
            (UnaryOperator::Dereference, _) if is_c => {
                let zero = self.number(0);
                self.item(operand, zero)
            }
            // What a reference points at may be changed through it.
            (UnaryOperator::Dereference | UnaryOperator::AddressOf, _) if !is_c => {
                let is_safe = !self.is_proving()
                    || operator == UnaryOperator::Dereference
                    || matches!(operand, Sym::Sequence(..));
                if is_safe { operand } else { Sym::Unknown }
            }
            (UnaryOperator::Negate, Sym::Float(term, bits)) => {
                let minus_one = self.float(-1.0);
                Sym::Float(self.terms.binary(Op::Multiply, term, minus_one), bits)
            }
            (UnaryOperator::Plus, number @ Sym::Float(..)) => number,
            (UnaryOperator::Negate | UnaryOperator::Plus, number @ Sym::Integer(..)) => {
                let (zero, is_negation) = (self.number(0), operator == UnaryOperator::Negate);
                self.binary(if is_negation { BinaryOperator::Subtract } else { BinaryOperator::Add }, zero, number)
            }
            (UnaryOperator::Complement, Sym::Integer(term, width))
                if width.is_some() || self.rules.numbers != Numbers::Checked =>
            {
                let width = if self.promotes() || self.has_doubles() { Some(promoted(width)) } else { width };
                let minus_one = self.terms.integer(-1);
                let term = self.terms.binary(Op::Subtract, minus_one, term);
                Sym::Integer(
                    width.map_or(term, |it| self.terms.unary(Op::Wrap(it), term)),
                    width.filter(|_| !self.has_doubles()),
                )
            }
            (UnaryOperator::Await | UnaryOperator::Yield | UnaryOperator::Other, _) => self.disturb(),
            _ => Sym::Unknown,
        }
    }

    pub(super) fn binary(&mut self, operator: BinaryOperator, left: Sym, right: Sym) -> Sym {
        use BinaryOperator::*;
        let verdict = match operator {
            Equal | Identical | NotEqual | NotIdentical => {
                self.equal(left, right, matches!(operator, Identical | NotIdentical))
            }
            In | NotIn if self.rules.has_python_sequences => self.contains(right, left),
            Less | LessOrEqual => self.order(if operator == Less { Op::Less } else { Op::LessOrEqual }, left, right),
            Greater | GreaterOrEqual => {
                self.order(if operator == Greater { Op::Less } else { Op::LessOrEqual }, right, left)
            }
            In | NotIn | InstanceOf | Chain | Other => None,
            _ => return self.arithmetic(operator, left, right).unwrap_or_default(),
        };
        let is_negated = matches!(operator, NotEqual | NotIdentical | NotIn);
        verdict.map_or(Sym::Unknown, |it| Sym::Bool(if is_negated { self.terms.not(it) } else { it }))
    }

    fn equal(&mut self, left: Sym, right: Sym, is_strict: bool) -> Option<Term> {
        match (&left, &right) {
            (Sym::Unknown, _) | (_, Sym::Unknown) => None,
            (Sym::Null, Sym::Undefined) | (Sym::Undefined, Sym::Null) => Some(Term::of(!is_strict)),
            (Sym::Null, Sym::Null) | (Sym::Undefined, Sym::Undefined) => Some(Term::TRUE),
            (Sym::Optional(absent, _), Sym::Null) | (Sym::Null, Sym::Optional(absent, _)) => Some(*absent),
            (Sym::Optional(absent, inner), other) | (other, Sym::Optional(absent, inner)) => {
                match self.known(*absent) {
                    Some(true) => self.equal(Sym::Null, other.clone(), is_strict),
                    Some(false) if !self.rules.values_change_in_place => {
                        self.equal((**inner).clone(), other.clone(), is_strict)
                    }
                    _ => None,
                }
            }
            (Sym::Null | Sym::Undefined, _) | (_, Sym::Null | Sym::Undefined) => {
                (!self.promotes() || !self.is_proving()).then_some(Term::FALSE)
            }
            (Sym::Bool(a), Sym::Bool(b)) => Some(self.terms.binary(Op::Equal, *a, *b)),
            _ if is_strict && !self.has_doubles() => None,
            (Sym::Bool(_), _) | (_, Sym::Bool(_)) if is_strict => Some(Term::FALSE),
            (Sym::Sequence(a, None), Sym::Sequence(b, None)) if !self.promotes() => {
                let by_value = a.is_text && b.is_text || !self.has_doubles() && !self.is_proving();
                by_value.then(|| self.same_items(a, b))?
            }
            _ => self.order(Op::Equal, left, right),
        }
    }

    pub(super) fn order(&mut self, op: Op, left: Sym, right: Sym) -> Option<Term> {
        match (self.present(left), self.present(right)) {
            (Sym::Sequence(a, x), Sym::Sequence(b, y))
                if self.rules.texts == Texts::Terminated && std::rc::Rc::ptr_eq(&a, &b) =>
            {
                let [x, y] = [x, y].map(|it| it.unwrap_or_else(|| self.terms.integer(0)));
                Some(self.terms.binary(op, x, y))
            }
            (Sym::Sequence(a, _), Sym::Sequence(b, _))
                if !self.is_proving() && a.is_text && b.is_text && !self.promotes() =>
            {
                let (a, b) = (a.items.borrow().first()?.clone(), b.items.borrow().first()?.clone());
                self.order(op, a, b)
            }
            (left, right) => {
                let (a, b, _) = self.balanced(left, right)?;
                Some(self.terms.binary(op, a, b))
            }
        }
    }

    /// Two numbers as one type, and a value of that type.
    pub(super) fn balanced(&mut self, left: Sym, right: Sym) -> Option<(Term, Term, Sym)> {
        match (self.as_number(left), self.as_number(right)) {
            (Sym::Integer(a, x), Sym::Integer(b, y)) if self.promotes() => {
                let width = [promoted(x), promoted(y)].into_iter().max_by_key(|it| (it.bits, !it.signed))?;
                // A narrower operand fits already, unless it is signed and the other is not.
                let mut convert = |term, own| {
                    if promoted(own).signed && !width.signed { self.terms.unary(Op::Wrap(width), term) } else { term }
                };
                Some((convert(a, x), convert(b, y), Sym::Integer(a, Some(width))))
            }
            (Sym::Integer(a, x), Sym::Integer(b, y)) => Some((a, b, Sym::Integer(a, x.or(y)))),
            (a @ (Sym::Integer(..) | Sym::Float(..)), b @ (Sym::Integer(..) | Sym::Float(..))) => {
                let own = |it: &Sym| if let Sym::Float(_, bits) = it { *bits } else { None };
                let bits = own(&a).max(own(&b)).or((!self.is_proving()).then_some(64))?;
                let (a, b) = (self.as_float(&a, Some(bits)), self.as_float(&b, Some(bits)));
                Some((a, b, Sym::Float(a, Some(bits))))
            }
            _ => None,
        }
    }

    fn arithmetic(&mut self, operator: BinaryOperator, left: Sym, right: Sym) -> Option<Sym> {
        use BinaryOperator::*;
        let (left, right, is_python) =
            (self.present(left), self.present(right), self.rules.numbers == Numbers::Unbounded);
        let op = match (operator, &left, &right) {
            (Multiply, Sym::Sequence(it, None), _) if is_python && !it.is_text => {
                let length = self.length(it);
                let item = (self.terms.fixed(length) == Some(1)).then(|| self.item_at(it, 0))?;
                return self.repeated(item, right);
            }
            (_, Sym::Sequence(..), _) => return self.on_sequence(operator, left, right),
            (BitAnd | BitOr, Sym::Bool(a), Sym::Bool(b)) if !self.has_doubles() => {
                return Some(Sym::Bool(self.terms.binary(if operator == BitAnd { Op::And } else { Op::Or }, *a, *b)));
            }
            (BitXor, Sym::Bool(_), Sym::Bool(_)) if !self.has_doubles() => {
                return Some(self.binary(NotEqual, left, right));
            }
            (ShiftLeft | ShiftRight | ShiftRightUnsigned, ..) => return self.shift(operator, left, right),
            (Add, ..) => Op::Add,
            (Subtract, ..) => Op::Subtract,
            (Multiply, ..) => Op::Multiply,
            (Divide, ..) => Op::Divide,
            (FloorDivide, ..) => Op::FloorDivide,
            (Remainder, ..) => {
                if is_python {
                    Op::FloorRemainder
                } else {
                    Op::Remainder
                }
            }
            (Power, ..) => Op::Power,
            (BitAnd, ..) => Op::BitAnd,
            (BitOr, ..) => Op::BitOr,
            _ => Op::BitXor,
        };
        let is_bitwise = matches!(op, Op::BitAnd | Op::BitOr | Op::BitXor);
        if is_bitwise && self.has_doubles() {
            let (a, b) = (self.as_int32(left)?, self.as_int32(right)?);
            return Some(Sym::integer(if op != Op::BitAnd && self.terms.fixed(b) == Some(0) {
                a
            } else {
                self.terms.binary(op, a, b)
            }));
        }
        let (a, b, kind) = self.balanced(left, right)?;
        let divides = matches!(op, Op::Divide | Op::Remainder | Op::FloorDivide | Op::FloorRemainder);
        match kind {
            Sym::Integer(..) if op == Op::Divide && !self.rules.is_typed() => {
                let [a, b] = [a, b].map(|it| Sym::Float(self.terms.unary(Op::ToFloat, it), Some(64)));
                // The integer zero may stand for a negative one.
                let is_zero = self.truth(&b) == Some(Term::FALSE);
                self.arithmetic(operator, a, b).filter(|_| !is_zero)
            }
            Sym::Integer(_, width) => self.on_integers(op, a, b, width, divides),
            Sym::Float(_, bits) if !is_bitwise && !matches!(op, Op::FloorDivide | Op::FloorRemainder | Op::Power) => {
                if divides && is_python {
                    let is_not_zero = self.truth(&Sym::Float(b, bits))?;
                    self.require(is_not_zero);
                }
                let result = Sym::Float(self.terms.binary(op, a, b), None);
                Some(Sym::Float(self.as_float(&result, bits), bits))
            }
            _ => None,
        }
    }

    pub(super) fn on_integers(&mut self, op: Op, a: Term, b: Term, width: Option<Width>, divides: bool) -> Option<Sym> {
        if divides {
            let is_not_zero = self.truth(&Sym::integer(b))?;
            match self.has_doubles() {
                true => self.known(is_not_zero).filter(|it| *it).map(drop)?,
                false => self.require(is_not_zero),
            }
        }
        let b = if op == Op::Power {
            self.pinned(b).filter(|it| (0..=64).contains(it)).map(|it| self.terms.integer(it))?
        } else {
            b
        };
        let result = self.terms.binary(op, a, b);
        if !self.is_proving() && self.terms[result].value.is_none() {
            return None;
        }
        // Sums and small multiples of doubles are taken to stay exact. Any other product soon isn't.
        let is_small = [a, b].iter().any(|it| self.terms.fixed(*it).is_some_and(|it| it.abs() <= SMALL_FACTOR));
        if self.has_doubles() && (op == Op::Multiply && !is_small || op == Op::Power) {
            let is_exact = self.terms.within(result, -SAFE_INTEGER, SAFE_INTEGER);
            self.prefer(is_exact);
            return match self.settle(is_exact, false) {
                Some(is_exact) => is_exact.then_some(Sym::integer(result)),
                None => {
                    let (size, zero) =
                        (self.any_integer(Bounds { least: Some(SAFE_INTEGER), most: None }), self.terms.integer(0));
                    let (is_negative, negated) =
                        (self.terms.binary(Op::Less, result, zero), self.terms.binary(Op::Subtract, zero, size));
                    let rounded = self.terms.choose(is_negative, negated, size);
                    Some(Sym::integer(self.terms.choose(is_exact, result, rounded)))
                }
            };
        }
        let can_overflow =
            matches!(op, Op::Add | Op::Subtract | Op::Multiply | Op::Divide | Op::FloorDivide | Op::Power);
        Some(if can_overflow { self.fitted(result, width) } else { Sym::Integer(result, width) })
    }

    fn as_int32(&mut self, value: Sym) -> Option<Term> {
        let number = self.as_number(value);
        let whole = self
            .rounded(&number, Op::Divide)
            .or_else(|| self.is_proving().then(|| self.any_integer(Width::INT.bounds())))?;
        matches!(number, Sym::Integer(..) | Sym::Float(..)).then(|| self.terms.unary(Op::Wrap(Width::INT), whole))
    }

    /// Only by a count that is known.
    fn shift(&mut self, operator: BinaryOperator, left: Sym, right: Sym) -> Option<Sym> {
        let left = if self.has_doubles() {
            Sym::Integer(self.as_int32(left)?, Some(Width::INT))
        } else {
            self.as_number(left)
        };
        let (Sym::Integer(term, width), Sym::Integer(count, _)) = (left, right) else { return None };
        let width = if self.promotes() { Some(promoted(width)) } else { width };
        let count = match (self.pinned(count)?, width) {
            (count, Some(width)) if matches!(self.rules.numbers, Numbers::Wrapping | Numbers::Doubles) => {
                count.rem_euclid(width.bits.into())
            }
            (count, _) => Some(count).filter(|it| (0..width.map_or(64, |it| it.bits.into())).contains(it))?,
        };
        let unsigned = width.map(|it| Width { signed: false, ..it });
        let (op, term) = match operator {
            BinaryOperator::ShiftLeft if width.is_none() && self.rules.is_typed() && self.is_proving() => return None,
            BinaryOperator::ShiftLeft => (Op::Multiply, term),
            BinaryOperator::ShiftRight => (Op::FloorDivide, term),
            _ => (Op::FloorDivide, self.terms.unary(Op::Wrap(unsigned?), term)),
        };
        let shifted = self.terms.with(op, term, 1 << count);
        let kept = if self.has_doubles() && operator == BinaryOperator::ShiftRightUnsigned { unsigned } else { width };
        Some(Sym::Integer(
            kept.map_or(shifted, |it| self.terms.unary(Op::Wrap(it), shifted)),
            width.filter(|_| !self.has_doubles()),
        ))
    }
}
