//! Finds a variable's name in code that the model doesn't hold: a type, a `sizeof`, or what this configuration leaves out.

use std::cell::OnceCell;

use glasstest_model::{Function, Kind, Literal, Span, Variable};
use rustc_hash::FxHashMap;

use super::Subject;

/// The words of one function that nothing accounts for, each with where it stands.
pub struct Mentions<'s> {
    subject: &'s Subject<'s>,
    places: OnceCell<FxHashMap<&'s str, Vec<Span>>>,
}

impl<'s> Mentions<'s> {
    pub fn of(subject: &'s Subject<'s>) -> Self {
        Self { subject, places: OnceCell::new() }
    }

    /// In order.
    pub fn of_name(&self, name: &str) -> &[Span] {
        self.places.get_or_init(|| self.read()).get(name).map_or(&[], Vec::as_slice)
    }

    /// Whether one may read what the variable is given at `place`: the next, or an earlier one that a loop comes back to.
    pub fn may_read(&self, variable: &Variable, place: Span) -> bool {
        let (subject, all) = (self.subject, self.of_name(&variable.name));
        let (earlier, later) = all.split_at(all.partition_point(|it| it.start < place.start));
        let is_read = |it: &Span| {
            let starts_line =
                Span::new(subject.lines.span(subject.line(*it)).start, it.start).text(subject.text).trim().is_empty();
            !starts_line || !subject.after(*it).starts_with('=') || subject.after(*it).starts_with("==")
        };
        let loops = || subject.graph.loops.iter().map(|it| subject.function[it.expr].span);
        let comes_back = |word: &&Span| loops().any(|it| it.encloses(**word) && it.encloses(place));
        later.first().into_iter().chain(earlier.iter().filter(comes_back)).any(is_read)
    }

    fn read(&self) -> FxHashMap<&'s str, Vec<Span>> {
        let Subject { function, graph, module, text, .. } = self.subject;
        let inner = || module.functions.iter().filter(|it| it.span != function.span && function.span.encloses(it.span));
        let comments = module.comments.iter().filter(|&&it| function.span.encloses(it));
        let mut known: Vec<Span> = comments.flat_map(|&it| outside_types(it, text)).collect();
        // In a macro's expansion, an access has the span of the whole invocation.
        known.extend(graph.accesses.iter().map(|it| it.span).filter(|it| !it.text(text).contains('(')));
        known.extend(inner().chain([*function]).flat_map(|it| accounted_for(it, it.span != function.span, text)));
        known.sort_unstable();
        let (mut places, mut from) = (FxHashMap::<_, Vec<Span>>::default(), function.span.start);
        for span in known.into_iter().chain([Span::at(function.span.end)]) {
            let unknown = words(text, Span::new(from, span.start)).filter(|it| self.may_be_variable(it.1));
            unknown.for_each(|(word, place)| places.entry(word).or_default().push(place));
            from = from.max(span.end);
        }
        places
    }

    /// A member's name is none, and nor is that of an argument or a key.
    fn may_be_variable(&self, word: Span) -> bool {
        let (before, after) = (self.subject.before(word), self.subject.after(word));
        let is_member =
            before.ends_with('.') && !before.ends_with("..") || before.ends_with("->") && !self.is_type(word);
        let is_named =
            after.starts_with('=') && !after.starts_with("==") || after.starts_with(':') && !after.starts_with("::");
        !(is_member || is_named && before.ends_with(['(', ',', '{']) && !before.ends_with(") {"))
    }

    /// What a function returns comes after an arrow and a space.
    fn is_type(&self, word: Span) -> bool {
        Span::new(0, word.start).text(self.subject.text).ends_with("-> ")
    }
}

/// The parts of a comment around the types that it gives, as in `/** @param {Type} name */`.
fn outside_types(comment: Span, text: &str) -> Vec<Span> {
    let (words, mut parts, mut from) = (comment.text(text), Vec::new(), comment.start);
    for (start, _) in words.match_indices(" {").filter(|_| words.starts_with("/**")) {
        let is_tagged = words[..start].rsplit([' ', '*', '\t']).next().is_some_and(|it| it.starts_with('@'));
        if let Some(length) = words[start..].find('}').filter(|_| is_tagged) {
            parts.push(Span::new(from, comment.start + start as u32));
            from = comment.start + (start + length) as u32;
        }
    }
    parts.push(Span::new(from, comment.end));
    parts
}

/// The declarations, names and strings of a function.
fn accounted_for<'f>(function: &'f Function, with_accesses: bool, text: &'f str) -> impl Iterator<Item = Span> {
    let is_string =
        |span: Span| span.text(text).trim_start_matches(['f', 'r', 'F', 'R', 't']).starts_with(['"', '\'', '`']);
    let exprs = function.exprs().map(|it| it.1).filter(move |it| match it.kind {
        Kind::Read(_) | Kind::Bind(_) | Kind::Unset(_) => with_accesses,
        Kind::Captured { .. } | Kind::Literal(Literal::Text(_)) => {
            !it.span.text(text).contains('(') || is_string(it.span)
        }
        Kind::Literal(_) | Kind::Opaque(_) => is_string(it.span),
        _ => false,
    });
    function.variables.iter().map(|it| it.span).chain(exprs.map(|it| it.span))
}

fn words(text: &str, within: Span) -> impl Iterator<Item = (&str, Span)> {
    let words = within.text(text).split(|it: char| !it.is_alphanumeric() && it != '_' && it != '$');
    words.filter(|it| !it.is_empty()).map(move |word| {
        let start = (word.as_ptr() as usize - text.as_ptr() as usize) as u32;
        (word, Span::new(start, start + word.len() as u32))
    })
}
