//! Kinds of project, and builds from one run to the next.

use std::fs::{self, File};
use std::time::SystemTime;

use super::{function_names, manifest, package, places, with_cargo};
use crate::support::{Project, assert_says};

const TESTED: &str = "pub fn sign(n: i8) -> i8 { if n < 0 { -1 } else { 1 } }\n#[test] fn positive() { sign(1); }\n";

#[test]
fn a_workspace_with_a_macro_and_a_build_script_gives_the_same_figures_without_compiling_again() {
    let macros = "#[proc_macro]\npub fn answer(input: proc_macro::TokenStream) -> proc_macro::TokenStream {\n\
                  if input.is_empty() { \"42\".parse().unwrap() } else { input }\n}";
    let script = r#"fn main() {
        let text = format!("const SIZE: u8 = {};", base::only_when_building());
        std::fs::write(std::env::var("OUT_DIR").unwrap() + "/size.rs", text).unwrap();
    }"#;
    let app = r#"#![doc = include_str!("../../notes.md")]
        include!(concat!(env!("OUT_DIR"), "/size.rs"));
        #[path = "../../shared/util.rs"] mod util;
        pub fn total() -> u8 { macros::answer!() + SIZE + base::one() }
        #[test] fn places() { assert_eq!((total(), file!(), util::place()), (45, "app/src/lib.rs", "app/src/../../shared/util.rs")); }"#;
    let base = "#![no_std]\n#![forbid(unsafe_code)]\n#![deny(warnings)]\npub fn one() -> u8 { 1 }\npub fn only_when_building() -> u8 { 2 }";
    let uses = "[dependencies]\nbase.path = \"../base\"\nmacros.path = \"../macros\"\n[build-dependencies]\nbase.path = \"../base\"";
    let project = with_cargo(&[
        ("Cargo.toml", "[workspace]\nmembers = [\"app\", \"base\", \"macros\", \"idle\"]\nresolver = \"2\""),
        ("notes.md", "Notes."),
        ("shared/util.rs", "pub fn place() -> &'static str { file!() }"),
        ("app/Cargo.toml", &manifest("app", uses)),
        ("app/build.rs", script),
        ("app/src/lib.rs", app),
        ("base/Cargo.toml", &manifest("base", "")),
        ("base/src/lib.rs", base),
        ("macros/Cargo.toml", &manifest("macros", "[lib]\nproc-macro = true")),
        ("macros/src/lib.rs", macros),
        ("idle/Cargo.toml", &manifest("idle", "")),
        ("idle/src/lib.rs", "pub fn unbuilt() {}\n#[cfg(test)] mod checks;"),
        ("idle/src/checks.rs", "fn helper() {}"),
    ]);
    let command = ["cargo", "test", "--package", "app", "--lib"];
    assert!(project.cover(&command).stderr.contains("Compiling"));
    let report = project.report();
    assert_eq!(function_names(&report), ["total", "one", "only_when_building", "unbuilt", "answer", "place"]);
    let entered = function_names(&report).into_iter().map(|name| report.figures(name, "function")[0]);
    assert_eq!(entered.collect::<Vec<_>>(), [1, 1, 0, 0, 1, 1]);
    assert_eq!(report.figures("answer", "branch"), [1, 2]);

    let again = project.cover(&command).stderr;
    assert!(!again.contains("Compiling"), "{again}");
    assert_eq!(project.report().0["files"], report.0["files"]);
    assert!(!project.root.join("target").exists());
}

#[test]
fn what_cargo_cant_see_still_makes_it_build_again() {
    let project = package(&[("src/lib.rs", &format!("{TESTED}pub mod other;")), ("src/other.rs", "pub fn idle() {}")]);
    project.glasstest(&["cover", "src/other.rs", "--criteria", "function", "--", "cargo", "test"]);
    project.glasstest(&["cover", "--criteria", "function"]).succeeded();
    assert_eq!(project.report().figures("sign", "function"), [1, 1]);
    project.cover(&["cargo", "test"]);
    assert_eq!(project.report().figures("sign", "branch"), [1, 2]);

    project.write("src/lib.rs", TESTED.replace("sign(1);", "sign(1); sign(-1);"));
    File::open(project.root.join("src/lib.rs")).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    project.cover(&["cargo", "test"]);
    assert_eq!(project.report().figures("sign", "branch"), [2, 2]);
}

