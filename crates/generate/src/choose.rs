//! Picks few tests from what the search found, makes their values small, confirms them, and names them.

use anyhow::Result;
use glasstest_criteria::Hits;
use glasstest_symbolic::shrink;

use crate::caller::Reply;
use crate::ledger::{Goal, Ledger};
use crate::search::{Rank, Run, Search};

/// The most calls that are spent on simplifying one test.
pub const MOST_SHRINKS: usize = 250;
/// What a test is named for, from the first choice to the last.
const NAMED_FOR: [&str; 7] = ["branch", "condition", "exception", "multiple-condition", "loop", "all-uses", "mcdc"];
const LONGEST_NAME: usize = 70;

fn union<'r>(runs: impl IntoIterator<Item = &'r Run>) -> Hits {
    runs.into_iter().fold(Hits::new(), |all, run| all | &run.hits)
}

fn without(runs: &[Run], left_out: usize) -> Hits {
    union(runs[..left_out].iter().chain(&runs[left_out + 1..]))
}

/// None if no test does the same twice.
pub fn choose(search: &mut Search) -> Result<Option<Vec<Run>>> {
    let (ledger, mut chosen) = (search.ledger, Vec::<Run>::new());
    for rank in [Rank::Usual, Rank::Strained, Rank::Faulty] {
        loop {
            let wanted = &ledger.own - &ledger.stored - union(&chosen);
            let ways =
                search.state.ways.iter().filter(|it| it.rank == rank).map(|it| (it.hits.intersection_len(&wanted), it));
            let Some((1.., best)) = ways.min_by_key(|it| (std::cmp::Reverse(it.0), it.1.cost())) else { break };
            chosen.push(best.clone());
        }
    }
    drop_needless(ledger, &mut chosen);
    for at in 0..chosen.len() {
        chosen[at] = shrunk(search, chosen[at].clone(), &without(&chosen, at))?;
    }
    drop_needless(ledger, &mut chosen);
    chosen.sort_by_cached_key(Run::cost);

    // A result that depends on earlier calls, on chance or on the time would make a test that fails.
    for _ in 0..3 {
        search.caller.start_afresh();
        let (count, mut confirmed) = (chosen.len(), Vec::new());
        for run in chosen {
            if let Reply::Ran(observation, hits) = search.caller.call(search.position, &run.arguments)?
                && observation == run.observation
            {
                confirmed.push(Run { hits, ..run });
            }
        }
        chosen = confirmed;
        if chosen.len() == count {
            return Ok(Some(chosen));
        } else if chosen.is_empty() {
            break;
        }
    }
    Ok(None)
}

fn drop_needless(ledger: &Ledger, chosen: &mut Vec<Run>) {
    let met = ledger.met(&union(&*chosen));
    chosen.sort_by_cached_key(Run::cost);
    for at in (0..chosen.len()).rev() {
        if ledger.met(&without(chosen, at)) == met {
            chosen.remove(at);
        }
    }
}

/// A simpler run that, with the `others`, meets as much.
fn shrunk(search: &mut Search, mut best: Run, others: &Hits) -> Result<Run> {
    let (ledger, mut calls) = (search.ledger, 0);
    let (needed, met) = ((&best.hits & &ledger.own) - others, ledger.met(&(others | &best.hits)));
    let meets_as_much = |hits: &Hits| {
        needed.is_subset(hits)
            || !needed.is_disjoint(hits) && ledger.met(&(others | hits)).iter().zip(&met).all(|it| it.0 >= it.1)
    };
    let mut tried = Vec::new();
    'simpler: loop {
        for arguments in shrink::simpler(&search.subject.signature.parameters, &best.arguments) {
            if calls >= MOST_SHRINKS.max(12 * search.cost_of_a_call() as usize) {
                break;
            }
            if tried.contains(&arguments) {
                continue;
            }
            let work = search.state.work;
            let run = search.run(&arguments)?;
            calls += (search.state.work - work) as usize;
            tried.push(arguments);
            if let Some(run) = run.filter(|it| it.rank <= best.rank && meets_as_much(&it.hits)) {
                best = run;
                continue 'simpler;
            }
        }
        return Ok(best);
    }
}

/// For each test, the goal that it is named for: one that it alone meets, as late in the function as may be.
pub fn purposes<'l>(ledger: &'l Ledger, chosen: &[Run]) -> Vec<Option<&'l Goal>> {
    let all = ledger.met(&union(chosen));
    let purpose = |at: usize| {
        let (others, own) = (ledger.met(&without(chosen, at)), ledger.met(&chosen[at].hits));
        let goals = ledger
            .goals
            .iter()
            .enumerate()
            .filter(|it| all[it.0] && !it.1.is_met_already && (own[it.0] || !others[it.0]));
        let preference =
            |goal: &Goal| NAMED_FOR.iter().position(|it| *it == goal.criterion.name()).unwrap_or(NAMED_FOR.len());
        goals.min_by_key(|it| (others[it.0], preference(it.1), std::cmp::Reverse(it.1.line))).map(|it| it.1)
    };
    (0..chosen.len()).map(purpose).collect()
}

/// A phrase as an identifier.
pub fn identifier(phrase: &str) -> String {
    #[rustfmt::skip]
    let operators = [
        ("===", "eq"), ("!==", "ne"), ("==", "eq"), ("!=", "ne"), ("<=", "le"), (">=", "ge"), ("->", ""), ("<<", "shl"),
        (">>", "shr"), ("&&", "and"), ("||", "or"), ("<", "lt"), (">", "gt"), ("!", "not"), ("+", "plus"), ("-", "minus"),
        ("%", "mod"), (" * ", "times"),
    ];
    let spelled = operators
        .iter()
        .fold(phrase.to_ascii_lowercase(), |text, (sign, word)| text.replace(sign, &format!(" {word} ")));
    let mut words: Vec<&str> =
        spelled.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty()).collect();
    // The end says how it came out, so the middle goes.
    while words.len() > 4 && words.iter().map(|it| it.len() + 1).sum::<usize>() > LONGEST_NAME {
        words.remove(words.len() - 3);
    }
    words.join("_")
}
