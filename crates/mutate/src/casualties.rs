//! What a compiled language's build has had to leave out.

use std::collections::BTreeMap;

use glasstest_model::Skip;
use glasstest_store::Mutation;
use roaring::RoaringBitmap;

use crate::inventory::Build;
use crate::rejections::Rejections;
use crate::stage::Stage;
use crate::station::Subject;
use crate::{Job, session};

/// Files are known by position.
#[derive(Default)]
pub struct Casualties {
    /// Those that have no probes, each with any reason that is worth listing.
    files: BTreeMap<usize, Option<Skip>>,
    rejections: BTreeMap<usize, Rejections>,
    pub warnings: Vec<String>,
}

impl Casualties {
    /// After the clean run, which raised these flags.
    pub fn count(job: &Job, stage: &Stage, raised: &RoaringBitmap) -> Self {
        let (mut all, notes, shelf) = (Self::default(), stage.folder.notes(), session::shelf(&job.shared_folder()));
        for &language in job.project.languages.iter().filter(|it| it.notation().compiled.is_some()) {
            let files = || job.inventory.of_language(language);
            // An extension that was built beforehand runs with no probes, and must not seem unreached.
            let has_run = files().any(|(index, _)| raised.range_cardinality(stage.layout.of_file(index)) > 0);
            if !has_run && files().any(|it| !it.1.candidates.is_empty()) {
                let name = language.name();
                all.warnings
                    .push(format!("the command built and ran none of the {name} source, so that was not mutated"));
            }
            for (index, file) in files() {
                let skip = notes.skipped.get(&file.source.path).and_then(|it| it.iter().find(|it| it.is_of_file()));
                if skip.is_some() || !has_run {
                    all.files.insert(index, skip.filter(|it| !it.reason.is_empty()).cloned());
                }
                all.rejections.extend(job.key(index, Build::Recording).map(|it| (index, Rejections::load(&shelf, it))));
            }
        }
        all
    }

    pub fn include(&self, (file, candidate): Subject) -> bool {
        self.files.contains_key(&file) || self.rejections.get(&file).is_some_and(|it| it.cover(candidate))
    }

    /// The functions that may run without raising their flags.
    pub fn unseen_functions<'j>(&self, job: &'j Job) -> Vec<&'j String> {
        let of_file = |file: usize| &job.inventory.files[file].functions;
        let rolled_back = self.rejections.iter().flat_map(|(&file, it)| it.functions.keys().map(move |&it| (file, it)));
        let rolled_back = rolled_back.filter_map(|(file, function)| of_file(file).get(function));
        self.files.keys().flat_map(|&it| of_file(it)).chain(rolled_back).collect()
    }

    pub fn first_reason(&self, job: &Job) -> Option<String> {
        let (file, skip) = self.files.iter().find_map(|(&file, skip)| Some((file, skip.as_ref()?)))?;
        Some(format!("{}: {}", job.inventory.files[file].source.path, skip.reason))
    }

    pub fn list_in(&self, job: &Job, mutation: &mut Mutation) {
        for file in &mut mutation.files {
            let Some(index) = job.inventory.find(&file.source.path) else { continue };
            let functions = self.rejections.get(&index).into_iter().flat_map(|it| it.functions.values());
            file.skipped.extend(self.files.get(&index).into_iter().flatten().chain(functions).cloned());
        }
    }
}
