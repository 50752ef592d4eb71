//! What one side did with an input, and when two such outcomes count as the same.

use glasstest_generate::json;
use glasstest_model::{Ending, Numbers, Observation, Value};
use serde_json::{Value as Json, json};

use crate::function::Function;

#[derive(Clone, Debug)]
pub enum Outcome {
    Returned {
        value: Json,
        /// The arguments that changed, by position.
        changed: Vec<(usize, Json)>,
        printed: String,
    },
    /// By a command.
    Printed(String),
    /// An exception, a panic, a crash, or a command's status.
    Failed { kind: String, message: String },
    /// Past its budget.
    Endless,
}

/// What the sides' languages let their outcomes be compared by.
#[derive(Clone, Copy)]
pub struct Likeness {
    /// If not, 1 is the same as 1.0, and any failure as any other.
    pub is_one_language: bool,
    /// C has integers for truth values.
    pub has_numbers_for_truth: bool,
}

impl Likeness {
    pub fn of(sides: [Option<&Function>; 2]) -> Self {
        let [first, second] = sides.map(|it| it.map(Function::language));
        let has_numbers_for_truth = sides.iter().flatten().any(|it| it.numbers() == Numbers::Undefined);
        Self { is_one_language: first == second, has_numbers_for_truth }
    }

    pub fn are_same(self, a: &Outcome, b: &Outcome) -> bool {
        use Outcome::*;
        match (a, b) {
            (Returned { value, changed, printed }, Returned { value: other, changed: others, printed: text }) => {
                self.are_equal(value, other) && self.are_equal(&json!(changed), &json!(others)) && printed == text
            }
            (Printed(text), Returned { value, printed, .. }) | (Returned { value, printed, .. }, Printed(text)) => {
                match value {
                    Json::Null if !printed.is_empty() => printed.trim_end_matches(['\r', '\n']) == text,
                    Json::String(value) if value == text => true,
                    _ => self.are_equal(value, &json::from_text(text)),
                }
            }
            (Printed(a), Printed(b)) => a == b,
            (Failed { kind, .. }, Failed { kind: other, .. }) => !self.is_one_language || kind == other,
            (Endless, Endless) => true,
            _ => false,
        }
    }

    fn are_equal(self, a: &Json, b: &Json) -> bool {
        match (a, b) {
            (Json::Number(a), Json::Number(b)) if !self.is_one_language && a.is_f64() != b.is_f64() => {
                let whole = |it: &serde_json::Number| {
                    it.as_i128().or(it.as_f64().filter(|it| it.fract() == 0.0).map(|it| it as i128))
                };
                whole(a) == whole(b)
            }
            (&Json::Bool(truth), number @ Json::Number(_)) | (number @ Json::Number(_), &Json::Bool(truth)) => {
                self.has_numbers_for_truth && *number == json!(u8::from(truth))
            }
            (Json::Array(a), Json::Array(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|it| self.are_equal(it.0, it.1))
            }
            (Json::Object(a), Json::Object(b)) => {
                a.len() == b.len()
                    && a.iter().all(|(key, it)| b.get(key).is_some_and(|other| self.are_equal(it, other)))
            }
            _ => a == b,
        }
    }
}

impl Outcome {
    pub(crate) fn of(function: &Function, Observation { ending, changed, printed }: Observation) -> Self {
        let parameters = &function.target.signature.parameters;
        let position = |at: usize| parameters[..at].iter().filter(|it| it.is_chosen()).count();
        let shown = |value: Value| json::arguments(&[value], function.numbers() == Numbers::Doubles)[0].take();
        match ending {
            Ending::Returned(value) => {
                let changed = changed.into_iter().map(|(at, now)| (position(at), shown(now))).collect();
                // Rust returns an empty tuple where others return nothing.
                let is_nothing =
                    function.numbers() == Numbers::Checked && value == Value::Tagged("tuple".into(), Vec::new());
                Outcome::Returned { value: if is_nothing { Json::Null } else { shown(value) }, changed, printed }
            }
            Ending::Raised { kind, message } => Outcome::Failed { kind: kind.trim_start_matches('*').into(), message },
        }
    }

    /// A plain result is itself. Anything more is an object.
    pub fn to_json(&self) -> Json {
        match self {
            Outcome::Returned { value, changed, printed } if changed.is_empty() && printed.is_empty() => value.clone(),
            Outcome::Returned { value, changed, printed } => {
                let changed: serde_json::Map<_, _> =
                    changed.iter().map(|(at, now)| (at.to_string(), now.clone())).collect();
                json!({ "returns": value, "changed": changed, "printed": printed })
            }
            Outcome::Printed(text) => json::from_text(text),
            Outcome::Failed { kind, message } => json!({ "raises": kind, "message": message }),
            Outcome::Endless => json!({ "endless": true }),
        }
    }
}
