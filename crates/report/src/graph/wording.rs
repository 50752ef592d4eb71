//! What nodes and edges say, in drawings and on the page.

use glasstest_flow::view::{Label, Role};
use glasstest_model::Span;

const LONGEST_STEP: usize = 56;
const LONGEST_LABEL: usize = 28;

pub fn step(role: Role, span: Span, text: &str) -> String {
    let code = || first_line(span.text(text), LONGEST_STEP);
    match role {
        Role::Entry => "entry".to_string(),
        Role::Exit => "exit".to_string(),
        Role::Try => "try".to_string(),
        Role::Catch => "which handler".to_string(),
        Role::Fork if span.is_empty() => "clean-up ends".to_string(),
        Role::Call => format!("call {}", code()),
        Role::Return => format!("back from {}", code()),
        Role::Statement | Role::Condition | Role::Choice | Role::Handler | Role::Fork => code(),
    }
}

/// The offset that gives a step its line. The exit stands just past its function.
pub fn place(role: Role, span: Span) -> u32 {
    if role == Role::Exit { span.start.saturating_sub(1) } else { span.start }
}

pub fn label(label: Label, text: &str) -> String {
    first_line(label.words(text), LONGEST_LABEL)
}

/// What opens a block says all there is to say about it. Other code that goes on ends in an ellipsis.
fn first_line(code: &str, longest: usize) -> String {
    let code = code.trim_start();
    let (mut line, mut goes_on) = (String::new(), false);
    for (count, character) in code.chars().enumerate() {
        if count == longest || matches!(character, '\n' | '\r') {
            goes_on = count == longest || !line.trim_end().ends_with([':', '{']);
            break;
        }
        line.push(if character == '\t' { ' ' } else { character });
    }
    visible(line.trim_end_matches([' ', '{', ';'])) + if goes_on { " …" } else { "" }
}

/// The user's text with nothing in it that XML forbids or a terminal would act on.
pub fn visible(text: &str) -> String {
    text.replace(|it: char| it.is_control() || matches!(it, '\u{fffe}' | '\u{ffff}'), "\u{fffd}")
}
