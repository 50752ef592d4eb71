//! What a buffer's own text shows, with no test run.

use std::collections::HashMap;

use glasstest_flow::check::{Finding, check};
use glasstest_model::{Graph, Language, Lines, Skip, Source, Span};
use glasstest_project::Project;
use glasstest_report::is_named;

/// Code that is being typed often doesn't parse, and then there is nothing here.
#[derive(Default)]
pub struct Reading {
    pub anomalies: Vec<Finding>,
    pub functions: Vec<Function>,
}

pub struct Function {
    pub name: String,
    pub span: Span,
    pub head: Span,
    pub complexity: u32,
    /// The name or line by which `generate` takes just this function. None if it can't call it.
    pub target: Option<String>,
}

impl Reading {
    pub fn of(source: &Source, language: &dyn Language, project: &Project) -> Result<Self, Skip> {
        glasstest_project::check_limits(&source.text)?;
        let (mut module, lines) = (language.lower(source)?, Lines::of(&source.text));
        let names: Vec<String> = module.functions.iter().map(|it| it.qualified_name()).collect();
        let mut is_callable = vec![false; names.len()];
        for signature in language.calling().signatures(source, &module) {
            is_callable[signature.function.index()] = signature.obstacle.is_none();
        }
        let mut sharing_a_name = HashMap::<&str, Vec<&str>>::new();
        for (function, name) in module.functions.iter().zip(&names) {
            sharing_a_name.entry(&function.name).or_default().push(name);
        }
        let describe = |(index, function): (usize, &glasstest_model::Function)| {
            let target = || match sharing_a_name[&*function.name].iter().filter(|it| is_named(it, &names[index])).nth(1)
            {
                None => names[index].clone(),
                Some(_) => lines.line(function.head.start).to_string(),
            };
            Function {
                name: function.name.clone(),
                span: function.span,
                head: function.head,
                complexity: Graph::of(function, module.semantics).complexity(),
                target: is_callable[index].then(target),
            }
        };
        let functions = module.functions.iter().enumerate().filter(|it| it.1.body.is_some()).map(describe).collect();

        let most_complexity = project.settings.check.max_complexity;
        let mut anomalies = check(&mut module, &source.text, &lines, language.conventions(), most_complexity).findings;
        glasstest_criteria::remove_silenced(&mut anomalies, &source.text, &lines, &module);
        Ok(Self { anomalies, functions })
    }

    /// The innermost function round a place that tests can be generated for.
    pub fn testable_at(&self, offset: u32) -> Option<&Function> {
        self.functions
            .iter()
            .filter(|it| it.target.is_some() && it.span.contains(offset))
            .min_by_key(|it| it.span.len())
    }
}
