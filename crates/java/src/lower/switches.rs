//! `switch`, as a statement or an expression, with colons or arrows.

use glasstest_model::{Arm, Case, Detail, ExprId, Kind, Match, Name, Point, Shape, Span, Switch, Type};
use tree_sitter::Node;

use super::Lowerer;
use super::statements::can_complete;
use crate::sites::Site;
use crate::syntax::Syntax;

/// Labels with no statement between them, and what follows them.
struct Group<'t> {
    labels: Vec<Node<'t>>,
    /// From the first label to the last.
    span: Span,
    /// Just after the last colon or the arrow.
    start: u32,
    body: Vec<Node<'t>>,
}

fn groups(block: Node) -> Vec<Group> {
    let mut groups: Vec<Group> = Vec::new();
    for token in block.parts().iter().flat_map(Syntax::tokens) {
        match (token.kind(), groups.last_mut()) {
            ("switch_label", Some(group)) if group.body.is_empty() => {
                group.labels.push(token);
                group.span = group.span.cover(token.span());
            }
            ("switch_label", _) => {
                groups.push(Group { labels: vec![token], span: token.span(), start: 0, body: Vec::new() })
            }
            (":" | "->", Some(group)) => group.start = token.span().end,
            (_, Some(group)) => group.body.push(token),
            (_, None) => {}
        }
    }
    groups
}

impl<'t> Lowerer<'t> {
    /// One that can fall through is the model's switch; one with arrows or guards is its match.
    pub(super) fn switch(&mut self, node: Node<'t>, is_expression: bool) -> ExprId {
        let (span, block) = (node.span(), node.field("body").unwrap_or(node));
        let (subject, groups) = (self.operand(node, "condition").id, groups(block));
        self.place.decisions += 1;
        self.place.writes += 1;
        let has = |kinds: &[&str]| {
            groups.iter().flat_map(|it| &it.labels).any(|label| kinds.iter().any(|it| label.part(it).is_some()))
        };
        let exhaustive = is_expression || has(&["default", "pattern", "null_literal"]);
        let arrows = block.part("switch_rule").is_some();
        let is_match = arrows || has(&["guard"]);
        if !arrows
            && is_match
            && groups.iter().rev().skip(1).any(|it| it.body.last().is_none_or(|&it| can_complete(it)))
        {
            self.leave_unmeasured("it has a switch with both a guard and a case that falls through");
        }

        let label = Name::from(format!("<switch {}>", span.start));
        self.place.breakable.push(is_match.then(|| label.clone()));
        self.place.yieldable.extend(is_expression.then(|| label.clone()));
        let (kind, bodies) = if is_match {
            let arms: Vec<_> =
                groups.iter().map(|group| self.scoped(|this| this.arm(group, arrows && is_expression))).collect();
            let bodies = arms.iter().map(|it| it.body).collect();
            (Kind::Match(Box::new(Match { subject, arms, exhaustive })), bodies)
        } else {
            let (cases, body) = self.scoped(|this| this.cases(&groups, block.span()));
            (Kind::Switch(Box::new(Switch { subject, cases, body, exhaustive })), Vec::new())
        };
        self.place.breakable.pop();
        self.place.yieldable.pop_if(|it| *it == label);

        let id = self.add(kind, span);
        for (index, group) in groups.iter().enumerate() {
            let point = Point::Arm(id, index as u32);
            self.site(match (&group.body[..], bodies.get(index)) {
                ([body], Some(&statement)) if arrows && is_expression && body.kind() == "expression_statement" => {
                    Site::Yielded { span: body.span(), points: [point, Point::Before(statement)] }
                }
                ([body], _) if arrows => Site::Body { span: body.span(), test: None, point },
                _ => Site::Start { at: group.start, point },
            });
        }
        self.site(Site::NoMatch { at: block.span().start + 1, arrows, point: Point::Arm(id, groups.len() as u32) });
        if is_expression {
            self.site(Site::Subject {
                span: node.field("condition").unwrap_or(node).without_parentheses().span(),
                point: Point::Before(id),
            });
        }
        if is_match || is_expression { self.add(Kind::Labelled { label, body: id }, span) } else { id }
    }

    /// Gives the constants and the patterns of a group, and brings the patterns' variables into scope.
    fn labels(&mut self, group: &Group<'t>) -> [Vec<ExprId>; 2] {
        let (mut constants, mut patterns, mut bindings) = (Vec::new(), Vec::new(), Vec::new());
        for part in group.labels.iter().flat_map(Syntax::parts) {
            match part.kind() {
                "guard" => {}
                "pattern" => patterns.push(self.pattern(part, &mut bindings)),
                kind if kind.ends_with("_literal") => constants.push(self.expression(part).id),
                _ => constants.push(self.add(Kind::Constant, part.span())),
            }
        }
        bindings.into_iter().for_each(|(name, meaning)| self.scopes.bring_in(name, meaning));
        [constants, patterns]
    }

    fn arm(&mut self, group: &Group<'t>, yields: bool) -> Arm {
        let parts = self.labels(group).concat();
        let equal = |&part: &ExprId| match &self.function()[part].kind {
            Kind::Literal(literal) => Some(Shape::Equal(literal.clone())),
            _ => None,
        };
        // A `default` can stand before other arms, and is still tried last.
        let is_default = group.labels.iter().any(|it| it.part("default").is_some());
        let shape = parts.iter().map(equal).collect::<Option<_>>().filter(|_| !is_default).map(Shape::Either);
        let pattern = self.function().add_throwing(Kind::Pattern(parts), group.span, false);
        self.function().explain(pattern, shape.map(Detail::Shape));
        let guard = group.labels.iter().find_map(|it| it.part("guard")?.parts().pop()).map(|guard| {
            let test = self.closed_test(guard, &group.body);
            self.site(Site::Guard);
            self.assume(&test, true);
            test.id
        });
        let body = match group.body[..] {
            [only] if yields && only.kind() == "expression_statement" => {
                let value = self.required(only.parts().pop(), only);
                self.keep_narrowing(only.parts().pop().unwrap_or(only), &value, &Type::Unknown);
                let body = self.converted(&value, &Type::Unknown);
                self.add(Kind::Statement { body, followable: false }, only.span())
            }
            _ => {
                let span = group.body.iter().map(Syntax::span).reduce(Span::cover).unwrap_or(Span::at(group.start));
                let statements = self.statements(&group.body);
                self.add(Kind::Block(statements), span)
            }
        };
        Arm { label: group.span, pattern, guard, body }
    }

    fn cases(&mut self, groups: &[Group<'t>], span: Span) -> (Vec<Case>, ExprId) {
        let (mut cases, mut body) = (Vec::new(), Vec::new());
        for (index, group) in groups.iter().enumerate() {
            let [values, patterns] = self.labels(group);
            cases.push(Case { label: group.span, values });
            body.push(self.add(Kind::Case(index as u32), group.span));
            body.extend(patterns);
            body.extend(self.statements(&group.body));
        }
        (cases, self.add(Kind::Block(body), span))
    }
}
