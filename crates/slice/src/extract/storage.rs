//! Variables, fields and elements: reading them, and writing them.

use glasstest_model::{ExprId, Kind, Literal, Span, Type, UnaryOperator};

use super::{Context, Extractor};
use crate::body::{Access, Role, Set, Strength, Value};
use crate::library::exports_named;
use crate::names::{Meaning, Names, Symbol, Symbols, Thing};
use crate::place::{Place, Root, Selector};
use crate::program::{ALL_ARGUMENTS, RoutineId};
use crate::spelling::{is_keyed, key_of};
use crate::undeclared::holds_attributes;

/// More classes than this with an attribute of one name say nothing about what an instance's attribute refers to.
const MOST_ATTRIBUTES: usize = 6;

impl<'p> Extractor<'p> {
    pub(super) fn variable_of(&self, expr: ExprId) -> Option<(RoutineId, usize)> {
        self.context.names.program.variable_of(self.id, expr)
    }

    pub(super) fn place_of(&self, owner: RoutineId, variable: usize) -> Place {
        let (symbol, variables) = (self.context.names.variable(owner, variable), self.context.variables);
        let is_shared = self.context.names.program[owner].is_top_level() || variables.captured.contains(symbol.index());
        let root = if is_shared { Root::Shared(symbol) } else { Root::Local(variable as u32) };
        variables.statics.get(&symbol).map_or(root, |&it| Root::Shared(it)).into()
    }

    pub(super) fn is_scalar(&self, owner: RoutineId, variable: usize) -> bool {
        self.context.variables.scalar.contains(self.context.names.variable(owner, variable).index())
    }

    fn variable_cell(&mut self, owner: RoutineId, variable: usize) -> Value {
        Value { step: None, objects: Some(self.one(self.place_of(owner, variable))) }
    }

    /// Writes a variable. A parameter is bound to the objects of its `slot`.
    pub(super) fn bind(
        &mut self,
        owner: RoutineId,
        variable: usize,
        mut value: Value,
        strength: Strength,
        slot: Option<usize>,
    ) -> Value {
        if self.is_scalar(owner, variable) {
            value.objects = None;
        } else if let Some(slot) = slot {
            let whole = self.argument(slot).objects;
            let parts = self.elements(whole.filter(|_| !self.routine.has_plain_parameters && slot > 0));
            value.objects = self.either([whole, parts]);
        }
        let cell = self.variable_cell(owner, variable);
        Value { step: Some(self.write(cell, value, strength)), ..value }
    }

    pub(super) fn read_variable(&mut self, owner: RoutineId, variable: usize) -> Value {
        let cell = self.variable_cell(owner, variable);
        let step = cell.objects.map(|it| self.step([], Access::Read(it), Role::Plain));
        if self.is_scalar(owner, variable) {
            return Value { step, objects: None };
        }
        let (declared, symbol) = (
            &self.context.names.program[owner].function.variables[variable],
            self.context.names.variable(owner, variable),
        );
        let is_private = declared.sharing == glasstest_model::Sharing::Private;
        let only_passed =
            declared.is_parameter && is_private && !self.context.variables.assigned.contains(symbol.index());
        let objects = match self.context.variables.origins.contains_key(&symbol) {
            true => self.objects_of(symbol, 0),
            false => cell.objects.map(|it| self.set(if only_passed { Set::Held(it) } else { Set::Load(it) })),
        };
        // What is stored through a pointer to a pointer is the pointer's new value.
        let is_exposed = self.calls().has_pointers && matches!(declared.sharing, glasstest_model::Sharing::Written(_));
        let stored = self.select(cell.objects.filter(|_| is_exposed), Selector::ANY).map(|it| self.set(Set::Held(it)));
        Value { step, objects: self.either([objects, stored]) }
    }

    /// An imported variable refers to what it was imported from.
    pub(super) fn objects_of(&mut self, symbol: Symbol, depth: u32) -> Option<crate::body::SetId> {
        let Some(origins) = self.context.variables.origins.get(&symbol).filter(|_| depth < 4) else {
            let cell = self.one(Root::Shared(symbol));
            return (!self.context.variables.scalar.contains(symbol.index())).then(|| self.set(Set::Load(cell)));
        };
        let all: Vec<_> = origins.iter().map(|&it| self.objects_of(it, depth + 1)).collect();
        self.either(all)
    }

