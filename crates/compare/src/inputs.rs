//! Chooses the inputs: a table's rows, or else the seeds, their neighbours, the edges of the types and random changes.

use anyhow::{Result, anyhow, ensure};
use glasstest_generate::json;
use glasstest_model::Domain;
use glasstest_symbolic::constants::Constants;
use glasstest_symbolic::vary::{self, Varier};
use serde_json::{Value as Json, json};

use crate::function::{Function, deciding};
use crate::search::Search;

/// The work that goes into random inputs, in calls of a function.
const EFFORT: u32 = 6000;

pub fn from_table(search: &mut Search, functions: &[&Function], rows: &[(String, Vec<String>)]) -> Result<()> {
    for (place, cells) in rows {
        let is_text = |at: usize| {
            functions
                .iter()
                .any(|it| it.parameters().nth(at).is_some_and(|it| it.domain == Domain::Text) && it.is_declared())
        };
        let value = |(at, cell): (usize, &String)| {
            if is_text(at) || functions.is_empty() { json!(cell) } else { json::from_text(cell) }
        };
        let arguments: Vec<Json> = cells.iter().enumerate().map(value).collect();
        ensure!(
            functions.iter().all(|it| it.to_own(&arguments).is_some()),
            anyhow!("{place}: these values don't fit the parameters' types; write them as JSON")
        );
        search.attempt(arguments)?;
    }
    Ok(())
}

pub fn explore(search: &mut Search, functions: &[&Function], mut seeds: Vec<Vec<Json>>) -> Result<()> {
    let leaders = deciding(functions, |it| it.is_declared());
    for function in &leaders {
        let simplest: Vec<_> =
            function.target.signature.parameters.iter().map(|it| vary::simplest(&it.domain)).collect();
        seeds.insert(0, function.to_shared(&simplest));
    }
    seeds.iter().try_for_each(|it| search.attempt(it.clone()))?;
    let most = search.work + EFFORT;
    for neighbour in seeds.iter().flat_map(|it| neighbours(it, leaders[0])) {
        if search.work < most {
            search.attempt(neighbour)?;
        }
    }

    let varier = |function: &Function| {
        let program = function.program();
        Varier::new(Constants::of(&program, program.family(function.target.signature.function)))
    };
    let mut variers: Vec<Varier> = functions.iter().map(|it| varier(it)).collect();
    for turn in 0.. {
        let (leader, varier) = (leaders[turn / 2 % leaders.len()], &mut variers[turn % functions.len()]);
        let parameters = &leader.target.signature.parameters;
        if search.work >= most || parameters.is_empty() {
            break;
        }
        let parent = varier.pick(&search.parents).and_then(|it| leader.to_own(it));
        let parent = parent.filter(|it| it.iter().zip(parameters).all(|it| vary::admits(&it.1.domain, it.0)));
        let arguments = match parent {
            Some(parent) if !varier.one_in(5) => varier.changed_arguments(parameters, &parent),
            _ => varier.fresh_arguments(parameters),
        };
        search.attempt(leader.to_shared(&arguments))?;
    }
    Ok(())
}

/// The input with one integer changed: by one, or to an end of its declared range.
fn neighbours(seed: &[Json], function: &Function) -> Vec<Vec<Json>> {
    let mut all = Vec::new();
    for (at, (value, parameter)) in seed.iter().zip(function.parameters()).enumerate() {
        let Some(number) = value.as_number().and_then(|it| it.as_i128()) else { continue };
        let ends = match parameter.domain {
            Domain::Integer { least, most } if function.program().rules.is_typed() => vec![least, most],
            _ => Vec::new(),
        };
        let others = [number - 1, number + 1].into_iter().chain(ends).filter_map(serde_json::Number::from_i128);
        all.extend(others.map(|other| [&seed[..at], &[other.into()], &seed[at + 1..]].concat()));
    }
    all
}
