//! Dynamic slices: a run's landmarks are replayed over the same items that static slices use.
//!
//! Each value carries the set of pieces that it has come from. The trace says which way control went and which call is
//! running, but holds no addresses, so an element or a field is told from another only as well as it is statically.

mod frame;
mod influence;
mod landmarks;
mod routes;
mod script;

use std::rc::Rc;

use glasstest_model::Graph;
use glasstest_model::graph::NodeId;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{Analysis, Piece};
use crate::body::{Body, PartId};
use crate::place::Root;
use crate::program::RoutineId;
use frame::{Frame, Origin, World};
use influence::{Influence, Influences};
pub use landmarks::{Landmark, plan_for_following};
use script::{HubNumbers, Script};

/// More suspended calls than this are mostly abandoned ones, and are forgotten.
const MOST_SUSPENDED: usize = 100_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Strand {
    pub process: u32,
    pub thread: u32,
}

/// A landmark, as the analysis knows it.
#[derive(Clone, Copy)]
pub struct Spot(RoutineId, NodeId);

#[derive(Clone, Copy)]
pub enum Event {
    /// `call` is 0 in code that can keep no number.
    Reached {
        call: u32,
        spot: Spot,
    },
    /// A wanted test comes with its position.
    TestBegan {
        id: u32,
        wanted: Option<usize>,
    },
    TestEnded {
        id: u32,
    },
    CutShort,
}

/// What one test did, or all the code outside the tests.
#[derive(Clone, Default)]
pub struct Account {
    answers: [Option<Influence>; 2],
    affected: FxHashSet<Piece>,
    /// What the project's code gave to the code around it.
    given: Influence,
    pub has_run: bool,
    pub is_cut_short: bool,
}

#[derive(Default)]
struct Thread<'t> {
    frames: Vec<Frame<'t>>,
    tests: Vec<(u32, Option<usize>)>,
    /// What resumed calls have given, which others may be waiting for.
    late: Influence,
}

pub struct Replay<'r> {
    world: World<'r>,
    hub_numbers: HubNumbers,
    scripts: Vec<Option<Rc<Script<'r>>>>,
    threads: FxHashMap<Strand, Thread<'r>>,
    /// By process and call.
    suspended: FxHashMap<(u32, u32), Frame<'r>>,
    /// The hubs as they were before the running test, so that tests don't affect one another.
    hubs_before_test: Option<Vec<Influence>>,
    /// By wanted test, and then one for the code outside tests.
    accounts: Vec<Account>,
}

impl<'r> Replay<'r> {
    /// Finds the backward slices of all the criteria, or the forward slice of the one at the position `forward`.
    pub fn new(analysis: &'r Analysis<'r>, tests: usize, forward: Option<usize>) -> Self {
        let routines = analysis.program.routines.len();
        let world = World {
            analysis,
            influences: Influences::new(),
            forward: forward.map(|it| 1 << it),
            hubs: Vec::new(),
            definitions: vec![Influence::NONE; routines],
            answers: [None; 2],
            affected: FxHashSet::default(),
            printed: Influence::NONE,
        };
        let (hub_numbers, threads, suspended, hubs_before_test) = Default::default();
        let mut replay = Self {
            world,
            hub_numbers,
            scripts: vec![None; routines],
            threads,
            suspended,
            hubs_before_test,
            accounts: vec![Account::default(); tests + 1],
        };
        // A declaration may name one that comes after it.
        for (piece, takes_from, gives_to) in analysis.declarations().chain(analysis.declarations()) {
            let takes_from: Vec<_> = takes_from.into_iter().map(|it| replay.hub_numbers.of(it)).collect();
            let own = match forward {
                None => replay.world.influences.of(piece),
                Some(criterion) if analysis.starts[criterion].pieces.contains(&piece) => Influences::MARK,
                Some(_) => Influence::NONE,
            };
            let named = replay.world.at_hubs(&takes_from);
            let value = replay.world.influences.union(own, named);
            gives_to.into_iter().for_each(|it| replay.world.give(replay.hub_numbers.of(it), value, false));
        }
        replay
    }

