//! The source files, their mutants, and the plans of the two builds.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::ops::{Range, RangeInclusive};

use anyhow::{Result, bail};
use glasstest_model::{Compiled, Flag, Language, Lines, Module, Plan, Skip, SkipKind, Source, Span};
use glasstest_mutants::builds::{self, Setting, Signs};
use glasstest_mutants::{Found, Mutant, Operators, Survey, unswitched};
use glasstest_project::{Project, Sources};
use glasstest_runner::lane;
use glasstest_store::{MutatedFile, Mutation, Store};
use rayon::prelude::*;

use crate::reuse::hash_of;

const LEFT_OUT: &str = "this is not mutated: `#if` leaves it out, with the flags of the latest `cover` or `mutate`";

/// Which mutants are wanted.
#[derive(Clone)]
pub struct Scope {
    pub operators: Operators,
    /// Each narrows the choice to some lines of some files.
    pub limits: Vec<BTreeMap<String, Vec<RangeInclusive<u32>>>>,
    /// Narrows it to these.
    pub ids: Option<BTreeSet<String>>,
}

impl Scope {
    fn includes_file(&self, path: &str) -> bool {
        self.limits.iter().all(|it| it.contains_key(path))
    }

    fn includes(&self, path: &str, mutant: &Mutant) -> bool {
        let has_line = |lines: &Vec<RangeInclusive<u32>>| lines.iter().any(|it| it.contains(&mutant.line));
        self.limits.iter().all(|it| it.get(path).is_some_and(has_line))
            && self.ids.as_ref().is_none_or(|ids| ids.contains(&mutant.id))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Build {
    Recording,
    Switched,
}

/// Files with no mutant are here too, so that it is known which of their functions a verdict rests on.
pub struct Inventory {
    /// By path.
    pub files: Vec<File>,
}

pub struct File {
    pub source: Source,
    pub language: &'static dyn Language,
    pub is_in_scope: bool,
    pub skipped: Vec<Skip>,
    /// What the ids in each function start with. A function's position is also its flag.
    pub functions: Vec<String>,
    pub candidates: Vec<Candidate>,
    /// In a compiled language, the hash of all the text that no function's flag stands for.
    pub outside_functions: Option<u64>,
    /// By build, or one for both. Empty if the file can't be read.
    plans: Vec<Plan>,
}

pub struct Candidate {
    pub mutant: Mutant,
    pub function: usize,
    pub signs: Signs,
    pub setting: Setting,
    /// If so, it has no switch, and its flag is never raised.
    pub needs_own_build: bool,
}

impl Inventory {
    pub fn take(project: &Project, sources: &Sources, scope: &Scope) -> Self {
        let languages = project.languages.iter().zip(&sources.by_language);
        let paths: Vec<_> =
            languages.flat_map(|(&language, paths)| paths.iter().map(move |path| (language, path))).collect();
        let survey = |(language, path): (&'static dyn Language, &String)| {
            let (source, is_in_scope) = (Source { path: path.clone(), text: String::new() }, scope.includes_file(path));
            let (skipped, functions, candidates, outside_functions, plans) = Default::default();
            let mut file =
                File { source, language, is_in_scope, skipped, functions, candidates, outside_functions, plans };
            if let Err(skip) = file.survey(project, scope) {
                file.skipped.push(skip);
            }
            file
        };
        let mut files: Vec<_> = paths.into_par_iter().with_max_len(1).map(survey).collect();
        files.sort_by(|a, b| a.source.path.cmp(&b.source.path));
        Self { files }
    }

    /// The ids of some mutants, spread as if at random but the same each time.
    pub fn sample(&self, size: usize) -> BTreeSet<String> {
        let mut ids: Vec<_> = self.candidates().map(|it| &it.1.mutant.id).collect();
        ids.sort_by_cached_key(|id| hash_of(id));
        ids.into_iter().take(size).cloned().collect()
    }

    /// The position of a file.
    pub fn find(&self, path: &str) -> Option<usize> {
        self.files.binary_search_by(|it| it.source.path.as_str().cmp(path)).ok()
    }

    /// Each with its position.
    pub fn of_language(&self, language: &dyn Language) -> impl Iterator<Item = (usize, &File)> {
        self.files.iter().enumerate().filter(|it| it.1.language.name() == language.name())
    }

    /// Each with the position of its file.
    pub fn candidates(&self) -> impl Iterator<Item = (usize, &Candidate)> {
        self.files.iter().enumerate().flat_map(|(index, file)| file.candidates.iter().map(move |it| (index, it)))
    }

    /// Refuses to go on with no mutant, unless there `may_be_none`. `id` is the one that was asked for.
    pub fn check(&self, id: Option<&str>, may_be_none: bool) -> Result<()> {
        let skipped =
            self.files.iter().filter(|it| it.is_in_scope).find_map(|it| Some((&it.source.path, it.skipped.first()?)));
        match (id, skipped) {
            _ if may_be_none || self.candidates().next().is_some() => Ok(()),
            (Some(id), _) => {
                bail!("there is no mutant {id}; its function may have changed. `glasstest mutate --list` gives the ids")
            }
            (None, Some((path, skip))) => bail!("there is nothing to mutate. {path}:{}: {}", skip.line, skip.reason),
            (None, None) => {
                bail!("there is nothing to mutate there; name source that has code, as in `glasstest mutate src`")
            }
        }
    }

    /// The mutants as results, with whatever verdicts they had last.
    pub fn with_latest_verdicts(&self, project: &Project, store: &Store) -> Mutation {
        let judgements =
            self.candidates().filter_map(|(_, it)| store.finding(&it.mutant.id)).map(|it| (it.id, it.judgement));
        Mutation { judgements: judgements.collect(), ..self.unjudged(project, &[]) }.without_unviable()
    }

    pub fn unjudged(&self, project: &Project, command: &[OsString]) -> Mutation {
        let (run, files) = (glasstest_cover::describe_run(project, command), self.mutated_files());
        Mutation { run, files, tests: Vec::new(), has_matrix: false, part: None, judgements: Default::default() }
    }

    fn mutated_files(&self) -> Vec<MutatedFile> {
        let describe = |file: &File| {
            let mut mutants: Vec<_> = file.candidates.iter().map(|it| it.mutant.clone()).collect();
            mutants.sort_by_key(|it| (it.line, it.span.start));
            let language = file.language.dialect(&file.source.path).to_string();
            MutatedFile {
                source: file.source.clone(),
                language,
                functions: file.functions.clone(),
                mutants,
                skipped: file.skipped.clone(),
            }
        };
        self.files
            .iter()
            .filter(|it| it.is_in_scope && !(it.candidates.is_empty() && it.skipped.is_empty()))
            .map(describe)
            .collect()
    }
}

impl File {
    fn survey(&mut self, project: &Project, scope: &Scope) -> Result<(), Skip> {
        let notation = self.language.notation();
        self.source.text = glasstest_cover::read_source(&project.root.join(&self.source.path), self.language)?;
        let module = self.language.lower(&self.source)?;
        let operators = if self.is_in_scope { scope.operators } else { Operators::NONE };
        let Survey { function_names, mut found } = Survey::of(&self.source, &module, notation, operators);
        found.retain(|it| scope.includes(&self.source.path, &it.mutant));
        self.functions = function_names;
        let lines = Lines::of(&self.source.text);
        self.skipped = module.functions.iter().filter_map(|it| it.skip(&lines)).collect();
        let left_out = |&line| Skip { line, kind: SkipKind::CompileTime, reason: LEFT_OUT.into() };
        self.skipped.extend(module.left_out.iter().map(left_out));

        let places: Vec<(Signs, Setting)> = if let Some(compiled) = self.compiled() {
            let mut unswitched = unswitched::find(&self.source, &module, compiled, operators);
            unswitched.retain(|it| scope.includes(&self.source.path, &it.1));
            let (plan, places) = builds::combined(&module, &found, unswitched.len() as u32);
            unswitched.into_iter().for_each(|(name, mutant)| self.add_unswitched(name, mutant));
            (self.plans, self.outside_functions) =
                (vec![plan], Some(hash_outside_functions(&self.source.text, &module)));
            places
        } else {
            let ((recording, signs), (switched, settings)) =
                (builds::recording(&module, notation, &found), builds::switched(&module, &found));
            self.plans = vec![recording, switched];
            signs.into_iter().zip(settings).collect()
        };
        let candidate = |(Found { mutant, function, .. }, (signs, setting))| Candidate {
            mutant,
            function,
            signs,
            setting,
            needs_own_build: false,
        };
        self.candidates.splice(..0, found.into_iter().zip(places).map(candidate));
        Ok(())
    }

    /// It counts as a function of its own.
    fn add_unswitched(&mut self, name: String, mutant: Mutant) {
        let (function, flag) = (self.functions.len(), Flag::new(self.functions.len()));
        let signs = Signs { reached: flag, differed: Vec::new(), is_certain: false, used: None };
        self.candidates.push(Candidate {
            mutant,
            function,
            signs,
            setting: Setting { flag, value: 0 },
            needs_own_build: true,
        });
        self.functions.push(name);
    }

    pub fn plan(&self, build: Build) -> Option<&Plan> {
        self.plans.get(build as usize).or(self.plans.first())
    }

    pub fn compiled(&self) -> Option<&'static Compiled> {
        self.language.notation().compiled.as_ref()
    }

    pub fn flag_alignment(&self) -> u32 {
        self.compiled().filter(|_| !self.plans.is_empty()).map_or(1, |it| (it.flag_alignment)())
    }
}

/// Constants, types, macros and inline tests can change what any function does.
fn hash_outside_functions(text: &str, module: &Module) -> u64 {
    let mut spans: Vec<Span> = module.functions.iter().filter(|it| it.unmeasured.is_none()).map(|it| it.span).collect();
    spans.sort();
    let (mut words, mut from) = (Vec::new(), 0);
    for span in spans.into_iter().chain([Span::at(text.len() as u32)]) {
        words.extend(Span::new(from, span.start).text(text).lines().filter(|it| !it.trim().is_empty()));
        from = from.max(span.end);
    }
    hash_of(words)
}

/// Where each file's flags start in a build's lanes. The first few are the count of rounds.
pub struct Layout(Vec<Range<u32>>);

impl Layout {
    /// As [`RunFolder::place`](glasstest_runner::run_folder::RunFolder::place) puts them.
    pub fn of(inventory: &Inventory, build: Build) -> Self {
        let mut end = lane::RESERVED as u32;
        let place = |file: &File| {
            let start = end.next_multiple_of(file.flag_alignment());
            end = (start + file.plan(build).map_or(0, |it| it.flags)).next_multiple_of(file.flag_alignment());
            start..end
        };
        Self(inventory.files.iter().map(place).collect())
    }

    pub fn locate(&self, file: usize, flag: Flag) -> u32 {
        self.0[file].start + flag.0
    }

    pub fn of_file(&self, file: usize) -> Range<u32> {
        self.0[file].clone()
    }

    pub fn extent(&self) -> u32 {
        self.0.last().map_or(lane::RESERVED as u32, |it| it.end)
    }

    /// The names of the functions whose flags are among these.
    pub fn functions<'i>(
        &self,
        inventory: &'i Inventory,
        flags: impl Iterator<Item = u32>,
    ) -> impl Iterator<Item = &'i String> {
        flags.filter_map(|flag| {
            let file = self.0.partition_point(|it| it.start <= flag).checked_sub(1)?;
            inventory.files.get(file)?.functions.get((flag - self.0[file].start) as usize)
        })
    }
}
