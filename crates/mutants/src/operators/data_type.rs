//! A local variable gets a narrower type, as `int` for `long`. In Java, C and Rust, and only when named, since each mutant
//! needs a build of its own.

use glasstest_model::{Compiled, Module, is_in_word};

use crate::unswitched::{Change, span_of};

/// The variables whose type is one word, before the name or after a colon.
pub fn changes<'t>(text: &'t str, module: &'t Module, compiled: &'t Compiled) -> impl Iterator<Item = Change> + 't {
    let locals = module.functions.iter().flat_map(|function| function.variables.iter().map(move |it| (function, it)));
    locals.filter(|it| !it.1.is_parameter).flat_map(move |(function, variable)| {
        let (before, after) = (&text[..variable.span.start as usize], &text[variable.span.end as usize..]);
        let word = match after.strip_prefix(':') {
            Some(rest) => rest.trim_start().split(|it| !is_in_word(it)).next(),
            None => before.trim_end().rsplit(|it| !is_in_word(it)).next(),
        };
        let narrower = compiled.narrower_types.iter().filter(move |it| Some(it[0]) == word);
        narrower.map(move |[_, narrow]| Change {
            owner: format!("{}.{}", function.qualified_name(), variable.name),
            span: span_of(word.unwrap_or(text), text),
            replacement: narrow.to_string(),
        })
    })
}
