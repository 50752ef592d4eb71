//! A decision table in CSV, TSV or Markdown, with a rule in each row or in each column.

use anyhow::Result;

use super::condition::Entry;
use super::{Draft, DraftRule, Table};
use crate::datum::{Datum, truth};
use crate::decimal::Decimal;
use crate::input::Input;
use crate::sheet::{Cell, Sheet, loosely};

const ANYTHING: [&str; 6] = ["", "-", "–", "—", "*", "any"];
const TICKS: [&str; 5] = ["x", "×", "✓", "✔", "✅"];
const RULE_HEADINGS: [&str; 7] = ["", "rule", "rules", "#", "id", "condition", "conditions"];
const REMARK_HEADINGS: [&str; 7] = ["note", "notes", "remark", "remarks", "comment", "comments", "description"];
const CONDITION_SECTIONS: [&str; 5] = ["conditions", "condition", "causes", "inputs", "when"];
const ACTION_SECTIONS: [&str; 6] = ["actions", "action", "effects", "outputs", "results", "then"];
const ACTION_PREFIXES: [&str; 4] = ["then ", "then:", "action:", "expected:"];
const ACTION_HEADINGS: [&str; 4] = ["expected", "result", "action", "then"];

/// A heading, and then a cell for each rule.
type Line = Vec<Cell>;

/// `named` are the actions, if the user had to say.
pub fn read<'i>(input: &'i Input, named: &[String]) -> Result<Table<'i>> {
    let mut lines = lines(input, Sheet::read(input)?.rows, named)?;
    let has_names = RULE_HEADINGS.contains(&loosely(&lines[0][0].text).as_str());
    let names = has_names.then(|| lines.remove(0));
    let (mut conditions, mut actions, mut are_actions) = (Vec::<Line>::new(), Vec::<Line>::new(), false);
    for mut line in lines {
        if is_section(&line, &ACTION_SECTIONS) || is_section(&line, &CONDITION_SECTIONS) {
            are_actions = is_section(&line, &ACTION_SECTIONS);
            continue;
        }
        let name = action_name(&line[0].text, named);
        if name.is_none() && REMARK_HEADINGS.contains(&loosely(&line[0].text).as_str()) {
            continue;
        }
        let kind = if name.is_some() || are_actions { &mut actions } else { &mut conditions };
        line[0].text = name.unwrap_or(line[0].text.clone());
        if line[0].text.is_empty() || kind.iter().any(|it| it[0].text == line[0].text) {
            return Err(input.error(line[0].offset, "each condition and action needs a heading of its own"));
        }
        kind.push(line);
    }
    if let Some(name) = named.iter().find(|name| !actions.iter().any(|it| loosely(&it[0].text) == loosely(name))) {
        return Err(input.error(0, format!("nothing is headed `{name}`, which --actions names")));
    }
    if conditions.is_empty() || actions.is_empty() {
        return Err(input.error(0, "a decision table needs conditions and actions"));
    }

    let is_else =
        |rule: usize| names.iter().chain(&conditions).any(|line| line[rule].text.eq_ignore_ascii_case("else"));
    let is_rule = |rule: &usize| conditions.iter().chain(&actions).any(|line| !line[*rule].text.is_empty());
    let kept: Vec<usize> = (1..conditions[0].len()).filter(is_rule).collect();
    let of_rules = |line: &Line| kept.iter().map(|&it| line[it].clone()).collect::<Line>();
    let entries: Vec<Vec<Entry>> = conditions.iter().map(|line| entries(&of_rules(line))).collect();
    let outcomes: Vec<Vec<Datum>> = actions.iter().map(|line| outcomes(&of_rules(line))).collect();
    let rules = kept.iter().enumerate().map(|(index, &rule)| DraftRule {
        name: names.as_ref().map(|line| line[rule].text.clone()).unwrap_or_default(),
        offset: names.as_ref().unwrap_or(&conditions[0])[rule].offset,
        when: (!is_else(rule)).then(|| entries.iter().map(|it| it[index].clone()).collect()),
        then: outcomes.iter().map(|it| it[index].clone()).collect(),
    });
    let headings = |lines: &[Line]| lines.iter().map(|it| it[0].text.clone()).collect();
    Draft {
        conditions: headings(&conditions),
        declared: Vec::new(),
        actions: headings(&actions),
        rules: rules.collect(),
    }
    .finish(input)
}

