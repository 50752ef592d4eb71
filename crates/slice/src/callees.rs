//! What each call may call.
//!
//! Functions, classes and modules flow as [`Thing`]s through variables, arguments, results and fields, whatever the order
//! of statements. A field is known by its name alone, and a list is no different from its items. Methods are found by
//! name, among the classes that the receiver may evidently have.

use glasstest_model::{ExprId, Jump, Kind, Literal, LoopHead, Span};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::library::{Effect, Library};
use crate::methods::Receivers;
use crate::names::{Meaning, Names, Symbol, Thing};
use crate::program::{ClassRef, RoutineId};
use crate::spelling::{first_word, is_keyed, key_of};

/// A value that may be more things than this may be anything.
const MOST_THINGS: usize = 48;

/// A symbol, a field, or the value of an expression.
type Vertex = u32;

#[derive(Default)]
pub struct Callees {
    /// Given the call's arguments.
    pub functions: Vec<RoutineId>,
    /// Made by the call.
    pub classes: Vec<ClassRef>,
    /// What the call does if it may be none of the project's.
    pub library: Option<Effect>,
    /// What the library may call with anything that it is given.
    pub callbacks: Vec<RoutineId>,
    /// Whether some function is a value that the callee gives, rather than a method of that name.
    pub is_by_value: bool,
}

struct Call<'p> {
    routine: RoutineId,
    expr: ExprId,
    name: &'p str,
    callee: Vertex,
    receiver: Option<Vertex>,
    arguments: Vec<Option<Vertex>>,
    result: Vertex,
    callees: Callees,
}

/// What follows when a vertex turns out to be some thing.
#[derive(Clone, Copy)]
enum Consequence<'p> {
    Flows(Vertex),
    Member(&'p str, Vertex),
    Element(Vertex),
    Called(usize),
}

pub struct Flow<'p> {
    names: &'p Names<'p>,
    things: Vec<SmallVec<[Thing; 1]>>,
    consequences: Vec<Vec<Consequence<'p>>>,
    pending: Vec<(Vertex, Thing)>,
    fields: FxHashMap<&'p str, Vertex>,
    /// By routine and expression.
    vertices: Vec<Vec<Option<Vertex>>>,
    calls: Vec<Call<'p>>,
    call_at: FxHashMap<(RoutineId, ExprId), usize>,
    edges: FxHashSet<(Vertex, Vertex)>,
}

impl<'p> Flow<'p> {
    pub fn of(names: &'p Names<'p>, library: &Library) -> Self {
        let (things, consequences) = (vec![SmallVec::new(); names.things.len()], vec![Vec::new(); names.things.len()]);
        let (pending, fields, vertices, calls, call_at, edges) = Default::default();
        let mut flow = Self { names, things, consequences, pending, fields, vertices, calls, call_at, edges };
        for (symbol, thing) in names.things.iter().enumerate() {
            thing.iter().for_each(|&thing| flow.give(symbol as Vertex, thing));
        }
        flow.declarations();
        for routine in names.program.routine_ids() {
            Walk::through(&mut flow, routine);
        }
        flow.settle();
        (0..flow.calls.len()).for_each(|it| flow.leave_to_library(it, library));
        flow.settle();
        (0..flow.calls.len()).for_each(|it| flow.conclude(it));
        flow
    }

    pub fn callees(&self, routine: RoutineId, call: ExprId) -> Option<&Callees> {
        self.call_at.get(&(routine, call)).map(|&it| &self.calls[it].callees)
    }

    pub fn things(&self, routine: RoutineId, expr: ExprId) -> &[Thing] {
        self.vertices[routine.index()][expr.index()].map_or(&[], |it| &self.things[it as usize])
    }

