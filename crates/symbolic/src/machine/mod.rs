//! Evaluates the tree over terms.
//!
//! At a decision the machine splits its state in two, and later joins the halves. When it follows one input, one half is
//! always empty, and it may guess at what it doesn't know. When it is proving, every real run is among the runs that it
//! describes: what it doesn't know may be anything. Runs that it describes may go on where the real one would fail.

mod calls;
mod control;
mod expressions;
mod input;
mod library;
mod loops;
mod numbers;
mod patterns;
mod probes;
mod sequences;
mod twin;
mod value;

use glasstest_model::{Evaluation, ExprId, Function, FunctionId, FunctionPlan, Name, Numbers, Point, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Program;
use crate::term::{Scalar, Term, Terms};
pub use loops::Hypothesis;
pub use twin::{Opening, TWINS_DIFFER, Twin};
pub use value::{Sequence, Sym, width_of};

/// Whether the real run found the condition at a span false, and true; or didn't take the arm with that label, and did.
pub type Hints<'h> = &'h dyn Fn(Span) -> [bool; 2];

/// A decision on the way that one input took.
#[derive(Clone, Copy)]
pub struct Step {
    /// What held.
    pub condition: Term,
    /// Where, and which way.
    pub site: (FunctionId, ExprId, bool),
    /// False for what merely keeps the run as it is.
    pub is_choice: bool,
}

#[derive(Default)]
pub struct Following<'m> {
    pub hints: Option<Hints<'m>>,
    pub steps: Vec<Step>,
    pub guesses: u32,
}

pub struct Proving<'m> {
    pub plan: &'m FunctionPlan,
    /// When each flag is raised.
    pub flags: FxHashMap<u32, Term>,
    /// How many rounds of a loop are taken one by one, where the inputs decide their number.
    pub rounds: u32,
    /// What is not to be assumed of loops.
    pub refuted: &'m FxHashSet<Hypothesis>,
    /// Each assumption that was made, with when it fails.
    pub obligations: Vec<(Hypothesis, Term)>,
    /// When a run is not what a real one would be, or overflows.
    pub inexact: Term,
    /// Whether another function's text was relied on.
    pub used_others: bool,
    /// Whether some loop was not unrolled to its end.
    pub has_open_loops: bool,
    pub itinerary: Option<Itinerary<'m>>,
    /// Another version of a part of the function, to set against the original.
    pub twin: Option<&'m Twin<'m>>,
}

/// Keeps runs to one path from the entry. The first register counts the points that a run has passed.
pub struct Itinerary<'m> {
    pub points: &'m [Point],
    /// The points that any path lists if it passes them.
    pub watched: &'m FxHashSet<Point>,
    /// When a run gets to the end.
    pub arrived: Term,
    /// Where each condition that a decision split on was met, and with which outcome.
    pub decisions: FxHashMap<Term, (Span, bool)>,
    /// The most points that any run passed.
    pub furthest: usize,
}

impl<'m> Proving<'m> {
    pub fn new(plan: &'m FunctionPlan, rounds: u32, refuted: &'m FxHashSet<Hypothesis>) -> Self {
        let (flags, obligations, used_others, has_open_loops, itinerary, twin) = Default::default();
        Self {
            plan,
            flags,
            rounds,
            refuted,
            obligations,
            inexact: Term::FALSE,
            used_others,
            has_open_loops,
            itinerary,
            twin,
        }
    }
}

pub enum Mode<'m> {
    Following(Following<'m>),
    Proving(Proving<'m>),
}

#[derive(Clone)]
pub struct State {
    /// When control is here.
    pub guard: Term,
    pub variables: Vec<Sym>,
    pub registers: Vec<Term>,
}

#[derive(Clone, PartialEq)]
pub enum Exit {
    Break(Option<Name>),
    Continue(Option<Name>),
    Return,
    Throw,
    Goto(Name),
    /// To a case of the innermost switch.
    Case(u32),
}

/// Control that has left off somewhere, with the value that it carries.
pub type Way = (State, Sym);

pub struct Frame<'m> {
    pub program: &'m Program<'m>,
    pub id: FunctionId,
    pub function: &'m Function,
    /// Jumps that have not arrived yet.
    pub exits: Vec<(Exit, Way)>,
    /// For the next [`glasstest_model::Kind::Subject`], which takes it.
    pub subject: Sym,
    /// The object of a method.
    pub receiver: Sym,
    pub switches: Vec<ExprId>,
    /// Only the function under study has its probes run.
    pub is_probed: bool,
    /// Inside code that may run later, when shared variables have changed.
    pub is_deferred: bool,
}

