//! A table of inputs whose expected results are left for a person to fill in, and the tests of the completed table.

use anyhow::{Context, Result, anyhow, bail, ensure};
use glasstest_criteria::Criteria;
use glasstest_model::{Ending, Signature, Value};
use glasstest_project::Project;
use glasstest_symbolic::vary;

use crate::caller::{Reply, Workshop};
use crate::{Choice, FileOutcome, FunctionOutcome, Options, Outcome, Test, json, script, target};

const OWN_COLUMNS: [&str; 3] = ["function", "covers", "expected"];
const RAISES: &str = "raises ";

fn column(parameter: &str) -> String {
    if OWN_COLUMNS.contains(&parameter) { format!("{parameter}_") } else { parameter.into() }
}

/// A column for each parameter, with its values as JSON.
pub fn write(outcome: &Outcome) -> Result<String> {
    let (functions, mut columns) =
        (|| outcome.files.iter().flat_map(|it| &it.functions).filter(|it| !it.tests.is_empty()), Vec::new());
    for name in functions().flat_map(|it| &it.signature.parameters).map(|it| column(&it.name)) {
        columns.extend((!columns.contains(&name)).then_some(name));
    }
    let mut table = csv::Writer::from_writer(Vec::new());
    table.write_record(
        ["function", "covers"].into_iter().chain(columns.iter().map(String::as_str)).chain(["expected"]),
    )?;
    for (function, test) in functions().flat_map(|function| function.tests.iter().map(move |it| (function, it))) {
        let position = |name: &String| function.signature.parameters.iter().position(|it| column(&it.name) == *name);
        let cells = columns
            .iter()
            .map(|name| position(name).map_or(String::new(), |at| json::from_value(&test.arguments[at]).to_string()));
        table.write_record(
            [function.signature.qualified_name(), test.covers.clone()].into_iter().chain(cells).chain([String::new()]),
        )?;
    }
    Ok(String::from_utf8(table.into_inner()?)?)
}

/// One test, with its values as text.
pub struct Row {
    pub place: String,
    pub function: Option<String>,
    pub covers: String,
    /// By the parameter's name.
    pub arguments: Vec<(String, String)>,
    /// With none, the test expects what the code does now.
    pub expected: Option<String>,
}

/// The tests in a completed table, from the place and the cells of each of its rows.
pub fn read(name: &str, table: &[(String, Vec<String>)]) -> Result<Vec<Row>> {
    let header = table.iter().position(|it| it.1.iter().any(|it| it.trim() == "expected")).with_context(|| {
        format!("{name}:1: there is no column `expected`; start from the table that --format csv writes")
    })?;
    let (columns, mut rows) = (&table[header].1, Vec::new());
    for (place, record) in table[header + 1..].iter().cloned() {
        let cells = columns.iter().zip(record).filter(|it| !it.1.trim().is_empty());
        let mut arguments: Vec<(String, String)> = cells.map(|it| (it.0.trim().into(), it.1)).collect();
        if arguments.is_empty() {
            continue;
        }
        let [function, covers, expected] =
            OWN_COLUMNS.map(|own| arguments.iter().position(|it| it.0 == own).map(|at| arguments.remove(at).1));
        ensure!(
            expected.is_some(),
            "{place}: `expected` is empty; give the result as JSON, or `raises` and the exception's type"
        );
        rows.push(Row { place, function, covers: covers.unwrap_or_default(), arguments, expected });
    }
    Ok(rows)
}

