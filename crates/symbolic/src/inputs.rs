//! Ties the machine's symbols to the parts of a function's arguments, and makes arguments of a solution.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use glasstest_model::{Domain, Numbers, Parameter, Type, Value};
use rustc_hash::FxHashMap;

use crate::bounds::Bounds;
use crate::machine::{Machine, Sequence, Sym};
use crate::solve::Assignment;
use crate::term::{Op, Scalar, Sort, Term, Terms, Width};
use crate::vary::{self, LONGEST};

/// The characters that solvers may choose.
const CHARACTERS: (i128, i128) = (1, 0xd7ff);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Value,
    Length,
    IsAbsent,
}

pub struct Input {
    pub symbol: Term,
    /// The position of the argument, then of each part on the way in.
    pub place: Vec<usize>,
    pub role: Role,
}

/// The domain that a value of `X or null` has when it is not null.
fn if_optional(domain: &Domain) -> Option<&Domain> {
    if let Domain::Either(all) = domain
        && let [inner, Domain::Exactly(Value::Null)] = &all[..]
    {
        Some(inner)
    } else {
        None
    }
}

impl Machine<'_> {
    fn input(&mut self, place: &[usize], role: Role, bounds: Bounds, value: Scalar, is_free: bool) -> Term {
        if !is_free {
            return self.terms.constant(value);
        }
        let symbol = self.terms.symbol(value.sort(), bounds, Some(value));
        self.inputs.push(Input { symbol, place: place.into(), role });
        symbol
    }

    /// Arguments with these values. They are symbols if they are to be `free`, and otherwise constants.
    pub fn given(&mut self, parameters: &[Parameter], values: &[Value], are_free: bool) -> Vec<Sym> {
        let mut all: Vec<Sym> = parameters
            .iter()
            .zip(values)
            .enumerate()
            .map(|(at, it)| self.given_at(&[at], &it.0.domain, &it.0.declared, it.1, are_free))
            .collect();
        for (at, parameter) in parameters.iter().enumerate() {
            if let Domain::LengthOf(of) = parameter.domain
                && let Sym::Sequence(it, _) = if let Sym::Optional(_, inner) = &all[of] { inner } else { &all[of] }
            {
                all[at] = Sym::integer(it.length.get());
            }
        }
        all
    }

    fn given_at(&mut self, place: &[usize], domain: &Domain, declared: &Type, value: &Value, is_free: bool) -> Sym {
        if let Some(inner) = if_optional(domain) {
            let absent = self.input(place, Role::IsAbsent, Bounds::ANY, Scalar::Bool(*value == Value::Null), is_free);
            let contents = if *value == Value::Null { &vary::simplest(inner) } else { value };
            return Sym::Optional(absent, self.given_at(place, inner, declared, contents, is_free).into());
        }
        let (domain, inside) = (vary::alternative(domain, value), |at: usize| [place, &[at]].concat());
        let is_free = is_free && !matches!(domain, Domain::Exactly(_) | Domain::LengthOf(_));
        let declared = vary::contents(declared);
        let (codes, width) = (
            Bounds::between(CHARACTERS.0, CHARACTERS.1),
            if let Type::Integer { bits: Some(bits @ ..=64), signed } = *declared {
                Some(Width { bits, signed })
            } else {
                None
            },
        );
        let mut scalar = |bounds, value| self.input(place, Role::Value, bounds, value, is_free);
        let (items, fixed) = match (value, domain) {
            (Value::Null, _) => return Sym::Null,
            (Value::Bool(value), _) => return Sym::Bool(scalar(Bounds::ANY, Scalar::Bool(*value))),
            (Value::Integer(value), &Domain::Integer { least, most }) => {
                return Sym::Integer(scalar(Bounds::between(least, most), Scalar::Integer(*value)), width);
            }
            (Value::Integer(value), _) => return Sym::integer(scalar(Bounds::ANY, Scalar::Integer(*value))),
            (Value::Character(value), _) => {
                return Sym::integer(scalar(codes, Scalar::Integer(u32::from(*value).into())));
            }
            (Value::Float(value), _)
                if value.fract() == 0.0 && value.abs() < 1e15 && self.rules.numbers == Numbers::Doubles =>
            {
                return Sym::integer(self.input(
                    place,
                    Role::Value,
                    Bounds::between(-1 << 53, 1 << 53),
                    Scalar::Integer(*value as i128),
                    is_free,
                ));
            }
            (Value::Float(value), _) => {
                return Sym::Float(
                    self.input(place, Role::Value, Bounds::ANY, Scalar::Float(*value), is_free),
                    Some(64),
                );
            }
            (Value::Text(text), _) => {
                let code = |(at, it): (usize, char)| {
                    Sym::integer(self.input(
                        &inside(at),
                        Role::Value,
                        codes,
                        Scalar::Integer(u32::from(it).into()),
                        is_free,
                    ))
                };
                (text.chars().enumerate().map(code).collect(), false)
            }
            (Value::Record(_, fields), _) => {
                let field = |(at, ((name, value), domain)): (usize, (&(String, Value), &Domain))| {
                    (name.clone(), self.given_at(&inside(at), domain, &Type::Unknown, value, is_free))
                };
                return Sym::Object(Rc::new(RefCell::new(
                    fields.iter().zip(domain.parts()).enumerate().map(field).collect(),
                )));
            }
            (Value::Tagged(tag, _), _) if tag == "undefined" => return Sym::Undefined,
            (_, Domain::List { .. } | Domain::Tuple(_) | Domain::Tagged("tuple" | "bytes", _)) => {
                let item_type = if let Type::List(item) = declared { item } else { declared };
                let parts = value.parts().into_iter().zip(domain.parts().into_iter().cycle()).enumerate();
                let items: Vec<Sym> = parts
                    .map(|(at, (item, domain))| self.given_at(&inside(at), domain, item_type, item, is_free))
                    .collect();
                (items, matches!(domain, Domain::List { length: Some(_), .. } | Domain::Tuple(_)))
            }
            _ => return Sym::Unknown,
        };
        let count = items.len() as i128;
        let length = self.input(
            place,
            Role::Length,
            Bounds::between(0, count.max(LONGEST as i128)),
            Scalar::Integer(count),
            is_free && !fixed,
        );
        self.sequence(matches!(value, Value::Text(_)), items, Some(length))
    }

    /// Any value that a parameter of this type can have.
    pub fn any_input(&mut self, declared: &Type, place: &[usize]) -> Sym {
        let numbers = self.rules.numbers;
        let mut note = |this: &mut Self, symbol, role| this.inputs.push(Input { symbol, place: place.into(), role });
        let optional = |this: &mut Self, inner: Sym, note: &mut dyn FnMut(&mut Self, Term, Role)| {
            let absent = this.terms.symbol(Sort::Bool, Bounds::ANY, None);
            note(this, absent, Role::IsAbsent);
            Sym::Optional(absent, inner.into())
        };
        match declared {
            Type::Pointer(_) | Type::List(_) if numbers == Numbers::Undefined => {
                optional(self, Sym::Unknown, &mut note)
            }
            Type::Pointer(inner) if matches!(**inner, Type::Text | Type::List(_)) => self.any_input(inner, place),
            Type::Optional(inner) if numbers != Numbers::Doubles => {
                let inner = self.any_input(inner, place);
                if matches!(inner, Sym::Optional(..)) { Sym::Unknown } else { optional(self, inner, &mut note) }
            }
            Type::Text | Type::List(_) => {
                let unit =
                    Type::Integer { bits: Some(if numbers == Numbers::Wrapping { 16 } else { 21 }), signed: false };
                let (item, length) =
                    (if let Type::List(item) = declared { (**item).clone() } else { unit }, self.any_length());
                note(self, length, Role::Length);
                let (is_text, origin) = (*declared == Type::Text, Some((item, place.into())));
                let sequence = Sym::Sequence(
                    Rc::new(Sequence { is_text, items: RefCell::default(), length: Cell::new(length), origin, era: 0 }),
                    None,
                );
                if numbers == Numbers::Wrapping { optional(self, sequence, &mut note) } else { sequence }
            }
            _ => {
                let value = self.any_of(declared);
                if let Sym::Bool(symbol) | Sym::Integer(symbol, _) | Sym::Float(symbol, _) = value {
                    note(self, symbol, Role::Value);
                }
                value
            }
        }
    }
}

