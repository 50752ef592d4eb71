//! Tests: `&&`, `||`, `!`, `?:`, and patterns with the scopes of their variables.

use glasstest_model::{BinaryOperator, ExprId, Kind, Span, Type};
use tree_sitter::Node;

use super::names::{Binding, Constancy};
use super::types::{is_primitive, is_reference, promoted};
use super::{Lowerer, Value};
use crate::sites::{ConditionForm, FailurePlace, Site, Undecided};
use crate::syntax::{self, Syntax};

pub struct Test<'t> {
    pub id: ExprId,
    span: Span,
    /// The pattern variables that are in scope where the test is `undecided.matched_when`.
    bindings: Vec<Binding<'t>>,
    pub undecided: Undecided,
}

impl Test<'_> {
    pub fn binds(&self) -> bool {
        !self.bindings.is_empty()
    }
}

impl<'t> Lowerer<'t> {
    /// Lowers a whole test. A constant one is no decision, and must stay as it is.
    pub(super) fn test(&mut self, node: Node<'t>) -> Test<'t> {
        let node = node.without_parentheses();
        if !matches!(node.kind(), "true" | "false") && self.constancy(node) == Constancy::Certain {
            let id = self.add(Kind::Constant, node.span());
            return Test { id, span: node.span(), bindings: Vec::new(), undecided: Undecided::default() };
        }
        self.place.decisions += 1;
        self.logic(node)
    }

    /// Lowers a test after which there is no place to record that a record pattern failed. That can be done inside it
    /// only if its variables are not needed in `scope`.
    pub(super) fn closed_test(&mut self, node: Node<'t>, scope: &[Node<'t>]) -> Test<'t> {
        let (test, mut is_needed) = (self.test(node), false);
        for &part in scope.iter().filter(|_| !test.undecided.conditions.is_empty()) {
            syntax::walk(part, |it| is_needed |= test.bindings.iter().any(|(name, _)| *name == self.text(it)));
        }
        match is_needed {
            true => {
                self.leave_unmeasured("it uses a variable of a record pattern outside the guard or `do` that binds it")
            }
            false => self.settle(&test),
        }
        test
    }

    /// Notes where the record patterns of `test` lead when they fail.
    pub(super) fn on_failure(&mut self, test: &Test, span: Span, place: FailurePlace) {
        if !test.undecided.conditions.is_empty() {
            self.site(Site::Failed { span, place, undecided: test.undecided.clone() });
        }
    }

    /// Brings into scope the pattern variables that `test` binds when it is `result`.
    pub(super) fn assume(&mut self, test: &Test<'t>, result: bool) {
        for (name, meaning) in test.bindings.iter().filter(|_| test.undecided.matched_when == result) {
            self.scopes.bring_in(name, meaning.clone());
        }
    }

    pub(super) fn assuming<T>(&mut self, test: &Test<'t>, result: bool, lower: impl FnOnce(&mut Self) -> T) -> T {
        self.scoped(|this| {
            this.assume(test, result);
            lower(this)
        })
    }

    pub(super) fn logic_as_value(&mut self, node: Node<'t>) -> Value {
        let test = self.test(node);
        self.settle(&test);
        Value { id: test.id, ty: Type::Bool }
    }

    /// Notes that the variables of `test` go out of scope at its end.
    fn settle(&mut self, test: &Test) {
        self.expect_verdicts(test);
        if !test.undecided.conditions.is_empty() {
            self.site(Site::Settle { span: test.span, undecided: test.undecided.clone() });
        }
    }

    /// Notes that the undecided conditions of `test` are recorded right after it.
    pub(super) fn expect_verdicts(&mut self, test: &Test) {
        if !test.undecided.conditions.is_empty() {
            self.site(Site::Reset { span: test.span, undecided: test.undecided.clone() });
        }
    }

    fn logic(&mut self, node: Node<'t>) -> Test<'t> {
        self.replaceable(|this| this.bare_logic(node.without_parentheses()), |it| it.id)
    }

    fn bare_logic(&mut self, node: Node<'t>) -> Test<'t> {
        let (span, operator) = (node.span(), self.text_of(node, "operator"));
        match (operator, node.field("operand").or(node.field("left")), node.field("right")) {
            ("!", Some(operand), _) => {
                let mut test = self.logic(operand);
                test.undecided.matched_when ^= true;
                Test { id: self.add(Kind::Not(test.id), span), span, ..test }
            }
            ("&&" | "||", Some(left), Some(right)) => {
                let goes_on = operator == "&&";
                let left = self.logic(left);
                let right = self.assuming(&left, goes_on, |this| this.logic(right));
                let id = self.add(if goes_on { Kind::And } else { Kind::Or }(left.id, right.id), span);
                let undecided = Undecided { matched_when: goes_on, conditions: Vec::new() };
                let mut whole = Test { id, span, bindings: Vec::new(), undecided };
                for operand in [left, right] {
                    if operand.undecided.matched_when == goes_on {
                        whole.bindings.extend(operand.bindings);
                        whole.undecided.conditions.extend(operand.undecided.conditions);
                    } else {
                        self.settle(&operand);
                    }
                }
                whole
            }
            _ => self.condition(node),
        }
    }

    fn condition(&mut self, node: Node<'t>) -> Test<'t> {
        let (span, mut bindings) = (node.span(), Vec::new());
        let (id, form) = match node.field("left").filter(|_| node.kind() == "instanceof_expression") {
            Some(operand) => self.instance_test(node, operand, &mut bindings),
            None => {
                let value = self.expression(node);
                (self.unboxed(&value), ConditionForm::Plain)
            }
        };
        let conditions = Vec::from_iter(matches!(form, ConditionForm::Deconstruction).then_some(id));
        if !conditions.is_empty() && self.place.stateless {
            self.leave_unmeasured("it has a nested record pattern where probes can keep no state");
        }
        self.site(Site::Condition { span, id, form });
        Test { id, span, bindings, undecided: Undecided { matched_when: true, conditions } }
    }

    fn instance_test(
        &mut self,
        node: Node<'t>,
        operand: Node<'t>,
        bindings: &mut Vec<Binding<'t>>,
    ) -> (ExprId, ConditionForm) {
        let (value, record) = (self.expression(operand).id, node.field("pattern"));
        let class = record.and_then(|it| it.child(0)).or(node.field("right")).unwrap_or(node);
        let pattern = match (record, node.field("name")) {
            (Some(record), _) => self.pattern(record, bindings),
            (None, Some(name)) => self.type_pattern(class, name, bindings),
            (None, None) => {
                let right = self.value(Kind::Name(self.text(class).into()), class.span(), false, Type::Unknown).id;
                let test = Kind::Binary { operator: BinaryOperator::InstanceOf, left: value, right };
                return (self.function().add_throwing(test, node.span(), false), ConditionForm::Plain);
            }
        };
        let always_matches = |part: &Node| match &part.parts()[..] {
            _ if part.kind() == "record_pattern" => false,
            [.., ty, _] => !is_reference(&self.type_of(Some(*ty))),
            _ => true,
        };
        let parts = record.and_then(|it| it.part("record_pattern_body")).map(|it| it.parts()).unwrap_or_default();
        let form = if bindings.is_empty() {
            ConditionForm::Plain
        } else if parts.iter().all(always_matches) {
            let is_variable = self.own_variable(operand).is_some();
            ConditionForm::TypeTest { operand: operand.span(), is_variable, erased_type: self.erased(class) }
        } else {
            ConditionForm::Deconstruction
        };
        (self.add(Kind::Matches { value, pattern }, node.span()), form)
    }

    pub(super) fn pattern(&mut self, node: Node<'t>, bindings: &mut Vec<Binding<'t>>) -> ExprId {
        match (node.kind(), &node.parts()[..]) {
            ("pattern", &[inner]) => self.pattern(inner, bindings),
            ("record_pattern", [.., body]) => {
                let parts = body.parts().into_iter().map(|part| self.pattern(part, bindings)).collect();
                self.add(Kind::Pattern(parts), node.span())
            }
            (_, &[.., ty, name]) => self.type_pattern(ty, name, bindings),
            _ => self.function().add_throwing(Kind::Pattern(Vec::new()), node.span(), false),
        }
    }

    fn type_pattern(&mut self, ty: Node, name: Node, bindings: &mut Vec<Binding<'t>>) -> ExprId {
        let mut parts = Vec::new();
        if self.text(name) != "_" {
            let (variable, binding) = self.new_variable(name, self.type_of(Some(ty)), false);
            bindings.push(binding);
            self.place.writes += 1;
            self.place.declarations += 1;
            parts.push(self.add(Kind::Bind(variable), name.span()));
        }
        self.function().add_throwing(Kind::Pattern(parts), ty.span().cover(name.span()), false)
    }

    pub(super) fn ternary(&mut self, node: Node<'t>) -> Value {
        let Some(condition) = node.field("condition") else { return self.required(None, node) };
        let test = self.test(condition);
        self.expect_verdicts(&test);
        let [then, otherwise] = [(true, "consequence"), (false, "alternative")]
            .map(|(result, arm)| self.assuming(&test, result, |this| this.operand(node, arm)));
        for (arm, value, other) in [("consequence", &then, &otherwise), ("alternative", &otherwise, &then)] {
            self.keep_narrowing(node.field(arm).unwrap_or(node), value, &other.ty);
        }
        let failing = node.field(if test.undecided.matched_when { "alternative" } else { "consequence" });
        match failing.map(|it| it.without_parentheses()).filter(|_| !test.undecided.conditions.is_empty()) {
            Some(arm) if arm.kind() != "null_literal" && self.constancy(arm) == Constancy::Never => {
                self.on_failure(&test, arm.span(), FailurePlace::BeforeValue);
            }
            _ => self.on_failure(&test, node.span(), FailurePlace::AfterValue),
        }
        let ty = match (&then.ty, &otherwise.ty) {
            (one, other) if one == other => one.clone(),
            (ty, Type::Nothing) | (Type::Nothing, ty) if is_reference(ty) => ty.clone(),
            (one, other) => promoted(one, other),
        };
        // Either arm is unboxed if the other is primitive, or if the context needs it.
        for arm in [&then, &otherwise].into_iter().filter(|it| !is_primitive(&it.ty) && ty != Type::Text) {
            self.converted(arm, &Type::Unknown);
        }
        self.value(Kind::If { test: test.id, then: then.id, otherwise: Some(otherwise.id) }, node.span(), false, ty)
    }
}
