//! One file for each operator. The default set leaves out changes that are nearly always detected when others are.

mod arithmetic;
mod assignment;
mod bitwise;
mod boolean;
mod condition;
pub(crate) mod constant;
pub(crate) mod data_type;
mod deletion;
mod jump;
mod logical;
mod negation;
mod number;
mod opposite_call;
mod relational;
mod return_value;
mod string;
mod unary;
mod variable;

use std::str::FromStr;

use crate::place::{Change, Place};
use crate::unswitched;

type Operator = fn(&Place) -> Vec<Change>;

/// Mutants are numbered in this order, so add to the end.
const ALL: [(&str, Operator); 16] = [
    ("condition", condition::changes),
    ("relational", relational::changes),
    ("logical", logical::changes),
    ("negation", negation::changes),
    ("arithmetic", arithmetic::changes),
    ("bitwise", bitwise::changes),
    ("assignment", assignment::changes),
    ("unary", unary::changes),
    ("jump", jump::changes),
    ("deletion", deletion::changes),
    ("return-value", return_value::changes),
    ("opposite-call", opposite_call::changes),
    ("variable", variable::changes),
    ("boolean", boolean::changes),
    ("number", number::changes),
    ("string", string::changes),
];

const COUNT: usize = ALL.len() + unswitched::NAMES.len();

pub(crate) fn changes_at(place: &Place) -> impl Iterator<Item = (&'static str, Change)> {
    ALL.into_iter().flat_map(|(name, changes)| changes(place).into_iter().map(move |change| (name, change)))
}

/// A choice of mutants: perhaps the default set, and all that some operators make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operators {
    default_set: bool,
    whole: [bool; COUNT],
}

impl Default for Operators {
    fn default() -> Self {
        Self { default_set: true, ..Self::NONE }
    }
}

impl Operators {
    pub const ALL: Self = Self { default_set: true, whole: [true; COUNT] };
    pub const NONE: Self = Self { default_set: false, whole: [false; COUNT] };

    /// Those that find the faults that matter most come first.
    pub fn names() -> impl Iterator<Item = &'static str> {
        ALL.iter().map(|it| it.0).chain(unswitched::NAMES)
    }

    pub(crate) fn includes(&self, operator: &str, is_default: bool) -> bool {
        self.default_set && is_default || Self::names().zip(self.whole).any(|it| it == (operator, true))
    }
}

/// Reads names joined by commas, among which may be `default` and `all`. Neither has those that need builds of their own.
impl FromStr for Operators {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let mut chosen = Self::NONE;
        for name in list.split(',').map(|it| it.trim().to_ascii_lowercase()) {
            match (name.as_str(), Self::names().position(|it| it == name)) {
                ("default", _) => chosen.default_set = true,
                ("all", _) => chosen.whole[..ALL.len()].fill(true),
                (_, Some(index)) => chosen.whole[index] = true,
                _ => {
                    let names = Self::names().collect::<Vec<_>>().join(", ");
                    return Err(format!("there is no operator `{name}`; choose from default, all, {names}"));
                }
            }
        }
        Ok(chosen)
    }
}
