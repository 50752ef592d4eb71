//! Cause-effect graphs. The tests show each input of each gate deciding an effect, once when true and once when false.

mod drawing;
mod graph;

use anyhow::Result;
use glasstest_arrays::{Fact, Formula, Row, Solver, Space, UNKNOWN};

use crate::constraints::Blame;
use crate::datum::Datum;
use crate::decisions::{Condition, Cube, Rule, Table};
use crate::document::Item;
use crate::input::Input;
use crate::options::Show;
use crate::suite::{Finding, Measure};
use crate::{Design, Options};
use graph::{Graph, Limit, is};

/// Something that a test must show.
struct Goal {
    formula: Formula,
    fact: Fact,
    description: String,
}

pub fn design(root: &Item, options: &Options) -> Result<Design> {
    options.allow(&["--show table", "--show graph", "--show fishbone"], "a cause-effect graph")?;
    let graph = Graph::read(root)?;
    let mut table = Table {
        input: graph.input,
        conditions: graph.nodes[..graph.causes].iter().map(|it| Condition::truths(it.name.clone())).collect(),
        actions: graph.nodes[graph.effects.clone()].iter().map(|it| it.name.clone()).collect(),
        rules: Vec::new(),
        constraints: graph.limits.iter().map(Limit::constraint).collect(),
        findings: Vec::new(),
    };
    let wiring = wiring(&graph);
    table.findings = findings(&graph, &wiring, &table)?;
    let mut solver = Solver::new(&wiring);
    table.constraints.iter().for_each(|it| solver.require(&it.formula));

    let mut goals = goals(&graph, &mut solver)?;
    let (total, mut missing) = (goals.len(), Vec::new());
    if let Some(path) = &options.measure {
        for row in table.existing(&Input::read(path)?)? {
            let known = row.into_iter().enumerate().filter(|it| it.1 != UNKNOWN).collect::<Vec<_>>();
            // With a cause left open, a goal is met only if it is whatever that cause may be.
            let is_open =
                |goal: Goal| solver.nearest(&known, &[!goal.fact], &[]).map(|it| it.map(|_| goal)).transpose();
            goals = goals.into_iter().filter_map(is_open).collect::<Result<_>>()?;
        }
        missing = goals.iter().map(|it| it.description.clone()).collect();
    }
    table.rules = rules(&graph, goals, &mut solver)?;
    let suite = table.suite(&(0..table.rules.len()).collect::<Vec<_>>(), options)?;
    let pictures = match options.picture() {
        Some(Show::Fishbone) => drawing::fishbones(&graph)?,
        Some(_) => vec![drawing::network(&graph)?],
        None => Vec::new(),
    };
    let measures = vec![Measure { kind: "conditions", total, missing }];
    Ok(Design { suite, measures, pictures, findings: table.findings, ..Default::default() })
}

/// That a change in the node would change an effect. It has a column of its own, after those of the nodes.
fn shows(graph: &Graph, node: usize) -> Formula {
    is(graph.nodes.len() + node, true)
}

/// That the gate follows this one of its inputs, and shows.
fn decides(graph: &Graph, gate: usize, input: usize) -> Formula {
    let node = &graph.nodes[gate];
    let others = node.inputs.iter().enumerate().filter(|it| it.0 != input);
    Formula::All(others.map(|it| it.1.carries(node.needs_all)).chain([shows(graph, gate)]).collect())
}

fn wiring(graph: &Graph) -> Space {
    let (mut constraints, mut ways) = (Vec::new(), vec![Vec::new(); graph.nodes.len()]);
    for (gate, node) in graph.nodes.iter().enumerate().skip(graph.causes) {
        let inputs = node.inputs.iter().map(|it| it.carries(true)).collect();
        constraints.push(is(gate, true).equals(if node.needs_all {
            Formula::All(inputs)
        } else {
            Formula::Any(inputs)
        }));
        node.inputs.iter().enumerate().for_each(|(input, wire)| ways[wire.from].push(decides(graph, gate, input)));
    }
    for (node, ways) in ways.into_iter().enumerate() {
        let shows = shows(graph, node);
        constraints.push(if graph.effects.contains(&node) { shows } else { shows.equals(Formula::Any(ways)) });
    }
    Space { sizes: vec![2; 2 * graph.nodes.len()], constraints }
}

fn findings(graph: &Graph, wiring: &Space, table: &Table) -> Result<Vec<Finding>> {
    let (mut blame, mut findings) = (Blame::new(graph.input, wiring, &table.constraints), Vec::new());
    blame.check(&Formula::All(Vec::new()))?;
    for (index, node) in graph.nodes.iter().enumerate().filter(|it| !it.1.name.is_empty()) {
        let wanted =
            [(is(index, true), "be true"), (is(index, false), "be false"), (shows(graph, index), "change an effect")];
        for (formula, what) in wanted {
            if let Some(why) = blame.against(&formula)? {
                let message = format!("`{}` can never {what}, because of {why}", node.name);
                findings.push(Finding::new("impossible", graph.input, node.offset, message));
                break;
            }
        }
    }
    Ok(findings)
}

/// Only those that are possible.
fn goals(graph: &Graph, solver: &mut Solver) -> Result<Vec<Goal>> {
    let mut wanted = Vec::new();
    for (gate, node) in graph.nodes.iter().enumerate() {
        for (input, truth) in (0..node.inputs.len()).flat_map(|it| [(it, true), (it, false)]) {
            let from = node.inputs[input].from;
            let description = format!("{} is {truth} and decides {}", graph.spelled(from), graph.spelled(gate));
            wanted.push((Formula::All(vec![is(from, truth), decides(graph, gate, input)]), description));
        }
    }
    for (effect, truth) in graph.effects.clone().flat_map(|it| [(it, true), (it, false)]) {
        wanted.push((is(effect, truth), format!("{} is {truth}", graph.spelled(effect))));
    }
    let mut goals = Vec::new();
    for (formula, description) in wanted {
        let fact = solver.fact(&formula);
        goals.extend(solver.satisfy(&[fact])?.map(|_| Goal { formula, fact, description }));
    }
    Ok(goals)
}

/// Each meets as many of the remaining goals as go together, and fixes only the causes that it needs to.
fn rules(graph: &Graph, mut goals: Vec<Goal>, solver: &mut Solver) -> Result<Vec<Rule>> {
    let mut rules = Vec::new();
    while !goals.is_empty() {
        let (mut facts, mut row) = (Vec::new(), None::<Row>);
        for goal in &goals {
            facts.push(goal.fact);
            if row.as_ref().is_none_or(|it| !goal.formula.holds(it)) {
                match solver.satisfy(&facts)? {
                    Some(better) => row = Some(better),
                    None => _ = facts.pop(),
                }
            }
        }
        let row = row.expect("each goal is possible");
        let met = goals.extract_if(.., |it| it.formula.holds(&row)).map(|it| it.formula);
        let outcome = Formula::All(met.chain(graph.effects.clone().map(|it| Formula::is(it, row[it]))).collect());
        let causes: Vec<Fact> = (0..graph.causes).map(|it| solver.fact(&Formula::is(it, row[it]))).collect();
        let spoiled = !solver.fact(&outcome);
        let needed = solver.contradiction(&[spoiled], &causes)?.expect("the causes decide everything");
        let when = Cube::fixing(&vec![2; graph.causes], |it| needed.contains(&it).then_some(row[it]));
        let then = graph.effects.clone().map(|it| Datum::Truth(row[it] == 0)).collect();
        rules.push(Rule { name: format!("R{}", rules.len() + 1), offset: 0, when: Some(when), then });
    }
    Ok(rules)
}
