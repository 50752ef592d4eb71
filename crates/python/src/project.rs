//! What a Python project's files are for, and how its tests are run.

use std::fs;
use std::path::{Path, PathBuf};

use glasstest_model::{Role, folders};

/// Files that belong to test runners, build tools and task runners.
const SUPPORT_FILES: [&str; 12] = [
    "conftest.py",
    "test.py",
    "tests.py",
    "runtests.py",
    "run_tests.py",
    "setup.py",
    "noxfile.py",
    "toxfile.py",
    "fabfile.py",
    "manage.py",
    "versioneer.py",
    "hatch_build.py",
];
const TEST_FOLDERS: [&str; 3] = ["tests", "test", "testing"];
/// Files that may configure or require pytest.
const CONFIGURATION: [&str; 6] =
    ["pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt", "requirements-test.txt"];
const PYTEST_FILES: [&str; 4] = ["pytest.ini", ".pytest.ini", "pytest.toml", "conftest.py"];
/// How far below a test folder to look for tests.
const MOST_DEPTH: u32 = 3;

pub fn role(path: &str) -> Option<Role> {
    let name = path.rsplit('/').next().filter(|name| name.ends_with(".py"))?;
    // Inside a package these names are ordinary modules, apart from the tests'.
    let is_support = is_test(name) || name == "conftest.py" || name == path && SUPPORT_FILES.contains(&name);
    Some(if is_support { Role::Support } else { Role::Source })
}

pub fn is_test(name: &str) -> bool {
    name.starts_with("test_") && name.ends_with(".py") || name.ends_with("_test.py") || name == "tests.py"
}

/// Django's runner, or pytest; but unittest, which needs no installing, where nothing asks for more.
pub fn test_command(project: &Path) -> Option<Vec<String>> {
    let python = interpreter(project);
    let command = |words: &[&str]| Some([&[python.as_str()], words].concat().iter().map(|it| it.to_string()).collect());
    let holds = |file: &Path, word: &str| fs::read(file).is_ok_and(|it| String::from_utf8_lossy(&it).contains(word));
    let folder = TEST_FOLDERS.into_iter().find(|name| !tests_in(&project.join(name), MOST_DEPTH).is_empty());
    let is_configured = CONFIGURATION.iter().any(|name| holds(&project.join(name), "pytest"))
        || PYTEST_FILES.iter().any(|name| project.join(name).exists())
        || folder.is_some_and(|folder| project.join(folder).join("conftest.py").exists());
    if !is_configured && holds(&project.join("manage.py"), "django") {
        return command(&["manage.py", "test"]);
    }
    // A Django app that is no site has settings just for its tests, and perhaps a script that names them.
    if let Some(script) =
        ["runtests.py", "run_tests.py"].into_iter().find(|it| !is_configured && holds(&project.join(it), "django"))
    {
        return command(&[script]);
    }
    let settings = folder.filter(|it| !is_configured && holds(&project.join(it).join("settings.py"), "INSTALLED_APPS"));
    if let Some(folder) = settings {
        return command(&["-m", "django", "test", &format!("--settings={folder}.settings")]);
    }
    let tests = tests_in(&project.join(folder.unwrap_or(".")), MOST_DEPTH);
    let top = project.join(folder.unwrap_or("."));
    let is_plain_unittest = |file: &PathBuf| {
        let is_discovered = file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"test"))
            && file.ancestors().skip(1).take_while(|it| *it != top).all(|it| it.join("__init__.py").exists());
        is_discovered && holds(file, "TestCase") && !holds(file, "pytest") && !holds(file, "\ndef test")
    };
    match folder {
        _ if tests.is_empty() && !is_configured => None,
        _ if is_configured || !tests.iter().all(is_plain_unittest) => command(&["-m", "pytest"]),
        Some(folder) if !top.join("__init__.py").exists() => command(&["-m", "unittest", "discover", "-s", folder]),
        _ => command(&["-m", "unittest"]),
    }
}

/// The project's own virtual environment, unless another is active.
pub fn interpreter(project: &Path) -> String {
    let own = [".venv/bin/python", "venv/bin/python"].into_iter().find(|python| project.join(python).exists());
    own.filter(|_| std::env::var_os("VIRTUAL_ENV").is_none()).unwrap_or("python3").to_string()
}

fn tests_in(folder: &Path, depth: u32) -> Vec<PathBuf> {
    let mut tests = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
        let is_foreign = || name.starts_with('.') || folders::holds_packages(&path);
        if is_test(&name) {
            tests.push(path);
        } else if depth > 0 && entry.file_type().is_ok_and(|it| it.is_dir()) && !is_foreign() {
            tests.extend(tests_in(&path, depth - 1));
        }
    }
    tests
}

/// The name that a source is imported by, if it is a package or module that could be installed.
pub fn import_name(project: &Path, path: &str) -> Option<String> {
    let module = path.strip_suffix(".py")?;
    let package = module.strip_suffix("/__init__");
    let (parent, name) = package.unwrap_or(module).rsplit_once('/').unwrap_or(("", package.unwrap_or(module)));
    if !parent.is_empty() && project.join(parent).join("__init__.py").exists() {
        return None;
    }
    match parent.rsplit_once("src/") {
        Some((_, namespace)) => Some(format!("{}.{name}", namespace.replace('/', "."))),
        None => (package.is_some() || ["", "src", "lib"].contains(&parent)).then(|| name.to_string()),
    }
}
