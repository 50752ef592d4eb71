//! Statements, apart from `switch`.

use glasstest_model::{ExprId, Handler, Jump, Kind, Loop, LoopHead, Name, Point, Span, Try, Type};
use tree_sitter::Node;

use super::Lowerer;
use super::declarations::is_class;
use super::logic::Test;
use super::names::Constancy;
use crate::sites::{FailurePlace, Site};
use crate::syntax::{self, Syntax};

/// Whether a statement can complete normally, which decides the scope of pattern variables. It errs towards "yes".
pub fn can_complete(node: Node) -> bool {
    let all_of = |kind| node.parts().into_iter().filter(move |it| it.kind() == kind).filter_map(|it| it.part("block"));
    match node.kind().trim_end_matches("_statement") {
        "return" | "throw" | "break" | "continue" | "yield" => false,
        "block" | "synchronized" => node.parts().pop().is_none_or(can_complete),
        "if" => ["consequence", "alternative"].into_iter().any(|arm| node.field(arm).is_none_or(can_complete)),
        "try" | "try_with_resources" => {
            all_of("finally_clause").all(can_complete)
                && node.field("body").into_iter().chain(all_of("catch_clause")).any(can_complete)
        }
        _ => true,
    }
}

impl<'t> Lowerer<'t> {
    pub(super) fn statements(&mut self, nodes: &[Node<'t>]) -> Vec<ExprId> {
        nodes.iter().map(|&node| self.statement(node)).collect()
    }

    /// Adds a statement that has no [`Point::After`].
    pub(super) fn plain_statement(&mut self, body: Kind, span: Span) -> ExprId {
        let body = self.add(body, span);
        self.add(Kind::Statement { body, followable: false }, span)
    }

    pub(super) fn statement(&mut self, whole: Node<'t>) -> ExprId {
        let (mut node, mut labels) = (whole, Vec::<Name>::new());
        while node.kind() == "labeled_statement"
            && let [label, .., inner] = node.tokens()[..]
        {
            labels.push(self.text(label).into());
            node = inner;
        }
        let (mut span, first) = (node.span(), node.parts().first().copied());
        let (mut followable, mut after) = (false, None);
        let is_simple = matches!(
            node.kind().trim_end_matches("_statement"),
            "expression" | "return" | "throw" | "break" | "continue"
        );
        let body = match node.kind() {
            "block" => return self.labelled(labels, span, |this| this.block(node)),
            "try_statement" | "try_with_resources_statement" => {
                return self.labelled(labels, span, |this| this.guarded(node));
            }
            "local_variable_declaration" => {
                let declared = self.local_variables(node);
                if node.fields("declarator").iter().all(|it| it.field("value").is_none()) {
                    return declared;
                }
                (followable, span) = (true, self.span_after_annotations(node));
                declared
            }
            "expression_statement" => match first {
                Some(switch) if switch.kind() == "switch_expression" => self.switch(switch, false),
                _ => {
                    followable = true;
                    self.required(first, node).id
                }
            },
            "explicit_constructor_invocation" => {
                followable = true;
                self.constructor_call(node)
            }
            "switch_expression" => self.switch(node, false),
            "if_statement" => self.conditional(node),
            "while_statement" | "do_statement" | "for_statement" => self.tested_loop(node, std::mem::take(&mut labels)),
            "enhanced_for_statement" => {
                let each = self.scoped(|this| this.for_each(node, std::mem::take(&mut labels)));
                after = Some(Point::Arm(each, 1));
                each
            }
            "synchronized_statement" => {
                let monitor = self.required(first, node).id;
                let lock = self.add(Kind::Opaque(vec![monitor]), first.unwrap_or(node).span());
                let body = node.field("body").map(|body| self.block(body));
                self.add(Kind::Block([lock].into_iter().chain(body).collect()), span)
            }
            "assert_statement" => {
                followable = true;
                self.assertion(node)
            }
            "return_statement" | "throw_statement" | "yield_statement" | "break_statement" | "continue_statement" => {
                self.jump(node, first)
            }
            kind => {
                if is_class(kind) {
                    self.class(node);
                }
                return self.add(Kind::Block(Vec::new()), span);
            }
        };
        let id = self.add(Kind::Statement { body, followable }, span);
        // A call or an assignment that stands as a statement is replaced with it.
        let can_be_replaced = match self.function()[body].kind {
            Kind::Jump { value, .. } => value.is_none_or(|it| {
                self.function()[it].can_be_replaced || self.constancy(first.unwrap_or(node)) != Constancy::Never
            }),
            _ => self.function()[body].can_be_replaced,
        };
        self.function().set_replaceable(body, false);
        self.function().set_replaceable(id, is_simple && can_be_replaced);
        self.site(Site::Statement {
            span: whole.span(),
            before: Point::Before(id),
            after: after.unwrap_or(Point::After(id)),
        });
        self.labelled(labels, span, |_| id)
    }

    fn labelled(&mut self, labels: Vec<Name>, span: Span, lower: impl FnOnce(&mut Self) -> ExprId) -> ExprId {
        let body = lower(self);
        labels.into_iter().fold(body, |body, label| self.add(Kind::Labelled { label, body }, span))
    }

    fn block(&mut self, node: Node<'t>) -> ExprId {
        let statements = self.scoped(|this| this.statements(&node.parts()));
        self.add(Kind::Block(statements), node.span())
    }

    fn local_variables(&mut self, node: Node<'t>) -> ExprId {
        let (is_final, mut parts) = (self.has_modifier(node, "final"), Vec::new());
        for declarator in node.fields("declarator") {
            let ty = self.with_dimensions(self.type_of(node.field("type")), declarator);
            let name = declarator.field("name").unwrap_or(declarator);
            let (variable, (text, mut meaning)) = self.new_variable(name, ty.clone(), false);
            self.scopes.bring_in(text, meaning.clone());
            let Some(value) = declarator.field("value") else {
                parts.push(self.add(Kind::Unset(variable), name.span()));
                continue;
            };
            meaning.constancy = self.constancy_of_variable(declarator, &ty, is_final);
            let value = if meaning.constancy == Constancy::Perhaps && self.list_decisions_in_constant(declarator) {
                self.value(Kind::Opaque(Vec::new()), value.span(), true, ty.clone())
            } else {
                self.initial_value(value, &ty)
            };
            if meaning.constancy != Constancy::Never {
                self.freeze(value.id);
            }
            if ty == Type::Unknown {
                self.function().variables[variable.index()].declared_type = value.ty.clone();
                meaning.ty = value.ty;
            }
            self.scopes.bring_in(text, meaning);
            let target = self.add(Kind::Bind(variable), name.span());
            parts.push(self.add(Kind::Assign { target, operator: None, value: value.id }, declarator.span()));
        }
        self.add(Kind::Block(parts), node.span())
    }

    fn conditional(&mut self, node: Node<'t>) -> ExprId {
        let (Some(condition), Some(then)) = (node.field("condition"), node.field("consequence")) else {
            return self.required(None, node).id;
        };
        let (test, otherwise) = (self.test(condition), node.field("alternative"));
        self.expect_verdicts(&test);
        let kind = Kind::If {
            test: test.id,
            then: self.assuming(&test, true, |this| this.statement(then)),
            otherwise: otherwise.map(|arm| self.assuming(&test, false, |this| this.statement(arm))),
        };
        if test.binds() && can_complete(then) != otherwise.is_none_or(can_complete) {
            self.assume(&test, can_complete(then));
        }
        let otherwise = otherwise.map(|it| it.span());
        self.site(Site::Arms { test: test.id, then: then.span(), otherwise, undecided: test.undecided });
        self.add(kind, node.span())
    }

    fn loop_body(&mut self, node: Node<'t>) -> ExprId {
        self.place.breakable.push(None);
        let body = match node.field("body") {
            Some(body) => self.scoped(|this| this.statement(body)),
            None => self.required(None, node).id,
        };
        self.place.breakable.pop();
        body
    }

    fn add_loop(&mut self, node: Node, labels: Vec<Name>, head: LoopHead, body: ExprId) -> ExprId {
        let id = self.add(Kind::Loop(Box::new(Loop { labels, head, body, otherwise: None })), node.span());
        let test = if let LoopHead::While { test, .. } = head { test } else { None };
        self.site(Site::Body { span: node.field("body").unwrap_or(node).span(), test, point: Point::Arm(id, 0) });
        id
    }

    fn tested_loop(&mut self, node: Node<'t>, labels: Vec<Name>) -> ExprId {
        let (id, test) = self.scoped(|this| match node.field("condition") {
            Some(condition) if node.kind() == "do_statement" => {
                let body = this.loop_body(node);
                let later: Vec<_> = std::iter::successors(node.next_sibling(), Node::next_sibling).collect();
                let test = this.closed_test(condition, &later);
                (this.add_loop(node, labels, LoopHead::DoWhile { test: test.id }, body), Some(test))
            }
            _ => this.for_or_while(node, labels),
        });
        if let Some(test) = test.filter(Test::binds) {
            let mut breaks = false;
            syntax::walk(node, |it| breaks |= it.kind() == "break_statement");
            if !breaks {
                self.assume(&test, false);
            }
        }
        id
    }

    fn for_or_while(&mut self, node: Node<'t>, labels: Vec<Name>) -> (ExprId, Option<Test<'t>>) {
        let initialiser = self.clauses(node, "init");
        let test = node.field("condition").map(|it| self.test(it));
        test.iter().for_each(|test| self.expect_verdicts(test));
        test.iter().for_each(|test| self.assume(test, true));
        let step = self.clauses(node, "update").map(|(updates, span)| {
            let step = self.add(Kind::Clause(updates), span);
            self.site(Site::Step { span, point: Point::Before(step) });
            step
        });
        let body = self.loop_body(node);
        let id = self.add_loop(node, labels, LoopHead::While { test: test.as_ref().map(|it| it.id), step }, body);
        match &test {
            Some(test) if test.undecided.matched_when => self.on_failure(test, node.span(), FailurePlace::AfterLoop),
            Some(test) => self.on_failure(test, node.field("body").unwrap_or(node).span(), FailurePlace::BeforeBody),
            None => {}
        }
        (initialiser.map_or(id, |(first, _)| self.add(Kind::Block(vec![first, id]), node.span())), test)
    }

    /// The initialisers or updates of a `for`, if it has any.
    fn clauses(&mut self, node: Node<'t>, field: &str) -> Option<(ExprId, Span)> {
        let clauses = node.fields(field);
        let span = clauses.first()?.span().cover(clauses.last()?.span());
        if let [declaration] = clauses[..]
            && declaration.kind() == "local_variable_declaration"
        {
            return Some((self.local_variables(declaration), span));
        }
        let parts: Vec<_> = clauses.into_iter().map(|it| self.expression(it).id).collect();
        for &id in &parts {
            match self.function()[id].kind {
                Kind::Assign { .. } => self.site(Site::Discarded(id)),
                _ => self.function().set_replaceable(id, false),
            }
        }
        Some((self.add(Kind::Block(parts), span), span))
    }

    fn for_each(&mut self, node: Node<'t>, labels: Vec<Name>) -> ExprId {
        let iterable = self.operand(node, "value").id;
        let target = self.bind(node, self.type_of(node.field("type")));
        let body = self.loop_body(node);
        self.add_loop(node, labels, LoopHead::Each { iterable, target }, body)
    }

    /// Declares and writes the variable that `holder` names.
    fn bind(&mut self, holder: Node, ty: Type) -> ExprId {
        let variable = self.declare(holder, ty, false);
        self.add(Kind::Bind(variable), holder.field("name").unwrap_or(holder).span())
    }

    /// Assertions may be disabled.
    fn assertion(&mut self, node: Node<'t>) -> ExprId {
        let (parts, span) = (node.parts(), node.span());
        let claim = self.required(parts.first().copied(), node).id;
        let mut steps = vec![self.add(Kind::Truth(claim), span)];
        if let Some(&message) = parts.get(1) {
            let body = self.expression(message).id;
            steps.push(self.add(Kind::Maybe { body, repeats: false }, message.span()));
        }
        let body = self.add(Kind::Block(steps), span);
        self.add(Kind::Maybe { body, repeats: false }, span)
    }

    fn jump(&mut self, node: Node<'t>, operand: Option<Node<'t>>) -> ExprId {
        let label = || operand.map(|it| Name::from(self.text(it)));
        let (jump, operand, ty) = match node.kind() {
            "break_statement" => {
                (Jump::Break(label().or_else(|| self.place.breakable.last()?.clone())), None, Type::Nothing)
            }
            "continue_statement" => (Jump::Continue(label()), None, Type::Nothing),
            "yield_statement" => (Jump::Break(self.place.yieldable.last().cloned()), operand, Type::Unknown),
            "throw_statement" => (Jump::Throw, operand, Type::Nothing),
            _ => (Jump::Return, operand, self.function().returns.clone()),
        };
        let value = operand.map(|operand| {
            let value = self.expression(operand);
            self.keep_narrowing(operand, &value, &ty);
            self.converted(&value, &ty)
        });
        let throws = jump == Jump::Throw;
        let jump = self.add(Kind::Jump { jump, value }, node.span());
        match operand {
            Some(operand) if throws => self.site(Site::Thrown { span: operand.span(), jump }),
            Some(_) => self.site(Site::Leaving { span: node.span(), jump }),
            None => {}
        }
        jump
    }

    fn guarded(&mut self, node: Node<'t>) -> ExprId {
        let resources = node.field("resources").map(|it| it.parts()).unwrap_or_default();
        let body = self.scoped(|this| this.with_resources(&resources, node));
        let clauses: Vec<_> = node.parts().into_iter().filter(|it| it.kind() == "catch_clause").collect();
        let handlers: Vec<_> = clauses.iter().filter_map(|&clause| self.scoped(|this| this.handler(clause))).collect();
        let bodies: Vec<Span> = handlers.iter().map(|it| self.function()[it.body].span).collect();
        let finally = node.part("finally_clause").and_then(|it| it.part("block")).map(|it| self.block(it));
        let id = self
            .add(Kind::Try(Box::new(Try { body, handlers, otherwise: None, finally, swallows: false })), node.span());
        for (index, span) in bodies.into_iter().enumerate() {
            self.site(Site::Start { at: span.start + 1, point: Point::Arm(id, index as u32) });
        }
        id
    }

    /// Each resource that is declared is a statement, and closing it is a `finally` around all that follows.
    fn with_resources(&mut self, resources: &[Node<'t>], node: Node<'t>) -> ExprId {
        let Some((&resource, rest)) = resources.split_first() else {
            return self.block(node.field("body").unwrap_or(node));
        };
        let span = resource.span();
        let opened = match resource.field("value") {
            Some(initialiser) => {
                let value = self.expression(initialiser).id;
                let target = self.bind(resource, self.type_of(resource.field("type")));
                self.function().variables.last_mut().into_iter().for_each(|it| it.is_kept = true);
                let statement = self.plain_statement(Kind::Assign { target, operator: None, value }, span);
                self.initialiser_site(initialiser, String::new(), None, statement);
                statement
            }
            None => self.required(resource.parts().pop(), resource).id,
        };
        let (body, finally) = (self.with_resources(rest, node), Some(self.add(Kind::Opaque(Vec::new()), span)));
        let closing = Try { body, handlers: Vec::new(), otherwise: None, finally, swallows: false };
        let closing = self.add(Kind::Try(Box::new(closing)), node.span());
        self.add(Kind::Block(vec![opened, closing]), node.span())
    }

    fn handler(&mut self, clause: Node<'t>) -> Option<Handler> {
        let (parameter, body) = (clause.part("catch_formal_parameter")?, clause.field("body")?);
        let caught = parameter.part("catch_type");
        let catches_all = caught.is_some_and(|it| matches!(self.text(it), "Throwable" | "java.lang.Throwable"));
        let pattern = Some(self.bind(parameter, self.type_of(caught)));
        Some(Handler {
            label: Span::new(clause.span().start, clause.part(")")?.span().end),
            pattern,
            body: self.block(body),
            catches_all,
        })
    }
}
