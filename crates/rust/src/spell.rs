//! Writes a plan's probes into the source. It adds no line; runtimes/rust/loader.rs has what the probes call.

use std::fmt::Write;

use glasstest_model::{
    Edits, Expr, Flag, FunctionPlan, Kind, Op, Plan, Point, Register, Span, Table, UnitKey, Wrapping, is_in_word,
};
use glasstest_runner::markers;

use crate::lower::Lowered;
use crate::site::{Condition, Conditions, Otherwise, Site, Spot, Test};

/// The module that is added to each crate's root.
pub const LOADER: &str = "__glasstest";
const FLAGS: &str = "__gt_flags";
const VALUE: &str = "__gt_value";
/// With a flag's number, holds a comparison's left operand.
const HELD: &str = "__gt_held";
const COUNTS: &str = "__gt_counts";
const STAGE: &str = "__gt_stage";

/// The name of a unit's module within the loader.
pub fn unit_module(key: UnitKey) -> String {
    format!("u{key}")
}

pub fn spell(text: &str, lowered: &Lowered, plan: &Plan, key: UnitKey, edits: &mut Edits) {
    let unit = format!("crate::{LOADER}::{}", unit_module(key));
    let mut suspending = vec![false; plan.functions.len()];
    let mut chains = vec![false; plan.functions.len()];
    for (function, site) in &lowered.sites {
        suspending[function.index()] |= matches!(site, Site::Entry { suspends: true, .. });
        chains[function.index()] |= matches!(site, Site::Test(it) if matches!(it.conditions, Conditions::Chain { .. }));
    }
    let flags = |index: usize| if suspending[index] { format!("{unit}::flags()") } else { FLAGS.to_string() };
    for (index, (function, plan)) in lowered.module.functions.iter().zip(&plan.functions).enumerate() {
        // Each operand is borrowed only for its call, so a number is copied before the other operand runs, as it was.
        for (Flag(first), [left, right]) in plan.edges(function).rev() {
            edits.wrap(left, format!("(*crate::{LOADER}::left(&("), format!("), &mut {HELD}{first}))"));
            edits.wrap(
                right,
                format!("(*crate::{LOADER}::right(&("),
                format!("), {HELD}{first}, &mut {}[{first}..]))", flags(index)),
            );
        }
    }
    // Sites are listed after those inside them, and the outer of two edits must be made first.
    for (function, site) in lowered.sites.iter().rev() {
        let index = function.index();
        let flags = flags(index);
        Speller { text, plan: &plan.functions[index], unit: &unit, flags, has_chains: chains[index], edits }.site(site);
    }
    for (index, (function, plan)) in lowered.module.functions.iter().zip(&plan.functions).enumerate() {
        plan.choices().for_each(|(id, switch, texts)| choice(&function[id], &flags(index), switch, &texts, edits));
    }
}

/// The original is the first arm, so that it gives the type.
fn choice(expr: &Expr, flags: &str, switch: Flag, alternatives: &[(u8, &str)], edits: &mut Edits) {
    let is_statement = matches!(expr.kind, Kind::Statement { .. });
    let [open, close] = if is_statement { ["{", "}"] } else { ["(", ")"] };
    let arm = |(at, &(number, text)): (usize, &(u8, &str))| {
        let pattern = if at + 1 == alternatives.len() { "_".into() } else { number.to_string() };
        format!(", {pattern} =>{}", markers::alternative(switch, number, &format!("{open}{text}{close}")))
    };
    let (arms, Flag(flag)) = (String::from_iter(alternatives.iter().enumerate().map(arm)), switch);
    let before = format!(
        "{}(match {{{flags}[{flag} + 1] = 1; {flags}[{flag}]}} {{0 => {open}",
        markers::switch(switch, is_statement)
    );
    edits.wrap(expr.span, before, format!("{close}{arms}}}){}{}", if is_statement { ";" } else { "" }, markers::END));
}

struct Speller<'a> {
    text: &'a str,
    plan: &'a FunctionPlan,
    unit: &'a str,
    /// An expression for the running test's flags.
    flags: String,
    has_chains: bool,
    edits: &'a mut Edits,
}

