//! Models in the language of Microsoft's PICT.

mod constraints;
mod model;
mod rows;

use std::cmp::Reverse;
use std::collections::HashMap;

use anyhow::{Result, ensure};
use glasstest_arrays::{Cell, Row, Value, subsets};

use crate::combine::{Group, Hierarchy, Plan};
use crate::datum::Datum;
use crate::input::Input;
use crate::options::Strength;
use crate::suite::{Finding, Measure, Suite, Test};
use crate::{Design, Options};
use model::{Model, Parameter};

const USUAL_STRENGTH: usize = 2;

pub fn design(input: &Input, options: &Options) -> Result<Design> {
    options.allow(&["--strength", "--orthogonal", "--seed-rows", "--case-sensitive"], "a PICT model")?;
    let model = Model::read(input, options)?;
    let mut plan = plan(input, &model, options)?;
    let name = |&(column, value): &Cell| {
        let parameter = &model.parameters[column];
        format!("{} = {}", parameter.name, parameter.values[value as usize].names[0])
    };
    let never = |((column, value), why): (Cell, String)| {
        let message = format!("no test can have {}, because of {why}", name(&(column, value)));
        Finding::new("impossible", input, model.parameters[column].values[value as usize].offset, message)
    };
    let mut findings: Vec<Finding> =
        plan.impossible_values(input, &model.constraints)?.into_iter().map(never).collect();
    let mut reader = rows::Reader::new(&model, options.negative_prefix, plan.solver());
    if let Some(path) = &options.seed_rows {
        plan.seeds = reader.seeds(&Input::read(path)?)?;
    }
    if let Some(path) = &options.measure {
        plan.existing = Some(reader.existing(&Input::read(path)?)?);
    }
    findings.append(&mut reader.findings);

    let combined = plan.solve(options)?;
    let missing = combined.missing.iter().map(|cells| cells.iter().map(name).collect::<Vec<_>>().join(", ")).collect();
    let measures = vec![Measure { kind: "combinations", total: combined.total, missing }];
    let suite = suite(&model, &plan, &combined.rows, options.negative_prefix);
    findings.splice(..0, model.findings);
    Ok(Design { suite, findings, measures, ..Default::default() })
}

fn plan(input: &Input, model: &Model, options: &Options) -> Result<Plan> {
    let parameters = &model.parameters;
    let inputs: Vec<usize> = (0..parameters.len()).filter(|&it| !parameters[it].is_result()).collect();
    let alone = (0..parameters.len()).filter(|column| !model.submodels.iter().any(|it| it.columns.contains(column)));
    let alone: Vec<usize> = alone.collect();
    let (most, what) = match model.submodels.len() {
        0 => (inputs.len(), "parameters"),
        count => (count + alone.len(), "sub-models and parameters outside them"),
    };
    ensure!(most > 0, input.error(parameters[0].offset, "every parameter is a result; add one without `$`"));
    let strength = Strength::resolve(options.strength, USUAL_STRENGTH, most, what)?;
    let groups = model.submodels.iter().map(|it| Group {
        columns: it.columns.clone(),
        strength: it.strength.unwrap_or(strength.min(it.columns.len())),
    });
    let groups = groups.chain(alone.into_iter().map(|column| Group { columns: vec![column], strength: 1 }));
    let hierarchy = (!model.submodels.is_empty()).then(|| Hierarchy { groups: groups.collect(), strength });
    let sets = match &hierarchy {
        Some(hierarchy) => hierarchy.sets(parameters.len())?,
        None => mixed_sets(parameters, inputs, strength)?,
    };
    let is_weighted = parameters.iter().flat_map(|it| &it.values).any(|it| it.weight > 1);
    let weights = parameters.iter().filter(|_| is_weighted).map(|it| it.values.iter().map(|it| it.weight).collect());
    Ok(Plan {
        space: crate::constraints::space(parameters.iter().map(|it| it.values.len()).collect(), &model.constraints),
        validity: parameters.iter().map(|it| it.values.iter().map(|it| it.is_valid).collect()).collect(),
        sets,
        combines_invalid: true,
        hierarchy,
        weights: weights.collect(),
        ..Default::default()
    })
}

/// A parameter with a strength of its own is combined at that strength with those of the same or a lower one.
fn mixed_sets(parameters: &[Parameter], mut inputs: Vec<usize>, usual: usize) -> Result<Vec<Vec<usize>>> {
    let count = inputs.len();
    let strength = |column: usize| parameters[column].strength.unwrap_or(usual).min(count);
    inputs.sort_by_key(|&it| Reverse(strength(it)));
    let mut sets: Vec<Vec<usize>> =
        (0..parameters.len()).filter(|&it| parameters[it].is_result()).map(|it| vec![it]).collect();
    let mut rest = &inputs[..];
    for equals in inputs.chunk_by(|&a, &b| strength(a) == strength(b)) {
        let size = strength(equals[0]);
        sets.extend(subsets(rest, size.min(rest.len()))?.into_iter().filter(|set| strength(set[0]) == size));
        rest = &rest[equals.len()..];
    }
    Ok(sets)
}

fn suite(model: &Model, plan: &Plan, rows: &[Row], prefix: char) -> Suite {
    // Each value's names take turns, but for an alias that could be mistaken for another value.
    let turns = |parameter: &Parameter| {
        let (all, mut uses) = (|| parameter.values.iter().flat_map(|it| &it.names), HashMap::new());
        all().for_each(|name| *uses.entry(name).or_insert(0) += 1);
        let mut data = Datum::column(all().map(String::as_str)).into_iter();
        let turns = parameter.values.iter().map(|value| {
            let names = value.names.iter().enumerate().zip(data.by_ref());
            names.filter(|((index, name), _)| *index == 0 || uses[name] == 1).map(|it| it.1).collect::<Vec<_>>()
        });
        turns.map(|names| names.into_iter().cycle()).collect::<Vec<_>>()
    };
    let mut turns: Vec<_> = model.parameters.iter().map(turns).collect();
    let test = |row: &Row| {
        let is_open = |column: usize| {
            let with = |value: Value| [&row[..column], &[value], &row[column + 1..]].concat();
            (0..plan.space.sizes[column] as Value).any(|it| it != row[column] && plan.space.allows(&with(it)))
        };
        let argument = |column: usize| match model.parameters[column].is_result() && is_open(column) {
            true => Datum::text("?"),
            false => turns[column][row[column] as usize].next().unwrap_or(Datum::Absent),
        };
        Test {
            arguments: (0..row.len()).map(argument).collect(),
            invalid: plan.invalid_column(row),
            ..Default::default()
        }
    };
    let parameters = model.parameters.iter().map(|it| it.name.clone()).collect();
    Suite { parameters, results: Vec::new(), tests: rows.iter().map(test).collect(), pict_prefix: Some(prefix) }
}
