//! Refuses code that is too deep for libclang, which parses on a small stack of its own and dies if that runs out.
//!
//! The costs are each construct's share of that stack, with room for versions of libclang that take twice as much.

use crate::preprocessed::Preprocessed;

const MOST_BRACKETS: u32 = 1_000;
const BRACKET: u32 = 25;
/// An operator or a cast before its operand.
const PREFIX: u32 = 25;
const ELSE: u32 = 5;
const INFIX: u32 = 1;

/// The cost so far inside one pair of brackets.
#[derive(Clone, Copy, Default)]
struct Level {
    around: u32,
    elses: u32,
    infixes: u32,
    prefixes: u32,
}

impl Level {
    fn cost(self) -> u32 {
        self.around + self.elses + self.infixes + self.prefixes
    }
}

pub fn check(unit: &Preprocessed) -> Result<(), String> {
    let (mut level, mut outer, mut before) = (Level::default(), Vec::new(), "");
    let is_operand = |word: &str| word.ends_with(|it: char| it.is_alphanumeric() || "_$\"')]".contains(it));
    for (index, token) in unit.tokens.iter().enumerate() {
        let word = unit.word(index);
        match word {
            "(" | "[" | "{" => {
                level.prefixes += if (before, word) == (")", "(") { PREFIX } else { 0 };
                outer.push(level);
                level = Level { around: level.cost() + BRACKET, ..Level::default() };
            }
            ")" | "]" | "}" => level = outer.pop().unwrap_or_default(),
            "else" => level.elses += ELSE,
            "," => (level.infixes, level.prefixes) = (0, 0),
            _ if word == ";" || is_operand(word) => {}
            _ if is_operand(before) => (level.infixes, level.prefixes) = (level.infixes + INFIX, 0),
            _ => level.prefixes += PREFIX,
        }
        if [";", "}"].contains(&word) {
            let elses = if unit.word(index + 1) == "else" { level.elses } else { 0 };
            level = Level { around: level.around, elses, ..Level::default() };
        }
        if level.cost() > MOST_BRACKETS * BRACKET {
            return Err(format!("its line {} nests too deep for libclang; simplify it, or exclude it", token.line));
        }
        before = word;
    }
    Ok(())
}
