//! Expressions that make no decision.

use glasstest_model::{BinaryOperator, Detail, ExprId, Kind, Literal, Sharing, Span, UnaryOperator};
use ruff_python_ast::{self as ast, CmpOp, Expr, InterpolatedStringElement, Number, Operator, Singleton, UnaryOp};

use super::{Lowerer, TOP_LEVEL, names, span_of};

impl<'s> Lowerer<'s> {
    pub(super) fn expression(&mut self, expression: &'s Expr) -> ExprId {
        let expr = self.value(expression);
        self.allow_replacing(expr)
    }

    pub(super) fn allow_replacing(&mut self, expr: ExprId) -> ExprId {
        let can_be_replaced = self.context.untouchable.is_none();
        self.function().set_replaceable(expr, can_be_replaced);
        expr
    }

    fn value(&mut self, expression: &'s Expr) -> ExprId {
        let span = span_of(expression);
        let kind = match expression {
            Expr::Name(name) => return self.name(expression, name),
            Expr::BoolOp(it) => return self.choice(expression, it),
            Expr::If(it) => return self.conditional(it),
            Expr::Lambda(it) => return self.lambda(it),
            Expr::Compare(it) => return self.comparison(it),
            Expr::UnaryOp(it) => return self.unary(expression, it),
            Expr::ListComp(it) => return self.comprehension(expression, &it.generators, &[&it.elt]),
            Expr::SetComp(it) => return self.comprehension(expression, &it.generators, &[&it.elt]),
            Expr::Generator(it) => return self.comprehension(expression, &it.generators, &[&it.elt]),
            Expr::DictComp(it) => {
                let items: Vec<&Expr> = it.key.as_deref().into_iter().chain([&*it.value]).collect();
                return self.comprehension(expression, &it.generators, &items);
            }
            Expr::Named(it) => self.named(it),
            Expr::Call(it) => self.call(it),
            Expr::BinOp(it) => {
                let (left, right) = (self.expression(&it.left), self.expression(&it.right));
                Kind::Binary { operator: arithmetic(it.op), left, right }
            }
            Expr::Attribute(it) => {
                if it.attr.as_str() == "f_locals" {
                    self.exposes_locals("`f_locals`");
                }
                Kind::Member { object: self.expression(&it.value), name: it.attr.as_str().into() }
            }
            Expr::Subscript(it) => {
                Kind::Index { object: self.expression(&it.value), index: self.expression(&it.slice) }
            }
            Expr::Await(it) => Kind::Unary { operator: UnaryOperator::Await, operand: self.expression(&it.value) },
            Expr::Yield(it) => {
                let operand = match &it.value {
                    Some(value) => self.expression(value),
                    None => self.add(Kind::Literal(Literal::Null), Span::at(span.end)),
                };
                Kind::Unary { operator: UnaryOperator::Yield, operand }
            }
            Expr::YieldFrom(it) => {
                let items = self.expression(&it.value);
                Kind::Unary { operator: UnaryOperator::Yield, operand: self.opaque(vec![items], span) }
            }
            Expr::List(ast::ExprList { elts, .. }) | Expr::Tuple(ast::ExprTuple { elts, .. }) => {
                let items = self.all(elts);
                if elts.iter().any(Expr::is_starred_expr) { Kind::Opaque(items) } else { Kind::List(items) }
            }
            Expr::Set(it) => Kind::Opaque(self.all(&it.elts)),
            Expr::Dict(it) => Kind::Opaque(self.all(it.items.iter().flat_map(|it| it.key.iter().chain([&it.value])))),
            Expr::Starred(it) => Kind::Opaque(self.all([&*it.value])),
            Expr::Slice(it) => {
                Kind::Opaque(self.all([&it.lower, &it.upper, &it.step].into_iter().flatten().map(|it| &**it)))
            }
            Expr::FString(it) => Kind::Opaque(self.interpolations(it.value.elements(), false)),
            Expr::TString(it) => Kind::Opaque(self.interpolations(it.value.elements(), true)),
            Expr::StringLiteral(it) => Kind::Literal(Literal::Text(it.value.to_str().into())),
            Expr::BytesLiteral(it) => Kind::Literal(Literal::Other { truthy: !it.value.is_empty() }),
            Expr::NumberLiteral(it) => Kind::Literal(number(&it.value)),
            Expr::BooleanLiteral(it) => Kind::Literal(Literal::Bool(it.value)),
            Expr::NoneLiteral(_) => Kind::Literal(Literal::Null),
            Expr::EllipsisLiteral(_) => Kind::Literal(Literal::Other { truthy: true }),
            Expr::IpyEscapeCommand(_) => Kind::Opaque(Vec::new()),
        };
        let detail = detail_of(expression, &kind);
        let expr = self.add(kind, span);
        self.function().explain(expr, detail)
    }

