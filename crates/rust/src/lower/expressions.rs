//! Expressions that don't branch. An operator may throw unless its operands are known to be scalars, since it may be
//! overloaded; arithmetic always may, since it can overflow.

use glasstest_model::{BinaryOperator, Detail, ExprId, Jump, Kind, Literal, Span, UnaryOperator};
use ra_ap_syntax::ast::{self, ArithOp, AstNode, BinaryOp, CmpOp, HasArgList, LiteralKind, Ordering, RangeItem};

use super::control::label_name;
use super::statements::Position;
use super::{Lowerer, details, types};
use crate::syntax;

/// How far into an expression to look for its type, which keeps long chains of operators linear.
const TYPE_DEPTH: u32 = 6;

impl Lowerer<'_> {
    pub(super) fn expr(&mut self, expr: &ast::Expr) -> ExprId {
        let span = self.span(expr);
        let Some(id) = self.known_expr(expr, span) else {
            return self.add_throwing(Kind::Opaque(Vec::new()), span, true);
        };
        use ast::Expr::*;
        let is_value =
            !matches!(expr, BlockExpr(_) | ClosureExpr(_) | ForExpr(_) | IfExpr(_) | LetExpr(_) | LoopExpr(_))
                && !matches!(expr, MatchExpr(_) | RangeExpr(_) | UnderscoreExpr(_) | WhileExpr(_));
        if !matches!(expr, ParenExpr(_)) && self.function()[id].span == span {
            self.function().set_replaceable(id, is_value);
        }
        id
    }

    pub(super) fn optional(&mut self, expr: Option<ast::Expr>, span: Span) -> ExprId {
        match expr {
            Some(expr) => self.expr(&expr),
            None => self.add(Kind::Constant, span),
        }
    }

    pub(super) fn exprs(&mut self, exprs: impl IntoIterator<Item = ast::Expr>) -> Vec<ExprId> {
        exprs.into_iter().filter_map(|expr| self.is_built(expr.syntax()).then(|| self.expr(&expr))).collect()
    }

    /// None for syntax that stable Rust doesn't have.
    fn known_expr(&mut self, expr: &ast::Expr, span: Span) -> Option<ExprId> {
        use ast::Expr::*;
        let (kind, may_throw) = match expr {
            BlockExpr(it) => return Some(self.block(it, Position::Inner)),
            IfExpr(it) => return Some(self.conditional(it, Position::Inner)),
            MatchExpr(it) => return Some(self.match_arms(it, Position::Inner)),
            ForExpr(it) => return self.for_loop(it),
            LoopExpr(it) => return self.endless_loop(it),
            WhileExpr(it) => return self.while_loop(it),
            BreakExpr(it) => return Some(self.loop_jump(Jump::Break(label_name(it.lifetime())), it.expr(), span)),
            ContinueExpr(it) => return Some(self.loop_jump(Jump::Continue(label_name(it.lifetime())), None, span)),
            ReturnExpr(it) => return Some(self.leave_function(it.expr(), span)),
            TryExpr(it) => return Some(self.propagate(&it.expr()?, span)),
            LetExpr(it) => return Some(self.matches(it.expr(), it.pat(), span)),
            MacroExpr(it) => return self.macro_call(&it.macro_call()?, span),
            ParenExpr(it) => return Some(self.expr(&it.expr()?)),
            Literal(it) => return Some(self.literal(it)),
            BinExpr(it) => return self.binary(it, span),
            PathExpr(_) if let Some(binding) = self.binding_of(expr) => return Some(self.read(&binding, span)),
            PathExpr(_) => (Kind::Name(span.text(self.text).into()), false),
            ClosureExpr(it) => (Kind::Function(self.closure(it)?), false),
            PrefixExpr(it) => self.prefix(it)?,
            RefExpr(it) => self.address_of(&it.expr()?, it.mut_token().is_some()),
            AwaitExpr(it) => (Kind::Unary { operator: UnaryOperator::Await, operand: self.expr(&it.expr()?) }, true),
            YieldExpr(it) => {
                (Kind::Unary { operator: UnaryOperator::Yield, operand: self.optional(it.expr(), span) }, true)
            }
            CastExpr(it) => {
                let value = self.expr(&it.expr()?);
                self.pin_number(value);
                (Kind::Cast { value, to: types::declared(it.ty()) }, false)
            }
            // Finding a field can call `Deref`.
            FieldExpr(it) => {
                (Kind::Member { object: self.expr(&it.expr()?), name: it.name_ref()?.text().into() }, true)
            }
            IndexExpr(it) => {
                let (object, index) = (self.expr(&it.base()?), self.expr(&it.index()?));
                self.pin_number(index);
                (Kind::Index { object, index }, true)
            }
            CallExpr(it) => {
                let function = it.expr()?;
                let constructs = matches!(self.span(&function).text(self.text), "Some" | "Ok" | "Err");
                (Kind::Call { callee: self.expr(&function), arguments: self.exprs(it.arg_list()?.args()) }, !constructs)
            }
            MethodCallExpr(it) => {
                let (object, name) = (self.expr(&it.receiver()?), it.name_ref()?);
                let named = Span::new(span.start, self.span(&name).end);
                let callee = self.add_throwing(Kind::Member { object, name: name.text().into() }, named, true);
                (Kind::Call { callee, arguments: self.exprs(it.arg_list()?.args()) }, true)
            }
            ArrayExpr(it) => match it.kind() {
                ast::ArrayExprKind::ElementList(items) => (Kind::List(self.exprs(items)), false),
                ast::ArrayExprKind::Repeat { initializer, repeat } => {
                    self.compile_time(repeat?.syntax());
                    (Kind::Opaque(self.exprs(initializer)), false)
                }
            },
            TupleExpr(it) if it.fields().next().is_none() => (Kind::Literal(self::Literal::Null), false),
            TupleExpr(it) => (Kind::List(self.exprs(it.fields())), false),
            RecordExpr(it) => {
                let list = it.record_expr_field_list()?;
                let fields: Vec<_> = list.fields().filter(|field| self.is_built(field.syntax())).collect();
                (Kind::Opaque(self.exprs(fields.iter().filter_map(|it| it.expr()).chain(list.spread()))), true)
            }
            RangeExpr(it) => match (it.start(), it.end()) {
                (Some(start), Some(end)) => {
                    let inclusive = it.op_kind() == Some(ast::RangeOp::Inclusive);
                    (Kind::Range { start: self.expr(&start), end: self.expr(&end), inclusive }, false)
                }
                (start, end) => {
                    let (start, end) = (start.map(|it| self.expr(&it)), end.map(|it| self.expr(&it)));
                    let range = self.add_throwing(Kind::Opaque(Vec::from_iter(start.or(end))), span, false);
                    let is_exclusive = it.op_kind() == Some(ast::RangeOp::Exclusive);
                    return Some(self.function().explain(range, is_exclusive.then_some(Detail::Slice { start, end })));
                }
            },
            UnderscoreExpr(_) => (Kind::Pattern(Vec::new()), false),
            AsmExpr(_) | BecomeExpr(_) | FormatArgsExpr(_) | IncludeBytesExpr(_) | OffsetOfExpr(_) | YeetExpr(_) => {
                return None;
            }
        };
        Some(self.add_throwing(kind, span, may_throw))
    }

    pub(super) fn literal(&mut self, literal: &ast::Literal) -> ExprId {
        let value = match literal.kind() {
            LiteralKind::Bool(value) => Some(Literal::Bool(value)),
            LiteralKind::IntNumber(it) if it.suffix().is_some_and(|suffix| suffix.starts_with('f')) => {
                it.value_string().parse().ok().map(Literal::Float)
            }
            LiteralKind::IntNumber(it) => it.value().ok().and_then(|it| it.try_into().ok()).map(Literal::Integer),
            LiteralKind::FloatNumber(it) => it.value_string().parse().ok().map(Literal::Float),
            LiteralKind::Byte(it) => it.value().ok().map(|byte| Literal::Integer(byte.into())),
            LiteralKind::String(it) => it.value().ok().map(|text| Literal::Text(text.into())),
            LiteralKind::Char(_) | LiteralKind::ByteString(_) | LiteralKind::CString(_) => None,
        };
        let expr = self.add(Kind::Literal(value.unwrap_or(Literal::Other { truthy: true })), self.span(literal));
        self.function().explain(expr, details::of_literal(literal))
    }

    fn prefix(&mut self, expr: &ast::PrefixExpr) -> Option<(Kind, bool)> {
        let inner = expr.expr()?;
        let (scalar, operand) = (self.is_scalar(&inner), self.expr(&inner));
        let is_number = match self.function()[operand].kind {
            Kind::Literal(Literal::Integer(_)) => true,
            Kind::Read(variable) => {
                matches!(self.function()[variable].declared_type, glasstest_model::Type::Integer { .. })
            }
            _ => false,
        };
        let unary = |operator| Kind::Unary { operator, operand };
        Some(match expr.op_kind()? {
            ast::UnaryOp::Not if is_number => (unary(UnaryOperator::Complement), false),
            ast::UnaryOp::Not => (Kind::Not(operand), !scalar),
            ast::UnaryOp::Neg => (unary(UnaryOperator::Negate), !matches!(inner, ast::Expr::Literal(_))),
            ast::UnaryOp::Deref => (unary(UnaryOperator::Dereference), true),
        })
    }

    /// A reference may be coerced, which calls `Deref`.
    pub(super) fn address_of(&mut self, place: &ast::Expr, mutable: bool) -> (Kind, bool) {
        if mutable {
            self.borrow_mutably(place);
        }
        (Kind::Unary { operator: UnaryOperator::AddressOf, operand: self.expr(place) }, !self.is_scalar(place))
    }

    fn binary(&mut self, expr: &ast::BinExpr, span: Span) -> Option<ExprId> {
        let (left, right) = (expr.lhs()?, expr.rhs()?);
        let scalars = self.is_scalar(&left) && self.is_scalar(&right);
        let (operator, may_throw) = match expr.op_kind()? {
            BinaryOp::LogicOp(_) => return Some(self.logic(&expr.clone().into())),
            BinaryOp::Assignment { op } => {
                // Assigning drops the old value.
                let may_throw = op.map_or(!self.is_scalar(&left), |op| !scalars || can_overflow(op));
                let (value, target) = (self.expr(&right), self.target(&left));
                let kind = Kind::Assign { target, operator: op.map(arithmetic), value };
                return Some(self.add_throwing(kind, span, may_throw));
            }
            BinaryOp::ArithOp(op) => (arithmetic(op), !scalars || can_overflow(op)),
            BinaryOp::CmpOp(op) => (comparison(op), !scalars),
        };
        // A string is added by reference.
        let joins_text = operator == BinaryOperator::Add && matches!(right, ast::Expr::RefExpr(_));
        let (left, right) = (self.expr(&left), self.expr(&right));
        if matches!(operator, BinaryOperator::ShiftLeft | BinaryOperator::ShiftRight) {
            self.pin_number(right);
        }
        let id = self.add_throwing(Kind::Binary { operator, left, right }, span, may_throw);
        self.function().fixed_operators.extend(joins_text.then_some(id));
        Some(id)
    }

    /// Keeps switches off a number whose type, or whose being in range, the compiler works out from where it stands.
    fn pin_number(&mut self, id: ExprId) {
        match self.function()[id].kind {
            Kind::Unary { operand, .. } | Kind::Not(operand) => self.pin_number(operand),
            Kind::Literal(_) => {}
            _ => return,
        }
        self.function().set_replaceable(id, false);
    }

    /// The left of an assignment, which may take a value apart.
    fn target(&mut self, place: &ast::Expr) -> ExprId {
        let span = self.span(place);
        let parts: Vec<ast::Expr> = match place {
            _ if let Some(binding) = self.binding_of(place) => return self.write(&binding, span),
            ast::Expr::TupleExpr(it) => it.fields().collect(),
            ast::Expr::ArrayExpr(it) => it.exprs().collect(),
            ast::Expr::CallExpr(it) => it.arg_list().iter().flat_map(ast::ArgList::args).collect(),
            ast::Expr::RecordExpr(it) => {
                it.record_expr_field_list().iter().flat_map(|it| it.fields()).filter_map(|it| it.expr()).collect()
            }
            _ => return self.expr(place),
        };
        let parts = parts.iter().map(|part| self.target(part)).collect();
        self.add(Kind::Pattern(parts), span)
    }

    pub(super) fn is_scalar(&self, expr: &ast::Expr) -> bool {
        self.is_scalar_within(Some(expr.clone()), TYPE_DEPTH)
    }

    fn is_scalar_within(&self, expr: Option<ast::Expr>, depth: u32) -> bool {
        let (Some(expr), Some(depth)) = (expr, depth.checked_sub(1)) else { return false };
        match &expr {
            ast::Expr::Literal(it) => {
                !matches!(it.kind(), LiteralKind::String(_) | LiteralKind::ByteString(_) | LiteralKind::CString(_))
            }
            ast::Expr::PathExpr(_) => self.binding_of(&expr).is_some_and(|binding| binding.scalar),
            ast::Expr::CastExpr(it) => types::is_scalar(&types::declared(it.ty())),
            ast::Expr::ParenExpr(it) => self.is_scalar_within(it.expr(), depth),
            ast::Expr::PrefixExpr(it) => self.is_scalar_within(it.expr(), depth),
            ast::Expr::BinExpr(it) => match it.op_kind() {
                Some(BinaryOp::LogicOp(_) | BinaryOp::CmpOp(_)) => true,
                _ => self.is_scalar_within(it.lhs(), depth) && self.is_scalar_within(it.rhs(), depth),
            },
            _ => false,
        }
    }

    /// Reads the variables that a format string names, as in `"{name:width$}"`, apart from those in `except`.
    pub(super) fn reads_in_format(&mut self, template: &ast::String, span: Span, except: &[String]) -> Vec<ExprId> {
        let text = template.value().unwrap_or_default().replace("{{", "");
        let mut reads = Vec::new();
        for placeholder in text.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0)) {
            let (argument, format) = placeholder.split_once(':').unwrap_or((placeholder, ""));
            let counts = format.split_inclusive('$').filter_map(|part| part.strip_suffix('$'));
            let counts = counts.filter_map(|part| part.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next());
            for name in counts.map(|name| name.trim_start_matches('0')).chain([argument.trim()]) {
                let binding = self.look_up(name).filter(|_| !except.iter().any(|it| syntax::plain_name(it) == name));
                reads.extend(binding.map(|binding| self.read(&binding, span)));
            }
        }
        reads
    }
}

