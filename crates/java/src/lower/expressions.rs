//! Expressions, apart from those that decide.

use glasstest_model::{BinaryOperator, Detail, ExprId, Kind, Literal, Owner, Span, Type, UnaryOperator};
use tree_sitter::Node;

use super::literals::literal;
use super::types::{INT, is_primitive, is_reference, promoted};
use super::{Lowerer, Value};
use crate::sites::Site;
use crate::syntax::Syntax;

fn binary_operator(text: &str) -> BinaryOperator {
    use BinaryOperator::*;
    match text {
        "+" => Add,
        "-" => Subtract,
        "*" => Multiply,
        "/" => Divide,
        "%" => Remainder,
        "<<" => ShiftLeft,
        ">>" => ShiftRight,
        ">>>" => ShiftRightUnsigned,
        "&" => BitAnd,
        "|" => BitOr,
        "^" => BitXor,
        "==" => Equal,
        "!=" => NotEqual,
        "<" => Less,
        "<=" => LessOrEqual,
        ">" => Greater,
        ">=" => GreaterOrEqual,
        _ => Other,
    }
}

impl<'t> Lowerer<'t> {
    pub(super) fn expression(&mut self, node: Node<'t>) -> Value {
        match node.without_parentheses() {
            node if matches!(node.kind(), "lambda_expression" | "method_reference" | "switch_expression") => {
                self.bare(node)
            }
            node => self.replaceable(|this| this.bare(node), |it| it.id),
        }
    }

    fn bare(&mut self, node: Node<'t>) -> Value {
        let (kind, span) = (node.kind(), node.span());
        if let Some((literal, ty)) = literal(kind, self.text(node)) {
            return self.value(Kind::Literal(literal), span, false, ty);
        }
        match kind {
            "identifier" => self.name(node),
            "this" | "super" => self.value(Kind::Name(kind.into()), span, false, Type::Named("this".into())),
            "binary_expression" | "unary_expression" if matches!(self.text_of(node, "operator"), "&&" | "||" | "!") => {
                self.logic_as_value(node)
            }
            "instanceof_expression" => self.logic_as_value(node),
            "ternary_expression" => self.ternary(node),
            "switch_expression" => Value { id: self.switch(node, true), ty: Type::Unknown },
            "lambda_expression" => self.lambda(node),
            "binary_expression" => self.binary(node),
            "unary_expression" => self.unary(node),
            "assignment_expression" | "update_expression" => self.assignment(node),
            "cast_expression" => {
                let (value, to) = (self.operand(node, "value"), self.type_of(node.field("type")));
                let is_safe = is_primitive(&value.ty) || value.ty == Type::Nothing && is_reference(&to);
                self.value(Kind::Cast { value: value.id, to: to.clone() }, span, !is_safe, to)
            }
            "field_access" => self.field_access(node),
            "array_access" => {
                let (array, index) = (self.operand(node, "array"), self.operand(node, "index").id);
                let ty = if let Type::List(element) = array.ty { *element } else { Type::Unknown };
                self.value(Kind::Index { object: array.id, index }, span, true, ty)
            }
            "method_invocation" => {
                let name = node.field("name").unwrap_or(node);
                let callee = self.callee(node.field("object"), self.text(name), name.span());
                self.call(callee, node, Type::Unknown)
            }
            "object_creation_expression" => self.creation(node),
            "array_creation_expression" => self.array(node),
            "method_reference" => self.method_reference(node),
            _ => self.value(Kind::Name(self.text(node).into()), span, true, Type::Unknown),
        }
    }

    /// Lowers a child that the grammar requires.
    pub(super) fn operand(&mut self, node: Node<'t>, field: &str) -> Value {
        self.required(node.field(field), node)
    }

    pub(super) fn required(&mut self, child: Option<Node<'t>>, parent: Node) -> Value {
        match child {
            Some(child) => self.expression(child),
            None => self.value(Kind::Opaque(Vec::new()), parent.span(), true, Type::Unknown),
        }
    }

    /// The value that a variable of type `ty` is declared with.
    pub(super) fn initial_value(&mut self, node: Node<'t>, ty: &Type) -> Value {
        if node.kind() != "array_initializer" {
            let value = self.expression(node);
            self.keep_narrowing(node, &value, ty);
            if is_primitive(ty) {
                self.unboxed(&value);
            }
            return value;
        }
        let element = if let Type::List(element) = ty { element } else { &INT };
        let items = node.parts().into_iter().map(|item| self.initial_value(item, element).id).collect();
        self.value(Kind::List(items), node.span(), false, ty.clone())
    }

