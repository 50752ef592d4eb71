//! Writes a plan's probes into the source, adding no line and no member.
//!
//! A flag is a `long` constant that the agent turns into an address as the class loads. In a test, probes stand in
//! `(… || true)` and `… && false`, which leave definite assignment as it was.

use std::fmt::Display;

use glasstest_model::{
    Edits, ExprId, Flag, Function, FunctionPlan, Kind, Lines, Op, Plan, Point, Rank, Register, Skip, Span,
};
use glasstest_runner::markers;

use crate::class_file::FLAG_PREFIX;
use crate::lower::Lowered;
use crate::sites::{ConditionForm, FailurePlace, Site, Undecided};

const PROBE: &str = "glasstest.Probe";

/// `release` is the version of Java that the text is compiled as.
pub fn spell(text: &str, release: u16, lowered: &Lowered, plan: &Plan) -> Result<String, Skip> {
    let mut edits = Edits::default();
    let functions = lowered.module.functions.iter().zip(&lowered.sites).zip(&plan.functions).enumerate();
    for (index, ((function, sites), plan)) in functions.filter(|it| !it.1.1.probes.is_empty()) {
        let has_guard = sites.iter().any(|it| matches!(it, Site::Guard));
        let mut speller =
            Speller { text, release, index, function, sites, has_guard, plan: plan.clone(), edits: &mut edits };
        // A switch goes inside other probes on the same span, but around a comparison's own.
        let (orderings, others): (Vec<_>, Vec<_>) =
            sites.iter().rev().partition(|it| matches!(it, Site::Ordering { .. }));
        others.into_iter().for_each(|site| speller.site(site));
        plan.choices().for_each(|(id, switch, alternatives)| speller.choice(id, switch, &alternatives));
        orderings.into_iter().for_each(|site| speller.site(site));
        if let Some(point) = speller.plan.probes.keys().min() {
            let reason =
                format!("glasstest has no place in `{}` for the probe {point:?}; please report this", function.name);
            return Err(Skip::file(Lines::of(text).line(function.head.start), reason));
        }
    }
    Ok(edits.apply(text))
}

struct Speller<'a> {
    text: &'a str,
    release: u16,
    index: usize,
    function: &'a Function,
    sites: &'a [Site],
    /// If so, each of the probes' variables is an array of one.
    has_guard: bool,
    /// The probes not yet spelled.
    plan: FunctionPlan,
    edits: &'a mut Edits,
}

fn address(flag: Flag) -> String {
    format!("{:#x}L", u64::from(FLAG_PREFIX) << 32 | u64::from(flag.0))
}

/// The inside of a string literal with these characters. A Unicode escape for a line end or a quote would end it.
fn string_of(values: &[u32]) -> String {
    values.iter().map(|&it| if it < 0x100 { format!("\\{it:03o}") } else { format!("\\u{it:04x}") }).collect()
}

/// What to put around a `return` or `yield` to run probes once it has its value. The value's type is not known, so it
/// stays where it is.
fn unless_it_throws(span: Span, probes: &str) -> [String; 2] {
    let name = format!("$glasstest_left{}", span.start);
    let rethrow = format!("catch(java.lang.Throwable {name}_){{{name}=false;throw {name}_;}}");
    [format!("{{boolean {name}=true;try{{"), format!("}}{rethrow}finally{{if({name}){{{probes}}}}}}}")]
}