/// The rows or the columns: whichever have actions among their headings.
fn lines(input: &Input, mut rows: Vec<Line>, named: &[String]) -> Result<Vec<Line>> {
    let is_title =
        |row: &Line| row.iter().filter(|it| !it.text.is_empty()).count() < 2 && !is_section(row, &CONDITION_SECTIONS);
    rows.drain(..rows.iter().take_while(|it| is_title(it)).count());
    // A title can leave a column that nothing else uses.
    let is_used = |column: &usize| rows.iter().any(|row| !row[*column].text.is_empty());
    let used: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).filter(is_used).collect();
    let rows: Vec<Line> = rows.iter().map(|row| used.iter().map(|&it| row[it].clone()).collect()).collect();
    let is_action = |cell: &Cell| action_name(&cell.text, named).is_some();
    if rows.iter().skip(1).any(|row| is_action(&row[0]) || is_section(row, &ACTION_SECTIONS)) {
        let is_numbered = rows[0][1..].iter().zip(1..).all(|(cell, number)| is_rule_name(&cell.text, number));
        let mut rows = rows;
        if is_numbered && !is_section(&rows[0], &CONDITION_SECTIONS) {
            rows[0][0].text.clear();
        }
        return Ok(rows);
    }
    if let Some(header) = rows.iter().position(|row| row.iter().any(is_action)) {
        return Ok((0..used.len())
            .map(|column| rows[header..].iter().map(|row| row[column].clone()).collect())
            .collect());
    }
    let message = "can't tell the actions from the conditions; start their headings with `then`, put a row `Actions` above \
                   them, or name them with --actions";
    Err(input.error(rows.first().map_or(0, |row| row[0].offset), message))
}

/// As in `R1` or `Rule 1`.
fn is_rule_name(text: &str, number: usize) -> bool {
    text.strip_suffix(&number.to_string())
        .is_some_and(|word| ["r", "rule", "case", "tc", "test"].contains(&loosely(word).as_str()))
}

fn is_section(line: &[Cell], words: &[&str]) -> bool {
    words.contains(&loosely(&line[0].text).trim_end_matches(':')) && line[1..].iter().all(|it| it.text.is_empty())
}

fn action_name(heading: &str, named: &[String]) -> Option<String> {
    let loose = loosely(heading);
    if named.iter().any(|it| loosely(it) == loose) || ACTION_HEADINGS.contains(&loose.as_str()) {
        return Some(heading.to_string());
    }
    let prefix = ACTION_PREFIXES.iter().find(|it| loose.starts_with(**it))?;
    Some(heading.get(prefix.trim_end().len()..)?.trim_start().to_string())
}

/// All truths, all numbers, or all text. Text that differs only in case or spacing is taken as it first appears.
fn typed(texts: &[&str]) -> Vec<Datum> {
    let truths: Option<Vec<Datum>> = texts.iter().map(|it| truth(it).map(Datum::Truth)).collect();
    let number = |text: &&str| Decimal::parse(text).filter(|it| it.to_string() == *text).map(Datum::Number);
    let mut spellings = std::collections::HashMap::new();
    let text = |text: &&str| Datum::text(spellings.entry(loosely(text)).or_insert(text.to_string()).as_str());
    truths.or_else(|| texts.iter().map(number).collect()).unwrap_or_else(|| texts.iter().map(text).collect())
}

fn entries(cells: &[Cell]) -> Vec<Entry> {
    fn options(cell: &Cell) -> Vec<&str> {
        let is_open = ANYTHING.iter().chain(&["else"]).any(|it| cell.text.eq_ignore_ascii_case(it));
        cell.text.split(" or ").map(str::trim).filter(|_| !is_open).collect()
    }
    let mut data = typed(&cells.iter().flat_map(options).collect::<Vec<_>>()).into_iter();
    cells
        .iter()
        .map(|it| Entry { options: data.by_ref().take(options(it).len()).collect(), offset: it.offset })
        .collect()
}

fn outcomes(cells: &[Cell]) -> Vec<Datum> {
    let is_blank = |cell: &Cell| ANYTHING[..4].contains(&cell.text.as_str());
    if cells.iter().all(|it| is_blank(it) || TICKS.contains(&it.text.to_lowercase().as_str())) {
        return cells.iter().map(|it| Datum::Truth(!is_blank(it))).collect();
    }
    let mut data =
        typed(&cells.iter().filter(|it| !is_blank(it)).map(|it| it.text.as_str()).collect::<Vec<_>>()).into_iter();
    cells.iter().map(|it| if is_blank(it) { None } else { data.next() }.unwrap_or(Datum::Absent)).collect()
}