    fn array(&mut self, node: Node<'t>) -> Value {
        let ty = self.with_dimensions(self.type_of(node.field("type")), node);
        if let Some(items) = node.field("value") {
            return self.initial_value(items, &ty);
        }
        let sizes = node.parts().into_iter().filter(|it| it.kind() == "dimensions_expr");
        let sizes: Vec<_> = sizes.map(|size| self.required(size.parts().pop(), size).id).collect();
        let detail = (sizes.len() == 1).then_some(Detail::Blank);
        let array = self.value(Kind::Opaque(sizes), node.span(), true, ty);
        self.function().explain(array.id, detail);
        array
    }

    fn unary(&mut self, node: Node<'t>) -> Value {
        let operator = match self.text_of(node, "operator") {
            "-" => UnaryOperator::Negate,
            "+" => UnaryOperator::Plus,
            _ => UnaryOperator::Complement,
        };
        let Value { id: operand, ty } = self.operand(node, "operand");
        self.value(Kind::Unary { operator, operand }, node.span(), !is_primitive(&ty), promoted(&ty, &INT))
    }

    fn binary(&mut self, node: Node<'t>) -> Value {
        let (left, right) = (self.operand(node, "left"), self.operand(node, "right"));
        let references =
            [&left.ty, &right.ty].into_iter().all(is_reference) || [&left.ty, &right.ty].contains(&&Type::Nothing);
        let operator = match binary_operator(self.text_of(node, "operator")) {
            BinaryOperator::Equal if references => BinaryOperator::Identical,
            BinaryOperator::NotEqual if references => BinaryOperator::NotIdentical,
            operator => operator,
        };
        let (may_throw, ty) = self.operation(operator, &left.ty, &right);
        // The left operand is unboxed before the right one is evaluated.
        if may_throw && left.ty != Type::Text {
            self.unboxed(&left);
        }
        let value = self.value(Kind::Binary { operator, left: left.id, right: right.id }, node.span(), may_throw, ty);
        self.function().fixed_operators.extend((value.ty == Type::Text).then_some(value.id));
        match node.field("operator").filter(|_| operator.is_ordering()) {
            Some(_) if [left.ty, right.ty].iter().any(|it| matches!(it, Type::Float { .. })) => {
                self.function().without_edges.push(value.id);
            }
            Some(token) => self.site(Site::Ordering { span: node.span(), id: value.id, operator: token.span() }),
            None => {}
        }
        value
    }

    /// Whether an operation may throw, and the type of its result.
    fn operation(&mut self, operator: BinaryOperator, left: &Type, right: &Value) -> (bool, Type) {
        use BinaryOperator::*;
        let (types, ty) = ([left, &right.ty], promoted(left, &right.ty));
        let unboxes = !types.into_iter().all(is_primitive);
        match operator {
            Identical | NotIdentical => (false, Type::Bool),
            _ if operator.is_comparison() => (unboxes, Type::Bool),
            Add if types.contains(&&Type::Text) => {
                (!types.iter().all(|it| is_primitive(it) || **it == Type::Text), Type::Text)
            }
            Divide | Remainder if matches!(ty, Type::Integer { .. }) => {
                (!matches!(self.function()[right.id].kind, Kind::Literal(Literal::Integer(1..))), ty)
            }
            ShiftLeft | ShiftRight | ShiftRightUnsigned => (unboxes, promoted(left, &INT)),
            _ => (unboxes, ty),
        }
    }

    fn assignment(&mut self, node: Node<'t>) -> Value {
        let span = node.span();
        let place = node.field("left").or_else(|| node.parts().pop()).unwrap_or(node).without_parentheses();
        let counts = |this: &Self| (this.place.decisions, this.place.writes);
        let (variable, at_start) = (self.own_variable(place), counts(self));
        let target = match variable.clone() {
            Some((variable, ty)) => self.value(Kind::Bind(variable), place.span(), false, ty),
            None => self.expression(place),
        };
        let after_target = counts(self);
        let (operator, value) = match node.field("right") {
            Some(right) => {
                let operator = self.text_of(node, "operator").strip_suffix('=').filter(|it| !it.is_empty());
                let value = self.expression(right);
                self.keep_narrowing(right, &value, &if operator.is_some() { INT } else { target.ty.clone() });
                (operator.map(binary_operator), value)
            }
            None => {
                let operator = if node.part("++").is_some() { BinaryOperator::Add } else { BinaryOperator::Subtract };
                (Some(operator), self.value(Kind::Literal(Literal::Integer(1)), Span::at(span.end), false, INT))
            }
        };
        let may_throw = match operator {
            Some(operator) => self.operation(operator, &target.ty, &value).0,
            None => !is_primitive(&value.ty) && !is_reference(&target.ty),
        };
        if may_throw && operator.is_some() && after_target != counts(self) {
            self.function().mark_throwing(value.id);
        }

        // The model evaluates a plain assignment's value first. Java starts with the parts of its target.
        let is_simple = |part: &Node| {
            part.kind() == "this"
                || self.own_variable(*part).is_some()
                || part.child_count() == 0 && place.kind() == "field_access" && Some(*part) == place.field("field")
        };
        let order_shows = after_target != at_start
            || after_target.1 != self.place.writes
            || after_target.0 != self.place.decisions && !place.parts().iter().all(is_simple);
        self.place.writes += usize::from(variable.is_some());
        if operator.is_none() && place.kind() != "identifier" && order_shows {
            return self.value(Kind::Opaque(vec![target.id, value.id]), span, true, target.ty);
        }
        let is_postfix = node.kind() == "update_expression" && node.child(0).is_some_and(|it| it.is_named());
        let is_fixed = operator.is_some() && target.ty == Type::Text;
        let is_required = operator.is_none() && self.may_be_final_field(place);
        let made =
            self.value(Kind::Assign { target: target.id, operator, value: value.id }, span, may_throw, target.ty);
        self.function().explain(made.id, is_postfix.then_some(Detail::Postfix));
        self.function().fixed_operators.extend(is_fixed.then_some(made.id));
        self.function().required_assignments.extend(is_required.then_some(made.id));
        made
    }

