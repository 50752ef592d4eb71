//! Decides what the plain test command would say of a mutant, by the shortest way that is certain to agree with it.

mod by_group;

use std::collections::{BTreeSet, HashMap};
use std::sync::{PoisonError, RwLock};

use anyhow::Result;
use glasstest_model::TestOutcome;
use glasstest_mutants::{Judgement, Verdict};

use crate::Job;
use crate::baseline::{Baseline, Reach, Test};
use crate::reuse::hash_of;
use crate::station::{Station, Subject};
use crate::trial::{Ending, Rules, Trial};
use crate::worker::{Offer, Round};

/// How many tests a survivor names.
const TESTS_NAMED: usize = 5;
/// How many of the latest killers are tried first.
const KILLERS_REMEMBERED: usize = 4;
/// How many tests are tried against a mutant in load-time code before all are loaded.
const FIRST_GUESSES: usize = 2;

const UNVIABLE: Judgement = Judgement { verdict: Verdict::Unviable, tests: Vec::new(), tests_reaching: 0 };

pub struct Judge<'j, 's> {
    pub job: &'j Job<'j>,
    pub baseline: &'s Baseline,
    pub offer: Option<&'s Offer>,
    pub station: &'s mut Station<'j>,
    /// Held for reading while tests run, and for writing by whoever needs the machine alone.
    pub machine: &'s RwLock<()>,
    /// The tests that killed the neighbours of the next mutant, the latest first.
    pub killers: Vec<String>,
    /// The hashes of the rounds that have passed in this station with no mutant on.
    pub proven: BTreeSet<u64>,
    /// Those of the guesses that have left things unclear, as tests that need others do.
    pub useless: BTreeSet<u64>,
}

/// What some tests made of a mutant.
enum Finding {
    Passed,
    Detected(Verdict, Vec<String>),
    /// Only the whole command can tell.
    Unclear,
}

