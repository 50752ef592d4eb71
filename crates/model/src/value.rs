//! The values that functions are called with and give back, in any language.

use std::fmt::Write;

#[derive(Clone, Debug)]
pub enum Value {
    Null,
    Bool(bool),
    Integer(i128),
    Float(f64),
    Character(char),
    Text(String),
    List(Vec<Value>),
    /// Items under a word that the language knows: `tuple`, `bytes`, `Ok`, `undefined`. Those of a `map` are tuples of a
    /// key and a value, and that of a `member` is the text that names a member of an enum. That of a `sample` is
    /// one of the language's [samples](crate::Evaluation::samples).
    Tagged(String, Vec<Value>),
    /// An object of a class. As an argument, its fields are what its constructor is given.
    Record(String, Vec<(String, Value)>),
    /// Something that has no literal, with the name of its type and any lasting text that shows it.
    Other(String, String),
}

/// Floats are equal when they have the same bits, so that NaN equals itself.
impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.to_wire() == other.to_wire()
    }
}

impl Value {
    /// Words that harnesses read and write. docs/architecture.md gives the format.
    pub fn to_wire(&self) -> String {
        let mut words = String::new();
        self.write_wire(&mut words);
        words
    }

    fn write_wire(&self, out: &mut String) {
        let text = |out: &mut String, text: &str| {
            out.push('s');
            text.bytes().for_each(|byte| _ = write!(out, "{byte:02x}"));
            out.push(' ');
        };
        let list = |out: &mut String, items: &[Value]| {
            _ = write!(out, "l{} ", items.len());
            items.iter().for_each(|item| item.write_wire(out));
        };
        match self {
            Value::Null => out.push_str("n "),
            Value::Bool(value) => _ = write!(out, "b{} ", u8::from(*value)),
            Value::Integer(value) => _ = write!(out, "i{value} "),
            Value::Float(value) => _ = write!(out, "d{} ", if value.is_nan() { f64::NAN } else { *value }.to_bits()),
            Value::Character(value) => _ = write!(out, "c{} ", u32::from(*value)),
            Value::Text(value) => text(out, value),
            Value::List(items) => list(out, items),
            Value::Tagged(tag, items) => {
                out.push_str("t ");
                text(out, tag);
                list(out, items);
            }
            Value::Record(class, fields) => {
                _ = write!(out, "r{} ", fields.len());
                text(out, class);
                for (name, value) in fields {
                    text(out, name);
                    value.write_wire(out);
                }
            }
            Value::Other(kind, shown) => {
                out.push_str("o ");
                text(out, kind);
                text(out, shown);
            }
        }
    }

    /// Takes one value from the words. None if they are not in the format.
    pub fn from_wire<'w>(words: &mut impl Iterator<Item = &'w str>) -> Option<Value> {
        let (letter, rest) = words.next()?.split_at_checked(1)?;
        let text = |words: &mut _| if let Value::Text(text) = Self::from_wire(words)? { Some(text) } else { None };
        Some(match letter {
            "n" => Value::Null,
            "b" => Value::Bool(rest == "1"),
            "i" => rest.parse().map_or_else(|_| Value::Other("integer".into(), rest.into()), Value::Integer),
            "d" => Value::Float(f64::from_bits(rest.parse().ok()?)),
            "c" => char::from_u32(rest.parse().ok()?).map_or(Value::Integer(rest.parse().ok()?), Value::Character),
            "s" => {
                let byte = |at: usize| u8::from_str_radix(rest.get(at..at + 2)?, 16).ok();
                let bytes = (0..rest.len()).step_by(2).map(byte).collect::<Option<_>>()?;
                String::from_utf8(bytes).map_or_else(|_| Value::Other("text".into(), String::new()), Value::Text)
            }
            "l" => Value::List((0..rest.parse().ok()?).map(|_: u32| Self::from_wire(words)).collect::<Option<_>>()?),
            "t" => match (text(words)?, Self::from_wire(words)?) {
                (tag, Value::List(items)) => Value::Tagged(tag, items),
                _ => return None,
            },
            "r" => {
                let class = text(words)?;
                let field = |_: u32| Some((text(words)?, Self::from_wire(words)?));
                Value::Record(class, (0..rest.parse().ok()?).map(field).collect::<Option<_>>()?)
            }
            "o" => Value::Other(text(words)?, text(words)?),
            _ => return None,
        })
    }

    pub fn member(name: String) -> Self {
        Value::Tagged("member".into(), vec![Value::Text(name)])
    }

    pub fn sample(expression: &str) -> Self {
        Value::Tagged("sample".into(), vec![Value::Text(expression.into())])
    }

    /// The name of the member of an enum that it is.
    pub fn as_member(&self) -> Option<&str> {
        self.text_under("member")
    }

    pub fn as_sample(&self) -> Option<&str> {
        self.text_under("sample")
    }

    fn text_under(&self, wanted: &str) -> Option<&str> {
        match self {
            Value::Tagged(tag, items) if let (true, [Value::Text(text)]) = (tag == wanted, &items[..]) => Some(text),
            _ => None,
        }
    }

    /// Whether it can be written out in full as a literal that equals it.
    pub fn is_literal(&self) -> bool {
        !self.holds(&|it| matches!(it, Value::Other(..)))
    }

    /// The values directly inside it.
    pub fn parts(&self) -> Vec<&Value> {
        match self {
            Value::List(items) | Value::Tagged(_, items) => items.iter().collect(),
            Value::Record(_, fields) => fields.iter().map(|it| &it.1).collect(),
            _ => Vec::new(),
        }
    }

    /// Whether it, or anything inside it, passes the test.
    pub fn holds(&self, test: &dyn Fn(&Value) -> bool) -> bool {
        test(self) || self.parts().into_iter().any(|it| it.holds(test))
    }
}

