//! Narrows a file's result to some functions or to changed lines, names its requirements, and applies justifications.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::OnceLock;

use glasstest_model::Span;
use rustc_hash::FxHashMap;

use crate::checklist::Checklist;
use crate::criterion::{Cause, Criteria, Criterion, Requirement, Status, Visit};
use crate::result::FileResult;

pub struct Focus {
    /// Those that figures are given for.
    pub functions: Vec<usize>,
    changes: Option<Changes>,
    /// By function, criterion and ordinal.
    justified: BTreeSet<(usize, Criterion, u32)>,
    /// Where what follows from the justified gaps lies.
    justified_spans: Vec<Span>,
    /// For each function, the start of its requirements' ids.
    owners: OnceLock<Vec<String>>,
}

struct Changes {
    /// Disjoint and in order.
    lines: Vec<RangeInclusive<u32>>,
    /// Of every statement in the file, in order.
    statement_starts: Vec<u32>,
}

impl Focus {
    pub fn on_all_of(checklist: &Checklist) -> Self {
        let (justified, justified_spans, owners) = Default::default();
        Self { functions: (0..checklist.functions.len()).collect(), changes: None, justified, justified_spans, owners }
    }
}

impl FileResult<'_> {
    /// Keeps only the functions that lie within one of these spans.
    pub fn limit_to_parts(&mut self, parts: &[Span]) {
        self.focus
            .functions
            .retain(|&index| parts.iter().any(|part| part.encloses(self.checklist.functions[index].span)));
    }

    /// Keeps only what lies on these lines, which are disjoint and in order.
    pub fn limit_to_lines(&mut self, lines: Vec<RangeInclusive<u32>>) {
        let functions = &self.checklist.functions;
        let mut statement_starts: Vec<_> =
            functions.iter().flat_map(|it| &it.statements).map(|it| it.span.start).collect();
        statement_starts.sort_unstable();
        let changes = Changes { lines, statement_starts };
        let lines_of = |span: Span| (self.lines.line(span.start), self.lines.line(span.end.saturating_sub(1)));
        self.focus.functions.retain(|&index| changes.touch(lines_of(functions[index].span)));
        self.focus.changes = Some(changes);
    }

    /// Whether code counts, given the lines that the result is limited to. A change to a later line of a simple statement
    /// or a test counts; one to the body of a compound statement doesn't make its head count.
    pub fn shows(&self, span: Span) -> bool {
        let Some(changes) = &self.focus.changes else { return true };
        let starts = &changes.statement_starts;
        let first_inside = starts.get(starts.partition_point(|&it| it <= span.start)).filter(|&&it| it < span.end);
        let first = self.lines.line(span.start);
        changes.touch((first, if first_inside.is_some() { first } else { self.lines.line(span.end.saturating_sub(1)) }))
    }

    /// Names a requirement. The name holds for as long as its function's own text does.
    pub fn id(&self, criterion: Criterion, requirement: &Requirement) -> String {
        format!("{}#{}:{}", self.owners()[requirement.function()], criterion.name(), requirement.ordinal)
    }

    fn owners(&self) -> &[String] {
        let functions = self.checklist.functions.iter().map(|it| (it.qualified_name(), it.body_hash));
        self.focus.owners.get_or_init(|| glasstest_model::lasting_names(&self.checklist.source.path, functions))
    }

    /// Justifies the missed requirements with these ids, and what follows from them. Gives the status that each id had;
    /// None for one that names nothing here.
    pub fn justify(&mut self, criteria: Criteria, ids: &[&str]) -> Vec<Option<Status>> {
        let mut statuses = vec![None; ids.len()];
        let (mut justified, mut spans) = (BTreeSet::new(), Vec::new());
        for criterion in criteria.iter().filter(|it| ids.iter().any(|id| id.contains(&format!("#{}:", it.name())))) {
            self.requirements(criterion, &mut |requirement| {
                let id = self.id(criterion, &requirement);
                for (_, status) in ids.iter().zip(&mut statuses).filter(|it| *it.0 == id) {
                    *status = Some(requirement.status);
                    justified.insert((requirement.function(), criterion, requirement.ordinal));
                    if let Cause::Own { explains, .. } = requirement.cause {
                        spans.extend(explains.into_iter().filter(|it| !it.is_empty()));
                    }
                }
            });
        }
        (self.focus.justified, self.focus.justified_spans) = (justified, spans);
        statuses
    }

    /// Numbers the requirements that `list` gives, and passes on those that are in focus.
    pub(crate) fn in_focus(&self, criterion: Criterion, visit: &mut Visit, list: impl FnOnce(&mut Visit)) {
        let focus = &self.focus;
        let (mut function, mut next_ordinal) = (usize::MAX, 0);
        let mut interrupted = FxHashMap::default();
        list(&mut |mut requirement| {
            if requirement.function() != function {
                if next_ordinal > 0 {
                    interrupted.insert(function, next_ordinal);
                }
                function = requirement.function();
                next_ordinal = interrupted.get(&function).copied().unwrap_or(0);
            }
            (requirement.ordinal, next_ordinal) = (next_ordinal, next_ordinal + 1);
            let proved = &self.checklist.proved;
            if requirement.status == Status::Missed
                && !proved.is_empty()
                && proved.binary_search(&self.id(criterion, &requirement)).is_ok()
            {
                (requirement.status, requirement.cause) = (Status::Infeasible, Cause::worth(0));
            }
            let follows = || {
                matches!(requirement.cause, Cause::Follows(_))
                    && focus.justified_spans.iter().any(|it| it.encloses(requirement.span))
            };
            if requirement.status == Status::Missed
                && (focus.justified.contains(&(function, criterion, requirement.ordinal)) || follows())
            {
                requirement.status = Status::Justified;
            }
            if self.shows(requirement.span) {
                visit(requirement);
            }
        });
    }
}

impl Changes {
    fn touch(&self, (first, last): (u32, u32)) -> bool {
        self.lines
            .get(self.lines.partition_point(|it| *it.end() < first))
            .is_some_and(|it| *it.start() <= last.max(first))
    }
}
