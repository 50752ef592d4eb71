//! How to run the tests of ctest and Meson one by one.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use glasstest_model::{Launch, Manner, Session, TestProgram};
use glasstest_runner::lane::outcome;
use serde_json::Value;

use crate::attribution::{self, LoggedTest};

/// A ctest test with no other properties passes exactly if its command succeeds.
const PLAIN_PROPERTIES: [&str; 8] =
    ["COST", "ENVIRONMENT", "LABELS", "PROCESSORS", "RESOURCE_LOCK", "RUN_SERIAL", "TIMEOUT", "WORKING_DIRECTORY"];
/// Meson has fresh memory filled with a random byte, on which a verdict mustn't depend.
const FILLER_VARIABLE: &str = "MALLOC_PERTURB_";
const FILLER: &str = "165";
/// Meson takes this status for a test that skips itself, which is no failure.
const FORGIVE_SKIPPING: &str = r#""$@" || [ $? = 77 ]"#;

pub fn test_programs(session: &dyn Session) -> Result<Vec<TestProgram>> {
    let logged = attribution::logged_tests(session)?;
    let mut programs = Vec::new();
    for of_build in logged.chunk_by(|a, b| a.build == b.build) {
        let (build, is_mesons) = (&of_build[0].build, !of_build[0].entry.is_null());
        let listing = match is_mesons {
            true => std::fs::read(build.join("meson-info/intro-tests.json")),
            false => Command::new("ctest").arg("--show-only=json-v1").current_dir(build).output().map(|it| it.stdout),
        };
        let listing: Value = serde_json::from_slice(&listing.unwrap_or_default()).unwrap_or_default();
        for test in of_build.iter().filter(|it| it.outcome != outcome::SKIPPED) {
            let launch = if is_mesons { of_meson(test, &listing) } else { of_ctest(test, &listing) };
            let manner = Manner::Whole { succeeds: test.entry["result"] != "EXPECTEDFAIL" };
            programs.extend(launch.map(|launch| TestProgram {
                launch,
                tests: vec![(test.name.clone(), String::new())],
                manner,
            }));
        }
    }
    Ok(programs)
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn of_ctest(test: &LoggedTest, listing: &Value) -> Option<Launch> {
    let entry = items(&listing["tests"]).find(|it| it["name"] == *test.name)?;
    let properties: BTreeMap<_, _> =
        items(&entry["properties"]).filter_map(|it| Some((it["name"].as_str()?, &it["value"]))).collect();
    let property = |name| properties.get(name).copied().unwrap_or(&Value::Null);
    if !properties.keys().all(|it| PLAIN_PROPERTIES.contains(it)) {
        let escaped = |it: char| if it.is_alphanumeric() { it.to_string() } else { format!("\\{it}") };
        let pattern = format!("^{}$", String::from_iter(test.name.chars().map(escaped)));
        let command = ["ctest", "--no-tests=error", "-R", &pattern].map(Into::into).into();
        return Some(Launch { command, folder: test.build.clone(), environment: BTreeMap::new() });
    }
    let variables = items(property("ENVIRONMENT")).filter_map(|it| it.as_str()?.split_once('='));
    Some(Launch {
        command: entry["command"].as_array()?.iter().filter_map(Value::as_str).map(Into::into).collect(),
        folder: property("WORKING_DIRECTORY").as_str().map_or(&*test.build, Path::new).into(),
        environment: variables.map(|(name, value)| (name.into(), value.into())).collect(),
    })
}

/// None for a test that reports through its output, or that runs under a wrapper.
fn of_meson(test: &LoggedTest, listing: &Value) -> Option<Launch> {
    let entry = items(listing).find(|it| it["cmd"] == test.entry["command"] && it["protocol"] == "exitcode")?;
    let mut variables = test.entry["env"].as_object().cloned().unwrap_or_default();
    if entry["env"][FILLER_VARIABLE].is_null() && std::env::var_os(FILLER_VARIABLE).is_none() {
        variables.insert(FILLER_VARIABLE.into(), FILLER.into());
    }
    let forgiving = ["sh", "-c", FORGIVE_SKIPPING, "sh"].into_iter().filter(|_| test.entry["result"] == "OK");
    Some(Launch {
        command: forgiving.map(Into::into).chain(test.command.iter().map(Into::into)).collect(),
        folder: entry["workdir"].as_str().map_or(&*test.build, Path::new).into(),
        environment: variables.iter().filter_map(|(name, value)| Some((name.into(), value.as_str()?.into()))).collect(),
    })
}
