//! The place that a slice is for.

use std::collections::BTreeSet;

use glasstest_model::{ExprId, Function, Kind, Lines, Span};

use crate::program::{Program, RoutineId};

pub struct Criterion {
    /// A position in [`Program::files`].
    pub file: usize,
    pub line: u32,
    pub variable: Option<String>,
}

/// Why there can be no slice.
pub enum Refusal {
    /// With the nearest lines that have one.
    NoStatement(Vec<u32>),
    /// With the names that there are.
    NoVariable(Vec<String>),
}

/// What stands on a criterion's line. A function's head has no expression.
pub struct Found {
    pub statements: Vec<(RoutineId, Option<ExprId>)>,
    pub declarations: Vec<usize>,
}

/// Calls `visit` with the start of a statement and of each name and literal in it, but not in the statements inside it.
pub fn own_offsets(function: &Function, statement: ExprId, visit: &mut impl FnMut(u32)) {
    let mut pending = vec![statement];
    visit(function[statement].span.start);
    while let Some(expr) = pending.pop() {
        let Span { start, end } = function[expr].span;
        match &function[expr].kind {
            Kind::Statement { .. } if expr != statement => {}
            Kind::Literal(_)
            | Kind::Constant
            | Kind::Read(_)
            | Kind::Bind(_)
            | Kind::Captured { .. }
            | Kind::Name(_) => visit(start),
            Kind::Match(details) => pending.push(details.subject),
            Kind::Switch(details) => pending.push(details.subject),
            Kind::Try(details) => pending.push(details.body),
            Kind::Member { object, .. } => {
                visit(end.saturating_sub(1));
                pending.push(*object);
            }
            kind => pending.extend(kind.children()),
        }
    }
}

fn statements(function: &Function) -> impl Iterator<Item = (ExprId, Span)> {
    function.exprs().filter(|it| matches!(it.1.kind, Kind::Statement { .. })).map(|it| (it.0, it.1.span))
}

impl Criterion {
    pub fn find(&self, program: &Program) -> Result<Found, Refusal> {
        let lines: &Lines = &program.lines[self.file];
        let is_here = |offset: u32| lines.line(offset) == self.line;
        let is_around =
            |span: Span| (lines.line(span.start)..=lines.line(span.end.saturating_sub(1))).contains(&self.line);
        let routines = || program.routines_in(self.file).filter(|&it| is_around(program[it].function.span));
        let all = || routines().flat_map(|id| statements(program[id].function).map(move |it| (id, it.0, it.1)));
        let mut found: Vec<_> = all().filter(|it| is_here(it.2.start)).map(|it| (it.0, Some(it.1))).collect();
        let has_head = |id: &RoutineId| !program[*id].is_top_level() && is_here(program[*id].function.head.start);
        found.extend(routines().filter(has_head).map(|it| (it, None)));
        let declarations = program.files[self.file].module.links.declarations.iter().enumerate();
        let declarations: Vec<_> = declarations.filter(|it| is_around(it.1.span)).map(|it| it.0).collect();
        if found.is_empty() {
            let reaches_here = |&(id, statement, span): &(RoutineId, ExprId, Span)| {
                let mut reaches = false;
                if is_around(span) {
                    own_offsets(program[id].function, statement, &mut |it| reaches |= is_here(it));
                }
                reaches
            };
            found.extend(all().filter(reaches_here).map(|it| (it.0, Some(it.1))));
        }
        if found.is_empty() && declarations.is_empty() {
            let all = program.routines_in(self.file).flat_map(|it| statements(program[it].function));
            let starts: BTreeSet<u32> = all.map(|it| lines.line(it.1.start)).collect();
            let nearest = starts.range(..self.line).next_back().into_iter().chain(starts.range(self.line..).next());
            return Err(Refusal::NoStatement(nearest.copied().collect()));
        }
        Ok(Found { statements: found, declarations })
    }
}
