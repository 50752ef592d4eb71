//! Equivalence classes and boundary values.

mod axis;
mod parameter;

use std::collections::HashSet;

use anyhow::Result;
use glasstest_arrays::{Cell, Formula, Row, UNKNOWN, Value, subsets};

use crate::combine::Plan;
use crate::constraints::{self, Constraint};
use crate::datum::Datum;
use crate::document::{EXPECTED, Fields, Item};
use crate::expression::{Domains, Expression, Scope};
use crate::input::Input;
use crate::options::{Cover, Strength};
use crate::sheet::{self, Sheet};
use crate::suite::{Finding, Measure, Suite, Test};
use crate::{Design, Options};
use parameter::{Class, Parameter};

struct Model<'m> {
    input: &'m Input,
    parameters: Vec<Parameter>,
    constraints: Vec<Expression>,
    findings: Vec<Finding>,
}

pub fn design(root: &Item, options: &Options) -> Result<Design> {
    let allowed = ["--strength", "--orthogonal", "--cover classes", "--cover boundaries", "--cover neighbours"];
    options.allow(&allowed, "a model of parameters")?;
    let fields = root.fields(&["parameters", "constraints", "strength", "otherwise"])?;
    let mut model = Model::read(&fields, options.cover.unwrap_or(Cover::Boundaries))?;
    let count = model.parameters.len();
    let is_strength = |it: &usize| (1..=count).contains(it);
    let own_strength = fields.read("strength", |item| {
        let strength = item.number()?.to_string().parse().ok().filter(is_strength);
        strength.ok_or_else(|| item.error(format!("`strength` must be from 1 to {count}, the number of parameters")))
    })?;
    let usual = own_strength.unwrap_or(if options.orthogonal { 2 } else { 1 });
    let strength = Strength::resolve(options.strength, usual, count, "parameters")?;
    let mut plan = model.plan(strength)?;

    let mut classes_met = HashSet::new();
    if let Some(path) = &options.measure {
        plan.existing = Some(model.existing(&Input::read(path)?, &mut classes_met)?);
    }
    let combined = plan.solve(options)?;
    let existing = plan.existing.as_deref().unwrap_or_default();
    let mut measures = model.measures(existing, &combined.rows, &classes_met, plan.existing.is_some());
    if strength > 1 {
        let name = |cells: &Vec<Cell>| cells.iter().map(|&it| model.value_name(it)).collect::<Vec<_>>().join(", ");
        let missing = combined.missing.iter().map(name).collect();
        measures.push(Measure { kind: "combinations", total: combined.total, missing });
    }
    let suite = model.suite(&plan, &combined.rows)?;
    Ok(Design { suite, measures, findings: model.findings, ..Default::default() })
}

fn cells(rows: &[Row]) -> impl Iterator<Item = Cell> {
    rows.iter().flat_map(|row| row.iter().copied().enumerate()).filter(|it| it.1 != UNKNOWN)
}

impl<'m> Model<'m> {
    fn read(fields: &Fields<'m>, cover: Cover) -> Result<Self> {
        let invalid = || vec![(EXPECTED.to_string(), Datum::text("invalid"))];
        let otherwise = fields.read("otherwise", Item::results)?.unwrap_or_else(invalid);
        let items = fields.entries("parameters")?;
        let parameters: Vec<Parameter> =
            items.iter().map(|it| Parameter::read(it, &otherwise, cover)).collect::<Result<_>>()?;
        if parameters.is_empty() {
            return Err(fields.need("parameters")?.error("add a parameter, such as `size = { min = 1, max = 9 }`"));
        }
        let is_hollow = |it: &&Parameter| !it.samples.iter().any(|sample| it.classes[sample.class].is_valid);
        if let Some(Parameter { name, offset, .. }) = parameters.iter().find(is_hollow) {
            return Err(fields
                .whole
                .input
                .error(*offset, format!("every valid boundary of `{name}` is listed as invalid; narrow its range")));
        }
        let mut scope = Scope::of(items.iter().map(|it| it.name));
        let constraints =
            fields.list("constraints").iter().map(|it| scope.expression(it.snippet()?)).collect::<Result<_>>()?;
        Ok(Self { input: fields.whole.input, parameters, constraints, findings: Vec::new() })
    }

    fn class(&self, (column, value): Cell) -> &Class {
        let parameter = &self.parameters[column];
        &parameter.classes[parameter.samples[value as usize].class]
    }

    fn datum(&self, (column, value): Cell) -> &Datum {
        &self.parameters[column].samples[value as usize].datum
    }

