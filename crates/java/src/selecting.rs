//! Tells Maven, Gradle and JUnit's own launchers which tests to run. A test is named `package.Class#method`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use glasstest_model::selecting::{Choice, KnownTest, Selecting, Signs, find_program, literal_pattern};
use glasstest_model::{Role, is_in_word};

/// `--tests` would fail in each subproject that has none of the tests, and can't follow `check` or `build`.
const GRADLE_SCRIPT: &str = "\
def leftOut = new File(buildscript.sourceFile.path + '.txt').readLines('UTF-8')
allprojects {
    tasks.withType(Test).configureEach { task ->
        task.filter.failOnNoMatchingTests = false
        if (task.hasProperty('failOnNoDiscoveredTests')) task.failOnNoDiscoveredTests = false
        leftOut.each { task.filter.excludeTestsMatching(it) }
    }
}
";

pub struct Runners;

impl Selecting for Runners {
    fn file_of(&self, test: &str, find: &dyn Fn(&str) -> Option<String>) -> Option<String> {
        find(&format!("{}.java", outermost(test.split_once('#')?.0).replace('.', "/")))
    }

    fn is_test_file(&self, path: &str) -> bool {
        crate::layout::role(path) == Some(Role::Support)
            && ["Test.java", "Tests.java"].iter().any(|it| path.ends_with(it))
    }

    fn narrow(&self, command: &[String], choice: &Choice) -> Option<Vec<String>> {
        if find_program(command, &["mvn", "mvnw", "mvnd"]).is_some() {
            for_maven(command, choice)
        } else if find_program(command, &["gradle", "gradlew"]).is_some() {
            for_gradle(command, choice)
        } else {
            for_launcher(command, find_program(command, &["java"]).map(|_| spared_classes(choice))?)
        }
    }

    fn signs(&self) -> &'static Signs {
        &Signs {
            escaping: &[],
            keeping: &["compareandset", "withinitial"],
            ordering: &["dependson", "per_class", "methodorder", "org.testng"],
            compiled: &[".java"],
        }
    }
}

fn outermost(class: &str) -> &str {
    class.split('$').next().unwrap_or(class)
}

fn class_of<'t>(test: &KnownTest<'t>) -> &'t str {
    test.name.split('#').next().unwrap_or(test.name)
}

/// None for a case of a parameterised test, whose name each runner spells in its own way.
fn plain_method<'t>(test: &KnownTest<'t>) -> Option<&'t str> {
    test.name.split_once('#').map(|it| it.1).filter(|it| it.chars().all(is_in_word))
}

fn for_maven(command: &[String], choice: &Choice) -> Option<Vec<String>> {
    // Only the suite that makes a test of an anonymous class can run it.
    let is_anonymous =
        |test| class_of(test).split('$').skip(1).any(|it| it.starts_with(|it: char| it.is_ascii_digit()));
    if !choice.knows_all || choice.chosen.iter().any(|it| it.file.is_none() || is_anonymous(it)) {
        return None;
    }
    // Failsafe runs all of its own tests, and Surefire mustn't be given them.
    let has_failsafe = command.iter().any(|it| ["integration-test", "verify", "install"].contains(&it.as_str()));
    let is_failsafes = |class: &str| {
        let name = outermost(class).rsplit('.').next().unwrap_or(class);
        has_failsafe && (name.starts_with("IT") || name.ends_with("IT") || name.ends_with("ITCase"))
    };
    let mut methods: BTreeMap<&str, Option<Vec<&str>>> = BTreeMap::new();
    for test in choice.chosen.iter().filter(|it| !is_failsafes(class_of(it))) {
        let list = methods.entry(class_of(test)).or_insert(Some(Vec::new()));
        *list = list.take().zip(plain_method(test)).map(|(list, method)| [list, vec![method]].concat());
    }
    let partial: BTreeSet<&str> = choice.left_out.iter().map(class_of).collect();
    let mut patterns = Vec::new();
    for (class, methods) in methods {
        patterns.push(match methods.filter(|_| partial.contains(class)) {
            Some(methods) => format!("{class}#{}", methods.join("+")),
            None => class.to_string(),
        });
    }
    for class in choice.files.iter().filter_map(|it| it.0.rsplit('/').next()?.strip_suffix(".java")) {
        patterns.extend([class.to_string(), format!("{class}$*")].into_iter().filter(|_| !is_failsafes(class)));
    }
    if patterns.is_empty() {
        return None;
    }
    let (own, mut narrowed): (Vec<_>, Vec<_>) = command.iter().cloned().partition(|it| it.starts_with("-Dtest="));
    let own = own.iter().flat_map(|it| it["-Dtest=".len()..].split(','));
    patterns.extend(own.filter(|it| it.starts_with('!')).map(String::from));
    narrowed.push(format!("-Dtest={}", patterns.join(",")));
    narrowed.extend(["-Dsurefire.failIfNoSpecifiedTests=false", "-DfailIfNoTests=false"].map(String::from));
    Some(narrowed)
}

fn for_gradle(command: &[String], choice: &Choice) -> Option<Vec<String>> {
    // Gradle goes by the method, and takes a class in no package to stand for its namesakes in all of them.
    let method = |test: &KnownTest| test.name.split(['(', '[']).next().unwrap_or_default().replace('#', ".");
    let chosen: BTreeSet<String> = choice.chosen.iter().map(method).collect();
    let packaged = choice.left_out.iter().filter(|it| it.file.is_some() && class_of(it).contains('.'));
    let left_out: BTreeSet<String> =
        packaged.map(method).filter(|it| !chosen.contains(it) && !it.contains('*')).collect();
    let script = choice.scratch.join("affected.gradle");
    fs::write(&script, GRADLE_SCRIPT).ok()?;
    fs::write(script.with_extension("gradle.txt"), Vec::from_iter(left_out).join("\n")).ok()?;
    Some([command, &["--init-script".into(), script.to_str()?.into()]].concat())
}

/// Those of which no test need run, nor any of a class inside them.
fn spared_classes<'c>(choice: &Choice<'c>) -> BTreeSet<&'c str> {
    let needed: BTreeSet<&str> = choice.chosen.iter().map(class_of).map(outermost).collect();
    let classes = choice.left_out.iter().map(class_of).map(outermost);
    classes.filter(|it| choice.knows_all && !needed.contains(it)).collect()
}

fn for_launcher(command: &[String], spared: BTreeSet<&str>) -> Option<Vec<String>> {
    if command.iter().any(|it| it == "org.junit.runner.JUnitCore") {
        return Some(command.iter().filter(|it| !spared.contains(it.as_str())).cloned().collect());
    }
    let scans = command.iter().any(|it| it.starts_with("--scan-class"));
    let classes: Vec<String> = spared.into_iter().map(literal_pattern).collect();
    (scans && !classes.is_empty())
        .then(|| [command, &[format!("--exclude-classname=^({})(\\$.*)?$", classes.join("|"))]].concat())
}
