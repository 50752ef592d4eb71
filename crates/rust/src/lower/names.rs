//! Variables, their scopes, and the patterns that bind them.

use glasstest_model::{Detail, ExprId, FunctionId, Kind, Sharing, Span, Type, Variable, VariableId};
use ra_ap_syntax::ast::{self, AstNode, HasName};
use ra_ap_syntax::{SyntaxKind, SyntaxNode};

use super::{Lowerer, details, types};
use crate::syntax;

#[derive(Clone)]
pub struct Binding {
    name: Box<str>,
    function: FunctionId,
    pub variable: VariableId,
    /// Declared `mut`, or without a value.
    pub assignable: bool,
    /// Known to be a number, a `bool` or a `char`, on which no code of the user's can run.
    pub scalar: bool,
    /// Known to have no destructor.
    pub inert: bool,
}

/// What is known of the value that a pattern takes, if the pattern is a plain name.
#[derive(Clone, Default)]
pub struct Known {
    pub declared: Type,
    pub scalar: bool,
    pub inert: bool,
    pub unset: bool,
}

impl Known {
    pub fn of(annotation: Option<ast::Type>) -> Self {
        let is_pointer = matches!(annotation, Some(ast::Type::RefType(_) | ast::Type::PtrType(_)));
        let declared = types::declared(annotation);
        let scalar = types::is_scalar(&declared);
        Self { declared, scalar, inert: scalar || is_pointer, unset: false }
    }

    pub fn or_scalar(self, scalar: bool) -> Self {
        Self { scalar: self.scalar || scalar, inert: self.inert || scalar, ..self }
    }
}

