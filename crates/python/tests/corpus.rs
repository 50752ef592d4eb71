//! The standard library lowers, and instruments to code that compiles.
//!
//! This takes a sample of the newest interpreter's library. To take every file of one, name the interpreter in `GLASSTEST_PYTHON_CORPUS`.

use std::path::{Path, PathBuf};
use std::process::Command;

use glasstest_criteria::Criteria;
use glasstest_model::{Language, Source};
use glasstest_python::Python;
use rayon::prelude::*;

const SAMPLE_STEP: usize = 4;

fn output_of(command: &mut Command) -> String {
    let output = command.output().expect("run scripts/setup");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim_end().to_string()
}

/// None if the file can't be decoded or parsed.
fn unit_of(path: &Path) -> Option<String> {
    let source = Source { path: path.display().to_string(), text: Python.decode(std::fs::read(path).unwrap()).ok()? };
    let plan = |module: &_| Ok(glasstest_criteria::plan(&source, "python", module, Criteria::all(), None).1);
    Some(format!("{}\0{}", source.path, Python::instrument(&source, &plan).unwrap().ok()?))
}

#[test]
fn the_standard_library_instruments_to_code_that_compiles() {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    let newest = here.join("../../.tools/python/newest/bin/python");
    let (python, step) = std::env::var_os("GLASSTEST_PYTHON_CORPUS").map_or((newest, SAMPLE_STEP), |it| (it.into(), 1));
    let library = output_of(Command::new(&python).args(["-c", "import os; print(os.path.dirname(os.__file__))"]));
    let mut walk = ignore::WalkBuilder::new(library);
    let entries = walk
        .standard_filters(false)
        .sort_by_file_name(Ord::cmp)
        .filter_entry(|it| it.file_name() != "site-packages")
        .build();
    let files: Vec<_> = entries
        .map(|it| it.unwrap().into_path())
        .filter(|it| it.extension().is_some_and(|it| it == "py"))
        .step_by(step)
        .collect();

    let units = tempfile::tempdir().unwrap();
    let is_left_out = |(index, path): &(usize, &PathBuf)| {
        unit_of(path).map(|unit| std::fs::write(units.path().join(index.to_string()), unit).unwrap()).is_none()
    };
    let pool = rayon::ThreadPoolBuilder::new().stack_size(256 << 20).build().unwrap();
    let left_out: Vec<_> = pool.install(|| files.par_iter().enumerate().filter(is_left_out).map(|it| it.1).collect());
    // The library's own tests hold files that are wrong on purpose.
    let is_in_tests = |path: &&PathBuf| path.iter().any(|part| part == "test" || part == "tests");
    assert!(left_out.iter().all(is_in_tests), "{left_out:?}");

    let printed = output_of(Command::new(&python).arg("-B").arg(here.join("tests/compile_units.py")).arg(units.path()));
    println!("{printed} of {} files compiled; left out: {left_out:?}", files.len());
    assert!(printed.parse::<usize>().is_ok_and(|compiled| compiled * 100 > files.len() * 98), "{printed}");
}
