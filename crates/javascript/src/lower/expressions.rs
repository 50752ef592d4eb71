//! Expressions: literals, operators, and the way to all the other kinds.

use glasstest_model::{BinaryOperator as Binary, Detail, ExprId, Kind, Literal, Span, UnaryOperator as Unary};
use oxc_ast::ast::*;

use super::functions::Heading;
use super::{Lowerer, span_of};

/// Whole numbers up to this are exact in a double.
const LARGEST_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;

impl Lowerer<'_> {
    pub(super) fn expression(&mut self, expression: &Expression) -> ExprId {
        self.named(expression, None)
    }

    /// Lowers an expression that is reported under `name` if it is an anonymous function or class.
    pub(super) fn named(&mut self, expression: &Expression, name: Option<&str>) -> ExprId {
        let expr = self.value(expression, name);
        self.function().set_replaceable(expr, true);
        let is_undefined = matches!(self.function()[expr].kind, Kind::Literal(_)) && expression.is_undefined();
        self.function().explain(expr, if is_undefined { Some(Detail::Undefined) } else { detail_of(expression) })
    }

    fn value(&mut self, expression: &Expression, name: Option<&str>) -> ExprId {
        let span = span_of(expression);
        let literal = match expression {
            Expression::NullLiteral(_) => Literal::Null,
            Expression::BooleanLiteral(it) => Literal::Bool(it.value),
            Expression::NumericLiteral(it) if it.value.fract() == 0.0 && it.value <= LARGEST_SAFE_INTEGER => {
                Literal::Integer(it.value as i64)
            }
            Expression::NumericLiteral(it) => Literal::Float(it.value),
            Expression::BigIntLiteral(it) => Literal::Other { truthy: !it.is_zero() },
            Expression::RegExpLiteral(_) => Literal::Other { truthy: true },
            Expression::StringLiteral(it) => Literal::Text(it.value.as_str().into()),
            Expression::TemplateLiteral(it) => match it.single_quasi() {
                Some(text) => Literal::Text(text.as_str().into()),
                None => {
                    let parts = it.expressions.iter().map(|part| self.converted(part)).collect();
                    return self.opaque(parts, span);
                }
            },
            _ => return self.compound(expression, name, span),
        };
        self.add(Kind::Literal(literal), span)
    }

    fn compound(&mut self, expression: &Expression, name: Option<&str>, span: Span) -> ExprId {
        match expression {
            Expression::ParenthesizedExpression(it) => self.named(&it.expression, name),
            Expression::TSAsExpression(it) => self.named(&it.expression, name),
            Expression::TSSatisfiesExpression(it) => self.named(&it.expression, name),
            Expression::TSTypeAssertion(it) => self.named(&it.expression, name),
            Expression::TSNonNullExpression(it) => self.named(&it.expression, name),
            Expression::TSInstantiationExpression(it) => self.named(&it.expression, name),

            Expression::Identifier(it) => self.read(it),
            Expression::ThisExpression(_) | Expression::Super(_) => {
                self.add_throwing(Kind::Name(span.text(self.text).into()), span, self.context.this_may_throw)
            }
            Expression::ImportMeta(_) => self.add_throwing(Kind::Name("import.meta".into()), span, false),
            Expression::NewTarget(_) => self.add_throwing(Kind::Name("new.target".into()), span, false),
            Expression::ArrayExpression(it) => self.array(it),
            Expression::ObjectExpression(it) => self.object(it),
            Expression::FunctionExpression(it) => self.function_expression(it, name),
            Expression::ArrowFunctionExpression(it) => self.arrow(it, name),
            Expression::ClassExpression(it) => self.class(it, name),
            Expression::JSXElement(it) => self.element(it),
            Expression::JSXFragment(it) => self.fragment(it),

            Expression::UnaryExpression(it) if it.operator == UnaryOperator::LogicalNot => self.test(expression),
            Expression::UnaryExpression(it) => self.unary(it),
            Expression::BinaryExpression(it) => self.binary(it),
            Expression::LogicalExpression(it) if it.operator == LogicalOperator::Coalesce => self.coalesce(it),
            Expression::LogicalExpression(_) => self.operand(expression, true),
            Expression::ConditionalExpression(it) => self.conditional(it),
            Expression::AssignmentExpression(it) => self.assignment(it),
            Expression::UpdateExpression(it) => self.update(it),
            Expression::PrivateInExpression(it) => {
                let field = span_of(&it.left);
                let left = self.add_throwing(Kind::Name(field.text(self.text).into()), field, false);
                let right = self.expression(&it.right);
                self.add(Kind::Binary { operator: Binary::In, left, right }, span)
            }
            Expression::SequenceExpression(it) => {
                let items = self.expressions(&it.expressions);
                self.add(Kind::Block(items), span)
            }
            Expression::AwaitExpression(it) => {
                let operand = self.expression(&it.argument);
                self.add(Kind::Unary { operator: Unary::Await, operand }, span)
            }
            Expression::YieldExpression(it) => {
                let operand = match &it.argument {
                    Some(argument) => self.expression(argument),
                    None => self.add(Kind::Literal(Literal::Other { truthy: false }), Span::at(span.end)),
                };
                self.add(Kind::Unary { operator: Unary::Yield, operand }, span)
            }

            oxc_ast::match_member_expression!(Expression) => self.member(expression.to_member_expression()),
            Expression::ChainExpression(it) => self.chain(it, Some(span)),
            Expression::CallExpression(it) => {
                let callee = self.callee(&it.callee, true);
                self.call_with(callee, &it.arguments, span)
            }
            Expression::NewExpression(it) => {
                let callee = self.expression(&it.callee);
                self.call_with(callee, &it.arguments, span)
            }
            Expression::V8IntrinsicExpression(it) => {
                let callee = self.add(Kind::Name(it.name.name.as_str().into()), span_of(&it.name));
                self.call_with(callee, &it.arguments, span)
            }
            Expression::TaggedTemplateExpression(it) => {
                let (callee, arguments) = (self.callee(&it.tag, true), self.expressions(&it.quasi.expressions));
                self.add(Kind::Call { callee, arguments }, span)
            }
            Expression::ImportExpression(it) => {
                let callee = self.add_throwing(Kind::Name("import".into()), Span::at(span.start), false);
                let arguments = self.expressions([&it.source].into_iter().chain(&it.options));
                self.add(Kind::Call { callee, arguments }, span)
            }

            Expression::NullLiteral(_)
            | Expression::BooleanLiteral(_)
            | Expression::NumericLiteral(_)
            | Expression::BigIntLiteral(_)
            | Expression::RegExpLiteral(_)
            | Expression::StringLiteral(_)
            | Expression::TemplateLiteral(_) => self.expression(expression),
        }
    }

    fn expressions<'r, 'a: 'r>(&mut self, expressions: impl IntoIterator<Item = &'r Expression<'a>>) -> Vec<ExprId> {
        expressions.into_iter().map(|it| self.expression(it)).collect()
    }

    /// Lowers a value that is at once spread, or made into text or a key, which can run the user's code.
    pub(super) fn converted(&mut self, expression: &Expression) -> ExprId {
        let value = self.expression(expression);
        self.opaque(vec![value], span_of(expression))
    }

    fn array(&mut self, array: &ArrayExpression) -> ExprId {
        let lower = |element: &ArrayExpressionElement| match element {
            ArrayExpressionElement::SpreadElement(spread) => self.converted(&spread.argument),
            ArrayExpressionElement::Elision(_) => {
                self.add(Kind::Literal(Literal::Other { truthy: false }), span_of(element))
            }
            element => self.expression(element.to_expression()),
        };
        let items = array.elements.iter().map(lower).collect();
        let spreads = array.elements.iter().any(ArrayExpressionElement::is_spread);
        self.add_throwing(if spreads { Kind::Opaque(items) } else { Kind::List(items) }, span_of(array), false)
    }

    fn object(&mut self, object: &ObjectExpression) -> ExprId {
        let mut parts = Vec::new();
        for property in &object.properties {
            match property {
                ObjectPropertyKind::SpreadProperty(spread) => parts.push(self.converted(&spread.argument)),
                ObjectPropertyKind::ObjectProperty(property) => {
                    parts.extend(self.computed_key(&property.key, property.computed));
                    let name = self.key_name(&property.key, property.computed);
                    parts.push(match &property.value {
                        Expression::FunctionExpression(method)
                            if property.method || property.kind != PropertyKind::Init =>
                        {
                            let heading =
                                Heading { name: &name, span: span_of(&**property), head: span_of(&property.key) };
                            self.method(method, heading, false)
                        }
                        value if property.shorthand => self.value(value, None),
                        value => self.named(value, Some(&name)),
                    });
                }
            }
        }
        self.add_throwing(Kind::Opaque(parts), span_of(object), false)
    }

    pub(super) fn computed_key(&mut self, key: &PropertyKey, computed: bool) -> Option<ExprId> {
        key.as_expression().filter(|_| computed).map(|key| self.converted(key))
    }

    /// What to call a function that is stored under this key.
    pub(super) fn key_name(&self, key: &PropertyKey, computed: bool) -> String {
        let text = span_of(key).text(self.text);
        match key.static_name() {
            Some(name) => name.into_owned(),
            None if computed => format!("[{}]", text.split_whitespace().collect::<Vec<_>>().join(" ")),
            None => text.to_string(),
        }
    }

    fn unary(&mut self, unary: &UnaryExpression) -> ExprId {
        let span = span_of(unary);
        let operand = match (unary.operator, unary.argument.get_inner_expression()) {
            (UnaryOperator::Delete, Expression::ChainExpression(chain)) => self.chain(chain, Some(span)),
            _ => self.expression(&unary.argument),
        };
        let (operator, may_throw) = match unary.operator {
            UnaryOperator::UnaryNegation => (Unary::Negate, !self.is_plain_primitive(operand)),
            UnaryOperator::UnaryPlus => (Unary::Plus, !self.is_plain_primitive(operand)),
            UnaryOperator::BitwiseNot => (Unary::Complement, !self.is_plain_primitive(operand)),
            UnaryOperator::Delete => (Unary::Other, true),
            UnaryOperator::Typeof | UnaryOperator::Void | UnaryOperator::LogicalNot => (Unary::Other, false),
        };
        self.add_throwing(Kind::Unary { operator, operand }, span, may_throw)
    }

    fn binary(&mut self, binary: &BinaryExpression) -> ExprId {
        let (left, right) = (self.expression(&binary.left), self.expression(&binary.right));
        let operator = binary_operator(binary.operator);
        let may_throw = match operator {
            Binary::Identical | Binary::NotIdentical => false,
            Binary::Equal | Binary::NotEqual if binary.left.is_null() || binary.right.is_null() => false,
            Binary::In | Binary::InstanceOf => true,
            _ => !(self.is_plain_primitive(left) && self.is_plain_primitive(right)),
        };
        self.add_throwing(Kind::Binary { operator, left, right }, span_of(binary), may_throw)
    }

    /// Whether the value is certainly no object, symbol or big integer, so that operators convert it without fail.
    /// TypeScript's types are not believed: nothing checks them at run time.
    fn is_plain_primitive(&mut self, expr: ExprId) -> bool {
        let expr = &self.function()[expr];
        match &expr.kind {
            Kind::Literal(literal) => !matches!(literal, Literal::Other { .. }),
            Kind::Not(_) => true,
            Kind::Unary { .. } => !expr.may_throw,
            Kind::Binary { operator, .. } => !expr.may_throw || operator.is_comparison(),
            _ => false,
        }
    }
}

