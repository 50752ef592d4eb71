//! Parses code whose declarations are missing, by making them up from how each name is used.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use crate::preprocessed::Preprocessed;
use crate::syntax::{self, Syntax};

/// Each round of guesses can reveal more missing names.
const ROUNDS: usize = 4;
/// Every unknown struct is taken for one that has all the members that the code names. It holds itself this deep.
const NESTING: usize = 3;

/// The later win.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Guess {
    Number,
    Constant,
    Function,
    /// With so many stars.
    Pointer(usize),
    Struct(usize),
    Type,
    StructType(usize),
    /// The name is `struct` and a tag.
    Tag,
}

type Guesses = BTreeMap<String, Guess>;

/// Declares each unknown name as what its place suggests, and tries again.
pub fn parse_guessing(unit: &Preprocessed, prelude: &Path) -> Result<Syntax, String> {
    let (mut syntax, mut guesses) = (syntax::parse(unit, &[])?, Guesses::new());
    for _ in 0..ROUNDS {
        let known = guesses.clone();
        for (name, guess) in syntax.errors.iter().filter_map(|(token, message)| guess(unit, *token, message, &known)) {
            note(&mut guesses, name, guess);
        }
        if guesses == known {
            break;
        }
        fs::write(prelude, declarations(unit, &guesses)).map_err(|error| error.to_string())?;
        syntax = syntax::parse(unit, &["-include".into(), prelude.to_string_lossy().into()])?;
    }
    Ok(syntax)
}

fn note(guesses: &mut Guesses, name: &str, guess: Guess) {
    guesses.entry(name.to_string()).and_modify(|it| *it = guess.max(*it)).or_insert(guess);
}

fn guess<'a>(unit: &'a Preprocessed, token: usize, message: &'a str, known: &Guesses) -> Option<(&'a str, Guess)> {
    let [before, name, after] = [token.wrapping_sub(1), token, token + 1].map(|it| unit.word(it));
    let starts_declaration = matches!(before, ";" | "{" | "}") && (after == "*" || is_name(after));
    let (complaint, rest) = message.split_once(" '")?;
    let quoted = rest.split('\'').next()?;
    match complaint {
        "unknown type name" => Some((name, Guess::Type)),
        "use of undeclared identifier" if starts_declaration => Some((name, Guess::Type)),
        "use of undeclared identifier" if before == "case" => Some((name, Guess::Constant)),
        "use of undeclared identifier" => Some((name, by_use(unit, token))),
        "member reference base type" | "member reference type" => {
            let (quoted, stars) =
                (quoted.trim_start_matches("const "), usize::from(complaint.ends_with("reference type")));
            known.contains_key(quoted).then_some((quoted, Guess::StructType(stars)))
        }
        "incomplete definition of type" | "variable has incomplete type" if quoted.starts_with("struct ") => {
            Some((quoted, Guess::Tag))
        }
        _ => None,
    }
}

/// What a variable or member must be for the subscripts and the operator that follow it.
fn by_use(unit: &Preprocessed, name: usize) -> Guess {
    let (mut stars, mut depth) = (0, 0);
    for word in (name + 1..unit.tokens.len()).map(|it| unit.word(it)) {
        match word {
            "[" => (stars, depth) = (stars + usize::from(depth == 0), depth + 1),
            "]" if depth > 0 => depth -= 1,
            _ if depth > 0 => {}
            "." => return Guess::Struct(stars),
            "->" => return Guess::Struct(stars + 1),
            "(" if stars == 0 => return Guess::Function,
            _ => break,
        }
    }
    let is_dereferenced = unit.word(name.wrapping_sub(1)) == "*" && {
        let operand = unit.word(name.wrapping_sub(2));
        !operand.ends_with(|it: char| it.is_alphanumeric() || "_)]".contains(it))
            || operand == "return"
            || unit.word(name + 1) == "="
    };
    match stars + usize::from(is_dereferenced) {
        0 => Guess::Number,
        stars => Guess::Pointer(stars),
    }
}

fn declarations(unit: &Preprocessed, guesses: &Guesses) -> String {
    let mut members = Guesses::new();
    for token in (1..unit.tokens.len()).filter(|&it| unit.tokens[it].origin.is_some() && is_name(unit.word(it))) {
        if matches!(unit.word(token - 1), "." | "->") {
            note(&mut members, unit.word(token), by_use(unit, token));
        }
    }
    let body = |level: usize| -> String {
        let possible = members.iter().filter(|it| level > 0 || *it.1 != Guess::Struct(0));
        possible.map(|(name, &guess)| format!("{}; ", variable(name, guess, level.saturating_sub(1)))).collect()
    };
    let structs = (0..=NESTING).map(|level| format!("struct __guess{level} {{ {}}};\n", body(level)));
    let names = guesses.iter().map(|(name, &guess)| match guess {
        Guess::Constant => format!("enum {{ {name} = __LINE__ }};\n"),
        Guess::Type => format!("typedef int {name};\n"),
        Guess::StructType(stars) => format!("typedef {};\n", variable(name, Guess::Struct(stars), NESTING)),
        Guess::Tag => format!("{name} {{ {}}};\n", body(NESTING)),
        _ => format!("extern {};\n", variable(name, guess, NESTING)),
    });
    structs.chain(names).collect()
}

/// A struct that it holds by value is the one of this `level`.
fn variable(name: &str, guess: Guess, level: usize) -> String {
    match guess {
        Guess::Function => format!("int (*{name})()"),
        Guess::Pointer(stars) => format!("int {}{name}", "*".repeat(stars)),
        Guess::Struct(0) => format!("struct __guess{level} {name}"),
        Guess::Struct(stars) => format!("struct __guess{NESTING} {}{name}", "*".repeat(stars)),
        _ => format!("int {name}"),
    }
}

fn is_name(word: &str) -> bool {
    word.starts_with(|it: char| it.is_alphabetic() || it == '_')
}
