//! The projects that open files are in, with their latest settings and results.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::rc::{Rc, Weak};

use anyhow::Result;
use glasstest_project::{Languages, Project, SETTINGS_FILE, Settings};
use glasstest_report::annotations::Annotations;
use glasstest_report::{Report, Selection, Target, notices};
use glasstest_store::{Mutation, Results, Store};

use crate::client::{Client, Severity};

pub struct Projects {
    /// The server's own, and then the editor's.
    folders: Vec<PathBuf>,
    pub store: PathBuf,
    pub languages: Languages,
    /// By root. A snapshot lasts for as long as a document holds it.
    loaded: HashMap<PathBuf, Weak<Snapshot>>,
}

/// Which project a file is in, and what tells whether its settings or its store have been written to.
#[derive(Clone, PartialEq)]
pub struct Stamp {
    root: PathBuf,
    files: [Option<(u64, u64, i64, i64)>; 2],
}

/// A project as it was at one time.
pub struct Snapshot {
    pub stamp: Stamp,
    pub project: Project,
    results: Results,
    mutation: Option<Mutation>,
    equivalent: Vec<String>,
}

/// What the latest runs found in one file.
#[derive(Default)]
pub struct Recorded {
    pub coverage: Option<Annotations>,
    pub mutation: Option<Annotations>,
}

impl Projects {
    pub fn new(folders: Vec<PathBuf>, store: PathBuf, languages: Languages) -> Self {
        Self { folders, store, languages, loaded: HashMap::new() }
    }

    /// A file's project is the nearest folder that has results or settings; else the nearest that the server was given.
    pub fn stamp(&self, file: &Path) -> Stamp {
        let files = |root: &Path| [Store::file_in(&root.join(&self.store)), root.join(SETTINGS_FILE)];
        let is_marked = |folder: &&Path| self.store.is_relative() && files(folder).iter().any(|it| it.exists());
        let is_given = |folder: &&Path| self.folders.iter().any(|it| it == folder);
        let mut above = file.ancestors().skip(1);
        let root = above.clone().find(is_marked).or_else(|| above.find(is_given)).or(file.parent()).unwrap_or(file);
        let state = |file: PathBuf| file.metadata().ok().map(|it| (it.ino(), it.len(), it.mtime(), it.mtime_nsec()));
        Stamp { files: files(root).map(state), root: root.into() }
    }

    /// What can't be read is reported to the editor, and the rest still serves.
    pub fn snapshot(&mut self, stamp: Stamp, client: &mut Client) -> Rc<Snapshot> {
        if let Some(known) = self.loaded.get(&stamp.root).and_then(Weak::upgrade).filter(|it| it.stamp == stamp) {
            return known;
        }
        let project = Project::open(&stamp.root, self.languages).unwrap_or_else(|error| {
            client.say_once(Severity::Error, &format!("{}: {error:#}", stamp.root.display()));
            Project { root: stamp.root.clone(), settings: Settings::default(), languages: self.languages }
        });
        let store = stamp.root.join(&self.store);
        let stored = read(&store).inspect_err(|error| client.say_once(Severity::Error, &format!("{error:#}")));
        if let Ok((None, (None, _))) = stored {
            let message = format!("there are no results in {}; run `glasstest cover` to see gaps", store.display());
            client.say_once(Severity::Information, &message);
        }
        let (results, (mutation, equivalent)) = stored.unwrap_or_default();
        let snapshot = Rc::new(Snapshot { stamp, project, results: results.unwrap_or_default(), mutation, equivalent });
        self.loaded.insert(snapshot.stamp.root.clone(), Rc::downgrade(&snapshot));
        snapshot
    }
}

/// The mutation run comes with the ids of its equivalent mutants.
type Stored = (Option<Results>, (Option<Mutation>, Vec<String>));

fn read(store: &Path) -> Result<Stored> {
    Store::open(store)?
        .map_or(Ok(Stored::default()), |mut store| Ok((store.load(false)?, store.mutation_with_proofs()?)))
}

impl Snapshot {
    pub fn relative(&self, file: &Path) -> String {
        file.strip_prefix(&self.stamp.root).unwrap_or(file).to_string_lossy().into_owned()
    }

    pub fn recorded(&self, path: &str, client: &mut Client) -> Recorded {
        let targets = [Target { path: path.into(), function: None }];
        // Selecting fails only for a file that the results don't have.
        let select = |results, mutation| {
            let selection = Selection {
                project: &self.project.root,
                targets: &targets,
                criteria: None,
                since: None,
                justifications: self.project.settings.justify.iter().map(|it| (&*it.id, &*it.reason)).collect(),
                gates: &[],
                baseline: None,
                mutation,
                equivalent: &self.equivalent,
                // The buffer counts, not the file.
                has_changed: Box::new(|_| false),
            };
            Report::select(results, &selection).ok()
        };
        let no_coverage = Results::default();
        let (covered, mutated) = (select(&self.results, None), select(&no_coverage, self.mutation.as_ref()));
        covered.iter().flat_map(notices).for_each(|it| client.say_once(Severity::Warning, &it));
        Recorded {
            coverage: covered.and_then(|it| it.coverage_annotations(path)),
            mutation: mutated.and_then(|it| it.mutation_annotations(path)),
        }
    }
}
