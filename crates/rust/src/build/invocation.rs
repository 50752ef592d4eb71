//! A command line of `rustc` that compiles one crate.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use ra_ap_syntax::Edition;
use xxhash_rust::xxh3::xxh3_64;

/// The options of `rustc` and `rustdoc` that take a value. A short name has the long one's meaning.
const WITH_VALUES: &str = "-A -C -D -F -L -W -Z -l -o --allow --cap-lints --cfg --check-cfg --codegen --color \
    --crate-name --crate-type --deny --diagnostic-width --edition --emit --env-set --error-format --explain --extern \
    --forbid --force-warn --json --out-dir --print --remap-path-prefix --remap-path-scope --sysroot --target \
    --test-args --test-run-directory --test-runtool --test-runtool-arg --warn";

#[derive(Clone, Debug)]
pub struct Invocation {
    /// What chooses the compiler: rustup's `+toolchain`, or the compiler's path after a wrapper's.
    pub chooser: Vec<String>,
    /// The crate's root file, as it was given.
    pub root: PathBuf,
    /// Each option's name, and its value if it takes one. `-C name=value` has the name `-Cname`.
    options: Vec<(String, Option<String>)>,
}

impl Invocation {
    /// None unless it names one source file. `rustc` takes only arguments that are Unicode.
    pub fn parse(arguments: &[OsString]) -> Option<Self> {
        let mut words = Vec::new();
        for argument in arguments {
            match argument.to_str()?.strip_prefix('@') {
                Some(file) => words.extend(std::fs::read_to_string(file).ok()?.lines().map(String::from)),
                None => words.push(argument.to_str()?.to_string()),
            }
        }
        let chooses = |word: &&String| word.starts_with('+') || Path::new(word).ends_with("rustc");
        let chooser: Vec<String> = words.iter().take_while(chooses).cloned().collect();
        let (mut words, mut roots, mut options) = (words.into_iter().skip(chooser.len()), Vec::new(), Vec::new());
        while let Some(word) = words.next() {
            let (name, joined) = match word.strip_prefix("--") {
                _ if !word.starts_with('-') => {
                    roots.push(PathBuf::from(word));
                    continue;
                }
                Some(_) => word.split_once('=').map_or((&*word, None), |(name, value)| (name, Some(value))),
                None => word.split_at_checked(2).map(|(name, rest)| (name, Some(rest).filter(|it| !it.is_empty())))?,
            };
            if !WITH_VALUES.split(' ').any(|it| it == name) {
                options.push((word, None));
                continue;
            }
            let value = joined.map(String::from).or_else(|| words.next())?;
            options.push(match (name, value.split_once('=')) {
                ("-C" | "--codegen", Some((setting, value))) => (format!("-C{setting}"), Some(value.into())),
                _ => (name.into(), Some(value)),
            });
        }
        let [root] = roots.try_into().ok()?;
        Some(Self { chooser, root, options })
    }

    pub fn arguments(&self) -> Vec<String> {
        let mut words = self.chooser.clone();
        for (name, value) in &self.options {
            match value {
                Some(value) if name.len() > 2 => words.push(format!("{name}={value}")),
                _ => words.extend([name].into_iter().chain(value).cloned()),
            }
        }
        words.push(self.root.to_string_lossy().into_owned());
        words
    }

    pub fn values(&self, name: &str) -> impl DoubleEndedIterator<Item = &str> {
        self.options.iter().filter(move |it| it.0 == name).filter_map(|it| it.1.as_deref())
    }

    pub fn value(&self, name: &str) -> Option<&str> {
        self.values(name).next_back()
    }

    pub fn with(mut self, name: &str, value: impl std::fmt::Display) -> Self {
        self.options.push((name.into(), Some(value.to_string())));
        self
    }

    pub fn without(mut self, names: &[&str]) -> Self {
        self.options.retain(|it| !names.contains(&it.0.as_str()));
        self
    }

    pub fn is_test(&self) -> bool {
        self.options.iter().any(|it| it.0 == "--test")
    }

    /// What it is asked to make, each with the path given for it, if any.
    pub fn emitted(&self) -> Vec<(&str, Option<&str>)> {
        let kinds = self.values("--emit").chain(self.value("--emit").is_none().then_some("link"));
        let kinds = kinds.flat_map(|list| list.split(','));
        kinds.map(|kind| kind.split_once('=').map_or((kind, None), |(kind, path)| (kind, Some(path)))).collect()
    }

    /// Whether it makes code that can run, rather than checking or answering a question.
    pub fn builds(&self) -> bool {
        let makes_code = self.emitted().iter().any(|it| matches!(it.0, "link" | "obj"));
        makes_code && self.value("--print").is_none() && self.value("-o") != Some("-")
    }

    pub fn edition(&self) -> Option<Edition> {
        self.value("--edition").unwrap_or("2015").parse().ok()
    }

    /// The files of the crates that it uses.
    pub fn libraries(&self) -> Vec<PathBuf> {
        self.values("--extern").filter_map(|it| std::path::absolute(it.split_once('=')?.1).ok()).collect()
    }

    /// Identifies the build by what it writes, so that one which overwrites another has the same id.
    pub fn id(&self, folder: &Path) -> u64 {
        let names = ["--out-dir", "-o", "--crate-name", "--crate-type", "-Cextra-filename"].map(|it| self.value(it));
        xxh3_64(&[folder.as_os_str().as_bytes(), format!("{:?}{names:?}", self.root).as_bytes()].concat())
    }

    /// A path as `file!()` and messages give it.
    pub fn remapped(&self, path: &Path) -> PathBuf {
        let apply = |mapping: &str| {
            let (from, to) = mapping.rsplit_once('=')?;
            Some(Path::new(to).join(path.strip_prefix(from).ok()?))
        };
        self.values("--remap-path-prefix").rev().find_map(apply).unwrap_or_else(|| path.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spoiled_command_line_is_read_or_refused() {
        let line = "+stable --crate-name a --edition=2021 a.rs --emit=dep-info,link=a -Copt-level=2 --extern b=b.rlib \
                    --remap-path-prefix a=b --test";
        glasstest_fuzz::text(&[line], 1000, |line| {
            let words: Vec<OsString> = line.split(' ').filter(|it| !it.starts_with('@')).map(Into::into).collect();
            let Some(it) = Invocation::parse(&words) else { return false };
            drop((it.arguments(), it.emitted(), it.edition(), it.libraries(), it.remapped(&it.root)));
            it.is_test()
        });
    }

    fn parse(line: &str) -> Option<Invocation> {
        Invocation::parse(&line.split(' ').map(OsString::from).collect::<Vec<_>>())
    }

    #[test]
    fn options_are_read_however_they_are_written() {
        let invocation =
            parse("+beta -O -o a.rs --edition 2021 main.rs -C opt-level=1 -Clto --emit=link,dep-info=d").unwrap();
        assert_eq!(invocation.root, Path::new("main.rs"));
        assert_eq!(invocation.emitted(), [("link", None), ("dep-info", Some("d"))]);
        assert_eq!(
            invocation.arguments().join(" "),
            "+beta -O -o a.rs --edition=2021 -Copt-level=1 -C lto --emit=link,dep-info=d main.rs"
        );
    }

    #[test]
    fn questions_and_checks_build_nothing() {
        assert!(parse("-vV").is_none());
        assert!(parse("- --crate-name ___ --print=file-names").is_none());
        assert!(!parse("lib.rs --emit=dep-info,metadata").unwrap().builds());
    }
}
