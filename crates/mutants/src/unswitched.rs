//! Mutants that no switch can hold, so that each needs a build of its own: `constant` changes a number that is fixed at
//! compile time, and `data-type` narrows a variable's type.

use glasstest_criteria::Exclusions;
use glasstest_model::{Compiled, Lines, Module, Source, Span, lasting_names};

use crate::{Mutant, Operators, numeral};

pub const NAMES: [&str; 2] = ["constant", "data-type"];

/// Gives each mutant with the name that its id starts with, which changes when its line does.
pub fn find(source: &Source, module: &Module, compiled: &Compiled, operators: Operators) -> Vec<(String, Mutant)> {
    let (text, lines) = (source.text.as_str(), Lines::of(&source.text));
    let mut changes = Vec::new();
    if operators.includes(NAMES[0], false) {
        changes.extend(constants(text, module).map(|it| (NAMES[0], it)));
    }
    if operators.includes(NAMES[1], false) {
        changes.extend(types(text, module, compiled).map(|it| (NAMES[1], it)));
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

struct Change {
    /// The constant or the variable.
    owner: String,
    span: Span,
    replacement: String,
}

/// The declarations outside functions, and the macros, whose value is one number.
fn constants<'t>(text: &'t str, module: &'t Module) -> impl Iterator<Item = Change> + 't {
    let declared =
        module.links.declarations.iter().filter_map(|it| Some((&*it.name, it.span.text(text).split_once('=')?.1)));
    let defined = text.lines().filter_map(|line| {
        let mut words = line.trim_start().strip_prefix('#')?.split_whitespace();
        let (name, value) = words.next().filter(|it| *it == "define").and(words.next().zip(words.next()))?;
        words.next().is_none_or(|it| it.starts_with("/*") || it.starts_with("//")).then_some((name, value))
    });
    let is_own = move |span: Span| {
        let mut functions = module.functions.iter().filter(|it| it.body.is_some()).map(|it| it.span);
        !functions.any(|it| it.encloses(span)) && !module.comments.iter().any(|it| it.encloses(span))
    };
    declared.chain(defined).filter_map(move |(name, value)| {
        let value = value.trim().trim_start_matches('(').trim_end_matches(')');
        let (span, replacement) = (span_of(value, text), numeral::neighbours(value).into_iter().next()?);
        is_own(span).then(|| Change { owner: name.into(), span, replacement })
    })
}

/// The variables whose type is one word, before the name or after a colon.
fn types<'t>(text: &'t str, module: &'t Module, compiled: &'t Compiled) -> impl Iterator<Item = Change> + 't {
    let is_word = |it: char| it.is_alphanumeric() || it == '_';
    let locals = module.functions.iter().flat_map(|function| function.variables.iter().map(move |it| (function, it)));
    locals.filter(|it| !it.1.is_parameter).flat_map(move |(function, variable)| {
        let (before, after) = (&text[..variable.span.start as usize], &text[variable.span.end as usize..]);
        let word = match after.strip_prefix(':') {
            Some(rest) => rest.trim_start().split(|it| !is_word(it)).next(),
            None => before.trim_end().rsplit(|it| !is_word(it)).next(),
        };
        let narrower = compiled.narrower_types.iter().filter(move |it| Some(it[0]) == word);
        narrower.map(move |[_, narrow]| Change {
            owner: format!("{}.{}", function.qualified_name(), variable.name),
            span: span_of(word.unwrap_or(text), text),
            replacement: narrow.to_string(),
        })
    })
}

/// `part` is a slice of `text`.
fn span_of(part: &str, text: &str) -> Span {
    let start = (part.as_ptr().addr() - text.as_ptr().addr()) as u32;
    Span::new(start, start + part.len() as u32)
}
