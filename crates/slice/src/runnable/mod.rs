//! A slice as a program that still compiles and runs.
//!
//! A statement runs as a whole, and a function has one text for all its callers, so the program needs more than the slice
//! does: whatever its statements use, and whatever the compiler insists on. These are added until nothing is missing.

mod pruning;

use glasstest_model::{ExprId, Function, Jump, Kind, Owner, Sharing, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{Piece, Start};
use crate::body::{Access, Body, Manner, PartId, Role};
use crate::control::reachable;
use crate::procedure::Ports;
use crate::program::RoutineId;
use crate::spelling::{first_word, words};
use crate::system::{Marks, Reach, System, ports_in};

/// One file of the program.
pub struct Rewritten {
    pub text: String,
    /// Whether any of its statements are left.
    pub is_in_slice: bool,
}

struct Selection<'s> {
    system: &'s System<'s>,
    marks: Marks,
    kept: FxHashSet<Piece>,
    /// Those that are kept, with all that they use.
    closed: FxHashSet<Piece>,
    /// Those that stay only because their `try` does.
    handlers: FxHashSet<Piece>,
    /// The words of the code that is left, by file.
    words: Vec<FxHashSet<String>>,
}

impl System<'_> {
    /// Gives each file. With the pieces that `ran`, the program need only repeat that run. The system must be backward.
    pub fn runnable(&self, start: &Start, ran: Option<&[Piece]>) -> Vec<Rewritten> {
        // A compiler that checks every path needs the statements on those that were not taken too.
        let ran = ran.filter(|_| self.analysis.program.conventions.layout.stand_in_return.is_none());
        let ran: Option<FxHashSet<_>> = ran.map(|it| it.iter().copied().collect());
        let ran = ran.as_ref();
        let has_run = |vertex| ran.is_none_or(|ran| self.piece(vertex).is_none_or(|it| ran.contains(&it)));
        let (kept, closed, handlers) = Default::default();
        let words = vec![FxHashSet::default(); self.analysis.program.files.len()];
        let mut selection =
            Selection { system: self, marks: self.backward_marks(start, has_run), kept, closed, handlers, words };
        let mut wanted = start.pieces.clone();
        loop {
            let size = |it: &Selection| {
                (
                    it.kept.len(),
                    it.closed.len(),
                    it.marks.reached.count_ones(..),
                    it.words.iter().map(FxHashSet::len).sum::<usize>(),
                )
            };
            let before = size(&selection);
            selection.kept.extend(self.analysis.with_surroundings(self.pieces(&selection.marks).chain(wanted)));
            let seeds = selection.uses();
            let kept = &selection.kept;
            let may_pass = |vertex| has_run(vertex) || self.piece(vertex).is_some_and(|it| kept.contains(&it));
            self.search(&mut selection.marks, seeds, Reach::CalleesOnly, may_pass);
            wanted = selection.demands();
            if size(&selection) == before && wanted.is_empty() {
                let files = selection.rewrite();
                if size(&selection) == before {
                    return files;
                }
            }
        }
    }
}

/// The jump that a statement is.
fn jump_of(function: &Function, statement: ExprId) -> Option<&Jump> {
    let Kind::Statement { body, .. } = function[statement].kind else { return None };
    if let Kind::Jump { jump, .. } = &function[body].kind { Some(jump) } else { None }
}

