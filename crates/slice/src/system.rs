//! The dependences of a whole program, and the search along them that keeps each call apart from the others.

use fixedbitset::FixedBitSet;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{Analysis, Piece};
use crate::hubs::{self, Hub};
use crate::local_edges::LocalEdges;
use crate::procedure::{Ports, Procedure};
use crate::program::RoutineId;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    /// What affects the criterion.
    Backward,
    /// What the criterion affects.
    Forward,
}

/// How an edge, taken in the direction of the search, crosses between functions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Crossing {
    None,
    IntoCallee,
    ToCaller,
    /// To code that may have been called from anywhere.
    Afresh,
}

/// A search goes to callers only until it has entered a callee, since the edges through each call say what comes back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    CallersToo,
    CalleesOnly,
}

pub struct System<'a> {
    pub analysis: &'a Analysis<'a>,
    /// By routine or dispatcher, and then one more for the declarations. The hubs follow those.
    first_vertex: Vec<u32>,
    declarations: Vec<Piece>,
    /// By vertex, where its edges start.
    starts: Vec<u32>,
    edges: Vec<(u32, Crossing)>,
}

/// The vertices that a search has reached.
pub struct Marks {
    pub reached: FixedBitSet,
    with_callers: FixedBitSet,
}

/// Each outcome of a call with an input that it depends on, in the order of the outcomes.
fn through_calls(procedure: &Procedure, summaries: &[Vec<Ports>]) -> Vec<(u32, u32)> {
    let (mut edges, mut seen) = (Vec::new(), FxHashSet::default());
    for site in &procedure.sites {
        // The targets of one call mostly have the same edges.
        if site.links.len() > 1 {
            seen.clear();
        }
        for link in &site.links {
            for (&output, &ports) in link.outputs.iter().zip(&summaries[link.callee.index()]) {
                let own = ports_in(ports).filter_map(|it| Some((output, link.inputs[it]?)));
                edges.extend(own.filter(|&it| site.links.len() == 1 || seen.insert(it)));
            }
        }
    }
    edges.sort_by_key(|it| it.0);
    edges
}

pub fn ports_in(mut ports: Ports) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let port = (ports != 0).then(|| ports.trailing_zeros() as usize)?;
        ports &= ports - 1;
        Some(port)
    })
}

impl<'a> System<'a> {
    pub fn of(analysis: &'a Analysis<'a>, direction: Direction) -> Self {
        let (procedures, bodies) = (&analysis.procedures, &analysis.bodies);
        let local = |(id, procedure): (usize, &Procedure)| match bodies.get(id) {
            Some(body) => LocalEdges::of(procedure, &body.graph),
            None => LocalEdges::none(procedure),
        };
        let local: Vec<_> = procedures.par_iter().enumerate().map(local).collect();
        let mut summaries: Vec<Vec<Ports>> = vec![Vec::new(); procedures.len()];
        let summarise = |summaries: &Vec<Vec<Ports>>, routine: RoutineId| {
            let (procedure, is_called) =
                (&procedures[routine.index()], !analysis.calls.callers[routine.index()].is_empty());
            if is_called {
                local[routine.index()].summarise(procedure, &through_calls(procedure, summaries))
            } else {
                Vec::new()
            }
        };
        analysis.calls.settle(&mut summaries, summarise, |all, routine, found| {
            std::mem::replace(&mut all[routine.index()], found) != all[routine.index()]
        });

        let ends = local.iter().scan(0, |end, it| {
            *end += it.sources.len() as u32;
            Some(*end)
        });
        let first_vertex = [0].into_iter().chain(ends).collect();
        let files = analysis.program.files.iter().enumerate();
        let declarations = files
            .flat_map(|(file, it)| (0..it.module.links.declarations.len()).map(move |it| Piece::Declaration(file, it)))
            .collect();
        let mut system = Self { analysis, first_vertex, declarations, starts: Vec::new(), edges: Vec::new() };
        let own_edges = |routine: usize| system.edges_of(RoutineId::new(routine), &local[routine], &summaries);
        let mut edges: Vec<_> = (0..procedures.len()).into_par_iter().map(own_edges).collect();
        let (through_hubs, vertices) = system.edges_through_hubs();
        edges.push(through_hubs);
        system.index(&edges, vertices, direction);
        rayon::spawn(move || drop((local, edges)));
        system
    }

