//! Variable declarations, assignments and destructuring.

use glasstest_model::{BinaryOperator as Binary, Detail, ExprId, Kind, Literal, Point, PresenceForm, Span};
use oxc_ast::ast::*;

use super::expressions::binary_operator;
use super::{Lowerer, span_of};
use crate::sites::Shape;

/// A target that is no pattern, without TypeScript's wrappers.
#[derive(Clone, Copy)]
enum Place<'r, 'a> {
    Name(&'r IdentifierReference<'a>),
    Member(&'r MemberExpression<'a>),
    Other(&'r Expression<'a>),
}

impl<'r, 'a> Place<'r, 'a> {
    fn of(target: &'r SimpleAssignmentTarget<'a>) -> Self {
        let wrapped = match target {
            SimpleAssignmentTarget::AssignmentTargetIdentifier(name) => return Place::Name(name),
            SimpleAssignmentTarget::TSAsExpression(it) => &it.expression,
            SimpleAssignmentTarget::TSSatisfiesExpression(it) => &it.expression,
            SimpleAssignmentTarget::TSNonNullExpression(it) => &it.expression,
            SimpleAssignmentTarget::TSTypeAssertion(it) => &it.expression,
            member => return Place::Member(member.to_member_expression()),
        };
        match wrapped.get_inner_expression() {
            Expression::Identifier(name) => Place::Name(name),
            other => other.as_member_expression().map_or(Place::Other(other), Place::Member),
        }
    }

    /// What to call a function that is stored here.
    fn name(self) -> Option<&'r str> {
        match self {
            Place::Name(name) => Some(name.name.as_str()),
            Place::Member(member) => member.static_property_name(),
            Place::Other(_) => None,
        }
    }
}

