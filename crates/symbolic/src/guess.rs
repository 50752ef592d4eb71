//! Guesses the types that parameters don't declare: from the calls that exist, and else from how they are used.

use glasstest_model::{
    BinaryOperator, Detail, Domain, ExprId, Function, Kind, Literal, LoopHead, Numbers, Operation, Signature, Type,
    UnaryOperator, Value, VariableId,
};

use crate::Program;

/// How far to follow a value into items, fields and other functions.
const DEEPEST: u32 = 3;
#[rustfmt::skip]
const TEXT_METHODS: [&str; 32] = [
    "split", "strip", "lstrip", "rstrip", "lower", "upper", "replace", "format", "encode", "startswith", "endswith", "find",
    "splitlines", "partition", "isdigit", "isalpha", "isspace", "isupper", "trim", "toLowerCase", "toUpperCase", "charAt",
    "charCodeAt", "codePointAt", "startsWith", "endsWith", "substring", "substr", "match", "padStart", "repeat", "normalize",
];
#[rustfmt::skip]
const LIST_METHODS: [&str; 18] = [
    "append", "extend", "pop", "sort", "reverse", "insert", "push", "shift", "map", "filter", "forEach", "reduce", "join", "some",
    "every", "splice", "entries", "unshift",
];
const SEQUENCE_METHODS: [&str; 7] = ["length", "slice", "indexOf", "includes", "concat", "index", "count"];
/// These take a text.
const TEXT_READERS: [&str; 11] =
    ["match", "fullmatch", "search", "test", "exec", "sub", "findall", "parseInt", "parseFloat", "ord", "strptime"];
const SEQUENCE_READERS: [&str; 13] = [
    "len",
    "list",
    "tuple",
    "iter",
    "sorted",
    "enumerate",
    "zip",
    "sum",
    "reversed",
    "set",
    "islice",
    "chain",
    "deque",
];

#[derive(Default)]
struct Evidence {
    is_text: bool,
    is_list: bool,
    /// A text or a list.
    is_sequence: bool,
    is_number: bool,
    is_float: bool,
    is_tested: bool,
    /// Its type is asked for.
    is_examined: bool,
    is_nullable: bool,
    is_called: bool,
    items: Option<Box<Evidence>>,
    fields: Vec<(String, Evidence)>,
}

/// Replaces each [`Domain::Unknown`]. Fails, naming the parameter, where the use shows that plain values won't do.
pub fn complete(program: &Program, signature: &mut Signature, examples: &[Vec<Option<Value>>]) -> Result<(), String> {
    let (function, first) = (program.function(signature.function), usize::from(signature.has_receiver));
    for (at, parameter) in signature.parameters.iter_mut().enumerate().filter(|it| is_open(&it.1.domain)) {
        let mut evidence = Evidence::default();
        if let Some(variable) = parameter.variable {
            evidence.gather(program, function, reads_of(function, variable), DEEPEST);
        }
        let mut seen: Vec<Domain> = Vec::new();
        for domain in examples.iter().filter_map(|it| domain_of(program, it.get(at.checked_sub(first)?)?.as_ref()?)) {
            seen.extend((!seen.contains(&domain)).then_some(domain));
        }
        let used = evidence.domain(program);
        let guessed = match (seen.len(), used) {
            (0, None) if matches!(parameter.domain, Domain::Either(_)) => {
                Domain::Exactly(crate::vary::simplest(&parameter.domain))
            }
            (0, None) => {
                return Err(format!(
                    "`{}` is used as a function or an object, and its type is not declared",
                    parameter.name
                ));
            }
            (0, Some(used)) => used,
            _ if evidence.is_examined => Domain::Either(seen.into_iter().chain(evidence.domain(program)).collect()),
            (count, _) => {
                let known = if count == 1 { seen.remove(0) } else { Domain::Either(seen) };
                if evidence.is_nullable { known.or_null() } else { known }
            }
        };
        fill(&mut parameter.domain, &guessed, &Evidence::default().domain(program).unwrap_or(Domain::Text), true);
    }
    Ok(())
}

pub fn is_open(domain: &Domain) -> bool {
    *domain == Domain::Unknown || domain.parts().into_iter().any(is_open)
}

/// Puts the matching part of `guessed` wherever nothing is known, or else `usual`.
fn fill(domain: &mut Domain, guessed: &Domain, usual: &Domain, is_matching: bool) {
    match (domain, guessed) {
        (open @ Domain::Unknown, _) => *open = if is_matching { guessed } else { usual }.clone(),
        (Domain::Either(all), _) => all.iter_mut().for_each(|it| fill(it, guessed, usual, is_matching)),
        (Domain::List { item, .. }, Domain::List { item: guessed, .. }) => fill(item, guessed, usual, is_matching),
        (Domain::List { item, .. } | Domain::Tagged(_, item), _) => fill(item, guessed, usual, false),
        (Domain::Tuple(all), _) => all.iter_mut().for_each(|it| fill(it, guessed, usual, false)),
        (Domain::Record(_, fields), _) => fields.iter_mut().for_each(|it| fill(&mut it.1, guessed, usual, false)),
        _ => {}
    }
}

