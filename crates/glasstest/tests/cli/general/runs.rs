//! How runs begin, end and add up.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use super::{FEES, assert_fails, assert_says, fees, tests_of_fees};
use crate::support::Project;

const GLASSTEST: &str = env!("CARGO_BIN_EXE_glasstest");
const CALL: &str = "require('./src/fees.js').fee(5);";

#[test]
fn a_command_that_fails_or_is_killed_keeps_its_status_and_its_results() {
    for (ending, status) in [("process.exit(7)", 7), ("process.abort()", 134), ("process.kill(process.pid, 9)", 137)] {
        let project = fees();
        let output = project.glasstest(&["cover", "--", "node", "-e", &format!("{CALL} {ending}")]);
        assert_eq!(output.status, Some(status));
        assert_eq!(project.report().figures("fee", "branch"), [1, 2]);
        assert_says(&project.glasstest(&["report"]).stdout, &[&format!("failed with status {status}")]);
    }
}

#[test]
fn input_and_output_pass_through() {
    let project = fees();
    let mut command = project.command(GLASSTEST);
    command.args(["cover", "--quiet", "--", "node", "-e", &format!("{CALL} process.stdin.pipe(process.stdout)")]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(b"\xff\x1b[1m\r\n").unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((&output.stdout[..], &output.stderr[..]), (&b"\xff\x1b[1m\r\n"[..], &b""[..]));
}

#[test]
fn an_interrupted_run_is_kept_and_leaves_no_process() {
    for (signal, to_group) in [(libc::SIGINT, true), (libc::SIGTERM, false)] {
        let project = fees();
        // The worker is in a session of its own, and deaf to the polite signals.
        let worker = "for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => {}); \
                      console.log(process.pid); setInterval(() => {}, 1000)";
        let server =
            format!("{CALL} child_process.spawn('node', ['-e', {worker:?}], {{detached: true, stdio: 'inherit'}})");
        let mut command = project.command(GLASSTEST);
        command
            .args(["cover", "--", "node", "-e", &server])
            .process_group(0)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        // SAFETY: `signal` is safe between fork and exec. A shell has background jobs ignore SIGINT.
        unsafe { command.pre_exec(move || Ok(_ = libc::signal(signal, libc::SIG_DFL))) };
        let mut child = command.spawn().unwrap();
        let worker: i32 =
            BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap().parse().unwrap();
        // SAFETY: `kill` takes no pointers.
        let kill = |process, signal| unsafe { libc::kill(process, signal) };
        kill(child.id() as i32 * if to_group { -1 } else { 1 }, signal);

        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(128 + signal));
        assert_says(&String::from_utf8_lossy(&output.stderr), &["the run was interrupted"]);
        assert_eq!(kill(worker, 0), -1, "the worker is still there");
        let report = project.report();
        assert_eq!((report.figures("fee", "branch"), &report.0["runs"][0]["interrupted"]), ([1, 2], &true.into()));
    }
}

#[test]
fn runs_at_the_same_time_all_count() {
    let project = fees();
    std::thread::scope(|threads| {
        for call in ["fee(5)", "fee(40)", "fee(40, true)", "refund(1)", "refund(99)"] {
            let (project, script) = (&project, format!("require('./src/fees.js').{call}"));
            threads.spawn(move || project.glasstest(&["cover", "--append", "--", "node", "-e", &script]).succeeded());
        }
    });
    let report = project.report();
    assert_eq!([report.figures("fee", "mcdc"), report.figures("refund", "mcdc")], [[2, 2], [1, 1]]);
    assert_eq!(report.tests().len(), 5);
}

#[test]
fn appending_keeps_the_results_of_functions_that_have_not_changed() {
    let project = fees();
    project.write("test/fees.js", tests_of_fees(&[("unit", "fee(5); refund(1)")]));
    project.cover_fees(&[]).succeeded();
    project.write("src/fees.js", format!("// A new line.\n{}", FEES.replace("30", "60")));
    project.write("test/fees.js", tests_of_fees(&[("integration", "fee(40); refund(99)")]));
    assert_says(&project.cover_fees(&["--append"]).succeeded().stderr, &["earlier results were dropped"]);
    let report = project.report();
    assert_eq!([report.figures("fee", "branch"), report.figures("refund", "branch")], [[2, 2], [1, 2]]);
    assert_eq!([report.tests_of("fee").len(), report.tests_of("refund").len()], [2, 1]);

    assert_fails(project.cover_fees(&["--append", "--criteria", "line"]), 2, &["other criteria"]);
    project.cover_fees(&[]).succeeded();
    assert_eq!(project.report().figures("fee", "branch"), [1, 2]);
}

#[test]
fn a_run_that_measures_nothing_says_why() {
    let cover = |project: &Project, command: &str| project.glasstest(&["cover", "--", command]);
    assert_fails(cover(&fees(), "true"), 2, &["nothing was measured", "ran none of the source (src/fees.js)"]);
    assert_fails(cover(&fees(), "false"), 1, &["failed before it ran any of the source"]);
    assert_fails(cover(&fees(), "no-such-runner"), 2, &["can't run `no-such-runner`", "PATH"]);
    assert_fails(cover(&Project::new(&[]), "true"), 2, &["there is no source here"]);
    assert_fails(cover(&Project::new(&[("a.js", "\nlet (")]), "true"), 2, &["all the source was skipped. a.js:2"]);
    assert_fails(fees().glasstest(&["report"]), 2, &["run `glasstest cover` first"]);
}

#[test]
fn a_damaged_store_is_named_and_the_next_run_replaces_it() {
    let project = fees();
    project.cover_fees(&[]).succeeded();
    project.write(".glasstest/results.sqlite", "no database".repeat(100));
    assert_fails(project.glasstest(&["report"]), 2, &["results.sqlite", "run `glasstest cover` again"]);
    project.cover_fees(&[]).succeeded();
    assert_eq!(project.report().figures("fee", "branch"), [2, 2]);
}

#[test]
fn the_store_keeps_out_of_git_and_the_project_can_be_named() {
    let project = fees();
    project.commit_all();
    project.glasstest(&["-C", "src/..", "cover", "--", "node", "test/fees.js"]).succeeded();
    assert_eq!(project.plain(&["git", "status", "--porcelain"]).succeeded().stdout, "");
}
