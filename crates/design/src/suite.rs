//! What every technique produces.

use crate::datum::Datum;
use crate::input::Input;

#[derive(Default)]
pub struct Suite {
    pub parameters: Vec<String>,
    /// The names of what the tests expect.
    pub results: Vec<String>,
    pub tests: Vec<Test>,
    /// For a PICT model, what marks an invalid value. Its tables are spelled as PICT spells them.
    pub pict_prefix: Option<char>,
}

#[derive(Default)]
pub struct Test {
    pub arguments: Vec<Datum>,
    pub expected: Vec<Datum>,
    /// The position of the one argument that is invalid.
    pub invalid: Option<usize>,
    /// What the test is for, where that can be said.
    pub covers: String,
}

/// Something in a model or table that its author should look at.
pub struct Finding {
    pub kind: &'static str,
    pub place: String,
    pub message: String,
}

impl Finding {
    pub fn new(kind: &'static str, input: &Input, offset: usize, message: impl Into<String>) -> Self {
        Self { kind, place: input.place(offset), message: message.into() }
    }
}

/// How many requirements of one kind there are, and which of them the existing tests miss.
pub struct Measure {
    /// In the plural.
    pub kind: &'static str,
    pub total: usize,
    pub missing: Vec<String>,
}

impl Suite {
    /// The header and the rows, as text.
    pub fn table(&self) -> Vec<Vec<String>> {
        let says_why = self.tests.iter().any(|it| !it.covers.is_empty());
        let header = self.parameters.iter().chain(&self.results).cloned().chain(says_why.then(|| "covers".into()));
        let row = |test: &Test| {
            let cell = |(column, datum): (usize, &Datum)| {
                let prefix = self.pict_prefix.filter(|_| test.invalid == Some(column)).map(String::from);
                match datum {
                    Datum::Text(text) if self.pict_prefix.is_some() => prefix.unwrap_or_default() + text,
                    _ => format!("{}{datum}", prefix.unwrap_or_default()),
                }
            };
            let cells = test.arguments.iter().chain(&test.expected).enumerate().map(cell);
            cells.chain(says_why.then(|| test.covers.clone())).collect()
        };
        std::iter::once(header.collect()).chain(self.tests.iter().map(row)).collect()
    }
}

/// As in "a, b and c".
pub fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    let mut items: Vec<String> = items.into_iter().map(|it| it.to_string()).collect();
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) }
}
