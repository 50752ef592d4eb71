//! One file's chunk: its source as it was measured, and all that the page says about it.

use std::cmp::Reverse;

use glasstest_criteria::checklist::Fact;
use glasstest_criteria::{FunctionResult, LineState, Status};
use glasstest_flow::view::Role;
use glasstest_model::graph::Form;
use glasstest_model::{SkipKind, Span};
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::Figures;
use super::decisions::{Decision, Definition, Loop};
use super::testers::TestSets;
use crate::graph::wording;
use crate::{FileReport, Report};

/// A range of the text in UTF-16 code units, as JavaScript counts.
pub type Range = [u32; 2];

#[derive(Serialize)]
pub struct Chunk<'r> {
    language: &'r str,
    text: &'r str,
    /// The number, the state and the set of tests of each line on which a statement starts.
    lines: Vec<(u32, &'static str, usize)>,
    /// Code that never ran, and code within it that did. The enclosing comes before the enclosed.
    marks: Vec<(Range, bool)>,
    gaps: Vec<Gap>,
    classes: Vec<Class<'r>>,
    functions: Vec<Function>,
    decisions: Vec<Decision>,
    loops: Vec<Loop>,
    definitions: Vec<Definition<'r>>,
    omissions: Vec<Omission>,
    tests: TestSets<'r>,
    #[serde(skip)]
    figures: Figures,
}

/// What the views of the whole project need from a file.
pub struct Digest {
    pub figures: Figures,
    /// Each one's name and line.
    pub functions: Vec<(String, u32, Figures)>,
    pub omissions: Vec<Omission>,
}

#[derive(Serialize)]
struct Gap {
    id: String,
    range: Range,
    line: u32,
    criterion: &'static str,
    message: String,
}

/// Something that is skipped, excluded or justified.
#[derive(Serialize)]
pub struct Omission {
    kind: &'static str,
    lines: [u32; 2],
    reason: String,
}

#[derive(Serialize)]
struct Class<'r> {
    name: &'r str,
    line: u32,
    /// Positions in the chunk's functions.
    members: Vec<usize>,
    figures: Figures,
}

#[derive(Serialize)]
struct Function {
    name: String,
    line: u32,
    range: Range,
    head: Range,
    figures: Figures,
    tests: usize,
    /// Each one's role, line and text, and whether it was reached.
    nodes: Vec<(Role, u32, String, Option<bool>)>,
    edges: Vec<Edge>,
}

/// Its ends and label, whether it counts, and whether it was taken.
type Edge = (usize, usize, Option<String>, bool, Option<bool>);

/// Turns what the criteria say about a file into the page's terms.
pub struct Translator<'r> {
    pub report: &'r Report<'r>,
    pub file: &'r FileReport<'r>,
    pub text: &'r str,
    pub tests: TestSets<'r>,
    /// The facts whose absence is justified, each with the criterion that asks for it and its function.
    pub justified: FxHashSet<(&'static str, usize, Fact)>,
    /// After each character that is not ASCII: the offset in bytes, and by how much that exceeds the one in code units.
    excess: Vec<(u32, u32)>,
}

impl<'r> Chunk<'r> {
    pub fn of(report: &'r Report<'r>, file: &'r FileReport<'r>, testers: Vec<u32>) -> Self {
        let mut translator = Translator::new(report, file, testers);
        let omissions = translator.omissions();
        let functions: Vec<_> = file.result.functions().map(|it| translator.function(it)).collect();
        let gap = |it: glasstest_criteria::Gap| Gap {
            id: it.id,
            range: translator.range(it.span),
            line: it.line,
            criterion: it.criterion.name(),
            message: it.message,
        };
        Self {
            language: &file.stored.checklist.language,
            text: translator.text,
            gaps: file.result.gaps(report.criteria).into_iter().map(gap).collect(),
            lines: translator.lines(),
            marks: translator.marks(),
            classes: translator.classes(&functions),
            decisions: translator.decisions(),
            loops: translator.loops(),
            definitions: translator.definitions(),
            omissions,
            figures: Figures::of_whole(file.coverage.clone(), functions.iter().map(|it| &it.figures)),
            functions,
            tests: translator.tests,
        }
    }