/// The values that a parameter takes.
#[derive(Clone, Debug, PartialEq)]
pub enum Domain {
    /// Nothing is declared, so it is to be guessed.
    Unknown,
    Bool,
    Integer {
        least: i128,
        most: i128,
    },
    Float {
        bits: u8,
    },
    Character,
    Text,
    List {
        item: Box<Domain>,
        /// None if it can have any.
        length: Option<usize>,
    },
    /// A [`Value::Tagged`] with any number of items.
    Tagged(&'static str, Box<Domain>),
    Tuple(Vec<Domain>),
    /// With no class, a plain object.
    Record(String, Vec<(String, Domain)>),
    Exactly(Value),
    Either(Vec<Domain>),
    /// The length of the parameter at this position.
    LengthOf(usize),
}

impl Domain {
    /// Inputs keep within 64 bits, however wide the type is.
    pub fn integer(bits: Option<u8>, signed: bool) -> Self {
        let count = 1_i128 << bits.unwrap_or(64).min(64);
        let least = if signed { -count / 2 } else { 0 };
        Domain::Integer { least, most: least + count - 1 }
    }

    pub fn list(item: Domain) -> Self {
        Domain::List { item: Box::new(item), length: None }
    }

    /// The domains directly inside it.
    pub fn parts(&self) -> Vec<&Domain> {
        match self {
            Domain::List { item, .. } | Domain::Tagged(_, item) => vec![item],
            Domain::Tuple(parts) | Domain::Either(parts) => parts.iter().collect(),
            Domain::Record(_, fields) => fields.iter().map(|it| &it.1).collect(),
            _ => Vec::new(),
        }
    }

    pub fn or_null(self) -> Self {
        Domain::Either(vec![self, Domain::Exactly(Value::Null)])
    }

    /// That of a type made of numbers, texts, lists and optional values. `other` gives that of any other part.
    pub fn of(declared: &crate::Type, other: &dyn Fn(&crate::Type) -> Option<Domain>) -> Option<Self> {
        use crate::Type;
        Some(match declared {
            Type::Unknown => Domain::Unknown,
            Type::Bool => Domain::Bool,
            _ if let Some(domain) = other(declared) => domain,
            Type::Integer { bits, signed } => Domain::integer(*bits, *signed),
            Type::Float { bits } => Domain::Float { bits: *bits },
            Type::Text => Domain::Text,
            Type::List(item) => Domain::list(Self::of(item, other)?),
            Type::Optional(inner) => Self::of(inner, other)?.or_null(),
            Type::Nothing | Type::Pointer(_) | Type::Named(_) => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_survive_the_wire() {
        let items = vec![Value::Null, Value::Float(f64::NAN), Value::Text("é \n".into()), Value::Character('ß')];
        let fields = vec![("x".into(), Value::Integer(-3)), ("y".into(), Value::Tagged("tuple".into(), items))];
        let wire = Value::Record("Point".into(), fields).to_wire();
        let read = Value::from_wire(&mut wire.split_whitespace()).unwrap();
        assert_eq!(format!("{:?}", read.parts()[0]), "Integer(-3)");
        assert_eq!(read.to_wire(), wire);
        assert_eq!(Value::from_wire(&mut "l2 i1".split_whitespace()), None);
    }
}
