//! Which functions differ between versions of a file.
//!
//! A version is a tree of bodies, each with its own text. Whatever is in no body is the file's own: imports, constants,
//! macros, classes, and the heads of functions with their decorators and defaults. That takes effect with no function
//! entered, so coverage can't tell which tests it matters to.

use glasstest_model::{Function, Kind, Language, Lines, Module, SkipKind, Source, Span, UnaryOperator};
use rayon::prelude::*;

use crate::Doubt;
use crate::measured::{Functions, Measured};
use crate::routines::{self, Routine};

#[derive(Default)]
pub struct Edit {
    pub functions: Functions,
    /// The changed functions as they are now.
    pub rewritten: Vec<Routine>,
}

/// Compares a stored file with its text `now`, and with its text `at_base`.
pub fn compare(
    measured: &Measured,
    file: usize,
    language: &dyn Language,
    now: String,
    at_base: Option<String>,
) -> Result<Edit, Doubt> {
    let (stored, checklist) = (measured.source(file), &measured.results.files[file].checklist);
    let path = &stored.path;
    let differs =
        |text: &String| text.split('\r').flat_map(str::bytes).ne(stored.text.split('\r').flat_map(str::bytes));
    let is_edited = differs(&now);
    let others = [Some(now).filter(|_| is_edited), at_base.filter(differs)].into_iter().flatten();
    let sources: Vec<Source> =
        [stored.text.clone()].into_iter().chain(others).map(|text| Source { path: path.clone(), text }).collect();
    if sources.len() == 1 {
        return Ok(Edit::default());
    } else if checklist.skipped.iter().any(|it| it.kind == SkipKind::File) {
        return Err(Doubt(format!("{path} has changed, and is not measured")));
    }
    let versions = sources.par_iter().map(|it| Version::of(it, language)).collect::<Vec<_>>();
    let versions = versions.into_iter().collect::<Result<Vec<_>, _>>()?;

    let mut edit = Edit::default();
    for (position, version) in versions.iter().enumerate().skip(1) {
        let mut pairs = Vec::new();
        versions[0].find_differences(0, version, 0, &mut pairs);
        for &(old, new) in &pairs {
            if old == 0 || versions[0].escaping(old, language) != version.escaping(new, language) {
                return Err(Doubt(format!("{path} has changed outside the bodies of its functions")));
            }
            for body in versions[0].bodies_within(old) {
                let is_its_function = |&it: &usize| {
                    let checks = measured.functions[it].checks;
                    let is_named_so = |it: &Function| it.head.start == checks.head.start && it.name == checks.name;
                    checks.flags > 0 && versions[0].function(body).map_or(checks.span.end == body.span.end, is_named_so)
                };
                let mut found = measured.functions_in(file).filter(is_its_function).peekable();
                let line = || Lines::of(&stored.text).line(body.span.start);
                found.peek().ok_or_else(|| {
                    Doubt(format!("the code from {path}:{} has changed, and is not measured", line()))
                })?;
                edit.functions.extend(found);
            }
        }
        if position == 1 && is_edited {
            edit.rewritten = routines::of(version.source, &version.module, language);
            edit.rewritten.retain(|it| pairs.iter().any(|pair| version.bodies[pair.1].span.contains(it.span.end - 1)));
        }
    }
    Ok(edit)
}

struct Version<'v> {
    source: &'v Source,
    module: Module,
    /// The whole file, then each body in source order.
    bodies: Vec<Body>,
}

struct Body {
    span: Span,
    /// None if the file was not lowered.
    function: Option<usize>,
    inner: Vec<usize>,
}

impl<'v> Version<'v> {
    fn of(source: &'v Source, language: &dyn Language) -> Result<Self, Doubt> {
        if let Some(spans) = language.selecting().bodies(&source.text) {
            return Ok(Self::with_bodies(source, Module::default(), spans.into_iter().map(|it| (it, None)).collect()));
        }
        let module = language
            .lower(source)
            .map_err(|it| Doubt(format!("{}:{} can't be read: {}", source.path, it.line, it.reason)))?;
        let runs_when_called = |it: &(usize, &Function)| {
            let calls = &language.conventions().calls;
            !routines::is_loader(it.1, calls) && !calls.initialisers.has(&it.1.name)
        };
        let functions = module.functions.iter().enumerate().filter(runs_when_called);
        let spans =
            functions.filter_map(|(index, it)| Some((body_of(it, &module, &source.text)?, Some(index)))).collect();
        Ok(Self::with_bodies(source, module, spans))
    }

