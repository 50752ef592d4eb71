//! Def-use pairs, and the variables whose pairs can't be observed.
//!
//! A use is observed when its holder begins, or for a condition at its verdict. A write is observed when its holder
//! completes, or where that has no point, when it begins.

use std::collections::BTreeMap;

use glasstest_flow::{Reaching, ReachingDefinitions};
use glasstest_model::graph::{Access, AccessKind, HolderId, HolderKind};
use glasstest_model::{Graph, Sharing, VariableId};

use super::{Survey, beginnings};
use crate::checklist::{Definition, Use};
use crate::event::Event;

/// A variable, and the positions of its accesses.
type Accessed = (VariableId, Vec<usize>);

/// Whether a register must tell which write the use read.
fn is_ambiguous(reaching: &Reaching) -> bool {
    reaching.definitions.len() + usize::from(reaching.may_be_unset) > 1
}

impl Survey<'_> {
    pub(super) fn definitions(&mut self) -> Vec<Definition> {
        let Some((reaching, variables)) = self.observable_variables() else { return Vec::new() };
        let mut definitions: Vec<_> = variables.iter().flat_map(|it| self.pairs(&it.1, &reaching)).collect();
        definitions.sort_by_key(|it| it.span.start);
        definitions
    }

    /// What reaches each use, and the variables with their accesses. Lists those that are left out.
    pub(super) fn observable_variables(&mut self) -> Option<(Vec<Reaching>, Vec<Accessed>)> {
        let Some(ReachingDefinitions(reaching)) = ReachingDefinitions::of(self.function, self.graph) else {
            let reason = format!("data flow is not measured in `{}`: it is too large", self.function.name);
            self.skip(self.function.head, reason);
            return None;
        };
        let mut observable = Vec::new();
        let by_variable = self.graph.accesses_by_variable(self.function);
        for (index, (variable, accesses)) in self.function.variables.iter().zip(by_variable).enumerate() {
            match self.obstacle(variable.sharing, &accesses, &reaching) {
                Some(obstacle) if self.counts(variable.span) => {
                    self.skip(variable.span, format!("data flow is not measured for `{}`: {obstacle}", variable.name));
                }
                Some(_) => {}
                None => observable.push((VariableId::new(index), accesses)),
            }
        }
        Some((reaching, observable))
    }

    /// Why a variable's pairs can't be observed, if they can't.
    fn obstacle(&self, sharing: Sharing, accesses: &[usize], reaching: &[Reaching]) -> Option<String> {
        if let Sharing::Written(reason) = sharing {
            return Some(reason.to_string());
        }
        if !accesses.iter().any(|&index| is_ambiguous(&reaching[index])) {
            return None;
        }
        let graph = self.graph;
        let is_observed =
            |&index: &usize| graph.accesses[index].kind == AccessKind::Definition || is_ambiguous(&reaching[index]);
        let observed: Vec<usize> = accesses.iter().copied().filter(is_observed).collect();
        for (position, &index) in observed.iter().enumerate() {
            let access = &graph.accesses[index];
            let holder = &graph[access.holder];
            if let Some(reason) = holder.without_registers {
                return Some(self.why_no_registers(reason).to_string());
            }
            let is_condition = matches!(holder.kind, HolderKind::Condition { .. });
            let inside = |other: &&usize| holder.accesses.contains(other);
            let earlier = observed[..position].iter().rev().take_while(inside).map(|&it| &graph.accesses[it]);
            let later = observed[position + 1..].iter().take_while(inside).map(|&it| &graph.accesses[it]);
            let placeable = is_condition || graph.points_of(holder.node).is_some();
            if !placeable || is_seen_out_of_order(graph, access, earlier, later) {
                return Some("it is set in the middle of an expression".to_string());
            }
        }
        None
    }

    /// The pairs of one variable, by definition.
    pub(super) fn pairs(&mut self, accesses: &[usize], reaching: &[Reaching]) -> Vec<Definition> {
        let graph = self.graph;
        let mut sites: BTreeMap<usize, BTreeMap<HolderId, Vec<usize>>> = BTreeMap::new();
        for &at in accesses.iter().filter(|&&at| self.counts(graph.accesses[at].span)) {
            for &definition in reaching[at].definitions.iter().filter(|&&it| self.counts(graph.accesses[it].span)) {
                sites
                    .entry(definition)
                    .or_default()
                    .entry(graph.site_of(graph.accesses[at].holder))
                    .or_default()
                    .push(at);
            }
        }
        let mut definitions = Vec::new();
        for (definition, sites) in sites {
            let mut uses = Vec::new();
            for (site, named_at) in sites {
                let verdicts = match graph[site].kind {
                    HolderKind::Condition { verdicts, .. } => {
                        vec![Some((true, verdicts[1])), Some((false, verdicts[0]))]
                    }
                    _ => vec![None],
                };
                for verdict in verdicts {
                    let ran = |at: usize| match verdict {
                        Some((_, node)) => [node].into_iter().collect(),
                        None => beginnings(graph, graph.accesses[at].holder),
                    };
                    let paired = named_at.iter().flat_map(|&at| match is_ambiguous(&reaching[at]) {
                        true => vec![Event::Read { at, definition, verdict: verdict.map(|it| it.0) }],
                        false => ran(at).into_iter().map(Event::Reached).collect(),
                    });
                    uses.push(Use {
                        span: graph.accesses[named_at[0]].span,
                        verdict: verdict.map(|it| (graph[site].span, it.0)),
                        paired: self.questions.any_of(paired),
                        ran: self.questions.any_of(named_at.iter().flat_map(|&at| ran(at)).map(Event::Reached)),
                    });
                }
            }
            let access = &graph.accesses[definition];
            let variable = &self.function[access.variable];
            definitions.push(Definition {
                variable: variable.name.to_string(),
                span: access.span,
                is_parameter: variable.is_parameter && access.node == Graph::ENTRY,
                began: self.began(access.holder),
                uses,
            });
        }
        definitions
    }
}

/// Whether the probe for `access` would run on the wrong side of that for another access to the variable in its holder.
fn is_seen_out_of_order<'g>(
    graph: &Graph,
    access: &Access,
    mut earlier: impl Iterator<Item = &'g Access>,
    mut later: impl Iterator<Item = &'g Access>,
) -> bool {
    let is_write = |other: &Access| other.kind == AccessKind::Definition;
    let is_nested = |other: &Access| other.holder != access.holder;
    match (is_write(access), graph[access.holder].kind) {
        (true, _) if !access.certain => true,
        (true, HolderKind::Condition { .. } | HolderKind::Statement { after: Some(_) }) => later.any(is_nested),
        (true, _) => earlier.any(is_nested),
        (false, HolderKind::Condition { .. }) => {
            earlier.any(|other| is_write(other) && !is_nested(other))
                || later.any(|other| is_write(other) && is_nested(other))
        }
        (false, _) => earlier.any(is_write),
    }
}
