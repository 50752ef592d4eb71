//! Names: which function owns a variable, who else can touch it, and whether using it can throw.

use glasstest_model::{ExprId, FunctionId, Kind, Literal, Sharing, Span, Variable, VariableId};
use oxc_ast::ast::{BindingIdentifier, IdentifierReference};
use oxc_semantic::{ScopeId, SymbolFlags, SymbolId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Lowerer, span_of};

#[derive(Default)]
pub struct Names {
    owners: FxHashMap<ScopeId, FunctionId>,
    variables: FxHashMap<SymbolId, (FunctionId, VariableId)>,
    /// The `let`, `const` and `class` names whose declarations are behind us.
    initialised: FxHashSet<SymbolId>,
    /// The scopes of `switch` statements, where a jump can get round a declaration.
    pub switches: FxHashSet<ScopeId>,
    /// Names that always stand for one function.
    pub functions: FxHashMap<SymbolId, FunctionId>,
    /// The names that class expressions have for themselves, which are no variables.
    pub class_expressions: FxHashSet<SymbolId>,
}

impl Names {
    pub fn enter(&mut self, scope: ScopeId, function: FunctionId) {
        self.owners.insert(scope, function);
    }

    pub fn function_of(&self, scope: ScopeId) -> Option<FunctionId> {
        self.owners.get(&scope).copied()
    }
}

impl Lowerer<'_> {
    pub(super) fn read(&mut self, name: &IdentifierReference) -> ExprId {
        let (span, symbol) = (span_of(name), self.symbol_of(name));
        if let Some(&function) = symbol.and_then(|symbol| self.names.functions.get(&symbol)) {
            return self.add(Kind::Function(function), span);
        }
        let Some((symbol, (function, variable))) = symbol.and_then(|it| Some((it, self.variable(it)?))) else {
            return match name.name.as_str() {
                "undefined" if symbol.is_none() => self.add(Kind::Literal(Literal::Other { truthy: false }), span),
                name => self.add(Kind::Name(name.into()), span),
            };
        };
        let may_throw = !self.is_initialised(symbol);
        if self.is_own(function) {
            return self.add_throwing(Kind::Read(variable), span, may_throw);
        }
        self.share(function, variable, Sharing::Read);
        self.add_throwing(Kind::Captured { function, variable }, span, may_throw)
    }

    /// Lowers a name that is assigned. Also gives whether assigning it may throw.
    pub(super) fn write(&mut self, name: &IdentifierReference) -> (ExprId, bool) {
        let symbol = self.symbol_of(name);
        let is_safe = symbol.is_some_and(|symbol| {
            let flags = self.scoping.symbol_flags(symbol);
            flags.is_variable() && !flags.is_const_variable() && self.is_initialised(symbol)
        });
        (self.bind(symbol, &name.name, span_of(name)), !is_safe)
    }

    /// Lowers a name that a declaration gives its first value.
    pub(super) fn initialise(&mut self, name: &BindingIdentifier) -> ExprId {
        self.note_initialised(name.symbol_id());
        self.bind(Some(name.symbol_id()), &name.name, span_of(name))
    }

    /// Lowers `let name;`.
    pub(super) fn unset(&mut self, name: &BindingIdentifier) -> Option<ExprId> {
        self.note_initialised(name.symbol_id());
        let (_, variable) = self.variable(name.symbol_id())?;
        Some(self.add(Kind::Unset(variable), span_of(name)))
    }

    pub(super) fn declare_parameter(&mut self, name: &BindingIdentifier) {
        self.note_initialised(name.symbol_id());
        self.change_variable(name, |variable| variable.is_parameter = true);
    }

    pub(super) fn change_variable(&mut self, name: &BindingIdentifier, change: impl FnOnce(&mut Variable)) {
        if let Some((function, variable)) = self.variable(name.symbol_id()) {
            change(&mut self.module.functions[function.index()].variables[variable.index()]);
        }
    }

    pub(super) fn export(&mut self, symbol: SymbolId) {
        let sharing = match self.context.in_namespace {
            true => Sharing::Written("its namespace exports it"),
            false => Sharing::Read,
        };
        if let Some((function, variable)) = self.variable(symbol) {
            self.share(function, variable, sharing);
        }
    }

    /// Outside strict mode, assigning to an item of `arguments` assigns a parameter.
    pub(super) fn alias_parameters(&mut self) {
        let Some(owner) = self.context.aliased_by_arguments else { return };
        for parameter in self.module.functions[owner.index()].variables.iter_mut().filter(|it| it.is_parameter) {
            parameter.sharing = Sharing::Written("`arguments` can assign it");
        }
    }

    pub(super) fn symbol_of(&self, name: &IdentifierReference) -> Option<SymbolId> {
        self.scoping.get_reference(name.reference_id.get()?).symbol_id()
    }

    fn bind(&mut self, symbol: Option<SymbolId>, name: &str, span: Span) -> ExprId {
        self.effects += 1;
        match symbol.and_then(|symbol| self.variable(symbol)) {
            Some((function, variable)) if self.is_own(function) => self.add(Kind::Bind(variable), span),
            Some((function, variable)) => {
                self.share(function, variable, Sharing::Written("a closure assigns it"));
                self.add_throwing(Kind::Captured { function, variable }, span, false)
            }
            None => self.add(Kind::Name(name.into()), span),
        }
    }

    fn is_own(&self, owner: FunctionId) -> bool {
        owner == self.context.function && !self.context.deferred
    }

    fn share(&mut self, function: FunctionId, variable: VariableId, sharing: Sharing) {
        let known = &mut self.module.functions[function.index()].variables[variable.index()].sharing;
        if !matches!(known, Sharing::Written(_)) {
            *known = sharing;
        }
    }

    fn note_initialised(&mut self, symbol: SymbolId) {
        if !self.names.switches.contains(&self.scoping.symbol_scope_id(symbol)) {
            self.names.initialised.insert(symbol);
        }
    }

    /// Whether the name is certainly out of its temporal dead zone.
    fn is_initialised(&self, symbol: SymbolId) -> bool {
        let flags = self.scoping.symbol_flags(symbol);
        flags.contains(SymbolFlags::FunctionScopedVariable)
            || self.names.initialised.contains(&symbol)
                && self.scoping.symbol_span(symbol).start >= self.context.hoisted_from
    }

    /// The variable that a symbol is, declared in its function on first use. Functions, imports and types are none.
    fn variable(&mut self, symbol: SymbolId) -> Option<(FunctionId, VariableId)> {
        if let Some(&known) = self.names.variables.get(&symbol) {
            return Some(known);
        }
        let (flags, scope) = (self.scoping.symbol_flags(symbol), self.scoping.symbol_scope_id(symbol));
        if !flags.intersects(SymbolFlags::Variable | SymbolFlags::CatchVariable | SymbolFlags::Class)
            || flags.intersects(SymbolFlags::Ambient | SymbolFlags::Import)
            || self.names.class_expressions.contains(&symbol)
        {
            return None;
        }
        let owner = *self.scoping.scope_ancestors(scope).find_map(|scope| self.names.owners.get(&scope))?;
        let span = span_of(&self.scoping.symbol_span(symbol));
        let mut variable = Variable::local(self.scoping.symbol_name(symbol), span);
        if self.scoping.scope_flags(scope).contains_direct_eval() && !flags.is_const_variable() {
            variable.sharing = Sharing::Written("`eval` can assign it");
        }
        let known = (owner, self.module.functions[owner.index()].declare(variable));
        self.names.variables.insert(symbol, known);
        Some(known)
    }
}
