//! One function's requirements, and how a set of flags stands to them. It knows no criterion but by its requirements.

use glasstest_criteria::checklist::FunctionChecks;
use glasstest_criteria::{Checklist, Criteria, Criterion, FileResult, Hits, Requirement, Status};
use glasstest_model::Span;
use glasstest_store::Results;
use glasstest_symbolic::Program;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::script;
use crate::target::Target;

pub struct Goal {
    pub id: String,
    pub criterion: Criterion,
    pub line: u32,
    /// What must happen.
    pub asks: String,
    /// By the tests whose results are stored.
    pub is_met_already: bool,
    /// Constants rule it out.
    pub is_ruled_out: bool,
}

pub struct Ledger {
    /// Of the function and those inside it; or of a script and those that are tested through it.
    checklist: Checklist,
    /// The position there of the function that is called.
    entry: usize,
    /// Tests of whether a script is being run as one, which it always is here.
    guards: Vec<Span>,
    criteria: Criteria,
    pub goals: Vec<Goal>,
    /// All the flags of those functions, and the ones that the stored tests raise.
    pub own: Hits,
    pub stored: Hits,
}

impl Ledger {
    /// None if it is not measured.
    pub fn new(
        file: &Checklist,
        (program, target): (&Program, &Target),
        criteria: Criteria,
        results: Option<&Results>,
    ) -> Option<Self> {
        let function = program.function(target.signature.function);
        let at = file.functions.iter().rposition(|it| it.head == function.head && it.name == function.name);
        let at = at.or_else(|| file.functions.iter().rposition(|it| it.head == function.head))?;
        let (span, mut checklist) = (file.functions[at].span, Checklist::empty(file.source.clone(), &file.language));
        checklist.functions = match target.signature.script {
            Some(_) => file.functions.iter().filter(|it| target.reaches.contains(&it.head)).cloned().collect(),
            None => file.functions[at..].iter().take_while(|it| span.encloses(it.span)).cloned().collect(),
        };
        let entry = checklist.functions.iter().position(|it| it.first_flag == file.functions[at].first_flag)?;
        let guards = function.exprs().filter(|_| target.signature.script.is_some());
        let guards = guards.filter_map(|it| script::guard_of(program, function, it.0)).collect();
        let own = checklist.functions.iter().flat_map(|it| it.first_flag..it.first_flag + it.flags).collect();
        let mut ledger = Self { checklist, entry, guards, criteria, goals: Vec::new(), own, stored: Hits::new() };

        let mut statuses = FxHashMap::default();
        let stored = results.and_then(|it| {
            Some((it.criteria, it.files.iter().find(|it| it.checklist.source.path == file.source.path)?))
        });
        if let Some((measured, stored)) = stored {
            let result = FileResult::new(&stored.checklist, &stored.hits);
            for function in &ledger.checklist.functions {
                let is_it = |it: &FunctionChecks| {
                    it.body_hash == function.body_hash && it.qualified_name() == function.qualified_name()
                };
                let Some(earlier) = result.functions().find(|it| is_it(it)) else { continue };
                for criterion in measured.iter() {
                    earlier
                        .requirements(criterion, &mut |it| _ = statuses.insert(result.id(criterion, &it), it.status));
                }
                // With the flags themselves, a new test can complete a pair with an old one.
                if earlier.facts == function.facts {
                    let raised = stored.hits.range(earlier.first_flag..earlier.first_flag + earlier.flags);
                    ledger.stored.extend(raised.map(|it| it - earlier.first_flag + function.first_flag));
                }
            }
        }
        let mut goals = Vec::new();
        ledger.visit(&Hits::new(), &mut |result, criterion, it| {
            let id = result.id(criterion, &it);
            let status = statuses.get(&id).copied().unwrap_or(it.status);
            let (is_met_already, is_ruled_out) = (status == Status::Met, it.status == Status::Infeasible);
            goals.push(Goal {
                id,
                criterion,
                line: result.line(it.span),
                asks: (it.asks)(),
                is_met_already,
                is_ruled_out,
            });
        });
        ledger.goals = goals;
        Some(ledger)
    }

