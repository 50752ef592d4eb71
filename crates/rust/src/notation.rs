//! How mutants are written.

use std::time::Duration;

use glasstest_model::{Compiled, Notation, Type};
use glasstest_runner::files;

pub static NOTATION: Notation = Notation {
    operators: Notation::OPERATORS_OF_C,
    and: "&&",
    or: "||",
    not: "!",
    booleans: ["false", "true"],
    null: "None",
    empty_statement: ";",
    opposite_calls: &[
        ["min", "max"],
        ["floor", "ceil"],
        ["any", "all"],
        ["first", "last"],
        ["is_some", "is_none"],
        ["is_ok", "is_err"],
        ["starts_with", "ends_with"],
        ["to_lowercase", "to_uppercase"],
        ["trim_start", "trim_end"],
        ["checked_add", "checked_sub"],
        ["saturating_add", "saturating_sub"],
        ["wrapping_add", "wrapping_sub"],
    ],
    arid_names: &[
        "assert!",
        "assert_eq!",
        "assert_ne!",
        "debug_assert!",
        "debug_assert_eq!",
        "debug_assert_ne!",
        "dbg!",
        "debug!",
        "eprintln!",
        "error!",
        "info!",
        "log::",
        "trace!",
        "tracing::",
        "unreachable!",
        "warn!",
    ],
    spare_rounds: 5_000_000,
    workers_fork: false,
    compiled: Some(Compiled {
        never: ["if false { ", " }"],
        instead: |new, old| format!("if true {{ {new} }} else {{ {old} }}"),
        blank_values,
        keeps_text_length: false,
        narrower_types: &[
            ["i64", "i32"],
            ["u64", "u32"],
            ["i32", "i16"],
            ["u32", "u16"],
            ["i32", "u32"],
            ["f64", "f32"],
        ],
        flag_alignment: || 1,
        builds_in_tree: false,
        is_build_step: |words| matches!(words, ["rustc", ..] | ["cargo", "build", ..]),
        is_product: |copy, path| {
            path.ends_with("Cargo.lock") || copy.join(path).is_symlink() || files::is_compiled(&copy.join(path))
        },
        warming_up: Duration::ZERO,
    }),
};

fn blank_values(ty: &Type) -> &'static [&'static str] {
    match ty {
        Type::Bool => &["false", "true"],
        Type::Integer { .. } => &["0"],
        Type::Float { .. } => &["0.0"],
        Type::Text => &["String::new()"],
        Type::Pointer(to) if **to == Type::Text => &["\"\""],
        Type::Optional(_) => &["None"],
        Type::Named(name) if name.ends_with("fmt::Result") || name.contains("Result<()") => &["Ok(())"],
        _ => &[],
    }
}
