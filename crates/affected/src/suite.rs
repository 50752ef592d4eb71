//! The tests of one stored run, and the code beside the source: their files, and the helpers that those use.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use glasstest_cover::footing::Files;
use glasstest_model::{Language, words_of};
use glasstest_project::Project;
use glasstest_store::{Footing, Results};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// Files with these names are loaded without being named, as are those that set tests up.
const IMPLICIT_HELPERS: [&str; 4] = ["conftest", "__init__", "index", "mod"];
const PROSE_EXTENSIONS: [&str; 3] = ["md", "rst", "adoc"];
const PROSE_FOLDERS: [&str; 3] = ["", "doc", "docs"];

pub struct Suite<'s> {
    project: &'s Project,
    results: &'s Results,
    footing: &'s Footing,
    present: &'s Files,
    /// By name.
    pub tests: Vec<Test<'s>>,
    by_file: BTreeMap<String, Vec<usize>>,
    /// Those whose runners named the tests.
    languages: BTreeSet<usize>,
    /// The text of each file of code that is not measured.
    support: OnceLock<BTreeMap<&'s str, String>>,
    /// For each of those, and for test files that are gone, the files that name it.
    users: OnceLock<BTreeMap<&'s str, Vec<&'s str>>>,
    all_support: OnceLock<BTreeSet<&'s str>>,
}

pub struct Test<'t> {
    pub stored: &'t glasstest_store::Test,
    pub file: Option<String>,
}

impl<'s> Suite<'s> {
    pub fn of(project: &'s Project, results: &'s Results, footing: &'s Footing, present: &'s Files) -> Self {
        let mut by_name: FxHashMap<&str, Vec<&String>> = FxHashMap::default();
        footing.files.keys().for_each(|path| by_name.entry(name_of(path)).or_default().push(path));
        // A runner that starts in a folder of the project gives paths from there.
        let find = |end: &str| {
            let has_end = |path: &&&String| path.strip_suffix(end).is_some_and(|it| it.is_empty() || it.ends_with('/'));
            let paths: Vec<_> = by_name.get(name_of(end))?.iter().filter(has_end).collect();
            paths.iter().find(|it| ***it == end).or(paths.first().filter(|_| paths.len() == 1)).map(|it| it.to_string())
        };
        let (tests, by_file, languages, support, users, all_support) = Default::default();
        let mut suite =
            Self { project, results, footing, present, tests, by_file, languages, support, users, all_support };
        for stored in results.tests.iter().filter(|it| footing.tests.binary_search(&it.name).is_ok()) {
            let file = project.languages.iter().find_map(|it| it.selecting().file_of(&stored.name, &find));
            if let Some(file) = &file {
                suite.languages.extend(project.language_of(file));
                suite.by_file.entry(file.clone()).or_default().push(suite.tests.len());
            }
            suite.tests.push(Test { stored, file });
        }
        suite
    }

    pub fn tests_where(&self, is_wanted: impl Fn(&Test) -> bool) -> impl Iterator<Item = usize> {
        (0..self.tests.len()).filter(move |&it| is_wanted(&self.tests[it]))
    }

