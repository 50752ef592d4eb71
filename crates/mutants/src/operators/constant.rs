//! The number that a field, a global or a macro is given grows by one. In Java, C and Rust, and only when named, since each
//! mutant needs a build of its own.

use glasstest_model::{Module, Span};

use crate::numeral;
use crate::unswitched::{Change, span_of};

/// The declarations outside functions, and the macros, whose value is one number.
pub fn changes<'t>(text: &'t str, module: &'t Module) -> impl Iterator<Item = Change> + 't {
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
