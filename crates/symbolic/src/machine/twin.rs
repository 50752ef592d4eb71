//! Runs two versions of a part of a function from one state, and notes when they end differently.

use glasstest_model::{ExprId, Kind, Numbers, VariableId};

use super::{Exit, Frame, Machine, Mode, Proving, Sym, Way};
use crate::Program;
use crate::equivalence::are_same;
use crate::term::{Op, Term};

/// The flag that is raised wherever they may.
pub const TWINS_DIFFER: u32 = 0;
/// In nodes of the tree, for one version at one time.
const FUEL: u32 = 3000;

pub struct Twin<'m> {
    /// The changed one. Its functions and their variables are numbered as the original's are.
    pub program: &'m Program<'m>,
    pub opening: Opening,
    /// What the original runs there, and what the other does.
    pub parts: [Vec<ExprId>; 2],
    pub gives_a_value: bool,
    /// The variables that they may write and other code may read afterwards; and after a `return`.
    pub seen_after: Vec<VariableId>,
    pub seen_after_returning: Vec<VariableId>,
    pub zero_has_a_sign: bool,
    pub has_handlers: bool,
}

/// Where the original comes to the part.
#[derive(Clone, Copy, PartialEq)]
pub enum Opening {
    Body,
    /// A block, and a position in it.
    Item(ExprId, usize),
    Test(ExprId),
}

/// An operation that went wrong.
pub struct Failure<'m> {
    when: Term,
    /// The text of an operator's node, and what it needed. Failures that have the same are alike.
    cause: Option<(&'m str, Term)>,
}

/// The ways in which one version ends, and in which it fails.
type Trial<'m> = (Vec<(End, Way)>, Vec<Failure<'m>>);

#[derive(PartialEq)]
enum End {
    /// For a test, with its outcome.
    Completed(bool),
    Jumped(Exit),
}

impl<'m> Machine<'m> {
    pub(super) fn weigh_twins(&mut self, opening: Opening) {
        let Mode::Proving(Proving { twin: Some(twin), .. }) = self.mode else { return };
        if twin.opening != opening || !self.frame.is_probed || !self.is_alive() {
            return;
        }
        let tried =
            [(self.frame.program, 0), (twin.program, 1)].map(|it| self.try_out(it.0, opening, &twin.parts[it.1]));
        let [Some((ends, failures)), Some((other_ends, other_failures))] = tried else {
            return self.raise(TWINS_DIFFER, Term::TRUE);
        };
        let mut agreements = Vec::new();
        for ((end, way), (_, other)) in
            ends.iter().flat_map(|a| other_ends.iter().filter(|b| a.0 == b.0).map(move |b| (a, b)))
        {
            let (both, same) = (self.terms.and(way.0.guard, other.0.guard), self.end_alike(twin, end, [way, other]));
            agreements.push(self.terms.and(both, same));
        }
        for failure in &failures {
            if self.rules.numbers == Numbers::Undefined {
                agreements.push(failure.when);
            }
            for other in other_failures.iter().filter(|it| it.cause.is_some() && it.cause == failure.cause) {
                agreements.extend((!twin.has_handlers).then(|| self.terms.and(failure.when, other.when)));
            }
        }
        let agree = agreements.into_iter().fold(Term::FALSE, |any, it| self.terms.or(any, it));
        let differ = self.terms.not(agree);
        self.raise(TWINS_DIFFER, differ);
    }

    pub(super) fn note_failure(&mut self, when: Term, needed: Term) {
        let Some(failures) = &mut self.failures else { return };
        // The site may be left over from a function that has just returned.
        let node = self.frame.function.exprs().nth(self.site.index()).map(|it| it.1);
        let operator =
            node.filter(|it| matches!(it.kind, Kind::Binary { .. } | Kind::Assign { operator: Some(_), .. }));
        failures.push(Failure { when, cause: operator.map(|it| (it.span.text(self.frame.program.text), needed)) });
    }

