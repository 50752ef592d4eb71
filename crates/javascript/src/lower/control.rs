//! Compound statements and jumps.

use glasstest_model::{
    Case, Detail, ExprId, Handler, Jump, Kind, Loop, LoopHead, Name, Point, SkipKind, Span, Switch, Try,
};
use oxc_ast::ast::*;

use super::statements::Lowered;
use super::{Lowerer, span_of};
use crate::sites::Shape;

impl Lowerer<'_> {
    pub(super) fn if_statement(&mut self, statement: &IfStatement) -> Lowered {
        let (span, test) = (span_of(statement), self.test(&statement.test));
        let [when_false, when_true] = [false, true].map(|result| self.move_verdict(test, result));
        let missing_else = when_false.filter(|_| statement.alternate.is_none());
        let then = self.body(&statement.consequent);
        let then = self.place(then, when_true, missing_else);
        let otherwise = statement.alternate.as_ref().map(|alternate| {
            let body = self.body(alternate);
            self.place(body, when_false, None)
        });
        if let Some(point) = missing_else {
            self.site(Shape::MissingElse { span, point });
        }
        let body = self.add(Kind::If { test, then, otherwise }, span);
        self.counted(body, span)
    }

    /// A loop owns the labels in front of it, and its points go outside them.
    pub(super) fn loop_or_labelled(&mut self, outermost: &Statement) -> Lowered {
        let (mut labels, mut statement) = (Vec::<Name>::new(), outermost);
        while let Statement::LabeledStatement(labelled) = statement {
            labels.push(labelled.label.name.as_str().into());
            statement = &labelled.body;
        }
        let span = span_of(statement);
        match statement {
            Statement::WhileStatement(it) => self.test_first_loop(labels, None, Some(&it.test), None, &it.body, span),
            Statement::ForStatement(it) => {
                let start = it.init.as_ref().map(|init| match init {
                    ForStatementInit::VariableDeclaration(declaration) => self.variables(declaration),
                    expression => self.expression(expression.to_expression()),
                });
                self.test_first_loop(labels, start, it.test.as_ref(), it.update.as_ref(), &it.body, span)
            }
            Statement::DoWhileStatement(it) => {
                let body = self.body(&it.body);
                let head = LoopHead::DoWhile { test: self.test(&it.test) };
                let repeat = self.repeat(labels, head, body.expr, span);
                self.place(body, [Point::Arm(repeat, 0)], None);
                self.terminate(span);
                self.counted(repeat, span)
            }
            Statement::ForInStatement(it) => self.for_each(labels, &it.left, &it.right, &it.body, span, true),
            Statement::ForOfStatement(it) => self.within(
                |context| context.in_for_of = true,
                |this| this.for_each(labels, &it.left, &it.right, &it.body, span, it.r#await),
            ),
            _ => {
                let body = self.body(statement);
                let body = self.place(body, [], None);
                let label = |body, label| self.add(Kind::Labelled { label, body }, span_of(outermost));
                Lowered::unmarked(labels.into_iter().rfold(body, label))
            }
        }
    }

    fn repeat(&mut self, labels: Vec<Name>, head: LoopHead, body: ExprId, span: Span) -> ExprId {
        self.add(Kind::Loop(Box::new(Loop { labels, head, body, otherwise: None })), span)
    }

    fn test_first_loop(
        &mut self,
        labels: Vec<Name>,
        start: Option<ExprId>,
        test: Option<&Expression>,
        step: Option<&Expression>,
        body: &Statement,
        span: Span,
    ) -> Lowered {
        let test = test.map(|test| self.test(test));
        let when_true = test.and_then(|test| self.move_verdict(test, true));
        let body = self.body(body);
        let step = step.map(|step| {
            let (expr, span) = (self.expression(step), span_of(step));
            let clause = self.add(Kind::Clause(expr), span);
            self.site(Shape::Prefix { span, point: Point::Before(clause) });
            clause
        });
        let repeat = self.repeat(labels, LoopHead::While { test, step }, body.expr, span);
        self.place(body, when_true.into_iter().chain([Point::Arm(repeat, 0)]), None);
        let whole = start.map_or(repeat, |start| self.add(Kind::Block(vec![start, repeat]), span));
        self.counted(whole, span)
    }

    fn for_each(
        &mut self,
        labels: Vec<Name>,
        left: &ForStatementLeft,
        iterable: &Expression,
        body: &Statement,
        span: Span,
        is_irregular: bool,
    ) -> Lowered {
        let iterable = self.expression(iterable);
        let target = match left {
            ForStatementLeft::VariableDeclaration(declaration) => match declaration.declarations.first() {
                Some(declarator) => self.binding(&declarator.id),
                None => self.opaque(Vec::new(), span_of(left)),
            },
            target => self.target(target.to_assignment_target()).0,
        };
        let mut body = self.body(body);
        if matches!(left, ForStatementLeft::VariableDeclaration(it) if it.kind.is_using()) {
            body.expr = self.disposing(vec![body.expr], span_of(left), span);
        }
        let repeat = self.repeat(labels, LoopHead::Each { iterable, target }, body.expr, span);
        self.function().explain(repeat, is_irregular.then_some(Detail::Irregular));
        self.place(body, [Point::Arm(repeat, 0)], None);
        Lowered { after: vec![Point::Arm(repeat, 1)], ..self.counted(repeat, span) }
    }

    pub(super) fn switch(&mut self, statement: &SwitchStatement) -> Lowered {
        let (span, subject) = (span_of(statement), self.expression(&statement.discriminant));
        self.names.switches.insert(statement.scope_id());
        statement.cases.iter().for_each(|case| self.hoist_functions(&case.consequent));
        let (mut cases, mut body, mut starts) = (Vec::new(), Vec::new(), Vec::new());
        for group in statement.cases.split_inclusive(|case| !case.consequent.is_empty()) {
            let (Some(first), Some(last)) = (group.first(), group.last()) else { continue };
            let label_end = last.test.as_ref().map_or(last.span.start + "default".len() as u32, |it| span_of(it).end);
            let (label, start) = (Span::new(first.span.start, label_end), self.after_token(label_end, ':'));
            let values = group.iter().filter_map(|case| case.test.as_ref()).map(|it| self.lazy(it)).collect();
            let mark = self.add(Kind::Case(cases.len() as u32), label);
            let (statements, points) = self.list(start, &last.consequent);
            cases.push(Case { label, values });
            body.extend([mark, statements]);
            starts.push((start, points));
        }
        let exhaustive = statement.cases.iter().any(|case| case.test.is_none());
        let (body, unmatched) = (self.add(Kind::Block(body), span), cases.len() as u32);
        let switch = self.add(Kind::Switch(Box::new(Switch { subject, cases, body, exhaustive })), span);
        for (index, (at, points)) in starts.into_iter().enumerate() {
            self.gap(at, [Point::Arm(switch, index as u32)].into_iter().chain(points).collect());
        }
        if !exhaustive {
            let at = self.after_token(span_of(&statement.discriminant).end, '{');
            self.site(Shape::MissingDefault { at, point: Point::Arm(switch, unmatched) });
        }
        self.counted(switch, span)
    }

    pub(super) fn try_statement(&mut self, statement: &TryStatement) -> Lowered {
        let body = self.plain_block(span_of(&*statement.block), &statement.block.body);
        let (mut handlers, mut handler_body) = (Vec::new(), None);
        if let Some(clause) = &statement.handler {
            let pattern = clause.param.as_ref().map(|parameter| self.binding(&parameter.pattern));
            let head = Span::new(clause.span.start, clause.body.span.start);
            let label = Span::new(head.start, head.start + head.text(self.text).trim_end().len() as u32);
            let body = self.braced(span_of(&*clause.body), &clause.body.body);
            handlers.push(Handler { label, pattern, body: body.expr, catches_all: true });
            handler_body = Some(body);
        }
        let finally = statement.finalizer.as_ref().map(|block| self.plain_block(span_of(&**block), &block.body));
        let details = Try { body, handlers, otherwise: None, finally, swallows: false };
        let guarded = self.add(Kind::Try(Box::new(details)), span_of(statement));
        if let Some(body) = handler_body {
            self.place(body, [Point::Arm(guarded, 0)], None);
        }
        Lowered::unmarked(guarded)
    }

    pub(super) fn with(&mut self, statement: &WithStatement) -> Lowered {
        const REASON: &str = "the object of its `with` would be asked for the names that probes use";
        self.function().unmeasured = Some((SkipKind::Function, REASON.into()));
        let (span, object) = (span_of(statement), self.expression(&statement.object));
        let object = self.opaque(vec![object], span_of(&statement.object));
        let body = self.within(|context| context.unmeasurable = Some(REASON), |this| this.body(&statement.body));
        let whole = self.add(Kind::Block(vec![object, body.expr]), span);
        self.counted(whole, span)
    }

    pub(super) fn jump(&mut self, jump: Jump, value: Option<&Expression>, span: Span) -> Lowered {
        let closes_iterator = self.context.in_for_of && matches!(jump, Jump::Break(Some(_)) | Jump::Continue(Some(_)));
        let kind = Kind::Jump { jump, value: value.map(|value| self.expression(value)) };
        let jump = self.add(kind, span);
        if let Some(value) = value {
            self.site(Shape::Suffix { span: span_of(value), point: Point::Leave(jump) });
        }
        let mut body = jump;
        if closes_iterator {
            let closing = self.opaque(Vec::new(), span);
            body = self.add(Kind::Block(vec![closing, jump]), span);
        }
        let mut lowered = self.counted(body, span);
        lowered.before.push(Point::Before(jump));
        lowered
    }
}
