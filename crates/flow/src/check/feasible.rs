//! Tells whether some run evidently takes a path, with no solver.
//!
//! A turn on the path *matters* if another way through its decision would miss the goal. The path is evidently feasible if the turns
//! that matter depend on different inputs, and on no flag or counter that the function keeps. `if a: x = 1` and then
//! `if a: use(x)` fail the first test; `found = False … if found:` fails the second.

use glasstest_model::graph::{AccessKind, Form, NodeId, NodeKind};
use glasstest_model::{BinaryOperator, Binding, ExprId, Kind, Span, VariableId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::bindings::within;
use super::{Subject, Values, is_in_capitals};

/// What a condition depends on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Input<'t> {
    Variable(VariableId),
    /// A global, a field, or another function's variable.
    Name(&'t str),
}

/// `leading` has the nodes from which the path's goal can be reached.
pub fn is_evident(subject: &Subject, values: &Values, path: &[NodeId], leading: &FxHashSet<NodeId>) -> bool {
    let (function, graph) = (subject.function, subject.graph);
    let by_span: FxHashMap<Span, ExprId> =
        function.exprs().filter(|it| is_value(&it.1.kind)).map(|(id, it)| (it.span, id)).collect();
    let mut asked: FxHashMap<Input, Option<&str>> = FxHashMap::default();
    let may_miss = |node: NodeId| graph[node].successors().any(|it| !leading.contains(&it));
    let is_open = |node: &NodeId| leading.contains(node) && may_miss(*node);
    let mattering = graph.decisions.iter().filter(|it| it.conditions.iter().any(|it| is_open(&it.node)));
    let mattering: FxHashSet<NodeId> = mattering.flat_map(|it| &it.conditions).map(|it| it.node).collect();
    for pair in path.windows(2) {
        let node = &graph[pair[0]];
        let is_asserted = node.kind == NodeKind::Statement && node.span.text(subject.text).starts_with("assert");
        let is_turn = node.successors().count() > 1 && node.successors().any(|it| it == pair[1]);
        let matters = is_turn && (may_miss(pair[0]) || mattering.contains(&pair[0]));
        if !is_asserted && !matters {
            continue;
        }
        let statement = || graph.statements.iter().find(|it| it.1 == pair[0]).map(|it| it.0);
        let Some(test) = (if is_asserted { statement() } else { by_span.get(&node.span).copied() }) else {
            // A test of a constant goes one way in this build. Which handler runs is up to the exception.
            if node.kind == NodeKind::Choice && node.entered_unseen {
                continue;
            }
            return false;
        };
        let Some(inputs) = inputs_of(subject, values, test).or_else(|| is_asserted.then(FxHashSet::default)) else {
            return false;
        };
        if !is_asserted
            && (inputs.is_empty() && !has_call(subject, test) || is_ruled_out_by_contract(subject, pair[0], test))
        {
            return false;
        }
        // `a == 1` and `a == 2` can both be false.
        let unequal = unequal_subject(subject, test).filter(|_| graph[pair[1]].kind == NodeKind::Verdict(false));
        for input in inputs {
            if asked.insert(input, unequal).is_some_and(|earlier| earlier.is_none() || earlier != unequal) {
                return false;
            }
        }
    }
    true
}

fn is_value(kind: &Kind) -> bool {
    !matches!(
        kind,
        Kind::Statement { .. }
            | Kind::Clause(_)
            | Kind::Block(_)
            | Kind::Truth(_)
            | Kind::Maybe { .. }
            | Kind::If { .. }
            | Kind::Try(_)
    )
}

fn has_call(subject: &Subject, test: ExprId) -> bool {
    within(subject.function, test).any(|it| matches!(subject.function[it].kind, Kind::Call { .. }))
}

/// A loop may be sure to have a round, unless it goes over a parameter that nothing else is known about.
fn is_ruled_out_by_contract(subject: &Subject, node: NodeId, test: ExprId) -> bool {
    let (function, span) = (subject.function, subject.graph[node].span);
    let is_alone = |it: VariableId| subject.graph.accesses.iter().filter(|access| access.variable == it).count() == 2;
    let is_passed_in = matches!(function[test].kind, Kind::Read(it) if function[it].is_parameter && is_alone(it));
    subject.graph.decisions.iter().any(|it| match it.form {
        Form::Each => it.span == span && !is_passed_in,
        Form::LoopTest => it.span.encloses(span),
        _ => false,
    })
}

/// The text of what is compared with a constant for equality.
fn unequal_subject<'s>(subject: &Subject<'s>, test: ExprId) -> Option<&'s str> {
    let function = subject.function;
    match function[test].kind {
        Kind::Binary { operator: BinaryOperator::Equal | BinaryOperator::Identical, left, right } => {
            matches!(function[right].kind, Kind::Literal(_)).then(|| function[left].span.text(subject.text))
        }
        _ => None,
    }
}

/// With all that the variables among them were made from. None if one of those is a flag or a counter.
fn inputs_of<'s>(subject: &Subject<'s>, values: &Values, test: ExprId) -> Option<FxHashSet<Input<'s>>> {
    let (function, graph) = (subject.function, subject.graph);
    let (mut inputs, mut pending) = (FxHashSet::default(), vec![test]);
    while let Some(whole) = pending.pop() {
        let callees: Vec<ExprId> = within(function, whole)
            .filter_map(|it| if let Kind::Call { callee, .. } = function[it].kind { Some(callee) } else { None })
            .collect();
        for id in within(function, whole) {
            let text = function[id].span.text(subject.text);
            match function[id].kind {
                Kind::Name(_) | Kind::Captured { .. } if !callees.contains(&id) && !is_in_capitals(text) => {
                    _ = inputs.insert(Input::Name(text))
                }
                Kind::Read(variable) if inputs.insert(Input::Variable(variable)) => {
                    let accesses = values.accesses[variable.index()].iter().map(|&it| &graph.accesses[it]);
                    let mut definitions = accesses.filter(|it| it.kind == AccessKind::Definition);
                    let (first, None) = (definitions.next()?, definitions.next()) else { return None };
                    let bound = values.bindings.at(variable, first.span);
                    match bound.value {
                        Some(value) if bound.how != Binding::Item && is_made_here(subject, value) => return None,
                        value => pending.extend(value),
                    }
                }
                _ => {}
            }
        }
    }
    Some(inputs)
}

/// Whether a value comes from no variable, as a flag's or an empty list's does.
fn is_made_here(subject: &Subject, value: ExprId) -> bool {
    let is_from_outside = |it: ExprId| match &subject.function[it].kind {
        Kind::Read(_) | Kind::Member { .. } => true,
        Kind::Call { callee, .. } => {
            let name = subject.function[*callee].span.text(subject.text);
            !["list", "dict", "set"].contains(&name) && !name.starts_with(char::is_uppercase)
        }
        _ => false,
    };
    !within(subject.function, value).any(is_from_outside)
}
