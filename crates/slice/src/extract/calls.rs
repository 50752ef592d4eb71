//! Calls: of the project's functions, of its constructors, and of libraries.

use glasstest_model::{ExprId, Kind};

use super::Extractor;
use crate::aliases::distinct;
use crate::body::{Access, Invocation, Manner, Role, Set, SetId, StepId, Strength, Value};
use crate::callees::Callees;
use crate::dispatchers::{MOST_TARGETS, Targets};
use crate::library::{Effect, is_library_namespace, loaded_module};
use crate::methods::{Alike, SLOTS, group, keywords};
use crate::names::{Meaning, Thing};
use crate::place::{Place, Root, Selector};
use crate::program::{ClassRef, Routine, RoutineId};
use crate::spelling::{first_word, label_before};

/// The field of an object that stands for what its implicit methods give.
const BEHAVIOUR: &str = "<behaviour>";

/// A call whose callee and arguments have been evaluated.
#[derive(Clone, Copy)]
struct Call<'c> {
    expr: ExprId,
    /// What picks the callee.
    choice: Option<StepId>,
    receiver: Option<Value>,
    /// Whether the callee is reached through its class, so that any receiver is the first argument.
    is_unbound: bool,
    /// Whether other arguments may be put before these.
    may_shift: bool,
    arguments: &'c [Value],
    made: Place,
}

impl<'p> Extractor<'p> {
    pub(super) fn call(&mut self, expr: ExprId, callee: ExprId, arguments: &'p [ExprId], made: Place) -> Value {
        let names = self.context.names;
        let Some(callees) = self.context.flow.callees(self.id, expr) else {
            self.at(expr);
            let file = loaded_module(names, self.id, expr).and_then(|it| names.modules.all[it].file);
            return self.read_shared(&Vec::from_iter(file.map(|it| names.exports(it))));
        };
        let (choice, receiver, is_unbound) = self.callee(callee, callees);
        let arguments = self.in_turn(arguments);
        self.at(expr);
        arguments.iter().chain(&receiver).for_each(|&it| self.show(it));
        let may_shift = callees.is_curried || self.code(expr).ends_with('`');
        let mut call = Call { expr, choice, receiver, is_unbound, may_shift, arguments: &arguments, made };

        let mut results = Vec::new();
        let ways = callees.count_of_functions() + callees.classes.len() + usize::from(callees.library.is_some());
        let manner = if ways == 1 { Manner::Sure } else { Manner::Possible };
        let called_back = self.call_back(&call, callees);
        if let Some(effect) = callees.library {
            results.push(self.call_library(&call, effect, called_back));
        }
        let is_new = glasstest_model::Span::new(self.span(expr).start, self.span(callee).start)
            .text(self.routine.text)
            .starts_with("new");
        if is_new || !callees.classes.is_empty() {
            let mut object = Value { step: choice, objects: Some(self.one(made)) };
            // It has the fields of the object that makes it as well as its own.
            if callees.classes.iter().any(|&it| names.program.is_inner(it)) {
                let outer = receiver.unwrap_or_else(|| self.receiver());
                object = self.merge(&[object, outer]);
            }
            (call.receiver, call.is_unbound) = (Some(object), false);
            results.push(object);
            match &callees.classes[..] {
                many if many.len() > MOST_TARGETS => results.push(self.construct_any(&call, many)),
                few => results.extend(few.iter().map(|&it| self.construct(&call, it, manner))),
            }
            let contents = self.outcome(&results).step;
            if callees.classes.iter().any(|&it| names.program.forwards(it)) {
                results.extend(arguments.iter().map(|&it| Value { step: None, ..it }));
            }
            self.call_implicit_methods(&callees.classes, Vec::new(), made, contents);
        }
        results.push(self.invoke_all(&call, &callees.functions, manner));
        if let Some(namesakes) = &callees.namesakes {
            results.push(self.invoke_groups(&call, &namesakes.groups[usize::from(call.is_unbound)], manner));
        }
        if let Some(class) = self.routine.class.filter(|_| self.code(callee) == "super") {
            self.initialise(&call, class, Manner::Possible);
        }
        let gives_what_it_calls_gives = callees.library.is_none() || callees.calls_the_pool && callees.is_by_value;
        results.push(if gives_what_it_calls_gives { called_back } else { Value::default() });
        self.outcome(&results)
    }

