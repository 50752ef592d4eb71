//! Turns an expression about parameters with known values into a formula, by trying each comparison on all of them.

use anyhow::Result;
use glasstest_arrays::Formula;

use super::{Expression, Kind};
use crate::datum::Datum;
use crate::input::Input;
use crate::suite::Finding;

const MOST_TRIALS: usize = 200_000;

pub struct Domains<'m> {
    pub input: &'m Input,
    /// The values of each name.
    pub values: Vec<Vec<Datum>>,
    /// Whether a comparison may fail on this value, as on one that is absent or is meant to be wrong. It is then false.
    pub is_odd: &'m dyn Fn(usize, usize) -> bool,
    pub findings: Vec<Finding>,
}

impl Domains<'_> {
    pub fn formula(&mut self, expression: &Expression) -> Result<Formula> {
        let mut each = |parts: &[Expression]| parts.iter().map(|it| self.formula(it)).collect::<Result<Vec<_>>>();
        match &expression.kind {
            Kind::Not(inner) => Ok(!self.formula(inner)?),
            Kind::All(parts) => each(parts).map(Formula::All),
            Kind::Any(parts) => each(parts).map(Formula::Any),
            _ => {
                let names = expression.names();
                if names.iter().map(|&it| self.values[it].len() as f64).product::<f64>() > MOST_TRIALS as f64 {
                    let message = format!("one comparison can involve {MOST_TRIALS} combinations of values; split it");
                    return Err(self.input.error(expression.offset, message));
                }
                let formula = self.cases(expression, &names, &mut vec![Datum::Absent; self.values.len()], false)?;
                if formula.is_none() {
                    let message = "this is true of none of the values that are tested";
                    self.findings.push(Finding::new("constant", self.input, expression.offset, message));
                }
                Ok(formula.unwrap_or(Formula::Any(Vec::new())))
            }
        }
    }

    /// When it is true, given the values in `row` of all its other names. None for never.
    fn cases(
        &self,
        expression: &Expression,
        names: &[usize],
        row: &mut [Datum],
        is_odd: bool,
    ) -> Result<Option<Formula>> {
        let Some((&name, rest)) = names.split_first() else {
            let holds =
                expression.holds(self.input, row).or_else(|error| if is_odd { Ok(false) } else { Err(error) })?;
            return Ok(holds.then_some(Formula::All(Vec::new())));
        };
        let mut cases = Vec::new();
        for (value, datum) in self.values[name].iter().enumerate() {
            row[name] = datum.clone();
            cases
                .extend(self.cases(expression, rest, row, is_odd || (self.is_odd)(name, value))?.map(|it| (value, it)));
        }
        let case = |(value, formula)| Formula::All(vec![Formula::among(name, [value]), formula]);
        Ok((!cases.is_empty()).then(|| match rest {
            [] => Formula::among(name, cases.iter().map(|it| it.0)),
            _ => Formula::Any(cases.into_iter().map(case).collect()),
        }))
    }
}