pub struct Machine<'m> {
    pub rules: &'static Evaluation,
    pub terms: Terms,
    pub mode: Mode<'m>,
    pub state: State,
    pub frame: Frame<'m>,
    pub inputs: Vec<crate::inputs::Input>,
    /// The nodes that may still be evaluated.
    pub fuel: u32,
    /// Set when it stopped short, so that nothing can be proved.
    pub gave_up: bool,
    /// Whether the input that it follows overflows.
    pub overflowed: bool,
    /// When the function under study is entered, and when it returns each value.
    pub entered: Term,
    pub returns: Vec<(Term, Sym)>,
    /// A script's standard input.
    unread: Option<input::Unread>,
    /// Kept only while a [`Twin`] is tried out.
    failures: Option<Vec<twin::Failure<'m>>>,
    /// The node that has just been evaluated, if [`Self::require`] has said all about how it can throw.
    understood: Option<ExprId>,
    has_met_the_unknown: bool,
    era: u32,
    depth: u32,
    open_tries: u32,
    site: ExprId,
}

impl<'m> Frame<'m> {
    fn new(program: &'m Program<'m>, id: FunctionId, is_probed: bool) -> Self {
        let (function, exits, switches) = (program.function(id), Vec::new(), Vec::new());
        Self {
            program,
            id,
            function,
            exits,
            subject: Sym::Unknown,
            receiver: Sym::Unknown,
            switches,
            is_probed,
            is_deferred: false,
        }
    }
}

impl State {
    const NOWHERE: State = State { guard: Term::FALSE, variables: Vec::new(), registers: Vec::new() };
}

impl<'m> Machine<'m> {
    pub fn new(program: &'m Program<'m>, function: FunctionId, mode: Mode<'m>, fuel: u32) -> Self {
        Self {
            rules: program.rules,
            terms: Terms::default(),
            mode,
            state: State { guard: Term::TRUE, ..State::NOWHERE },
            frame: Frame::new(program, function, false),
            inputs: Vec::new(),
            fuel,
            gave_up: false,
            overflowed: false,
            entered: Term::FALSE,
            returns: Vec::new(),
            unread: None,
            failures: None,
            understood: None,
            has_met_the_unknown: false,
            era: 0,
            depth: 0,
            open_tries: 0,
            site: ExprId(0),
        }
    }

    pub fn is_proving(&self) -> bool {
        matches!(self.mode, Mode::Proving(_))
    }

    /// Whether it could work out every value that it came to, and ran no unknown code.
    pub fn knew_everything(&self) -> bool {
        !self.gave_up && !self.has_met_the_unknown && self.era == 0
    }

    pub fn is_alive(&self) -> bool {
        self.state.guard != Term::FALSE
    }

    fn has_doubles(&self) -> bool {
        self.rules.numbers == Numbers::Doubles
    }

    fn promotes(&self) -> bool {
        matches!(self.rules.numbers, Numbers::Wrapping | Numbers::Undefined)
    }

    /// Takes the state away, leaving control nowhere.
    fn leave(&mut self) -> State {
        std::mem::replace(&mut self.state, State::NOWHERE)
    }

    fn give_up(&mut self) -> Sym {
        self.gave_up |= self.is_alive();
        self.leave();
        Sym::Unknown
    }

    /// Notes that unknown code has run, which may have changed any list.
    fn disturb(&mut self) -> Sym {
        self.era += 1;
        Sym::Unknown
    }

    /// The truth of a formula, if it is a constant or one input is followed. That input must then keep it so.
    fn known(&mut self, condition: Term) -> Option<bool> {
        self.settle(condition, true)
    }

    fn settle(&mut self, condition: Term, is_choice: bool) -> Option<bool> {
        if condition == Term::TRUE || condition == Term::FALSE {
            return Some(condition == Term::TRUE);
        }
        let (Mode::Following(following), Some(Scalar::Bool(value))) = (&mut self.mode, self.terms[condition].value)
        else {
            return None;
        };
        let condition = if value { condition } else { self.terms.not(condition) };
        following.steps.push(Step { condition, site: (self.frame.id, self.site, value), is_choice });
        Some(value)
    }

