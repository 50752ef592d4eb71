//! The language itself, under a plain `rustc`.

use std::path::Path;

use super::{compile_and_run, function_names, places, steady};
use crate::support::{Project, Report, assert_behaviour_cases, assert_textbook_figures};

/// Runs a file plainly and then measured. It must print the same, and leave the files that the plain run did.
#[track_caller]
fn cover_unchanged(project: &Project, edition: &str, file: &str) -> Report {
    let command = compile_and_run(edition, file);
    let command = command.each_ref().map(String::as_str);
    let plain = project.plain(&command).succeeded();
    let before = project.snapshot();
    let measured = project.cover(&command);
    assert_eq!((&measured.stdout, steady(&measured.stderr)), (&plain.stdout, steady(&plain.stderr)));
    assert!(project.snapshot() == before, "the project's files changed");
    project.report()
}

#[test]
fn the_textbook_sample_gives_the_worked_figures() {
    let project = Project::of_case(Path::new("textbook/sample.rs"));
    assert_textbook_figures(&cover_unchanged(&project, "2021", "sample.rs"));
}

#[test]
fn measuring_changes_no_behaviour() {
    assert_behaviour_cases("rust", &[], |_, name| compile_and_run("2024", name).into());
}

#[test]
fn awkward_code_keeps_its_drops_and_panic_messages_and_agrees_with_a_trace() {
    let project =
        Project::new(&[("awkward.rs", include_str!("programs/awkward.rs"))]).with_variable("RUST_BACKTRACE", "0");
    for edition in ["2021", "2024"] {
        let report = cover_unchanged(&project, edition, "awkward.rs");
        assert_eq!(places(&report, "function"), [""; 0]);
        assert_eq!(report.figures("temporaries", "branch"), [7, 10]);
        assert_eq!(report.figures("labelled", "loop"), [5, 6]);
        assert_eq!(report.figures("fails", "exception"), [2, 2]);
    }
    let coverage = |report: Report| report.functions().map(|it| it["coverage"].clone()).collect::<Vec<_>>();
    let (flags, command) = (coverage(project.report()), compile_and_run("2024", "awkward.rs"));
    project.glasstest(&["cover", "--trace", "--criteria", "all", "--", "sh", "-c", &command[2]]).succeeded();
    assert_eq!(coverage(project.report()), flags);
}

#[test]
fn the_first_edition_keeps_its_words_and_paths() {
    let main = "mod parts;\nfn half(async: u8) -> Result<u8, ()> { let dyn = try!(::parts::even(async)); Ok(dyn / 2) }\n\
                fn main() { println!(\"{:?} {}\", half(4), file!()); }";
    let parts =
        "\u{feff}pub fn even(n: u8) -> Result<u8, ()> {\r\n\tmatch n % 2 { 0...0 => Ok(n), _ => Err(()) }\r\n}\r\n";
    let project = Project::new(&[("é dir/main.rs", main), ("é dir/parts/mod.rs", parts)]);
    let report = cover_unchanged(&project, "2015", "'./é dir/main.rs'");
    assert_eq!([report.figures("half", "branch"), report.figures("even", "branch")], [[1, 2], [1, 2]]);
}

#[test]
fn warnings_and_errors_are_the_compilers_own() {
    let project = Project::new(&[("main.rs", "fn main() {\n    if true { let unused = 1; }\n}\n")]);
    cover_unchanged(&project, "2021", "main.rs");
    project.write("main.rs", "fn main() {\n    if true { let n: u8 = \"one\"; }\n}\n");
    let [plain, measured] =
        [project.plain(&["rustc", "main.rs"]), project.glasstest(&["cover", "--", "rustc", "main.rs"])];
    assert!(plain.stderr.contains("main.rs:2:27") && measured.stderr.starts_with(&plain.stderr), "{}", measured.stderr);
    assert_eq!(measured.status, plain.status);
}

#[test]
fn what_cant_hold_probes_is_listed() {
    let main = "const fn two() -> u8 { 2 }\nmacro_rules! twice { ($e:expr) => { $e * 2 } }\n\
                #[cfg(windows)] fn elsewhere() {}\n#[cfg(test)] mod tests { fn helper() {} }\n\
                fn main() { println!(\"{}\", twice!(two()));\nprintln!(\"{}\", twice!(if two() > 1 { 1 } else { 0 })); }";
    let report = cover_unchanged(&Project::new(&[("main.rs", main)]), "2021", "main.rs");
    assert_eq!(places(&report, "compile-time"), ["main.rs:1", "main.rs:2", "main.rs:3", "main.rs:6"]);
    assert_eq!(function_names(&report), ["main"]);
}

#[test]
fn probes_that_dont_compile_are_rolled_back() {
    // Its variable is a probe's, under another type.
    let main = "fn clash(n: u8) -> u8 {\n    let __gt_flags = n;\n    if __gt_flags > 1 { 1 } else { 0 }\n}\n\
                fn main() { println!(\"{}\", clash(2)); }";
    let report = cover_unchanged(&Project::new(&[("main.rs", main)]), "2021", "main.rs");
    assert_eq!(places(&report, "function"), ["main.rs:1"]);
    assert_eq!(report.figures("main", "statement"), [1, 1]);
}

#[test]
fn a_library_that_is_compiled_apart_is_measured_and_then_put_back() {
    let library = "#![no_std]\n#![no_implicit_prelude]\npub fn sign(n: i8) -> i8 { if n < 0 { -1 } else { 1 } }";
    let project =
        Project::new(&[("signs.rs", library), ("main.rs", "fn main() { println!(\"{}\", signs::sign(3)); }")]);
    let line = "rustc --crate-type=lib signs.rs && rustc --edition=2018 --extern signs -L . main.rs && env -i ./main";
    assert_eq!(project.cover(&["sh", "-c", line]).stdout, "1\n");
    assert_eq!(project.report().figures("sign", "branch"), [1, 2]);
    for (path, bytes) in project.snapshot() {
        assert!(!String::from_utf8_lossy(&bytes).contains("glasstest_entrance"), "{} has probes", path.display());
    }
}

#[test]
fn a_fragment_has_a_graph() {
    let project = Project::new(&[("part.rs", "if a && b { go(); }")]);
    assert!(project.glasstest(&["graph", "part.rs", "--format", "dot"]).succeeded().stdout.contains("go()"));
}