    fn all(&mut self, expressions: impl IntoIterator<Item = &'s Expr>) -> Vec<ExprId> {
        expressions.into_iter().map(|expression| self.expression(expression)).collect()
    }

    fn name(&mut self, expression: &Expr, name: &ast::ExprName) -> ExprId {
        if self.names.is_builtin(expression, "locals") {
            self.exposes_locals("`locals()`");
        }
        if let Some(variable) = self.context.deferred.then(|| self.variable(&name.id)).flatten() {
            names::share(variable, Sharing::Read);
        }
        self.read(&name.id, span_of(name))
    }

    /// A function's registers are locals, so one that looks at its locals must have none.
    fn exposes_locals(&mut self, by: &str) {
        if self.context.function != TOP_LEVEL && self.context.class.is_none() {
            self.function().without_registers.get_or_insert_with(|| format!("its function uses {by}"));
        }
    }

    fn named(&mut self, named: &'s ast::ExprNamed) -> Kind {
        let value = self.expression(&named.value);
        let Expr::Name(name) = &*named.target else { return Kind::Opaque(vec![value]) };
        if let Some(variable) = self.context.deferred.then(|| self.variable(&name.id)).flatten() {
            names::share(variable, Sharing::Written("a generator expression assigns it"));
        }
        Kind::Assign { target: self.write(&name.id, span_of(name)), operator: None, value }
    }

    fn unary(&mut self, expression: &'s Expr, unary: &'s ast::ExprUnaryOp) -> ExprId {
        let operator = match unary.op {
            UnaryOp::Not => return self.negation(expression, &unary.operand),
            UnaryOp::USub => UnaryOperator::Negate,
            UnaryOp::UAdd => UnaryOperator::Plus,
            UnaryOp::Invert => UnaryOperator::Complement,
        };
        let is_signed_number = unary.op != UnaryOp::Invert && unary.operand.is_number_literal_expr();
        let operand = self.expression(&unary.operand);
        self.add_throwing(Kind::Unary { operator, operand }, span_of(unary), !is_signed_number)
    }

    fn comparison(&mut self, comparison: &'s ast::ExprCompare) -> ExprId {
        let whole = span_of(comparison);
        let mut chain = self.expression(&comparison.left);
        for (index, (&op, operand)) in comparison.ops.iter().zip(&comparison.comparators).enumerate() {
            let end = if index + 1 == comparison.ops.len() { whole.end } else { span_of(operand).end };
            let (left, start) = match index.checked_sub(1).map(|previous| span_of(&comparison.comparators[previous])) {
                Some(previous) => (self.add(Kind::Subject, previous), previous.start),
                None => (chain, whole.start),
            };
            let (operator, right) = (comparing(op), self.expression(operand));
            let may_throw = !matches!(op, CmpOp::Is | CmpOp::IsNot);
            let mut link = self.add_throwing(Kind::Binary { operator, left, right }, Span::new(start, end), may_throw);
            if index > 0 {
                // The chain may stop before this link, which matters if the link decides or assigns anything.
                if !is_plain(operand) {
                    link = self.maybe(link, false);
                }
                let kind = Kind::Binary { operator: BinaryOperator::Chain, left: chain, right: link };
                link = self.add(kind, Span::new(whole.start, end));
            }
            chain = link;
        }
        chain
    }

    fn call(&mut self, call: &'s ast::ExprCall) -> Kind {
        let (positional, has_keywords) = (&call.arguments.args, !call.arguments.keywords.is_empty());
        if let Some(name) = ["vars", "dir"].iter().find(|name| self.names.is_builtin(&call.func, name))
            && positional.is_empty()
        {
            self.exposes_locals(&format!("`{name}()`"));
        }
        if self.names.is_builtin(&call.func, "range") && !has_keywords && !positional.iter().any(Expr::is_starred_expr)
        {
            let bounds = match &positional[..] {
                [end] => Some((self.add(Kind::Literal(Literal::Integer(0)), Span::at(span_of(end).start)), end)),
                [start, end] => Some((self.expression(start), end)),
                _ => None,
            };
            if let Some((start, end)) = bounds {
                return Kind::Range { start, end: self.expression(end), inclusive: false };
            }
        }
        Kind::Call { callee: self.expression(&call.func), arguments: self.arguments(&call.arguments) }
    }

