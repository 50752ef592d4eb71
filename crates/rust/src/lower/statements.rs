//! Blocks and statements.

use glasstest_model::conventions::Words;
use glasstest_model::{ExprId, Jump, Kind, Point, PresenceForm, Span};
use ra_ap_syntax::SyntaxNode;
use ra_ap_syntax::ast::{self, AstNode, BlockModifier};

use super::Lowerer;
use super::names::Known;
use crate::cfg::Standing;
use crate::site::Spot;

const GUARD_WORDS: Words =
    Words("*guard lock locked borrow enter entered permit acquire defer tempdir timer scope span");

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Position {
    /// The expression's value is the function's, so it is lowered as a `return`.
    Result,
    Inner,
}

impl Lowerer<'_> {
    /// Lowers a block, whatever stands in front of its brace.
    pub(super) fn block(&mut self, block: &ast::BlockExpr, position: Position) -> ExprId {
        let span = self.span(block);
        match block.modifier() {
            None | Some(BlockModifier::Unsafe(_) | BlockModifier::Try { .. }) => self.statements(block, position).0,
            Some(BlockModifier::Label(label)) => {
                let label = label.lifetime().map(|it| it.text().into()).unwrap_or_default();
                self.leavable(span, |this| {
                    let body = this.statements(block, Position::Inner).0;
                    this.add(Kind::Labelled { label, body }, span)
                })
            }
            Some(BlockModifier::Const(_)) => {
                self.compile_time(block.syntax());
                self.add(Kind::Constant, span)
            }
            Some(BlockModifier::Async(_) | BlockModifier::Gen(_) | BlockModifier::AsyncGen(_)) => {
                let function = self.async_block(block);
                self.add(Kind::Function(function), span)
            }
        }
    }

    /// Lowers what is between a block's braces. Also gives the place where that begins.
    pub(super) fn statements(&mut self, block: &ast::BlockExpr, position: Position) -> (ExprId, Spot) {
        let list = block.stmt_list().map_or(block.syntax().clone(), |list| list.syntax().clone());
        let span = self.shifted(list.text_range());
        let attributes = list.children().filter_map(ast::Attr::cast).last();
        let start = attributes.map_or(span.start + 1, |it| self.shifted(it.syntax().text_range()).end);
        let (items, drops) = self.scoped(|this| {
            let (mut items, mut previous_end) = (Vec::new(), start);
            for node in list.children().filter(|it| !ast::Attr::can_cast(it.kind())) {
                // A probe goes at the end of what precedes its statement, so that the statement keeps its column.
                let end = this.shifted(node.text_range()).end;
                items.extend(this.statement(&node, Spot::Ahead(Span::new(previous_end, end)), position));
                previous_end = end;
            }
            items
        });
        (self.add_throwing(Kind::Block(items), span, drops), Spot::Ahead(Span::new(start, span.end - 1)))
    }

    fn statement(&mut self, node: &SyntaxNode, before: Spot, position: Position) -> Option<ExprId> {
        let is_item = ast::Item::can_cast(node.kind());
        if !self.is_built(node) {
            let may_run = !is_item && self.cfg.standing(node) == Standing::Test;
            return may_run.then(|| self.add_throwing(Kind::Opaque(Vec::new()), self.shifted(node.text_range()), true));
        }
        if is_item {
            self.item(node);
            return None;
        }
        match ast::Stmt::cast(node.clone()) {
            Some(ast::Stmt::LetStmt(it)) => Some(self.declaration(&it, before)),
            Some(ast::Stmt::ExprStmt(it)) => {
                let terminated = it.semicolon_token().map(|_| self.span(&it));
                Some(self.expression_statement(&it.expr()?, terminated, before, Position::Inner))
            }
            _ => Some(self.expression_statement(&ast::Expr::cast(node.clone())?, None, before, position)),
        }
    }

    /// `terminated` is the span with its semicolon, if it has one.
    pub(super) fn expression_statement(
        &mut self,
        expr: &ast::Expr,
        terminated: Option<Span>,
        before: Spot,
        position: Position,
    ) -> ExprId {
        let span = terminated.unwrap_or_else(|| self.span(expr));
        let is_assignment =
            matches!(expr, ast::Expr::BinExpr(it) if matches!(it.op_kind(), Some(ast::BinaryOp::Assignment { .. })));
        let body = match expr {
            ast::Expr::BlockExpr(it) if matches!(it.modifier(), None | Some(BlockModifier::Unsafe(_))) => {
                return self.block(it, position);
            }
            ast::Expr::BlockExpr(it) if it.label().is_some() => return self.block(it, position),
            ast::Expr::IfExpr(it) => self.conditional(it, position),
            ast::Expr::MatchExpr(it) => self.match_arms(it, position),
            _ => {
                let value = self.expr(expr);
                let gives_nothing = is_assignment
                    || matches!(expr, ast::Expr::ForExpr(_) | ast::Expr::WhileExpr(_))
                    || matches!(self.function()[value].kind, Kind::Jump { .. });
                match position == Position::Result && !gives_nothing {
                    true => self.add(Kind::Jump { jump: Jump::Return, value: Some(value) }, span),
                    false => value,
                }
            }
        };
        let after = terminated.map(Spot::Behind).or(is_assignment.then_some(Spot::AfterAssignment(span)));
        let statement = self.finish_statement(body, span, before, after);
        let is_simple = terminated.is_some() && self.function()[body].can_be_replaced;
        self.function().set_replaceable(statement, is_simple);
        statement
    }

    pub(super) fn finish_statement(&mut self, body: ExprId, span: Span, before: Spot, after: Option<Spot>) -> ExprId {
        let statement = self.add(Kind::Statement { body, followable: after.is_some() }, span);
        after.into_iter().for_each(|spot| self.spot(Point::After(statement), spot));
        self.spot(Point::Before(statement), before);
        statement
    }

    /// Whether a declaration looks like that of a value that does its work when it is dropped. Only types could tell.
    fn is_guard(&self, declaration: &str) -> bool {
        let head = declaration.lines().next().unwrap_or_default();
        let mut words = head.split(|it: char| !it.is_alphanumeric());
        words.any(|word| self.droppable.contains(word) || GUARD_WORDS.has(&word.to_ascii_lowercase()))
            || [".read()", ".write()"].iter().any(|it| head.contains(it))
    }

    fn declaration(&mut self, declaration: &ast::LetStmt, before: Spot) -> ExprId {
        let (span, known) = (self.span(declaration), Known::of(declaration.ty()));
        let Some(initializer) = declaration.initializer() else {
            return self.pattern(declaration.pat(), Known { unset: true, ..known }, span);
        };
        // Coercing to a declared type can call `Deref`, and a value that is not bound is dropped.
        let is_named = matches!(declaration.pat(), Some(ast::Pat::IdentPat(_)));
        let known = known.or_scalar(self.is_scalar(&initializer));
        let may_throw = !known.scalar && (declaration.ty().is_some() || !is_named);
        let (value, is_inert) = (self.expr(&initializer), known.inert);
        self.note_borrows(declaration.pat().as_ref(), Some(&initializer));
        let otherwise = declaration.let_else().and_then(|it| it.block_expr());
        let otherwise = otherwise.map(|block| self.statements(&block, Position::Inner));
        let target = self.pattern(declaration.pat(), known, span);
        if let (false, &Kind::Bind(variable)) = (is_inert, &self.function()[target].kind) {
            self.function().variables[variable.index()].is_kept = self.is_guard(span.text(self.text));
        }
        let body = match otherwise {
            None => self.add_throwing(Kind::Assign { target, operator: None, value }, span, may_throw),
            Some((block, spot)) => {
                let absent = Some(self.diverging(block));
                let kind =
                    Kind::Presence { form: PresenceForm::LetElse, subject: value, present: Some(target), absent };
                let presence = self.add(kind, span);
                self.spot(Point::Arm(presence, 1), spot);
                self.spot(Point::Arm(presence, 0), Spot::Behind(span));
                presence
            }
        };
        self.finish_statement(body, span, before, Some(Spot::Behind(span)))
    }

    /// Ends a block that the compiler has proved never to complete, though it may end in a plain call.
    fn diverging(&mut self, block: ExprId) -> ExprId {
        let span = self.function()[block].span;
        let halt = self.add(Kind::Jump { jump: Jump::Halt, value: None }, Span::at(span.end));
        self.add(Kind::Block(vec![block, halt]), span)
    }
}
