//! Judges a mutant that no switch can show, by putting it in its file and running the build and the tests.

use anyhow::{Context, Result};
use glasstest_model::{Source, stray_bytes};
use glasstest_mutants::builds;
use glasstest_runner::background::Background;
use glasstest_runner::sandbox::Sandbox;

use crate::inventory::Build;
use crate::stage::{Stage, Venue};
use crate::station::Subject;
use crate::trial::{self, Ending, Rules, Runner, Trial};
use crate::{Job, building, session};

/// A sandbox for such builds, beside a station's own.
pub struct Yard<'j> {
    job: &'j Job<'j>,
    name: String,
    sandbox: Sandbox<'j>,
}

impl<'j> Yard<'j> {
    pub fn open(job: &'j Job<'j>, station: &str) -> Result<Self> {
        let name = format!("{station}-own");
        Ok(Self { job, sandbox: Sandbox::create(&job.contents, &job.home(&name).join("copy"))?, name })
    }

    /// Also gives the flags that were raised. None if the mutant doesn't compile, or the command doesn't build it.
    pub fn try_out(&mut self, (index, candidate): Subject, rules: Rules) -> Result<Option<(Trial, Vec<u32>)>> {
        let (job, file, mutant) = (self.job, &self.job.inventory.files[index], &candidate.mutant);
        let mut source: Source = file.source.clone();
        source.text.replace_range(mutant.span.start as usize..mutant.span.end as usize, &mutant.replacement);
        let Ok(module) = file.language.lower(&source) else { return Ok(None) };
        let plan = builds::common(&module);
        let key = job.unit(&source, &plan);
        session::shelve(&job.shared_folder(), key, &source.text, &plan)?;

        building::start_afresh(job, &mut self.sandbox)?;
        let path = self.sandbox.root().join(&source.path);
        std::fs::remove_file(&path).ok();
        std::fs::write(&path, stray_bytes::encode(&source.text))
            .with_context(|| format!("can't write {}", path.display()))?;
        let (sandbox, home) = (&self.sandbox, &job.home(&self.name));
        let venue = Venue { sandbox, home, builder: &self.name, is_built: false, planted: Some((index, key)) };
        let stage = Stage::set(job, venue, Build::Switched)?;
        let run = |launch| trial::watch(job, &stage, Runner::Cold(&mut Background::start(launch, None)?), Some(rules));
        let succeeded = |trial: &Trial| trial.ending == Ending::Finished { status: 0 };
        let trial = match stage.building.as_ref().map(run).transpose()? {
            Some(trial) if !succeeded(&trial) => trial,
            _ => run(&stage.launch)?,
        };
        file.language.finish(&stage.session(file.language)?)?;
        let raised = stage.raised_flags()?;
        // One that is behind a switch too is known to compile.
        let has_not_compiled = candidate.needs_own_build && raised.is_empty() && !succeeded(&trial);
        let was_passed_over =
            stage.folder.notes().skipped.get(&source.path).into_iter().flatten().any(|it| it.is_of_file());
        Ok((!has_not_compiled && !was_passed_over).then_some((trial, raised)))
    }
}
