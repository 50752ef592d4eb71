//! Lists of statements, simple statements and declarations.

use glasstest_model::{ExprId, Jump, Kind, Point, Span, Try};
use oxc_ast::ast::*;

use super::{Lowerer, span_of};
use crate::sites::Shape;

/// A lowered statement, with the points that whatever holds it must find room for.
#[derive(Default)]
pub struct Lowered {
    pub expr: Option<ExprId>,
    pub before: Vec<Point>,
    pub after: Vec<Point>,
}

impl Lowered {
    /// Code that is no statement itself.
    pub fn unmarked(expr: ExprId) -> Self {
        Self { expr: Some(expr), ..Self::default() }
    }
}

/// The body of a compound statement, before its points have a place.
pub struct Body {
    pub expr: ExprId,
    span: Span,
    is_block: bool,
    before: Vec<Point>,
    after: Vec<Point>,
}

/// Where a statement's text starts. Decorators can stand before `export`.
pub fn start_of(statement: &Statement) -> u32 {
    let class = match statement {
        Statement::ClassDeclaration(class) => Some(class),
        Statement::ExportDeclaration(export) => match &export.declaration {
            Declaration::ClassDeclaration(class) => Some(class),
            _ => None,
        },
        Statement::ExportDefaultDeclaration(export) => match &export.declaration {
            ExportDefaultDeclarationKind::ClassDeclaration(class) => Some(class),
            _ => None,
        },
        _ => None,
    };
    let decorators = class.into_iter().flat_map(|class| &class.decorators);
    decorators.map(|it| it.span.start).fold(span_of(statement).start, u32::min)
}

