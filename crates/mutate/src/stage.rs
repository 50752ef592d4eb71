//! One build, ready to run in one sandbox.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File, OpenOptions};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use glasstest_model::{Flag, Language, Launch, UnitKey};
use glasstest_runner::lane;
use glasstest_runner::run_folder::RunFolder;
use glasstest_runner::sandbox::Sandbox;

use crate::Job;
use crate::inventory::{Build, Layout};
use crate::session::{self, LanguageSession, Setup};

pub struct Stage {
    /// Of the tests.
    pub launch: Launch,
    /// Of the step that builds them, if that is apart.
    pub building: Option<Launch>,
    pub layout: Layout,
    pub folder: RunFolder,
    pub lane: PathBuf,
    setup: Setup,
    flags: File,
}

/// Where a stage is set.
pub struct Venue<'v> {
    pub sandbox: &'v Sandbox<'v>,
    /// The sandbox's own folder in the cache.
    pub home: &'v Path,
    /// As in [`glasstest_model::Mutating`].
    pub builder: &'v str,
    pub is_built: bool,
    /// A file that has a mutant in its text, by position, with the unit that takes the place of its own.
    pub planted: Option<(usize, UnitKey)>,
}

impl Stage {
    pub fn set(job: &Job, venue: Venue, build: Build) -> Result<Self> {
        let (folder, layout) = (RunFolder::create(&job.cache)?, Layout::of(job.inventory, build));
        let marks = [
            Some(lane::MUTATION_FILE),
            (build == Build::Switched).then_some(lane::SWITCHED_FILE),
            job.unstable_names.get().map(|()| lane::UNSTABLE_NAMES_FILE),
        ];
        marks.into_iter().flatten().try_for_each(|name| fs::write(folder.path().join(name), ""))?;
        // Units are placed in the layout's order, so that flags mean the same in every sandbox.
        folder.place(UnitKey(0), lane::RESERVED as u32, 1)?;
        let mut keys: BTreeMap<String, BTreeMap<_, _>> = BTreeMap::new();
        for (index, file) in job.inventory.files.iter().enumerate() {
            let Some((plan, own)) = file.plan(build).zip(job.key(index, build)) else { continue };
            let key = venue.planted.filter(|it| it.0 == index).map_or(own, |it| it.1);
            folder.place(key, plan.flags, file.flag_alignment())?;
            keys.entry(file.language.name().into()).or_default().insert(file.source.path.clone(), key.0);
        }
        let Venue { sandbox, home, builder, is_built, .. } = venue;
        let (project, original) = (sandbox.root().into(), job.project.root.clone());
        let (shared, builder) = (job.shared_folder(), builder.into());
        let setup =
            Setup { project, original, home: home.into(), shared, build: job.build.clone(), builder, is_built, keys };
        setup.save(&folder)?;

        let (steps, lane) = (job.steps(), folder.first_lane()?);
        let mut launch = launch_in(job, sandbox, &steps.words());
        launch.set(lane::LANE_VARIABLE, &lane);
        // Tests that run at once must not meet in a temporary file.
        launch.set("TMPDIR", job.temporary_folder(home)?);
        for &language in &job.languages {
            language.prepare(
                &LanguageSession::new(&setup, &folder, language, Some((job.inventory, build)))?,
                &mut launch,
            )?;
        }
        let build_words = steps.build.as_ref().map(|it| launch.command.drain(..it.len()).collect());
        let building = build_words.map(|command| Launch { command, ..launch.clone() });
        for (path, skips) in folder.notes().skipped {
            let file = job.inventory.find(&path).map(|it| &job.inventory.files[it]);
            if file.is_some_and(|it| !it.candidates.is_empty() && it.compiled().is_none()) {
                bail!("{path}:{}: {}; leave it out with `exclude` in glasstest.toml", skips[0].line, skips[0].reason);
            }
        }
        let flags = OpenOptions::new().read(true).write(true).open(&lane)?;
        Ok(Self { launch, building, layout, folder, lane, setup, flags })
    }

    /// For a compiled language.
    pub fn session(&self, language: &dyn Language) -> Result<LanguageSession<'_>> {
        LanguageSession::new(&self.setup, &self.folder, language, None)
    }

    pub fn strays(&self) -> Vec<PathBuf> {
        session::strays(&self.folder)
    }

    /// Empties the lane, which turns every mutant off.
    pub fn clear(&self) -> Result<()> {
        File::create(self.lane.with_extension(lane::LOG_EXTENSION))?;
        Ok(self.flags.write_all_at(&vec![0; self.layout.extent() as usize], 0)?)
    }

    pub fn write_flag(&self, file: usize, flag: Flag, value: u8) -> Result<()> {
        Ok(self.flags.write_all_at(&[value], self.layout.locate(file, flag).into())?)
    }

    pub fn ask_to_stop(&self) -> Result<()> {
        Ok(self.flags.write_all_at(&[1], lane::STOP_FLAG as u64)?)
    }

    /// Since the last test began or ended.
    pub fn rounds(&self) -> Result<u64> {
        let mut count = [0; 8];
        self.flags.read_exact_at(&mut count, 0)?;
        Ok(u64::from_le_bytes(count))
    }

    pub fn raised_flags(&self) -> Result<Vec<u32>> {
        let mut flags = vec![0; self.layout.extent() as usize];
        self.flags.read_exact_at(&mut flags, 0)?;
        flags[..lane::RESERVED].fill(0);
        Ok(glasstest_runner::recording::raised_in(&flags).collect())
    }
}

/// Has the command, and every variable that names the project, name the copy.
fn launch_in(job: &Job, sandbox: &Sandbox, command: &[OsString]) -> Launch {
    let redirected = std::env::vars_os().map(|(name, value)| (name, sandbox.redirect(&value), value));
    let environment = redirected.filter(|it| it.1 != it.2).map(|it| (it.0, it.1)).collect();
    let command = command.iter().map(|word| sandbox.redirect(word)).collect();
    let mut launch = Launch { command, folder: sandbox.root().into(), environment };
    launch.set(lane::ORIGINAL_VARIABLE, &job.project.root);
    launch.set(lane::COPY_VARIABLE, sandbox.root());
    launch.set("PWD", sandbox.root());
    launch
}
