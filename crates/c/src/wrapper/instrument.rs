//! Puts probes into one preprocessed translation unit and compiles it, taking back any that the compiler rejects.

use std::fs;
use std::path::Path;

use anyhow::Result;
use glasstest_model::{Lines, Skip, Source};
use glasstest_runner::{CompileError, RollBacks};

use super::{Call, object};
use crate::lower::{self, Lowered};
use crate::preprocessed::Preprocessed;
use crate::records::Contribution;
use crate::spell::Speller;
use crate::syntax;

/// The name in the runtime's last declaration.
const RUNTIME_END: &str = "glasstest_runtime_ends";

pub struct Instrumenter<'i> {
    call: &'i Call<'i>,
    sources: Vec<Source>,
    unit: Preprocessed,
    /// One for each inclusion, or the reason why none can be measured.
    lowered: Result<Vec<Lowered>, String>,
    is_clang: bool,
}

impl<'i> Instrumenter<'i> {
    /// `files` are all those in the text that may be measured.
    pub fn new(call: &'i Call, main: &Path, files: &[&Path], text: &str, is_clang: bool) -> Self {
        let mut names: Vec<&str> = files.iter().filter_map(|it| call.measured_name(it)).collect();
        names.sort_unstable();
        names.dedup();
        let sources: Vec<Source> = names.into_iter().filter_map(|it| call.session.read(it)).collect();
        let find = |file: &Path| {
            let name = files.contains(&file).then(|| call.measured_name(file))??;
            sources.iter().position(|it| it.path == name)
        };
        let unit = Preprocessed::read(text, &sources, find(main), find);
        let is_parallel = call.arguments.has_flag("-fopenmp") || call.arguments.has_flag("-fopenacc");
        let syntax = match unit.bodies().next() {
            Some(_) => syntax::parse(&unit, &call.arguments.parser_flags()),
            None => Ok(syntax::Syntax::default()),
        };
        let lowered = syntax.map(|syntax| lower::lower(&unit, &syntax, &sources, is_parallel));
        Self { call, sources, unit, lowered, is_clang }
    }

    pub fn has_functions(&self) -> bool {
        self.lowered.iter().flatten().any(|it| !it.module.functions.is_empty())
    }

    /// Also says whether the object was made. If it was not, the user's own text must be compiled.
    pub fn compile(&mut self, object: &Path, scratch: &Path) -> Result<(Contribution, bool)> {
        let lowered = match &self.lowered {
            Ok(lowered) => lowered,
            Err(reason) => return Ok((self.skip_all(reason), false)),
        };
        let (mut result, mut message) = ((Contribution::default(), false), String::new());
        let succeeded = RollBacks::default().until_it_compiles(|roll_backs| {
            let (contribution, speller) = self.plan(lowered, roll_backs)?;
            result = (contribution, speller.has_probes());
            if !speller.has_probes() {
                return Ok(Vec::new());
            }
            let errors = self.compile_text(speller, object, scratch)?;
            message = errors.first().map_or(String::new(), |it| it.message.clone());
            Ok(errors)
        })?;
        Ok(if succeeded { result } else { (self.skip_all(&format!("its probes don't compile ({message})")), false) })
    }

    fn skip_all(&self, reason: &str) -> Contribution {
        let skipped = self.sources.iter().map(|it| (it.path.clone(), Skip::file(1, reason)));
        Contribution { units: Vec::new(), skipped: skipped.collect() }
    }

    fn plan(&self, lowered: &[Lowered], roll_backs: &RollBacks) -> Result<(Contribution, Speller)> {
        let (session, mut contribution) = (self.call.session, Contribution::default());
        let is_for_threads = |flag: &std::ffi::OsString| {
            flag.to_str().is_some_and(|it| it.starts_with("-fsanitize=") && it.contains("thread"))
        };
        let mut speller = Speller::new(self.call.arguments.lenient_flags().any(is_for_threads));
        for (lowered, source) in lowered.iter().zip(self.unit.inclusions.iter().map(|&it| &self.sources[it])) {
            let mut module = lowered.module.clone();
            roll_backs.apply(source, &mut module);
            let key = session.key(source, &lower::fingerprint(&module).to_le_bytes());
            if !module.functions.is_empty() || !contribution.units.iter().any(|it| it.1 == key.0) {
                speller.add(key, &lowered.layouts, &session.plan(key, source, &module)?);
                contribution.units.push((source.path.clone(), key.0));
            }
        }
        Ok((contribution, speller))
    }

    fn compile_text(&self, speller: Speller, object: &Path, scratch: &Path) -> Result<Vec<CompileError>> {
        let last = (0..self.unit.tokens.len()).find(|&it| self.unit.word(it) == RUNTIME_END).map_or(0, |it| it + 1);
        let file = scratch.join("probed.i");
        fs::write(&file, speller.finish(&self.unit.text, self.unit.extent(last, last + 1).end))?;
        let mut command = self.call.command();
        command.args(self.call.arguments.lenient_flags()).args(self.is_clang.then_some("-fbracket-depth=5000"));
        command.args(["-w", "-fdiagnostics-color=never", "-c"]).arg(file).arg("-o").arg(object).env("LC_MESSAGES", "C");
        let output = object::run(&mut command)?;
        Ok(if output.status.success() { Vec::new() } else { self.blame(&String::from_utf8_lossy(&output.stderr)) })
    }

    /// Finds the source lines of messages such as `a.c:7:12: error: …`. Failing that, every file is to blame.
    fn blame(&self, messages: &str) -> Vec<CompileError> {
        let locate = |line: &str| {
            let (place, message) = line.split_once(": error: ")?;
            let mut parts = place.split(':');
            let (name, line): (_, u32) =
                (self.call.measured_name(Path::new(parts.next()?))?, parts.next()?.parse().ok()?);
            let origins = self.unit.tokens.iter().filter(|it| it.line == line).filter_map(|it| it.origin);
            let mut places =
                origins.map(|(inclusion, origin)| (&self.sources[self.unit.inclusions[inclusion]], origin));
            let (source, origin) = places.find(|it| it.0.path == name)?;
            Some(CompileError {
                path: name.into(),
                line: Lines::of(&source.text).line(origin.span.start),
                message: message.into(),
            })
        };
        let errors: Vec<_> = messages.lines().filter_map(locate).collect();
        let message = messages.lines().find(|it| it.to_lowercase().contains("error")).unwrap_or("the compiler failed");
        let whole =
            |source: &Source| CompileError { path: source.path.clone(), line: u32::MAX, message: message.into() };
        if errors.is_empty() { self.sources.iter().map(whole).collect() } else { errors }
    }
}
