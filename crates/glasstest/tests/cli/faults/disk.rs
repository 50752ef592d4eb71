//! No room to write.

use std::os::unix::process::CommandExt;

use super::{COMMANDS, GLASSTEST, Scene, output_of};
use crate::support::{assert_fails, assert_says};

#[test]
fn a_write_that_fails_is_named_and_changes_no_result() {
    let (scene, mut random) = (Scene::with_results(), glasstest_fuzz::random());
    let (results, folder) = (scene.results(), scene.project.root.parent().unwrap().to_str().unwrap());
    for name in COMMANDS.repeat(glasstest_fuzz::rounds(1) as usize) {
        let (mut command, bytes) = (scene.command(name), random.u64(..4096));
        let limit = libc::rlimit { rlim_cur: bytes, rlim_max: bytes };
        // SAFETY: `setrlimit` is safe between fork and exec, and the limit outlives the call.
        unsafe { command.pre_exec(move || Ok(_ = libc::setrlimit(libc::RLIMIT_FSIZE, &limit))) };
        let output = output_of(command.spawn().unwrap());
        assert!([folder, ".glasstest"].iter().any(|it| output.stderr.contains(it)), "{}", output.stderr);
        assert!(["ulimit -f", "free some space"].iter().any(|it| output.stderr.contains(it)), "{}", output.stderr);
        assert_eq!((output.status, scene.results()), (Some(2), results.clone()), "{name}");
        scene.assert_no_process_is_left();
    }
    scene.run("report").succeeded();
}

/// The cache is on a small file system that only this command sees, which its tests then fill.
#[test]
fn tests_that_die_of_a_full_cache_replace_no_results() {
    let scene = Scene::with_results();
    let results = scene.results();
    for name in ["cover", "mutate"] {
        let mounting = r#"mount -t tmpfs -o size=8m none "$XDG_CACHE_HOME" && exec "$@""#;
        let test = format!(r#"cat /dev/zero > "$XDG_CACHE_HOME/filler"; {}"#, scene.sample.test);
        let command = ["unshare", "-rm", "sh", "-c", mounting, "sh", GLASSTEST, name, "--", "sh", "-c", &test];
        let output = scene.project.plain(&command);
        assert_says(&output.stderr, &[scene.project.cache.to_str().unwrap()]);
        assert_fails(output, 2, &["is full; free some space, or set XDG_CACHE_HOME"]);
        assert_eq!(scene.results(), results);
    }
}