impl Lowerer<'_> {
    /// Whether the file may have JSX that compiles to calls of this variable.
    fn makes_elements(&self, name: &str) -> bool {
        ["React", "h"].contains(&name) && (self.text.contains("</") || self.text.contains("/>"))
    }

    pub(super) fn variables(&mut self, declaration: &VariableDeclaration) -> ExprId {
        let mut parts = Vec::new();
        for declarator in &declaration.declarations {
            let name = declarator.id.get_binding_identifier();
            if let Some(init) = &declarator.init {
                let value = self.named(init, name.map(|it| it.name.as_str()));
                let kind = Kind::Assign { target: self.binding(&declarator.id), operator: None, value };
                parts.push(self.add_throwing(kind, span_of(declarator), declaration.kind.is_using()));
            } else if !declaration.kind.is_var() {
                parts.extend(name.and_then(|name| self.unset(name)));
            }
            if let Some(name) = name {
                let is_kept = declaration.kind.is_using() || self.makes_elements(&name.name);
                self.change_variable(name, |variable| variable.is_kept |= is_kept);
            }
            self.declare_type(&declarator.id, declarator.type_annotation.as_deref());
        }
        match parts[..] {
            [only] => only,
            _ => self.add(Kind::Block(parts), span_of(declaration)),
        }
    }

    /// Lowers the pattern of a declaration.
    pub(super) fn binding(&mut self, pattern: &BindingPattern) -> ExprId {
        let mut parts = Vec::new();
        let rest = match pattern {
            BindingPattern::BindingIdentifier(name) => return self.initialise(name),
            BindingPattern::AssignmentPattern(it) => {
                let name = it.left.get_binding_identifier().map(|it| it.name.as_str());
                parts = vec![self.default_value(&it.right, name), self.binding(&it.left)];
                &None
            }
            BindingPattern::ObjectPattern(object) => {
                for property in &object.properties {
                    parts.extend(self.pattern_key(&property.key, property.computed));
                    parts.push(self.binding(&property.value));
                    // Naming a property is how to leave it out of the rest.
                    if let Some(name) = property.value.get_binding_identifier().filter(|_| object.rest.is_some()) {
                        self.change_variable(name, |variable| variable.is_kept = true);
                    }
                }
                &object.rest
            }
            BindingPattern::ArrayPattern(array) => {
                parts.extend(array.elements.iter().flatten().map(|element| self.binding(element)));
                &array.rest
            }
        };
        parts.extend(rest.as_ref().map(|rest| self.binding(&rest.argument)));
        self.add(Kind::Pattern(parts), span_of(pattern))
    }

    fn default_value(&mut self, value: &Expression, name: Option<&str>) -> ExprId {
        let value = self.named(value, name);
        self.maybe(value)
    }

    /// A pattern can fail before it gets to a key.
    fn pattern_key(&mut self, key: &PropertyKey, computed: bool) -> Option<ExprId> {
        key.as_expression().filter(|_| computed).map(|key| self.lazy(key))
    }

    /// Lowers what an assignment writes. Also gives whether writing it may throw, where its node doesn't say.
    pub(super) fn target(&mut self, target: &AssignmentTarget) -> (ExprId, bool) {
        let mut parts = Vec::new();
        let rest = match target {
            AssignmentTarget::ArrayAssignmentTarget(array) => {
                parts.extend(array.elements.iter().flatten().map(|element| self.target_with_default(element)));
                &array.rest
            }
            AssignmentTarget::ObjectAssignmentTarget(object) => {
                for property in &object.properties {
                    match property {
                        AssignmentTargetProperty::AssignmentTargetPropertyIdentifier(it) => {
                            parts.extend(it.init.as_ref().map(|init| self.default_value(init, Some(&it.binding.name))));
                            parts.push(self.write(&it.binding).0);
                        }
                        AssignmentTargetProperty::AssignmentTargetPropertyProperty(it) => {
                            parts.extend(self.pattern_key(&it.name, it.computed));
                            parts.push(self.target_with_default(&it.binding));
                        }
                    }
                }
                &object.rest
            }
            simple => return self.written_place(Place::of(simple.to_simple_assignment_target())),
        };
        parts.extend(rest.as_ref().map(|rest| self.target(&rest.target).0));
        (self.add(Kind::Pattern(parts), span_of(target)), false)
    }

    fn target_with_default(&mut self, target: &AssignmentTargetMaybeDefault) -> ExprId {
        let AssignmentTargetMaybeDefault::AssignmentTargetWithDefault(it) = target else {
            return self.target(target.to_assignment_target()).0;
        };
        let parts = vec![self.default_value(&it.init, None), self.target(&it.binding).0];
        self.add(Kind::Pattern(parts), span_of(target))
    }

    fn written_place(&mut self, place: Place) -> (ExprId, bool) {
        match place {
            Place::Name(name) => self.write(name),
            Place::Member(member) => {
                if member.object().is_specific_id("arguments") {
                    self.alias_parameters();
                }
                (self.member(member), false)
            }
            Place::Other(expression) => (self.expression(expression), true),
        }
    }

    /// A member whose object and key have been evaluated already.
    fn evaluated_member(&mut self, member: &MemberExpression) -> ExprId {
        let object = self.add(Kind::Subject, span_of(member.object()));
        let index = member.is_computed().then(|| self.add(Kind::Subject, span_of(member)));
        self.access(member, object, index)
    }

    pub(super) fn update(&mut self, update: &UpdateExpression) -> ExprId {
        let (span, target) = (span_of(update), self.written_place(Place::of(&update.argument)).0);
        let operator = if update.operator == UpdateOperator::Increment { Binary::Add } else { Binary::Subtract };
        let value = self.add(Kind::Literal(Literal::Integer(1)), span);
        let assignment = self.add(Kind::Assign { target, operator: Some(operator), value }, span);
        self.function().explain(assignment, (!update.prefix).then_some(Detail::Postfix))
    }

    pub(super) fn assignment(&mut self, assignment: &AssignmentExpression) -> ExprId {
        let (span, place) = (span_of(assignment), assignment.left.as_simple_assignment_target().map(Place::of));
        if let (Some(operator), Some(place)) = (assignment.operator.to_logical_operator(), place) {
            return self.logical_assignment(operator, place, &assignment.right, span);
        }
        let operator = assignment.operator.to_binary_operator().map(binary_operator);
        let effects = self.effects;
        let (target, may_throw) = self.target(&assignment.left);
        let value = self.named(&assignment.right, place.and_then(Place::name));
        match place {
            Some(Place::Member(member)) if operator.is_none() && self.effects != effects => {
                self.assign_in_order(member, target, value, span)
            }
            _ => self.add_throwing(Kind::Assign { target, operator, value }, span, may_throw || operator.is_some()),
        }
    }

    /// The model evaluates a value before its target, but JavaScript starts with the target's object and key. Where that
    /// shows, they are taken out in front.
    fn assign_in_order(&mut self, member: &MemberExpression, target: ExprId, value: ExprId, span: Span) -> ExprId {
        let mut parts = match self.function()[target].kind {
            Kind::Index { object, index } => vec![object, index],
            Kind::Member { object, .. } => vec![object],
            _ => Vec::new(),
        };
        let target = self.evaluated_member(member);
        parts.push(self.add(Kind::Assign { target, operator: None, value }, span));
        self.add(Kind::Block(parts), span)
    }

    /// `a ||= b` is `a || (a = b)`, in a block so that it never joins a decision around it.
    fn logical_assignment(
        &mut self,
        operator: LogicalOperator,
        place: Place,
        right: &Expression,
        span: Span,
    ) -> ExprId {
        self.effects += 1;
        let (subject, (target, may_throw)) = match place {
            Place::Name(name) => (self.read(name), self.write(name)),
            Place::Member(member) => (self.written_place(place).0, (self.evaluated_member(member), false)),
            Place::Other(other) => (self.expression(other), (self.add(Kind::Subject, span_of(other)), true)),
        };
        let value = self.named(right, place.name());
        let assign = self.add_throwing(Kind::Assign { target, operator: None, value }, span, may_throw);
        let kind = match operator {
            LogicalOperator::Or => Kind::Or(subject, assign),
            LogicalOperator::And => Kind::And(subject, assign),
            LogicalOperator::Coalesce => {
                Kind::Presence { form: PresenceForm::Coalesce, subject, present: None, absent: Some(assign) }
            }
        };
        let decision = self.add(kind, span);
        let [assigns, keeps] = match operator {
            LogicalOperator::Or => [false, true].map(|value| Point::Condition(subject, value)),
            LogicalOperator::And => [true, false].map(|value| Point::Condition(subject, value)),
            LogicalOperator::Coalesce => [1, 0].map(|arm| Point::Arm(decision, arm)),
        };
        let name = match place {
            Place::Name(name) if right.get_inner_expression().is_anonymous_function_definition() => Some(span_of(name)),
            _ => None,
        };
        self.site(Shape::LogicalAssignment { span, value: span_of(right), name, assigns, keeps });
        self.add(Kind::Block(vec![decision]), span)
    }
}
