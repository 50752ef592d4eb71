//! How mutants are written.

use glasstest_model::BinaryOperator::*;
use glasstest_model::Notation;

pub static NOTATION: Notation = Notation {
    operators: &[
        (Add, "+"),
        (Subtract, "-"),
        (Multiply, "*"),
        (Divide, "/"),
        (Remainder, "%"),
        (Power, "**"),
        (ShiftLeft, "<<"),
        (ShiftRight, ">>"),
        (ShiftRightUnsigned, ">>>"),
        (BitAnd, "&"),
        (BitOr, "|"),
        (BitXor, "^"),
        (Equal, "=="),
        (NotEqual, "!="),
        (Identical, "==="),
        (NotIdentical, "!=="),
        (Less, "<"),
        (LessOrEqual, "<="),
        (Greater, ">"),
        (GreaterOrEqual, ">="),
    ],
    and: "&&",
    or: "||",
    not: "!",
    booleans: ["false", "true"],
    null: "null",
    empty_statement: ";",
    opposite_calls: &[
        ["min", "max"],
        ["floor", "ceil"],
        ["some", "every"],
        ["startsWith", "endsWith"],
        ["indexOf", "lastIndexOf"],
        ["toLowerCase", "toUpperCase"],
        ["trimStart", "trimEnd"],
        ["padStart", "padEnd"],
    ],
    arid_names: &["console.", "logger.", "log.", "debug", "require", "import"],
    spare_rounds: 1_000_000,
    workers_fork: false,
    compiled: None,
};
