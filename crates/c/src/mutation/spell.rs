//! Spells the probes of a build for mutation into a file's own text.
//!
//! Each alternative stands on a line whose number is made up from its switch, so that a compiler's message names it.

use std::path::Path;

use glasstest_model::{
    Culprit, Distance, Edits, ExprId, Flag, Function, FunctionPlan, Kind, Lines, LoopHead, Module, Op, Plan, Point,
    Span, UnitKey, Wrapping,
};
use rustc_hash::FxHashSet;

use super::NOTATION;
use crate::spell::page_size;

/// With this macro defined, a file is the user's own text again.
pub const WITHOUT_PROBES: &str = "GLASSTEST_WITHOUT_PROBES";
const FIRST_MADE_UP_LINE: u32 = 10_000_000;

pub fn culprit_on(line: u32) -> Option<Culprit> {
    let number = line.checked_sub(FIRST_MADE_UP_LINE)?;
    Some(Culprit { switch: Flag(number >> 8), alternative: Some(number as u8).filter(|&it| it != 0) })
}

fn made_up_line(switch: Flag, alternative: u8) -> String {
    format!("\n#line {}\n", FIRST_MADE_UP_LINE + (switch.0 << 8) + u32::from(alternative))
}

pub fn spell(text: &str, module: &Module, plan: &Plan, key: UnitKey, runtime: &Path) -> String {
    let (mut edits, lines, flags) = (Edits::default(), Lines::of(text), format!("glasstest_{key}"));
    let functions: Vec<_> = module.functions.iter().zip(&plan.functions).filter(|it| !it.1.probes.is_empty()).collect();
    for &(function, plan) in &functions {
        Speller { text, lines: &lines, flags: &flags, function, plan, edits: &mut edits }.spell();
    }
    if functions.is_empty() {
        return text.into();
    }
    let (page, size) = (page_size(), plan.flags.next_multiple_of(page_size()));
    format!(
        "#if defined {WITHOUT_PROBES} || defined __cplusplus || defined __ASSEMBLER__\n#line 1\n{text}\n\n#else\n\
         #define GLASSTEST_PAGE {page}\n#include \"{}\"\n\
         #ifndef GLASSTEST_{key}\n#define GLASSTEST_{key}\nGLASSTEST_SWITCHES(_{key}, {size})\n#endif\n\
         #line 1\n{}\n\n#endif\n",
        runtime.display(),
        edits.apply(text)
    )
}

struct Speller<'a> {
    text: &'a str,
    lines: &'a Lines,
    flags: &'a str,
    function: &'a Function,
    plan: &'a FunctionPlan,
    edits: &'a mut Edits,
}

