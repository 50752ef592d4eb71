//! Spells a plan's probes in the source text.
//!
//! Text is only ever inserted, never a line end, and each insertion stands between two marks that JavaScript reads as
//! white space. The runtime gets the original back by deleting them, and relies on the names and forms used here: see
//! runtimes/javascript/probes.cjs.

mod expressions;
mod mutants;

use glasstest_model::{
    Edits, Function, FunctionPlan, Lines, Module, Op, Plan, Point, Rank, Skip, Source, Span, UnitKey,
};

use crate::sites::{FunctionLayout, Layout, Shape, Site};

/// The file's flags, and the start of every other name that probes use. Jest lets a mock's factory use outer variables
/// only if their names start with `mock` or `cov`.
pub const FLAGS: &str = "cov_$";
/// The file's function that fetches its flags.
const FETCH: &str = "cov_$f";
/// The runtime's global function that gives a unit's flags.
pub const BIND: &str = "cov_$g";
/// Holds a value while probes run. None of the user's code runs meanwhile, so any variable of this name will do.
const HELD: &str = "cov_$t";

const OPENING_MARK: &str = "\x0b\x0c";
const CLOSING_MARK: &str = "\x0c\x0b";

pub fn instrument(
    source: &Source,
    key: UnitKey,
    module: &Module,
    layout: &Layout,
    plan: &Plan,
) -> Result<String, Skip> {
    if let Some(at) = source.text.find(OPENING_MARK) {
        let reason = "probes are marked by a vertical tab and a form feed, which it has too; write them as escapes";
        return Err(Skip::file(Lines::of(&source.text).line(at as u32), reason));
    }
    let mut file = File { text: &source.text, key, layout, edits: Edits::default(), variables: Vec::new(), states: 0 };
    // The top level is first in the module, and goes last here because it declares variables for the others.
    let functions = module.functions.iter().zip(&layout.functions).zip(&plan.functions);
    for ((function, layout), plan) in functions.rev() {
        let (wraps, variables) = (Vec::new(), Vec::new());
        Speller { file: &mut file, function, layout, plan, wraps, variables, early: false, stateless: false }
            .spell_all();
    }
    Ok(file.edits.apply(&source.text))
}

struct File<'a> {
    text: &'a str,
    key: UnitKey,
    layout: &'a Layout,
    edits: Edits,
    /// Declared at the top level, for code that can't reach its own function's variables.
    variables: Vec<String>,
    /// How many variables for the state of an expression have been named.
    states: u32,
}

/// Spells one function.
struct Speller<'a, 'f> {
    file: &'f mut File<'a>,
    function: &'a Function,
    layout: &'a FunctionLayout,
    plan: &'a FunctionPlan,
    /// Text to put around spans, inner before outer.
    wraps: Vec<(Span, String, String)>,
    /// What the entry must declare, besides registers.
    variables: Vec<String>,
    /// As in the current [`Site`].
    early: bool,
    stateless: bool,
}

impl Speller<'_, '_> {
    fn spell_all(mut self) {
        self.wrappings();
        if self.plan.edges(self.function).next().is_some() {
            self.held();
        }
        self.layout.sites.iter().for_each(|site| self.spell(site));
        self.edges();
        let mark = |text: String| if text.is_empty() { text } else { format!("{OPENING_MARK}{text}{CLOSING_MARK}") };
        for (span, before, after) in self.wraps.into_iter().rev() {
            self.file.edits.wrap(span, mark(before), mark(after));
        }
    }

    fn spell(&mut self, site: &Site) {
        (self.early, self.stateless) = (site.early, site.stateless);
        match &site.shape {
            Shape::Entry { at, points } if self.is_top_level() => {
                let text = self.header() + &self.statement(points);
                self.insert(*at, text);
            }
            Shape::Entry { at, points } => {
                let text = self.declarations() + &terminated(self.entry(points));
                self.insert(*at, text);
            }
            Shape::ArrowBody { span, points } => match (self.declarations(), self.entry(points)) {
                (declarations, ops) if declarations.is_empty() => self.prefix(*span, &ops),
                (declarations, ops) => self.wrap(*span, format!("{{{declarations}{}return ", terminated(ops)), "}"),
            },
            Shape::Gap { at, points } => self.insert(*at, self.statement(points)),
            Shape::Lone { span, before, after, before_else } => {
                let (before, after) = (self.statement(before), self.statement(after));
                if !before.is_empty() || !after.is_empty() || before_else.is_some_and(|it| self.has_ops(it)) {
                    self.wrap(*span, format!("{{{before}"), format!("{after}}}"));
                }
            }
            Shape::MissingElse { span, point } if self.has_ops(*point) => {
                self.wrap(*span, "", format!("else{{{}}}", self.statement(&[*point])));
            }
            Shape::MissingDefault { at, point } if self.has_ops(*point) => {
                self.insert(*at, format!("default:{}break;", self.statement(&[*point])));
            }
            Shape::MissingElse { .. } | Shape::MissingDefault { .. } => {}
            Shape::MissingSemicolon(span) => self.wrap(*span, "", ";"),
            Shape::Prefix { span, point } => self.prefix(*span, &self.ops(&[*point])),
            Shape::Suffix { span, point } => self.suffix(*span, *point),
            Shape::Condition { expr, keeps_value } => self.condition(*expr, *keeps_value),
            Shape::Coalesce { presence, subject } => self.presence(*presence, *subject),
            Shape::Chain { whole, links } => self.chain(*whole, links),
            Shape::LogicalAssignment { span, value, name, assigns, keeps } => {
                self.logical_assignment(*span, *value, *name, *assigns, *keeps);
            }
        }
    }

