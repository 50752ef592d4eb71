//! Meets one function's requirements: it searches, tries to prove the rest infeasible, searches again, and chooses tests.

use anyhow::Result;
use glasstest_criteria::{Checklist, Hits};
use glasstest_model::{Plan, Value};
use glasstest_store::Results;
use glasstest_symbolic::constants::Constants;
use glasstest_symbolic::vary::Varier;
use glasstest_symbolic::{Program, Solver, guess};

use crate::caller::Caller;
use crate::ledger::{self, Ledger, Verdicts};
use crate::prove::{self, Probes, Proofs};
use crate::search::{self, Search, State};
use crate::target::Target;
use crate::{FileOutcome, FunctionOutcome, Gap, Options, Test, choose};

/// How many calls may find nothing new before the search stops: before the proofs, and after them.
const PATIENCE: [u32; 2] = [150, 4000];
const PATIENCE_WITH_A_SCRIPT: [u32; 2] = [150, 1500];

/// The work on one file.
pub struct Job<'j> {
    pub program: &'j Program<'j>,
    /// For the model as it is here. A build may see the file differently.
    pub checklist: Checklist,
    pub plan: Plan,
    pub options: &'j Options,
    pub results: Option<&'j Results>,
    pub solver: &'j mut Solver,
    pub file: FileOutcome,
}

impl Job<'_> {
    /// The inner error says why the function is left alone after all.
    pub fn work_on(
        &mut self,
        target: &Target,
        caller: &mut Caller,
        position: usize,
        verdicts: &Verdicts,
    ) -> Result<Result<(), String>> {
        let (program, id) = (self.program, target.signature.function);
        let head = program.function(id).head;
        let Some(ledger) = Ledger::new(&caller.checklist, (program, target), self.options.criteria, self.results)
        else {
            return Ok(Err("it is excluded, or is not measured".into()));
        };
        let patience = if target.signature.script.is_some() { PATIENCE_WITH_A_SCRIPT } else { PATIENCE };
        let varier = Varier::new(Constants::of(program, program.family(id)));
        self.solver.begin_again();
        let mut search = Search {
            subject: target.subject(program),
            ledger: &ledger,
            solver: self.solver,
            caller,
            calling: self.file.calling,
            position,
            verdicts,
            varier,
            state: State::default(),
        };
        search.begin(target.examples.clone())?;
        search.go_on(patience[0])?;
        let has_ended_well =
            |it: &search::Run| it.observation.ending == glasstest_model::Ending::Returned(Value::Integer(0));
        if let Some(problem) =
            search.state.last_refusal.as_ref().filter(|_| !search.state.ways.iter().any(has_ended_well))
        {
            return Ok(Err(format!("it failed with every input that was tried: {problem}")));
        }
        let (built, mut proofs) = (ledger.function(), Proofs::default());
        let is_as_built = |it: &&glasstest_criteria::checklist::FunctionChecks| {
            it.head == head && it.facts == built.facts && it.decisions == built.decisions
        };
        if let Some(planned) = self.checklist.functions.iter().rfind(is_as_built) {
            proofs = prove::prove(
                &mut search,
                &target.declared,
                Probes(&self.plan.functions[id.index()], planned.first_flag),
            )?;
        }
        search.go_on(patience[1])?;
        if !search.state.ways.is_empty() && search.state.raised().is_empty() {
            return Ok(Err(format!("{:#}", search.caller.failure())));
        }
        // A real run outweighs any proof.
        if !proofs.if_guessed.is_disjoint(search.state.raised()) {
            proofs = Proofs::default();
        }
        if search.state.ways.is_empty() && search.state.crashes.is_empty() && !search.state.is_complete {
            let allowed = target.precondition.as_ref().map_or("could be made".into(), |it| format!("meets {}", it.0));
            return Ok(Err(format!("no input that was tried {allowed}")));
        }
        let Some(chosen) = choose::choose(&mut search)? else {
            return Ok(Err("its results differ from one run to the next".into()));
        };
        let mut crashes: Vec<_> = std::mem::take(&mut search.state.crashes).into_values().collect();
        let is_declared = !target.declared.parameters.iter().any(|it| guess::is_open(&it.domain));
        // With a wrong guess at a type, these are no fault of the function's.
        crashes.retain(|it| is_declared || !["TypeError", "AttributeError"].iter().any(|kind| it.1.starts_with(kind)));

        let met = ledger.met(&chosen.iter().fold(Hits::new(), |all, it| all | &it.hits));
        let (certain, if_guessed) = (ledger.needing(&proofs.certain), ledger.needing(&proofs.if_guessed));
        let (mut infeasible, mut unsolved) = (Vec::new(), Vec::new());
        for (at, goal) in ledger.goals.iter().enumerate().filter(|it| !met[it.0]) {
            let mut gap = Gap {
                id: goal.id.clone(),
                criterion: goal.criterion,
                line: goal.line,
                asks: goal.asks.clone(),
                provisos: Vec::new(),
            };
            if !goal.is_ruled_out && !if_guessed.contains(&at) {
                unsolved.push(gap);
                continue;
            }
            if !goal.is_ruled_out {
                gap.provisos.extend(target.precondition.iter().map(|it| it.0.clone()));
                if !certain.contains(&at) {
                    gap.provisos.extend(prove::provisos(&target.declared, &target.signature));
                }
                if certain.contains(&at) && gap.provisos.is_empty() {
                    self.file.keep_proof(&goal.id, proofs.uses_others);
                }
            }
            infeasible.push(gap);
        }
        let purposes = choose::purposes(&ledger, &chosen);
        let mut tests: Vec<_> = chosen.into_iter().zip(purposes).collect();
        tests.sort_by_key(|it| it.1.map(|it| it.line));
        let test = |(run, purpose): (search::Run, Option<&ledger::Goal>)| {
            Test::of(run.arguments, run.observation, purpose.map_or(String::new(), |it| it.asks.clone()))
        };
        let met_already = ledger.met(&Hits::new()).iter().filter(|it| **it).count();
        let newly_met = met.iter().filter(|it| **it).count() - met_already;
        self.file.functions.push(FunctionOutcome {
            signature: target.signature.clone(),
            tests: tests.into_iter().map(test).collect(),
            newly_met,
            met_already,
            infeasible,
            unsolved,
            crashes,
        });
        Ok(Ok(()))
    }
}
