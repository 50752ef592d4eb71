//! Expressions that don't branch.

use glasstest_model::{BinaryOperator, ExprId, Kind, UnaryOperator};

use super::Extractor;
use crate::body::{Access, Role, Set, Strength, Value};
use crate::library::import_at;
use crate::place::{Place, Root, Selector};
use crate::program::RoutineId;
use crate::spelling::{comprehension_source, first_word, is_assigned, is_keyed, key_of};

impl<'p> Extractor<'p> {
    pub(super) fn value(&mut self, expr: ExprId) -> Value {
        self.value_in(expr, None)
    }

    /// An object that the expression makes takes the name of `home`, the variable that it is about to be assigned to.
    fn value_in(&mut self, expr: ExprId, home: Option<Place>) -> Value {
        let is_logic = matches!(self.kind(expr), Kind::Not(_) | Kind::And(..) | Kind::Or(..));
        if self.ends[expr.index()].is_none() && !is_logic {
            return Value::default();
        }
        let value = self.evaluate(expr, home.unwrap_or(Root::Made(expr.0).into()));
        let span = self.span(expr);
        self.remembered.iter_mut().for_each(|it| _ = it.insert(span, value));
        value
    }

    fn evaluate(&mut self, expr: ExprId, made: Place) -> Value {
        match self.kind(expr) {
            Kind::Literal(_) | Kind::Constant | Kind::Case(_) | Kind::Label { .. } => Value::default(),
            Kind::Read(_) | Kind::Captured { .. } => {
                self.at(expr);
                self.mention(expr, |this| this.cells(expr));
                let value = self.variable_of(expr).map(|(owner, variable)| self.read_variable(owner, variable));
                let state = self.read_named_state(expr);
                self.merge(&[value.unwrap_or_default(), state])
            }
            Kind::Name(name) => {
                self.at(expr);
                self.mention(expr, |this| this.cells(expr));
                self.read_name(name, self.span(expr))
            }
            Kind::Bind(_) | Kind::Pattern(_) => {
                self.at(expr);
                let (step, elements) = (self.inspect(self.subject), self.elements(self.subject.objects));
                let is_item = self.body.graph[self.node].kind != glasstest_model::graph::NodeKind::Statement;
                let objects = self.either([elements, self.subject.objects.filter(|_| !is_item)]);
                self.assign(expr, Value { step, objects }, Strength::Replacing)
            }
            Kind::Unset(_) => {
                let cells = self.cells(expr);
                let step = self.write(cells, Value::default(), Strength::Replacing);
                self.body.steps[step.index()].part = None;
                Value::default()
            }
            Kind::Subject => {
                self.remembered.as_ref().and_then(|it| it.get(&self.span(expr))).copied().unwrap_or(self.subject)
            }
            // As in `Outer.this`.
            Kind::Member { name, .. } if self.calls().shares_names && self.calls().receiver.is_keyword(name) => {
                self.receiver()
            }
            Kind::Member { object, name } => {
                let value = self.read_member(expr, *object, name);
                self.may_fail(expr, value.step);
                value
            }
            Kind::Index { .. } | Kind::Unary { operator: UnaryOperator::Dereference, .. } => self.element(expr),
            Kind::Unary { operator, operand } => self.unary(expr, *operator, *operand),
            Kind::Binary { operator, left, right } => self.binary(expr, *operator, [*left, *right], made),
            Kind::Range { start, end, .. } => {
                Value { objects: None, ..self.binary(expr, BinaryOperator::Other, [*start, *end], made) }
            }
            Kind::Cast { value, .. } => {
                let value = self.value(*value);
                self.may_fail(expr, value.step);
                value
            }
            Kind::Call { callee, arguments } => self.call(expr, *callee, arguments, made),
            Kind::List(items) | Kind::Opaque(items) => self.composite(expr, items, made),
            Kind::Function(function) => self.closure(expr, *function),
            Kind::Matches { value, pattern } => {
                let value = self.value(*value);
                let (inspected, matched) = (self.inspect(value), self.assign(*pattern, value, Strength::Replacing));
                Value { step: self.join([inspected, matched.step]), objects: None }
            }
            Kind::Assign { target, operator: None, value } => self.assignment(*target, *value),
            Kind::Assign { target, operator: Some(_), value } => self.update(expr, *target, *value),
            _ => self.flow(expr, true),
        }
    }