/// The type that a guessed domain stands for, if it is just one.
pub fn type_of(domain: &Domain) -> Type {
    match domain {
        Domain::Bool => Type::Bool,
        Domain::Integer { .. } => Type::Integer { bits: None, signed: true },
        Domain::Float { bits } => Type::Float { bits: *bits },
        Domain::Text => Type::Text,
        Domain::List { item, .. } => Type::List(type_of(item).into()),
        Domain::Either(all) if let [inner, Domain::Exactly(Value::Null)] = &all[..] => {
            Type::Optional(type_of(inner).into())
        }
        _ => Type::Unknown,
    }
}

fn whole_numbers(program: &Program) -> Domain {
    Domain::integer(Some(if program.rules.numbers == Numbers::Doubles { 53 } else { 64 }), true)
}

fn domain_of(program: &Program, value: &Value) -> Option<Domain> {
    Some(match value {
        Value::Bool(_) => Domain::Bool,
        Value::Integer(_) => whole_numbers(program),
        Value::Float(_) => Domain::Float { bits: 64 },
        Value::Text(_) => Domain::Text,
        Value::List(items) => Domain::list(items.iter().find_map(|it| domain_of(program, it))?),
        _ => return None,
    })
}

fn reads_of(function: &Function, variable: VariableId) -> Vec<ExprId> {
    function
        .exprs()
        .filter(|it| matches!(it.1.kind, Kind::Read(read) | Kind::Bind(read) if read == variable))
        .map(|it| it.0)
        .collect()
}

impl Evidence {
    /// `values` are the nodes that stand for the value.
    fn gather(&mut self, program: &Program, function: &Function, values: Vec<ExprId>, depth: u32) {
        let Some(depth) = depth.checked_sub(1) else { return };
        let (is_it, mut items) = (|id: &ExprId| values.contains(id), Vec::new());
        let is_called = |member: ExprId| {
            function.exprs().any(|it| matches!(it.1.kind, Kind::Call { callee, .. } if callee == member))
        };
        for (id, expr) in function.exprs().filter(|it| it.1.kind.children().iter().any(is_it)) {
            match &expr.kind {
                Kind::Binary { operator: BinaryOperator::In | BinaryOperator::NotIn, left, right } => {
                    match &function[*right].kind {
                        _ if is_it(right) => self.is_sequence = true,
                        Kind::List(all) => all.iter().for_each(|it| self.meet(function, *it)),
                        _ if is_it(left) => self.meet(function, *right),
                        _ => {}
                    }
                }
                Kind::Binary { operator, left, right }
                | Kind::Assign { operator: Some(operator), target: left, value: right } => {
                    use BinaryOperator::*;
                    let other = if is_it(left) { *right } else { *left };
                    self.meet(function, other);
                    let is_with_text = matches!(function[other].kind, Kind::Literal(Literal::Text(_)));
                    self.is_examined |= *operator == InstanceOf;
                    self.is_number |= !is_with_text
                        && !matches!(operator, Equal | NotEqual | Identical | NotIdentical | Add | InstanceOf | Chain);
                }
                Kind::Unary { .. } if matches!(function.detail(id), Some(Detail::TypeOf)) => self.is_examined = true,
                Kind::Unary { operator: UnaryOperator::Negate, .. } | Kind::Range { .. } => self.is_number = true,
                Kind::Not(_) | Kind::And(..) | Kind::Or(..) => self.is_tested = true,
                Kind::If { test, .. } => self.is_tested |= is_it(test),
                Kind::Presence { .. } => self.is_nullable = true,
                Kind::Switch(it) => it.cases.iter().flat_map(|it| &it.values).for_each(|it| self.meet(function, *it)),
                Kind::Match(it) => it
                    .arms
                    .iter()
                    .flat_map(|it| function[it.pattern].kind.children())
                    .for_each(|it| self.meet(function, it)),
                Kind::Index { object, index } if is_it(object) => match &function[*index].kind {
                    Kind::Literal(Literal::Text(name)) => self.field(name).gather(program, function, vec![id], depth),
                    _ => {
                        self.is_sequence = true;
                        items.extend(function.detail(*index).is_none().then_some(id));
                    }
                },
                Kind::Loop(it)
                    if let LoopHead::Each { iterable, target } = it.head
                        && is_it(&iterable) =>
                {
                    self.is_sequence = true;
                    items.extend(if let Kind::Bind(it) = function[target].kind {
                        reads_of(function, it)
                    } else {
                        Vec::new()
                    });
                }
                Kind::WithoutRegisters { .. } => self.is_sequence = true,
                Kind::Member { name, .. } if TEXT_METHODS.contains(&&**name) => self.is_text = true,
                Kind::Member { name, .. } if LIST_METHODS.contains(&&**name) => self.is_list = true,
                Kind::Member { name, .. } if SEQUENCE_METHODS.contains(&&**name) => self.is_sequence = true,
                Kind::Member { name, .. } if ["toString", "toFixed", "bit_length"].contains(&&**name) => {
                    self.is_number = true
                }
                Kind::Member { name, .. }
                    if ["get", "items", "keys", "values"].contains(&&**name) && program.rules.has_python_sequences =>
                {
                    self.field("key");
                }
                Kind::Member { .. } if is_called(id) || program.rules.has_python_sequences => self.is_called = true,
                Kind::Member { name, .. } => self.field(name).gather(program, function, vec![id], depth),
                Kind::Assign { target, value, .. }
                    if is_it(value)
                        && let Kind::Bind(alias) = function[*target].kind =>
                {
                    self.gather(program, function, reads_of(function, alias), depth);
                }
                Kind::Call { callee, .. } if is_it(callee) => self.is_called = true,
                Kind::Call { callee, arguments } => {
                    let own = program
                        .resolve(function, *callee, arguments.len())
                        .and_then(|id| program.signatures.iter().find(|it| it.function == id));
                    let receiving = own.and_then(|it| {
                        Some((
                            program.function(it.function),
                            it.parameters.get(arguments.iter().position(is_it)?)?.variable?,
                        ))
                    });
                    if let Some((callee, variable)) = receiving {
                        self.gather(program, callee, reads_of(callee, variable), depth);
                    }
                    let spelled = function[*callee].span.text(program.text);
                    let name = spelled.rsplit('.').next().unwrap_or(spelled);
                    self.is_text |= TEXT_READERS.contains(&name);
                    self.is_sequence |= SEQUENCE_READERS.contains(&name) && arguments.first().is_some_and(is_it);
                    self.is_examined |= ["isinstance", "type", "isArray"].contains(&name);
                    self.is_number |= spelled.to_lowercase().starts_with("math.")
                        || name == "range"
                        || program.rules.operation(name) == Some(Operation::Absolute);
                }
                _ => {}
            }
        }
        if !items.is_empty() {
            self.items.get_or_insert_default().gather(program, function, items, depth);
        }
    }