    /// Leaves the machine as it was. None unless the parts do nothing but what the machine sees.
    fn try_out(&mut self, program: &'m Program<'m>, opening: Opening, parts: &[ExprId]) -> Option<Trial<'m>> {
        let Mode::Proving(proving) = &mut self.mode else { return None };
        let (obligations, had_open_loops) = (proving.obligations.len(), std::mem::take(&mut proving.has_open_loops));
        let frame = Frame { is_deferred: self.frame.is_deferred, ..Frame::new(program, self.frame.id, false) };
        let (frame, state) = (std::mem::replace(&mut self.frame, frame), self.state.clone());
        let before = (self.era, self.gave_up, self.has_met_the_unknown, self.open_tries, self.site, self.fuel);
        (self.gave_up, self.has_met_the_unknown, self.open_tries, self.fuel) = (false, false, 0, FUEL);
        self.failures = Some(Vec::new());

        let (mut ends, mut value) = (Vec::new(), Sym::Unknown);
        for &part in parts {
            match opening {
                Opening::Test(_) => ends.push((End::Completed(false), (self.test(part), Sym::Unknown))),
                _ => value = self.eval(part),
            }
        }
        ends.push((End::Completed(true), (self.leave(), value)));
        ends.extend(std::mem::replace(&mut self.frame, frame).exits.into_iter().map(|it| (End::Jumped(it.0), it.1)));
        ends.retain(|it| it.1.0.guard != Term::FALSE);

        let (mut is_exact, used) =
            (self.era == before.0 && !self.gave_up && !self.has_met_the_unknown, FUEL - self.fuel);
        (self.era, self.gave_up, self.has_met_the_unknown, self.open_tries, self.site, self.fuel) = before;
        (self.state, self.fuel) = (state, self.fuel.saturating_sub(used));
        if let Mode::Proving(proving) = &mut self.mode {
            is_exact &= !proving.has_open_loops;
            proving.obligations.truncate(obligations);
            proving.has_open_loops |= had_open_loops;
        }
        self.failures.take().filter(|_| is_exact).map(|failures| (ends, failures))
    }

    fn end_alike(&mut self, twin: &Twin, end: &End, [first, second]: [&Way; 2]) -> Term {
        let returns = *end == End::Jumped(Exit::Return);
        let variables = if returns { &twin.seen_after_returning } else { &twin.seen_after };
        let mut pairs: Vec<[&Sym; 2]> =
            variables.iter().map(|it| [first, second].map(|way| &way.0.variables[it.index()])).collect();
        if twin.gives_a_value || matches!(end, End::Jumped(_)) {
            // What is made of the value may depend on its type. A result is converted to the function's.
            if !returns && self.promotes() && !first.1.is_like(&second.1) && !matches!(first.1, Sym::Null) {
                return Term::FALSE;
            }
            pairs.push([&first.1, &second.1]);
        }
        pairs.into_iter().fold(Term::TRUE, |all, [a, b]| {
            let same = self.same_value(twin, a, b);
            self.terms.and(all, same)
        })
    }

    fn same_value(&mut self, twin: &Twin, a: &Sym, b: &Sym) -> Term {
        match (a, b) {
            (Sym::Sequence(a, None), Sym::Sequence(b, None)) if std::rc::Rc::ptr_eq(a, b) => Term::TRUE,
            (Sym::Optional(x, a), Sym::Optional(y, b)) => {
                let (as_present, same) = (self.terms.binary(Op::Equal, *x, *y), self.same_value(twin, a, b));
                let same = self.terms.or(*x, same);
                self.terms.and(as_present, same)
            }
            (&Sym::Float(x, p), &Sym::Float(y, q)) if p == q => self.same_signed(x, y, a),
            (&Sym::Integer(x, _), &Sym::Integer(y, _)) if twin.zero_has_a_sign => {
                // Even one term may stand for either zero: `n * 1` and `n + 0` are both `n`.
                let (equal, is_not_zero) = (self.terms.binary(Op::Equal, x, y), self.truth(a).unwrap_or(Term::FALSE));
                self.terms.and(equal, is_not_zero)
            }
            _ => are_same(&mut self.terms, a, b, self.rules.numbers == Numbers::Undefined).unwrap_or(Term::FALSE),
        }
    }

    /// When two floats are the same. The two zeros are equal, and yet differ.
    fn same_signed(&mut self, x: Term, y: Term, first: &Sym) -> Term {
        if x == y {
            return Term::TRUE;
        }
        let (equal, is_not_zero) = (self.terms.binary(Op::Equal, x, y), self.truth(first).unwrap_or(Term::FALSE));
        self.terms.and(equal, is_not_zero)
    }
}
