//! Calls: of the file's own functions, of the library, and of anything else.

use glasstest_model::{
    Detail, ExprId, FunctionId, Kind, Operation, Point, Reading, Signature, UnaryOperator, VariableId,
};

use super::input::Unread;
use super::{Exit, Frame, Machine, Mode, Opening, Sym};
use crate::term::Term;
use crate::{Program, Subject};

/// How deep calls are followed, for a proof and for one input.
const DEEPEST: [u32; 2] = [4, 48];

impl<'m> Machine<'m> {
    /// Runs a function with these arguments, where they meet its precondition. False if they are known not to.
    pub fn run(&mut self, subject: Subject<'m>, precondition: Option<&'m Program<'m>>, arguments: Vec<Sym>) -> bool {
        if let Some((program, id)) = precondition.zip(subject.precondition.map(|it| it.function)) {
            let parameters = program.function(id).variables.iter().enumerate().filter(|it| it.1.is_parameter);
            let verdict = self.enter(
                Frame::new(program, id, false),
                parameters.map(|it| Some(VariableId::new(it.0))).zip(arguments.clone()),
            );
            match self.truth(&verdict).filter(|_| self.is_alive()) {
                Some(holds) => _ = self.split(holds),
                // The real run will say.
                None if !self.is_proving() => (self.state.guard, self.gave_up) = (Term::TRUE, false),
                None => {}
            }
            if !self.is_alive() {
                return false;
            }
        }
        let function = subject.program.function(subject.signature.function);
        let has_unseen_jumps = function.exprs().any(|it| match &it.1.kind {
            Kind::Label { address_taken, .. } => *address_taken,
            Kind::Name(name) => self.rules.returning_twice.contains(&&**name),
            _ => false,
        });
        self.entered = self.state.guard;
        self.gave_up |= has_unseen_jumps && self.is_proving();
        if let (Some(_), [Sym::Sequence(lines, _)], false) =
            (subject.signature.script, &arguments[..], self.is_proving())
        {
            self.unread = Some(Unread::of(lines.clone()));
        }
        let mut frame = Frame::new(subject.program, subject.signature.function, true);
        frame.receiver = arguments.first().filter(|_| subject.signature.has_receiver).cloned().unwrap_or_default();
        self.enter(frame, subject.signature.parameters.iter().map(|it| it.variable).zip(arguments));
        true
    }

    /// Runs a function's body, and gives what it returns.
    fn enter(&mut self, frame: Frame<'m>, arguments: impl Iterator<Item = (Option<VariableId>, Sym)>) -> Sym {
        let (function, zero) = (frame.function, self.terms.integer(0));
        let registers =
            if let (Mode::Proving(it), true) = (&self.mode, frame.is_probed) { it.plan.registers } else { 0 };
        let variables = std::mem::replace(&mut self.state.variables, vec![Sym::Unknown; function.variables.len()]);
        let registers = std::mem::replace(&mut self.state.registers, vec![zero; registers as usize]);
        let caller = std::mem::replace(&mut self.frame, frame);
        arguments.filter_map(|(variable, value)| Some((variable?, value))).for_each(|it| _ = self.write(it.0, it.1));
        self.depth += 1;
        self.fire(Point::Entry);
        self.weigh_twins(Opening::Body);
        let jumps_back = |this: &Self| this.frame.exits.iter().any(|it| matches!(it.0, Exit::Goto(_)));
        let mut last = function.body.map(|body| self.eval(body)).unwrap_or_default();
        while jumps_back(self) {
            let fuel = self.fuel;
            last = function.body.filter(|_| !self.is_proving()).map(|body| self.eval(body)).unwrap_or_default();
            if self.fuel == fuel {
                self.gave_up = true;
                self.frame.exits.clear();
            }
        }
        self.depth -= 1;
        let mut returned = match () {
            _ if self.rules.is_typed() => {
                if self.is_proving() {
                    Sym::Unknown
                } else {
                    last
                }
            }
            _ if self.has_doubles() => Sym::Undefined,
            _ => Sym::Null,
        };
        let is_studied = self.frame.is_probed && self.is_proving();
        self.returns.extend((is_studied && self.is_alive()).then(|| (self.state.guard, returned.clone())));
        for (exit, (state, value)) in std::mem::take(&mut self.frame.exits) {
            if exit == Exit::Return {
                let value = if self.rules.is_typed() { self.converted(value, &function.returns) } else { value };
                self.returns.extend(is_studied.then(|| (state.guard, value.clone())));
                returned = self.join(returned, (state, value));
            } else {
                self.frame.exits.push((exit, (state, value)));
            }
        }
        for (exit, (mut state, value)) in std::mem::replace(&mut self.frame, caller).exits {
            (state.variables, state.registers) = (variables.clone(), registers.clone());
            self.exit(exit, state, value);
        }
        if self.is_alive() {
            (self.state.variables, self.state.registers) = (variables, registers);
        }
        returned
    }

