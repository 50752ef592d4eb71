//! Functions of every form, and their parameters.

use glasstest_model::{self as model, ExprId, FunctionId, Jump, Kind, Point, SkipKind, Span};
use oxc_ast::ast::*;
use oxc_semantic::ScopeId;

use super::statements::Lowered;
use super::{Context, Lowerer, span_of, types};
use crate::sites::Shape;

pub const ANONYMOUS: &str = "<anonymous>";

/// How a function is reported.
#[derive(Clone, Copy)]
pub struct Heading<'n> {
    pub name: &'n str,
    pub span: Span,
    pub head: Span,
}

impl Lowerer<'_> {
    pub(super) fn reserve_function(&mut self) -> FunctionId {
        self.module.functions.push(model::Function::new("", "", Span::default(), Span::default()));
        self.layout.functions.push(Default::default());
        FunctionId::new(self.module.functions.len() - 1)
    }

    pub(super) fn qualified(&self, name: &str) -> String {
        if self.context.scope.is_empty() { name.to_string() } else { format!("{}.{name}", self.context.scope) }
    }

    /// Gives the functions that a list declares their ids, since calls can come before them.
    pub(super) fn hoist_functions(&mut self, statements: &[Statement]) {
        for function in statements.iter().filter_map(declared_function).filter(|it| it.body.is_some()) {
            self.id_of(function);
        }
    }

    fn id_of(&mut self, function: &Function) -> FunctionId {
        if let Some(id) = self.names.function_of(function.scope_id()) {
            return id;
        }
        let id = self.reserve_function();
        self.names.enter(function.scope_id(), id);
        if let Some(symbol) = function.id.as_ref().map(BindingIdentifier::symbol_id)
            && !self.scoping.symbol_flags(symbol).is_variable()
            && !self.scoping.symbol_is_mutated(symbol)
        {
            self.names.functions.insert(symbol, id);
        }
        id
    }

    /// `span` takes in any `export`.
    pub(super) fn function_declaration(&mut self, function: &Function, span: Span) -> Lowered {
        if function.body.is_none() {
            self.terminate(span);
            return Lowered::default();
        }
        let is_exposed = self.layout.is_es_module && self.context.function == FunctionId(0);
        let heading = Heading { span, ..self.heading(function, Some("default")) };
        self.within(
            |context| (context.hoisted_from, context.early) = (span.start, context.early || is_exposed),
            |this| this.ordinary_function(function, heading, false),
        );
        Lowered::default()
    }

    pub(super) fn function_expression(&mut self, function: &Function, name: Option<&str>) -> ExprId {
        let id = self.ordinary_function(function, self.heading(function, name), false);
        self.add(Kind::Function(id), span_of(function))
    }

    pub(super) fn method(&mut self, function: &Function, heading: Heading, this_may_throw: bool) -> ExprId {
        let id = self.ordinary_function(function, heading, this_may_throw);
        self.add(Kind::Function(id), heading.span)
    }

    fn heading<'n>(&self, function: &'n Function, name: Option<&'n str>) -> Heading<'n> {
        let span = span_of(function);
        match &function.id {
            Some(id) => Heading { name: id.name.as_str(), span, head: span_of(id) },
            None => Heading { name: name.unwrap_or(ANONYMOUS), span, head: self.first_token(span) },
        }
    }

    fn first_token(&self, span: Span) -> Span {
        let text = span.text(self.text);
        let word = text.find(|it: char| !it.is_alphanumeric() && it != '_' && it != '$').unwrap_or(text.len());
        Span::new(span.start, span.start + word.max(1) as u32)
    }

    fn ordinary_function(&mut self, function: &Function, heading: Heading, this_may_throw: bool) -> FunctionId {
        let id = self.id_of(function);
        let is_strict = self.scoping.scope_flags(function.scope_id()).is_strict_mode();
        self.define(id, heading, |this| {
            this.context.this_may_throw = this_may_throw;
            this.context.aliased_by_arguments = (!is_strict).then_some(id);
            this.function().returns = types::declared(function.return_type.as_deref(), this.text);
            let mut parts = this.parameters(&function.params);
            parts.extend(function.body.as_ref().map(|body| this.function_body(body)));
            parts
        });
        id
    }

    pub(super) fn arrow(&mut self, arrow: &ArrowFunctionExpression, name: Option<&str>) -> ExprId {
        let span = span_of(arrow);
        let heading = Heading { name: name.unwrap_or(ANONYMOUS), span, head: self.first_token(span) };
        self.closure(arrow.scope_id(), heading, |this| {
            this.function().returns = types::declared(arrow.return_type.as_deref(), this.text);
            let mut parts = this.parameters(&arrow.params);
            parts.push(match &arrow.body {
                ArrowFunctionBody::FunctionBody(body) => this.function_body(body),
                expression => this.expression_body(expression.to_expression()),
            });
            parts
        })
    }

    /// Lowers a function that shares `this` and `arguments` with the code around it.
    pub(super) fn closure(
        &mut self,
        scope: ScopeId,
        heading: Heading,
        lower: impl FnOnce(&mut Self) -> Vec<ExprId>,
    ) -> ExprId {
        let id = self.reserve_function();
        self.names.enter(scope, id);
        self.define(id, heading, lower);
        self.add(Kind::Function(id), heading.span)
    }

    fn define(&mut self, id: FunctionId, heading: Heading, lower: impl FnOnce(&mut Self) -> Vec<ExprId>) {
        let mut function = model::Function::new(heading.name, &self.context.scope, heading.span, heading.head);
        function.parent = Some(self.context.function);
        self.module.functions[id.index()] = function;
        let Context { early, hoisted_from, this_may_throw, aliased_by_arguments, unmeasurable, .. } = self.context;
        let fresh = Context::of(id, self.qualified(heading.name));
        let inner = Context { early, hoisted_from, this_may_throw, aliased_by_arguments, unmeasurable, ..fresh };
        let (outer, effects) = (std::mem::replace(&mut self.context, inner), self.effects);
        let parts = lower(self);
        let body = self.add(Kind::Block(parts), heading.span);
        self.function().body = Some(body);
        if let Some(reason) = self.context.unmeasurable {
            self.function().unmeasured = Some((SkipKind::Function, reason.into()));
            self.layout.functions[id.index()].sites.clear();
        }
        (self.context, self.effects) = (outer, effects);
    }

    fn function_body(&mut self, body: &FunctionBody) -> ExprId {
        if body.directives.iter().any(|it| it.directive == "use asm") {
            self.context.unmeasurable = Some("asm.js has no room for probes");
        }
        self.function_block(body.span.start + 1, &body.directives, &body.statements)
    }

    /// Lowers the statements of a function or a file, whose entry comes after any directives.
    pub(super) fn function_block(&mut self, start: u32, directives: &[Directive], statements: &[Statement]) -> ExprId {
        let at = directives.last().map_or(start, |last| last.span.end);
        directives.last().into_iter().for_each(|last| self.terminate(span_of(last)));
        self.hoist_functions(statements);
        let (block, points) = self.once_entered(|this| this.list(at, statements));
        self.site(Shape::Entry { at, points: [Point::Entry].into_iter().chain(points).collect() });
        block
    }

    fn expression_body(&mut self, expression: &Expression) -> ExprId {
        let (span, value) = (span_of(expression), Some(self.once_entered(|this| this.expression(expression))));
        let jump = self.add(Kind::Jump { jump: Jump::Return, value }, span);
        let statement = self.add(Kind::Statement { body: jump, followable: false }, span);
        self.site(Shape::ArrowBody { span, points: vec![Point::Entry, Point::Before(statement)] });
        statement
    }

    /// A function's entry fetches the flags if need be, so that what follows it is not early.
    fn once_entered<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let early = self.context.early;
        self.context.early &= self.context.function == FunctionId(0);
        let lowered = lower(self);
        self.context.early = early;
        lowered
    }

    /// Declares the parameters, and gives the code that they run: their defaults and computed keys.
    fn parameters(&mut self, parameters: &FormalParameters) -> Vec<ExprId> {
        let rest = parameters.rest.iter().map(|it| (&it.rest.argument, &it.type_annotation, None));
        let all = parameters.items.iter().map(|it| (&it.pattern, &it.type_annotation, it.initializer.as_deref()));
        let mut code = Vec::new();
        self.function().has_plain_parameters =
            parameters.rest.is_none() && parameters.items.iter().all(|it| it.pattern.is_binding_identifier());
        for (pattern, annotation, default) in all.chain(rest) {
            pattern.get_binding_identifiers().into_iter().for_each(|name| self.declare_parameter(name));
            self.declare_type(pattern, annotation.as_deref());
            code.extend(default.map(|default| (default, pattern.get_binding_identifier())));
            collect_code(pattern, &mut code);
        }
        let lower = |(value, name): Code| {
            self.apart("it is in a parameter's default", |this| this.named(value, name.map(|it| it.name.as_str())))
        };
        code.into_iter().map(lower).collect()
    }
}

