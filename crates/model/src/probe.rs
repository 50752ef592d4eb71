//! Probes: a few operations on a file's flags and a function's registers, and the points where they run.

use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::{ExprId, Function, Kind, Span, Wrapping, index_type};

index_type!(
    /// A byte in the file's flags.
    Flag
);
index_type!(
    /// A small unsigned integer that belongs to one call of a function.
    Register
);

/// A moment in a function's run at which a front end can spell probes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Point {
    /// The function's body begins.
    Entry,
    /// A statement or clause begins. Also used for a loop, switch or jump that stands inside an expression.
    Before(ExprId),
    /// A followable statement has completed.
    After(ExprId),
    /// A condition, which is never an `and`, `or` or `not`, was found true or false. Its value must be kept where the
    /// program uses it. A last operand whose truth is not asked for reaches neither point unless it is a boolean.
    Condition(ExprId, bool),
    /// An arm of a construct begins, with its names already bound.
    ///
    /// | Construct | Arms |
    /// |---|---|
    /// | loop | 0: the body begins. 1, for a for-each: in its `else`, or else just after the loop, breaks included |
    /// | match | each arm's body, after any guard; then one more for "no arm matched" |
    /// | switch | each case, whether chosen or fallen into; then one more for "no arm matched" |
    /// | presence | 0: present. 1: absent |
    /// | try | each handler's body |
    Arm(ExprId, u32),
    /// A jump has evaluated its value and is about to happen. Only used where the value may throw inside a `try`, or may
    /// itself `break` or `continue`.
    Leave(ExprId),
}

/// One step of a probe. With structured flow a register is always set before it is read; where `goto` can get round
/// that, registers must start at 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Op {
    /// `flags[flag] = 1`
    Mark(Flag),
    /// `flags[flag + register] = 1`
    MarkAt(Flag, Register),
    /// `register = value`
    Set(Register, u32),
    /// `register += value`
    Add(Register, u32),
    /// `register = min(register + 1, 2)`
    Count(Register),
    /// `to = table[from]`, for the table at this position in [`FunctionPlan::tables`].
    LookUp { to: Register, from: Register, table: u32 },
    /// Hands the runtime the flag and the [counters](FunctionPlan::counters), as a call ends.
    Finish(Flag),
    /// `flags[flag + rank] = 1`, for the register's [`Rank`].
    Rank { flag: Flag, register: Register, least: u32, most: u32 },
    /// `register =` a number from the runtime that no other call in this process has, and that is not 0.
    OpenTrace(Register),
    /// Has the runtime append the call's number and `flag`, plus the file's base, to the process's trace. Code without
    /// registers has no number and sends 0.
    Trace(Option<Register>, Flag),
    /// Adds one to the lane's count of rounds.
    Tick,
}

/// Where a count stands to a range: the first of these that holds.
#[derive(Clone, Copy)]
pub enum Rank {
    Below,
    Least,
    Between,
    Most,
    Above,
}

impl Rank {
    pub const COUNT: u32 = 5;

    /// An expression that gives the rank of `count`, in a language that has C's `?:`.
    pub fn spell(count: &str, least: u32, most: u32) -> String {
        format!("({count}<{least}?0:{count}=={least}?1:{count}<{most}?2:{count}=={most}?3:4)")
    }
}

/// Where a comparison's left operand stands to its right one. The runtimes know these numbers.
#[derive(Clone, Copy)]
pub enum Distance {
    OneLess,
    Equal,
    OneMore,
    Further,
    NotIntegers,
}

impl Distance {
    pub const COUNT: u32 = 5;
}

/// The probes of one file.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Plan {
    /// Parallel to [`crate::Module::functions`].
    pub functions: Vec<FunctionPlan>,
    /// How many flags the file has.
    pub flags: u32,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FunctionPlan {
    pub probes: FxHashMap<Point, SmallVec<[Op; 2]>>,
    /// How many registers the function needs.
    pub registers: u32,
    /// Inner before outer.
    pub wrappings: Vec<(ExprId, Wrapping)>,
    pub tables: Vec<Table>,
    /// The registers that [`Op::Finish`] hands over. They must hold 53 bits, and may be kept in an array.
    pub counters: Range<u32>,
}

/// Gives a value for each value of a register. All are at most [`Table::GREATEST_VALUE`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Table {
    /// The index of the first of `values`.
    pub first: u32,
    pub values: Vec<u32>,
    /// For any other index; None if there can be no other. If it is not 0, none of `values` is.
    pub otherwise: Option<u32>,
}

impl Table {
    /// Within these, a table fits a Java string.
    pub const GREATEST_VALUE: u32 = 0xd7ff;
    pub const MOST_VALUES: usize = 21_000;

    /// The index after the last.
    pub fn end(&self) -> u32 {
        self.first + self.values.len() as u32
    }

    /// The values in decimal, with a comma after each.
    pub fn list(&self) -> String {
        self.values.iter().map(|value| format!("{value},")).collect()
    }
}

impl FunctionPlan {
    /// The register's position among the counters, if it is one.
    pub fn counter(&self, register: Register) -> Option<u32> {
        self.counters.contains(&register.0).then(|| register.0 - self.counters.start)
    }

    /// The operations to run, in order, at a point. Most points have none.
    pub fn at(&self, point: Point) -> &[Op] {
        self.probes.get(&point).map_or(&[], |ops| ops)
    }

    /// Each [`Wrapping::Edge`], inner before outer, with the spans of its operands.
    pub fn edges(&self, function: &Function) -> impl DoubleEndedIterator<Item = (Flag, [Span; 2])> {
        self.wrappings.iter().filter_map(|(expr, wrapping)| match (wrapping, &function[*expr].kind) {
            (&Wrapping::Edge(first), &Kind::Binary { left, right, .. }) => {
                Some((first, [left, right].map(|it| function[it].span)))
            }
            _ => None,
        })
    }

    /// Each [`Wrapping::Choice`] that has a text left, outer before inner, with those texts and their numbers.
    pub fn choices(&self) -> impl Iterator<Item = (ExprId, Flag, Vec<(u8, &str)>)> {
        self.wrappings.iter().rev().filter_map(|(expr, wrapping)| {
            let Wrapping::Choice(switch, texts) = wrapping else { return None };
            let texts: Vec<_> = (1..=u8::MAX).zip(texts).filter_map(|(at, it)| Some((at, it.as_deref()?))).collect();
            (!texts.is_empty()).then_some((*expr, *switch, texts))
        })
    }

    /// The flag of a node's [`Wrapping::Edge`], if it has one.
    pub fn edge(&self, expr: ExprId) -> Option<Flag> {
        self.wrappings
            .iter()
            .find_map(|it| if let (true, Wrapping::Edge(first)) = (it.0 == expr, &it.1) { Some(*first) } else { None })
    }
}

impl Function {
    /// The one way in which `test` comes out as `result`, if there is just one. Its probes may be spelled as the first
    /// statements of the arm that follows, which is often cheaper than inside the test.
    pub fn sole_way_to(&self, test: ExprId, result: bool) -> Option<Point> {
        match self[test].kind {
            Kind::Not(operand) => self.sole_way_to(operand, !result),
            Kind::And(_, right) if result => self.sole_way_to(right, result),
            Kind::Or(_, right) if !result => self.sole_way_to(right, result),
            Kind::And(..) | Kind::Or(..) | Kind::Literal(_) => None,
            _ => Some(Point::Condition(test, result)),
        }
    }
}