    pub fn tests_in(&self, path: &str) -> impl Iterator<Item = usize> + use<'_> {
        self.by_file.get(path).into_iter().flatten().copied()
    }

    /// The cases of a parameterised test go together, because their names may be positions in a set.
    pub fn with_other_cases(&self, tests: &BTreeSet<usize>) -> BTreeSet<usize> {
        let stem = |name: &'s str| name.split_once('[').filter(|_| name.ends_with(']')).map_or(name, |it| it.0);
        let stems: Vec<&str> = self.tests.iter().map(|it| stem(&it.stored.name)).collect();
        let wanted: BTreeSet<&str> = tests.iter().map(|&it| stems[it]).collect();
        (0..stems.len()).filter(|&it| wanted.contains(stems[it])).collect()
    }

    /// Whether tests may share a process. Those whose runner names no file are whole programs.
    pub fn shares_memory(&self) -> bool {
        self.tests
            .iter()
            .any(|it| it.file.is_some() || ["::", " > ", "#"].iter().any(|mark| it.stored.name.contains(mark)))
    }

    pub fn is_source(&self, path: &str) -> bool {
        self.footing.sources.binary_search_by(|it| it.0.as_str().cmp(path)).is_ok()
    }

    /// A file that a known test can't be traced to may still hold it, if another has the same name.
    pub fn is_test_file(&self, path: &str) -> bool {
        let language = self.project.language_of(path).filter(|it| self.languages.contains(it));
        let is_named_so = language.is_some_and(|it| self.project.languages[it].selecting().is_test_file(path));
        !self.is_source(path)
            && (self.by_file.contains_key(path) || is_named_so && self.tests.iter().all(|it| it.file.is_some()))
    }

    pub fn language_of(&self, path: &str) -> Option<&'static dyn Language> {
        self.project.language_of(path).map(|it| self.project.languages[it])
    }

    /// Of a file that is not measured.
    pub fn text(&self, path: &str) -> Option<&str> {
        self.support().get(path).map(String::as_str)
    }

    pub fn support(&self) -> &BTreeMap<&'s str, String> {
        self.support.get_or_init(|| {
            let read = |path: &'s String| {
                let language = self.language_of(path).filter(|_| !self.is_source(path))?;
                Some((path.as_str(), glasstest_cover::read_source(&self.project.root.join(path), language).ok()?))
            };
            self.present.par_iter().filter_map(|it| read(it.0)).collect()
        })
    }

    fn users(&self) -> &BTreeMap<&'s str, Vec<&'s str>> {
        let support = self.support();
        self.users.get_or_init(|| {
            let gone = self.footing.files.keys().map(String::as_str).filter(|it| !self.present.contains_key(*it));
            let mut by_word: FxHashMap<&str, Vec<&str>> = FxHashMap::default();
            for path in support.keys().copied().chain(gone) {
                by_word.entry(words_of(stem_of(path)).next().unwrap_or_default()).or_default().push(path);
            }
            let uses = |(user, text): (&'s str, &str)| {
                let named: BTreeSet<&str> =
                    words_of(text).filter_map(|it| by_word.get(it)).flatten().copied().collect();
                let is_used = |it: &&str| {
                    *it != user
                        && self.project.language_of(it) == self.project.language_of(user)
                        && text.contains(stem_of(it))
                        && !(self.is_source(user) && ["test", "spec"].iter().any(|word| it.contains(word)))
                };
                named.into_iter().filter(is_used).map(|it| (it, user)).collect::<Vec<_>>()
            };
            let mut users: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
            let sources = self.results.files.par_iter().map(|it| &it.checklist.source).map(|it| (&*it.path, &*it.text));
            let texts = support.par_iter().map(|it| (*it.0, it.1.as_str())).chain(sources);
            for (used, user) in texts.flat_map(uses).collect::<Vec<_>>() {
                users.entry(used).or_default().push(user);
            }
            users
        })
    }

    /// A file, and those that may import it or extend its classes.
    pub fn with_users<'p>(&'p self, path: &'p str) -> BTreeSet<&'p str> {
        let (mut found, mut waiting) = (BTreeSet::new(), vec![path]);
        while let Some(path) = waiting.pop() {
            if found.insert(path) {
                waiting.extend(self.users().get(path).into_iter().flatten());
            }
        }
        found
    }

    /// Whether any test may use a file without naming it.
    pub fn is_common(&self, path: &str) -> bool {
        let stem = stem_of(path).to_lowercase();
        let is_implicit = IMPLICIT_HELPERS.contains(&stem.as_str()) || stem.contains("setup");
        self.is_source(path) || is_implicit && !self.is_test_file(path)
    }

    /// The unmeasured files whose code any test may run.
    pub fn all_support(&self) -> &BTreeSet<&'s str> {
        self.all_support.get_or_init(|| self.support_of(&(0..self.tests.len()).collect()))
    }

    /// The unmeasured files whose code these tests may run.
    pub fn support_of(&self, tests: &BTreeSet<usize>) -> BTreeSet<&'s str> {
        let own: BTreeSet<&str> = tests.iter().filter_map(|&it| self.tests[it].file.as_deref()).collect();
        let paths = self.support().keys().copied();
        let paths = paths.filter(|it| self.project.language_of(it).is_some_and(|it| self.languages.contains(&it)));
        let (mut found, mut others): (BTreeSet<_>, BTreeSet<_>) =
            paths.partition(|it| own.contains(it) || self.is_common(it));
        loop {
            let is_used = |path: &&str| {
                self.users().get(path).is_some_and(|it| it.iter().any(|it| found.contains(it) || self.is_source(it)))
            };
            let used: Vec<&str> = others.extract_if(.., |it| is_used(it)).collect();
            if used.is_empty() {
                return found;
            }
            found.extend(used);
        }
    }

    /// Whether it is a page of the project's manual that nothing seems to read.
    pub fn is_unread_prose(&self, path: &str, command: &[String]) -> bool {
        let (folder, name) = (path.split_once('/').map_or("", |it| it.0), name_of(path));
        let Some((_, extension)) = name.rsplit_once('.').filter(|it| PROSE_EXTENSIONS.contains(&it.1)) else {
            return false;
        };
        let signs = [name.to_string(), format!("*.{extension}"), format!("\".{extension}"), format!("'.{extension}")];
        let reads = |text: &str| signs.iter().any(|it| text.contains(it));
        let source_reads = |it: &(String, u64)| {
            std::fs::read(self.project.root.join(&it.0)).is_ok_and(|it| reads(&String::from_utf8_lossy(&it)))
        };
        PROSE_FOLDERS.contains(&folder)
            && !command.iter().chain(&self.footing.tests).any(|it| reads(it) || it.contains(&format!(".{extension}")))
            && !self.support().values().any(|it| reads(it))
            && !self.footing.sources.par_iter().any(source_reads)
    }
}

fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn stem_of(path: &str) -> &str {
    name_of(path).rsplit_once('.').map_or(path, |it| it.0)
}
