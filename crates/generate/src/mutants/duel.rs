//! Runs one function of the original and of a mutant on the same inputs, until a test would tell them apart.

use anyhow::Result;
use glasstest_model::{Observation, Value};
use glasstest_symbolic::shrink;
use rustc_hash::FxHashSet;

use super::telling;
use crate::caller::{Caller, Reply};
use crate::choose::MOST_SHRINKS;
use crate::search::{COST_OF_A_CRASH, COST_OF_A_HANG, Rank, Run, Search};

/// Gives the text of the test of a call, if one can be written. The flag says that it asserts silence.
pub type Write<'w> = &'w dyn Fn(&[Value], &Observation, bool) -> Option<String>;

pub struct Duel<'d, 's, 'w, 'm> {
    pub original: &'d mut Search<'s, 'w>,
    pub mutant: &'d mut Caller<'m>,
    pub write: Write<'d>,
    /// The flags of which a run must raise one in order to meet the change. None if it can't be told.
    pub approach: Option<&'d [u32]>,
    /// The inputs that came to the change, and went a new way on either side.
    pub parents: Vec<Vec<Value>>,
    pub ways: FxHashSet<[Vec<u32>; 2]>,
}

/// A run of the original whose test fails on the mutant, with whether it has to assert silence for that.
pub type Blow = (Run, bool);

pub fn comes_to(approach: Option<&[u32]>, run: &Run) -> bool {
    approach.is_none_or(|flags| flags.iter().any(|it| run.hits.contains(*it)))
}

impl Duel<'_, '_, '_, '_> {
    fn strike(&mut self, run: Run) -> Result<Option<Blow>> {
        if !comes_to(self.approach, &run) {
            return Ok(None);
        }
        let reply = self.mutant.call(self.original.position, &run.arguments)?;
        self.original.state.work += match &reply {
            Reply::Crashed(_) => COST_OF_A_CRASH,
            Reply::OverBudget => COST_OF_A_HANG,
            _ => self.original.cost_of_a_call() - 1,
        };
        match &reply {
            Reply::Ran(_, hits) if self.ways.insert([&run.hits, hits].map(|it| it.iter().collect())) => {
                self.parents.push(run.arguments.clone())
            }
            // It may only be a little slower.
            Reply::OverBudget if run.rank != Rank::Usual => return Ok(None),
            _ => {}
        }
        let write = |expected: &Observation, listens| (self.write)(&run.arguments, expected, listens);
        let listens = telling::would_fail(self.original.calling, (&run.arguments, &run.observation), &reply, &write);
        Ok(listens.map(|it| (run, it)))
    }

    /// The first that works, unless `effort` is used up before.
    pub fn try_runs(&mut self, runs: impl IntoIterator<Item = Run>, effort: u32) -> Result<Option<Blow>> {
        let most = self.original.state.work + effort;
        for run in runs {
            if let Some(blow) = self.strike(run)? {
                return Ok(Some(blow));
            } else if self.original.state.work >= most {
                break;
            }
        }
        Ok(None)
    }

    pub fn try_input(&mut self, arguments: &[Value]) -> Result<Option<Blow>> {
        self.original.run(arguments)?.map_or(Ok(None), |run| self.strike(run))
    }

    /// An input that runs into a fault is used only if no other is found.
    pub fn vary(&mut self, effort: u32) -> Result<Option<Blow>> {
        let (parameters, most) = (&self.original.subject.signature.parameters, self.original.state.work + effort);
        let (mut tried, mut faulty) = (FxHashSet::default(), None);
        while self.original.state.work < most && !parameters.is_empty() {
            let varier = &mut self.original.varier;
            let arguments = match varier.pick(&self.parents) {
                Some(parent) if !varier.one_in(10) => varier.changed_arguments(parameters, parent),
                _ => varier.fresh_arguments(parameters),
            };
            if !tried.insert(Value::List(arguments.clone()).to_wire()) {
                self.original.state.work += 1;
                continue;
            }
            match self.try_input(&arguments)? {
                Some(blow) if blow.0.rank == Rank::Faulty => faulty = faulty.or(Some(blow)),
                Some(blow) => return Ok(Some(blow)),
                None => {}
            }
        }
        Ok(faulty)
    }

    pub fn shrunk(&mut self, mut best: Blow) -> Result<Blow> {
        let most = self.original.state.work + MOST_SHRINKS as u32;
        'simpler: loop {
            for arguments in shrink::simpler(&self.original.subject.signature.parameters, &best.0.arguments) {
                if self.original.state.work >= most {
                    break;
                }
                if let Some(blow) = self.try_input(&arguments)?.filter(|it| it.0.rank <= best.0.rank) {
                    best = blow;
                    continue 'simpler;
                }
            }
            return Ok(best);
        }
    }

    /// Whether the original does the same again, and the test fails on the mutant in a new process too.
    pub fn confirm(&mut self, run: &Run) -> Result<bool> {
        let again = self.original.caller.call(self.original.position, &run.arguments)?;
        self.mutant.start_afresh();
        Ok(matches!(again, Reply::Ran(seen, _) if seen == run.observation) && self.strike(run.clone())?.is_some())
    }
}
