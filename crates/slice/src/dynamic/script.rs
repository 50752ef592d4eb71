//! What replaying needs to know of one function, worked out when it is first called.

use glasstest_model::graph::NodeId;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::influence::{Influence, Influences};
use super::landmarks::landmarks;
use super::routes::Routes;
use crate::analysis::{Analysis, Piece};
use crate::body::Body;
use crate::hubs::{self, Cells, Hub, Hubs};
use crate::place::Need;
use crate::procedure::{Link, Procedure};
use crate::program::RoutineId;

pub struct Script<'s> {
    pub routine: RoutineId,
    pub body: &'s Body,
    pub procedure: &'s Procedure,
    pub routes: Routes<'s>,
    /// By item.
    pub duties: Vec<Duties>,
    /// By invocation: its node, and the position in that node's schedule at which the callee runs.
    pub stops: Vec<(NodeId, usize)>,
    /// By invocation, to the routines themselves.
    pub links: Vec<Vec<Link>>,
    /// Each invocation that may call a routine, with that one's position among its links.
    pub sites_by_callee: FxHashMap<RoutineId, Vec<(usize, usize)>>,
    /// By need: where its value comes from when no caller is known.
    pub given: Vec<Vec<usize>>,
    /// Each channel of a shared variable, with the hubs of its writes at load and at any time.
    pub shared: Vec<(u32, [Vec<usize>; 2])>,
    /// By part: its influence, once it has run.
    pub parts: Vec<std::cell::Cell<Option<Influence>>>,
}

/// What running an item means besides its own value.
#[derive(Clone, Default)]
pub struct Duties {
    pub takes_from: SmallVec<[usize; 1]>,
    /// With whether it replaces what the hub has.
    pub gives_to: Vec<(usize, bool)>,
    /// The criteria whose value it is, as bits.
    pub answers: u8,
    /// The criteria that a forward slice starts from here, as bits.
    pub starts: u8,
    pub begins: Option<usize>,
    /// Its value comes from a callee.
    pub is_outcome: bool,
    pub defines: Option<RoutineId>,
    pub prints: bool,
}

#[derive(Default)]
pub struct HubNumbers(FxHashMap<Hub, usize>);

impl HubNumbers {
    pub fn of(&mut self, hub: Hub) -> usize {
        let next = self.0.len();
        *self.0.entry(hub).or_insert(next)
    }

    fn all(&mut self, hubs: Hubs) -> Vec<usize> {
        hubs.into_iter().map(|it| self.of(it)).collect()
    }
}

impl<'s> Script<'s> {
    pub fn of(analysis: &'s Analysis, routine: RoutineId, numbers: &mut HubNumbers) -> Self {
        let (program, body, procedure) =
            (analysis.program, &analysis.bodies[routine.index()], &analysis.procedures[routine.index()]);
        let mut duties = vec![Duties::default(); procedure.items.len()];
        for &(item, need) in &procedure.ambient_reads {
            duties[item as usize].takes_from.extend(numbers.all(hubs::of_shared(need, false)));
        }
        for &(item, place) in &procedure.stores {
            let is_replacing =
                item < body.steps.len() as u32 && procedure.items[item as usize].writes.first().is_some_and(|it| it.1);
            for hub in hubs::of_write(program, routine, place) {
                let is_only_one = |symbol| analysis.names.owner(symbol).is_none_or(|it| program[it].is_top_level());
                let replaces = is_replacing
                    && matches!(hub, Hub::Shared { cells: Cells::Variable, symbol, .. } if is_only_one(symbol));
                duties[item as usize].gives_to.push((numbers.of(hub), replaces));
            }
        }
        for (index, start) in analysis.starts.iter().enumerate() {
            start.items.iter().filter(|it| it.0 == routine).for_each(|it| duties[it.1 as usize].answers |= 1 << index);
            start.sources.iter().filter(|it| it.0 == routine).for_each(|it| duties[it.1 as usize].starts |= 1 << index);
        }
        let links: Vec<_> = procedure.sites.iter().map(|it| analysis.links_to_routines(it)).collect();
        let (mut stops, mut sites_by_callee) = (Vec::new(), FxHashMap::<_, Vec<_>>::default());
        for (index, (site, invocation)) in procedure.sites.iter().zip(&body.invocations).enumerate() {
            duties[site.start as usize].begins = Some(index);
            let outcomes = site.writes.clone().chain([invocation.result.0, invocation.raise.0, invocation.failure.0]);
            outcomes.for_each(|it| duties[it as usize].is_outcome = true);
            links[index]
                .iter()
                .enumerate()
                .for_each(|(link, it)| sites_by_callee.entry(it.callee).or_default().push((index, link)));
            let node = procedure.items[site.start as usize].node;
            let start = procedure.schedule[node.index()].iter().position(|&it| it == site.start).unwrap_or(0);
            stops.push((node, start + 1 + site.needs.len()));
        }
        body.closures.iter().for_each(|&(inner, step)| duties[step.index()].defines = Some(inner));
        body.prints.iter().for_each(|it| duties[it.index()].prints = true);
        let needed = |&need: &Need| {
            if program.is_start(routine) { hubs::of_shared(need, true) } else { hubs::of_need(program, routine, need) }
        };
        let given = analysis.effects[routine.index()].needs.iter().map(|it| numbers.all(needed(it))).collect();
        let shared = procedure
            .shared
            .iter()
            .map(|&(channel, need)| (channel, [true, false].map(|it| numbers.all(hubs::of_shared(need, it)))))
            .collect();
        let routes =
            Routes::new(&body.graph, landmarks(program[routine].function, &body.graph).into_iter().map(|it| it.0));
        Self {
            routine,
            body,
            procedure,
            routes,
            duties,
            stops,
            links,
            sites_by_callee,
            given,
            shared,
            parts: vec![Default::default(); body.parts.len()],
        }
    }

    /// That of the part which an item belongs to.
    pub fn own_influence(&self, item: u32, influences: &mut Influences) -> Influence {
        let Some(part) = self.procedure.items[item as usize].part else { return Influence::NONE };
        let known = &self.parts[part.index()];
        known.set(known.get().or_else(|| Some(influences.of(Piece::Part(self.routine, part)))));
        known.get().unwrap_or_default()
    }
}
