//! A file that the user wrote, and messages that point into it.

use std::fmt::Display;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Error, Result, anyhow, ensure};
use glasstest_model::Lines;

const MOST_BYTES: u64 = 64 << 20;

pub struct Input {
    pub name: String,
    pub text: String,
    lines: Lines,
}

impl Input {
    pub fn read(path: &Path) -> Result<Self> {
        let (name, mut bytes) = (path.display().to_string(), Vec::new());
        let read = std::fs::File::open(path).and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes));
        read.with_context(|| format!("can't read {name}"))?;
        ensure!(bytes.len() as u64 <= MOST_BYTES, "{name} is larger than {} MB, which is the limit", MOST_BYTES >> 20);
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        let input = Self { name, lines: Lines::of(&text), text: text.into_owned() };
        match input.text.find(|it| it == '\0' || (is_malformed && it == char::REPLACEMENT_CHARACTER)) {
            Some(at) => {
                Err(input.error(at, "this isn't UTF-8 text; save the file as UTF-8, and a workbook as CSV UTF-8"))
            }
            None => Ok(input),
        }
    }

    pub fn has_extension(&self, extensions: &[&str]) -> bool {
        Path::new(&self.name).extension().is_some_and(|own| extensions.iter().any(|it| own.eq_ignore_ascii_case(it)))
    }

    /// Each line, without its end.
    pub fn lines(&self) -> impl Iterator<Item = &str> {
        (1..=self.lines.count()).map(|line| self.lines.span(line).text(&self.text).trim_end_matches(['\r', '\n']))
    }

    /// Where a slice of the text begins.
    pub fn offset(&self, part: &str) -> usize {
        part.as_ptr().addr() - self.text.as_ptr().addr()
    }

    pub fn line(&self, offset: usize) -> u32 {
        self.lines.line(offset as u32)
    }

    /// As `FILE:LINE:COLUMN`.
    pub fn place(&self, offset: usize) -> String {
        let line = self.line(offset);
        let before = &self.text[self.lines.span(line).start as usize..self.text.floor_char_boundary(offset)];
        format!("{}:{line}:{}", self.name, before.chars().count() + 1)
    }

    pub fn error(&self, offset: usize, message: impl Display) -> Error {
        anyhow!("{}: {message}", self.place(offset))
    }
}
