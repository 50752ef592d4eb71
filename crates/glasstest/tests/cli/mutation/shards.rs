//! `mutate --shard`, and merging its results.

use serde_json::Value;

use super::{UNITTEST, library};
use crate::support::{Project, assert_fails, assert_says};

const CODE: &str = "def sign(a):\n    if a < 0:\n        return -1\n    return 1 if a > 0 else 0\n\n\
    def total(items):\n    return sum(items) + 0\n\ndef unused():\n    return 'x' * 2\n";
const TESTS: &[(&str, &str)] = &[("sign", "assert sign(-5) == -1 and sign(5) == 1"), ("total", "total([1])")];

fn store_of(project: &Project) -> String {
    project.root.join(".glasstest").to_str().unwrap().to_string()
}

fn verdicts(project: &Project) -> Vec<[Value; 3]> {
    project.mutants().iter().map(|it| ["id", "original", "verdict"].map(|field| it[field].clone())).collect()
}

#[test]
fn shards_from_other_checkouts_merge_to_the_verdicts_of_one_run() {
    let whole = library(CODE, TESTS);
    whole.mutate(&[], UNITTEST).succeeded();
    let expected = verdicts(&whole);
    let shards = [
        (library(CODE, TESTS), "1/3"),
        (library(&CODE.replace('\n', "\r\n"), TESTS), "2/3"),
        (library(CODE, TESTS).with_variable("CI_NODE_INDEX", "3").with_variable("CI_NODE_TOTAL", "3"), "auto"),
    ];
    for (project, place) in &shards {
        assert_says(&project.mutate(&["--shard", place], UNITTEST).succeeded().stderr, &["only the mutants of shard"]);
        assert!(project.mutants().len().abs_diff(expected.len() / 3) <= 1);
    }
    let [first, second, third] = [0, 1, 2].map(|it| store_of(&shards[it].0));
    assert_fails(whole.glasstest(&["merge", &first, &third, &third]), 2, &["shard 2/3 is missing"]);
    assert_fails(whole.glasstest(&["merge", &second]), 2, &["shards 1/3, 3/3 are missing"]);
    assert_eq!(verdicts(&whole), expected);

    let joined = library(CODE, TESTS);
    let said = joined.glasstest(&["merge", &third, &first, &second, &first]).succeeded().stderr;
    assert!(!said.contains("warning"), "{said}");
    assert_eq!(verdicts(&joined), expected);
    assert_fails(joined.glasstest(&["merge", ".glasstest", "--fail-under", "mutation=100"]), 1, &["failed"]);

    let other = &shards[1].0;
    other.mutate(&["--shard", "2/3", "--operators", "number"], UNITTEST).succeeded();
    assert_fails(joined.glasstest(&["merge", &first, &second, &third]), 2, &["shards of different runs"]);
    other.write("lib.py", CODE.replace("* 2", "* 3"));
    other.mutate(&["--shard", "2/3"], UNITTEST).succeeded();
    assert_fails(joined.glasstest(&["merge", &first, &second, &third]), 2, &["different source", "lib.py"]);
    assert_fails(joined.mutate(&["--shard", "0/3"], UNITTEST), 2, &["count from 1"]);
}

#[test]
fn a_mutant_is_detected_if_any_test_job_detected_it() {
    let project = library(CODE, TESTS);
    for name in ["total", "sign"] {
        project.mutate(&["--store", &format!(".glasstest/{name}")], &[UNITTEST, &["-k", name]].concat()).succeeded();
    }
    project.mutate(&[], UNITTEST).succeeded();
    let expected = verdicts(&project);
    project.glasstest(&["merge", ".glasstest/total"]).succeeded();
    assert_ne!(verdicts(&project), expected);
    project.glasstest(&["merge", ".glasstest/total", ".glasstest/sign"]).succeeded();
    assert_eq!(verdicts(&project), expected);
}

#[test]
fn a_shard_that_was_killed_is_refused_until_it_has_resumed() {
    // One of the last mutants kills glasstest, once.
    let code = format!("{CODE}\ndef last():\n    return [7, 7]\n");
    let fatal = "assert last() == [7, 7] or os.system(os.environ['ONCE']) == 99";
    let project = library(&code, &[TESTS[0], TESTS[1], ("last", fatal)]);
    let [pid, done] = ["pid", "done"].map(|it| project.cache.with_file_name(it).display().to_string());
    let project = project.with_variable("ONCE", format!("mkdir {done} 2>&- && sleep 1 && kill -9 $(cat {pid})"));
    let line = format!("echo $$ > {pid}; exec \"$0\" mutate -j1 --shard 1/1 -- python -m unittest");
    assert_eq!(project.plain(&["sh", "-c", &line, env!("CARGO_BIN_EXE_glasstest")]).status, None);
    assert_fails(project.glasstest(&["merge", ".glasstest"]), 2, &["shard 1/1 in .glasstest is unfinished"]);
    assert_says(&project.mutate(&["--shard", "1/1"], UNITTEST).succeeded().stderr, &[" reused"]);
    project.glasstest(&["merge", ".glasstest"]).succeeded();
}