    fn with_bodies(source: &'v Source, module: Module, mut spans: Vec<(Span, Option<usize>)>) -> Self {
        spans.sort_by_key(|it| (it.0.start, std::cmp::Reverse(it.0.end)));

        let mut bodies = vec![Body { span: Span::new(0, source.text.len() as u32), function: None, inner: Vec::new() }];
        let mut open = vec![0];
        for (span, function) in spans {
            while open.len() > 1 && !bodies[open[open.len() - 1]].span.encloses(span) {
                open.pop();
            }
            let (outer, index) = (open[open.len() - 1], bodies.len());
            // Functions that a macro makes can overlap. Those stay part of the text around them.
            if bodies[outer].inner.last().is_none_or(|&it| bodies[it].span.end <= span.start) {
                bodies[outer].inner.push(index);
                bodies.push(Body { span, function, inner: Vec::new() });
                open.push(index);
            }
        }
        Self { source, module, bodies }
    }

    fn function(&self, body: &Body) -> Option<&Function> {
        body.function.map(|it| &self.module.functions[it])
    }

    /// The pieces before, between and after the bodies inside.
    fn own_text(&self, body: usize) -> Vec<String> {
        let (body, mut from) = (&self.bodies[body], self.bodies[body].span.start);
        let holes = body.inner.iter().map(|&it| self.bodies[it].span).chain([Span::at(body.span.end)]);
        let piece = |hole: Span| Span::new(std::mem::replace(&mut from, hole.end), hole.start).text(&self.source.text);
        holes.map(piece).map(|it| it.replace('\r', "")).collect()
    }

    /// Adds the outermost pairs of bodies that differ.
    fn find_differences(&self, own: usize, version: &Version, other: usize, pairs: &mut Vec<(usize, usize)>) {
        if self.own_text(own) != version.own_text(other) {
            return pairs.push((own, other));
        }
        for (&own, &other) in self.bodies[own].inner.iter().zip(&version.bodies[other].inner) {
            self.find_differences(own, version, other, pairs);
        }
    }

    /// What in a body matters though it doesn't run. A call of a generator, for one, doesn't enter it.
    fn escaping(&self, body: usize, language: &dyn Language) -> (bool, Vec<&str>) {
        let (body, signs) = (&self.bodies[body], language.selecting().signs().escaping);
        let mut kinds = self.function(body).into_iter().flat_map(Function::exprs).map(|it| &it.1.kind);
        let yields = kinds.any(|it| matches!(it, Kind::Unary { operator: UnaryOperator::Yield, .. }));
        let (mut lines, mut is_continued) = (Vec::new(), false);
        for line in body.span.text(&self.source.text).lines() {
            if is_continued || signs.iter().any(|it| line.contains(it)) {
                is_continued = line.ends_with('\\');
                lines.push(line);
            }
        }
        (yields, lines)
    }

    /// A closure may run in other tests than the function that made it.
    fn bodies_within(&self, body: usize) -> impl Iterator<Item = &Body> {
        let span = self.bodies[body].span;
        self.bodies[body..].iter().take_while(move |it| span.encloses(it.span))
    }
}

/// From its opening brace, or else from the comments before its first statement. So a docstring is no part of it.
fn body_of(function: &Function, module: &Module, text: &str) -> Option<Span> {
    let body = function[function.body?].span;
    let is_after_head = |start: &u32| (function.head.end..function.span.end).contains(start);
    let statements = function.exprs().filter(|it| matches!(it.1.kind, Kind::Statement { .. }));
    let brace = Some(body.start).filter(|_| body.text(text).starts_with('{') && body.end == function.span.end);
    let first_statement = || statements.map(|it| it.1.span.start).filter(is_after_head).min();
    let start = brace.filter(is_after_head).or_else(first_statement);
    let mut start = start.or(Some(body.start).filter(|it| is_after_head(it) && function.name.starts_with('<')))?;
    loop {
        start = text.get(..start as usize)?.trim_end().len() as u32;
        match module.comments.get(module.comments.partition_point(|it| it.end < start)) {
            Some(comment) if comment.start < start && is_after_head(&comment.start) => start = comment.start,
            _ => return Some(Span::new(start, function.span.end)),
        }
    }
}