    /// A table of functions that no statement sets up holds those that it names.
    fn declarations(&mut self) {
        let names = self.names;
        for (index, file) in names.program.files.iter().enumerate() {
            for (declaration, symbol) in file.module.links.declarations.iter().zip(&names.declared[index]) {
                let words = crate::spelling::words(declaration.span.text(&file.source.text));
                for (from, to) in words.flat_map(|it| names.mentioned(index, it)).zip(symbol.iter().cycle()) {
                    self.link(Some(from.0), to.0);
                }
            }
        }
    }

    fn vertex(&mut self) -> Vertex {
        self.things.push(SmallVec::new());
        self.consequences.push(Vec::new());
        self.things.len() as Vertex - 1
    }

    fn field(&mut self, name: &'p str) -> Vertex {
        self.fields.get(name).copied().unwrap_or_else(|| {
            let vertex = self.vertex();
            self.fields.insert(name, vertex);
            vertex
        })
    }

    fn give(&mut self, vertex: Vertex, thing: Thing) {
        let known = &mut self.things[vertex as usize];
        if known.len() < MOST_THINGS && !known.contains(&thing) {
            known.push(thing);
            self.pending.push((vertex, thing));
        }
    }

    fn link(&mut self, from: Option<Vertex>, to: Vertex) {
        if let Some(from) = from.filter(|&from| from != to && self.edges.insert((from, to))) {
            self.consequences[from as usize].push(Consequence::Flows(to));
            self.things[from as usize].clone().into_iter().for_each(|thing| self.give(to, thing));
        }
    }

    fn either(&mut self, all: impl IntoIterator<Item = Option<Vertex>>) -> Option<Vertex> {
        let all: SmallVec<[Vertex; 4]> = all.into_iter().flatten().collect();
        if all.len() < 2 {
            return all.first().copied();
        }
        let joined = self.vertex();
        all.into_iter().for_each(|it| self.link(Some(it), joined));
        Some(joined)
    }

    /// Only before the first [`Self::settle`], when every thing is still pending.
    fn expect(&mut self, vertex: Option<Vertex>, consequence: Consequence<'p>) {
        vertex.into_iter().for_each(|it| self.consequences[it as usize].push(consequence));
    }

    fn settle(&mut self) {
        while let Some((vertex, thing)) = self.pending.pop() {
            for index in 0..self.consequences[vertex as usize].len() {
                match (self.consequences[vertex as usize][index], thing) {
                    (Consequence::Flows(to), _) => self.give(to, thing),
                    (Consequence::Member(name, to), _) => {
                        self.names.members(thing, name).into_iter().for_each(|it| self.link(Some(it.0), to));
                    }
                    (Consequence::Element(to), Thing::Members(members)) => self.link(Some(members), to),
                    (Consequence::Element(to), _) => self.give(to, thing),
                    (Consequence::Called(call), Thing::Function(function)) => self.pass(call, function),
                    (Consequence::Called(call), Thing::Class(class)) => {
                        self.names.program.constructors(class).into_iter().for_each(|it| self.pass(call, it));
                    }
                    (Consequence::Called(_), _) => {}
                }
            }
        }
    }

    fn pass(&mut self, call: usize, callee: RoutineId) {
        let (names, caller, expr) = (self.names, self.calls[call].routine, self.calls[call].expr);
        for (index, slot) in crate::methods::slots(names.program, caller, expr, callee, false).into_iter().enumerate() {
            let (routine, argument) = (&names.program[callee], self.calls[call].arguments[index]);
            let takes = |position: usize| !routine.has_plain_parameters || position + 1 == slot;
            for (_, &variable) in routine.parameters.iter().enumerate().filter(|it| takes(it.0)) {
                self.link(argument, names.variable(callee, variable).0);
            }
        }
        self.link(Some(names.result(callee).0), self.calls[call].result);
    }

