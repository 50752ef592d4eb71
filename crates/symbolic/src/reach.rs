//! When each of a function's flags can be raised, for all inputs at once.

use std::rc::Rc;

use glasstest_model::{FunctionPlan, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::inputs::{self, Input};
use crate::machine::{Hypothesis, Machine, Mode, Proving, Twin};
use crate::reduce::Falsehoods;
use crate::solve::{Answer, Assignment};
use crate::term::{Scalar, Term, Terms};
use crate::{Solver, Subject, vary};

/// In nodes of the tree.
const FUEL: u32 = 40_000;
/// Each attempt drops the beliefs about loops that the last one refuted.
const MOST_ATTEMPTS: usize = 24;
/// Candidates keep within these sizes if they can.
pub(crate) const SMALL: [i128; 2] = [200, 1 << 62];

pub struct Reach {
    terms: Terms,
    inputs: Vec<Input>,
    flags: FxHashMap<u32, Term>,
    inexact: Term,
    /// The goals that are known to be possible, with how.
    possible: FxHashMap<Term, Rc<Assignment>>,
    impossible: Falsehoods,
    /// Whether it rests on the text of other functions.
    pub uses_others: bool,
    /// Whether some loop was not unrolled to its end.
    pub has_open_loops: bool,
}

#[derive(Default)]
pub struct Refuted {
    hypotheses: FxHashSet<Hypothesis>,
    /// Whether checking all the others at once has proved too hard.
    is_hard: bool,
}

pub enum Verdict {
    /// Proved.
    Never,
    /// These may do it.
    Perhaps(Vec<Value>),
    Unknown,
}

impl Reach {
    /// For arguments of these types. Loops are unrolled for so many `rounds`. None if the model can't describe all runs.
    /// `refuted` keeps what has been learned of the loops from one call to the next.
    pub fn of(
        subject: Subject,
        plan: &FunctionPlan,
        types: &[Type],
        rounds: u32,
        refuted: &mut Refuted,
        solver: &mut Solver,
    ) -> Option<Self> {
        Self::with_twin(subject, (plan, None), types, rounds, refuted, solver)
    }

    pub(crate) fn with_twin(
        subject: Subject,
        (plan, twin): (&FunctionPlan, Option<&Twin>),
        types: &[Type],
        rounds: u32,
        refuted: &mut Refuted,
        solver: &mut Solver,
    ) -> Option<Self> {
        let precondition = subject.precondition_program();
        for _ in 0..MOST_ATTEMPTS {
            let proving = Proving { twin, ..Proving::new(plan, rounds, &refuted.hypotheses) };
            let mut machine = Machine::new(subject.program, subject.signature.function, Mode::Proving(proving), FUEL);
            let arguments = types.iter().enumerate().map(|(at, it)| machine.any_input(it, &[at])).collect();
            machine.run(subject, precondition.as_ref(), arguments);
            let (Mode::Proving(proving), false, mut terms) = (machine.mode, machine.gave_up, machine.terms) else {
                return None;
            };
            let unproved = unproved(&mut terms, &proving.obligations, &mut refuted.is_hard, solver);
            if unproved.is_empty() {
                return Some(Self {
                    terms,
                    inputs: machine.inputs,
                    flags: proving.flags,
                    inexact: proving.inexact,
                    possible: FxHashMap::default(),
                    impossible: Falsehoods::default(),
                    uses_others: proving.used_others,
                    has_open_loops: proving.has_open_loops,
                });
            }
            refuted.hypotheses.extend(unproved);
        }
        None
    }

    fn any_of(&mut self, flags: &[u32]) -> Term {
        flags.iter().filter_map(|it| self.flags.get(it)).fold(Term::FALSE, |any, it| self.terms.or(any, *it))
    }

    /// Gets ready to [decide](Self::decide) each of these lists of flags, with few questions. It asks whether any can be
    /// raised, sets aside all that the answer raises, and asks again.
    pub fn survey(&mut self, lists: &[Vec<u32>], solver: &mut Solver) {
        let mut open: Vec<Term> = lists.iter().map(|it| self.any_of(it)).collect();
        open.retain(|it| ![Term::FALSE, Term::TRUE].contains(it));
        while open.len() > 1 {
            let any = open.iter().fold(Term::FALSE, |any, it| self.terms.or(any, *it));
            let (count, assignment) = match solver.decide(&self.terms, &[any], &open) {
                Answer::Impossible => return open.iter().for_each(|&it| self.impossible.add(&self.terms, it)),
                Answer::Possible(assignment) => (open.len(), Rc::new(assignment)),
                Answer::Unknown => return self.refute_nearby(&open, solver),
            };
            let is_raised = |goal: &mut Term| assignment.get(goal) == Some(&Scalar::Bool(true));
            self.possible.extend(open.extract_if(.., is_raised).map(|it| (it, assignment.clone())));
            if open.len() == count {
                return;
            }
        }
    }

    fn refute_nearby(&mut self, goals: &[Term], solver: &mut Solver) {
        for &goal in goals {
            let rest = self.impossible.remove_from(&mut self.terms, goal);
            if solver.refutes_nearby(&self.terms, rest) {
                self.impossible.add(&self.terms, goal);
            }
        }
    }

    /// Whether any of these flags can be raised.
    pub fn decide(&mut self, subject: Subject, flags: &[u32], wants_input: bool, solver: &mut Solver) -> Verdict {
        let (goal, parameters) = (self.any_of(flags), &subject.signature.parameters);
        let rest = self.impossible.remove_from(&mut self.terms, goal);
        let answer = match self.possible.get(&goal) {
            Some(known) => Answer::Possible(Assignment::clone(known)),
            None => solver.decide(&self.terms, &[rest], &[]),
        };
        let first = match answer {
            Answer::Impossible => {
                self.impossible.add(&self.terms, goal);
                return Verdict::Never;
            }
            _ if !wants_input => return Verdict::Unknown,
            Answer::Possible(assignment) => Some(assignment),
            Answer::Unknown => None,
        };
        let exact = self.terms.not(self.inexact);
        let better = SMALL.iter().take(if first.is_some() && !self.has_open_loops { 2 } else { 1 }).find_map(|&size| {
            let small = inputs::within(&mut self.terms, &self.inputs, size);
            solver.find(&self.terms, &[small, exact, goal], true)
        });
        let base: Vec<Value> = parameters.iter().map(|it| vary::simplest(&it.domain)).collect();
        better
            .or(first)
            .map_or(Verdict::Unknown, |it| Verdict::Perhaps(inputs::arguments(parameters, &base, &self.inputs, &it)))
    }
}

/// Some of the hypotheses whose obligations, each the condition for one to fail, can't be ruled out. None only if all can.
fn unproved(
    terms: &mut Terms,
    obligations: &[(Hypothesis, Term)],
    is_hard: &mut bool,
    solver: &mut Solver,
) -> FxHashSet<Hypothesis> {
    let failures: Vec<Term> = obligations.iter().map(|it| it.1).collect();
    let any = failures.iter().fold(Term::FALSE, |any, it| terms.or(any, *it));
    let answer = match any {
        Term::TRUE => Answer::Possible(Assignment::default()),
        _ if *is_hard => Answer::Unknown,
        _ => solver.decide(terms, &[any], &failures),
    };
    let failing = |values: &Assignment| {
        let has_failed = |it: Term| it == Term::TRUE || values.get(&it) == Some(&Scalar::Bool(true));
        obligations.iter().filter(|it| has_failed(it.1)).map(|it| it.0).collect::<FxHashSet<_>>()
    };
    let mut unproved = match answer {
        Answer::Impossible => return FxHashSet::default(),
        Answer::Possible(values) => failing(&values),
        Answer::Unknown => FxHashSet::default(),
    };
    if unproved.is_empty() {
        *is_hard = true;
        for &(hypothesis, failure) in obligations {
            if !unproved.contains(&hypothesis) && !solver.refutes_nearby(terms, failure) {
                unproved.insert(hypothesis);
            }
        }
    }
    unproved
}