    /// Gives what picks the callee, its receiver, and whether it is unbound.
    fn callee(&mut self, callee: ExprId, callees: &Callees) -> (Option<StepId>, Option<Value>, bool) {
        let names = self.context.names;
        match self.kind(callee) {
            Kind::Member { object, name } => {
                let is_super = self.code(*object).starts_with("super(");
                let whole = if is_super { self.receiver() } else { self.value(*object) };
                self.at(callee);
                let stored = callees.is_by_value.then(|| {
                    let cells = self.member_cells(*object, whole, name);
                    let (own, inherited) = (self.read(cells), self.read_attributes(name));
                    self.join([own.step, inherited.step])
                });
                let things = self.context.flow.things(self.id, *object);
                let is_class = things.iter().any(|it| matches!(it, Thing::Class(_)));
                let is_namespace = is_class
                    || things.iter().any(|it| matches!(it, Thing::Module(_)))
                    || is_library_namespace(names, self.id, *object);
                // A static method may name its class as the receiver.
                let is_given = !is_namespace || is_class && callees.library.is_none() && !self.calls().shares_names;
                (stored.flatten().or(whole.step), is_given.then_some(whole), is_class)
            }
            Kind::Name(name) => match names.resolve(self.id, name, self.span(callee), true) {
                Meaning::MethodOf(_) | Meaning::Receiver => (None, Some(self.receiver()), false),
                Meaning::Symbols(symbols) => {
                    self.at(callee);
                    (self.read_shared(&symbols).step, None, self.calls().shares_names)
                }
                _ => (None, None, false),
            },
            _ => {
                let value = self.value(callee);
                let is_bound = callees.calls_the_pool
                    || callees.is_curried
                    || callees.library == Some(Effect::Unknown) && self.calls().has_keyword_arguments
                    || callees.functions.iter().any(|&it| names.program[it].class.is_some());
                (value.step, is_bound.then_some(value), self.calls().has_pointers)
            }
        }
    }

    /// Runs a class's own initialisers of fields.
    fn initialise(&mut self, call: &Call, class: ClassRef, manner: Manner) {
        for method in self.context.names.program.initialisers(class) {
            self.invoke_all(&Call { arguments: &[], ..*call }, &[method], manner);
        }
    }

    fn construct(&mut self, call: &Call, class: ClassRef, manner: Manner) -> Value {
        let program = self.context.names.program;
        for &base in program.ancestry(class).iter().rev() {
            self.initialise(call, base, manner);
            let implied: Vec<_> = program.implied_constructors(base).filter(|_| base != class).collect();
            self.invoke_all(&Call { arguments: &[], ..*call }, &implied, Manner::Possible);
        }
        let (constructors, take_the_arguments) = self.constructors(call, class);
        self.invoke_all(call, &constructors, if constructors.len() == 1 { manner } else { Manner::Possible });
        if take_the_arguments { Value::default() } else { self.wrap_arguments(call) }
    }

    /// The same for one of many classes. What they run before their constructors may run in any order.
    fn construct_any(&mut self, call: &Call, classes: &[ClassRef]) -> Value {
        let program = self.context.names.program;
        let (mut first, mut constructors, mut take_the_arguments) = (Vec::new(), Vec::new(), true);
        for &class in classes {
            first.extend(program.ancestry(class).iter().flat_map(|&it| program.initialisers(it)));
            first.extend(program.ancestry(class)[1..].iter().flat_map(|&it| program.implied_constructors(it)));
            let own = self.constructors(call, class);
            constructors.extend(own.0);
            take_the_arguments &= own.1;
        }
        self.invoke_all(&Call { arguments: &[], ..*call }, &distinct(first), Manner::Callback);
        self.invoke_all(call, &distinct(constructors), Manner::Possible);
        if take_the_arguments { Value::default() } else { self.wrap_arguments(call) }
    }

