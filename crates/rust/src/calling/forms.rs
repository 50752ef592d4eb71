//! The types that arguments can have: which values they take, and how those are spelled.

use anyhow::{Context, Result, anyhow};
use glasstest_model::{Domain, Source, Type, Value, listed, quoted};
use ra_ap_syntax::SourceFile;
use ra_ap_syntax::ast::{self, AstNode, HasGenericArgs, HasGenericParams, HasModuleItem, HasName};

use crate::lower::types;
use crate::syntax;

/// How far types may nest.
const DEEPEST: u32 = 6;

#[derive(Clone)]
pub enum Form {
    /// A number, `bool` or `char`.
    Scalar(String),
    Str,
    String,
    Slice(Box<Form>),
    Vec(Box<Form>),
    Array(Box<Form>, usize),
    Option(Box<Form>),
    Tuple(Vec<Form>),
    /// With whether it is `mut`.
    Reference(Box<Form>, bool),
    /// Made by its `new`, or else from its fields.
    Struct {
        name: String,
        has_new: bool,
        fields: Vec<(String, Form)>,
    },
    Enum {
        name: String,
        members: Vec<String>,
    },
}

/// The file that declares the types.
pub struct Declarations(pub SourceFile);

impl Declarations {
    pub fn of(source: &Source) -> Result<Self> {
        syntax::parse(&source.text, None)
            .map(|it| Self(it.0))
            .map_err(|skip| anyhow!("{}: {}", source.path, skip.reason))
    }

    /// The inherent `impl`s that have no type parameters, each with the name of its type.
    pub fn implementations(&self) -> impl Iterator<Item = (String, Vec<ast::Fn>)> {
        self.0.items().filter_map(|item| {
            let ast::Item::Impl(it) = item else { return None };
            let functions = it.assoc_item_list()?.assoc_items().filter_map(|it| ast::Fn::cast(it.syntax().clone()));
            (it.trait_().is_none() && !is_generic(&it))
                .then_some((types::class_name(it.self_ty()?), functions.collect()))
        })
    }

    pub fn form(&self, spelling: &str) -> Result<Form> {
        let parsed = syntax::parse(&format!("type T = {spelling};"), None).ok();
        let written = parsed.and_then(|it| it.0.syntax().descendants().find_map(ast::Type::cast));
        self.within(written, DEEPEST, true).with_context(|| format!("`{spelling}` is not supported"))
    }

    /// Only the outermost reference can point at any type; one further in must be a `&str`.
    fn within(&self, written: Option<ast::Type>, depth: u32, is_outermost: bool) -> Option<Form> {
        let inner = |it: Option<ast::Type>| self.within(it, depth.checked_sub(1)?, false);
        Some(match written? {
            ast::Type::RefType(it) => match inner(it.ty())? {
                Form::Str if it.mut_token().is_some() => return None,
                target if is_outermost || matches!(target, Form::Str) => {
                    Form::Reference(target.into(), it.mut_token().is_some())
                }
                _ => return None,
            },
            ast::Type::SliceType(it) => Form::Slice(inner(it.ty())?.into()),
            ast::Type::ArrayType(it) => {
                let length = it.const_arg()?.syntax().to_string().parse().ok().filter(|it| *it <= 64)?;
                Form::Array(inner(it.ty())?.into(), length)
            }
            ast::Type::TupleType(it) if (1..=4).contains(&it.fields().count()) => {
                Form::Tuple(it.fields().map(|it| inner(Some(it))).collect::<Option<_>>()?)
            }
            ast::Type::PathType(it) => {
                let segment = it.path()?.as_single_segment()?;
                let argument = || inner(segment.generic_arg_list()?.syntax().descendants().find_map(ast::Type::cast));
                match segment.name_ref()?.text().to_string().as_str() {
                    "str" => Form::Str,
                    "String" => Form::String,
                    "Vec" => Form::Vec(argument()?.into()),
                    "Option" => Form::Option(argument().filter(|it| !matches!(it, Form::Option(_)))?.into()),
                    name if name == "char" || types::primitive(name).is_some() => Form::Scalar(name.into()),
                    name => self.declared(name, &inner)?,
                }
            }
            _ => return None,
        })
    }

