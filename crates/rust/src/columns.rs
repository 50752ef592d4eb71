//! Keeps the columns that panic messages give.
//!
//! A probe pushes the rest of its line to the right. So where probes precede the first expression on a line that can
//! report its place, the line break moves from the start of the line to just before that expression, with spaces to
//! restore its column. What goes up a line reports no place.

use glasstest_model::{Edits, Kind, PresenceForm, Span, UnaryOperator};
use ra_ap_syntax::ast::{self, AstNode, AstToken};
use ra_ap_syntax::{SourceFile, SyntaxKind, TextSize};

use crate::lower::Lowered;

/// Where an expression reports its place: in a panic, or through `Location::caller`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Anchor {
    at: u32,
    /// False for `operand?`, whose place is that of the probe around its operand, which must stay on its line.
    may_lead_a_line: bool,
}

/// In order.
pub fn anchors(lowered: &Lowered) -> Vec<Anchor> {
    let leading = |at| Anchor { at, may_lead_a_line: true };
    let mut anchors: Vec<Anchor> = lowered.macro_calls.iter().copied().map(leading).collect();
    for function in &lowered.module.functions {
        anchors.extend(function.exprs().filter_map(|(_, expr)| match &expr.kind {
            Kind::Presence { form: PresenceForm::Propagate, .. } => {
                Some(Anchor { at: expr.span.start, may_lead_a_line: false })
            }
            _ if !expr.may_throw => None,
            Kind::Call { callee, .. } => Some(leading(match &function[*callee].kind {
                Kind::Member { name, .. } => function[*callee].span.end - name.len() as u32,
                _ => expr.span.start,
            })),
            Kind::Binary { operator, .. } if operator.is_comparison() => None,
            Kind::Binary { .. }
            | Kind::Index { .. }
            | Kind::Assign { operator: Some(_), .. }
            | Kind::Unary { operator: UnaryOperator::Negate | UnaryOperator::Dereference, .. } => {
                Some(leading(expr.span.start))
            }
            _ => None,
        }));
    }
    anchors.sort_unstable();
    anchors
}

/// Applies the edits, keeping the column of each line's first anchor.
pub fn apply_keeping(edits: Edits, text: &str, file: &SourceFile, anchors: &[Anchor]) -> String {
    let mut kept: Vec<(Span, u32)> = Vec::new();
    let edited = edits.apply_mapped(text, |span, to| kept.push((span, to)));
    let moved = |offset: u32| {
        let (span, to) = kept.get(kept.partition_point(|it| it.0.end <= offset))?;
        span.contains(offset).then(|| to + offset - span.start)
    };
    let (mut breaks, mut line_end) = (Edits::default(), 0);
    for &Anchor { at, may_lead_a_line } in anchors {
        if at < line_end {
            continue;
        }
        let (before, after) = text.split_at(at as usize);
        line_end = at + after.find('\n').unwrap_or(after.len()) as u32;
        // The place of an expression in parentheses is that of the first of them.
        let before = before.trim_end_matches(['(', ' ']);
        let anchor = at - text[before.len()..at as usize].trim_start().len() as u32;
        let before = &text[..anchor as usize];
        let Some(line_break) = before.rfind('\n').map(|at| at as u32) else { continue };
        if let (Some(from), Some(to)) = (moved(line_break), moved(anchor))
            && to - from != anchor - line_break
            && may_lead_a_line
            && !before[line_break as usize..].contains("!(")
            && let Some(gap) = gap_around(file, line_break)
            && let Some(start) = moved(gap.start).filter(|start| from - start == line_break - gap.start)
        {
            let line_breaks = "\n".repeat(gap.text(text).matches('\n').count());
            let padding = " ".repeat(before[line_break as usize + 1..].chars().count());
            breaks.replace(Span::new(start, from + 1), " ");
            breaks.insert(edited[..to as usize].trim_end_matches('(').len() as u32, line_breaks + &padding);
        }
    }
    breaks.apply(&edited)
}

/// The white space and plain comments that lead up to a line break, with it. None if it is inside a token, or ends a doc
/// comment.
fn gap_around(file: &SourceFile, line_break: u32) -> Option<Span> {
    let token = file.syntax().token_at_offset(TextSize::new(line_break)).right_biased()?;
    let mut start = token.text_range().start();
    for earlier in std::iter::successors(token.prev_token(), |it| it.prev_token()) {
        if ast::Comment::cast(earlier.clone()).is_some_and(|it| it.is_doc()) || earlier.kind() == SyntaxKind::SHEBANG {
            return None;
        } else if !earlier.kind().is_trivia() {
            break;
        }
        start = earlier.text_range().start();
    }
    (token.kind() == SyntaxKind::WHITESPACE).then(|| Span::new(start.into(), line_break + 1))
}
