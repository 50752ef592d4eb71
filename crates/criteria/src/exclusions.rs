//! What the user's markers exclude from the totals.

use std::sync::LazyLock;

use glasstest_model::{Exclusion, ExprId, Function, Kind, Lines, MODULE_FUNCTION, Module, Span};
use regex::Regex;

/// Each alternative names the tool whose marker it is, since tools give the same word different meanings.
static MARKER: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x)
        (?<own>glasstest):[\ ]*ignore(?:[\ -](?<own_what>file|start|stop|end)\b)?
      | (?<allow>glasstest):[\ ]*allow(?<rules>[\ ,a-z-]*)
      | (?i-u:pragma[:\ ]?[\ ]*no[\ ]*(?<pragma>cover|branch))
      | (?<js>istanbul|c8|v8|node:coverage)[\ ]+(?:ignore[\ ]+(?<js_what>next|if|else|file|start|stop)|(?<switch>disable|enable))
        (?:[\ ]+(?<count>[0-9]+))?
      | (?:LCOV|GCOVR?)_EXCL_(?<branches>BR_)?(?<lcov>LINE|START|STOP)
      | (?<mutation>pragma:[\ ]*no[\ ]*mutate(?::?[\ ]*(?<mutmut>start|end)\b)?
          | Stryker[\ ]+(?:disable[\ ]+(?<next_line>next-line)|(?<stryker>disable|restore)))";
    Regex::new(pattern).expect("the marker pattern is valid")
});

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Coverage,
    Mutation,
    /// For the rule of this name. Only glasstest's own markers count.
    Check(&'static str),
}

#[derive(Default)]
pub struct Exclusions {
    listed: Vec<Exclusion>,
    /// Disjoint and in order.
    code: Vec<Span>,
    /// Where only decisions and loops are excluded.
    branches: Vec<Span>,
    /// Single outcomes, by the span of their test.
    outcomes: Vec<(Span, usize)>,
}

impl Exclusions {
    /// The markers of mutation tools count only `for_mutation`. Those of coverage tools always do.
    pub fn of(text: &str, lines: &Lines, module: &Module, for_mutation: bool) -> Self {
        Self::for_purpose(text, lines, module, if for_mutation { Purpose::Mutation } else { Purpose::Coverage })
    }

