//! A comparison as text and as JSON.

use serde_json::{Value as Json, json};

use crate::{Comparison, Difference, Outcome};

pub fn json(comparison: &Comparison) -> Json {
    let difference =
        |it: &Difference| json!({ "args": it.arguments, "a": it.outcomes[0].to_json(), "b": it.outcomes[1].to_json() });
    json!({
        "differences": Vec::from_iter(comparison.differences.iter().map(difference)),
        "proved_equal": comparison.proof.is_some(),
        "proved_for": comparison.proof,
        "parameters": comparison.parameters,
        "inputs_tried": comparison.tried,
    })
}

/// Values are written as JSON, so none can break a line or steer a terminal.
pub fn text(comparison: &Comparison) -> String {
    let Comparison { parameters, differences, tried, proof, is_assuming } = comparison;
    if let Some(ranges) = proof {
        let lines = parameters.iter().zip(ranges).map(|(name, range)| format!("  {name}: {range}\n"));
        let lines = lines.chain(is_assuming.then(|| "  where the assumption holds\n".into()));
        return format!("Proved equal{}\n{}", if ranges.is_empty() { "." } else { " for" }, String::from_iter(lines));
    }
    let inputs = if *tried == 1 { "1 input".into() } else { format!("{tried} inputs") };
    if differences.is_empty() {
        return format!("No difference was found in {inputs}. That is not a proof that there is none.\n");
    }
    let describe = |it: &Difference| {
        let named = |(at, value): (usize, &Json)| {
            parameters.get(at).map_or(value.to_string(), |name| format!("{name} = {value}"))
        };
        let arguments: Vec<_> = it.arguments.iter().enumerate().map(named).collect();
        let [a, b] = it.outcomes.each_ref().map(|it| in_words(it, parameters));
        format!(
            "{}\n  A {a}\n  B {b}\n",
            if arguments.is_empty() { "With no arguments".into() } else { arguments.join(", ") }
        )
    };
    format!(
        "{}\nA and B differ. They were run on {inputs}.\n",
        Vec::from_iter(differences.iter().map(describe)).join("\n")
    )
}

fn in_words(outcome: &Outcome, parameters: &[String]) -> String {
    match outcome {
        Outcome::Returned { value, changed, printed } => {
            let changes = changed.iter().map(|(at, now)| format!(", leaves {} as {now}", parameters[*at]));
            let printing = (!printed.is_empty()).then(|| format!(", prints {}", json!(printed)));
            format!("returns {value}{}", String::from_iter(changes.chain(printing)))
        }
        Outcome::Printed(text) => format!("prints {}", json!(text)),
        Outcome::Failed { kind, message } if message.is_empty() => format!("fails with {kind}"),
        Outcome::Failed { kind, message } => format!("fails with {kind}: {}", json!(message)),
        Outcome::Endless => "doesn't end within its budget".into(),
    }
}
