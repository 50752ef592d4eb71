//! Checks one implementation against another. docs/compare.md says how. It knows no language.

mod command;
mod function;
mod inputs;
mod outcome;
mod proof;
mod search;
pub mod writing;

use anyhow::{Result, ensure};
use glasstest_generate::caller::Workshop;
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

/// A side whose function, if it is one, has been looked into.
enum Prepared<'s> {
    Function(Box<Function<'s>>),
    Command(&'s Project, &'s str),
}

impl<'s> Prepared<'s> {
    fn of(side: &'s Side) -> Result<Self> {
        Ok(match side {
            Side::Function(project, choice, options) => {
                Self::Function(Function::prepare(project, choice, options)?.into())
            }
            Side::Command(project, line) => Self::Command(project, line),
        })
    }

    fn function(&self) -> Option<&Function<'s>> {
        if let Self::Function(function) = self { Some(function) } else { None }
    }

    /// A function is called in a workshop with this `number`, which is left in `room`.
    fn runner<'r>(&'r self, number: usize, room: &'r mut Option<Workshop<'s>>) -> Result<Runner<'r>> {
        Ok(match self {
            Self::Function(it) => Runner::Function(it, it.caller(room.insert(it.workshop(number)?))?.into()),
            Self::Command(project, line) => Runner::Command(command::Command::new(project, line)?),
        })
    }
}

pub fn compare(sides: [Side; 2], table: Option<Table>) -> Result<Comparison> {
    let sides = [Prepared::of(&sides[0])?, Prepared::of(&sides[1])?];
    let known: Vec<&Function> = sides.iter().filter_map(Prepared::function).collect();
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

    let [mut first, mut second] = [None, None];
    let mut search = Search::new([sides[0].runner(0, &mut first)?, sides[1].runner(1, &mut second)?]);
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
