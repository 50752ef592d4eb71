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
const TOTALS: [&str; 4] = ["total", "totals", "grand total", "sum"];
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
    if ends_in_totals(&lines, has_names) {
        lines.iter_mut().for_each(|line| _ = line.pop());
    }
    let names_at = if has_names { Some(0) } else { lines.iter().position(|it| are_names(it)) };
    let names = names_at.map(|at| lines.remove(at));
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
    let is_rule = |&rule: &usize| {
        let is_named = names.as_ref().is_some_and(|line| !is_blank(&line[rule]));
        conditions.iter().chain(&actions).any(|line| !is_blank(&line[rule]) || is_named && !line[rule].text.is_empty())
    };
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

/// Whether what seems the last rule is a spreadsheet's totals. Where rules have no names, its label could be a value, so its
/// numbers must add up.
fn ends_in_totals(lines: &[Line], has_names: bool) -> bool {
    let number = |cell: &Cell| Decimal::parse(&cell.text);
    let is_total = |line: &&Line| {
        let [_, above @ .., last] = &line[..] else { return false };
        let sum = above.iter().filter_map(number).try_fold(Decimal::from(0), |sum, it| sum.apply('+', it));
        number(last).is_some_and(|it| has_names || above.len() > 1 && sum == Some(it))
    };
    let filled: Vec<&Line> = lines[1..].iter().filter(|line| !line.last().is_some_and(is_blank)).collect();
    lines[0][1..].last().is_some_and(|it| TOTALS.contains(&loosely(&it.text).trim_end_matches(':')))
        && !filled.is_empty()
        && filled.iter().all(is_total)
}

/// For a line that is not the first.
fn are_names(line: &[Cell]) -> bool {
    loosely(&line[0].text) == "rule" && line[1..].iter().zip(1..).all(|(cell, number)| is_rule_name(&cell.text, number))
}

fn is_blank(cell: &Cell) -> bool {
    ANYTHING[..4].contains(&cell.text.as_str())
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
    // A spreadsheet may write 10 as 1.00E+01, but 007 and 1e3 are codes.
    let number = |text: &&str| {
        Decimal::parse(text)
            .filter(|it| it.to_string() == *text || text.contains("E+") || text.contains("E-"))
            .map(Datum::Number)
    };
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
    if cells.iter().all(|it| is_blank(it) || TICKS.contains(&it.text.to_lowercase().as_str())) {
        return cells.iter().map(|it| Datum::Truth(!is_blank(it))).collect();
    }
    let mut data =
        typed(&cells.iter().filter(|it| !is_blank(it)).map(|it| it.text.as_str()).collect::<Vec<_>>()).into_iter();
    cells.iter().map(|it| if is_blank(it) { None } else { data.next() }.unwrap_or(Datum::Absent)).collect()
}