    pub(crate) fn for_purpose(text: &str, lines: &Lines, module: &Module, purpose: Purpose) -> Self {
        let mut found = Self::default();
        module.exclusions.iter().for_each(|it| found.exclude(it.span, &it.marker, false));
        let mut comments = module.comments.clone();
        comments.retain(|it| {
            ["ignore", "glasstest", "EXCL", "pragma", "PRAGMA", "node:cov", "Stryker"]
                .iter()
                .any(|word| it.text(text).contains(word))
        });
        comments.sort();
        let mut layout = None;
        let mut open: [Option<(u32, &str)>; 2] = [None, None];
        for comment in comments {
            let Some(marker) = MARKER.captures(comment.text(text)) else { continue };
            let rules = marker.name("rules").map(|it| it.as_str().split([' ', ',']));
            let counts = match (purpose, rules) {
                (Purpose::Check(rule), Some(mut rules)) => rules.any(|it| it == rule),
                (Purpose::Check(_), None) => marker.name("own").is_some(),
                (_, Some(_)) => false,
                (_, None) => marker.name("mutation").is_none() || purpose == Purpose::Mutation,
            };
            if !counts {
                continue;
            }
            let layout = layout.get_or_insert_with(|| Layout::of(text, lines, module));
            let part = |name: &str| marker.name(name).map(|it| it.as_str());
            let name = marker.get(0).map_or("", |it| it.as_str());
            let what = ["own_what", "pragma", "js_what", "switch", "lcov", "mutmut", "next_line", "stryker"]
                .into_iter()
                .find_map(part);
            let what = what.unwrap_or("").to_ascii_lowercase();
            let only_branches = part("branches").is_some() || what == "branch";
            let line = lines.line(comment.start);
            let trails = !Span::new(lines.span(line).start, comment.start).text(text).trim().is_empty();
            let spans = match what.as_str() {
                "file" => vec![Span::new(0, u32::MAX)],
                "start" | "disable" => {
                    open[usize::from(only_branches)].get_or_insert((lines.span(line).start, name));
                    continue;
                }
                "stop" | "end" | "enable" | "restore" => {
                    if let Some((start, name)) = open[usize::from(only_branches)].take() {
                        found.exclude(Span::new(start, comment.end), name, only_branches);
                    }
                    continue;
                }
                "line" | "branch" => vec![lines.span(line)],
                "next-line" => vec![lines.span(line + 1)],
                "" if part("mutation").is_some() => vec![lines.span(line)],
                "if" | "else" => {
                    let Some((test, arms)) = layout.next_if(comment) else { continue };
                    let result = usize::from(what == "if");
                    found.outcomes.push((test, result));
                    vec![arms[result].unwrap_or(Span::at(test.end))]
                }
                "next" => match (part("js"), part("count").and_then(|count| count.parse::<u32>().ok())) {
                    (Some("istanbul"), _) | (Some("v8"), None) if layout.is_followed_by_code(comment) || !trails => {
                        Vec::from_iter(layout.next_construct(comment))
                    }
                    (_, None) if trails || layout.is_followed_by_code(comment) => vec![lines.span(line)],
                    (_, count) => vec![lines.span(line + 1).cover(lines.span(line.saturating_add(count.unwrap_or(1))))],
                },
                _ if trails => layout.clause_on_line(comment),
                _ if part("own").or(part("allow")).is_some() => Vec::from_iter(layout.next_construct(comment)),
                _ => continue,
            };
            spans.into_iter().for_each(|span| found.exclude(span, name, only_branches));
        }
        for (only_branches, open) in [false, true].into_iter().zip(open) {
            if let Some((start, name)) = open {
                found.exclude(Span::new(start, u32::MAX), name, only_branches);
            }
        }
        found.code.sort();
        found.code.dedup_by(|next, kept| {
            let overlaps = next.start <= kept.end;
            if overlaps {
                *kept = kept.cover(*next);
            }
            overlaps
        });
        found.listed.iter_mut().for_each(|it| it.span.end = it.span.end.min(text.len() as u32));
        found
    }

    fn exclude(&mut self, span: Span, marker: &str, only_branches: bool) {
        self.listed.push(Exclusion { span, marker: marker.to_string() });
        if only_branches { &mut self.branches } else { &mut self.code }.push(span);
    }

    pub fn listed(&self) -> Vec<Exclusion> {
        self.listed.clone()
    }

    fn around(&self, offset: u32) -> Option<Span> {
        let before = self.code.partition_point(|span| span.start <= offset).checked_sub(1)?;
        Some(self.code[before]).filter(|span| span.contains(offset))
    }

    pub fn covers(&self, offset: u32) -> bool {
        self.around(offset).is_some()
    }

    pub fn covers_line(&self, lines: &Lines, line: u32) -> bool {
        self.covers(lines.span(line).start)
    }

    pub fn covers_function(&self, function: &Function) -> bool {
        let start = if function.name == MODULE_FUNCTION { 0 } else { function.head.start };
        self.around(start).is_some_and(|span| function.span.end <= span.end)
    }

    pub fn covers_decision(&self, span: Span) -> bool {
        self.covers(span.start) || self.branches.iter().any(|it| it.contains(span.start))
    }

    pub fn covers_outcome(&self, test: Span, index: usize) -> bool {
        self.outcomes.contains(&(test, index))
    }
}

/// Where a file's constructs lie, for finding the one that a marker means.
struct Layout<'a> {
    text: &'a str,
    lines: &'a Lines,
    /// Each statement, with its head and first block; in order.
    statements: Vec<(Span, Span)>,
    /// Functions, classes, handlers and arms, each with the offset of its head.
    headed: Vec<(u32, Span)>,
    /// Each block, by the start of its first statement.
    blocks: Vec<(u32, Span)>,
    /// Every expression, statement and declaration; in order, the outer first.
    constructs: Vec<Span>,
    /// Each `if` with its test, and its arms for false and true.
    ifs: Vec<(Span, Span, [Option<Span>; 2])>,
}

