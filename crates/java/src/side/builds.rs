//! What the user's compilation was told that its class files don't show.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use glasstest_model::Session;
use glasstest_runner::copy::paths::as_in_project;
use glasstest_runner::{cache, sealed};
use serde::{Deserialize, Serialize};

use super::nearness;

/// Options that decide what compiles, and have a value.
const KEPT_OPTIONS: [&str; 3] = ["--add-exports", "--add-modules", "--system"];

/// In the project's cache.
const KEPT_FILE: &str = "java-last-build";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Build {
    /// None if the classes went beside their sources.
    pub output: Option<PathBuf>,
    pub class_path: Vec<PathBuf>,
    pub processor_path: Vec<PathBuf>,
    /// Empty for the JDK's default.
    pub encoding: String,
    pub release: Option<String>,
    pub options: Vec<String>,
    /// Whether a build tool has brought the classes up to date in this run.
    pub is_fresh: bool,
}

/// The entries of a class path or module path. A folder named with `*` gives its jars.
pub fn search_path(text: &str, folder: &Path) -> Vec<PathBuf> {
    let entries = text.split(':').filter(|it| !it.is_empty()).flat_map(|entry| match entry.strip_suffix('*') {
        Some(parent) => {
            children(&folder.join(parent)).filter(|it| it.extension().is_some_and(|it| it == "jar")).collect()
        }
        None => vec![folder.join(entry)],
    });
    entries.collect()
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let mut children: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path()).collect();
    children.sort();
    children.into_iter()
}

impl Build {
    /// Oldest first.
    pub fn recorded(folder: &Path) -> Vec<Build> {
        let mut records: Vec<_> = children(folder).collect();
        records.sort_by_key(|it| it.metadata().and_then(|it| it.modified()).ok());
        let read = |record: &PathBuf| {
            let is_fresh = !record.file_name()?.to_str()?.starts_with("javac");
            let text = fs::read_to_string(record).ok()?;
            let (folder, arguments) = text.split_once('\0')?;
            Some(Build { is_fresh, ..Build::parse(Path::new(folder), arguments.split_terminator('\0')) })
        };
        records.iter().filter_map(read).collect()
    }

    /// Keeps the run's builds in the project's cache, for [`Self::latest_of`].
    pub fn keep(folder: &Path, session: &dyn Session) -> Result<()> {
        let (builds, file) = (Self::recorded(folder), cache::folder_of(session.original())?.join(KEPT_FILE));
        if builds.is_empty() {
            return Ok(());
        }
        sealed::write(&file, &as_in_project(&serde_json::to_vec(&builds)?, session.project(), session.original()))
    }

    /// The build that most likely compiled a source in the latest run.
    pub fn latest_of(project: &Path, source: &str) -> Option<Build> {
        let kept = sealed::read(&cache::folder_of(project).ok()?.join(KEPT_FILE))?;
        let (builds, source): (Vec<Build>, _) = (serde_json::from_slice(&kept).ok()?, project.join(source));
        // A module's tests are compiled last, and see all that its source does.
        builds.into_iter().max_by_key(|it| it.output.as_ref().map(|it| nearness(it, &source)))
    }

    fn parse<'a>(folder: &Path, arguments: impl Iterator<Item = &'a str>) -> Build {
        let from_file = |word: &str| shlex::split(&fs::read_to_string(folder.join(word.strip_prefix('@')?)).ok()?);
        let mut words = arguments.flat_map(|word| from_file(word).unwrap_or_else(|| vec![word.into()]));
        let (mut build, mut modules) = (Build::default(), Vec::new());
        while let Some(word) = words.next() {
            let (name, attached) =
                word.split_once('=').map_or((word.as_str(), None), |(name, value)| (name, Some(value)));
            let mut value = || attached.map(String::from).or_else(|| words.next()).unwrap_or_default();
            match name {
                "-d" => build.output = Some(folder.join(value())).map(|it| it.canonicalize().unwrap_or(it)),
                "-cp" | "-classpath" | "--class-path" => build.class_path = search_path(&value(), folder),
                "-p" | "--module-path" => modules = search_path(&value(), folder),
                "-processorpath" | "--processor-path" => build.processor_path = search_path(&value(), folder),
                "-encoding" => build.encoding = value(),
                "--release" => build.release = Some(value()),
                // Twins are compiled outside any module.
                "--add-exports" => {
                    build.options.push(format!("{name}={}=ALL-UNNAMED", value().split('=').next().unwrap_or_default()))
                }
                _ if KEPT_OPTIONS.contains(&name) => build.options.push(format!("{name}={}", value())),
                _ if name.starts_with("-XD") => build.options.push(word.clone()),
                _ => {}
            }
        }
        build.class_path.extend(modules.iter().flat_map(|it| children(it).chain([it.clone()])));
        build
    }

    /// The build that made a folder of classes, or most likely made a jar. What the JVM has on its class path makes up
    /// for one that is unknown.
    pub fn of(location: &Path, builds: &[Build], class_path: &[PathBuf]) -> Build {
        let made_it = |build: &&Build| build.output.as_deref() == Some(location);
        let likeliest = || builds.iter().rev().max_by_key(|it| it.output.as_ref().map(|it| nearness(it, location)));
        let mut build = match builds.iter().rfind(made_it) {
            Some(build) => build.clone(),
            None => Build { is_fresh: false, ..likeliest().cloned().unwrap_or_default() },
        };
        if !build.is_fresh {
            build.class_path.extend_from_slice(class_path);
        }
        build
    }
}
