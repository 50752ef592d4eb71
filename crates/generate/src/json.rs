//! Values and results as JSON.

use glasstest_model::{Domain, Ending, Value};
use serde_json::{Value as Json, json};

use crate::mutants::Fate;
use crate::{FunctionOutcome, Gap, Outcome};

/// Tags that only say which type a value has.
const WRAPPERS: [&str; 8] = ["Some", "String", "long", "short", "byte", "char", "float", "bigint"];

/// What JSON has no form for is a string: `"NaN"`, `"Infinity"`, a character, an enum's member, a sample's expression.
pub fn from_value(value: &Value) -> Json {
    let items = || value.parts().into_iter().map(from_value);
    match value {
        Value::Null => Json::Null,
        Value::Bool(it) => json!(it),
        Value::Integer(it) => serde_json::Number::from_i128(*it).map_or_else(|| json!(it.to_string()), Json::Number),
        Value::Float(it) if it.is_finite() => json!(it),
        Value::Float(it) => json!(it.to_string().replace("inf", "Infinity")),
        Value::Character(it) => json!(it),
        Value::Text(it) => json!(it),
        Value::Other(kind, shown) => json!(if shown.is_empty() { format!("<{kind}>") } else { shown.clone() }),
        Value::Record(_, fields) => fields.iter().map(|it| (it.0.clone(), from_value(&it.1))).collect(),
        Value::Tagged(tag, _) if tag == "undefined" => Json::Null,
        Value::Tagged(tag, _) if ["member", "sample"].contains(&&**tag) || WRAPPERS.contains(&&**tag) => {
            items().next().unwrap_or_default()
        }
        Value::Tagged(tag, _) if tag == "Ok" || tag == "Err" => json!({ tag: items().next() }),
        Value::Tagged(tag, _) if tag == "map" && items().all(|it| it[0].is_string()) => {
            items().map(|it| (it[0].as_str().unwrap_or("").to_string(), it[1].clone())).collect()
        }
        Value::List(_) | Value::Tagged(..) => items().collect(),
    }
}

/// A text that is no JSON is a string.
pub fn from_text(text: &str) -> Json {
    let spelled = match text.trim() {
        "TRUE" | "True" => "true",
        "FALSE" | "False" => "false",
        "None" | "NULL" => "null",
        other => other,
    };
    serde_json::from_str(spelled).unwrap_or_else(|_| text.into())
}

/// The value of a domain that the JSON stands for, if there is one.
pub fn to_value(json: &Json, domain: &Domain) -> Option<Value> {
    let items = || {
        json.as_array()?
            .iter()
            .zip(domain.parts().into_iter().cycle())
            .map(|it| to_value(it.0, it.1))
            .collect::<Option<Vec<_>>>()
    };
    let value = match (domain, json) {
        (Domain::Either(all), _) => return all.iter().find_map(|it| to_value(json, it)),
        (Domain::Exactly(only), _) => return (from_value(only) == *json).then(|| only.clone()),
        (Domain::Float { .. }, _) => Value::Float(json.as_f64().or_else(|| json.as_str()?.parse().ok())?),
        (Domain::Character, Json::String(text)) => Value::Character(text.parse().ok()?),
        (Domain::Tagged("map", pair), Json::Object(entries)) => Value::Tagged(
            "map".into(),
            entries.iter().map(|it| to_value(&json!([it.0, it.1]), pair)).collect::<Option<_>>()?,
        ),
        (Domain::List { .. }, _) => Value::List(items()?),
        (Domain::Tagged(tag, _), _) => Value::Tagged(tag.to_string(), items()?),
        (Domain::Tuple(_), _) => Value::Tagged("tuple".into(), items()?),
        (Domain::Record(class, fields), Json::Object(_)) => Value::Record(
            class.clone(),
            fields.iter().map(|it| Some((it.0.clone(), to_value(&json[&it.0], &it.1)?))).collect::<Option<_>>()?,
        ),
        _ => like(json, &Value::Null),
    };
    glasstest_symbolic::vary::admits(domain, &value).then_some(value)
}

