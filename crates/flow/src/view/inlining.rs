//! Puts the graphs of a module's functions where they are called, just before the node that holds the call.

use glasstest_model::{ExprId, Function, FunctionId, Kind, Module, Span};

use super::{Edge, Label, Role, View};

/// Calls can multiply without end, so once this many nodes have been added the rest stay as they are.
const MOST_NODES: usize = 2000;
/// The names by which a method knows its own object or class.
const OWN_OBJECT: [&str; 4] = ["this", "self", "Self", "cls"];

pub fn inlined(module: &Module, function: FunctionId, data_flow: bool) -> View {
    Inliner { module, data_flow, callers: Vec::new(), nodes: 0 }.view(function)
}

struct Inliner<'m> {
    module: &'m Module,
    data_flow: bool,
    callers: Vec<FunctionId>,
    nodes: usize,
}

impl Inliner<'_> {
    fn view(&mut self, function: FunctionId) -> View {
        let (own, owners) = View::alone(self.module, function, self.data_flow);
        self.nodes += if self.callers.is_empty() { 0 } else { own.nodes.len() };
        self.callers.push(function);
        let mut calls = vec![Vec::new(); own.nodes.len()];
        for (span, callee) in self.calls_in(&self.module.functions[function.index()]) {
            if let Some(owner) = owners.of_code(span).filter(|_| !self.callers.contains(&callee)) {
                calls[owner].push((span, callee));
            }
        }

        let (mut view, mut first, mut last) = (View::default(), Vec::new(), Vec::new());
        for (node, calls) in own.nodes.into_iter().zip(calls) {
            first.push(view.nodes.len());
            for (span, callee) in calls {
                if self.nodes < MOST_NODES {
                    view.append(self.view(callee), callee, span);
                }
            }
            last.push(view.nodes.len());
            view.nodes.push(node);
        }
        // What a for-each goes over is worked out once, not on each round.
        let mut is_for_each = vec![false; last.len()];
        own.edges.iter().for_each(|edge| is_for_each[edge.from] |= edge.label == Some(Label::Item));
        for edge in own.edges {
            let starts = if is_for_each[edge.to] && edge.to <= edge.from { &last } else { &first };
            view.edges.push(Edge { from: last[edge.from], to: starts[edge.to], ..edge });
        }
        view.edges.sort_by_key(|edge| edge.from);
        self.callers.pop();
        view
    }

    /// The calls whose target is evident, in the order in which they are made.
    fn calls_in(&self, caller: &Function) -> Vec<(Span, FunctionId)> {
        let calls = caller.exprs().filter_map(|(_, expr)| match &expr.kind {
            Kind::Call { callee, arguments } => Some((expr.span, self.target(caller, *callee, arguments.len())?)),
            _ => None,
        });
        let mut calls: Vec<_> = calls.collect();
        calls.sort_by_key(|it| it.0.end);
        calls
    }

    /// The one function of that name that is nearest in scope. Overloads are told apart by their number of parameters.
    fn target(&self, caller: &Function, callee: ExprId, arguments: usize) -> Option<FunctionId> {
        let functions = &self.module.functions;
        let (name, class) = match &caller[callee].kind {
            Kind::Function(function) => return Some(*function).filter(|it| it.index() < functions.len()),
            Kind::Member { object, name } => (&**name, Some(self.name(caller, *object)?)),
            _ => {
                let path = self.name(caller, callee)?;
                path.rsplit_once("::").map_or((path, None), |(class, name)| (name, Some(class)))
            }
        };
        let own_name = format!("{}.{}.", caller.scope, caller.name);
        let encloses_caller = |it: &Function| {
            it.scope.is_empty() || own_name.trim_start_matches('.').starts_with(&format!("{}.", it.scope))
        };
        let is_in_reach = |it: &Function| match class {
            // Only where methods are handed no object can they be called by their bare names.
            None => encloses_caller(it) && (it.class.is_none() || !self.names_own_object(it)),
            Some(class) if OWN_OBJECT.contains(&class) => {
                (it.class.is_some() || self.names_own_object(it)) && encloses_caller(it)
            }
            Some(class) => it.scope.rsplit('.').next() == Some(class),
        };
        let mut found: Vec<usize> = (0..functions.len()).collect();
        found.retain(|&it| functions[it].name == name && functions[it].body.is_some() && is_in_reach(&functions[it]));
        let nearest = found.iter().map(|&it| functions[it].scope.len()).max()?;
        found.retain(|&it| functions[it].scope.len() == nearest);
        if found.len() > 1 {
            found.retain(|&it| functions[it].variables.iter().filter(|it| it.is_parameter).count() == arguments);
        }
        (found.len() == 1).then(|| FunctionId::new(found[0]))
    }

    fn names_own_object(&self, method: &Function) -> bool {
        method.variables.first().is_some_and(|it| it.is_parameter && OWN_OBJECT.contains(&&*it.name))
    }

    /// The name that an expression is, unless it is a parameter that could hold any function.
    fn name<'f>(&'f self, caller: &'f Function, expr: ExprId) -> Option<&'f str> {
        let variable = match caller[expr].kind {
            Kind::Name(ref name) => return Some(name),
            Kind::Read(variable) => &caller[variable],
            Kind::Captured { function, variable } => {
                self.module.functions.get(function.index())?.variables.get(variable.index())?
            }
            _ => return None,
        };
        Some(&*variable.name).filter(|name| !variable.is_parameter || OWN_OBJECT.contains(name))
    }
}

impl View {
    /// Adds the graph of the function that `call` calls, with an edge on to the next node to be added.
    fn append(&mut self, mut callee: View, function: FunctionId, call: Span) {
        let (entry, exit) = (self.nodes.len(), self.nodes.len() + callee.nodes.len() - 1);
        for (node, role) in [(0, Role::Call), (exit - entry, Role::Return)] {
            let step = &mut callee.nodes[node].steps[0];
            (step.role, step.span) = (role, call);
        }
        callee.nodes[0].steps[0].callee = Some(function);
        self.nodes.extend(callee.nodes);
        self.edges.extend(callee.edges.into_iter().map(|it| Edge { from: entry + it.from, to: entry + it.to, ..it }));
        self.edges.push(Edge { from: exit, to: exit + 1, label: None, counts: true, witness: None, steps: Vec::new() });
    }
}