    /// Those that fit the call, and whether one of them is what takes its arguments.
    fn constructors(&self, call: &Call, class: ClassRef) -> (Vec<RoutineId>, bool) {
        let program = self.context.names.program;
        let mut constructors = program.constructors(class).to_vec();
        crate::methods::keep_fitting(program, call.arguments.len(), &mut constructors);
        let takes_all = |it: &Routine| !it.has_plain_parameters || it.parameters.len() >= call.arguments.len();
        let takes_them = constructors.iter().any(|&it| takes_all(&program[it]) && !program[it].is_compact());
        (constructors, takes_them)
    }

    /// With no constructor to take them, the arguments become fields.
    fn wrap_arguments(&mut self, call: &Call) -> Value {
        self.call_library(&Call { receiver: None, ..*call }, Effect::Wraps, Value::default())
    }

    fn invoke_all(&mut self, call: &Call, functions: &[RoutineId], manner: Manner) -> Value {
        let program = self.context.names.program;
        let Kind::Call { arguments, .. } = self.kind(call.expr) else { return Value::default() };
        let keywords = keywords(program, self.id, &arguments[..call.arguments.len()]);
        self.invoke_groups(call, &group(program, functions, &keywords, call.is_unbound), manner)
    }

    /// Makes one invocation of each.
    fn invoke_groups(&mut self, call: &Call, groups: &[Alike], manner: Manner) -> Value {
        let mut results = Vec::new();
        for Alike { slots: positions, targets } in groups {
            let mut slots = vec![call.receiver.unwrap_or_default()];
            let Kind::Call { arguments, .. } = self.kind(call.expr) else { continue };
            for ((&slot, &value), &argument) in positions.iter().zip(call.arguments).zip(arguments) {
                // What is spread may land in any slot from its own on, and a keyword in any at all.
                let before = glasstest_model::Span::new(0, self.span(argument).start).text(self.routine.text);
                let is_spread = matches!(self.kind(argument), Kind::Opaque(_))
                    && (self.code(argument).starts_with('*') || before.ends_with("..."));
                let (last, value) = match is_spread {
                    true => (SLOTS - 1, Value { objects: self.elements(value.objects), ..value }),
                    false => (if call.may_shift { SLOTS - 1 } else { slot }, value),
                };
                slots.resize(slots.len().max(last + 1), Value::default());
                for slot in &mut slots[if self.code(argument).starts_with("**") && is_spread { 1 } else { slot }..=last]
                {
                    *slot = self.merge(&[*slot, value]);
                }
            }
            results.push(self.invoke(targets.clone(), slots, call.choice, call.made, manner));
        }
        self.outcome(&results)
    }

    fn outcome(&mut self, results: &[Value]) -> Value {
        let first = self.body.steps.len();
        let result = self.merge(results);
        self.body.steps[first..].iter_mut().for_each(|it| it.role = Role::Outcome);
        result
    }

    fn invoke(
        &mut self,
        targets: Targets,
        slots: Vec<Value>,
        choice: Option<StepId>,
        made: Place,
        manner: Manner,
    ) -> Value {
        let (index, escapes) = (self.body.invocations.len(), self.escapes());
        let start = self.step([choice], Access::Invoke(index), Role::Plain);
        let roles = match manner {
            Manner::Implicit => [Role::Outcome; 3],
            _ => [Role::Outcome, Role::Raises { escapes }, Role::Fails { escapes }],
        };
        let [result, raise, failure] = roles.map(|role| self.step([Some(start)], Access::None, role));
        // That a call may fail by accident is no part of what its statement does.
        self.body.steps[failure.index()].part = None;
        let handled = self.handled().map(Selector::named).collect();
        self.body.invocations.push(Invocation { targets, slots, made, manner, handled, result, raise, failure });
        Value { step: Some(result), objects: Some(self.set(Set::Returned(index))) }
    }

