//! Works out how each chosen function of a file is to be called, or why it won't be.

use anyhow::{Result, anyhow};
use glasstest_model::{
    FunctionId, Language, Lines, MODULE_FUNCTION, Parameter, Signature, Source, Span, Value, words_of,
};
use glasstest_project::{Code, Project};
use glasstest_symbolic::{Precondition, Program, Subject, guess};

use crate::safety::Safety;
use crate::{LeftAlone, Options, examples, script};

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
        chosen.flat_map(|it| it.parameters).filter(Parameter::is_chosen).map(|it| it.name).collect()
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
    /// For a script, the heads of the functions that are tested through it, with its own.
    pub reaches: Vec<Span>,
}

impl Target {
    pub fn subject<'s>(&'s self, program: &'s Program<'s>) -> Subject<'s> {
        Subject { program, signature: &self.signature, precondition: self.precondition.as_ref().map(|it| &it.1) }
    }

    /// With its precondition, as an expression.
    pub fn for_a_harness(&self) -> (Signature, Option<String>) {
        (self.signature.clone(), self.precondition.as_ref().map(|it| it.0.clone()))
    }
}

/// The targets that can share a harness. A script comes last, and has one to itself.
pub fn groups(targets: &[Target]) -> impl Iterator<Item = &[Target]> {
    targets.chunk_by(|_, next| next.signature.script.is_none())
}

/// Where the file is a script: its entry, and those of the `functions` that can be tested only by running it.
fn through_a_script(
    program: &Program,
    functions: &[FunctionId],
    is_named: bool,
) -> Option<(FunctionId, Vec<FunctionId>)> {
    let plot = script::plot(program)?;
    // Python's `input` fails where there is none, so such a file can't be imported.
    let takes_all = plot.reads_on_loading && (!is_named || program.rules.has_python_sequences);
    let outermost = |mut id: FunctionId| {
        while let Some(parent) = program.function(id).parent.filter(|it| Some(*it) != program.top_level()) {
            id = parent;
        }
        id
    };
    let is_loose = |id: FunctionId| !program.rules.is_typed() && program.function(id).name.starts_with('<');
    let goes_through = |id: FunctionId| takes_all || id == plot.entry || is_loose(id) || script::reads(program, id);
    let through: Vec<FunctionId> = functions.iter().copied().filter(|&it| goes_through(outermost(it))).collect();
    (!through.is_empty()).then_some((plot.entry, through))
}

/// The chosen functions that can be called, and those that are left alone.
pub fn prepare(
    project: &Project,
    choice: &Choice,
    program: &Program,
    options: &Options,
) -> Result<(Vec<Target>, Vec<LeftAlone>)> {
    let (language, path) = (choice.code.language, choice.code.source.path.as_str());
    let (functions, is_named, mut left_alone) = (&choice.functions, choice.is_named, Vec::new());
    let lines = Lines::of(program.text);
    let signature_of = |id: FunctionId| program.signatures.iter().find(|it| it.function == id);
    let chosen: Vec<&Signature> = functions.iter().filter_map(|&it| signature_of(it)).collect();
    let tests =
        examples::tests_mentioning(project, path, &chosen.iter().map(|it| it.name.as_str()).collect::<Vec<_>>());
    let sources =
        project.sources(&[]).ok().zip(project.language_of(path)).map(|(mut all, at)| all.by_language.swap_remove(at));
    let (mut safety, mut targets) = (Safety::new(project, &sources.unwrap_or_default()), Vec::new());
    let on_loading = (!options.allows_effects).then(|| safety.effect_of_loading(program, path)).flatten();
    // TypeScript and C++ need more than one command to be run.
    let script = through_a_script(program, functions, is_named).filter(|_| language.dialect(path) == language.name());
    let is_called = |id: &&FunctionId| script.as_ref().is_none_or(|it| !it.1.contains(id));
    for &id in functions.iter().filter(is_called).chain(script.as_ref().map(|it| &it.0)) {
        let function = program.function(id);
        let mut leave = |reason: String| {
            left_alone.push(LeftAlone {
                path: path.into(),
                function: function.qualified_name(),
                line: lines.line(function.head.start),
                reason,
            });
        };
        let mut effect = || {
            let found = on_loading
                .clone()
                .or_else(|| (!options.allows_effects).then(|| safety.effect_of(program, path, id))?);
            found.map(|it| format!("it can reach {it}; --allow-effects runs it all the same"))
        };
        if let Some((_, through)) = script.as_ref().filter(|it| it.0 == id) {
            let signature = script::signature(program, id);
            match function.unmeasured.clone().map(|it| it.1).or_else(effect) {
                Some(reason) => leave(reason),
                None => targets.push(Target {
                    declared: signature.clone(),
                    signature,
                    examples: script::first_inputs(program, id),
                    precondition: None,
                    reaches: through.iter().chain([&id]).map(|it| program.function(*it).head).collect(),
                }),
            }
            continue;
        }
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
        let obstacle = declared
            .obstacle
            .clone()
            .or_else(|| function.unmeasured.clone().map(|it| it.1))
            .or_else(|| guess::complete(program, &mut signature, &calls).err())
            .or_else(&mut effect);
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
            reaches: Vec::new(),
        });
    }
    Ok((targets, left_alone))
}

/// An assumption is for the functions that have every parameter that it names.
fn applies(expression: &str, signature: &Signature, all: &[&Signature]) -> bool {
    let has = |signature: &Signature, word: &str| signature.parameters.iter().any(|it| it.name == word);
    words_of(expression).all(|word| has(signature, word) || !all.iter().any(|it| has(it, word)))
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
