//! Decision tables: their gaps, overlaps and contradictions, their shorter form, and a test for each rule.

mod condition;
mod cube;
pub mod from_sheet;
pub mod from_toml;

use anyhow::Result;
use glasstest_arrays::{Formula, Row, Solver, Space, UNKNOWN, Value};

use crate::constraints::{self, Blame, Constraint};
use crate::datum::Datum;
use crate::input::Input;
use crate::options::Show;
use crate::sheet::Sheet;
use crate::suite::{Finding, Measure, Suite, Test, listed};
use crate::{Design, Options};
pub use condition::Condition;
use condition::Entry;
pub use cube::Cube;

const MOST_RULES: usize = 5000;
/// Of gaps, and of overlaps.
const MOST_FINDINGS: usize = 200;

pub struct Table<'i> {
    pub input: &'i Input,
    pub conditions: Vec<Condition>,
    pub actions: Vec<String>,
    pub rules: Vec<Rule>,
    pub constraints: Vec<Constraint>,
    pub findings: Vec<Finding>,
}

#[derive(Clone)]
pub struct Rule {
    pub name: String,
    pub offset: usize,
    /// None for the rule that applies where no other does.
    pub when: Option<Cube>,
    pub then: Vec<Datum>,
}

/// A table as it was written.
struct Draft {
    conditions: Vec<String>,
    /// The values of the first conditions.
    declared: Vec<Vec<Datum>>,
    actions: Vec<String>,
    rules: Vec<DraftRule>,
}

/// Its lists may stop short.
struct DraftRule {
    name: String,
    offset: usize,
    when: Option<Vec<Entry>>,
    then: Vec<Datum>,
}

impl Draft {
    fn finish(self, input: &Input) -> Result<Table<'_>> {
        if let Some(rule) = self.rules.get(MOST_RULES) {
            return Err(input.error(rule.offset, format!("a table can have {MOST_RULES} rules; split this one")));
        }
        if let Some(rule) = self.rules.iter().filter(|it| it.when.is_none()).nth(1) {
            return Err(input.error(rule.offset, "only one rule can be for all other cases; give this one conditions"));
        }
        if self.conditions.is_empty() || self.rules.is_empty() {
            return Err(input.error(0, "a decision table needs a rule with a condition"));
        }
        let mut findings = Vec::new();
        let (mut conditions, mut cubes) = (Vec::new(), vec![Cube(Vec::new()); self.rules.len()]);
        for (column, name) in self.conditions.into_iter().enumerate() {
            let entry =
                |rule: &DraftRule| rule.when.as_ref().and_then(|it| it.get(column)).cloned().unwrap_or_default();
            let entries: Vec<Entry> = self.rules.iter().map(entry).collect();
            let (condition, taken) = Condition::read(input, name, self.declared.get(column).cloned(), &entries)?;
            if let Some(entry) = condition.false_range(&entries).filter(|_| column >= self.declared.len()) {
                let message = format!(
                    "the cells of `{}` are taken as names, not ranges; write each like `< 1234.5`, with no unit or other mark",
                    condition.name
                );
                findings.push(Finding::new("unknown-value", input, entry.offset, message));
            }
            cubes.iter_mut().zip(taken).for_each(|(cube, taken)| cube.0.push(taken));
            conditions.push(condition);
        }
        let rules = self.rules.into_iter().zip(cubes).zip(1..).map(|((mut rule, cube), number)| {
            rule.then.resize(self.actions.len(), Datum::Absent);
            let name = if rule.name.is_empty() { format!("R{number}") } else { rule.name };
            Rule { name, offset: rule.offset, when: rule.when.map(|_| cube), then: rule.then }
        });
        let rules = rules.collect();
        Ok(Table { input, conditions, actions: self.actions, rules, constraints: Vec::new(), findings })
    }
}

