//! Names for functions that last for as long as their own text does.

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::Xxh3;

use crate::{Module, Span};

impl Module {
    /// The position of each function, the enclosing before the enclosed, with the hash of its text outside those.
    pub fn functions_in_order(&self, text: &str) -> Vec<(usize, u64)> {
        let functions = &self.functions;
        let mut order: Vec<usize> = (0..functions.len()).collect();
        order.sort_by_key(|&it| {
            (functions[it].span.start, std::cmp::Reverse(functions[it].span.end), functions[it].parent)
        });
        let mut inner_spans = vec![Vec::new(); functions.len()];
        for &index in &order {
            if let Some(spans) = functions[index].parent.and_then(|parent| inner_spans.get_mut(parent.index())) {
                spans.push(functions[index].span);
            }
        }
        order.into_iter().map(|it| (it, hash_without(text, functions[it].span, &inner_spans[it]))).collect()
    }
}

/// Line ends are left out, so that checkouts with LF and CRLF agree.
fn hash_without(text: &str, span: Span, holes: &[Span]) -> u64 {
    let mut hasher = Xxh3::new();
    let mut from = span.start;
    for hole in holes.iter().chain([&Span::at(span.end)]) {
        Span::new(from, hole.start).text(text).split('\r').for_each(|piece| hasher.update(piece.as_bytes()));
        from = from.max(hole.end);
    }
    hasher.digest()
}

/// Gives each of a file's functions, from its qualified name and its hash, the name that ids in it start with.
pub fn lasting_names(path: &str, functions: impl Iterator<Item = (String, u64)>) -> Vec<String> {
    let mut seen: FxHashMap<String, u32> = FxHashMap::default();
    let name = |(qualified, hash): (String, u64)| {
        let name = format!("{path}::{qualified}@{:08x}", hash as u32);
        match *seen.entry(name.clone()).and_modify(|twins| *twins += 1).or_insert(1) {
            1 => name,
            twin => format!("{name}~{twin}"),
        }
    };
    functions.map(name).collect()
}
