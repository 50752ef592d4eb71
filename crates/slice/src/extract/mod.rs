//! Turns a function's tree into a [`Body`].

mod calls;
mod control;
mod expressions;
mod outside;
mod storage;

use glasstest_model::graph::{NodeId, NodeKind};
use glasstest_model::{ExprId, Function, Graph, Kind, Name, Span, Try};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::body::*;
use crate::callees::Flow;
use crate::methods::SLOTS;
use crate::names::Names;
use crate::place::{Place, Root, Selector};
use crate::program::{Routine, RoutineId};
use crate::undeclared::Undeclared;
use crate::variables::Variables;

/// What is known of the whole program.
#[derive(Clone, Copy)]
pub struct Context<'p> {
    pub names: &'p Names<'p>,
    pub flow: &'p Flow<'p>,
    pub variables: &'p Variables,
    pub undeclared: &'p Undeclared<'p>,
    pub watch: &'p Watch<'p>,
}

/// The statements that are criteria. All that their values hold counts as read, though they only pass a reference on.
#[derive(Default)]
pub struct Watch<'w> {
    pub everything: bool,
    /// With the variable that is asked about. A function's head has no expression.
    pub statements: FxHashMap<(RoutineId, Option<ExprId>), Option<&'w str>>,
}

pub fn body<'p>(context: Context<'p>, id: RoutineId) -> Body {
    let program = context.names.program;
    let (routine, function) = (&program[id], program[id].function);
    let graph = Graph::for_dependence(function, program.files[routine.file].module.semantics);
    let mut ends = vec![None; function.exprs().len()];
    graph.evaluations.iter().for_each(|it| ends[it.expr.index()] = Some(it.node));
    let mut choices: FxHashMap<Span, SmallVec<[NodeId; 1]>> = FxHashMap::default();
    for (index, node) in graph.nodes.iter().enumerate().filter(|it| it.1.kind == NodeKind::Choice) {
        choices.entry(node.span).or_default().push(NodeId::new(index));
    }
    let starts = graph.statements.iter().copied().collect();
    let slots = if routine.has_plain_parameters { (routine.parameters.len() + 1).clamp(2, SLOTS) } else { 2 };
    let (steps, sets, invocations, closures, addressed, observers, raised, suspensions, prints) = Default::default();
    let parts = vec![Part { span: function.head, expr: None, parent: None }];
    let body = Body {
        graph,
        steps,
        slots,
        sets,
        parts,
        invocations,
        closures,
        addressed,
        observers,
        raised,
        suspensions,
        prints,
    };
    let has_subjects = function.exprs().any(|it| matches!(it.1.kind, Kind::Subject));
    let mut extractor = Extractor {
        context,
        id,
        routine,
        function,
        body,
        ends,
        starts,
        choices,
        node: Graph::ENTRY,
        part: Body::HEAD,
        subject: Value::default(),
        remembered: has_subjects.then(FxHashMap::default),
        guards: Vec::new(),
        targets: Vec::new(),
        watching: Watching::default(),
    };
    extractor.enter();
    extractor.body
}

struct Extractor<'p> {
    context: Context<'p>,
    id: RoutineId,
    routine: &'p Routine<'p>,
    function: &'p Function,
    body: Body,
    /// By expression: the node in which it ends, if control can come to it.
    ends: Vec<Option<NodeId>>,
    starts: FxHashMap<ExprId, NodeId>,
    /// By the span of their subject.
    choices: FxHashMap<Span, SmallVec<[NodeId; 1]>>,
    /// Where new steps go.
    node: NodeId,
    part: PartId,
    /// What a name that is bound with no assignment takes its value from.
    subject: Value,
    /// Values by their span, if some [`Kind::Subject`] will need one.
    remembered: Option<FxHashMap<Span, Value>>,
    /// The `try`s whose bodies are open.
    guards: Vec<&'p Try>,
    /// What `break` can give a value to: labels, and the expression.
    targets: Vec<(&'p [Name], ExprId, Option<SetId>)>,
    watching: Watching<'p>,
}

#[derive(Default)]
struct Watching<'p> {
    is_on: bool,
    variable: Option<&'p str>,
    /// The cells that the statement means by the variable's name.
    mentions: Vec<Value>,
}

impl<'p> Extractor<'p> {
    fn enter(&mut self) {
        self.step([], Access::None, Role::Decides);
        for _ in 0..self.body.slots {
            let slot = self.step([], Access::None, Role::Plain);
            self.body.steps[slot.index()].part = None;
        }
        let (routine, names) = (self.routine, self.context.names);
        if let Some(receives) = routine.receives {
            self.bind(self.id, receives.variable, self.slot(0).0, Strength::Replacing, Some(0));
        }
        for (position, &variable) in routine.parameters.iter().enumerate() {
            let slot = if routine.has_plain_parameters { (position + 1).min(SLOTS - 1) } else { 1 };
            self.bind(self.id, variable, self.slot(slot).0, Strength::Replacing, Some(slot));
        }
        for default in self.context.undeclared.defaults.get(&self.id).into_iter().flatten() {
            let value = if default.is_variable {
                Value { step: None, objects: self.objects_of(default.symbol, 0) }
            } else {
                // Callers know nothing of the symbol, so they take its contents with the value.
                let objects = Some(self.one(Root::Shared(default.symbol)));
                Value { step: self.inspect(Value { step: None, objects }), objects }
            };
            if value.objects.is_some() {
                self.bind(self.id, default.parameter, value, Strength::Weak, None);
            }
        }
        if self.context.variables.captured.contains(names.receiver(self.id).index()) {
            let (cell, receiver) = (self.one(Root::Shared(names.receiver(self.id))), self.argument(0));
            self.write(Value { step: None, objects: Some(cell) }, receiver, Strength::Replacing);
        }
        if let Some(&Some(variable)) = self.context.watch.statements.get(&(self.id, None)) {
            self.observe_by_name(variable, self.function.span);
        }
        if let Some(body) = self.function.body {
            self.function_body(body);
        }
    }

