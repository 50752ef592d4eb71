//! A side that is a function. Arguments pass between the sides as JSON, without the lengths that C's arrays come with.

use anyhow::{Context, Result, bail};
use glasstest_criteria::Criteria;
use glasstest_generate::caller::{Caller, Workshop};
use glasstest_generate::target::{self, Target};
use glasstest_generate::{Choice, Options, json};
use glasstest_model::{Numbers, Parameter, Signature, Value};
use glasstest_project::Project;
use glasstest_symbolic::{Program, SAFE_INTEGER, guess, vary};
use serde_json::Value as Json;

/// Inputs are sought for these. What they observe also tells one difference from another.
const CRITERIA: &str = "branch,condition,mcdc,loop,exception,boundary,loop-bounds";

pub struct Function<'f> {
    pub project: &'f Project,
    choice: &'f Choice,
    options: &'f Options,
    signatures: Vec<Signature>,
    pub target: Target,
}

pub fn criteria() -> Criteria {
    CRITERIA.parse().unwrap_or_default()
}

/// Those whose word on types counts. A declared type outweighs a guess.
pub fn deciding<'d, 'f>(
    functions: &[&'d Function<'f>],
    is_declared: impl Fn(&Function) -> bool,
) -> Vec<&'d Function<'f>> {
    let is_any_declared = functions.iter().any(|it| is_declared(it));
    functions.iter().copied().filter(|it| is_declared(it) || !is_any_declared).collect()
}

impl<'f> Function<'f> {
    pub fn prepare(project: &'f Project, choice: &'f Choice, options: &'f Options) -> Result<Self> {
        let code = &choice.code;
        let signatures = code.language.calling().signatures(&code.source, &code.module);
        let program = target::program(code, &signatures);
        let (mut targets, left_alone) = target::prepare(project, choice, &program, options)?;
        if let Some(it) = left_alone.first() {
            bail!("{}:{}: can't call `{}`: {}", it.path, it.line, it.function, it.reason);
        }
        let target = targets.pop().context("there is no function to call")?;
        Ok(Self { project, choice, options, signatures, target })
    }

    pub fn program(&self) -> Program<'_> {
        target::program(&self.choice.code, &self.signatures)
    }

    pub fn language(&self) -> &'static str {
        self.choice.code.language.name()
    }

    pub fn numbers(&self) -> Numbers {
        self.program().rules.numbers
    }

    /// With their types guessed where none is declared.
    pub fn parameters(&self) -> impl Iterator<Item = &Parameter> {
        self.target.signature.parameters.iter().filter(|it| it.is_chosen())
    }

    /// Whether the source gives the type of every parameter.
    pub fn is_declared(&self) -> bool {
        !self.target.declared.parameters.iter().any(|it| guess::is_open(&it.domain))
    }

    pub fn to_shared(&self, arguments: &[Value]) -> Vec<Json> {
        let given = arguments.iter().zip(&self.target.signature.parameters);
        let values: Vec<Value> = given.filter(|it| it.1.is_chosen()).map(|it| it.0.clone()).collect();
        json::arguments(&values, self.numbers() == Numbers::Doubles).as_array().cloned().unwrap_or_default()
    }

    /// None if its types have no such values.
    pub fn to_own(&self, shared: &[Json]) -> Option<Vec<Value>> {
        let (Target { declared, signature, .. }, mut shared) = (&self.target, shared.iter());
        let value = |(declared, guessed): (&Parameter, &Parameter)| {
            if !guessed.is_chosen() {
                return Some(Value::Integer(0));
            }
            let given = shared.next()?;
            let as_it_is = json::like(given, &Value::Null);
            let is_inexact = |it: &Value| matches!(it, Value::Integer(it) if it.abs() > SAFE_INTEGER);
            if self.numbers() == Numbers::Doubles && as_it_is.holds(&is_inexact) {
                return None;
            }
            let typed = json::to_value(given, &guessed.domain);
            // A guess at a type must not change a value that the other side's type has chosen.
            match guess::is_open(&declared.domain) {
                true => typed.filter(|it| !given.is_number() || json::from_value(it) == *given).or(Some(as_it_is)),
                false => typed,
            }
        };
        let mut arguments =
            declared.parameters.iter().zip(&signature.parameters).map(value).collect::<Option<Vec<_>>>()?;
        vary::tidy(&signature.parameters, &mut arguments);
        Some(arguments)
    }

    /// Those that `generate` would write tests for, and those that crash it.
    pub fn inputs_for_its_paths(&self) -> Result<Vec<Vec<Json>>> {
        let options = Options { criteria: criteria(), ..self.options.clone() };
        let mut solver = glasstest_generate::solver(self.project)?;
        let outcome =
            glasstest_generate::generate(self.project, std::slice::from_ref(self.choice), &options, None, &mut solver)?;
        let functions = outcome.files.iter().flat_map(|it| &it.functions);
        let inputs =
            functions.flat_map(|it| it.tests.iter().map(|it| &it.arguments).chain(it.crashes.iter().map(|it| &it.0)));
        Ok(inputs.map(|it| self.to_shared(it)).collect())
    }

    /// Each side needs its own.
    pub fn workshop(&self, number: usize) -> Result<Workshop<'f>> {
        Workshop::open(self.project, &self.options.apart, number)
    }

    pub fn caller<'w>(&self, workshop: &'w Workshop) -> Result<Caller<'w>> {
        let code = &self.choice.code;
        workshop.caller(code.language.calling(), &code.source, &[self.target.for_a_harness()], criteria())
    }
}
