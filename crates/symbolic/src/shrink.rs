//! What makes an input easy to read, and the simpler ones to try in its place.

use glasstest_model::{Parameter, Value};

use crate::vary::{admits, parts_mut, simplest, tidy};

/// Less is simpler.
pub fn size(arguments: &[Value]) -> u64 {
    arguments.iter().map(size_of).sum()
}

fn size_of(value: &Value) -> u64 {
    match value {
        Value::Null => 0,
        Value::Bool(value) => (*value).into(),
        Value::Integer(value) => {
            value.unsigned_abs().min(1000) as u64 / 4
                + 6 * u64::from(value.unsigned_abs().checked_ilog2().map_or(0, |it| it + 1))
                + u64::from(*value < 0)
                + value.unsigned_abs().min(8) as u64
        }
        Value::Float(value) if value.fract() == 0.0 && value.abs() < 1e30 => {
            size_of(&Value::Integer(*value as i128)) + u64::from(value.is_sign_negative())
        }
        Value::Float(value) => 8 * format!("{value:?}").len() as u64 + if value.is_finite() { 0 } else { 200 },
        Value::Character('a' | '0' | '1') => 0,
        Value::Character(it) => [
            it.is_ascii_lowercase() || it.is_ascii_digit(),
            it.is_ascii_alphanumeric(),
            it.is_ascii_graphic() || *it == ' ',
        ]
        .iter()
        .position(|it| *it)
        .map_or(30, |at| 1 + at as u64),
        Value::Text(text) => 1 + text.chars().map(|it| 10 + size_of(&Value::Character(it))).sum::<u64>(),
        _ => 1 + value.parts().into_iter().map(|it| 10 + size_of(it)).sum::<u64>(),
    }
}

/// Arguments that differ from these in one place and are simpler, the boldest first.
pub fn simpler(parameters: &[Parameter], arguments: &[Value]) -> Vec<Vec<Value>> {
    let mut all = Vec::new();
    // Numbers that must stay equal, or in step, can only shrink together.
    for divisor in [1000, 10, 2] {
        let halved = |it: &Value| if let Value::Integer(it) = it { Value::Integer(it / divisor) } else { it.clone() };
        all.push(arguments.iter().map(halved).collect::<Vec<_>>());
    }
    for (at, parameter) in parameters.iter().enumerate() {
        for value in [simplest(&parameter.domain)]
            .into_iter()
            .chain(variants(&arguments[at]))
            .filter(|it| admits(&parameter.domain, it))
        {
            all.push([&arguments[..at], &[value], &arguments[at + 1..]].concat());
        }
    }
    all.iter_mut().for_each(|it| tidy(parameters, it));
    all.retain(|it| size(it) < size(arguments) && it.iter().zip(parameters).all(|it| admits(&it.1.domain, it.0)));
    all
}

fn variants(value: &Value) -> Vec<Value> {
    match value {
        Value::Integer(it) => {
            let nearer = (1..8).map(|shift| it - (it >> shift));
            [0, 1, 2, -1, it.abs(), it / 1000, it / 10]
                .into_iter()
                .chain(nearer)
                .chain([it - it.signum()])
                .map(Value::Integer)
                .collect()
        }
        Value::Float(it) => {
            [0.0, 1.0, it.round(), (it * 10.0).round() / 10.0, (it * 100.0).round() / 100.0, (it / 2.0).round()]
                .map(Value::Float)
                .into()
        }
        Value::Character(_) => ['a', '0', '1', 'A', ' '].map(Value::Character).into(),
        Value::Text(text) => {
            let characters = Value::List(text.chars().map(Value::Character).collect());
            let character = |it: &Value| if let Value::Character(it) = it { *it } else { 'a' };
            variants(&characters)
                .iter()
                .map(|it| Value::Text(it.parts().into_iter().map(character).collect()))
                .collect()
        }
        _ if value.as_member().or(value.as_sample()).is_some() => Vec::new(),
        _ => {
            let (count, mut all) = (value.parts().len(), Vec::new());
            let halves = [0..count / 2, count / 2..count].into_iter().filter(|_| count > 3);
            for range in halves.chain((0..count).map(|at| at..at + 1)) {
                let mut shorter = value.clone();
                if let Value::List(items) | Value::Tagged(_, items) = &mut shorter {
                    items.drain(range);
                    all.push(shorter);
                }
            }
            for (at, part) in value.parts().into_iter().enumerate() {
                for variant in variants(part) {
                    let mut changed = value.clone();
                    *parts_mut(&mut changed).swap_remove(at) = variant;
                    all.push(changed);
                }
            }
            all
        }
    }
}
