//! Decisions, jumps and exceptions. Probes fire where the graph's builder puts their points.

use glasstest_model::{
    BinaryOperator, Detail, ExprId, Jump, Kind, Match, Numbers, Point, PresenceForm, Span, Switch, Try,
};

use super::{Exit, Machine, Opening, State, Sym, Way};
use crate::term::Term;

impl Machine<'_> {
    pub(super) fn control(&mut self, id: ExprId) -> Sym {
        let function = self.frame.function;
        self.fire(Point::Before(id));
        match &function[id].kind {
            Kind::If { test, then, otherwise } => {
                let failed = self.test(*test);
                let arm = |this: &mut Self, arm: Option<ExprId>| {
                    let value = arm.map(|it| this.eval(it)).unwrap_or_default();
                    if let Some(Detail::Typed(declared)) = function.detail(id) {
                        this.converted(value, declared)
                    } else {
                        value
                    }
                };
                let value = arm(self, Some(*then));
                let taken = (std::mem::replace(&mut self.state, failed), value);
                let value = arm(self, *otherwise);
                let value = self.join(value, taken);
                if function.detail(id).is_none() { self.of_open_type(value) } else { value }
            }
            Kind::Loop(details) => self.repeat(id, details),
            Kind::Match(details) => self.match_arms(id, details),
            Kind::Switch(details) => self.switch(id, details),
            Kind::Case(index) => {
                self.receive(Sym::Unknown, |it| *it == Exit::Case(*index));
                self.frame
                    .switches
                    .last()
                    .copied()
                    .into_iter()
                    .for_each(|switch| self.fire(Point::Arm(switch, *index)));
                Sym::Unknown
            }
            Kind::Presence { form, subject, present, absent } => {
                self.presence(id, *form, *subject, [*present, *absent])
            }
            Kind::Try(details) => self.guarded(id, details),
            Kind::Labelled { label, body } => {
                let value = self.eval(*body);
                let value = self.receive(value, |it| matches!(it, Exit::Break(Some(it)) if it == label));
                self.of_open_type(value)
            }
            Kind::Label { label, .. } => self.receive(Sym::Unknown, |it| matches!(it, Exit::Goto(it) if it == label)),
            Kind::Jump { jump, value } => {
                let value =
                    value.map_or(if self.has_doubles() { Sym::Undefined } else { Sym::Null }, |it| self.eval(it));
                self.fire(Point::Leave(id));
                let exit = match jump {
                    Jump::Goto(to) if self.is_proving() && self.is_behind(to, id) => return self.give_up(),
                    Jump::Break(label) => Exit::Break(label.clone()),
                    Jump::Continue(label) => Exit::Continue(label.clone()),
                    Jump::Return => Exit::Return,
                    Jump::Goto(label) => Exit::Goto(label.clone()),
                    Jump::Throw | Jump::Halt => Exit::Throw,
                };
                let state = self.leave();
                self.exit(exit, state, value);
                Sym::Unknown
            }
            Kind::Maybe { body, repeats } if self.is_proving() => {
                self.maybe_throw();
                self.perhaps(id, *body, *repeats);
                Sym::Unknown
            }
            _ => Sym::Unknown,
        }
    }

    /// Whether a label comes before a jump, which makes a loop that is no [`Kind::Loop`].
    fn is_behind(&self, wanted: &str, jump: ExprId) -> bool {
        let mut earlier = self.frame.function.exprs().take(jump.index());
        earlier.any(|it| matches!(&it.1.kind, Kind::Label { label, .. } if **label == *wanted))
    }

    /// Where arms of different types are promoted to one, and nothing says which.
    fn of_open_type(&self, value: Sym) -> Sym {
        if self.promotes() && self.is_proving() { Sym::Unknown } else { value }
    }

    /// Goes on where a test is true, and gives the state where it is false.
    pub(super) fn test(&mut self, id: ExprId) -> State {
        self.weigh_twins(Opening::Test(id));
        let [when_false, when_true] = self.operand(id, false);
        self.state = when_true.0;
        when_false.0
    }

    /// The ways on which a part of a decision is false and true, with its value. Control is left nowhere.
    /// `is_last` says that only the value of the last operand is wanted.
    fn operand(&mut self, id: ExprId, is_last: bool) -> [Way; 2] {
        let function = self.frame.function;
        match function[id].kind {
            Kind::Not(inner) => {
                let [when_false, when_true] = self.operand(inner, false);
                [(when_true.0, Sym::Bool(Term::FALSE)), (when_false.0, Sym::Bool(Term::TRUE))]
            }
            Kind::And(left, right) | Kind::Or(left, right) => {
                let (stops_on, mut ways) =
                    (usize::from(matches!(function[id].kind, Kind::Or(..))), self.operand(left, false));
                let settled = std::mem::replace(&mut ways[stops_on], (State::NOWHERE, Sym::Unknown));
                self.state = std::mem::replace(&mut ways[1 - stops_on].0, State::NOWHERE);
                let mut ways = self.operand(right, is_last);
                let (state, value) = std::mem::replace(&mut ways[stops_on], (State::NOWHERE, Sym::Unknown));
                self.state = state;
                let value = self.join(value, settled);
                ways[stops_on] = (self.leave(), value);
                ways
            }
            _ => {
                let value = self.eval(id);
                if is_last && !function.is_predicate(id) {
                    return [(State::NOWHERE, Sym::Unknown), (self.leave(), value)];
                }
                self.site = id;
                let truth = match &function[id].kind {
                    _ if !self.is_alive() => Term::FALSE,
                    Kind::Literal(literal) => Term::of(literal.is_truthy()),
                    _ => self.truth(&value).unwrap_or_else(|| self.guess(function[id].span)),
                };
                if self.frame.program.module.semantics.truth_may_throw && !value.is_whole() {
                    self.maybe_throw();
                }
                let failed = self.split(truth);
                self.fire(Point::Condition(id, true));
                let held = std::mem::replace(&mut self.state, failed);
                self.fire(Point::Condition(id, false));
                [(self.leave(), value.clone()), (held, value)]
            }
        }
    }

    /// Evaluates something whose truth is asked for, without branching on it.
    pub(super) fn eval_claim(&mut self, id: ExprId) -> Sym {
        if matches!(self.frame.function[id].kind, Kind::And(..) | Kind::Or(..)) {
            self.decided(id, false)
        } else {
            self.eval(id)
        }
    }

    pub(super) fn logic_as_value(&mut self, id: ExprId) -> Sym {
        let Kind::Not(inner) = self.frame.function[id].kind else {
            return self.decided(id, self.frame.program.module.semantics.logic_yields_operand);
        };
        match self.eval_claim(inner) {
            Sym::Bool(term) => Sym::Bool(self.terms.not(term)),
            // There, it also turns the bits of an integer.
            _ if self.rules.numbers == Numbers::Checked => Sym::Unknown,
            value => self.truth(&value).map_or(Sym::Unknown, |it| Sym::Bool(self.terms.not(it))),
        }
    }

    fn decided(&mut self, id: ExprId, yields_operand: bool) -> Sym {
        let [mut when_false, mut when_true] = self.operand(id, yields_operand);
        if !yields_operand {
            (when_false.1, when_true.1) = (Sym::Bool(Term::FALSE), Sym::Bool(Term::TRUE));
        }
        self.state = when_false.0;
        self.join(when_false.1, when_true)
    }

    /// `a < b < c`. Each comparison leaves its right operand as the subject.
    pub(super) fn chain(&mut self, left: ExprId, right: ExprId) -> Sym {
        let (function, first) = (self.frame.function, self.eval(left));
        let goes_on = self.truth(&first).unwrap_or_else(|| self.guess(function[left].span));
        let stopped = (self.split(goes_on), first);
        let value = self.eval(if let Kind::Maybe { body, .. } = function[right].kind { body } else { right });
        self.join(value, stopped)
    }

    fn presence(
        &mut self,
        id: ExprId,
        form: PresenceForm,
        subject: ExprId,
        [present, absent]: [Option<ExprId>; 2],
    ) -> Sym {
        let value = self.eval(subject);
        self.site = id;
        let (is_there, inner) = match (present, &value) {
            (Some(pattern), _) if form == PresenceForm::LetElse => (self.matches(pattern, &value), Sym::Unknown),
            (_, Sym::Null | Sym::Undefined) => (Some(Term::FALSE), Sym::Unknown),
            (_, Sym::Optional(is_absent, inner)) => (Some(self.terms.not(*is_absent)), (**inner).clone()),
            (_, Sym::Unknown) => (None, Sym::Unknown),
            _ => (Some(Term::TRUE), value.clone()),
        };
        let is_there = is_there.unwrap_or_else(|| self.guess(self.frame.function[subject].span));
        let missing = self.split(is_there);
        self.frame.subject = inner.clone();
        self.fire(Point::Arm(id, 0));
        let value = present.filter(|_| form != PresenceForm::LetElse).map_or(inner, |it| self.eval(it));
        let taken = (std::mem::replace(&mut self.state, missing), value);
        self.frame.subject = Sym::Unknown;
        self.fire(Point::Arm(id, 1));
        let value = absent.map_or(Sym::Undefined, |it| self.eval(it));
        self.join(value, taken)
    }

    /// Goes on where an arm is chosen, and gives the state where it isn't.
    fn choose_arm(&mut self, matches: Option<Term>, label: Span) -> State {
        let matches = matches.unwrap_or_else(|| if self.is_alive() { self.guess(label) } else { Term::FALSE });
        self.split(matches)
    }

    fn match_arms(&mut self, id: ExprId, details: &Match) -> Sym {
        let (subject, mut ends) = (self.eval(details.subject), Vec::new());
        self.maybe_throw();
        for (arm, index) in details.arms.iter().zip(0..) {
            self.site = arm.pattern;
            let matches = self.matches(arm.pattern, &subject);
            let is_the_rest = details.exhaustive && index as usize + 1 == details.arms.len() && !self.is_proving();
            let unmatched = self.choose_arm(if is_the_rest { Some(Term::TRUE) } else { matches }, arm.label);
            let refused = arm.guard.map_or(State::NOWHERE, |guard| self.test(guard));
            self.fire(Point::Arm(id, index));
            let value = self.eval(arm.body);
            ends.push((std::mem::replace(&mut self.state, unmatched), value));
            self.rejoin(refused);
        }
        if details.exhaustive {
            self.leave();
        }
        self.fire(Point::Arm(id, details.arms.len() as u32));
        ends.into_iter().fold(Sym::Unknown, |value, end| self.join(value, end))
    }

    fn switch(&mut self, id: ExprId, details: &Switch) -> Sym {
        let subject = self.eval(details.subject);
        self.maybe_throw();
        let text = self.frame.program.text;
        let is_default =
            |case: &glasstest_model::Case| case.label.text(text).contains("default") || case.values.is_empty();
        let earlier = std::mem::take(&mut self.frame.exits);
        for (case, index) in details.cases.iter().zip(0..) {
            for &label in &case.values {
                let (value, operator) = (
                    self.eval(label),
                    if self.has_doubles() { BinaryOperator::Identical } else { BinaryOperator::Equal },
                );
                let matches = match (&subject, &value) {
                    (Sym::Sequence(a, _), Sym::Sequence(b, _)) if a.is_text && b.is_text => self.same_items(a, b),
                    _ => {
                        if let Sym::Bool(term) = self.binary(operator, subject.clone(), value) {
                            Some(term)
                        } else {
                            None
                        }
                    }
                };
                let unmatched = self.choose_arm(matches, case.label);
                let chosen = std::mem::replace(&mut self.state, unmatched);
                self.exit(Exit::Case(index), chosen, Sym::Unknown);
            }
        }
        // The rest go to the default. Where patterns or macros hide which case that is, they may go to any.
        let mut others: Vec<u32> = (0..).zip(&details.cases).filter(|it| is_default(it.1)).map(|it| it.0).collect();
        if others.is_empty() && details.exhaustive {
            others.extend(0..details.cases.len() as u32);
        }
        for &index in others.iter().filter(|_| details.exhaustive) {
            let unmatched = self
                .choose_arm((Some(&index) == others.last()).then_some(Term::TRUE), details.cases[index as usize].label);
            let chosen = std::mem::replace(&mut self.state, unmatched);
            self.exit(Exit::Case(index), chosen, Sym::Unknown);
        }
        self.fire(Point::Arm(id, details.cases.len() as u32));
        let unmatched = self.leave();
        self.frame.switches.push(id);
        self.eval(details.body);
        self.frame.switches.pop();
        self.receive(Sym::Unknown, |it| *it == Exit::Break(None));
        self.rejoin(unmatched);
        // A case inside a loop, as in Duff's device.
        self.gave_up |= self.frame.exits.extract_if(.., |it| matches!(it.0, Exit::Case(_))).count() > 0;
        self.frame.exits.splice(..0, earlier);
        Sym::Unknown
    }

    fn guarded(&mut self, id: ExprId, details: &Try) -> Sym {
        let earlier = std::mem::take(&mut self.frame.exits);
        self.open_tries += 1;
        self.eval(details.body);
        let completed = self.leave();
        self.receive(Sym::Unknown, |it| *it == Exit::Throw);
        let mut ends = Vec::new();
        for (handler, index) in details.handlers.iter().zip(0..) {
            let uncaught = self.choose_arm(handler.catches_all.then_some(Term::TRUE), handler.label);
            handler.pattern.into_iter().for_each(|it| _ = self.bind(it, Sym::Unknown));
            self.fire(Point::Arm(id, index));
            self.eval(handler.body);
            // Several handlers can run for one group of exceptions.
            self.gave_up |= self.is_proving() && handler.label.text(self.frame.program.text).contains('*');
            ends.push(std::mem::replace(&mut self.state, uncaught));
        }
        let uncaught = std::mem::replace(&mut self.state, completed);
        self.exit(Exit::Throw, uncaught, Sym::Unknown);
        details.otherwise.into_iter().for_each(|it| _ = self.eval(it));
        ends.into_iter().for_each(|end| self.rejoin(end));
        self.open_tries -= 1;

        let (mut leaving, mut done) = (std::mem::replace(&mut self.frame.exits, earlier), self.leave());
        while let Some(exit) = leaving.first().map(|it| it.0.clone()) {
            let ways: Vec<_> = leaving.extract_if(.., |it| it.0 == exit).collect();
            let value = ways.into_iter().fold(Sym::Unknown, |value, it| self.join(value, it.1));
            if details.swallows && exit == Exit::Throw && self.is_proving() {
                let is_swallowed = self.either();
                let raised = self.split(is_swallowed);
                self.rejoin(done);
                done = std::mem::replace(&mut self.state, raised);
            }
            details.finally.into_iter().for_each(|it| _ = self.eval(it));
            let state = self.leave();
            self.exit(exit, state, value);
        }
        self.state = done;
        details.finally.into_iter().for_each(|it| _ = self.eval(it));
        Sym::Unknown
    }
}
