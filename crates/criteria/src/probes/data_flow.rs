//! A register holds the number of a variable's last definition, and each ambiguous use records it.

use std::collections::BTreeMap;

use glasstest_model::graph::{AccessKind, HolderKind};
use glasstest_model::{Graph, Op, Point, Register, VariableId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Placer;
use crate::event::{Event, Questions};

/// A watched variable. Its definitions are numbered from 1; 0 is "unset".
struct Watch {
    register: Register,
    numbers: FxHashMap<usize, u32>,
}

impl Placer<'_> {
    pub(super) fn watch_definitions(&mut self, questions: &Questions) {
        let graph = self.graph;
        let mut watches: BTreeMap<VariableId, Watch> = BTreeMap::new();
        let mut reads: FxHashMap<usize, Vec<Event>> = FxHashMap::default();
        for event in questions.events() {
            let Event::Read { at, .. } = event else { continue };
            reads.entry(at).or_default().push(event);
            let watch = || Watch { register: self.register(), numbers: FxHashMap::default() };
            watches.entry(graph.accesses[at].variable).or_insert_with(watch);
        }
        let mut watched = Vec::new();
        for (index, access) in graph.accesses.iter().enumerate() {
            let Some(watch) = watches.get_mut(&access.variable) else { continue };
            watched.push(index);
            if access.kind == AccessKind::Definition {
                watch.numbers.insert(index, watch.numbers.len() as u32 + 1);
            }
        }
        for (&variable, watch) in &watches {
            if !graph.accesses[graph.nodes[0].accesses.clone()].iter().any(|it| it.variable == variable) {
                self.add(Point::Entry, Op::Set(watch.register, 0));
            }
        }

        // Holders that share a point come in the order in which they run, and each one's uses before its writes.
        watched.sort_by_key(|&index| (graph.accesses[index].holder, graph.accesses[index].kind != AccessKind::Use));
        let mut recorded = FxHashMap::default();
        for index in watched {
            let access = &graph.accesses[index];
            let Watch { register, numbers } = &watches[&access.variable];
            if access.kind != AccessKind::Use {
                let number = numbers.get(&index).copied().unwrap_or(0);
                points_for_write(graph, index)
                    .into_iter()
                    .for_each(|point| self.add(point, Op::Set(*register, number)));
            }
            for &event in reads.get(&index).into_iter().flatten() {
                let Event::Read { definition, verdict, .. } = event else { continue };
                let node = match (graph[access.holder].kind, verdict) {
                    (HolderKind::Condition { verdicts, .. }, Some(value)) => verdicts[usize::from(value)],
                    _ => graph[access.holder].node,
                };
                for point in graph.points_of(node).unwrap_or_default() {
                    let record = || self.mark_at(point, *register, numbers.len() as u32 + 1);
                    let flag = *recorded.entry((access.holder, access.variable, point)).or_insert_with(record);
                    self.answer(event, flag + numbers[&definition]);
                }
            }
        }
    }
}

/// Where a write is taken to have happened.
pub fn points_for_write(graph: &Graph, index: usize) -> SmallVec<[Point; 2]> {
    let access = &graph.accesses[index];
    let holder = &graph[access.holder];
    let stands_alone = matches!(holder.kind, HolderKind::Clause | HolderKind::Statement { after: Some(_) });
    if access.kind == AccessKind::Unset && (!stands_alone || holder.without_registers.is_some()) {
        return SmallVec::new();
    }
    match holder.kind {
        HolderKind::Condition { verdicts, .. } => verdicts.iter().filter_map(|&node| graph[node].point).collect(),
        HolderKind::Statement { after: Some(node) } => graph[node].point.into_iter().collect(),
        _ => graph.points_of(holder.node).unwrap_or_default(),
    }
}
