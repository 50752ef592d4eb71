//! One file's probes in a command of glasstest's own, whose flags are read while it runs.

use std::fs::{self, File, OpenOptions};
use std::os::unix::fs::FileExt;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use glasstest_criteria::{Checklist, Criteria, Hits};
use glasstest_model::Launch;
use glasstest_project::{Project, Sources};
use glasstest_runner::cache::ProjectCache;
use glasstest_runner::run_folder::RunFolder;
use glasstest_runner::{lane, recording};

use crate::session::{LanguageSession, Setup};
use crate::{Method, Progress, unit_cache};

pub struct Probed {
    setup: Setup,
    folder: RunFolder,
    path: String,
    lanes: Vec<File>,
    base: u64,
    flags: Vec<u8>,
}

impl Probed {
    /// Changes `launch`, which runs in a copy of the project, so that the file at `path` is measured. `home` keeps what
    /// is built from one run to the next.
    pub fn prepare(
        project: &Project,
        cache: &ProjectCache,
        home: &Path,
        path: &str,
        criteria: Criteria,
        launch: &mut Launch,
    ) -> Result<Self> {
        let position = project.language_of(path).with_context(|| format!("can't tell what {path} is written in"))?;
        let mut by_language = vec![Vec::new(); project.languages.len()];
        by_language[position].push(path.to_string());
        let (mut setup, folder) =
            (Setup::new(project, home, criteria, Method::Flags, Sources { by_language })?, RunFolder::create(cache)?);
        setup.project = launch.folder.clone();
        setup.save(&folder)?;
        let (language, first_lane) = (project.languages[position], folder.first_lane()?);
        launch.set(lane::LANE_VARIABLE, &first_lane);
        language.prepare(&LanguageSession::new(&setup, &folder, language, &Progress::new(false))?, launch)?;
        let (lanes, flags) = Default::default();
        Ok(Self { setup, folder, path: path.into(), lanes, base: 0, flags })
    }

    /// Call it when a program has loaded the file. Gives what the file's flags mean.
    pub fn attach(&mut self) -> Result<Checklist> {
        let files = fs::read_dir(self.folder.path())?.flatten().map(|it| it.path());
        let lanes = files.filter(|it| it.extension().is_some_and(|it| it == lane::FLAGS_EXTENSION));
        self.lanes = lanes.map(|it| OpenOptions::new().read(true).write(true).open(it)).collect::<Result<_, _>>()?;
        let units = self.folder.units()?;
        // A C file that includes itself is several units, of which some may be empty.
        let latest = units.iter().max_by_key(|it| (it.1.length > 0, it.1.base));
        let (&key, placement) = latest.ok_or_else(|| self.failure())?;
        (self.base, self.flags) = (placement.base.into(), vec![0; placement.length as usize]);
        unit_cache::load(&self.setup.cache, key)
    }

    /// Says why the file has no probes.
    pub fn failure(&self) -> anyhow::Error {
        let notes = self.folder.notes();
        let skips = notes.skipped.into_values().flatten().map(|it| it.reason);
        let reason = skips.chain(notes.warnings).next().unwrap_or("the program that calls it didn't load it".into());
        anyhow!("{} couldn't be measured: {reason}", self.path)
    }

    /// The flags that have been raised since the last time, which it lowers.
    pub fn take_hits(&mut self) -> Result<Hits> {
        let mut hits = Hits::new();
        for lane in &self.lanes {
            lane.read_exact_at(&mut self.flags, self.base)?;
            let raised: Hits = recording::raised_in(&self.flags).collect();
            if !raised.is_empty() {
                hits |= raised;
                self.flags.fill(0);
                lane.write_all_at(&self.flags, self.base)?;
            }
        }
        Ok(hits)
    }
}
