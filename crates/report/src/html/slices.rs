//! The slices of each file's lines, within that file.

use anyhow::Result;
use glasstest_model::{Language, Source};
use glasstest_slice::{EveryLine, File};
use rayon::prelude::*;

use super::site::Site;
use crate::Report;

/// Slices take longer than all the rest of the report, so one with more source than this has them only if asked.
const MOST_BYTES: usize = 1 << 20;
/// Reading C again takes a compiler and libclang.
const COST_OF_C: usize = 30;

pub struct Slicing<'s> {
    pub languages: &'s [&'static dyn Language],
    pub whatever_the_size: bool,
}

/// Writes a chunk for each file that can have one, and one that lists them.
pub fn write(report: &Report, slicing: &Slicing, site: &Site) -> Result<()> {
    let sources: Vec<&Source> = report.files.iter().map(|it| &it.stored.checklist.source).collect();
    let cost = |it: &crate::FileReport| {
        it.stored.checklist.source.text.len() * if it.stored.checklist.language == "c" { COST_OF_C } else { 1 }
    };
    let is_wanted = slicing.whatever_the_size || report.files.iter().map(cost).sum::<usize>() <= MOST_BYTES;
    let slices_of = |source: &Source| {
        let language = slicing.languages.iter().find(|it| it.role(&source.path).is_some())?;
        EveryLine::of(&File { module: language.lower(source).ok()?, source: source.clone() }, language.conventions())
    };
    let write_file = |(index, source): (usize, &&Source)| {
        let EveryLine { lines, slices } = slices_of(source)?;
        // Four lines to a hexadecimal digit, the first in its lowest bit.
        let digits = |line: usize| {
            let mut digits = vec![0; lines.len().div_ceil(4)];
            slices[line].ones().for_each(|it| digits[it / 4] |= 1 << (it % 4));
            digits.into_iter().filter_map(|it| char::from_digit(it, 16)).collect::<String>()
        };
        Some(
            site.add(&format!("slices-{index}"), &(&lines, (0..lines.len()).map(digits).collect::<Vec<_>>()))
                .map(|()| index),
        )
    };
    let sliced =
        sources.par_iter().enumerate().filter(|_| is_wanted).filter_map(write_file).collect::<Result<Vec<_>>>()?;
    site.add("slices", &sliced)
}
