//! Follows one input through the model, and finds inputs that leave its way at a chosen step.

use glasstest_model::{ExprId, FunctionId, Value};
use rustc_hash::FxHashSet;

use crate::inputs::{self, Input};
pub use crate::machine::Hints;
use crate::machine::{Following, Machine, Mode, Step};
use crate::term::{Node, Term, Terms};
use crate::{Solver, Subject};

/// In nodes of the tree.
const FUEL_TO_FORECAST: u32 = 30_000;
const FUEL_TO_FOLLOW: u32 = 6_000;

/// What the model expects of an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Forecast {
    /// Nothing against it, or it left the model.
    Fine,
    Overflows,
    RunsLong,
    BreaksThePrecondition,
}

/// A place where runs part, and which way.
pub type Turn = (FunctionId, ExprId, bool);

pub struct Trail {
    arguments: Vec<Value>,
    terms: Terms,
    inputs: Vec<Input>,
    steps: Vec<Step>,
}

pub fn forecast(subject: Subject, arguments: &[Value]) -> Forecast {
    let precondition = subject.precondition_program();
    let mut machine = Machine::new(
        subject.program,
        subject.signature.function,
        Mode::Following(Following::default()),
        FUEL_TO_FORECAST,
    );
    let given = machine.given(&subject.signature.parameters, arguments, false);
    match machine.run(subject, precondition.as_ref(), given) {
        false => Forecast::BreaksThePrecondition,
        true if machine.fuel == 0 => Forecast::RunsLong,
        true if machine.overflowed => Forecast::Overflows,
        true => Forecast::Fine,
    }
}

impl Trail {
    pub fn follow(subject: Subject, arguments: &[Value], hints: Hints) -> Self {
        let (precondition, following) =
            (subject.precondition_program(), Following { hints: Some(hints), ..Following::default() });
        let mut machine =
            Machine::new(subject.program, subject.signature.function, Mode::Following(following), FUEL_TO_FOLLOW);
        let given = machine.given(&subject.signature.parameters, arguments, true);
        machine.run(subject, precondition.as_ref(), given);
        let mut steps = if let Mode::Following(it) = machine.mode { it.steps } else { Vec::new() };
        let mut seen = FxHashSet::default();
        steps.retain(|it| seen.insert(it.condition));
        Self { arguments: arguments.into(), terms: machine.terms, inputs: machine.inputs, steps }
    }

    /// The turns that it took, each with the position of its step.
    pub fn turns(&self) -> impl Iterator<Item = (usize, Turn)> {
        self.steps.iter().enumerate().filter(|it| it.1.is_choice).map(|(at, step)| (at, step.site))
    }

    /// An input that keeps to the way as far as a step, and turns the other way there.
    pub fn leave_at(
        &mut self,
        subject: Subject,
        step: usize,
        solver: &mut Solver,
        may_ask: bool,
    ) -> Option<Vec<Value>> {
        let wanted = self.terms.not(self.steps[step].condition);
        let symbols = |term: Term| -> Vec<Term> {
            self.terms.cone(&[term]).into_iter().filter(|&it| self.terms[it].node == Node::Symbol).collect()
        };
        // Only the steps that share symbols with it, however indirectly, need be asked about.
        let mut earlier: Vec<(Term, Vec<Term>)> =
            self.steps[..step].iter().map(|it| (it.condition, symbols(it.condition))).collect();
        let (mut involved, mut formulas): (FxHashSet<Term>, _) = (symbols(wanted).into_iter().collect(), Vec::new());
        while let Some(at) = earlier.iter().position(|it| it.1.iter().any(|it| involved.contains(it))) {
            let (formula, symbols) = earlier.swap_remove(at);
            involved.extend(symbols);
            formulas.push(formula);
        }
        formulas.push(wanted);
        let assignment = solver.find(&self.terms, &formulas, may_ask)?;
        Some(inputs::arguments(&subject.signature.parameters, &self.arguments, &self.inputs, &assignment))
    }
}