    fn declared(&self, name: &str, inner: &dyn Fn(Option<ast::Type>) -> Option<Form>) -> Option<Form> {
        let is_it = |found: Option<ast::Name>| found.is_some_and(|it| it.text() == name);
        self.0.items().find_map(|item| match item {
            ast::Item::TypeAlias(it) if is_it(it.name()) => inner(it.ty()),
            ast::Item::Enum(it) if is_it(it.name()) => {
                let member =
                    |it: ast::Variant| it.name().filter(|_| it.field_list().is_none()).map(|it| it.to_string());
                let members: Vec<_> = it.variant_list()?.variants().map(member).collect::<Option<_>>()?;
                (!members.is_empty()).then(|| Form::Enum { name: name.into(), members })
            }
            ast::Item::Struct(it) if is_it(it.name()) && it.generic_param_list().is_none() => {
                let mut functions = self.implementations().filter(|it| it.0 == name).flat_map(|it| it.1);
                let makes_one = |it: &ast::Fn| {
                    it.ret_type().and_then(|it| it.ty()).is_some_and(|it| ["Self", name].contains(&&*it.to_string()))
                };
                let new = functions.find(|it| it.name().is_some_and(|it| it.text() == "new") && makes_one(it));
                let fields = match (&new, it.field_list()) {
                    (Some(new), _) => {
                        new.param_list()?.params().map(|it| Some((it.pat()?.to_string(), inner(it.ty())?))).collect()
                    }
                    (_, Some(ast::FieldList::RecordFieldList(list))) => {
                        list.fields().map(|it| Some((it.name()?.to_string(), inner(it.ty())?))).collect()
                    }
                    _ => None,
                };
                Some(Form::Struct { name: name.into(), has_new: new.is_some(), fields: fields? })
            }
            _ => None,
        })
    }
}

/// Lifetimes don't count.
pub fn is_generic(item: &impl HasGenericParams) -> bool {
    item.generic_param_list().is_some_and(|it| it.type_or_const_params().next().is_some())
}

pub fn text(value: &str) -> String {
    quoted(value, |it| it.escape_unicode().to_string())
}

impl Form {
    pub fn domain(&self) -> Domain {
        match self {
            Form::Scalar(name) => {
                types::primitive(name).and_then(|it| Domain::of(&it, &|_: &Type| None)).unwrap_or(Domain::Character)
            }
            Form::Str | Form::String => Domain::Text,
            Form::Slice(item) | Form::Vec(item) => Domain::list(item.domain()),
            Form::Array(item, length) => Domain::List { item: item.domain().into(), length: Some(*length) },
            Form::Option(inner) => inner.domain().or_null(),
            Form::Tuple(items) => Domain::Tuple(items.iter().map(Form::domain).collect()),
            Form::Reference(target, _) => target.domain(),
            Form::Struct { name, fields, .. } => {
                Domain::Record(name.clone(), fields.iter().map(|it| (it.0.clone(), it.1.domain())).collect())
            }
            Form::Enum { name, members } => Domain::Either(
                members.iter().map(|it| Domain::Exactly(Value::member(format!("{name}::{it}")))).collect(),
            ),
        }
    }

    /// What a variable holds in order to be passed as this, and what goes before its name.
    pub fn held(&self) -> (Form, &'static str) {
        match self {
            Form::Reference(target, is_mutable) => {
                let held = match &**target {
                    Form::Str => return (self.clone(), ""),
                    Form::Slice(item) => Form::Vec(item.clone()),
                    other => other.clone(),
                };
                (held, if *is_mutable { "&mut " } else { "&" })
            }
            _ => (self.clone(), ""),
        }
    }

