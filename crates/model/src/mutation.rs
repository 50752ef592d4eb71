//! What a language provides so that it can be mutated: how it writes things, and the probes that mutants need.

use serde::{Deserialize, Serialize};

use crate::{BinaryOperator, Compiled, Flag};

/// How a language writes the things that mutants are made of.
#[derive(Debug)]
pub struct Notation {
    pub operators: &'static [(BinaryOperator, &'static str)],
    pub and: &'static str,
    pub or: &'static str,
    /// With any space that must follow it.
    pub not: &'static str,
    /// False, then true.
    pub booleans: [&'static str; 2],
    pub null: &'static str,
    /// Takes the place of a deleted statement.
    pub empty_statement: &'static str,
    /// Functions and methods that take the same arguments and do opposite things.
    pub opposite_calls: &'static [[&'static str; 2]],
    /// Names whose code is not worth mutating: calls of them, values given to them, and tests of them. One that ends in a
    /// dot stands for all its members.
    pub arid_names: &'static [&'static str],
    /// How many rounds of loops a mutant may make, if they are quick. They should take well under a second.
    pub spare_rounds: u32,
    /// Whether its warm workers can run each test in a fork of its own.
    pub workers_fork: bool,
    /// None if the language needs no build.
    pub compiled: Option<Compiled>,
}

impl Notation {
    /// The operators that C has given to other languages.
    pub const OPERATORS_OF_C: &[(BinaryOperator, &str)] = {
        use BinaryOperator::*;
        &[
            (Add, "+"),
            (Subtract, "-"),
            (Multiply, "*"),
            (Divide, "/"),
            (Remainder, "%"),
            (ShiftLeft, "<<"),
            (ShiftRight, ">>"),
            (ShiftRightUnsigned, ">>>"),
            (BitAnd, "&"),
            (BitOr, "|"),
            (BitXor, "^"),
            (Equal, "=="),
            (NotEqual, "!="),
            (Identical, "=="),
            (NotIdentical, "!="),
            (Less, "<"),
            (LessOrEqual, "<="),
            (Greater, ">"),
            (GreaterOrEqual, ">="),
        ]
    };

    pub fn token(&self, operator: BinaryOperator) -> Option<&'static str> {
        self.operators.iter().find(|it| it.0 == operator).map(|it| it.1)
    }
}

/// A probe around a node. Those for mutants need one that [can be replaced](crate::Expr::can_be_replaced).
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Wrapping {
    /// Raises the flag, then evaluates the expression.
    Reach(Flag),
    /// Runs the expression or statement while the flag is 0. When it is N, runs the Nth of these texts in its place.
    Switch(Flag, Vec<String>),
    /// A compiled language's `Switch`, which also raises the flag after its own. None stands for a text that the
    /// compiler has refused.
    Choice(Flag, Vec<Option<String>>),
    /// On a [`crate::Kind::Binary`] written with `original`: raises one flag from `first` on for each of the other
    /// operators, unless its operands are plain numbers or text for which that operator gives the same.
    /// Only compiled languages' plans are saved, and they have none.
    #[serde(skip)]
    Compare {
        first: Flag,
        #[serde(skip)]
        original: &'static str,
        others: Vec<&'static str>,
    },
    /// On a `<`, `<=`, `>` or `>=`, in any language: raises the flag for its operands' [`crate::Distance`], counted from this.
    Edge(Flag),
}