    fn field(&mut self, name: &str) -> &mut Evidence {
        let at = self.fields.iter().position(|it| it.0 == name).unwrap_or_else(|| {
            self.fields.push((name.into(), Evidence::default()));
            self.fields.len() - 1
        });
        &mut self.fields[at].1
    }

    /// Notes that it is compared or combined with a node.
    fn meet(&mut self, function: &Function, other: ExprId) {
        match &function[other].kind {
            Kind::Literal(Literal::Integer(_)) => self.is_number = true,
            Kind::Literal(Literal::Float(_)) => self.is_float = true,
            Kind::Literal(Literal::Text(_)) => self.is_text = true,
            Kind::Literal(Literal::Bool(_)) => self.is_tested = true,
            Kind::Literal(Literal::Null | Literal::Other { truthy: false }) => self.is_nullable = true,
            Kind::Unary { operator: UnaryOperator::Negate, operand } => self.meet(function, *operand),
            _ => {}
        }
    }

    /// None for what is no plain value.
    fn domain(&self, program: &Program) -> Option<Domain> {
        let whole = whole_numbers(program);
        let list = || self.items.as_ref().map_or(Some(whole.clone()), |it| it.domain(program)).map(Domain::list);
        let has_characters = self.items.as_ref().is_some_and(|it| it.is_text);
        let domain = match () {
            _ if self.is_examined => {
                let plain = [whole.clone(), Domain::Text, Domain::Float { bits: 64 }, Domain::Bool, list()?];
                let samples = program.rules.samples.iter().map(|it| Value::sample(it));
                Domain::Either(
                    plain.into_iter().chain([Value::Null].into_iter().chain(samples).map(Domain::Exactly)).collect(),
                )
            }
            _ if self.is_called => return None,
            _ if self.is_text && !self.is_list => Domain::Text,
            _ if self.is_sequence && has_characters => Domain::Either(vec![Domain::Text, list()?]),
            _ if self.is_list || self.is_sequence && self.items.as_ref().is_some_and(|it| it.is_number) => list()?,
            _ if self.is_sequence => Domain::Either(vec![list()?, Domain::Text]),
            _ if !self.fields.is_empty() => {
                let fields = self.fields.iter().filter_map(|(name, it)| Some((name.clone(), it.domain(program)?)));
                Domain::Record(String::new(), fields.collect())
            }
            _ if self.is_float => Domain::Float { bits: 64 },
            _ if self.is_number => whole,
            _ if self.is_tested => Domain::Bool,
            _ => whole,
        };
        Some(if self.is_nullable || self.is_tested && matches!(domain, Domain::Record(..)) {
            domain.or_null()
        } else {
            domain
        })
    }
}

/// What a proof takes a guessed domain to be, if it takes it to be anything.
pub fn in_words(domain: &Domain) -> Option<&'static str> {
    match type_of(domain) {
        Type::Bool => Some("a boolean"),
        Type::Integer { .. } => Some("an integer"),
        Type::Float { .. } => Some("a float"),
        Type::Text => Some("a string"),
        Type::List(_) => Some("a list like those tried"),
        Type::Optional(_) => Some("null or like the values tried"),
        _ => None,
    }
}
