//! Tables as people and spreadsheets save them: CSV, TSV or Markdown, perhaps with a title, empty rows and margins.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;

use crate::datum::EMPTY_TEXT;
use crate::input::Input;

#[derive(Clone, Debug)]
pub struct Cell {
    /// Without quotes, or space at either end.
    pub text: String,
    /// With any quotes that are left when the file's own are taken away.
    pub verbatim: String,
    pub offset: usize,
}

/// Rows of equal length. Each row and column has something in it.
pub struct Sheet {
    pub rows: Vec<Vec<Cell>>,
}

/// The part of a sheet under the headings that were asked for.
pub struct Records {
    /// For each name, its cell, if the sheet has that column.
    pub rows: Vec<Vec<Option<Cell>>>,
    pub other_headings: Vec<Cell>,
    /// The positions of the names that head no column.
    pub absent: Vec<usize>,
}

impl Sheet {
    pub fn read(input: &Input) -> Result<Self> {
        let mut rows = if input.has_extension(&["md", "markdown"]) { markdown(input)? } else { delimited(input)? };
        rows.retain(|row| row.iter().any(|it| !it.text.is_empty()));
        let width = rows.iter().map(Vec::len).max().unwrap_or(0);
        let is_used = |column: usize| rows.iter().any(|row| row.get(column).is_some_and(|it| !it.text.is_empty()));
        let used: Vec<usize> = (0..width).filter(|&it| is_used(it)).collect();
        let padded = |row: &Vec<Cell>| {
            let blank = Cell { text: String::new(), verbatim: String::new(), offset: row[0].offset };
            used.iter().map(|&column| row.get(column).unwrap_or(&blank).clone()).collect()
        };
        Ok(Self { rows: rows.iter().map(padded).collect() })
    }

    /// The header is the first row with the most of the names. One in another case matches if none is exact.
    pub fn records(&self, input: &Input, names: &[String]) -> Result<Records> {
        let loose: Vec<String> = names.iter().map(|it| loosely(&one_line(it))).collect();
        let name_of = |cell: &Cell| {
            let heading = loosely(&cell.text);
            names.iter().position(|it| *it == cell.text).or_else(|| loose.iter().position(|it| *it == heading))
        };
        let named = |row: &Vec<Cell>| row.iter().filter(|it| !it.text.is_empty()).filter_map(name_of).count();
        let headers = self.rows.iter().take(MOST_TITLE_ROWS).map(named).enumerate().rev();
        let Some((header, 1..)) = headers.max_by_key(|it| it.1) else {
            let offset = self.rows.first().map_or(0, |it| it[0].offset);
            return Err(input.error(offset, format!("no row here names the columns; expected {}", names.join(", "))));
        };
        let (mut columns, mut other_headings) = (vec![None; names.len()], Vec::new());
        for (column, cell) in self.rows[header].iter().enumerate() {
            match name_of(cell) {
                Some(name) if columns[name].replace(column).is_some() => {
                    return Err(input.error(cell.offset, format!("two columns are headed `{}`; keep one", cell.text)));
                }
                Some(_) => {}
                None => other_headings.push(cell.clone()),
            }
        }
        let repeats_header = |row: &[Cell]| row.iter().zip(&self.rows[header]).all(|(a, b)| a.text == b.text);
        let rows = self.rows[header + 1..].iter().filter(|row| names.len() == 1 || !repeats_header(row));
        let rows = rows.map(|row| columns.iter().map(|it| it.map(|column| row[column].clone())).collect()).collect();
        Ok(Records { rows, other_headings, absent: (0..names.len()).filter(|&it| columns[it].is_none()).collect() })
    }
}

/// The rows of a table of values, each with its place. With no `names`, the first row is the header.
pub fn read_table(path: &Path, names: Option<&[String]>) -> Result<Vec<(String, Vec<String>)>> {
    let input = Input::read(path)?;
    let sheet = Sheet::read(&input)?;
    let rows = match names {
        Some(names) => sheet.records(&input, names)?.complete(&input, names)?,
        None => sheet.rows.into_iter().skip(1).collect(),
    };
    let text = |cell: Cell| if cell.text == EMPTY_TEXT { String::new() } else { cell.text };
    Ok(rows.into_iter().map(|row| (input.place(row[0].offset), row.into_iter().map(text).collect())).collect())
}

/// Every row, headings included, with its place. Quotes in cells are kept, for those to whom they mean something.
pub fn read_verbatim(path: &Path) -> Result<Vec<(String, Vec<String>)>> {
    let input = Input::read(path)?;
    let row = |row: Vec<Cell>| (input.place(row[0].offset), row.into_iter().map(|it| it.verbatim).collect());
    Ok(Sheet::read(&input)?.rows.into_iter().map(row).collect())
}

impl Records {
    /// Refuses a table of tests that lacks a column.
    pub fn complete(self, input: &Input, names: &[String]) -> Result<Vec<Vec<Cell>>> {
        if let Some(name) = self.absent.first().map(|&it| &names[it]) {
            let nearest = glasstest_report::nearest(name, self.other_headings.iter().map(|it| it.text.clone()));
            let offset = self.other_headings.first().map_or(0, |it| it.offset);
            return Err(input.error(offset, format!("the table needs a column headed `{name}`{nearest}")));
        }
        Ok(self.rows.into_iter().map(|row| row.into_iter().flatten().collect()).collect())
    }
}