    /// Notes that the expression's own operation may throw, depending on this step.
    pub(super) fn may_fail(&mut self, expr: ExprId, cause: Option<crate::body::StepId>) {
        if self.function[expr].may_throw && !self.calls().has_pointers {
            self.step([cause], Access::None, Role::Fails { escapes: self.escapes() });
        }
    }

    fn element(&mut self, expr: ExprId) -> Value {
        let cells = self.cells(expr);
        self.mention(expr, |_| cells);
        let mut value = self.read(cells);
        // Indexing can run the program's own code, which may look anywhere in the object.
        if self.calls().has_keyword_arguments {
            value.step = self.inspect(value);
        }
        // A copy of a struct is taken to be the struct.
        if let (Kind::Unary { .. }, Some(Set::Select(pointers, _))) =
            (self.kind(expr), cells.objects.map(|it| self.body.sets[it.index()]))
        {
            value.objects = self.either([value.objects, Some(pointers)]);
        }
        self.may_fail(expr, value.step);
        value
    }

    /// Uses up a part of the value, if it may be an iterator.
    pub(super) fn advance(&mut self, expr: ExprId, value: Value, cause: Option<crate::body::StepId>) {
        if self.context.flow.is_iterator(self.id, expr) {
            self.change(value.objects, None, Value { step: cause, objects: None });
        }
    }

    /// The step for an operand, which may depend on what the operand holds.
    pub(super) fn operand(&mut self, value: Value) -> Option<crate::body::StepId> {
        if self.calls().operators_see_contents { self.inspect(value) } else { value.step }
    }

    fn unary(&mut self, expr: ExprId, operator: UnaryOperator, operand: ExprId) -> Value {
        if operator == UnaryOperator::AddressOf {
            return self.address(operand);
        }
        if operator == UnaryOperator::Other && first_word(self.code(expr)) == "delete" {
            return self.assign(operand, Value::default(), Strength::Weak);
        }
        let value = self.value(operand);
        self.at(expr);
        match operator {
            UnaryOperator::Await => {
                self.body.suspensions.push(self.node);
                self.may_fail(expr, value.step);
                let inner = self.elements(value.objects);
                Value { step: self.inspect(value), objects: self.either([value.objects, inner]) }
            }
            UnaryOperator::Yield => {
                self.body.suspensions.push(self.node);
                self.show(value);
                let result = Some(self.one(Root::Result));
                // It runs later, and so may see later changes to its arguments.
                let arguments: Vec<_> =
                    (0..self.body.slots).map(|it| self.argument(it).objects).chain([value.objects]).collect();
                let held = self.either(arguments);
                self.put(result, Selector::ANY, held);
                let step = self.inspect(value);
                self.write(Value { step: None, objects: result }, Value { step, objects: None }, Strength::Weak);
                Value::default()
            }
            _ => {
                let step = self.operand(value);
                self.may_fail_on(expr, &[value], step);
                Value { step, objects: None }
            }
        }
    }

    fn address(&mut self, place: ExprId) -> Value {
        let cells = self.cells(place);
        self.mention(place, |_| cells);
        if let Some(Set::One(root)) = cells.objects.map(|it| self.body.sets[it.index()]) {
            self.body.addressed.push(root);
        }
        // A reference to a reference is used as the reference itself.
        let is_reference = self.calls().operators_see_contents
            && !self.variable_of(place).is_some_and(|it| self.is_scalar(it.0, it.1));
        if is_reference { self.read(cells) } else { cells }
    }

    /// Arithmetic on what is evidently numbers can only fail by dividing.
    fn may_fail_on(&mut self, expr: ExprId, operands: &[Value], step: Option<crate::body::StepId>) {
        use BinaryOperator::*;
        let operator = match self.kind(expr) {
            Kind::Binary { operator, .. } | Kind::Assign { operator: Some(operator), .. } => *operator,
            _ => Add,
        };
        let is_safe = matches!(operator, Add | Subtract | Multiply) || operator.is_comparison();
        if !is_safe || operands.iter().any(|it| it.objects.is_some()) {
            self.may_fail(expr, step);
        }
    }