    pub(super) fn shared_cells(&mut self, symbols: &[Symbol]) -> Value {
        let names = self.context.names;
        let variables = symbols.iter().filter(|it| names.things.get(it.index()).is_none_or(Option::is_none));
        let cells: Vec<_> = variables.map(|&it| Some(self.one(Root::Shared(it)))).collect();
        Value { step: None, objects: self.either(cells) }
    }

    pub(super) fn read_shared(&mut self, symbols: &[Symbol]) -> Value {
        let Some(cells) = self.shared_cells(symbols).objects else { return Value::default() };
        let objects: Vec<_> = symbols.iter().map(|&it| self.objects_of(it, 0)).collect();
        Value { step: Some(self.step([], Access::Read(cells), Role::Plain)), objects: self.either(objects) }
    }

    /// A function inside another may have the receiver of that one.
    pub(super) fn receiver(&mut self) -> Value {
        if let Some(receives) = self.routine.receives {
            return self.read_variable(self.id, receives.variable);
        }
        let (names, captured) = (self.context.names, &self.context.variables.captured);
        let around = names.program.outwards(self.id).skip(1).map(|it| names.receiver(it));
        let outer = self.read_shared(&around.filter(|it| captured.contains(it.index())).collect::<Symbols>());
        let own = self.argument(0);
        self.merge(&[own, outer])
    }

    fn meaning(&self, name: &'p str, span: Span) -> Meaning {
        let names = self.context.names;
        match names.resolve(self.id, name, span, false) {
            _ if exports_named(names.program, name) => {
                Meaning::Symbols([names.exports(self.routine.file)].into_iter().collect())
            }
            meaning => meaning,
        }
    }

    fn named_cells(&mut self, name: &'p str, span: Span) -> Value {
        match self.meaning(name, span) {
            Meaning::Symbols(symbols) => self.shared_cells(&symbols),
            Meaning::FieldOfReceiver => {
                let receiver = self.receiver();
                Value { objects: self.select(receiver.objects, Selector::named(name)), ..receiver }
            }
            Meaning::Receiver => self.receiver(),
            // A constant or a type of the library holds nothing that the program changes.
            _ if !name.starts_with(char::is_lowercase) => Value::default(),
            _ => self.shared_cells(&[Names::unknown(name)]),
        }
    }

    pub(super) fn read_name(&mut self, name: &'p str, span: Span) -> Value {
        match self.meaning(name, span) {
            Meaning::Symbols(symbols) => self.read_shared(&symbols),
            Meaning::Receiver => self.receiver(),
            Meaning::Library if name == ALL_ARGUMENTS => self.argument(1),
            _ => {
                let cells = self.named_cells(name, span);
                self.read(cells)
            }
        }
    }

    /// `(*p).f` is `p->f`.
    fn object(&mut self, object: ExprId) -> Value {
        match self.kind(object) {
            Kind::Unary { operator: UnaryOperator::Dereference, operand } => {
                let pointer = self.value(*operand);
                let inner = self.read_part(pointer, Selector::ANY);
                let held = self.select(pointer.objects, Selector::ANY).map(|it| self.set(Set::Held(it)));
                Value { step: inner.step, objects: self.either([pointer.objects, held]) }
            }
            _ => self.value(object),
        }
    }

    pub(super) fn read_part(&mut self, whole: Value, selector: Selector) -> Value {
        let cells = Value { objects: self.select(whole.objects, selector), ..whole };
        self.read(cells)
    }

    pub(super) fn member_cells(&mut self, object: ExprId, whole: Value, name: &'p str) -> Value {
        let statics = self.context.flow.members(self.id, object, name);
        let is_dynamic = statics.is_empty()
            || self.context.flow.is_pooled(self.id, object)
            || !self.calls().module_loaders.0.is_empty();
        let Context { names, flow, undeclared, .. } = self.context;
        let attribute = undeclared.attribute(name).filter(|_| holds_attributes(names, flow, self.id, object));
        let cells = [
            self.select(whole.objects.filter(|_| is_dynamic), names.program.selector(name)),
            self.shared_cells(attribute.as_slice()).objects,
            self.shared_cells(&statics).objects,
        ];
        Value { step: whole.step, objects: self.either(cells) }
    }