    fn value_name(&self, cell: Cell) -> String {
        let (parameter, datum) = (&self.parameters[cell.0], self.datum(cell));
        match (parameter.samples[cell.1 as usize].edge, datum) {
            (None, _) => format!("{}: {}", parameter.name, self.class(cell).name),
            (_, Datum::Text(text)) if parameter.axis == Some(axis::Axis::Length) => {
                format!("{}: length {}", parameter.name, text.len())
            }
            _ => format!("{} = {datum}", parameter.name),
        }
    }

    fn plan(&mut self, strength: usize) -> Result<Plan> {
        let each = |it: &Parameter| it.samples.iter().map(|sample| it.classes[sample.class].is_valid).collect();
        let validity: Vec<Vec<bool>> = self.parameters.iter().map(each).collect();
        let values = self.parameters.iter().map(|it| it.samples.iter().map(|it| it.datum.clone()).collect()).collect();
        let is_odd = |column: usize, value: usize| {
            !validity[column][value] || *self.datum((column, value as Value)) == Datum::Absent
        };
        let mut domains = Domains { input: self.input, values, is_odd: &is_odd, findings: Vec::new() };
        let constraints =
            self.constraints.iter().map(|it| Ok(Constraint { formula: domains.formula(it)?, offset: it.offset }));
        let constraints: Vec<Constraint> = constraints.collect::<Result<_>>()?;
        let mut findings = domains.findings;

        let space = constraints::space(validity.iter().map(Vec::len).collect(), &constraints);
        let sets = subsets(&(0..validity.len()).collect::<Vec<_>>(), strength)?;
        let mut plan = Plan { space, validity, sets, ..Default::default() };
        for (cell, why) in plan.impossible_values(self.input, &constraints)? {
            if self.class(cell).is_valid {
                let message = format!("no test can have {}, because of {why}", self.value_name(cell));
                findings.push(Finding::new("impossible", self.input, self.class(cell).offset, message));
                continue;
            }
            // An invalid value is tested even if it must break the constraints on it.
            for formula in plan.space.constraints.iter_mut().filter(|it| it.columns().contains(&cell.0)) {
                *formula = Formula::Any(vec![Formula::is(cell.0, cell.1), formula.clone()]);
            }
        }
        self.findings.extend(findings);
        Ok(plan)
    }

    /// The rows of a table of tests. One with an invalid value counts for nothing else.
    fn existing(&mut self, table: &Input, classes_met: &mut HashSet<(usize, usize)>) -> Result<Vec<Row>> {
        let (names, mut rows): (Vec<String>, _) =
            (self.parameters.iter().map(|it| it.name.clone()).collect(), Vec::new());
        for cells in Sheet::read(table)?.records(table, &names)?.complete(table, &names)? {
            let written = |(it, cell): (&Parameter, &sheet::Cell)| {
                it.written(&cell.text)
                    .map_err(|remedy| table.error(cell.offset, format!("`{}` is unclear; {remedy}", cell.text)))
            };
            let data: Vec<Datum> = self.parameters.iter().zip(&cells).map(written).collect::<Result<_>>()?;
            let classes: Vec<Option<usize>> = self.parameters.iter().zip(&data).map(|it| it.0.class_of(it.1)).collect();
            let is_invalid =
                |column: &usize| classes[*column].is_none_or(|it| !self.parameters[*column].classes[it].is_valid);
            let invalid: Vec<usize> = (0..names.len()).filter(is_invalid).collect();
            let broken = self.constraints.iter().find(|it| !it.holds(self.input, &data).unwrap_or(true));
            let problem = match (&invalid[..], broken) {
                (&[a, b, ..], _) => {
                    Some((a, format!("`{}` and `{}` are both invalid, and one may hide the other", names[a], names[b])))
                }
                (&[only], _) if classes[only].is_none() => {
                    Some((only, format!("`{}` is in no class of `{}`", cells[only].text, names[only])))
                }
                ([], Some(broken)) => {
                    Some((0, format!("it breaks the constraint at {}", self.input.place(broken.offset))))
                }
                _ => None,
            };
            if let Some((column, problem)) = problem {
                self.findings.push(Finding::new(
                    "unused-row",
                    table,
                    cells[column].offset,
                    format!("this row is ignored: {problem}"),
                ));
                continue;
            }
            let mut row = vec![UNKNOWN; names.len()];
            let counted = classes.iter().enumerate().filter(|it| invalid.is_empty() || invalid[0] == it.0);
            for (column, class) in counted.filter_map(|(column, class)| Some((column, (*class)?))) {
                classes_met.insert((column, class));
                row[column] = self.parameters[column].sample_of(&data[column], class).map_or(UNKNOWN, |it| it as Value);
            }
            rows.push(row);
        }
        Ok(rows)
    }

