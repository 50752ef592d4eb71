//! Conditional compilation: which code is part of a build, and which is only there for its tests.

use std::collections::BTreeSet;
use std::env::consts::{ARCH, OS};

use ra_ap_syntax::SyntaxNode;
use ra_ap_syntax::ast::{self, AstNode, AstToken};

use crate::syntax;

/// The options that are set, as `rustc --print cfg` lists them. With no build at hand, none is known.
#[derive(Clone, Debug, Default)]
pub struct Cfg(Option<BTreeSet<String>>);

/// From the most to the least a part of the program.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub enum Standing {
    Built,
    /// The reason says by what.
    LeftOut(String),
    /// A test, or code that only tests have. It is not source.
    Test,
}

/// Options that are set only to build tests or documentation.
const TEST_OPTIONS: [&str; 3] = ["test", "doctest", "doc"];
/// Attributes that make a function a test, besides those that end in `_test`.
const TEST_ATTRIBUTES: [&str; 7] = ["test", "bench", "rstest", "test_case", "test_matrix", "quickcheck", "proptest"];

/// Whether an option is set, if that is known.
type Options<'a> = &'a dyn Fn(&str) -> Option<bool>;

impl Cfg {
    pub fn from_listing(listing: &str) -> Self {
        Self(Some(listing.lines().map(String::from).collect()))
    }

    /// Why a program built with these options can't load the recorder, if it can't.
    pub fn obstacle_to_recording(&self) -> Option<&'static str> {
        let is_set = |option: &str| self.0.as_ref().is_some_and(|it| it.contains(option));
        if !is_set(&format!("target_arch=\"{ARCH}\"")) || !is_set(&format!("target_os=\"{OS}\"")) {
            return Some("it is built for another kind of machine; build for this one to measure it");
        }
        is_set("target_feature=\"crt-static\"")
            .then_some("it is linked statically; build without `crt-static` to measure it")
    }

    pub fn standing(&self, node: &SyntaxNode) -> Standing {
        let standing = |meta: ast::Meta| match &meta {
            ast::Meta::CfgMeta(cfg) => cfg.cfg_predicate().map(|predicate| self.under(&predicate)),
            _ => {
                let name = syntax::last_name(&meta.path()?)?;
                let marks_test = TEST_ATTRIBUTES.contains(&name.as_str()) || name.ends_with("_test");
                (marks_test && ast::Fn::can_cast(node.kind())).then_some(Standing::Test)
            }
        };
        self.attributes(node).into_iter().filter_map(standing).max().unwrap_or(Standing::Built)
    }

    /// A node's attributes, with those that `cfg_attr` adds.
    pub fn attributes(&self, node: &SyntaxNode) -> Vec<ast::Meta> {
        let mut pending: Vec<_> = syntax::attributes(node).iter().filter_map(ast::Attr::meta).collect();
        let mut applied = Vec::new();
        while let Some(meta) = pending.pop() {
            match meta {
                ast::Meta::CfgAttrMeta(it) if it.cfg_predicate().and_then(|it| self.holds(&it)) == Some(true) => {
                    pending.extend(it.metas());
                }
                ast::Meta::CfgAttrMeta(_) => {}
                ast::Meta::UnsafeMeta(it) => pending.extend(it.meta()),
                _ => applied.push(meta),
            }
        }
        applied
    }

    fn under(&self, predicate: &ast::CfgPredicate) -> Standing {
        let with_tests = |on: bool| evaluate(predicate, &|option| TEST_OPTIONS.contains(&option).then_some(on));
        if with_tests(false) == Some(false) && with_tests(true) != Some(false) {
            return Standing::Test;
        }
        if self.holds(predicate) != Some(false) {
            return Standing::Built;
        }
        let text = predicate.syntax().to_string();
        Standing::LeftOut(format!("`cfg({})`", text.split_whitespace().collect::<Vec<_>>().join(" ")))
    }

    fn holds(&self, predicate: &ast::CfgPredicate) -> Option<bool> {
        evaluate(predicate, &|option| Some(self.0.as_ref()?.contains(option)))
    }
}

fn evaluate(predicate: &ast::CfgPredicate, options: Options) -> Option<bool> {
    let composite = match predicate {
        ast::CfgPredicate::CfgComposite(composite) => composite,
        ast::CfgPredicate::CfgAtom(atom) => {
            let Some(name) = atom.ident_token() else { return Some(atom.true_token().is_some()) };
            let name = syntax::plain_name(name.text());
            return match atom.string_token().and_then(ast::String::cast) {
                Some(value) => options(&format!("{name}=\"{}\"", value.value().ok()?)),
                None => options(name),
            };
        }
    };
    let values: Vec<_> = composite.cfg_predicates().map(|it| evaluate(&it, options)).collect();
    let settled_by = |value: bool| match values.contains(&Some(value)) {
        true => Some(value),
        false => (!values.contains(&None)).then_some(!value),
    };
    match composite.keyword()?.text() {
        "all" => settled_by(false),
        "any" => settled_by(true),
        "not" => Some(!(*values.first()?)?),
        _ => None,
    }
}