    pub fn into_digest(self) -> Digest {
        let functions = self.functions.into_iter().map(|it| (it.name, it.line, it.figures)).collect();
        Digest { figures: self.figures, functions, omissions: self.omissions }
    }
}

impl<'r> Translator<'r> {
    fn new(report: &'r Report<'r>, file: &'r FileReport<'r>, testers: Vec<u32>) -> Self {
        let (text, mut excess, mut sum) = (file.stored.checklist.source.text.as_str(), Vec::new(), 0);
        for (at, character) in text.char_indices().filter(|it| !it.1.is_ascii()) {
            sum += (character.len_utf8() - character.len_utf16()) as u32;
            excess.push(((at + character.len_utf8()) as u32, sum));
        }
        let tests = TestSets::new(file.stored, &report.results.tests, testers);
        Self { report, file, text, tests, justified: FxHashSet::default(), excess }
    }

    pub fn range(&self, span: Span) -> Range {
        [span.start, span.end].map(|offset| {
            let earlier = &self.excess[..self.excess.partition_point(|it| it.0 <= offset)];
            offset - earlier.last().map_or(0, |it| it.1)
        })
    }

    fn lines(&mut self) -> Vec<(u32, &'static str, usize)> {
        let (result, mut facts) = (&self.file.result, Vec::new());
        for function in result.functions() {
            facts.extend(function.statements.iter().map(|it| (result.line(it.span), function.index, it.began)));
        }
        facts.sort_unstable();
        let line = |(number, state): (u32, LineState)| {
            let on_line = facts[facts.partition_point(|it| it.0 < number)..].iter().take_while(|it| it.0 == number);
            let state = match state {
                LineState::Covered => "covered",
                LineState::Partial => "partial",
                LineState::Missed => "missed",
            };
            (number, state, self.tests.of(on_line.map(|it| (it.1, it.2))))
        };
        result.line_states(self.report.criteria).into_iter().map(line).collect()
    }

    fn marks(&self) -> Vec<(Range, bool)> {
        let mut pieces = Vec::new();
        for function in self.file.result.functions() {
            let statements = function.statements.iter().map(|it| (it.span, it.began));
            let handlers = function.handlers.iter().filter_map(|it| Some((it.outcome.label?, it.outcome.taken)));
            let all = statements.chain(function.instructions.iter().map(|it| (it.span, it.began))).chain(handlers);
            // The arms of an expression may hold no instruction, as in `a ? 1 : 2`.
            let outcomes = function.decisions.iter().flat_map(|it| &it.outcomes);
            let arms = outcomes.filter(|it| it.label.is_none()).filter_map(|it| Some((it.body?, it.taken)));
            let all = all.chain(arms).chain([(function.head, function.entered)]);
            pieces.extend(all.map(|(span, fact)| (span, function.holds(fact))));
            // The arms of `a?.b` and `a?` span their subject too, so the two parts are told apart here.
            for decision in function.decisions.iter().filter(|it| matches!(it.form, Form::Presence(_))) {
                let outcomes = decision.outcomes.iter().map(|it| (it.body, function.holds(it.taken)));
                pieces.extend(outcomes.clone().any(|it| it.1).then_some((decision.span, true)));
                let arms = outcomes.filter_map(|(body, taken)| Some((body?, taken)));
                let around = arms.filter(|it| it.0.encloses(decision.span));
                pieces.extend(around.map(|(body, taken)| (Span::new(decision.span.end, body.end), taken)));
            }
        }
        pieces.retain(|&(span, ran)| ran || self.file.result.shows(span));
        // All the parts of a macro's expansion have its span, and it ran if any of them did.
        pieces.sort_by_key(|&(span, ran)| (span.start, Reverse(span.end), ran));
        let mut missed_until = 0;
        pieces.retain(|&(span, ran)| {
            missed_until = if ran { missed_until } else { missed_until.max(span.end) };
            span.start < missed_until
        });
        pieces.into_iter().map(|(span, ran)| (self.range(span), ran)).collect()
    }

