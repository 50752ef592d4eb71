//! Works out how each chosen function of a file is to be called, or why it won't be.

use anyhow::{Result, anyhow};
use glasstest_model::{Domain, FunctionId, Language, Lines, MODULE_FUNCTION, Signature, Source, Value};
use glasstest_project::{Code, Project};
use glasstest_symbolic::{Precondition, Program, guess};

use crate::safety::Safety;
use crate::{LeftAlone, Options, examples};

/// A file, and the functions in it to work on.
pub struct Choice {
    pub code: Code,
    pub functions: Vec<FunctionId>,
    /// Whether they were named, rather than just the file.
    pub is_named: bool,
}

impl Choice {
    /// Those of the first function, without the lengths of arrays.
    pub fn parameter_names(&self) -> Vec<String> {
        let signatures = self.code.language.calling().signatures(&self.code.source, &self.code.module);
        let chosen = signatures.into_iter().filter(|it| self.functions.first() == Some(&it.function));
        chosen
            .flat_map(|it| it.parameters)
            .filter(|it| !matches!(it.domain, Domain::LengthOf(_)))
            .map(|it| it.name)
            .collect()
    }
}

/// A file as the evaluator sees it.
pub fn program<'p>(code: &'p Code, signatures: &'p [Signature]) -> Program<'p> {
    Program { text: &code.source.text, module: &code.module, rules: code.language.calling().evaluation(), signatures }
}

pub struct Target {
    /// As it is declared, and with the rest guessed.
    pub declared: Signature,
    pub signature: Signature,
    pub examples: Vec<Vec<Value>>,
    /// As an expression, and lowered.
    pub precondition: Option<(String, Precondition)>,
}

pub fn prepare(
    project: &Project,
    language: &dyn Language,
    program: &Program,
    path: &str,
    (functions, is_named): (&[FunctionId], bool),
    options: &Options,
    left_alone: &mut Vec<LeftAlone>,
) -> Result<Vec<Target>> {
    let lines = Lines::of(program.text);
    let signature_of = |id: FunctionId| program.signatures.iter().find(|it| it.function == id);
    let chosen: Vec<&Signature> = functions.iter().filter_map(|&it| signature_of(it)).collect();
    let tests =
        examples::tests_mentioning(project, path, &chosen.iter().map(|it| it.name.as_str()).collect::<Vec<_>>());
    let sources =
        project.sources(&[]).ok().zip(project.language_of(path)).map(|(mut all, at)| all.by_language.swap_remove(at));
    let (mut safety, mut targets) = (Safety::new(project, &sources.unwrap_or_default()), Vec::new());
    let on_loading = (!options.allows_effects).then(|| safety.effect_of_loading(program, path)).flatten();
    for &id in functions {
        let function = program.function(id);
        let mut leave = |reason: String| {
            left_alone.push(LeftAlone {
                path: path.into(),
                function: function.qualified_name(),
                line: lines.line(function.head.start),
                reason,
            });
        };
        // A constructor is tested through the methods.
        if !is_named
            && ["__init__", "constructor"]
                .into_iter()
                .chain(function.scope.rsplit('.').next())
                .any(|it| it == function.name)
        {
            continue;
        }
        let Some(declared) = signature_of(id) else {
            // Code inside another function is tested through that.
            let is_inside = function.parent.is_some_and(|it| program.function(it).name != MODULE_FUNCTION);
            if is_named || !is_inside && !function.name.starts_with('<') {
                leave("a test has no plain way to call it by name".into());
            }
            continue;
        };
        let calls = examples::calls_of(declared, tests.iter().map(|it| &it.module).chain([program.module]));
        let mut signature = declared.clone();
        let mut effect =
            || on_loading.clone().or_else(|| (!options.allows_effects).then(|| safety.effect_of(program, path, id))?);
        let obstacle = declared
            .obstacle
            .clone()
            .or_else(|| function.unmeasured.clone().map(|it| it.1))
            .or_else(|| guess::complete(program, &mut signature, &calls).err())
            .or_else(|| effect().map(|it| format!("it can reach {it}; --allow-effects runs it all the same")));
        if let Some(reason) = obstacle {
            leave(reason);
            continue;
        }
        let configured = project.settings.assume.get(&format!("{path}::{}", function.qualified_name()));
        let given = options.assume.iter().filter(|it| applies(it, declared, &chosen));
        let parts: Vec<String> = configured.into_iter().chain(given).map(|it| format!("({it})")).collect();
        let expression = Some(parts.join(&format!(" {} ", program.rules.words[0]))).filter(|it| !it.is_empty());
        let precondition =
            expression.map(|it| lower(language, path, &signature, &it).map(|lowered| (it, lowered))).transpose()?;
        targets.push(Target {
            declared: declared.clone(),
            examples: examples::as_arguments(&signature, &calls),
            signature,
            precondition,
        });
    }
    Ok(targets)
}

/// An assumption is for the functions that have every parameter that it names.
fn applies(expression: &str, signature: &Signature, all: &[&Signature]) -> bool {
    let has = |signature: &Signature, word: &str| signature.parameters.iter().any(|it| it.name == word);
    expression
        .split(|it: char| !it.is_alphanumeric() && it != '_')
        .all(|word| has(signature, word) || !all.iter().any(|it| has(it, word)))
}

fn lower(language: &dyn Language, path: &str, signature: &Signature, expression: &str) -> Result<Precondition> {
    let source = Source { path: path.into(), text: language.calling().predicate(&signature.parameters, expression) };
    let failure = |reason: &str| {
        anyhow!("can't read the assumption {expression} for `{}`: {reason}; write it as {path} would", signature.name)
    };
    let module = language.lower(&source).map_err(|skip| failure(&skip.reason))?;
    let function = module
        .functions
        .iter()
        .position(|it| it.name == "holds" && it.body.is_some())
        .ok_or_else(|| failure("it is no expression"))?;
    Ok(Precondition { text: source.text, module, function: FunctionId::new(function) })
}
