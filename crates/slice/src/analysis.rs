//! Runs the analyses that every kind of slice needs, and turns their findings into lines.

use std::collections::{BTreeMap, BTreeSet};

use glasstest_model::Span;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::body::{Body, PartId};
use crate::call_graph::CallGraph;
use crate::callees::Flow;
use crate::criterion::{Criterion, Found, Refusal, own_offsets};
use crate::effects::{AllEffects, Effects};
use crate::extract::{self, Context, Watch};
use crate::hubs::{self, Cells, Hub, Hubs};
use crate::library::Library;
use crate::names::Names;
use crate::procedure::{Link, Procedure, Site};
use crate::program::{Program, RoutineId};
use crate::spelling::words;
use crate::undeclared::Undeclared;
use crate::variables::Variables;

/// What a slice is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Piece {
    Part(RoutineId, PartId),
    /// By its file, and its position among that file's.
    Declaration(usize, usize),
}

impl Piece {
    /// The head of a function runs no code of its own, though it may share a line with some.
    pub fn is_statement(self) -> bool {
        !matches!(self, Piece::Part(_, Body::HEAD))
    }
}

/// Lines, by the position of their file.
pub type LineSet = BTreeMap<usize, BTreeSet<u32>>;

/// What an analysis is for.
#[derive(Default)]
pub struct Purpose<'q> {
    pub criteria: &'q [Criterion],
    /// Whether any statement may be asked about later.
    pub is_for_every_line: bool,
    /// The words in the project's tests, which may call the functions that they name.
    pub names_in_tests: FxHashSet<&'q str>,
}

/// Where a criterion's slices start.
pub struct Start {
    /// What stands on its line.
    pub pieces: Vec<Piece>,
    /// The items that give its value.
    pub items: Vec<(RoutineId, u32)>,
    /// The items that its value comes from on its own line, and so those that pass it on.
    pub sources: Vec<(RoutineId, u32)>,
}

pub struct Analysis<'p> {
    pub program: &'p Program<'p>,
    /// Parallel to the purpose's criteria.
    pub starts: Vec<Start>,
    pub(crate) names: Names<'p>,
    /// By routine.
    pub(crate) bodies: Vec<Body>,
    /// These are by routine or dispatcher.
    pub(crate) procedures: Vec<Procedure>,
    pub(crate) effects: Vec<Effects>,
    pub(crate) calls: CallGraph,
}

impl<'p> Analysis<'p> {
    /// A refusal comes with the position of its criterion.
    pub fn of(program: &'p Program<'p>, purpose: &Purpose) -> Result<Self, (usize, Refusal)> {
        let find = |(index, it): (usize, &Criterion)| it.find(program).map_err(|refusal| (index, refusal));
        let found: Vec<Found> = purpose.criteria.iter().enumerate().map(find).collect::<Result<_, _>>()?;
        let mut watch = Watch { everything: purpose.is_for_every_line, ..Watch::default() };
        for (criterion, found) in purpose.criteria.iter().zip(&found).rev() {
            watch.statements.extend(found.statements.iter().map(|&it| (it, criterion.variable.as_deref())));
        }
        let names = Names::of(program);
        let flow = Flow::of(&names, &Library::of(program));
        let undeclared = Undeclared::of(&names, &flow);
        let variables = Variables::of(&names, &flow, &undeclared);
        let context =
            Context { names: &names, flow: &flow, variables: &variables, undeclared: &undeclared, watch: &watch };
        let routines = || (0..program.routines.len()).into_par_iter().map(RoutineId::new);
        let mut bodies: Vec<Body> = routines().map(|it| extract::body(context, it)).collect();
        let calls = CallGraph::of(program, &mut bodies, &|it| purpose.names_in_tests.contains(it));
        let all = AllEffects::of(&names, &bodies, &calls, variables.ambient);
        let procedure = |id: RoutineId| match calls.dispatchers.targets(id) {
            Some(targets) => Procedure::of_dispatcher(id, targets, &bodies, &all),
            None => Procedure::of(id, &bodies, &all, program.conventions.calls.has_pointers),
        };
        let procedures = (0..calls.dispatchers.end()).into_par_iter().map(RoutineId::new).map(procedure).collect();
        let AllEffects { effects, aliases, .. } = all;
        rayon::spawn(move || drop(aliases));
        drop(flow);

        let mut analysis = Self { program, starts: Vec::new(), names, bodies, procedures, effects, calls };
        let start = |(index, (criterion, found)): (usize, (&Criterion, &Found))| {
            analysis.start(criterion, found).map_err(|it| (index, it))
        };
        analysis.starts = purpose.criteria.iter().zip(&found).enumerate().map(start).collect::<Result<_, _>>()?;
        Ok(analysis)
    }

