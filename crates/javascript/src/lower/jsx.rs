//! JSX. An element is a call of its component, with its attributes and children as arguments.

use glasstest_model::{ExprId, Kind, Literal};
use oxc_ast::ast::*;

use super::{Lowerer, span_of};

impl Lowerer<'_> {
    pub(super) fn element(&mut self, element: &JSXElement) -> ExprId {
        let callee = match &element.opening_element.name {
            JSXElementName::IdentifierReference(name) => self.read(name),
            JSXElementName::MemberExpression(member) => self.component(member),
            tag => self.add(Kind::Name(span_of(tag).text(self.text).into()), span_of(tag)),
        };
        let attributes = element.opening_element.attributes.iter();
        let mut arguments: Vec<_> = attributes.filter_map(|attribute| self.attribute(attribute)).collect();
        arguments.extend(self.children(&element.children));
        self.add(Kind::Call { callee, arguments }, span_of(element))
    }

    pub(super) fn fragment(&mut self, fragment: &JSXFragment) -> ExprId {
        let callee = self.add(Kind::Name("<>".into()), span_of(&fragment.opening_fragment));
        let arguments = self.children(&fragment.children);
        self.add(Kind::Call { callee, arguments }, span_of(fragment))
    }

    fn component(&mut self, member: &JSXMemberExpression) -> ExprId {
        let object = match &member.object {
            JSXMemberExpressionObject::IdentifierReference(name) => self.read(name),
            JSXMemberExpressionObject::MemberExpression(inner) => self.component(inner),
            JSXMemberExpressionObject::ThisExpression(_) => {
                self.add(Kind::Name("this".into()), span_of(&member.object))
            }
        };
        self.add(Kind::Member { object, name: member.property.name.as_str().into() }, span_of(member))
    }

    fn attribute(&mut self, attribute: &JSXAttributeItem) -> Option<ExprId> {
        let value = match attribute {
            JSXAttributeItem::SpreadAttribute(spread) => return Some(self.lazy(&spread.argument)),
            JSXAttributeItem::Attribute(attribute) => attribute.value.as_ref()?,
        };
        Some(match value {
            JSXAttributeValue::StringLiteral(text) => {
                self.add(Kind::Literal(Literal::Text(text.value.as_str().into())), span_of(value))
            }
            JSXAttributeValue::ExpressionContainer(it) => self.lazy(it.expression.as_expression()?),
            JSXAttributeValue::Element(element) => self.element(element),
            JSXAttributeValue::Fragment(fragment) => self.fragment(fragment),
        })
    }

    /// Some JSX compilers put off evaluating what is in braces until it is needed.
    fn children(&mut self, children: &[JSXChild]) -> Vec<ExprId> {
        let lower = |child: &JSXChild| match child {
            JSXChild::Text(_) => None,
            JSXChild::Element(element) => Some(self.element(element)),
            JSXChild::Fragment(fragment) => Some(self.fragment(fragment)),
            JSXChild::ExpressionContainer(it) => it.expression.as_expression().map(|it| self.lazy(it)),
            JSXChild::Spread(spread) => Some(self.lazy(&spread.expression)),
        };
        children.iter().filter_map(lower).collect()
    }
}