    /// The cells that an expression names, with the step that picks them. Anything else is its own cell.
    pub(super) fn cells(&mut self, expr: ExprId) -> Value {
        let cells = match self.kind(expr) {
            _ if let Some((owner, variable)) = self.variable_of(expr) => self.variable_cell(owner, variable),
            Kind::Name(name) => self.named_cells(name, self.span(expr)),
            Kind::Member { .. } if exports_named(self.context.names.program, self.code(expr)) => {
                self.shared_cells(&[self.context.names.exports(self.routine.file)])
            }
            Kind::Member { object, name } => {
                let whole = self.object(*object);
                self.member_cells(*object, whole, name)
            }
            Kind::Index { object, index } => {
                let (whole, key) = (self.value(*object), self.value(*index));
                self.at(expr);
                let key = self.inspect(key);
                Value {
                    step: self.join([whole.step, key]),
                    objects: self.select(whole.objects, self.selector(*object, *index)),
                }
            }
            Kind::Unary { operator: UnaryOperator::Dereference, operand } => {
                let pointer = self.value(*operand);
                Value { objects: self.select(pointer.objects, Selector::ANY), ..pointer }
            }
            _ => self.value(expr),
        };
        self.at(expr);
        cells
    }

    /// A pointer may start anywhere in an array, so a constant index says nothing there.
    fn selector(&self, object: ExprId, index: ExprId) -> Selector {
        let is_array = |it: &glasstest_model::Variable| matches!(it.declared_type, Type::List(_)) && !it.is_parameter;
        let starts_at_zero =
            !self.calls().has_pointers || matches!(self.kind(object), Kind::Read(it) if is_array(&self.function[*it]));
        match self.kind(index) {
            _ if self.context.names.program.defines_indexing() => Selector::ANY,
            Kind::Literal(Literal::Integer(index @ 0..)) if starts_at_zero => Selector::named(&index.to_string()),
            Kind::Literal(Literal::Text(key)) => Selector::named(key),
            _ => Selector::ANY,
        }
    }

    pub(super) fn read_member(&mut self, expr: ExprId, object: ExprId, name: &'p str) -> Value {
        let (names, whole) = (self.context.names, self.object(object));
        self.at(expr);
        if self.calls().tables_of_fields.has(name) {
            return whole;
        }
        let cells = match exports_named(names.program, self.code(expr)) {
            true => self.shared_cells(&[names.exports(self.routine.file)]),
            false => self.member_cells(object, whole, name),
        };
        self.mention(expr, |_| cells);
        let (own, inherited, state) = (self.read(cells), self.read_attributes(name), self.read_named_state(expr));
        // A method that is taken as a value keeps its receiver.
        let is_method = |it: &Thing| matches!(it, Thing::Function(it) if names.program[*it].class.is_some());
        let flow = self.context.flow;
        let is_bound = flow.is_pooled(self.id, expr)
            || flow.things(self.id, expr).iter().any(is_method)
            || self.is_changing_method(expr);
        let bound = Value { step: None, objects: whole.objects.filter(|_| is_bound) };
        let computed = self.call_accessors(expr, name, whole, None);
        self.merge(&[own, inherited, state, bound, computed])
    }

    /// What any object may have under this name from its class.
    pub(super) fn read_attributes(&mut self, name: &'p str) -> Value {
        let mut attributes = Symbols::from(self.context.names.attributes(name));
        attributes.extend(self.context.undeclared.attribute(name));
        let value = self.read_shared(&attributes);
        Value { objects: value.objects.filter(|_| attributes.len() <= MOST_ATTRIBUTES), ..value }
    }

    /// Whether it may be one of the library's that is taken as a value, such as `items.append`.
    pub(super) fn is_changing_method(&self, expr: ExprId) -> bool {
        let Kind::Member { name, .. } = self.kind(expr) else { return false };
        let can_be_taken = self.calls().has_keyword_arguments || self.code(expr).contains("::");
        can_be_taken && self.context.names.program.conventions.library.changing.has(name)
    }