impl Speller<'_> {
    /// The outer of two edits is made first.
    fn spell(&mut self) {
        let (function, mut tests) = (self.function, FxHashSet::default());
        if let Some(body) = function.body {
            self.edits.wrap(function[body].span, format!("{{ {}0; ", self.operands(Point::Entry)), " }");
        }
        for (_, expr) in function.exprs() {
            match expr.kind {
                Kind::If { test, .. } | Kind::Not(test) => tests.extend([test]),
                Kind::And(left, right) | Kind::Or(left, right) => tests.extend([left, right]),
                Kind::Loop(ref it) => tests.extend(self.count_rounds(it.head, it.body)),
                _ => {}
            }
        }
        for (id, expr) in function.exprs() {
            let [held, failed] = [true, false].map(|value| self.operands(Point::Condition(id, value)));
            if !(held.is_empty() && failed.is_empty()) {
                self.edits.wrap(expr.span, "((", format!(") ? ({held}1) : ({failed}0))"));
            }
        }
        for (id, switch, alternatives) in self.plan.choices() {
            self.choice(id, switch, &alternatives, tests.contains(&id));
        }
        for (id, wrapping) in &self.plan.wrappings {
            if let (&Wrapping::Edge(first), &Kind::Binary { operator, left, right }) = (wrapping, &function[*id].kind) {
                let between = Span::new(function[left].span.end, function[right].span.start);
                self.edge(first, function[*id].span, NOTATION.token(operator).unwrap_or_default(), between);
            }
        }
    }

    /// For the left of a comma.
    fn operands(&self, point: Point) -> String {
        let mark = |op: &Op| {
            if let Op::Mark(Flag(flag)) = op {
                Some(format!("GLASSTEST_RAISE({}[{flag}]), ", self.flags))
            } else {
                None
            }
        };
        self.plan.at(point).iter().filter_map(mark).collect()
    }

    /// Gives the loop's test. A loop that a macro writes is not counted.
    fn count_rounds(&mut self, head: LoopHead, body: ExprId) -> Option<ExprId> {
        let (LoopHead::While { test: Some(test), .. } | LoopHead::DoWhile { test }) = head else {
            self.count_in_body(body);
            return None;
        };
        match self.function[test].can_be_replaced {
            true => self.edits.wrap(self.function[test].span, "(glasstest_tick(), ", ")"),
            false => self.count_in_body(body),
        }
        Some(test)
    }

    fn count_in_body(&mut self, body: ExprId) {
        let body = &self.function[body];
        let text = body.span.text(self.text);
        if body.can_be_replaced || text.starts_with('{') && text.ends_with('}') {
            self.edits.wrap(body.span, "{ glasstest_tick(); ", " }");
        }
    }

    fn choice(&mut self, id: ExprId, switch: Flag, alternatives: &[(u8, &str)], is_test: bool) {
        let (span, flags) = (self.function[id].span, self.flags);
        let is_statement = matches!(self.function[id].kind, Kind::Statement { .. });
        // Only the truth of a test counts, and its alternatives may have other types.
        let truth = if is_test { "!!" } else { "" };
        let arm = |&(number, text): &(u8, &str)| {
            let (line, is_on) = (made_up_line(switch, number), format!("{flags}[{}] == {number}", switch.0));
            if is_statement {
                format!("{line}if ({is_on}) {{ {text} }} else")
            } else {
                format!("{line}{is_on} ? {truth}({text}) :")
            }
        };
        let (first, arms) = (made_up_line(switch, 0), String::from_iter(alternatives.iter().map(arm)));
        let (reach, own) = (
            format!("GLASSTEST_RAISE({flags}[{}])", switch.0 + 1),
            format!("\n#line {}\n", self.lines.line(span.start)),
        );
        match is_statement {
            true => self.edits.wrap(span, format!("{first}{{ {reach};{arms}{own}{{ "), " } }"),
            false => self.edits.wrap(span, format!("{first}({reach},{arms}{own}{truth}("), "))"),
        }
    }

    /// Only equal operands matter to a mutant. Where a macro writes the operator, they are taken to be.
    fn edge(&mut self, first: Flag, span: Span, token: &str, between: Span) {
        let raise = format!("GLASSTEST_RAISE({}[{}])", self.flags, first.0 + Distance::Equal as u32);
        let gap = between.text(self.text);
        let is_plain =
            gap.trim_start_matches([')', ' ', '\t', '\r', '\n']).trim_end_matches(['(', ' ', '\t', '\r', '\n'])
                == token;
        let opened = |text: &str| text.matches('(').count() != text.matches(')').count();
        match gap.find(token).map(|at| between.start + at as u32) {
            Some(at) if is_plain && !opened(Span::new(span.start, at).text(self.text)) => {
                let (left, right) = ("glasstest_left", "glasstest_right");
                let after = format!("); if ({left} == {right}) {raise}; {left} {token} {right}; }})");
                self.edits.wrap(span, format!(" __extension__ ({{ __auto_type {left} = 0 + ("), after);
                self.edits.replace(Span::new(at, at + token.len() as u32), format!("); __auto_type {right} = 0 + ("));
            }
            _ => self.edits.wrap(span, format!("({raise}, "), ")"),
        }
    }
}
