//! Runs both sides on each input, and keeps the smallest input for each way in which they differ.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use glasstest_generate::caller::{Caller, Reply};
use glasstest_generate::json;
use glasstest_model::Value;
use glasstest_symbolic::shrink;
use serde_json::Value as Json;

use crate::command::Command;
use crate::function::Function;
use crate::outcome::Likeness;
use crate::{Difference, Outcome};

/// Work is counted in calls, so that the result is the same under any load. Starting a process costs as much as many.
const COST_OF_A_PROCESS: u32 = 40;
const COST_OF_A_HANG: u32 = 1000;
/// How many differences are shrunk and reported, and the work that shrinking each may take.
const MOST_DIFFERENCES: usize = 10;
const EFFORT_TO_SHRINK: u32 = 3000;

pub enum Runner<'r> {
    Function(&'r Function<'r>, Box<Caller<'r>>),
    Command(Command),
}

/// The flags that each side raised, and the kind of its outcome.
type Way = [(Vec<u32>, u8); 2];

pub struct Search<'s> {
    runners: [Runner<'s>; 2],
    likeness: Likeness,
    asked: HashSet<String>,
    ways: HashSet<Way>,
    /// The first input to go each way.
    pub parents: Vec<Vec<Json>>,
    found: Vec<(Way, Difference)>,
    pub tried: usize,
    pub work: u32,
}

impl<'s> Runner<'s> {
    fn function(&self) -> Option<&'s Function<'s>> {
        if let Runner::Function(function, _) = self { Some(function) } else { None }
    }

    /// The input as a function's own values; a command needs none. None if its types have no such values.
    fn own_values(&self, arguments: &[Json]) -> Option<Vec<Value>> {
        self.function().map_or(Some(Vec::new()), |it| it.to_own(arguments))
    }

    /// With the flags that it raised. None if it doesn't take the input.
    fn run(&mut self, arguments: &[Json], own: &[Value], work: &mut u32) -> Result<Option<(Outcome, Vec<u32>)>> {
        let (outcome, flags, cost) = match self {
            Runner::Command(command) => (command.run(arguments)?, Vec::new(), COST_OF_A_PROCESS),
            Runner::Function(function, caller) => match caller.call(0, own)? {
                Reply::Rejected => (None, Vec::new(), 0),
                Reply::Ran(seen, hits) => (Some(Outcome::of(function, seen)), hits.iter().collect(), 0),
                Reply::OverBudget => (Some(Outcome::Endless), Vec::new(), 0),
                Reply::Crashed(message) => {
                    (Some(Outcome::Failed { kind: "crash".into(), message }), Vec::new(), COST_OF_A_PROCESS)
                }
            },
        };
        *work += if let Some(Outcome::Endless) = outcome { COST_OF_A_HANG } else { cost };
        Ok(outcome.map(|it| (it, flags)))
    }
}

fn size(arguments: &[Json]) -> u64 {
    shrink::size(&Vec::from_iter(arguments.iter().map(|it| json::like(it, &Value::Null))))
}

impl<'s> Search<'s> {
    pub fn new(runners: [Runner<'s>; 2]) -> Self {
        let likeness = Likeness::of(runners.each_ref().map(Runner::function));
        let (asked, ways, parents, found) = Default::default();
        Self { runners, likeness, asked, ways, parents, found, tried: 0, work: 0 }
    }

    /// None unless both sides take the input.
    fn run(&mut self, arguments: &[Json]) -> Result<Option<(Way, [Outcome; 2])>> {
        self.work += 1;
        let [Some(first), Some(second)] = self.runners.each_ref().map(|it| it.own_values(arguments)) else {
            return Ok(None);
        };
        let Some(first) = self.runners[0].run(arguments, &first, &mut self.work)? else { return Ok(None) };
        let Some(second) = self.runners[1].run(arguments, &second, &mut self.work)? else { return Ok(None) };
        let kind = |it: &Outcome| {
            u8::from(matches!(it, Outcome::Failed { .. })) + 2 * u8::from(matches!(it, Outcome::Endless))
        };
        Ok(Some(([(first.1, kind(&first.0)), (second.1, kind(&second.0))], [first.0, second.0])))
    }

    pub fn attempt(&mut self, arguments: Vec<Json>) -> Result<()> {
        if !self.asked.insert(Json::from(&arguments[..]).to_string()) {
            self.work += 1;
            return Ok(());
        }
        let Some((way, outcomes)) = self.run(&arguments)? else { return Ok(()) };
        self.tried += 1;
        if self.ways.insert(way.clone()) {
            self.parents.push(arguments.clone());
        }
        if !self.likeness.are_same(&outcomes[0], &outcomes[1]) {
            self.found.push((way, Difference { arguments, outcomes }));
        }
        Ok(())
    }

    /// With `functions` to say what is simpler, the smallest of each kind, shrunk. Without, all of them as they came.
    pub fn differences(mut self, functions: Option<&[&Function]>) -> Result<Vec<Difference>> {
        let mut found = std::mem::take(&mut self.found);
        let Some(functions) = functions else { return Ok(found.into_iter().map(|it| it.1).collect()) };
        // One side may just be slower, so that is said only when there is nothing else to say.
        let is_certain = |it: &(Way, Difference)| !it.1.outcomes.iter().any(|it| matches!(it, Outcome::Endless));
        if found.iter().any(is_certain) {
            found.retain(is_certain);
        }
        found.sort_by_cached_key(|it| size(&it.1.arguments));
        let (mut seen, mut smallest) = (HashSet::new(), BTreeMap::new());
        for (way, difference) in found.into_iter().filter(|it| seen.insert(it.0.clone())).take(MOST_DIFFERENCES) {
            let shrunk = self.shrink(functions, way.map(|it| it.1), difference)?;
            smallest.insert((size(&shrunk.arguments), Json::from(&shrunk.arguments[..]).to_string()), shrunk);
        }
        Ok(smallest.into_values().collect())
    }

    /// Keeps the `kinds` of the outcomes.
    fn shrink(&mut self, functions: &[&Function], kinds: [u8; 2], mut best: Difference) -> Result<Difference> {
        let most = self.work + EFFORT_TO_SHRINK;
        'smaller: loop {
            let simpler = |it: &&Function| {
                let all = it.to_own(&best.arguments).map(|own| shrink::simpler(&it.target.signature.parameters, &own));
                all.into_iter().flatten().map(|own| it.to_shared(&own)).collect::<Vec<_>>()
            };
            let (candidates, limit): (Vec<_>, _) =
                (functions.iter().flat_map(simpler).collect(), size(&best.arguments));
            for arguments in candidates.into_iter().filter(|it| size(it) < limit) {
                if self.work >= most {
                    break;
                }
                if let Some((way, outcomes)) = self.run(&arguments)?
                    && way.map(|it| it.1) == kinds
                    && !self.likeness.are_same(&outcomes[0], &outcomes[1])
                {
                    best = Difference { arguments, outcomes };
                    continue 'smaller;
                }
            }
            return Ok(best);
        }
    }
}
