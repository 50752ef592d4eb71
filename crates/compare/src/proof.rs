//! Asks the solver whether two functions are equal.

use anyhow::Result;
use glasstest_generate::json;
use glasstest_model::{Domain, Numbers};
use glasstest_symbolic::equivalence::{self, Verdict};
use glasstest_symbolic::{SAFE_INTEGER, guess};
use serde_json::Value as Json;

use crate::function::{Function, deciding};
use crate::outcome::Likeness;

/// For each parameter, the values that a proof covers; or else any input on which they may differ.
type Answer = (Option<Vec<String>>, Vec<Vec<Json>>);

pub fn attempt(functions: [&Function; 2]) -> Result<Answer> {
    let count = functions[0].parameters().count();
    let is_plain = functions.iter().all(|it| it.target.signature.parameters.len() == count);
    let Some(domains) =
        (0..count).map(|at| shared_domain(functions, at)).collect::<Option<Vec<_>>>().filter(|_| is_plain)
    else {
        return Ok(Answer::default());
    };
    let programs = functions.map(Function::program);
    let subjects = [0, 1].map(|at| functions[at].target.subject(&programs[at]));
    let (failures_agree, mut solver) =
        (!Likeness::of(functions.map(Some)).is_one_language, glasstest_generate::solver(functions[0].project)?);
    Ok(match equivalence::decide(subjects, &domains, failures_agree, &mut solver) {
        Verdict::Equal => (Some(domains.iter().map(in_words).collect()), Vec::new()),
        Verdict::Perhaps(arguments) => (None, vec![arguments.iter().map(json::from_value).collect()]),
        Verdict::Unknown => Answer::default(),
    })
}

/// The integers or truth values that both functions take for a parameter.
fn shared_domain(functions: [&Function; 2], at: usize) -> Option<Domain> {
    let is_declared = |it: &Function| !guess::is_open(&it.target.declared.parameters[at].domain);
    let deciding = deciding(&functions, is_declared).into_iter();
    let exact = Domain::Integer { least: -SAFE_INTEGER, most: SAFE_INTEGER };
    let has_doubles = functions.iter().any(|it| it.numbers() == Numbers::Doubles);
    let domains = deciding.map(|it| match &it.target.signature.parameters[at].domain {
        // Beside integers, a number of JavaScript's is only ever given those.
        Domain::Float { .. }
            if it.numbers() == Numbers::Doubles && functions.iter().any(|it| it.numbers() != Numbers::Doubles) =>
        {
            exact.clone()
        }
        domain => domain.clone(),
    });
    let narrowed = |a: Option<Domain>, b: Option<Domain>| match (a?, b?) {
        (Domain::Integer { least, most }, Domain::Integer { least: other_least, most: other_most }) => {
            Some(Domain::Integer { least: least.max(other_least), most: most.min(other_most) })
        }
        (Domain::Bool, Domain::Bool) => Some(Domain::Bool),
        _ => None,
    };
    match domains.map(Some).reduce(narrowed)?? {
        integers @ Domain::Integer { .. } if has_doubles => narrowed(Some(integers), Some(exact)),
        domain => matches!(domain, Domain::Integer { .. } | Domain::Bool).then_some(domain),
    }
}

fn in_words(domain: &Domain) -> String {
    match domain {
        Domain::Integer { least, most } => format!("every integer from {least} to {most}"),
        _ => "true and false".into(),
    }
}
