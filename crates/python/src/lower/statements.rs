//! Blocks and simple statements.

use glasstest_model::{ALL_NAMES, ExprId, Import, Jump, Kind, Point, Sharing, Span};
use ruff_python_ast::{self as ast, Expr, Stmt};

use super::types::last_name;
use super::{Lowerer, Suite, bindings, expressions, names, span_of};
use crate::sites::Shape;

/// Docstrings, `...` and declarations are no statements.
pub fn runs_nothing(statement: &Stmt) -> bool {
    match statement {
        Stmt::Expr(it) => it.value.is_literal_expr(),
        Stmt::AnnAssign(it) => it.value.is_none(),
        _ => matches!(statement, Stmt::Global(_) | Stmt::Nonlocal(_)),
    }
}

fn is_docstring(statement: &Stmt) -> bool {
    matches!(statement, Stmt::Expr(it) if it.value.is_string_literal_expr())
}

fn is_future_import(statement: &Stmt) -> bool {
    matches!(statement, Stmt::ImportFrom(it) if it.level == 0 && it.module.as_deref() == Some("__future__"))
}

/// True only for a type checker, so what it guards is no code.
fn is_type_checking(test: &Expr) -> bool {
    last_name(test) == Some("TYPE_CHECKING")
}

fn is_compound(statement: &Stmt) -> bool {
    use Stmt::*;
    matches!(statement, FunctionDef(_) | ClassDef(_) | If(_) | For(_) | While(_) | With(_) | Try(_) | Match(_))
}

/// The points before and after one statement.
#[derive(Default)]
struct Around {
    before: Vec<Point>,
    after: Vec<Point>,
}

impl<'s> Lowerer<'s> {
    /// Lowers a block that may not run to its end.
    pub(super) fn suite(&mut self, statements: &'s [Stmt]) -> Suite {
        self.conditionally(|this| this.block(statements, 0))
    }

    /// Lowers the body of a file, function or class. Nothing may come before its docstring and future imports.
    pub(super) fn body(&mut self, statements: &'s [Stmt]) -> Suite {
        let docstring = usize::from(statements.first().is_some_and(is_docstring));
        self.block(statements, docstring + statements[docstring..].iter().take_while(|it| is_future_import(it)).count())
    }

    /// The points of the first `preamble` statements all go after the last of them.
    fn block(&mut self, statements: &'s [Stmt], preamble: usize) -> Suite {
        let (mut items, mut opening, mut around) = (Vec::new(), None, Around::default());
        for (index, statement) in statements.iter().enumerate() {
            if let Some(item) = self.statement(statement) {
                items.push(item);
                if let Kind::Statement { followable, .. } = self.function()[item].kind {
                    if index < preamble { &mut around.after } else { &mut around.before }.push(Point::Before(item));
                    around.after.extend(followable.then_some(Point::After(item)));
                }
            }
            if index + 1 >= preamble {
                let (span, Around { before, after }) = (span_of(statement), std::mem::take(&mut around));
                let indentation = is_compound(statement).then(|| self.indentation(span.start));
                let site = self.site(Shape::Statement { span, indentation, before, after });
                // Right after the preamble and right before the next statement are one moment, but not one line.
                if index == preamble || index < preamble && (!items.is_empty() || preamble == statements.len()) {
                    opening.get_or_insert((site, index < preamble));
                }
            }
        }
        let span = statements.iter().map(span_of).reduce(Span::cover).unwrap_or_default();
        Suite { block: self.add(Kind::Block(items), span), opening }
    }

