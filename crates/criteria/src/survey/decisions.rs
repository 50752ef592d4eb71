//! Outcomes, conditions and evaluations.

use glasstest_model::graph;

use super::Survey;
use crate::checklist::{Condition, Decision, Evaluation, Fact};
use crate::criterion::Need;
use crate::event::{self, Event};

const MOST_EVALUATIONS: u32 = 4096;
const MOST_CONDITIONS: usize = 1024;

impl Survey<'_> {
    pub(super) fn decisions(&mut self) -> Vec<Decision> {
        let mut decisions: Vec<_> = (0..self.graph.decisions.len()).filter_map(|index| self.decision(index)).collect();
        decisions.sort_by_key(|it| it.span.start);
        decisions
    }

    fn decision(&mut self, index: usize) -> Option<Decision> {
        let decision = &self.graph.decisions[index];
        if self.file.exclusions.covers_decision(decision.span) {
            return None;
        }
        if let (Some(_), Some(reason)) = (&decision.sharing, decision.without_registers) {
            let reason = format!("this decision's branches are not measured: {}", self.why_no_registers(reason));
            self.skip(decision.span, reason);
            return None;
        }
        let mut outcomes = Vec::new();
        for (index, outcome) in decision.outcomes.iter().enumerate() {
            if !self.file.exclusions.covers_outcome(decision.span, index) {
                outcomes.extend(self.outcome(index, outcome));
            }
        }
        // Conditions can't take both values without entering an excluded arm, so they go with it.
        let whole = outcomes.len() == decision.outcomes.len() && !decision.conditions.is_empty();
        let (conditions, evaluations) = match whole {
            true => (
                self.when(Need::Conditions, |this| this.conditions(decision)),
                self.when(Need::Evaluations, |this| this.evaluations(index)),
            ),
            false => Default::default(),
        };
        let approached = self.began(decision.holder);
        Some(Decision { span: decision.span, form: decision.form, approached, outcomes, conditions, evaluations })
    }

    fn conditions(&mut self, decision: &graph::Decision) -> Vec<Condition> {
        let checks = |it: &graph::Condition| Condition {
            span: it.span,
            verdicts: it.verdicts.map(|node| self.questions.reached(node)),
        };
        decision.conditions.iter().map(checks).collect()
    }

    fn evaluations(&mut self, index: usize) -> Vec<Evaluation> {
        let decision = &self.graph.decisions[index];
        let conditions = &decision.conditions;
        let in_one_way = event::reached_in_one_way(conditions);
        let obstacle = if conditions.len() > MOST_CONDITIONS {
            Some(format!("it has more than {MOST_CONDITIONS} conditions"))
        } else if event::ways_from(conditions)[0] > MOST_EVALUATIONS {
            Some(format!("it can be evaluated in more than {MOST_EVALUATIONS} ways"))
        } else {
            let reason = decision.without_registers.filter(|_| in_one_way.contains(&false));
            reason.map(|reason| self.why_no_registers(reason).to_string())
        };
        if let Some(obstacle) = obstacle {
            self.skip(
                decision.span,
                format!("mcdc and multiple-condition are not measured on this decision: {obstacle}"),
            );
            return Vec::new();
        }
        let check = |(position, way): (usize, event::Way)| {
            let event = match way.0.last() {
                Some(&(last, value)) if in_one_way[last] => {
                    Event::Reached(conditions[last].verdicts[usize::from(value)])
                }
                _ => Event::Evaluation { decision: index, index: position },
            };
            Evaluation::of(&way, conditions.len(), self.questions.any_of([event]))
        };
        event::evaluations(conditions).into_iter().enumerate().map(check).collect()
    }
}

impl Evaluation {
    pub(crate) fn of((verdicts, result): &event::Way, conditions: usize, happened: Fact) -> Self {
        let mut values = vec!['-'; conditions];
        verdicts.iter().for_each(|&(condition, value)| values[condition] = if value { 'T' } else { 'F' });
        Self { values: values.into_iter().collect(), result: *result, happened }
    }
}
