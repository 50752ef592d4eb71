//! Verdicts under Python's runners, against those of the plain command.

use super::{PYTEST, UNITTEST, library, python_project};

const CACHED: &str = "\
LIMIT = 3
_cache = {}
def table():
    if not _cache:
        _cache['size'] = LIMIT * 2
    return _cache
seen = []
def remember():
    seen.append(1)
";

/// The second test reads what the first has cached, and the last only passes after the one before it.
const TESTS: &[(&str, &str)] = &[
    ("a_fills", "table()"),
    ("b_checks", "assert table()['size'] == 6"),
    ("c_remembers", "remember()"),
    ("d_recalls", "assert seen"),
];

#[test]
fn caches_order_and_load_time_code_fool_no_runner() {
    for command in [UNITTEST, PYTEST] {
        let project = library(CACHED, TESTS);
        project.assert_true_verdicts(&[], command);
        for (original, replacement) in [("LIMIT * 2", "LIMIT / 2"), ("3", "4"), ("seen.append(1)", "pass")] {
            assert_eq!(project.mutant(original, replacement)["verdict"], "killed");
        }
    }
}

#[test]
fn a_cache_hides_no_test_that_stands_alone() {
    let project = library(CACHED, &TESTS[..2]);
    project.mutate(&[], UNITTEST).succeeded();
    assert_eq!(project.mutant("LIMIT * 2", "LIMIT / 2")["tests"][0], "test_lib.Tests.test_b_checks");
}

#[test]
fn a_runner_starts_once_however_many_mutants_there_are() {
    let code = String::from_iter((0..20).map(|it| format!("def f{it}(a):\n    return a + {}\n", it + 1)));
    for command in [UNITTEST, PYTEST, &["pytest", "-n", "2"]] {
        let project = library(&code, &[("all", "assert all(globals()[f'f{n}'](1) == n + 2 for n in range(20))")]);
        let starts = project.root.with_file_name("starts");
        project.write("lib.py", format!("open({starts:?}, 'a').write('.')  # pragma: no mutate\n{code}"));
        project.mutate(&["--jobs", "2"], command).succeeded();
        assert_eq!(project.report().0["mutation"]["score"]["killed"], 60);
        assert!(starts.metadata().unwrap().len() <= 6, "{command:?}");
    }
}

#[test]
fn any_command_is_judged_by_its_status() {
    let project = python_project(&[("app.py", "import sys\nprint(int(sys.argv[1]) * 2, max(1, 1))\n")]);
    project.assert_true_verdicts(&[], &["sh", "-c", "python app.py 4 | grep -q '^8 '"]);
    assert_eq!(project.mutant("max(1, 1)", "min(1, 1)")["verdict"], "unnoticed");
}

#[test]
fn an_editable_install_leads_into_the_copy() {
    let code = "import os\ndef mark():\n    open(os.path.dirname(__file__) + '/marked', 'w')  # pragma: no mutate\n    return 1\n";
    let test = "from package import mark\ndef test_mark():\n    assert mark() == 1\n";
    let project = python_project(&[("src/package/__init__.py", code), ("tests/test_it.py", test)]);
    let base = project.root.with_file_name("user");
    let project = project.with_variable("PYTHONPATH", &base);
    std::fs::create_dir(&base).unwrap();
    let finder = format!(
        "import sys, importlib.machinery as m\nclass Finder:\n    def find_spec(name, *_):\n        \
         return m.PathFinder.find_spec(name, [{:?}])\nsys.meta_path.append(Finder)\n",
        project.root.join("src")
    );
    std::fs::write(base.join("sitecustomize.py"), finder).unwrap();
    project.mutate(&[], PYTEST).succeeded();
    assert_eq!(project.mutant("1", "2")["verdict"], "killed");
    assert!(!project.root.join("src/package/marked").exists());
}
