//! Which files have changed: since a stored run, and since a commit.
//!
//! Both count. Coverage says what a test runs only as long as nothing that it runs has changed, so results that were made
//! at another commit can be used once the changes since then are added.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use glasstest_cover::footing::{self, Files};
use glasstest_project::Project;
use glasstest_store::Footing;

use crate::measured::Measured;

/// What a run writes to a folder with one of these in its name may be what the next compares with.
const EXPECTATION_WORDS: [&str; 6] = ["test", "spec", "snap", "fixture", "golden", "expect"];

/// The project as it is now.
pub struct Present {
    pub files: Files,
    tracked: BTreeSet<String>,
    /// The commit to compare with, and the files that differ from it.
    base: Option<(String, BTreeSet<String>)>,
}

impl Present {
    pub fn look(project: &Project, latest: &Footing, base: Option<&str>, store: &Path) -> Result<Self> {
        let ((tracked, paths), differing) = rayon::join(
            || {
                let tracked = project.tracked_files();
                let paths = project.every_file(&tracked, store);
                (tracked, paths)
            },
            || base.map(|it| project.files_changed_since(it)).transpose(),
        );
        let mut differing = differing?;
        if let Some(differing) = &mut differing {
            let untracked = paths.iter().filter(|it| !tracked.contains(*it) && !Project::is_ignored_setting(it));
            differing.extend(untracked.filter(|it| !project.root.join(it).is_dir()).cloned());
        }
        let files = footing::look(project, paths, &latest.files, None);
        Ok(Self { files, tracked, base: base.map(String::from).zip(differing) })
    }

    pub fn base_if_differs(&self, path: &str) -> Option<&str> {
        self.base.as_ref().filter(|it| it.1.contains(path)).map(|it| it.0.as_str())
    }

    pub fn changed_since(&self, project: &Project, run: &Footing, measured: &Measured) -> BTreeSet<String> {
        let differs = |path: &&String| match (run.files.get(*path), self.files.get(*path)) {
            (Some(then), Some(now)) => then.is_unsure || then.hash != now.hash,
            _ => true,
        };
        // Source that is named is measured even if it is ignored.
        let ignored = run.sources.iter().map(|it| &it.0).filter(|path| !run.files.contains_key(*path));
        let ignored = ignored
            .filter(|path| measured.file_as_in(run, path).is_none_or(|it| project.has_changed(measured.source(it))));
        let since_run = run.files.keys().chain(self.files.keys()).filter(differs).chain(ignored);
        let since_base = self.base.iter().flat_map(|it| &it.1);
        since_run.chain(since_base).filter(|path| !self.is_output(project, run, path)).cloned().collect()
    }

    /// Whether it is a report, a log or the like, which the tests write and don't read.
    fn is_output(&self, project: &Project, run: &Footing, path: &str) -> bool {
        let folder = path.rsplit_once('/').map_or("", |it| it.0).to_lowercase();
        run.files.get(path).is_some_and(|it| it.is_output)
            && !self.tracked.contains(path)
            && project.language_of(path).is_none()
            && (path.ends_with(".log") || !EXPECTATION_WORDS.iter().any(|it| folder.contains(it)))
    }

    pub fn describe(&self, path: &str, run: &Footing) -> String {
        match (run.files.get(path), self.files.get(path)) {
            _ if path == footing::ENVIRONMENT => format!("{path} have changed"),
            (Some(_), None) => format!("{path} is gone"),
            (None, Some(_)) => format!("{path} is new"),
            (Some(then), _) if then.is_unsure => format!("{path} was written during the last run"),
            _ => format!("{path} has changed"),
        }
    }
}
