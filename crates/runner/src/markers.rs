//! Comments around each switch in generated text, by which a compiler's error is laid to mutants.

use std::ops::Range;

use glasstest_model::{Culprit, Flag};

const START: &str = "/*glasstest ";
/// Stands at the start of each function that has switches.
pub const FUNCTION: &str = " /*glasstest f*/";
/// Ends the innermost switch or alternative.
pub const END: &str = "/*glasstest }*/";

pub fn switch(flag: Flag, is_statement: bool) -> String {
    format!(" {START}{} {}*/", if is_statement { 's' } else { 'e' }, flag.0)
}

pub fn alternative(flag: Flag, number: u8, text: &str) -> String {
    format!(" {START}a {} {number}*/{text}{END}", flag.0)
}

/// The marked parts of one text.
pub struct Marks {
    /// Each with whether it is a switch of a statement. The inner come before the outer.
    parts: Vec<(Range<usize>, Culprit, bool)>,
    functions: Vec<usize>,
}

impl Marks {
    pub fn of(text: &str) -> Self {
        let (mut marks, mut open) = (Self { parts: Vec::new(), functions: Vec::new() }, Vec::new());
        for (at, _) in text.match_indices(START) {
            let mut words = text[at + START.len()..].split('*').next().unwrap_or_default().split(' ');
            let (kind, flag) = (words.next(), words.next().and_then(|it| it.parse().ok()));
            let alternative = words.next().and_then(|it| it.parse().ok());
            match (kind, flag) {
                (_, Some(flag)) => open.push((at, Culprit { switch: Flag(flag), alternative }, kind == Some("s"))),
                (Some("f"), _) => marks.functions.push(at),
                _ => {
                    marks.parts.extend(open.pop().map(|(start, culprit, kind)| (start..at + END.len(), culprit, kind)))
                }
            }
        }
        marks
    }

    /// The innermost part that holds an offset.
    pub fn at(&self, offset: usize) -> Option<Culprit> {
        self.parts.iter().find(|it| it.0.contains(&offset)).map(|it| it.1)
    }

    /// For an error that points to these ranges. One that is in no switch comes of a statement that may now be passed
    /// over, so it takes those of its function that begin before it ends.
    pub fn blame(&self, places: &[Range<usize>]) -> Vec<Culprit> {
        if let Some(culprit) = places.iter().find_map(|it| self.at(it.start)) {
            return vec![culprit];
        }
        let Some(place) = places.first() else { return Vec::new() };
        let from = self.functions.iter().rfind(|&&it| it <= place.start).map_or(0, |&it| it);
        self.parts.iter().filter(|it| it.2 && (from..place.end).contains(&it.0.start)).map(|it| it.1).collect()
    }
}
