//! Text becomes empty, and empty text gets a word.

use glasstest_model::{Kind, Literal};

use crate::place::{Change, Place};

pub fn changes(place: &Place) -> Vec<Change> {
    let Kind::Literal(Literal::Text(text)) = &place.expr().kind else { return Vec::new() };
    let word = if text.is_empty() { "mutant" } else { "" };
    // The same quotes are certain to be allowed here, as others may not be inside an interpolation.
    let quote = place.expr().span.text(place.text).chars().find(|it| "\"'`".contains(*it));
    Vec::from_iter(quote.and_then(|quote| place.replace(format!("{quote}{word}{quote}"))))
}
