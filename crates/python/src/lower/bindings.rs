//! Finds the names that a scope binds, which Python decides before any of its code runs.

use glasstest_model::Span;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, ExceptHandler, Expr, ExprContext, Identifier, Pattern, Stmt};
use rustc_hash::FxHashSet;

use super::span_of;

#[derive(Default)]
pub struct Bindings<'s> {
    /// In source order, as often as each is bound.
    pub bound: Vec<(&'s str, Span)>,
    pub globals: Vec<&'s str>,
    pub nonlocals: Vec<&'s str>,
    /// Of the functions and classes that it defines.
    pub type_parameters: Vec<&'s str>,
}

pub fn of_block(body: &[Stmt]) -> Bindings<'_> {
    let mut bindings = Bindings::default();
    bindings.visit_body(body);
    bindings
}

pub fn of_expression(expression: &Expr) -> Bindings<'_> {
    let mut bindings = Bindings::default();
    bindings.visit_expr(expression);
    bindings
}

pub fn of_pattern(pattern: &Pattern) -> Bindings<'_> {
    let mut bindings = Bindings::default();
    bindings.visit_pattern(pattern);
    bindings
}

/// The name that importing binds: `a` for `import a.b`. None for `*`.
pub fn imported_name(alias: &ast::Alias) -> Option<(&str, Span)> {
    let identifier = alias.asname.as_ref().unwrap_or(&alias.name);
    let name = identifier.as_str().split('.').next().filter(|&name| name != "*")?;
    Some((name, span_of(identifier)))
}

impl<'s> Bindings<'s> {
    fn bind(&mut self, name: Option<&'s Identifier>) {
        self.bound.extend(name.map(|name| (name.as_str(), span_of(name))));
    }
}

impl<'s> Visitor<'s> for Bindings<'s> {
    fn visit_stmt(&mut self, statement: &'s Stmt) {
        if let Stmt::FunctionDef(ast::StmtFunctionDef { type_params: Some(list), .. })
        | Stmt::ClassDef(ast::StmtClassDef { type_params: Some(list), .. }) = statement
        {
            self.type_parameters.extend(list.iter().map(|it| it.name().as_str()));
        }
        match statement {
            Stmt::FunctionDef(it) => {
                it.decorator_list.iter().for_each(|decorator| self.visit_decorator(decorator));
                self.visit_parameters(&it.parameters);
                self.bind(Some(&it.name));
            }
            Stmt::ClassDef(it) => {
                it.decorator_list.iter().for_each(|decorator| self.visit_decorator(decorator));
                it.arguments.iter().for_each(|arguments| self.visit_arguments(arguments));
                self.bind(Some(&it.name));
            }
            Stmt::Global(it) => self.globals.extend(it.names.iter().map(Identifier::as_str)),
            Stmt::Nonlocal(it) => self.nonlocals.extend(it.names.iter().map(Identifier::as_str)),
            _ => visitor::walk_stmt(self, statement),
        }
    }

    fn visit_expr(&mut self, expression: &'s Expr) {
        match expression {
            Expr::Name(name) if name.ctx != ExprContext::Load => self.bound.push((name.id.as_str(), span_of(name))),
            Expr::Lambda(lambda) => lambda.parameters.iter().for_each(|it| self.visit_parameters(it)),
            _ => visitor::walk_expr(self, expression),
        }
    }

    /// Its target is its own, but a `:=` inside it is not.
    fn visit_comprehension(&mut self, comprehension: &'s ast::Comprehension) {
        comprehension.ifs.iter().for_each(|filter| self.visit_expr(filter));
    }

    fn visit_alias(&mut self, alias: &'s ast::Alias) {
        self.bound.extend(imported_name(alias));
    }

    fn visit_except_handler(&mut self, handler: &'s ExceptHandler) {
        let ExceptHandler::ExceptHandler(details) = handler;
        self.bind(details.name.as_ref());
        visitor::walk_except_handler(self, handler);
    }

    fn visit_pattern(&mut self, pattern: &'s Pattern) {
        visitor::walk_pattern(self, pattern);
        self.bind(match pattern {
            Pattern::MatchAs(it) => it.name.as_ref(),
            Pattern::MatchStar(it) => it.name.as_ref(),
            Pattern::MatchMapping(it) => it.rest.as_ref(),
            _ => None,
        });
    }
}

/// The names that `del` or the end of a handler unbinds, in any scope of a file.
pub fn ever_unbound(body: &[Stmt]) -> FxHashSet<&str> {
    struct Unbound<'s>(FxHashSet<&'s str>);

    impl<'s> Visitor<'s> for Unbound<'s> {
        fn visit_stmt(&mut self, statement: &'s Stmt) {
            if let Stmt::Delete(delete) = statement {
                self.0.extend(delete.targets.iter().flat_map(|target| of_expression(target).bound).map(|it| it.0));
            }
            visitor::walk_stmt(self, statement);
        }

        fn visit_except_handler(&mut self, handler: &'s ExceptHandler) {
            let ExceptHandler::ExceptHandler(details) = handler;
            self.0.extend(details.name.as_ref().map(Identifier::as_str));
            self.visit_body(&details.body);
        }

        fn visit_expr(&mut self, _: &'s Expr) {}
    }

    let mut unbound = Unbound(FxHashSet::default());
    unbound.visit_body(body);
    unbound.0
}