/// When no integer among the inputs is further from zero than `size`, and no list is too long to make.
pub fn within(terms: &mut Terms, inputs: &[Input], size: i128) -> Term {
    inputs.iter().fold(Term::TRUE, |all, input| {
        let is_small = match input.role {
            _ if terms[input.symbol].sort != Sort::Integer => Term::TRUE,
            Role::Length => terms.with(Op::LessOrEqual, input.symbol, LONGEST as i128),
            _ => terms.within(input.symbol, -size, size),
        };
        terms.and(all, is_small)
    })
}

/// `base`, changed as a solution says.
pub fn arguments(parameters: &[Parameter], base: &[Value], inputs: &[Input], assignment: &Assignment) -> Vec<Value> {
    let chosen =
        inputs.iter().filter_map(|it| Some(((it.place.clone(), it.role), *assignment.get(&it.symbol)?))).collect();
    let mut all: Vec<_> = parameters
        .iter()
        .zip(base)
        .enumerate()
        .map(|(at, it)| changed(&chosen, vec![at], &it.0.domain, it.1))
        .collect();
    vary::tidy(parameters, &mut all);
    all
}

fn changed(chosen: &FxHashMap<(Vec<usize>, Role), Scalar>, place: Vec<usize>, domain: &Domain, old: &Value) -> Value {
    let get = |role| chosen.get(&(place.clone(), role)).copied();
    if let Some(inner) = if_optional(domain) {
        let was_null = *old == Value::Null;
        return match get(Role::IsAbsent).map_or(was_null, |it| it == Scalar::Bool(true)) {
            true => Value::Null,
            false => changed(chosen, place, inner, &if was_null { vary::simplest(inner) } else { old.clone() }),
        };
    }
    let domain = vary::alternative(domain, old);
    let items = |olds: Vec<Value>, domains: Vec<&Domain>, is_fixed: bool| -> Vec<Value> {
        let count = if let (Some(Scalar::Integer(it)), false) = (get(Role::Length), is_fixed) {
            it.clamp(0, LONGEST as i128) as usize
        } else {
            olds.len()
        };
        let item = |(at, domain): (usize, &Domain)| {
            changed(
                chosen,
                [&place[..], &[at]].concat(),
                domain,
                &olds.get(at).cloned().unwrap_or_else(|| vary::simplest(domain)),
            )
        };
        (0..count).zip(domains.into_iter().cycle()).map(item).collect()
    };
    let parts = || old.parts().into_iter().cloned().collect();
    match (domain, get(Role::Value), old) {
        (Domain::Bool, Some(Scalar::Bool(value)), _) => Value::Bool(value),
        (Domain::Integer { least, most }, Some(Scalar::Integer(value)), _) => {
            Value::Integer(value.clamp(*least, *most))
        }
        (Domain::Float { .. }, Some(Scalar::Integer(value)), _) => Value::Float(value as f64),
        (Domain::Float { bits }, Some(Scalar::Float(value)), _) => {
            Value::Float(if *bits == 32 { (value as f32).into() } else { value })
        }
        (Domain::Character, Some(Scalar::Integer(code)), _) => {
            Value::Character(char::from_u32(code.clamp(CHARACTERS.0, CHARACTERS.1) as u32).unwrap_or('a'))
        }
        (Domain::Text, _, Value::Text(text)) => {
            let characters = items(text.chars().map(Value::Character).collect(), vec![&Domain::Character], false);
            Value::Text(
                characters
                    .iter()
                    .filter_map(|it| if let Value::Character(it) = it { Some(it) } else { None })
                    .collect(),
            )
        }
        (Domain::List { item, length }, ..) => Value::List(items(parts(), vec![item], length.is_some())),
        (Domain::Tagged(..) | Domain::Tuple(_), _, Value::Tagged(tag, _)) => {
            Value::Tagged(tag.clone(), items(parts(), domain.parts(), matches!(domain, Domain::Tuple(_))))
        }
        (Domain::Record(..), _, Value::Record(class, fields)) => Value::Record(
            class.clone(),
            fields.iter().map(|it| it.0.clone()).zip(items(parts(), domain.parts(), true)).collect(),
        ),
        _ => old.clone(),
    }
}