    fn call_back(&mut self, call: &Call, callees: &Callees) -> Value {
        let pooled = callees.calls_the_pool.then(|| self.context.flow.pooled_targets.clone());
        let groups: Vec<Targets> =
            pooled.into_iter().chain([callees.callbacks[..].into()]).filter(|it| !it.is_empty()).collect();
        if groups.is_empty() {
            return Value::default();
        }
        // What is called may be a class.
        let made = callees.calls_the_pool.then(|| Value { step: None, objects: Some(self.one(call.made)) });
        let given: Vec<_> = call.arguments.iter().chain(&call.receiver).copied().chain(made).collect();
        let steps: Vec<_> = given.iter().map(|&it| self.inspect(it)).chain([call.choice]).collect();
        let (step, whole) =
            (self.step(steps, Access::None, Role::Plain), self.either(given.iter().map(|it| it.objects)));
        let parts = self.elements(whole);
        let value = Value { step: Some(step), objects: self.either([whole, parts]) };
        let made = Root::Made(call.expr.0).into();
        let invoke = |targets| self.invoke(targets, vec![value; SLOTS], Some(step), made, Manner::Callback);
        let results: Vec<_> = groups.into_iter().map(invoke).collect();
        let result = self.outcome(&results);
        // What one call gives may be given to the next.
        self.body.steps[step.index()].inputs.extend(result.step);
        result
    }

    /// What they give becomes a part of the object, for whatever looks at all of it.
    pub(super) fn call_implicit_methods(
        &mut self,
        classes: &[ClassRef],
        mut own: Vec<RoutineId>,
        made: Place,
        step: Option<StepId>,
    ) {
        own.extend(classes.iter().flat_map(|&it| self.context.names.program.implicit_methods(it)));
        let methods: Targets = distinct(own).into();
        if !methods.is_empty() {
            let object = Value { step, objects: Some(self.one(made)) };
            let behaviour = made.select(Selector::named(BEHAVIOUR));
            let result = self.invoke(methods, vec![object], None, behaviour, Manner::Implicit);
            // A field that is made up when it is asked for may have any name, and come from any other.
            let forwards = classes.iter().any(|&it| self.context.names.program.forwards(it));
            let cell = if forwards { made.select(Selector::ANY) } else { behaviour };
            let cell = Value { step: None, objects: Some(self.one(cell)) };
            self.store(cell.objects.filter(|_| forwards), object.objects);
            let step = self.write(cell, Value { objects: None, ..result }, Strength::Weak);
            self.body.steps[step.index()].role = Role::Outcome;
        }
    }

    /// Calls the getters of a field, or with a value its setters.
    pub(super) fn call_accessors(&mut self, expr: ExprId, name: &'p str, object: Value, given: Option<Value>) -> Value {
        let Some(targets) = self.context.names.program.accessors(name, given.is_some()) else {
            return Value::default();
        };
        self.invoke(
            targets.clone(),
            [object].into_iter().chain(given).collect(),
            object.step,
            Root::Made(expr.0).into(),
            Manner::Possible,
        )
    }

