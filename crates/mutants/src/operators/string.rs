//! Text becomes empty, and empty text gets a word. In C it keeps its length.

use glasstest_model::{Kind, Literal};

use crate::place::{Change, Place};

pub fn changes(place: &Place) -> Vec<Change> {
    let Kind::Literal(Literal::Text(text)) = &place.expr().kind else { return Vec::new() };
    let word = match place.compiled().is_some_and(|it| it.keeps_text_length) {
        // It may be a format, which must match its arguments.
        true if text.contains('%') => return Vec::new(),
        true => "X".repeat(text.len()),
        false if place.is_joined_to_text() => return Vec::new(),
        false => String::from(if text.is_empty() { "mutant" } else { "" }),
    };
    // The same quotes are certain to be allowed here, as others may not be inside an interpolation.
    let quote = place.text().chars().find(|it| "\"'`".contains(*it));
    Vec::from_iter(quote.and_then(|quote| place.replace(format!("{quote}{word}{quote}"))))
}
