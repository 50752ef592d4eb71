//! Checks one implementation against another. docs/compare.md says how. It knows no language.

mod command;
mod function;
mod inputs;
mod outcome;
mod proof;
mod search;
pub mod writing;

use anyhow::{Result, ensure};
use glasstest_generate::{Choice, Options};
use glasstest_project::Project;
use serde_json::Value as Json;

use function::Function;
pub use outcome::Outcome;
use search::{Runner, Search};

/// What is compared.
pub enum Side<'s> {
    /// A choice of one function.
    Function(&'s Project, Box<Choice>, Options),
    /// A shell line, which runs in the project.
    Command(&'s Project, String),
}

/// Gives the rows of a table, each with its place, for the parameters with these names if they are known.
pub type Table<'t> = &'t dyn Fn(Option<&[String]>) -> Result<Vec<(String, Vec<String>)>>;

pub struct Comparison {
    pub parameters: Vec<String>,
    /// The smallest first.
    pub differences: Vec<Difference>,
    /// How many inputs both sides were run on.
    pub tried: usize,
    /// For each parameter, the values for which the sides are proved equal.
    pub proof: Option<Vec<String>>,
    /// Whether a precondition has ruled some inputs out.
    pub is_assuming: bool,
}

pub struct Difference {
    pub arguments: Vec<Json>,
    pub outcomes: [Outcome; 2],
}

pub fn compare(sides: [Side; 2], table: Option<Table>) -> Result<Comparison> {
    let [first, second] = sides.each_ref().map(|side| match side {
        Side::Function(project, choice, options) => Function::prepare(project, choice, options).map(Some),
        Side::Command(..) => Ok(None),
    });
    let functions = [first?, second?];
    let known: Vec<&Function> = functions.iter().flatten().collect();
    if let [first, second] = known[..] {
        let [a, b] = [first, second].map(|it| it.parameters().count());
        ensure!(a == b, "one function takes {a} values and the other {b}; compare a wrapper that takes the same");
    }
    let names: Option<Vec<String>> = known.first().map(|it| it.parameters().map(|it| it.name.clone()).collect());
    ensure!(
        names.is_some() || table.is_some(),
        "two commands give no hint of their inputs; name a table with --inputs"
    );

    let (mut proof, mut seeds) = (None, Vec::new());
    let rows = table.map(|read| read(names.as_deref())).transpose()?;
    if rows.is_none() {
        if let [first, second] = known[..] {
            (proof, seeds) = proof::attempt([first, second])?;
        }
        for function in known.iter().filter(|_| proof.is_none()) {
            seeds.extend(function.inputs_for_its_paths()?);
        }
    }

    let [first, second] = [0, 1].map(|at| functions[at].as_ref().map(|it| it.workshop(at)).transpose());
    let workshops = [first?, second?];
    let [first, second] = [0, 1].map(|at| match (&sides[at], functions[at].as_ref().zip(workshops[at].as_ref())) {
        (_, Some((function, workshop))) => Ok(Runner::Function(function, function.caller(workshop)?.into())),
        (Side::Command(project, line), None) => command::Command::new(project, line).map(Runner::Command),
        (Side::Function(..), None) => unreachable!("each function has been prepared"),
    });
    let mut search = Search::new([first?, second?]);
    match &rows {
        Some(rows) => inputs::from_table(&mut search, &known, rows)?,
        None => inputs::explore(&mut search, &known, seeds)?,
    }
    ensure!(search.tried > 0, "no input could be given to both sides; check their types, and any --assume");
    let tried = search.tried;
    let differences = search.differences(rows.is_none().then_some(&known[..]))?;
    // A real run outweighs any proof.
    let proof = proof.filter(|_| differences.is_empty());
    let is_assuming = known.iter().any(|it| it.target.precondition.is_some());
    Ok(Comparison { parameters: names.unwrap_or_default(), differences, tried, proof, is_assuming })
}
