//! Whether a function that has been changed in one place still does the same.
//!
//! The two trees differ only inside some *windows*, each enclosing the last. If both versions of a window always leave the
//! same state behind, from every state in which the original can come to it, then so do the functions. The code outside the
//! window need not be understood.

use std::hash::{DefaultHasher, Hash, Hasher};

use glasstest_model::{
    BinaryOperator, ExprId, Function, FunctionId, FunctionPlan, Kind, Literal, LoopHead, Numbers, Sharing, Type,
    UnaryOperator, Value, VariableId,
};

use crate::machine::{Opening, TWINS_DIFFER, Twin};
use crate::reach::{self, Reach, Refuted};
use crate::{Program, Solver, Subject};

/// How many rounds of each loop are unrolled.
const ROUNDS: [u32; 2] = [1, 4];
/// Of many windows, so many of the smallest are tried, and as many of the largest.
const MOST_AT_EACH_END: usize = 3;

pub enum Verdict {
    /// Proved, with whether that rests on the text of other functions.
    Same { uses_others: bool },
    /// They may differ on these arguments, of which the last are the likeliest.
    Perhaps(Vec<Vec<Value>>),
}

/// For arguments of these types. `changed` is the subject's file with a change inside the subject's own code.
pub fn decide(subject: Subject, types: &[Type], changed: &Program, solver: &mut Solver) -> Verdict {
    let (mut twins, mut candidates, plan) = (twins(subject, changed), Vec::new(), FunctionPlan::default());
    let count = twins.len();
    twins.drain(MOST_AT_EACH_END.min(count)..count.saturating_sub(MOST_AT_EACH_END).max(MOST_AT_EACH_END.min(count)));
    let mut refuted = Refuted::default();
    for twin in &twins {
        for rounds in ROUNDS {
            let Some(mut reach) = Reach::with_twin(subject, (&plan, Some(twin)), types, rounds, &mut refuted, solver)
            else {
                break;
            };
            match reach.decide(subject, &[TWINS_DIFFER], true, solver) {
                reach::Verdict::Never => return Verdict::Same { uses_others: reach.uses_others },
                reach::Verdict::Perhaps(arguments) => candidates.push(arguments),
                reach::Verdict::Unknown => {}
            }
            if !reach.has_open_loops {
                break;
            }
        }
    }
    Verdict::Perhaps(candidates)
}

/// One for each window, the smallest first.
fn twins<'p>(subject: Subject, changed: &'p Program<'p>) -> Vec<Twin<'p>> {
    let id = subject.signature.function;
    let functions = match changed.module.functions.get(id.index()) {
        Some(other) if changed.module.functions.len() == subject.program.module.functions.len() => {
            [subject.program.function(id), other]
        }
        _ => return Vec::new(),
    };
    let variables =
        functions.map(|it| Vec::from_iter(it.variables.iter().map(|it| (&it.name, &it.declared_type, it.sharing))));
    let has = |test: fn(&Kind) -> bool| functions.iter().any(|it| it.exprs().any(|it| test(&it.1.kind)));
    // A jump can land inside a window, and even a `yield` that never runs makes a generator.
    if variables[0] != variables[1]
        || functions[0].head != functions[1].head
        || has(|it| matches!(it, Kind::Label { .. } | Kind::Unary { operator: UnaryOperator::Yield, .. }))
    {
        return Vec::new();
    }
    let has_handlers = has(|it| matches!(it, Kind::Try(_)));
    let zero_has_a_sign = changed.rules.numbers == Numbers::Doubles
        && [subject.program, changed].iter().any(|it| can_make_negative_zero(it, id));
    let twin = |window: Window| {
        let inside = [0, 1].map(|side| nodes_in(functions[side], &window.parts[side])).concat();
        let holds = |test: fn(&Kind) -> bool| inside.iter().any(|it| test(it));
        let written =
            inside.iter().filter_map(|it| if let Kind::Bind(it) | Kind::Unset(it) = it { Some(*it) } else { None });
        let mut written: Vec<VariableId> = written.collect();
        written.sort_unstable();
        written.dedup();
        let outliving =
            written.iter().copied().filter(|&it| has_handlers || functions[0][it].sharing != Sharing::Private);
        (!holds(|it| matches!(it, Kind::Case(_))) || holds(|it| matches!(it, Kind::Switch(_)))).then(|| Twin {
            program: changed,
            opening: window.opening,
            gives_a_value: window.is_used,
            seen_after_returning: outliving.clone().collect(),
            seen_after: if window.is_last { outliving.collect() } else { written.clone() },
            parts: window.parts,
            zero_has_a_sign,
            has_handlers,
        })
    };
    windows(functions).into_iter().rev().filter_map(twin).collect()
}

/// The evaluator takes whole doubles for integers, which have only one zero.
fn can_make_negative_zero(program: &Program, id: FunctionId) -> bool {
    use BinaryOperator::{Divide, Multiply, Remainder};
    program.family(id).into_iter().map(|it| program.function(it)).any(|function| {
        function.exprs().any(|it| match it.1.kind {
            Kind::Unary { operator: UnaryOperator::Negate, operand } => {
                !matches!(function[operand].kind, Kind::Literal(Literal::Integer(1..)))
            }
            Kind::Binary { operator, .. } | Kind::Assign { operator: Some(operator), .. } => {
                matches!(operator, Multiply | Divide | Remainder)
            }
            _ => false,
        })
    })
}

