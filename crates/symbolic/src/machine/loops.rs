//! Loops. A proof takes the first rounds one by one, and then one round that stands for all the rest.

use glasstest_model::{Detail, ExprId, FunctionId, Kind, Loop, LoopHead, Point, VariableId};
use rustc_hash::FxHashSet;

use super::{Exit, Machine, Mode, State, Sym};
use crate::bounds::Bounds;
use crate::term::{Op, Term};

/// Rounds that happen whatever the inputs are cost little, so more of them are taken.
const MOST_CERTAIN_ROUNDS: u32 = 256;

/// Something that is taken to stay true from round to round, until that is refuted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Hypothesis(FunctionId, ExprId, Claim);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Claim {
    /// No list changes.
    Quiet,
    KeepsItsKind(VariableId),
    /// Compared with its value before those rounds.
    NeverFalls(VariableId),
    NeverRises(VariableId),
    StaysNatural(VariableId),
}

/// What a for-each goes through, and how many items it has taken.
struct Progress {
    iterable: Sym,
    taken: Term,
}

impl Machine<'_> {
    pub(super) fn repeat(&mut self, id: ExprId, details: &Loop) -> Sym {
        let is_plain = !matches!(self.frame.function.detail(id), Some(Detail::Irregular));
        let iterable =
            if let LoopHead::Each { iterable, .. } = details.head { self.eval(iterable) } else { Sym::Unknown };
        let iterable = if is_plain { self.present(iterable) } else { Sym::Unknown };
        let mut progress = Progress { iterable, taken: self.terms.integer(0) };
        let (earlier, mut ends, mut doubtful) = (std::mem::take(&mut self.frame.exits), Vec::new(), 0);
        for rounds in 0.. {
            let ends_before = ends.len();
            match &self.mode {
                _ if !self.is_alive() => break,
                Mode::Proving(it)
                    if doubtful >= it.rounds || rounds >= MOST_CERTAIN_ROUNDS.min(it.rounds * it.rounds * 4) =>
                {
                    self.other_rounds(id, details, &mut progress, &mut ends)
                }
                _ => self.round(id, details, &mut progress, &mut ends),
            }
            let is_endless = matches!(details.head, LoopHead::While { test, .. } if test.is_none_or(|it| matches!(self.frame.function[it].kind, Kind::Literal(_))));
            doubtful += u32::from(ends.len() > ends_before || is_endless);
        }
        ends.into_iter().for_each(|end| self.rejoin(end));
        let has_else = self.frame.program.module.semantics.loops_have_else;
        if has_else {
            self.fire(Point::Arm(id, 1));
        }
        let is_own =
            |it: &Exit| matches!(it, Exit::Break(label) if label.as_ref().is_none_or(|it| details.labels.contains(it)));
        let breaks: Vec<_> = self.frame.exits.extract_if(.., |it| is_own(&it.0)).collect();
        self.frame.exits.splice(..0, earlier);
        details.otherwise.into_iter().for_each(|it| _ = self.eval(it));
        let value = breaks.into_iter().fold(Sym::Unknown, |value, it| self.join(value, it.1));
        if !has_else {
            self.fire(Point::Arm(id, 1));
        }
        value
    }

    /// All the rounds that are left. The loop ends either at once or just after one of them, so what its last round has
    /// done is known afterwards.
    fn other_rounds(&mut self, id: ExprId, details: &Loop, progress: &mut Progress, ends: &mut Vec<State>) {
        let (top, tests_last) = (self.state.clone(), matches!(details.head, LoopHead::DoWhile { .. }));
        ends.push(self.test_at_the_top(id, details, progress));
        self.state = top;
        let mut own_ends = Vec::new();
        self.any_rounds(id, |this| {
            let more = this.any_integer(Bounds { least: Some(0), most: None });
            progress.taken = this.terms.binary(Op::Add, progress.taken, more);
            this.round(id, details, progress, &mut own_ends);
        });
        ends.extend(own_ends.into_iter().filter(|_| tests_last));
        ends.push(self.test_at_the_top(id, details, progress));
        self.leave();
    }

    /// Goes on where another round begins, and gives the state where none does.
    fn test_at_the_top(&mut self, id: ExprId, details: &Loop, progress: &Progress) -> State {
        match details.head {
            _ if !self.is_alive() => State::NOWHERE,
            LoopHead::While { test: Some(test), .. } => self.test(test),
            LoopHead::Each { iterable, .. } => {
                self.site = id;
                if !matches!(progress.iterable, Sym::Range(..) | Sym::Fresh(_)) {
                    self.maybe_throw();
                }
                let has_more = self.has_item(&progress.iterable, progress.taken).unwrap_or_else(|| {
                    let is_first = self.terms.fixed(progress.taken) == Some(0);
                    self.disturb();
                    if is_first || self.is_proving() {
                        self.guess(self.frame.function[iterable].span)
                    } else {
                        Term::FALSE
                    }
                });
                self.split(has_more)
            }
            _ => State::NOWHERE,
        }
    }

    /// From the top of a loop to the top again. `ends` gets the states in which its own test ends it.
    fn round(&mut self, id: ExprId, details: &Loop, progress: &mut Progress, ends: &mut Vec<State>) {
        let mut end = |state: State| ends.extend((state.guard != Term::FALSE).then_some(state));
        end(self.test_at_the_top(id, details, progress));
        if let (LoopHead::Each { target, .. }, true) = (details.head, self.is_alive()) {
            let item = self.next_item(&progress.iterable, progress.taken);
            self.bind(target, item);
            progress.taken = self.terms.with(Op::Add, progress.taken, 1);
        }
        self.fire(Point::Arm(id, 0));
        self.eval(details.body);
        self.receive(
            Sym::Unknown,
            |it| matches!(it, Exit::Continue(label) if label.as_ref().is_none_or(|it| details.labels.contains(it))),
        );
        match details.head {
            LoopHead::While { step: Some(step), .. } => _ = self.eval(step),
            LoopHead::DoWhile { test } => end(self.test(test)),
            _ => {}
        }
    }

    /// Code that runs or not, or any number of times, now or later.
    pub(super) fn perhaps(&mut self, id: ExprId, body: ExprId, repeats: bool) {
        let once = |this: &mut Self| {
            let runs = this.either();
            let passed = this.split(runs);
            this.eval(body);
            passed
        };
        if !repeats {
            let passed = once(self);
            return self.rejoin(passed);
        }
        let (outer, mut passed) = (std::mem::replace(&mut self.frame.is_deferred, true), State::NOWHERE);
        self.disturb();
        self.any_rounds(id, |this| {
            let registers = this.state.registers.clone();
            let own = this.nodes_in(id);
            this.forget_registers(|it| !own.contains(&it));
            let runs = this.either();
            let forgotten = std::mem::replace(&mut this.state.registers, registers);
            passed = this.split(runs);
            if this.is_alive() {
                this.state.registers = forgotten;
            }
            this.eval(body);
        });
        (self.state, self.frame.is_deferred) = (passed, outer);
    }

    fn nodes_in(&self, id: ExprId) -> FxHashSet<ExprId> {
        let (mut inside, mut pending) = (FxHashSet::default(), vec![id]);
        while let Some(node) = pending.pop() {
            inside.insert(node);
            pending.extend(self.frame.function[node].kind.children());
        }
        inside
    }

    /// Forgets what the code at `id` may change, but for what is still believed. Then runs `round`, and checks those beliefs.
    fn any_rounds(&mut self, id: ExprId, round: impl FnOnce(&mut Self)) {
        self.prefer(Term::FALSE);
        let (function, owner, inside) = (self.frame.function, self.frame.id, self.nodes_in(id));
        let is_believed = |this: &Self, claim| matches!(&this.mode, Mode::Proving(it) if !it.refuted.contains(&Hypothesis(owner, id, claim)));
        let changes = |expr: &ExprId| match function[*expr].kind {
            Kind::Bind(variable) | Kind::Unset(variable) => Some(variable),
            Kind::Read(variable) if self.rules.values_change_in_place => {
                let is_holder = |kind: &Kind| {
                    matches!(
                        kind,
                        Kind::Member { .. }
                            | Kind::Opaque(_)
                            | Kind::Assign { .. }
                            | Kind::Index { .. }
                            | Kind::Unary { .. }
                    )
                };
                let is_lent =
                    |it: &ExprId| is_holder(&function[*it].kind) && function[*it].kind.children().contains(expr);
                let is_assigned =
                    |it: &ExprId| matches!(function[*it].kind, Kind::Assign { value, .. } if value == *expr);
                (!is_believed(self, Claim::Quiet) && inside.iter().any(|it| is_lent(it) && !is_assigned(it)))
                    .then_some(variable)
            }
            _ => None,
        };
        let mut written: Vec<VariableId> = inside.iter().filter_map(changes).collect();
        written.sort_unstable();
        written.dedup();
        self.forget_registers(|it| inside.contains(&it));
        if !is_believed(self, Claim::Quiet) {
            self.disturb();
        }
        let (era, mut beliefs) = (self.era, Vec::new());
        for variable in written {
            let before = self.state.variables[variable.index()].clone();
            let value =
                if is_believed(self, Claim::KeepsItsKind(variable)) { self.any_like(&before) } else { Sym::Unknown };
            self.state.variables[variable.index()] = value.clone();
            beliefs.extend((!matches!(value, Sym::Unknown)).then(|| (Claim::KeepsItsKind(variable), before.clone())));
            for claim in [Claim::NeverFalls(variable), Claim::NeverRises(variable), Claim::StaysNatural(variable)] {
                if let Some(holds) = is_believed(self, claim).then(|| self.claimed(claim, &before)).flatten() {
                    self.state.guard = self.terms.and(self.state.guard, holds);
                    beliefs.push((claim, before.clone()));
                }
            }
        }

        round(self);

        let mut failures = vec![(Claim::Quiet, Term::of(self.era != era && is_believed(self, Claim::Quiet)))];
        for (claim, before) in beliefs.into_iter().filter(|_| self.is_alive()).collect::<Vec<_>>() {
            let holds = self.claimed(claim, &before).unwrap_or(Term::FALSE);
            let fails = self.terms.not(holds);
            failures
                .push((claim, if holds == Term::FALSE { Term::TRUE } else { self.terms.and(self.state.guard, fails) }));
        }
        if let Mode::Proving(proving) = &mut self.mode {
            proving.has_open_loops = true;
            proving.obligations.extend(
                failures.into_iter().filter(|it| it.1 != Term::FALSE).map(|it| (Hypothesis(owner, id, it.0), it.1)),
            );
        }
    }

    /// When a claim about a variable holds now. None if it makes no sense.
    fn claimed(&mut self, claim: Claim, before: &Sym) -> Option<Term> {
        let (Claim::KeepsItsKind(variable)
        | Claim::NeverFalls(variable)
        | Claim::NeverRises(variable)
        | Claim::StaysNatural(variable)) = claim
        else {
            return None;
        };
        match (claim, before, &self.state.variables[variable.index()]) {
            (Claim::KeepsItsKind(_), _, now) => Some(Term::of(before.is_like(now))),
            (Claim::NeverFalls(_), &Sym::Integer(before, _), &Sym::Integer(now, _)) => {
                Some(self.terms.binary(Op::LessOrEqual, before, now))
            }
            (Claim::NeverRises(_), &Sym::Integer(before, _), &Sym::Integer(now, _)) => {
                Some(self.terms.binary(Op::LessOrEqual, now, before))
            }
            (Claim::StaysNatural(_), &Sym::Integer(before, _), &Sym::Integer(now, _)) => {
                let (was_negative, is_negative) =
                    (self.terms.with(Op::Less, before, 0), self.terms.with(Op::Less, now, 0));
                let is_natural = self.terms.not(is_negative);
                Some(self.terms.or(was_negative, is_natural))
            }
            _ => None,
        }
    }
}
