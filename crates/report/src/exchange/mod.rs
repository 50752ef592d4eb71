//! The formats that other tools read. Probes raise flags and count nothing, so every count in them is 0 or 1.

pub mod cobertura;
pub mod istanbul;
pub mod jacoco;
pub mod lcov;
mod lines;
pub mod sarif;
pub mod sonar;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{BufWriter, Result, Write};

use glasstest_criteria::{Criterion, Tally};
use glasstest_model::{Lines, Span};
use glasstest_store::Run;
use rayon::prelude::*;

use crate::text::printable;
use crate::{FileReport, Report};

/// For writers that make many small writes, each of which would be a virtual call.
pub fn buffered(out: &mut dyn Write) -> impl Write {
    BufWriter::with_capacity(1 << 16, out)
}

/// Renders the items in parallel, a batch at a time, and writes those that give anything in order.
pub fn write_each<T: Sync>(
    items: &[T],
    separator: &str,
    out: &mut dyn Write,
    render: impl Fn(&T, &mut Vec<u8>) -> Result<()> + Sync,
) -> Result<()> {
    let mut before = "";
    for batch in items.chunks(128) {
        let rendered = batch.par_iter().map(|item| {
            let mut bytes = Vec::new();
            render(item, &mut bytes).map(|()| bytes)
        });
        for bytes in rendered.collect::<Result<Vec<_>>>()?.iter().filter(|it| !it.is_empty()) {
            out.write_all(std::mem::replace(&mut before, separator).as_bytes())?;
            out.write_all(bytes)?;
        }
    }
    Ok(())
}

/// For an attribute. XML 1.0 can't hold most control characters, even escaped.
fn xml(text: &str) -> Cow<'static, str> {
    quick_xml::escape::escape(printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}"))
}

/// The files by the folder that `folder_of` gives for each.
fn by_folder<'r>(
    report: &'r Report,
    folder_of: impl Fn(&'r FileReport) -> &'r str,
) -> Vec<(&'r str, Vec<&'r FileReport<'r>>)> {
    let mut folders: BTreeMap<_, Vec<_>> = BTreeMap::new();
    report.files_with_code().into_iter().for_each(|file| folders.entry(folder_of(file)).or_default().push(file));
    folders.into_iter().collect()
}

fn folder_and_name(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

fn milliseconds_since_1970(run: &Run) -> i64 {
    run.started.parse().map_or(0, jiff::Timestamp::as_millisecond)
}

/// A line counted from 1, and a column in UTF-16 units counted from 0.
pub fn position(text: &str, lines: &Lines, offset: u32) -> (u32, usize) {
    let line = lines.line(offset);
    let before = Span::new(lines.span(line).start, offset).text(text);
    (line, if before.is_ascii() { before.len() } else { before.encode_utf16().count() })
}

/// The criteria with these names, for formats that have their own fixed set.
fn named(names: &[&str]) -> glasstest_criteria::Criteria {
    names.iter().filter_map(|name| Criterion::named(name)).collect()
}

fn sum(tallies: impl Iterator<Item = Tally>) -> Tally {
    let mut sum = Tally::default();
    tallies.for_each(|tally| sum += tally);
    sum
}
