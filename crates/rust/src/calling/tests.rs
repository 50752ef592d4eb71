//! Writes `#[test]` functions: an integration test if that is where they go, and otherwise a module for the source.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Result, bail};
use glasstest_model::{Ending, Suite, TestCase, Value, listed, prefixed};

use super::forms::{Declarations, literal, text};
use super::harness::package_of;
use super::signatures::callee;

/// A test program has no other way to give `main` an input than to start itself again.
const RUN_MAIN: &str = r#"/// Gives the exit status, and what was printed.
fn run_main(input: &str) -> (i32, String) {
    use std::process::{Command, Stdio};
    let test = format!("{}::main_as_a_program", module_path!().split_once("::").unwrap().1);
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", &test, "--nocapture"]).env("RUN_AS_A_PROGRAM", "1");
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    std::io::Write::write_all(&mut child.stdin.take().unwrap(), input.as_bytes()).ok();
    let ended = child.wait_with_output().unwrap();
    let printed = String::from_utf8(ended.stdout).unwrap();
    (ended.status.code().unwrap(), printed.split_once('\0').unwrap().1.to_string())
}

/// `run_main` starts this, and takes what it prints after a null character.
#[test]
fn main_as_a_program() {
    use std::process::{ExitCode, Termination};
    if std::env::var_os("RUN_AS_A_PROGRAM").is_some() {
        print!("\0");
        let code = std::panic::catch_unwind(|| super::main().report()).unwrap_or(ExitCode::from(101));
        std::io::Write::flush(&mut std::io::stdout()).unwrap();
        std::process::exit((0..=255).find(|&it| ExitCode::from(it) == code).unwrap().into());
    }
}
"#;

pub fn write(suite: &Suite) -> Result<String> {
    let (file, module) = (Declarations::of(suite.source)?, integration_path(suite));
    let (hidden, cases): (Vec<_>, Vec<_>) =
        suite.cases.iter().partition(|it| it.signature.is_private && module.is_some());
    let mut tests = cases.iter().map(|case| test(&file, case)).collect::<Result<Vec<_>>>()?;
    tests.extend(cases.iter().any(|it| it.signature.script.is_some()).then(|| RUN_MAIN.into()));
    let tests = tests.join("\n");
    let (preface, path) = (prefixed("// ", suite.preface), &suite.source.path);
    let Some(module) = module else {
        let import = if cases.iter().all(|it| it.signature.script.is_some()) { "" } else { "use super::*;\n\n" };
        let body = prefixed("    ", format!("{import}{tests}").lines());
        let mut names =
            (1..).map(|it| if it == 1 { "generated_tests".into() } else { format!("generated_tests_{it}") });
        let name: String = names.find(|it| !suite.source.text.contains(&format!("mod {it} "))).unwrap_or_default();
        return Ok(format!(
            "{preface}// This module belongs at the end of {path}, written out or by `include!`.\n#[cfg(test)]\nmod {name} {{\n{body}}}\n"
        ));
    };
    let hidden = listed(hidden.iter().map(|it| &it.signature.name).collect::<BTreeSet<_>>(), String::clone);
    if cases.is_empty() {
        bail!(
            "a test in tests/ can't call what is private ({hidden}); leave out --output, and add the tests to {path}"
        );
    }
    let note = if hidden.is_empty() {
        hidden
    } else {
        format!("// These are private, and so have no tests of their own here: {hidden}.\n")
    };
    Ok(format!("{preface}{note}\nuse {module}::*;\n\n{tests}"))
}

/// The path of the source's module, if the tests go into the `tests` folder of its package.
fn integration_path(suite: &Suite) -> Option<String> {
    let source = Path::new(&suite.source.path);
    let package = package_of(suite.project, source)?;
    suite.destination.filter(|it| it.starts_with(package.join("tests")))?;
    let manifest: toml::Table =
        fs::read_to_string(suite.project.join(&package).join("Cargo.toml")).ok()?.parse().ok()?;
    let name = ["lib", "package"].iter().find_map(|it| manifest.get(*it)?.get("name")?.as_str())?.replace('-', "_");
    let root = package.join(manifest.get("lib").and_then(|it| it.get("path")?.as_str()).unwrap_or("src/lib.rs"));
    let inside = source.strip_prefix(root.parent()?).ok()?.with_extension("");
    let modules = inside.iter().filter_map(|it| it.to_str()).filter(|it| source != root && *it != "mod");
    Some([name.as_str()].into_iter().chain(modules).collect::<Vec<_>>().join("::"))
}

fn test(file: &Declarations, case: &TestCase) -> Result<String> {
    let (signature, expected) = (case.signature, &case.expected);
    if let Some((input, status)) = case.as_run() {
        let check = format!("assert_eq!(run_main({}), ({status}, {}.into()));", text(input), text(&expected.printed));
        return Ok(format!("#[test]\nfn {}() {{\n    {check}\n}}\n", case.name));
    }
    let (mut lines, mut arguments, mut names) = (Vec::new(), Vec::new(), Vec::new());
    for (at, (parameter, value)) in signature.parameters.iter().zip(&case.arguments).enumerate() {
        let (form, is_receiver) = (file.form(&parameter.spelling)?, signature.has_receiver && at == 0);
        let (held, borrow) = form.held();
        names.push(parameter.name.clone() + if parameter.name == signature.name { "_" } else { "" });
        if is_receiver || expected.changed.iter().any(|it| it.0 == at) {
            lines.push(format!("let {}{} = {};", borrow.trim_start_matches('&'), names[at], held.spell(value)));
            arguments.extend((!is_receiver).then(|| format!("{borrow}{}", names[at])));
        } else {
            arguments.push(form.spell(value));
        }
    }
    let through = if signature.has_receiver { format!("{}.{}", names[0], signature.name) } else { callee(signature) };
    let (call, mut attribute) = (format!("{through}({})", arguments.join(", ")), String::new());
    match &expected.ending {
        Ending::Returned(value) => {
            lines.push(check(&call, value).unwrap_or(call + ";"));
            lines.extend(expected.changed.iter().filter_map(|(at, value)| check(&names[*at], value)));
        }
        Ending::Raised { message, .. } => {
            attribute = format!("#[should_panic(expected = {})]\n", text(message));
            lines.push(format!("let _ = {call};"));
        }
    }
    Ok(format!("#[test]\n{attribute}fn {}() {{\n{}}}\n", case.name, prefixed("    ", lines)))
}

/// None for `()`, and for what has no `Debug`.
fn check(actual: &str, expected: &Value) -> Option<String> {
    Some(match expected {
        Value::Tagged(tag, items) if tag == "tuple" && items.is_empty() => return None,
        Value::Other(_, shown) if shown.is_empty() => return None,
        Value::Other(_, shown) => format!("assert_eq!(format!(\"{{:?}}\", {actual}), {});", text(shown)),
        Value::Bool(value) => format!("assert!({}{actual});", if *value { "" } else { "!" }),
        Value::List(items) if items.is_empty() => format!("assert!({actual}.is_empty());"),
        Value::Tagged(tag, items) if tag == "String" => return check(actual, items.first()?),
        _ => format!("assert_eq!({actual}, {});", literal(expected)),
    })
}
