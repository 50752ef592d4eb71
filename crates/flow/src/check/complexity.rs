//! `complexity`: a function's cyclomatic complexity is over the threshold. Its path lists the decisions.

use glasstest_model::{Function, Graph};

use super::{Finding, Rule, Step, trail};

pub fn check(function: &Function, graph: &Graph, most: u32) -> Option<Finding> {
    let complexity = Some(graph.complexity()).filter(|&it| it > most)?;
    let mut places: Vec<_> = graph.decisions.iter().map(|it| it.span).collect();
    places.extend(graph.handlers.iter().filter_map(|it| it.0.label));
    places.sort();
    let steps = [function.head].into_iter().chain(places).map(|span| Step { span, outcome: None }).collect();
    let message = format!("`{}` has a complexity of {complexity}, which is over {most}", function.name);
    let finding = Finding::new(function, Rule::Complexity, function.head, message, trail::shortened(steps));
    Some(Finding { cause: Some(function.span), ..finding })
}
