//! Coverage criteria: from the model to probes, and from flags to coverage. No I/O, and no language.
//!
//! [`plan`] surveys a file for what the chosen criteria ask about, which gives its [`Checklist`], and places the fewest
//! probes that answer it. After the run, a [`FileResult`] sets the checklist against the flags that were raised, and each
//! [`Criterion`] reads its requirements from that.

mod calls;
pub mod checklist;
mod criterion;
mod each;
mod edges;
mod event;
mod exclusions;
mod focus;
mod gaps;
mod merge;
pub mod outline;
pub mod paths;
mod probes;
mod result;
mod silence;
mod survey;
pub mod trace;

use glasstest_model::{Graph, Lines, Module, Plan, Source};

pub use calls::Calls;
pub use checklist::Checklist;
pub use criterion::{Cause, Criteria, Criterion, Requirement, Status};
pub use each::mcdc::{VARIANT as MCDC_VARIANT, completing_evaluation, independence_pair};
pub use exclusions::Exclusions;
pub use gaps::Gap;
pub use merge::Renumbering;
pub use result::{ClassResult, Coverage, FileResult, FunctionResult, LineState, Tally, quote};
pub use silence::remove_silenced;

/// The flags of one file that were raised.
pub type Hits = roaring::RoaringBitmap;

/// Given a script to fill, it plans for a [`trace`] rather than for flags.
pub fn plan(
    source: &Source,
    language: &str,
    module: &Module,
    criteria: Criteria,
    mut script: Option<&mut trace::Script>,
) -> (Checklist, Plan) {
    let lines = Lines::of(&source.text);
    let exclusions = exclusions::Exclusions::of(&source.text, &lines, module, false);
    let mut checklist = Checklist::empty(source.clone(), language);
    checklist.classes = module.classes.clone();
    checklist.exclusions = exclusions.listed();
    let declared_rounds = match criteria.need(criterion::Need::LoopBounds) {
        true => edges::rounds::declared(&source.text, &lines, module, &mut checklist.skipped),
        false => Default::default(),
    };
    let file = survey::File { lines: &lines, exclusions: &exclusions, criteria, declared_rounds };
    let mut plan = Plan { functions: vec![Default::default(); module.functions.len()], flags: 0 };

    for (index, body_hash) in module.functions_in_order(&source.text) {
        let function = &module.functions[index];
        if exclusions.covers_function(function) {
            continue;
        }
        if let Some(skip) = function.skip(&lines) {
            checklist.skipped.push(skip);
            continue;
        }
        let graph = Graph::of(function, module.semantics);
        let (mut checks, questions) = survey::function(&file, function, &graph, &mut checklist.skipped);
        let mut placed = match script.as_deref_mut() {
            Some(script) => trace::place(&graph, &questions, plan.flags, function.without_registers.is_none(), script),
            None => probes::place(&graph, &questions, plan.flags),
        };
        checks.basis.counts_flag = questions.paths.place(&mut placed, plan.flags);
        edges::add(&file, function, &graph, &mut placed, plan.flags, &mut checks);
        (checks.body_hash, checks.first_flag, checks.flags) = (body_hash, plan.flags, placed.flags);
        checks.facts = placed.facts;
        checks.outline = outline::Outline::of(function, &graph, &placed.reached, &mut checks.facts);
        plan.flags += placed.flags;
        plan.functions[index] = placed.plan;
        checklist.functions.push(checks);
    }
    checklist.flags = plan.flags;
    checklist.list(module.skipped.iter().filter(|it| !exclusions.covers_line(&lines, it.line)).cloned());
    (checklist, plan)
}