    fn statement(&mut self, statement: &'s Stmt) -> Option<ExprId> {
        let mut span = span_of(statement);
        let body = match statement {
            Stmt::AnnAssign(it) => self.annotated_assignment(it)?,
            _ if runs_nothing(statement) => return None,
            Stmt::If(it) if is_type_checking(&it.test) => return self.otherwise(&it.elif_else_clauses),
            Stmt::If(it) if matches!(&*it.test, Expr::UnaryOp(not) if is_type_checking(&not.operand)) => {
                return Some(self.suite(&it.body).block);
            }
            Stmt::Try(it) => return Some(self.try_statement(it)),
            Stmt::FunctionDef(it) => {
                span.start = self.keyword_of(statement, &it.decorator_list);
                self.function_definition(it)
            }
            Stmt::ClassDef(it) => {
                span.start = self.keyword_of(statement, &it.decorator_list);
                self.class_definition(it)
            }
            Stmt::If(it) => self.if_statement(&it.test, &it.body, &it.elif_else_clauses, span),
            Stmt::For(it) => self.for_loop(it),
            Stmt::While(it) => self.while_loop(it),
            Stmt::With(it) => self.with_statement(it),
            Stmt::Match(it) => self.match_statement(it),
            Stmt::Return(it) => self.jump(Jump::Return, it.value.as_deref().as_slice(), span),
            Stmt::Raise(it) => {
                let values: Vec<&Expr> = [&it.exc, &it.cause].into_iter().filter_map(Option::as_deref).collect();
                self.jump(Jump::Throw, &values, span)
            }
            Stmt::Break(_) => self.jump(Jump::Break(None), &[], span),
            Stmt::Continue(_) => self.jump(Jump::Continue(None), &[], span),
            Stmt::Assert(it) => self.assertion(it),
            Stmt::Assign(it) => self.assignment(&it.targets, &it.value, span),
            Stmt::AugAssign(it) => self.augmented_assignment(it),
            Stmt::Delete(it) => {
                let targets = it.targets.iter().map(|target| self.deletion(target)).collect();
                self.sequence(targets, span)
            }
            Stmt::Import(it) => self.import(None, &it.names, span),
            Stmt::ImportFrom(it) => {
                let up =
                    if it.level == 0 { String::new() } else { format!("./{}", "../".repeat(it.level as usize - 1)) };
                self.import(Some(&(up + &it.module.as_deref().unwrap_or_default().replace('.', "/"))), &it.names, span)
            }
            Stmt::TypeAlias(it) => {
                self.annotation(Some(&it.value));
                let (value, target) = (self.opaque(Vec::new(), span_of(&*it.value)), self.target(&it.name));
                self.add(Kind::Assign { target, operator: None, value }, span)
            }
            Stmt::Expr(it) => self.expression(&it.value),
            Stmt::Pass(_) | Stmt::Global(_) | Stmt::Nonlocal(_) | Stmt::IpyEscapeCommand(_) => {
                self.sequence(Vec::new(), span)
            }
        };
        let followable = !is_compound(statement) || matches!(statement, Stmt::FunctionDef(_) | Stmt::ClassDef(_));
        let expr = self.add(Kind::Statement { body, followable }, span);
        let can_be_replaced = !is_compound(statement) && self.has_lines_to_itself(span);
        self.function().set_replaceable(expr, can_be_replaced);
        Some(expr)
    }

    /// Only such a statement can be put under an `if`.
    fn has_lines_to_itself(&self, span: Span) -> bool {
        let (before, after) =
            (self.text[..span.start as usize].trim_end_matches([' ', '\t']), &self.text[span.end as usize..]);
        let starts_a_line = before.is_empty() || before.ends_with(['\n', '\r']) && !before.trim_end().ends_with('\\');
        starts_a_line && !after.trim_start_matches([' ', '\t']).starts_with([';', '\\'])
    }