impl<'a> Layout<'a> {
    fn of(text: &'a str, lines: &'a Lines, module: &Module) -> Self {
        let (statements, blocks, constructs, ifs) = Default::default();
        let headed = module.classes.iter().map(|class| (class.span.start, class.span)).collect();
        let mut layout = Self { text, lines, statements, headed, blocks, constructs, ifs };
        for function in &module.functions {
            if function.name != MODULE_FUNCTION {
                // Decorators and annotations can stand on lines of their own, above the name.
                layout.headed.extend([function.head.start, function.span.start].map(|head| (head, function.span)));
            }
            function.exprs().for_each(|(id, _)| layout.add(function, id));
        }
        layout.constructs.extend(layout.headed.iter().map(|it| it.1));
        layout.constructs.sort_by_key(|span| (span.start, std::cmp::Reverse(span.end)));
        layout.statements.sort_by_key(|it| (it.0.start, std::cmp::Reverse(it.0.end)));
        layout.ifs.sort();
        layout
    }

    fn add(&mut self, function: &Function, id: ExprId) {
        let (span, span_of) = (function[id].span, |id: ExprId| function[id].span);
        let labelled = |label: Span, end: u32| (label.start, Span::new(label.start, end));
        match &function[id].kind {
            Kind::Block(items) => {
                return self.blocks.extend(items.first().map(|&first| (span_of(first).start, span)));
            }
            Kind::Statement { body, .. } => {
                let end = first_block(function, *body).map_or(span.end, |block| span_of(block).end);
                self.statements.push((span, Span::new(span.start, end)));
            }
            Kind::If { test, then, otherwise } => {
                self.ifs.push((span, span_of(*test), [otherwise.map(span_of), Some(span_of(*then))]));
            }
            Kind::Try(it) => {
                self.headed.push(labelled(span, span_of(it.body).end));
                self.headed.extend(it.handlers.iter().map(|it| labelled(it.label, span_of(it.body).end)));
            }
            Kind::Match(it) => self.headed.extend(it.arms.iter().map(|it| labelled(it.label, span_of(it.body).end))),
            Kind::Switch(switch) => {
                let ends = switch.cases.iter().skip(1).map(|next| next.label.start).chain([span.end]);
                self.headed.extend(switch.cases.iter().zip(ends).map(|(case, end)| labelled(case.label, end)));
            }
            _ => {}
        }
        self.constructs.push(span);
    }

    fn is_followed_by_code(&self, comment: Span) -> bool {
        !Span::new(comment.end, self.lines.span(self.lines.line(comment.end)).end).text(self.text).trim().is_empty()
    }

    fn next_construct(&self, comment: Span) -> Option<Span> {
        self.constructs.get(self.constructs.partition_point(|span| span.start < comment.end)).copied()
    }

    fn next_if(&self, comment: Span) -> Option<(Span, [Option<Span>; 2])> {
        self.ifs.get(self.ifs.partition_point(|it| it.0.start < comment.end)).map(|it| (it.1, it.2))
    }

    /// What a comment at the end of a line excludes: the statement there, or the clause that the line opens.
    fn clause_on_line(&self, comment: Span) -> Vec<Span> {
        let line = self.lines.span(self.lines.line(comment.start));
        let (earlier, later) =
            self.statements.split_at(self.statements.partition_point(|it| it.0.start < comment.start));
        let starting = earlier.iter().rev().take_while(|it| it.0.start >= line.start).map(|it| it.1);
        let headed = self.headed.iter().filter(|it| line.contains(it.0)).map(|it| it.1);
        let on_line: Vec<Span> = starting.chain(headed).collect();
        if !on_line.is_empty() {
            return on_line;
        }
        if let Some((_, clause)) = earlier.last().filter(|it| it.1.end > line.start) {
            return vec![*clause];
        }
        // A block can begin with something that is no statement, such as Python's `try`.
        let up_to_next = comment.end..=later.first().map_or(0, |next| next.0.start);
        let opened = self.blocks.iter().filter(|it| up_to_next.contains(&it.0) && it.1.start >= line.start);
        opened.min_by_key(|it| it.0).map(|it| it.1).into_iter().collect()
    }
}

/// The block that a compound statement's head opens, when more clauses can follow it.
fn first_block(function: &Function, body: ExprId) -> Option<ExprId> {
    match &function[body].kind {
        Kind::If { then, otherwise: Some(_), .. } => Some(*then),
        Kind::Loop(details) if details.otherwise.is_some() => Some(details.body),
        Kind::Try(details) => Some(details.body),
        _ => None,
    }
}