    /// None for each that the analysis doesn't have, as in C that only the real build compiles.
    pub fn locate(&self, path: &str, wanted: &[Landmark]) -> Vec<Option<Spot>> {
        let (analysis, program) = (self.world.analysis, self.world.analysis.program);
        let routines = program
            .files
            .iter()
            .position(|it| it.source.path == path)
            .into_iter()
            .flat_map(|it| program.routines_in(it));
        let own = |id: RoutineId| {
            let found = landmarks::landmarks(program[id].function, &analysis.bodies[id.index()].graph);
            found.into_iter().map(move |it| (it.2, Spot(id, it.0)))
        };
        let spots: FxHashMap<_, _> = routines.flat_map(own).collect();
        wanted.iter().map(|it| spots.get(it).copied()).collect()
    }

    pub fn take(&mut self, strand: Strand, event: Event) {
        let mut thread = self.threads.remove(&strand).unwrap_or_default();
        let accounts = self.accounts_of(strand, &thread);
        match event {
            Event::Reached { call, spot } => self.reach(strand, &mut thread, call, spot, &accounts),
            Event::CutShort => accounts.iter().for_each(|&it| self.accounts[it].is_cut_short = true),
            Event::TestBegan { id, .. } if thread.tests.iter().any(|it| it.0 == id) => {}
            Event::TestEnded { id } if thread.tests.iter().all(|it| it.0 != id) => {}
            Event::TestBegan { .. } | Event::TestEnded { .. } => self.unwind(strand, &mut thread, 0, &accounts),
        }
        self.credit(&accounts);
        match event {
            Event::TestBegan { id, wanted } if thread.tests.iter().all(|it| it.0 != id) => {
                thread.tests.push((id, wanted));
                if wanted.is_some() && self.hubs_before_test.is_none() {
                    self.hubs_before_test = Some(self.world.hubs.clone());
                }
            }
            Event::TestEnded { id } => {
                thread.tests.retain(|it| it.0 != id);
                thread.late = Influence::NONE;
                if self.threads.values().chain([&thread]).flat_map(|it| &it.tests).all(|it| it.1.is_none()) {
                    self.hubs_before_test.take().into_iter().for_each(|it| self.world.hubs = it);
                }
            }
            _ => {}
        }
        self.threads.insert(strand, thread);
    }

    /// Ends the calls that are still under way.
    pub fn finish(&mut self) {
        let mut strands: Vec<_> = self.threads.keys().copied().collect();
        strands.sort();
        for strand in strands.into_iter().rev() {
            let mut thread = self.threads.remove(&strand).unwrap_or_default();
            let accounts = self.accounts_of(strand, &thread);
            self.unwind(strand, &mut thread, 0, &accounts);
            self.credit(&accounts);
        }
    }

    /// A thread that runs no test works for those of its process, or else for those of any.
    fn accounts_of(&self, strand: Strand, thread: &Thread) -> smallvec::SmallVec<[usize; 2]> {
        let running = |same_process: bool| {
            let threads = self.threads.iter().filter(move |it| !same_process || it.0.process == strand.process);
            threads.flat_map(|it| &it.1.tests).peekable()
        };
        match (
            &thread.tests[..],
            [true, false].into_iter().map(running).find_map(|mut it| it.peek().is_some().then_some(it)),
        ) {
            ([], None) => [self.accounts.len() - 1].into_iter().collect(),
            ([], Some(tests)) => tests.filter_map(|it| it.1).collect(),
            (tests, _) => tests.iter().filter_map(|it| it.1).collect(),
        }
    }

    /// Moves what the world has gathered to these accounts.
    fn credit(&mut self, accounts: &[usize]) {
        let world = &mut self.world;
        let (answers, printed) = (std::mem::take(&mut world.answers), std::mem::take(&mut world.printed));
        for &account in accounts {
            let account = &mut self.accounts[account];
            for (known, answer) in account.answers.iter_mut().zip(answers) {
                answer.into_iter().for_each(|it| world.influences.add(known.get_or_insert_default(), it));
            }
            world.influences.add(&mut account.given, printed);
            account.affected.extend(&world.affected);
        }
        world.affected.clear();
    }

