//! Code for the commands that only read it: a file, or a pasted fragment.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use glasstest_model::{FunctionId, Kind, Language, Lines, MODULE_FUNCTION, Module, Skip, Source, Span};
use rustc_hash::FxHashMap;

use crate::limits::{self, MOST_BYTES};
use crate::{Project, undeclared};

/// The name of the function that bare statements make.
const FRAGMENT: &str = "<fragment>";
/// Tried in turn, to find a file name for a language that is given by name.
const EXTENSIONS: [&str; 4] = ["py", "js", "ts", "rs"];

pub struct Code {
    /// With whatever was put round a fragment to make a file of it.
    pub source: Source,
    pub module: Module,
    pub language: &'static dyn Language,
    /// How many lines that put before the user's first.
    pub added_lines: u32,
    /// The user's functions that have a body, and top-level code that has a statement, in source order.
    pub functions: Vec<FunctionId>,
}

impl Project {
    /// Reads `file`, or standard input if that is `-`. `language` is a name or an extension, and overrides the file's.
    pub fn read_code(&self, file: &str, language: Option<&str>) -> Result<Code> {
        let is_pasted = language.is_some();
        let (language, path) = self.language_for(file, language)?;
        let (mut bytes, shown) = (Vec::new(), if file == "-" { "standard input" } else { file });
        let read = match file {
            "-" => std::io::stdin().take(MOST_BYTES + 1).read_to_end(&mut bytes),
            _ => {
                std::fs::File::open(self.root.join(file)).and_then(|it| it.take(MOST_BYTES + 1).read_to_end(&mut bytes))
            }
        };
        read.with_context(|| format!("can't read {shown}"))?;
        let failure = |skip: Skip| anyhow!("{shown}:{}: {}", skip.line, skip.reason);
        let text = limits::decode(bytes, language).map_err(failure)?;

        // Of the ways to read it that fail, the one that gets furthest knows best what is wrong.
        let (mut furthest, mut parses) = (None::<Skip>, false);
        for [before, after] in std::iter::once(&["", ""]).chain(language.fragment_wrappings()) {
            match Code::lower(language, &path, [before, &text, after]) {
                Ok(code) if code.functions.is_empty() => parses = true,
                Ok(mut code) => {
                    if is_pasted || !before.is_empty() {
                        code.treat_as_fragment();
                    }
                    code.source.path = self.relative(Path::new(file)).unwrap_or_else(|_| file.to_string());
                    return Ok(code);
                }
                Err(skip) if furthest.as_ref().is_some_and(|it| it.line >= skip.line) => {}
                Err(skip) => furthest = Some(skip),
            }
        }
        Err(furthest.filter(|_| !parses).map_or_else(|| anyhow!("{shown} has no function and no statement"), failure))
    }

    /// With the path under which the language is to read the code.
    fn language_for(&self, file: &str, named: Option<&str>) -> Result<(&'static dyn Language, String)> {
        let known = |path: String| Some((self.languages[self.language_of(&path)?], path));
        let names = || self.languages.iter().map(|it| it.name()).collect::<Vec<_>>().join(", ");
        let Some(name) = named.map(str::to_ascii_lowercase) else {
            if file != "-" && !self.root.join(file).is_file() {
                bail!("{file} is not a file; name one source file, or `-` for standard input");
            }
            let what = if file == "-" { "standard input" } else { file };
            return known(file.to_string()).with_context(|| {
                format!("can't tell what {what} is written in; add --language with one of {}", names())
            });
        };
        let by_name = EXTENSIONS.iter().filter_map(|extension| known(format!("fragment.{extension}")));
        known(format!("fragment.{name}"))
            .or_else(|| by_name.into_iter().find(|(language, path)| language.dialect(path) == name))
            .with_context(|| format!("there is no language `{name}`; choose from {}, or give an extension", names()))
    }
}

impl Code {
    /// The functions that the front end found and couldn't read, each as a message with its place.
    pub fn unread(&self) -> Vec<String> {
        let place = |line: u32| format!("{}:{}", self.source.path, line.saturating_sub(self.added_lines));
        self.module
            .unread(&Lines::of(&self.source.text))
            .iter()
            .map(|it| format!("{}: {}", place(it.line), it.reason))
            .collect()
    }

    /// Declares the variables of bare statements, and takes the made-up file, class or function out of scopes.
    fn treat_as_fragment(&mut self) {
        for function in &mut self.module.functions {
            if [MODULE_FUNCTION, FRAGMENT].contains(&function.name.as_str()) {
                undeclared::declare_variables(function);
            }
            let (outermost, rest) = function.scope.split_once('.').unwrap_or((&function.scope, ""));
            if outermost.eq_ignore_ascii_case("fragment") {
                function.scope = rest.to_string();
            }
        }
    }

    fn lower(language: &'static dyn Language, path: &str, parts: [&str; 3]) -> Result<Self, Skip> {
        let [before, text, _] = parts;
        let source = Source { path: path.to_string(), text: parts.concat() };
        let added_lines = before.matches('\n').count() as u32;
        let own_line = |line: u32| line.saturating_sub(added_lines).clamp(1, Lines::of(text).count().max(1));
        let mut module = language.lower(&source).map_err(|skip| Skip { line: own_line(skip.line), ..skip })?;

        // A function that the wrapping opens stands for the statements in it. Its top-level code is none of the user's.
        let own = Span::new(before.len() as u32, (before.len() + text.trim_end().len()) as u32);
        let is_wrapping =
            |head: Span, name: &str| !before.is_empty() && (head.start < own.start || name == MODULE_FUNCTION);
        let wrappings: Vec<usize> = (0..module.functions.len())
            .filter(|&it| is_wrapping(module.functions[it].head, &module.functions[it].name))
            .collect();
        let holder = wrappings.iter().copied().rfind(|&it| module.functions[it].name != MODULE_FUNCTION);
        let mut functions: Vec<usize> = (0..module.functions.len()).collect();
        functions.retain(|it| module.functions[*it].body.is_some() && (!wrappings.contains(it) || holder == Some(*it)));
        functions.sort_by_key(|&it| (module.functions[it].span.start, module.functions[it].parent));
        if let Some(holder) = holder.map(|it| &mut module.functions[it]) {
            (holder.name, holder.scope, holder.span.end) = (FRAGMENT.to_string(), String::new(), own.end);
        }
        // Where defining a function is a statement, top-level code that does no more is not worth drawing.
        let inner = module.functions.iter().filter(|it| it.parent.is_some() && it.name != FRAGMENT);
        let by_end: FxHashMap<u32, Span> = inner.map(|it| (it.span.end, it.span)).collect();
        let is_definition = |span: Span| by_end.get(&span.end).is_some_and(|it| it.encloses(span));
        functions.retain(|&it| {
            let function = &module.functions[it];
            ![MODULE_FUNCTION, FRAGMENT].contains(&function.name.as_str())
                || function.exprs().any(|(_, expr)| {
                    matches!(expr.kind, Kind::Statement { .. } | Kind::Try(_)) && !is_definition(expr.span)
                })
        });
        Ok(Self {
            source,
            module,
            language,
            added_lines,
            functions: functions.into_iter().map(FunctionId::new).collect(),
        })
    }
}