impl Lowerer<'_> {
    /// Lowers a list of statements that starts at `start`. Gives the points before its first, for the caller to place.
    pub(super) fn list(&mut self, start: u32, statements: &[Statement]) -> (ExprId, Vec<Point>) {
        let mut lowered: Vec<_> = statements.iter().map(|statement| self.statement(statement)).collect();
        let end = statements.last().map_or(start, |last| span_of(last).end);
        let (mut next_points, mut rest) = (Vec::new(), Vec::new());
        for (statement, lowered) in statements.iter().zip(&mut lowered).rev() {
            let span = span_of(statement);
            lowered.after.append(&mut next_points);
            self.gap(span.end, std::mem::take(&mut lowered.after));
            next_points = std::mem::take(&mut lowered.before);
            if matches!(statement, Statement::VariableDeclaration(it) if it.kind.is_using()) {
                rest.reverse();
                rest = vec![self.disposing(rest, span, Span::new(span.end, end))];
            }
            rest.extend(lowered.expr);
        }
        rest.reverse();
        let first = statements.first().map_or(start, start_of);
        (self.add(Kind::Block(rest), Span::new(first, end)), next_points)
    }

    /// The statements in the scope of a `using` declaration.
    pub(super) fn disposing(&mut self, statements: Vec<ExprId>, declaration: Span, span: Span) -> ExprId {
        let (body, finally) = (self.add(Kind::Block(statements), span), Some(self.opaque(Vec::new(), declaration)));
        let details = Try { body, handlers: Vec::new(), otherwise: None, finally, swallows: false };
        self.add(Kind::Try(Box::new(details)), span)
    }

    pub(super) fn gap(&mut self, at: u32, points: Vec<Point>) {
        if !points.is_empty() {
            self.site(Shape::Gap { at, points });
        }
    }

    /// Lowers what stands between braces.
    pub(super) fn braced(&mut self, span: Span, statements: &[Statement]) -> Body {
        self.hoist_functions(statements);
        let (expr, before) = self.list(span.start + 1, statements);
        Body { expr, span, is_block: true, before, after: Vec::new() }
    }

    pub(super) fn plain_block(&mut self, span: Span, statements: &[Statement]) -> ExprId {
        let body = self.braced(span, statements);
        self.place(body, [], None)
    }

    /// Lowers the body of a compound statement, which must then be [placed](Self::place).
    pub(super) fn body(&mut self, statement: &Statement) -> Body {
        let span = span_of(statement);
        if let Statement::BlockStatement(block) = statement {
            return self.braced(span, &block.body);
        }
        let Lowered { expr, before, after } = self.statement(statement);
        let expr = expr.unwrap_or_else(|| self.add(Kind::Block(Vec::new()), span));
        Body { expr, span, is_block: false, before, after }
    }

    /// Notes where a body's points go, after the `leading` ones of the statement that holds it.
    pub(super) fn place(
        &mut self,
        body: Body,
        leading: impl IntoIterator<Item = Point>,
        before_else: Option<Point>,
    ) -> ExprId {
        let before = leading.into_iter().chain(body.before).collect();
        match body.is_block {
            true => self.gap(body.span.start + 1, before),
            false => self.site(Shape::Lone { span: body.span, before, after: body.after, before_else }),
        }
        body.expr
    }

    /// Makes `body` a statement that nothing is observed after.
    pub(super) fn counted(&mut self, body: ExprId, span: Span) -> Lowered {
        let expr = self.add(Kind::Statement { body, followable: false }, span);
        Lowered { expr: Some(expr), before: vec![Point::Before(expr)], after: Vec::new() }
    }

    fn simple(&mut self, body: ExprId, span: Span) -> Lowered {
        let expr = self.add(Kind::Statement { body, followable: true }, span);
        Lowered { expr: Some(expr), before: vec![Point::Before(expr)], after: vec![Point::After(expr)] }
    }

    pub(super) fn statement(&mut self, statement: &Statement) -> Lowered {
        let span = span_of(statement);
        let label = |label: &Option<LabelIdentifier>| label.as_ref().map(|it| it.name.as_str().into());
        let lowered = match statement {
            Statement::EmptyStatement(_) => return Lowered::default(),
            Statement::BlockStatement(block) => return Lowered::unmarked(self.plain_block(span, &block.body)),
            Statement::IfStatement(it) => return self.if_statement(it),
            Statement::SwitchStatement(it) => return self.switch(it),
            Statement::TryStatement(it) => return self.try_statement(it),
            Statement::WithStatement(it) => return self.with(it),
            Statement::LabeledStatement(_)
            | Statement::DoWhileStatement(_)
            | Statement::WhileStatement(_)
            | Statement::ForStatement(_)
            | Statement::ForInStatement(_)
            | Statement::ForOfStatement(_) => return self.loop_or_labelled(statement),
            oxc_ast::match_declaration!(Statement) => return self.declaration(statement.to_declaration(), span),
            Statement::ExportDeclaration(export) => {
                let lowered = self.declaration(&export.declaration, span);
                let mut names = Vec::from_iter(export.declaration.id());
                if let Declaration::VariableDeclaration(variables) = &export.declaration {
                    names.extend(variables.declarations.iter().flat_map(|it| it.id.get_binding_identifiers()));
                }
                names.into_iter().for_each(|name| self.export(name.symbol_id()));
                return lowered;
            }
            Statement::ExportDefaultDeclaration(export) => return self.default_export(export),

            Statement::ExpressionStatement(it) => self.evaluating(&it.expression, span),
            Statement::TSExportAssignment(it) => self.evaluating(&it.expression, span),
            Statement::BreakStatement(it) => self.jump(Jump::Break(label(&it.label)), None, span),
            Statement::ContinueStatement(it) => self.jump(Jump::Continue(label(&it.label)), None, span),
            Statement::ReturnStatement(it) => self.jump(Jump::Return, it.argument.as_ref(), span),
            Statement::ThrowStatement(it) => self.jump(Jump::Throw, Some(&it.argument), span),
            Statement::DebuggerStatement(_) => {
                let body = self.opaque(Vec::new(), span);
                self.counted(body, span)
            }
            Statement::ExportNamedDeclaration(export) => {
                for specifier in &export.specifiers {
                    if let ModuleExportName::IdentifierReference(name) = &specifier.local {
                        self.symbol_of(name).into_iter().for_each(|symbol| self.export(symbol));
                    }
                }
                Lowered::default()
            }
            // Compiled to CommonJS, these load their module where they stand.
            Statement::ImportDeclaration(_)
            | Statement::ExportAllDeclaration(_)
            | Statement::ExportFromDeclaration(_) => Lowered::unmarked(self.opaque(Vec::new(), span)),
            Statement::TSNamespaceExportDeclaration(_) => Lowered::default(),
        };
        // Compilers want the call of `super` at the top level of its constructor.
        let is_fixed =
            matches!(statement, Statement::ExpressionStatement(it) if it.expression.is_super_call_expression());
        if let Some(expr) = lowered.expr.filter(|_| !is_fixed && !statement.is_module_declaration()) {
            self.function().set_replaceable(expr, true);
        }
        self.terminate(span);
        lowered
    }

    fn evaluating(&mut self, expression: &Expression, span: Span) -> Lowered {
        let body = self.expression(expression);
        self.simple(body, span)
    }

    fn default_export(&mut self, export: &ExportDefaultDeclaration) -> Lowered {
        let span = span_of(export);
        match &export.declaration {
            ExportDefaultDeclarationKind::FunctionDeclaration(function) => self.function_declaration(function, span),
            ExportDefaultDeclarationKind::ClassDeclaration(class) => self.class_declaration(class, span),
            ExportDefaultDeclarationKind::TSInterfaceDeclaration(_) => Lowered::default(),
            value => {
                let body = self.named(value.to_expression(), Some("default"));
                self.terminate(span);
                self.simple(body, span)
            }
        }
    }

    /// `span` takes in any `export`.
    fn declaration(&mut self, declaration: &Declaration, span: Span) -> Lowered {
        let lowered = match declaration {
            Declaration::FunctionDeclaration(function) => return self.function_declaration(function, span),
            Declaration::ClassDeclaration(class) => return self.class_declaration(class, span),
            Declaration::TSNamespaceDeclaration(namespace) if !namespace.declare => return self.namespace(namespace),
            Declaration::TSEnumDeclaration(it) if !it.declare && !it.r#const => {
                let body = self.opaque(Vec::new(), span);
                return self.counted(body, span);
            }
            Declaration::TSEnumDeclaration(_)
            | Declaration::TSNamespaceDeclaration(_)
            | Declaration::TSInterfaceDeclaration(_)
            | Declaration::TSExternalModuleDeclaration(_)
            | Declaration::TSGlobalDeclaration(_) => return Lowered::default(),

            Declaration::VariableDeclaration(it) if !it.declare => {
                let body = self.variables(it);
                if it.declarations.iter().any(|it| it.init.is_some()) {
                    self.simple(body, span)
                } else {
                    let clause = self.add(Kind::Clause(body), span);
                    Lowered { before: vec![Point::Before(clause)], ..Lowered::unmarked(clause) }
                }
            }
            Declaration::TSImportEqualsDeclaration(_) => Lowered::unmarked(self.opaque(Vec::new(), span)),
            Declaration::VariableDeclaration(_) | Declaration::TSTypeAliasDeclaration(_) => Lowered::default(),
        };
        self.terminate(span);
        lowered
    }

    fn class_declaration(&mut self, class: &Class, span: Span) -> Lowered {
        if class.declare {
            return Lowered::default();
        }
        let mut body = self.class(class, Some("default"));
        if let Some(name) = &class.id {
            let target = self.initialise(name);
            body = self.add(Kind::Assign { target, operator: None, value: body }, span_of(class));
        }
        self.simple(body, span)
    }

    fn namespace(&mut self, namespace: &TSNamespaceDeclaration) -> Lowered {
        let scope = self.qualified(&namespace.id.name);
        self.within(
            |context| (context.scope, context.in_namespace) = (scope, true),
            |this| match &namespace.body {
                TSNamespaceDeclarationBody::TSNamespaceDeclaration(inner) => this.namespace(inner),
                TSNamespaceDeclarationBody::TSModuleBlock(block) => {
                    let start = block.directives.last().map_or(block.span.start, |last| last.span.end - 1);
                    block.directives.iter().for_each(|directive| this.terminate(span_of(directive)));
                    Lowered::unmarked(this.plain_block(Span::new(start, block.span.end), &block.body))
                }
            },
        )
    }
}
