//! What is counted, and that probes change nothing.

use std::path::Path;

use super::{javac, sh, tool};
use crate::support::{Project, assert_behaviour_cases, assert_textbook_figures};

#[test]
fn the_textbook_sample_gives_the_worked_figures() {
    let project = Project::of_case(Path::new("textbook/Sample.java"));
    let output = project.cover(&["java", "Sample.java"]);
    assert_eq!(output.stderr, "");
    assert_textbook_figures(&project.report());
}

#[test]
fn behaviour_is_unchanged() {
    assert_behaviour_cases("java", &["MethodNearSizeLimit.java"], |project, file| {
        javac(project, &format!("-d out {file}"));
        ["java", "-cp", "out", file.trim_end_matches(".java")].map(String::from).into()
    });
}

#[test]
fn a_method_that_probes_make_too_long_is_rolled_back_and_listed() {
    let project = Project::of_case(Path::new("behaviour/java/MethodNearSizeLimit.java"));
    javac(&project, "MethodNearSizeLimit.java");
    project.cover(&["java", "MethodNearSizeLimit"]);
    let report = project.report();
    let [skipped] = report.skipped("function")[..] else { panic!("{}", report.0["skipped"]) };
    assert!(skipped["reason"].as_str().unwrap().starts_with("`settle` is not measured: its probes don't compile"));
    assert_eq!(report.figures("main", "statement"), [2, 2]);
    assert_eq!(report.functions().count(), 1);
}

/// Runs a program plainly, traced and with flags. All must print the same, and the last two give the same figures.
#[track_caller]
fn assert_measured_faithfully(project: &Project, command: &[&str]) {
    let plain = project.plain(command).succeeded();
    let traced = project.glasstest(&[&["cover", "--quiet", "--trace", "--criteria", "all", "--"], command].concat());
    let reference = project.report();
    for output in [traced.succeeded(), project.cover(command)] {
        assert_eq!((&output.stdout, &output.stderr), (&plain.stdout, &plain.stderr));
    }
    let report = project.report();
    assert_eq!(report.0["skipped"], reference.0["skipped"]);
    for (function, reference) in report.functions().zip(reference.functions()) {
        assert_eq!(function["coverage"], reference["coverage"], "{} on line {}", function["name"], function["line"]);
    }
}

#[test]
fn probes_fit_in_awkward_places() {
    let project = Project::new(&[("Awkward.java", &include_str!("programs/Awkward.java").replace('\n', "\r\n"))]);
    javac(&project, "-g -d out Awkward.java");
    assert_measured_faithfully(&project, &["java", "-ea", "-cp", "out", "Awkward"]);
    let report = project.report();
    assert!(report.skipped("function").is_empty() && report.skipped("file").is_empty(), "{}", report.0["skipped"]);
    assert_eq!(report.skipped("compile-time").len(), 1);
    // `super(…)` began, and threw.
    assert_eq!(report.figures("Refused", "function"), [1, 1]);
    assert_eq!(report.figures("Refused", "statement"), [1, 2]);
    // The first round's `return` threw, so the loop was not left after exactly one.
    assert_eq!(report.figures("firstNumber", "loop"), [1, 3]);
    // Case 1 and "no case" were chosen; case 2 was only fallen into.
    assert_eq!(report.figures("fall", "branch"), [2, 4]);
    assert_eq!(report.figures("unbox", "statement"), [1, 3]);
    assert_eq!(report.figures("order", "statement"), [1, 2]);
    // One pattern went both ways, two failed, `text.isEmpty()` was false and `all.isEmpty()` never ran.
    assert_eq!(report.figures("patterns", "condition"), [5, 10]);
}

#[test]
fn the_newest_syntax_is_measured() {
    let project = Project::new(&[("Newest.java", include_str!("programs/Newest.java"))]);
    let [java, javac] = ["java", "javac"].map(|it| tool(&format!("new-jdk/bin/{it}")).display().to_string());
    project.plain(&[&javac, "-d", "out", "Newest.java"]).succeeded();
    assert_measured_faithfully(&project, &[&java, "-cp", "out", "Newest"]);
    let report = project.report();
    assert_eq!(report.0["skipped"], serde_json::json!([]));
    // Five arms, of which the last was missed, and a guard.
    assert_eq!(report.figures("describe", "branch"), [6, 7]);
    assert_eq!(report.figures("inner", "condition"), [3, 4]);
    assert_eq!(report.figures("radius", "condition"), [2, 2]);
    assert_eq!(report.figures("either", "condition"), [3, 4]);
    assert_eq!(report.figures("depth", "condition"), [2, 2]);
    // The loop's and `c > 'a'` went both ways, and five others one way.
    assert_eq!(report.figures("letters", "condition"), [9, 14]);
    assert_eq!(report.figures("Positive", "statement"), [2, 3]);
}

#[test]
fn java_7_keeps_the_types_that_it_infers_for_fields() {
    let source = "import java.util.*;
    public class Old {
        static final Map<String, Integer> SIZES = new HashMap<>();
        public static void main(String[] args) { System.out.print(SIZES); }
        static List<String> late = Collections.emptyList();
        List<String> names = new ArrayList<>();
    }";
    let project = Project::new(&[("Old.java", source)]);
    javac(&project, "--release 7 -d out Old.java");
    assert_eq!(project.cover(&["java", "-cp", "out", "Old"]).stdout, "{}");
    let report = project.report();
    let covered =
        report.functions().map(|it| (it["name"].as_str().unwrap(), it["coverage"]["statement"]["covered"] == 1));
    let expected = [("<static fields>", true), ("main", true), ("<static fields>", true), ("<fields>", false)];
    assert_eq!(covered.collect::<Vec<_>>(), expected);
}

#[test]
fn pasted_statements_methods_and_constructors_have_graphs() {
    for code in ["if (a) f();", "int f(boolean a) { return a ? 1 : 2; }", "public Box(int n) { while (n-- > 0) f(); }"]
    {
        let project = Project::new(&[("Pasted.java", code)]);
        let graph = project.glasstest(&["graph", "Pasted.java", "--format", "json"]).succeeded().stdout;
        assert!(graph.replace(' ', "").contains("\"complexity\":2"), "{code}: {graph}");
    }
}

#[test]
fn generated_code_is_excluded_and_unparsable_code_is_listed() {
    let source = "class A {
        @javax.annotation.processing.Generated(\"x\") int made() { return 1; }
        @Generated static class B { int inner() { return 2; } }
        @GeneratedValue int written() { return 3; }
    }";
    let project = Project::new(&[("A.java", source), ("Broken.java", "class Broken {\n  void f( {}\n}")]);
    project.glasstest(&[&["cover", "--"][..], &sh("true")].concat());
    let report = project.report();
    assert_eq!(report.functions().map(|it| &it["name"]).collect::<Vec<_>>(), ["written"]);
    assert_eq!(report.figures("written", "statement"), [0, 1]);
    assert_eq!(report.skipped("file")[0]["line"], 2);
}