    /// Such a field must be assigned exactly once.
    fn may_be_final_field(&mut self, place: Node) -> bool {
        let (name, class) = (self.text(place.field("field").unwrap_or(place)), self.function().class);
        let is_in_static = self.function().name == "<static>";
        let mut fields =
            self.module.links.declarations.iter().rev().filter(|it| it.class == class && &*it.name == name);
        self.own_variable(place).is_none()
            && fields.any(|it| is_in_static || matches!(it.owner, Owner::Instance { must_be_set: true }))
    }

    fn field_access(&mut self, node: Node<'t>) -> Value {
        let (object, name) = (self.operand(node, "object"), self.text_of(node, "field"));
        let own =
            self.own_field(name).filter(|_| self.text_of(node, "object") == "this" && node.part("super").is_none());
        let length = (name == "length" && matches!(object.ty, Type::List(_))).then_some(INT);
        let (may_throw, ty) = (own.is_none(), own.or(length).unwrap_or_default());
        self.value(Kind::Member { object: object.id, name: name.into() }, node.span(), may_throw, ty)
    }

    /// Names what is called. If that fails, it is the call that throws.
    fn callee(&mut self, object: Option<Node<'t>>, name: &str, span: Span) -> ExprId {
        let (kind, span) = match object {
            Some(object) => {
                (Kind::Member { object: self.expression(object).id, name: name.into() }, object.span().cover(span))
            }
            None => (Kind::Name(name.into()), span),
        };
        self.function().add_throwing(kind, span, false)
    }

    /// Lowers the arguments that `node` holds. Any of them may be unboxed before the next is evaluated.
    pub(super) fn call(&mut self, callee: ExprId, node: Node<'t>, ty: Type) -> Value {
        let arguments = node.field("arguments").map(|it| it.parts()).unwrap_or_default();
        let arguments = arguments.into_iter().map(|argument| {
            let value = self.expression(argument);
            self.converted(&value, &Type::Unknown)
        });
        let arguments = arguments.collect();
        self.value(Kind::Call { callee, arguments }, node.span(), true, ty)
    }

    /// The class is initialised, which may fail, before the arguments are evaluated.
    fn creation(&mut self, node: Node<'t>) -> Value {
        let class = node.field("type").unwrap_or(node);
        let outer = node.child(0).filter(|it| it.kind() != "new");
        let callee = self.callee(outer, &self.erased(class), class.span());
        self.function().mark_throwing(callee);
        let made = self.call(callee, node, self.type_of(Some(class)));
        self.function().explain(made.id, Detail::Irregular);
        if let Some(body) = node.part("class_body") {
            self.class_body(&format!("<{}>", self.erased(class)), body, body);
        }
        made
    }

    pub(super) fn constructor_call(&mut self, node: Node<'t>) -> ExprId {
        let keyword = node.field("constructor").unwrap_or(node);
        let callee = self.callee(node.field("object"), self.text(keyword), keyword.span());
        self.function().mark_throwing(callee);
        self.call(callee, node, Type::Nothing).id
    }

    fn method_reference(&mut self, node: Node<'t>) -> Value {
        let tokens = node.tokens();
        let object = self.required(tokens.first().copied(), node).id;
        let name = tokens.last().map_or("", |it| self.text(*it)).into();
        self.value(Kind::Member { object, name }, node.span(), true, Type::Named("lambda".into()))
    }
}
