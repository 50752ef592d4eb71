//! The comments that silence findings of `check`: glasstest's own, and those that other linters know for the same thing.

use std::sync::LazyLock;

use glasstest_flow::check::{Finding, Rule};
use glasstest_model::{Lines, Module, Span};
use regex::Regex;

use crate::exclusions::{Exclusions, Purpose};

/// What comes after the marker is the rules that it is for. With none, it is for all.
static MARKER: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x)
        (?: (?i-u:noqa) :? | pylint:\ *disable= | type:\ *ignore\[ | (?:es|ox)lint-disable(?:-line|(?<next>-next-line))
          | NOLINT(?<also_next>NEXTLINE)? ) (?<rules>[^\#*]*)";
    Regex::new(pattern).expect("the marker pattern is valid")
});

/// Parts of the names that other linters have for a rule.
fn other_names(rule: Rule) -> &'static [&'static str] {
    match rule {
        Rule::OverwrittenValue | Rule::UnusedValue => &["F841", "F842", "unused", "useless-assignment", "DeadStores"],
        Rule::UndefinedUse => {
            &["F821", "F823", "undefined", "name-defined", "before-assignment", "before-def", "uninitialized"]
        }
        Rule::UnreachableCode => &["unreachable", "constant-condition", "constant-test"],
        Rule::Complexity => &["C901", "complex", "too-many-branches"],
    }
}

/// Takes out the findings that a comment or an annotation silences.
pub fn remove_silenced(findings: &mut Vec<Finding>, text: &str, lines: &Lines, module: &Module) {
    if findings.is_empty() {
        return;
    }
    let markers: Vec<_> = module
        .comments
        .iter()
        .filter_map(|comment| {
            let marker = MARKER.captures(comment.text(text))?;
            let is_for_next = marker.name("next").or(marker.name("also_next")).is_some();
            let rules = marker.name("rules")?.as_str().split("--").next()?.trim();
            Some((lines.line(comment.end) + u32::from(is_for_next), rules))
        })
        .collect();
    for rule in Rule::ALL {
        if findings.iter().any(|it| it.rule == rule) {
            let exclusions = Exclusions::for_purpose(text, lines, module, Purpose::Check(rule.name()));
            let is_named = |rules: &str| rules.is_empty() || other_names(rule).iter().any(|it| rules.contains(it));
            let is_marked = |span: Span| markers.iter().any(|it| it.0 == lines.line(span.start) && is_named(it.1));
            findings.retain(|it| it.rule != rule || !exclusions.covers(it.span.start) && !is_marked(it.span));
        }
    }
    findings.retain(|it| !is_annotated(it, text, lines, module));
}

/// By Rust's `#[allow(unused…)]` or Java's `@SuppressWarnings("unused")`, on the file, the function or the statement.
fn is_annotated(finding: &Finding, text: &str, lines: &Lines, module: &Module) -> bool {
    let word = match finding.rule {
        Rule::OverwrittenValue | Rule::UnusedValue => "unused",
        Rule::UnreachableCode => "unreachable_code",
        Rule::UndefinedUse | Rule::Complexity => return false,
    };
    let line = lines.line(finding.span.start);
    let statement = Span::new(lines.span(line.saturating_sub(1).max(1)).start, finding.span.start);
    let holders = module.functions.iter().filter(|it| it.span.encloses(finding.span));
    let headings = holders.map(|it| Span::new(it.span.start, it.head.start)).chain([statement]);
    let of_file = text.lines().take(100).filter(|it| it.starts_with("#!["));
    let is_allowing = |line: &str| {
        line.contains(word) && ["allow(", "expect(", "@SuppressWarnings"].iter().any(|it| line.contains(it))
    };
    headings.flat_map(|it| it.text(text).lines()).filter(|it| it.contains(['#', '@'])).chain(of_file).any(is_allowing)
}
