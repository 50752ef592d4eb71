//! Classes and their members.

use glasstest_model::{
    Class, ClassId, Declaration, Exclusion, ExprId, Function, Jump, Kind, Owner, Point, Skip, SkipKind, Span, Type,
    TypeDeclaration,
};
use tree_sitter::Node;

use super::names::{Constancy, Meaning};
use super::{Lowerer, Value};
use crate::sites::{InitialiserBlock, Site};
use crate::syntax::{self, Syntax};

/// A field declaration, and its declarators that run code.
struct Field<'t> {
    declaration: Node<'t>,
    declarators: Vec<Node<'t>>,
    is_static: bool,
    /// Neighbours that run together have the same number, which starts at 0.
    group: usize,
}

pub fn is_class(kind: &str) -> bool {
    let kind = kind.strip_suffix("_declaration");
    matches!(kind, Some("class" | "interface" | "enum" | "record" | "annotation_type"))
}

impl<'t> Lowerer<'t> {
    /// Methods at the top level make the file a class of its own.
    pub(super) fn file(&mut self, root: Node<'t>, name: &str) {
        match root.part("method_declaration") {
            Some(_) => self.class_body(name, root, root),
            None => root.parts().into_iter().filter(|it| is_class(it.kind())).for_each(|it| self.class(it)),
        }
    }

    pub(super) fn class(&mut self, node: Node<'t>) {
        self.exclude_if_generated(node);
        if let Some(body) = node.field("body") {
            self.class_body(self.text_of(node, "name"), node, body);
        }
    }

    fn exclude_if_generated(&mut self, declaration: Node) {
        if self.annotations(declaration).any(|(name, _)| name == "Generated") {
            self.module.exclusions.push(Exclusion { span: declaration.span(), marker: "@Generated".into() });
        }
    }

    pub(super) fn class_body(&mut self, name: &str, declaration: Node<'t>, body: Node<'t>) {
        // A lambda can be of an interface, and a record holds what it is given with no assignment.
        if matches!(declaration.kind(), "class_declaration" | "enum_declaration") {
            self.module.links.types.push(TypeDeclaration { name: name.into(), parts: None });
        }
        let (class, name) = (ClassId::new(self.module.classes.len()), self.qualified(name));
        self.module.classes.push(Class { name: name.clone(), span: declaration.span() });
        let mut members = body.parts();
        members.extend(body.part("enum_body_declarations").iter().flat_map(Syntax::parts));
        let components = declaration.field("parameters");

        let outer = std::mem::replace(&mut self.place.scope, name);
        self.class_depth += 1;
        self.scoped(|this| {
            let fields = this.declare_fields(class, components, &members);
            let mut runs = fields.chunk_by(|a, b| (a.is_static, a.group) == (b.is_static, b.group)).peekable();
            let constants: Vec<_> = members.iter().copied().filter(|it| it.kind() == "enum_constant").collect();
            let has_arguments = |it: &Node| it.field("arguments").is_some_and(|it| !it.parts().is_empty());
            if constants.iter().any(has_arguments) {
                let next = runs.next_if(|run| run[0].is_static && run[0].group == 0);
                this.fields(class, body, &constants, next.unwrap_or_default());
            }
            runs.for_each(|run| this.fields(class, body, &[], run));
            members.iter().for_each(|&member| this.member(member, class, components));
        });
        self.class_depth -= 1;
        self.place.scope = outer;
    }

    fn member(&mut self, member: Node<'t>, class: ClassId, components: Option<Node<'t>>) {
        let (name, body, parameters) = (self.text_of(member, "name"), member.field("body"), member.field("parameters"));
        let (name, body, parameters) = match member.kind() {
            "method_declaration" | "constructor_declaration" => (name, body, parameters),
            "compact_constructor_declaration" => (name, body, components),
            "static_initializer" => ("<static>", member.part("block"), None),
            "block" => ("<initialiser>", Some(member), None),
            "enum_constant" => return body.into_iter().for_each(|body| self.class_body(name, member, body)),
            kind if is_class(kind) => return self.class(member),
            _ => return,
        };
        let Some(body) = body else { return };
        self.exclude_if_generated(member);
        let head = member.field("name").or(member.child(0)).unwrap_or(member).span();
        let mut function = Function::new(name, &self.place.scope, member.span(), head);
        function.class = Some(class);
        function.returns =
            member.field("type").map_or(Type::Nothing, |it| self.with_dimensions(self.type_of(Some(it)), member));
        self.in_function(function, |this| {
            parameters.into_iter().for_each(|it| this.parameters(it));
            this.function_body(body)
        });
    }

