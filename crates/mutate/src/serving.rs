//! The worker for compiled languages: a process of glasstest's own, which starts their test programs without the build tool.

use std::collections::HashMap;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::process::{ChildStdin, ChildStdout};

use anyhow::{Context, Result};
use glasstest_model::{Launch, Manner, TestProgram};
use glasstest_runner::background::{self, Background};
use glasstest_runner::files;
use glasstest_runner::lane::{self, Lane, outcome};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::stage::Stage;

/// As in `glasstest hook programs`.
pub const HOOK: &str = "programs";
/// A resident program's answer begins with this. Anything else on its output is a test's.
const ANSWER: &str = "glasstest-done ";
/// As a request's status, says that only the whole command can tell.
const UNCLEAR: i32 = -1;

/// Leaves the programs where the worker finds them, and gives the way to start it.
pub fn launch(stage: &Stage, programs: &[TestProgram]) -> Result<Launch> {
    files::write_atomically(&stage.folder.path().join(HOOK), &rmp_serde::to_vec(programs)?)?;
    let glasstest = std::env::current_exe().context("can't find glasstest's own file")?;
    Ok(Launch { command: vec![glasstest.into(), "hook".into(), HOOK.into()], ..stage.launch.clone() })
}

#[derive(Deserialize)]
struct Request {
    tests: Vec<String>,
    bail: bool,
    apart: bool,
}

struct Server {
    lane: Lane,
    socket: UnixStream,
    /// By the position of their program.
    residents: HashMap<usize, Resident>,
}

struct Resident {
    process: Background,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

/// A test's name, and its word.
type Test = (String, String);

pub fn serve() -> Result<i32> {
    let socket = UnixStream::connect(std::env::var_os(lane::WORKER_VARIABLE).context("no worker was asked for")?)?;
    // SAFETY: no other thread is at work.
    unsafe { std::env::remove_var(lane::WORKER_VARIABLE) };
    let mut lane = Lane::inherited()?;
    lane.make_own()?;
    let mut programs: Vec<TestProgram> = rmp_serde::from_slice(&fs::read(lane.run_folder().join(HOOK))?)?;
    for program in &mut programs {
        let is_listed = !matches!(program.manner, Manner::Whole { .. });
        program.launch.set(lane::SERVED_VARIABLE, if is_listed { lane::LISTED } else { "whole" });
        program.launch.set(lane::LANE_VARIABLE, lane.path());
    }
    let mut holders: HashMap<&str, Vec<(usize, &Test)>> = HashMap::new();
    for (index, program) in programs.iter().enumerate() {
        program.tests.iter().for_each(|test| holders.entry(&test.0).or_default().push((index, test)));
    }

    let groups: Vec<Vec<_>> = programs.iter().map(|it| it.tests.iter().map(|it| &it.0).collect()).collect();
    let stops = programs.iter().any(|it| it.manner == Manner::Resident);
    let mut server = Server { lane, socket: socket.try_clone()?, residents: HashMap::new() };
    server.say(json!({"ready": {"groups": groups, "forks": true, "reloads": true, "stops": stops}}));
    for line in BufReader::new(socket).lines() {
        let request: Request = serde_json::from_str(&line?)?;
        let mut batches: Vec<(usize, Vec<&Test>)> = Vec::new();
        for &(index, test) in request.tests.iter().filter_map(|it| holders.get(it.as_str())).flatten() {
            match batches.iter_mut().rfind(|it| it.0 == index && !request.apart) {
                Some(batch) => batch.1.push(test),
                None => batches.push((index, vec![test])),
            }
        }
        let mut status = 0;
        for (index, tests) in batches {
            let own = server.run(index, &programs[index], &tests, &request)?;
            status = if own == 0 { status } else { own };
            if status != 0 && request.bail {
                break;
            }
        }
        server.say(json!({"done": status}));
    }
    Ok(0)
}

impl Server {
    /// If glasstest has gone, reading the next request shows that.
    fn say(&self, message: Value) {
        (&self.socket).write_all(format!("{message}\n").as_bytes()).ok();
    }

    /// A test that runs apart is credited with its set-up too.
    fn run(&mut self, index: usize, program: &TestProgram, tests: &[&Test], request: &Request) -> Result<i32> {
        let is_whole = matches!(program.manner, Manner::Whole { .. });
        let enclosing = tests.first().filter(|_| is_whole || request.apart).map(|it| it.0.as_bytes());
        enclosing.into_iter().try_for_each(|name| self.lane.begin_test(name))?;
        let words = tests.iter().map(|it| format!("\t{}", it.1));
        let line = format!("{}{}\n", if request.bail { "bail" } else { "all" }, String::from_iter(words));
        let run = |input| background::run_to_end(&program.launch, input, |id| self.say(json!({"process": id})));
        let status = match program.manner {
            Manner::Whole { succeeds } => run("").map_or(UNCLEAR, |it| i32::from((it == 0) != succeeds)),
            Manner::Once => run(&line).unwrap_or(UNCLEAR),
            Manner::Resident => self.ask(index, program, tests, &line)?,
        };
        // Of a test's outcomes the worst counts.
        let success = if is_whole { outcome::PASSED } else { outcome::SKIPPED };
        let ending = if status > 0 {
            outcome::FAILED
        } else if status == 0 {
            success
        } else {
            outcome::SKIPPED
        };
        enclosing.into_iter().try_for_each(|name| self.lane.end_test(name, ending))?;
        Ok(status)
    }

    fn ask(&mut self, index: usize, program: &TestProgram, tests: &[&Test], line: &str) -> Result<i32> {
        let start = || {
            let (process, input, output) = Background::piped(&program.launch, false)?;
            anyhow::Ok(Resident { process, input, output: BufReader::new(output) })
        };
        let mut resident = self.residents.remove(&index).map_or_else(start, Ok)?;
        self.say(json!({"process": resident.process.id()}));
        resident.input.write_all(line.as_bytes()).ok();
        let lines = (&mut resident.output).split(b'\n').map_while(Result::ok);
        let answer = lines.map(|it| String::from_utf8_lossy(&it).into_owned()).find(|it| it.starts_with(ANSWER));
        let words: Vec<&str> = answer.iter().flat_map(|it| it.split(' ').skip(1)).collect();
        let [status, goes_on, ref failed_outside @ ..] = words[..] else {
            // A build tool takes even a clean exit for a failure, but the program's own `main` may not.
            return Ok(Some(resident.process.wait()?).filter(|&it| it != 0).unwrap_or(UNCLEAR));
        };
        for (name, _) in tests.iter().filter(|it| failed_outside.contains(&it.1.as_str())) {
            self.lane
                .begin_test(name.as_bytes())
                .and_then(|()| self.lane.end_test(name.as_bytes(), outcome::FAILED))?;
        }
        self.residents.extend((goes_on == "stays").then_some((index, resident)));
        Ok(status.parse().unwrap_or(UNCLEAR))
    }
}