    /// With no runtime the call just gives back the right operand. `HELD` is read before that is evaluated.
    fn edges(&mut self) {
        let flags = self.flags_anywhere();
        for (first, [left, right]) in self.plan.edges(self.function) {
            self.wrap(left, format!("({HELD}=(0,"), "))");
            self.wrap(right, format!("({flags}.edge||((a,b)=>b))({HELD},("), format!("),{})", first.0));
        }
    }

    /// The file's flags, for a probe that is not at a site.
    fn flags_anywhere(&self) -> String {
        if self.layout.sites.iter().any(|site| site.early) { format!("{FETCH}()") } else { FLAGS.to_string() }
    }

    fn is_top_level(&self) -> bool {
        self.function.parent.is_none()
    }

    /// Declares the file's variables. With no runtime, as in a browser, the probes write to an array of their own.
    fn header(&mut self) -> String {
        self.variables.append(&mut self.file.variables);
        self.held();
        let flags = format!("typeof {BIND}==\"function\"?{BIND}(\"{}\"):[]", self.file.key);
        let runs_early = self.file.layout.functions.iter().flat_map(|it| &it.sites).any(|site| site.early);
        let binding = match runs_early {
            true => format!("var {FLAGS}={FETCH}();function {FETCH}(){{return {FLAGS}||({FLAGS}={flags})}}"),
            false => format!("var {FLAGS}={flags};"),
        };
        let format = if self.file.layout.is_commonjs { "/*commonjs*/" } else { "" };
        format!("{format}{binding}{}", self.declarations())
    }

    fn declarations(&self) -> String {
        let registers: Vec<_> = (0..self.plan.registers).map(|register| format!("{FLAGS}{register}")).collect();
        let lists = [&registers, &self.variables].into_iter().filter(|names| !names.is_empty());
        lists.map(|names| format!("var {};", names.join(","))).collect()
    }

    /// A function that can be called early fetches the flags itself, for the functions inside it too.
    fn entry(&mut self, points: &[Point]) -> String {
        let early = std::mem::take(&mut self.early);
        match self.ops(points) {
            ops if !early => ops,
            ops if ops.is_empty() => format!("{FLAGS}||{FETCH}()"),
            ops => format!("{FLAGS}||{FETCH}(),{ops}"),
        }
    }

    /// At the top level of a script it is a declaration, which leaves the script's value as it was.
    fn statement(&self, points: &[Point]) -> String {
        match self.ops(points) {
            ops if ops.is_empty() || !self.is_top_level() || self.file.layout.is_es_module => terminated(ops),
            ops => format!("var {HELD}=({ops});"),
        }
    }

    fn has_ops(&self, point: Point) -> bool {
        !self.plan.at(point).is_empty()
    }

    /// The operations at these points, joined by commas.
    fn ops(&self, points: &[Point]) -> String {
        let flags = if self.early { format!("{FETCH}()") } else { FLAGS.to_string() };
        let spell = |op: &Op| match *op {
            Op::Mark(flag) => format!("{flags}[{}]=1", flag.0),
            Op::MarkAt(flag, register) => format!("{flags}[{}+{FLAGS}{}]=1", flag.0, register.0),
            Op::Rank { flag, register, least, most } => {
                format!("{flags}[{}+{}]=1", flag.0, Rank::spell(&format!("{FLAGS}{}", register.0), least, most))
            }
            Op::Set(register, value) => format!("{FLAGS}{}={value}", register.0),
            Op::Add(register, value) => format!("{FLAGS}{}+={value}", register.0),
            Op::Count(register) => format!("{FLAGS}{0}={FLAGS}{0}?2:1", register.0),
            Op::LookUp { to, from, table } => {
                let table = &self.plan.tables[table as usize];
                let otherwise = table.otherwise.map(|it| format!("||{it}")).unwrap_or_default();
                format!("{FLAGS}{}=[{}][{FLAGS}{}-{}]{otherwise}", to.0, table.list(), from.0, table.first)
            }
            Op::Finish(flag) => {
                let counts: String = self.plan.counters.clone().map(|it| format!(",{FLAGS}{it}")).collect();
                format!("{flags}.finish&&{flags}.finish({}{counts})", flag.0)
            }
            Op::Tick => format!("{flags}.rounds&&{flags}.rounds[0]++"),
            Op::OpenTrace(register) => format!("{FLAGS}{}={flags}.openTrace?.()", register.0),
            Op::Trace(Some(register), flag) => format!("{flags}.trace?.({FLAGS}{},{})", register.0, flag.0),
            Op::Trace(None, flag) => format!("{flags}.trace?.(0,{})", flag.0),
        };
        points.iter().flat_map(|&point| self.plan.at(point)).map(spell).collect::<Vec<_>>().join(",")
    }

    /// Names the variable that holds a value while probes run.
    fn held(&mut self) -> &'static str {
        if !self.stateless && self.variables.first().is_none_or(|first| first != HELD) {
            self.variables.insert(0, HELD.to_string());
        }
        HELD
    }

    /// Names a new variable that keeps its value while the user's code runs.
    fn state(&mut self) -> String {
        self.file.states += 1;
        let name = format!("{FLAGS}s{}", self.file.states);
        if self.stateless { &mut self.file.variables } else { &mut self.variables }.push(name.clone());
        name
    }

    fn wrap(&mut self, span: Span, before: impl Into<String>, after: impl Into<String>) {
        self.wraps.push((span, before.into(), after.into()));
    }

    fn insert(&mut self, at: u32, text: String) {
        self.wrap(Span::at(at), text, "");
    }
}

fn terminated(ops: String) -> String {
    if ops.is_empty() { ops } else { ops + ";" }
}
