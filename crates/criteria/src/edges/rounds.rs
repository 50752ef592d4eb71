//! The least and the most rounds of loops: those that constants fix, and those that a comment declares.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use glasstest_model::{Graph, Lines, Module, Op, Point, Rank, Register, Skip, SkipKind, Span};
use regex::Regex;

use super::Adder;
use crate::checklist::BoundedLoop;
use crate::survey::fixed_rounds;

static MARKER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"glasstest: *rounds\b(?: +([0-9]+) *(?:\.\.=?|-|to) *([0-9]+))?").expect("the marker pattern is valid")
});

/// What every language's registers can count to.
const MOST_ROUNDS: u32 = i32::MAX as u32 - 1;

/// By the line of the loop: the comment's own if code precedes it there, and otherwise the next.
pub fn declared(text: &str, lines: &Lines, module: &Module, skipped: &mut Vec<Skip>) -> BTreeMap<u32, [u32; 2]> {
    let mut ranges = BTreeMap::new();
    for comment in module.comments.iter().filter(|it| it.text(text).contains("rounds")) {
        let Some(marker) = MARKER.captures(comment.text(text)) else { continue };
        let line = lines.line(comment.start);
        let trails = !Span::new(lines.span(line).start, comment.start).text(text).trim().is_empty();
        match [1, 2].map(|group| marker.get(group)?.as_str().parse::<u32>().ok()) {
            [Some(least), Some(most)] if least <= most && most <= MOST_ROUNDS => {
                ranges.insert(if trails { line } else { lines.line(comment.end - 1) + 1 }, [least, most]);
            }
            _ => {
                let reason = format!("write the loop's rounds as in `glasstest: rounds 1..10`, up to {MOST_ROUNDS}");
                skipped.push(Skip { line, kind: SkipKind::Criterion, reason });
            }
        }
    }
    ranges
}

impl Adder<'_> {
    pub(super) fn bounded_loops(&mut self, graph: &Graph) -> Vec<BoundedLoop> {
        let mut loops = Vec::new();
        for details in graph.loops.iter().filter(|it| it.without_registers.is_none()) {
            let span = self.function[details.expr].span;
            let declared = self.file.declared_rounds.get(&self.file.lines.line(span.start)).copied();
            let known = || {
                let most = u32::try_from(fixed_rounds(self.function, graph, details)?).ok()?;
                (most <= MOST_ROUNDS).then_some([if details.jumps_out.is_empty() { most } else { most.min(1) }, most])
            };
            let Some([least, most]) = declared.or_else(known).filter(|_| !self.file.exclusions.covers_decision(span))
            else {
                continue;
            };
            let (flag, mut fact) = self.reserve(Rank::COUNT);
            let greatest = if least == most { Rank::Least } else { Rank::Most };
            let visits = [Rank::Least, Rank::Between, greatest].map(|it| fact(&[it as u32]));
            loops.push(BoundedLoop { span, least, most, visits, ended: fact(&Vec::from_iter(0..Rank::COUNT)) });
            drop(fact);

            let plan = &mut self.placed.plan;
            let register = Register(plan.registers);
            plan.registers += 1;
            let counting = [(details.start, Op::Set(register, 0)), (Point::Arm(details.expr, 0), Op::Add(register, 1))];
            let ends = details.ends.iter().chain(&details.jumps_out);
            for (point, op) in
                counting.into_iter().chain(ends.map(|&it| (it, Op::Rank { flag, register, least, most })))
            {
                plan.probes.entry(point).or_default().push(op);
            }
        }
        loops
    }
}
