//! Member accesses and calls, with or without `?.`.

use glasstest_model::{Detail, ExprId, Kind, PresenceForm, Span};
use oxc_ast::ast::*;

use super::{Lowerer, span_of};
use crate::sites::{Link, LinkPlace, Shape};

/// One access or call of a chain.
#[derive(Clone, Copy)]
enum Step<'r, 'a> {
    Member(&'r MemberExpression<'a>),
    Call(&'r CallExpression<'a>),
}

impl<'r, 'a> Step<'r, 'a> {
    /// Parentheses end a chain; TypeScript's `!` doesn't.
    fn of(expression: &'r Expression<'a>) -> Option<Self> {
        match expression {
            Expression::CallExpression(call) => Some(Step::Call(call)),
            Expression::TSNonNullExpression(it) => Self::of(&it.expression),
            _ => expression.as_member_expression().map(Step::Member),
        }
    }

    fn subject(self) -> &'r Expression<'a> {
        match self {
            Step::Member(member) => member.object(),
            Step::Call(call) => &call.callee,
        }
    }

    /// Where its probes go, if it has a `?.`.
    fn link_place(self) -> Option<LinkPlace> {
        match self {
            Step::Member(member) => member.optional().then(|| LinkPlace::Object(span_of(member.object()))),
            Step::Call(call) => call.optional.then(|| match call.arguments.first() {
                Some(Argument::SpreadElement(spread)) => LinkPlace::FirstArgument(span_of(&spread.argument)),
                Some(argument) => LinkPlace::FirstArgument(span_of(argument)),
                None => LinkPlace::NoArguments(call.span.end - 1),
            }),
        }
    }
}

impl Lowerer<'_> {
    /// `whole` is as in [`Shape::Chain`].
    pub(super) fn chain(&mut self, chain: &ChainExpression, whole: Option<Span>) -> ExprId {
        self.effects += 1;
        let last = match &chain.expression {
            ChainElement::CallExpression(call) => Some(Step::Call(call)),
            ChainElement::TSNonNullExpression(it) => Step::of(&it.expression),
            member => member.as_member_expression().map(Step::Member),
        };
        let mut steps: Vec<_> = std::iter::successors(last, |step| Step::of(step.subject())).collect();
        steps.reverse();
        let Some(first) = steps.first() else { return self.opaque(Vec::new(), span_of(chain)) };
        let start = self.callee(first.subject(), matches!(first, Step::Call(_)));
        let mut links = Vec::new();
        let lowered = self.steps(start, &steps, span_of(chain), &mut links);
        links.reverse();
        self.site(Shape::Chain { whole, links });
        lowered
    }

    /// Applies `steps` to `value`. Each `?.` makes the rest of them conditional.
    fn steps(&mut self, mut value: ExprId, steps: &[Step], span: Span, links: &mut Vec<Link>) -> ExprId {
        for (index, &step) in steps.iter().enumerate() {
            let Some(place) = step.link_place() else {
                value = self.step(value, step);
                continue;
            };
            let present = self.add(Kind::Subject, span_of(step.subject()));
            let present = self.step(present, step);
            let present = Some(self.steps(present, &steps[index + 1..], span, links));
            let kind = Kind::Presence { form: PresenceForm::OptionalChain, subject: value, present, absent: None };
            let presence = self.add(kind, span);
            links.push(Link { presence, place });
            return presence;
        }
        value
    }

    fn step(&mut self, subject: ExprId, step: Step) -> ExprId {
        match step {
            Step::Member(member) => {
                let index = self.index_of(member);
                self.access(member, subject, index)
            }
            Step::Call(call) => self.call_with(subject, &call.arguments, span_of(call)),
        }
    }

    pub(super) fn member(&mut self, member: &MemberExpression) -> ExprId {
        let object = self.expression(member.object());
        self.step(object, Step::Member(member))
    }

    /// Lowers the key of `object[key]`.
    pub(super) fn index_of(&mut self, member: &MemberExpression) -> Option<ExprId> {
        match member {
            MemberExpression::ComputedMemberExpression(it) => Some(self.expression(&it.expression)),
            _ => None,
        }
    }

    /// Makes the node for a member whose parts are lowered.
    pub(super) fn access(&mut self, member: &MemberExpression, object: ExprId, index: Option<ExprId>) -> ExprId {
        let kind = match (member, index) {
            (_, Some(index)) => Kind::Index { object, index },
            (MemberExpression::PrivateFieldExpression(it), _) => {
                Kind::Member { object, name: span_of(&it.field).text(self.text).into() }
            }
            _ => Kind::Member { object, name: member.static_property_name().unwrap_or_default().into() },
        };
        self.add(kind, span_of(member))
    }

    /// A chain in parentheses that `is_called` still gives the call its `this`, so nothing may be put around it.
    pub(super) fn callee(&mut self, callee: &Expression, is_called: bool) -> ExprId {
        match callee.get_inner_expression() {
            Expression::ChainExpression(chain) if is_called && !chain_ends_in_call(chain) => self.chain(chain, None),
            _ => self.expression(callee),
        }
    }

    pub(super) fn call_with(&mut self, callee: ExprId, arguments: &[Argument], span: Span) -> ExprId {
        let lower = |argument: &Argument| match argument {
            Argument::SpreadElement(spread) => self.converted(&spread.argument),
            argument => self.expression(argument.to_expression()),
        };
        let (spreads, arguments) = (arguments.iter().any(Argument::is_spread), arguments.iter().map(lower).collect());
        let call = self.add(Kind::Call { callee, arguments }, span);
        self.function().explain(call, spreads.then_some(Detail::Irregular))
    }
}

fn chain_ends_in_call(chain: &ChainExpression) -> bool {
    matches!(chain.expression, ChainElement::CallExpression(_))
}
