//! Adds one function's expressions to the flow.

use glasstest_model::{ExprId, Jump, Kind, Literal, LoopHead, Span, UnaryOperator};

use super::{Call, Callees, Consequence, Flow, Vertex};
use crate::dispatchers::Targets;
use crate::library::{Effect, is_library_namespace};
use crate::methods::{Among, Receivers, keywords};
use crate::names::{Meaning, Symbol, Thing};
use crate::program::{ALL_ARGUMENTS, RoutineId};
use crate::spelling::{comprehension_source, first_word, is_keyed, is_qualified_new, key_of, words};

pub struct Walk<'w, 'p> {
    flow: &'w mut Flow<'p>,
    routine: RoutineId,
    receivers: Receivers<'p>,
    vertices: Vec<Option<Vertex>>,
    /// What a name that is bound with no assignment takes its value from.
    subject: Option<Vertex>,
    is_in_statement: bool,
}

impl<'w, 'p> Walk<'w, 'p> {
    pub fn through(flow: &'w mut Flow<'p>, id: RoutineId) {
        let (names, routine) = (flow.names, &flow.names.program[id]);
        if let Some((receives, class)) = routine.receives.filter(|it| it.is_class).zip(routine.class) {
            flow.give(names.variable(id, receives.variable).0, Thing::Class(class));
        }
        let vertices = vec![None; routine.function.exprs().len()];
        let mut walk = Walk {
            flow,
            routine: id,
            receivers: Receivers::of(names, id),
            vertices,
            subject: None,
            is_in_statement: false,
        };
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
                Meaning::Library if **name == *ALL_ARGUMENTS => Some(self.flow.loose_arguments(id)),
                _ => crate::library::exports_named(program, name).then(|| names.exports(file).0),
            },
            Kind::Subject => self.subject,
            Kind::Bind(_) | Kind::Pattern(_) => self.assign(expr, self.subject),
            Kind::Member { object, name } => {
                let object = self.value(*object);
                let member = self.member(object, name);
                if !program.conventions.calls.shares_names || self.span(expr).text(self.text()).contains("::") {
                    let (methods, _) = self.receivers.methods(expr, &mut self.flow.methods);
                    let methods = methods.iter().filter(|&&it| !program[it].is_accessor);
                    methods.for_each(|&it| self.flow.give(member, Thing::Function(it)));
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
            kind @ (Kind::Jump { jump: Jump::Return, value: Some(value) }
            | Kind::Unary { operator: UnaryOperator::Yield, operand: value }) => {
                self.flow.iterators.made.extend(matches!(kind, Kind::Unary { .. }).then(|| names.result(id).0));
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
            // The default of a parameter.
            Kind::WithoutRegisters { body, .. } if !self.is_in_statement => {
                self.value(*body).into_iter().for_each(|it| self.flow.pass_to_all(it, id));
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
        let outer = std::mem::replace(&mut self.is_in_statement, true);
        let (names, span, value) = (self.flow.names, self.span(statement), self.value(body));
        self.is_in_statement = outer;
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
        if comprehension_source(program[self.routine].function, parts).is_some() {
            let (result, is_lazy) = (self.flow.vertex(), !span.text(text).starts_with(['[', '{']));
            self.flow.link(all, result);
            if is_lazy { &mut self.flow.iterators.made } else { &mut self.flow.iterators.gathered }.push(result);
            return Some(result);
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
        // Only by its name can a field of a declared type be reached.
        self.thing(Thing::Members(all.filter(|_| !program.conventions.calls.shares_names)?))
    }

    fn member(&mut self, object: Option<Vertex>, name: &'p str) -> Vertex {
        let (field, member) = (self.flow.field(name), self.defined_member(object, name));
        self.flow.link(Some(field), member);
        let names = self.flow.names;
        for &getter in names.program.accessors(name, false).into_iter().flat_map(|it| it.iter()) {
            self.flow.link(Some(names.result(getter).0), field);
        }
        // A struct that a declaration fills has no keys to go by.
        if self.flow.names.program.conventions.calls.has_pointers {
            self.flow.link(object, member);
        }
        member
    }

    /// That of a class or a module.
    fn defined_member(&mut self, object: Option<Vertex>, name: &'p str) -> Vertex {
        let member = self.flow.vertex();
        self.flow.expect(object, Consequence::Member(name, member));
        member
    }

    fn element(&mut self, container: Option<Vertex>) -> Option<Vertex> {
        let (container, element) = (container?, self.flow.vertex());
        self.flow.link_items(container, element);
        Some(element)
    }

    fn assign(&mut self, target: ExprId, value: Option<Vertex>) -> Option<Vertex> {
        let (names, text) = (self.flow.names, self.text());
        let (program, file) = (names.program, names.program[self.routine].file);
        let cell = match self.kind(target) {
            Kind::Bind(variable) => Some(names.variable(self.routine, variable.index()).0),
            Kind::Member { object, name } => {
                let has_keyed_fields =
                    program.conventions.calls.has_keyed_literals && !program.conventions.calls.shares_names;
                let object = self.value(*object).filter(|&it| !self.flow.is_fixed(it));
                if let Some((value, object)) = value.zip(object).filter(|_| has_keyed_fields) {
                    self.flow.draw(value, Consequence::Keyed { value, object });
                }
                let is_exports = crate::library::exports_named(program, self.span(target).text(text));
                Some(if is_exports { names.exports(file).0 } else { self.flow.field(name) })
            }
            Kind::Index { object, index } => {
                self.value(*index);
                let container = self.value(*object);
                self.flow.store(value, container);
                None
            }
            Kind::Unary { operator: UnaryOperator::Dereference, operand } => {
                let pointer = self.value(*operand);
                self.flow.store(value, pointer);
                None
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
        let Some(cell) = cell.filter(|&it| !self.flow.is_fixed(it)) else { return value };
        self.flow.link(value, cell);
        // An empty list has no vertex of its own, and may yet be filled through this one.
        value.or(Some(cell))
    }

    fn call(&mut self, expr: ExprId, callee: ExprId, arguments: &[ExprId]) -> Option<Vertex> {
        let (names, id) = (self.flow.names, self.routine);
        let (program, file) = (names.program, names.program[id].file);
        let (mut callees, mut methods, mut receiver, mut name) = (Callees::default(), Targets::default(), None, "");
        let is_in_library =
            matches!(self.kind(callee), Kind::Member { object, .. } if is_library_namespace(names, id, *object));
        let value = match self.kind(callee) {
            Kind::Member { object, name } if is_qualified_new(self.text(), self.span(*object)) => {
                self.value(*object);
                callees.classes.extend(program.classes_named(name, file));
                callees.classes.first().and_then(|&it| self.thing(Thing::Class(it)))
            }
            Kind::Member { object, name: member } => {
                let (found, may_be_other) = self.receivers.methods(callee, &mut self.flow.methods);
                (methods, callees.library) = (found, may_be_other.then_some(Effect::Unknown));
                (receiver, name) = (self.value(*object).or_else(|| Some(self.flow.vertex())), member);
                let is_in_brackets = self.span(expr).start < self.span(callee).start;
                match program.conventions.calls.can_call_fields || is_in_brackets {
                    true => Some(self.member(receiver, member)),
                    false => Some(self.defined_member(receiver, member)),
                }
            }
            Kind::Name(path) => match names.resolve(id, path, self.span(callee), true) {
                Meaning::Symbols(symbols) => self.symbols(symbols),
                Meaning::MethodOf(class) => {
                    methods = self.flow.methods.find(Among::Families(&program.ancestry(class)[..1]), path);
                    None
                }
                Meaning::Receiver => {
                    methods = crate::methods::other_constructors(program, id, &**path == "super");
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
        let keywords = keywords(program, id, arguments);
        let arguments: Vec<_> = arguments.iter().map(|&it| self.value(it)).collect();
        if let Some(module) = crate::library::loaded_module(names, id, expr) {
            let exports = names.modules.all[module].file.map(|it| names.exports(it));
            return self.symbols([names.module(module)].into_iter().chain(exports));
        }
        let (index, result) = (self.flow.calls.len(), self.flow.vertex());
        let callee = value.unwrap_or_else(|| self.flow.vertex());
        self.flow.expect(Some(callee), Consequence::Called(index));
        self.flow.call_at.insert((id, expr), index);
        self.flow.calls.push(Call {
            routine: id,
            expr,
            name,
            callee,
            receiver,
            is_in_library,
            arguments,
            keywords,
            result,
            callees,
        });
        self.flow.call_methods(index, methods);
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
            && program[self.routine].class.is_some_and(|it| words(program[it].head).any(|it| it == "enum"))
    }
}
