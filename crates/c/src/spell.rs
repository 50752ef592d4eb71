//! Spells probes into the preprocessed text, adding no line. runtimes/c/runtime.h has what they call.

use std::collections::BTreeMap;
use std::fmt::Write;

use glasstest_model::{Edits, FunctionPlan, Op, Plan, Point, Span, UnitKey};

use crate::lower::{Layout, Site};

/// The probes of one translation unit.
pub struct Speller {
    edits: Edits,
    /// How many flags each unit has.
    units: BTreeMap<UnitKey, u32>,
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
        Self { edits: Edits::default(), units: BTreeMap::new(), atomic }
    }

    pub fn has_probes(&self) -> bool {
        !self.units.is_empty()
    }

    pub fn add(&mut self, key: UnitKey, layouts: &[Layout], plan: &Plan) {
        for (layout, probes) in layouts.iter().zip(&plan.functions).filter(|it| !it.1.probes.is_empty()) {
            self.units.insert(key, plan.flags);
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
        let registers: String =
            (0..self.probes.registers).map(|it| format!("{qualifier}unsigned long glasstest_r{it} = 0; ")).collect();
        edits.wrap(layout.body, format!("{{ {registers}{}", self.statements(Point::Entry)), " }");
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

    fn op(&self, op: Op) -> String {
        let key = self.key;
        let raise = |index: String| match self.atomic {
            true => format!("__atomic_store_n(&glasstest_{key}[{index}], 1, 0)"),
            false => format!("glasstest_{key}[{index}] = 1"),
        };
        match op {
            Op::Mark(flag) => raise(flag.0.to_string()),
            Op::MarkAt(flag, register) => raise(format!("{} + glasstest_r{}", flag.0, register.0)),
            Op::Set(register, value) => format!("glasstest_r{} = {value}", register.0),
            Op::Add(register, value) => format!("glasstest_r{} += {value}", register.0),
            Op::Count(register) => format!("glasstest_r{0} = 1 + (glasstest_r{0} != 0)", register.0),
            Op::OpenTrace(register) => format!("glasstest_r{} = glasstest_next_call()", register.0),
            Op::Tick => String::new(),
            Op::Trace(register, flag) => {
                let call = register.map_or("0".to_string(), |it| format!("glasstest_r{}", it.0));
                format!("glasstest_trace({call}, glasstest_base_{key}, {})", flag.0)
            }
        }
    }
}
