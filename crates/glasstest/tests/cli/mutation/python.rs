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
fn a_cache_hides_no_test_that_runs_none_of_the_source() {
    let code = "import functools\n@functools.cache\ndef size():\n    return 2 * 3\n";
    let project = library(code, &[("a_fills", "size()"), ("b_checks", "assert size() == 6"), ("c_idles", "pass")]);
    project.assert_true_verdicts(&[], UNITTEST);
    assert_eq!(project.mutant("2 * 3", "2 / 3")["tests"][0], "test_lib.Tests.test_b_checks");
}

#[test]
fn a_default_faces_the_tests_that_call_its_function_or_read_its_signature() {
    let code =
        "def called(a=10): return a\ndef passed(a=20): return a\ndef read(*, a=30): pass\ndef idle(a=40): pass\n";
    let tests = [
        ("calls", "assert (called(), passed(1)) == (10, 1)"),
        ("reads", "import inspect; assert '30' in str(inspect.signature(read))"),
    ];
    for command in [UNITTEST, PYTEST] {
        let project = library(code, &tests);
        project.assert_true_verdicts(&[], command);
        for (default, verdict) in [(10, "killed"), (20, "unnoticed"), (30, "killed"), (40, "unreached")] {
            assert_eq!(project.mutant(&default.to_string(), &(default + 1).to_string())["verdict"], verdict);
        }
    }
}

/// The cases come from a constant, the ids differ in each process, and any warning is an error.
const PARAMETRISED: &str = "\
import os, pytest, lib
@pytest.mark.parametrize('number', range(lib.COUNT), ids=lambda it: f'{it}-{os.getpid()}')
def test_small(number):
    assert lib.double(number) < 4
@pytest.fixture
def five():
    return 5
def test_with_a_fixture(five):
    assert lib.double(five) == 10
def test_skips():
    if lib.is_off():
        pytest.skip()
@pytest.mark.xfail(strict=True)
def test_must_fail():
    assert lib.is_broken()
def test_warns():
    lib.old(False)
";

#[test]
fn pytest_judges_as_it_does_alone() {
    let code = "from warnings import warn as alert\nCOUNT = 2\ndef double(a): return a * 2\n\
                def is_off(): return False\ndef is_broken(): return False\n\
                def old(loud):\n    if loud:\n        alert('old')\n";
    let settings = "[pytest]\nfilterwarnings = error\n";
    let project = python_project(&[("lib.py", code), ("test_lib.py", PARAMETRISED), ("pytest.ini", settings)]);
    project.assert_true_verdicts(&[], PYTEST);
    assert_eq!(project.mutant("2", "3")["tests"][0], "test_lib.py::test_small");
}

#[test]
fn a_step_after_the_runner_can_kill_a_load_time_mutant() {
    let project = library("LIMIT = 3\n", &[("nothing", "assert LIMIT")]);
    project.assert_true_verdicts(
        &[],
        &["sh", "-c", "python -m unittest && python -c 'import lib; assert lib.LIMIT == 3'"],
    );
    assert_eq!(project.mutant("3", "4")["verdict"], "killed");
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

#[test]
fn a_survivor_faces_the_tests_in_every_setting_that_the_command_tries() {
    let code = "import os\ndef size():\n    return 2 if 'BIG' in os.environ else 1\n";
    let project = library(code, &[("size", "assert size() == 1 + len(os.getenv('BIG', ''))")]);
    project.assert_true_verdicts(&[], &["sh", "-c", "python -m unittest && BIG=y python -m unittest"]);
    assert_eq!(project.mutant("2", "3")["verdict"], "killed");
}

#[test]
fn the_command_may_name_a_neighbour_of_the_project() {
    let project =
        library("import typing\nT = typing.TypeVar('T')\ndef one(): return 1\n", &[("one", "assert one() == 1")]);
    project.write("../tools/check.sh", "python -m unittest");
    project.mutate(&[], &["sh", "../tools/check.sh"]).succeeded();
    assert!(project.mutants().iter().all(|it| it["verdict"] == "killed"), "{:?}", project.mutants());
}
