//! `overwritten-value` and `unused-value`: no use can read what a variable is given. It is overwritten if some path gets to
//! another assignment, and otherwise unused. A variable that is only declared, or only updates itself, is unused too.

use glasstest_model::conventions::Words;
use glasstest_model::graph::{Access, AccessKind, NodeId, NodeKind};
use glasstest_model::{Binding, ExprId, Graph, Kind, Literal, Sharing, Span, Type, UnaryOperator, Unset, Variable};

use super::mentions::Mentions;
use super::{Finding, Rule, Subject, Values, is_in_capitals, trail};

/// How a value that holds nothing yet is written, without its spaces.
const EMPTY: Words = Words(
    r#"[] {} () {0} '' "" b'' b"" '\0' None undefined void0 !0 !1 dict() list() set() String::new() Vec::new() Default::default()"#,
);

const MOST_LINES_OF_ATTRIBUTES: usize = 20;

pub fn check(subject: &Subject, values: &Values, findings: &mut Vec<Finding>) {
    let (function, graph) = (subject.function, subject.graph);
    let mut is_read = vec![false; graph.accesses.len()];
    values.reaching.iter().flat_map(|it| &it.definitions).for_each(|&it| is_read[it] = true);
    let (mentions, mut found) = (Mentions::of(subject), Vec::new());
    for (variable, accesses) in function.variables.iter().zip(&values.accesses) {
        if variable.sharing == Sharing::Private && !variable.is_kept && !variable.name.starts_with('_') {
            let history = History { subject, values, variable, accesses };
            let dead = history.definitions().filter(|&it| !is_read[it]).filter_map(|it| history.dead_value(it));
            let dead: Vec<Finding> = dead.collect();
            let findings = if dead.is_empty() { Vec::from_iter(history.useless_variable()) } else { dead };
            found.extend(findings.into_iter().filter(|it| !mentions.may_read(variable, it.span)));
        }
    }
    let is_reflective = |kind: &Kind| matches!(kind, Kind::Name(name) if ["eval", "exec", "locals", "vars", "globals"].contains(&&**name));
    if !found.is_empty()
        && !function.exprs().any(|it| is_reflective(&it.1.kind))
        && function.without_registers.is_none()
    {
        findings.append(&mut found);
    }
}

/// All that happens to one variable.
struct History<'h> {
    subject: &'h Subject<'h>,
    values: &'h Values<'h>,
    variable: &'h Variable,
    accesses: &'h [usize],
}

