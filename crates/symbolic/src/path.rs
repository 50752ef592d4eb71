//! What the arguments must satisfy for a call to take one path from the entry.

use glasstest_model::{ExprId, Function, FunctionPlan, Kind, Point, Span, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::machine::{Itinerary, Machine, Mode, Proving};
use crate::reach::SMALL;
use crate::solve::Answer;
use crate::spell::Speller;
use crate::term::{Node, Op, Term, Terms};
use crate::{Solver, Subject, inputs, vary};

const FUEL: u32 = 20_000;
const MOST_POINTS: usize = 200;

pub struct PathCondition {
    /// In the source's notation. A decision that can't be put in terms of the parameters is quoted.
    pub text: String,
    /// The parts of it that can't all hold, if that is proved.
    pub contradiction: Option<String>,
    pub candidate: Option<Vec<Value>>,
}

/// For arguments of these types, and the path that passes just these of the `watched` points. None if the model can't tell.
pub fn condition(
    subject: Subject,
    types: &[Type],
    points: &[Point],
    watched: &FxHashSet<Point>,
    solver: &mut Solver,
) -> Option<PathCondition> {
    if points.len() >= MOST_POINTS {
        return None;
    }
    let (plan, refuted) = (FunctionPlan { registers: 1, ..FunctionPlan::default() }, FxHashSet::default());
    let itinerary =
        Itinerary { points, watched, arrived: Term::of(points.is_empty()), decisions: Default::default(), furthest: 0 };
    let proving = Proving { itinerary: Some(itinerary), ..Proving::new(&plan, MOST_POINTS as u32, &refuted) };
    let mut machine = Machine::new(subject.program, subject.signature.function, Mode::Proving(proving), FUEL);
    let arguments = types.iter().enumerate().map(|(at, it)| machine.any_input(it, &[at])).collect();
    machine.run(subject, None, arguments);
    let (Mode::Proving(Proving { itinerary: Some(itinerary), obligations, inexact, .. }), mut terms) =
        (machine.mode, machine.terms)
    else {
        return None;
    };
    if machine.gave_up && !points.is_empty() {
        return None;
    }

    let parts = conjuncts(&terms, &itinerary, itinerary.arrived, &mut FxHashMap::default());
    // The others only say that nothing fails on the way.
    let is_shown =
        |it: &Term| itinerary.decisions.contains_key(it) || matches!(terms[*it].node, Node::Apply(Op::Or, _));
    let (mut shown, implied): (Vec<Term>, Vec<Term>) =
        parts.into_iter().filter(|it| *it != Term::TRUE).partition(is_shown);
    let mut seen = FxHashSet::default();
    shown.retain(|it| seen.insert(*it));

    let (exact, parameters) = (terms.not(inexact), &subject.signature.parameters);
    let base: Vec<Value> = parameters.iter().map(|it| vary::simplest(&it.domain)).collect();
    let candidate = SMALL.iter().find_map(|&size| {
        let small = inputs::within(&mut terms, &machine.inputs, size);
        solver.find(&terms, &[small, exact, itinerary.arrived], true)
    });
    let mut is_impossible =
        |parts: &[Term]| matches!(solver.decide(&terms, &[parts, &implied].concat(), &[]), Answer::Impossible);
    // What was assumed of a loop inside a call or a comprehension has not been checked.
    let mut core = (candidate.is_none() && obligations.is_empty() && is_impossible(&shown)).then(|| shown.clone());
    for part in &shown {
        let fewer = core.as_ref().map(|it| it.iter().copied().filter(|it| it != part).collect::<Vec<_>>());
        core = fewer.filter(|it| !it.is_empty() && is_impossible(it)).or(core);
    }

    let (speller, program) = (Speller { subject, types, terms: &terms, inputs: &machine.inputs }, subject.program);
    let quoted = |span: Span, outcome: bool| {
        let chooser = subject_of_label(program.function(subject.signature.function), span);
        let text = match (chooser, span.text(program.text)) {
            (Some(chooser), label) => {
                format!("{} matches {}", chooser.text(program.text), label.trim_start_matches("case "))
            }
            (None, text) => text.into(),
        };
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        if outcome { text } else { speller.negated(&text) }
    };
    let spell = |parts: &[Term]| {
        let one =
            |it: &Term| speller.conjunct(*it).or_else(|| itinerary.decisions.get(it).map(|it| quoted(it.0, it.1)));
        let text = parts.iter().filter_map(one).collect::<Vec<_>>().join(&format!(" {} ", program.rules.words[0]));
        if text.is_empty() { program.rules.words[3].into() } else { text }
    };
    let candidate = candidate.map(|it| inputs::arguments(parameters, &base, &machine.inputs, &it));
    if itinerary.arrived != Term::FALSE {
        return Some(PathCondition { text: spell(&shown), contradiction: core.map(|it| spell(&it)), candidate });
    }
    // Constants or the types alone rule out the next step.
    let contradiction = match points.get(itinerary.furthest) {
        Some(&Point::Condition(test, outcome)) => {
            quoted(program.function(subject.signature.function)[test].span, outcome) + " at that point"
        }
        _ => "the next choice on it".into(),
    };
    obligations.is_empty().then(|| PathCondition {
        text: program.rules.words[4].into(),
        contradiction: Some(contradiction),
        candidate,
    })
}

/// In the order of the path. Where ways through a call have joined, what all of them share comes before the choice of one.
fn conjuncts(terms: &Terms, itinerary: &Itinerary, whole: Term, known: &mut FxHashMap<Term, Vec<Term>>) -> Vec<Term> {
    if let Some(parts) = known.get(&whole) {
        return parts.clone();
    }
    let (mut parts, mut rest) = (Vec::new(), whole);
    let is_decision = |it: Term| itinerary.decisions.contains_key(&it);
    while let (Node::Apply(Op::And, [earlier, last, _]), false) = (terms[rest].node, is_decision(rest)) {
        parts.push(last);
        rest = earlier;
    }
    parts.push(rest);
    if let (Node::Apply(Op::Or, [one, other, _]), false) = (terms[rest].node, is_decision(rest)) {
        let [one, other] = [one, other].map(|it| conjuncts(terms, itinerary, it, known));
        parts.extend(one.into_iter().rev().filter(|it| is_decision(*it) && other.contains(it)));
    }
    parts.reverse();
    known.insert(whole, parts.clone());
    parts
}

/// What a `switch` or `match` looks at, if this is a value or a pattern in one of its labels.
fn subject_of_label(function: &Function, part: Span) -> Option<Span> {
    let is_here = |id: &ExprId| function[*id].span == part;
    let subject = function.exprs().find_map(|it| match &it.1.kind {
        Kind::Switch(it) if it.cases.iter().any(|it| it.label == part || it.values.iter().any(is_here)) => {
            Some(it.subject)
        }
        Kind::Match(it) if it.arms.iter().any(|it| it.label == part || is_here(&it.pattern)) => Some(it.subject),
        _ => None,
    });
    subject.map(|it| function[it].span)
}
