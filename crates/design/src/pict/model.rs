//! Reads a PICT model's sections: parameters, then sub-models, then constraints.

use std::collections::HashMap;

use anyhow::Result;

use super::constraints::{self, matches};
use crate::Options;
use crate::constraints::Constraint;
use crate::input::Input;
use crate::suite::Finding;

/// References can double a model's size with each line.
const MOST_VALUES: usize = 100_000;

pub struct Model {
    pub parameters: Vec<Parameter>,
    pub submodels: Vec<Submodel>,
    pub constraints: Vec<Constraint>,
    pub findings: Vec<Finding>,
    is_case_sensitive: bool,
    positions: HashMap<String, usize>,
}

pub struct Parameter {
    pub name: String,
    pub offset: usize,
    /// From `NAME @ N`.
    pub strength: Option<usize>,
    pub values: Vec<Choice>,
}

#[derive(Clone)]
pub struct Choice {
    /// Constraints see only the first.
    pub names: Vec<String>,
    pub offset: usize,
    pub weight: u32,
    pub is_valid: bool,
}

pub struct Submodel {
    pub columns: Vec<usize>,
    pub strength: Option<usize>,
}

impl Parameter {
    /// Its value is an expected result, which the constraints decide.
    pub fn is_result(&self) -> bool {
        self.name.starts_with('$')
    }
}

impl Model {
    pub fn read(input: &Input, options: &Options) -> Result<Self> {
        let (parameters, submodels, constraints, findings, positions) = Default::default();
        let is_case_sensitive = options.case_sensitive;
        let mut model = Self { parameters, submodels, constraints, findings, is_case_sensitive, positions };
        let mut lines = input.lines().filter(|it| !it.trim().is_empty() && !it.trim().starts_with('#')).peekable();
        let is_submodel = |line: &str| line.trim().starts_with('{') && line.contains('}');
        let mut values = 0;
        while let Some(line) = lines.next_if(|it| !is_submodel(it) && !is_constraint(it)) {
            let parameter = model.parameter(input, line, options, MOST_VALUES - values)?;
            if model.positions.insert(model.folded(&parameter.name), model.parameters.len()).is_some() {
                let message = format!("there is already a parameter `{}`; rename one of them", parameter.name);
                return Err(input.error(parameter.offset, message));
            }
            values += parameter.values.len();
            model.parameters.push(parameter);
        }
        if model.parameters.is_empty() {
            let offset = lines.peek().map_or(0, |it| input.offset(it));
            return Err(input.error(offset, "a model starts with its parameters, on lines such as `Size: 1, 2, 3`"));
        }
        while let Some(line) = lines.next_if(|it| !is_constraint(it)) {
            model.submodel(input, line.trim(), options)?;
        }
        constraints::read(input, lines, &mut model)?;
        Ok(model)
    }

    /// The form in which names and text are compared.
    pub fn folded(&self, text: &str) -> String {
        if self.is_case_sensitive { text.to_string() } else { text.to_uppercase() }
    }

    pub fn column(&self, name: &str) -> Option<usize> {
        self.positions.get(&self.folded(name)).copied()
    }

    /// The end of a message about a name that is no parameter's.
    pub fn unknown(&self, name: &str) -> String {
        let nearest = glasstest_report::nearest(name, self.parameters.iter().map(|it| it.name.clone()));
        format!("there is no parameter `{name}`{nearest}")
    }

