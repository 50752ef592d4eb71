//! Macro calls. The arguments of the standard macros are code; those of any other are tokens that must stay as they are.

use glasstest_model::{ExprId, Jump, Kind, Literal, Sharing, SkipKind, Span};
use ra_ap_syntax::ast::{self, AstNode, AstToken, LiteralKind};
use ra_ap_syntax::{SyntaxKind, SyntaxNode, T};

use super::Lowerer;
use crate::site::Site;
use crate::syntax;

/// The compiler breaks a longer condition into lines when it quotes it.
const QUOTED_WIDTH: usize = 72;

impl Lowerer<'_> {
    pub(super) fn macro_call(&mut self, call: &ast::MacroCall, span: Span) -> Option<ExprId> {
        let (path, tree) = (call.path()?, call.token_tree()?);
        let name = syntax::last_name(&path)?;
        self.lowered.macro_calls.push(span.start);
        let is_standard = match path.first_segment().filter(|_| path.qualifier().is_some()) {
            Some(first) => {
                first.name_ref().is_some_and(|it| matches!(it.text(), "std" | "core" | "alloc" | "ptr" | "pin"))
            }
            None => !self.own_macros.contains(&name),
        };
        let call = Call { name: &name, span, head: self.span(&path), arguments: self.span(&tree), tree: &tree, call };
        Some(is_standard.then(|| self.standard_macro(&call)).flatten().unwrap_or_else(|| self.unknown_macro(&call)))
    }

    /// None if it is no standard macro, or is not used as one.
    fn standard_macro(&mut self, call: &Call) -> Option<ExprId> {
        let span = call.span;
        match call.name {
            "cfg" | "column" | "compile_error" | "concat" | "env" | "file" | "include_bytes" | "include_str"
            | "line" | "module_path" | "offset_of" | "option_env" | "stringify" => Some(self.add(Kind::Constant, span)),
            "eprint" | "eprintln" | "format" | "format_args" | "print" | "println" | "write" | "writeln" | "pin" => {
                let arguments = self.with_arguments(call, |this, arguments| Some(this.formatted(arguments)))?;
                Some(self.called(call, arguments))
            }
            "panic" | "todo" | "unimplemented" | "unreachable" => {
                let arguments = self.with_arguments(call, |this, arguments| Some(this.formatted(arguments)))?;
                let value = self.called(call, arguments);
                Some(self.jump(Jump::Throw, Some(value), span))
            }
            "assert" | "assert_eq" | "assert_ne" => self.assertion(call),
            "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => {
                let assertion = self.assertion(call)?;
                Some(self.maybe(assertion))
            }
            "dbg" => self.with_arguments(call, |this, arguments| {
                let values = arguments.iter().map(|argument| this.quoted(argument, call)).collect();
                Some(this.called(call, values))
            }),
            "try" => self.with_arguments(call, |this, arguments| Some(this.propagate(arguments.first()?, span))),
            "addr_of" | "addr_of_mut" => self.with_arguments(call, |this, arguments| {
                let (kind, may_throw) = this.address_of(arguments.first()?, call.name == "addr_of_mut");
                Some(this.add_throwing(kind, span, may_throw))
            }),
            "vec" => self.with_array(call.inside(), |this, array| {
                let items = this.exprs(array.exprs());
                Some(match array.semicolon_token() {
                    Some(_) => this.called(call, items),
                    None => this.add(Kind::List(items), span),
                })
            }),
            "matches" => self.matches_macro(call),
            _ => None,
        }
    }

    /// Parses the text of `inside` between `opening` and `closing`, and lowers the result at its place in the file.
    fn reparsed<T>(
        &mut self,
        [opening, closing]: [&str; 2],
        inside: Span,
        lower: impl FnOnce(&mut Self, ast::Expr) -> Option<T>,
    ) -> Option<T> {
        let parsed = ast::Expr::parse(&[opening, inside.text(self.text), closing].concat(), self.edition);
        let expr = parsed.errors().is_empty().then(|| ast::Expr::cast(parsed.syntax_node()))??;
        let outer = std::mem::replace(&mut self.shift, inside.start.checked_sub(opening.len() as u32)?);
        let result = lower(self, expr);
        self.shift = outer;
        result
    }

    fn with_array<T>(&mut self, inside: Span, lower: impl FnOnce(&mut Self, ast::ArrayExpr) -> Option<T>) -> Option<T> {
        self.reparsed(["[", "]"], inside, |this, expr| lower(this, ast::ArrayExpr::cast(expr.syntax().clone())?))
    }

    fn with_arguments<T>(
        &mut self,
        call: &Call,
        lower: impl FnOnce(&mut Self, &[ast::Expr]) -> Option<T>,
    ) -> Option<T> {
        self.with_array(call.inside(), |this, array| lower(this, &array.exprs().collect::<Vec<_>>()))
    }

    fn called(&mut self, call: &Call, arguments: Vec<ExprId>) -> ExprId {
        let callee = self.add(Kind::Name(format!("{}!", call.name).into()), call.head);
        self.add_throwing(Kind::Call { callee, arguments }, call.span, true)
    }

    fn maybe(&mut self, body: ExprId) -> ExprId {
        let span = self.function()[body].span;
        self.add(Kind::Maybe { body, repeats: false }, span)
    }

    /// Lowers arguments among which the first string is a format string.
    fn formatted(&mut self, arguments: &[ast::Expr]) -> Vec<ExprId> {
        let (mut lowered, mut named, mut template) = (Vec::new(), Vec::new(), None);
        for argument in arguments {
            match argument {
                ast::Expr::BinExpr(it) if it.op_kind() == Some(ast::BinaryOp::Assignment { op: None }) => {
                    named.extend(it.lhs().map(|name| name.syntax().to_string()));
                    lowered.extend(it.rhs().map(|value| self.expr(&value)));
                    continue;
                }
                ast::Expr::Literal(it) if let LiteralKind::String(text) = it.kind() => {
                    template.get_or_insert((text, self.span(it)));
                    // It must stay a literal.
                    lowered.push(self.literal(it));
                    continue;
                }
                _ => {}
            }
            lowered.push(self.expr(argument));
        }
        if let Some((template, span)) = template {
            lowered.extend(self.reads_in_format(&template, span, &named));
        }
        lowered
    }

    fn assertion(&mut self, call: &Call) -> Option<ExprId> {
        self.with_arguments(call, |this, arguments| {
            let (checked, message) = arguments.split_at_checked(if call.name.ends_with("assert") { 1 } else { 2 })?;
            let mut parts = match checked {
                [condition] => {
                    let value = if message.is_empty() { this.asserted(condition, call) } else { this.expr(condition) };
                    vec![this.add(Kind::Truth(value), this.span(condition))]
                }
                _ => this.exprs(checked.iter().cloned()),
            };
            if let Some(first) = message.first() {
                let items = this.formatted(message);
                let message = this.add_throwing(Kind::Opaque(items), this.span(first), true);
                parts.push(this.maybe(message));
            }
            Some(this.add_throwing(Kind::Opaque(parts), call.span, true))
        })
    }

    /// The condition of an `assert!` with no message. The compiler would quote its probes, so it gets them only if the
    /// message can be written out for it.
    fn asserted(&mut self, condition: &ast::Expr, call: &Call) -> ExprId {
        let span = self.span(condition);
        let text = span.text(self.text);
        if !syntax::has_flow(condition.syntax()) || text.len() > QUOTED_WIDTH || !prints_as_written(condition.syntax())
        {
            return self.quoted(condition, call);
        }
        let value = self.expr(condition);
        self.site(Site::Assertion { condition: span, message: format!("assertion failed: {text}") });
        value
    }

    /// An argument whose text the macro prints, and which must therefore get no probe.
    fn quoted(&mut self, argument: &ast::Expr, call: &Call) -> ExprId {
        let node = argument.syntax();
        let has_macro = node.descendants().any(|it| it.kind() == SyntaxKind::MACRO_CALL);
        if syntax::has_flow(node) {
            let reason =
                format!("the decisions and closures in this `{}!` are not measured: it prints their text", call.name);
            self.skip(call.span, SkipKind::Criterion, reason);
        } else if !has_macro {
            return self.expr(argument);
        }
        let accesses = self.mentions(node, false);
        self.add_throwing(Kind::Opaque(accesses), self.span(argument), true)
    }

    fn matches_macro(&mut self, call: &Call) -> Option<ExprId> {
        let inside = call.inside();
        let elements = call.tree.syntax().children_with_tokens().filter(|it| !it.kind().is_trivia());
        let commas: Vec<_> = elements.filter(|it| it.kind() == T![,]).map(|it| self.shifted(it.text_range())).collect();
        let trailing = commas.last().filter(|it| Span::new(it.end, inside.end).text(self.text).trim().is_empty());
        let end = trailing.map_or(inside.end, |comma| comma.start);
        // A comma can also stand between generic arguments, so the right one is the first around which both sides parse.
        commas.iter().find_map(|comma| {
            self.with_array(Span::new(inside.start, comma.start), |this, array| {
                let value_shift = this.shift;
                this.reparsed(["match x{", "=>()}"], Span::new(comma.end, end), |this, expr| {
                    let arm = expr.syntax().descendants().find_map(ast::MatchArm::cast)?;
                    let pattern_shift = std::mem::replace(&mut this.shift, value_shift);
                    let value = this.optional(array.exprs().next(), call.span);
                    this.shift = pattern_shift;
                    this.note_borrows(arm.pat().as_ref(), array.exprs().next().as_ref());
                    Some(this.scoped(|this| this.guarded_match(value, &arm, call.span)).0)
                })
            })
        })
    }

    fn guarded_match(&mut self, value: ExprId, arm: &ast::MatchArm, span: Span) -> ExprId {
        let pattern = self.pattern(arm.pat(), Default::default(), span);
        let matches = self.add(Kind::Matches { value, pattern }, span);
        let Some(guard) = arm.guard().and_then(|guard| guard.condition()) else { return matches };
        let (test, guard_span) = (self.logic(&guard), self.span(&guard));
        let [no, yes] = [false, true].map(|value| self.add(Kind::Literal(Literal::Bool(value)), guard_span));
        let decision = self.add(Kind::If { test, then: yes, otherwise: Some(no) }, guard_span);
        let decision = self.maybe(decision);
        self.add(Kind::Opaque(vec![matches, decision]), span)
    }

    fn unknown_macro(&mut self, call: &Call) -> ExprId {
        self.note_code_in(call.call);
        self.frame().unknown_macros += 1;
        let jumps =
            syntax::tokens(call.tree.syntax()).any(|it| matches!(it.kind(), T![break] | T![continue] | T![return]));
        if jumps && self.frame().outside_loops.is_some() {
            let reason = format!("the jumps inside `{}!` are not seen, so the loop's counts may be off", call.name);
            self.skip(call.span, SkipKind::Criterion, reason);
        }
        let accesses = self.mentions(call.tree.syntax(), true);
        let value = self.called(call, accesses);
        // Every error-handling crate that has a `bail!` makes it return.
        if call.name == "bail" { self.jump(Jump::Return, Some(value), call.span) } else { value }
    }

    /// Reads each variable that the tokens name. If they `may_write`, those that can be assigned may be.
    fn mentions(&mut self, node: &SyntaxNode, may_write: bool) -> Vec<ExprId> {
        let (mut reads, mut writes) = (Vec::new(), Vec::new());
        let mut previous = [SyntaxKind::EOF; 2];
        for token in syntax::code_tokens(node) {
            let span = self.shifted(token.text_range());
            let is_field = previous[1] == T![.] && previous[0] != T![.];
            let is_borrowed = previous == [T![&], T![mut]];
            previous = [previous[1], token.kind()];
            if let Some(template) = ast::String::cast(token.clone()) {
                reads.extend(self.reads_in_format(&template, span, &[]));
            } else if let Some(binding) = self.look_up(token.text()).filter(|_| !is_field) {
                reads.push(self.read(&binding, span));
                let is_assigned = is_assignment_target(&token);
                if binding.assignable && (may_write || is_borrowed || is_assigned) {
                    self.share(&binding, Sharing::Written("a macro may write it"));
                    let write = self.write(&binding, span);
                    writes.push(self.maybe(write));
                }
            }
        }
        reads.extend(writes);
        reads
    }
}

