//! Statements and declarations.

#![allow(non_upper_case_globals)] // libclang's constants, as patterns.

use std::ops::Range;

use clang_sys::*;
use glasstest_model::{
    Case, Declaration, ExprId, Jump, Kind, Literal, Loop, LoopHead, Name, Owner, Point, Sharing, Switch, Variable,
};

use super::{Lowerer, Site};
use crate::preprocessed::Writer;
use crate::syntax::{Node, Role};

/// The attributes which say that a variable needn't be read.
const KEEPING_ATTRIBUTES: [&str; 3] = ["cleanup", "maybe_unused", "unused"];

/// Something that `break` leaves.
pub enum Breakable {
    Loop,
    /// A macro's `do … while (0)`, which is lowered as a block with this label.
    Block(Name),
    Switch(OpenSwitch),
}

#[derive(Default)]
pub struct OpenSwitch {
    cases: Vec<Case>,
    /// For each case, the position of its statement among the sites.
    labelled: Vec<usize>,
    has_default: bool,
}

impl Lowerer<'_> {
    pub(super) fn statement(&mut self, node: &Node) -> ExprId {
        let tokens = node.tokens.start..self.end_of(node);
        let kind = match (node.kind, node.children.as_slice()) {
            (CXCursor_CompoundStmt | CXCursor_NullStmt | CXCursor_UnexposedStmt, inner) => {
                return self.block(node, inner, &tokens);
            }
            (CXCursor_LabelStmt, [inner]) => {
                let label = Kind::Label { label: self.label(node), address_taken: self.is_reached_indirectly(node) };
                Kind::Block(vec![self.add(label, &(node.name..node.name + 1)), self.statement(inner)])
            }
            (CXCursor_CaseStmt | CXCursor_DefaultStmt, _) => self.case(node),
            (CXCursor_DeclStmt, _) if !node.children.iter().any(|it| self.runs_something(it)) => {
                return self.declarations(node);
            }
            _ => return self.executable(node, &tokens),
        };
        self.add(kind, &tokens)
    }

    /// An unexposed statement is one with attributes. Probes go before those.
    fn block(&mut self, node: &Node, inner: &[Node], tokens: &Range<usize>) -> ExprId {
        if let (CXCursor_UnexposedStmt, [returns @ Node { kind: CXCursor_ReturnStmt, .. }]) = (node.kind, inner) {
            return self.executable(returns, tokens);
        }
        let statements = inner.iter().map(|it| self.statement(it)).collect();
        self.add(Kind::Block(statements), tokens)
    }

    /// The block of `({ … })`. Nothing may follow its last statement, which gives the value.
    pub(super) fn block_with_value(&mut self, node: &Node) -> ExprId {
        let last = node.children.iter().rfind(|it| it.kind != CXCursor_NullStmt).map(|it| self.end_of(it));
        let opening = self.origin(node.tokens.start);
        if opening.writer != Writer::Source {
            // The invocation is a part of the statement around it.
            self.counted_invocation = Some(opening.invocation);
        }
        let outer = std::mem::replace(&mut self.value_end, last);
        let block = self.statement(node);
        self.value_end = outer;
        block
    }

    /// The position after a statement's last token.
    fn end_of(&self, node: &Node) -> usize {
        match (node.kind, node.children.last()) {
            (CXCursor_CompoundStmt | CXCursor_DeclStmt | CXCursor_NullStmt, _) => node.tokens.end,
            (
                CXCursor_IfStmt
                | CXCursor_WhileStmt
                | CXCursor_ForStmt
                | CXCursor_SwitchStmt
                | CXCursor_LabelStmt
                | CXCursor_CaseStmt
                | CXCursor_DefaultStmt
                | CXCursor_UnexposedStmt,
                Some(last),
            ) => self.end_of(last),
            _ => node.tokens.end + usize::from(self.unit.word(node.tokens.end) == ";"),
        }
    }

    /// An invocation is one statement, however many its macro writes. The others are clauses of it.
    fn executable(&mut self, node: &Node, tokens: &Range<usize>) -> ExprId {
        let (first, last) = (self.origin(tokens.start), self.origin(tokens.end.saturating_sub(1)));
        let in_invocation = first.writer != Writer::Source || first.invocation != first.span;
        let is_argument =
            first.writer == Writer::Source && last.writer == Writer::Source && last.invocation == first.invocation;
        let is_clause = in_invocation && !is_argument && self.counted_invocation == Some(first.invocation);
        if in_invocation && !is_argument {
            self.counted_invocation = Some(first.invocation);
        }
        let body = self.action(node, tokens);
        let is_simple = node.kind < CXCursor_UnexposedStmt || node.kind == CXCursor_DeclStmt;
        let followable = is_simple && !is_clause && self.value_end != Some(tokens.end);
        let id = self.add(if is_clause { Kind::Clause(body) } else { Kind::Statement { body, followable } }, tokens);
        let is_jump = matches!(self.function[body].kind, Kind::Jump { .. }) && !is_simple;
        let is_one = (followable || is_jump || first.writer != Writer::Source) && node.kind != CXCursor_DeclStmt;
        self.function.set_replaceable(id, is_one && !is_clause && self.is_whole(tokens));
        self.site(tokens, Site::Preceded(Point::Before(id)));
        if followable {
            self.site(tokens, Site::Followed(Point::After(id)));
        }
        id
    }

    fn action(&mut self, node: &Node, tokens: &Range<usize>) -> ExprId {
        let (jump, value) = match (node.kind, node.children.as_slice()) {
            (CXCursor_DeclStmt, _) => return self.declarations(node),
            (CXCursor_IfStmt, [test, then, otherwise @ ..]) => {
                return self.conditional(test, then, otherwise.first(), tokens);
            }
            (CXCursor_WhileStmt, [test, body]) => {
                let head = LoopHead::While { test: Some(self.test(test)), step: None };
                return self.repeat(|_| head, body, tokens);
            }
            (CXCursor_DoStmt, [body, test]) => return self.do_while(body, test, tokens),
            (CXCursor_ForStmt, [parts @ .., body]) => return self.for_loop(parts, body, tokens),
            (CXCursor_SwitchStmt, [subject, body]) => return self.switch(subject, body, tokens),
            (CXCursor_AsmStmt, _) => return self.assembly(node),
            (CXCursor_BreakStmt, _) => match self.breakables.last() {
                Some(Breakable::Block(label)) => (Jump::Break(Some(label.clone())), None),
                _ => (Jump::Break(None), None),
            },
            (CXCursor_ContinueStmt, _) => {
                match self.breakables.iter().rfind(|it| !matches!(it, Breakable::Switch(_))) {
                    Some(Breakable::Block(label)) => (Jump::Break(Some(label.clone())), None),
                    _ => (Jump::Continue(None), None),
                }
            }
            (CXCursor_GotoStmt, [target]) => (Jump::Goto(self.label(target)), None),
            (CXCursor_IndirectGotoStmt, [target]) => (Jump::Halt, Some(target)),
            (CXCursor_ReturnStmt, value) => (Jump::Return, value.first()),
            _ if node.role == Role::Halting => (Jump::Halt, Some(node)),
            _ => return self.expression(node),
        };
        let lowered = value.map(|value| self.expression(value));
        let id = self.add(Kind::Jump { jump, value: lowered }, tokens);
        self.site(tokens, Site::Preceded(Point::Before(id)));
        if let Some(value) = value {
            self.site(&value.tokens, Site::Returned(id));
        }
        id
    }

    /// Labels that `__label__` declares can share a name.
    fn label(&self, node: &Node) -> Name {
        let mut namesakes = (self.tokens.start..node.name).filter(|&it| self.unit.word(it) == "__label__");
        match namesakes.next() {
            Some(_) => format!("{}.{}", self.unit.word(node.name), node.name - self.tokens.start).into(),
            None => self.unit.word(node.name).into(),
        }
    }

    /// By `goto *` or `asm goto`.
    fn is_reached_indirectly(&self, label: &Node) -> bool {
        let word = |token: usize| self.unit.word(token);
        self.tokens.clone().any(|it| match word(it) {
            "&&" => word(it + 1) == word(label.name),
            "goto" => word(it + 1) == "(" || word(it + 1).contains("volatile"),
            _ => false,
        })
    }

    fn body(&mut self, node: &Node) -> ExprId {
        let body = self.statement(node);
        self.site(&(node.tokens.start..self.end_of(node)), Site::Body);
        body
    }

    fn conditional(&mut self, test: &Node, then: &Node, otherwise: Option<&Node>, tokens: &Range<usize>) -> ExprId {
        let is_decision = !self.is_from_system(tokens.start) || test.value.is_some();
        let test = if is_decision { self.test(test) } else { self.expression(test) };
        let (then, otherwise) = (self.body(then), otherwise.map(|it| self.body(it)));
        self.choose(is_decision, test, then, otherwise, tokens)
    }

    /// `head` is lowered after the body, so that the sites and the statements of a `do` loop stay in order.
    fn repeat(&mut self, head: impl FnOnce(&mut Self) -> LoopHead, node: &Node, tokens: &Range<usize>) -> ExprId {
        self.breakables.push(Breakable::Loop);
        let body = self.statement(node);
        let head = head(self);
        self.breakables.pop();
        let id = self.add(Kind::Loop(Box::new(Loop { labels: Vec::new(), head, body, otherwise: None })), tokens);
        let body = node.tokens.start..self.end_of(node);
        self.site(&body, Site::Preceded(Point::Arm(id, 0)));
        self.site(&body, Site::Body);
        self.site(tokens, Site::Preceded(Point::Before(id)));
        id
    }

    fn do_while(&mut self, body: &Node, test: &Node, tokens: &Range<usize>) -> ExprId {
        let runs_once = test.value.as_ref().is_some_and(|it: &Literal| !it.is_truthy());
        if !runs_once || self.origin(tokens.start).writer == Writer::Source {
            return self.repeat(|this| LoopHead::DoWhile { test: this.test(test) }, body, tokens);
        }
        let label: Name = format!("do.{}", self.breakables.len()).into();
        self.breakables.push(Breakable::Block(label.clone()));
        let body = self.body(body);
        self.breakables.pop();
        self.add(Kind::Labelled { label, body }, tokens)
    }

    /// libclang leaves out the parts that are missing, so each is told by the tokens around it.
    fn for_loop(&mut self, mut parts: &[Node], body: &Node, tokens: &Range<usize>) -> ExprId {
        let start = parts.first().filter(|it| it.tokens.start == tokens.start + 2);
        parts = &parts[usize::from(start.is_some())..];
        let test = parts.first().filter(|it| self.unit.word(it.tokens.end) == ";");
        let step = parts.get(usize::from(test.is_some()));
        let start =
            start.map(|it| if it.kind == CXCursor_DeclStmt { self.declarations(it) } else { self.expression(it) });
        let test = test.map(|it| self.test(it));
        let step = step.map(|node| {
            let action = self.expression(node);
            let step = self.add(Kind::Clause(action), &node.tokens);
            self.site(&node.tokens, Site::Step(step));
            step
        });
        let repeat = self.repeat(|_| LoopHead::While { test, step }, body, tokens);
        start.map_or(repeat, |start| self.add(Kind::Block(vec![start, repeat]), tokens))
    }

    fn switch(&mut self, subject: &Node, node: &Node, tokens: &Range<usize>) -> ExprId {
        let subject = self.expression(subject);
        self.breakables.push(Breakable::Switch(OpenSwitch::default()));
        let body = self.statement(node);
        let Some(Breakable::Switch(OpenSwitch { cases, labelled, has_default })) = self.breakables.pop() else {
            return body;
        };
        let id = self.add(Kind::Switch(Box::new(Switch { subject, cases, body, exhaustive: has_default })), tokens);
        for (index, &site) in labelled.iter().enumerate() {
            self.sites[site].1 = Site::Preceded(Point::Arm(id, index as u32));
        }
        let unmatched = (!has_default).then_some(Point::Arm(id, labelled.len() as u32));
        self.site(&(node.tokens.start..self.end_of(node)), Site::SwitchBody(unmatched));
        self.site(tokens, Site::Preceded(Point::Before(id)));
        id
    }

    fn open_switch(&mut self) -> Option<&mut OpenSwitch> {
        self.breakables.iter_mut().rev().find_map(|it| if let Breakable::Switch(open) = it { Some(open) } else { None })
    }

    fn case(&mut self, first: &Node) -> Kind {
        let (mut node, mut values, mut is_default) = (first, Vec::new(), false);
        while let (CXCursor_CaseStmt | CXCursor_DefaultStmt, [bounds @ .., inner]) =
            (node.kind, node.children.as_slice())
        {
            let ends: Vec<_> = bounds.iter().map(|it| self.expression(it)).collect();
            match ends[..] {
                [start, end] => values.push(self.add(Kind::Range { start, end, inclusive: true }, &bounds[0].tokens)),
                _ => values.extend(ends),
            }
            is_default |= bounds.is_empty();
            node = inner;
        }
        let label = first.tokens.start..node.tokens.start.saturating_sub(1);
        let case = Case { label: self.span(&label), values };
        let Some(open) = self.open_switch().filter(|_| !std::ptr::eq(node, first)) else {
            return Kind::Block(Vec::new());
        };
        let index = open.cases.len();
        open.cases.push(case);
        open.labelled.push(0);
        open.has_default |= is_default;
        let parts = vec![self.add(Kind::Case(index as u32), &label), self.statement(node)];
        // The point is filled in when the switch has an id.
        let site = self.sites.len();
        self.site(&(node.tokens.start..self.end_of(node)), Site::Body);
        if let Some(open) = self.open_switch() {
            open.labelled[index] = site;
        }
        Kind::Block(parts)
    }

    /// Operands are left as they are, since a constraint may need a constant.
    fn assembly(&mut self, node: &Node) -> ExprId {
        let is_output = |it: &&Node| self.unit.word(it.tokens.start.saturating_sub(2)).contains(['=', '+']);
        let outputs: Vec<_> = node.children.iter().filter(is_output).collect();
        outputs.into_iter().for_each(|it| self.share(it, "assembly code writes it"));
        self.add_throwing(Kind::Opaque(Vec::new()), &node.tokens, true)
    }

    /// The parts of a declaration that run: the bounds of a variable-length array, and the initialiser.
    fn running_parts<'n>(&self, declaration: &'n Node) -> (Vec<&'n Node>, Option<&'n Node>) {
        let follows = |node: &Node, word: &str| self.unit.word(node.tokens.start.saturating_sub(1)) == word;
        let bounds = declaration.children.iter().filter(|it| follows(it, "[") && !it.is_constant);
        let is_automatic = declaration.role == Role::None;
        (bounds.collect(), declaration.children.last().filter(|it| is_automatic && follows(it, "=")))
    }

    fn runs_something(&self, declaration: &Node) -> bool {
        let (bounds, value) = self.running_parts(declaration);
        !bounds.is_empty() || value.is_some()
    }

    fn declarations(&mut self, node: &Node) -> ExprId {
        let mut parts = Vec::new();
        for declaration in &node.children {
            let (mut bounds, value) = self.running_parts(declaration);
            bounds.sort_by_key(|it| it.tokens.start);
            parts.extend(bounds.into_iter().map(|it| self.expression(it)));
            if declaration.kind != CXCursor_VarDecl || declaration.role == Role::ExternalVariable {
                continue;
            }
            let (variable, name) = (self.declare(declaration, Variable::local), declaration.name..declaration.name + 1);
            let before_value = node.tokens.start..value.map_or(node.tokens.end, |it| it.tokens.start);
            let is_marked = before_value.into_iter().any(|it| {
                let is_attribute =
                    matches!(self.unit.word(it.saturating_sub(1)), "(" | "[" | ",") && it != declaration.name;
                is_attribute && KEEPING_ATTRIBUTES.contains(&self.unit.word(it).trim_matches('_'))
            });
            self.function.variables[variable.index()].is_kept = is_marked || declaration.is_volatile;
            match value {
                Some(value) => {
                    let (value, target) = (self.expression(value), self.add(Kind::Bind(variable), &name));
                    parts.push(
                        self.add(Kind::Assign { target, operator: None, value }, &(name.start..declaration.tokens.end)),
                    );
                }
                None if declaration.role == Role::StaticVariable => {
                    self.function.variables[variable.index()].sharing = Sharing::Written("it is static");
                    let (name, span) =
                        (self.unit.word(name.start).into(), self.span(&(name.start..declaration.tokens.end)));
                    self.static_variables.push(Declaration { name, span, class: None, owner: Owner::File });
                }
                None => parts.push(self.add(Kind::Unset(variable), &name)),
            }
        }
        self.add(Kind::Block(parts), &node.tokens)
    }
}
