//! Spells probes into the preprocessed text, adding no line. runtimes/c/runtime.h has what they call.

use std::collections::BTreeMap;
use std::fmt::Write;

use glasstest_model::{Edits, Flag, FunctionPlan, Op, Plan, Point, Rank, Register, Span, UnitKey};

use crate::lower::{Layout, Site};

/// The probes of one translation unit.
pub struct Speller {
    edits: Edits,
    /// How many flags each unit has.
    units: BTreeMap<UnitKey, u32>,
    /// By name, how many counts each is for.
    sieves: BTreeMap<String, usize>,
    /// ThreadSanitizer would report plain stores from two threads as a race.
    atomic: bool,
}

/// A unit's flags are a static array, over which the runtime maps their part of the lane. So a probe is one store to a
/// fixed address, and each unit takes whole pages.
pub fn page_size() -> u32 {
    // SAFETY: `sysconf` takes no pointers.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as u32 }
}

impl Speller {
    pub fn new(atomic: bool) -> Self {
        Self { edits: Edits::default(), units: BTreeMap::new(), sieves: BTreeMap::new(), atomic }
    }

    pub fn has_probes(&self) -> bool {
        !self.units.is_empty()
    }

    pub fn add(&mut self, key: UnitKey, layouts: &[Layout], plan: &Plan) {
        for (layout, probes) in layouts.iter().zip(&plan.functions).filter(|it| !it.1.probes.is_empty()) {
            self.units.insert(key, plan.flags);
            let finishes = probes
                .probes
                .values()
                .flatten()
                .filter_map(|op| if let Op::Finish(it) = op { Some(it.0) } else { None });
            self.sieves.extend(finishes.map(|flag| (sieve_name(key, flag), probes.counters.len())));
            FunctionSpeller { key, probes, atomic: self.atomic }.spell(layout, &mut self.edits);
        }
    }

    /// `runtime_end` is where the runtime's own text ends, which is before any of the user's.
    pub fn finish(mut self, text: &str, runtime_end: u32) -> String {
        let (mut arrays, mut calls, page) = (String::new(), String::new(), page_size());
        for (key, flags) in self.units {
            let size = flags.next_multiple_of(page);
            // Unlike `char`, `_Bool` can't alias the program's own data, so a probe forces no reloads.
            write!(arrays, "static volatile _Bool glasstest_{key}[{size}] __attribute__((__aligned__({page}))); ").ok();
            write!(arrays, "static long glasstest_base_{key}; ").ok();
            write!(calls, "glasstest_base_{key} = glasstest_attach(\"{key}\", glasstest_{key}, {size}); ").ok();
        }
        for (name, counts) in self.sieves {
            write!(arrays, "static volatile unsigned {name}[{}]; ", 2 + counts + counts * counts).ok();
        }
        let start = "__attribute__((__constructor__(100))) static void glasstest_start(void)";
        self.edits.insert(runtime_end, format!(" {arrays}{start} {{ {calls}}}"));
        self.edits.apply(text)
    }
}

struct FunctionSpeller<'p> {
    key: UnitKey,
    probes: &'p FunctionPlan,
    atomic: bool,
}

