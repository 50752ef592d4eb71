//! Lowers a file to the model, and notes where each function's probes can go.

mod declarations;
mod expressions;
mod literals;
mod logic;
mod names;
mod statements;
mod switches;
mod types;

use glasstest_model::{
    Detail, ExprId, Function, FunctionId, Kind, Lines, Module, Name, Skip, SkipKind, Source, Span, Type,
};
use tree_sitter::Node;

use crate::sites::Site;
use crate::syntax::{self, Syntax};
pub use declarations::is_class;
use names::{Constancy, Scopes};

pub struct Lowered {
    pub module: Module,
    /// Parallel to the module's functions.
    pub sites: Vec<Vec<Site>>,
}

pub fn lower(source: &Source) -> Result<Lowered, Skip> {
    let tree = syntax::parse(&source.text)?;
    let mut lowerer = Lowerer {
        text: &source.text,
        lines: Lines::of(&source.text),
        module: Module::default(),
        sites: Vec::new(),
        lambdas: Vec::new(),
        scopes: Scopes::default(),
        place: Place::default(),
        class_depth: 0,
    };
    syntax::walk(tree.root_node(), |node| {
        if node.is_extra() {
            lowerer.module.comments.push(node.span());
        } else if node.kind() == "lambda_expression" {
            lowerer.lambdas.push(node.span().start);
        }
    });
    let file_name = source.path.rsplit('/').next().unwrap_or_default();
    lowerer.file(tree.root_node(), file_name.trim_end_matches(".java"));
    Ok(Lowered { module: lowerer.module, sites: lowerer.sites })
}

struct Lowerer<'t> {
    text: &'t str,
    lines: Lines,
    module: Module,
    sites: Vec<Vec<Site>>,
    /// Where each lambda starts, in order.
    lambdas: Vec<u32>,
    scopes: Scopes<'t>,
    place: Place,
    class_depth: u32,
}

/// What is known of the code being lowered. Each function starts afresh.
#[derive(Default)]
struct Place {
    function: Option<FunctionId>,
    /// The enclosing classes and functions.
    scope: String,
    /// What a plain `break` leaves, innermost last: the label of a switch that the model takes for a match.
    breakable: Vec<Option<Name>>,
    /// The labels of the enclosing switch expressions.
    yieldable: Vec<Name>,
    /// Whether probes here can't use local variables.
    stateless: bool,
    /// Running counts, compared before and after an expression to learn what it holds.
    decisions: usize,
    writes: usize,
    /// Of the variables of patterns.
    declarations: usize,
}

/// A lowered expression, and its type where that is evident.
#[derive(Clone)]
struct Value {
    id: ExprId,
    ty: Type,
}

impl<'t> Lowerer<'t> {
    fn text(&self, node: Node) -> &'t str {
        node.span().text(self.text)
    }

    fn text_of(&self, node: Node, field: &str) -> &'t str {
        node.field(field).map_or("", |it| self.text(it))
    }

    fn function_id(&self) -> FunctionId {
        self.place.function.expect("code is only lowered inside a function")
    }

    fn function(&mut self) -> &mut Function {
        let id = self.function_id();
        &mut self.module.functions[id.index()]
    }

    fn add(&mut self, kind: Kind, span: Span) -> ExprId {
        self.function().add(kind, span)
    }

    fn value(&mut self, kind: Kind, span: Span, may_throw: bool, ty: Type) -> Value {
        let detail = matches!(kind, Kind::Literal(_) | Kind::If { .. }).then(|| Detail::Typed(ty.clone()));
        let id = self.function().add_throwing(kind, span, may_throw);
        Value { id: self.function().explain(id, detail), ty }
    }

    /// Lowers a whole expression or statement, which can be replaced unless it declares something.
    fn replaceable<T>(&mut self, lower: impl FnOnce(&mut Self) -> T, id_of: fn(&T) -> ExprId) -> T {
        let before = (self.place.declarations, self.module.classes.len());
        let lowered = lower(self);
        let declares = before != (self.place.declarations, self.module.classes.len());
        self.function().set_replaceable(id_of(&lowered), !declares);
        lowered
    }

    /// Keeps switches out of what may be a constant expression.
    fn freeze(&mut self, id: ExprId) {
        let kind = &self.function()[id].kind;
        if matches!(
            kind,
            Kind::Literal(_)
                | Kind::Unary { .. }
                | Kind::Binary { .. }
                | Kind::Cast { .. }
                | Kind::Not(_)
                | Kind::If { .. }
        ) {
            kind.children().into_iter().for_each(|it| self.freeze(it));
            self.function().set_replaceable(id, false);
        }
    }

    /// Where a value becomes one of type `to`, an `int` may fit only as long as it is a constant.
    fn keep_narrowing(&mut self, node: Node, value: &Value, to: &Type) {
        let is_wide =
            matches!(to, Type::Integer { bits: Some(32..), .. } | Type::Float { .. } | Type::Bool | Type::Text);
        let may_be_int = matches!(value.ty, Type::Integer { .. } | Type::Unknown);
        if !is_wide && may_be_int && self.constancy(node) != Constancy::Never {
            self.freeze(value.id);
        }
    }

    fn site(&mut self, site: Site) {
        let id = self.function_id();
        self.sites[id.index()].push(site);
    }

    fn leave_unmeasured(&mut self, reason: &str) {
        self.function().unmeasured.get_or_insert_with(|| (SkipKind::Function, reason.into()));
    }

    fn qualified(&self, name: &str) -> String {
        if self.place.scope.is_empty() { name.into() } else { format!("{}.{name}", self.place.scope) }
    }

    /// Adds a function, whose body `lower` gives.
    fn in_function(&mut self, mut function: Function, lower: impl FnOnce(&mut Self) -> ExprId) -> FunctionId {
        let id = FunctionId::new(self.module.functions.len());
        let place = Place {
            function: Some(id),
            scope: self.qualified(&function.name),
            stateless: function.without_registers.is_some(),
            ..Place::default()
        };
        function.parent = self.place.function;
        self.module.functions.push(function);
        self.sites.push(Vec::new());
        let outer = std::mem::replace(&mut self.place, place);
        let body = self.scoped(lower);
        self.function().body = Some(body);
        self.place = outer;
        id
    }

    fn has_modifier(&self, declaration: Node, modifier: &str) -> bool {
        let modifiers = declaration.part("modifiers");
        modifiers.is_some_and(|modifiers| modifiers.parts().iter().any(|it| self.text(*it) == modifier))
    }
}
