//! Scopes: which variable a name means, who else can reach it, and whether it is sure to have a value.

use glasstest_model::{ALL_NAMES, ExprId, FunctionId, Kind, Sharing, Span, Type, Variable, VariableId};
use ruff_python_ast::{Expr, Stmt};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Lowerer;
use super::bindings::{self, Bindings};
use crate::conventions::is_built_in;

/// What a file says if it makes names that no statement shows.
const DEFINING_NAMES: [&str; 7] =
    ["globals()", "exec(", "builtins.", "__builtins__", "._convert_(", "global_enum", "sys.modules[__name__]"];

type Place = (FunctionId, VariableId);

pub struct Names<'s> {
    /// The top level first.
    scopes: Vec<Scope<'s>>,
    ever_unbound: FxHashSet<&'s str>,
    /// Those that a `global` or a list of type parameters brings in, with no variable.
    pub declared_otherwise: FxHashSet<&'s str>,
    /// The variables that every way to the current statement has bound, and the order in which they became so.
    assigned: FxHashSet<Place>,
    assigned_in_order: Vec<Place>,
}

struct Scope<'s> {
    /// A class's names are hidden from the scopes inside it.
    is_class: bool,
    names: FxHashMap<&'s str, Meaning>,
}

#[derive(Clone, Copy)]
enum Meaning {
    Variable(Place),
    Global,
    ClassAttribute,
}

impl<'s> Names<'s> {
    pub fn of(file: &'s [Stmt]) -> Self {
        let (scopes, declared_otherwise, assigned, assigned_in_order) = Default::default();
        Self { scopes, ever_unbound: bindings::ever_unbound(file), declared_otherwise, assigned, assigned_in_order }
    }

    pub fn leave(&mut self) {
        self.scopes.pop();
    }

    fn resolve(&self, name: &str) -> Option<Meaning> {
        let mut visible = self.scopes.iter().rev().enumerate().filter(|(depth, scope)| *depth == 0 || !scope.is_class);
        match visible.find_map(|(_, scope)| scope.names.get(name))? {
            Meaning::Global => self.scopes[0].names.get(name).copied(),
            &meaning => Some(meaning),
        }
    }

    fn place_of(&self, name: &str) -> Option<Place> {
        if let Meaning::Variable(place) = self.resolve(name)? { Some(place) } else { None }
    }

    pub fn is_builtin(&self, expression: &Expr, builtin: &str) -> bool {
        matches!(expression, Expr::Name(name) if name.id == builtin) && self.resolve(builtin).is_none()
    }
}

impl<'s> Lowerer<'s> {
    /// Enters a scope whose names are variables of the current function.
    pub(super) fn enter_function(&mut self, bindings: Bindings<'s>) {
        self.enter(bindings, false);
    }

    pub(super) fn enter_class(&mut self, bindings: Bindings<'s>) {
        self.enter(bindings, true);
    }

    fn enter(&mut self, bindings: Bindings<'s>, is_class: bool) {
        let mut names = FxHashMap::default();
        self.names.declared_otherwise.extend(bindings.globals.iter().chain(&bindings.type_parameters));
        if !self.names.scopes.is_empty() {
            names.extend(bindings.globals.iter().map(|&name| (name, Meaning::Global)));
        }
        for (name, span) in bindings.bound.into_iter().filter(|it| !bindings.nonlocals.contains(&it.0)) {
            names.entry(name).or_insert_with(|| match is_class {
                true => Meaning::ClassAttribute,
                false => {
                    Meaning::Variable((self.context.function, self.function().declare(Variable::local(name, span))))
                }
            });
        }
        self.names.scopes.push(Scope { is_class, names });
    }

    /// The variable of the current function that a name means.
    pub(super) fn variable(&mut self, name: &str) -> Option<&mut Variable> {
        let (_, variable) = self.names.place_of(name).filter(|place| place.0 == self.context.function)?;
        Some(&mut self.function().variables[variable.index()])
    }

    pub(super) fn declare_type(&mut self, name: &str, declared: Type) {
        if let Some(variable) = self.variable(name).filter(|it| it.declared_type == Type::Unknown) {
            variable.declared_type = declared;
        }
    }

    pub(super) fn read(&mut self, name: &str, span: Span) -> ExprId {
        match self.reach(name, Sharing::Read) {
            Ok(variable) => {
                let is_assigned = self.names.assigned.contains(&(self.context.function, variable));
                self.add_throwing(Kind::Read(variable), span, !is_assigned)
            }
            Err(other) => {
                if matches!(other, Kind::Name(_)) && !is_built_in(name) && self.names.resolve(name).is_none() {
                    self.module.unknown_names.iter_mut().for_each(|it| it.push((self.context.function, span)));
                }
                self.add(other, span)
            }
        }
    }

    /// Once the whole file is known.
    pub(super) fn settle_unknown_names(&mut self) {
        let (text, declared) = (self.text, &self.names.declared_otherwise);
        let is_open = self.module.links.imports.iter().any(|it| &*it.name == ALL_NAMES)
            || DEFINING_NAMES.iter().any(|it| text.contains(it));
        self.module.unknown_names.take_if(|_| is_open);
        self.module.unknown_names.iter_mut().for_each(|it| it.retain(|it| !declared.contains(it.1.text(text))));
    }

    /// For what is imported or defined, which can matter for its effects alone.
    pub(super) fn keep(&mut self, name: &str) {
        self.variable(name).into_iter().for_each(|it| it.is_kept = true);
    }

    /// A write that the rest of the block can't count on.
    pub(super) fn write(&mut self, name: &str, span: Span) -> ExprId {
        let kind = self.reach(name, Sharing::Written("another function assigns it")).map_or_else(|it| it, Kind::Bind);
        self.add(kind, span)
    }

    /// A write that always comes before the rest of the block.
    pub(super) fn bind(&mut self, name: &str, span: Span) -> ExprId {
        self.note_assigned(name);
        self.write(name, span)
    }

    pub(super) fn unbind(&mut self, name: &str, span: Span) -> ExprId {
        let kind = self.reach(name, Sharing::Written("another function deletes it")).map_or_else(|it| it, Kind::Unset);
        self.add_throwing(kind, span, true)
    }

    pub(super) fn note_assigned(&mut self, name: &str) {
        let own = self.names.place_of(name).filter(|place| place.0 == self.context.function);
        if let Some(place) = own.filter(|_| !self.names.ever_unbound.contains(name))
            && self.names.assigned.insert(place)
        {
            self.names.assigned_in_order.push(place);
        }
    }

    /// Lowers code that may not run to its end before what follows it does.
    pub(super) fn conditionally<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let known = self.names.assigned_in_order.len();
        let lowered = lower(self);
        for place in self.names.assigned_in_order.drain(known..) {
            self.names.assigned.remove(&place);
        }
        lowered
    }

    /// Gives the current function's variable, or else the node for a name from outside it, which is then `shared`.
    fn reach(&mut self, name: &str, shared: Sharing) -> Result<VariableId, Kind> {
        let (function, variable) = self.names.place_of(name).ok_or_else(|| Kind::Name(name.into()))?;
        if function == self.context.function {
            return Ok(variable);
        }
        share(&mut self.module.functions[function.index()].variables[variable.index()], shared);
        Err(Kind::Captured { function, variable })
    }
}

/// Widens what other code can do to a variable.
pub fn share(variable: &mut Variable, sharing: Sharing) {
    if !matches!(variable.sharing, Sharing::Written(_)) {
        variable.sharing = sharing;
    }
}
