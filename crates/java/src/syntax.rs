//! Parsing, and small conveniences over tree-sitter's nodes.

use std::sync::LazyLock;

use glasstest_model::{Lines, Skip, Span};
use rustc_hash::FxHashMap;
use tree_sitter::{Language, Node, Parser, Tree};

static JAVA: LazyLock<Language> = LazyLock::new(|| tree_sitter_java_orchard::LANGUAGE.into());
/// tree-sitter's own way from a field's name to its number is a search through all the names.
static FIELDS: LazyLock<FxHashMap<&str, u16>> = LazyLock::new(|| {
    (1..=JAVA.field_count() as u16).filter_map(|it| Some((JAVA.field_name_for_id(it)?, it))).collect()
});

pub fn parse(text: &str) -> Result<Tree, Skip> {
    let mut parser = Parser::new();
    let loaded = parser.set_language(&JAVA);
    let tree =
        loaded.ok().and_then(|()| parser.parse(text, None)).ok_or_else(|| Skip::file(1, "it can't be parsed"))?;
    let mut node = tree.root_node();
    if !node.has_error() {
        // The grammar allows these, and Java doesn't.
        let stray = node.parts().into_iter().find(|it| it.kind().ends_with("_statement"));
        return match stray.map(|it| Lines::of(text).line(it.span().start)) {
            Some(line) => Err(Skip::file(line, "this statement is outside any method")),
            None => Ok(tree),
        };
    }
    while let Some(child) = node.tokens().into_iter().find(Node::has_error) {
        node = child;
    }
    Err(Skip::file(Lines::of(text).line(node.span().start), "it doesn't parse as Java"))
}

/// Calls `visit` on `root` and each node under it, in source order.
pub fn walk<'t>(root: Node<'t>, mut visit: impl FnMut(Node<'t>)) {
    let mut cursor = root.walk();
    loop {
        visit(cursor.node());
        if !cursor.goto_first_child() {
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    return;
                }
            }
        }
    }
}

/// The package that a file declares, with `/` for `.` as class files have it. Much cheaper than parsing.
pub fn package_of(text: &str) -> String {
    let mut words = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() && !rest.starts_with(';') && words.first().is_none_or(|&first| first == "package") {
        let is_word = |it: char| !it.is_whitespace() && !"./;".contains(it);
        let length = if rest.starts_with("//") {
            rest.find(['\r', '\n']).unwrap_or(rest.len())
        } else if let Some(comment) = rest.strip_prefix("/*") {
            comment.find("*/").map_or(rest.len(), |end| end + 4)
        } else if rest.starts_with(is_word) {
            let length = rest.find(|it| !is_word(it)).unwrap_or(rest.len());
            words.push(&rest[..length]);
            length
        } else {
            1
        };
        rest = rest[length..].trim_start();
    }
    words.get(1..).unwrap_or_default().join("/")
}

/// Comments are left out of every list of children.
pub trait Syntax<'t> {
    fn span(&self) -> Span;
    fn field(&self, name: &str) -> Option<Node<'t>>;
    fn fields(&self, name: &str) -> Vec<Node<'t>>;
    /// The named children.
    fn parts(&self) -> Vec<Node<'t>>;
    /// All the children.
    fn tokens(&self) -> Vec<Node<'t>>;
    fn part(&self, kind: &str) -> Option<Node<'t>>;
    fn without_parentheses(&self) -> Node<'t>;
}

impl<'t> Syntax<'t> for Node<'t> {
    fn span(&self) -> Span {
        Span::new(self.start_byte() as u32, self.end_byte() as u32)
    }

    fn field(&self, name: &str) -> Option<Node<'t>> {
        self.child_by_field_id(*FIELDS.get(name)?)
    }

    fn fields(&self, name: &str) -> Vec<Node<'t>> {
        self.children_by_field_name(name, &mut self.walk()).filter(|it| !it.is_extra()).collect()
    }

    fn parts(&self) -> Vec<Node<'t>> {
        self.children(&mut self.walk()).filter(|it| it.is_named() && !it.is_extra()).collect()
    }

    fn tokens(&self) -> Vec<Node<'t>> {
        self.children(&mut self.walk()).filter(|it| it.is_error() || !it.is_extra()).collect()
    }

    fn part(&self, kind: &str) -> Option<Node<'t>> {
        self.children(&mut self.walk()).find(|it| it.kind() == kind)
    }

    fn without_parentheses(&self) -> Node<'t> {
        let mut node = *self;
        while node.kind() == "parenthesized_expression"
            && let Some(&inner) = node.parts().first()
        {
            node = inner;
        }
        node
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_package_is_found_among_comments() {
        assert_eq!(package_of("/* package no; */ // package no;\rpackage a /**/ . é\n.c ; class A {}"), "a/é/c");
        assert_eq!(package_of("import a.b; class A {}"), "");
        assert_eq!(package_of("/* unfinished"), "");
    }
}