    /// A library function may give back, or keep in its receiver, what it is given.
    fn leave_to_library(&mut self, index: usize, library: &Library) {
        let call = &self.calls[index];
        let things = &self.things[call.callee as usize];
        let is_known = things.iter().any(|it| matches!(it, Thing::Function(_) | Thing::Class(_)));
        let effect = library.effect(self.names, call.routine, call.expr);
        let is_in_namespace = call.receiver.is_some_and(|it| {
            self.things[it as usize]
                .iter()
                .any(|it| matches!(it, Thing::Module(_) | Thing::Class(_) | Thing::Members(_)))
        });
        let may_be_library = match (call.receiver.is_some() && !is_in_namespace, is_known) {
            _ if things.len() == MOST_THINGS => true,
            (true, _) if !call.callees.functions.is_empty() => {
                call.callees.library.is_some() && effect != Effect::Unknown
            }
            (true, true) => effect != Effect::Unknown,
            _ => !is_known && call.callees.functions.is_empty() && call.callees.classes.is_empty(),
        };
        let (receiver, arguments, result) = (call.receiver, call.arguments.clone(), call.result);
        self.calls[index].callees.library = may_be_library.then_some(effect);
        if may_be_library && effect != Effect::Computes {
            self.link(receiver, result);
            // What `map` and its like are given is called, not kept.
            let is_kept = |it: &Option<Vertex>| {
                let is_function = it.and_then(|it| self.names.things.get(it as usize)).is_some_and(Option::is_some);
                !is_function || effect != Effect::Copies && (effect != Effect::Picks || receiver.is_none())
            };
            for argument in arguments.into_iter().filter(is_kept).collect::<Vec<_>>() {
                self.link(argument, receiver.filter(|_| effect == Effect::Changes).unwrap_or(result));
            }
        }
    }

    fn functions_at(&self, vertex: Option<Vertex>) -> impl Iterator<Item = RoutineId> {
        let things = vertex.into_iter().flat_map(|it| &self.things[it as usize]);
        things.filter_map(|it| if let Thing::Function(function) = it { Some(*function) } else { None })
    }

    fn conclude(&mut self, index: usize) {
        let (program, mut callees) = (self.names.program, std::mem::take(&mut self.calls[index].callees));
        let call = &self.calls[index];
        let by_value: Vec<_> = self.functions_at(Some(call.callee)).collect();
        callees.is_by_value = !by_value.is_empty();
        callees.functions.extend(by_value);
        let things = self.things[call.callee as usize].iter();
        callees.classes.extend(things.filter_map(|it| if let Thing::Class(class) = it { Some(*class) } else { None }));
        crate::methods::keep_fitting(program, call.arguments.len(), &mut callees.functions);
        // A method of a function is a way to call it: `f.apply(x)`. That of an interface may have any name.
        let is_unknown = callees.library == Some(Effect::Unknown);
        if is_unknown || program.conventions.calls.shares_names && !program.conventions.calls.has_pointers {
            callees.callbacks.extend(self.functions_at(call.receiver.filter(|_| !call.name.is_empty())));
        }
        if callees.library.is_some() {
            callees.callbacks.extend(call.arguments.iter().flat_map(|&it| self.functions_at(it)));
        }
        for list in [&mut callees.functions, &mut callees.callbacks] {
            list.sort();
            list.dedup();
        }
        self.calls[index].callees = callees;
    }
}

/// Adds one function's expressions to the flow.
struct Walk<'w, 'p> {
    flow: &'w mut Flow<'p>,
    routine: RoutineId,
    receivers: Receivers<'p>,
    vertices: Vec<Option<Vertex>>,
    /// What a name that is bound with no assignment takes its value from.
    subject: Option<Vertex>,
}

impl<'w, 'p> Walk<'w, 'p> {
    fn through(flow: &'w mut Flow<'p>, id: RoutineId) {
        let (names, routine) = (flow.names, &flow.names.program[id]);
        if let Some((receives, class)) = routine.receives.filter(|it| it.is_class).zip(routine.class) {
            flow.give(names.variable(id, receives.variable).0, Thing::Class(class));
        }
        let vertices = vec![None; routine.function.exprs().len()];
        let mut walk = Walk { flow, routine: id, receivers: Receivers::of(names, id), vertices, subject: None };
        routine.function.body.into_iter().for_each(|body| _ = walk.value(body));
        walk.flow.vertices.push(walk.vertices);
    }

