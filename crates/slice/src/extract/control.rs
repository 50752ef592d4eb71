//! Statements, branches, loops and jumps.

use glasstest_model::conventions::Words;
use glasstest_model::{ExprId, Jump, Kind, Loop, LoopHead, Match, PresenceForm, Span, Try, Type};

use super::{Extractor, Watching};
use crate::body::{Access, Part, PartId, Role, SetId, StepId, Strength, Value};
use crate::library::set_by_statement;
use crate::place::{Root, Selector};
use crate::program::RoutineId;
use crate::spelling::words;

/// A handler that names one of these catches whatever a program throws on purpose.
const GENERAL_EXCEPTIONS: [&str; 2] = ["Exception", "RuntimeException"];
const ITERATOR_TYPES: Words = Words("Iterator *Iter Peekable Chars CharIndices Lines");

impl<'p> Extractor<'p> {
    /// Code before the body proper works out the parameters' defaults.
    pub(super) fn function_body(&mut self, body: ExprId) {
        let parts = if let Kind::Block(parts) = self.kind(body) { parts.as_slice() } else { &[] };
        let defaults = parts
            .iter()
            .take_while(|&&it| matches!(self.kind(it), Kind::Maybe { .. }) && !self.routine.is_top_level())
            .count();
        if defaults == 0 {
            self.flow(body, false);
            return;
        }
        for &default in &parts[..defaults] {
            let value = self.value(default);
            let earlier = self
                .routine
                .parameters
                .iter()
                .filter(|&&it| self.function.variables[it].span.start < self.span(default).start);
            let takers: Vec<_> =
                earlier.rev().take(if self.routine.has_plain_parameters { 1 } else { usize::MAX }).collect();
            takers.into_iter().for_each(|&it| _ = self.bind(self.id, it, value, Strength::Weak, None));
        }
        parts[defaults..].iter().for_each(|&it| _ = self.flow(it, false));
    }

    /// Gives nothing unless the value `is_wanted`.
    pub(super) fn flow(&mut self, expr: ExprId, is_wanted: bool) -> Value {
        let mut result = Confluence { expr, is_wanted, objects: None, is_used: false };
        match self.kind(expr) {
            Kind::Statement { body, .. } => return self.statement(expr, *body, is_wanted),
            // What a macro writes after its first statement belongs to that statement.
            Kind::Clause(body) if self.calls().has_pointers => {
                let owner =
                    self.body.parts.iter().rposition(|it| it.expr.is_some() && it.span.contains(self.span(expr).start));
                let outer = self.part;
                self.part = owner.map_or(outer, PartId::new);
                let value = self.flow(*body, is_wanted);
                self.part = outer;
                return value;
            }
            Kind::Clause(body) | Kind::WithoutRegisters { body, .. } => return self.flow(*body, is_wanted),
            Kind::Block(parts) => {
                let (outer, mut last) = (self.subject, Value::default());
                for (index, &part) in parts.iter().enumerate() {
                    let is_statement =
                        matches!(self.kind(part), Kind::Statement { .. } | Kind::Block(_) | Kind::Try(_));
                    last = self.flow(part, is_wanted && index + 1 == parts.len() || !is_statement);
                    self.subject = if last.step.is_some() { last } else { self.subject };
                }
                self.subject = outer;
                return last;
            }
            Kind::Not(_) | Kind::And(..) | Kind::Or(..) => self.test(expr, &mut result),
            Kind::Truth(test) => {
                result.is_wanted = true;
                self.test(*test, &mut result);
                let value = self.conclude(result);
                self.may_fail(expr, value.step);
                return Value { objects: None, ..value };
            }
            Kind::If { test, then, otherwise } => {
                self.decide(*test);
                [*then].into_iter().chain(*otherwise).for_each(|it| self.arm(it, &mut result));
            }
            Kind::Maybe { body, .. } => self.arm(*body, &mut result),
            Kind::Loop(details) => self.leavable(&details.labels, &mut result, |this, _| this.repeat(expr, details)),
            Kind::Labelled { label, body } => {
                self.leavable(std::slice::from_ref(label), &mut result, |this, it| this.arm(*body, it))
            }
            Kind::Match(details) => self.match_arms(details, &mut result),
            Kind::Switch(details) => {
                let values = details.cases.iter().flat_map(|it| &it.values);
                let values: Vec<_> = [&details.subject].into_iter().chain(values).map(|&it| self.value(it)).collect();
                let steps: Vec<_> = values.iter().map(|&it| self.operand(it)).collect();
                self.choose(self.span(details.subject), &steps);
                self.with_subject(values[0], |this| _ = this.flow(details.body, false));
            }
            Kind::Presence { form, subject, present, absent } => {
                self.presence(*form, *subject, [*present, *absent], &mut result)
            }
            Kind::Try(details) => self.guarded(details),
            Kind::Jump { jump, value } => self.jump(expr, jump, *value),
            _ => return self.value(expr),
        }
        self.conclude(result)
    }

