//! Takes back the probes that a compiler rejects, a function at a time.

use std::collections::BTreeMap;

use anyhow::Result;
use glasstest_model::{Function, Lines, Module, SkipKind, Source};
use serde::{Deserialize, Serialize};

/// After this many failed builds a file with an error loses all its probes; after twice as many, the attempt ends.
const PATIENCE: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CompileError {
    /// The source, relative to the project.
    pub path: String,
    pub line: u32,
    pub message: String,
}

/// Under `mutate`, how many builds may fail because of mutants alone.
pub const ROUNDS_FOR_MUTANTS: usize = 12;

/// For each file, the errors of each build that it failed in.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RollBacks(BTreeMap<String, Vec<Vec<CompileError>>>);

impl RollBacks {
    /// Calls `build` until it gives no error, adding to the roll-backs each time. Returns false if that never happens.
    /// `build` should check on its first failure that the user's own code compiles.
    pub fn until_it_compiles(
        &mut self,
        mut build: impl FnMut(&RollBacks) -> Result<Vec<CompileError>>,
    ) -> Result<bool> {
        for _ in 0..2 * PATIENCE {
            let mut errors = build(self)?;
            if errors.is_empty() {
                return Ok(true);
            }
            errors.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line)));
            for of_file in errors.chunk_by(|a, b| a.path == b.path) {
                self.0.entry(of_file[0].path.clone()).or_default().push(of_file.to_vec());
            }
        }
        Ok(false)
    }

    /// What to add to the variant of the file's unit.
    pub fn variant(&self, path: &str) -> String {
        self.0.get(path).map(|builds| format!("{builds:?}")).unwrap_or_default()
    }

    /// Stops measuring the innermost function on each error's line. An error that stays takes the function around that,
    /// and one that is in no measured function takes them all.
    pub fn apply(&self, source: &Source, module: &mut Module) {
        let Some(builds) = self.0.get(&source.path) else { return };
        let lines = Lines::of(&source.text);
        for (build, errors) in builds.iter().enumerate() {
            let innermost = |error: &CompileError| {
                let line = lines.span(error.line);
                let on_line =
                    |it: &Function| it.unmeasured.is_none() && it.span.start < line.end && line.start < it.span.end;
                let candidates = module.functions.iter().enumerate().filter(|it| on_line(it.1) && build < PATIENCE);
                candidates.min_by_key(|it| it.1.span.len()).map(|it| it.0..it.0 + 1)
            };
            let blamed: Vec<_> = errors.iter().map(|it| innermost(it).unwrap_or(0..module.functions.len())).collect();
            for (functions, error) in blamed.into_iter().zip(errors) {
                for function in &mut module.functions[functions] {
                    let reason = || format!("its probes don't compile ({})", error.message);
                    function.unmeasured.get_or_insert_with(|| (SkipKind::Function, reason()));
                }
            }
        }
    }
}
