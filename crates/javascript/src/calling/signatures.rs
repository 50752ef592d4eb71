//! How a file's functions are called and exported, and what their types and defaults allow.

use glasstest_model::{Domain, FunctionId, Module, Signature, Source, Value};
use oxc_allocator::Allocator;
use oxc_ast::ast::*;
use oxc_span::GetSpan;
use rustc_hash::FxHashMap;

use crate::parse;

/// How far records may nest.
const DEEPEST: u32 = 4;
/// What a file exports as a whole: its `export default` or its `module.exports`.
pub const DEFAULT: &str = "default";

struct File<'f, 'a> {
    text: &'f str,
    module: &'f Module,
    declarations: Vec<&'f Declaration<'a>>,
    /// By the name that they have in the file.
    exports: FxHashMap<String, String>,
    found: Vec<Signature>,
}

pub fn of(source: &Source, module: &Module) -> Vec<Signature> {
    let allocator = Allocator::default();
    let Ok(program) = parse::parse(&allocator, source) else { return Vec::new() };
    let mut file =
        File { text: &source.text, module, declarations: Vec::new(), exports: FxHashMap::default(), found: Vec::new() };
    for statement in &program.body {
        match statement {
            Statement::ExportDeclaration(it) => file.declarations.push(&it.declaration),
            other => file.declarations.extend(other.as_declaration()),
        }
    }
    program.body.iter().for_each(|it| file.statement(it));
    for signature in &mut file.found {
        let name = if signature.owner.is_empty() { &signature.name } else { &signature.owner };
        // `exports.name = function` has no name but that.
        let assigned = match signature.qualified_name().trim_start_matches("module.") {
            "exports" => Some(DEFAULT.to_string()),
            other => other.strip_prefix("exports.").map(String::from),
        };
        signature.exported_as = assigned.or(file.exports.get(name).cloned());
        signature.is_private = signature.exported_as.is_none();
    }
    file.found
}

