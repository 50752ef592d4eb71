//! Anomalies in a file's flow of data and control, found without running it. Each rule has a file.
//!
//! A finding must be true, so whatever the model can't see counts against making one.

mod bindings;
mod complexity;
mod dead_values;
mod feasible;
mod mentions;
mod settle;
mod trail;
mod undefined_use;
mod unreachable_code;

use glasstest_model::conventions::Conventions;
use glasstest_model::{Function, FunctionId, Graph, Habits, Lines, MODULE_FUNCTION, Module, Span};

use crate::{Reaching, ReachingDefinitions};
use bindings::Bindings;
use settle::Exits;
pub use trail::Step;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rule {
    OverwrittenValue,
    UndefinedUse,
    UnusedValue,
    UnreachableCode,
    Complexity,
}

impl Rule {
    pub const ALL: [Rule; 5] =
        [Rule::OverwrittenValue, Rule::UndefinedUse, Rule::UnusedValue, Rule::UnreachableCode, Rule::Complexity];

    pub fn name(self) -> &'static str {
        ["overwritten-value", "undefined-use", "unused-value", "unreachable-code", "complexity"][self as usize]
    }

    pub fn summary(self) -> &'static str {
        match self {
            Rule::OverwrittenValue => "A variable is assigned again before its value is used",
            Rule::UndefinedUse => "A variable is used before it has a value",
            Rule::UnusedValue => "A variable is given a value that is never used",
            Rule::UnreachableCode => "No path leads to a statement",
            Rule::Complexity => "A function's cyclomatic complexity is over the threshold",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: Rule,
    pub span: Span,
    /// The code whose change can have brought it about, besides `span`.
    pub cause: Option<Span>,
    /// With its scope.
    pub function: String,
    pub variable: Option<String>,
    pub message: String,
    /// It holds on some paths, not on all.
    pub is_lesser: bool,
    /// The path that leads to it.
    pub steps: Vec<Step>,
}

#[derive(Default)]
pub struct Checked {
    /// In source order.
    pub findings: Vec<Finding>,
    /// The heads of the functions whose variables were not checked, for their size.
    pub too_large: Vec<Span>,
}

/// It changes the module, to cut the paths that no run takes.
pub fn check(
    module: &mut Module,
    text: &str,
    lines: &Lines,
    conventions: &Conventions,
    most_complexity: u32,
) -> Checked {
    let (mut checked, habits) = (Checked::default(), &conventions.habits);
    let mut graphs: Vec<Graph> = module.functions.iter().map(|it| Graph::of(it, module.semantics)).collect();
    for (function, graph) in module.functions.iter().zip(&graphs) {
        checked.findings.extend(complexity::check(function, graph, most_complexity));
    }
    let exits = settle::settle(module, &mut graphs, text, conventions.library.exiting);
    for (index, (function, graph)) in
        module.functions.iter().zip(&graphs).enumerate().filter(|it| it.1.0.body.is_some())
    {
        let (id, is_reached) = (FunctionId::new(index), trail::reached(graph));
        let subject = Subject { module, id, function, graph, text, lines, habits, exits: &exits, is_reached };
        unreachable_code::check(&subject, &mut checked.findings);
        undefined_use::check_unknown_names(&subject, &mut checked.findings);
        if function.variables.is_empty() {
            continue;
        }
        let Some(ReachingDefinitions(reaching)) = ReachingDefinitions::of(function, graph) else {
            checked.too_large.push(function.head);
            continue;
        };
        let values =
            Values { reaching, accesses: graph.accesses_by_variable(function), bindings: Bindings::of(function) };
        dead_values::check(&subject, &values, &mut checked.findings);
        undefined_use::check(&subject, &values, &mut checked.findings);
    }
    checked.findings.sort_by_key(|it| (it.span, it.rule));
    // A macro or a template can put one piece of code in several places.
    checked.findings.dedup_by(|a, b| (a.span, a.rule, &a.variable) == (b.span, b.rule, &b.variable));
    checked
}

/// The function that is being checked.
struct Subject<'s> {
    module: &'s Module,
    id: FunctionId,
    function: &'s Function,
    graph: &'s Graph,
    text: &'s str,
    lines: &'s Lines,
    habits: &'s Habits,
    exits: &'s Exits,
    /// For each node, whether some path leads to it.
    is_reached: Vec<bool>,
}

/// What its variables are given, and what their uses read.
struct Values<'f> {
    reaching: Vec<Reaching>,
    /// By variable.
    accesses: Vec<Vec<usize>>,
    bindings: Bindings<'f>,
}

impl Subject<'_> {
    fn line(&self, span: Span) -> u32 {
        self.lines.line(span.start)
    }

    fn is_top_level(&self) -> bool {
        self.function.name == MODULE_FUNCTION
    }

    /// The text after a span, from the first thing that is not white space.
    fn after(&self, span: Span) -> &str {
        Span::new(span.end, self.text.len() as u32).text(self.text).trim_start()
    }

    fn before(&self, span: Span) -> &str {
        Span::new(0, span.start).text(self.text).trim_end()
    }

    fn finding(&self, rule: Rule, span: Span, message: String, steps: Vec<Step>) -> Finding {
        Finding::new(self.function, rule, span, message, steps)
    }
}

impl Finding {
    fn new(function: &Function, rule: Rule, span: Span, message: String, steps: Vec<Step>) -> Self {
        let function = function.qualified_name();
        Self { rule, span, cause: None, function, variable: None, message, is_lesser: false, steps }
    }

    fn about(self, variable: &str) -> Self {
        Self { variable: Some(variable.to_string()), ..self }
    }
}

/// Whether a name is written as constants and macros are.
fn is_in_capitals(name: &str) -> bool {
    name.len() > 1 && name.contains(char::is_uppercase) && !name.contains(char::is_lowercase)
}