/// An expression in a parameter list, and the name that it is the default of.
type Code<'r, 'a> = (&'r Expression<'a>, Option<&'r BindingIdentifier<'a>>);

fn collect_code<'r, 'a>(pattern: &'r BindingPattern<'a>, code: &mut Vec<Code<'r, 'a>>) {
    match pattern {
        BindingPattern::BindingIdentifier(_) => {}
        BindingPattern::AssignmentPattern(it) => {
            code.push((&it.right, it.left.get_binding_identifier()));
            collect_code(&it.left, code);
        }
        BindingPattern::ObjectPattern(object) => {
            for property in &object.properties {
                code.extend(property.key.as_expression().filter(|_| property.computed).map(|key| (key, None)));
                collect_code(&property.value, code);
            }
        }
        BindingPattern::ArrayPattern(array) => {
            let elements = array.elements.iter().flatten().chain(array.rest.iter().map(|rest| &rest.argument));
            elements.for_each(|element| collect_code(element, code));
        }
    }
}

fn declared_function<'r, 'a>(statement: &'r Statement<'a>) -> Option<&'r Function<'a>> {
    match statement {
        Statement::FunctionDeclaration(function) => Some(function),
        Statement::ExportDeclaration(export) => match &export.declaration {
            Declaration::FunctionDeclaration(function) => Some(function),
            _ => None,
        },
        Statement::ExportDefaultDeclaration(export) => match &export.declaration {
            ExportDefaultDeclarationKind::FunctionDeclaration(function) => Some(function),
            _ => None,
        },
        _ => None,
    }
}