impl Table<'_> {
    pub fn design(mut self, options: &Options) -> Result<Design> {
        options.allow(&["--collapse", "--actions", "--show table"], "a decision table")?;
        self.drop_impossible_rules()?;
        let findings = [self.overlaps()?, self.gaps()?];
        self.findings.extend(findings.into_iter().flatten());
        if options.collapse {
            self.collapse();
        }
        let (total, mut missing) = (self.rules.len(), Vec::new());
        let mut wanted: Vec<usize> = (0..total).collect();
        if let Some(path) = &options.measure {
            let rows = self.existing(&Input::read(path)?)?;
            let is_other = |row: &Row| !row.contains(&UNKNOWN) && !self.cubes().any(|it| it.contains(row));
            let meets =
                |rule: &Rule, row: &Row| rule.when.as_ref().map_or_else(|| is_other(row), |it| it.contains(row));
            wanted.retain(|&it| !rows.iter().any(|row| meets(&self.rules[it], row)));
            missing = wanted
                .iter()
                .map(|&it| &self.rules[it])
                .map(|it| format!("{}: {}", it.name, self.situation(it.when.as_ref())))
                .collect();
        }
        let suite = self.suite(&wanted, options)?;
        let measures = vec![Measure { kind: "rules", total, missing }];
        Ok(Design { suite, measures, findings: self.findings, ..Default::default() })
    }

    pub fn space(&self) -> Space {
        constraints::space(self.conditions.iter().map(|it| it.samples.len()).collect(), &self.constraints)
    }

    fn cubes(&self) -> impl Iterator<Item = &Cube> {
        self.rules.iter().flat_map(|it| &it.when)
    }

    fn formula(&self, rule: &Rule) -> Formula {
        rule.when.as_ref().map_or_else(|| !Formula::Any(self.cubes().map(Cube::formula).collect()), Cube::formula)
    }

    /// In words.
    fn situation(&self, cube: Option<&Cube>) -> String {
        let Some(cube) = cube else { return "no other rule applies".into() };
        let narrow = self.conditions.iter().zip(&cube.0).filter(|it| it.1.contains(&false));
        let said =
            listed(narrow.map(|(condition, taken)| format!("{} is {}", condition.name, condition.describe(taken))));
        if said.is_empty() { "anything is so".into() } else { said }
    }

    fn drop_impossible_rules(&mut self) -> Result<()> {
        let given = Space { constraints: Vec::new(), ..self.space() };
        let (mut blame, mut kept) = (Blame::new(self.input, &given, &self.constraints), Vec::new());
        blame.check(&Formula::All(Vec::new()))?;
        for rule in &self.rules {
            match blame.against(&self.formula(rule))? {
                Some(why) => {
                    let why = if rule.when.is_some() { why } else { "the other rules".into() };
                    let message = format!("{} can never apply, because of {why}", rule.name);
                    self.findings.push(Finding::new("impossible", self.input, rule.offset, message));
                }
                None => kept.push(rule.clone()),
            }
        }
        self.rules = kept;
        Ok(())
    }

    /// Contradictions come first.
    fn overlaps(&self) -> Result<Vec<Finding>> {
        let (mut solver, mut contradictions, mut overlaps) = (Solver::new(&self.space()), Vec::new(), Vec::new());
        for (index, later) in self.rules.iter().enumerate() {
            for earlier in &self.rules[..index] {
                let (found, kind, verb) = match earlier.then == later.then {
                    true => (&mut overlaps, "overlap", "overlaps"),
                    false => (&mut contradictions, "contradiction", "contradicts"),
                };
                let cubes = earlier
                    .when
                    .as_ref()
                    .zip(later.when.as_ref())
                    .filter(|it| found.len() < MOST_FINDINGS && it.0.meets(it.1));
                let Some(both) = cubes.map(|it| it.0.combined(it.1, |a, b| a && b)) else { continue };
                let fact = solver.fact(&both.formula());
                if solver.satisfy(&[fact])?.is_some() {
                    let message =
                        format!("{} {verb} {} when {}", later.name, earlier.name, self.situation(Some(&both)));
                    found.push(Finding::new(kind, self.input, later.offset, message));
                }
            }
        }
        contradictions.extend(overlaps);
        Ok(contradictions)
    }

    fn gaps(&self) -> Result<Vec<Finding>> {
        let (space, mut gaps) = (self.space(), Vec::new());
        let (mut solver, cubes) = (Solver::new(&space), self.cubes().collect::<Vec<_>>());
        cubes.iter().for_each(|it| solver.require(&!it.formula()));
        while self.rules.iter().all(|it| it.when.is_some())
            && gaps.len() < MOST_FINDINGS
            && let Some(row) = solver.nearest(&[], &[], &vec![0; space.sizes.len()])?
        {
            let gap = Cube::fixing(&space.sizes, |column| Some(row[column])).grown(&cubes);
            solver.require(&!gap.formula());
            gaps.push(Finding::new(
                "gap",
                self.input,
                0,
                format!("no rule applies when {}", self.situation(Some(&gap))),
            ));
        }
        Ok(gaps)
    }

    /// Merges rules with the same actions, as long as any two can be merged.
    fn collapse(&mut self) {
        let mut merged: Vec<Rule> = Vec::new();
        for mut rule in std::mem::take(&mut self.rules) {
            let union =
                |a: &Rule, b: &Rule| if a.then == b.then { a.when.as_ref()?.union(b.when.as_ref()?) } else { None };
            while let Some((index, cube)) =
                merged.iter().enumerate().rev().find_map(|(index, it)| Some((index, union(it, &rule)?)))
            {
                let other = merged.remove(index);
                let [first, second] = std::cmp::min_by_key([&other, &rule], [&rule, &other], |it| it[0].offset);
                rule = Rule { name: format!("{}+{}", first.name, second.name), when: Some(cube), ..first.clone() };
            }
            merged.push(rule);
        }
        merged.sort_by_key(|it| it.offset);
        self.rules = merged;
    }

    /// The rows of a table of tests. A cell that is empty, or is none of the cases, is unknown.
    pub fn existing(&mut self, table: &Input) -> Result<Vec<Row>> {
        let names: Vec<String> = self.conditions.iter().map(|it| it.name.clone()).collect();
        let (mut solver, mut rows) = (Solver::new(&self.space()), Vec::new());
        for cells in Sheet::read(table)?.records(table, &names)?.complete(table, &names)? {
            let mut row = Row::new();
            for (condition, cell) in self.conditions.iter().zip(&cells) {
                let case = condition.case_of(&cell.text);
                if case.is_none() && !["", "-"].contains(&cell.text.as_str()) {
                    let message = format!("`{}` is no value of `{}`, so it is ignored", cell.text, condition.name);
                    self.findings.push(Finding::new("unknown-value", table, cell.offset, message));
                }
                row.push(case.map_or(UNKNOWN, |it| it as Value));
            }
            match solver.complete(&row.iter().copied().enumerate().filter(|it| it.1 != UNKNOWN).collect::<Vec<_>>())? {
                Some(_) => rows.push(row),
                None => self.findings.push(Finding::new(
                    "unused-row",
                    table,
                    cells[0].offset,
                    "this row is ignored: it breaks a constraint",
                )),
            }
        }
        Ok(rows)
    }

    /// The rules at these positions, or a test for each.
    pub fn suite(&self, rules: &[usize], options: &Options) -> Result<Suite> {
        let (rules, names) =
            (rules.iter().map(|&it| &self.rules[it]), self.conditions.iter().map(|it| it.name.clone()));
        if options.show != Some(Show::Table) {
            let mut solver = Solver::new(&self.space());
            let tests = rules.map(|rule| self.test(rule, &mut solver)).collect::<Result<_>>()?;
            return Ok(Suite { parameters: names.collect(), results: self.actions.clone(), tests, pict_prefix: None });
        }
        let row = |rule: &Rule| {
            let cell = |(column, it): (usize, &Condition)| {
                rule.when.as_ref().map_or("else".into(), |cube| it.describe(&cube.0[column]))
            };
            let cells = std::iter::once(rule.name.clone()).chain(self.conditions.iter().enumerate().map(cell));
            Test { arguments: cells.map(Datum::Text).collect(), expected: rule.then.clone(), ..Default::default() }
        };
        let (parameters, results) =
            (std::iter::once("rule".into()).chain(names), self.actions.iter().map(|it| format!("then {it}")));
        Ok(Suite {
            parameters: parameters.collect(),
            results: results.collect(),
            tests: rules.map(row).collect(),
            pict_prefix: None,
        })
    }

    /// If it can, it avoids every other rule, or else those that contradict this one.
    fn test(&self, rule: &Rule, solver: &mut Solver) -> Result<Test> {
        let is_rival = |it: &&Rule| {
            !std::ptr::eq(*it, rule) && it.when.as_ref().zip(rule.when.as_ref()).is_some_and(|it| it.0.meets(it.1))
        };
        let rivals: Vec<&Rule> = self.rules.iter().filter(is_rival).collect();
        let none_of =
            |rules: &mut dyn Iterator<Item = &&Rule>| !Formula::Any(rules.map(|it| self.formula(it)).collect());
        let formulas = [
            self.formula(rule),
            none_of(&mut rivals.iter().filter(|it| it.then != rule.then)),
            none_of(&mut rivals.iter()),
        ];
        let (facts, wish) = (formulas.map(|it| solver.fact(&it)), vec![0; self.conditions.len()]);
        let row = (1..=facts.len()).rev().find_map(|count| solver.nearest(&[], &facts[..count], &wish).transpose());
        let row = row.expect("impossible rules were dropped")?;
        let arguments = self.conditions.iter().zip(row).map(|(it, case)| it.samples[case as usize].clone()).collect();
        Ok(Test { arguments, expected: rule.then.clone(), invalid: None, covers: rule.name.clone() })
    }
}
