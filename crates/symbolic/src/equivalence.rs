//! Whether two functions of integers and truth values give the same results, for all inputs at once.

use glasstest_model::{Domain, FunctionPlan, Numbers, Value};
use rustc_hash::FxHashSet;

use crate::bounds::Bounds;
use crate::machine::{Machine, Mode, Proving, Sym, width_of};
use crate::solve::Answer;
use crate::term::{Node, Op, Scalar, Sort, Term, Terms};
use crate::{Solver, Subject};

/// In nodes of the tree.
const FUEL: u32 = 40_000;
/// How many rounds of a loop are taken one by one.
const ROUNDS: u32 = 12;

pub enum Verdict {
    /// Proved.
    Equal,
    /// They may differ on these arguments.
    Perhaps(Vec<Value>),
    Unknown,
}

/// What one function does with the shared inputs.
struct Summary {
    /// When its precondition holds.
    allowed: Term,
    /// When it returns each value. At other times it fails.
    returns: Vec<(Term, Sym)>,
    /// Whether that is all that it does, with nothing left open.
    is_exact: bool,
}

/// `domains` are those of the parameters, which the functions take in the same order. Unless `failures_agree`, two
/// functions that both fail may still differ in how.
pub fn decide(subjects: [Subject; 2], domains: &[Domain], failures_agree: bool, solver: &mut Solver) -> Verdict {
    let mut terms = Terms::default();
    let input = |domain: &Domain| match *domain {
        Domain::Bool => Some(terms.symbol(Sort::Bool, Bounds::ANY, None)),
        Domain::Integer { least, most } => Some(terms.symbol(Sort::Integer, Bounds::between(least, most), None)),
        _ => None,
    };
    let Some(inputs) = domains.iter().map(input).collect::<Option<Vec<Term>>>() else { return Verdict::Unknown };
    let [first, second] = subjects.map(|it| summarise(it, &inputs, &mut terms));

    let (mut agree, is_c) = (Term::FALSE, subjects.iter().any(|it| it.program.rules.numbers == Numbers::Undefined));
    for ((when, value), (other_when, other)) in
        first.returns.iter().flat_map(|a| second.returns.iter().map(move |b| (a, b)))
    {
        let same = are_same(&mut terms, value, other, is_c).unwrap_or(Term::FALSE);
        let both = terms.and(*when, *other_when);
        let here = terms.and(both, same);
        agree = terms.or(agree, here);
    }
    let either_returns = first.returns.iter().chain(&second.returns).fold(Term::FALSE, |any, it| terms.or(any, it.0));
    let differ = terms.not(agree);
    let formulas = [first.allowed, second.allowed, differ];
    let assignment = match solver.decide(&terms, &[&formulas[..], &[either_returns]].concat(), &inputs) {
        Answer::Possible(assignment) => assignment,
        Answer::Impossible if first.is_exact && second.is_exact => {
            let is_settled = failures_agree || matches!(solver.decide(&terms, &formulas, &[]), Answer::Impossible);
            return if is_settled { Verdict::Equal } else { Verdict::Unknown };
        }
        Answer::Impossible | Answer::Unknown => return Verdict::Unknown,
    };
    let value = |(input, domain): (&Term, &Domain)| match assignment.get(input) {
        Some(&Scalar::Bool(value)) => Value::Bool(value),
        Some(&Scalar::Integer(value)) => Value::Integer(value),
        _ => crate::vary::simplest(domain),
    };
    Verdict::Perhaps(inputs.iter().zip(domains).map(value).collect())
}

fn summarise(subject: Subject, inputs: &[Term], terms: &mut Terms) -> Summary {
    let (plan, refuted, precondition) = (FunctionPlan::default(), FxHashSet::default(), subject.precondition_program());
    let mode = Mode::Proving(Proving::new(&plan, ROUNDS, &refuted));
    let mut machine = Machine::new(subject.program, subject.signature.function, mode, FUEL);
    let known = terms.count();
    machine.terms = std::mem::take(terms);
    let argument = |(&input, parameter): (&Term, &glasstest_model::Parameter)| match machine.terms[input].sort {
        Sort::Bool => Sym::Bool(input),
        _ => Sym::Integer(input, width_of(&parameter.declared)),
    };
    let arguments = inputs.iter().zip(&subject.signature.parameters).map(argument).collect();
    machine.run(subject, precondition.as_ref(), arguments);
    let has_open_loops = matches!(&machine.mode, Mode::Proving(it) if it.has_open_loops);
    let is_exact = machine.knew_everything() && !has_open_loops && subject.signature.is_plain;
    *terms = machine.terms;
    let has_unknowns = terms.since(known).any(|it| terms[it].node == Node::Symbol);
    Summary { allowed: machine.entered, returns: machine.returns, is_exact: is_exact && !has_unknowns }
}

/// None if that can't be told.
pub(crate) fn are_same(terms: &mut Terms, a: &Sym, b: &Sym, has_numbers_for_truth: bool) -> Option<Term> {
    match (a, b) {
        (Sym::Bool(a), Sym::Bool(b)) | (Sym::Integer(a, _), Sym::Integer(b, _)) => {
            Some(terms.binary(Op::Equal, *a, *b))
        }
        // C has integers for truth values.
        (Sym::Bool(truth), Sym::Integer(number, _)) | (Sym::Integer(number, _), Sym::Bool(truth)) => {
            let (one, zero) = (terms.integer(1), terms.integer(0));
            let truth = terms.choose(*truth, one, zero);
            has_numbers_for_truth.then(|| terms.binary(Op::Equal, truth, *number))
        }
        (Sym::Null, Sym::Null) | (Sym::Undefined, Sym::Undefined) => Some(Term::TRUE),
        (Sym::Sequence(a, None), Sym::Sequence(b, None)) if a.is_text && b.is_text => {
            let [a, b] = [a, b].map(|text| {
                let code = |it: &Sym| if let Sym::Integer(code, _) = it { terms.fixed(*code) } else { None };
                let codes = text.items.borrow().iter().map(code).collect::<Option<Vec<_>>>();
                codes.filter(|it| terms.fixed(text.length.get()) == Some(it.len() as i128))
            });
            Some(Term::of(a? == b?))
        }
        _ => None,
    }
}
