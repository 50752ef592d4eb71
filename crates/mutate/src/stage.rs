//! One build, ready to run in one sandbox.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File, OpenOptions};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use glasstest_model::{Flag, Language, Launch, Module, Placement, Plan, Session, Skip, Source, UnitKey};
use glasstest_runner::lane;
use glasstest_runner::run_folder::RunFolder;
use glasstest_runner::sandbox::Sandbox;
use rayon::prelude::*;

use crate::Job;
use crate::inventory::{Build, Layout};
use crate::reuse::hash_of;

pub struct Stage {
    pub launch: Launch,
    pub layout: Layout,
    pub folder: RunFolder,
    pub lane: PathBuf,
    flags: File,
}

impl Stage {
    /// `home` is the sandbox's own folder in the cache.
    pub fn set(job: &Job, sandbox: &Sandbox, home: &Path, build: Build) -> Result<Self> {
        let (folder, layout) = (RunFolder::create(&job.cache)?, Layout::of(job.inventory, build));
        let marks = [
            Some(lane::MUTATION_FILE),
            (build == Build::Switched).then_some(lane::SWITCHED_FILE),
            job.unstable_names.get().map(|()| lane::UNSTABLE_NAMES_FILE),
        ];
        marks.into_iter().flatten().try_for_each(|name| fs::write(folder.path().join(name), ""))?;
        // Units are placed in the layout's order, so that flags mean the same in every sandbox.
        folder.place(UnitKey(0), Layout::RESERVED, 1)?;
        let key = |file: &crate::inventory::File| {
            file.plan(build)
                .map(|plan| UnitKey(hash_of((&job.build, &file.source.path, &file.source.text, plan_hash(plan)))))
        };
        let keys: Vec<_> = job.inventory.files.par_iter().map(key).collect();
        for (file, key) in job.inventory.files.iter().zip(&keys) {
            file.plan(build).zip(*key).map(|(plan, key)| folder.place(key, plan.flags, 1)).transpose()?;
        }

        let redirected =
            std::env::vars_os().map(|(name, value)| (name, sandbox.redirect(&value), value)).filter(|it| it.1 != it.2);
        let environment: BTreeMap<OsString, OsString> = redirected.map(|it| (it.0, it.1)).collect();
        let command = job.command.iter().map(|word| sandbox.redirect(word)).collect();
        let (mut launch, lane) = (Launch { command, folder: sandbox.root().into(), environment }, folder.first_lane()?);
        launch.set(lane::LANE_VARIABLE, &lane);
        launch.set(lane::ORIGINAL_VARIABLE, &job.project.root);
        launch.set(lane::COPY_VARIABLE, sandbox.root());
        launch.set("PWD", sandbox.root());
        // Tests that run at once must not meet in a temporary file.
        launch.set("TMPDIR", job.temporary_folder(home)?);
        let units = folder.units()?;
        for &language in job.project.languages {
            let own = job
                .inventory
                .files
                .iter()
                .filter(|it| it.language.name() == language.name() && it.plan(build).is_some());
            let (sources, cache) =
                (own.map(|it| it.source.path.clone()).collect::<Vec<_>>(), home.join(language.name()));
            if !sources.is_empty() {
                fs::create_dir_all(&cache).with_context(|| format!("can't make {}", cache.display()))?;
                let session = PlannedSession {
                    job,
                    build,
                    root: sandbox.root(),
                    cache,
                    folder: &folder,
                    sources,
                    keys: &keys,
                    units: &units,
                };
                Language::prepare(language, &session, &mut launch)?;
            }
        }
        for (path, skips) in folder.notes().skipped {
            if job.inventory.find(&path).is_some_and(|it| !job.inventory.files[it].candidates.is_empty()) {
                bail!("{path}:{}: {}; leave it out with `exclude` in glasstest.toml", skips[0].line, skips[0].reason);
            }
        }
        let flags = OpenOptions::new().read(true).write(true).open(&lane)?;
        Ok(Self { launch, layout, folder, lane, flags })
    }

    /// Empties the lane, which turns every mutant off.
    pub fn clear(&self) -> Result<()> {
        File::create(self.lane.with_extension(lane::LOG_EXTENSION))?;
        Ok(self.flags.write_all_at(&vec![0; self.layout.extent() as usize], 0)?)
    }

    pub fn write_flag(&self, file: usize, flag: Flag, value: u8) -> Result<()> {
        Ok(self.flags.write_all_at(&[value], self.layout.locate(file, flag).into())?)
    }

    /// Since the last test began or ended.
    pub fn rounds(&self) -> Result<u64> {
        let mut count = [0; 4];
        self.flags.read_exact_at(&mut count, 0)?;
        Ok(u32::from_ne_bytes(count).into())
    }

    pub fn raised_flags(&self) -> Result<Vec<u32>> {
        let mut flags = vec![0; self.layout.extent() as usize];
        self.flags.read_exact_at(&mut flags, 0)?;
        Ok(glasstest_runner::recording::raised_in(&flags).collect())
    }
}

fn plan_hash(plan: &Plan) -> u64 {
    let of_function = |it: &glasstest_model::FunctionPlan| hash_of((BTreeMap::from_iter(&it.probes), &it.wrappings));
    hash_of(plan.functions.iter().map(of_function).collect::<Vec<_>>())
}

/// Hands a language the plans that have been made already.
struct PlannedSession<'s> {
    job: &'s Job<'s>,
    build: Build,
    root: &'s Path,
    cache: PathBuf,
    folder: &'s RunFolder,
    sources: Vec<String>,
    /// Parallel to the inventory's files.
    keys: &'s [Option<UnitKey>],
    units: &'s BTreeMap<UnitKey, Placement>,
}

impl Session for PlannedSession<'_> {
    fn project(&self) -> &Path {
        self.root
    }

    fn original(&self) -> &Path {
        &self.job.project.root
    }

    fn cache(&self) -> &Path {
        &self.cache
    }

    fn run_folder(&self) -> &Path {
        self.folder.path()
    }

    fn sources(&self) -> &[String] {
        &self.sources
    }

    fn read(&self, path: &str) -> Option<Source> {
        Some(self.job.inventory.files[self.job.inventory.find(path)?].source.clone())
    }

    fn key(&self, source: &Source, _variant: &[u8]) -> UnitKey {
        self.job.inventory.find(&source.path).and_then(|it| self.keys[it]).unwrap_or(UnitKey(0))
    }

    fn plan(&self, _key: UnitKey, source: &Source, _module: &Module) -> Result<Plan> {
        let plan = self.job.inventory.find(&source.path).and_then(|it| self.job.inventory.files[it].plan(self.build));
        plan.cloned().with_context(|| format!("{} was not planned", source.path))
    }

    fn register(&self, key: UnitKey, _alignment: u32) -> Result<Option<Placement>> {
        Ok(self.units.get(&key).copied())
    }

    fn skip(&self, path: &str, skip: Skip) {
        self.folder.skip(path, &skip).ok();
    }

    fn warn(&self, message: &str) {
        self.folder.warn(message).ok();
    }

    fn for_each_source(&self, job: &(dyn Fn(Source) -> Result<()> + Sync)) -> Result<()> {
        self.sources.par_iter().filter_map(|path| self.read(path)).try_for_each(job)
    }
}