    fn binary(&mut self, expr: ExprId, operator: BinaryOperator, operands: [ExprId; 2], made: Place) -> Value {
        use BinaryOperator::*;
        let values = operands.map(|it| self.value(it));
        self.at(expr);
        let steps =
            values.map(|it| if matches!(operator, Identical | NotIdentical) { it.step } else { self.operand(it) });
        let step = self.join(steps);
        self.may_fail_on(expr, &values, step);
        if matches!(operator, In | NotIn) {
            self.advance(operands[1], values[1], step);
        }
        let objects = match operator {
            Add | Subtract if !self.calls().operators_see_contents => self.either(values.map(|it| it.objects)),
            Add | Multiply | BitOr if self.calls().has_keyword_arguments && values[0].objects.is_some() => {
                let (list, both) = (Some(self.one(made)), self.either(values.map(|it| it.objects)));
                let joins_lists = values[1].objects.is_some() || matches!(self.kind(operands[0]), Kind::List(_));
                let items = self.elements(both.filter(|_| joins_lists));
                self.put(list, Selector::ANY, items);
                list.filter(|_| joins_lists)
            }
            _ => None,
        };
        Value { step, objects }
    }

    fn assignment(&mut self, target: ExprId, source: ExprId) -> Value {
        let variable = self.variable_of(target).filter(|it| it.0 == self.id);
        let value = self.value_in(source, variable.map(|it| self.place_of(it.0, it.1)));
        self.show(value);
        let is_new = match self.kind(source) {
            Kind::List(_) | Kind::Opaque(_) => !self.code(source).starts_with(char::is_uppercase),
            Kind::Call { .. } => self
                .context
                .flow
                .callees(self.id, source)
                .is_some_and(|it| it.functions.is_empty() && it.classes.is_empty()),
            _ => false,
        };
        let is_private = variable.is_some_and(|it| {
            !self.context.variables.captured.contains(self.context.names.variable(it.0, it.1).index())
        });
        self.assign(target, value, if is_new && is_private { Strength::Renewing } else { Strength::Replacing })
    }

    /// `a += b`, which may change a list in place.
    fn update(&mut self, expr: ExprId, target: ExprId, source: ExprId) -> Value {
        let cells = self.cells(target);
        let operand = self.value(source);
        self.at(expr);
        let variable = self.variable_of(target);
        let old = match (variable, self.kind(target)) {
            (Some((owner, variable)), _) => self.read_variable(owner, variable),
            (_, Kind::Member { name, .. }) => {
                let parts = [self.read(cells), self.read_attributes(name)];
                Value { objects: parts[0].objects, step: self.join(parts.map(|it| it.step)) }
            }
            _ => self.read(cells),
        };
        let steps = [self.operand(old), self.operand(operand)];
        let value = Value { step: self.join(steps), objects: None };
        self.may_fail_on(expr, &[old, operand], value.step);
        let is_on_list = self.context.names.program.conventions.habits.updates_in_place && operand.objects.is_some();
        if is_on_list || self.context.names.program.updates_in_place[self.routine.file] {
            let (places, items) = (self.select(old.objects, Selector::ANY), self.elements(operand.objects));
            self.write(Value { step: None, objects: places }, Value { objects: items, ..value }, Strength::Weak);
        }
        let step = match variable {
            Some(_) => self.assign(target, value, Strength::Replacing).step,
            None => Some(self.assign_cells(target, cells, value)),
        };
        Value { step, objects: old.objects }
    }

    /// Evaluates parts in turn, each with those before it as its subject.
    pub(super) fn in_turn(&mut self, parts: &[ExprId]) -> Vec<Value> {
        let (outer, mut values) = (self.subject, Vec::with_capacity(parts.len()));
        let mut merged = 0;
        for &part in parts {
            if !values.is_empty() && self.may_take_subject(part) {
                let earlier = [&[self.subject][..usize::from(merged > 0)], &values[merged..]].concat();
                (self.subject, merged) = (self.merge(&earlier), values.len());
            }
            let is_statement =
                matches!(self.kind(part), Kind::Block(_) | Kind::Try(_)) && self.calls().has_keyword_arguments;
            values.push(if is_statement { self.flow(part, false) } else { self.value(part) });
        }
        self.subject = outer;
        values
    }

    fn may_take_subject(&self, part: ExprId) -> bool {
        match self.kind(part) {
            Kind::Function(_) => self.calls().has_keyword_arguments,
            Kind::Opaque(parts) => parts.first().is_some_and(|&it| self.may_take_subject(it)),
            kind => {
                matches!(kind, Kind::Bind(_) | Kind::Pattern(_) | Kind::Maybe { .. } | Kind::Try(_) | Kind::Clause(_))
            }
        }
    }