    pub fn type_name(&self) -> String {
        match self {
            Form::Scalar(name) | Form::Struct { name, .. } | Form::Enum { name, .. } => name.clone(),
            Form::Str => "str".into(),
            Form::String => "String".into(),
            Form::Slice(item) | Form::Vec(item) => format!("Vec<{}>", item.type_name()),
            Form::Array(item, length) => format!("[{}; {length}]", item.type_name()),
            Form::Option(inner) => format!("Option<{}>", inner.type_name()),
            Form::Tuple(items) => format!("({},)", listed(items, Form::type_name)),
            Form::Reference(target, _) => format!("&{}", target.type_name()),
        }
    }

    /// The forms directly inside it.
    pub fn parts(&self) -> Vec<&Form> {
        match self {
            Form::Slice(it) | Form::Vec(it) | Form::Array(it, _) | Form::Option(it) | Form::Reference(it, _) => {
                vec![it]
            }
            Form::Tuple(items) => items.iter().collect(),
            Form::Struct { fields, .. } => fields.iter().map(|it| &it.1).collect(),
            _ => Vec::new(),
        }
    }

    /// A struct from its fields' expressions.
    pub fn construct(&self, values: Vec<String>) -> String {
        match self {
            Form::Struct { name, has_new: false, fields } => {
                format!(
                    "{name} {{ {} }}",
                    listed(fields.iter().zip(values), |(field, value)| format!("{}: {value}", field.0))
                )
            }
            _ => format!("{}::new({})", self.type_name(), values.join(", ")),
        }
    }

    pub fn spell(&self, value: &Value) -> String {
        let parts = || {
            value
                .parts()
                .into_iter()
                .zip(self.parts().into_iter().cycle())
                .map(|it| it.1.spell(it.0))
                .collect::<Vec<_>>()
        };
        match (self, value) {
            (_, Value::Null) => "None".into(),
            (Form::Option(inner), _) => format!("Some({})", inner.spell(value)),
            (Form::Reference(target, _), _) => format!("{}{}", self.held().1, target.spell(value)),
            (Form::String, Value::Text(value)) => format!("{}.to_string()", text(value)),
            (Form::Vec(_), _) => format!("vec![{}]", parts().join(", ")),
            (Form::Slice(_) | Form::Array(..), _) => format!("[{}]", parts().join(", ")),
            (Form::Tuple(items), _) => format!("({}{})", parts().join(", "), if items.len() == 1 { "," } else { "" }),
            (Form::Struct { .. }, _) => self.construct(parts()),
            (Form::Scalar(name), Value::Float(value)) if !value.is_finite() => {
                format!(
                    "{name}::{}",
                    value.to_string().replace("-inf", "NEG_INFINITY").replace("inf", "INFINITY").replace("NaN", "NAN")
                )
            }
            _ => literal(value),
        }
    }
}

/// A value as the harness shows it, which says enough of its type.
pub fn literal(value: &Value) -> String {
    let items = || listed(value.parts(), literal);
    match value {
        Value::Bool(value) => value.to_string(),
        Value::Integer(value) => value.to_string(),
        Value::Float(value) => format!("{value:?}").replace("inf", "1.0 / 0.0"),
        Value::Character(value) => format!("'{}'", value.escape_default()),
        Value::Text(value) => text(value),
        Value::List(_) => format!("vec![{}]", items()),
        _ if let Some(name) = value.as_member() => name.into(),
        Value::Tagged(tag, parts) => match tag.as_str() {
            "String" => items() + ".to_string()",
            "array" => format!("[{}]", items()),
            "tuple" => format!("({}{})", items(), if parts.len() == 1 { "," } else { "" }),
            _ => format!("{tag}({})", items()),
        },
        Value::Other(kind, digits) if kind == "integer" => digits.clone(),
        Value::Null | Value::Record(..) | Value::Other(..) => "None".into(),
    }
}
