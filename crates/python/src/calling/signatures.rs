//! How a file's functions are called, and what their annotations and defaults allow.

use glasstest_model::{Domain, FunctionId, Module, Signature, Source, Value};
use ruff_python_ast::{self as ast, Expr, Number, Operator, ParameterWithDefault, Stmt};
use ruff_text_size::Ranged;

/// How far records may nest.
const DEEPEST: u32 = 4;

struct File<'f> {
    text: &'f str,
    module: &'f Module,
    top: &'f [Stmt],
}

pub fn of(source: &Source, module: &Module) -> Vec<Signature> {
    let Ok(parsed) = ruff_python_parser::parse_module(&source.text) else { return Vec::new() };
    let file = File { text: &source.text, module, top: &parsed.syntax().body };
    let mut signatures = Vec::new();
    for statement in file.top {
        match statement {
            Stmt::FunctionDef(it) => signatures.extend(file.signature(it, None)),
            Stmt::ClassDef(class) => {
                let methods = class.body.iter().filter_map(Stmt::as_function_def_stmt);
                signatures.extend(methods.filter_map(|it| file.signature(it, Some(class))));
            }
            _ => {}
        }
    }
    signatures
}

fn last_name(expression: &Expr) -> &str {
    match expression {
        Expr::Name(name) => name.id.as_str(),
        Expr::Attribute(attribute) => attribute.attr.as_str(),
        Expr::Call(call) => last_name(&call.func),
        _ => "",
    }
}

fn literal(expression: &Expr) -> Option<Value> {
    Some(match expression {
        Expr::NoneLiteral(_) => Value::Null,
        Expr::BooleanLiteral(it) => Value::Bool(it.value),
        Expr::StringLiteral(it) => Value::Text(it.value.to_str().into()),
        Expr::NumberLiteral(it) => match &it.value {
            Number::Int(value) => Value::Integer(value.as_i64()?.into()),
            Number::Float(value) => Value::Float(*value),
            Number::Complex { .. } => return None,
        },
        _ => return None,
    })
}

