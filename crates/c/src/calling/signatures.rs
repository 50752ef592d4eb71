//! How a file's functions are called. A pointer is a text, an array with a length beside it, or one item.

use glasstest_model::{Domain, Function, FunctionId, Kind, Module, Parameter, Signature, Source, Span, Type, Variable};

use super::records;

/// The items of an array whose length nothing gives.
const USUAL_LENGTH: usize = 16;
/// The bytes that a function may add to a text whose size it isn't told.
pub const SPARE_BYTES: usize = 256;

pub fn of(source: &Source, module: &Module) -> Vec<Signature> {
    let readable = module.functions.iter().enumerate().filter(|it| it.1.body.is_some());
    readable.map(|(at, function)| signature(module, FunctionId::new(at), function, &source.text)).collect()
}

pub fn pointee(declared: &Type) -> Option<&Type> {
    if let Type::Pointer(item) | Type::List(item) = declared { Some(item) } else { None }
}

pub fn is_byte(declared: &Type) -> bool {
    matches!(declared, Type::Integer { bits: Some(8), .. })
}

/// Whether the function may write through it.
pub fn is_writable(parameter: &Parameter) -> bool {
    pointee(&parameter.declared).is_some()
        && !parameter.spelling.split('*').next().is_some_and(|it| it.contains("const"))
}

pub fn is_text(domain: &Domain) -> bool {
    *domain == Domain::Text || matches!(domain, Domain::Either(all) if all[0] == Domain::Text)
}

/// The type of a pointer's items, as a test declares them.
pub fn item_spelling(parameter: &Parameter) -> String {
    let words = parameter.spelling.split(['*', '[']).next().unwrap_or("").split_whitespace();
    match (pointee(&parameter.declared), parameter.spelling.contains(['*', '['])) {
        _ if let Some((name, _)) = records::of(&parameter.domain) => name.into(),
        (Some(Type::Nothing), _) => "unsigned char".into(),
        (Some(item), false) => super::plain_spelling(item),
        // As the second of `int *a, *b;` in an old-style definition.
        (Some(item), true) if words.clone().next().is_none() => super::plain_spelling(item),
        _ => words.filter(|it| !["const", "register"].contains(it)).collect::<Vec<_>>().join(" "),
    }
}

pub fn number(declared: &Type) -> Option<Domain> {
    match *declared {
        Type::Bool => Some(Domain::Bool),
        Type::Integer { bits: Some(bits @ ..=64), signed } => Some(Domain::integer(Some(bits), signed)),
        Type::Float { bits: bits @ ..=64 } => Some(Domain::Float { bits }),
        _ => None,
    }
}

fn is_a_length(variable: &Variable) -> bool {
    let name = variable.name.to_lowercase();
    matches!(variable.declared_type, Type::Integer { .. })
        && (["n", "sz", "num"].contains(&&*name)
            || ["len", "size", "count", "n_", "num_"].iter().any(|it| name.contains(it)))
}

