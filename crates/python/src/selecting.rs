//! Tells pytest and unittest which tests to run.

use std::collections::BTreeSet;

use glasstest_model::selecting::{Choice, Selecting, Signs, find_program};

/// The ways to start Django's commands.
const DJANGO: [&str; 3] = ["manage.py", "django", "django-admin"];

pub struct Runners;

impl Selecting for Runners {
    /// pytest's names start with a path, and unittest's with a module.
    fn file_of(&self, test: &str, find: &dyn Fn(&str) -> Option<String>) -> Option<String> {
        if let Some((path, _)) = test.split_once("::") {
            return find(path).filter(|_| path.ends_with(".py"));
        }
        let modules = test.rmatch_indices('.').map(|dot| test[..dot.0].replace('.', "/"));
        modules.into_iter().find_map(|it| find(&format!("{it}.py")))
    }

    fn is_test_file(&self, path: &str) -> bool {
        crate::project::is_test(path.rsplit('/').next().unwrap_or(path))
    }

    fn narrow(&self, command: &[String], choice: &Choice) -> Option<Vec<String>> {
        let follows =
            |first: &str, second: &str| command.windows(2).any(|it| it[0].ends_with(first) && it[1] == second);
        let (runner, options) = match find_program(command, &["pytest", "py.test"]) {
            Some(runner) if !command[..runner].iter().any(|it| it == "install") => (runner, deselections(choice)?),
            None if follows("-m", "unittest") || DJANGO.iter().any(|it| follows(it, "test")) => {
                (0, name_patterns(command, choice)?)
            }
            _ => return None,
        };
        let end = (runner..command.len()).find(|&it| command[it] == "--").unwrap_or(command.len());
        Some([&command[..end], &options, &command[end..]].concat())
    }

    fn narrow_indirectly(&self, command: &[String], choice: &Choice) -> Option<Vec<String>> {
        let options = shlex::try_join(deselections(choice)?.iter().map(String::as_str)).ok()?;
        let own = std::env::var("PYTEST_ADDOPTS").unwrap_or_default();
        Some([&["env".to_string(), format!("PYTEST_ADDOPTS={own} {options}")], command].concat())
    }

    fn signs(&self) -> &'static Signs {
        &Signs { escaping: &[], keeping: &["scope="], ordering: &["mark.order", "mark.dependency"], compiled: &[] }
    }
}

/// pytest leaves out every test whose name starts with one of these. So each is as short as it can be, and a test stays
/// in if its name is the start of a chosen one's.
fn deselections(choice: &Choice) -> Option<Vec<String>> {
    let needed = choice.needed_files();
    let is_safe = |start: &&str| {
        let next = choice.chosen.get(choice.chosen.partition_point(|it| it.name < *start));
        !next.is_some_and(|it| it.name.starts_with(start))
    };
    let mut starts = BTreeSet::new();
    for test in choice.left_out.iter().filter(|it| it.name.contains(".py::")) {
        let (name, is_in_needed_file) = (test.name, test.file.is_none_or(|it| needed.contains(it)));
        let cases = name.find('[').map_or(name.len(), |it| it + 1);
        let ends = name[..cases].match_indices("::").map(|it| it.0 + 2).chain([cases]).filter(|_| choice.knows_all);
        if choice.knows_all || !is_in_needed_file {
            starts.extend(ends.chain([name.len()]).map(|end| &name[..end]).find(is_safe));
        }
    }
    (!starts.is_empty()).then(|| starts.iter().map(|it| format!("--deselect={it}")).collect())
}

/// unittest runs the tests that match any pattern, so these can't be joined with the user's own.
fn name_patterns(command: &[String], choice: &Choice) -> Option<Vec<String>> {
    if !choice.knows_all || command.iter().any(|it| it.starts_with("-k")) {
        return None;
    }
    let modules = choice.files.iter().filter_map(|it| it.0.rsplit('/').next()?.strip_suffix(".py"));
    // A test that makes up its own id isn't matched by it.
    let exact =
        |name: &str| name.chars().all(|it| it.is_alphanumeric() || "._".contains(it)).then(|| format!("*{name}"));
    let patterns: Option<Vec<_>> =
        choice.chosen.iter().map(|it| exact(it.name)).chain(modules.map(|it| Some(format!("*{it}.*")))).collect();
    Some(patterns?.into_iter().flat_map(|it| ["-k".to_string(), it]).collect())
}
