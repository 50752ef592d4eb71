//! Spells the operations of one function's probes.
//!
//! Names that start with [`PREFIX`] stand for objects that the runtime puts among the code's constants, so no namespace
//! holds them. The object for a flag raises it on `-flag` (which gives false), on `~flag` (true), on `offset in flag`
//! (true), and on `flag[rounds]`, which counts a round first and gives the count. `+flag` reads it.
//! No probe holds a quote or a backslash,
//! since it may stand in an f-string.

use std::collections::BTreeMap;

use glasstest_model::{Flag, FunctionPlan, Op, Point, Register, Span, Table};

use crate::sites::Site;

pub const PREFIX: &str = "_glasstest_const_";

pub struct Speller<'p> {
    plan: &'p FunctionPlan,
    is_top_level: bool,
    /// For each register, the comprehension that alone uses it, if one does.
    owners: Vec<Option<Span>>,
}

/// Where a register is kept.
enum Storage {
    Local(String),
    /// In a container, under an index. Assigning to it is a call in an expression.
    Item(String, u32),
}

fn register_of(op: Op) -> Option<Register> {
    match op {
        Op::Mark(_) | Op::Finish(_) | Op::Tick => None,
        Op::LookUp { to, .. } => Some(to),
        Op::Rank { register: it, .. }
        | Op::MarkAt(_, it)
        | Op::Set(it, _)
        | Op::Add(it, _)
        | Op::Count(it)
        | Op::OpenTrace(it) => Some(it),
        Op::Trace(call, _) => call,
    }
}

pub fn flag(flag: Flag) -> String {
    format!("{PREFIX}{}", flag.0)
}

fn local(register: Register) -> String {
    format!("_glasstest_{}", register.0)
}

/// The compiler makes the tuple a constant.
fn look_up(table: &Table, index: &str) -> String {
    let (values, first, end) = (table.list(), table.first, table.end());
    match table.otherwise {
        Some(otherwise) => format!("({values})[{index} - {first}] if {first} <= {index} < {end} else {otherwise}"),
        None => format!("({values})[{index}]"),
    }
}

impl<'p> Speller<'p> {
    pub fn new(plan: &'p FunctionPlan, sites: &[Site], is_top_level: bool) -> Self {
        let mut owners: Vec<Option<Option<Span>>> = vec![None; plan.registers as usize];
        if plan.registers > 0 && sites.iter().any(|site| site.comprehension.is_some()) {
            for site in sites {
                let ops = site.shape.points().into_iter().flat_map(|point| plan.at(point));
                for register in ops.filter_map(|&op| register_of(op)) {
                    let owner = &mut owners[register.index()];
                    *owner = Some(site.comprehension.filter(|&it| owner.is_none_or(|earlier| earlier == Some(it))));
                }
            }
        }
        Self { plan, is_top_level, owners: owners.into_iter().map(Option::flatten).collect() }
    }

    /// Generators of one expression can run at once, so its registers are made by a clause after its first iterable.
    pub fn comprehension_clauses(&self) -> BTreeMap<Span, String> {
        let mut clauses: BTreeMap<Span, String> = BTreeMap::new();
        for (index, owner) in self.owners.iter().enumerate() {
            if let Some(iterable) = owner {
                *clauses.entry(*iterable).or_default() += &format!(" for {} in [[0]] ", local(Register::new(index)));
            }
        }
        clauses
    }

    pub fn has_probes(&self, point: Point) -> bool {
        !self.plan.at(point).is_empty()
    }

    fn ops(&self, points: &[Point]) -> Vec<Op> {
        points.iter().flat_map(|&point| self.plan.at(point)).copied().collect()
    }

