//! Probes inside expressions.

use glasstest_model::{ExprId, Point, Span};

use super::Speller;
use crate::sites::{Link, LinkPlace};

impl Speller<'_, '_> {
    pub(super) fn prefix(&mut self, span: Span, ops: &str) {
        if !ops.is_empty() {
            self.wrap(span, format!("({ops},"), ")");
        }
    }

    pub(super) fn suffix(&mut self, span: Span, point: Point) {
        if self.has_ops(point) {
            let held = self.held();
            self.hold(span, "(", format!(",{})", self.then(point, held)));
        }
    }

    /// An expression that runs a point's probes and yields `value`.
    fn then(&self, point: Point, value: &str) -> String {
        if self.has_ops(point) { format!("({},{value})", self.ops(&[point])) } else { value.to_string() }
    }

    /// Assigns the expression at `span` to the held variable, between `before` and `after`. The comma keeps an anonymous
    /// function from being named after that variable.
    fn hold(&mut self, span: Span, before: &str, after: String) {
        let held = self.held();
        self.wrap(span, format!("{before}{held}=(0,"), format!("){after}"));
    }

    pub(super) fn condition(&mut self, expr: ExprId, keeps_value: bool) {
        let span = self.function[expr].span;
        let points = [false, true].map(|value| Point::Condition(expr, value));
        let [when_false, when_true] = points.map(|it| self.has_ops(it) && !self.layout.moved.contains(&it));
        if !when_false && !when_true {
            return;
        }
        if keeps_value {
            let held = self.held();
            return self.hold(span, "((", format!(")?{}:{})", self.then(points[1], held), self.then(points[0], held)));
        }
        let and = if when_true { format!("&&{}", self.then(points[1], "true")) } else { String::new() };
        let or = if when_false { format!("||{}", self.then(points[0], "false")) } else { String::new() };
        self.wrap(span, "((", format!("){and}{or})"));
    }

    /// Records whether the subject of `??` or `?.` has a value.
    pub(super) fn presence(&mut self, presence: ExprId, subject: Span) {
        let [present, absent] = arms(presence);
        if self.has_ops(present) || self.has_ops(absent) {
            let held = self.held();
            self.hold(subject, "((", format!(")==null?{}:{})", self.then(absent, held), self.then(present, held)));
        }
    }

    /// A variable counts the links that have been passed, which tells a missing value from a chain that ended earlier.
    /// That a callee was missing shows only when the chain is over.
    pub(super) fn chain(&mut self, whole: Option<Span>, links: &[Link]) {
        if let [Link { presence, place: LinkPlace::Object(object) }] = *links {
            return self.presence(presence, object);
        }
        if !links.iter().flat_map(|link| arms(link.presence)).any(|point| self.has_ops(point)) {
            return;
        }
        let (passed, held) = (self.state(), self.held());
        let mut missing_callees = String::new();
        for (index, link) in links.iter().enumerate() {
            let [present, absent] = arms(link.presence);
            let pass = self.then(present, &format!("{passed}={}", index + 1));
            match link.place {
                LinkPlace::Object(object) => {
                    let reached = if index == 0 { format!("{passed}=0,") } else { format!("{passed}=={index}&&") };
                    self.hold(
                        object,
                        "(",
                        format!(",{reached}({held}==null?{}:{pass}),{held})", self.then(absent, "0")),
                    );
                    continue;
                }
                LinkPlace::FirstArgument(argument) => self.prefix(argument, &pass),
                LinkPlace::NoArguments(at) => self.insert(at, format!("...({pass},[])")),
            }
            missing_callees += &format!(",{passed}=={index}&&{}", self.then(absent, "0"));
        }
        if let Some(whole) = whole.filter(|_| !missing_callees.is_empty()) {
            self.hold(whole, &format!("({passed}=0,"), format!("{missing_callees},{held})"));
        }
    }

    /// The target is left as it is, to be evaluated once. That it kept its value shows when the assignment is over.
    pub(super) fn logical_assignment(
        &mut self,
        span: Span,
        value: Span,
        name: Option<Span>,
        assigns: Point,
        keeps: Point,
    ) {
        let state = self.has_ops(keeps).then(|| self.state());
        let ops = match &state {
            Some(assigned) => self.then(assigns, &format!("{assigned}=1")),
            None => self.ops(&[assigns]),
        };
        if let Some(name) = name.filter(|_| !ops.is_empty()) {
            let name = name.text(self.file.text);
            self.wrap(value, format!("{{[\"{name}\"]:"), format!("}}[\"{name}\"]"));
        }
        self.prefix(value, &ops);
        if let Some(assigned) = state {
            let held = self.held();
            self.hold(span, &format!("({assigned}=0,"), format!(",{assigned}||{},{held})", self.then(keeps, "0")));
        }
    }
}

fn arms(presence: ExprId) -> [Point; 2] {
    [0, 1].map(|arm| Point::Arm(presence, arm))
}