    /// A list, or something of which the model knows only the parts.
    fn composite(&mut self, expr: ExprId, parts: &'p [ExprId], made: Place) -> Value {
        let (names, text, code) = (self.context.names, self.routine.text, self.code(expr));
        let is_place = |it: ExprId| matches!(self.kind(it), Kind::Member { .. } | Kind::Index { .. });
        let statement = self.body.parts[self.part.index()].span.text(text);
        match *parts {
            [] if let Some(import) = import_at(names.program, self.routine.file, self.span(expr)) => {
                self.at(expr);
                let value = self.read_shared(&names.imported(self.routine.file, import));
                self.may_fail(expr, None);
                return value;
            }
            [target, value]
                if is_place(target)
                    && !code.starts_with(['(', '[', '{'])
                    && is_assigned(text, self.span(target), self.span(value)) =>
            {
                let (cells, value) = (self.cells(target), self.value(value));
                self.at(expr);
                self.show(value);
                return Value { step: Some(self.assign_cells(target, cells, value)), ..value };
            }
            [target] if is_place(target) && first_word(statement) == "del" && self.calls().has_keyword_arguments => {
                let (Kind::Member { object, .. } | Kind::Index { object, .. }) = *self.kind(target) else {
                    return Value::default();
                };
                let (removed, whole) = (self.value(target), self.value(object));
                let cells = Value { step: self.inspect(whole), objects: self.select(whole.objects, Selector::ANY) };
                self.write(cells, Value { objects: None, ..removed }, Strength::Weak);
                if self.is_in_library(target) {
                    self.change_outside(removed.step);
                }
                return Value::default();
            }
            _ => {}
        }
        let values = self.in_turn(parts);
        self.at(expr);
        let (object, is_list) = (Some(self.one(made)), matches!(self.kind(expr), Kind::List(_)));
        let has_keys = self.calls().has_keyed_literals && is_keyed(code);
        let mut steps = Vec::new();
        for (&part, &value) in parts.iter().zip(&values) {
            let key = key_of(text, self.span(part)).filter(|_| has_keys);
            if is_list || key.is_some() {
                self.put(object, key.map_or(Selector::ANY, Selector::named), value.objects);
                steps.push(value.step);
            } else {
                // It may be spread, formatted or copied, as well as kept.
                let inner = self.elements(value.objects);
                let is_wrapper =
                    matches!(self.kind(part), Kind::Opaque(_)) || parts.len() == 1 && !code.starts_with('{');
                let kept = self.either([inner, value.objects.filter(|_| !is_wrapper || self.is_managed(expr))]);
                self.put(object, Selector::ANY, kept);
                steps.push(self.inspect(value));
            }
        }
        let step = self.join(steps);
        if let Some(source) = comprehension_source(self.function, parts) {
            self.advance(source, values[0], step);
        }
        if !parts.is_empty() && self.body.parts[self.part.index()].span != self.span(expr)
            || first_word(code) == "assert"
        {
            self.may_fail(expr, step);
        }
        if has_keys {
            let name = first_word(code);
            let own = names.program.class_around(self.id).filter(|_| name == "Self");
            let classes: Vec<_> = names.program.classes_named(name, usize::MAX).iter().copied().chain(own).collect();
            let function = |&it: &ExprId| match self.kind(it) {
                Kind::Function(function) => Some(names.program.routine_of(self.routine.file, *function)),
                _ => None,
            };
            let is_implicit = |it: &RoutineId| self.calls().implicit_methods.has(&names.program[*it].function.name);
            let own = parts.iter().filter_map(function).filter(is_implicit).collect();
            self.call_implicit_methods(&classes, own, made, step);
        }
        Value { step, objects: object }
    }

    /// Whether it is what a `with` enters, which its name then stands for.
    fn is_managed(&self, expr: ExprId) -> bool {
        let head = glasstest_model::Span::new(self.body.parts[self.part.index()].span.start, self.span(expr).start);
        crate::spelling::words(head.text(self.routine.text)).take(2).any(|it| it == "with")
    }

    fn closure(&mut self, expr: ExprId, function: glasstest_model::FunctionId) -> Value {
        self.at(expr);
        let program = self.context.names.program;
        let inner = program.routine_of(self.routine.file, function);
        if !self.span(expr).encloses(program[inner].function.head) {
            return Value::default();
        }
        let defaults = self.calls().has_keyword_arguments.then_some(self.subject.step).flatten();
        let step = self.step([defaults], Access::None, Role::Plain);
        self.body.closures.push((inner, step));
        Value { step: Some(step), objects: None }
    }
}