    fn start(&self, criterion: &Criterion, found: &Found) -> Result<Start, Refusal> {
        let declarations = found.declarations.iter().map(|&it| Piece::Declaration(criterion.file, it));
        let mut start = Start { pieces: declarations.collect(), items: Vec::new(), sources: Vec::new() };
        for &(routine, statement) in &found.statements {
            let (body, procedure) = (&self.bodies[routine.index()], &self.procedures[routine.index()]);
            let Some(part) = body.parts.iter().position(|it| it.expr == statement).map(PartId::new) else { continue };
            start.pieces.push(Piece::Part(routine, part));
            let own = || (0..).zip(&procedure.items).filter(move |it| it.1.part == Some(part));
            if criterion.variable.is_none() {
                let items = own().map(|it| it.0);
                start.items.extend(items.clone().map(|it| (routine, it)));
                start.sources.extend(items.map(|it| (routine, it)));
                continue;
            }
            let observers = || body.observers.iter().filter(|it| it.part == part);
            start.items.extend(observers().map(|it| (routine, it.step.0)));
            let seen: Vec<u32> = observers().flat_map(|it| &procedure.items[it.step.index()].reads).copied().collect();
            let mut sources: Vec<_> = own()
                .filter(|it| it.1.writes.iter().any(|it| seen.contains(&it.0)))
                .map(|it| (routine, it.0))
                .collect();
            if sources.is_empty() {
                sources
                    .extend(own().filter(|it| it.1.reads.iter().any(|it| seen.contains(it))).map(|it| (routine, it.0)));
            }
            start.sources.append(&mut sources);
        }
        let Some(name) = &criterion.variable else { return Ok(start) };
        let declared = &self.program.files[criterion.file].module.links.declarations;
        start.pieces.retain(|it| !matches!(it, Piece::Declaration(_, index) if *declared[*index].name != **name));
        if start.items.is_empty() && !start.pieces.iter().any(|it| matches!(it, Piece::Declaration(..))) {
            let around = found.statements.iter().flat_map(|it| self.program.outwards(it.0));
            let variables = around.flat_map(|it| &self.program[it].function.variables).map(|it| &it.name);
            return Err(Refusal::NoVariable(
                variables.chain(declared.iter().map(|it| &it.name)).map(|it| it.to_string()).collect(),
            ));
        }
        Ok(start)
    }

    /// To each routine that a site may call, also through a dispatcher.
    pub(crate) fn links_to_routines(&self, site: &Site) -> Vec<Link> {
        match &site.links[..] {
            [link] if self.calls.dispatchers.targets(link.callee).is_some() => {
                self.procedures[link.callee.index()].sites[0].links.iter().map(|it| link.through(it)).collect()
            }
            links => links.to_vec(),
        }
    }

    /// The items of a routine that take from hubs.
    pub(crate) fn hub_reads(&self, routine: RoutineId) -> impl Iterator<Item = (u32, Hub)> {
        let (program, procedure) = (self.program, &self.procedures[routine.index()]);
        let ambient = procedure.ambient_reads.iter().map(|&(item, need)| (item, hubs::of_shared(need, false)));
        let needs =
            procedure.inputs[1 + self.bodies[routine.index()].slots..].iter().zip(&self.effects[routine.index()].needs);
        let given = needs.filter_map(move |(&item, &need)| match self.calls.is_open[routine.index()] {
            true => Some((item, hubs::of_need(program, routine, need))),
            false => program.is_start(routine).then(|| (item, hubs::of_shared(need, true))),
        });
        ambient.chain(given).flat_map(|(item, hubs)| hubs.into_iter().map(move |it| (item, it)))
    }

    /// Each declaration of a shared variable, with the hubs that it takes from and gives to.
    pub(crate) fn declarations(&self) -> impl Iterator<Item = (Piece, Hubs, Hubs)> {
        self.program.files.iter().enumerate().flat_map(move |(file, it)| {
            let declared = it.module.links.declarations.iter().zip(&self.names.declared[file]).enumerate();
            declared.filter_map(move |(index, (declaration, symbol))| {
                let named =
                    words(declaration.span.text(&it.source.text)).skip(1).flat_map(|it| self.names.mentioned(file, it));
                let takes_from =
                    named.map(|symbol| Hub::Shared { symbol, cells: Cells::Variable, at_load: true }).collect();
                Some((Piece::Declaration(file, index), takes_from, hubs::of_declaration((*symbol)?)))
            })
        })
    }

    pub fn file_of(&self, piece: Piece) -> usize {
        match piece {
            Piece::Part(routine, _) => self.program[routine].file,
            Piece::Declaration(file, _) => file,
        }
    }

    pub fn span_of(&self, piece: Piece) -> Span {
        match piece {
            Piece::Part(routine, part) => self.bodies[routine.index()].parts[part.index()].span,
            Piece::Declaration(file, index) => self.program.files[file].module.links.declarations[index].span,
        }
    }

    /// The piece that this one stands in.
    pub(crate) fn parent(&self, piece: Piece) -> Option<Piece> {
        let Piece::Part(routine, part) = piece else { return None };
        self.bodies[routine.index()].parts[part.index()].parent.map(|it| Piece::Part(routine, it))
    }

    /// The pieces, with all that they stand in.
    pub fn with_surroundings(&self, pieces: impl IntoIterator<Item = Piece>) -> FxHashSet<Piece> {
        let mut all = FxHashSet::default();
        for piece in pieces {
            std::iter::successors(Some(piece), |&it| self.parent(it)).all(|it| all.insert(it));
        }
        all
    }

    pub fn lines(&self, pieces: impl IntoIterator<Item = Piece>) -> LineSet {
        let mut all = LineSet::new();
        for piece in pieces.into_iter().collect::<FxHashSet<_>>() {
            let (file, start) = (self.file_of(piece), self.span_of(piece).start);
            let mut add = |offset: u32| _ = all.entry(file).or_default().insert(self.program.lines[file].line(offset));
            match piece {
                Piece::Part(routine, Body::HEAD) if self.program[routine].is_top_level() => {}
                Piece::Part(routine, part)
                    if let Some(statement) = self.bodies[routine.index()].parts[part.index()].expr =>
                {
                    own_offsets(self.program[routine].function, statement, &mut add);
                }
                _ => add(start),
            }
        }
        all
    }
}
