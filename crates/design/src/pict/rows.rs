//! Tables of rows for a PICT model: seeds, and tests that exist already.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use glasstest_arrays::{Cell, Row, Solver, UNKNOWN, Value};

use super::model::{Model, number};
use crate::input::Input;
use crate::sheet::{self, Sheet};
use crate::suite::Finding;

pub struct Reader<'m> {
    model: &'m Model,
    prefix: char,
    /// Of the rows that a test may have.
    solver: Solver,
    /// For each column, its values by name, as written and in the looser forms that a spreadsheet may leave.
    values: Vec<HashMap<Key, Value>>,
    pub findings: Vec<Finding>,
}

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Exact(String),
    Folded(String),
    Number(u64),
}

impl<'m> Reader<'m> {
    pub fn new(model: &'m Model, prefix: char, solver: Solver) -> Self {
        let mut reader = Self { model, prefix, solver, values: Vec::new(), findings: Vec::new() };
        for parameter in &model.parameters {
            let mut values = HashMap::new();
            for (value, choice) in parameter.values.iter().enumerate().rev() {
                let mark = if choice.is_valid { String::new() } else { prefix.to_string() };
                for name in &choice.names {
                    let keys = reader.keys(&sheet::unquoted(&sheet::one_line(&format!("{mark}{name}"))));
                    values.extend(keys.into_iter().map(|key| (key, value as Value)));
                }
            }
            reader.values.push(values);
        }
        reader
    }

    fn keys(&self, text: &str) -> Vec<Key> {
        let bare = text.strip_prefix(self.prefix).map_or(text, str::trim);
        let keys = [Key::Exact(text.to_string()), Key::Folded(self.model.folded(bare))];
        keys.into_iter().chain(number(bare).map(|it| Key::Number(it.to_bits()))).collect()
    }

    fn names(&self) -> Vec<String> {
        self.model.parameters.iter().map(|it| it.name.clone()).collect()
    }

    /// As in PICT, a seed may be partial, and what the model doesn't know is passed over.
    pub fn seeds(&mut self, input: &Input) -> Result<Vec<Vec<Cell>>> {
        let sheet = Sheet::read(input)?;
        if sheet.rows.is_empty() {
            self.findings.push(Finding::new("unused-row", input, 0, "there are no seed rows here"));
            return Ok(Vec::new());
        }
        let records = match sheet.records(input, &self.names()) {
            Ok(records) => records,
            Err(error) if sheet.rows[0].iter().any(|it| self.model.column(&it.text).is_some()) => return Err(error),
            Err(_) => sheet::Records { rows: Vec::new(), other_headings: sheet.rows[0].clone(), absent: Vec::new() },
        };
        for heading in records.other_headings {
            let message = format!("this column is ignored: {}", self.model.unknown(&heading.text));
            self.findings.push(Finding::new("unknown-name", input, heading.offset, message));
        }
        let (mut seeds, mut seen) = (Vec::new(), HashSet::new());
        for row in &records.rows {
            let cells = row.iter().enumerate().filter_map(|(column, cell)| Some((column, cell.as_ref()?)));
            seeds.extend(self.cells(input, cells.collect())?.filter(|it| !it.is_empty() && seen.insert(it.clone())));
        }
        let is_within =
            |seed: &Vec<Cell>, other: &Vec<Cell>| seed.len() < other.len() && seed.iter().all(|it| other.contains(it));
        let is_needed =
            |seed: &&Vec<Cell>| seed.len() == self.values.len() || !seeds.iter().any(|it| is_within(seed, it));
        Ok(seeds.iter().filter(is_needed).cloned().collect())
    }

    pub fn existing(&mut self, input: &Input) -> Result<Vec<Row>> {
        let (names, mut rows) = (self.names(), Vec::new());
        for row in Sheet::read(input)?.records(input, &names)?.complete(input, &names)? {
            if let Some(cells) = self.cells(input, row.iter().enumerate().collect())? {
                let mut row = vec![UNKNOWN; names.len()];
                cells.into_iter().for_each(|(column, value)| row[column] = value);
                rows.push(row);
            }
        }
        Ok(rows)
    }

    /// None if no test may have them.
    fn cells(&mut self, input: &Input, written: Vec<(usize, &sheet::Cell)>) -> Result<Option<Vec<Cell>>> {
        let mut cells = Vec::new();
        for &(column, cell) in &written {
            let parameter = &self.model.parameters[column];
            match self.keys(&cell.text).iter().find_map(|it| self.values[column].get(it)) {
                Some(&value) => cells.push((column, value)),
                None if cell.text.is_empty() || parameter.is_result() => {}
                None => {
                    let message = format!("`{}` is no value of `{}`, so it is ignored", cell.text, parameter.name);
                    self.findings.push(Finding::new("unknown-value", input, cell.offset, message));
                }
            }
        }
        if self.solver.complete(&cells)?.is_some() {
            return Ok(Some(cells));
        }
        let message = "this row is ignored: it breaks a constraint, or has two negative values";
        self.findings.push(Finding::new("unused-row", input, written[0].1.offset, message));
        Ok(None)
    }
}