    pub fn vertex(&self, routine: RoutineId, item: u32) -> u32 {
        self.first_vertex[routine.index()] + item
    }

    pub fn vertex_of_declaration(&self, declaration: Piece) -> Option<u32> {
        Some(self.first_vertex.last()? + self.declarations.binary_search(&declaration).ok()? as u32)
    }

    /// Each goes from what depends to what it depends on.
    fn edges_of(&self, routine: RoutineId, local: &LocalEdges, summaries: &[Vec<Ports>]) -> Vec<(u32, u32, Crossing)> {
        let (procedures, own) = (&self.analysis.procedures, |item| self.vertex(routine, item));
        let procedure = &procedures[routine.index()];
        let within =
            (0..).zip(&local.sources).flat_map(|(vertex, sources)| sources.iter().map(move |&it| (vertex, it)));
        let mut edges: Vec<_> = within
            .chain(through_calls(procedure, summaries))
            .map(|it| (own(it.0), own(it.1), Crossing::None))
            .collect();
        for link in procedure.sites.iter().flat_map(|it| &it.links) {
            let (callee, theirs) = (&procedures[link.callee.index()], |item| self.vertex(link.callee, item));
            edges.extend(
                link.outputs.iter().zip(&callee.outputs).map(|it| (own(*it.0), theirs(*it.1), Crossing::IntoCallee)),
            );
            edges.extend(
                callee
                    .inputs
                    .iter()
                    .zip(&link.inputs)
                    .filter_map(|it| Some((theirs(*it.0), own((*it.1)?), Crossing::ToCaller))),
            );
        }
        let closures = self.analysis.bodies.get(routine.index()).into_iter().flat_map(|it| &it.closures);
        edges.extend(closures.map(|&(inner, step)| (self.vertex(inner, 0), own(step.0), Crossing::None)));
        edges
    }

    /// Also gives the number of vertices.
    fn edges_through_hubs(&self) -> (Vec<(u32, u32, Crossing)>, usize) {
        let (analysis, program) = (self.analysis, self.analysis.program);
        let first_hub = self.first_vertex[analysis.procedures.len()] + self.declarations.len() as u32;
        let (mut hubs, mut edges) = (FxHashMap::<Hub, u32>::default(), Vec::new());
        let mut take = |reader: u32, hub: Hub| {
            let next = first_hub + hubs.len() as u32;
            edges.push((reader, *hubs.entry(hub).or_insert(next), Crossing::Afresh));
        };
        for routine in program.routine_ids() {
            analysis.hub_reads(routine).for_each(|(item, hub)| take(self.vertex(routine, item), hub));
        }
        let mut declared = Vec::new();
        for (piece, takes_from, gives_to) in analysis.declarations() {
            let Some(vertex) = self.vertex_of_declaration(piece) else { continue };
            takes_from.into_iter().for_each(|it| take(vertex, it));
            declared.extend(gives_to.into_iter().map(|it| (vertex, it)));
        }
        let written = |routine: RoutineId| {
            let stores = analysis.procedures[routine.index()].stores.iter();
            stores.flat_map(move |&(item, place)| {
                hubs::of_write(program, routine, place).into_iter().map(move |it| (self.vertex(routine, item), it))
            })
        };
        let writes = program.routine_ids().flat_map(written).chain(declared);
        edges.extend(writes.filter_map(|(writer, hub)| Some((*hubs.get(&hub)?, writer, Crossing::Afresh))));
        (edges, first_hub as usize + hubs.len())
    }