    fn function(&mut self, function: FunctionResult) -> Function {
        let (outline, taken, lines) = (&function.outline, function.taken(), &self.file.result.lines);
        let nodes = outline.nodes.iter().zip(taken.nodes).map(|(it, reached)| {
            (it.role, lines.line(wording::place(it.role, it.span)), wording::step(it.role, it.span, self.text), reached)
        });
        let edges = outline.edges.iter().zip(taken.edges).map(|(it, taken)| {
            (it.from, it.to, it.label.map(|label| wording::label(label, self.text)), it.counts, taken)
        });
        Function {
            name: function.qualified_name(),
            line: function.line(),
            range: self.range(function.span),
            head: self.range(function.head),
            figures: Figures {
                tallies: function.coverage(self.report.criteria),
                complexity: function.complexity,
                missed_complexity: function.missed_complexity(),
            },
            nodes: nodes.collect(),
            edges: edges.collect(),
            tests: self.tests.of([(function.index, function.entered)]),
        }
    }

    fn classes(&self, functions: &[Function]) -> Vec<Class<'r>> {
        let result = &self.file.result;
        let shown: Vec<usize> = result.functions().map(|it| it.index).collect();
        let class = |it: glasstest_criteria::ClassResult<'r>| {
            let members: Vec<usize> = it.functions.iter().filter_map(|it| shown.binary_search(it).ok()).collect();
            let figures = Figures::of_whole(it.coverage, members.iter().map(|&it| &functions[it].figures));
            Class { name: &it.class.name, line: result.line(it.class.span), members, figures }
        };
        result.classes(self.report.criteria).into_iter().map(class).collect()
    }

    fn omissions(&mut self) -> Vec<Omission> {
        let (justified, lines) = (self.justifications(), &self.file.result.lines);
        let skips = self.file.skipped().map(|it| Omission {
            kind: match it.kind {
                SkipKind::File => "skipped file",
                SkipKind::Function => "skipped function",
                SkipKind::Criterion => "skipped criterion",
                SkipKind::CompileTime => "compile-time code",
            },
            lines: [it.line; 2],
            reason: it.reason.clone(),
        });
        let exclusions = self.file.exclusions().map(|it| Omission {
            kind: "excluded",
            lines: [it.span.start, it.span.end.saturating_sub(1).max(it.span.start)]
                .map(|at| lines.line(at).min(lines.count())),
            reason: format!("marked `{}`", it.marker),
        });
        let mut omissions: Vec<_> = skips.chain(exclusions).chain(justified).collect();
        omissions.sort_by_key(|it| it.lines);
        omissions
    }

    /// Those on record. It also notes what follows from them.
    fn justifications(&mut self) -> Vec<Omission> {
        let (result, mut justified) = (&self.file.result, Vec::new());
        for (criterion, _) in self.file.coverage.0.iter().filter(|it| it.1.justified > 0) {
            result.requirements(*criterion, &mut |it| {
                if it.status != Status::Justified {
                    return;
                }
                self.justified.extend(it.facts.iter().map(|&(function, fact)| (criterion.name(), function, fact)));
                let id = result.id(*criterion, &it);
                if let Some(entry) = self.report.justifications.iter().find(|entry| entry.id == id) {
                    let reason = format!("{}: {}", (it.describe)(), entry.reason);
                    justified.push(Omission { kind: "justified", lines: [result.line(it.span); 2], reason });
                }
            });
        }
        justified
    }
}
