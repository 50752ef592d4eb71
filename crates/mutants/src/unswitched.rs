//! Mutants that no switch can hold, so that each needs a build of its own.

use glasstest_criteria::Exclusions;
use glasstest_model::{Compiled, Lines, Module, Source, Span, lasting_names};

use crate::operators::{constant, data_type};
use crate::{Mutant, Operators};

pub const NAMES: [&str; 2] = ["constant", "data-type"];

/// Gives each mutant with the name that its id starts with, which changes when its line does.
pub fn find(source: &Source, module: &Module, compiled: &Compiled, operators: Operators) -> Vec<(String, Mutant)> {
    let (text, lines) = (source.text.as_str(), Lines::of(&source.text));
    let mut changes = Vec::new();
    if operators.includes(NAMES[0], false) {
        changes.extend(constant::changes(text, module).map(|it| (NAMES[0], it)));
    }
    if operators.includes(NAMES[1], false) {
        changes.extend(data_type::changes(text, module, compiled).map(|it| (NAMES[1], it)));
    }
    let exclusions = Exclusions::of(text, &lines, module, true);
    changes.retain(|(_, it)| !exclusions.covers(it.span.start));
    let line_hash =
        |span: Span| xxhash_rust::xxh3::xxh3_64(lines.span(lines.line(span.start)).text(text).trim().as_bytes());
    let names = lasting_names(&source.path, changes.iter().map(|(_, it)| (it.owner.clone(), line_hash(it.span))));
    let mutant = |((operator, change), name): ((&str, Change), String)| {
        let Change { owner, span, replacement } = change;
        let (id, operator) = (format!("{name}#mutation:{operator}"), operator.to_string());
        (name, Mutant { id, operator, span, replacement, line: lines.line(span.start), function: owner })
    };
    changes.into_iter().zip(names).map(mutant).collect()
}

pub(crate) struct Change {
    /// The constant or the variable.
    pub owner: String,
    pub span: Span,
    pub replacement: String,
}

/// `part` is a slice of `text`.
pub(crate) fn span_of(part: &str, text: &str) -> Span {
    let start = (part.as_ptr().addr() - text.as_ptr().addr()) as u32;
    Span::new(start, start + part.len() as u32)
}
