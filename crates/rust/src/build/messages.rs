//! What the compiler says in JSON, one message to a line.

use std::ops::Range;
use std::path::PathBuf;

use serde_json::Value;

/// An error or a warning, and the places that it points to: the main one first, then the macro calls that led there.
pub struct Complaint {
    pub message: String,
    pub is_error: bool,
    pub places: Vec<Place>,
}

pub struct Place {
    pub file: PathBuf,
    pub line: u32,
    pub bytes: Range<usize>,
}

fn lines(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split_inclusive(|&byte| byte == b'\n')
}

/// Parts the notices that an output is ready, on which Cargo acts at once, from everything else.
pub fn part_notices(output: &[u8]) -> (Vec<u8>, Vec<u8>) {
    let is_notice = |line: &&[u8]| serde_json::from_slice::<Value>(line).is_ok_and(|it| it["artifact"].is_string());
    let (notices, others): (Vec<_>, Vec<_>) = lines(output).partition(is_notice);
    (notices.concat(), others.concat())
}

pub fn complaints(output: &[u8]) -> Vec<Complaint> {
    let messages = lines(output).filter_map(|line| serde_json::from_slice::<Value>(line).ok());
    let complaint = |error: Value| {
        let mut spans: Vec<&Value> = error["spans"].as_array().into_iter().flatten().collect();
        spans.sort_by_key(|span| span["is_primary"] != true);
        let calls = |span| std::iter::successors(Some(span), |it: &&Value| it["expansion"].get("span"));
        let place = |span: &Value| {
            let [line, start, end] = ["line_start", "byte_start", "byte_end"].map(|it| span[it].as_u64());
            Some(Place {
                file: span["file_name"].as_str()?.into(),
                line: line? as u32,
                bytes: start? as usize..end? as usize,
            })
        };
        let places = spans.into_iter().flat_map(calls).filter_map(place).collect();
        Complaint {
            message: error["message"].as_str().unwrap_or_default().into(),
            is_error: error["level"] == "error",
            places,
        }
    };
    messages.filter(|it| it["level"] == "error" || it["level"] == "warning").map(complaint).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spoiled_messages_are_parted_with_nothing_lost() {
        let span = r#""file_name":"a.rs","line_start":2,"byte_start":5,"byte_end":9,"is_primary":true"#;
        let error =
            format!(r#"{{"level":"error","message":"m","spans":[{{{span},"expansion":{{"span":{{{span}}}}}}}]}}"#);
        glasstest_fuzz::bytes(&[format!("{{\"artifact\":\"a.rmeta\"}}\n{error}\nplain\n")], 1000, |output| {
            let (notices, others) = part_notices(output);
            assert_eq!(notices.len() + others.len(), output.len());
            complaints(&others).iter().any(|it| it.is_error && it.places.len() == 2)
        });
    }
}