    fn in_part<T>(&mut self, span: Span, expr: Option<ExprId>, extract: impl FnOnce(&mut Self) -> T) -> T {
        self.body.parts.push(Part { span, expr, parent: Some(self.part) });
        let outer = std::mem::replace(&mut self.part, PartId::new(self.body.parts.len() - 1));
        let extracted = extract(self);
        self.part = outer;
        extracted
    }

    fn statement(&mut self, expr: ExprId, body: ExprId, is_wanted: bool) -> Value {
        let Some(&start) = self.starts.get(&expr) else { return Value::default() };
        let (watch, span) = (self.context.watch, self.span(expr));
        let watched = watch.statements.get(&(self.id, Some(expr)));
        let watching = Watching {
            is_on: watch.everything || watched.is_some(),
            variable: watched.copied().flatten(),
            mentions: Vec::new(),
        };
        let outer = (std::mem::replace(&mut self.watching, watching), std::mem::take(&mut self.subject));
        let value = self.in_part(span, Some(expr), |this| {
            this.node = start;
            let beginning = this.step([], Access::None, Role::Plain);
            let taker = set_by_statement(this.context.names, this.id, span);
            let first = this.body.steps.len();
            let value = this.flow(body, is_wanted || taker.is_some());
            this.at(expr);
            let value = Value { step: value.step.or(is_wanted.then_some(beginning)), ..value };
            if let Some(symbol) = taker {
                let cells = this.shared_cells(&[symbol]);
                this.write(cells, value, Strength::Replacing);
                return Value::default();
            }
            this.observe_statement(start, first);
            value
        });
        (self.watching, self.subject) = outer;
        if is_wanted { value } else { Value::default() }
    }

    /// Reads the criterion's variable after a simple statement, and before any other that doesn't name it.
    fn observe_statement(&mut self, start: glasstest_model::graph::NodeId, first_step: usize) {
        let (Some(name), end) = (self.watching.variable, self.node) else { return };
        let mentions = std::mem::take(&mut self.watching.mentions);
        if mentions.is_empty() {
            let goes_on = self.is_simple_statement() || first_step == self.body.steps.len();
            self.node = if goes_on { end } else { start };
            self.observe_by_name(name, self.body.parts[self.part.index()].span);
            self.node = end;
        } else if self.is_simple_statement() {
            mentions.into_iter().for_each(|it| self.observe(it));
        }
    }