impl<'a> File<'_, 'a> {
    fn statement(&mut self, statement: &Statement<'a>) {
        match statement {
            Statement::ExportDeclaration(it) => {
                let known = self.found.len();
                self.declaration(&it.declaration);
                let names = self.found[known..].iter().map(|it| if it.owner.is_empty() { &it.name } else { &it.owner });
                self.exports.extend(names.map(|it| (it.clone(), it.clone())));
            }
            Statement::ExportNamedDeclaration(it) => {
                self.exports.extend(it.specifiers.iter().map(|it| (it.local.name().into(), it.exported.name().into())));
            }
            Statement::ExportDefaultDeclaration(it) => match &it.declaration {
                ExportDefaultDeclarationKind::FunctionDeclaration(it) if let Some(name) = &it.id => {
                    self.function(it, "", &name.name, None);
                    self.exports.insert(name.name.to_string(), DEFAULT.into());
                }
                ExportDefaultDeclarationKind::ClassDeclaration(it) if let Some(name) = &it.id => {
                    self.class(it);
                    self.exports.insert(name.name.to_string(), DEFAULT.into());
                }
                other => other.as_expression().into_iter().for_each(|it| self.export(it, "module", "exports")),
            },
            Statement::ExpressionStatement(it) if let Expression::AssignmentExpression(it) = &it.expression => {
                if let Some((owner @ ("exports" | "module.exports"), name) | (owner @ "module", name @ "exports")) =
                    it.left.span().source_text(self.text).rsplit_once('.')
                {
                    self.export(&it.right, owner, name);
                }
            }
            other => other.as_declaration().into_iter().for_each(|it| self.declaration(it)),
        }
    }

    /// Notes `owner.name = value`.
    fn export(&mut self, value: &Expression<'a>, owner: &str, name: &str) {
        match value {
            Expression::Identifier(it) => {
                self.exports.insert(it.name.to_string(), if owner == "module" { DEFAULT } else { name }.into());
            }
            Expression::ObjectExpression(object) if owner == "module" => {
                for property in object.properties.iter().filter_map(ObjectPropertyKind::as_property) {
                    if let Some(name) = property.key.static_name().filter(|_| property.kind == PropertyKind::Init) {
                        self.export(&property.value, "module.exports", &name);
                    }
                }
            }
            _ if self.text.contains("exports") => self.value(value, owner, name),
            _ => {}
        }
    }

    fn declaration(&mut self, declaration: &Declaration<'a>) {
        match declaration {
            Declaration::FunctionDeclaration(it) if let Some(name) = &it.id => self.function(it, "", &name.name, None),
            Declaration::ClassDeclaration(it) => self.class(it),
            Declaration::VariableDeclaration(it) => {
                for declarator in &it.declarations {
                    if let (Some(name), Some(value)) = (declarator.id.get_binding_identifier(), &declarator.init) {
                        self.value(value, "", &name.name);
                    }
                }
            }
            _ => {}
        }
    }

    fn value(&mut self, value: &Expression<'a>, owner: &str, name: &str) {
        match value.get_inner_expression() {
            Expression::FunctionExpression(it) => self.function(it, owner, name, None),
            Expression::ArrowFunctionExpression(it) => self.add(it.span, &it.params, it.r#async, [owner, name], None),
            _ => {}
        }
    }

    fn class(&mut self, class: &Class<'a>) {
        let Some(owner) = &class.id else { return };
        for member in &class.body.body {
            if let ClassElement::MethodDefinition(it) = member
                && it.kind == MethodDefinitionKind::Method
                && it.accessibility.is_none_or(|it| it == TSAccessibility::Public)
                && let PropertyKey::StaticIdentifier(key) = &it.key
            {
                self.function(&it.value, &owner.name, &key.name, (!it.r#static).then_some(class));
            }
        }
    }

    fn function(&mut self, function: &Function<'a>, owner: &str, name: &str, receiver: Option<&Class<'a>>) {
        if function.body.is_some() {
            self.add(function.span, &function.params, function.r#async || function.generator, [owner, name], receiver);
        }
    }

    fn add(
        &mut self,
        span: oxc_span::Span,
        parameters: &FormalParameters<'a>,
        suspends: bool,
        [owner, name]: [&str; 2],
        receiver: Option<&Class<'a>>,
    ) {
        let same =
            self.module.functions.iter().enumerate().filter(|it| it.1.span.end == span.end && it.1.parent.is_some());
        let Some((at, function)) = same.min_by_key(|it| it.1.span.start) else { return };
        let mut signature = Signature::of(FunctionId::new(at), function);
        (signature.owner, signature.name) = (owner.into(), name.into());
        signature.is_plain = !suspends && parameters.rest.is_none() && receiver.is_none();
        if suspends {
            signature.refuse("it is asynchronous or a generator");
        }
        if let Some(class) = receiver {
            signature.has_receiver = true;
            signature.add(function, "subject", owner, self.instance(class, DEEPEST));
        }
        for (position, parameter) in parameters.items.iter().enumerate() {
            let named = parameter.pattern.get_binding_identifier().map(|it| it.name.to_string());
            signature.is_plain &= named.is_some() && parameter.initializer.is_none();
            let spelling =
                parameter.type_annotation.as_ref().map_or("", |it| it.type_annotation.span().source_text(self.text));
            let name = named.unwrap_or_else(|| format!("argument{}", position + 1));
            signature.add(function, &name, spelling, self.parameter(parameter, DEEPEST));
        }
        self.found.push(signature);
    }

    fn parameter(&self, parameter: &FormalParameter<'a>, depth: u32) -> Option<Domain> {
        let declared = match (&parameter.type_annotation, parameter.initializer.as_deref(), &parameter.pattern) {
            (Some(annotation), ..) => self.domain(&annotation.type_annotation, depth),
            (_, Some(Expression::BooleanLiteral(_)), _) => Some(Domain::Bool),
            (_, Some(Expression::StringLiteral(_)), _) => Some(Domain::Text),
            (_, _, BindingPattern::ObjectPattern(object)) => {
                let field = |it: &BindingProperty| Some((it.key.static_name()?.into(), Domain::Unknown));
                object.properties.iter().map(field).collect::<Option<_>>().map(|it| Domain::Record(String::new(), it))
            }
            (_, _, BindingPattern::ArrayPattern(array)) => {
                Some(Domain::List { item: Box::new(Domain::Unknown), length: Some(array.elements.len()) })
            }
            _ => Some(Domain::Unknown),
        };
        if parameter.optional || parameter.initializer.is_some() { Some(or_undefined(declared)) } else { declared }
    }

    fn instance(&self, class: &Class<'a>, depth: u32) -> Option<Domain> {
        let constructor = class.body.body.iter().find_map(|member| match member {
            ClassElement::MethodDefinition(it) if it.kind == MethodDefinitionKind::Constructor => {
                Some(&it.value.params)
            }
            _ => None,
        });
        let field = |it: &FormalParameter<'a>| {
            let name = it.pattern.get_binding_identifier().map_or("options", |it| it.name.as_str());
            Some((name.to_string(), self.parameter(it, depth)?))
        };
        let fields = constructor.iter().flat_map(|it| &it.items).map(field).collect::<Option<_>>()?;
        Some(Domain::Record(class.id.as_ref()?.name.to_string(), fields))
    }

    fn domain(&self, written: &TSType<'a>, depth: u32) -> Option<Domain> {
        let depth = depth.checked_sub(1)?;
        Some(match written {
            TSType::TSAnyKeyword(_) | TSType::TSUnknownKeyword(_) => Domain::Unknown,
            TSType::TSBooleanKeyword(_) => Domain::Bool,
            TSType::TSNumberKeyword(_) => Domain::Float { bits: 64 },
            TSType::TSStringKeyword(_) => Domain::Text,
            TSType::TSNullKeyword(_) => Domain::Exactly(Value::Null),
            TSType::TSUndefinedKeyword(_) => or_undefined(None),
            TSType::TSArrayType(it) => Domain::list(self.domain(&it.element_type, depth)?),
            TSType::TSParenthesizedType(it) => self.domain(&it.type_annotation, depth + 1)?,
            TSType::TSTypeOperatorType(it) if it.operator == TSTypeOperatorOperator::Readonly => {
                self.domain(&it.type_annotation, depth + 1)?
            }
            TSType::TSUnionType(it) => {
                let known: Vec<_> = it.types.iter().filter_map(|it| self.domain(it, depth + 1)).collect();
                (!known.is_empty()).then_some(Domain::Either(known))?
            }
            TSType::TSLiteralType(it) => Domain::Exactly(match &it.literal {
                TSLiteral::BooleanLiteral(it) => Value::Bool(it.value),
                TSLiteral::NumericLiteral(it) => Value::Float(it.value),
                TSLiteral::StringLiteral(it) => Value::Text(it.value.to_string()),
                _ => return None,
            }),
            TSType::TSTypeLiteral(it) => self.object(&it.members, depth)?,
            TSType::TSTypeReference(it) => match (it.type_name.span().source_text(self.text), &it.type_arguments) {
                ("Array" | "ReadonlyArray", Some(item)) => Domain::list(self.domain(item.params.first()?, depth)?),
                (name, _) => self.declarations.iter().find_map(|declaration| match declaration {
                    Declaration::TSTypeAliasDeclaration(it) if it.id.name == name => {
                        self.domain(&it.type_annotation, depth)
                    }
                    Declaration::TSInterfaceDeclaration(it) if it.id.name == name && it.extends.is_empty() => {
                        self.object(&it.body.body, depth)
                    }
                    _ => None,
                })?,
            },
            _ => return None,
        })
    }

    fn object(&self, members: &[TSSignature<'a>], depth: u32) -> Option<Domain> {
        let field = |member: &TSSignature<'a>| {
            let TSSignature::TSPropertySignature(it) = member else { return None };
            let declared = self.domain(&it.type_annotation.as_ref()?.type_annotation, depth);
            Some((it.key.static_name()?.into(), if it.optional { or_undefined(declared) } else { declared? }))
        };
        Some(Domain::Record(String::new(), members.iter().map(field).collect::<Option<_>>()?))
    }
}

fn or_undefined(domain: Option<Domain>) -> Domain {
    let undefined = Domain::Exactly(Value::Tagged("undefined".into(), Vec::new()));
    Domain::Either(domain.into_iter().chain([undefined]).collect())
}