    pub fn function(&self) -> &FunctionChecks {
        &self.checklist.functions[self.entry]
    }

    fn visit(&self, hits: &Hits, visit: &mut dyn FnMut(&FileResult, Criterion, Requirement)) {
        let result = FileResult::new(&self.checklist, hits);
        for criterion in self.criteria.iter() {
            let mut unless_a_guard = |it: Requirement| {
                if !self.guards.iter().any(|guard| guard.encloses(it.span)) {
                    visit(&result, criterion, it)
                }
            };
            result.functions().for_each(|function| function.requirements(criterion, &mut unless_a_guard));
        }
    }

    /// For each goal, whether these flags and the stored tests meet it.
    pub fn met(&self, hits: &Hits) -> Vec<bool> {
        let mut met = Vec::new();
        self.visit(&(hits | &self.stored), &mut |_, _, it| {
            met.push(it.status == Status::Met || self.goals[met.len()].is_met_already)
        });
        met
    }

    /// The positions of the goals that can't be met without one of these flags.
    pub fn needing(&self, impossible: &Hits) -> Vec<usize> {
        let (met, with_all) = (self.met(&(&self.own - impossible)), self.met(&self.own));
        (0..met.len()).filter(|&at| with_all[at] && !met[at]).collect()
    }

    /// Whether a run reached one of the function's own `throw`s.
    pub fn has_thrown(&self, hits: &Hits) -> bool {
        self.checklist.functions.iter().any(|function| {
            let mut flags = function.throws.iter().flat_map(|it| &function.facts[it.began.index()]);
            flags.any(|it| hits.contains(function.first_flag + it))
        })
    }

    /// The evidence for each of the function's own facts that these flags don't show.
    pub fn missing_facts(&self, hits: &Hits) -> Vec<Vec<u32>> {
        let (function, mut seen) = (self.function(), FxHashSet::default());
        let is_raised =
            |flag: &u32| hits.contains(function.first_flag + flag) || self.stored.contains(function.first_flag + flag);
        // No probe raises these: they are worked out from counts.
        let counted = function.basis.counts_flag.map_or(0..0, |it| it..it + 1 + function.basis.units.len() as u32);
        let missing = function
            .facts
            .iter()
            .filter(|it| !it.iter().any(|it| is_raised(it) || counted.contains(it)) && !it.is_empty());
        missing.filter(|it| seen.insert(*it)).map(|it| it.to_vec()).collect()
    }
}

/// What a run's flags say of the conditions and arms in a file, by their spans.
pub struct Verdicts(FxHashMap<Span, [Vec<u32>; 2]>);

impl Verdicts {
    pub fn of(file: &Checklist) -> Self {
        let mut verdicts = FxHashMap::default();
        for function in &file.functions {
            let flags = |fact: glasstest_criteria::checklist::Fact| {
                function.facts[fact.index()].iter().map(|it| function.first_flag + it).collect::<Vec<_>>()
            };
            for decision in &function.decisions {
                verdicts.extend(decision.conditions.iter().map(|it| (it.span, it.verdicts.map(flags))));
                for (at, outcome) in decision.outcomes.iter().enumerate().filter(|_| decision.conditions.is_empty()) {
                    let others =
                        decision.outcomes.iter().filter(|it| it.index != outcome.index).flat_map(|it| flags(it.taken));
                    let span = outcome.label.or((at == 0).then_some(decision.span));
                    verdicts.extend(span.map(|span| (span, [others.collect(), flags(outcome.taken)])));
                }
            }
            for handler in function.handlers.iter().map(|it| &it.outcome) {
                verdicts.extend(handler.label.map(|label| (label, [flags(function.entered), flags(handler.taken)])));
            }
        }
        Self(verdicts)
    }

    pub fn at(&self, span: Span, hits: &Hits) -> [bool; 2] {
        self.0
            .get(&span)
            .map_or([true; 2], |both| both.each_ref().map(|flags| flags.iter().any(|it| hits.contains(*it))))
    }
}