#[test]
fn only_this_runs_features_count_and_test_modules_never_do() {
    let library = "#[cfg(feature = \"extra\")] pub mod extra;\n#[cfg(test)] mod checks;\npub fn always() {}";
    let project = with_cargo(&[
        ("Cargo.toml", &manifest("shop", "[features]\nextra = []")),
        ("src/lib.rs", library),
        ("src/extra.rs", "pub fn sometimes() {}"),
        ("src/checks/mod.rs", "mod helpers;\n#[test] fn runs() { helpers::call() }"),
        ("src/checks/helpers.rs", "pub fn call() { crate::always() }"),
    ]);
    project.cover(&["cargo", "test", "--lib", "--features", "extra"]);
    assert_eq!(function_names(&project.report()), ["sometimes", "always"]);
    project.cover(&["cargo", "test", "--lib"]);
    let report = project.report();
    assert_eq!(
        (function_names(&report), places(&report, "compile-time")),
        (vec!["always"], vec!["src/extra.rs:1".into()])
    );
    assert_eq!(places(&report, "file"), [""; 0]);
}

#[test]
fn a_script_finds_the_measured_program_and_the_user_keeps_their_own() {
    let project =
        with_cargo(&[("Cargo.toml", &manifest("shop", "")), ("src/main.rs", "fn main() { println!(\"open\") }")]);
    project.plain(&["cargo", "build"]).succeeded();
    let before = project.snapshot();
    for line in ["cargo build && target/debug/shop", "cargo build --target-dir other && other/debug/shop"] {
        assert_eq!(project.cover(&["sh", "-c", line]).stdout, "open\n");
        assert_eq!(project.report().figures("main", "statement"), [1, 1]);
        assert!(project.snapshot() == before, "{line} changed the project's files");
    }
    assert!(!project.plain(&["cargo", "build"]).succeeded().stderr.contains("Compiling"));
}

#[test]
fn an_error_is_at_the_users_own_place_and_a_denied_warning_is_still_denied() {
    let project =
        package(&[("src/lib.rs", "#![deny(warnings)]\npub fn f(n: u8) {\n    if n > 1 { let unused = n; }\n}\n")]);
    let output = project.glasstest(&["cover", "--", "cargo", "test"]);
    assert_eq!(output.status, Some(101));
    assert!(output.stderr.contains("--> src/lib.rs:3:20") && !output.stderr.contains("__gt"), "{}", output.stderr);
}

#[test]
fn a_command_that_compiles_no_rust_is_left_alone() {
    let project = package(&[("src/lib.rs", TESTED), ("tool.js", "console.log(1)")]);
    let before = project.snapshot();
    assert_eq!(project.cover(&["node", "tool.js"]).stdout, "1\n");
    assert_eq!(project.report().figures("sign", "statement"), [0, 3]);
    assert!(project.snapshot() == before);
}

#[test]
fn a_run_inside_a_run_keeps_to_itself() {
    let inner = package(&[("src/lib.rs", TESTED)]);
    let test = format!(
        "pub fn outer() {{}}\n#[test] fn nests() {{\n\
         assert!(std::process::Command::new({:?}).args([\"-C\", {:?}, \"cover\"]).status().unwrap().success()); outer() }}",
        env!("CARGO_BIN_EXE_glasstest"),
        inner.root
    );
    let project = package(&[("src/lib.rs", &test)]);
    project.cover(&["cargo", "test"]);
    assert_eq!(project.report().tests(), [("src/lib.rs::nests", "passed")]);
    assert_eq!(project.report().tests_of("outer"), ["src/lib.rs::nests"]);
    assert_eq!(inner.report().tests_of("sign"), ["src/lib.rs::positive"]);
    assert_eq!(
        fs::read_dir(&inner.root).unwrap().count(),
        4,
        "only the source, the manifest, its lock and the results"
    );
}

#[test]
fn a_first_run_takes_over_the_dependencies_that_the_user_has_built() {
    let script = r#"fn main() { std::fs::write(std::env::var("OUT_DIR").unwrap() + "/n.rs", "1").unwrap() }"#;
    let library = Project::new(&[
        ("Cargo.toml", manifest("library", "").as_str()),
        ("build.rs", script),
        ("src/lib.rs", r#"pub const ONE: i32 = include!(concat!(env!("OUT_DIR"), "/n.rs"));"#),
    ]);
    library.commit_all();
    let code = "pub fn two() -> i32 { library::ONE + 1 }\n#[test] fn is_two() { assert_eq!(two(), 2) }";
    let project = with_cargo(&[("src/lib.rs", code)]).with_variable("CARGO_NET_OFFLINE", "false");
    let project = project.with_variable("CARGO_HOME", &library.cache);
    let dependency = format!("[dependencies]\nlibrary.git = \"file://{}\"", library.root.display());
    project.write("Cargo.toml", manifest("shop", &dependency));
    assert_says(&project.plain(&["cargo", "test", "--lib"]).succeeded().stderr, &["Compiling library"]);

    let said = project.cover(&["cargo", "test", "--lib"]).stderr;
    assert!(said.contains("Compiling shop") && !said.contains("Compiling library"), "{said}");
    assert_eq!(project.report().tests_of("two"), ["src/lib.rs::is_two"]);
}
