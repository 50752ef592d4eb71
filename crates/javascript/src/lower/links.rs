//! Imports and exports.

use glasstest_model::{ALL_NAMES, Import, Links};
use oxc_ast::ast::*;

use super::span_of;

const DEFAULT: &str = "default";

pub fn of(program: &Program) -> Links {
    let mut links = Links::default();
    for statement in &program.body {
        let span = span_of(statement);
        let mut link = |name: &str, module: &str, member: Option<&str>| {
            if !module.is_empty() || member != Some(name) {
                links.imports.push(Import {
                    name: name.into(),
                    module: module.into(),
                    member: member.map(Into::into),
                    span,
                });
            }
        };
        match statement {
            Statement::ImportDeclaration(import) => {
                for specifier in import.specifiers.iter().flatten() {
                    let member = match specifier {
                        ImportDeclarationSpecifier::ImportSpecifier(it) => Some(it.imported.name().as_str()),
                        ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => Some(DEFAULT),
                        ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => None,
                    };
                    link(&specifier.local().name, &import.source.value, member);
                }
            }
            Statement::ExportNamedDeclaration(export) => {
                export.specifiers.iter().for_each(|it| link(&it.exported.name(), "", Some(&it.local.name())));
            }
            Statement::ExportFromDeclaration(export) => {
                let module = export.source.value.as_str();
                export.specifiers.iter().for_each(|it| link(&it.exported.name(), module, Some(&it.local.name())));
            }
            Statement::ExportAllDeclaration(export) => {
                link(export.exported.as_ref().map_or(ALL_NAMES, |it| it.name().as_str()), &export.source.value, None);
            }
            Statement::ExportDefaultDeclaration(export) => {
                let named = match &export.declaration {
                    ExportDefaultDeclarationKind::FunctionDeclaration(it) => it.id.as_ref(),
                    ExportDefaultDeclarationKind::ClassDeclaration(it) => it.id.as_ref(),
                    _ => None,
                };
                match named {
                    Some(id) => link(DEFAULT, "", Some(&id.name)),
                    None => links.exported_values.push((span, DEFAULT.into())),
                }
            }
            _ => {}
        }
    }
    links
}