/// The value that the JSON stands for, with the types of `model` as far as they fit.
pub fn like(json: &Json, model: &Value) -> Value {
    let parts = model.parts();
    let part = |at: usize| parts.get(at).or(parts.last()).copied().unwrap_or(&Value::Null);
    match (json, model) {
        _ if from_value(model) == *json => model.clone(),
        (Json::Null, _) => Value::Null,
        (_, Value::Tagged(tag, _)) if tag == "member" || WRAPPERS.contains(&&**tag) => {
            Value::Tagged(tag.clone(), vec![like(json, part(0))])
        }
        (Json::Bool(it), _) => Value::Bool(*it),
        (Json::Number(it), _) => it
            .as_i128()
            .filter(|_| !matches!(model, Value::Float(_)))
            .map_or_else(|| Value::Float(it.as_f64().unwrap_or(f64::NAN)), Value::Integer),
        (Json::String(text), Value::Float(_)) if let Ok(number) = text.parse() => Value::Float(number),
        (Json::String(text), Value::Character(_)) if let Ok(character) = text.parse() => Value::Character(character),
        (Json::String(text), Value::Other(kind, _)) => Value::Other(kind.clone(), text.clone()),
        (Json::String(text), _) => Value::Text(text.clone()),
        (Json::Array(all), _) => {
            let items = all.iter().enumerate().map(|it| like(it.1, part(it.0))).collect();
            if let Value::Tagged(tag, _) = model { Value::Tagged(tag.clone(), items) } else { Value::List(items) }
        }
        (Json::Object(entries), Value::Tagged(tag, _)) if tag == "map" => {
            Value::Tagged(tag.clone(), entries.iter().map(|it| like(&json!([it.0, it.1]), part(0))).collect())
        }
        (Json::Object(entries), Value::Tagged(..)) if let Some((tag, inner)) = entries.iter().next() => {
            Value::Tagged(tag.clone(), vec![like(inner, part(0))])
        }
        (Json::Object(entries), _) => {
            let (class, fields) = if let Value::Record(class, fields) = model {
                (class.clone(), &fields[..])
            } else {
                (String::new(), &[][..])
            };
            let field = |(name, it): (&String, &Json)| {
                (name.clone(), like(it, fields.iter().find(|it| it.0 == *name).map_or(&Value::Null, |it| &it.1)))
            };
            Value::Record(class, entries.iter().map(field).collect())
        }
    }
}

/// Where every number is a float, whole ones are written as integers.
pub fn arguments(values: &[Value], has_doubles: bool) -> Json {
    fn whole(json: Json) -> Json {
        match json {
            Json::Number(it) => it
                .as_f64()
                .filter(|it| it.fract() == 0.0 && it.abs() < 9e15 && it.to_bits() != (-0.0_f64).to_bits())
                .map_or(Json::Number(it), |it| json!(it as i64)),
            Json::Array(all) => all.into_iter().map(whole).collect(),
            other => other,
        }
    }
    let all = values.iter().map(from_value).collect();
    if has_doubles { whole(all) } else { all }
}

pub fn report(outcome: &Outcome) -> Json {
    let [mut tests, mut infeasible, mut unsolved, mut crashes] = [const { Vec::new() }; 4];
    for file in &outcome.files {
        let has_doubles = file.calling.evaluation().numbers == glasstest_model::Numbers::Doubles;
        for survivor in &file.survivors {
            let mutant = &survivor.mutant;
            let (scope, name) = mutant.function.rsplit_once('.').unwrap_or(("", &mutant.function));
            let mut entry = json!({
                "path": file.source.path, "function": name, "scope": scope, "line": mutant.line,
                "criterion": crate::mutants::CRITERION, "id": mutant.id, "requirement": survivor.change,
            });
            match &survivor.fate {
                Fate::Killed => {}
                Fate::Equivalent(provisos) => {
                    entry["assuming"] = json!(provisos);
                    infeasible.push(entry);
                }
                Fate::Unsolved(reason) => {
                    entry["reason"] = json!(reason);
                    unsolved.push(entry);
                }
            }
        }
        for function in &file.functions {
            let entry = |more: Json| entry(&file.source.path, function, more);
            let gap = |it: &Gap| {
                entry(json!({"line": it.line, "criterion": it.criterion.name(), "id": it.id, "requirement": it.asks}))
            };
            for test in &function.tests {
                let mut test_entry =
                    entry(json!({"args": arguments(&test.arguments, has_doubles), "covers": test.covers}));
                match &test.expected.ending {
                    Ending::Returned(value) => test_entry["returns"] = from_value(value),
                    Ending::Raised { kind, message } => {
                        test_entry["raises"] = json!({"type": kind.trim_start_matches('*'), "message": message})
                    }
                }
                if !file.survivors.is_empty() {
                    test_entry["kills"] = json!(test.kills);
                }
                test_entry["prints"] = json!(test.expected.printed);
                test_entry["changes"] = test
                    .expected
                    .changed
                    .iter()
                    .map(|it| (function.signature.parameters[it.0].name.clone(), from_value(&it.1)))
                    .collect();
                tests.push(test_entry);
            }
            for proved in &function.infeasible {
                infeasible.push(gap(proved));
                infeasible.last_mut().into_iter().for_each(|it| it["assuming"] = json!(proved.provisos));
            }
            unsolved.extend(function.unsolved.iter().map(gap));
            crashes.extend(
                function
                    .crashes
                    .iter()
                    .map(|it| entry(json!({"args": arguments(&it.0, has_doubles), "problem": it.1}))),
            );
        }
    }
    let skipped: Json = outcome
        .left_alone
        .iter()
        .map(|it| json!({"path": it.path, "function": it.function, "line": it.line, "reason": it.reason}))
        .collect();
    json!({"tests": tests, "infeasible": infeasible, "unsolved": unsolved, "crashes": crashes, "skipped": skipped})
}

fn entry(path: &str, function: &FunctionOutcome, mut more: Json) -> Json {
    (more["path"], more["function"], more["scope"]) =
        (json!(path), json!(function.signature.name), json!(function.signature.owner));
    more
}
