//! The stations, each on a thread of its own.

use std::sync::mpsc::{self, Sender};
use std::thread::Scope;

use anyhow::{Context, Result};

use crate::Job;
use crate::baseline::Baseline;
use crate::station::Station;

type Task<'j> = Box<dyn FnOnce(&mut Result<Station<'j>>) + Send + 'j>;

/// A process is told to stop when the thread that started it ends, so each station keeps its thread.
pub struct Crew<'j> {
    members: Vec<Sender<Task<'j>>>,
}

impl<'j> Crew<'j> {
    pub fn gather(threads: &'j Scope<'j, '_>, job: &'j Job<'j>, size: usize) -> Self {
        let member = |number| {
            let (sender, tasks) = mpsc::channel::<Task>();
            threads.spawn(move || {
                let mut station = Station::open(job, number);
                tasks.into_iter().for_each(|task| task(&mut station));
            });
            sender
        };
        Self { members: (0..size).map(member).collect() }
    }

    pub fn size(&self) -> usize {
        self.members.len()
    }

    pub fn judge_one_at_a_time(&mut self, baseline: &mut Baseline, why: &str) {
        if self.size() > 1 {
            self.members.truncate(1);
            baseline.warnings.push(format!("{why}, so mutants were judged one at a time"));
        }
    }

    /// Starts a task at a station. The function that it gives waits for the result.
    pub fn assign<T: Send + 'j, F: FnOnce(&mut Station<'j>) -> Result<T> + Send + 'j>(
        &self,
        member: usize,
        task: F,
    ) -> impl FnOnce() -> Result<T> + use<T, F> {
        let (sender, result) = mpsc::channel();
        let task = move |station: &mut Result<Station<'j>>| {
            sender.send(station.as_mut().map_err(|error| anyhow::anyhow!("{error:#}")).and_then(task)).ok();
        };
        self.members[member % self.size()].send(Box::new(task)).ok();
        move || result.recv().context("a station has stopped")?
    }
}
