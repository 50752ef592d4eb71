//! Text, HTML and exchange formats. They present the criteria's figures, and never work one out themselves.

mod attribution;
mod graph;
mod json;
mod lcov;
mod selection;
mod text;

use std::io::Write;

use anyhow::Result;

pub use graph::{Drawing, GraphFormat};
pub use selection::{FileReport, Report, Target, is_named, nearest};
pub use text::{notices, summary};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
    Json,
    Lcov,
}

impl Format {
    pub const ALL: [(&str, Format); 3] = [("text", Format::Text), ("json", Format::Json), ("lcov", Format::Lcov)];
}

impl Report<'_> {
    /// Text has terminal styles in it, for the stream to keep or strip.
    pub fn write(&self, format: Format, by_test: bool, out: &mut dyn Write) -> Result<()> {
        match format {
            Format::Text => text::write(self, out)?,
            Format::Json => json::write(self, by_test, out)?,
            Format::Lcov => lcov::write(self, out)?,
        }
        Ok(out.flush()?)
    }
}
