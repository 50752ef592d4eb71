//! Tells ctest and Meson which tests to run. Their tests are processes, whose names say nothing of their source.

use glasstest_model::Span;
use glasstest_model::selecting::{Choice, Selecting, Signs, find_program, has_option, literal_pattern};

use crate::lexer::{Lexeme, Lexer};

/// CMake can't compile a much longer regular expression.
const LONGEST_PATTERN: usize = 8_000;
const MESON_VALUE_OPTIONS: [&str; 5] = ["-C", "-j", "--num-processes", "-t", "--timeout-multiplier"];

pub struct Runners;

impl Selecting for Runners {
    fn file_of(&self, _test: &str, _find: &dyn Fn(&str) -> Option<String>) -> Option<String> {
        None
    }

    fn is_test_file(&self, _path: &str) -> bool {
        false
    }

    fn narrow(&self, command: &[String], choice: &Choice) -> Option<Vec<String>> {
        let added = match (find_program(command, &["ctest"]), find_program(command, &["meson"])) {
            (Some(ctest), _) => for_ctest(&command[ctest + 1..], choice)?,
            (_, Some(meson)) => for_meson(&command[meson + 1..], choice)?,
            _ => return None,
        };
        Some([command, &added].concat())
    }

    /// The outermost braces that follow a parenthesis, or the declarations of old-style parameters.
    fn bodies(&self, text: &str) -> Option<Vec<Span>> {
        let (mut bodies, mut start, mut depth, mut previous) = (Vec::new(), None, 0, "");
        for token in Lexer::new(text).filter(|it| !matches!(it.kind, Lexeme::Comment | Lexeme::Directive)) {
            match (token.span.text(text), start) {
                ("{", None) if previous == ")" || previous == ";" => (start, depth) = (Some(token.span.start), 1),
                ("{", Some(_)) => depth += 1,
                ("}", Some(first)) if depth == 1 => {
                    bodies.push(Span::new(first, token.span.end));
                    start = None;
                }
                ("}", Some(_)) => depth -= 1,
                _ => {}
            }
            previous = token.span.text(text);
        }
        Some(bodies)
    }

    fn signs(&self) -> &'static Signs {
        &Signs { escaping: &["define", "undef", "include", "pragma"], keeping: &[], ordering: &[], compiled: &[""] }
    }
}

fn for_ctest(words: &[String], choice: &Choice) -> Option<Vec<String>> {
    let mut length = 0;
    let names = choice.left_out.iter().map(|it| literal_pattern(it.name)).take_while(|it| {
        length += it.len() + 1;
        length < LONGEST_PATTERN
    });
    let pattern = format!("^({})$", names.collect::<Vec<_>>().join("|"));
    (!has_option(words, &["-E", "--exclude-regex", "--build-and-test", "-S"])).then(|| vec!["-E".into(), pattern])
}

/// The log has a test's suites before its name, as in `shop:fast / total`.
fn for_meson(words: &[String], choice: &Choice) -> Option<Vec<String>> {
    let names_none = words.windows(2).all(|it| it[1].starts_with('-') || MESON_VALUE_OPTIONS.contains(&it[0].as_str()));
    let name = |logged: &str| {
        let name = logged.rsplit(" / ").next()?.rsplit(':').next()?;
        (!name.contains(['*', '?', '[']) && !name.starts_with('-')).then(|| name.to_string())
    };
    let names = choice.chosen.iter().map(|it| name(it.name)).collect::<Option<Vec<_>>>();
    names.filter(|_| choice.knows_all && names_none && words.first().is_some_and(|it| it == "test"))
}
