//! Tells `cargo test` and nextest which tests to run. A test is named `FILE::PATH`.

use std::collections::BTreeSet;

use glasstest_model::selecting::{Choice, KnownTest, Selecting, Signs, find_program, has_option};

const DOCTESTS: &str = "doctests";
const TARGET_OPTIONS: [&str; 11] = [
    "--lib",
    "--bin",
    "--bins",
    "--test",
    "--tests",
    "--example",
    "--examples",
    "--bench",
    "--benches",
    "--all-targets",
    "--doc",
];
/// Besides the targets' options, these may be followed by a word that is no filter.
const VALUE_OPTIONS: [&str; 13] = [
    "-p",
    "--package",
    "--exclude",
    "-F",
    "--features",
    "--profile",
    "--target",
    "--target-dir",
    "--manifest-path",
    "-j",
    "--jobs",
    "--test-threads",
    "--color",
];

pub struct Runners;

impl Selecting for Runners {
    fn file_of(&self, test: &str, find: &dyn Fn(&str) -> Option<String>) -> Option<String> {
        find(test.split_once("::").filter(|it| it.0.ends_with(".rs"))?.0)
    }

    fn is_test_file(&self, path: &str) -> bool {
        path.ends_with(".rs") && path.rsplit('/').nth(1) == Some("tests") && !path.split('/').any(|it| it == "src")
    }

    fn narrow(&self, command: &[String], choice: &Choice) -> Option<Vec<String>> {
        let mut words =
            command[find_program(command, &["cargo"])? + 1..].iter().skip_while(|it| it.starts_with(['+', '-']));
        let is_nextest = match words.next()?.as_str() {
            "test" | "t" => false,
            "nextest" if words.next()? == "run" => true,
            _ => return None,
        };
        let words: Vec<String> = words.cloned().collect();
        if !choice.knows_all && !has_option(&words, &["--no-fail-fast"])
            || has_filter(&words)
            || has_own_harness(choice)
        {
            return None;
        }
        // Names are matched in every test program, whatever their file.
        let chosen: BTreeSet<&str> = choice.chosen.iter().map(path_of).collect();
        let may_be_new = |path: &str| choice.may_be_new(path.rsplit("::").next().unwrap_or(path));
        let skipped: BTreeSet<&str> =
            choice.left_out.iter().map(path_of).filter(|it| !chosen.contains(it) && !may_be_new(it)).collect();

        let (own, passed) = command.split_at(command.iter().position(|it| it == "--").unwrap_or(command.len()));
        if is_nextest {
            let names: Vec<&str> = skipped.into_iter().collect();
            let filter = ["-E".to_string(), format!("not test(/^({})$/)", names.join("|"))];
            return (!has_option(own, &["-E", "--filterset"])).then(|| [own, &filter, passed].concat());
        }
        let spares_doctests = skipped.contains(DOCTESTS) && !has_option(own, &TARGET_OPTIONS);
        let mut narrowed = own.to_vec();
        narrowed.extend(spares_doctests.then(|| "--tests".to_string()));
        narrowed.push("--".into());
        narrowed.extend(passed.iter().skip(1).filter(|it| *it != "--exact").cloned());
        narrowed.push("--exact".into());
        narrowed.extend(skipped.iter().filter(|it| **it != DOCTESTS).flat_map(|it| ["--skip".into(), it.to_string()]));
        Some(narrowed)
    }

    fn signs(&self) -> &'static Signs {
        &Signs {
            escaping: &["impl ", "impl<", "macro_rules", "no_mangle"],
            keeping: &["once", "get_or_", "thread_local"],
            ordering: &[],
            compiled: &[".rs"],
        }
    }
}

fn path_of<'t>(test: &KnownTest<'t>) -> &'t str {
    test.name.split_once("::").map_or(test.name, |it| it.1)
}

/// `--exact` would change what the user's own filter means.
fn has_filter(words: &[String]) -> bool {
    let takes_value =
        |it: &str| VALUE_OPTIONS.contains(&it) || ["--bin", "--test", "--example", "--bench"].contains(&it);
    let is_filter = |&it: &usize| !words[it].starts_with('-') && (it == 0 || !takes_value(&words[it - 1]));
    (0..words.len()).any(|it| is_filter(&it)) || has_option(words, &["--skip"])
}

/// A test program with `harness = false` may refuse libtest's options.
fn has_own_harness(choice: &Choice) -> bool {
    let files = choice.chosen.iter().chain(&choice.left_out).filter_map(|it| it.file);
    let folders: BTreeSet<_> = files.flat_map(|it| std::path::Path::new(it).ancestors().skip(1)).collect();
    let mut manifests =
        folders.iter().filter_map(|it| std::fs::read_to_string(choice.project.join(it).join("Cargo.toml")).ok());
    manifests.any(|it| it.split("\n[").any(|table| table.starts_with("[test]]") && table.contains("harness")))
}
