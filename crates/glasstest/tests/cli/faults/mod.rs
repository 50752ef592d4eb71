//! Kills, full disks, damage, awkward places and company. The earlier results survive, no process is left, the project
//! is unchanged, and a message names the place and the remedy.

mod damage;
mod disk;
mod killing;
mod places;

use std::fs;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::support::{Output, Project, search_path_with, tools};

const GLASSTEST: &str = env!("CARGO_BIN_EXE_glasstest");
const COMMANDS: [&str; 5] = ["cover", "mutate", "generate", "merge", "report"];

/// A function `f`, and a test that takes one of its two branches. The source comes first.
struct Sample {
    files: &'static [(&'static str, &'static str)],
    /// A shell line, which needs to write nothing in the project.
    test: &'static str,
}

const PYTHON: Sample = Sample {
    files: &[
        ("lib.py", "def f(a: int) -> int:\n    return 1 if a > 0 else 0\n"),
        ("tests/t.py", "import lib\nassert lib.f(1) == 1\n"),
    ],
    test: "python -B -m tests.t",
};

struct Scene {
    project: Project,
    sample: Sample,
    /// For every command.
    options: &'static [&'static str],
}

impl Scene {
    fn of(sample: Sample, names: [&str; 2], options: &'static [&'static str]) -> Self {
        let path = search_path_with(&tools().join("python/venv/bin"));
        Self { project: Project::with_names(names, sample.files).with_variable("PATH", path), sample, options }
    }

    fn new() -> Self {
        Self::of(PYTHON, ["project", "cache"], &[])
    }

    /// With results of both kinds, and a copy of them for `merge`.
    fn with_results() -> Self {
        let scene = Self::new();
        ["cover", "mutate"].into_iter().for_each(|it| drop(scene.run(it).succeeded()));
        scene.project.plain(&["cp", "-r", ".glasstest", "../other"]).succeeded();
        scene
    }

    fn command(&self, name: &str) -> Command {
        let arguments: &[&str] = match name {
            "cover" => &["--", "sh", "-c", self.sample.test],
            "mutate" => &["--fresh", "--", "sh", "-c", self.sample.test],
            "generate" => &[self.sample.files[0].0, "--criteria", "branch", "--format", "json"],
            "merge" => &["../other"],
            _ => &["--format", "html"],
        };
        let mut command = self.project.command(GLASSTEST);
        command.args(self.options).arg(name).args(arguments).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn run(&self, name: &str) -> Output {
        output_of(self.command(name).spawn().unwrap())
    }

    #[track_caller]
    fn report(&self) -> Value {
        let output = self.project.glasstest(&[self.options, &["report", "--format", "json"]].concat());
        serde_json::from_str(&output.succeeded().stdout).unwrap()
    }

    /// The coverage, and the verdicts.
    #[track_caller]
    fn results(&self) -> (Value, Vec<Value>) {
        let report = self.report();
        let mutants = report["mutation"]["files"][0]["mutants"].as_array().into_iter().flatten();
        (report["coverage"].clone(), mutants.map(|it| it["verdict"].clone()).collect())
    }

    /// Those that were started in the scene, and are still there.
    fn processes(&self) -> Vec<i32> {
        let mark = format!("XDG_CACHE_HOME={}\0", self.project.cache.display());
        let own = |entry: fs::DirEntry| {
            let environment = fs::read(entry.path().join("environ")).ok()?;
            entry.file_name().to_str()?.parse().ok().filter(|_| String::from_utf8_lossy(&environment).contains(&mark))
        };
        fs::read_dir("/proc").unwrap().flatten().filter_map(own).collect()
    }

    #[track_caller]
    fn assert_no_process_is_left(&self) {
        let is_clear = eventually(|| self.processes().is_empty());
        self.processes().into_iter().for_each(kill);
        assert!(is_clear, "processes were left");
    }
}

fn output_of(child: Child) -> Output {
    child.wait_with_output().unwrap().into()
}

fn kill(process: i32) {
    // SAFETY: `kill` takes no pointers.
    unsafe { libc::kill(process, libc::SIGKILL) };
}

fn eventually(holds: impl Fn() -> bool) -> bool {
    let start = Instant::now();
    while !holds() {
        if start.elapsed() > Duration::from_secs(60) {
            return false;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    true
}

#[test]
fn every_command_can_run_beside_every_other() {
    let scene = Scene::with_results();
    let results = scene.results();
    fs::remove_dir_all(&scene.project.cache).unwrap();
    let running = Vec::from_iter(COMMANDS.iter().chain(&COMMANDS).map(|it| scene.command(it).spawn().unwrap()));
    running.into_iter().for_each(|it| drop(output_of(it).succeeded()));
    assert_eq!(scene.results(), results);
    scene.assert_no_process_is_left();
}