    fn reach(
        &mut self,
        strand: Strand,
        thread: &mut Thread<'r>,
        call: u32,
        Spot(routine, node): Spot,
        accounts: &[usize],
    ) {
        accounts.iter().for_each(|&it| self.accounts[it].has_run = true);
        if node == Graph::ENTRY {
            return self.begin(strand, thread, call, routine, accounts);
        }
        let is_same = |it: &Frame| it.script.routine == routine && (it.call == call || it.call == 0 || call == 0);
        if let Some(depth) = thread.frames.iter().rposition(is_same) {
            self.unwind(strand, thread, depth + 1, accounts);
        } else if let Some(mut frame) = self.suspended.remove(&(strand.process, call)) {
            let waiting =
                thread.frames.iter().rposition(|it| it.may_call_unseen() && it.script.body.suspensions.is_empty());
            let is_awaited = self.world.analysis.program[routine]
                .function
                .span
                .text(self.world.analysis.program[routine].text)
                .contains("await");
            self.unwind_finished(strand, thread, waiting.filter(|_| !is_awaited), accounts);
            frame.resume(thread.late, &mut self.world);
            thread.frames.push(frame);
        } else if call != 0 {
            // It began in another process, or while nothing was followed.
            self.begin(strand, thread, call, routine, accounts);
        } else {
            return;
        }
        let Some(frame) = thread.frames.last_mut() else { return };
        frame.call = frame.call.max(call);
        frame.go_to(node, &mut self.world);
        frame.unseen = Influence::NONE;
        frame.has_raised = false;
        if frame.is_exposed {
            frame.catch_up(false, &mut self.world);
        }
    }

