//! Mutants and tests that misbehave.

use std::process::Stdio;

use super::{UNITTEST, library};

const HARMFUL: &str = "\
import os, shutil, time
def count(n):
    while n > 0:
        n -= 1
    return n
def descend(n):
    return descend(n - 1) if n else 0
def guarded(harm):
    if harm == 'delete':
        shutil.rmtree('.', ignore_errors=True)  # pragma: no mutate
    if harm == 'exit':
        os._exit(3)  # pragma: no mutate
    if harm == 'wait':
        time.sleep(1000)  # pragma: no mutate
    if harm == 'eat':
        list(map(bytearray, iter(lambda: 1 << 20, 0)))  # pragma: no mutate
def longer():
    return sum(1 for _ in range(9))
";

#[test]
fn a_harmful_mutant_is_detected_and_harms_nothing_else() {
    let tests = [
        ("count", "count(3)"),
        ("descend", "descend(3)"),
        ("guarded", "guarded(None); open('data')"),
        ("longer", "longer()"),
    ];
    let project = library(HARMFUL, &tests);
    project.write("data", "");
    let before = project.snapshot();
    project.mutate(&["--jobs", "1"], UNITTEST).succeeded();
    assert!(project.snapshot() == before);
    for (original, replacement, verdict) in [
        ("n -= 1", "n += 1", "runaway"),
        ("n - 1", "n + 1", "killed"),
        ("harm == 'delete'", "True", "killed"),
        ("'delete'", "''", "unnoticed"),
        ("harm == 'exit'", "True", "killed"),
        ("harm == 'wait'", "True", "runaway"),
        ("harm == 'eat'", "True", "runaway"),
        ("9", "10", "unnoticed"),
    ] {
        assert_eq!(project.mutant(original, replacement)["verdict"], verdict, "{original}");
    }
}

#[test]
fn tests_that_fail_or_flicker_are_named_and_kill_nothing() {
    let flickers = "f(); c = open(os.environ['COUNT'], 'a'); c.write('.'); assert c.tell() % 2";
    for (test, status, phrase) in
        [("f(); assert False", 2, "fail with no mutant on"), (flickers, 0, "both pass and fail")]
    {
        let project =
            library("def f():\n    return 1\ndef g():\n    return 5\n", &[("bad", test), ("good", "assert g() == 5")]);
        let count = project.root.with_file_name("count");
        let project = project.with_variable("COUNT", count);
        let output = project.mutate(&["--jobs", "1"], UNITTEST);
        assert_eq!(output.status, Some(status), "{}", output.stderr);
        assert!(
            output.stderr.contains(phrase) && output.stderr.contains("test_lib.Tests.test_bad"),
            "{}",
            output.stderr
        );
        assert_eq!(
            [&project.mutant("1", "2")["verdict"], &project.mutant("5", "6")["verdict"]],
            ["unnoticed", "killed"]
        );
    }
}

#[test]
fn a_command_that_fails_or_runs_no_source_is_refused() {
    let project = library("def f():\n    return 1\n", &[]);
    for (command, phrase) in [("echo broken; exit 4", "broken"), ("true", "ran none of the source")] {
        let output = project.mutate(&[], &["sh", "-c", command]);
        assert!(output.status == Some(2) && output.stderr.contains(phrase), "{output:?}");
    }
}

#[test]
fn an_interrupted_run_leaves_no_process_and_resumes() {
    // The second function's mutant says which process it is in, and waits until it is let go.
    let waits = "p = os.environ['PID']; g() == 5 or os.path.exists(p) or (os.symlink(str(os.getpid()), p), __import__('time').sleep(99))";
    let project = library(
        "def f():\n    return 1\ndef g():\n    return 5\n",
        &[("f", "assert f() == 1"), ("g", &waits.replace("exists", "islink"))],
    );
    let link = project.root.with_file_name("pid");
    let project = project.with_variable("PID", &link);
    let mut command = project.command(env!("CARGO_BIN_EXE_glasstest"));
    let mut child = command.args(["mutate", "--jobs", "1", "--"]).args(UNITTEST).stderr(Stdio::null()).spawn().unwrap();
    while !link.is_symlink() {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    // SAFETY: `kill` takes no pointers.
    let kill = |process, signal| unsafe { libc::kill(process, signal) };
    kill(child.id() as i32, libc::SIGTERM);
    assert_eq!(child.wait().unwrap().code(), Some(128 + libc::SIGTERM));
    assert_eq!(kill(link.read_link().unwrap().to_str().unwrap().parse().unwrap(), 0), -1);
    assert_eq!(project.report().0["mutation"]["score"]["pending"], 1);

    assert!(project.mutate(&[], UNITTEST).succeeded().stderr.contains("1 verdict was reused"));
    assert_eq!(project.mutant("5", "6")["verdict"], "unnoticed");
}
