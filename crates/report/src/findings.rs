//! What `check` found, as text, JSON and SARIF.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use glasstest_criteria::quote;
use glasstest_flow::check::{self, Rule};
use glasstest_flow::view::{Label, Role};
use glasstest_model::{Lines, Skip, SkipKind, Source};
use serde::Serialize;
use serde_json::{Value, json};

use crate::exchange::sarif::{head, literal, uri};
use crate::graph::wording;
use crate::text::{BOLD, DIM};
use crate::{exchange, printable};

/// In text, a longer path loses its middle.
const MOST_STEPS: usize = 12;

/// It is also the JSON.
#[derive(Serialize)]
pub struct Findings {
    version: u32,
    findings: Vec<Finding>,
    skipped: Vec<Skipped>,
    /// How many files were checked.
    pub files: usize,
}

#[derive(Serialize)]
struct Finding {
    rule: &'static str,
    path: String,
    line: u32,
    /// From 1, in UTF-16 units.
    column: usize,
    function: String,
    variable: Option<String>,
    message: String,
    /// `warning`, or `note` for a lesser one.
    severity: &'static str,
    /// Those of the steps, each once in a row.
    lines: Vec<u32>,
    steps: Vec<Step>,
    #[serde(skip)]
    end: (u32, usize),
}

#[derive(Serialize)]
struct Step {
    line: u32,
    text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    outcome: Option<String>,
    #[serde(skip)]
    is_condition: bool,
}

#[derive(Serialize)]
struct Skipped {
    path: String,
    line: u32,
    kind: SkipKind,
    reason: String,
}

impl Findings {
    pub fn none() -> Self {
        Self { version: 1, findings: Vec::new(), skipped: Vec::new(), files: 0 }
    }

    pub fn of_file(source: &Source, lines: &Lines, found: Vec<check::Finding>) -> Self {
        let text = &source.text;
        let step = |it: &check::Step| Step {
            line: lines.line(it.span.start),
            text: wording::step(Role::Statement, it.span, text),
            outcome: it.outcome.map(|label| wording::label(label, text)),
            is_condition: matches!(it.outcome, Some(Label::True | Label::False)),
        };
        let describe = |it: check::Finding| {
            let [(line, column), end] = [it.span.start, it.span.end].map(|at| exchange::position(text, lines, at));
            let steps: Vec<Step> = it.steps.iter().map(step).collect();
            let mut lines: Vec<u32> = steps.iter().map(|it| it.line).collect();
            lines.dedup();
            let (rule, severity) = (it.rule.name(), if it.is_lesser { "note" } else { "warning" });
            let (path, check::Finding { function, variable, message, .. }) = (source.path.clone(), it);
            Finding { rule, path, line, column: column + 1, function, variable, message, severity, lines, steps, end }
        };
        Self { findings: found.into_iter().map(describe).collect(), files: 1, ..Self::none() }
    }

    pub fn skip(&mut self, path: &str, Skip { line, kind, reason }: Skip) {
        self.skipped.push(Skipped { path: path.to_string(), line, kind, reason });
    }

    /// Keeps the order of the files.
    pub fn append(mut self, later: Self) -> Self {
        self.findings.extend(later.findings);
        self.skipped.extend(later.skipped);
        self.files += later.files;
        self
    }

    pub fn count(&self) -> usize {
        self.findings.len()
    }

    /// What was not checked, each as a message with its place.
    pub fn notices(&self) -> impl Iterator<Item = String> {
        self.skipped
            .iter()
            .map(|it| printable(&format!("{}:{}: not checked: {}", it.path, it.line, it.reason)).to_string())
    }

    /// As "3 unused-value, 1 complexity".
    pub fn by_rule(&self) -> String {
        let count = |rule: Rule| self.findings.iter().filter(|it| it.rule == rule.name()).count();
        let counts = Rule::ALL.into_iter().filter(|&it| count(it) > 0).map(|it| format!("{} {}", count(it), it.name()));
        counts.collect::<Vec<_>>().join(", ")
    }

    pub fn write_text(&self, out: &mut dyn Write) -> Result<()> {
        for finding in &self.findings {
            let (path, message) = (printable(&finding.path), printable(&finding.message));
            writeln!(out, "{BOLD}{path}:{}:{BOLD:#} {message} {DIM}[{}]{DIM:#}", finding.line, finding.rule)?;
            writeln!(out, "    {DIM}{}{DIM:#}", finding.trail())?;
        }
        Ok(out.flush()?)
    }

    pub fn write_json(&self, out: &mut dyn Write) -> Result<()> {
        serde_json::to_writer(&mut *out, self).map_err(std::io::Error::from)?;
        writeln!(out)?;
        Ok(out.flush()?)
    }

    /// Each finding's path is a code flow.
    pub fn write_sarif(&self, project: &Path, out: &mut dyn Write) -> Result<()> {
        let rules = Rule::ALL.map(|it| (it.name(), it.summary().to_string()));
        head(rules.into_iter(), self.notices(), project, out)?;
        for (index, finding) in self.findings.iter().enumerate() {
            write!(out, "{}{}", if index == 0 { "" } else { ",\n" }, finding.sarif())?;
        }
        writeln!(out, "\n]}}]}}")?;
        Ok(out.flush()?)
    }
}

impl Finding {
    /// As "lines 2 → 3 (`a > 0` false) → 5".
    fn trail(&self) -> String {
        let describe = |steps: &[Step]| {
            let outcomes: Vec<String> = steps.iter().filter_map(Step::turn).collect();
            let outcomes = if outcomes.is_empty() { String::new() } else { format!(" ({})", outcomes.join(", ")) };
            format!("{}{outcomes}", steps[0].line)
        };
        let mut lines: Vec<String> = self.steps.chunk_by(|a, b| a.line == b.line).map(describe).collect();
        if lines.len() > MOST_STEPS {
            lines.splice(MOST_STEPS / 2..lines.len() - MOST_STEPS / 2, ["…".to_string()]);
        }
        match (self.rule == Rule::Complexity.name(), lines.len()) {
            (true, 2..) => format!("decisions on lines {}", lines[1..].join(", ")),
            (_, 1) => format!("line {}", lines[0]),
            _ => format!("lines {}", lines.join(" → ")),
        }
    }

    fn sarif(&self) -> Value {
        let place = |region: Value| json!({ "artifactLocation": { "uri": uri(&self.path), "uriBaseId": "SRCROOT" }, "region": region });
        let step = |it: &Step| {
            let text = format!("{}{}", it.text, it.outcome.as_ref().map(|it| format!(": {it}")).unwrap_or_default());
            let place = place(json!({ "startLine": it.line }));
            json!({ "location": { "physicalLocation": place, "message": { "text": literal(&text) } } })
        };
        let (line, column, (end_line, end_column)) = (self.line, self.column, self.end);
        let region =
            json!({ "startLine": line, "startColumn": column, "endLine": end_line, "endColumn": end_column + 1 });
        json!({
            "ruleId": self.rule,
            "level": self.severity,
            "message": { "text": literal(&self.message) },
            "locations": [{ "physicalLocation": place(region) }],
            "codeFlows": [{ "threadFlows": [{ "locations": self.steps.iter().map(step).collect::<Vec<_>>() }] }],
        })
    }
}

impl Step {
    fn turn(&self) -> Option<String> {
        let outcome = self.outcome.as_ref()?;
        Some(if self.is_condition { format!("{} {outcome}", quote(&self.text)) } else { outcome.clone() })
    }
}