    /// A name that is no variable.
    pub(super) fn named(&mut self, name: &str) -> Sym {
        match (self.rules.operation(name), &self.frame.receiver) {
            (Some(Operation::Absent), _) => Sym::Null,
            (_, receiver) if name == "this" => receiver.clone(),
            (_, Sym::Object(fields)) if self.promotes() => {
                fields.borrow().iter().find(|it| it.0 == name).map(|it| it.1.clone()).unwrap_or_default()
            }
            _ => Sym::Unknown,
        }
    }

    /// The signature of a function whose body can stand in for a call of it.
    fn callable(&self, id: FunctionId, arguments: usize) -> Option<&'m Signature> {
        let (program, deepest) = (self.frame.program, DEEPEST[usize::from(!self.is_proving())]);
        let is_unusual = |kind: &Kind| match kind {
            Kind::Unary { operator: UnaryOperator::Yield | UnaryOperator::Await, .. }
            | Kind::Label { address_taken: true, .. } => true,
            // An unknown macro may return.
            Kind::Opaque(_) => self.rules.values_change_in_place && self.is_proving(),
            Kind::Jump { jump: glasstest_model::Jump::Goto(_), .. } => self.is_proving(),
            Kind::Name(name) => self.rules.returning_twice.contains(&&**name),
            _ => false,
        };
        let signature = program
            .signatures
            .iter()
            .find(|it| it.function == id && it.is_plain && it.parameters.len() == arguments)?;
        let is_recursive = self.is_proving() && id == self.frame.id;
        (self.depth < deepest && !is_recursive && !program.function(id).exprs().any(|it| is_unusual(&it.1.kind)))
            .then_some(signature)
    }

    pub(super) fn call(&mut self, id: ExprId, callee: ExprId, arguments: &[ExprId]) -> Sym {
        let (program, function) = (self.frame.program, self.frame.function);
        let is_regular = !matches!(function.detail(id), Some(Detail::Irregular));
        let own = program.resolve(function, callee, arguments.len());
        let reading = self.reading(callee).filter(|_| own.is_none());
        if let Some(value) = reading.and_then(|it| self.take_input(it, arguments)) {
            return value;
        }
        let (operation, receiver) = match &function[callee].kind {
            _ if own.is_some() => (None, None),
            Kind::Name(name) => (self.rules.operation(name), None),
            Kind::Member { object, name } => match &function[*object].kind {
                Kind::Name(owner) if let Some(operation) = self.rules.operation(&format!("{owner}.{name}")) => {
                    (Some(operation), None)
                }
                _ => (self.rules.operation(&format!(".{name}")), Some(self.eval(*object))),
            },
            _ => (None, Some(self.eval(callee))),
        };
        let followed = own.filter(|_| is_regular).and_then(|it| self.callable(it, arguments.len()));
        if followed.is_none() {
            self.maybe_throw();
        }
        let values: Vec<Sym> = receiver.into_iter().chain(self.eval_all(arguments)).collect();
        self.site = id;
        if !self.is_alive() {
            return Sym::Unknown;
        }
        if let Some(signature) = followed {
            if let Mode::Proving(proving) = &mut self.mode {
                proving.used_others = true;
            }
            let value = self.enter(
                Frame::new(program, signature.function, false),
                signature.parameters.iter().map(|it| it.variable).zip(values),
            );
            self.understood = value.is_whole().then_some(id);
            return value;
        }
        let is_of_a_text = matches!(values.first(), Some(Sym::Sequence(it, _)) if it.is_text);
        let operation = operation.filter(|_| is_regular && (reading != Some(Reading::Splits) || is_of_a_text));
        let known = operation.and_then(|it| self.perform(it, values.clone()));
        known.or_else(|| self.pass_on(reading?, id, callee, &values)).unwrap_or_else(|| {
            if matches!(function[callee].kind, Kind::Member { .. }) {
                self.forget_lent(&[callee]);
            }
            self.disturb()
        })
    }
}
