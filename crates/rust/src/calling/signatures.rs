//! How a file's functions are called.

use glasstest_model::{FunctionId, Module, Signature, Source};
use ra_ap_syntax::ast::{self, AstNode, HasModuleItem, HasName, HasVisibility};

use super::forms::{Declarations, is_generic};
use crate::syntax;

pub fn of(source: &Source, module: &Module) -> Vec<Signature> {
    let Ok(file) = Declarations::of(source) else { return Vec::new() };
    let free = file.0.items().filter_map(|it| ast::Fn::cast(it.syntax().clone())).map(|it| (String::new(), it));
    let associated = file.implementations().flat_map(|(owner, all)| all.into_iter().map(move |it| (owner.clone(), it)));
    free.chain(associated).filter_map(|(owner, item)| signature(&file, module, owner, &item)).collect()
}

fn signature(file: &Declarations, module: &Module, owner: String, item: &ast::Fn) -> Option<Signature> {
    let head = syntax::span_of(item.name()?.syntax().text_range());
    let at = module.functions.iter().position(|it| it.head == head)?;
    let (function, list) = (&module.functions[at], item.param_list()?);
    let mut signature = Signature { owner, ..Signature::of(FunctionId::new(at), function) };
    signature.is_private = item.visibility().is_none_or(|it| it.to_string() != "pub");
    signature.is_plain = item.async_token().is_none() && !is_generic(item) && list.self_param().is_none();
    if item.async_token().is_some() || item.unsafe_token().is_some() {
        signature.refuse("it is asynchronous or unsafe");
    } else if function.name == "main" && signature.owner.is_empty() {
        signature.refuse("it starts a program");
    }
    let mut parameters = Vec::new();
    if let Some(receiver) = list.self_param() {
        let borrow = match receiver.kind() {
            ast::SelfParamKind::Owned => "",
            ast::SelfParamKind::Ref => "&",
            ast::SelfParamKind::MutRef => "&mut ",
        };
        signature.has_receiver = true;
        parameters.push(("self".to_string(), receiver.ty().map_or(format!("{borrow}Self"), |it| it.to_string())));
    }
    for (position, parameter) in list.params().enumerate() {
        let named = if let Some(ast::Pat::IdentPat(it)) = parameter.pat() { it.name() } else { None };
        signature.is_plain &= named.is_some();
        parameters.push((
            named.map_or(format!("argument{}", position + 1), |it| it.to_string()),
            parameter.ty()?.to_string(),
        ));
    }
    for (name, spelling) in parameters {
        let spelling = spelling.replace("Self", &signature.owner);
        let parameter = signature.add(function, &name, &spelling, file.form(&spelling).ok().map(|it| it.domain()));
        if name == "self" {
            parameter.name = "subject".into();
        }
    }
    if is_generic(item) {
        signature.refuse("it is generic");
    }
    Some(signature)
}

/// The path that a call names it by.
pub fn callee(signature: &Signature) -> String {
    signature.qualified_name().replace('.', "::")
}