    fn measures(
        &self,
        existing: &[Row],
        added: &[Row],
        classes_met: &HashSet<(usize, usize)>,
        is_measured: bool,
    ) -> Vec<Measure> {
        let sample = |cell: &Cell| &self.parameters[cell.0].samples[cell.1 as usize];
        let met: HashSet<Cell> = cells(existing).collect();
        let mut all: Vec<Cell> = cells(existing).chain(cells(added)).collect();
        all.sort_unstable();
        all.dedup();
        let boundaries: Vec<Cell> = all.iter().copied().filter(|it| sample(it).edge.is_some()).collect();
        all.dedup_by_key(|it| (it.0, sample(it).class));
        let classes = all.iter().filter(|it| is_measured && !classes_met.contains(&(it.0, sample(it).class)));
        let classes = classes.map(|&it| format!("{}: {}", self.parameters[it.0].name, self.class(it).name));
        let missing = boundaries.iter().filter(|it| is_measured && !met.contains(it)).map(|&it| self.value_name(it));
        let measures = [
            Measure { kind: "classes", total: all.len(), missing: classes.collect() },
            Measure { kind: "boundaries", total: boundaries.len(), missing: missing.collect() },
        ];
        measures.into_iter().filter(|it| it.total > 0).collect()
    }

    /// The names of the results. Only one parameter can decide each in a valid test.
    fn results(&self) -> Result<Vec<String>> {
        let mut results: Vec<(&str, Option<&Parameter>)> = Vec::new();
        for (parameter, class) in self.parameters.iter().flat_map(|it| it.classes.iter().map(move |class| (it, class)))
        {
            for (name, _) in &class.expected {
                let at = results.iter().position(|it| it.0 == name).unwrap_or(results.len());
                results.extend((at == results.len()).then_some((name.as_str(), None)));
                if class.is_valid && results[at].1.get_or_insert(parameter).name != parameter.name {
                    let first = results[at].1.map_or("", |it| &it.name);
                    let message = format!(
                        "`{first}` decides `{name}` already; name another result, as in `expect = {{ fee = 5 }}`"
                    );
                    return Err(self.input.error(class.offset, message));
                }
            }
        }
        results.extend(results.is_empty().then_some((EXPECTED, None)));
        Ok(results.into_iter().map(|it| it.0.to_string()).collect())
    }

    fn suite(&self, plan: &Plan, rows: &[Row]) -> Result<Suite> {
        let (results, mut seen) =
            (self.results()?, cells(plan.existing.as_deref().unwrap_or_default()).collect::<HashSet<_>>());
        let classes = || self.parameters.iter().flat_map(|it| &it.classes).filter(|it| it.is_valid);
        let says_valid = !classes().flat_map(|it| &it.expected).any(|it| it.0 == EXPECTED);
        let test = |row: &Row| {
            let invalid = plan.invalid_column(row);
            let deciding = || row.iter().copied().enumerate().filter(|cell| invalid.is_none_or(|it| it == cell.0));
            let result = |name: &String| {
                let given =
                    deciding().flat_map(|it| &self.class(it).expected).find(|it| it.0 == *name).map(|it| it.1.clone());
                let is_plain = says_valid && invalid.is_none() && name == EXPECTED;
                given.unwrap_or(if is_plain { Datum::text("valid") } else { Datum::Absent })
            };
            let purpose = |cell: Cell| {
                let parameter = &self.parameters[cell.0];
                let edge = parameter.samples[cell.1 as usize].edge.map(|it| format!(" ({it})")).unwrap_or_default();
                format!("{}: {}{edge}", parameter.name, self.class(cell).name)
            };
            Test {
                arguments: row.iter().copied().enumerate().map(|it| self.datum(it).clone()).collect(),
                expected: results.iter().map(result).collect(),
                invalid,
                covers: deciding().filter(|&it| seen.insert(it)).map(purpose).collect::<Vec<_>>().join("; "),
            }
        };
        let tests = rows.iter().map(test).collect();
        Ok(Suite {
            parameters: self.parameters.iter().map(|it| it.name.clone()).collect(),
            results,
            tests,
            pict_prefix: None,
        })
    }
}
