//! Probes around the code that mutants replace. runtimes/python/_glasstest/mutants.py is the other side.

use std::collections::BTreeMap;

use glasstest_model::{ExprId, Function, FunctionPlan, Kind, Span, Wrapping};

use super::Writer;
use super::ops::{PREFIX, flag};

/// Each with its indentation.
pub fn switched_statements(text: &str, function: &Function, plan: &FunctionPlan) -> BTreeMap<Span, Span> {
    let statements =
        plan.wrappings.iter().map(|it| &function[it.0]).filter(|it| matches!(it.kind, Kind::Statement { .. }));
    let indentation = |start: u32| Span::new(text[..start as usize].trim_end_matches([' ', '\t']).len() as u32, start);
    statements.map(|it| (it.span, indentation(it.span.start))).collect()
}

impl Writer<'_> {
    pub(super) fn wrapping(&mut self, function: &Function, id: ExprId, wrapping: &Wrapping) {
        let span = function[id].span;
        match (wrapping, &function[id].kind) {
            (Wrapping::Reach(reached), _) => self.edits.wrap(span, format!("(-{} or (", flag(*reached)), "))"),
            (Wrapping::Switch(switch, alternatives), Kind::Statement { .. }) => {
                let indentation = self.switched[&span].text(self.text);
                let arm = |(text, number): (&String, u8)| {
                    format!("if +{} == {number}: {text}\n{indentation}el", flag(*switch))
                };
                self.edits.wrap(span, String::from_iter(alternatives.iter().zip(1..).map(arm)) + "se: ", "");
            }
            (Wrapping::Switch(switch, alternatives), _) => {
                let arm = |(text, number): (&String, u8)| format!("({text}) if +{} == {number} else ", flag(*switch));
                let arms = String::from_iter(alternatives.iter().zip(1..).map(arm));
                self.edits.wrap(span, format!("(({arms}0) if +{} else (", flag(*switch)), "))");
            }
            (Wrapping::Compare { first, original, others }, &Kind::Binary { left, .. }) => {
                let operations = String::from_iter(
                    [original].into_iter().chain(others).map(|it| format!(", lambda a, b: a {it} b")),
                );
                self.edits.wrap(
                    function[left].span,
                    format!("{PREFIX}mutants.watch({}, (", flag(*first)),
                    format!("){operations})"),
                );
            }
            (Wrapping::Compare { .. } | Wrapping::Choice(..) | Wrapping::Edge(_), _) => {}
        }
    }
}