    /// The probes as simple statements on one line; None if there are none.
    pub fn statements(&self, points: &[Point]) -> Option<String> {
        let (ops, mut statements) = (self.ops(points), Vec::new());
        let mut rest = ops.as_slice();
        while let [op, later @ ..] = rest {
            rest = later;
            statements.push(match (*op, later.first(), self.assignment(*op)) {
                (Op::Count(rounds), Some(&Op::MarkAt(first, register)), _) if register == rounds => {
                    rest = &later[1..];
                    format!("{0} = {1}[{0}]", self.value(rounds), flag(first))
                }
                (_, _, Some((register, value))) => format!("{} = {value}", self.value(register)),
                (_, _, None) => self.step(*op, false),
            });
        }
        (!statements.is_empty()).then(|| statements.join("; "))
    }

    /// The probes as an expression whose value is `result`; None if there are none.
    pub fn expression(&self, points: &[Point], result: bool) -> Option<String> {
        let steps: Vec<String> = self.ops(points).into_iter().map(|op| self.step(op, result)).collect();
        (!steps.is_empty()).then(|| steps.join(if result { " and " } else { " or " }))
    }

    /// One operation as an expression whose value is `result`.
    fn step(&self, op: Op, result: bool) -> String {
        let [if_none, if_number] = [result, !result].map(|same| if same { "is None" } else { "is not None" });
        match (op, self.assignment(op)) {
            (_, Some((register, value))) => match self.storage(register) {
                Storage::Local(name) => format!("({name} := {value}) {if_number}"),
                Storage::Item(container, index) => format!("{container}.__setitem__({index}, {value}) {if_none}"),
            },
            (Op::MarkAt(first, offset), _) => {
                format!("{} {} {}", self.value(offset), if result { "in" } else { "not in" }, flag(first))
            }
            (Op::Rank { flag: first, register, least, most }, _) => {
                let count = self.value(register);
                let rank = format!(
                    "0 if {count} < {least} else 1 if {count} == {least} else 2 if {count} < {most} else 3 + ({count} > {most})"
                );
                format!("({rank}) {} {}", if result { "in" } else { "not in" }, flag(first))
            }
            (Op::Trace(call, traced), _) => {
                let call = call.map_or("0".to_string(), |call| self.value(call));
                format!("{PREFIX}trace.send({call}, {}) {if_none}", flag(traced))
            }
            (Op::Finish(first), _) => {
                let counts: String = self.plan.counters.clone().map(|it| self.value(Register(it)) + ",").collect();
                format!("{PREFIX}trace.finish({}, {counts}) {if_none}", flag(first))
            }
            (Op::Tick, _) => format!("{PREFIX}mutants.tick() {if_none}"),
            (Op::Mark(marked), _) => format!("{}{}", if result { '~' } else { '-' }, flag(marked)),
            (Op::Set(..) | Op::Add(..) | Op::Count(_) | Op::LookUp { .. } | Op::OpenTrace(_), None) => {
                unreachable!("these assign")
            }
        }
    }

    /// The register that an operation writes, and the value.
    fn assignment(&self, op: Op) -> Option<(Register, String)> {
        match op {
            Op::Set(register, value) => Some((register, value.to_string())),
            Op::Add(register, value) => Some((register, format!("{} + {value}", self.value(register)))),
            Op::Count(register) => Some((register, format!("2 if {} else 1", self.value(register)))),
            Op::OpenTrace(register) => Some((register, format!("{PREFIX}trace.open()"))),
            Op::LookUp { to, from, table } => Some((to, look_up(&self.plan.tables[table as usize], &self.value(from)))),
            Op::Mark(_) | Op::MarkAt(..) | Op::Rank { .. } | Op::Finish(_) | Op::Trace(..) | Op::Tick => None,
        }
    }

    /// At the top level a local would be one of the module's names.
    fn storage(&self, register: Register) -> Storage {
        match self.owners[register.index()] {
            Some(_) => Storage::Item(local(register), 0),
            None if self.is_top_level => Storage::Item(format!("{PREFIX}module.registers"), register.0),
            None => Storage::Local(local(register)),
        }
    }

    fn value(&self, register: Register) -> String {
        match self.storage(register) {
            Storage::Local(name) => name,
            Storage::Item(container, index) => format!("{container}[{index}]"),
        }
    }
}