    /// Brings the fields into scope. Gives those that run code.
    fn declare_fields(&mut self, class: ClassId, components: Option<Node>, members: &[Node<'t>]) -> Vec<Field<'t>> {
        let class_depth = self.class_depth;
        let field = |ty, constancy| Meaning { local: None, ty, constancy, class_depth };
        for component in components.iter().flat_map(Syntax::parts).filter(|it| it.kind() == "formal_parameter") {
            let ty = self.type_of(component.field("type"));
            self.list_field(class, component, Owner::Instance { must_be_set: true });
            self.scopes.bring_in(self.text_of(component, "name"), field(ty, Constancy::Never));
        }
        let (mut fields, mut group) = (Vec::new(), 0);
        for &declaration in members {
            if declaration.kind() == "enum_constant" {
                self.scopes.bring_in(self.text_of(declaration, "name"), field(Type::Unknown, Constancy::Never));
            }
            let has =
                |modifier| declaration.kind() == "constant_declaration" || self.has_modifier(declaration, modifier);
            let mut declarators = declaration.fields("declarator");
            if declarators.is_empty() {
                group += usize::from(!matches!(declaration.kind(), "enum_constant" | "enum_body_declarations"));
                continue;
            }
            let (is_static, is_final) = (has("static"), has("final"));
            self.exclude_if_generated(declaration);
            declarators.retain(|&declarator| {
                let ty = self.with_dimensions(self.type_of(declaration.field("type")), declarator);
                let constancy = self.constancy_of_variable(declarator, &ty, is_final);
                let is_shared = is_static || constancy != Constancy::Never;
                let owner = if is_shared { Owner::Program } else { Owner::Instance { must_be_set: is_final } };
                self.list_field(class, declarator, owner);
                self.scopes.bring_in(self.text_of(declarator, "name"), field(ty, constancy));
                if constancy == Constancy::Perhaps {
                    self.list_decisions_in_constant(declarator);
                }
                constancy == Constancy::Never && declarator.field("value").is_some()
            });
            if !declarators.is_empty() {
                let apart = usize::from(self.is_moved_by_lombok(declaration));
                fields.push(Field { declaration, declarators, is_static, group: group + apart });
                group += 2 * apart;
            }
        }
        fields
    }

    fn list_field(&mut self, class: ClassId, declarator: Node, owner: Owner) {
        let (name, span) = (self.text_of(declarator, "name").into(), declarator.span());
        self.module.links.declarations.push(Declaration { name, span, class: Some(class), owner });
    }

    /// The initialiser of a `@Builder.Default` or a `@Getter(lazy = true)` runs apart from its neighbours.
    fn is_moved_by_lombok(&self, field: Node) -> bool {
        self.annotations(field).any(|(name, whole)| name == "Default" || name == "Getter" && whole.contains("lazy"))
    }

    /// The simple name and the whole text of each.
    fn annotations(&self, declaration: Node) -> impl Iterator<Item = (&'t str, &'t str)> {
        let modifiers = declaration.part("modifiers").map(|it| it.parts()).unwrap_or_default();
        modifiers.into_iter().filter_map(|it| Some((self.text_of(it, "name").rsplit('.').next()?, self.text(it))))
    }

    /// Returns whether there are any.
    pub(super) fn list_decisions_in_constant(&mut self, declarator: Node) -> bool {
        let mut decides = false;
        syntax::walk(declarator, |it| decides |= matches!(it.kind(), "?" | "&&" | "||"));
        if decides {
            let name = self.text_of(declarator, "name");
            self.module.skipped.push(Skip {
                line: self.lines.line(declarator.span().start),
                kind: SkipKind::CompileTime,
                reason: format!("the value of `{name}` is not measured: it may be a compile-time constant"),
            });
        }
        decides
    }

    /// Makes one function of the initialisers of neighbouring fields, after an enum's constants if any are given.
    fn fields(&mut self, class: ClassId, body: Node, constants: &[Node<'t>], fields: &[Field<'t>]) {
        let pieces = constants.iter().chain(fields.iter().map(|it| &it.declaration));
        let spans: Vec<Span> = pieces.map(|&it| self.span_after_annotations(it)).collect();
        let (Some(&first), Some(&last)) = (spans.first(), spans.last()) else { return };
        let name = if fields.iter().all(|it| it.is_static) { "<static fields>" } else { "<fields>" };
        let mut function = Function::new(name, &self.place.scope, first.cover(last), first);
        function.class = Some(class);
        function.returns = Type::Nothing;
        function.without_registers = Some("a field's initialiser can keep no state".into());
        self.in_function(function, |this| {
            let mut statements = Vec::from_iter(this.enum_constants(body, constants));
            statements.extend(fields.iter().filter_map(|field| this.field(field)));
            // Sites are spelled last to first, and the entry goes with the first to be spelled.
            let id = this.function_id();
            this.sites[id.index()].sort_by_key(|site| match site {
                Site::EnumConstants { .. } => (2, 0),
                Site::Initialiser { span, .. } => (1, u32::MAX - span.start),
                _ => (0, 0),
            });
            this.add(Kind::Block(statements), first.cover(last))
        });
    }

    /// So that a declaration's line is that of its code.
    pub(super) fn span_after_annotations(&self, declaration: Node) -> Span {
        let first = declaration.tokens().into_iter().find(|it| it.kind() != "modifiers").unwrap_or(declaration);
        Span::new(first.span().start, declaration.span().end)
    }

    /// Nothing can stand between constants, so they are one statement.
    fn enum_constants(&mut self, body: Node, constants: &[Node<'t>]) -> Option<ExprId> {
        let span = self.span_after_annotations(*constants.first()?).cover(constants.last()?.span());
        let made = constants.iter().map(|&constant| {
            let callee = self.add(Kind::Name(self.text_of(constant, "name").into()), constant.span());
            self.call(callee, constant, Type::Unknown).id
        });
        let made = Kind::Block(made.collect());
        let statement = self.plain_statement(made, span);
        let rest = body.part("enum_body_declarations");
        let end = rest.map_or(body.span().end - 1, |rest| rest.span().start + 1);
        self.site(Site::EnumConstants { end, needs_semicolon: rest.is_none(), statement });
        Some(statement)
    }

    fn field(&mut self, field: &Field<'t>) -> Option<ExprId> {
        let (first, declared) = (*field.declarators.first()?, field.declaration.field("type")?);
        let mut writes = Vec::new();
        for &declarator in &field.declarators {
            let ty = self.with_dimensions(self.type_of(Some(declared)), declarator);
            let value = self.initial_value(declarator.field("value")?, &ty).id;
            let name = declarator.field("name")?;
            let target = self.add(Kind::Name(self.text(name).into()), name.span());
            writes.push(self.add(Kind::Assign { target, operator: None, value }, declarator.span()));
        }
        let statement = self.plain_statement(Kind::Block(writes), self.span_after_annotations(field.declaration));
        let dimensions = first.field("dimensions").map(|it| self.erased(it)).unwrap_or_default();
        let block = (field.declaration.kind() == "field_declaration")
            .then(|| InitialiserBlock { at: field.declaration.span().start, is_static: field.is_static });
        self.initialiser_site(first.field("value")?, self.erased(declared) + &dimensions, block, statement);
        Some(statement)
    }

    pub(super) fn initialiser_site(
        &mut self,
        value: Node,
        declared_type: String,
        block: Option<InitialiserBlock>,
        statement: ExprId,
    ) {
        let is_bare_array = value.kind() == "array_initializer";
        self.site(Site::Initialiser {
            span: value.span(),
            point: Point::Before(statement),
            declared_type,
            is_bare_array,
            block,
        });
    }

    fn parameters(&mut self, list: Node) {
        for parameter in if list.kind() == "identifier" { vec![list] } else { list.parts() } {
            let ty = self.type_of(parameter.field("type"));
            match (parameter.kind(), parameter.part("variable_declarator")) {
                ("receiver_parameter", _) => continue,
                (_, Some(declarator)) => self.declare(declarator, Type::List(Box::new(ty)), true),
                (_, None) => self.declare(parameter, ty, true),
            };
        }
    }

    fn function_body(&mut self, body: Node<'t>) -> ExprId {
        let parts = body.parts();
        let (mut statements, entry, rest) = match parts.split_first() {
            Some((&call, rest)) if call.kind() == "explicit_constructor_invocation" => {
                self.place.stateless = true;
                let invocation = self.constructor_call(call);
                self.place.stateless = false;
                let statement = self.add(Kind::Statement { body: invocation, followable: false }, call.span());
                let reason = "the arguments of `this(…)` and `super(…)` can keep no state";
                let stateless = self.add(Kind::WithoutRegisters { body: statement, reason }, call.span());
                (vec![stateless], Site::LeadingCall { span: call.span(), statement }, rest)
            }
            _ => (Vec::new(), Site::Entry(body.span().start + 1), &parts[..]),
        };
        statements.extend(self.statements(rest));
        self.site(entry);
        self.add(Kind::Block(statements), body.span())
    }

    pub(super) fn lambda(&mut self, node: Node<'t>) -> Value {
        let head = node.field("parameters").unwrap_or(node);
        let body = node.field("body").unwrap_or(head);
        let function = Function::new("<lambda>", &self.place.scope, node.span(), head.span());
        let id = self.in_function(function, |this| {
            this.parameters(head);
            if body.kind() == "block" {
                return this.function_body(body);
            }
            let value = this.expression(body);
            this.keep_narrowing(body, &value, &Type::Unknown);
            let (id, value) = (value.id, Some(this.converted(&value, &Type::Unknown)));
            let statement = this.plain_statement(Kind::Jump { jump: Jump::Return, value }, body.span());
            let may_be_void = matches!(
                body.kind(),
                "method_invocation" | "object_creation_expression" | "assignment_expression" | "update_expression"
            );
            if may_be_void {
                this.function().set_replaceable(id, false);
            }
            let doubtful = this.lambdas.binary_search(&node.span().start).ok().filter(|_| may_be_void);
            this.site(Site::LambdaBody { span: body.span(), statement, doubtful });
            statement
        });
        self.value(Kind::Function(id), node.span(), false, Type::Named("lambda".into()))
    }
}
