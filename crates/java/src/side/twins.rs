//! Makes the twins of the classes in one folder or jar. Only sources whose text or classes have changed are compiled.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result};
use glasstest_model::{Session, Source, UnitKey};
use glasstest_runner::markers::Marks;
use glasstest_runner::{CompileError, ROUNDS_FOR_MUTANTS, RollBacks};
use rayon::prelude::*;

use super::builds::Build;
use super::bundle::Bundle;
use super::classes::{self, Classes, Traits};
use super::jdk::{Diagnostic, Input, Jdk};
use super::{Index, OUTCOMES_FILE, append};
use crate::class_file::fingerprint;
use crate::{lower, protocol, spell};

const LOMBOK_PROCESSOR: &str = "lombok.launch.AnnotationProcessorHider$AnnotationProcessor";

pub struct Side<'a> {
    pub session: &'a dyn Session,
    pub jdk: &'a Jdk,
    pub build: &'a Build,
    /// What the user's build made.
    pub location: &'a Path,
    /// The same, unless its classes had to be unpacked or compiled.
    pub classes: &'a Path,
}

/// A source that needs twins.
struct Job {
    source: Source,
    /// As `package/File.java`.
    name: String,
    users: Classes,
    bundle: Bundle,
}

/// The classes of each source by its name, or else the errors.
type Compiled = Result<BTreeMap<String, Classes>, Vec<Diagnostic>>;

