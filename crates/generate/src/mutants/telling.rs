//! Whether the test of one call would fail on a mutant. Frameworks compare loosely, each in its own way, so a difference
//! counts only if all of them would see it, and the test's text would have to change.

use glasstest_model::{Calling, Ending, Observation, Value};

use crate::caller::{Reply, UNDEFINED};

/// None if it might pass. Otherwise, whether it must assert that nothing is printed. `write` gives the text of the test that
/// expects an observation, if one can be written.
pub fn would_fail(
    calling: &dyn Calling,
    (arguments, expected): (&[Value], &Observation),
    reply: &Reply,
    write: &dyn Fn(&Observation, bool) -> Option<String>,
) -> Option<bool> {
    let seen = match reply {
        Reply::Ran(seen, _) => seen,
        // Tests are built without sanitizers.
        Reply::Crashed(cause) if cause.starts_with(UNDEFINED) => return None,
        Reply::Rejected => return None,
        Reply::Crashed(_) | Reply::OverBudget => return write(expected, false).map(|_| false),
    };
    let is_asserted = |other: Observation, listens: bool| {
        write(expected, listens).is_some_and(|own| write(&other, listens).is_some_and(|it| it != own))
    };
    let ends_otherwise = match (&expected.ending, &seen.ending) {
        (Ending::Returned(value), Ending::Returned(other)) => differ(value, other),
        // Another type may be a subclass, and a message may only be searched for.
        (Ending::Raised { kind, message }, Ending::Raised { message: other, .. }) => {
            !other.contains(message) && !calling.is_fault(kind, message)
        }
        _ => true,
    };
    if ends_otherwise && is_asserted(Observation { ending: seen.ending.clone(), ..expected.clone() }, false) {
        return Some(false);
    }
    for (index, (at, value)) in expected.changed.iter().enumerate() {
        let mut other = expected.clone();
        match seen.changed.iter().find(|it| it.0 == *at) {
            Some((_, now)) if differ(value, now) => other.changed[index].1 = now.clone(),
            // An object is given as its constructor's arguments, which aren't its state.
            None if differ(value, &arguments[*at]) || matches!(value, Value::Record(..)) && value.is_literal() => {
                other.changed.remove(index);
            }
            _ => continue,
        }
        if is_asserted(other, false) {
            return Some(false);
        }
    }
    let listens = expected.printed.is_empty();
    (seen.printed != expected.printed
        && is_asserted(Observation { printed: seen.printed.clone(), ..expected.clone() }, listens))
    .then_some(listens)
}

fn differ(expected: &Value, seen: &Value) -> bool {
    let number = |value: &Value| match *value {
        Value::Bool(it) => Some(u8::from(it).into()),
        Value::Integer(it) => Some(it as f64),
        Value::Float(it) => Some(it),
        _ => None,
    };
    let is_undefined = |it: &Value| matches!(it, Value::Tagged(tag, _) if tag == "undefined");
    let is_opaque = |it: &Value| matches!(it, Value::Other(..) | Value::Record(..)) || *it == Value::Float(f64::NAN);
    match (expected, seen) {
        (Value::Integer(a), Value::Integer(b)) => a != b,
        // 1 may equal 1.0 and true, and 0.0 equals -0.0.
        _ if let (Some(a), Some(b)) = (number(expected), number(seen)) => a != b && !(a.is_nan() && b.is_nan()),
        (Value::Other(_, shown), Value::Other(_, other)) => !shown.is_empty() && !other.is_empty() && shown != other,
        (Value::Other(..), Value::Null) => true,
        (Value::Other(..), _) | (_, Value::Other(..)) => false,
        (Value::Record(_, fields), Value::Record(_, others)) => fields.iter().any(|(name, value)| {
            others.iter().find(|it| it.0 == *name).map_or(!is_undefined(value), |it| differ(value, &it.1))
        }),
        (Value::Tagged(tag, items), Value::Tagged(other, others))
            if tag == other && ["map", "set", "frozenset"].contains(&&**tag) =>
        {
            // Their order means nothing, and those with odd items are only counted.
            items.len() != others.len()
                || !expected.holds(&is_opaque) && items.iter().any(|item| others.iter().all(|it| differ(item, it)))
        }
        (Value::Tagged(tag, _), Value::Tagged(other, _)) if ["Ok", "Err"].contains(&&**tag) && tag != other => true,
        (Value::List(items) | Value::Tagged(_, items), Value::List(others) | Value::Tagged(_, others)) => {
            items.len() != others.len() || items.iter().zip(others).any(|it| differ(it.0, it.1))
        }
        _ => expected != seen,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_framework_may_take_for_equal_does_not_differ() {
        let set = |items: [i128; 2]| Value::Tagged("set".into(), items.map(Value::Integer).into());
        let alike = [
            (Value::Integer(1), Value::Bool(true)),
            (Value::Integer(1), Value::Float(1.0)),
            (Value::Float(0.0), Value::Float(-0.0)),
            (Value::Float(f64::NAN), Value::Float(f64::NAN)),
            (set([1, 2]), set([2, 1])),
            (Value::Other("A".into(), String::new()), Value::Other("B".into(), String::new())),
        ];
        assert!(alike.iter().all(|it| !differ(&it.0, &it.1)));
        assert!(differ(&set([1, 2]), &set([1, 3])) && differ(&Value::Integer(0), &Value::Null));
        assert!(differ(&Value::Integer(1 << 60), &Value::Integer((1 << 60) + 1)));
    }
}
