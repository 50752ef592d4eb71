//! Probes around the code that mutants replace.

use glasstest_model::{Kind, Wrapping};

use super::{HELD, Speller};

impl Speller<'_, '_> {
    pub(super) fn wrappings(&mut self) {
        let flags = self.flags_anywhere();
        for (id, wrapping) in &self.plan.wrappings {
            let expr = &self.function[*id];
            match (wrapping, &expr.kind) {
                (Wrapping::Reach(flag), _) => self.prefix(expr.span, &format!("{flags}[{}]=1", flag.0)),
                (Wrapping::Switch(flag, alternatives), kind) => {
                    let (switch, numbered) = (format!("{flags}[{}]", flag.0), alternatives.iter().zip(1..));
                    if let Kind::Statement { .. } = kind {
                        let arms = numbered.map(|(text, number)| format!("if({switch}=={number}){{{text}}}else "));
                        self.wrap(expr.span, String::from_iter(arms), "");
                    } else {
                        let arms =
                            String::from_iter(numbered.map(|(text, number)| format!("{switch}=={number}?({text}):")));
                        self.wrap(expr.span, format!("({switch}?{arms}0:("), "))");
                    }
                }
                (Wrapping::Compare { first, original, others }, &Kind::Binary { left, right, .. }) => {
                    let operations =
                        String::from_iter([original].into_iter().chain(others).map(|it| format!(",(a,b)=>a{it}b")));
                    self.wrap(self.function[left].span, format!("({HELD}=(0,"), "))");
                    self.wrap(
                        self.function[right].span,
                        format!("{flags}.compare({},{HELD},(", first.0),
                        format!("){operations})"),
                    );
                }
                (Wrapping::Compare { .. } | Wrapping::Choice(..) | Wrapping::Edge(_), _) => {}
            }
        }
    }
}
