//! Gathers what results are held to from the command line and the settings, and turns a report into an exit status.

use std::path::Path;

use anyhow::{Result, anyhow};
use glasstest_project::{Project, Threshold};
use glasstest_report::{Gate, Report, Selection, Since};

use crate::{arguments, say};

const MISSED_A_GATE: i32 = 1;

pub struct Standards {
    pub gates: Vec<Gate>,
    pub since: Option<Since>,
}

impl Standards {
    /// Of the settings' gates, only those count that `applies` to the kinds of result at hand.
    /// A gate on the command line takes the place of the settings' gate on the whole project for that criterion.
    pub fn new(project: &Project, options: arguments::Standards, applies: impl Fn(&Gate) -> bool) -> Result<Self> {
        let mut gates = Vec::new();
        for (key, threshold) in &project.settings.fail_under {
            match threshold {
                Threshold::Percent(percent) => gates.push(Gate::new(String::new(), key, *percent)),
                Threshold::ByCriterion(percents) => {
                    let path = project.relative(Path::new(key))?;
                    gates.extend(
                        percents.iter().map(|(criterion, percent)| Gate::new(path.clone(), criterion, *percent)),
                    );
                }
            }
        }
        let gates: Result<Vec<Gate>, String> = gates.into_iter().collect();
        let mut gates = gates.map_err(|error| anyhow!("glasstest.toml, under fail-under: {error}"))?;
        gates.retain(applies);
        gates
            .retain(|gate| !gate.path.is_empty() || options.fail_under.iter().all(|it| it.criterion != gate.criterion));
        gates.extend(options.fail_under);
        let since = |reference: String| project.changes_since(&reference).map(|changes| Since { reference, changes });
        Ok(Self { gates, since: options.since.map(since).transpose()? })
    }

    /// All of the results.
    pub fn selection<'s>(&'s self, project: &'s Project) -> Selection<'s> {
        Selection {
            project: &project.root,
            targets: &[],
            criteria: None,
            since: self.since.as_ref(),
            justifications: project.settings.justify.iter().map(|it| (it.id.as_str(), it.reason.as_str())).collect(),
            gates: &self.gates,
            baseline: None,
            mutation: None,
            equivalent: &[],
            has_changed: Box::new(|source| project.has_changed(source)),
        }
    }
}

/// Prints the report's warnings and failures, and gives the exit status.
pub fn conclude(report: &Report) -> i32 {
    glasstest_report::notices(report).iter().for_each(|notice| say(&format!("warning: {notice}")));
    let failures = report.failures();
    failures.iter().for_each(|failure| say(&format!("failed: {failure}")));
    if failures.is_empty() { 0 } else { MISSED_A_GATE }
}
