//! How mutants are written.

use std::path::Path;
use std::time::Duration;

use glasstest_model::{Compiled, Notation, Type};

pub static NOTATION: Notation = Notation {
    operators: Notation::OPERATORS_OF_C,
    and: "&&",
    or: "||",
    not: "!",
    booleans: ["false", "true"],
    null: "null",
    empty_statement: ";",
    opposite_calls: &[
        ["min", "max"],
        ["floor", "ceil"],
        ["anyMatch", "allMatch"],
        ["startsWith", "endsWith"],
        ["toLowerCase", "toUpperCase"],
        ["stripLeading", "stripTrailing"],
    ],
    arid_names: &["assert", "log.", "LOG.", "logger.", "LOGGER.", "System.err."],
    spare_rounds: 5_000_000,
    workers_fork: false,
    compiled: Some(Compiled {
        never: ["{ if (false) ", " }"],
        instead: |new, _| new.into(),
        blank_values: |ty| match ty {
            Type::Bool => &["false", "true"],
            Type::Integer { .. } | Type::Float { .. } => &["0"],
            Type::Unknown | Type::Nothing => &[],
            _ => &["null"],
        },
        keeps_text_length: false,
        narrower_types: &[["long", "int"], ["int", "short"], ["double", "float"]],
        flag_alignment: || 1,
        builds_in_tree: false,
        is_build_step: |words| matches!(words[0].rsplit('/').next(), Some("javac" | "jar")),
        is_product,
        warming_up: Duration::from_secs(3),
    }),
};

/// Classes, jars, and what Maven and Gradle put beside them.
fn is_product(_copy: &Path, path: &Path) -> bool {
    const FOLDERS: [&str; 7] = [
        "classes",
        "test-classes",
        "resources",
        "generated",
        "generated-sources",
        "generated-test-sources",
        "maven-status",
    ];
    let in_build = path.iter().skip_while(|it| *it != "target" && *it != "build").nth(1);
    path.extension().is_some_and(|it| it == "class" || it == "jar")
        || in_build.is_some_and(|it| FOLDERS.iter().any(|name| it == *name))
}