impl Lowerer<'_> {
    /// Runs `lower` in a scope of its own. Also tells whether leaving the scope may run a destructor.
    pub(super) fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> (T, bool) {
        let outside = self.frame().bindings.len();
        let result = lower(self);
        (result, self.frame().bindings.drain(outside..).any(|binding| !binding.inert))
    }

    pub(super) fn look_up(&self, name: &str) -> Option<Binding> {
        let outermost = self.frames.iter().rposition(|frame| !frame.captures).unwrap_or(0);
        let mut visible = self.frames[outermost..].iter().rev().flat_map(|frame| frame.bindings.iter().rev());
        visible.find(|binding| *binding.name == *syntax::plain_name(name)).cloned()
    }

    /// The variable that an expression is the name of.
    pub(super) fn binding_of(&self, expr: &ast::Expr) -> Option<Binding> {
        match expr {
            ast::Expr::PathExpr(it) => self.look_up(it.path()?.as_single_name_ref()?.text()),
            ast::Expr::ParenExpr(it) => self.binding_of(&it.expr()?),
            _ => None,
        }
    }

    pub(super) fn read(&mut self, binding: &Binding, span: Span) -> ExprId {
        if binding.function == self.frame().id {
            return self.add(Kind::Read(binding.variable), span);
        }
        self.share(binding, Sharing::Read);
        self.add(Kind::Captured { function: binding.function, variable: binding.variable }, span)
    }

    pub(super) fn write(&mut self, binding: &Binding, span: Span) -> ExprId {
        if binding.function == self.frame().id {
            return self.add(Kind::Bind(binding.variable), span);
        }
        self.share(binding, Sharing::Written("a closure assigns it"));
        self.read(binding, span)
    }

    pub(super) fn share(&mut self, binding: &Binding, sharing: Sharing) {
        let variable = &mut self.lowered.module.functions[binding.function.index()].variables[binding.variable.index()];
        if !matches!(variable.sharing, Sharing::Written(_)) {
            variable.sharing = sharing;
        }
    }

    /// Notes that a pointer which can write `place` is made.
    pub(super) fn borrow_mutably(&mut self, place: &ast::Expr) {
        if let Some(binding) = self.binding_of(place) {
            self.share(&binding, Sharing::Written("it is borrowed mutably"));
        }
    }

    /// A `ref mut` in a pattern borrows the value that is matched.
    pub(super) fn note_borrows(&mut self, pattern: Option<&ast::Pat>, value: Option<&ast::Expr>) {
        let borrows = |it: ast::IdentPat| it.ref_token().is_some() && it.mut_token().is_some();
        if let (Some(pattern), Some(value)) = (pattern, value)
            && pattern.syntax().descendants().filter_map(ast::IdentPat::cast).any(borrows)
        {
            self.borrow_mutably(value);
        }
    }

    fn declare(&mut self, name: &ast::Name, mutable: bool, known: Known) -> VariableId {
        let text = syntax::plain_name(name.text());
        let variable = Variable { declared_type: known.declared, ..Variable::local(text, self.span(name)) };
        let (variable, function) = (self.function().declare(variable), self.frame().id);
        let (assignable, scalar, inert) = (mutable || known.unset, known.scalar, known.inert);
        self.frame().bindings.push(Binding { name: text.into(), function, variable, assignable, scalar, inert });
        variable
    }

    pub(super) fn parameters(&mut self, list: &ast::ParamList) {
        if let Some((receiver, name)) = list.self_param().and_then(|it| Some((it.clone(), it.name()?))) {
            let mutable = receiver.mut_token().is_some() && receiver.amp_token().is_none();
            self.declare(&name, mutable, Known::of(receiver.ty()));
        }
        for parameter in list.params() {
            if self.is_built(parameter.syntax()) {
                let known = self.function().variables.len();
                self.pattern(parameter.pat(), Known::of(parameter.ty()), self.span(&parameter));
                let function = self.function();
                function.has_plain_parameters &= function.variables.len() == known + 1;
            }
        }
        self.function().variables.iter_mut().for_each(|variable| variable.is_parameter = true);
    }

    /// Lowers a pattern, and brings its names into scope.
    pub(super) fn pattern(&mut self, pattern: Option<ast::Pat>, known: Known, span: Span) -> ExprId {
        let Some(pattern) = pattern else { return self.add(Kind::Pattern(Vec::new()), span) };
        let (mut parts, first) = (Vec::new(), self.frame().bindings.len());
        let is_name = matches!(&pattern, ast::Pat::IdentPat(it) if it.ref_token().is_none() && it.pat().is_none());
        let known = if is_name { known } else { Known { unset: known.unset, ..Known::default() } };
        self.pattern_parts(pattern.syntax(), &known, first, &mut parts);
        match parts[..] {
            [only] if is_name && matches!(self.function()[only].kind, Kind::Bind(_)) => only,
            _ => {
                let variable = |name: &str| Some(self.look_up(name)?.variable);
                let shape = details::of_pattern(&pattern, &variable).filter(|_| !known.unset);
                let lowered = self.add(Kind::Pattern(parts), self.span(&pattern));
                self.function().explain(lowered, shape.map(Detail::Shape))
            }
        }
    }

    /// The pattern's own bindings start at `first`; the alternatives of `a | b` bind the same ones.
    fn pattern_parts(&mut self, node: &SyntaxNode, known: &Known, first: usize, parts: &mut Vec<ExprId>) {
        let span = self.shifted(node.text_range());
        if let Some((pattern, name)) = ast::IdentPat::cast(node.clone()).and_then(|it| Some((it.clone(), it.name()?))) {
            let text = syntax::plain_name(name.text());
            // Only name resolution could tell a constant or a variant from a variable; convention does nearly as well.
            if pattern.is_simple_ident() && text.starts_with(char::is_uppercase) {
                parts.push(self.add(Kind::Constant, span));
            } else if !self.frame().bindings[first..].iter().any(|binding| *binding.name == *text) {
                let mutable = pattern.mut_token().is_some() && pattern.ref_token().is_none();
                let variable = self.declare(&name, mutable, known.clone());
                let kind = if known.unset { Kind::Unset(variable) } else { Kind::Bind(variable) };
                parts.push(self.add(kind, self.span(&name)));
            }
        }
        match (node.kind(), node.first_child().and_then(ast::Literal::cast)) {
            (SyntaxKind::LITERAL_PAT, Some(literal)) if literal.syntax().text_range() == node.text_range() => {
                parts.push(self.literal(&literal));
            }
            (SyntaxKind::LITERAL_PAT | SyntaxKind::PATH | SyntaxKind::MACRO_PAT | SyntaxKind::CONST_BLOCK_PAT, _) => {
                parts.push(self.add(Kind::Constant, span));
            }
            _ => node.children().for_each(|child| self.pattern_parts(&child, known, first, parts)),
        }
    }
}
