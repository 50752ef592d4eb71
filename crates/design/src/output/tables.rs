//! Tables of text. The first row is the header.

use std::io::Write;

use anyhow::Result;
use glasstest_report::not_a_formula;

use crate::decimal::Decimal;
use crate::sheet::one_line;

pub fn tsv(table: &[Vec<String>], out: &mut dyn Write) -> Result<()> {
    for row in table {
        writeln!(out, "{}", row.iter().map(|it| one_line(it)).collect::<Vec<_>>().join("\t"))?;
    }
    Ok(())
}

pub fn csv(table: &[Vec<String>], out: &mut dyn Write) -> Result<()> {
    let is_number = |cell: &str| Decimal::parse(cell).is_some() && !cell.starts_with('+');
    let cell = |cell: &String| if is_number(cell) { cell.clone() } else { not_a_formula(&one_line(cell)) };
    let mut writer = csv::Writer::from_writer(Vec::new());
    table.iter().try_for_each(|row| writer.write_record(row.iter().map(cell)))?;
    Ok(out.write_all(&writer.into_inner()?)?)
}

pub fn markdown(table: &[Vec<String>], out: &mut dyn Write) -> Result<()> {
    let cell = |cell: &String| {
        let escaped = |it: char| r"\`*_[]<>|~&$".contains(it).then_some('\\').into_iter().chain([it]);
        one_line(cell).chars().flat_map(escaped).collect::<String>()
    };
    for (index, row) in table.iter().enumerate() {
        writeln!(out, "| {} |", row.iter().map(cell).collect::<Vec<_>>().join(" | "))?;
        if index == 0 {
            writeln!(out, "|{}", "---|".repeat(row.len()))?;
        }
    }
    Ok(())
}