fn can_overflow(operator: ArithOp) -> bool {
    !matches!(operator, ArithOp::BitAnd | ArithOp::BitOr | ArithOp::BitXor)
}

fn arithmetic(operator: ArithOp) -> BinaryOperator {
    match operator {
        ArithOp::Add => BinaryOperator::Add,
        ArithOp::Sub => BinaryOperator::Subtract,
        ArithOp::Mul => BinaryOperator::Multiply,
        ArithOp::Div => BinaryOperator::Divide,
        ArithOp::Rem => BinaryOperator::Remainder,
        ArithOp::Shl => BinaryOperator::ShiftLeft,
        ArithOp::Shr => BinaryOperator::ShiftRight,
        ArithOp::BitAnd => BinaryOperator::BitAnd,
        ArithOp::BitOr => BinaryOperator::BitOr,
        ArithOp::BitXor => BinaryOperator::BitXor,
    }
}

fn comparison(operator: CmpOp) -> BinaryOperator {
    match operator {
        CmpOp::Eq { negated: false } => BinaryOperator::Equal,
        CmpOp::Eq { negated: true } => BinaryOperator::NotEqual,
        CmpOp::Ord { ordering: Ordering::Less, strict: true } => BinaryOperator::Less,
        CmpOp::Ord { ordering: Ordering::Less, strict: false } => BinaryOperator::LessOrEqual,
        CmpOp::Ord { ordering: Ordering::Greater, strict: true } => BinaryOperator::Greater,
        CmpOp::Ord { ordering: Ordering::Greater, strict: false } => BinaryOperator::GreaterOrEqual,
    }
}
