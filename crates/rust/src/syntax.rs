//! Parsing, and small questions about the syntax tree.

use glasstest_model::{Lines, Skip, Span};
use ra_ap_syntax::ast::{self, AstNode};
use ra_ap_syntax::{Edition, SourceFile, SyntaxKind, SyntaxNode, SyntaxToken, TextRange};

/// Parses a file. With no edition given, takes the newest in which it is valid.
pub fn parse(text: &str, edition: Option<Edition>) -> Result<(SourceFile, Edition), Skip> {
    let attempt = |edition| SourceFile::parse(text, edition).ok().map(|file| (file, edition));
    let parsed = match edition {
        Some(edition) => attempt(edition),
        None => attempt(Edition::Edition2024)
            .or_else(|errors| attempt(Edition::Edition2021).or_else(|_| attempt(Edition::Edition2015)).or(Err(errors))),
    };
    parsed.map_err(|errors| {
        let first = errors.iter().min_by_key(|error| error.range().start());
        let line = first.map_or(1, |error| Lines::of(text).line(error.range().start().into()));
        Skip::file(line, format!("it doesn't parse: {}", first.map(ToString::to_string).unwrap_or_default()))
    })
}

pub fn span_of(range: TextRange) -> Span {
    Span::new(range.start().into(), range.end().into())
}

/// The tokens under a node, comments and white space included.
pub fn tokens(node: &SyntaxNode) -> impl Iterator<Item = SyntaxToken> + use<> {
    node.descendants_with_tokens().filter_map(|it| it.into_token())
}

/// The tokens that the compiler sees.
pub fn code_tokens(node: &SyntaxNode) -> impl Iterator<Item = SyntaxToken> + use<> {
    tokens(node).filter(|token| !token.kind().is_trivia())
}

/// The attributes that apply to a node. The parser hangs those of a statement on its leftmost operand, and the inner
/// ones of a module or an `impl` on its list of items.
pub fn attributes(node: &SyntaxNode) -> Vec<ast::Attr> {
    let is_operand = |it: &SyntaxNode| ast::Expr::can_cast(it.kind()) || it.kind() == SyntaxKind::MACRO_CALL;
    let leftmost = std::iter::successors(Some(node.clone()), |outer| {
        outer.first_child().filter(|it| is_operand(it) && it.text_range().start() == outer.text_range().start())
    });
    let list = node.last_child().filter(|it| matches!(it.kind(), SyntaxKind::ITEM_LIST | SyntaxKind::ASSOC_ITEM_LIST));
    leftmost.chain(list).flat_map(|it| it.children().filter_map(ast::Attr::cast)).collect()
}

/// The last name in a path: `test` for `tokio::test`.
pub fn last_name(path: &ast::Path) -> Option<String> {
    Some(plain_name(path.segment()?.name_ref()?.text()).to_string())
}

/// A name without the `r#` of a raw identifier.
pub fn plain_name(name: &str) -> &str {
    name.strip_prefix("r#").unwrap_or(name)
}

/// Whether an expression branches, or holds statements or a function: whether there is anything in it to probe.
pub fn has_flow(node: &SyntaxNode) -> bool {
    use SyntaxKind::*;
    node.descendants().any(|it| match it.kind() {
        BIN_EXPR => ast::BinExpr::cast(it).is_some_and(|it| matches!(it.op_kind(), Some(ast::BinaryOp::LogicOp(_)))),
        BLOCK_EXPR | CLOSURE_EXPR | MATCH_EXPR | TRY_EXPR | RETURN_EXPR | BREAK_EXPR | CONTINUE_EXPR => true,
        _ => false,
    })
}