    fn with_subject(&mut self, subject: Value, extract: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.subject, subject);
        extract(self);
        self.subject = outer;
    }

    /// Evaluates one of the ways to a result.
    fn arm(&mut self, arm: ExprId, result: &mut Confluence) {
        let value = self.flow(arm, result.is_wanted);
        self.at(arm);
        self.contribute(value, result);
    }

    /// Each way writes a hidden variable, so that the result depends on which way was taken.
    fn contribute(&mut self, value: Value, result: &mut Confluence) {
        if result.is_wanted {
            let cell = Value { step: None, objects: Some(self.one(result.root())) };
            self.write(cell, Value { objects: None, ..value }, Strength::Replacing);
            (result.objects, result.is_used) = (self.either([result.objects, value.objects]), true);
        }
    }

    fn conclude(&mut self, result: Confluence) -> Value {
        if !result.is_used {
            return Value::default();
        }
        self.at(result.expr);
        let cell = self.one(result.root());
        Value { step: Some(self.step([], Access::Read(cell), Role::Plain)), objects: result.objects }
    }

    fn decide(&mut self, test: ExprId) {
        self.test(test, &mut Confluence { expr: test, is_wanted: false, objects: None, is_used: false });
    }

    fn test(&mut self, test: ExprId, result: &mut Confluence) {
        match *self.kind(test) {
            Kind::Not(operand) => {
                let objects = result.objects;
                self.test(operand, result);
                result.objects = objects;
            }
            Kind::And(left, right) | Kind::Or(left, right) => {
                [left, right].into_iter().for_each(|it| self.test(it, result))
            }
            _ if self.ends[test.index()].is_none() => {}
            _ => {
                let value = self.value(test);
                self.at(test);
                let semantics = self.context.names.program.files[self.routine.file].module.semantics;
                let step = if semantics.truth_may_throw { self.inspect(value) } else { value.step };
                self.step([step], Access::None, Role::Decides);
                self.contribute(Value { step, ..value }, result);
            }
        }
    }

    /// Makes the choices among the arms of a subject depend on these steps.
    fn choose(&mut self, subject: Span, steps: &[Option<StepId>]) {
        let outer = self.node;
        for node in self.choices.get(&subject).cloned().unwrap_or_default() {
            self.node = node;
            self.step(steps.iter().copied(), Access::None, Role::Decides);
        }
        self.node = outer;
    }

    fn leavable(
        &mut self,
        labels: &'p [glasstest_model::Name],
        result: &mut Confluence,
        extract: impl FnOnce(&mut Self, &mut Confluence),
    ) {
        self.targets.push((labels, result.expr, None));
        extract(self, result);
        let given = self.targets.pop().and_then(|it| it.2);
        (result.objects, result.is_used) = (self.either([result.objects, given]), result.is_wanted);
    }

    fn repeat(&mut self, expr: ExprId, details: &'p Loop) {
        if let Some(found) = self.body.graph.loops.iter().find(|it| it.expr == expr) {
            let outer = std::mem::replace(&mut self.node, glasstest_model::graph::NodeId(found.nodes.start));
            self.step([], Access::None, Role::Decides);
            self.node = outer;
        }
        match details.head {
            LoopHead::While { test, step } => {
                test.into_iter().for_each(|it| self.decide(it));
                [details.body].into_iter().chain(step).for_each(|it| _ = self.flow(it, false));
            }
            LoopHead::DoWhile { test } => {
                self.flow(details.body, false);
                self.decide(test);
            }
            LoopHead::Each { iterable, target } => {
                let all = self.value(iterable);
                self.node =
                    self.choices.get(&self.span(iterable)).and_then(|it| it.last().copied()).unwrap_or(self.node);
                let step = self.inspect(all);
                self.step([step], Access::None, Role::Decides);
                let item = Value { step, objects: self.elements(all.objects) };
                self.at(target);
                if self.is_lent(iterable) {
                    self.change(all.objects, None, Value { step, objects: None });
                }
                self.advance(iterable, all, step);
                self.assign(target, item, Strength::Replacing);
                self.flow(details.body, false);
            }
        }
        details.otherwise.into_iter().for_each(|it| _ = self.flow(it, false));
    }

    /// Whether a loop is given the right to change what it goes through, as by `&mut it`.
    fn is_lent(&self, iterable: ExprId) -> bool {
        let is_reference = |it: (RoutineId, usize)| {
            let declared = &self.context.names.program[it.0].function.variables[it.1].declared_type;
            let is_iterator = |word: &str| word.len() == 1 || ITERATOR_TYPES.has(word);
            matches!(declared, Type::Pointer(to) if matches!(&**to, Type::Named(text) if words(text).take(2).any(is_iterator)))
        };
        let code = self.code(iterable);
        self.calls().has_pointers
            && (code.starts_with("&mut ")
                || code.contains(".by_ref()")
                || self.variable_of(iterable).is_some_and(is_reference))
    }

    fn match_arms(&mut self, details: &'p Match, result: &mut Confluence) {
        let subject = self.value(details.subject);
        // Patterns are evaluated in their arms, but what they compare with helps to choose.
        let mut steps = vec![self.inspect(subject)];
        for arm in &details.arms {
            self.in_part(arm.label, None, |this| {
                this.at(arm.pattern);
                let matched = this.assign(arm.pattern, subject, Strength::Replacing);
                let names_values =
                    this.kind(arm.pattern).children().iter().any(|&it| matches!(this.kind(it), Kind::Member { .. }));
                steps.extend(names_values.then_some(matched.step));
                arm.guard.into_iter().for_each(|it| this.decide(it));
                this.arm(arm.body, result);
            });
        }
        self.choose(self.span(details.subject), &steps);
    }

    fn presence(&mut self, form: PresenceForm, subject: ExprId, arms: [Option<ExprId>; 2], result: &mut Confluence) {
        let value = self.value(subject);
        let step = if self.calls().has_pointers { self.inspect(value) } else { value.step };
        self.choose(self.span(subject), &[step]);
        let inner = self.elements(value.objects.filter(|_| form == PresenceForm::Propagate));
        let kept = self.either([value.objects.filter(|_| form != PresenceForm::OptionalChain), inner]);
        self.contribute(Value { step, objects: kept }, result);
        self.with_subject(value, |this| {
            for (index, arm) in arms.into_iter().enumerate() {
                match arm {
                    Some(pattern) if form == PresenceForm::LetElse && index == 0 => {
                        _ = this.assign(pattern, value, Strength::Replacing)
                    }
                    Some(arm) => this.arm(arm, result),
                    None => {}
                }
            }
        });
    }

    fn guarded(&mut self, details: &'p Try) {
        self.guards.push(details);
        self.flow(details.body, false);
        self.guards.pop();
        details.otherwise.into_iter().for_each(|it| _ = self.flow(it, false));
        for handler in &details.handlers {
            self.in_part(handler.label, None, |this| {
                if let Some(pattern) = handler.pattern {
                    this.at(pattern);
                    this.assign(pattern, Value::default(), Strength::Replacing);
                }
                this.flow(handler.body, false);
            });
        }
        details.finally.into_iter().for_each(|it| _ = self.flow(it, false));
    }

    /// The words in the heads of the handlers that an exception from here would meet.
    pub(super) fn handled(&self) -> impl Iterator<Item = &'p str> {
        self.guards.iter().flat_map(|it| &it.handlers).flat_map(|it| words(it.label.text(self.routine.text)))
    }

    /// Whether an exception of some class can leave the function from here.
    pub(super) fn escapes(&self) -> bool {
        !self.guards.iter().flat_map(|it| &it.handlers).any(|it| it.catches_all)
            && !self.handled().any(|it| GENERAL_EXCEPTIONS.contains(&it))
    }

    /// Throws an exception of this class, or with none one that no handler is known to take.
    pub(super) fn raises(&mut self, class: Option<&str>, can_be_caught: bool) -> Role {
        let escapes = !can_be_caught || self.escapes() && self.handled().all(|it| Some(it) != class);
        self.body.raised.extend(escapes.then(|| class.map_or(Selector::ANY, Selector::named)));
        Role::Raises { escapes }
    }

    fn jump(&mut self, expr: ExprId, jump: &'p Jump, given: Option<ExprId>) {
        let value = given.map(|it| self.value(it)).unwrap_or_default();
        self.at(expr);
        self.show(value);
        match jump {
            Jump::Return => {
                let cell = Value { step: None, objects: Some(self.one(Root::Result)) };
                let is_scalar = matches!(
                    self.function.returns,
                    glasstest_model::Type::Integer { .. }
                        | glasstest_model::Type::Bool
                        | glasstest_model::Type::Float { .. }
                );
                if given.is_some() {
                    self.write(cell, Value { objects: value.objects.filter(|_| !is_scalar), ..value }, Strength::Weak);
                }
            }
            Jump::Throw | Jump::Halt => {
                let class = given
                    .and_then(|it| words(self.code(it)).find(|it| *it != "new"))
                    .filter(|it| it.starts_with(char::is_uppercase));
                let (step, role) = (self.inspect(value), self.raises(class, *jump == Jump::Throw));
                self.step([step], Access::None, role);
            }
            Jump::Break(label) if given.is_some() => {
                let is_left = |it: &(&[glasstest_model::Name], ExprId, Option<SetId>)| match label {
                    Some(label) => it.0.contains(label),
                    None => matches!(self.kind(it.1), Kind::Loop(_)),
                };
                if let Some(index) = self.targets.iter().rposition(is_left) {
                    let (_, left, objects) = self.targets[index];
                    let mut result = Confluence { expr: left, is_wanted: true, objects, is_used: true };
                    self.contribute(value, &mut result);
                    self.targets[index].2 = result.objects;
                }
            }
            _ => {}
        }
        self.step([], Access::None, Role::Decides);
    }
}

/// The value of an expression that has several ways to one.
struct Confluence {
    expr: ExprId,
    is_wanted: bool,
    objects: Option<SetId>,
    is_used: bool,
}

impl Confluence {
    fn root(&self) -> Root {
        Root::Made(self.expr.0)
    }
}
