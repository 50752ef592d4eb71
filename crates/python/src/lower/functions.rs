//! Functions, lambdas and classes.

use glasstest_model::{Class, ClassId, ExprId, Function, FunctionId, Jump, Kind, Point, SkipKind, Span, Type};
use ruff_python_ast::{self as ast, AnyParameterRef, Decorator, Expr, Parameters, Stmt};
use ruff_text_size::Ranged;

use super::bindings::{self, Bindings};
use super::statements::runs_nothing;
use super::types::last_name;
use super::{Context, Lowerer, span_of};
use crate::sites::Shape;

const LAMBDA: &str = "<lambda>";
/// Numba's decorators, which compile a function from its bytecode and would stop at a probe.
const NUMBA_COMPILERS: [&str; 7] = ["jit", "njit", "vectorize", "guvectorize", "cfunc", "stencil", "jitclass"];

fn decorator_name(decorator: &Decorator) -> Option<&str> {
    match &decorator.expression {
        Expr::Call(call) => last_name(&call.func),
        other => last_name(other),
    }
}

/// Whether a definition only states a signature: an overload, or a body of `...`.
fn is_stub(definition: &ast::StmtFunctionDef) -> bool {
    let is_ellipsis = |it: &Stmt| matches!(it, Stmt::Expr(it) if it.value.is_ellipsis_literal_expr());
    definition.body.iter().all(runs_nothing) && definition.body.iter().any(is_ellipsis)
        || definition.decorator_list.iter().any(|it| decorator_name(it) == Some("overload"))
}

impl<'s> Lowerer<'s> {
    /// Where a definition's `async`, `def` or `class` stands.
    pub(super) fn keyword_of(&self, definition: &Stmt, decorators: &[Decorator]) -> u32 {
        let keyword = |last: &Decorator| self.tokens.after(last.end()).iter().find(|it| it.kind().is_keyword());
        decorators.last().and_then(keyword).map_or(definition.start(), Ranged::start).into()
    }

    pub(super) fn function_definition(&mut self, definition: &'s ast::StmtFunctionDef) -> ExprId {
        let span = span_of(definition);
        self.decorated(&definition.decorator_list, &definition.name, span, |this| {
            let mut parts = this.defaults(Some(&definition.parameters));
            let is_annotated =
                definition.returns.is_some() || definition.parameters.iter().any(|it| it.annotation().is_some());
            if is_annotated || is_stub(definition) {
                parts.push(this.opaque(Vec::new(), span_of(&definition.name)));
            }
            if !is_stub(definition) {
                let function =
                    Function::new(definition.name.as_str(), &this.context.scope, span, span_of(&definition.name));
                let bindings = bindings::of_block(&definition.body);
                let id = this.closure(function, Some(&definition.parameters), bindings, |this| {
                    this.function().returns = this.annotation(definition.returns.as_deref());
                    let suite = this.body(&definition.body);
                    this.open(suite, Point::Entry);
                    suite.block
                });
                parts.push(this.add(Kind::Function(id), span));
            }
            this.sequence(parts, span)
        })
    }

    pub(super) fn lambda(&mut self, lambda: &'s ast::ExprLambda) -> ExprId {
        let (span, parameters) = (span_of(lambda), lambda.parameters.as_deref());
        let mut parts = self.defaults(parameters);
        let head = Span::new(span.start, span.start + "lambda".len() as u32);
        let mut function = Function::new(LAMBDA, &self.context.scope, span, head);
        function.without_registers =
            self.context.in_iterable.then(|| "it is in a comprehension's iterable".to_string());
        let id = self.closure(function, parameters, bindings::of_expression(&lambda.body), |this| {
            let (span, value) = (span_of(&*lambda.body), Some(this.expression(&lambda.body)));
            let body = this.add(Kind::Jump { jump: Jump::Return, value }, span);
            let statement = this.add(Kind::Statement { body, followable: false }, span);
            this.site(Shape::Prefix { span, points: vec![Point::Entry, Point::Before(statement)] });
            statement
        });
        parts.push(self.add(Kind::Function(id), span));
        self.sequence(parts, span)
    }

