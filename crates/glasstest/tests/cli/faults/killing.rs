//! SIGKILL, of glasstest and of the tests.

use std::time::Instant;

use super::{COMMANDS, PYTHON, Sample, Scene, eventually, kill, output_of};
use crate::support::assert_fails;

#[test]
fn what_the_tests_started_ends_when_glasstest_is_killed() {
    // One leaves the session and is deaf to SIGTERM, and the other has no environment.
    let test = r#"setsid sh -c 'trap "" TERM; env -i "XDG_CACHE_HOME=$XDG_CACHE_HOME" sleep 300 &
                  touch "$XDG_CACHE_HOME/began"; sleep 300' & wait"#;
    for name in ["cover", "mutate"] {
        let scene = Scene::of(Sample { test, ..PYTHON }, ["project", "cache"], &[]);
        let mut glasstest = scene.command(name).spawn().unwrap();
        assert!(eventually(|| scene.project.cache.join("began").exists()));
        glasstest.kill().and_then(|()| glasstest.wait()).unwrap();
        scene.assert_no_process_is_left();
    }
}

#[test]
fn a_daemon_outlives_a_run_that_ends_by_itself() {
    let test = "python -B -m tests.t; sleep 300 > /dev/null 2>&1 &";
    let scene = Scene::of(Sample { test, ..PYTHON }, ["project", "cache"], &[]);
    scene.run("cover").succeeded();
    assert!(eventually(|| scene.processes().len() == 1));
    scene.processes().into_iter().for_each(kill);
}

#[test]
fn a_kill_at_any_moment_does_no_harm() {
    let (scene, mut random) = (Scene::with_results(), glasstest_fuzz::random());
    let (results, files) = (scene.results(), scene.project.snapshot());
    for name in COMMANDS {
        let start = Instant::now();
        scene.run(name).succeeded();
        let length = start.elapsed();
        for round in 0..glasstest_fuzz::rounds(2) {
            let glasstest = scene.command(name).spawn().unwrap();
            std::thread::sleep(length.mul_f64(random.f64()));
            let is_victim = |process: &i32| (*process == glasstest.id() as i32) == (round % 2 == 0);
            scene.processes().into_iter().filter(is_victim).for_each(kill);
            let output = output_of(glasstest);
            assert_ne!(output.status, Some(101), "{}", output.stderr);
            scene.assert_no_process_is_left();
            // When its tests are killed, `cover` stores what they had reached. `mutate` stores verdicts as they come.
            let now = scene.results();
            assert!(now.0 == results.0 || name == "cover" && round % 2 == 1, "{name}");
            assert!(now.1 == results.1 || name == "mutate", "{name}");
            scene.run(name).succeeded();
            assert_eq!(scene.results(), results, "{name}");
        }
    }
    assert!(scene.project.snapshot() == files);
}

#[test]
fn tests_that_are_killed_before_they_reach_the_source_replace_no_results() {
    let mut scene = Scene::new();
    scene.run("cover").succeeded();
    let results = scene.results();
    scene.sample.test = "kill -9 $$";
    assert_fails(scene.run("cover"), 137, &["the earlier results have been kept"]);
    assert_eq!(scene.results(), results);
}