    fn index(&mut self, edges: &[Vec<(u32, u32, Crossing)>], vertices: usize, direction: Direction) {
        let directed = |&(from, to, crossing): &(u32, u32, Crossing)| match (direction, crossing) {
            (Direction::Backward, _) => (from, to, crossing),
            (_, Crossing::IntoCallee) => (to, from, Crossing::ToCaller),
            (_, Crossing::ToCaller) => (to, from, Crossing::IntoCallee),
            _ => (to, from, crossing),
        };
        self.starts = vec![0; vertices + 1];
        edges.iter().flatten().for_each(|it| self.starts[directed(it).0 as usize] += 1);
        (1..=vertices).for_each(|it| self.starts[it] += self.starts[it - 1]);
        self.edges = vec![(0, Crossing::None); self.starts[vertices] as usize];
        for (from, to, crossing) in edges.iter().flatten().map(directed) {
            self.starts[from as usize] -= 1;
            self.edges[self.starts[from as usize] as usize] = (to, crossing);
        }
    }

    pub fn no_marks(&self) -> Marks {
        let empty = FixedBitSet::with_capacity(self.starts.len());
        Marks { reached: empty.clone(), with_callers: empty }
    }

    /// Marks all that the seeds lead to, through the vertices that `may_pass`.
    pub fn search(
        &self,
        marks: &mut Marks,
        seeds: impl IntoIterator<Item = u32>,
        reach: Reach,
        may_pass: impl Fn(u32) -> bool,
    ) {
        let mut pending: Vec<_> = seeds.into_iter().map(|it| (it, reach)).collect();
        while let Some((vertex, reach)) = pending.pop() {
            let is_known = match reach {
                _ if !may_pass(vertex) => true,
                Reach::CallersToo => marks.with_callers.put(vertex as usize),
                Reach::CalleesOnly => marks.reached.contains(vertex as usize),
            };
            if is_known {
                continue;
            }
            marks.reached.insert(vertex as usize);
            pending.extend(self.edges_from(vertex).iter().filter_map(|&(to, crossing)| match crossing {
                Crossing::ToCaller if reach == Reach::CalleesOnly => None,
                Crossing::None | Crossing::ToCaller => Some((to, reach)),
                Crossing::IntoCallee => Some((to, Reach::CalleesOnly)),
                Crossing::Afresh => Some((to, Reach::CallersToo)),
            }));
        }
    }

    pub(crate) fn vertices(&self) -> usize {
        self.starts.len() - 1
    }

    pub(crate) fn edges_from(&self, vertex: u32) -> &[(u32, Crossing)] {
        &self.edges[self.starts[vertex as usize] as usize..self.starts[vertex as usize + 1] as usize]
    }

    /// The vertices with an edge to any of these.
    pub fn before(&self, targets: &[u32]) -> Vec<u32> {
        let leads_there = |&vertex: &u32| self.edges_from(vertex).iter().any(|it| targets.contains(&it.0));
        (0..self.starts.len() as u32 - 1).filter(leads_there).collect()
    }

    pub fn after(&self, vertex: u32) -> impl Iterator<Item = u32> {
        self.edges_from(vertex).iter().map(|it| it.0)
    }

    /// Whether the vertex only says whether a node runs.
    pub fn is_control(&self, vertex: u32) -> bool {
        let (routine, offset) = self.split(vertex);
        self.analysis
            .procedures
            .get(routine)
            .is_some_and(|it| (it.items.len()..it.items.len() + it.schedule.len()).contains(&offset))
    }

    fn split(&self, vertex: u32) -> (usize, usize) {
        let routine = self.first_vertex.partition_point(|&it| it <= vertex) - 1;
        (routine, (vertex - self.first_vertex[routine]) as usize)
    }

    /// What a vertex is a part of, if the source shows it.
    pub fn piece(&self, vertex: u32) -> Option<Piece> {
        let (routine, offset) = self.split(vertex);
        match self.analysis.procedures.get(routine) {
            Some(procedure) => Some(Piece::Part(RoutineId::new(routine), procedure.items.get(offset)?.part?)),
            None => self.declarations.get(offset).copied(),
        }
    }

    pub fn pieces(&self, marks: &Marks) -> impl Iterator<Item = Piece> {
        marks.reached.ones().filter_map(|it| self.piece(it as u32))
    }
}
