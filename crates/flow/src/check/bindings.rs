//! How each definition gives its variable a value.

use std::cell::OnceCell;

use glasstest_model::{Binding, ExprId, Function, Kind, LoopHead, Span, VariableId};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
pub struct Bound {
    pub how: Binding,
    /// What it is given, or takes apart, or goes over.
    pub value: Option<ExprId>,
    /// Whether it is the whole of its statement or clause.
    pub stands_alone: bool,
}

/// Most functions have nothing to ask, so the tree is read only on the first question.
pub struct Bindings<'f> {
    function: &'f Function,
    by_place: OnceCell<FxHashMap<(VariableId, Span), Bound>>,
}

impl<'f> Bindings<'f> {
    pub fn of(function: &'f Function) -> Self {
        Self { function, by_place: OnceCell::new() }
    }

    /// For the definition of a variable at a span.
    pub fn at(&self, variable: VariableId, span: Span) -> Bound {
        let known = self.by_place.get_or_init(|| read(self.function)).get(&(variable, span));
        known.copied().unwrap_or(Bound { how: Binding::Assigned, value: None, stands_alone: true })
    }
}

/// A node comes after those inside it, so what an outer one says stands.
fn read(function: &Function) -> FxHashMap<(VariableId, Span), Bound> {
    let mut found: FxHashMap<_, Bound> = FxHashMap::default();
    for (_, expr) in function.exprs() {
        let mut note = |target: ExprId, how, value| {
            found.extend(names(function, target).map(|place| (place, Bound { how, value, stands_alone: false })));
        };
        match &expr.kind {
            &Kind::Assign { target, operator: Some(_), value } => note(target, Binding::Updated, Some(value)),
            &Kind::Assign { target, value, .. } => {
                let pairs = match (&function[target].kind, &function[value].kind) {
                    (Kind::Pattern(parts), Kind::List(items)) if parts.len() == items.len() => {
                        parts.iter().zip(items).collect()
                    }
                    _ => vec![(&target, &value)],
                };
                for (&target, &value) in pairs {
                    let is_taken_apart = matches!(function[target].kind, Kind::Pattern(_));
                    note(target, if is_taken_apart { Binding::Unpacked } else { Binding::Assigned }, Some(value));
                }
            }
            Kind::Loop(details) if let LoopHead::Each { iterable, target } = details.head => {
                note(target, Binding::Item, Some(iterable));
            }
            // A comprehension's round begins with its target.
            &Kind::Maybe { body, repeats: true } => {
                function[body].kind.children().first().into_iter().for_each(|&it| note(it, Binding::Item, None));
            }
            Kind::Match(details) => {
                details.arms.iter().for_each(|it| note(it.pattern, Binding::Matched, Some(details.subject)))
            }
            &Kind::Matches { value, pattern } => note(pattern, Binding::Matched, Some(value)),
            Kind::Switch(details) => {
                let patterns = details.cases.iter().flat_map(|it| &it.values);
                patterns.for_each(|&it| note(it, Binding::Matched, Some(details.subject)));
            }
            Kind::Try(details) => {
                details.handlers.iter().filter_map(|it| it.pattern).for_each(|it| note(it, Binding::Caught, None))
            }
            &Kind::Clause(body) if let Kind::Pattern(_) = function[body].kind => note(body, Binding::Unpacked, None),
            &Kind::Statement { body, .. } | &Kind::Clause(body)
                if let Kind::Assign { target, .. } = function[body].kind =>
            {
                for place in names(function, target) {
                    found.entry(place).and_modify(|it| it.stands_alone = true);
                }
            }
            _ => {}
        }
    }
    found
}

/// The variables that a target or a pattern writes, and where.
fn names(function: &Function, target: ExprId) -> impl Iterator<Item = (VariableId, Span)> {
    let mut pending = vec![target];
    std::iter::from_fn(move || {
        loop {
            let expr = &function[pending.pop()?];
            match &expr.kind {
                &Kind::Bind(variable) => return Some((variable, expr.span)),
                Kind::Pattern(parts) => pending.extend(parts),
                _ => {}
            }
        }
    })
}

/// An expression and all that is inside it.
pub fn within(function: &Function, expr: ExprId) -> impl Iterator<Item = ExprId> {
    let mut pending = vec![expr];
    std::iter::from_fn(move || pending.pop().inspect(|&it| pending.extend(function[it].kind.children())))
}
