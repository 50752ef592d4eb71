//! What generating has come to, for each file and function.

use glasstest_criteria::Criterion;
use glasstest_model::{Calling, Observation, Signature, Source, Value};
use glasstest_store::Proof;

use crate::{Choice, mutants};

#[derive(Default)]
pub struct Outcome {
    pub files: Vec<FileOutcome>,
    pub left_alone: Vec<LeftAlone>,
}

pub struct LeftAlone {
    pub path: String,
    pub function: String,
    pub line: u32,
    pub reason: String,
}

pub struct FileOutcome {
    pub source: Source,
    pub calling: &'static dyn Calling,
    pub functions: Vec<FunctionOutcome>,
    /// Those that hold for every caller, and so belong in the store.
    pub proofs: Vec<Proof>,
    /// The project's files that it includes. None if one is missing, so that no proof can be relied on.
    pub headers: Option<Vec<String>>,
    pub survivors: Vec<mutants::Survivor>,
}

impl FileOutcome {
    pub(crate) fn of(choice: &Choice) -> Self {
        let (code, (functions, proofs, survivors)) = (&choice.code, Default::default());
        let headers = code.module.links.included.iter().cloned().collect();
        Self { source: code.source.clone(), calling: code.language.calling(), functions, proofs, headers, survivors }
    }

    /// Notes a proof that holds for every caller.
    pub(crate) fn keep_proof(&mut self, id: &str, uses_others: bool) {
        // In C, macros and types come from anywhere above.
        let needs_the_file = uses_others || self.calling.evaluation().texts == glasstest_model::Texts::Terminated;
        self.proofs.push(Proof { id: id.into(), needs_the_file });
    }
}

pub struct FunctionOutcome {
    pub signature: Signature,
    pub tests: Vec<Test>,
    /// How many requirements the tests meet that were missed, and how many were met already.
    pub newly_met: usize,
    pub met_already: usize,
    pub infeasible: Vec<Gap>,
    pub unsolved: Vec<Gap>,
    /// Each input, and what went wrong with it.
    pub crashes: Vec<(Vec<Value>, String)>,
}

impl FunctionOutcome {
    pub(crate) fn of(signature: &Signature) -> Self {
        let (tests, infeasible, unsolved, crashes) = Default::default();
        Self { signature: signature.clone(), tests, newly_met: 0, met_already: 0, infeasible, unsolved, crashes }
    }
}

pub struct Test {
    pub arguments: Vec<Value>,
    pub expected: Observation,
    /// The requirement that it is there for.
    pub covers: String,
    /// The ids of the mutants that it has been seen to tell from the original.
    pub kills: Vec<String>,
    /// Whether it asserts what is printed even if that is nothing.
    pub listens: bool,
}

impl Test {
    pub(crate) fn of(arguments: Vec<Value>, expected: Observation, covers: String) -> Self {
        Self { arguments, expected, covers, kills: Vec::new(), listens: false }
    }
}

pub struct Gap {
    pub id: String,
    pub criterion: Criterion,
    pub line: u32,
    pub asks: String,
    /// What its proof takes for granted, besides the declared types.
    pub provisos: Vec<String>,
}
