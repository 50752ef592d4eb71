//! Simple structs: those whose fields are numbers, strings, arrays of a fixed length, and other such structs.

use glasstest_model::{Domain, Module, Parameter, Type, listed};

use super::plain_spelling;
use super::signatures::{is_byte, number, pointee};

/// The most items that an array in one may have.
const LONGEST_ARRAY: usize = 64;

/// None if the type is no simple struct.
pub fn domain(module: &Module, declared: &Type) -> Option<Domain> {
    let Type::Named(name) = declared else { return None };
    let record = module.records.iter().find(|it| it.name == *name)?;
    let field = |(name, declared, length): &(String, Type, Option<usize>)| {
        let plain = |it: &Type| number(it).or_else(|| domain(module, it));
        let domain = match declared {
            Type::Pointer(item) | Type::List(item) if is_character(item) => Domain::Text,
            Type::List(item) => {
                Domain::List { item: plain(item)?.into(), length: Some(length.filter(|it| *it <= LONGEST_ARRAY)?) }
            }
            other => plain(other)?,
        };
        Some((name.clone(), domain))
    };
    Some(Domain::Record(
        name.trim_start_matches("const ").into(),
        record.fields.iter().map(field).collect::<Option<_>>()?,
    ))
}

fn is_character(declared: &Type) -> bool {
    is_byte(declared) && matches!(declared, Type::Integer { signed: true, .. })
}

/// The struct that a parameter is, points at, or is an array of, with its name.
pub fn of(domain: &Domain) -> Option<(&str, &Domain)> {
    match domain {
        Domain::Record(name, _) => Some((name, domain)),
        _ => of(domain.parts().first()?),
    }
}

/// The model's type for a number in a struct.
pub fn type_of(domain: &Domain) -> Type {
    match *domain {
        Domain::Bool => Type::Bool,
        Domain::Integer { least, most } => {
            Type::Integer { bits: Some((most - least + 1).ilog2() as u8), signed: least < 0 }
        }
        Domain::Float { bits } => Type::Float { bits },
        Domain::Text => Type::Pointer(Type::Integer { bits: Some(8), signed: true }.into()),
        _ => Type::Unknown,
    }
}

/// A parameter's type, for a file that has none of the project's declarations.
pub fn anonymous(parameter: &Parameter) -> String {
    match of(&parameter.domain) {
        Some((_, record)) => declaration(record, if pointee(&parameter.declared).is_some() { "*" } else { "" }),
        None => plain_spelling(&parameter.declared),
    }
}

fn declaration(domain: &Domain, name: &str) -> String {
    match domain {
        Domain::Record(_, fields) => {
            let fields: String = fields.iter().map(|it| declaration(&it.1, &it.0) + "; ").collect();
            format!("struct {{ {fields}}} {name}")
        }
        Domain::List { item, length } => declaration(item, &format!("{name}[{}]", listed(length, usize::to_string))),
        _ => format!("{} {name}", plain_spelling(&type_of(domain))),
    }
}
