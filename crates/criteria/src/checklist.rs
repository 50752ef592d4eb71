//! What a file is checked for, and which flags answer each question.
//!
//! Stores keep these types as MessagePack arrays. Add fields only at the end of a struct, with `#[serde(default)]`; any
//! other change needs a new store format.

use glasstest_flow::paths::Rank;
use glasstest_model::graph::{Form, NodeId};
use glasstest_model::{Class, ClassId, Exclusion, Skip, Source, Span, index_type};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

index_type!(
    /// Something that happened or not: a position in [`FunctionChecks::facts`].
    Fact
);

/// Flags counted from a function's first. A fact holds when any of them is raised.
pub type Evidence = SmallVec<[u32; 4]>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Checklist {
    pub source: Source,
    pub language: String,
    /// In source order, the enclosing before the enclosed. Excluded and unmeasured functions are left out.
    pub functions: Vec<FunctionChecks>,
    pub classes: Vec<Class>,
    pub skipped: Vec<Skip>,
    pub exclusions: Vec<Exclusion>,
    pub flags: u32,
    /// The ids of requirements that have been proved infeasible, in order. A store keeps them apart, and adds them as it is read.
    #[serde(skip)]
    pub proved: Vec<String>,
}

impl Checklist {
    pub fn empty(source: Source, language: &str) -> Self {
        let (functions, classes, skipped, exclusions, proved) = Default::default();
        Self { source, language: language.to_string(), functions, classes, skipped, exclusions, flags: 0, proved }
    }

    /// Adds to what is skipped, keeping the list in order and free of repeats.
    pub fn list(&mut self, skips: impl IntoIterator<Item = Skip>) {
        self.skipped.extend(skips);
        self.skipped.sort();
        self.skipped.dedup();
    }
}

/// Lists that no measured criterion needs are empty.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FunctionChecks {
    pub name: String,
    pub scope: String,
    pub span: Span,
    pub head: Span,
    pub class: Option<ClassId>,
    /// Of its own text, without that of the functions inside it.
    pub body_hash: u64,
    pub complexity: u32,
    pub first_flag: u32,
    pub flags: u32,
    pub facts: Vec<Evidence>,
    pub entered: Fact,
    /// In source order.
    pub statements: Vec<Statement>,
    pub instructions: Vec<Instructions>,
    pub decisions: Vec<Decision>,
    pub loops: Vec<Loop>,
    pub handlers: Vec<Handler>,
    pub throws: Vec<Statement>,
    pub definitions: Vec<Definition>,
    #[serde(default)]
    pub outline: crate::outline::Outline,
    #[serde(default)]
    pub prime_paths: Vec<Route>,
    #[serde(default)]
    pub du_paths: Vec<DuPath>,
    #[serde(default)]
    pub basis: Basis,
    #[serde(default)]
    pub comparisons: Vec<Comparison>,
    #[serde(default)]
    pub bounded_loops: Vec<BoundedLoop>,
}

impl FunctionChecks {
    pub fn qualified_name(&self) -> String {
        glasstest_model::qualified_name(&self.scope, &self.name)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Statement {
    pub span: Span,
    pub began: Fact,
}

/// The instructions that one statement, condition or arm holds directly.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Instructions {
    pub span: Span,
    pub count: u32,
    pub began: Fact,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    pub span: Span,
    pub form: Form,
    /// The code that holds it began.
    pub approached: Fact,
    /// Without those that lead to excluded code.
    pub outcomes: Vec<Outcome>,
    pub conditions: Vec<Condition>,
    /// Empty if they are not measured.
    pub evaluations: Vec<Evaluation>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// Its position among all the decision's outcomes; for a two-way one, 0 is false and 1 is true.
    pub index: u32,
    pub label: Option<Span>,
    pub body: Option<Span>,
    /// Where the first statement starts that only this outcome leads to.
    pub leads_to: Option<u32>,
    pub taken: Fact,
    /// A literal in the test rules it out.
    pub impossible: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Condition {
    pub span: Span,
    /// It was false; it was true.
    pub verdicts: [Fact; 2],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evaluation {
    /// For each condition `T`, `F`, or `-` if it is not evaluated.
    pub values: String,
    pub result: bool,
    pub happened: Fact,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Loop {
    pub span: Span,
    pub visits: Vec<Visit>,
}

/// A visit to a loop that began the body so many times; 2 stands for twice or more.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Visit {
    pub rounds: u32,
    pub happened: Fact,
    /// Constant bounds rule it out.
    pub impossible: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BoundedLoop {
    pub span: Span,
    pub least: u32,
    pub most: u32,
    /// A visit ran the least count; one between; the greatest.
    pub visits: [Fact; 3],
    /// Any visit came to an end.
    pub ended: Fact,
}

/// A `<`, `<=`, `>` or `>=` that may be on integers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    pub span: Span,
    pub operands: [Span; 2],
    pub sides: [Side; 2],
    pub on_integers: Fact,
    pub on_others: Fact,
}

/// One side of a comparison's edge.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Side {
    /// The left operand less the right.
    pub difference: i8,
    /// What the comparison gives there.
    pub result: bool,
    pub happened: Fact,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Handler {
    /// Its `try` began.
    pub approached: Fact,
    pub outcome: Outcome,
}

/// A definition that has def-use pairs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Definition {
    pub variable: String,
    pub span: Span,
    pub is_parameter: bool,
    pub began: Fact,
    pub uses: Vec<Use>,
}

/// The far end of a def-use pair.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Use {
    /// Where the statement or condition first names the variable.
    pub span: Span,
    /// For a use in a condition: that condition, and its value.
    pub verdict: Option<(Span, bool)>,
    /// The use ran, whichever definition it read.
    pub ran: Fact,
    pub paired: Fact,
}

/// A path, by the positions in the outline of its ends and of the edges that it takes where it has a choice.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Route {
    pub ends: [u32; 2],
    pub turns: Vec<u32>,
    /// One call ran along it.
    pub toured: Fact,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DuPath {
    pub variable: String,
    pub defined: Span,
    pub used: Span,
    pub route: Route,
    /// For a path from a `try` to its handler, that the use read the definition: the body may have written the variable.
    pub paired: Option<Fact>,
}

/// A call's vector is a count for each unit that is not [apart](Unit::is_apart). Where a function has few paths, they are
/// its `walks`. Otherwise each call counts for itself, and hands the counts over as it ends.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Basis {
    /// The first is for the entry. Each other is for an outcome.
    pub units: Vec<Unit>,
    /// That one call ran along a path from the entry to the exit, with its vector.
    pub walks: Vec<(Fact, Vec<u32>)>,
    /// The flag, counted from the function's first, that comes with the counts. Those after it are the units'.
    pub counts_flag: Option<u32>,
    /// The counts so far. It is the one part of a checklist that runs add to.
    pub calls: Rank,
}

/// A unit of cyclomatic complexity.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unit {
    /// Where it is counted.
    pub node: NodeId,
    pub span: Span,
    /// Its position in the outline, if it is an edge there.
    pub edge: Option<u32>,
    /// It is in code that no path enters, such as a comprehension.
    pub is_apart: bool,
    /// It is met when all of these hold. If there are none, the walks decide.
    pub shown_by: SmallVec<[Fact; 2]>,
}
