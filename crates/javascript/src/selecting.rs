//! Tells Jest, Vitest, Mocha and `node --test` which tests to run. A test is named `FILE > TITLE > TITLE`.

use std::collections::{BTreeMap, BTreeSet};

use glasstest_model::selecting::{Choice, KnownTest, Selecting, Signs, find_program, has_option, literal_pattern};

use crate::project;

const SEPARATOR: &str = " > ";
const MOCHA_SETTINGS: [&str; 7] = ["js", "cjs", "mjs", "json", "jsonc", "yaml", "yml"];
/// The options of Node that may be followed by a file that is no test.
const NODE_FILE_OPTIONS: [&str; 8] = [
    "-r",
    "--require",
    "--import",
    "--loader",
    "--experimental-loader",
    "--env-file",
    "--test-reporter",
    "--test-reporter-destination",
];

pub struct Runners;

impl Selecting for Runners {
    fn file_of(&self, test: &str, find: &dyn Fn(&str) -> Option<String>) -> Option<String> {
        find(test.split_once(SEPARATOR)?.0)
    }

    fn is_test_file(&self, path: &str) -> bool {
        project::role(path).is_some() && path.rsplit('.').nth(1).is_some_and(|it| ["test", "spec"].contains(&it))
    }

    fn narrow(&self, command: &[String], choice: &Choice) -> Option<Vec<String>> {
        // In `npm run jest`, that is the name of a script.
        let is_npm = find_program(command, &["npm"]).is_some();
        narrow_script(command, choice).or_else(|| narrow_runner(command, choice).filter(|_| !is_npm))
    }

    fn signs(&self) -> &'static Signs {
        &Signs {
            escaping: &["jest.mock", "vi.mock"],
            keeping: &["once(", "scope:"],
            ordering: &[".only"],
            compiled: &[".ts", ".tsx", ".mts", ".cts"],
        }
    }
}

fn narrow_runner(command: &[String], choice: &Choice) -> Option<Vec<String>> {
    let after = |names: &[&str]| find_program(command, names).map(|it| &command[it + 1..]);
    let added = if let Some(words) = after(&["jest", "jest.js"]) {
        for_jest(words, choice)
    } else if let Some(words) = after(&["vitest", "vitest.mjs"]) {
        for_vitest(words, choice)
    } else if let Some(words) = after(&["mocha", "_mocha", "mocha.js"]) {
        for_mocha(words, choice)?
    } else {
        return after(&["node", "tsx"]).and_then(|_| for_node(command, choice));
    };
    (!added.is_empty() && command.last().is_some_and(|it| it != "--")).then(|| [command, &added].concat())
}

/// A package manager adds its further arguments to the end of the script.
fn narrow_script(command: &[String], choice: &Choice) -> Option<Vec<String>> {
    let manager = find_program(command, &["npm", "pnpm", "yarn"])?;
    let words: Vec<&str> = command[manager + 1..].iter().map(String::as_str).collect();
    let (name, given) = match words[..] {
        ["run" | "run-script", name, ref given @ ..] | [name, ref given @ ..] => (name, given),
        [] => return None,
    };
    let (own, passed) = given.split_at(given.iter().position(|it| *it == "--").unwrap_or(given.len()));
    let manifest =
        project::manifest(choice.project).filter(|_| own.iter().all(|it| ["-s", "--silent"].contains(it)))?;
    let script = manifest["scripts"][name].as_str().filter(|it| !it.contains(['|', ';', '>', '#', '\n']))?;
    let mut last = shlex::split(script.rsplit("&&").next()?)?;
    last.extend(passed.iter().skip(1).map(|it| it.to_string()));
    let narrowed = narrow_runner(&last, choice)?;
    let Some(added) = narrowed.strip_prefix(&last[..]) else {
        // Arguments have been taken away, so the script's own command must stand in for it.
        let has_hook = ["pre", "post"].iter().any(|it| manifest["scripts"][format!("{it}{name}")].is_string());
        return (!has_hook && !script.contains(['&', '$']) && last[0] == "node").then_some(narrowed);
    };
    let divider = (passed.is_empty() && find_program(command, &["npm"]).is_some()).then(|| "--".to_string());
    Some(command.iter().cloned().chain(divider).chain(added.iter().cloned()).collect())
}

/// Jest runs the files that match any pattern, so one can be added only where the user gives none.
fn for_jest(words: &[String], choice: &Choice) -> Vec<String> {
    let is_switch = |it: &String| it.starts_with('-') && !it.contains('=') && !it.contains("Path");
    let spared = if words.iter().all(is_switch) { spared_files(choice) } else { BTreeSet::new() };
    let files: Vec<String> = spared.iter().map(|it| literal_pattern(it)).collect();
    let pattern = (!files.is_empty()).then(|| format!("^(?!(?:.*/)?(?:{})$)", files.join("|")));
    pattern.into_iter().chain(name_option(words, choice, &spared)).collect()
}

fn for_vitest(words: &[String], choice: &Choice) -> Vec<String> {
    let mut spared = spared_files(choice);
    spared.retain(|it| !it.contains(['*', '?', '[', '{', '(', '!', '\\']));
    spared.iter().map(|it| format!("--exclude={it}")).chain(name_option(words, choice, &spared)).collect()
}

