//! How large and how deeply nested a source file may be. Past these it is not read.

use std::path::Path;

use glasstest_model::{Language, Lines, Skip};

pub const MOST_BYTES: u64 = 16 << 20;
const MOST_NESTING: usize = 5_000;

/// A file's text, if it is within the limits.
pub fn read_source(file: &Path, language: &dyn Language) -> Result<String, Skip> {
    let unreadable = |error: std::io::Error| Skip::file(1, format!("it can't be read: {error}"));
    check_size(file.metadata().map_err(unreadable)?.len())?;
    decode(std::fs::read(file).map_err(unreadable)?, language)
}

/// The same for bytes that have been read.
pub fn decode(bytes: Vec<u8>, language: &dyn Language) -> Result<String, Skip> {
    check_size(bytes.len() as u64)?;
    let text = language.decode(bytes)?;
    check_nesting(&text).map(|()| text)
}

/// The same for an editor's text.
pub fn check_limits(text: &str) -> Result<(), Skip> {
    check_size(text.len() as u64).and_then(|()| check_nesting(text))
}

fn check_size(bytes: u64) -> Result<(), Skip> {
    match bytes > MOST_BYTES {
        true => Err(Skip::file(1, format!("it is larger than {} MB; split it, or exclude it", MOST_BYTES >> 20))),
        false => Ok(()),
    }
}

/// Parsers recurse, so this goes before them. It counts brackets in strings and comments too, which the limit allows for.
fn check_nesting(text: &str) -> Result<(), Skip> {
    let mut depth = 0_usize;
    for (offset, byte) in text.bytes().enumerate() {
        match byte {
            b'(' | b'[' | b'{' if depth == MOST_NESTING => {
                let reason = format!("it nests more than {MOST_NESTING} brackets deep; simplify it, or exclude it");
                return Err(Skip::file(Lines::of(text).line(offset as u32), reason));
            }
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    Ok(())
}
