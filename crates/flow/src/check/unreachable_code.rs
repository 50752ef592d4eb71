//! `unreachable-code`: no path leads to a statement, after a jump, a call that never returns, an endless loop or a constant
//! condition. Statements in a row are one finding.

use glasstest_model::graph::NodeId;
use glasstest_model::{ExprId, Graph, Jump, Kind, LoopHead, Span, UnaryOperator};

use super::bindings::within;
use super::{Finding, Rule, Subject, trail};

/// What a statement starts with if it is there to say that it can't be reached.
const SAYS_UNREACHABLE: [&str; 8] = [
    "assert",
    "abort(",
    "unreachable",
    "__builtin_unreachable",
    "raise AssertionError",
    "throw new AssertionError",
    "throw new IllegalStateException",
    "UNREACHABLE",
];

/// What a comment beside it says to the same effect.
const KNOWS_UNREACHABLE: [&str; 5] = ["notreached", "not reached", "never reached", "impossible", "compiler"];

type Statement = (ExprId, NodeId);

pub fn check(subject: &Subject, findings: &mut Vec<Finding>) {
    let is_reached = |it: &Statement| subject.is_reached[it.1.index()];
    if subject.graph.statements.iter().all(is_reached) {
        return;
    }
    let mut statements = subject.graph.statements.clone();
    statements.sort_by_key(|it| subject.function[it.0].span.start);
    let mut done = 0;
    for run in statements.chunk_by(|a, b| is_reached(a) == is_reached(b)) {
        if !is_reached(&run[0]) {
            findings.extend(finding(subject, &statements[..done], run));
        }
        done += run.len();
    }
}

fn finding(subject: &Subject, earlier: &[Statement], run: &[Statement]) -> Option<Finding> {
    let (function, graph) = (subject.function, subject.graph);
    let needless: Vec<_> = run.iter().filter(|it| !is_deliberate(subject, it.0)).collect();
    let span = function[needless.first()?.0].span;
    // What comes before it may be there in only some builds.
    if ["#if", "# if", "#[cfg"]
        .iter()
        .any(|it| Span::new(function.head.end, span.start).text(subject.text).contains(it))
    {
        return None;
    }
    let last_line = subject.lines.line(function.span.end).min(subject.line(span) + 1);
    let nearby = subject.lines.span(subject.line(span).max(2) - 1).cover(subject.lines.span(last_line));
    let comments = subject.module.comments.iter().filter(|it| nearby.encloses(**it));
    if comments
        .map(|it| it.text(subject.text).to_lowercase())
        .any(|it| KNOWS_UNREACHABLE.iter().any(|word| it.contains(word)))
    {
        return None;
    }
    let start = function[run[0].0].span.start;
    let holders = earlier.iter().filter(|it| subject.is_reached[it.1.index()]);
    let (cause, node, reason) = match constant_test(subject, function[run[0].0].span, earlier) {
        Some(test) => {
            let holder = holders.rev().find(|it| function[it.0].span.encloses(test))?;
            (test, holder.1, format!("the condition on line {} is constant", subject.line(test)))
        }
        None => {
            let ended = holders.filter(|it| function[it.0].span.end <= start);
            let last =
                ended.max_by_key(|it| (function[it.0].span.end, std::cmp::Reverse(function[it.0].span.start)))?;
            if subject.habits.needs_jump_after_exit
                && needless.len() == 1
                && is_jump(subject, needless[0].0)
                && !is_written_jump(subject, last.0)
            {
                return None;
            }
            (function[last.0].span, last.1, reason(subject, last.0))
        }
    };
    let path = trail::shortest(Graph::ENTRY, |it| graph[it].edges.iter().map(|it| it.to), |it| it == node);
    let steps = trail::steps(graph, function.head, &path.unwrap_or_default(), Some(span));
    let what =
        if needless.len() == 1 { "this statement".to_string() } else { format!("these {} statements", needless.len()) };
    let message = format!("{what} can't be reached: {reason}");
    Some(Finding { cause: Some(Span::at(cause.start)), ..subject.finding(Rule::UnreachableCode, span, message, steps) })
}