    fn defaults(&mut self, parameters: Option<&'s Parameters>) -> Vec<ExprId> {
        let defaults = parameters.into_iter().flat_map(Parameters::iter).filter_map(AnyParameterRef::default);
        defaults.map(|default| self.expression(default)).collect()
    }

    fn closure(
        &mut self,
        mut function: Function,
        parameters: Option<&'s Parameters>,
        mut bindings: Bindings<'s>,
        lower_body: impl FnOnce(&mut Self) -> ExprId,
    ) -> FunctionId {
        let Context { in_iterable, untouchable, .. } = self.context;
        let unmeasurable = self.context.unmeasurable.or(untouchable);
        function.parent = Some(self.context.function);
        function.class = self.context.class.filter(|_| function.name != LAMBDA);
        function.unmeasured = unmeasurable.map(|reason| (SkipKind::Function, reason.to_string()));
        let scope = self.qualified(&function.name);
        let id = self.add_function(function);
        let parameters = || parameters.into_iter().flat_map(Parameters::iter);
        bindings.bound.splice(..0, parameters().map(|it| (it.name().as_str(), span_of(it.name()))));

        let inside = |context: &mut Context| *context = Context { in_iterable, unmeasurable, ..Context::of(id, scope) };
        self.within(inside, |this| {
            this.enter_function(bindings);
            parameters().for_each(|parameter| this.parameter(parameter));
            this.function().body = Some(lower_body(this));
            this.names.leave();
        });
        id
    }

    fn parameter(&mut self, parameter: AnyParameterRef) {
        let (name, declared) = (parameter.name().as_str(), self.annotation(parameter.annotation()));
        self.note_assigned(name);
        self.function().has_plain_parameters &= !parameter.is_variadic();
        if let Some(variable) = self.variable(name) {
            variable.is_parameter = true;
            // The annotation of `*args` and `**options` is that of each item.
            variable.declared_type = if parameter.is_variadic() { Type::Unknown } else { declared };
        }
    }

    fn qualified(&self, name: &str) -> String {
        if self.context.scope.is_empty() { name.to_string() } else { format!("{}.{name}", self.context.scope) }
    }

    /// A class's body runs as part of the function that holds the definition.
    pub(super) fn class_definition(&mut self, definition: &'s ast::StmtClassDef) -> ExprId {
        let (span, name) = (span_of(definition), self.qualified(&definition.name));
        let class = ClassId::new(self.module.classes.len());
        self.module.classes.push(Class { name: name.clone(), span });
        self.decorated(&definition.decorator_list, &definition.name, span, |this| {
            let bases = definition.arguments.as_deref().map_or_else(Vec::new, |bases| this.arguments(bases));
            let prepared = this.opaque(bases, span_of(&definition.name));
            this.enter_class(bindings::of_block(&definition.body));
            let inside = |context: &mut Context| (context.class, context.scope) = (Some(class), name);
            let body = this.within(inside, |this| this.body(&definition.body).block);
            this.names.leave();
            let made = this.opaque(vec![prepared, body], span);
            this.without_registers(made, "it is in a class inside a function")
        })
    }

    /// Evaluates the decorators, applies them to what `define` gives, and binds the result.
    fn decorated(
        &mut self,
        decorators: &'s [Decorator],
        name: &ast::Identifier,
        span: Span,
        define: impl FnOnce(&mut Self) -> ExprId,
    ) -> ExprId {
        let callees: Vec<ExprId> = decorators.iter().map(|it| self.expression(&it.expression)).collect();
        let is_compiled = decorators.iter().filter_map(decorator_name).any(|name| NUMBA_COMPILERS.contains(&name));
        let reason = (is_compiled && self.imports_numba).then_some("Numba compiles it");
        let defined = self.within(|context| context.unmeasurable = context.unmeasurable.or(reason), define);
        let value = callees.into_iter().zip(decorators).rfold(defined, |argument, (callee, decorator)| {
            self.add(Kind::Call { callee, arguments: vec![argument] }, span_of(decorator))
        });
        self.keep(name);
        let target = self.bind(name, span_of(name));
        self.add(Kind::Assign { target, operator: None, value }, span)
    }
}