    /// The trace doesn't say when a call returns. A new one belongs to the innermost frame that is about to make it.
    fn begin(&mut self, strand: Strand, thread: &mut Thread<'r>, call: u32, routine: RoutineId, accounts: &[usize]) {
        let (analysis, numbers) = (self.world.analysis, &mut self.hub_numbers);
        let script = self.scripts[routine.index()]
            .get_or_insert_with(|| Rc::new(Script::of(analysis, routine, numbers)))
            .clone();
        let busy = thread.frames.iter().rposition(|it| !it.may_be_over()).unwrap_or(0);
        let caller = (busy..thread.frames.len())
            .rev()
            .find_map(|depth| Some((depth, thread.frames[depth].next_call_of(routine)?)));
        let (origin, inputs) = if let Some((depth, (site, link))) = caller {
            self.unwind(strand, thread, depth + 1, accounts);
            (Origin::Site { site, link }, thread.frames[depth].call(site, link, &mut self.world))
        } else {
            let (is_loader, is_implicit) =
                (analysis.program.is_loader(routine), analysis.program.may_be_called_unseen(routine));
            let is_loading = |it: &Frame<'r>| {
                !analysis.program[routine].is_top_level()
                    || ["import", "require"].iter().any(|word| it.statement(&self.world).contains(word))
            };
            let needed = thread
                .frames
                .iter()
                .rposition(|it| if is_loader { is_loading(it) } else { is_implicit && it.may_call_unseen() });
            self.unwind_finished(strand, thread, needed, accounts);
            let beneath = thread.frames.last().filter(|_| !is_loader);
            let handed = beneath.map_or(Influence::NONE, |it| it.within_reach(&mut self.world));
            let mut inputs = vec![Influence::NONE];
            inputs.extend(std::iter::repeat_n(handed, script.body.slots));
            for (need, hubs) in analysis.effects[routine.index()].needs.iter().zip(&script.given) {
                let is_handed = beneath.is_some() && is_implicit && matches!(need.place.root, Root::Argument(_));
                inputs.push(if is_handed { handed } else { self.world.at_hubs(hubs) });
            }
            (if beneath.is_some() { Origin::Unseen } else { Origin::Outside }, inputs)
        };
        thread.frames.push(Frame::new(script, call, origin, &inputs, &mut self.world));
    }

    /// Ends the calls that can be over, but not the one at the depth `needed`.
    fn unwind_finished(&mut self, strand: Strand, thread: &mut Thread<'r>, needed: Option<usize>, accounts: &[usize]) {
        while thread.frames.last().is_some_and(Frame::may_be_over) && needed != Some(thread.frames.len() - 1) {
            self.unwind(strand, thread, thread.frames.len() - 1, accounts);
        }
    }

    /// Ends all calls but the first `depth`.
    fn unwind(&mut self, strand: Strand, thread: &mut Thread<'r>, depth: usize, accounts: &[usize]) {
        while thread.frames.len() > depth {
            let Some(mut frame) = thread.frames.pop() else { return };
            let world = &mut self.world;
            let (outputs, is_suspended) = frame.leave(world);
            // What could have made it fail matters only if it did.
            let mut given = || world.influences.all(outputs.iter().enumerate().filter(|it| it.0 != 2).map(|it| *it.1));
            match (frame.origin, thread.frames.last_mut()) {
                (Origin::Site { site, link }, Some(caller)) => {
                    caller.receive(site, link, &outputs, world);
                    caller.has_raised |= frame.has_raised && !caller.is_guarded();
                    caller.is_exposed |= is_suspended || frame.is_exposed;
                }
                _ if world.analysis.program.is_loader(frame.script.routine) => {
                    thread.frames.iter_mut().for_each(|it| it.catch_up(true, world));
                }
                (origin, beneath) => {
                    let given = given();
                    if origin == Origin::Unseen {
                        world.influences.add(&mut thread.late, given);
                    }
                    if let Some(beneath) = beneath {
                        world.influences.add(&mut beneath.unseen, given);
                        beneath.catch_up(false, world);
                    } else {
                        for &account in accounts {
                            world.influences.add(&mut self.accounts[account].given, given);
                        }
                    }
                }
            }
            if is_suspended {
                if self.suspended.len() == MOST_SUSPENDED {
                    self.suspended.clear();
                }
                self.suspended.insert((strand.process, frame.call), frame);
            }
        }
    }

    /// By wanted test, and then one for the code outside tests.
    pub fn accounts(&self) -> &[Account] {
        &self.accounts
    }

    /// None if the criterion's line did not run in any of the accounts.
    pub fn slice(&self, criterion: usize, accounts: &[Account]) -> Option<Vec<Piece>> {
        let (analysis, own) = (self.world.analysis, &self.world.analysis.starts[criterion].pieces);
        let answers: Vec<_> = accounts.iter().filter_map(|it| it.answers[criterion]).collect();
        if answers.is_empty() && !own.iter().any(|it| matches!(it, Piece::Declaration(..))) {
            return None;
        }
        let own = own.iter().copied();
        Some(match self.world.forward {
            Some(_) => accounts.iter().flat_map(|it| it.affected.iter().copied()).chain(own).collect(),
            None => analysis
                .with_surroundings(answers.into_iter().flat_map(|it| self.world.influences.pieces(it)).chain(own))
                .into_iter()
                .collect(),
        })
    }

    /// The slice of all that the project's code gave to a test.
    pub fn slice_of_outputs(&self, account: &Account) -> Vec<Piece> {
        self.world.influences.pieces(account.given)
    }

    /// What can act by leaving something undone, in the functions of a slice: branches, and statements that do nothing.
    pub fn omissions(&self, slice: &[Piece]) -> Vec<Piece> {
        let mut pieces = Vec::new();
        for &piece in slice {
            let Piece::Part(routine, Body::HEAD) = piece else { continue };
            let body = &self.world.analysis.bodies[routine.index()];
            let mut steps = vec![0; body.parts.len()];
            body.steps.iter().filter_map(|it| it.part).for_each(|it| steps[it.index()] += 1);
            let idle = (0..steps.len()).filter(|&it| steps[it] <= 1).map(PartId::new);
            pieces.extend(body.parts.iter().filter_map(|it| it.parent).chain(idle).map(|it| Piece::Part(routine, it)));
        }
        pieces
    }

    pub fn ran(&self) -> &[Piece] {
        self.world.influences.ran()
    }
}