fn body_of<'s>(subject: &'s Subject, statement: ExprId) -> &'s Kind {
    match subject.function[statement].kind {
        Kind::Statement { body, .. } => &subject.function[body].kind,
        ref other => other,
    }
}

fn is_jump(subject: &Subject, statement: ExprId) -> bool {
    matches!(body_of(subject, statement), Kind::Jump { .. })
}

/// Whether it is a jump that the compiler knows of.
fn is_written_jump(subject: &Subject, statement: ExprId) -> bool {
    let halts = |it: ExprId| matches!(subject.function[it].kind, Kind::Jump { jump: Jump::Halt, .. });
    !within(subject.function, statement).any(halts)
}

/// A `break` ends each case, even after a `return`; a `yield` makes a function a generator.
fn is_deliberate(subject: &Subject, statement: ExprId) -> bool {
    let text = subject.function[statement].span.text(subject.text);
    let is_in_switch = || {
        let span = subject.function[statement].span;
        subject.function.exprs().any(|it| matches!(it.1.kind, Kind::Switch(_)) && it.1.span.encloses(span))
    };
    match body_of(subject, statement) {
        Kind::Jump { jump: Jump::Break(None), .. } => is_in_switch(),
        Kind::Unary { operator: UnaryOperator::Yield, .. } => {
            let is_yield = |kind: &Kind| matches!(kind, Kind::Unary { operator: UnaryOperator::Yield, .. });
            subject.function.exprs().filter(|it| is_yield(&it.1.kind)).count() == 1
        }
        _ => text == "pass" || text.starts_with("(void)") || SAYS_UNREACHABLE.iter().any(|it| text.starts_with(it)),
    }
}

/// The test of the innermost `if` or loop around a statement, if the whole of the arm that holds it is never reached.
fn constant_test(subject: &Subject, statement: Span, earlier: &[Statement]) -> Option<Span> {
    let function = subject.function;
    let arms = function.exprs().flat_map(|(_, expr)| match &expr.kind {
        &Kind::If { test, then, otherwise } => [Some((test, then)), otherwise.map(|it| (test, it))],
        Kind::Loop(it) if let LoopHead::While { test: Some(test), .. } = it.head => {
            [Some((test, it.body)), it.otherwise.map(|it| (test, it))]
        }
        _ => [None, None],
    });
    let arms = arms.flatten().map(|(test, arm)| (function[test].span, function[arm].span));
    let (test, arm) = arms.filter(|it| it.1.encloses(statement)).min_by_key(|it| it.1.len())?;
    let is_entered = |it: &Statement| subject.is_reached[it.1.index()] && arm.encloses(function[it.0].span);
    (!earlier.iter().any(is_entered)).then_some(test)
}

fn reason(subject: &Subject, statement: ExprId) -> String {
    let span = subject.function[statement].span;
    let line = subject.line(span);
    let word = span
        .text(subject.text)
        .split(|it: char| !it.is_alphanumeric() && !"_.:!".contains(it))
        .next()
        .unwrap_or_default();
    let is_loop = |kind: &Kind| matches!(kind, Kind::Loop(_));
    match body_of(subject, statement) {
        Kind::Jump { jump: Jump::Halt, .. } => format!("`{word}` on line {line} never returns"),
        Kind::Jump { .. } => format!("the `{word}` on line {line} comes first"),
        Kind::Block(parts) if parts.last().is_some_and(|&it| is_loop(&subject.function[it].kind)) => never_ends(line),
        Kind::Loop(_) => never_ends(line),
        _ => format!("every path through the statement on line {line} jumps away"),
    }
}

fn never_ends(line: u32) -> String {
    format!("the loop on line {line} never completes")
}
