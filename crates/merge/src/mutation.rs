//! Joins mutation runs. A mutant that several have judged is detected if any of them detected it.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use glasstest_model::{Lines, Span};
use glasstest_store::{Finding, MutatedFile, Mutation, Run};

/// A run and its verdicts.
pub type Judged = (Mutation, Vec<Finding>);

pub fn join(mut all: Vec<Judged>) -> Option<Judged> {
    // So that the order in which the stores are named decides nothing.
    all.sort_by_cached_key(|(it, _)| {
        (it.part.as_ref().map(|it| it.number), it.run.started.clone(), it.run.command.clone())
    });
    let has_matrix = all.iter().all(|it| it.0.has_matrix);
    let mut run = join_runs(all.iter().map(|it| &it.0.run))?;
    let (mut files, mut findings) = (BTreeMap::<String, MutatedFile>::new(), BTreeMap::<String, Finding>::new());
    let (mut tests, mut positions) = (Vec::new(), BTreeMap::new());
    for (mutation, judged) in all {
        let ids = mutation.files.iter().flat_map(|it| &it.mutants).map(|it| it.id.clone());
        positions.extend(ids.zip(mutation.part.map_or(Vec::new(), |it| it.positions)));
        tests.extend(mutation.tests);
        for file in mutation.files {
            match files.entry(file.source.path.clone()) {
                Entry::Vacant(place) => drop(place.insert(file)),
                Entry::Occupied(place) => add_mutants(place.into_mut(), file),
            }
        }
        for finding in judged {
            let finding = match findings.remove(&finding.id) {
                Some(other) => stronger(other, finding, has_matrix),
                None => finding,
            };
            findings.insert(finding.id.clone(), finding);
        }
    }
    for file in files.values_mut() {
        keep_firsts(&mut file.mutants, |it| it.id.clone());
        file.mutants.sort_by_key(|it| (it.line, it.span.start, positions.get(&it.id)));
    }
    keep_firsts(&mut tests, String::clone);
    run.interrupted = files.values().flat_map(|it| &it.mutants).any(|it| !findings.contains_key(&it.id));
    let (files, judgements) = (files.into_values().collect(), Default::default());
    Some((Mutation { run, files, tests, has_matrix, part: None, judgements }, findings.into_values().collect()))
}

fn keep_firsts<T>(items: &mut Vec<T>, key: impl Fn(&T) -> String) {
    let mut seen = BTreeSet::new();
    items.retain(|it| seen.insert(key(it)));
}

/// The first, with the others' troubles.
fn join_runs<'r>(mut runs: impl Iterator<Item = &'r Run>) -> Option<Run> {
    let mut joined = runs.next()?.clone();
    for run in runs {
        joined.status = joined.status.max(run.status);
        joined.warnings.extend(run.warnings.iter().cloned());
    }
    keep_firsts(&mut joined.warnings, String::clone);
    Some(joined)
}

/// The two texts are the same but for their line ends, unless one couldn't be read.
fn add_mutants(file: &mut MutatedFile, other: MutatedFile) {
    if file.functions.is_empty() {
        *file = other;
        return;
    }
    let (own_lines, other_lines) = (Lines::of(&file.source.text), Lines::of(&other.source.text));
    let moved = |offset: u32| {
        let line = other_lines.line(offset);
        own_lines.span(line).start + offset - other_lines.span(line).start
    };
    for mut mutant in other.mutants {
        mutant.span = Span::new(moved(mutant.span.start), moved(mutant.span.end));
        file.mutants.push(mutant);
    }
}

/// Among survivors, the stronger verdict is the one whose tests came nearer.
fn stronger(first: Finding, second: Finding, has_matrix: bool) -> Finding {
    let weakness = |it: &Finding| (!it.judgement.verdict.is_detected(), it.judgement.verdict);
    let (mut kept, other) = if weakness(&second) < weakness(&first) { (second, first) } else { (first, second) };
    kept.judgement.tests_reaching = kept.judgement.tests_reaching.max(other.judgement.tests_reaching);
    if has_matrix && other.judgement.verdict.is_detected() {
        kept.judgement.tests.extend(other.judgement.tests);
        keep_firsts(&mut kept.judgement.tests, String::clone);
    }
    kept
}