    /// Positional arguments are evaluated before keywords, wherever they stand.
    pub(super) fn arguments(&mut self, arguments: &'s ast::Arguments) -> Vec<ExprId> {
        let mut lowered = self.all(&arguments.args);
        for keyword in &arguments.keywords {
            let value = self.expression(&keyword.value);
            lowered.push(if keyword.arg.is_some() { value } else { self.opaque(vec![value], span_of(keyword)) });
        }
        lowered
    }

    fn interpolations(
        &mut self,
        elements: impl Iterator<Item = &'s InterpolatedStringElement>,
        is_template: bool,
    ) -> Vec<ExprId> {
        let mut formatted = Vec::new();
        for field in elements.filter_map(InterpolatedStringElement::as_interpolation) {
            let mut parts = vec![match is_template || field.debug_text.is_some() {
                true => self.untouched("the string keeps its text", |this| this.expression(&field.expression)),
                false => self.expression(&field.expression),
            }];
            if let Some(format) = &field.format_spec {
                parts.extend(self.interpolations(format.elements.iter(), false));
            }
            formatted.push(self.opaque(parts, span_of(field)));
        }
        formatted
    }
}

fn detail_of(expression: &Expr, kind: &Kind) -> Option<Detail> {
    match (expression, kind) {
        (Expr::Slice(slice), Kind::Opaque(bounds)) if slice.step.is_none() => Some(Detail::Slice {
            start: slice.lower.as_ref().and(bounds.first().copied()),
            end: slice.upper.as_ref().and(bounds.last().copied()),
        }),
        (Expr::Call(call), _) => {
            let ast::Arguments { args, keywords, .. } = &call.arguments;
            (!keywords.is_empty() || args.iter().any(Expr::is_starred_expr)).then_some(Detail::Irregular)
        }
        _ => None,
    }
}

/// Whether an expression is sure to hold no decision and no assignment.
fn is_plain(expression: &Expr) -> bool {
    !ast::helpers::any_over_expr(expression, |it: &Expr| {
        use Expr::*;
        matches!(it, BoolOp(_) | If(_) | Named(_) | ListComp(_) | SetComp(_) | DictComp(_) | Generator(_))
    })
}

fn number(number: &Number) -> Literal {
    match number {
        Number::Int(integer) => integer.as_i64().map_or(Literal::Other { truthy: true }, Literal::Integer),
        Number::Float(value) => Literal::Float(*value),
        Number::Complex { real, imag } => Literal::Other { truthy: *real != 0.0 || *imag != 0.0 },
    }
}

pub fn singleton(singleton: Singleton) -> Literal {
    match singleton {
        Singleton::None => Literal::Null,
        Singleton::True => Literal::Bool(true),
        Singleton::False => Literal::Bool(false),
    }
}

pub fn arithmetic(operator: Operator) -> BinaryOperator {
    match operator {
        Operator::Add => BinaryOperator::Add,
        Operator::Sub => BinaryOperator::Subtract,
        Operator::Mult => BinaryOperator::Multiply,
        Operator::MatMult => BinaryOperator::Other,
        Operator::Div => BinaryOperator::Divide,
        Operator::FloorDiv => BinaryOperator::FloorDivide,
        Operator::Mod => BinaryOperator::Remainder,
        Operator::Pow => BinaryOperator::Power,
        Operator::LShift => BinaryOperator::ShiftLeft,
        Operator::RShift => BinaryOperator::ShiftRight,
        Operator::BitOr => BinaryOperator::BitOr,
        Operator::BitXor => BinaryOperator::BitXor,
        Operator::BitAnd => BinaryOperator::BitAnd,
    }
}

fn comparing(operator: CmpOp) -> BinaryOperator {
    match operator {
        CmpOp::Eq => BinaryOperator::Equal,
        CmpOp::NotEq => BinaryOperator::NotEqual,
        CmpOp::Lt => BinaryOperator::Less,
        CmpOp::LtE => BinaryOperator::LessOrEqual,
        CmpOp::Gt => BinaryOperator::Greater,
        CmpOp::GtE => BinaryOperator::GreaterOrEqual,
        CmpOp::Is => BinaryOperator::Identical,
        CmpOp::IsNot => BinaryOperator::NotIdentical,
        CmpOp::In => BinaryOperator::In,
        CmpOp::NotIn => BinaryOperator::NotIn,
    }
}