    fn kind(&self, expr: ExprId) -> &'p Kind {
        &self.flow.names.program[self.routine].function[expr].kind
    }

    fn span(&self, expr: ExprId) -> Span {
        self.flow.names.program[self.routine].function[expr].span
    }

    fn text(&self) -> &'p str {
        self.flow.names.program[self.routine].text
    }

    fn thing(&mut self, thing: Thing) -> Option<Vertex> {
        let vertex = self.flow.vertex();
        self.flow.give(vertex, thing);
        Some(vertex)
    }

    fn symbols(&mut self, symbols: impl IntoIterator<Item = Symbol>) -> Option<Vertex> {
        self.flow.either(symbols.into_iter().map(|it| Some(it.0)))
    }

    fn value(&mut self, expr: ExprId) -> Option<Vertex> {
        let vertex = self.evaluate(expr);
        self.vertices[expr.index()] = vertex;
        vertex
    }

    fn evaluate(&mut self, expr: ExprId) -> Option<Vertex> {
        let (names, id) = (self.flow.names, self.routine);
        let (program, file) = (names.program, names.program[id].file);
        match self.kind(expr) {
            Kind::Read(variable) => Some(names.variable(id, variable.index()).0),
            Kind::Captured { function, variable } => {
                Some(names.variable(program.routine_of(file, *function), variable.index()).0)
            }
            Kind::Function(function) => Some(names.function(program.routine_of(file, *function)).0),
            Kind::Name(name) => match names.resolve(id, name, self.span(expr), false) {
                Meaning::Symbols(symbols) => self.symbols(symbols),
                Meaning::FieldOfReceiver => Some(self.flow.field(name)),
                _ => crate::library::exports_named(program, name).then(|| names.exports(file).0),
            },
            Kind::Subject => self.subject,
            Kind::Bind(_) | Kind::Pattern(_) => self.assign(expr, self.subject),
            Kind::Member { object, name } => {
                let object = self.value(*object);
                let member = self.member(object, name);
                if !program.conventions.calls.shares_names || self.span(expr).text(self.text()).contains("::") {
                    let methods = self.receivers.methods(expr).0.into_iter().filter(|&it| !program[it].is_accessor);
                    methods.for_each(|it| self.flow.give(member, Thing::Function(it)));
                }
                Some(member)
            }
            Kind::Index { object, index } => {
                let object = self.value(*object);
                self.value(*index);
                let element = self.element(object);
                let Kind::Literal(Literal::Text(key)) = self.kind(*index) else { return element };
                let member = self.member(object, key);
                self.flow.either([element, Some(member)])
            }
            Kind::Call { callee, arguments } => self.call(expr, *callee, arguments),
            Kind::Assign { target, value, .. } | Kind::Matches { value, pattern: target } => {
                let value = self.value(*value);
                self.assign(*target, value)
            }
            Kind::Jump { jump: Jump::Return, value: Some(value) }
            | Kind::Unary { operator: glasstest_model::UnaryOperator::Yield, operand: value } => {
                let value = self.value(*value);
                self.flow.link(value, names.result(id).0);
                None
            }
            Kind::Loop(details) if let LoopHead::Each { iterable, target } = details.head => {
                let all = self.value(iterable);
                let item = self.element(all);
                self.assign(target, item);
                [details.body].into_iter().chain(details.otherwise).for_each(|it| _ = self.value(it));
                None
            }
            Kind::Opaque(parts) => self.opaque(expr, parts),
            Kind::Statement { body, .. } => self.statement(expr, *body),
            kind @ (Kind::Presence { .. } | Kind::Match(_)) => self.parts(&kind.children()),
            kind @ (Kind::Binary { .. } | Kind::Not(_) | Kind::Truth(_) | Kind::Range { .. } | Kind::Loop(_)) => {
                kind.children().into_iter().for_each(|it| _ = self.value(it));
                None
            }
            Kind::Block(parts) => parts.iter().map(|&it| self.value(it)).last()?,
            Kind::If { test, then, otherwise } => {
                self.value(*test);
                let arms = [self.value(*then), otherwise.and_then(|it| self.value(it))];
                self.flow.either(arms)
            }
            kind => {
                let values: Vec<_> = kind.children().into_iter().map(|it| self.value(it)).collect();
                self.flow.either(values)
            }
        }
    }

    fn statement(&mut self, statement: ExprId, body: ExprId) -> Option<Vertex> {
        let (names, span, value) = (self.flow.names, self.span(statement), self.value(body));
        if let Some(symbol) = crate::library::set_by_statement(names, self.routine, span) {
            self.flow.link(value, symbol.0);
            return None;
        }
        value
    }

    /// The first part is the subject of the others.
    fn parts(&mut self, parts: &[ExprId]) -> Option<Vertex> {
        let (outer, mut values) = (self.subject, Vec::new());
        for &part in parts {
            values.push(self.value(part));
            self.subject = values[0].or(outer);
        }
        self.subject = outer;
        self.flow.either(values)
    }

    fn opaque(&mut self, expr: ExprId, parts: &[ExprId]) -> Option<Vertex> {
        let (names, span, text) = (self.flow.names, self.span(expr), self.text());
        let (program, file) = (names.program, names.program[self.routine].file);
        if parts.is_empty()
            && let Some(import) = crate::library::import_at(program, file, span)
        {
            return self.symbols(names.imported(file, import));
        }
        let all = self.parts(parts);
        if let Some(class) = program.classes_at(file, span).next().filter(|&it| program[it].span == span) {
            return self.thing(Thing::Class(class));
        }
        if !program.conventions.calls.has_keyed_literals || !is_keyed(span.text(text)) {
            return all;
        }
        for &part in parts {
            let own_name = match self.kind(part) {
                Kind::Function(function) => Some(program[program.routine_of(file, *function)].function.name.as_str()),
                _ => None,
            };
            if let Some(key) = key_of(text, self.span(part)).or(own_name) {
                let field = self.flow.field(key);
                self.flow.link(self.vertices[part.index()], field);
            }
        }
        self.thing(Thing::Members(all?))
    }

    fn member(&mut self, object: Option<Vertex>, name: &'p str) -> Vertex {
        let (field, member) = (self.flow.field(name), self.flow.vertex());
        self.flow.link(Some(field), member);
        self.flow.names.attributes(name).iter().for_each(|it| self.flow.link(Some(it.0), member));
        self.flow.expect(object, Consequence::Member(name, member));
        // A struct that a declaration fills has no keys to go by.
        if self.flow.names.program.conventions.calls.has_pointers {
            self.flow.link(object, member);
        }
        member
    }

    fn element(&mut self, container: Option<Vertex>) -> Option<Vertex> {
        let element = container.map(|_| self.flow.vertex())?;
        self.flow.expect(container, Consequence::Element(element));
        Some(element)
    }

    fn assign(&mut self, target: ExprId, value: Option<Vertex>) -> Option<Vertex> {
        let (names, text) = (self.flow.names, self.text());
        let (program, file) = (names.program, names.program[self.routine].file);
        let cell = match self.kind(target) {
            Kind::Bind(variable) => Some(names.variable(self.routine, variable.index()).0),
            Kind::Member { object, name } => {
                self.value(*object);
                let is_exports = crate::library::exports_named(program, self.span(target).text(text));
                Some(if is_exports { names.exports(file).0 } else { self.flow.field(name) })
            }
            Kind::Index { object, index } => {
                self.value(*index);
                self.value(*object);
                let mut container = *object;
                while let Kind::Index { object, .. } = self.kind(container) {
                    container = *object;
                }
                match self.kind(container) {
                    Kind::Member { name, .. } => Some(self.flow.field(name)),
                    _ => self.vertices[container.index()],
                }
            }
            Kind::Pattern(parts) => {
                let has_keys = program.conventions.calls.has_keyed_literals && is_keyed(self.span(target).text(text));
                for &part in parts {
                    let value = match key_of(text, self.span(part)).filter(|_| has_keys) {
                        Some(key) => Some(self.member(value, key)),
                        None => value,
                    };
                    match self.kind(part) {
                        Kind::Bind(_) | Kind::Pattern(_) | Kind::Member { .. } => self.assign(part, value),
                        _ => self.value(part),
                    };
                }
                None
            }
            _ => self.value(target),
        };
        if let Some(cell) = cell.filter(|&it| names.things.get(it as usize).is_none_or(Option::is_none)) {
            self.flow.link(value, cell);
        }
        value
    }

    fn call(&mut self, expr: ExprId, callee: ExprId, arguments: &[ExprId]) -> Option<Vertex> {
        let (names, id) = (self.flow.names, self.routine);
        let (program, file) = (names.program, names.program[id].file);
        let (mut callees, mut receiver, mut name) = (Callees::default(), None, "");
        let value = match self.kind(callee) {
            Kind::Member { object, name: member } => {
                let (methods, may_be_other) = self.receivers.methods(callee);
                (callees.functions, callees.library) = (methods, may_be_other.then_some(Effect::Unknown));
                (receiver, name) = (self.value(*object).or_else(|| Some(self.flow.vertex())), member);
                Some(self.member(receiver, member))
            }
            Kind::Name(path) => match names.resolve(id, path, self.span(callee), true) {
                Meaning::Symbols(symbols) => self.symbols(symbols),
                Meaning::MethodOf(class) => {
                    callees.functions = crate::methods::dispatched(program, class, path);
                    None
                }
                Meaning::Receiver => {
                    callees.functions = crate::methods::other_constructors(program, id, &**path == "super");
                    None
                }
                _ => {
                    let word = first_word(self.span(expr).text(self.text()));
                    callees
                        .classes
                        .extend(program.class_around(id).filter(|_| *word == **path && self.is_constant_of_class()));
                    None
                }
            },
            _ => self.value(callee),
        };
        self.vertices[callee.index()] = value;
        let arguments: Vec<_> = arguments.iter().map(|&it| self.value(it)).collect();
        if let Some(module) = crate::library::loaded_module(names, id, expr) {
            let exports = names.modules.all[module].file.map(|it| names.exports(it));
            return self.symbols([names.module(module)].into_iter().chain(exports));
        }
        let (index, result) = (self.flow.calls.len(), self.flow.vertex());
        let callee = value.unwrap_or_else(|| self.flow.vertex());
        self.flow.expect(Some(callee), Consequence::Called(index));
        self.flow.call_at.insert((id, expr), index);
        let known = callees.functions.clone();
        self.flow.calls.push(Call { routine: id, expr, name, callee, receiver, arguments, result, callees });
        known.into_iter().for_each(|it| self.flow.pass(index, it));
        // The methods of an anonymous class are like functions that the new object holds.
        let inner = (0..program.files[file].module.classes.len()).map(|it| &program[program.class_of(file, it)]);
        let span = self.span(expr);
        for class in inner.filter(|it| it.span.end == span.end && span.encloses(it.span)) {
            class.methods.iter().for_each(|&it| self.flow.give(result, Thing::Function(it)));
        }
        Some(result)
    }

    /// An enum's constants are calls of its constructor, made while it loads.
    fn is_constant_of_class(&self) -> bool {
        let program = self.flow.names.program;
        program.is_loader(self.routine)
            && program[self.routine]
                .class
                .is_some_and(|it| crate::spelling::words(program[it].head).any(|it| it == "enum"))
    }
}