fn nodes_in<'f>(function: &'f Function, roots: &[ExprId]) -> Vec<&'f Kind> {
    let (mut pending, mut all) = (roots.to_vec(), Vec::new());
    while let Some(id) = pending.pop() {
        all.push(&function[id].kind);
        pending.extend(function[id].kind.children());
    }
    all
}

struct Window {
    opening: Opening,
    /// What each version runs there.
    parts: [Vec<ExprId>; 2],
    /// Whether the code around it uses its value.
    is_used: bool,
    /// Whether the function ends with it.
    is_last: bool,
}

/// The largest first. There are none if the model doesn't show the change.
fn windows(functions: [&Function; 2]) -> Vec<Window> {
    let [Some(first), Some(second)] = functions.map(|it| it.body) else { return Vec::new() };
    let (mut nodes, mut windows) = ([first, second], Vec::new());
    if shape(functions[0], first) == shape(functions[1], second) {
        return windows;
    }
    let mut is_used = !matches!(functions[0][first].kind, Kind::Block(_));
    windows.extend(is_used.then(|| Window {
        opening: Opening::Body,
        parts: nodes.map(|it| vec![it]),
        is_used,
        is_last: true,
    }));
    while label(functions[0], nodes[0]) == label(functions[1], nodes[1]) {
        let (kind, children) =
            (&functions[0][nodes[0]].kind, [0, 1].map(|it| functions[it][nodes[it]].kind.children()));
        let [a, b] = [0, 1].map(|side| Vec::from_iter(children[side].iter().map(|&it| shape(functions[side], it))));
        let start = a.iter().zip(&b).take_while(|it| it.0 == it.1).count();
        let after = a[start..].iter().rev().zip(b[start..].iter().rev()).take_while(|it| it.0 == it.1).count();
        let differing = children.each_ref().map(|it| it[start..it.len() - after].to_vec());
        if matches!(kind, Kind::Block(_)) && start < a.len() {
            let (opening, parts) = (Opening::Item(nodes[0], start), children.each_ref().map(|it| it[start..].to_vec()));
            windows.push(Window { opening, parts, is_used, is_last: nodes[0] == first });
            windows.extend((after > 0).then(|| Window {
                opening,
                parts: differing.clone(),
                is_used: false,
                is_last: false,
            }));
        }
        let ([child], [other]) = (&differing[0][..], &differing[1][..]) else { break };
        if is_test_of(kind, *child) && is_test_of(&functions[1][nodes[1]].kind, *other) {
            windows.push(Window {
                opening: Opening::Test(*child),
                parts: differing.clone(),
                is_used: false,
                is_last: false,
            });
        }
        is_used = match kind {
            Kind::Block(_) => is_used && after == 0,
            Kind::Statement { .. } | Kind::Labelled { .. } | Kind::Try(_) => is_used,
            Kind::If { test, .. } => is_used || test == child,
            Kind::Match(it) => is_used || it.arms.iter().all(|it| it.body != *child),
            Kind::Switch(it) => it.body != *child,
            Kind::Loop(it) => it.body != *child && it.otherwise != Some(*child),
            _ => true,
        };
        nodes = [*child, *other];
    }
    windows
}

fn is_test_of(parent: &Kind, child: ExprId) -> bool {
    match parent {
        Kind::If { test, .. } => *test == child,
        Kind::Loop(it) => {
            matches!(it.head, LoopHead::While { test: Some(test), .. } | LoopHead::DoWhile { test } if test == child)
        }
        _ => false,
    }
}

/// A hash of all that a node and its descendants mean.
fn shape(function: &Function, id: ExprId) -> u64 {
    let mut hasher = DefaultHasher::new();
    label(function, id).hash(&mut hasher);
    function[id].kind.children().into_iter().for_each(|it| shape(function, it).hash(&mut hasher));
    hasher.finish()
}

/// What a node means, apart from its children.
fn label(function: &Function, id: ExprId) -> (std::mem::Discriminant<Kind>, String) {
    let kind = &function[id].kind;
    let own: &dyn std::fmt::Debug = match kind {
        Kind::Member { name, .. } | Kind::Labelled { label: name, .. } => name,
        Kind::Unary { operator, .. } => operator,
        Kind::Binary { operator, .. } => operator,
        Kind::Assign { operator, .. } => operator,
        Kind::Cast { to, .. } => to,
        Kind::Range { inclusive, .. } => inclusive,
        Kind::Presence { form, .. } => form,
        Kind::Jump { jump, .. } => jump,
        // Which parts a loop has.
        Kind::Loop(it) => &(std::mem::discriminant(&it.head), matches!(it.head, LoopHead::While { test: None, .. })),
        Kind::Block(_) => &(),
        _ if kind.children().is_empty() => kind,
        _ => &(),
    };
    (std::mem::discriminant(kind), format!("{own:?} {:?}", function.detail(id)))
}
