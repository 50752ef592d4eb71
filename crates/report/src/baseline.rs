//! What an earlier run covered and this one doesn't. Only functions whose text is the same in both can be compared.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Result, bail};
use glasstest_criteria::{Cause, Criteria, Criterion, FileResult, Status};
use glasstest_store::{MeasuredFile, Results};
use rayon::prelude::*;
use serde::Serialize;

const LOSSES_DESCRIBED: usize = 10;

#[derive(Debug, Serialize)]
pub struct Loss {
    pub id: String,
    pub path: String,
    pub line: u32,
    pub criterion: &'static str,
    pub message: String,
    /// Whether another gap explains it.
    #[serde(skip)]
    follows: bool,
}

/// By path, then line.
pub struct Losses(pub Vec<Loss>);

impl Losses {
    pub fn between(baseline: &Results, files: &[(&MeasuredFile, FileResult)], criteria: Criteria) -> Result<Self> {
        let shared: Vec<Criterion> = criteria.iter().filter(|&it| baseline.criteria.contains(it)).collect();
        if shared.is_empty() {
            bail!(
                "the baseline has none of these criteria, only {}; measure both runs with the same",
                baseline.criteria
            );
        }
        let earlier: BTreeMap<_, _> = baseline.files.iter().map(|it| (&it.checklist.source.path, it)).collect();
        let of_file = |(stored, now): &(&MeasuredFile, FileResult)| {
            let before = earlier.get(&stored.checklist.source.path)?;
            Some(lost(&FileResult::new(&before.checklist, &before.hits), now, &shared))
        };
        Ok(Self(files.par_iter().filter_map(of_file).flatten().collect()))
    }

    /// The losses that no other explains; all of them if there is none such.
    pub fn causes(&self) -> impl Iterator<Item = &Loss> {
        let has_causes = self.0.iter().any(|it| !it.follows);
        self.0.iter().filter(move |it| !has_causes || !it.follows)
    }

    /// None if nothing was lost.
    pub fn describe(&self) -> Option<String> {
        let mut counts: BTreeMap<Option<Criterion>, usize> = BTreeMap::new();
        self.0.iter().for_each(|it| *counts.entry(Criterion::named(it.criterion)).or_default() += 1);
        let counts: Vec<_> = counts
            .into_iter()
            .filter_map(|(criterion, count)| Some(format!("{} {count}", criterion?.name())))
            .collect();
        let causes =
            self.causes().take(LOSSES_DESCRIBED).map(|it| format!("\n  {}:{}: {}", it.path, it.line, it.message));
        let more =
            self.causes().count().checked_sub(LOSSES_DESCRIBED + 1).map(|more| format!("\n  and {} more", more + 1));
        let list: String = causes.chain(more).collect();
        (!self.0.is_empty()).then(|| {
            format!(
                "coverage was lost since the baseline ({}); testing these again would pass{list}",
                counts.join(", ")
            )
        })
    }
}

fn lost(before: &FileResult, now: &FileResult, criteria: &[Criterion]) -> Vec<Loss> {
    let mut losses = Vec::new();
    for &criterion in criteria {
        let mut met = HashSet::new();
        before.requirements(criterion, &mut |it| {
            met.extend((it.status == Status::Met).then(|| before.id(criterion, &it)))
        });
        now.requirements(criterion, &mut |it| {
            if let Some(id) =
                (it.status == Status::Missed).then(|| now.id(criterion, &it)).filter(|id| met.contains(id))
            {
                losses.push(Loss {
                    id,
                    path: now.checklist.source.path.clone(),
                    line: now.line(it.span),
                    criterion: criterion.name(),
                    message: (it.describe)(),
                    follows: matches!(it.cause, Cause::Follows(_)),
                });
            }
        });
    }
    losses.sort_by_key(|it| it.line);
    losses
}
