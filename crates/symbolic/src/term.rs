//! Formulas over truth values, unbounded integers and floats. Equal ones are shared, and constants are folded.

use rustc_hash::FxHashMap;

use crate::bounds::Bounds;

/// A position in [`Terms`]. A term comes after its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(u32);

impl Term {
    pub const FALSE: Term = Term(0);
    pub const TRUE: Term = Term(1);

    pub fn of(truth: bool) -> Self {
        Term(truth.into())
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    Bool(bool),
    Integer(i128),
    Float(f64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sort {
    Bool,
    Integer,
    Float,
}

/// Arithmetic and comparisons take two integers or two floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Not,
    And,
    Or,
    Choose,
    Equal,
    Less,
    LessOrEqual,
    Add,
    Subtract,
    Multiply,
    /// Of integers, it rounds towards zero.
    Divide,
    Remainder,
    FloorDivide,
    FloorRemainder,
    Power,
    BitAnd,
    BitOr,
    BitXor,
    /// Keeps the low bits.
    Wrap(Width),
    ToFloat,
    /// Rounds a float to 32 bits.
    Narrow,
    /// From a float to an integer.
    Floor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Width {
    /// At most 64.
    pub bits: u8,
    pub signed: bool,
}

impl Width {
    pub const INT: Width = Width { bits: 32, signed: true };

    pub fn least(self) -> i128 {
        if self.signed { -(1 << (self.bits - 1)) } else { 0 }
    }

    pub fn most(self) -> i128 {
        self.least() + (1 << self.bits) - 1
    }

    pub fn bounds(self) -> Bounds {
        Bounds::between(self.least(), self.most())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// A float is given by its bits.
    Constant(Sort, i128),
    Symbol,
    /// Operands that it doesn't have repeat the last.
    Apply(Op, [Term; 3]),
}

#[derive(Clone, Copy, Debug)]
pub struct Entry {
    pub node: Node,
    pub sort: Sort,
    /// Of an integer.
    pub bounds: Bounds,
    /// With the values that the symbols were made with, if all of them have one.
    pub value: Option<Scalar>,
}

pub struct Terms {
    entries: Vec<Entry>,
    known: FxHashMap<Node, Term>,
}

impl Default for Terms {
    fn default() -> Self {
        let mut terms = Self { entries: Vec::new(), known: FxHashMap::default() };
        terms.constant(Scalar::Bool(false));
        terms.constant(Scalar::Bool(true));
        terms
    }
}

impl std::ops::Index<Term> for Terms {
    type Output = Entry;

    fn index(&self, term: Term) -> &Entry {
        &self.entries[term.index()]
    }
}

impl Scalar {
    pub fn sort(self) -> Sort {
        match self {
            Scalar::Bool(_) => Sort::Bool,
            Scalar::Integer(_) => Sort::Integer,
            Scalar::Float(_) => Sort::Float,
        }
    }
}

impl Op {
    /// None where it is undefined, or past 128 bits.
    pub fn evaluate(self, [first, second, third]: [Option<Scalar>; 3]) -> Option<Scalar> {
        use Scalar::{Bool, Float, Integer};
        Some(match (self, first?, second) {
            (Op::Not, Bool(a), _) => Bool(!a),
            (Op::And | Op::Or, Bool(a), _) => {
                if a == (self == Op::Or) {
                    Bool(a)
                } else {
                    second?
                }
            }
            (Op::Choose, Bool(a), _) => {
                if a {
                    second?
                } else {
                    third?
                }
            }
            (Op::Equal, a, Some(b)) => Bool(a == b),
            (Op::Wrap(width), Integer(a), _) => {
                Integer(a.wrapping_sub(width.least()).rem_euclid(1 << width.bits) + width.least())
            }
            (Op::ToFloat, Integer(a), _) => Float(a as f64),
            (Op::Narrow, Float(a), _) => Float((a as f32).into()),
            (Op::Floor, Float(a), _) if a.abs() < 1e30 => Integer(a.floor() as i128),
            (Op::Less, Integer(a), Some(Integer(b))) => Bool(a < b),
            (Op::LessOrEqual, Integer(a), Some(Integer(b))) => Bool(a <= b),
            (Op::Less, Float(a), Some(Float(b))) => Bool(a < b),
            (Op::LessOrEqual, Float(a), Some(Float(b))) => Bool(a <= b),
            (_, Integer(a), Some(Integer(b))) => Integer(self.on_integers(a, b)?),
            (Op::Add, Float(a), Some(Float(b))) => Float(a + b),
            (Op::Subtract, Float(a), Some(Float(b))) => Float(a - b),
            (Op::Multiply, Float(a), Some(Float(b))) => Float(a * b),
            (Op::Divide, Float(a), Some(Float(b))) => Float(a / b),
            (Op::Remainder, Float(a), Some(Float(b))) => Float(a % b),
            _ => return None,
        })
    }

    pub fn on_integers(self, a: i128, b: i128) -> Option<i128> {
        let rounds_down = || a.checked_rem(b).is_some_and(|rest| rest != 0 && (rest < 0) != (b < 0));
        match self {
            Op::Add => a.checked_add(b),
            Op::Subtract => a.checked_sub(b),
            Op::Multiply => a.checked_mul(b),
            Op::Divide => a.checked_div(b),
            Op::Remainder => a.checked_rem(b),
            Op::FloorDivide => Some(a.checked_div(b)? - i128::from(rounds_down())),
            Op::FloorRemainder => Some(a.checked_rem(b)? + if rounds_down() { b } else { 0 }),
            Op::Power => a.checked_pow(b.try_into().ok()?),
            Op::BitAnd => Some(a & b),
            Op::BitOr => Some(a | b),
            Op::BitXor => Some(a ^ b),
            _ => None,
        }
    }
}

impl Terms {
    pub fn count(&self) -> usize {
        self.entries.len()
    }

    /// Those that were made after the first `count`.
    pub fn since(&self, count: usize) -> impl Iterator<Item = Term> {
        (count as u32..self.entries.len() as u32).map(Term)
    }

    fn add(&mut self, entry: Entry) -> Term {
        self.entries.push(entry);
        Term(self.entries.len() as u32 - 1)
    }

    fn shared(&mut self, entry: Entry) -> Term {
        let next = Term(self.entries.len() as u32);
        let term = *self.known.entry(entry.node).or_insert(next);
        if term == next { self.add(entry) } else { term }
    }

    pub fn constant(&mut self, value: Scalar) -> Term {
        let bits = match value {
            Scalar::Bool(value) => value.into(),
            Scalar::Integer(value) => value,
            Scalar::Float(value) => value.to_bits().into(),
        };
        let (sort, bounds) = (value.sort(), Bounds::between(bits, bits));
        self.shared(Entry { node: Node::Constant(sort, bits), sort, bounds, value: Some(value) })
    }

    pub fn integer(&mut self, value: i128) -> Term {
        self.constant(Scalar::Integer(value))
    }

    pub fn symbol(&mut self, sort: Sort, bounds: Bounds, value: Option<Scalar>) -> Term {
        self.add(Entry { node: Node::Symbol, sort, bounds, value })
    }

    /// Its value, if it is an integer that is the same for all inputs.
    pub fn fixed(&self, term: Term) -> Option<i128> {
        if let Node::Constant(Sort::Integer, value) = self[term].node { Some(value) } else { None }
    }

    pub fn not(&mut self, term: Term) -> Term {
        self.apply(Op::Not, [term; 3])
    }

    pub fn and(&mut self, a: Term, b: Term) -> Term {
        self.binary(Op::And, a, b)
    }

    pub fn or(&mut self, a: Term, b: Term) -> Term {
        self.binary(Op::Or, a, b)
    }

    pub fn unary(&mut self, op: Op, a: Term) -> Term {
        self.apply(op, [a; 3])
    }

    pub fn binary(&mut self, op: Op, a: Term, b: Term) -> Term {
        self.apply(op, [a, b, b])
    }

    /// With a constant for the second operand.
    pub fn with(&mut self, op: Op, a: Term, b: i128) -> Term {
        let b = self.integer(b);
        self.binary(op, a, b)
    }

    pub fn choose(&mut self, test: Term, then: Term, otherwise: Term) -> Term {
        self.apply(Op::Choose, [test, then, otherwise])
    }

    /// Both ends are included.
    pub fn within(&mut self, term: Term, least: i128, most: i128) -> Term {
        let least = self.integer(least);
        let (above, below) = (self.binary(Op::LessOrEqual, least, term), self.with(Op::LessOrEqual, term, most));
        self.and(above, below)
    }

    pub fn apply(&mut self, op: Op, operands: [Term; 3]) -> Term {
        let entries = operands.map(|it| self[it]);
        let value = op.evaluate(entries.map(|it| it.value));
        if let Some(value) = value.filter(|_| entries.iter().all(|it| matches!(it.node, Node::Constant(..)))) {
            return self.constant(value);
        }
        if let Some(simpler) = self.simplified(op, operands) {
            return simpler;
        }
        let sort = match op {
            Op::Not | Op::And | Op::Or | Op::Equal | Op::Less | Op::LessOrEqual => Sort::Bool,
            Op::ToFloat => Sort::Float,
            Op::Floor => Sort::Integer,
            _ => entries[1].sort,
        };
        let is_on_integers = entries[1].sort == Sort::Integer && sort == Sort::Integer;
        let bounds = if is_on_integers { Bounds::of(op, entries.map(|it| it.bounds)) } else { Bounds::ANY };
        self.shared(Entry { node: Node::Apply(op, operands), sort, bounds, value })
    }

    fn are_opposite(&self, a: Term, b: Term) -> bool {
        self[a].node == Node::Apply(Op::Not, [b; 3]) || self[b].node == Node::Apply(Op::Not, [a; 3])
    }

    fn simplified(&mut self, op: Op, [a, b, c]: [Term; 3]) -> Option<Term> {
        let (first, second) = (self[a], self[b]);
        let are_integers = first.sort == Sort::Integer;
        match (op, first.node, second.node) {
            (Op::Not, Node::Apply(Op::Not, [inner, ..]), _) => Some(inner),
            // The two sides of a decision, joined again.
            (Op::Or, Node::Apply(Op::And, [x, p, _]), Node::Apply(Op::And, [y, q, _]))
                if x == y && self.are_opposite(p, q) =>
            {
                Some(x)
            }
            (Op::And | Op::Or, ..) => {
                let (settles, neutral) = (Term::of(op == Op::Or), Term::of(op == Op::And));
                match () {
                    _ if a == settles || b == settles || self.are_opposite(a, b) => Some(settles),
                    _ if a == neutral => Some(b),
                    _ => (b == neutral || a == b).then_some(a),
                }
            }
            (Op::Choose, ..) if a == Term::TRUE || b == c => Some(b),
            (Op::Choose, ..) if a == Term::FALSE => Some(c),
            (Op::Choose, ..) if [b, c] == [Term::TRUE, Term::FALSE] => Some(a),
            (Op::Choose, ..) if [b, c] == [Term::FALSE, Term::TRUE] => Some(self.not(a)),
            (Op::Equal | Op::Less | Op::LessOrEqual, ..) if are_integers && a == b => Some(Term::of(op != Op::Less)),
            (Op::Equal | Op::Less | Op::LessOrEqual, ..) if are_integers => {
                first.bounds.compare(op, second.bounds).map(Term::of)
            }
            (Op::Wrap(width), ..) => first.bounds.is_within(width.bounds()).then_some(a),
            (Op::Add | Op::Subtract, _, Node::Constant(Sort::Integer, 0)) => Some(a),
            (Op::Multiply | Op::Divide | Op::FloorDivide, _, Node::Constant(Sort::Integer, 1)) => Some(a),
            (Op::Add, Node::Constant(Sort::Integer, 0), _) | (Op::Multiply, Node::Constant(Sort::Integer, 1), _) => {
                Some(b)
            }
            _ => None,
        }
    }

    /// All the terms that these are made of, themselves included, in order.
    pub fn cone(&self, roots: &[Term]) -> Vec<Term> {
        let (mut seen, mut pending, mut cone) = (vec![false; self.count()], roots.to_vec(), Vec::new());
        while let Some(term) = pending.pop() {
            if !std::mem::replace(&mut seen[term.index()], true) {
                cone.push(term);
                if let Node::Apply(_, operands) = self[term].node {
                    pending.extend(operands);
                }
            }
        }
        cone.sort_unstable();
        cone
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn division_rounds_as_it_is_named() {
        let results = [Op::Divide, Op::Remainder, Op::FloorDivide, Op::FloorRemainder].map(|op| op.on_integers(-7, 2));
        assert_eq!(results, [-3, -1, -4, 1].map(Some));
        assert_eq!(Op::FloorRemainder.on_integers(7, -2), Some(-1));
        assert_eq!(Op::Divide.on_integers(1, 0), None);
    }

    #[test]
    fn a_float_is_not_taken_to_equal_itself() {
        let mut terms = Terms::default();
        let x = terms.symbol(Sort::Float, Bounds::ANY, None);
        assert_ne!(terms.binary(Op::Equal, x, x), Term::TRUE);
    }
}
