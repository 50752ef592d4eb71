//! A decision table in a TOML model.

use anyhow::Result;

use super::condition::Entry;
use super::{Draft, DraftRule, Table};
use crate::constraints::Constraint;
use crate::datum::Datum;
use crate::document::Item;
use crate::expression::{Domains, Scope};

pub fn read<'i>(root: &Item<'i>) -> Result<Table<'i>> {
    let (input, fields) = (root.input, root.fields(&["rules", "conditions", "constraints"])?);
    let declarations = fields.entries("conditions")?;
    let (mut conditions, mut actions) = (Scope::of(declarations.iter().map(|it| it.name)), Scope::default());
    let mut rules = Vec::new();
    for item in fields.list("rules") {
        let rule = item.fields(&["name", "when", "then"])?;
        let (mut when, mut then) = (Vec::new(), Vec::new());
        for entry in rule.entries("when")? {
            let column = conditions.add(entry.name.to_string());
            when.resize(when.len().max(column + 1), Entry::default());
            when[column] = Entry { options: entry.data()?, offset: entry.offset };
        }
        for (name, datum) in rule.need("then")?.results()? {
            let column = actions.add(name);
            then.resize(then.len().max(column + 1), Datum::Absent);
            then[column] = datum;
        }
        let name = rule.read("name", Item::text)?.unwrap_or_default().to_string();
        rules.push(DraftRule { name, offset: item.offset, when: rule.get("when").map(|_| when), then });
    }
    let values = |item: &Item| {
        Some(item.data()).filter(|_| !item.list().is_empty()).ok_or_else(|| item.error("list its values"))?
    };
    let declared = declarations.iter().map(values).collect::<Result<_>>()?;
    let mut table =
        Draft { conditions: conditions.names.clone(), declared, actions: actions.names, rules }.finish(input)?;

    let values = table.conditions.iter().map(|it| it.samples.clone()).collect();
    let mut domains = Domains { input, values, is_odd: &|_, _| false, findings: Vec::new() };
    for item in fields.list("constraints") {
        let expression = conditions.expression(item.snippet()?)?;
        if let Some(ranged) =
            expression.names().into_iter().map(|it| &table.conditions[it]).find(|it| !it.ranges.is_empty())
        {
            return Err(
                item.error(format!("a constraint needs the values of `{}`; list them under [conditions]", ranged.name))
            );
        }
        table.constraints.push(Constraint { formula: domains.formula(&expression)?, offset: expression.offset });
    }
    table.findings.extend(domains.findings);
    Ok(table)
}