fn signature(module: &Module, id: FunctionId, function: &Function, text: &str) -> Signature {
    let mut signature = Signature::of(id, function);
    let parameters: Vec<&Variable> = function.variables.iter().filter(|it| it.is_parameter).collect();
    let head = Span::new(function.head.end, function.body.map_or(0, |it| function[it].span.start)).text(text);
    signature.is_plain = !head.contains("...");
    if function.name == "main" {
        signature.refuse("it starts a program");
    } else if !signature.is_plain || function.head.text(text) != function.name {
        signature.refuse("it takes any number of arguments, or a macro names it");
    } else if let Type::Named(name) = &function.returns {
        signature.returned_record = records::domain(module, &function.returns);
        if signature.returned_record.is_none() {
            signature.refuse(format!("the type of its result, `{name}`, is not supported"));
        }
    }
    let mut lengths = vec![None; parameters.len()];
    for (at, variable) in parameters.iter().enumerate().filter(|it| pointee(&it.1.declared_type).is_some()) {
        // In `f(int *a, int *b, int n)` only the nearer one is tied to the length.
        let beside = [Some(at + 1), at.checked_sub(1)].into_iter().flatten();
        let is_free = |it: &usize| parameters.get(*it).is_some_and(|it| is_a_length(it)) && lengths[*it].is_none();
        if let Some(length) = beside.into_iter().find(is_free).filter(|_| is_indexed(function, variable)) {
            lengths[length] = Some(at);
        }
    }
    for (at, variable) in parameters.iter().enumerate() {
        let (spelling, bound) = spelling(text, variable.span);
        let has_length = lengths.contains(&Some(at));
        let domain = match (lengths[at], pointee(&variable.declared_type)) {
            (Some(of), _) => Some(Domain::LengthOf(of)),
            (_, None) => number(&variable.declared_type).or_else(|| records::domain(module, &variable.declared_type)),
            (_, Some(item @ Type::Named(_))) => records::domain(module, item).map(|record| {
                let length = (!has_length).then_some(bound.unwrap_or(USUAL_LENGTH));
                if is_indexed(function, variable) { Domain::List { item: record.into(), length } } else { record }
            }),
            (_, Some(Type::Nothing)) => has_length.then(|| Domain::list(Domain::integer(Some(8), false))),
            (_, Some(item @ Type::Integer { signed, .. }))
                if is_byte(item) && (*signed || !has_length && bound.is_none()) =>
            {
                Some(Domain::Text)
            }
            (_, Some(item)) => {
                let usual = if is_indexed(function, variable) { USUAL_LENGTH } else { 1 };
                let length = (!has_length).then_some(bound.unwrap_or(usual));
                number(item).map(|item| Domain::List { item: Box::new(item), length })
            }
        };
        let is_nullable = pointee(&variable.declared_type).is_some() && is_tested(function, variable);
        signature.add(
            function,
            &variable.name,
            &spelling,
            domain.map(|it| if is_nullable { it.or_null() } else { it }),
        );
    }
    signature
}

/// The type of the parameter whose name is at `span`, and the bound that it has if it is written as an array.
fn spelling(text: &str, span: Span) -> (String, Option<usize>) {
    let before = text[..span.start as usize].rsplit([',', '(', ')', ';']).next().unwrap_or("");
    let before = before.rsplit("*/").next().unwrap_or(before).split_whitespace().collect::<Vec<_>>().join(" ");
    match text[span.end as usize..].trim_start().strip_prefix('[') {
        Some(rest) => {
            (before + " *", rest.split(']').next().and_then(|it| it.trim().parse().ok()).filter(|it| *it <= 256))
        }
        None => (before, None),
    }
}

/// The kinds of the nodes that directly hold a read of the variable.
fn uses<'f>(function: &'f Function, variable: &'f Variable) -> impl Iterator<Item = &'f Kind> {
    let is_read = move |it: glasstest_model::ExprId| matches!(function[it].kind, Kind::Read(read) | Kind::Bind(read) if function[read].span == variable.span);
    function.exprs().map(|it| &it.1.kind).filter(move |kind| kind.children().into_iter().any(is_read))
}

fn is_test(kind: &Kind) -> bool {
    use glasstest_model::BinaryOperator::{Equal, NotEqual};
    matches!(
        kind,
        Kind::Not(_) | Kind::And(..) | Kind::Or(..) | Kind::If { .. } | Kind::Binary { operator: Equal | NotEqual, .. }
    )
}

fn is_tested(function: &Function, variable: &Variable) -> bool {
    uses(function, variable).any(is_test)
}

/// Whether anything is done with a pointer but to test it and to follow it. One to a struct may be passed on too.
fn is_indexed(function: &Function, variable: &Variable) -> bool {
    if let Some(Type::Named(_)) = pointee(&variable.declared_type) {
        let moves =
            |it: &Kind| matches!(it, Kind::Binary { .. } | Kind::Assign { operator: Some(_), .. }) && !is_test(it);
        return uses(function, variable).any(|it| matches!(it, Kind::Index { .. }) || moves(it));
    }
    uses(function, variable).any(|it| !is_test(it) && !matches!(it, Kind::Unary { .. }))
}