impl File<'_> {
    fn signature(&self, definition: &ast::StmtFunctionDef, class: Option<&ast::StmtClassDef>) -> Option<Signature> {
        let at = self.module.functions.iter().position(|it| it.head.start == u32::from(definition.name.start()))?;
        let (function, parameters) = (&self.module.functions[at], &definition.parameters);
        let mut signature = Signature::of(FunctionId::new(at), function);
        let has = |name: &str| definition.decorator_list.iter().any(|it| last_name(&it.expression) == name);
        signature.is_plain = definition.decorator_list.is_empty() && !definition.is_async && class.is_none();
        signature.is_plain &= parameters.vararg.is_none() && parameters.kwarg.is_none();
        if definition.is_async {
            signature.refuse("it is asynchronous");
        } else if ["property", "cached_property", "setter", "deleter"].into_iter().any(has) {
            signature.refuse("it is a property");
        } else if class.is_some() && definition.name.starts_with("__") {
            signature.refuse("it is not called by its name");
        }
        let mut positional = parameters.posonlyargs.iter().chain(&parameters.args);
        if let Some((class, first)) =
            class.filter(|_| !has("staticmethod")).and_then(|it| Some((it, positional.next()?)))
            && !has("classmethod")
        {
            signature.has_receiver = true;
            signature.add(function, first.name(), &class.name, self.class(class, DEEPEST));
        }
        let mut has_left_out = false;
        let all = positional.map(|it| (it, false)).chain(parameters.kwonlyargs.iter().map(|it| (it, true)));
        for (parameter, is_keyword) in all {
            let domain = self.parameter(parameter, DEEPEST);
            if domain.is_none() && parameter.default.is_some() {
                (has_left_out, signature.is_plain) = (true, false);
                continue;
            }
            let spelling = parameter.annotation().map_or("", |it| &self.text[it.range()]);
            signature.add(function, parameter.name(), spelling, domain).is_keyword = is_keyword || has_left_out;
        }
        Some(signature)
    }

    fn parameter(&self, parameter: &ParameterWithDefault, depth: u32) -> Option<Domain> {
        match (parameter.annotation(), parameter.default.as_deref()) {
            (Some(annotation), Some(Expr::NoneLiteral(_))) => Some(self.domain(annotation, depth)?.or_null()),
            (Some(annotation), _) => self.domain(annotation, depth),
            (None, None) => Some(Domain::Unknown),
            (None, Some(default)) => Some(match literal(default)? {
                Value::Bool(_) => Domain::Bool,
                Value::Integer(_) => Domain::integer(None, true),
                Value::Float(_) => Domain::Float { bits: 64 },
                Value::Text(_) => Domain::Text,
                _ => Domain::Unknown.or_null(),
            }),
        }
    }

    fn domain(&self, annotation: &Expr, depth: u32) -> Option<Domain> {
        let inner = |it: &Expr| self.domain(it, depth.checked_sub(1)?);
        // Alternatives that are not supported are left out.
        let either = |all: &[&Expr]| {
            let known: Vec<_> = all.iter().filter_map(|it| self.domain(it, depth)).collect();
            known.iter().any(|it| *it != Domain::Exactly(Value::Null)).then_some(Domain::Either(known))
        };
        let (name, arguments): (&str, Vec<&Expr>) = match annotation {
            Expr::NoneLiteral(_) => return Some(Domain::Exactly(Value::Null)),
            Expr::StringLiteral(it) => {
                return inner(ruff_python_parser::parse_expression(it.value.to_str()).ok()?.expr());
            }
            Expr::BinOp(it) if it.op == Operator::BitOr => return either(&[&it.left, &it.right]),
            Expr::Subscript(it) => {
                (last_name(&it.value), it.slice.as_tuple_expr().map_or(vec![&*it.slice], |it| it.elts.iter().collect()))
            }
            other => (last_name(other), Vec::new()),
        };
        let item = |at: usize| arguments.get(at).map_or(Some(Domain::Unknown), |it| inner(it));
        let tagged = |tag, item| Domain::Tagged(tag, Box::new(item));
        Some(match name {
            "bool" => Domain::Bool,
            "int" => Domain::integer(None, true),
            "float" => Domain::Float { bits: 64 },
            "str" => Domain::Text,
            "Any" | "object" => Domain::Unknown,
            "bytes" => tagged("bytes", Domain::integer(Some(8), false)),
            "list" | "List" | "Sequence" | "MutableSequence" | "Iterable" | "Collection" => Domain::list(item(0)?),
            "set" | "Set" => tagged("set", item(0)?),
            "frozenset" | "FrozenSet" => tagged("frozenset", item(0)?),
            "dict" | "Dict" | "Mapping" | "MutableMapping" => tagged("map", Domain::Tuple(vec![item(0)?, item(1)?])),
            "tuple" | "Tuple" if arguments.last().is_none_or(|it| it.is_ellipsis_literal_expr()) => {
                tagged("tuple", item(0)?)
            }
            "tuple" | "Tuple" => Domain::Tuple((0..arguments.len()).map(item).collect::<Option<_>>()?),
            "Optional" => item(0)?.or_null(),
            "Union" => either(&arguments)?,
            "Annotated" | "Final" => item(0)?,
            "Literal" => {
                Domain::Either(arguments.iter().map(|it| literal(it).map(Domain::Exactly)).collect::<Option<_>>()?)
            }
            _ => {
                let class = self.top.iter().filter_map(Stmt::as_class_def_stmt).find(|it| it.name.as_str() == name)?;
                self.class(class, depth.checked_sub(1)?)?
            }
        })
    }

    /// An enum's members, or what its constructor takes.
    fn class(&self, class: &ast::StmtClassDef, depth: u32) -> Option<Domain> {
        let bases = || class.bases().iter().map(last_name);
        if bases().any(|it| it.ends_with("Enum")) {
            let names = class.body.iter().filter_map(|it| it.as_assign_stmt()?.targets.first()?.as_name_expr());
            let members = names.map(|it| Domain::Exactly(Value::member(format!("{}.{}", class.name, it.id))));
            return Some(members.collect::<Vec<_>>()).filter(|it| !it.is_empty()).map(Domain::Either);
        }
        let constructor = class.body.iter().filter_map(Stmt::as_function_def_stmt).find(|it| &*it.name == "__init__");
        let has_fields = class.decorator_list.iter().any(|it| last_name(&it.expression) == "dataclass")
            || bases().any(|it| it == "NamedTuple");
        // Each with its domain, and whether it has a default.
        let fields: Vec<(&str, Option<Domain>, bool)> = match constructor {
            Some(it) => (it.parameters.args.iter().skip(1).chain(&it.parameters.kwonlyargs))
                .map(|it| (it.name().as_str(), self.parameter(it, depth), it.default.is_some()))
                .collect(),
            None => (class.body.iter().filter_map(Stmt::as_ann_assign_stmt).filter(|_| has_fields))
                .map(|it| (last_name(&it.target), self.domain(&it.annotation, depth), it.value.is_some()))
                .collect(),
        };
        let given = fields.into_iter().filter(|it| it.1.is_some() || !it.2);
        Some(Domain::Record(class.name.to_string(), given.map(|it| Some((it.0.into(), it.1?))).collect::<Option<_>>()?))
    }
}
