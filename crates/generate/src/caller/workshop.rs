//! Sets up a private copy of the project, and builds the programs that call its functions.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use glasstest_cover::Probed;
use glasstest_criteria::{Checklist, Criteria};
use glasstest_model::{Calling, HarnessRequest, Launch, Signature, Source, stray_bytes};
use glasstest_project::Project;
use glasstest_runner::background::{Background, Supervisor};
use glasstest_runner::cache::ProjectCache;
use glasstest_runner::sandbox::{Contents, Sandbox};

use super::{Caller, fresh_file, text_of};

/// For the harness's files, in the copy.
const FOLDER: &str = "glasstest-calls";

/// The place in the cache where a project's functions are called. It serves one command at a time.
pub struct Workshop<'p> {
    project: &'p Project,
    cache: ProjectCache,
    home: PathBuf,
    contents: Contents,
    supervisor: Supervisor,
    _turn: File,
}

/// The user has stopped the command, and this is the status that a shell would give.
#[derive(Debug)]
pub struct Interrupted(pub i32);

impl std::fmt::Display for Interrupted {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("interrupted")
    }
}

impl std::error::Error for Interrupted {}

impl<'p> Workshop<'p> {
    /// Nothing in `apart` is copied. Those that are open at once need different numbers.
    pub fn open(project: &'p Project, apart: &[PathBuf], number: usize) -> Result<Self> {
        let cache = ProjectCache::open(&project.root)?;
        let (home, turn) = (
            cache.folder().join(format!("calls-{number}")),
            File::create(cache.folder().join(format!("calls-{number}.lock")))?,
        );
        turn.lock()?;
        let contents = Contents::of_project(&project.root, apart);
        contents.ensure_small_enough("functions are called")?;
        Ok(Self { project, cache, home, contents, supervisor: Supervisor::start()?, _turn: turn })
    }

    pub fn check_interruption(&self) -> Result<()> {
        self.supervisor.interruption().map_or(Ok(()), |status| Err(Interrupted(status).into()))
    }

    /// Builds and starts a program that calls these functions, each with its precondition. Its probes are for `criteria`.
    /// The source need not be as it is in the project.
    pub fn caller(
        &self,
        calling: &dyn Calling,
        source: &Source,
        functions: &[(Signature, Option<String>)],
        criteria: Criteria,
    ) -> Result<Caller<'_>> {
        let sandbox = Sandbox::create(&self.contents, &self.home.join("copy"))?;
        let (root, pipes) = (sandbox.root(), self.home.join("pipes"));
        let original = &self.project.root;
        let harness = calling.harness(&HarnessRequest { root, original, folder: FOLDER, source, functions })?;
        fs::create_dir_all(root.join(FOLDER))
            .and_then(|()| {
                harness.files.iter().try_for_each(|(name, text)| fs::write(root.join(FOLDER).join(name), text))
            })
            .with_context(|| format!("can't write in {}", root.display()))?;
        if !harness.appendix.is_empty() || self.project.has_changed(source) {
            // Through a link, the user's own file would be written.
            let path = root.join(&source.path);
            ensure!(
                path.parent().and_then(|it| it.canonicalize().ok()).is_some_and(|it| it.starts_with(root)),
                "{} is in an installed package",
                source.path
            );
            fs::remove_file(&path)
                .and_then(|()| fs::write(&path, stray_bytes::encode(&(source.text.clone() + &harness.appendix))))
                .with_context(|| format!("can't write {}", path.display()))?;
        }

        let mut launch = sandbox.launch(&["sh".into()]);
        launch.set("GLASSTEST_CALLS", &pipes);
        let probed = Probed::prepare(self.project, &self.cache, &self.home, &source.path, criteria, &mut launch)?;
        if let Some(line) = &harness.build {
            self.build(&shell(&launch, line))
                .with_context(|| format!("can't build {} with code that calls it", source.path))?;
        }
        let is_script = functions.iter().any(|it| it.0.script.is_some());
        let input = if is_script { "< \"$GLASSTEST_CALLS/input\"" } else { "" };
        let launch = shell(&launch, &format!("exec {input} >> \"$GLASSTEST_CALLS/output\"\n{}", harness.run));
        let mut caller = Caller {
            workshop: self,
            process: None,
            probed,
            launch,
            pipes,
            seed: 0,
            checklist: Checklist::empty(source.clone(), ""),
            errors: is_script.then(String::new),
        };
        let loaded = if is_script { caller.run_script("").and_then(|_| caller.attach()) } else { caller.start() };
        loaded.with_context(|| format!("can't load {}", source.path))?;
        Ok(caller)
    }

    fn build(&self, launch: &Launch) -> Result<()> {
        let mut log = fresh_file(&self.home.join("build.log"))?;
        let mut build = Background::start(launch, Some(&log))?;
        loop {
            self.check_interruption()?;
            match build.status()? {
                Some(0) => return Ok(()),
                Some(_) => bail!("\n{}", text_of(&mut log)?.lines().take(20).collect::<Vec<_>>().join("\n")),
                None => std::thread::sleep(Duration::from_millis(5)),
            }
        }
    }
}

fn shell(launch: &Launch, line: &str) -> Launch {
    Launch { command: ["sh", "-c", line].map(Into::into).into(), ..launch.clone() }
}
