//! What a compiler prints for `-E -dD`, with each token traced back to the source.
//!
//! This text is what gets parsed, given probes and compiled. So the code measured is the code that the user's compiler
//! sees, and a decision inside a macro is a decision like any other.

mod align;
mod macros;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fmt::Write;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use glasstest_model::{Source, Span};

use crate::lexer::{Lexeme, Lexer};
use align::Aligner;
use macros::Macros;

/// Pragmas that are taken out: those that must stand right before a loop, where a probe goes, and those that would turn
/// a warning about a probe into an error. None changes what the program does.
const DROPPED_PRAGMAS: [&str; 9] = [
    "GCC diagnostic error",
    "GCC ivdep",
    "GCC novector",
    "GCC poison",
    "GCC unroll",
    "clang diagnostic error",
    "clang loop",
    "nounroll",
    "unroll",
];

/// Who wrote a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Writer {
    /// It stands in the file, perhaps in a macro's argument.
    Source,
    ProjectMacro,
    SystemMacro,
}

#[derive(Clone, Copy, Debug)]
pub struct Origin {
    /// The token itself, or the invocation whose macro wrote it.
    pub span: Span,
    /// The outermost invocation around it, or else the token itself.
    pub invocation: Span,
    pub writer: Writer,
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    /// In the preprocessed text.
    pub span: Span,
    /// As the compiler numbers it.
    pub line: u32,
    /// For a token of a measured file: a position in [`Preprocessed::inclusions`], and the place in that file.
    pub origin: Option<(usize, Origin)>,
}

pub struct Preprocessed {
    /// With spaces in place of the macro definitions.
    pub text: String,
    pub tokens: Vec<Token>,
    /// Each time a measured file was read, its position among the sources.
    pub inclusions: Vec<usize>,
    /// Where OpenMP and OpenACC pragmas stand.
    pub parallel_pragmas: Vec<u32>,
    /// Whether the compiler's standard is later than C17, as it is by default from gcc 15.
    pub is_c23: bool,
}

/// A line such as `# 7 "a.h" 1 3`.
struct Marker<'t> {
    line: u32,
    quoted_name: &'t str,
    flags: &'t str,
}

impl<'t> Marker<'t> {
    fn parse(directive: &'t str) -> Option<Self> {
        let (line, rest) = directive.strip_prefix("# ")?.split_once(" \"")?;
        let (quoted_name, flags) = rest.rsplit_once('"')?;
        Some(Self { line: line.parse().ok()?, quoted_name, flags })
    }

    fn enters(&self) -> bool {
        self.flags.contains('1')
    }

    fn returns(&self) -> bool {
        self.flags.contains('2')
    }

    fn is_system(&self) -> bool {
        self.flags.contains('3')
    }

    fn file(&self) -> PathBuf {
        let (mut name, mut bytes) = (Vec::new(), self.quoted_name.bytes());
        while let Some(byte) = bytes.next() {
            name.push(match (byte == b'\\').then(|| bytes.next()).flatten() {
                Some(first @ b'0'..=b'3') => bytes.by_ref().take(2).fold(first & 7, |sum, digit| sum << 3 | digit & 7),
                Some(b'n') => b'\n',
                Some(b't') => b'\t',
                escaped => escaped.unwrap_or(byte),
            });
        }
        OsString::from_vec(name).into()
    }
}

/// The output as text. Bytes that are not UTF-8 can only be in literals, where an escape means the same.
pub fn text_of(output: &[u8]) -> String {
    let mut text = String::with_capacity(output.len());
    for chunk in output.utf8_chunks() {
        text.push_str(chunk.valid());
        chunk.invalid().iter().for_each(|byte| write!(text, "\\{byte:o}").unwrap_or_default());
    }
    text
}

/// The files that were included, as the compiler names them, each with whether it is a system header.
pub fn included_files(text: &str) -> BTreeSet<(PathBuf, bool)> {
    let markers = text.lines().filter_map(Marker::parse).filter(|it| it.enters() && !it.quoted_name.starts_with('<'));
    markers.map(|it| (it.file(), it.is_system())).collect()
}

/// A file that the preprocessor is in the middle of.
struct Open<'t> {
    /// Who its macros count as.
    writer: Writer,
    measured: Option<(usize, Aligner<'t>)>,
}

