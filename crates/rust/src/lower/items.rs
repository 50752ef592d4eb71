//! Items, and the three kinds of function: `fn`, closure and `async` block.

use glasstest_model::{
    Class, ClassId, Declaration, Exclusion, ExprId, Function, FunctionId, Import, Kind, Owner, SkipKind, Span, Type,
    TypeDeclaration,
};
use ra_ap_syntax::ast::{self, AstNode, HasName};
use ra_ap_syntax::{SyntaxKind, SyntaxNode, SyntaxToken, T, match_ast};

use super::statements::Position;
use super::{Frame, Lowerer, types};
use crate::site::{Site, Spot};
use crate::syntax;

/// Attributes that other coverage tools take as "leave this out", without their spaces.
const EXCLUSION_MARKERS: [&str; 3] = ["coverage(off)", "no_coverage", "not(tarpaulin_include)"];

/// What differs between the kinds of function.
struct Signature {
    name: String,
    head: Span,
    parameters: Option<ast::ParamList>,
    returns: Type,
    captures: bool,
    suspends: bool,
}

impl Lowerer<'_> {
    /// Finds the functions under a node that is not itself run: a file, an item, a constant expression.
    pub(super) fn items_in(&mut self, node: &SyntaxNode) {
        for child in node.children().filter(|it| !matches!(it.kind(), SyntaxKind::ATTR | SyntaxKind::TOKEN_TREE)) {
            if self.is_built(&child) {
                self.item(&child);
            }
        }
    }

    pub(super) fn item(&mut self, node: &SyntaxNode) {
        let span = self.shifted(node.text_range());
        self.note_exclusion(node, span);
        match_ast! {
            match node {
                ast::Fn(it) => self.named_function(&it),
                ast::ClosureExpr(it) => _ = self.closure(&it),
                ast::Module(it) => self.within(name_of(&it), None, node),
                ast::Trait(it) => self.within(name_of(&it), Some(span), node),
                ast::Impl(it) => self.within(it.self_ty().map(types::class_name).unwrap_or_default(), Some(span), node),
                ast::Const(it) => self.constant_item(&it, it.body()),
                ast::Static(it) => self.constant_item(&it, it.body()),
                ast::MacroRules(it) => {
                    let reason = format!("the body of `{}!` is not measured: it is expanded at compile time", name_of(&it));
                    self.skip(self.span(&it), SkipKind::CompileTime, reason);
                },
                ast::Adt(it) => self.type_item(&it),
                ast::TypeAlias(it) => self.type_item(&it),
                ast::MacroCall(it) => self.note_code_in(&it),
                ast::Use(it) => it.syntax().descendants().filter_map(ast::UseTree::cast).for_each(|it| self.renaming(&it)),
                _ => self.items_in(node),
            }
        }
    }

    /// Any other `use` brings in a name under which the item is known anyway.
    fn renaming(&mut self, tree: &ast::UseTree) {
        if let (Some(rename), Some(member)) = (tree.rename(), tree.path().as_ref().and_then(syntax::last_name)) {
            let (name, member) = (name_of(&rename).into(), Some(member.into()));
            self.lowered.module.links.imports.push(Import { name, module: "".into(), member, span: self.span(tree) });
        }
    }

    fn note_exclusion(&mut self, node: &SyntaxNode, span: Span) {
        if !ast::Item::can_cast(node.kind()) {
            return;
        }
        for attribute in syntax::attributes(node).iter().filter(|it| it.simple_name().is_none_or(|it| it != "doc")) {
            let text: String = syntax::code_tokens(attribute.syntax()).map(|it| it.text().to_string()).collect();
            if let Some(marker) = EXCLUSION_MARKERS.iter().find(|marker| text.contains(**marker)) {
                self.lowered.module.exclusions.push(Exclusion { span, marker: marker.to_string() });
            }
        }
    }

    fn within(&mut self, name: String, class_span: Option<Span>, node: &SyntaxNode) {
        self.scope.push(name);
        let outer = std::mem::replace(&mut self.class, class_span.map(|span| (self.scope.join("."), span)));
        self.items_in(node);
        self.class = outer;
        self.scope.pop();
    }

    fn type_item(&mut self, item: &impl HasName) {
        let declaration = TypeDeclaration { name: name_of(item).into(), parts: Some(self.span(item)) };
        self.lowered.module.links.types.push(declaration);
        self.items_in(item.syntax());
    }

    fn constant_item(&mut self, item: &impl HasName, value: Option<ast::Expr>) {
        let Some(value) = value else { return };
        let (name, span) = (name_of(item).into(), item.name().map_or(self.span(item), |it| self.span(&it)));
        let span = span.cover(self.span(&value));
        self.lowered.module.links.declarations.push(Declaration { name, span, class: None, owner: Owner::Program });
        self.scope.push(name_of(item));
        self.compile_time(value.syntax());
        self.scope.pop();
    }

    /// Lists a constant expression's decisions. The closures that it makes run later, and are measured.
    pub(super) fn compile_time(&mut self, value: &SyntaxNode) {
        let is_run_later = |it: &SyntaxNode| matches!(it.kind(), SyntaxKind::CLOSURE_EXPR | SyntaxKind::FN);
        let decides = |it: &SyntaxNode| {
            use SyntaxKind::*;
            let is_logic = || it.children_with_tokens().any(|it| matches!(it.kind(), AMP2 | PIPE2));
            matches!(it.kind(), IF_EXPR | MATCH_EXPR | WHILE_EXPR | LOOP_EXPR) || it.kind() == BIN_EXPR && is_logic()
        };
        let is_own = |it: &SyntaxNode| {
            !it.ancestors().take_while(|it| Some(it) != value.parent().as_ref()).any(|it| is_run_later(&it))
        };
        if let Some(decision) = value.descendants().find(|it| decides(it) && is_own(it)) {
            let reason = "this constant expression is not measured: it is worked out at compile time".to_string();
            self.skip(self.shifted(decision.text_range()), SkipKind::CompileTime, reason);
        }
        self.item(value);
    }

    /// Lists the functions and decisions that stand in a macro's arguments, where no probe can safely go.
    pub(super) fn note_code_in(&mut self, call: &ast::MacroCall) {
        let tokens: Vec<_> = syntax::code_tokens(call.syntax()).collect();
        let has =
            |first: &str, second: &str| tokens.windows(2).any(|it| it[0].text() == first && it[1].text() == second);
        let is_code = |pair: &[SyntaxToken]| match (pair[0].kind(), pair[1].kind()) {
            (T![fn], SyntaxKind::IDENT) => true,
            // `cfg_if!` chooses at compile time.
            (T![if], T![#]) => false,
            (T![if] | T![match] | T![while] | T![loop], _) => true,
            _ => false,
        };
        let is_in_function = !self.frames.is_empty();
        let branches = is_in_function && (has("&", "&") || has("|", "|") || has(">", "{") || has(")", "?"));
        if (branches || tokens.windows(2).any(is_code)) && !has("test", "]") {
            let name = call.path().as_ref().and_then(syntax::last_name).unwrap_or_default();
            let reason = format!("the code inside `{name}!` is not measured: it is expanded at compile time");
            self.skip(self.span(call), SkipKind::CompileTime, reason);
        }
    }

    fn named_function(&mut self, function: &ast::Fn) {
        let (Some(name), Some(body)) = (function.name(), function.body()) else { return };
        let signature = Signature {
            name: name_of(function),
            head: self.span(&name),
            parameters: function.param_list(),
            returns: function.ret_type().map_or(Type::Nothing, |it| types::declared(it.ty())),
            captures: false,
            suspends: function.async_token().is_some() || function.gen_token().is_some(),
        };
        let class = self.class.clone().map(|(name, span)| self.class_id(name, span));
        let id = self.any_function(function.syntax(), signature, &body.into());
        let attributes = self.cfg.attributes(function.syntax());
        let is_naked = attributes.iter().any(|it| it.simple_name().is_some_and(|name| name == "naked"));
        let lowered = &mut self.lowered.module.functions[id.index()];
        lowered.class = class;
        if function.const_token().is_some() {
            lowered.unmeasured = Some((SkipKind::CompileTime, "a `const fn` can't hold probes".into()));
        } else if is_naked {
            lowered.unmeasured = Some((SkipKind::Function, "a naked function can't hold probes".into()));
        }
    }

    /// All of a type's `impl` blocks in a file make one class.
    fn class_id(&mut self, name: String, span: Span) -> ClassId {
        let classes = &mut self.lowered.module.classes;
        let known = classes.iter().rposition(|class| class.name == name);
        ClassId::new(known.unwrap_or_else(|| {
            classes.push(Class { name, span });
            classes.len() - 1
        }))
    }

    pub(super) fn closure(&mut self, closure: &ast::ClosureExpr) -> Option<FunctionId> {
        let signature = Signature {
            parameters: closure.param_list(),
            returns: types::declared(closure.ret_type().and_then(|it| it.ty())),
            suspends: closure.async_token().is_some() || closure.gen_token().is_some(),
            ..self.anonymous("<closure>", closure)
        };
        Some(self.any_function(closure.syntax(), signature, &closure.body()?))
    }

    pub(super) fn async_block(&mut self, block: &ast::BlockExpr) -> FunctionId {
        self.any_function(block.syntax(), self.anonymous("<async>", block), &block.clone().into())
    }

    fn anonymous(&self, name: &str, node: &impl AstNode) -> Signature {
        let start = self.span(node).start;
        let length = node.syntax().first_token().map_or(1, |token| token.text().len() as u32);
        let head = Span::new(start, start + length);
        Signature { name: name.into(), head, parameters: None, returns: Type::Unknown, captures: true, suspends: true }
    }

    fn any_function(&mut self, node: &SyntaxNode, signature: Signature, body: &ast::Expr) -> FunctionId {
        let whole = self.shifted(node.text_range());
        let start = syntax::code_tokens(node).next().map_or(whole, |token| self.shifted(token.text_range())).start;
        let span = Span::new(start, whole.end);
        let mut function = Function::new(signature.name.clone(), self.scope.join("."), span, signature.head);
        function.parent = self.frames.last().map(|frame| frame.id);
        let position = if signature.returns == Type::Nothing { Position::Inner } else { Position::Result };
        function.returns = signature.returns;
        let id = FunctionId::new(self.lowered.module.functions.len());
        self.lowered.module.functions.push(function);

        let captures = signature.captures;
        self.frames.push(Frame { id, captures, bindings: Vec::new(), outside_loops: None, unknown_macros: 0 });
        self.scope.push(signature.name);
        let class = self.class.take();
        signature.parameters.into_iter().for_each(|list| self.parameters(&list));
        let (lowered, spot) = match body {
            ast::Expr::BlockExpr(block) if block.syntax() == node => self.statements(block, position),
            _ => self.body(body, position),
        };
        self.function().body = Some(lowered);
        self.site(Site::Entry { spot, suspends: signature.suspends });
        self.class = class;
        self.scope.pop();
        self.frames.pop();
        id
    }

    /// Lowers the body of a function or an arm. Also gives the place where it begins.
    pub(super) fn body(&mut self, body: &ast::Expr, position: Position) -> (ExprId, Spot) {
        match body {
            ast::Expr::BlockExpr(block) if block.modifier().is_none() => self.statements(block, position),
            _ => {
                let spot = Spot::Braced(self.shifted(body.syntax().text_range()));
                let statement = self.expression_statement(body, None, spot, position);
                (self.add(Kind::Block(vec![statement]), self.span(body)), spot)
            }
        }
    }
}

fn name_of(item: &impl HasName) -> String {
    item.name().map_or("_".into(), |name| syntax::plain_name(name.text()).to_string())
}