fn name_option(words: &[String], choice: &Choice, spared: &BTreeSet<&str>) -> Option<String> {
    let others = choice.left_out.iter().filter(|it| it.file.is_none_or(|it| !spared.contains(it)));
    let pattern = pattern_without(others, choice).filter(|_| !has_option(words, &["-t", "--testNamePattern"]))?;
    Some(format!("--testNamePattern={pattern}"))
}

/// All files are still loaded, because any of them may set up the others.
fn for_mocha(words: &[String], choice: &Choice) -> Option<Vec<String>> {
    let read = |extension| std::fs::read_to_string(choice.project.join(format!(".mocharc.{extension}"))).ok();
    let in_manifest = project::manifest(choice.project).map(|it| it["mocha"].to_string());
    let is_filtered = has_option(words, &["-g", "--grep", "-f", "--fgrep", "-i", "--invert", "--config"])
        || MOCHA_SETTINGS.iter().filter_map(read).chain(in_manifest).any(|it| it.contains("grep"));
    Some(vec!["--grep".into(), pattern_without(choice.left_out.iter(), choice).filter(|_| !is_filtered)?])
}

/// Node's versions match the names of nested tests in different ways, so only tests at the top are left out by name.
fn for_node(command: &[String], choice: &Choice) -> Option<Vec<String>> {
    let (switch, needed) = (command.iter().position(|it| it == "--test")?, choice.needed_files());
    if !choice.knows_all || choice.chosen.iter().any(|it| it.file.is_none()) {
        return None;
    }
    let names_tests = |&it: &usize| {
        let word = &command[it];
        it > switch
            && !word.starts_with('-')
            && !NODE_FILE_OPTIONS.contains(&command[it - 1].as_str())
            && (word.contains('*') || choice.project.join(word).exists())
    };
    let kept = (0..command.len()).filter(|it| !names_tests(it)).map(|it| command[it].clone());
    let chosen: BTreeSet<_> = choice.chosen.iter().flat_map(titles).collect();
    let is_alone = |it: &&KnownTest| matches!(titles(it)[..], [only] if !chosen.contains(only));
    let others = choice.left_out.iter().filter(|it| it.file.is_some_and(|it| needed.contains(it))).filter(is_alone);
    let pattern = pattern_without(others, choice).filter(|_| !has_option(command, &["--test-name-pattern"]));
    let files = needed.iter().map(|it| choice.project.join(it).to_string_lossy().into_owned());
    // Newer versions take a file's name as a pattern.
    let files: Option<Vec<_>> = files.map(|it| (!it.contains(['*', '[', '{'])).then_some(it)).collect();
    // A test runs if anything around it matches, and the root has one of these names.
    Some(kept.chain(pattern.map(|it| format!("--test-name-pattern=^(?!(?:<root>)?$){it}"))).chain(files?).collect())
}

/// Those of which no test need run. One whose path is the end of a needed one's is not among them.
fn spared_files<'c>(choice: &Choice<'c>) -> BTreeSet<&'c str> {
    let needed = choice.needed_files();
    let ends = needed.iter().flat_map(|path| path.match_indices('/').map(|it| &path[it.0 + 1..]).chain([*path]));
    let ends: BTreeSet<String> = ends.map(str::to_lowercase).collect();
    choice.left_out.iter().filter_map(|it| it.file).filter(|it| !ends.contains(&it.to_lowercase())).collect()
}

/// Without the file, and the number that tells namesakes apart.
fn titles<'t>(test: &KnownTest<'t>) -> Vec<&'t str> {
    let numbered = test.name.rsplit_once(" #").filter(|it| it.1.parse::<u32>().is_ok());
    numbered.map_or(test.name, |it| it.0).split(SEPARATOR).skip(1).collect()
}

/// Matches every name but those of `tests`. Runners match titles joined by spaces, whatever the file and perhaps the
/// case, so a test stays in if it may have a namesake that must run.
fn pattern_without<'t>(tests: impl Iterator<Item = &'t KnownTest<'t>>, choice: &Choice) -> Option<String> {
    let as_matched = |name: &str| name.replace(SEPARATOR, " ").trim().to_lowercase();
    let whole = |test: &KnownTest| test.name.split_once(SEPARATOR).map(|it| as_matched(it.1)).unwrap_or_default();
    let chosen: BTreeSet<String> =
        choice.chosen.iter().flat_map(|it| [whole(it), as_matched(&titles(it).join(" "))]).collect();
    let mut by_suite: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for titles in tests.map(titles).filter(|it| !chosen.contains(&as_matched(&it.join(" ")))) {
        if let Some((last, suites)) = titles.split_last().filter(|_| !titles.iter().any(|it| choice.may_be_new(it))) {
            let suite = suites.iter().map(|it| format!("{} (?:> )?", literal_pattern(it))).collect();
            by_suite.entry(suite).or_default().insert(literal_pattern(last));
        }
    }
    let suite = |(suite, tests): (String, BTreeSet<String>)| format!("{suite}(?:{})", Vec::from_iter(tests).join("|"));
    let suites: Vec<String> = by_suite.into_iter().map(suite).collect();
    (choice.knows_all && !suites.is_empty()).then(|| format!("^(?!(?:{})$)", suites.join("|")))
}
