//! Python's frameworks, plug-ins and installers.

use std::fs;

use super::PYTEST;
use crate::support::{Project, assert_says, search_path_with, tools};

fn project(files: &[(&str, &str)]) -> Project {
    Project::new(files).with_variable("PATH", search_path_with(&tools().join("frameworks/bin")))
}

const MODELS: &str = "\
from django.db import models
class Item(models.Model):
    price = models.IntegerField()
def total():
    return sum(item.price * 2 for item in Item.objects.all())
";
const DJANGO_TESTS: &str = "\
from django.test import TestCase
from shop.models import Item, total
class Totals(TestCase):
    def test_one(self):
        Item.objects.create(price=3)
        self.assertGreater(total(), 5)
";

/// `database` is the tests' own, as Python.
fn django_app(database: &str) -> Project {
    let settings = format!(
        "open(__import__('os').environ['STARTS'], 'a').write('.')\nINSTALLED_APPS = ['shop']\n\
         DEFAULT_AUTO_FIELD = 'django.db.models.AutoField'\n\
         DATABASES = {{'default': {{'ENGINE': 'django.db.backends.sqlite3', 'NAME': ':memory:', 'TEST': {{'NAME': {database}}}}}}}\n"
    );
    let files = [("shop/__init__.py", ""), ("shop/models.py", MODELS), ("tests/__init__.py", "")];
    let project =
        project(&[&files[..], &[("tests/settings.py", &settings), ("tests/test_a.py", DJANGO_TESTS)]].concat());
    let starts = project.root.with_file_name("starts");
    project.with_variable("STARTS", starts)
}

const VERDICTS: [(&str, &str, &str); 2] = [("item.price * 2", "item.price / 2", "killed"), ("2", "3", "unnoticed")];

#[test]
fn a_django_apps_command_is_found_and_its_runner_kept_warm() {
    let project = django_app("None");
    let output = project.glasstest(&["mutate", "--jobs=1", "--operators=arithmetic,number"]).succeeded();
    assert_says(&output.stderr, &["-m django test '--settings=tests.settings'"]);
    project.assert_verdicts(&VERDICTS);
    assert!(project.mutants().len() > 4);
    assert_eq!(fs::read(project.root.with_file_name("starts")).unwrap().len(), 3);
}

#[test]
fn a_database_that_a_killed_run_leaves_kills_no_later_mutant() {
    let project = django_app("__import__('os').environ['STARTS'] + '.db'");
    project.glasstest(&["mutate", "--jobs=1"]).succeeded();
    project.assert_verdicts(&VERDICTS);
}

#[test]
fn neither_chance_nor_a_threshold_of_coverage_decides_a_verdict() {
    let test = "\
import os, random, lib
from hypothesis import given, settings, strategies
drawn = []
@settings(max_examples=5, deadline=None)
@given(strategies.integers())
def draw(number): drawn.append(number)
def test_draws(pytestconfig):
    draw()
    with open(os.environ['DRAWN'], 'a') as log: print(drawn, random.random(), file=log)
    assert lib.one()
";
    let settings = "[pytest]\naddopts = --cov=lib --cov-fail-under=100\n";
    let code = "def one():\n    return 1\ndef idle():\n    return 5\n";
    let project = project(&[("lib.py", code), ("test_lib.py", test), ("pytest.ini", settings)]);
    let log = project.root.with_file_name("drawn");
    let project = project.with_variable("DRAWN", &log);
    project.mutate(&["--jobs=1"], PYTEST).succeeded();
    project.assert_verdicts(&[("1", "2", "unnoticed")]);
    let log = fs::read_to_string(log).unwrap();
    assert!(log.lines().count() > 2 && log.lines().all(|it| log.starts_with(it)), "{log}");
}

#[test]
fn no_installer_leaves_the_users_environment_leading_into_a_copy() {
    let manifest = "[project]\nname = 'shop'\nversion = '1'\n[build-system]\nrequires = ['uv_build']\nbuild-backend = 'uv_build'\n";
    let project = project(&[("pyproject.toml", manifest), ("src/shop/__init__.py", "def one(): return 1\n")])
        .with_variable("UV_OFFLINE", "1");
    let check = "python -c 'import shop; assert shop.one() == 1; print(shop.__file__)'";
    project.plain(&["uv", "sync"]).succeeded();
    for start in ["uv run ", "uv pip install --python .venv -e . && .venv/bin/"] {
        project.mutate(&["--jobs=1"], &["sh", "-c", &format!("{start}{check}")]).succeeded();
        project.assert_verdicts(&[("1", "2", "killed")]);
        let imported = project.plain(&["sh", "-c", &format!(".venv/bin/{check}")]).succeeded().stdout;
        assert!(imported.starts_with(project.root.to_str().unwrap()), "{start}: {imported}");
    }
}