impl History<'_> {
    fn access(&self, index: usize) -> &Access {
        &self.subject.graph.accesses[index]
    }

    fn of_kind(&self, kind: AccessKind) -> impl Iterator<Item = usize> {
        self.accesses.iter().copied().filter(move |&it| self.access(it).kind == kind)
    }

    /// Without that of a parameter at the entry, since a signature is often another's to choose.
    fn definitions(&self) -> impl Iterator<Item = usize> {
        self.of_kind(AccessKind::Definition).skip(usize::from(self.variable.is_parameter))
    }

    fn is_public(&self) -> bool {
        self.subject.is_top_level() && !self.subject.module.top_level_is_private
    }

    /// Deleting it is a use of a kind. If only dead code uses it, that is another rule's business.
    fn has_other_purpose(&self) -> bool {
        let is_deletion = |it: usize| !self.access(it).span.is_empty() && self.access(it).span != self.variable.span;
        let mut uses = self.of_kind(AccessKind::Use).peekable();
        self.of_kind(AccessKind::Unset).any(is_deletion) || uses.peek().is_some() && !uses.any(|it| self.is_reached(it))
    }

    fn is_reached(&self, access: usize) -> bool {
        self.subject.is_reached[self.access(access).node.index()]
    }

    fn dead_value(&self, definition: usize) -> Option<Finding> {
        let (subject, name, access) = (self.subject, &self.variable.name, self.access(definition));
        if !self.is_reached(definition) || self.has_other_purpose() || self.is_idiom(definition) {
            return None;
        }
        let is_written = |node: NodeId| self.first_write(node, 0).is_some();
        let is_matched = self.values.bindings.at(access.variable, access.span).how == Binding::Matched;
        let next_in_node = self.first_write(access.node, definition + 1);
        let onward = |node: NodeId| {
            // A pattern that fails binds nothing.
            let is_unbound = move |to: NodeId| {
                is_matched && node == access.node && subject.graph[to].kind == NodeKind::Verdict(false)
            };
            subject.graph[node]
                .successors()
                .filter(move |&to| (node == access.node || !is_written(node)) && !is_unbound(to))
        };
        let search = |is_goal: &dyn Fn(NodeId) -> bool| {
            next_in_node.is_none().then(|| trail::shortest(access.node, onward, is_goal))?
        };
        let overwrites = |node: NodeId| {
            self.first_write(node, 0).filter(|&it| it != definition && self.access(it).kind == AccessKind::Definition)
        };
        let path = self.definitions().nth(1).and_then(|_| search(&|it| overwrites(it).is_some()));
        let to_exit = || search(&|it| it == Graph::EXIT);
        let overwriter = next_in_node.or_else(|| overwrites(*path.as_ref()?.last()?)).map(|it| self.access(it).span);
        // Whichever way it goes is to set the variable, and a constant stands by in case none does.
        let is_branching = path.iter().flatten().any(|&it| subject.graph[it].successors().count() > 1);
        if is_branching && self.is_first_constant(definition) {
            return None;
        }
        if self.is_public() && (overwriter.is_none() || to_exit().is_some()) {
            return None;
        }
        let (rule, message, path) = match overwriter.filter(|it| !it.is_empty()) {
            Some(span) => {
                let message =
                    format!("the value given to `{name}` is replaced on line {} before any use", subject.line(span));
                (Rule::OverwrittenValue, message, path)
            }
            None => (Rule::UnusedValue, format!("the value given to `{name}` is never used"), to_exit()),
        };
        let cause = overwriter.filter(|it| !it.is_empty());
        let steps = trail::steps(subject.graph, access.span, &path.unwrap_or_default(), cause);
        Some(Finding { cause, ..subject.finding(rule, access.span, message, steps).about(name) })
    }

    fn is_first_constant(&self, definition: usize) -> bool {
        let (function, access) = (self.subject.function, self.access(definition));
        let value = self.values.bindings.at(access.variable, access.span).value;
        self.of_kind(AccessKind::Definition).next() == Some(definition)
            && self.of_kind(AccessKind::Use).next().is_some()
            && value.is_some_and(|it| matches!(function[it].kind, Kind::Literal(_)))
    }

    /// The first access in a node, from a position on, that is sure to write the variable.
    fn first_write(&self, node: NodeId, from: usize) -> Option<usize> {
        let (accesses, own) = (&self.subject.graph[node].accesses, self.access(self.accesses[0]).variable);
        let writes = |it: &Access| it.variable == own && it.kind != AccessKind::Use;
        (accesses.start.max(from)..accesses.end).find(|&it| writes(self.access(it)))
    }

    fn is_idiom(&self, definition: usize) -> bool {
        let (subject, access) = (self.subject, self.access(definition));
        let bound = self.values.bindings.at(access.variable, access.span);
        let (before, after) = (subject.before(access.span), subject.after(access.span));
        let is_step =
            after.starts_with("++") || after.starts_with("--") || before.ends_with("++") || before.ends_with("--");
        let is_assignment = matches!(bound.how, Binding::Assigned | Binding::Updated) && bound.value.is_some();
        let has_macros = subject.habits.unset == Unset::FaultUnlessFilledIn;
        // A macro writes its variables for every place that it is used in.
        let is_in_macro = access.span.text(subject.text) != &*self.variable.name
            || has_macros && is_assignment && !is_step && after.starts_with([',', ')']);
        let is_used = self.of_kind(AccessKind::Use).next().is_some();
        let is_first = self.of_kind(AccessKind::Definition).next() == Some(definition);
        // `x = x` only quietens the compiler.
        let is_itself = |it: ExprId| matches!(subject.function[it].kind, Kind::Read(it) if it == access.variable);
        is_in_macro
            || has_macros && bound.how == Binding::Assigned && bound.value.is_some_and(is_itself)
            || self.is_configured(access.span)
            || !access.certain
            || subject.habits.unavoidable.contains(&bound.how)
            || match (bound.how, bound.value) {
                (Binding::Caught, _) => ["ignore", "ignored"].contains(&&*self.variable.name),
                (Binding::Updated, value) => is_step && !bound.stands_alone || self.may_change_an_object(value),
                (Binding::Assigned, Some(value)) => {
                    is_used && (is_first && self.is_blank(value) || self.lets_go(value))
                }
                _ => false,
            }
    }

    /// Whether its statement is there in only some builds.
    fn is_configured(&self, place: Span) -> bool {
        let mut lines = Span::new(0, place.end).text(self.subject.text).lines().rev().map(str::trim_start);
        let own = lines.next();
        let is_end = |line: &str| !line.starts_with("//") && line.trim_end().ends_with([';', '{', '}']);
        let above = lines.take(MOST_LINES_OF_ATTRIBUTES).take_while(|it| !is_end(it));
        own.into_iter().chain(above).any(|it| it.contains("#[cfg"))
    }

    fn may_change_an_object(&self, operand: Option<ExprId>) -> bool {
        let is_plain = operand.is_some_and(|it| {
            matches!(self.subject.function[it].kind, Kind::Literal(Literal::Integer(_) | Literal::Float(_)))
        });
        self.subject.habits.updates_in_place
            && !is_plain
            && !matches!(self.variable.declared_type, Type::Integer { .. } | Type::Float { .. })
    }

    /// Whether it is what people start a variable with, to be safe.
    fn is_blank(&self, value: ExprId) -> bool {
        let (function, text) = (self.subject.function, self.subject.function[value].span.text(self.subject.text));
        match &function[value].kind {
            &Kind::Cast { value, .. } | &Kind::Assign { value, operator: None, .. } => self.is_blank(value),
            &Kind::Unary { operator: UnaryOperator::Negate, operand } => {
                function[operand].span.text(self.subject.text) == "1"
            }
            Kind::Literal(Literal::Bool(_) | Literal::Integer(-1)) | Kind::Constant => true,
            Kind::Literal(literal) if !literal.is_truthy() => true,
            Kind::Literal(_) if text.starts_with(char::is_alphabetic) && !text.ends_with(['"', '\'']) => true,
            Kind::Name(name) | Kind::Member { name, .. }
                if is_in_capitals(name.rsplit("::").next().unwrap_or(name)) =>
            {
                true
            }
            &Kind::Captured { .. } if is_in_capitals(text) => true,
            Kind::List(items) | Kind::Opaque(items)
                if !items.is_empty() && text.ends_with([')', ']', '}']) || text.contains(',') =>
            {
                !items.is_empty() && items.iter().all(|&it| self.is_blank(it))
            }
            _ => text.len() < 24 && EMPTY.has(&text.replace(' ', "")),
        }
    }

    /// Clearing a reference frees what it held, or keeps it from being used again.
    fn lets_go(&self, value: ExprId) -> bool {
        let expr = &self.subject.function[value];
        match expr.kind {
            Kind::Assign { value, operator: None, .. } | Kind::Cast { value, .. } => self.lets_go(value),
            Kind::Literal(Literal::Null) => true,
            Kind::Literal(Literal::Integer(0)) => matches!(self.variable.declared_type, Type::Pointer(_)),
            _ => ["None", "undefined", "void 0"].contains(&expr.span.text(self.subject.text)),
        }
    }

    /// One with no value, or whose values serve only to make its next.
    fn useless_variable(&self) -> Option<Finding> {
        let (subject, name) = (self.subject, &self.variable.name);
        // An update reads and writes at one place.
        let is_update = |used: usize| {
            let (access, next) =
                (self.access(used), self.accesses.iter().find(|&&it| it > used).map(|&it| self.access(it)));
            next.is_some_and(|it| it.span == access.span && it.kind == AccessKind::Definition) && {
                let bound = self.values.bindings.at(access.variable, access.span);
                bound.how == Binding::Updated
                    && bound.stands_alone
                    && access.span.text(subject.text) == &**name
                    && !self.may_change_an_object(bound.value)
            }
        };
        if self.variable.is_parameter
            || !self.of_kind(AccessKind::Use).all(is_update)
            || self.is_public()
            || self.has_other_purpose()
        {
            return None;
        }
        let places: Vec<Span> = self.definitions().map(|it| self.access(it).span).collect();
        let message = match (places.first(), self.of_kind(AccessKind::Use).next()) {
            (None, None) => format!("`{name}` is declared and never used"),
            (Some(_), Some(_)) => format!("`{name}` is used only to update itself"),
            _ => return None,
        };
        let span = places.first().copied().unwrap_or(self.variable.span);
        let steps = [span]
            .into_iter()
            .chain(places.into_iter().skip(1))
            .map(|span| trail::Step { span, outcome: None })
            .collect();
        (span.text(subject.text) == &**name)
            .then(|| subject.finding(Rule::UnusedValue, span, message, trail::shortened(steps)).about(name))
    }
}
