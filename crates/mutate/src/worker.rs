//! A test runner that has started once, and runs the tests that it is asked for. docs/architecture.md gives the protocol.

use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::time::Duration;

use anyhow::{Context, Result};
use glasstest_model::Launch;
use glasstest_runner::background::Background;
use glasstest_runner::lane;
use serde::{Deserialize, Serialize};

use crate::Job;
use crate::stage::Stage;
use crate::trial::POLL;

/// What a worker says when it is ready.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Offer {
    /// The tests in their usual order, grouped by the state that they share.
    pub groups: Vec<Vec<String>>,
    /// Whether the source is loaded once, and each request runs in a fork. Otherwise each request loads it afresh.
    pub forks: bool,
    /// Whether one that forks can also load the source afresh, on request.
    pub reloads: bool,
    /// Whether it is all of the command, and can carry on to the command's end on request.
    pub finishes: bool,
    /// Whether it lists no tests, and each request is for one of the groups that the clean run showed.
    pub by_group: bool,
    /// Whether a request ends by itself once the lane's flag for stopping is raised.
    pub stops: bool,
    /// The runner's own process.
    pub runner: u32,
    /// Whether the command goes on to something that may fail because of a mutant. The rehearsal finds that out.
    #[serde(skip)]
    pub has_sequel: bool,
}

#[derive(Default, Serialize)]
pub struct Request<'r> {
    pub group: Option<&'r str>,
    /// None for all of the group.
    pub tests: Option<&'r [&'r str]>,
    /// Those of the group that are to be left out.
    pub without: &'r [&'r str],
    /// Whether to stop at the first failure.
    pub bail: bool,
    /// Whether each test is to run in a fork of its own.
    pub apart: bool,
    /// Whether the source must be loaded afresh.
    pub reload: bool,
    /// Whether to run any test that was not offered too, and then end as the command would.
    pub finish: bool,
}

/// Some tests for a worker to run, in order.
#[derive(Clone, Copy, Hash)]
pub struct Round<'r> {
    pub tests: &'r [&'r str],
    /// Whether the mutant must be on while the source loads.
    pub reload: bool,
    /// Whether it stands for the whole command.
    pub finish: bool,
    pub part: Option<Part>,
}

/// The group that a round is for.
#[derive(Clone, Copy, Hash)]
pub struct Part {
    /// Its position in the baseline.
    pub group: usize,
    /// Whether tests that the clean run didn't have are to run too.
    pub is_whole: bool,
}

impl<'r> Round<'r> {
    pub fn of(tests: &'r [&'r str]) -> Self {
        Self { tests, reload: false, finish: false, part: None }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Message {
    Ready(Offer),
    /// The process that runs the request, if it can be killed without the worker.
    Process(u32),
    /// A test found something taken, such as a port, which another station's may have.
    Crowded,
    /// As a command's status; negative if the worker can't do what was asked.
    Done(i32),
}

pub struct Worker {
    pub process: Background,
    pub offer: Offer,
    channel: Channel,
    pub serving: Option<u32>,
    /// During the latest request.
    pub was_crowded: bool,
    /// Whether it has died, or must.
    pub is_spent: bool,
    /// Holds the socket, and any that the worker makes for its own processes.
    _folder: tempfile::TempDir,
}

impl Worker {
    /// None if the command ends, or begins a test, without offering to serve.
    pub fn start(job: &Job, stage: &Stage, mut launch: Launch) -> Result<Option<Self>> {
        // A socket's path must be short.
        let folder =
            tempfile::Builder::new().prefix("glasstest").tempdir_in("/tmp").context("can't make a folder in /tmp")?;
        let socket = folder.path().join("worker");
        let listener = UnixListener::bind(&socket)?;
        listener.set_nonblocking(true)?;
        launch.set(lane::WORKER_VARIABLE, socket);
        stage.clear()?;
        let (mut process, mut log) =
            (Background::start(&launch, None)?, glasstest_runner::log::Log::of_lane(&stage.lane));
        let stream = loop {
            job.check_interruption()?;
            match listener.accept() {
                Ok((stream, _)) => break stream,
                Err(_) if process.status()?.is_some() || log.next_record().is_some() => return Ok(None),
                Err(_) => std::thread::sleep(POLL),
            }
        };
        stream.set_nonblocking(false)?;
        stream.set_read_timeout(Some(POLL))?;
        let mut channel = Channel { stream: BufReader::new(stream), line: Vec::new() };
        loop {
            job.check_interruption()?;
            match channel.receive() {
                Ok(None) => {}
                Ok(Some(Message::Ready(offer))) => {
                    return Ok(Some(Self {
                        process,
                        offer,
                        channel,
                        serving: None,
                        was_crowded: false,
                        is_spent: false,
                        _folder: folder,
                    }));
                }
                _ => return Ok(None),
            }
        }
    }

    pub fn ask(&mut self, request: &Request) -> Result<()> {
        let line = serde_json::to_string(request)? + "\n";
        self.is_spent |= self.channel.stream.get_mut().write_all(line.as_bytes()).is_err();
        (self.serving, self.was_crowded) = (None, false);
        Ok(())
    }

    /// Waits a moment for the request's status.
    pub fn status(&mut self) -> Option<i32> {
        match self.channel.receive() {
            Ok(Some(Message::Done(status))) => Some(status),
            Ok(Some(Message::Process(id))) => self.serving.replace(id).and(None),
            Ok(Some(Message::Crowded)) => {
                self.was_crowded = true;
                None
            }
            Ok(_) => None,
            Err(_) => {
                self.is_spent = true;
                Some(-1)
            }
        }
    }

    /// Has the runner end as if its tests had passed.
    pub fn dismiss(&mut self) {
        self.channel.stream.get_ref().shutdown(std::net::Shutdown::Both).ok();
        self.is_spent = true;
    }

    /// Ends the request at once.
    pub fn abandon(&mut self, stage: &Stage) {
        if self.offer.stops && stage.ask_to_stop().is_ok() && self.ends_within(Duration::from_millis(300)) {
            return;
        }
        let Some(id) = self.serving else { return self.is_spent = true };
        self.process.kill_member(id);
        self.is_spent |= !self.ends_within(Duration::from_secs(5));
    }

    fn ends_within(&mut self, time: Duration) -> bool {
        (0..time.div_duration_f32(POLL) as usize).any(|_| self.status().is_some())
    }
}

struct Channel {
    stream: BufReader<UnixStream>,
    /// As much of the next message as has come.
    line: Vec<u8>,
}

impl Channel {
    /// None if there is no message yet.
    fn receive(&mut self) -> Result<Option<Message>> {
        match self.stream.read_until(b'\n', &mut self.line) {
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => Ok(None),
            Err(error) => Err(error.into()),
            Ok(_) => Ok(Some(serde_json::from_slice(&std::mem::take(&mut self.line))?)),
        }
    }
}