impl<'s> Judge<'_, 's> {
    pub fn judge(&mut self, subject: Subject, reach: &Reach) -> Result<Judgement> {
        if self.baseline.casualties.include(subject) {
            return Ok(UNVIABLE);
        } else if self.baseline.needs_own_build(subject.0, subject.1) {
            return self.judge_by_own_build(subject, reach);
        }
        let differs = reach.outside_tests == Some(true) || reach.tests.iter().any(|it| it.1);
        let survival = match (reach.tests.is_empty() && reach.outside_tests.is_none(), differs) {
            (true, _) => Verdict::Unreached,
            (false, false) => Verdict::NeverDiffered,
            (false, true) => Verdict::Unnoticed,
        };
        let needs_no_run = survival == Verdict::Unreached || subject.1.signs.is_certain && !differs;
        let (verdict, tests) = match if needs_no_run { Finding::Passed } else { self.try_out(subject, reach)? } {
            Finding::Detected(verdict, tests) => (verdict, tests),
            _ => {
                let best_placed = reach.tests.iter().filter(|it| it.1 == differs && it.0.is_trusted).take(TESTS_NAMED);
                (survival, best_placed.map(|it| it.0.name.clone()).collect())
            }
        };
        if verdict.is_detected() {
            tests.first().into_iter().for_each(|killer| self.prefer(killer));
        }
        Ok(Judgement { verdict, tests, tests_reaching: reach.tests.len() as u32 })
    }

    fn judge_by_own_build(&mut self, subject: Subject, reach: &Reach) -> Result<Judgement> {
        let rules = self.rules(subject.0, None).with_building();
        let Some(trial) = self.station.run_own_build(subject, rules)? else { return Ok(UNVIABLE) };
        let (verdict, tests) = match self.finding(&trial, None) {
            Finding::Detected(verdict, tests) => (verdict, tests),
            _ => (Verdict::Unnoticed, Vec::new()),
        };
        Ok(Judgement { verdict, tests, tests_reaching: reach.tests.len() as u32 })
    }

    pub fn prefer(&mut self, test: &str) {
        self.killers.retain(|it| it != test);
        self.killers.insert(0, test.to_string());
        self.killers.truncate(KILLERS_REMEMBERED);
    }

    fn try_out(&mut self, subject: Subject, reach: &Reach) -> Result<Finding> {
        if let Some(offer) = self.offer.filter(|it| it.by_group) {
            return self.try_by_group(subject, reach, offer);
        }
        let matters = |differs: bool| differs || !subject.1.signs.is_certain;
        let reaching: Vec<_> = reach.tests.iter().filter(|it| matters(it.1)).map(|it| it.0).collect();
        let outside_tests = reach.outside_tests.is_some_and(matters);
        let reload = outside_tests || reach.is_loaded;
        let finding = match self.offer.filter(|it| !reload || it.reloads || !it.forks) {
            Some(offer) if !outside_tests => self.try_in_tests(subject, offer, &reaching, reload)?,
            Some(offer) if !self.job.matrix => self.try_from_loading(subject, offer, &reaching)?,
            _ => Finding::Unclear,
        };
        match finding {
            Finding::Unclear => self.run(subject, None),
            Finding::Passed if self.baseline.has_repeats => self.run(subject, None),
            finding => Ok(finding),
        }
    }

    /// For a mutant that only tests can notice.
    fn try_in_tests(&mut self, subject: Subject, offer: &Offer, reaching: &[&Test], reload: bool) -> Result<Finding> {
        let names: BTreeSet<&str> = reaching.iter().map(|it| it.name.as_str()).collect();
        let (likely, in_order) =
            (self.likeliest_first(reaching.iter().copied()), self.in_order(offer, |it| names.contains(it)));
        let round = |tests| Round { reload, ..Round::of(tests) };
        let rounds: &[Round] = match in_order.len() == likely.len() {
            true => &[round(&likely)],
            false if self.job.matrix => &[round(&in_order)],
            false => &[round(&likely), round(&in_order)],
        };
        self.run_in_turn(subject, rounds)
    }

    /// For a mutant that is reached outside tests, and so may fail any of them.
    fn try_from_loading(&mut self, subject: Subject, offer: &Offer, reaching: &[&Test]) -> Result<Finding> {
        let baseline = self.baseline;
        let killers = self.killers.iter().filter_map(|it| baseline.test(it));
        let likely = self.likeliest_first(reaching.iter().copied().chain(killers).chain(baseline.users_of(subject.0)));
        let reloading = |tests, finish| Round { tests, reload: true, finish, part: None };
        // The fewer the tests, the less there is to load.
        let first = reloading(&likely[..likely.len().min(FIRST_GUESSES)], false);
        if !offer.finishes {
            let rest = reloading(&likely[first.tests.len()..], false);
            let finding = self.run_in_turn(subject, &[first, rest])?;
            return Ok(if let Finding::Passed = finding { Finding::Unclear } else { finding });
        }
        let mut all = self.in_order(offer, |_| true);
        if !offer.groups.iter().any(|it| baseline.shares_state(it)) {
            let ranks: HashMap<&str, usize> = likely.iter().copied().zip(0..).skip(first.tests.len()).collect();
            all.sort_by_key(|name| ranks.get(name).copied().unwrap_or(usize::MAX));
        }
        self.run_in_turn(subject, &[first, reloading(&all, true)])
    }

    /// Those that can kill by themselves, each once: the latest killers, and then the rest as they come.
    fn likeliest_first<'t>(&self, tests: impl Iterator<Item = &'t Test>) -> Vec<&'t str> {
        let mut listed = BTreeSet::new();
        let names = tests.filter(|it| it.is_trusted && !it.needs_others).map(|it| it.name.as_str());
        let mut names: Vec<&str> = names.filter(|it| listed.insert(*it)).collect();
        names.sort_by_key(|name| self.killers.iter().position(|it| it == name).unwrap_or(usize::MAX));
        names
    }

    /// The chosen tests and their companions, without any whose failing means nothing.
    fn in_order<'o>(&self, offer: &'o Offer, is_chosen: impl Fn(&str) -> bool) -> Vec<&'o str> {
        let mut names = self.baseline.with_companions(offer, is_chosen);
        names.retain(|name| self.baseline.test(name).is_none_or(|it| it.is_trusted));
        names
    }

    /// Stops at the first round that doesn't pass.
    fn run_in_turn(&mut self, subject: Subject, rounds: &[Round]) -> Result<Finding> {
        for &round in rounds.iter().filter(|it| it.finish || !it.tests.is_empty()) {
            match self.run(subject, Some(round))? {
                Finding::Passed => {}
                finding => return Ok(finding),
            }
        }
        Ok(Finding::Passed)
    }

    /// Runs some tests in the worker, or else the whole command.
    fn run(&mut self, subject: Subject, round: Option<Round>) -> Result<Finding> {
        let trial = self.trial(subject.0, Some(subject), round)?;
        let finding = self.finding(&trial, round);
        let (Some(round), Finding::Detected(_, blamed)) = (round, &finding) else { return Ok(finding) };
        let has_run = |name: &&str| trial.outcomes.contains_key(*name) || blamed.iter().any(|it| it == name);
        let ran: Vec<&str> = round.tests.iter().copied().filter(has_run).collect();
        // The last test alone is quicker to try again than all of them.
        if let [_, .., last] = ran[..]
            && !blamed.is_empty()
            && self.stands_alone(last)
            && !self.job.matrix
            && let alone @ Finding::Detected(..) =
                self.run(subject, Some(Round { tests: &[last], finish: false, ..round }))?
        {
            return Ok(alone);
        }
        let is_whole = round.part.is_some_and(|it| it.is_whole);
        let ran = if blamed.is_empty() || ran.is_empty() || is_whole { round } else { Round { tests: &ran, ..round } };
        Ok(if self.pass_unmutated(subject.0, ran)? { finding } else { Finding::Unclear })
    }

    /// What a trial shows, taken at its word.
    fn finding(&self, trial: &Trial, round: Option<Round>) -> Finding {
        let is_trusted = |name: &&str| self.baseline.test(name).is_none_or(|it| it.is_trusted);
        let failures: Vec<String> = trial.failures().filter(is_trusted).map(String::from).collect();
        match trial.ending {
            _ if !failures.is_empty() => Finding::Detected(Verdict::Killed, failures),
            Ending::OverBudget | Ending::Stalled => Finding::Detected(Verdict::Runaway, trial.running.clone()),
            Ending::Finished { status: 1.. } if round.is_some() => {
                Finding::Detected(Verdict::Killed, trial.running.clone())
            }
            ending => self.without_a_failure(trial, ending == Ending::Finished { status: 0 }, round),
        }
    }

    /// Whether the test was seen to pass by itself, with no mutant on.
    fn stands_alone(&self, test: &str) -> bool {
        let was_alone = |it: &Test| self.baseline.was_run_apart && self.baseline.matters(&it.flags);
        self.baseline.test(test).is_some_and(|it| was_alone(it) && it.is_trusted && !it.needs_others)
    }

    fn without_a_failure(&self, trial: &Trial, succeeded: bool, asked: Option<Round>) -> Finding {
        let is_missing = |name: &str| {
            self.baseline.test(name).is_some_and(|it| it.is_trusted && it.outcome == TestOutcome::Passed)
                && !trial.outcomes.contains_key(name)
        };
        match asked {
            Some(round) if succeeded && !round.tests.iter().any(|it| is_missing(it)) => Finding::Passed,
            Some(_) => Finding::Unclear,
            None if succeeded => Finding::Passed,
            // The status is that of tests which fail anyway.
            None if trial.failures().next().is_some() && !self.baseline.tests.iter().any(|it| is_missing(&it.name)) => {
                Finding::Passed
            }
            None => Finding::Detected(Verdict::Killed, trial.running.clone()),
        }
    }

    /// A failure counts only if the same tests pass, in the same order, with no mutant on.
    fn pass_unmutated(&mut self, file: usize, round: Round) -> Result<bool> {
        if matches!(round, Round { tests: [only], reload: false, .. } if self.stands_alone(only))
            || self.proven.contains(&hash_of(round))
        {
            return Ok(true);
        }
        let trial = self.trial(file, None, Some(round))?;
        let passed = trial.ending == Ending::Finished { status: 0 } && trial.failures().next().is_none();
        if passed {
            self.proven.insert(hash_of(round));
        }
        Ok(passed)
    }

    fn rules(&self, file: usize, round: Option<Round>) -> Rules<'s> {
        let spare_rounds = self.job.inventory.files[file].language.notation().spare_rounds.into();
        let group = round.and_then(|it| it.part).map(|it| &self.baseline.groups[it.group]);
        Rules::for_judging(self.baseline, group, spare_rounds, !self.job.matrix)
    }

    /// What only the clock has ended, or another station may have spoilt, is tried again with nothing else running.
    fn trial(&mut self, file: usize, subject: Option<Subject>, round: Option<Round>) -> Result<Trial> {
        let rules = self.rules(file, round);
        let mut attempt = || match round {
            Some(round) => self.station.run_warm(subject, round, rules),
            None => self.station.run_cold(subject, rules),
        };
        let shared = self.machine.read().unwrap_or_else(PoisonError::into_inner);
        let trial = attempt()?;
        drop(shared);
        if trial.ending != Ending::Stalled && !trial.was_crowded {
            return Ok(trial);
        }
        let _alone = self.machine.write().unwrap_or_else(PoisonError::into_inner);
        attempt()
    }
}
