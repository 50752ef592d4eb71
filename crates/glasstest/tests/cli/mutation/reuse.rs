//! Which mutants are judged: ranges, changes, and verdicts that still hold.

use super::{UNITTEST, library, unit_tests};

const CODE: &str = "def f():\n    return helper(1)\ndef g():\n    return 5\ndef helper(a):\n    return a\n";
const TESTS: &[(&str, &str)] = &[("f", "assert f() == int(open('expected').read())"), ("g", "g()")];

#[test]
fn a_verdict_is_reused_only_while_what_it_rests_on_is_unchanged() {
    let project = library(CODE, TESTS);
    project.write("expected", "1");
    let reused = |options: &[&str]| {
        let said = project.mutate(options, UNITTEST).succeeded().stderr;
        said.split_once(" verdict").map_or(0, |it| it.0.rsplit(' ').next().unwrap().parse().unwrap())
    };
    assert_eq!([reused(&[]), reused(&[]), reused(&["--fresh"])], [0, 4, 0]);

    // The mutants of `f` are as they were, but one of them runs code that is not.
    project.write("lib.py", CODE.replace("return a", "return 1"));
    assert_eq!(reused(&[]), 2);
    assert_eq!(project.mutants()[1]["verdict"], "unnoticed");

    project.write("test_lib.py", unit_tests(&[TESTS[0], ("g", "assert g() == 5")]));
    assert_eq!((reused(&[]), &project.mutant("5", "6")["verdict"]), (0, &"killed".into()));
    project.write("expected", "01");
    assert_eq!(reused(&[]), 0);
}

#[test]
fn ranges_and_changes_narrow_the_choice_and_ids_outlast_edits_elsewhere() {
    let project = library(CODE, TESTS);
    let list = |options: &[&str]| project.glasstest(&[&["mutate", "--list"], options].concat()).succeeded().stdout;
    let only = list(&["lib.py:3-4"]);
    assert!(only.starts_with("lib.py:4: number: `5` → `6`  [lib.py::g@") && only.lines().count() == 1, "{only}");
    let (all, sample) = (list(&[]), list(&["--sample", "2"]));
    assert!(sample.lines().count() == 2 && sample.lines().all(|it| all.contains(it)), "{sample}");
    assert_eq!((list(&["--sample", "2"]), list(&["--sample", "99"])), (sample, all));
    project.commit_all();
    assert_eq!(list(&["--since", "HEAD"]), "");
    project.write("lib.py", format!("\n{}", CODE.replace("helper(1)", "helper(7)")));
    assert_eq!(list(&["--since", "HEAD"]).lines().count(), 2);
    assert_eq!(list(&["lib.py:5", "--operators", "all"]).lines().nth(1), only.replace(":4:", ":5:").lines().next());
    for (target, phrase) in
        [("lib.py:9-2", "no range of lines"), ("lib.py:40", "nothing to mutate"), ("nowhere.py", "can't find")]
    {
        let output = project.glasstest(&["mutate", target]);
        assert!(output.status == Some(2) && output.stderr.contains(phrase), "{output:?}");
    }
}