impl Speller<'_> {
    fn site(&mut self, site: &Site) {
        match *site {
            Site::Entry(at) => {
                let entry = self.registers() + &self.statements([Point::Entry]);
                self.edits.insert(at, entry);
            }
            Site::LeadingCall { span, statement } => {
                let entry = self.registers() + &self.hoisted(statement);
                self.edits.wrap(span, "", entry);
            }
            Site::EnumConstants { end, needs_semicolon, statement } => {
                let probes = self.hoisted(statement);
                self.edits.insert(end, format!("{}static{{{probes}}}", if needs_semicolon { ";" } else { "" }));
            }
            Site::LambdaBody { span, statement, doubtful } => {
                let entry = self.registers() + &self.statements([Point::Entry, Point::Before(statement)]);
                // The side compiler takes out the `return` of each marked lambda that is void.
                let mark = doubtful.map(|number| format!("/*glasstest:{number}*/")).unwrap_or_default();
                self.edits.wrap(span, format!("{{{entry}return{mark} "), ";}");
            }
            Site::Statement { span, before, after } => {
                let (before, after) = (self.statements([before]), self.statements([after]));
                self.edits.wrap(span, before, after);
            }
            Site::Leaving { span, jump } => {
                let probes = self.statements([Point::Leave(jump)]);
                if !probes.is_empty() {
                    let [before, after] = unless_it_throws(span, &probes);
                    self.edits.wrap(span, before, after);
                }
            }
            Site::Thrown { span, jump } => {
                if let Some(probes) = self.expression([Point::Leave(jump)]) {
                    self.edits.wrap(span, format!(" {PROBE}.first("), format!(",{probes})"));
                }
            }
            Site::Body { span, test, point } => {
                let verdict = test.and_then(|test| self.function.sole_way_to(test, true));
                let probes = self.statements(verdict.into_iter().chain([point]));
                self.edits.wrap(span, format!("{{{probes}"), "}");
            }
            Site::Yielded { span, points } => {
                let probes = self.statements(points);
                self.edits.wrap(span, format!("{{{probes}yield "), "}");
            }
            Site::Start { at, point } => {
                let probes = self.statements([point]);
                self.edits.insert(at, probes);
            }
            Site::NoMatch { at, arrows, point } => match self.statements([point]) {
                probes if probes.is_empty() => {}
                probes if arrows => self.edits.insert(at, format!("default->{{{probes}}}")),
                probes => self.edits.insert(at, format!("default:{probes}break;")),
            },
            Site::Subject { span, point } => match self.statements([point]) {
                probes if probes.is_empty() => {}
                probes => self.edits.wrap(span, format!("switch(0){{default->{{{probes}yield "), ";}}"),
            },
            Site::Arms { test, then, otherwise, ref undecided } => self.arms(test, then, otherwise, undecided),
            Site::Step { span, point } => {
                let probes: String = self.take([point]).into_iter().map(|op| self.statement(op) + ",").collect();
                self.edits.wrap(span, probes, "");
            }
            // Before Java 8, `?:` hid the field's type from inference.
            Site::Initialiser { point, block: Some(block), .. } if self.release < 8 => {
                let probes = self.statements([Point::Entry, point]);
                self.edits.insert(block.at, format!("{}{{{probes}}}", if block.is_static { "static" } else { "" }));
            }
            Site::Initialiser { span, point, ref declared_type, is_bare_array, .. } => {
                self.initialiser(span, point, declared_type, is_bare_array);
            }
            Site::Condition { span, id, ref form } => self.condition(span, id, form),
            Site::Settle { span, ref undecided } => {
                let failures = self.failures(undecided);
                self.wrap_test(span, !undecided.matched_when, None, Some(failures));
            }
            Site::Failed { span, place, ref undecided } => self.failed(span, place, undecided),
            Site::Ordering { span, id, operator } => {
                if let Some(first) = self.plan.edge(id) {
                    self.edits.wrap(
                        span,
                        format!(" {PROBE}.order({},", address(first)),
                        format!("){}0", operator.text(self.text)),
                    );
                    self.edits.replace(operator, ",");
                }
            }
            Site::Guard | Site::Discarded(_) => {}
            Site::Reset { span, ref undecided } => {
                let resets: Vec<_> =
                    undecided.conditions.iter().map(|&id| format!("({}=false)", self.pending(id))).collect();
                self.wrap_test(span, undecided.matched_when, Some(resets.join("|")), None);
            }
        }
    }

    fn choice(&mut self, id: ExprId, switch: Flag, alternatives: &[(u8, &str)]) {
        let (expr, on) = (&self.function[id], format!("{PROBE}.on({})", address(switch)));
        let is_statement = matches!(expr.kind, Kind::Statement { .. });
        let arm = |(at, &(number, text)): (usize, &(u8, &str))| {
            let text = markers::alternative(
                switch,
                number,
                &if is_statement { format!("{{{text}}}") } else { format!("({text})") },
            );
            match (is_statement, at + 1 == alternatives.len()) {
                (true, true) => format!("else{text}"),
                (true, false) => format!("else if({on}=={number}){text}"),
                (false, true) => format!(":{text}"),
                (false, false) => format!(":{on}=={number}?{text}"),
            }
        };
        let arms = String::from_iter(alternatives.iter().enumerate().map(arm));
        let (start, end) = (markers::switch(switch, is_statement), markers::END);
        if is_statement {
            return self.edits.wrap(expr.span, format!("{start}{{if({on}==0){{"), format!("}}{arms}}}{end}"));
        }
        let is_discarded = self.sites.iter().any(|it| matches!(*it, Site::Discarded(it) if it == id));
        let callee = if is_discarded { format!("{PROBE}.discard") } else { String::new() };
        self.edits.wrap(expr.span, format!("{start}{callee}({on}==0?("), format!("){arms}){end}"));
    }

    fn take(&mut self, points: impl IntoIterator<Item = Point>) -> Vec<Op> {
        points.into_iter().filter_map(|point| self.plan.probes.remove(&point)).flatten().collect()
    }

    fn variable(&self, name: impl Display) -> String {
        format!("$glasstest{}_{name}{}", self.index, if self.has_guard { "[0]" } else { "" })
    }

    fn declaration(&self, ty: &str, variable: &str, value: &str) -> String {
        match variable.strip_suffix("[0]") {
            Some(array) => format!("{ty}[] {array}={{{value}}};"),
            None => format!("{ty} {variable}={value};"),
        }
    }

    fn register(&self, register: Register) -> String {
        self.plan.counter(register).map_or_else(|| self.variable(register.0), |it| format!("{}[{it}]", self.counters()))
    }

    fn counters(&self) -> String {
        format!("$glasstest{}_counts", self.index)
    }

    /// A variable that is true from the start of a record pattern's test until it has matched or its failure is recorded.
    fn pending(&self, condition: ExprId) -> String {
        self.variable(format_args!("pending{}", condition.0))
    }

    fn registers(&self) -> String {
        let registers = (0..self.plan.registers).filter(|it| !self.plan.counters.contains(it));
        let registers = registers.map(|it| self.declaration("int", &self.register(Register(it)), "0"));
        let counters = Some(self.plan.counters.len()).filter(|&length| length > 0);
        let counters = counters.map(|length| format!("long[] {}=new long[{length}];", self.counters()));
        let pending = self.sites.iter().filter_map(|site| match *site {
            Site::Condition { id, form: ConditionForm::Deconstruction, .. } => {
                Some(self.declaration("boolean", &self.pending(id), "false"))
            }
            _ => None,
        });
        let marker = self.plan.choices().next().map(|_| markers::FUNCTION.to_string());
        marker.into_iter().chain(registers).chain(counters).chain(pending).collect()
    }

    /// An operation as a statement, without the semicolon.
    fn statement(&self, op: Op) -> String {
        match op {
            Op::Tick => format!("{PROBE}.tick()"),
            Op::Mark(flag) => format!("{PROBE}.mark({})", address(flag)),
            Op::MarkAt(flag, register) => format!("{PROBE}.mark({}+{})", address(flag), self.register(register)),
            Op::Rank { flag, register, least, most } => {
                format!("{PROBE}.mark({}+{})", address(flag), Rank::spell(&self.register(register), least, most))
            }
            Op::Set(register, value) => format!("{}={value}", self.register(register)),
            Op::Add(register, value) => format!("{}+={value}", self.register(register)),
            Op::Count(register) => format!("{0}={0}==0?1:2", self.register(register)),
            Op::LookUp { to, from, table } => {
                let (table, to, from) = (&self.plan.tables[table as usize], self.register(to), self.register(from));
                let (values, otherwise) = (string_of(&table.values), table.otherwise.unwrap_or(0));
                format!("{to}={PROBE}.lookUp(\"{values}\",{from}-{},{otherwise})", table.first)
            }
            Op::Finish(flag) => format!("{PROBE}.finish({},{})", address(flag), self.counters()),
            Op::OpenTrace(register) => format!("{}={PROBE}.openTrace()", self.register(register)),
            Op::Trace(register, flag) => {
                let call = register.map_or("0".into(), |it| self.register(it));
                format!("{PROBE}.trace({call},{})", address(flag))
            }
        }
    }

    /// The leading space parts them from a keyword before.
    fn statements(&mut self, points: impl IntoIterator<Item = Point>) -> String {
        self.take(points).into_iter().map(|op| format!(" {};", self.statement(op))).collect()
    }

    /// A boolean expression, whose value means nothing, that runs the probes if there are any.
    fn expression(&mut self, points: impl IntoIterator<Item = Point>) -> Option<String> {
        let operands = self.take(points).into_iter().map(|op| match op {
            Op::Mark(_) | Op::MarkAt(..) | Op::Rank { .. } => self.statement(op).replacen(".mark(", ".hit(", 1),
            Op::Finish(_) | Op::Trace(..) => self.statement(op),
            _ => format!("({})<0", self.statement(op)),
        });
        operands.reduce(|all, next| format!("{all}|{next}"))
    }

    /// The probes of the entry and of a first statement that nothing may precede. They are written after it, and the
    /// calls among them are moved to the start of the compiled method.
    fn hoisted(&mut self, statement: ExprId) -> String {
        let spelled = self.take([Point::Entry, Point::Before(statement)]).into_iter().map(|op| match op {
            Op::Mark(flag) => format!("{PROBE}.markFirst({});", address(flag)),
            Op::Trace(_, flag) => format!("{PROBE}.traceFirst({});", address(flag)),
            _ => self.statement(op) + ";",
        });
        spelled.collect()
    }

    /// Runs probes before or after a test, joined by `&&` or else by `||`, and keeps its value.
    fn wrap_test(&mut self, span: Span, by_and: bool, before: Option<String>, after: Option<String>) {
        let (joint, neutral) = if by_and { ("&&", "||true") } else { ("||", "&&false") };
        if before.is_some() || after.is_some() {
            let before = before.map(|probes| format!("({probes}{neutral}){joint}")).unwrap_or_default();
            let after = after.map(|probes| format!("{joint}({probes}{neutral})")).unwrap_or_default();
            self.edits.wrap(span, format!("({before}("), format!("){after})"));
        }
    }

    fn condition(&mut self, span: Span, id: ExprId, form: &ConditionForm) {
        let [when_false, when_true] = [false, true].map(|value| self.expression([Point::Condition(id, value)]));
        match form {
            ConditionForm::Plain => {
                self.wrap_test(span, false, None, when_false);
                self.wrap_test(span, true, None, when_true);
            }
            ConditionForm::TypeTest { operand, is_variable: true, erased_type } => {
                let name = operand.text(self.text);
                let before = when_false.map(|probes| format!("{name} instanceof {erased_type}||{probes}"));
                self.wrap_test(span, true, before, when_true);
            }
            ConditionForm::TypeTest { operand, erased_type, .. } => {
                self.wrap_test(span, true, None, when_true);
                if let Some(probes) = when_false {
                    let after = format!("),{PROBE}.kept() instanceof {erased_type}||{probes})");
                    self.edits.wrap(*operand, format!(" {PROBE}.first({PROBE}.keep("), after);
                }
            }
            ConditionForm::Deconstruction => {
                let pending = self.pending(id);
                let matched = format!("({pending}=false)|{}", when_true.as_deref().unwrap_or("false"));
                self.wrap_test(span, true, Some(format!("({pending}=true)")), Some(matched));
            }
        }
    }

    /// An expression that records which of some record patterns has just failed.
    fn failures(&mut self, undecided: &Undecided) -> String {
        let mut failures = String::from("false");
        for &id in &undecided.conditions {
            if let Some(probes) = self.expression([Point::Condition(id, false)]) {
                failures += &format!("|({}&&{probes})", self.pending(id));
            }
        }
        failures
    }

    /// A verdict that alone leads to an arm is recorded there, which is cheaper and leaves the test as it is.
    fn arms(&mut self, test: ExprId, then: Span, otherwise: Option<Span>, undecided: &Undecided) {
        let [when_false, when_true] = [false, true].map(|result| {
            let verdict = self.function.sole_way_to(test, result);
            if undecided.conditions.is_empty() || undecided.matched_when == result {
                return self.statements(verdict);
            }
            self.statements(verdict) + &format!("if({}){{}}", self.failures(undecided))
        });
        let added =
            if otherwise.is_none() && !when_false.is_empty() { format!("else{{{when_false}}}") } else { String::new() };
        self.edits.wrap(then, format!("{{{when_true}"), format!("}}{added}"));
        if let Some(otherwise) = otherwise {
            self.edits.wrap(otherwise, format!("{{{when_false}"), "}");
        }
    }

    fn failed(&mut self, span: Span, place: FailurePlace, undecided: &Undecided) {
        let probes = format!("if({}){{}}", self.failures(undecided));
        let (before, after) = match place {
            FailurePlace::BeforeBody => (format!("{{{probes}"), "}".into()),
            FailurePlace::AfterLoop => (String::new(), probes),
            FailurePlace::BeforeValue => (format!("switch(0){{default->{{{probes}yield "), ";}}".into()),
            FailurePlace::AfterValue => {
                let [before, after] = unless_it_throws(span, &probes);
                (format!(" switch(0){{default->{before}yield "), format!(";{after}}}"))
            }
        };
        self.edits.wrap(span, before, after);
    }

    /// The arm that is never taken has the declared type, so the value is converted as before.
    fn initialiser(&mut self, span: Span, point: Point, declared_type: &str, is_bare_array: bool) {
        let Some(probes) = self.expression([Point::Entry, point]) else { return };
        let never = match declared_type {
            "boolean" => "false".into(),
            "byte" | "short" | "char" | "int" | "long" | "float" | "double" => format!("({declared_type})0"),
            // These take an `int` constant.
            "Byte" | "Short" | "Character" => format!("({declared_type})null"),
            _ => "null".into(),
        };
        let array = if is_bare_array { format!("new {declared_type}") } else { String::new() };
        self.edits.wrap(span, format!("({probes})&&false?{never}:({array}"), ")");
    }
}
