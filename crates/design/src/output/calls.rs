//! A design as calls of one function, for those who write tests.

use anyhow::{Result, ensure};

use crate::Design;
use crate::datum::Datum;
use crate::suite::{Test, listed};

pub struct Call {
    /// Each parameter's name, and its value as JSON.
    pub arguments: Vec<(String, String)>,
    /// As the model has it, if it does.
    pub expected: Option<String>,
    pub covers: String,
}

impl Design {
    /// `parameters` are the function's, by name. Unless the model has all of those, its own are taken in order.
    pub fn calls(&self, parameters: &[String]) -> Result<Vec<Call>> {
        let suite = &self.suite;
        ensure!(self.extent.is_none(), "a walk is no single call; drive the system with an adapter after `--`");
        ensure!(suite.results.len() <= 1, "a function has one result, and the model has {}", listed(&suite.results));
        ensure!(
            parameters.len() == suite.parameters.len(),
            "the function takes {}, and the model has {}; give them the same parameters",
            if parameters.is_empty() { "nothing".into() } else { listed(parameters) },
            listed(&suite.parameters)
        );
        let is_named = parameters.iter().all(|name| suite.parameters.iter().any(|it| it.eq_ignore_ascii_case(name)));
        let names = if is_named { &suite.parameters } else { parameters };
        // PICT has only text and numbers, so the function's types are left to read its `true` and `null`.
        let spell = |it: &Datum| if suite.pict_prefix.is_some() { it.to_string() } else { it.json() };
        let is_validity = |it: &Datum| matches!(it, Datum::Text(text) if ["valid", "invalid"].contains(&text.as_str()));
        let gives_results = !suite.tests.iter().flat_map(|it| &it.expected).all(is_validity);
        let call = |test: &Test| Call {
            arguments: names.iter().cloned().zip(test.arguments.iter().map(spell)).collect(),
            expected: test.expected.first().filter(|it| gives_results && **it != Datum::Absent).map(|it| match it {
                Datum::Text(text) if text.starts_with("raises ") => text.clone(),
                _ => it.json(),
            }),
            covers: match test.covers.is_empty() {
                true => listed(names.iter().zip(&test.arguments).map(|(name, it)| format!("{name} is {it}"))),
                false => test.covers.clone(),
            },
        };
        Ok(suite.tests.iter().map(call).collect())
    }
}
