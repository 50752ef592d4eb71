//! A table as a picture, and the parts that the other pictures share.

use std::fmt::Write;

use anyhow::{Result, ensure};
use glasstest_report::picture::{self, PADDING, Picture, ROW_HEIGHT, Row};

use crate::sheet::one_line;

const MOST_CELLS: usize = 100_000;

pub fn words(text: &str) -> Row {
    Row { text: one_line(text), is_note: false }
}

pub fn note(text: &str) -> Row {
    Row { is_note: true, ..words(text) }
}

pub fn boxed(out: &mut String, rows: &[Row], left: f64, top: f64) -> Result<()> {
    let (width, height) = picture::size(rows);
    let (width, height) = (width + 2.0 * PADDING, height + PADDING);
    write!(out, r#"<rect class="shape" x="{left:.1}" y="{top:.1}" width="{width:.1}" height="{height}" rx="4"/>"#)?;
    Ok(picture::text(out, rows, left + PADDING, top + PADDING / 2.0)?)
}

/// The first row is the header.
pub fn table(table: &[Vec<String>]) -> Result<Picture> {
    ensure!(table.len() * table[0].len() <= MOST_CELLS, "a picture holds {MOST_CELLS} cells; try another --format");
    let width = |column: usize| {
        table.iter().map(|row| picture::size(&[words(&row[column])]).0).fold(0.0, f64::max) + 2.0 * PADDING
    };
    let widths: Vec<f64> = (0..table[0].len()).map(width).collect();
    let (width, height) = (widths.iter().sum::<f64>(), ROW_HEIGHT + PADDING / 2.0);
    let mut out = format!(r#"<rect class="shape" width="{width:.1}" height="{height}"/>"#);
    for (index, row) in table.iter().enumerate() {
        let (mut left, top) = (PADDING, index as f64 * height);
        for (cell, width) in row.iter().zip(&widths) {
            picture::text(&mut out, &[words(cell)], left, top + PADDING / 4.0)?;
            left += width;
        }
        writeln!(out, r#"<path class="line" d="M0 {}h{width:.1}"/>"#, top + height)?;
    }
    Ok(Picture { width, height: table.len() as f64 * height, elements: out })
}