impl FunctionSpeller<'_> {
    fn spell(&self, layout: &Layout, edits: &mut Edits) {
        let qualifier = if layout.returns_twice { "volatile " } else { "" };
        let mut declarations = String::new();
        for register in (0..self.probes.registers).filter(|it| !self.probes.counters.contains(it)) {
            write!(declarations, "{qualifier}unsigned long glasstest_r{register} = 0; ").ok();
        }
        for (index, table) in self.probes.tables.iter().enumerate() {
            write!(declarations, "static const unsigned short glasstest_t{index}[] = {{{}}}; ", table.list()).ok();
        }
        if let counters @ 1.. = self.probes.counters.len() {
            write!(declarations, "{qualifier}unsigned long glasstest_counts[{counters}]; ").ok();
        }
        edits.wrap(layout.body, format!("{{ {declarations}{}", self.statements(Point::Entry)), " }");
        layout.sites.iter().rev().for_each(|&(span, site)| self.site(span, site, edits));
    }

    fn site(&self, span: Span, site: Site, edits: &mut Edits) {
        let has_any = |points: &[Point]| points.iter().any(|&it| !self.probes.at(it).is_empty());
        let verdicts = |id| [true, false].map(|value| Point::Condition(id, value));
        let choice = |id| {
            let [when_true, when_false] = verdicts(id).map(|point| self.operands(point));
            format!("? ({when_true}1) : ({when_false}0)")
        };
        let keep = " __extension__ ({ __auto_type glasstest_value = ((void) 0, ";
        match site {
            Site::Preceded(point) => edits.wrap(span, self.statements(point), ""),
            Site::Followed(point) => edits.wrap(span, "", self.statements(point)),
            Site::SwitchBody(Some(point)) if has_any(&[point]) => {
                edits.wrap(span, format!("{{ default: {}break; ", self.statements(point)), " }");
            }
            Site::Body | Site::SwitchBody(_) => edits.wrap(span, "{ ", " }"),
            Site::Step(id) => edits.wrap(span, self.operands(Point::Before(id)), ""),
            Site::Condition(id) if has_any(&verdicts(id)) => edits.wrap(span, "((", format!(") {})", choice(id))),
            Site::KeptCondition(id) if has_any(&verdicts(id)) => {
                edits.wrap(span, keep, format!("); glasstest_value {}; glasstest_value; }})", choice(id)));
            }
            Site::Returned(id) if has_any(&[Point::Leave(id)]) => {
                edits.wrap(span, keep, format!("); {}glasstest_value; }})", self.statements(Point::Leave(id))));
            }
            Site::Ordering { id, operator, token, ty } => {
                let Some(Flag(first)) = self.probes.edge(id) else { return };
                let (left, right) = ("glasstest_left", "glasstest_right");
                let distance = format!(
                    "{left} == {right} ? 1 : {left} < {right} ? ({left} + 1 == {right} ? 0 : 3) : {left} - 1 == {right} ? 2 : 3"
                );
                let raise = self.raise(&format!("{first} + ({distance})"));
                edits.wrap(
                    span,
                    format!(" __extension__ ({{ {ty} {left} = ("),
                    format!("); {raise}; {left} {token} {right}; }})"),
                );
                edits.replace(operator, format!("), {right} = ("));
            }
            Site::Condition(_) | Site::KeptCondition(_) | Site::Returned(_) => {}
        }
    }

    fn statements(&self, point: Point) -> String {
        self.probes.at(point).iter().map(|&op| format!(" {}; ", self.op(op))).collect()
    }

    /// For the left of a comma expression.
    fn operands(&self, point: Point) -> String {
        self.probes.at(point).iter().map(|&op| format!("{}, ", self.op(op))).collect()
    }

    fn raise(&self, index: &str) -> String {
        match self.atomic {
            true => format!("__atomic_store_n(&glasstest_{}[{index}], 1, 0)", self.key),
            false => format!("glasstest_{}[{index}] = 1", self.key),
        }
    }

    fn op(&self, op: Op) -> String {
        let (key, raise) = (self.key, |index: String| self.raise(&index));
        let register = |it: Register| match self.probes.counter(it) {
            Some(counter) => format!("glasstest_counts[{counter}]"),
            None => format!("glasstest_r{}", it.0),
        };
        match op {
            Op::Mark(flag) => raise(flag.0.to_string()),
            Op::MarkAt(flag, at) => raise(format!("{} + {}", flag.0, register(at))),
            Op::Rank { flag, register: count, least, most } => {
                raise(format!("{} + {}", flag.0, Rank::spell(&register(count), least, most)))
            }
            Op::Set(to, value) => format!("{} = {value}", register(to)),
            Op::Add(to, value) => format!("{} += {value}", register(to)),
            Op::Count(of) => format!("{0} = 1 + ({0} != 0)", register(of)),
            Op::LookUp { to, from, table: index } => {
                let (table, to) = (&self.probes.tables[index as usize], register(to));
                let (at, length) = (format!("{} - {}", register(from), table.first), table.values.len());
                match table.otherwise {
                    Some(otherwise) => format!("{to} = {at} < {length} ? glasstest_t{index}[{at}] : {otherwise}U"),
                    None => format!("{to} = glasstest_t{index}[{at}]"),
                }
            }
            Op::Finish(Flag(flag)) => {
                let (length, sieve) = (self.probes.counters.len(), sieve_name(key, flag));
                format!(
                    "glasstest_finish(glasstest_{key}, glasstest_base_{key}, {flag}, glasstest_counts, {length}, {sieve})"
                )
            }
            Op::OpenTrace(call) => format!("{} = glasstest_next_call()", register(call)),
            Op::Tick => String::new(),
            Op::Trace(call, flag) => {
                format!("glasstest_trace({}, glasstest_base_{key}, {})", call.map_or("0".into(), register), flag.0)
            }
        }
    }
}

/// What the runtime remembers of the counts that come with a flag.
fn sieve_name(key: UnitKey, flag: u32) -> String {
    format!("glasstest_sieve_{key}_{flag}")
}