impl Side<'_> {
    pub fn make_twins(&self, index: &Index) -> Result<()> {
        let packages: BTreeSet<&str> = index.names().map(classes::package_of).collect();
        if self.classes.extension().is_some_and(|it| it == "java") {
            return self.make_twins_for_launcher(index);
        }
        let mut batches = BTreeMap::<u16, (Traits, Vec<Job>)>::new();
        for (name, users) in classes::read(self.classes, &packages)? {
            let path = index.source_of(&name, self.session.project(), self.location);
            let Some(source) = path.and_then(|path| self.session.read(path)) else { continue };
            let bundle = Bundle::new(self.session, self.session.key(&source, b""), &users, &self.jdk.runtime);
            let job = Job { source, name, users, bundle };
            if !self.offer(&job)? {
                let traits = Traits::of(&job.users);
                let batch = batches.entry(traits.release).or_insert((traits, Vec::new()));
                batch.0.absorb(traits);
                batch.1.push(job);
            }
        }
        for (traits, jobs) in batches.values() {
            let jobs = self.without_stale(*traits, jobs.iter().collect())?;
            self.compile_twins(*traits, jobs)?;
        }
        Ok(())
    }

    /// `java App.java` compiles in memory. The same compilation is made here, to have the classes that it loads.
    fn make_twins_for_launcher(&self, index: &Index) -> Result<()> {
        let text = String::from_utf8_lossy(&fs::read(self.location)?).into_owned();
        let depth = Path::new(&crate::syntax::package_of(&text)).components().count();
        let root = self.location.ancestors().nth(depth + 1).unwrap_or(self.location);
        let output = tempfile::tempdir_in(self.session.run_folder())?;
        let class_path = std::env::join_paths(&self.build.class_path)?;
        let options = ["-d".as_ref(), output.path(), "-sourcepath".as_ref(), root, "-cp".as_ref(), class_path.as_ref()];
        self.jdk.compile_plainly(self.location, &options)?;
        let build = Build { is_fresh: true, ..self.build.clone() };
        Side { classes: output.path(), build: &build, ..*self }.make_twins(index)
    }

    /// Tells the agents of a source's twins. Returns false if they are not in the cache.
    fn offer(&self, job: &Job) -> Result<bool> {
        let Some(swaps) = job.bundle.register(self.session)? else { return Ok(false) };
        append(self.session, OUTCOMES_FILE, &format!("{}\n", job.source.path))?;
        append(self.session, protocol::SWAPS_FILE, &swaps).map(|()| true)
    }

    /// Tells the agents to leave a source's classes as they are.
    fn refuse(&self, job: &Job, reason: &str) -> Result<()> {
        append(self.session, OUTCOMES_FILE, &format!("{}\0{reason}\n", job.source.path))?;
        let lines: String = job.users.values().map(|class| format!("{}\n", fingerprint(class))).collect();
        append(self.session, protocol::SWAPS_FILE, &lines)
    }

    /// Twins of a source that was edited since it was compiled would change what the program does.
    fn without_stale<'j>(&self, traits: Traits, jobs: Vec<&'j Job>) -> Result<Vec<&'j Job>> {
        let modified = |path: PathBuf| path.metadata().and_then(|it| it.modified()).ok();
        let is_suspect = |job: &&Job| {
            let file = |class: &String| match self.location.is_dir() {
                true => self.location.join(format!("{class}.class")),
                false => self.location.into(),
            };
            let built = job.users.keys().map(file).map(modified).max().flatten();
            !self.build.is_fresh && modified(self.session.project().join(&job.source.path)) >= built
        };
        let (suspects, mut sound): (Vec<_>, Vec<_>) = jobs.into_iter().partition(is_suspect);
        let (suspects, plain) = self.compile_originals(traits, suspects)?;
        for job in suspects {
            if plain.get(&job.name).into_iter().flatten().all(|(name, class)| job.users.get(name) == Some(class)) {
                sound.push(job);
            } else {
                self.refuse(job, "it has changed since its classes were compiled; rebuild them")?;
            }
        }
        Ok(sound)
    }

    /// Compiles sources without probes. Refuses those that fail, and gives the rest with their classes.
    fn compile_originals<'j>(
        &self,
        traits: Traits,
        mut jobs: Vec<&'j Job>,
    ) -> Result<(Vec<&'j Job>, BTreeMap<String, Classes>)> {
        while !jobs.is_empty() {
            let errors = match self.compile(traits, &jobs, |job| job.source.text.clone())? {
                Ok(classes) => return Ok((jobs, classes)),
                Err(errors) => errors,
            };
            for (index, job) in std::mem::take(&mut jobs).into_iter().enumerate() {
                let Some(error) = errors.iter().find(|it| it.input.is_none_or(|it| it == index)) else {
                    jobs.push(job);
                    continue;
                };
                let (line, message) = (error.line, &error.message);
                self.refuse(
                    job,
                    &format!("it doesn't compile apart from its build, even without probes (line {line}: {message})"),
                )?;
            }
        }
        Ok(Default::default())
    }

    fn compile_twins(&self, traits: Traits, mut jobs: Vec<&Job>) -> Result<()> {
        let (mut originals_compile, mut rounds) = (false, 0);
        RollBacks::default().until_it_compiles(|roll_backs| {
            loop {
                let probed = self.probe(traits, &jobs, roll_backs)?;
                jobs.retain(|job| probed.contains_key(&job.source.path));
                if jobs.is_empty() {
                    return Ok(Vec::new());
                }
                let errors = match self.compile(traits, &jobs, |job| probed[&job.source.path].1.clone())? {
                    Ok(mut twins) => {
                        for job in jobs.drain(..) {
                            self.keep(job, probed[&job.source.path].0, twins.remove(&job.name).unwrap_or_default())?;
                        }
                        return Ok(Vec::new());
                    }
                    Err(errors) => errors,
                };
                rounds += 1;
                if rounds <= ROUNDS_FOR_MUTANTS && self.reject_mutants(&errors, &jobs, &probed) {
                    continue;
                }
                let blamed = |error: &Diagnostic| match error.input {
                    Some(index) => jobs.get(index..=index).unwrap_or_default().to_vec(),
                    None => jobs.clone(),
                };
                let errors: Vec<_> =
                    errors.iter().flat_map(|error| blamed(error).into_iter().map(move |job| (job, error))).collect();
                if !std::mem::replace(&mut originals_compile, true) {
                    let count = jobs.len();
                    jobs = self.compile_originals(traits, std::mem::take(&mut jobs))?.0;
                    if jobs.len() < count {
                        continue;
                    }
                }
                let error = |(job, it): (&Job, &Diagnostic)| CompileError {
                    path: job.source.path.clone(),
                    line: it.line,
                    message: it.message.clone(),
                };
                return Ok(errors.into_iter().map(error).collect());
            }
        })?;
        jobs.into_iter().try_for_each(|job| self.refuse(job, "its probes don't compile"))
    }

    /// Drops the mutants that errors are about. Gives whether there were any.
    fn reject_mutants(
        &self,
        errors: &[Diagnostic],
        jobs: &[&Job],
        probed: &BTreeMap<String, (UnitKey, String)>,
    ) -> bool {
        let Some(mutating) = self.session.mutating() else { return false };
        let mut found = false;
        for (index, path) in jobs.iter().map(|it| &it.source.path).enumerate() {
            let marks = LazyCell::new(|| Marks::of(&probed[path].1));
            for error in errors.iter().filter(|it| it.input == Some(index)) {
                let culprits = marks.blame(std::slice::from_ref(&error.bytes));
                found |= !culprits.is_empty();
                culprits.into_iter().for_each(|it| mutating.reject(path, it));
            }
        }
        found
    }

    /// Gives each source's unit and probed text by its path, and refuses those that can't be probed.
    fn probe(
        &self,
        traits: Traits,
        jobs: &[&Job],
        roll_backs: &RollBacks,
    ) -> Result<BTreeMap<String, (UnitKey, String)>> {
        let probed = Mutex::new(BTreeMap::new());
        jobs.par_iter().try_for_each(|job @ Job { source, .. }| -> Result<()> {
            let key = self.session.key(source, roll_backs.variant(&source.path).as_bytes());
            let text = match lower::lower(source) {
                Ok(mut lowered) => {
                    roll_backs.apply(source, &mut lowered.module);
                    spell::spell(
                        &source.text,
                        traits.release,
                        &lowered,
                        &self.session.plan(key, source, &lowered.module)?,
                    )
                }
                Err(skip) => Err(skip),
            };
            match text {
                Ok(text) => drop(probed.lock().expect("no job panics").insert(source.path.clone(), (key, text))),
                Err(skip) => self.refuse(job, &skip.reason)?,
            }
            Ok(())
        })?;
        Ok(probed.into_inner()?)
    }

    fn keep(&self, job: &Job, unit: UnitKey, twins: Classes) -> Result<()> {
        if let Some(difference) = classes::difference(&job.users, &twins, self.session.mutating().is_some()) {
            let causes = "they are out of date, or the build changes them after javac, or uses another encoding";
            return self.refuse(job, &format!("its classes are not what javac makes of it ({difference}): {causes}"));
        }
        let hoisted = twins.into_iter().map(|(name, twin)| Some((name, classes::hoist_probes(&twin)?)));
        let Some(twins) = hoisted.collect() else {
            return self.refuse(job, "a constructor is too long to take a probe");
        };
        job.bundle.save(unit, &job.users, &twins)?;
        self.offer(job)?.then_some(()).context("the cache has lost a unit")
    }

    /// All else that the sources refer to, generated code included, is found among the user's classes.
    fn compile(&self, traits: Traits, jobs: &[&Job], text: impl Fn(&Job) -> String) -> Result<Compiled> {
        let scratch = tempfile::tempdir_in(self.session.run_folder())?;
        let [output, nothing] = ["classes", "no-sources"].map(|name| scratch.path().join(name));
        [&output, &nothing].into_iter().try_for_each(fs::create_dir)?;
        let joined =
            |paths: &[&[PathBuf]]| std::env::join_paths(paths.concat()).map(|it| it.to_string_lossy().into_owned());
        let (build, own) = (self.build, [self.classes.into(), self.jdk.runtime.clone()]);

        let mut options: Vec<String> = ["-nowarn", "-implicit:none", "-Xmaxerrs", "100000"].map(String::from).into();
        options.extend([
            "-d".into(),
            output.to_string_lossy().into(),
            "-sourcepath".into(),
            nothing.to_string_lossy().into(),
        ]);
        options.extend(["-cp".into(), joined(&[&own, &build.class_path])?]);
        let release = traits.release.to_string();
        match build.release.as_ref() == Some(&release) {
            true => options.extend(["--release".into(), release]),
            false => options.extend(["-source".into(), release.clone(), "-target".into(), release]),
        }
        let debugging = [("source", traits.source_names), ("lines", traits.lines), ("vars", traits.variables)];
        let debugging: Vec<_> = debugging.into_iter().filter_map(|(kind, wanted)| wanted.then_some(kind)).collect();
        options.push(format!("-g:{}", if debugging.is_empty() { "none".into() } else { debugging.join(",") }));
        options.extend(traits.preview.then(|| "--enable-preview".into()));
        options.extend(traits.parameters.then(|| "-parameters".into()));
        options.extend_from_slice(&build.options);
        // Other processors only add files, which the user's build has compiled. Lombok changes the classes themselves.
        let is_lombok = |path: &&PathBuf| path.file_name().is_some_and(|it| it.to_string_lossy().contains("lombok"));
        let lombok: Vec<_> = build.processor_path.iter().chain(&build.class_path).filter(is_lombok).cloned().collect();
        match lombok.is_empty() {
            true => options.push("-proc:none".into()),
            false => options.extend([
                "-processorpath".into(),
                joined(&[&lombok])?,
                "-processor".into(),
                LOMBOK_PROCESSOR.into(),
            ]),
        }

        let input = |job: &&Job| Input { place: self.session.project().join(&job.source.path), text: text(job) };
        let errors =
            self.jdk.compile(&jobs.iter().map(input).collect::<Vec<_>>(), &build.encoding, &options, scratch.path())?;
        let packages = jobs.iter().map(|job| classes::package_of(&job.name)).collect();
        Ok(if errors.is_empty() { Ok(classes::read(&output, &packages)?) } else { Err(errors) })
    }
}