impl<'s> Selection<'s> {
    fn body(&self, routine: RoutineId) -> &'s Body {
        &self.system.analysis.bodies[routine.index()]
    }

    fn has(&self, routine: RoutineId, part: PartId) -> bool {
        self.kept.contains(&Piece::Part(routine, part))
    }

    fn is_marked(&self, routine: RoutineId, item: u32) -> bool {
        self.marks.reached.contains(self.system.vertex(routine, item) as usize)
    }

    /// What to write for a `return` whose value nothing needs.
    fn stand_in(&self, routine: RoutineId, part: PartId) -> Option<&'static str> {
        let program = self.system.analysis.program;
        let (function, statement) = (program[routine].function, self.body(routine).parts[part.index()].expr?);
        if jump_of(function, statement) != Some(&Jump::Return) || !self.is_removable(routine, part) {
            return None;
        }
        let layout = &program.conventions.layout;
        let gives_nothing = words(function[statement].span.text(program[routine].text)).eq(["return"]);
        let plain = if layout.blocks_need_a_statement { "return" } else { "return;" };
        layout.stand_in_return.map_or(Some(plain), |spell| spell(&function.returns)).filter(|_| !gives_nothing)
    }

    /// The vertices that the kept statements use when they run.
    fn uses(&mut self) -> Vec<u32> {
        let (system, mut seeds) = (self.system, Vec::new());
        let (mut wanted, mut entered) = (FxHashMap::default(), FxHashSet::default());
        let in_use = system.analysis.program.routine_ids().filter(|&it| self.has(it, Body::HEAD));
        for routine in in_use.collect::<Vec<_>>() {
            let (body, procedure) = (self.body(routine), &system.analysis.procedures[routine.index()]);
            let mut is_needed = vec![false; body.parts.len()];
            for (item, step) in (0..).zip(&body.steps).filter(|it| !matches!(it.1.access, Access::None)) {
                step.part.into_iter().for_each(|it| is_needed[it.index()] |= self.is_marked(routine, item));
            }
            let is_closed = |part: PartId| {
                let is_idle_handler =
                    body.parts[part.index()].expr.is_none() && self.handlers.contains(&Piece::Part(routine, part));
                self.has(routine, part)
                    && (is_needed[part.index()] || self.stand_in(routine, part).is_none())
                    && (!is_idle_handler || system.analysis.program.conventions.layout.checks_handlers)
                    && part != Body::HEAD
            };
            let closed: Vec<bool> = (0..body.parts.len()).map(|it| is_closed(PartId::new(it))).collect();
            let endings: FxHashSet<_> = body.invocations.iter().flat_map(|it| [it.raise.0, it.failure.0]).collect();
            let is_used = |it: &(u32, &crate::body::Step)| {
                it.1.part.is_some_and(|it| closed[it.index()]) && it.1.role != Role::Outcome && !endings.contains(&it.0)
            };
            seeds.extend((0..).zip(&body.steps).filter(is_used).map(|it| system.vertex(routine, it.0)));
            for (site, invocation) in procedure.sites.iter().zip(&body.invocations) {
                if procedure.items[site.start as usize].part.is_some_and(|it| closed[it.index()]) {
                    for link in &site.links {
                        let wanted = *wanted.entry(link.callee).or_insert_with(|| self.wanted_inputs(link.callee));
                        seeds.extend(
                            ports_in(wanted).filter_map(|it| link.inputs[it]).map(|it| system.vertex(routine, it)),
                        );
                        entered.extend((invocation.manner != Manner::Implicit).then_some(link.callee));
                    }
                }
            }
            self.closed
                .extend((0..closed.len()).filter(|&it| closed[it]).map(|it| Piece::Part(routine, PartId::new(it))));
        }
        for callee in entered {
            let routines = system.analysis.calls.dispatchers.targets(callee).unwrap_or(std::slice::from_ref(&callee));
            seeds.extend(routines.iter().map(|&it| system.vertex(it, 0)));
        }
        seeds
    }

    /// An argument is worked out even if the callee no longer looks at it.
    fn wanted_inputs(&self, callee: RoutineId) -> Ports {
        let (analysis, add) = (self.system.analysis, |all: Ports, port: usize| all | 1 << port);
        let procedure = &analysis.procedures[callee.index()];
        if analysis.calls.dispatchers.targets(callee).is_some() {
            let links = procedure.sites[0].links.iter();
            let own = links.flat_map(|link| ports_in(self.wanted_inputs(link.callee)).filter_map(|it| link.inputs[it]));
            return own.map(|it| it as usize).fold(0, add);
        }
        let is_wanted =
            |&port: &usize| port <= self.body(callee).slots || self.is_marked(callee, procedure.inputs[port]);
        (0..procedure.inputs.len()).filter(is_wanted).fold(0, add)
    }

    /// The pieces that must be there, though nothing depends on them.
    fn demands(&mut self) -> Vec<Piece> {
        let mut wanted = Vec::new();
        for routine in self.system.analysis.program.routine_ids() {
            if self.is_present(routine) {
                let parts = self.structure(routine).into_iter().chain(self.definitions(routine));
                wanted.extend(parts.map(|it| Piece::Part(routine, it)).chain(self.declarations(routine)));
                let handlers = self.handlers_of(routine);
                wanted.extend(&handlers);
                self.handlers.extend(handlers.into_iter().filter(|it| !self.kept.contains(it)));
            }
        }
        wanted.retain(|it| !self.kept.contains(it));
        wanted
    }

    /// The innermost statement of a routine that holds an offset.
    fn part_at(&self, routine: RoutineId, offset: u32) -> Option<PartId> {
        let (parts, function) = (&self.body(routine).parts, self.system.analysis.program[routine].function);
        parts
            .iter()
            .rposition(|it| it.expr.is_some_and(|it| pruning::extent(function, it).contains(offset)))
            .map(PartId::new)
    }

    /// Whether a routine's text is left, though perhaps with no statements.
    fn is_present(&self, id: RoutineId) -> bool {
        let routine = &self.system.analysis.program[id];
        let stands_in_kept =
            |parent| self.part_at(parent, routine.function.head.start).is_none_or(|it| self.has(parent, it));
        self.has(id, Body::HEAD)
            || routine.parent.is_none_or(|it| stands_in_kept(it) && self.is_present(it)) && !self.is_deleted(id)
    }

    /// Whether a function is a declaration that nothing needs or names.
    fn is_deleted(&self, id: RoutineId) -> bool {
        let program = self.system.analysis.program;
        let (routine, calls) = (&program[id], &program.conventions.calls);
        let name = routine.function.name.as_str();
        let stands_alone = match routine.class {
            Some(class) => {
                let is_bound = |word| matches!(word, "extends" | "implements" | "interface" | "enum");
                program.conventions.layout.checks_handlers
                    && !words(program[class].head).any(is_bound)
                    && !first_word(program[class].name).is_empty()
                    && routine.function.span.text(routine.text).ends_with('}')
                    && !calls.implicit_methods.has(name)
            }
            None => routine.parent.is_none_or(|it| {
                self.body(it).closures.iter().all(|it| it.0 != id)
                    || self.part_at(it, routine.function.head.start).is_none()
            }),
        };
        let is_default = routine.function.span.text(routine.text).starts_with("export default");
        stands_alone
            && !is_default
            && first_word(name) == name
            && !program.is_start(id)
            && !self.has(id, Body::HEAD)
            && !self.words.iter().any(|it| it.contains(name))
    }

    /// The parts that can't go while the one around them stays.
    fn structure(&self, routine: RoutineId) -> Vec<PartId> {
        let (body, program) = (self.body(routine), self.system.analysis.program);
        let (graph, function) = (&body.graph, program[routine].function);
        let is_reachable = reachable(graph);
        let ends: FxHashMap<_, _> = graph.evaluations.iter().map(|it| (it.expr, it.node)).collect();
        let starts: FxHashMap<_, _> = graph.statements.iter().copied().collect();
        let must_return = program.conventions.layout.stand_in_return.is_some();
        let never_completes = |it: ExprId| is_reachable[starts[&it].index()] && !is_reachable[ends[&it].index()];
        let guards: FxHashSet<_> =
            body.steps.iter().filter(|it| it.role == Role::Decides).filter_map(|it| it.part).collect();
        let is_needed = |&part: &PartId| {
            let (own, Some(parent)) = (&body.parts[part.index()], body.parts[part.index()].parent) else {
                return false;
            };
            (parent == Body::HEAD || self.has(routine, parent))
                && match own.expr {
                    None => guards.contains(&part) || must_return && !pruning::is_handler(function, own.span),
                    Some(statement) => !self.is_removable(routine, part) || must_return && never_completes(statement),
                }
        };
        (0..body.parts.len()).map(PartId::new).filter(is_needed).collect()
    }

    fn is_removable(&self, id: RoutineId, part: PartId) -> bool {
        let program = self.system.analysis.program;
        let (routine, part, calls) = (&program[id], &self.body(id).parts[part.index()], &program.conventions.calls);
        let (function, code) = (routine.function, part.span.text(routine.text));
        let is_definition = matches!(first_word(code), "def" | "async" | "class");
        let is_whole_body = part.span.end >= function.span.end
            && !routine.is_top_level()
            && (function.body == part.expr || !program.conventions.layout.blocks_need_a_statement);
        let is_in_parentheses =
            program.conventions.calls.shares_names && !calls.has_keyed_literals && !code.ends_with([';', '}']);
        let sets_up = program.conventions.layout.checks_handlers
            && (program.is_loader(id) || calls.initialisers.has(&function.name));
        let declared = &program.files[routine.file].module.links.declarations;
        let is_final = |name: &str| {
            declared.iter().any(|it| *it.name == *name && it.owner == Owner::Instance { must_be_set: true })
        };
        let is_constructor =
            routine.class.is_some_and(|it| program[it].name == function.name || calls.constructors.has(&function.name));
        let constructs = is_constructor
            && !calls.has_keyword_arguments
            && (code.starts_with("super(") || code.starts_with("this(") || words(code).take(2).any(is_final));
        let is_member = program.class_body_at(id, part.span).is_some() && !is_definition;
        !(is_whole_body
            || is_in_parentheses
            || sets_up
            || constructs
            || is_member
            || code.starts_with("from __future__"))
    }

    /// Those of each `try` in which something is kept.
    fn handlers_of(&self, routine: RoutineId) -> Vec<Piece> {
        let (parts, function) = (&self.body(routine).parts, self.system.analysis.program[routine].function);
        let mut handlers = Vec::new();
        for (_, expr) in function.exprs() {
            if let Kind::Try(details) = &expr.kind
                && !details.handlers.is_empty()
                && self.keeps_any_in(routine, expr.span)
            {
                let labelled = details
                    .handlers
                    .iter()
                    .filter_map(|handler| parts.iter().position(|it| it.expr.is_none() && it.span == handler.label));
                handlers.extend(labelled.map(|it| Piece::Part(routine, PartId::new(it))));
            }
        }
        handlers
    }

    fn keeps_any_in(&self, routine: RoutineId, span: Span) -> bool {
        let mut parts = self.body(routine).parts.iter().enumerate().skip(1);
        parts.any(|(index, it)| span.encloses(it.span) && self.has(routine, PartId::new(index)))
    }

    /// The statements that declare the variables which the routine's remaining code names.
    fn declarations(&self, id: RoutineId) -> Vec<Piece> {
        let program = self.system.analysis.program;
        let (routine, needs_all) = (&program[id], program.conventions.layout.needs_declarations);
        let mut wanted = FxHashSet::default();
        for (_, expr) in routine.function.exprs() {
            let (owner, variable) = match expr.kind {
                Kind::Read(variable) | Kind::Bind(variable) => (id, variable),
                Kind::Captured { function, variable } => (program.routine_of(routine.file, function), variable),
                _ => continue,
            };
            let declared = &program[owner].function[variable];
            // `nonlocal` is no statement, so it stays, and needs something to refer to.
            let is_rebound =
                owner != id && !program[owner].is_top_level() && matches!(declared.sharing, Sharing::Written(_));
            let is_left =
                || self.part_at(id, expr.span.start).is_none_or(|it| self.closed.contains(&Piece::Part(id, it)));
            if !declared.is_parameter
                && !wanted.contains(&(owner, declared.span.start))
                && if needs_all { is_left() } else { is_rebound }
            {
                wanted.insert((owner, declared.span.start));
            }
        }
        wanted
            .into_iter()
            .filter_map(|(owner, offset)| Some(Piece::Part(owner, self.part_at(owner, offset)?)))
            .collect()
    }

    /// The top-level definitions that are named where the model doesn't look: in types, imports and exports.
    fn definitions(&self, id: RoutineId) -> Vec<PartId> {
        let routine = &self.system.analysis.program[id];
        if !routine.is_top_level() {
            return Vec::new();
        }
        let links = |file: &'s crate::File| file.module.links.imports.iter().filter_map(|it| it.member.as_deref());
        let imported: FxHashSet<&str> = self.system.analysis.program.files.iter().flat_map(links).collect();
        let defining = |variable: &glasstest_model::Variable| {
            let is_imported = imported.contains(&*variable.name)
                && self.system.analysis.program.conventions.layout.needs_declarations;
            let is_named = self.words[routine.file].contains(&*variable.name) || is_imported;
            let part = self.part_at(id, variable.span.start).filter(|_| is_named)?;
            let keyword = first_word(self.body(id).parts[part.index()].span.text(routine.text));
            (is_imported
                || matches!(keyword, "import" | "from" | "class")
                || variable.name.starts_with(char::is_uppercase))
            .then_some(part)
        };
        routine.function.variables.iter().filter_map(defining).collect()
    }
}