    /// The same for an integer.
    fn pinned(&mut self, term: Term) -> Option<i128> {
        let Some(Scalar::Integer(value)) = self.terms[term].value else { return None };
        let is_so = self.terms.with(crate::term::Op::Equal, term, value);
        self.settle(is_so, false).map(|_| value)
    }

    /// Goes on where `condition` holds, and gives the state where it doesn't.
    fn split(&mut self, condition: Term) -> State {
        if let (Mode::Proving(Proving { itinerary: Some(itinerary), .. }), true) =
            (&mut self.mode, self.frame.is_probed)
        {
            let span = self.frame.function[self.site].span;
            itinerary.decisions.extend([(condition, (span, true)), (self.terms.not(condition), (span, false))]);
        }
        self.part_ways(condition)
    }

    fn part_ways(&mut self, condition: Term) -> State {
        match self.known(condition) {
            _ if !self.is_alive() => State::NOWHERE,
            Some(true) => State::NOWHERE,
            Some(false) => self.leave(),
            None if self.is_proving() => {
                let (guard, opposite) = (self.state.guard, self.terms.not(condition));
                self.state.guard = self.terms.and(guard, condition);
                State { guard: self.terms.and(guard, opposite), ..self.state.clone() }
            }
            None => {
                self.give_up();
                State::NOWHERE
            }
        }
    }

    /// A truth value for something that the machine can't work out, about the code at `span`.
    fn guess(&mut self, span: Span) -> Term {
        let Mode::Following(following) = &mut self.mode else { return self.either() };
        following.guesses += 1;
        match following.hints.map(|hints| hints(span)) {
            Some([true, true]) if following.guesses < 64 => Term::of(following.guesses % 2 == 1),
            Some([was_false, was_true]) if was_false != was_true && following.guesses < 64 => Term::of(was_true),
            _ => {
                self.give_up();
                Term::FALSE
            }
        }
    }

    /// Brings a way that left off into the present one, whose value is `value`.
    fn join(&mut self, value: Sym, (other, other_value): Way) -> Sym {
        if other.guard == Term::FALSE {
            return value;
        }
        if !self.is_alive() {
            self.state = other;
            return other_value;
        }
        let (mut own, test) = (self.leave(), other.guard);
        self.fuel = self.fuel.saturating_sub(own.variables.len() as u32 / 8);
        own.variables.iter_mut().zip(&other.variables).for_each(|(own, other)| *own = self.merged(test, other, own));
        own.registers
            .iter_mut()
            .zip(&other.registers)
            .for_each(|(own, other)| *own = self.terms.choose(test, *other, *own));
        self.state = State { guard: self.terms.or(own.guard, test), ..own };
        self.merged(test, &other_value, &value)
    }

    fn rejoin(&mut self, other: State) {
        self.join(Sym::Unknown, (other, Sym::Unknown));
    }

    fn exit(&mut self, exit: Exit, state: State, value: Sym) {
        if state.guard != Term::FALSE && (exit != Exit::Throw || self.open_tries > 0) {
            self.frame.exits.push((exit, (state, value)));
        }
    }

    /// Joins the jumps that `arrives` picks.
    fn receive(&mut self, value: Sym, arrives: impl Fn(&Exit) -> bool) -> Sym {
        let arrived: Vec<_> = self.frame.exits.extract_if(.., |it| arrives(&it.0)).collect();
        arrived.into_iter().fold(value, |value, (_, way)| self.join(value, way))
    }

    /// The operation throws, or is undefined, unless `condition` holds.
    fn require(&mut self, condition: Term) {
        let failed = self.part_ways(condition);
        self.note_failure(failed.guard, condition);
        self.exit(Exit::Throw, failed, Sym::Unknown);
    }

    /// Notes that candidates should keep to `condition`, though runs need not.
    fn prefer(&mut self, condition: Term) {
        if let Mode::Proving(proving) = &mut self.mode {
            let opposite = self.terms.not(condition);
            let here = self.terms.and(self.state.guard, opposite);
            proving.inexact = self.terms.or(proving.inexact, here);
        }
    }

    fn maybe_throw(&mut self) {
        if self.open_tries > 0 && self.is_proving() && self.is_alive() {
            let completes = self.either();
            self.require(completes);
        }
    }
}