    fn call_library(&mut self, call: &Call, effect: Effect, called_back: Value) -> Value {
        let given: Vec<_> = call.receiver.iter().chain(call.arguments).copied().collect();
        let mut steps: Vec<_> = given.iter().map(|&it| self.inspect(it)).chain([call.choice]).collect();
        steps.push(self.inspect(called_back));
        let Kind::Call { callee, arguments: written } = self.kind(call.expr) else { return Value::default() };
        let is_method = call.receiver.is_some() && matches!(self.kind(*callee), Kind::Member { .. });
        let uses_outside = self.uses_outside(call.expr, effect, is_method);
        steps.extend(uses_outside.then(|| self.read_outside()));
        let role = match effect {
            Effect::Exits => self.raises(None, false),
            _ if self.calls().has_pointers => Role::Plain,
            _ => Role::Fails { escapes: self.escapes() },
        };
        let change = Value { step: Some(self.step(steps, Access::None, role)), objects: None };
        let library = &self.context.names.program.conventions.library;
        let fills = matches!(self.kind(*callee), Kind::Member { name, .. } if library.filling.has(name));
        let mut writes_a_file = false;
        for (&argument, value) in written.iter().zip(call.arguments) {
            // As in `print(x, file=out)` and `all.forEach(out::add)`.
            let keyword = label_before(self.routine.text, self.span(argument), '=');
            let is_output = keyword.is_some_and(|it| library.output_keywords.has(it));
            if is_output || fills || self.is_changing_method(argument) {
                let kept = self.either(given.iter().map(|it| it.objects.filter(|_| !is_output)));
                self.change(value.objects, kept, change);
            }
            writes_a_file |= is_output && !self.is_standard_stream(argument);
            self.advance(argument, *value, change.step);
        }
        if uses_outside {
            self.replace_outside(change.step);
        } else if writes_a_file {
            self.change_outside(change.step);
        }
        let made = Some(self.one(call.made));
        if matches!(effect, Effect::Computes | Effect::Exits) {
            let is_statement = self.body.parts[self.part.index()].span.start == self.span(call.expr).start;
            self.body.prints.extend(change.step.filter(|_| is_statement));
            return Value { objects: made, ..change };
        }
        let (all, arguments) =
            (self.either(given.iter().map(|it| it.objects)), self.either(call.arguments.iter().map(|it| it.objects)));
        let parts = self.elements(all);
        let parts = self.either([parts, called_back.objects]);
        self.put(made, Selector::ANY, parts);
        let objects = match effect {
            Effect::Copies | Effect::Wraps => {
                let is_collection = self
                    .context
                    .names
                    .program
                    .conventions
                    .library
                    .types
                    .has(first_word(self.code(call.expr).trim_start_matches("new ")));
                let holds_arguments = effect == Effect::Wraps && !is_collection || call.arguments.len() > 1;
                self.put(made, Selector::ANY, arguments.filter(|_| holds_arguments));
                let tuples = self.select(made.filter(|_| parts.is_some()), Selector::ANY);
                self.put(tuples, Selector::ANY, parts);
                // Going through it goes through the iterators that it is made from.
                let flow = self.context.flow;
                let is_wrapped = |it: ExprId| flow.is_iterator(self.id, it) && flow.is_iterator(self.id, call.expr);
                let wrapped = written.iter().zip(call.arguments).filter(|it| is_wrapped(*it.0));
                self.either(wrapped.map(|it| it.1.objects).chain([made]).collect::<Vec<_>>())
            }
            Effect::Changes => {
                let (target, rest) = given.split_first().map_or((None, &[][..]), |it| (it.0.objects, it.1));
                let kept = self.either(rest.iter().map(|it| it.objects));
                self.change(target, kept, change);
                let taken = self.elements(target);
                self.either([made, taken])
            }
            Effect::Unknown => {
                let reached = all.map(|it| self.set(Set::Reach(it)));
                let inner = self.select(reached, Selector::ANY);
                let everything = self.either([reached, inner]);
                self.change(everything, None, change);
                self.put(call.receiver.and_then(|it| it.objects), Selector::ANY, arguments);
                self.either([made, parts, arguments])
            }
            _ => self.either([made, parts, arguments]),
        };
        Value { objects, ..change }
    }

    /// Changes the objects in some way, which may make them hold `kept` or its items.
    pub(super) fn change(&mut self, objects: Option<SetId>, kept: Option<SetId>, cause: Value) {
        let (cells, items) = (self.select(objects, Selector::ANY), self.elements(kept));
        let value = Value { objects: self.either([kept, items]), ..cause };
        self.write(Value { step: None, objects: cells }, value, Strength::Weak);
    }
}
