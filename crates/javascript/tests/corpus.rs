//! Real packages lower, and instrument to code that still parses.
//!
//! By default this takes a sample of the test tools. To take every file of a folder, name it in `GLASSTEST_JS_CORPUS`.

use std::path::{Path, PathBuf};

use glasstest_criteria::Criteria;
use glasstest_javascript::JavaScript;
use glasstest_model::{Language, Source, UnitKey};
use oxc_allocator::Allocator;
use oxc_parser::{ParseOptions, Parser};
use oxc_semantic::SemanticBuilder;
use oxc_span::SourceType;

const SAMPLE_STEP: usize = 24;
const LARGEST_IN_SAMPLE: u64 = 60_000;

/// Counts the early errors too, such as a `continue` that has lost its label.
fn errors(path: &str, text: &str) -> usize {
    let allocator = Allocator::default();
    let source_type = SourceType::from_path(path).unwrap();
    let source_type = source_type.with_jsx(source_type.is_jsx() || source_type.is_javascript());
    let options = ParseOptions { allow_return_outside_function: true, ..ParseOptions::default() };
    let parsed = Parser::new(&allocator, text, source_type).with_options(options).parse();
    let checked = SemanticBuilder::new().with_check_syntax_error(true).build(&parsed.program);
    parsed.diagnostics.errors().count() + checked.diagnostics.errors().count()
}

/// Gives whether the file got probes.
fn check(path: &Path) -> bool {
    let Ok(text) = JavaScript.decode(std::fs::read(path).unwrap()) else { return false };
    let source = Source { path: path.display().to_string(), text };
    let plan = |module: &_| Ok(glasstest_criteria::plan(&source, "javascript", module, Criteria::all(), None).1);
    let instrumented = match JavaScript::instrument(&source, UnitKey(0), &plan).unwrap() {
        Ok(instrumented) if instrumented.is_empty() => return false,
        Ok(instrumented) => instrumented,
        Err(skip) => {
            assert!(errors(&source.path, &source.text) > 0, "{}: {skip:?}", source.path);
            return false;
        }
    };
    assert!(errors(&source.path, &instrumented) <= errors(&source.path, &source.text), "{}", source.path);
    assert_eq!(instrumented.lines().count(), source.text.lines().count(), "{}", source.path);
    let original: String =
        instrumented.split("\x0b\x0c").map(|it| it.split_once("\x0c\x0b").map_or(it, |it| it.1)).collect();
    assert!(original == source.text, "{}", source.path);
    true
}

#[test]
fn real_packages_instrument_to_valid_code() {
    let whole = std::env::var_os("GLASSTEST_JS_CORPUS").map(PathBuf::from);
    let tools = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../.tools/javascript/node_modules");
    let mut walk = ignore::WalkBuilder::new(whole.as_ref().unwrap_or(&tools));
    let entries =
        walk.standard_filters(false).sort_by_file_name(Ord::cmp).build().map(|it| it.expect("run scripts/setup"));
    let is_code = |path: &Path| path.is_file() && JavaScript.role(&path.display().to_string()).is_some();
    let is_declarations = |path: &Path| SourceType::from_path(path).is_ok_and(|it| it.is_typescript_definition());
    let mut files: Vec<_> = entries.map(|it| it.into_path()).filter(|it| is_code(it) && !is_declarations(it)).collect();
    if whole.is_none() {
        files = files
            .into_iter()
            .step_by(SAMPLE_STEP)
            .filter(|it| it.metadata().unwrap().len() < LARGEST_IN_SAMPLE)
            .collect();
    }
    let total = files.len();
    let work =
        std::thread::Builder::new().stack_size(256 << 20).spawn(move || files.iter().filter(|it| check(it)).count());
    let instrumented = work.unwrap().join().unwrap();
    println!("{instrumented} of {total} files got probes");
    assert!(instrumented > total / 2, "only {instrumented} of {total} files got probes");
}
