//! Reads what came of a call: a harness's reply, or the last words of its process.

use glasstest_criteria::Hits;
use glasstest_model::{Ending, Observation, Value};

/// Output past this is not kept, and the call is not used.
const MOST_OUTPUT: usize = 2000;
/// How the cause of a crash starts, if a sanitizer found it.
pub const UNDEFINED: &str = "undefined behaviour";

#[derive(Clone, Debug)]
pub enum Reply {
    /// With the flags that it raised.
    Ran(Observation, Hits),
    /// The precondition is false, an argument can't be made, or what happened is too large to write down.
    Rejected,
    /// The process ended, for this reason.
    Crashed(String),
    OverBudget,
}

pub fn if_writable(seen: Option<Observation>, hits: Hits) -> Reply {
    let seen = seen.filter(|it| it.printed.len() <= MOST_OUTPUT && !it.printed.contains(['\0', '\u{fffd}']));
    seen.map_or(Reply::Rejected, |it| Reply::Ran(it, hits))
}

/// None for `rejected`.
pub fn observation(line: &str, arguments: &[Value], printed: String) -> Option<Observation> {
    let mut words = line.split_ascii_whitespace();
    let ending = match (words.next()?, Value::from_wire(&mut words)?) {
        ("returned", value) => Ending::Returned(value),
        ("raised", Value::Text(kind)) => Ending::Raised {
            kind,
            message: if let Value::Text(it) = Value::from_wire(&mut words)? { it } else { String::new() },
        },
        _ => return None,
    };
    let mut changed = Vec::new();
    while let Some(Value::Integer(position)) = Value::from_wire(&mut words) {
        let now = Value::from_wire(&mut words)?;
        changed.extend((*arguments.get(position as usize)? != now).then_some((position as usize, now)));
    }
    Some(Observation { ending, changed, printed })
}

/// A sanitizer or a runtime says why, as it ends the process.
pub fn cause_of_death(status: i32, said: &str) -> String {
    let after =
        |mark: &str| said.lines().find_map(|line| Some(line.split_once(mark)?.1.split(" on ").next()?.to_string()));
    let undefined =
        after("runtime error: ").or_else(|| after("AddressSanitizer: ")).map(|it| format!("{UNDEFINED}: {it}"));
    undefined.unwrap_or_else(|| match status - 128 {
        libc::SIGSEGV | libc::SIGBUS => "a segmentation fault".into(),
        libc::SIGFPE => "an arithmetic trap".into(),
        libc::SIGABRT => "the process aborts".into(),
        _ => format!("the process ends with status {status}"),
    })
}