    fn slot(&self, slot: usize) -> (Value, Root) {
        (Value { step: Some(StepId::new(1 + slot)), objects: None }, Root::Argument(slot as u32))
    }

    fn argument(&mut self, slot: usize) -> Value {
        let (value, root) = self.slot(slot);
        Value { objects: Some(self.one(root)), ..value }
    }

    fn kind(&self, expr: ExprId) -> &'p Kind {
        &self.function[expr].kind
    }

    fn span(&self, expr: ExprId) -> Span {
        self.function[expr].span
    }

    fn code(&self, expr: ExprId) -> &'p str {
        self.span(expr).text(self.routine.text)
    }

    fn calls(&self) -> &'static glasstest_model::conventions::Calls {
        &self.context.names.program.conventions.calls
    }

    /// Moves to where an expression ends.
    fn at(&mut self, expr: ExprId) {
        self.node = self.ends[expr.index()].unwrap_or(self.node);
    }

    fn step(&mut self, inputs: impl IntoIterator<Item = Option<StepId>>, access: Access, role: Role) -> StepId {
        let inputs = inputs.into_iter().flatten().collect();
        self.body.steps.push(Step { node: self.node, part: Some(self.part), inputs, access, role });
        StepId::new(self.body.steps.len() - 1)
    }

    /// A step that depends on all of these.
    fn join(&mut self, steps: impl IntoIterator<Item = Option<StepId>>) -> Option<StepId> {
        let steps: SmallVec<[StepId; 4]> = steps.into_iter().flatten().collect();
        match steps[..] {
            [] | [_] => steps.first().copied(),
            _ => Some(self.step(steps.into_iter().map(Some), Access::None, Role::Plain)),
        }
    }

    fn merge(&mut self, values: &[Value]) -> Value {
        Value {
            step: self.join(values.iter().map(|it| it.step)),
            objects: self.either(values.iter().map(|it| it.objects)),
        }
    }

    /// A step that depends on the value and on all that it holds now.
    fn inspect(&mut self, value: Value) -> Option<StepId> {
        value.objects.map(|it| self.step([value.step], Access::Inspect(it), Role::Plain)).or(value.step)
    }

    fn set(&mut self, set: Set) -> SetId {
        self.body.sets.push(set);
        SetId::new(self.body.sets.len() - 1)
    }

    fn one(&mut self, place: impl Into<Place>) -> SetId {
        self.set(Set::One(place.into()))
    }

    fn either(&mut self, sets: impl IntoIterator<Item = Option<SetId>>) -> Option<SetId> {
        sets.into_iter().flatten().reduce(|a, b| self.set(Set::Either(a, b)))
    }

    fn select(&mut self, objects: Option<SetId>, selector: Selector) -> Option<SetId> {
        objects.map(|it| self.set(Set::Select(it, selector)))
    }

    fn elements(&mut self, objects: Option<SetId>) -> Option<SetId> {
        self.select(objects, Selector::ANY).map(|it| self.set(Set::Load(it)))
    }

    fn store(&mut self, cells: Option<SetId>, objects: Option<SetId>) {
        if let Some((cells, objects)) = cells.zip(objects) {
            self.set(Set::Store { cells, objects });
        }
    }

    /// Makes the containers hold the objects.
    fn put(&mut self, containers: Option<SetId>, selector: Selector, objects: Option<SetId>) {
        let cells = self.select(containers.filter(|_| objects.is_some()), selector);
        self.store(cells, objects);
    }

    /// `cells` has the step that picks them.
    fn write(&mut self, cells: Value, value: Value, strength: Strength) -> StepId {
        self.store(cells.objects, value.objects);
        let access = cells.objects.map_or(Access::None, |it| Access::Write(it, strength));
        self.step([cells.step, value.step], access, Role::Plain)
    }

    fn read(&mut self, cells: Value) -> Value {
        let Some(set) = cells.objects else { return cells };
        Value {
            step: Some(self.step([cells.step], Access::Read(set), Role::Plain)),
            objects: Some(self.set(Set::Load(set))),
        }
    }

    /// A value that leaves the statement is read in full, if the statement is a criterion.
    fn show(&mut self, value: Value) {
        if self.watching.is_on {
            self.inspect(value);
        }
    }

    /// Notes the cells of an expression, if it is what the criterion asks about.
    fn mention(&mut self, expr: ExprId, cells: impl FnOnce(&mut Self) -> Value) {
        if self.watching.variable.is_some_and(|it| it == self.code(expr) || self.variable_name(expr) == Some(it)) {
            let cells = cells(self);
            self.watching.mentions.push(cells);
            if !self.is_simple_statement() {
                self.observe(cells);
            }
        }
    }

    fn variable_name(&self, expr: ExprId) -> Option<&'p str> {
        if let Kind::Read(variable) = self.kind(expr) { Some(&self.function[*variable].name) } else { None }
    }

    /// Whether control goes from the current statement straight to the next.
    fn is_simple_statement(&self) -> bool {
        self.body.parts[self.part.index()]
            .expr
            .is_some_and(|it| matches!(self.kind(it), Kind::Statement { followable: true, .. }))
    }

    fn observe(&mut self, cells: Value) {
        let first = self.body.steps.len();
        let value = self.read(cells);
        let inspected = self.inspect(value);
        self.step([inspected], Access::None, Role::Plain);
        for index in first..self.body.steps.len() {
            self.body.steps[index].part = None;
            self.body.observers.push(Observer { step: StepId::new(index), part: self.part });
        }
    }
}
