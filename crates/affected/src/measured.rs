//! The stored results, by function.

use std::collections::BTreeSet;
use std::ops::Range;

use glasstest_criteria::Hits;
use glasstest_criteria::checklist::FunctionChecks;
use glasstest_model::{Source, Span};
use glasstest_store::{Footing, Results, hash_of_text};

/// Positions in [`Measured::functions`].
pub type Functions = BTreeSet<usize>;

pub struct Measured<'m> {
    pub results: &'m Results,
    /// By file.
    pub functions: Vec<Function<'m>>,
}

pub struct Function<'m> {
    /// A position in the results.
    pub file: usize,
    pub checks: &'m FunctionChecks,
    /// As tests' flags are numbered.
    pub flags: Range<u32>,
}

impl Function<'_> {
    pub fn ran_in(&self, flags: &Hits) -> bool {
        flags.range_cardinality(self.flags.clone()) > 0
    }

    /// Whether the innermost statement at this place began. Without statements to go by, it may have.
    pub fn may_have_reached(&self, place: u32, flags: &Hits) -> bool {
        self.checks.statements.iter().rfind(|it| it.span.contains(place)).is_none_or(|statement| {
            self.checks.facts[statement.began.index()].iter().any(|flag| flags.contains(self.flags.start + flag))
        })
    }
}

impl<'m> Measured<'m> {
    pub fn of(results: &'m Results) -> Self {
        let mut functions = Vec::new();
        for (file, stored) in results.files.iter().enumerate() {
            functions.extend(stored.checklist.functions.iter().map(|checks| {
                let first = stored.base + checks.first_flag;
                Function { file, checks, flags: first..first + checks.flags }
            }));
        }
        Self { results, functions }
    }

    pub fn source(&self, file: usize) -> &'m Source {
        &self.results.files[file].checklist.source
    }

    pub fn find(&self, path: &str) -> Option<usize> {
        self.results.files.binary_search_by(|it| it.checklist.source.path.as_str().cmp(path)).ok()
    }

    /// The file, if the stored text is what that run measured. A run that was appended later may have replaced it.
    pub fn file_as_in(&self, run: &Footing, path: &str) -> Option<usize> {
        let hash = run.sources[run.sources.binary_search_by(|it| it.0.as_str().cmp(path)).ok()?].1;
        self.find(path).filter(|&it| hash_of_text(&self.source(it).text) == hash)
    }

    pub fn functions_in(&self, file: usize) -> Range<usize> {
        self.functions.partition_point(|it| it.file < file)..self.functions.partition_point(|it| it.file <= file)
    }

    /// There are several if the function was built in several ways, and none if it isn't measured.
    pub fn functions_named_at(&self, file: usize, head: Span, name: &str) -> impl Iterator<Item = usize> {
        self.functions_in(file).filter(move |&it| {
            let checks = self.functions[it].checks;
            checks.head.start == head.start && checks.name == name && checks.flags > 0
        })
    }

    pub fn flags_of(&self, functions: impl IntoIterator<Item = usize>) -> Hits {
        let mut flags = Hits::new();
        functions.into_iter().for_each(|it| _ = flags.insert_range(self.functions[it].flags.clone()));
        flags
    }

    pub fn flags_of_file(&self, path: &str) -> Hits {
        self.flags_of(self.find(path).into_iter().flat_map(|it| self.functions_in(it)))
    }

    pub fn describe(&self, function: usize) -> String {
        let function = &self.functions[function];
        format!("`{}` in {}", function.checks.name, self.source(function.file).path)
    }
}