impl Preprocessed {
    /// `find` gives the position in `sources` of an included file, if it is measured; `main` is that of the main file.
    pub fn read(text: &str, sources: &[Source], main: Option<usize>, find: impl Fn(&Path) -> Option<usize>) -> Self {
        let (mut tokens, mut inclusions, mut parallel_pragmas) = (Vec::new(), Vec::new(), Vec::new());
        let mut open = |source: Option<usize>, is_system: bool| Open {
            writer: if is_system && source.is_none() { Writer::SystemMacro } else { Writer::ProjectMacro },
            measured: source.map(|source| {
                inclusions.push(source);
                (inclusions.len() - 1, Aligner::new(&sources[source].text))
            }),
        };
        let (mut file, mut includers) = (open(main, false), Vec::new());
        let mut macros = Macros::default();
        macros.define("_Pragma(text)", Writer::SystemMacro);
        let (mut cleaned, mut copied) = (String::with_capacity(text.len()), 0);
        let (mut line, mut counted) = (1_u32, 0);
        for token in Lexer::new(text).filter(|it| it.kind != Lexeme::Comment) {
            let (span, word) = (token.span, token.span.text(text));
            line = line.wrapping_add(Span::new(counted, span.start).text(text).matches('\n').count() as u32);
            counted = span.start;
            if token.kind != Lexeme::Directive {
                let origin = file.measured.as_mut().map(|it| (it.0, it.1.place(word, token.kind, line, &macros)));
                tokens.push(Token { span, line, origin });
                continue;
            }
            let pragma = word.strip_prefix("#pragma ").unwrap_or("");
            if let Some(marker) = Marker::parse(word) {
                line = marker.line.wrapping_sub(1);
                if marker.enters() {
                    includers.push(std::mem::replace(&mut file, open(find(&marker.file()), marker.is_system())));
                } else if let Some(includer) = includers.pop_if(|_| marker.returns()) {
                    file = includer;
                }
                continue;
            } else if let Some(definition) = word.strip_prefix("#define ") {
                macros.define(definition, file.writer);
            } else if let Some(name) = word.strip_prefix("#undef ") {
                macros.undefine(name);
            } else if !DROPPED_PRAGMAS.iter().any(|it| pragma.starts_with(it)) {
                parallel_pragmas
                    .extend((pragma.starts_with("omp ") || pragma.starts_with("acc ")).then_some(span.start));
                continue;
            }
            cleaned.push_str(Span::new(copied, span.start).text(text));
            cleaned.extend(std::iter::repeat_n(' ', word.len()));
            copied = span.end;
        }
        cleaned.push_str(&text[copied as usize..]);
        Self {
            text: cleaned,
            tokens,
            inclusions,
            parallel_pragmas,
            is_c23: text.contains("#define __STDC_VERSION__ 202"),
        }
    }

    /// The braces in measured files that may open a function's body.
    pub fn bodies(&self) -> impl Iterator<Item = usize> {
        let mut depth = 0_usize;
        (1..self.tokens.len()).filter(move |&token| {
            let opens = self.word(token) == "{";
            depth = (depth + usize::from(opens)).saturating_sub(usize::from(self.word(token) == "}"));
            opens
                && depth == 1
                && self.tokens[token].origin.is_some()
                && matches!(self.word(token - 1), ")" | ";" | "]")
        })
    }

    /// The position of the first token that starts at `offset` or later.
    pub fn token_at(&self, offset: u32) -> usize {
        self.tokens.partition_point(|it| it.span.start < offset)
    }

    /// The text of a token, or nothing if there is no such token.
    pub fn word(&self, token: usize) -> &str {
        self.tokens.get(token).map_or("", |it| it.span.text(&self.text))
    }

    /// The text from the start of one token to the end of the one before `end`.
    pub fn extent(&self, start: usize, end: usize) -> Span {
        let tokens = self.tokens.get(start..end).unwrap_or_default();
        tokens.first().zip(tokens.last()).map_or(Span::default(), |(first, last)| first.span.cover(last.span))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_and_an_output_that_disagree_are_still_aligned() {
        let macros = "#define M(a, ...) (a ## 1 && #a __VA_OPT__(,) __VA_ARGS__)\n#define N M(x, 'c')\n";
        let source = format!("{macros}int f(int x1) {{ /* é */\n#line 9\n  return N + \\\n1.e+3; }}\n");
        let output = format!(
            "# 1 \"a.c\"\n# 1 \"\\303b.h\" 1 3\n#undef N\n# 1 \"a.c\" 2\n{macros}int f(int x1) {{\n# 9 \"a.c\"\n  \
         return (x1 && \"x\" , 'c') +\n1.e+3; }}\n"
        );
        glasstest_fuzz::text(&[format!("{source}\x01{output}")], 2000, |both| {
            let Some((source, output)) = both.split_once('\x01') else { return false };
            let sources = [Source { path: "a.c".into(), text: source.into() }];
            let unit = Preprocessed::read(output, &sources, Some(0), |_| None);
            assert_eq!(unit.text.len(), output.len());
            unit.bodies().count() == 1 && included_files(output).len() == 1
        });
    }
}
