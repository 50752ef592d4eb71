//! The parts of a file's chunk that explain decisions, loops and variables.

use glasstest_criteria::{FunctionResult, Status, checklist, completing_evaluation, independence_pair};
use glasstest_flow::view::Label;
use glasstest_model::graph::Form;
use glasstest_model::{PresenceForm, Span};
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::file::{Range, Translator};
use crate::graph::wording;

#[derive(Serialize)]
pub struct Decision {
    range: Range,
    line: u32,
    outcomes: Vec<Happening>,
    conditions: Vec<Condition>,
    /// Named by their conditions' values.
    evaluations: Vec<(Happening, bool)>,
}

/// Its name, its status and the set of tests in which it happened.
type Happening = (String, &'static str, usize);

#[derive(Serialize)]
struct Condition {
    range: Range,
    /// It was false; it was true.
    was: [bool; 2],
    /// None if MC/DC is not reported for it.
    mcdc: Option<&'static str>,
    /// Positions in the evaluations.
    pair: Option<[usize; 2]>,
    completing: Option<usize>,
}

#[derive(Serialize)]
pub struct Loop {
    line: u32,
    visits: Vec<Happening>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Definition<'r> {
    variable: &'r str,
    /// Its position among those of the chunk.
    function: usize,
    range: Range,
    line: u32,
    is_parameter: bool,
    /// Each with its line. They are named by the verdict, for a use in a condition.
    uses: Vec<(Range, u32, Happening)>,
}

impl<'r> Translator<'r> {
    pub fn decisions(&mut self) -> Vec<Decision> {
        let (result, mut decisions) = (&self.file.result, Vec::new());
        for function in result.functions() {
            let mut mcdc = FxHashMap::default();
            if let Some(criterion) = self.report.criteria.find("mcdc") {
                function.requirements(criterion, &mut |it| mcdc.extend([(it.span, it.status)]));
            }
            let shown = function.decisions.iter().filter(|it| result.shows(it.span));
            decisions.extend(shown.map(|it| self.decision(&function, it, &mcdc)));
        }
        decisions.sort_by_key(|it| (it.range[0], std::cmp::Reverse(it.range[1])));
        decisions
    }

    fn decision(
        &mut self,
        function: &FunctionResult,
        decision: &checklist::Decision,
        mcdc: &FxHashMap<Span, Status>,
    ) -> Decision {
        let text = self.text;
        let conditions = decision.conditions.iter().enumerate().map(|(index, it)| {
            let status = mcdc.get(&it.span).copied();
            let is_open = matches!(status, Some(Status::Missed | Status::Justified));
            Condition {
                range: self.range(it.span),
                was: it.verdicts.map(|fact| function.holds(fact)),
                mcdc: status.map(Status::name),
                pair: (status == Some(Status::Met)).then(|| independence_pair(function, decision, index)).flatten(),
                completing: is_open.then(|| completing_evaluation(function, decision, index)).flatten(),
            }
        });
        let conditions = conditions.collect();
        let outcomes = decision.outcomes.iter();
        let outcomes = outcomes
            .map(|it| self.happening(function, "branch", outcome_name(decision, it, text), it.taken, it.impossible));
        let outcomes = outcomes.collect();
        let evaluations = decision.evaluations.iter();
        let evaluations = evaluations.map(|it| {
            (self.happening(function, "multiple-condition", it.values.clone(), it.happened, false), it.result)
        });
        let evaluations = evaluations.collect();
        Decision {
            range: self.range(decision.span),
            line: function.file.line(decision.span),
            outcomes,
            conditions,
            evaluations,
        }
    }

    pub fn loops(&mut self) -> Vec<Loop> {
        let (result, mut loops) = (&self.file.result, Vec::new());
        for function in result.functions() {
            for each in &function.loops {
                let visits = each.visits.iter().map(|it| {
                    let name = ["zero times", "exactly once", "more than once"][it.rounds.min(2) as usize];
                    self.happening(&function, "loop", name.to_string(), it.happened, it.impossible)
                });
                loops.push(Loop { line: result.line(each.span), visits: visits.collect() });
            }
        }
        loops
    }

    pub fn definitions(&mut self) -> Vec<Definition<'r>> {
        let (result, mut definitions) = (&self.file.result, Vec::new());
        for (position, function) in result.functions().enumerate() {
            for definition in &function.checks.definitions {
                let uses = definition.uses.iter().map(|it| {
                    let name = it.verdict.map(|(test, value)| format!("{} {value}", result.quote(test)));
                    let happening = self.happening(&function, "all-uses", name.unwrap_or_default(), it.paired, false);
                    (self.range(it.span), result.line(it.span), happening)
                });
                definitions.push(Definition {
                    uses: uses.collect(),
                    variable: &definition.variable,
                    function: position,
                    range: self.range(definition.span),
                    line: result.line(definition.span),
                    is_parameter: definition.is_parameter,
                });
            }
        }
        definitions
    }

    fn happening(
        &mut self,
        function: &FunctionResult,
        criterion: &'static str,
        name: String,
        fact: checklist::Fact,
        impossible: bool,
    ) -> Happening {
        let status = match Status::of(function.holds(fact), impossible) {
            Status::Missed if self.justified.contains(&(criterion, function.index, fact)) => Status::Justified,
            status => status,
        };
        (name, status.name(), self.tests.of([(function.index, fact)]))
    }
}

fn outcome_name(decision: &checklist::Decision, outcome: &checklist::Outcome, text: &str) -> String {
    let names = match (decision.form, outcome.label) {
        (Form::Switch { .. }, Some(label)) => return format!("`{}`", wording::label(Label::Case(label), text)),
        (Form::Switch { .. }, None) => ["no arm matched"; 2],
        (Form::Test | Form::LoopTest, _) => ["false", "true"],
        (Form::Fallback, _) => ["stopped early", "reached the last operand"],
        (Form::Each, _) => ["another item", "done"],
        (Form::Presence(PresenceForm::OptionalChain | PresenceForm::Coalesce), _) => {
            ["has a value", "null or undefined"]
        }
        (Form::Presence(PresenceForm::Propagate), _) => ["succeeded", "failed"],
        (Form::Presence(PresenceForm::LetElse), _) => ["matched", "didn't match"],
    };
    names[usize::from(outcome.index > 0)].to_string()
}