    /// Gives the value as it is after the assignment.
    pub(super) fn assign(&mut self, target: ExprId, value: Value, strength: Strength) -> Value {
        let step = match self.kind(target) {
            _ if let Some((owner, variable)) = self.variable_of(target) => {
                self.at(target);
                let value = self.bind(owner, variable, value, strength, None);
                self.mention(target, |this| this.variable_cell(owner, variable));
                return value;
            }
            Kind::Pattern(parts) => return self.take_apart(target, parts, value),
            Kind::Name(_) | Kind::Member { .. } | Kind::Index { .. } | Kind::Unary { .. } => {
                let cells = self.cells(target);
                self.assign_cells(target, cells, value)
            }
            _ => {
                let compared = self.value(target);
                return self.merge(&[value, compared]);
            }
        };
        Value { step: Some(step), ..value }
    }

    pub(super) fn assign_cells(&mut self, target: ExprId, cells: Value, value: Value) -> crate::body::StepId {
        let is_one_variable =
            cells.objects.is_some_and(|it| matches!(self.body.sets[it.index()], Set::One(place) if place.is_root()));
        let step = self.write(cells, value, if is_one_variable { Strength::Replacing } else { Strength::Weak });
        if let Kind::Member { object, name } = self.kind(target)
            && self.context.names.program.accessors(name, true).is_some()
        {
            let whole = self.value(*object);
            self.call_accessors(target, name, whole, Some(value));
        }
        if self.is_in_library(target) {
            self.change_outside(Some(step));
        }
        self.may_fail(target, cells.step);
        self.mention(target, |_| cells);
        step
    }

    /// Gives a step that says whether the pattern matched.
    fn take_apart(&mut self, pattern: ExprId, parts: &[ExprId], whole: Value) -> Value {
        let has_keys = self.calls().has_keyed_literals && is_keyed(self.code(pattern));
        let mut steps = vec![self.inspect(whole)];
        let mut default = Value::default();
        for &part in parts {
            if matches!(self.kind(part), Kind::Maybe { .. }) {
                default = self.value(part);
                continue;
            }
            self.at(part);
            let key = key_of(self.routine.text, self.span(part)).filter(|_| has_keys);
            let inner = self.elements(whole.objects);
            let objects = match key {
                Some(key) => self.select(whole.objects, Selector::named(key)).map(|it| self.set(Set::Load(it))),
                // A lone name may take the whole value, and a nested one a part of a part.
                None if parts.len() == 1 || !matches!(self.kind(parts[0]), Kind::Bind(_)) => {
                    self.either([whole.objects, inner])
                }
                None => inner,
            };
            let value = self.merge(&[Value { step: steps[0], objects }, std::mem::take(&mut default)]);
            let assigned = self.assign(part, value, Strength::Replacing);
            steps.extend(self.variable_of(part).is_none().then_some(assigned.step));
        }
        let step = self.join(steps);
        self.may_fail(pattern, step);
        Value { step, objects: whole.objects }
    }

    /// Reads a variable that the statement at `span` doesn't name.
    pub(super) fn observe_by_name(&mut self, name: &'p str, span: Span) {
        let program = self.context.names.program;
        let (root, mut fields) = (name.split('.').next().unwrap_or(name), name.split('.').skip(1));
        let declared = |owner: RoutineId| {
            let named = program[owner].function.variables.iter().enumerate().filter(|it| *it.1.name == *root);
            let latest = named.max_by_key(|it| (it.1.span.start <= span.end).then_some(it.1.span.start));
            latest.map(|it| (owner, it.0))
        };
        let mut cells = match program.outwards(self.id).find_map(declared) {
            Some((owner, variable)) => self.variable_cell(owner, variable),
            None if matches!(self.meaning(root, span), Meaning::Library) => return,
            None => self.named_cells(root, span),
        };
        let mut is_cell = !matches!(self.meaning(root, span), Meaning::Receiver);
        for field in fields.by_ref() {
            let whole = if std::mem::replace(&mut is_cell, true) { self.read(cells) } else { cells };
            cells = Value { objects: self.select(whole.objects, program.selector(field)), ..whole };
        }
        self.observe(cells);
    }
}