fn detail_of(expression: &Expression) -> Option<Detail> {
    match expression {
        Expression::UnaryExpression(it) if it.operator == UnaryOperator::Typeof => Some(Detail::TypeOf),
        Expression::NewExpression(_) | Expression::TaggedTemplateExpression(_) => Some(Detail::Irregular),
        _ => None,
    }
}

pub fn binary_operator(operator: BinaryOperator) -> Binary {
    match operator {
        BinaryOperator::Equality => Binary::Equal,
        BinaryOperator::Inequality => Binary::NotEqual,
        BinaryOperator::StrictEquality => Binary::Identical,
        BinaryOperator::StrictInequality => Binary::NotIdentical,
        BinaryOperator::LessThan => Binary::Less,
        BinaryOperator::LessEqualThan => Binary::LessOrEqual,
        BinaryOperator::GreaterThan => Binary::Greater,
        BinaryOperator::GreaterEqualThan => Binary::GreaterOrEqual,
        BinaryOperator::Addition => Binary::Add,
        BinaryOperator::Subtraction => Binary::Subtract,
        BinaryOperator::Multiplication => Binary::Multiply,
        BinaryOperator::Division => Binary::Divide,
        BinaryOperator::Remainder => Binary::Remainder,
        BinaryOperator::Exponential => Binary::Power,
        BinaryOperator::ShiftLeft => Binary::ShiftLeft,
        BinaryOperator::ShiftRight => Binary::ShiftRight,
        BinaryOperator::ShiftRightZeroFill => Binary::ShiftRightUnsigned,
        BinaryOperator::BitwiseOR => Binary::BitOr,
        BinaryOperator::BitwiseXOR => Binary::BitXor,
        BinaryOperator::BitwiseAnd => Binary::BitAnd,
        BinaryOperator::In => Binary::In,
        BinaryOperator::Instanceof => Binary::InstanceOf,
    }
}