/// The tests that the rows describe, and a warning for each that the code now fails. The functions are called in order to
/// learn the types of their results.
pub fn tests(
    project: &Project,
    choice: &Choice,
    options: &Options,
    table: Vec<Row>,
) -> Result<(FileOutcome, Vec<String>)> {
    let source = &choice.code.source;
    let calling = choice.code.language.calling();
    let signatures = calling.signatures(source, &choice.code.module);
    let program = target::program(&choice.code, &signatures);
    let (targets, left_alone) = target::prepare(project, choice, &program, options)?;

    let mut rows = Vec::new();
    for Row { place, function, covers, arguments: cells, expected } in table {
        let get = |wanted: &str| {
            let exact = cells.iter().find(|it| it.0 == wanted);
            exact.or_else(|| cells.iter().find(|it| it.0.eq_ignore_ascii_case(wanted))).map(|it| it.1.as_str())
        };
        let is_named = |it: &Signature| {
            function
                .as_deref()
                .map_or(targets.len() == 1, |name| [&it.qualified_name(), &it.name].contains(&&name.trim().to_string()))
        };
        let arguments_for = |it: &Signature| {
            let value = |it: &glasstest_model::Parameter| {
                let given = get(&column(&it.name)).unwrap_or("");
                let guessed = (it.spelling.is_empty() && !given.is_empty())
                    .then(|| json::like(&json::from_text(given), &Value::Null));
                let value = json::to_value(&json::from_text(given), &it.domain)
                    .or_else(|| json::to_value(&given.into(), &it.domain))
                    .or(guessed);
                value.ok_or_else(|| anyhow!("{place}: `{given}` is no value for `{}`; write it as JSON", it.name))
            };
            let mut arguments = it.parameters.iter().map(value).collect::<Result<Vec<_>>>()?;
            vary::tidy(&it.parameters, &mut arguments);
            Ok::<_, anyhow::Error>(arguments)
        };
        // Of overloads, the first that the values fit.
        let attempts = targets
            .iter()
            .enumerate()
            .filter(|it| is_named(&it.1.signature))
            .map(|it| arguments_for(&it.1.signature).map(|arguments| (it.0, arguments)));
        let Some(attempt) = attempts.reduce(|first, next| first.or(next)) else {
            let why = left_alone
                .iter()
                .find(|it| Some(&*it.function) == function.as_deref())
                .map_or("it is not among those chosen", |it| &it.reason);
            bail!("{place}: can't call `{}`: {why}", function.as_deref().unwrap_or(""));
        };
        rows.push((attempt?, expected, covers, place));
    }

    let workshop = Workshop::open(project, &options.apart, 0)?;
    let (mut file, mut warnings) = (FileOutcome::of(choice), Vec::new());
    file.functions = targets.iter().map(|it| FunctionOutcome::of(&it.signature)).collect();
    let (mut observed, mut first) = (vec![None; rows.len()], 0);
    for group in target::groups(&targets) {
        let functions: Vec<_> = group.iter().map(|it| (it.signature.clone(), None)).collect();
        let mut caller = workshop.caller(calling, source, &functions, Criteria::default())?;
        for (((position, arguments), ..), seen) in rows.iter().zip(&mut observed) {
            if (first..first + group.len()).contains(position)
                && let Reply::Ran(it, _) = caller.call(position - first, arguments)?
            {
                *seen = Some(it);
            }
        }
        first += group.len();
    }
    for (((position, arguments), expected, covers, place), seen) in rows.into_iter().zip(observed) {
        let signature = &targets[position].signature;
        let arguments = script::as_given(signature, &arguments);
        let Some(expected) = expected else {
            match seen {
                Some(expected) => file.functions[position].tests.push(Test::of(arguments, expected, covers)),
                None => warnings.push(format!("{place}: this test is left out: the call crashes or doesn't end")),
            }
            continue;
        };
        // What is expected of a script is what it prints. Its status is taken as it is.
        if signature.script.is_some() {
            let wanted = json::from_text(&expected).as_str().map_or(expected.clone(), String::from);
            let mut seen =
                seen.with_context(|| format!("{place}: with this input the program crashes or doesn't end"))?;
            if seen.printed.trim_end() != wanted.trim_end() {
                warnings
                    .push(format!("{place}: this test will fail: the code prints {}", serde_json::json!(seen.printed)));
                seen.printed = format!("{}\n", wanted.trim_end());
            }
            file.functions[position].tests.push(Test::of(arguments, seen, covers));
            continue;
        }
        let actual = seen.map(|it| it.ending);
        let ending = match (expected.trim().strip_prefix(RAISES), &actual) {
            (Some(wanted), Some(Ending::Raised { kind, .. })) if kind.ends_with(wanted.trim()) => {
                Ending::Raised { kind: kind.clone(), message: String::new() }
            }
            (Some(wanted), _) => Ending::Raised { kind: wanted.trim().into(), message: String::new() },
            (None, Some(Ending::Returned(model))) if json::from_value(model) == *expected => {
                Ending::Returned(model.clone())
            }
            (None, Some(Ending::Returned(model))) => Ending::Returned(json::like(&json::from_text(&expected), model)),
            (None, _) => Ending::Returned(json::like(&json::from_text(&expected), &Value::Null)),
        };
        match (&actual, &ending) {
            (Some(Ending::Returned(actual)), _) if ending != Ending::Returned(actual.clone()) => {
                warnings.push(format!("{place}: this test will fail: the code gives {}", json::from_value(actual)))
            }
            (Some(Ending::Raised { kind, .. }), _) if !matches!(&ending, Ending::Raised { kind: it, .. } if it == kind) => {
                warnings.push(format!("{place}: this test will fail: the code raises {kind}"))
            }
            (None, _) => warnings.push(format!("{place}: this test may fail: the call crashes or doesn't end")),
            _ => {}
        }
        let expected = glasstest_model::Observation { ending, changed: Vec::new(), printed: String::new() };
        file.functions[position].tests.push(Test::of(arguments, expected, covers));
    }
    Ok((file, warnings))
}
