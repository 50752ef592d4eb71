//! What there is to say at places in a file, for editors and for SARIF.

use std::fmt::Write;

use glasstest_criteria::checklist::Decision;
use glasstest_criteria::{Criteria, FunctionResult, Status, completing_evaluation, independence_pair};
use glasstest_model::Span;
use glasstest_mutants::Verdict;
use rustc_hash::FxHashMap;

use crate::mutation::FileMutants;
use crate::{FileReport, Report};

/// The rule of a survivor's mark.
pub const MUTATION: &str = "mutation";
/// Gaps worth at least this, which is a missed branch, are warnings. Lesser ones are notes.
const WORTH_A_WARNING: u32 = 9;
/// Shown above a function, with any measured criterion that is not a default one.
const HEADLINE_CRITERIA: [&str; 3] = ["line", "branch", "mcdc"];
/// A longer truth table keeps the rows that say most.
const MOST_ROWS: usize = 32;

/// A gap or a survivor.
pub struct Mark {
    /// A criterion's name, or [`MUTATION`].
    pub rule: &'static str,
    pub is_warning: bool,
    pub id: String,
    pub message: String,
    pub span: Span,
}

/// What one kind of run found in one file.
#[derive(Default)]
pub struct Annotations {
    /// The file as it was then, which the spans are in.
    pub text: String,
    pub marks: Vec<Mark>,
    pub functions: Vec<Figures>,
    /// Each decision's, as Markdown.
    pub truth_tables: Vec<(Span, String)>,
}

pub struct Figures {
    pub name: String,
    pub span: Span,
    pub head: Span,
    /// As "complexity 3 · line 4/4 · branch 3/4".
    pub summary: String,
}

impl Report<'_> {
    /// None if the file was not measured.
    pub fn coverage_annotations(&self, path: &str) -> Option<Annotations> {
        let file = self.files.iter().find(|it| it.path() == path)?;
        Some(Annotations {
            text: file.stored.checklist.source.text.clone(),
            marks: file.marks(self.criteria).collect(),
            functions: file.result.functions().map(|it| figures(&it, self.criteria)).collect(),
            truth_tables: file.result.functions().flat_map(|it| truth_tables(&it, self.criteria)).collect(),
        })
    }

    /// None if the file was not mutated.
    pub fn mutation_annotations(&self, path: &str) -> Option<Annotations> {
        let file = self.mutation.as_ref()?.files.iter().find(|it| it.path() == path)?;
        Some(Annotations { text: file.stored.source.text.clone(), marks: file.marks().collect(), ..Default::default() })
    }
}

impl FileReport<'_> {
    pub(crate) fn marks(&self, criteria: Criteria) -> impl Iterator<Item = Mark> {
        self.result.gaps(criteria).into_iter().map(|gap| Mark {
            rule: gap.criterion.name(),
            is_warning: gap.worth >= WORTH_A_WARNING,
            id: gap.id,
            message: gap.message,
            span: gap.span,
        })
    }
}

impl FileMutants<'_> {
    pub(crate) fn marks(&self) -> impl Iterator<Item = Mark> {
        self.mutants.iter().filter(|it| it.is_open()).map(|it| Mark {
            rule: MUTATION,
            is_warning: it.verdict() != Some(Verdict::Unreached),
            id: it.mutant.id.clone(),
            message: format!("{} survived: {}", self.change(it.mutant), it.reason()),
            span: it.mutant.span,
        })
    }
}

fn figures(function: &FunctionResult, measured: Criteria) -> Figures {
    let headlines: Criteria = measured
        .iter()
        .filter(|&it| HEADLINE_CRITERIA.contains(&it.name()) || !Criteria::default().contains(it))
        .collect();
    let shown = if headlines.iter().next().is_some() { headlines } else { measured };
    let mut summary = format!("complexity {}", function.complexity);
    for (criterion, tally) in function.coverage(shown).0.into_iter().filter(|it| it.1.feasible() > 0) {
        _ = write!(summary, " · {} {}/{}", criterion.name(), tally.covered, tally.feasible());
    }
    Figures { name: function.name.clone(), span: function.span, head: function.head, summary }
}

fn truth_tables(function: &FunctionResult, measured: Criteria) -> Vec<(Span, String)> {
    let mut mcdc = FxHashMap::default();
    if let Some(criterion) = measured.find("mcdc") {
        function.requirements(criterion, &mut |it| mcdc.extend([(it.span, it.status)]));
    }
    let decisions = function.decisions.iter().filter(|it| !it.evaluations.is_empty());
    decisions.map(|it| (it.span, truth_table(function, it, &mcdc))).collect()
}

/// The table is in a code block, as not every editor draws Markdown's own.
fn truth_table(function: &FunctionResult, decision: &Decision, mcdc: &FxHashMap<Span, Status>) -> String {
    let (mut header, mut legend) = ("row ".to_string(), String::new());
    let mut advised = Vec::new();
    for (index, condition) in decision.conditions.iter().enumerate() {
        let remark = match mcdc.get(&condition.span) {
            Some(Status::Met) => independence_pair(function, decision, index)
                .map(|[a, b]| format!(": rows {} and {} show that it alone decides", a + 1, b + 1)),
            Some(Status::Missed) => {
                let row = completing_evaluation(function, decision, index);
                advised.extend(row);
                let advice = row.map(|it| format!("; try row {}", it + 1)).unwrap_or_default();
                Some(format!(": not shown to decide alone{advice}"))
            }
            status => status.map(|it| format!(": {}", it.name())),
        };
        _ = write!(header, " {:3}", format!("c{}", index + 1));
        let code = code_span(&function.file.quote(condition.span));
        _ = writeln!(legend, "- c{} is {code}{}", index + 1, remark.unwrap_or_default());
    }

    let mut rows: Vec<_> = decision.evaluations.iter().enumerate().collect();
    rows.sort_by_key(|(row, it)| (!advised.contains(row), !function.holds(it.happened)));
    let left_out = rows.drain(MOST_ROWS.min(rows.len())..).count();
    rows.sort_by_key(|it| it.0);
    let mut table = format!("```text\n{header} result  happened\n");
    for (row, evaluation) in rows {
        let values: String = evaluation.values.chars().map(|it| format!(" {it:3}")).collect();
        let happened = if function.holds(evaluation.happened) { "yes" } else { "never" };
        _ = writeln!(table, "{:<4}{values} {:8}{happened}", row + 1, evaluation.result);
    }
    if left_out > 0 {
        _ = writeln!(table, "… and {left_out} more");
    }
    format!("{table}```\n\n{legend}")
}

/// Quoted code as Markdown, where backticks inside it need longer ones outside.
fn code_span(quoted: &str) -> String {
    let code = &quoted[1..quoted.len() - 1];
    match code.split(|it| it != '`').map(str::len).max().unwrap_or(0) {
        0 => quoted.to_string(),
        longest => format!("{0} {code} {0}", "`".repeat(longest + 1)),
    }
}