    fn parameter(&self, input: &Input, line: &str, options: &Options, room: usize) -> Result<Parameter> {
        let (offset, separator) = (input.offset(line.trim_start()), options.value_separator);
        let Some((name, list)) = line.split_once(':').or_else(|| line.split_once(separator)) else {
            return Err(input.error(offset, "expected a parameter with its values, such as `Size: 1, 2, 3`"));
        };
        let ordered = name.split_once('@').and_then(|(name, order)| Some((name, number(order.trim())?)));
        let (name, strength) = ordered.map_or((name, None), |it| (it.0, Some(it.1 as usize).filter(|&it| it > 0)));
        let mut values = Vec::new();
        for text in list.split(separator).map(str::trim) {
            match text.strip_prefix('<').and_then(|it| self.column(it.strip_suffix('>')?)) {
                Some(column) => values.extend(self.parameters[column].values.iter().cloned()),
                None => values.push(choice(text, input.offset(text), options)),
            }
            if values.len() > room {
                return Err(input.error(input.offset(text), format!("a model can have {MOST_VALUES} values in all")));
            }
        }
        if !values.iter().any(|it| it.is_valid) {
            return Err(input.error(offset, format!("`{}` has only negative values; give it a valid one", name.trim())));
        }
        Ok(Parameter { name: name.trim().to_string(), offset, strength, values })
    }

    fn submodel(&mut self, input: &Input, line: &str, options: &Options) -> Result<()> {
        let offset = input.offset(line);
        let parts = line.strip_prefix('{').and_then(|it| it.split_once('}')).filter(|it| !it.0.trim().is_empty());
        let Some((list, rest)) = parts.map(|it| (it.0.trim(), it.1.trim())) else {
            let message = "expected a sub-model such as `{ A, B } @ 2`, or a constraint; parameters go before both";
            return Err(input.error(offset, message));
        };
        let columns = |separator: char| -> Result<Vec<usize>, &str> {
            list.split(separator).map(str::trim).map(|name| self.column(name).ok_or(name)).collect()
        };
        let mut columns = match columns(',').or_else(|_| columns(options.value_separator)) {
            Ok(columns) => columns,
            Err(name) => {
                let message = format!("this sub-model is ignored, as PICT ignores it: {}", self.unknown(name));
                self.findings.push(Finding::new("unknown-name", input, input.offset(name), message));
                return Ok(());
            }
        };
        columns.sort_unstable();
        columns.dedup();
        let strength = rest.strip_prefix('@').and_then(|it| number(it.trim())).map(|it| it as usize);
        if !rest.is_empty() && strength.is_none_or(|it| !(1..=columns.len()).contains(&it)) {
            let message = format!("expected `@` and a strength from 1 to {}, or nothing", columns.len());
            return Err(input.error(input.offset(rest), message));
        }
        self.submodels.push(Submodel { columns, strength });
        Ok(())
    }
}

/// As in `~first | second (10)`.
fn choice(text: &str, offset: usize, options: &Options) -> Choice {
    let weighted = text.strip_suffix(')').and_then(|it| it.rsplit_once('('));
    let weighted = weighted.and_then(|(text, weight)| Some((text.trim(), number(weight.trim())? as u32)));
    let (text, weight) = weighted.filter(|it| it.1 > 0).unwrap_or((text, 1));
    let mut names: Vec<&str> = text.split(options.alias_separator).map(str::trim).collect();
    let negative = names[0].strip_prefix(options.negative_prefix).map(str::trim);
    names[0] = negative.unwrap_or(names[0]);
    Choice { names: names.into_iter().map(String::from).collect(), offset, weight, is_valid: negative.is_none() }
}

/// PICT's own test for where the constraints begin.
fn is_constraint(line: &str) -> bool {
    let line = line.trim().to_uppercase();
    let patterns =
        ["IF", "IF*[*]*", "[*]*", "(*[*]*", "IF*ISNEGATIVE", "IF*ISNEGATIVE*(*", "IF*ISPOSITIVE", "IF*ISPOSITIVE*(*"];
    line.starts_with(['I', '[', '(']) && patterns.iter().any(|it| matches(it, &line))
}

/// What C takes for a number.
pub fn number(text: &str) -> Option<f64> {
    let hexadecimal = || u64::from_str_radix(text.strip_prefix("0x").or(text.strip_prefix("0X"))?, 16).ok();
    text.parse().ok().or_else(|| hexadecimal().map(|it| it as f64))
}
