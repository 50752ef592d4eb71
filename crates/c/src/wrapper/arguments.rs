//! A command line of gcc's or clang's.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use crate::last_build::Flag;

/// Options whose value is the next word.
const WITH_VALUE: [&str; 38] = [
    "-o",
    "-x",
    "-A",
    "-B",
    "-D",
    "-F",
    "-I",
    "-L",
    "-T",
    "-U",
    "-e",
    "-l",
    "-u",
    "-z",
    "-MF",
    "-MJ",
    "-MQ",
    "-MT",
    "--param",
    "--sysroot",
    "-Xassembler",
    "-Xclang",
    "-Xlinker",
    "-Xpreprocessor",
    "-arch",
    "-aux-info",
    "-framework",
    "-idirafter",
    "-imacros",
    "-include",
    "-include-pch",
    "-install_name",
    "-iprefix",
    "-iquote",
    "-isysroot",
    "-isystem",
    "-mllvm",
    "-target",
];
/// With one of these, no object is made from C.
const WITHOUT_OBJECT: [&str; 7] = ["-E", "-S", "-M", "-MM", "-fsyntax-only", "-###", "-"];
/// With one of these, the compiler reads or writes files that the cache doesn't know of.
const WITH_SIDE_FILES: [&str; 8] = [
    "--coverage",
    "-ftest-coverage",
    "-fprofile-",
    "-gsplit-dwarf",
    "-save-temps",
    "-fstack-usage",
    "-fplugin",
    "-fdump-",
];
/// They change what preprocessed text means, and libclang knows them.
const FOR_PARSING: [&str; 9] = [
    "-ansi",
    "-m32",
    "-m64",
    "-fms-extensions",
    "-fblocks",
    "-fshort-enums",
    "-fshort-wchar",
    "-fsigned-char",
    "-funsigned-char",
];
/// They decide what the preprocessor gives, and both compilers know them.
const FOR_PREPROCESSING: [&str; 7] = ["-D", "-U", "-pthread", "-march=", "-msse", "-mssse", "-mavx"];
const NAMING_HEADERS: [&str; 6] = ["-I", "-idirafter", "-imacros", "-include", "-iquote", "-isystem"];
const STRICT: [&str; 3] = ["-Werror", "-pedantic", "--pedantic"];
const STANDARDS: [&str; 7] = ["89", "90", "99", "11", "17", "18", "2x"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// A C file.
    Source,
    /// An object, a library or a file in another language.
    OtherInput,
    Output,
    /// Asks for the list of headers that make reads.
    Dependencies,
    /// `-c` or `-x`.
    Mode,
    Flag,
}

#[derive(Debug)]
pub struct Arguments {
    /// Each option with its value, and each input.
    items: Vec<(Purpose, Vec<OsString>)>,
    /// Whether the wrapper understands the command and it makes objects.
    pub makes_objects: bool,
}

impl Arguments {
    pub fn parse(words: &[OsString]) -> Self {
        let mut words = words.iter().flat_map(expand_response_file);
        let (mut items, mut makes_objects, mut all_are_c) = (Vec::new(), true, false);
        while let Some(word) = words.next() {
            let text = word.to_string_lossy().into_owned();
            let value = WITH_VALUE.contains(&text.as_str()).then(|| words.next()).flatten();
            makes_objects &= !WITHOUT_OBJECT.contains(&text.as_str());
            let purpose = match text.as_bytes() {
                b"-c" => Purpose::Mode,
                [b'-', b'x', ..] => {
                    let language = value.as_deref().map_or(text[2..].into(), OsStr::to_string_lossy);
                    all_are_c = language == "c";
                    makes_objects &= all_are_c || language == "none";
                    Purpose::Mode
                }
                [b'-', b'o', ..] => Purpose::Output,
                [b'-', b'M', ..] => Purpose::Dependencies,
                _ if text.starts_with("-Wp,-M") => Purpose::Dependencies,
                [b'-', ..] => Purpose::Flag,
                _ if all_are_c || text.ends_with(".c") => Purpose::Source,
                _ => Purpose::OtherInput,
            };
            items.push((purpose, std::iter::once(word).chain(value).collect()));
        }
        Self { items, makes_objects }
    }

    pub fn words(&self, purpose: Purpose) -> impl Iterator<Item = &OsString> {
        self.items.iter().filter(move |it| it.0 == purpose).flat_map(|it| &it.1)
    }

    pub fn has_flag(&self, start: &str) -> bool {
        self.words(Purpose::Flag).any(|it| it.as_bytes().starts_with(start.as_bytes()))
    }

    pub fn links(&self) -> bool {
        !self.words(Purpose::Mode).any(|it| it == "-c")
    }

