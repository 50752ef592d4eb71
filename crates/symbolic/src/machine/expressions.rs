//! Evaluates a node: literals, variables and assignments here, and the rest elsewhere.

use glasstest_model::{BinaryOperator, Detail, ExprId, Kind, Literal, Point, Sharing, Type, UnaryOperator, VariableId};

use super::value::width_of;
use super::{Exit, Frame, Machine, Opening, Sym};
use crate::term::{Op, Term, Width};

impl Machine<'_> {
    pub(super) fn eval(&mut self, id: ExprId) -> Sym {
        if !self.is_alive() {
            return self.pass_over(id);
        }
        let Some(fuel) = self.fuel.checked_sub(1) else { return self.give_up() };
        (self.fuel, self.site) = (fuel, id);
        let value = self.evaluated(id);
        self.has_met_the_unknown |= matches!(value, Sym::Unknown) && self.is_alive() && !self.is_only_control(id);
        if self.understood.take() != Some(id) && self.frame.function[id].may_throw {
            self.maybe_throw();
        }
        value
    }

    /// Whether a node needs no value of its own to be understood. What it holds is judged apart.
    fn is_only_control(&self, id: ExprId) -> bool {
        use Kind::*;
        let function = self.frame.function;
        match function[id].kind {
            Statement { .. } | Clause(_) | Block(_) | If { .. } | Loop(_) | Match(_) | Switch(_) | Case(_) => true,
            Labelled { .. } | Label { .. } | Unset(_) | Jump { .. } => true,
            Assign { target, operator: None, .. } => matches!(function[target].kind, Bind(_)),
            _ => false,
        }
    }

    pub(super) fn eval_all(&mut self, ids: &[ExprId]) -> Vec<Sym> {
        ids.iter().map(|&id| self.eval(id)).collect()
    }

    /// Goes through code that control doesn't come to from above, in case a jump lands in it.
    fn pass_over(&mut self, id: ExprId) -> Sym {
        let is_awaited = self.frame.exits.iter().any(|it| matches!(it.0, Exit::Goto(_) | Exit::Case(_)));
        match self.frame.function[id].kind {
            Kind::Block(_) | Kind::Statement { .. } | Kind::Clause(_) | Kind::If { .. } | Kind::Labelled { .. }
                if is_awaited =>
            {
                self.evaluated(id)
            }
            Kind::Label { .. } | Kind::Case(_) => self.evaluated(id),
            _ => Sym::Unknown,
        }
    }

    fn evaluated(&mut self, id: ExprId) -> Sym {
        let function = self.frame.function;
        match &function[id].kind {
            Kind::Literal(_) | Kind::Name(_) | Kind::Constant
                if let Some(Detail::Fixed(literal, declared)) = function.detail(id) =>
            {
                self.literal(literal, Some(declared))
            }
            Kind::Literal(literal) => match function.detail(id) {
                Some(Detail::Undefined) => Sym::Undefined,
                Some(Detail::Typed(declared)) => self.literal(literal, Some(declared)),
                _ => self.literal(literal, None),
            },
            Kind::Constant => Sym::Unknown,
            Kind::Name(name) => self.named(name),
            Kind::Read(variable) => {
                let value = self.read(*variable);
                self.understood = value.is_whole().then_some(id);
                value
            }
            Kind::Bind(variable) => self.write(*variable, Sym::Unknown),
            Kind::Unset(variable) => {
                self.state.variables[variable.index()] = if self.has_doubles() { Sym::Undefined } else { Sym::Unknown };
                Sym::Unknown
            }
            Kind::Captured { function, variable } => self.captured(*function, *variable),
            Kind::Subject => std::mem::take(&mut self.frame.subject),
            Kind::Function(_) => Sym::Function,
            Kind::Member { name, .. }
                if &**name == "stdin"
                    && let Some(rest) = self.rest_of_input() =>
            {
                rest
            }
            Kind::Member { object, name } => {
                let object = self.eval(*object);
                self.member(object, name)
            }
            Kind::Index { object, index } => self.indexed(id, *object, *index),
            Kind::Unary { operator, operand } => {
                let operand = self.eval(*operand);
                self.site = id;
                if matches!(function.detail(id), Some(Detail::TypeOf)) {
                    self.type_name(operand)
                } else {
                    self.unary(*operator, operand)
                }
            }
            Kind::Binary { operator: BinaryOperator::Chain, left, right } => self.chain(*left, *right),
            Kind::Binary { operator, left, right } => {
                let (left, right) = (self.eval(*left), self.eval(*right));
                self.fire_edge(id, [&left, &right]);
                (self.site, self.frame.subject) =
                    (id, if self.rules.has_python_sequences { right.clone() } else { Sym::Unknown });
                let are_whole = left.is_whole() && right.is_whole();
                let value = self.binary(*operator, left, right);
                self.understood = (are_whole && value.is_whole()).then_some(id);
                value
            }
            Kind::Cast { value, to } => {
                let value = self.eval(*value);
                if *to == Type::Unknown { Sym::Unknown } else { self.converted(value, to) }
            }
            Kind::Not(_) | Kind::And(..) | Kind::Or(..) => self.logic_as_value(id),
            Kind::Truth(claim) => {
                let value = self.eval_claim(*claim);
                // Assertions can be turned off, so a proof can't count on one.
                self.truth(&value).filter(|_| !self.is_proving()).into_iter().for_each(|it| self.require(it));
                Sym::Unknown
            }
            Kind::Call { callee, arguments } => self.call(id, *callee, arguments),
            Kind::List(items) => {
                let items = self.eval_all(items);
                self.sequence(false, items, None)
            }
            Kind::Range { start, end, inclusive } => match [*start, *end].map(|it| self.eval(it)) {
                [Sym::Integer(start, a), Sym::Integer(end, b)] => {
                    Sym::Range(start, self.terms.with(Op::Add, end, (*inclusive).into()), a.or(b))
                }
                _ => Sym::Unknown,
            },
            Kind::Pattern(_) => {
                self.bind(id, Sym::Unknown);
                Sym::Unknown
            }
            Kind::Matches { value, pattern } => {
                let value = self.eval(*value);
                self.matches(*pattern, &value).map_or(Sym::Unknown, Sym::Bool)
            }
            Kind::Assign { target, operator, value } => self.assign(id, *target, *operator, *value),
            Kind::Opaque(parts) if let (Some(Detail::Blank), [length]) = (function.detail(id), &parts[..]) => {
                let (length, zero) = (self.eval(*length), self.number(0));
                self.repeated(zero, length).unwrap_or_default()
            }
            Kind::Opaque(parts) => {
                let values = self.eval_all(parts);
                self.forget_lent(parts);
                // In C, it may be the initialiser of an array.
                let is_initialiser = !self.is_proving()
                    && self.rules.texts == glasstest_model::Texts::Terminated
                    && !function[id].may_throw;
                if is_initialiser { self.sequence(false, values, None) } else { self.disturb() }
            }
            Kind::Statement { body, .. } | Kind::Clause(body) => {
                self.fire(Point::Before(id));
                let value = self.eval(*body);
                self.fire(Point::After(id));
                value
            }
            Kind::WithoutRegisters { body, .. } => self.eval(*body),
            Kind::Block(items) => items.iter().enumerate().fold(Sym::Unknown, |_, (at, &item)| {
                self.weigh_twins(Opening::Item(id, at));
                self.eval(item)
            }),
            _ => self.control(id),
        }
    }

    pub(super) fn literal(&mut self, literal: &Literal, declared: Option<&Type>) -> Sym {
        match (literal, declared) {
            (Literal::Null, _) => Sym::Null,
            (Literal::Bool(value), _) => Sym::Bool(Term::of(*value)),
            (Literal::Integer(value), None) => {
                Sym::Integer(self.terms.integer((*value).into()), self.promotes().then_some(Width::INT))
            }
            (Literal::Integer(value), Some(declared)) if width_of(declared).is_some() || !self.promotes() => {
                Sym::Integer(self.terms.integer((*value).into()), width_of(declared))
            }
            (Literal::Integer(value), Some(Type::Bool)) => Sym::Bool(Term::of(*value != 0)),
            (Literal::Float(value), None) => Sym::Float(self.float(*value), (!self.rules.is_typed()).then_some(64)),
            (Literal::Float(value), Some(Type::Float { bits: 32 })) => {
                Sym::Float(self.float((*value as f32).into()), Some(32))
            }
            (Literal::Float(value), Some(Type::Float { bits: 64 })) => Sym::Float(self.float(*value), Some(64)),
            (Literal::Text(text), _) => self.text(text),
            (Literal::Integer(0), Some(Type::Pointer(_))) => Sym::Null,
            _ => Sym::Unknown,
        }
    }

    /// Whether code that the machine doesn't see may have written it.
    fn is_volatile(&self, variable: VariableId) -> bool {
        match self.frame.function[variable].sharing {
            Sharing::Private => false,
            Sharing::Read => self.frame.is_deferred || self.rules.values_change_in_place,
            Sharing::Written(_) => true,
        }
    }

    pub(super) fn read(&mut self, variable: VariableId) -> Sym {
        let Some(value) = self.state.variables.get(variable.index()).cloned() else { return Sym::Unknown };
        match self.is_proving() {
            true if self.is_volatile(variable) => self.write(variable, Sym::Unknown),
            true if matches!(value, Sym::Unknown) => self.write(variable, value),
            _ => value,
        }
    }

    /// Gives the value that the variable then has.
    pub(super) fn write(&mut self, variable: VariableId, value: Sym) -> Sym {
        let value = match value {
            // Using an iterator changes it.
            Sym::Walk(..) | Sym::Range(..) if self.is_proving() => Sym::Unknown,
            value => value.held(),
        };
        let value = if self.rules.is_typed() {
            self.converted(value, &self.frame.function[variable].declared_type)
        } else {
            value
        };
        if let Some(slot) = self.state.variables.get_mut(variable.index()) {
            *slot = value.clone();
        }
        value
    }

    /// Forgets the variables that unknown code was handed, where it can change them.
    pub(super) fn forget_lent(&mut self, lent: &[ExprId]) {
        for &(mut place) in
            lent.iter().filter(|_| self.rules.values_change_in_place && self.is_proving()).collect::<Vec<_>>()
        {
            while let Kind::Member { object, .. } | Kind::Index { object, .. } | Kind::Unary { operand: object, .. } =
                self.frame.function[place].kind
            {
                place = object;
            }
            if let Kind::Read(variable) = self.frame.function[place].kind {
                self.write(variable, Sym::Unknown);
            }
        }
    }

    /// A constant of the file. Proofs don't rely on one, since other files can assign it.
    fn captured(&mut self, function: glasstest_model::FunctionId, variable: VariableId) -> Sym {
        let program = self.frame.program;
        let value = (!self.is_proving() && self.depth < 8).then(|| program.sole_value(function, variable)).flatten();
        let Some(value) =
            value.filter(|&it| !matches!(program.function(function)[it].kind, Kind::Call { .. } | Kind::Opaque(_)))
        else {
            return Sym::Unknown;
        };
        let outer = (
            std::mem::replace(&mut self.frame, Frame::new(program, function, false)),
            std::mem::take(&mut self.state.variables),
        );
        self.state.variables = vec![Sym::Unknown; program.function(function).variables.len()];
        self.depth += 1;
        let value = self.eval(value);
        self.depth -= 1;
        (self.frame, self.state.variables) = outer;
        value
    }

    fn member(&mut self, object: Sym, name: &str) -> Sym {
        match self.present(object) {
            Sym::Object(fields) => {
                fields.borrow().iter().find(|it| it.0 == name).map(|it| it.1.clone()).unwrap_or_default()
            }
            Sym::Sequence(it, None) if name == "length" && !self.rules.has_python_sequences => {
                self.length_as_value(&it)
            }
            Sym::Sequence(it, None) if let Ok(position) = name.parse() => self.item_at(&it, position),
            _ => Sym::Unknown,
        }
    }

    fn type_name(&mut self, value: Sym) -> Sym {
        let name = match self.present(value) {
            _ if self.is_proving() => return Sym::Unknown,
            Sym::Undefined => "undefined",
            Sym::Bool(_) => "boolean",
            Sym::Integer(..) | Sym::Float(..) => "number",
            Sym::Sequence(it, _) if it.is_text => "string",
            Sym::Function => "function",
            Sym::Null | Sym::Sequence(..) | Sym::Object(_) => "object",
            _ => return Sym::Unknown,
        };
        self.text(name)
    }

    fn assign(&mut self, id: ExprId, target: ExprId, operator: Option<BinaryOperator>, value: ExprId) -> Sym {
        let function = self.frame.function;
        let Some(operator) = operator else {
            let value = self.eval(value);
            if function[id].may_throw {
                self.maybe_throw();
            }
            return self.bind(target, value);
        };
        let place = self.place(target);
        let (old, operand) = (self.load(&place), self.eval(value));
        self.site = id;
        let is_scalar = matches!(old, Sym::Integer(..) | Sym::Float(..) | Sym::Bool(_));
        let are_whole = old.is_whole() && operand.is_whole();
        let new = self.binary(operator, old.clone(), operand);
        let is_understood = are_whole && new.is_whole() && matches!(place, Place::Variable(_));
        if !is_scalar {
            self.disturb();
        }
        if !is_understood {
            self.maybe_throw();
        }
        let new = self.store(&place, new);
        self.understood = is_understood.then_some(id);
        match function.detail(id) {
            Some(Detail::Postfix) if is_scalar || !self.is_proving() => old,
            Some(Detail::Postfix) => Sym::Unknown,
            _ => new,
        }
    }

    /// Writes a value to a target, and gives what the assignment is worth.
    pub(super) fn bind(&mut self, target: ExprId, value: Sym) -> Sym {
        if let Kind::Pattern(_) = self.frame.function[target].kind {
            self.maybe_throw();
            self.has_met_the_unknown |= self.failures.is_some();
            self.matches(target, &value).filter(|_| !self.is_proving()).into_iter().for_each(|it| self.require(it));
            return value;
        }
        let place = self.place(target);
        self.store(&place, value)
    }

    fn place(&mut self, target: ExprId) -> Place {
        let function = self.frame.function;
        let place = match &function[target].kind {
            Kind::Bind(variable) => return Place::Variable(*variable),
            Kind::Index { object, index } => Place::Item(self.eval(*object), self.eval(*index)),
            Kind::Member { object, name } => Place::Field(self.eval(*object), name.to_string()),
            Kind::Unary { operator: UnaryOperator::Dereference, operand } => match function[*operand].kind {
                Kind::Read(variable) if self.rules.values_change_in_place && !self.is_proving() => {
                    return Place::Variable(variable);
                }
                _ => Place::Item(self.eval(*operand), self.number(0)),
            },
            Kind::Name(name) if !self.is_proving() => Place::Field(self.named("this"), name.to_string()),
            _ => Place::Field(self.eval(target), String::new()),
        };
        self.forget_lent(&[target]);
        self.maybe_throw();
        if self.is_proving() { Place::Field(Sym::Unknown, String::new()) } else { place }
    }

    fn load(&mut self, place: &Place) -> Sym {
        match place {
            Place::Variable(variable) => self.read(*variable),
            Place::Item(object, index) => self.item(object.clone(), index.clone()),
            Place::Field(object, name) => self.member(object.clone(), name),
        }
    }

    fn store(&mut self, place: &Place, value: Sym) -> Sym {
        match place {
            Place::Variable(variable) => return self.write(*variable, value),
            Place::Item(object, index) => self.store_item(object.clone(), index.clone(), value.clone()),
            Place::Field(Sym::Object(fields), name) => fields.borrow_mut().insert(0, (name.clone(), value.clone())),
            Place::Field(..) => return self.disturb(),
        }
        value
    }
}

/// Where an assignment writes.
enum Place {
    Variable(VariableId),
    Item(Sym, Sym),
    Field(Sym, String),
}
