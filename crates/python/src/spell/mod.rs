//! Writes a plan's probes into the source text.
//!
//! The text may gain lines: the runtime gives each node of its syntax tree the [`positions`] of the original before it
//! compiles it. runtimes/python/_glasstest/compiler.py reads the result.

mod mutants;
mod ops;
mod positions;

use std::collections::BTreeMap;

use glasstest_model::{Edits, ExprId, Module, Plan, Point, Span};

use crate::lower::TOP_LEVEL;
use crate::sites::{Chosen, Layout, Operand, Shape};
use ops::{PREFIX, Speller};

/// The original text, the text with probes and the table of positions, with a null character between them.
pub fn unit(text: &str, module: &Module, layout: &Layout, plan: &Plan) -> String {
    let mut edits = Edits::default();
    for (index, (sites, plan)) in layout.iter().zip(&plan.functions).enumerate().filter(|it| !it.1.1.probes.is_empty())
    {
        let speller = Speller::new(plan, sites, index == TOP_LEVEL.index());
        for (iterable, clause) in speller.comprehension_clauses() {
            edits.wrap(iterable, "", clause);
        }
        let function = &module.functions[index];
        for (first, operands) in plan.edges(function).rev() {
            for (operand, side) in operands.into_iter().zip(["left", "right"]) {
                edits.wrap(operand, format!("({PREFIX}edges.{side}({}, (", ops::flag(first)), ")))");
            }
        }
        let mut writer =
            Writer { text, speller, edits: &mut edits, switched: mutants::switched_statements(text, function, plan) };
        sites.iter().rev().for_each(|site| writer.site(&site.shape));
        plan.wrappings.iter().rev().for_each(|(expr, wrapping)| writer.wrapping(function, *expr, wrapping));
    }
    let mut kept = Vec::new();
    let instrumented = edits.apply_mapped(text, |span, offset| kept.push((span, offset)));
    [text, &instrumented, &positions::table(text, &instrumented, &kept)].join("\0")
}

struct Writer<'w> {
    text: &'w str,
    speller: Speller<'w>,
    edits: &'w mut Edits,
    /// The simple statements that a switch makes compound, each with its indentation.
    switched: BTreeMap<Span, Span>,
}

impl Writer<'_> {
    fn site(&mut self, shape: &Shape) {
        match shape {
            Shape::Statement { span, indentation, before, after } => {
                let indentation = indentation.or(self.switched.get(span).copied());
                let separator = indentation.map_or("; ".to_string(), |it| format!("\n{}", it.text(self.text)));
                let before = self.speller.statements(before).map(|probes| probes + &separator);
                let anchor = indentation.map(|it| positions::anchor(it.end)).unwrap_or_default();
                let after = self.speller.statements(after).map(|probes| separator + &probes + &anchor);
                self.edits.wrap(*span, before.unwrap_or_default(), after.unwrap_or_default());
            }
            Shape::MissingClause { statement, indentation, head, point } => {
                if let Some(probes) = self.speller.statements(&[*point]) {
                    let (anchor, indentation) = (positions::anchor(indentation.end), indentation.text(self.text));
                    self.edits.wrap(*statement, "", format!("\n{indentation}{head}: {probes}{anchor}"));
                }
            }
            Shape::Prefix { span, points } => {
                if let Some(probes) = self.speller.expression(points, false) {
                    self.edits.wrap(*span, format!("({probes} or ("), "))");
                }
            }
            Shape::Suffix { span, point } => {
                if let Some(probes) = self.speller.expression(&[*point], true) {
                    self.edits.wrap(*span, "((", format!("), {probes})[0]"));
                }
            }
            Shape::Condition { span, expr } => self.condition(*span, *expr),
            Shape::Choice { span, operands, .. } => {
                if shape.points().into_iter().any(|point| self.speller.has_probes(point)) {
                    self.edits.wrap(*span, format!("({PREFIX}keep["), "])");
                    operands.iter().for_each(|operand| self.operand(operand));
                }
            }
        }
    }

    /// The probes for true and false, as expressions with those values; None if there are none.
    fn verdicts(&self, expr: ExprId) -> Option<[String; 2]> {
        let [when_true, when_false] =
            [true, false].map(|value| self.speller.expression(&[Point::Condition(expr, value)], value));
        (when_true.is_some() || when_false.is_some())
            .then(|| [when_true.unwrap_or("True".to_string()), when_false.unwrap_or("False".to_string())])
    }

    /// A conditional expression asks for the truth once in any context, which `and` and `or` don't.
    fn condition(&mut self, span: Span, expr: ExprId) {
        if let Some([when_true, when_false]) = self.verdicts(expr) {
            self.edits.wrap(span, format!("({when_true} if ("), format!(") else {when_false})"));
        }
    }

    /// `value in keeper` gives the value's truth, and sets the value aside if it is the one chosen. `keeper[…]` takes it.
    fn operand(&mut self, &Operand { span, expr, chosen }: &Operand) {
        let after = match (chosen, self.verdicts(expr)) {
            (Chosen::When(value), _) => {
                self.condition(span, expr);
                format!(") in {PREFIX}keep_{value})")
            }
            (Chosen::Always, None) => format!(") in {PREFIX}keep)"),
            (Chosen::Always, Some([when_true, when_false])) => format!(
                ") in {PREFIX}keep and ({when_true} if ~{PREFIX}keep is True else ~{PREFIX}keep is False and {when_false}))"
            ),
        };
        self.edits.wrap(span, "((", after);
    }
}
