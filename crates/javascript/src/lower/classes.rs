//! Classes. Methods and static blocks are functions; the initialisers of fields belong to the code around the class.

use glasstest_model::{self as model, ClassId, ExprId, Kind, Point, Span};
use oxc_ast::ast::*;

use super::functions::{ANONYMOUS, Heading};
use super::{Lowerer, span_of};
use crate::sites::Shape;

/// A field or an `accessor`.
struct Field<'r, 'a> {
    span: Span,
    decorators: &'r [Decorator<'a>],
    key: &'r PropertyKey<'a>,
    computed: bool,
    value: Option<&'r Expression<'a>>,
}

impl Lowerer<'_> {
    pub(super) fn class(&mut self, class: &Class, name: Option<&str>) -> ExprId {
        if class.is_expression() {
            self.names.class_expressions.extend(class.id.as_ref().map(BindingIdentifier::symbol_id));
        }
        let (span, id) = (span_of(class), ClassId::new(self.module.classes.len()));
        let name = self.qualified(class.id.as_ref().map(|id| id.name.as_str()).or(name).unwrap_or(ANONYMOUS));
        self.module.classes.push(model::Class { name: name.clone(), span });
        let mut parts = self.decorators(&class.decorators);
        parts.extend(class.heritage.as_ref().map(|heritage| self.converted(&heritage.expression)));
        self.within(
            |context| context.scope = name,
            |this| class.body.body.iter().for_each(|element| this.class_element(element, class, id, &mut parts)),
        );
        self.opaque(parts, span)
    }

    fn class_element(&mut self, element: &ClassElement, class: &Class, id: ClassId, parts: &mut Vec<ExprId>) {
        let span = span_of(element);
        match element {
            ClassElement::MethodDefinition(method) if method.value.body.is_some() => {
                parts.extend(self.decorators(&method.decorators));
                parts.extend(method.value.params.items.iter().flat_map(|it| self.decorators(&it.decorators)));
                parts.extend(self.computed_key(&method.key, method.computed));
                let name = self.key_name(&method.key, method.computed);
                let heading = Heading { name: &name, span, head: span_of(&method.key) };
                let function =
                    self.method(&method.value, heading, method.kind.is_constructor() && class.heritage.is_some());
                parts.push(self.member_of(id, function));
            }
            ClassElement::PropertyDefinition(it) => {
                let value = it.value.as_ref();
                self.field(
                    Field { span, decorators: &it.decorators, key: &it.key, computed: it.computed, value },
                    id,
                    parts,
                );
            }
            ClassElement::AccessorProperty(it) => {
                let value = it.value.as_ref();
                self.field(
                    Field { span, decorators: &it.decorators, key: &it.key, computed: it.computed, value },
                    id,
                    parts,
                );
            }
            ClassElement::StaticBlock(block) => {
                let heading =
                    Heading { name: "<static>", span, head: Span::new(span.start, span.start + "static".len() as u32) };
                let start = self.after_token(span.start, '{');
                parts.push(
                    self.closure(block.scope_id(), heading, |this| vec![this.function_block(start, &[], &block.body)]),
                );
            }
            ClassElement::MethodDefinition(_) | ClassElement::TSIndexSignature(_) => {}
        }
    }

    /// A field that holds a function is a method by another spelling, and no statement.
    fn field(&mut self, field: Field, class: ClassId, parts: &mut Vec<ExprId>) {
        parts.extend(self.decorators(field.decorators));
        parts.extend(self.computed_key(field.key, field.computed));
        let Some(value) = field.value else { return };
        let name = self.key_name(field.key, field.computed);
        parts.push(self.apart("it is in a field's initialiser", |this| {
            (this.context.deferred, this.context.this_may_throw) = (true, false);
            let body = this.named(value, Some(&name));
            let inner = value.get_inner_expression();
            if inner.is_function() || inner.is_anonymous_function_definition() {
                return this.member_of(class, body);
            }
            let span = Span::new(span_of(field.key).start, field.span.end);
            let statement = this.add(Kind::Statement { body, followable: false }, span);
            this.site(Shape::Prefix { span: span_of(value), point: Point::Before(statement) });
            statement
        }));
        self.terminate(field.span);
    }

    /// If `expr` is a function, makes it a member of the class.
    fn member_of(&mut self, class: ClassId, expr: ExprId) -> ExprId {
        if let Kind::Function(function) = self.function()[expr].kind {
            self.module.functions[function.index()].class = Some(class);
        }
        expr
    }

    /// Compilers differ in when they evaluate decorators.
    fn decorators(&mut self, decorators: &[Decorator]) -> Vec<ExprId> {
        decorators.iter().map(|it| self.apart("it is in a decorator", |this| this.expression(&it.expression))).collect()
    }
}