    pub fn has_side_files(&self) -> bool {
        WITH_SIDE_FILES.iter().any(|it| self.has_flag(it))
    }

    pub fn named_output(&self) -> Option<PathBuf> {
        match self.items.iter().rfind(|it| it.0 == Purpose::Output)?.1.as_slice() {
            [_, path] => Some(path.into()),
            [joined] => Some(OsStr::from_bytes(&joined.as_bytes()[2..]).into()),
            _ => None,
        }
    }

    /// The file that ends up holding a source's code.
    pub fn output_for(&self, source: &Path) -> PathBuf {
        let unnamed = || {
            if self.links() {
                "a.out".into()
            } else {
                Path::new(source.file_name().unwrap_or_default()).with_extension("o")
            }
        };
        self.named_output().unwrap_or_else(unnamed)
    }

    /// The dependency options, with what the compiler would take from `-o` spelled out, so that they work under `-E`.
    pub fn dependency_flags(&self, source: &Path) -> Vec<OsString> {
        let mut flags: Vec<OsString> = self.words(Purpose::Dependencies).cloned().collect();
        let has = |start: &str| self.words(Purpose::Dependencies).any(|it| it.as_bytes().starts_with(start.as_bytes()));
        let output = self.output_for(source);
        if (has("-MD") || has("-MMD")) && !has("-MF") {
            flags.extend(["-MF".into(), output.with_extension("d").into()]);
        }
        if (has("-MD") || has("-MMD")) && !has("-MT") && !has("-MQ") {
            flags.extend(["-MQ".into(), output.into()]);
        }
        flags
    }

    /// Without those that make an error of a warning.
    pub fn lenient_flags(&self) -> impl Iterator<Item = &OsString> {
        let is_strict = |flag: &OsString| STRICT.iter().any(|it| flag.as_bytes().starts_with(it.as_bytes()));
        self.items.iter().filter(move |it| it.0 == Purpose::Flag && !is_strict(&it.1[0])).flat_map(|it| &it.1)
    }

    pub fn parser_flags(&self) -> Vec<String> {
        let for_parser = |flag: &str| match flag.strip_prefix("-std=").map(|it| it.replace("23", "2x")) {
            Some(standard) => {
                let year = standard.strip_prefix("gnu").or(standard.strip_prefix('c'));
                year.is_some_and(|it| STANDARDS.contains(&it)).then(|| format!("-std={standard}"))
            }
            None => FOR_PARSING.contains(&flag).then(|| flag.to_string()),
        };
        self.words(Purpose::Flag).filter_map(|it| for_parser(it.to_str()?)).collect()
    }

    /// Those that decide what the preprocessor gives.
    pub fn preprocessor_flags(&self) -> Vec<Flag> {
        let flag = |words: &[OsString]| {
            let text = words.iter().map(|it| it.to_str()).collect::<Option<String>>()?;
            let mut named = NAMING_HEADERS.iter().filter_map(|&it| Some((it, text.strip_prefix(it)?)));
            match named.next().filter(|_| words[0] != "-include-pch") {
                Some((option, path)) => Some(Flag::Path(option.into(), path.into())),
                None => FOR_PREPROCESSING.iter().any(|it| text.starts_with(it)).then_some(Flag::Plain(text)),
            }
        };
        let standard = self.parser_flags().into_iter().filter(|it| it.starts_with("-std=") || it == "-ansi");
        let flags = self.items.iter().filter(|it| it.0 == Purpose::Flag).filter_map(|it| flag(&it.1));
        flags.chain(standard.map(Flag::Plain)).collect()
    }

    /// What is left to do once the sources are compiled: the link with `objects` in their places, or the other inputs.
    pub fn remainder(&self, objects: &[PathBuf]) -> Vec<OsString> {
        let mut objects = objects.iter();
        let words = |(purpose, words): &(Purpose, Vec<OsString>)| match purpose {
            Purpose::Source => Vec::from_iter(objects.next().filter(|_| self.links()).map(OsString::from)),
            Purpose::Mode if words[0] != "-c" => Vec::new(),
            _ => words.clone(),
        };
        self.items.iter().flat_map(words).collect()
    }
}

/// `@FILE` stands for the words in the file, if there is one.
fn expand_response_file(word: &OsString) -> Vec<OsString> {
    let read = |path: &[u8]| shlex::bytes::split(&std::fs::read(OsStr::from_bytes(path)).ok()?);
    let words = word.as_bytes().strip_prefix(b"@").and_then(read);
    words.map_or_else(|| vec![word.clone()], |words| words.into_iter().map(OsString::from_vec).collect())
}