const MOST_TITLE_ROWS: usize = 50;
const MOST_CELLS: usize = 10_000_000;

/// With nothing that would end a cell or a row.
pub fn one_line(cell: &str) -> String {
    glasstest_report::printable(&cell.replace('\t', "\\t").replace('\n', "\\n").replace('\r', "\\r"))
}

/// Without regard to case, or to the kind and amount of space.
pub fn loosely(text: &str) -> String {
    text.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A cell's text, without the quotes that a spreadsheet puts round it, or the apostrophe that stops it being a formula.
pub fn unquoted(text: &str) -> String {
    let text = text.trim();
    let inner = text.strip_prefix('"').and_then(|it| it.strip_suffix('"')).filter(|_| text != EMPTY_TEXT);
    let text = inner.map_or(text.to_string(), |it| it.trim().replace("\"\"", "\""));
    text.strip_prefix('\'').filter(|it| it.starts_with(['=', '+', '-', '@'])).map_or(text.clone(), str::to_string)
}

/// The separator is the one that gives the most rows of one length.
fn delimited(input: &Input) -> Result<Vec<Vec<Cell>>> {
    let regularity = |separator: &u8| {
        let mut lengths = BTreeMap::new();
        for record in reader(&input.text, *separator).records().flatten().take(2 * MOST_TITLE_ROWS) {
            *lengths.entry(record.len()).or_insert(0) += 1;
        }
        let most = lengths.into_iter().filter(|it| it.0 > 1).map(|it| it.1).max();
        // PICT's rows may be ragged, and its values may be full of commas.
        (*separator == b'\t' && most.is_some() && !input.has_extension(&["csv"]), most)
    };
    let separator =
        [b'|', b',', b';', b'\t'].into_iter().filter(|it| regularity(it).1.is_some()).max_by_key(regularity);
    let separator = separator.unwrap_or(b',');
    let (mut rows, mut width) = (Vec::new(), 0);
    for record in reader(&input.text, separator).records() {
        let record = record?;
        let start = record.position().map_or(0, |it| it.byte() as usize);
        let mut offset = input.offset(input.text[start..].trim_start_matches(['\r', '\n']));
        let cell = |field: &str| {
            let quotes = if input.text.as_bytes().get(offset) == Some(&b'"') && separator != b'\t' { 2 } else { 0 };
            // Between tabs, the reader leaves the quotes that a spreadsheet adds round a cell that has its own.
            let is_still_quoted =
                separator == b'\t' && field.starts_with('"') && serde_json::from_str::<String>(field).is_err();
            let verbatim = if is_still_quoted { unquoted(field) } else { field.into() };
            let cell = Cell { text: unquoted(field), verbatim, offset: offset.min(input.text.len()) };
            offset += field.len() + quotes + 1;
            cell
        };
        let row: Vec<Cell> = record.iter().map(cell).collect();
        width = width.max(row.len());
        if width * rows.len() > MOST_CELLS {
            return Err(input.error(start, format!("a table can have {MOST_CELLS} cells, and this one has more")));
        }
        rows.extend((!["sep=", "```"].iter().any(|it| row[0].text.starts_with(it))).then_some(row));
    }
    Ok(rows)
}

/// PICT gives quotes no meaning in tab-separated files, so one may be unmatched there.
fn reader(text: &str, separator: u8) -> csv::Reader<&[u8]> {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(separator).quoting(separator != b'\t');
    builder.from_reader(text.as_bytes())
}

/// The first table: the line above a rule such as `|---|---|`, and those under it.
fn markdown(input: &Input) -> Result<Vec<Vec<Cell>>> {
    let lines: Vec<&str> = input.lines().map(str::trim).collect();
    let is_rule =
        |line: &&str| line.contains('|') && line.contains('-') && line.chars().all(|it| "|-: \t".contains(it));
    let Some(rule @ 1..) = lines.iter().position(is_rule) else {
        return Err(input.error(0, "there is no table here; one needs a header, and under it a line such as |---|---|"));
    };
    let body = lines[rule + 1..].iter().take_while(|it| it.contains('|'));
    Ok(std::iter::once(&lines[rule - 1]).chain(body).map(|line| markdown_row(input, line)).collect())
}

fn markdown_row(input: &Input, line: &str) -> Vec<Cell> {
    let mut is_escaped = false;
    let ends_cell = |it: char| {
        let was_escaped = is_escaped;
        is_escaped = it == '\\' && !was_escaped;
        it == '|' && !was_escaped
    };
    let cell = |written: &str| {
        let mut plain = written.trim();
        for mark in ["**", "__", "*", "_", "`"] {
            let inner = plain.strip_prefix(mark).and_then(|it| it.strip_suffix(mark));
            plain = inner.filter(|it| !it.is_empty()).unwrap_or(plain);
        }
        let (mut text, mut characters) = (String::new(), plain.chars().peekable());
        while let Some(character) = characters.next() {
            text.push(characters.next_if(|it| character == '\\' && it.is_ascii_punctuation()).unwrap_or(character));
        }
        let text = text.replace("&lt;", "<").replace("&gt;", ">");
        Cell { verbatim: text.clone(), text, offset: input.offset(written.trim_start()) }
    };
    line.strip_prefix('|').unwrap_or(line).split(ends_cell).map(cell).collect()
}
