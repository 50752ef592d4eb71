//! Finds the files to measure.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use glasstest_model::{Role, folders};
use ignore::WalkBuilder;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::{Changes, Project};

/// Folders of installed packages, and that of an HTML report's scripts, which are never entered.
const INSTALLED: [&str; 5] = ["node_modules", "bower_components", "site-packages", "__pycache__", "glasstest-data"];
/// A folder that holds one of these is a build's.
const BUILD_MARKS: [&str; 2] = ["CMakeCache.txt", "meson-private"];
/// Folders that are not the project's own source, at any depth.
const TESTS_AND_VENDORED: [&str; 11] = [
    "test",
    "tests",
    "__tests__",
    "__mocks__",
    "__fixtures__",
    "testdata",
    "vendor",
    "vendored",
    "_vendor",
    "third_party",
    "third-party",
];
/// Folders that are not source when they stand at the top of the project or of a package in it.
const BESIDE_THE_SOURCE: [&str; 19] = [
    "build",
    "dist",
    "out",
    "target",
    "coverage",
    "htmlcov",
    "doc",
    "docs",
    "example",
    "examples",
    "bench",
    "benches",
    "benchmark",
    "benchmarks",
    "perftest",
    "spec",
    "e2e",
    "fuzz",
    "fuzzing",
];
const MAVEN_SITE: &str = "src/site";
const MANIFESTS: [&str; 7] =
    ["package.json", "pyproject.toml", "setup.py", "Cargo.toml", "pom.xml", "build.gradle", "build.gradle.kts"];

#[derive(Clone)]
pub struct Sources {
    /// Parallel to the project's languages. Each list is relative to the project, and sorted.
    pub by_language: Vec<Vec<String>>,
}

impl Project {
    /// The source under `paths`, or the settings' paths, or else the whole project. A file that is named is always taken.
    pub fn sources(&self, paths: &[PathBuf]) -> Result<Sources> {
        let excluded = self.exclusions()?;
        let whole = [PathBuf::from(".")];
        let named = [paths, &self.settings.source].into_iter().find(|paths| !paths.is_empty());
        let mut by_language = vec![Vec::new(); self.languages.len()];
        for path in named.unwrap_or(&whole) {
            let relative = self.relative(path)?;
            let metadata = self.root.join(&relative).metadata();
            let files = match metadata.with_context(|| format!("can't find the source {}", path.display()))?.is_dir() {
                true => self.files_under(&relative, &excluded),
                false => Vec::from_iter(self.language_of(&relative).map(|language| (language, relative))),
            };
            if files.is_empty() && named.is_some() {
                let languages: Vec<_> = self.languages.iter().map(|it| it.name()).collect();
                bail!(
                    "{} holds no source to measure; name files in {}. The test command goes after `--`",
                    path.display(),
                    languages.join(", ")
                );
            }
            files.into_iter().for_each(|(language, path)| by_language[language].push(path));
        }
        for paths in &mut by_language {
            paths.sort();
            paths.dedup();
        }
        Ok(Sources { by_language })
    }

    /// For targets of the form `PATH`, `PATH:LINE` or `PATH:FROM-TO`: the project's source with theirs, and their lines.
    pub fn sources_and_lines(&self, targets: &[String]) -> Result<(Sources, Option<Changes>)> {
        let (mut sources, mut lines) = (self.sources(&[])?, Changes::new());
        for target in targets {
            let number = |digits: &str| digits.parse::<u32>().ok();
            let ranged = target.rsplit_once(':').filter(|_| !self.root.join(target).exists());
            let range = ranged.map_or(Some(1..=u32::MAX), |(_, range)| {
                let (from, to) = range.split_once('-').unwrap_or((range, range));
                Some(number(from)?..=number(to)?).filter(|it| !it.is_empty())
            });
            let range =
                range.with_context(|| format!("{target} is no file, and no range of lines such as src/a.py:10-25"))?;
            let named = self.sources(&[ranged.map_or(target.as_str(), |it| it.0).into()])?;
            for (all, named) in sources.by_language.iter_mut().zip(named.by_language) {
                named.iter().for_each(|path| lines.entry(path.clone()).or_default().push(range.clone()));
                all.extend(named);
                all.sort();
                all.dedup();
            }
        }
        Ok((sources, (!targets.is_empty()).then_some(lines)))
    }

    fn exclusions(&self) -> Result<Gitignore> {
        let mut patterns = GitignoreBuilder::new(&self.root);
        for pattern in &self.settings.exclude {
            patterns.add_line(None, pattern).context("glasstest.toml has a bad pattern in `exclude`")?;
        }
        Ok(patterns.build()?)
    }

    /// Each source file with the position of its language.
    fn files_under(&self, folder: &str, excluded: &Gitignore) -> Vec<(usize, String)> {
        let source = |path: String| {
            let index = self.language_of(&path)?;
            let language = self.languages[index];
            let is_source = language.role(&path) == Some(Role::Source)
                && (language.is_in_source_root(&path) || !self.is_set_apart(Path::new(&path), Path::new(folder)))
                && !excluded.matched_path_or_any_parents(&path, false).is_ignore();
            is_source.then_some((index, path))
        };
        self.walk(folder).filter_map(source).collect()
    }

    /// Those of the language at this position, tests and scripts included.
    pub fn all_files(&self, language: usize) -> Vec<String> {
        self.walk("").filter(|it| self.language_of(it) == Some(language)).collect()
    }

    /// The files that are neither ignored nor a tool's, relative to the project.
    fn walk(&self, folder: &str) -> impl Iterator<Item = String> {
        let mut walk = WalkBuilder::new(self.root.join(folder));
        walk.require_git(self.is_in_git())
            .git_global(false)
            .ignore(false)
            .filter_entry(|entry| !is_a_tools_folder(entry));
        let files = walk.build().flatten().filter(|entry| entry.file_type().is_some_and(|it| it.is_file()));
        files.filter_map(|entry| Some(entry.path().strip_prefix(&self.root).ok()?.to_string_lossy().into_owned()))
    }

    /// Whether a folder between `named` and the file says that it is not source.
    fn is_set_apart(&self, file: &Path, named: &Path) -> bool {
        let is_a_top = |it: &Path| {
            it.as_os_str().is_empty() || MANIFESTS.iter().any(|name| self.root.join(it).join(name).exists())
        };
        file.ancestors().skip(1).take_while(|&folder| folder != named).any(|folder| {
            let name = folder.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
            TESTS_AND_VENDORED.contains(&name.as_str())
                || BESIDE_THE_SOURCE.contains(&name.as_str()) && folder.parent().is_some_and(is_a_top)
                || folder.ends_with(MAVEN_SITE) && self.root.join(folder).join("../../pom.xml").exists()
        })
    }
}

/// A build made in the source's own folder leaves its marks beside the build's description.
pub(crate) fn is_a_tools_folder(entry: &ignore::DirEntry) -> bool {
    let holds = |name: &str| entry.path().join(name).exists();
    let is_marked = || {
        folders::is_environment(entry.path()) || folders::is_cache(entry.path()) || BUILD_MARKS.into_iter().any(holds)
    };
    entry.file_type().is_some_and(|it| it.is_dir())
        && (INSTALLED.iter().any(|name| entry.file_name() == *name) || is_marked() && !holds("CMakeLists.txt"))
}
