//! The mutants that are waiting for a verdict.

use std::collections::BTreeSet;
use std::sync::RwLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::Sender;

use anyhow::Result;
use glasstest_store::Finding;

use crate::Job;
use crate::baseline::Baseline;
use crate::inventory::{Build, Layout};
use crate::judge::Judge;
use crate::reuse::Setting;
use crate::station::{Station, Subject};
use crate::worker::Offer;

const LARGEST_BATCH: usize = 16;

pub struct Case<'j> {
    pub subject: Subject<'j>,
    /// The test that detected it in an earlier run.
    pub old_killer: Option<String>,
}

/// One station judges a batch of neighbours in order, so that which test is named doesn't depend on timing.
pub struct Docket<'j> {
    job: &'j Job<'j>,
    baseline: &'j Baseline,
    setting: Setting<'j>,
    offer: Option<Offer>,
    batches: Vec<Vec<Case<'j>>>,
    next_batch: AtomicUsize,
    machine: RwLock<()>,
}

fn batches(cases: Vec<Case>) -> Vec<Vec<Case>> {
    let mut batches: Vec<Vec<Case>> = Vec::new();
    let owner = |case: &Case| (case.subject.0, case.subject.1.function);
    for case in cases {
        match batches.last_mut().filter(|it| it.len() < LARGEST_BATCH && owner(&it[0]) == owner(&case)) {
            Some(batch) => batch.push(case),
            None => batches.push(vec![case]),
        }
    }
    batches
}

impl<'j> Docket<'j> {
    pub fn new(
        job: &'j Job,
        baseline: &'j Baseline,
        setting: Setting<'j>,
        offer: Option<Offer>,
        cases: Vec<Case<'j>>,
    ) -> Self {
        Self {
            job,
            baseline,
            setting,
            offer,
            batches: batches(cases),
            next_batch: AtomicUsize::new(0),
            machine: RwLock::new(()),
        }
    }

    /// Judges batches until there are none left.
    pub fn work_through(&self, station: &mut Station<'j>, findings: &Sender<Finding>) -> Result<()> {
        let Self { job, baseline, .. } = *self;
        let layout = Layout::of(job.inventory, Build::Switched);
        let (offer, machine) = (self.offer.as_ref(), &self.machine);
        let mut judge = Judge {
            job,
            baseline,
            offer,
            station,
            machine,
            killers: Vec::new(),
            proven: BTreeSet::new(),
            useless: BTreeSet::new(),
        };
        while let Some(batch) = self.batches.get(self.next_batch.fetch_add(1, Ordering::Relaxed)) {
            judge.killers.clear();
            for Case { subject, old_killer } in batch {
                old_killer.iter().for_each(|it| judge.prefer(it));
                judge.station.raised.clear();
                let reach = baseline.reach(subject.0, subject.1);
                let judgement = judge.judge(*subject, &reach)?;
                let grounds =
                    self.setting.grounds(&reach, layout.functions(job.inventory, judge.station.raised.iter().copied()));
                findings.send(Finding { id: subject.1.mutant.id.clone(), judgement, grounds })?;
            }
        }
        Ok(())
    }
}
