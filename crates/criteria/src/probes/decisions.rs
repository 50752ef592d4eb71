//! Registers for decisions: to number the ways through one, and to tell a chosen arm from one that was fallen into.

use glasstest_model::graph::Next;
use glasstest_model::{Flag, Op};
use rustc_hash::FxHashSet;

use super::Placer;
use crate::checklist::Evidence;
use crate::event::{self, Event, Questions};

impl Placer<'_> {
    pub(super) fn number_evaluations(&mut self, questions: &Questions) {
        let mut numbered = FxHashSet::default();
        for event in questions.events() {
            if let Event::Evaluation { decision, .. } = event
                && numbered.insert(decision)
            {
                self.number(decision);
            }
        }
    }

    /// Ball-Larus numbering: a false verdict skips the numbers of all the ways that the true one leads to, so each way
    /// sums to its own position. While there is only one way to a condition the sum is a constant, and needs no register.
    fn number(&mut self, decision: usize) {
        let conditions = &self.graph.decisions[decision].conditions;
        let (ways, in_one_way) = (event::ways_from(conditions), event::reached_in_one_way(conditions));
        let (sum, first) = (self.register(), self.reserve(ways[0]));
        let mut constants = vec![0; conditions.len()];
        for (index, condition) in conditions.iter().enumerate() {
            for (value, step) in [(1, 0), (0, event::ways_after(condition.next[1], &ways))] {
                let Some(point) = self.graph[condition.verdicts[value]].point else { continue };
                let flag = self.first_flag + first + step;
                match (in_one_way[index], condition.next[value]) {
                    (true, Next::Condition(next)) if in_one_way[next] => constants[next] = constants[index] + step,
                    (true, Next::Condition(_)) => self.add(point, Op::Set(sum, constants[index] + step)),
                    (true, Next::Result(_)) => self.add(point, Op::Mark(Flag(flag + constants[index]))),
                    (false, Next::Condition(_)) if step > 0 => self.add(point, Op::Add(sum, step)),
                    (false, Next::Condition(_)) => {}
                    (false, Next::Result(_)) => self.add(point, Op::MarkAt(Flag(flag), sum)),
                }
            }
        }

        // A verdict shows in the evaluations through it, unless a later condition can throw before one is recorded.
        let mut finishes = vec![false; conditions.len()];
        let always_finishes = |next: Next, finishes: &[bool]| match next {
            Next::Condition(next) => finishes[next],
            Next::Result(_) => true,
        };
        for (index, condition) in conditions.iter().enumerate().rev() {
            finishes[index] =
                condition.completes && condition.next.iter().all(|&next| always_finishes(next, &finishes));
        }
        let mut through = vec![[Evidence::new(), Evidence::new()]; conditions.len()];
        for (index, (way, _)) in event::evaluations(conditions).into_iter().enumerate() {
            self.answer(Event::Evaluation { decision, index }, first + index as u32);
            way.into_iter()
                .for_each(|(condition, value)| through[condition][usize::from(value)].push(first + index as u32));
        }
        for (condition, evidence) in conditions.iter().zip(through) {
            for (value, evidence) in evidence.into_iter().enumerate() {
                if always_finishes(condition.next[value], &finishes) {
                    self.at_nodes.push((condition.verdicts[value], evidence));
                }
            }
        }
    }

    /// A register is 1 from the start of the decision until control goes any other way than straight to the arm.
    pub(super) fn separate_shared_arms(&mut self, questions: &Questions) {
        let mut asked = None;
        for decision in &self.graph.decisions {
            let Some(sharing) = &decision.sharing else { continue };
            let asked = asked.get_or_insert_with(|| questions.events().collect::<FxHashSet<_>>());
            if !decision.outcomes.iter().any(|it| it.shared.is_some() && asked.contains(&Event::Reached(it.node))) {
                continue;
            }
            let direct = self.register();
            self.add(sharing.start, Op::Set(direct, 1));
            for outcome in &decision.outcomes {
                if let Some(point) = outcome.shared {
                    let flag = self.mark_at(point, direct, 2);
                    self.at_nodes.push((outcome.node, [flag + 1].into_iter().collect()));
                }
            }
            sharing.diversions.iter().for_each(|&point| self.add(point, Op::Set(direct, 0)));
        }
    }
}
