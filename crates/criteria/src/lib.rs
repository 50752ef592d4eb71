//! Coverage criteria: from the model to probes, and from flags to coverage. No I/O, and no language.
//!
//! [`plan`] surveys a file for what the chosen criteria ask about, which gives its [`Checklist`], and places the fewest
//! probes that answer it. After the run, a [`FileResult`] sets the checklist against the flags that were raised, and each
//! [`Criterion`] reads its requirements from that.

pub mod checklist;
mod criterion;
mod each;
mod event;
mod exclusions;
mod focus;
mod gaps;
mod merge;
pub mod outline;
mod probes;
mod result;
mod survey;
pub mod trace;

use glasstest_model::{Graph, Lines, Module, Plan, Skip, Source};

pub use checklist::Checklist;
pub use criterion::{Cause, Criteria, Criterion, Requirement, Status};
pub use each::mcdc::{VARIANT as MCDC_VARIANT, completing_evaluation, independence_pair};
pub use gaps::Gap;
pub use merge::Renumbering;
pub use result::{ClassResult, Coverage, FileResult, FunctionResult, LineState, Tally};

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
    let exclusions = exclusions::Exclusions::of(&source.text, &lines, module);
    let file = survey::File { source, lines: &lines, module, exclusions: &exclusions, criteria };
    let mut checklist = Checklist::empty(source.clone(), language);
    checklist.classes = module.classes.clone();
    checklist.exclusions = exclusions.listed();
    let mut plan = Plan { functions: vec![Default::default(); module.functions.len()], flags: 0 };

    for (index, body_hash) in survey::functions_in_order(&file) {
        let function = &module.functions[index];
        if let Some((kind, reason)) = &function.unmeasured {
            let reason = format!("`{}` is not measured: {reason}", function.name);
            checklist.skipped.push(Skip { line: lines.line(function.head.start), kind: *kind, reason });
            continue;
        }
        let graph = Graph::of(function, module.semantics);
        let (mut checks, questions) = survey::function(&file, function, &graph, &mut checklist.skipped);
        let placed = match script.as_deref_mut() {
            Some(script) => trace::place(&graph, &questions, plan.flags, function.without_registers.is_none(), script),
            None => probes::place(&graph, &questions, plan.flags),
        };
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
