//! The calls with literal arguments that a project's tests make already. They show types, and are good inputs to start from.

use glasstest_model::{Domain, Module, Signature, Value};
use glasstest_project::{Code, Project};
use glasstest_symbolic::{constants, shrink, vary};

/// No more test files are read for one source, and no more calls kept for one function.
const MOST_FILES: usize = 12;
const MOST_CALLS: usize = 60;
const LARGEST_FILE: u64 = 1 << 20;

/// The test files that mention any of these names.
pub fn tests_mentioning(project: &Project, path: &str, names: &[&str]) -> Vec<Code> {
    let walk = ignore::WalkBuilder::new(&project.root)
        .require_git(false)
        .max_filesize(Some(LARGEST_FILE))
        .sort_by_file_name(Ord::cmp)
        .filter_entry(|it| !["node_modules", "target", "site-packages"].iter().any(|name| it.file_name() == *name))
        .build();
    let relative =
        walk.flatten().filter_map(|it| Some(it.path().strip_prefix(&project.root).ok()?.to_str()?.to_string()));
    let is_a_test = |it: &String| {
        ["test", "spec"].iter().any(|word| it.to_lowercase().contains(word))
            && it != path
            && project.language_of(it) == project.language_of(path)
    };
    let mentions = |it: &String| {
        std::fs::read_to_string(project.root.join(it))
            .is_ok_and(|text| names.iter().any(|name| text.contains(&format!("{name}("))))
    };
    relative
        .filter(is_a_test)
        .filter(mentions)
        .take(MOST_FILES)
        .filter_map(|it| project.read_code(&it, None).ok())
        .collect()
}

pub fn calls_of<'m>(signature: &Signature, modules: impl Iterator<Item = &'m Module>) -> Vec<Vec<Option<Value>>> {
    modules.flat_map(|it| constants::examples(it, &signature.name)).collect()
}

/// Whole lists of arguments, with the simplest values where a call has no literal that fits.
pub fn as_arguments(signature: &Signature, calls: &[Vec<Option<Value>>]) -> Vec<Vec<Value>> {
    let first = usize::from(signature.has_receiver);
    let fitted = |domain: &Domain, value: &Value| {
        let converted = match value {
            Value::Integer(it) => vec![
                Value::Float(*it as f64),
                u32::try_from(*it).ok().and_then(char::from_u32).map_or(Value::Null, Value::Character),
            ],
            _ => Vec::new(),
        };
        [value.clone()].into_iter().chain(converted).find(|it| vary::admits(domain, it))
    };
    let whole = |call: &Vec<Option<Value>>| -> Vec<Value> {
        let given = |at: usize, domain| fitted(domain, call.get(at.checked_sub(first)?)?.as_ref()?);
        signature
            .parameters
            .iter()
            .enumerate()
            .map(|(at, it)| given(at, &it.domain).unwrap_or_else(|| vary::simplest(&it.domain)))
            .collect()
    };
    let mut all: Vec<Vec<Value>> = calls.iter().map(whole).collect();
    all.sort_by_cached_key(|it| shrink::size(it));
    all.dedup();
    let stride = all.len().div_ceil(MOST_CALLS).max(1);
    all.into_iter().step_by(stride).collect()
}