impl Speller<'_> {
    fn site(&mut self, site: &Site) {
        match site {
            Site::Entry { spot, suspends } => self.put(*spot, self.prologue(*suspends)),
            Site::At(point, spot) => self.put(*spot, self.probe(*point)),
            Site::Condition(condition) => {
                let [failed, held] = self.verdicts(condition);
                if !(failed.is_empty() && held.is_empty()) {
                    self.enclose(
                        condition.span,
                        ["(if ", &format!(" {{{held}true}} else {{{failed}false}})")],
                        may_take_a_brace,
                    );
                }
            }
            Site::Test(test) => self.test(test),
            Site::Propagate { presence, operand } => {
                let [present, absent] = [0, 1].map(|arm| self.probe(Point::Arm(*presence, arm)));
                if !(present.is_empty() && absent.is_empty()) {
                    let test = format!("crate::{LOADER}::Fallible::goes_on(&{VALUE})");
                    self.put(Spot::AfterValue(*operand), format!("if {test} {{{present}}} else {{{absent}}};"));
                }
            }
            Site::Assertion { condition, message } => self.edits.wrap(*condition, "", format!(", {message:?}")),
        }
    }

    fn prologue(&self, suspends: bool) -> String {
        let mut code = String::new();
        if self.plan.probes.is_empty() {
            return code;
        }
        if self.plan.choices().next().is_some() {
            code += markers::FUNCTION;
        }
        if !suspends {
            let _ = write!(code, "let {FLAGS} = {}::flags();", self.unit);
        }
        if !self.plan.counters.is_empty() {
            let _ = write!(code, "let mut {COUNTS} = [0usize; {}];", self.plan.counters.len());
        }
        let registers = (0..self.plan.registers).filter(|it| !self.plan.counters.contains(it));
        let registers = registers.map(|index| self.register(Register(index)));
        for name in registers.chain(self.has_chains.then(|| STAGE.to_string())) {
            let _ = write!(code, "let mut {name} = 0usize;");
        }
        for (_, wrapping) in &self.plan.wrappings {
            if let Wrapping::Edge(Flag(first)) = wrapping {
                let _ = write!(code, "let mut {HELD}{first} = (false, 0i128);");
            }
        }
        code + &self.probe(Point::Entry)
    }

    fn test(&mut self, test: &Test) {
        let failed = match &test.conditions {
            Conditions::Lone { condition, then } => {
                let [failed, held] = self.verdicts(condition);
                self.put(*then, held);
                failed
            }
            Conditions::Chain { .. } if self.plan.probes.is_empty() => return,
            Conditions::Chain { span, lets } => self.chain(*span, lets),
        };
        match test.otherwise {
            _ if failed.is_empty() => {}
            Otherwise::Else(spot) => self.put(spot, failed),
            Otherwise::Past(then) => self.edits.wrap(then, "", format!(" else {{{failed}}}")),
            // This is how the compiler itself defines `while`.
            Otherwise::LoopExit { keyword, body } => {
                self.edits.replace(keyword, "loop {if");
                self.edits.wrap(body, "", format!(" else {{{failed}break}}}}"));
            }
            Otherwise::NextArm(at) => self.edits.insert(at, format!("_ if {{{failed}false}} => loop {{}}, ")),
        }
    }

    /// A `let` that fails leads straight out of the chain, so a variable says which one was being tried. Gives the code
    /// to run on the way out.
    fn chain(&mut self, span: Span, lets: &[Condition]) -> String {
        let mut failures = String::new();
        let mut wraps = Vec::new();
        for condition in lets {
            let ([failed, held], stage) = (self.verdicts(condition), condition.expr.0 + 1);
            let _ = write!(failures, "if {STAGE} == {stage} {{{failed}}};");
            let before = format!("({{{STAGE} = {stage};true}}) && ");
            wraps.push((condition.span, before, format!(" && ({{{STAGE} = 0;{held}true}})")));
        }
        let _ = write!(failures, "{STAGE} = 0;");
        self.edits.wrap(span, format!("({{{STAGE} = 0;true}}) && "), "");
        wraps.into_iter().for_each(|(span, before, after)| self.edits.wrap(span, before, after));
        failures
    }

    /// The probes for when the condition's span is false and true.
    fn verdicts(&self, condition: &Condition) -> [String; 2] {
        [false, true].map(|value| self.probe(Point::Condition(condition.expr, value != condition.negated)))
    }

    fn put(&mut self, spot: Spot, code: String) {
        match spot {
            _ if code.is_empty() => {}
            Spot::Ahead(span) => self.edits.wrap(span, code, ""),
            Spot::Behind(span) => self.edits.wrap(span, "", code),
            Spot::Braced(span) => self.enclose(span, [&format!("{{{code}"), "}"], may_start_with_a_block),
            Spot::Operand(span) => self.edits.wrap(span, format!("({{{code}"), "})"),
            Spot::AfterLoop(span) => self.edits.wrap(span, "{", format!("{code}}}")),
            Spot::AfterAssignment(span) => self.edits.wrap(span, "(", format!(", {{{code}}}).0")),
            Spot::AfterValue(span) => {
                self.enclose(span, ["(match ", &format!(" {{{VALUE} => {{{code}{VALUE}}}}})")], may_take_a_brace)
            }
        }
    }

    /// Puts an expression between two texts. Parentheses would move the place that it reports, so they are used only if it
    /// might otherwise be parsed differently there.
    fn enclose(&mut self, span: Span, [before, after]: [&str; 2], is_ambiguous: fn(&str) -> bool) {
        let [open, close] = if is_ambiguous(span.text(self.text)) { ["(", ")"] } else { ["", ""] };
        self.edits.wrap(span, [before, open].concat(), [close, after].concat());
    }

    fn probe(&self, point: Point) -> String {
        let (flags, unit, register) = (&self.flags, self.unit, |it| self.register(it));
        let statement = |op: &Op| match *op {
            Op::Tick => format!("crate::{LOADER}::tick(crate::{LOADER}::{}::flags());", unit_module(UnitKey(0))),
            Op::Mark(Flag(flag)) => format!("{flags}[{flag}] = 1;"),
            Op::MarkAt(Flag(flag), at) => format!("{flags}[{flag} + {}] = 1;", register(at)),
            Op::Rank { flag: Flag(flag), register: count, least, most } => {
                format!("{flags}[{flag} + crate::{LOADER}::rank({}, {least}, {most})] = 1;", register(count))
            }
            Op::Set(to, value) => format!("{} = {value};", register(to)),
            Op::Add(to, value) => format!("{} += {value};", register(to)),
            Op::Count(of) => format!("{0} = if {0} == 0 {{1}} else {{2}};", register(of)),
            Op::LookUp { to, from, table } => {
                format!("{} = {};", register(to), look_up(&self.plan.tables[table as usize], &register(from)))
            }
            Op::Finish(Flag(flag)) => format!("crate::{LOADER}::finish(&mut {flags}[{flag}], &{COUNTS});"),
            Op::OpenTrace(call) => format!("{} = {unit}::trace(0, !0);", register(call)),
            Op::Trace(call, Flag(flag)) => format!("{unit}::trace({}, {flag});", call.map_or("0".into(), register)),
        };
        self.plan.at(point).iter().map(statement).collect()
    }

    fn register(&self, register: Register) -> String {
        self.plan.counter(register).map_or_else(|| format!("__gt_{}", register.0), |it| format!("{COUNTS}[{it}]"))
    }
}

/// Behind a reference the array is a constant, and is not copied.
fn look_up(table: &Table, index: &str) -> String {
    let (values, first, end) = (table.list(), table.first, table.end());
    match table.otherwise {
        Some(otherwise) => {
            format!(
                "if {index} >= {first} && {index} < {end} {{(&[{values}])[{index} - {first}]}} else {{{otherwise}}}"
            )
        }
        None => format!("(&[{values}])[{index}]"),
    }
}

/// Whether a brace in or after the expression might be taken for the start of an `if`'s or a `match`'s block.
fn may_take_a_brace(expr: &str) -> bool {
    expr.contains(['{', '#']) || ["return", "break"].contains(&first_word(expr))
}

/// Whether the expression, as a statement, might end at its first closing brace.
fn may_start_with_a_block(expr: &str) -> bool {
    let head = expr.split(['(', '[', '"', '|']).next().unwrap_or_default();
    head.contains(['{', '#', '\'', '/']) || ["for", "if", "match", "while"].contains(&first_word(expr))
}

fn first_word(expr: &str) -> &str {
    expr.split(|it| !is_in_word(it)).next().unwrap_or_default()
}