struct Call<'a> {
    name: &'a str,
    span: Span,
    /// The macro's path.
    head: Span,
    /// With their delimiters.
    arguments: Span,
    tree: &'a ast::TokenTree,
    call: &'a ast::MacroCall,
}

impl Call<'_> {
    fn inside(&self) -> Span {
        Span::new(self.arguments.start + 1, self.arguments.end - 1)
    }
}

fn is_assignment_target(name: &ra_ap_syntax::SyntaxToken) -> bool {
    let assignment = name.parent_ancestors().find_map(ast::BinExpr::cast);
    let assignment = assignment.filter(|it| matches!(it.op_kind(), Some(ast::BinaryOp::Assignment { .. })));
    assignment.and_then(|it| it.lhs()).is_some_and(|target| target.syntax().text_range() == name.text_range())
}

/// Whether the compiler's pretty-printer gives back exactly this text. It does for simple, usually spaced expressions.
fn prints_as_written(condition: &SyntaxNode) -> bool {
    let mut printed = String::new();
    for token in syntax::code_tokens(condition) {
        let (text, parent) = (token.text(), token.parent().map(|it| it.kind()));
        let ends_parameters = parent == Some(SyntaxKind::PARAM_LIST) && token.next_sibling_or_token().is_none();
        let [before, after] = match (token.kind(), parent) {
            (_, Some(SyntaxKind::TOKEN_TREE)) | (T![;] | T![:] | T![#], _) => return false,
            _ if text.contains(['{', '}', '\n']) => return false,
            (T![as], _) | (_, Some(SyntaxKind::BIN_EXPR)) => [" ", " "],
            (T![,] | T![mut] | T![const] | T![move], _) => ["", " "],
            _ if ends_parameters => ["", " "],
            _ => ["", ""],
        };
        printed.extend([before, text, after]);
    }
    condition.text() == printed.as_str()
}