    fn jump(&mut self, jump: Jump, values: &[&'s Expr], span: Span) -> ExprId {
        let lowered: Vec<ExprId> = values.iter().map(|value| self.expression(value)).collect();
        let value = (!lowered.is_empty()).then(|| self.sequence(lowered, span));
        let id = self.add(Kind::Jump { jump, value }, span);
        if let Some(&last) = values.last() {
            self.site(Shape::Suffix { span: span_of(last), point: Point::Leave(id) });
        }
        id
    }

    fn assertion(&mut self, assertion: &'s ast::StmtAssert) -> ExprId {
        let span = span_of(assertion);
        // Under `python -O` the test never runs, so its probes can't stand for the statement's.
        let start = self.opaque(Vec::new(), Span::at(span.start));
        let test = self.test(&assertion.test);
        let mut parts = vec![start, self.add(Kind::Truth(test), span_of(&*assertion.test))];
        if let Some(message) = &assertion.msg {
            let message = self.expression(message);
            parts.push(self.maybe(message, false));
        }
        self.opaque(parts, span)
    }

    /// `a = b = value` assigns `a` first, as `b = (a = value)` would.
    fn assignment(&mut self, targets: &'s [Expr], value: &'s Expr, span: Span) -> ExprId {
        let value = self.expression(value);
        targets.iter().fold(value, |value, target| {
            let target = self.target(target);
            self.add(Kind::Assign { target, operator: None, value }, span)
        })
    }

    fn annotated_assignment(&mut self, statement: &'s ast::StmtAnnAssign) -> Option<ExprId> {
        let declared = self.annotation(Some(&statement.annotation));
        if let Expr::Name(name) = &*statement.target {
            self.declare_type(&name.id, declared);
        }
        let (targets, span) = (std::slice::from_ref(&*statement.target), span_of(statement));
        let assignment = statement.value.as_deref().map(|value| self.assignment(targets, value, span));
        // Outside a function, evaluating the annotation can fail.
        let is_evaluated = self.context.function == super::TOP_LEVEL || self.context.class.is_some();
        match assignment {
            Some(assignment) if is_evaluated => Some(self.opaque(vec![assignment], span)),
            _ => assignment,
        }
    }

    fn augmented_assignment(&mut self, statement: &'s ast::StmtAugAssign) -> ExprId {
        let target = match &*statement.target {
            Expr::Name(name) => self.write(&name.id, span_of(name)),
            other => self.expression(other),
        };
        let (operator, value) = (Some(expressions::arithmetic(statement.op)), self.expression(&statement.value));
        self.add(Kind::Assign { target, operator, value }, span_of(statement))
    }

    fn deletion(&mut self, target: &'s Expr) -> ExprId {
        let parts = match target {
            Expr::Name(name) => return self.unbind(&name.id, span_of(name)),
            Expr::Tuple(ast::ExprTuple { elts, .. }) | Expr::List(ast::ExprList { elts, .. }) => {
                elts.iter().map(|item| self.deletion(item)).collect()
            }
            _ => vec![self.expression(target)],
        };
        self.opaque(parts, span_of(target))
    }

    fn import(&mut self, from: Option<&str>, aliases: &'s [ast::Alias], span: Span) -> ExprId {
        let mut parts = Vec::new();
        for alias in aliases {
            let name = bindings::imported_name(alias).map_or(ALL_NAMES, |it| it.0);
            let (module, member) = match from {
                Some(module) => (module.into(), (name != ALL_NAMES).then(|| alias.name.as_str().into())),
                None if alias.asname.is_some() => (alias.name.replace('.', "/").into(), None),
                None => (name.into(), None),
            };
            self.module.links.imports.push(Import { name: name.into(), module, member, span: span_of(alias) });
            let value = self.opaque(Vec::new(), span_of(alias));
            parts.push(match bindings::imported_name(alias) {
                Some((name, name_span)) => {
                    self.keep(name);
                    let target = self.bind(name, name_span);
                    self.add(Kind::Assign { target, operator: None, value }, span_of(alias))
                }
                None => {
                    let earlier = self.function().variables.iter_mut().filter(|it| it.span.start < span.start);
                    earlier.for_each(|variable| names::share(variable, Sharing::Written("`import *` can assign it")));
                    value
                }
            });
        }
        self.sequence(parts, span)
    }
}
