//! Finds values that make formulas true, or shows that there are none.

mod descent;
mod smt;
mod z3;

use std::path::Path;

use anyhow::Result;
use rustc_hash::FxHashMap;

use crate::reduce::near_part;
use crate::term::{Scalar, Term, Terms};
use smt::Floats;
use z3::Z3;

/// In Z3's own measure of work, which is the same under any load: for one question, and for one function.
const EFFORT_TO_FIND: u64 = 100_000;
const EFFORT_TO_PROVE: u64 = 500_000;
const EFFORT_FOR_A_FUNCTION: u64 = 8_000_000;
/// Past this, the rest is kept for proofs.
const EFFORT_FOR_FINDING: u64 = 1_000_000;
/// Questions about the near part of a formula have a budget of their own: for one, and for one function.
const EFFORT_NEARBY: u64 = 30_000;
const EFFORT_FOR_ALL_NEARBY: u64 = 8_000_000;
/// In terms.
const NEAR_PARTS: [usize; 2] = [40, 200];

/// Values of symbols, and of any other terms that were asked for.
pub type Assignment = FxHashMap<Term, Scalar>;

pub enum Answer {
    /// It may rest on something that the formula leaves open, so it is only a candidate.
    Possible(Assignment),
    Impossible,
    Unknown,
}

#[derive(Default)]
pub struct Solver {
    z3: Option<Z3>,
    /// On the present function.
    spent: u64,
    spent_on_finding: u64,
    spent_nearby: u64,
    /// Whether each near part, by its script, was refuted. They recur as a function is read again.
    nearby: FxHashMap<String, bool>,
}

impl Solver {
    pub fn with_z3(program: &Path) -> Result<Self> {
        Ok(Self { z3: Some(Z3::start(program)?), ..Self::default() })
    }

    pub fn has_z3(&self) -> bool {
        self.z3.is_some()
    }

    /// Renews its budget, as it turns to another function.
    pub fn begin_again(&mut self) {
        *self = Self { z3: self.z3.take(), ..Self::default() };
    }

    /// By descent from the symbols' present values and then, if `may_ask`, by Z3.
    pub fn find(&mut self, terms: &Terms, formulas: &[Term], may_ask: bool) -> Option<Assignment> {
        if formulas.contains(&Term::FALSE) {
            return None;
        }
        descent::solve(terms, formulas).or_else(|| {
            match may_ask.then(|| self.ask(terms, formulas, &[], Floats::AsReals))? {
                Answer::Possible(assignment) => Some(assignment),
                _ => None,
            }
        })
    }

    /// [`Answer::Impossible`] is a proof. `watched` are terms whose values are wanted too.
    pub fn decide(&mut self, terms: &Terms, formulas: &[Term], watched: &[Term]) -> Answer {
        if formulas.contains(&Term::FALSE) {
            Answer::Impossible
        } else {
            self.ask(terms, formulas, watched, Floats::Soundly)
        }
    }

    /// Whether the near part of a formula is enough to prove it impossible. That may work where the whole is too hard.
    pub fn refutes_nearby(&mut self, terms: &Terms, formula: Term) -> bool {
        NEAR_PARTS.into_iter().any(|count| {
            let (part, formula) = near_part(terms, formula, count);
            let query = smt::Query::of(&part, &[formula], &[], Floats::Soundly);
            match (self.nearby.get(&query.script), &mut self.z3) {
                _ if formula == Term::FALSE => true,
                (Some(&is_refuted), _) => is_refuted,
                (None, Some(z3)) if self.spent_nearby < EFFORT_FOR_ALL_NEARBY => {
                    let (reply, effort) = z3.exchange(&query.script, EFFORT_NEARBY);
                    let is_refuted = matches!(query.read(&part, &reply), Answer::Impossible);
                    self.spent_nearby += effort;
                    self.nearby.insert(query.script, is_refuted);
                    is_refuted
                }
                _ => false,
            }
        })
    }

    fn ask(&mut self, terms: &Terms, formulas: &[Term], watched: &[Term], floats: Floats) -> Answer {
        let is_finding = floats == Floats::AsReals;
        let has_budget =
            self.spent < EFFORT_FOR_A_FUNCTION && !(is_finding && self.spent_on_finding >= EFFORT_FOR_FINDING);
        let Some(z3) = self.z3.as_mut().filter(|_| has_budget) else { return Answer::Unknown };
        let query = smt::Query::of(terms, formulas, watched, floats);
        let (reply, effort) = z3.exchange(&query.script, if is_finding { EFFORT_TO_FIND } else { EFFORT_TO_PROVE });
        self.spent += effort;
        self.spent_on_finding += if is_finding { effort } else { 0 };
        query.read(terms, &reply)
    }
}
