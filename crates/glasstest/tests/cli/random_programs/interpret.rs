//! Runs a program, and counts its coverage straight from the definitions, with none of glasstest's code.

use std::collections::{BTreeMap, BTreeSet};

use super::generate::{Extras, FUEL, MODULUS, Number, Program, Statement, Test};
use super::paths::{ENTRY, EXIT, Mark, Part, Traces};

pub struct Expected {
    pub output: String,
    /// For each function, `[covered, total]` by criterion.
    pub figures: Vec<Figures>,
    pub traces: Vec<Traces>,
}

type Figures = BTreeMap<&'static str, [usize; 2]>;
/// A node of the program.
pub type Place = *const ();
/// The conditions that were evaluated, with their values; and the result.
type Evaluation = (BTreeMap<Place, bool>, bool);

pub fn place<T>(node: &T) -> Place {
    std::ptr::from_ref(node).cast()
}

pub fn run(program: &Program) -> Expected {
    let mut machine = Machine::default();
    let mut output = String::new();
    let mut traces: Vec<Traces> = program.functions.iter().map(|_| Traces::default()).collect();
    for &(function, [a, b, c, fuel]) in &program.calls {
        machine.variables = [a, b, c, fuel, 0, 0];
        machine.tracer = Tracer { trace: vec![ENTRY], counts: [(ENTRY, 1)].into(), ..Tracer::default() };
        let result =
            if let Err(Jump::Return(value)) = machine.block(&program.functions[function]) { value } else { -1 };
        std::mem::take(&mut machine.tracer).finish(&mut traces[function]);
        output += &format!("{result}\n");
    }
    let figures = |function: &Vec<Statement>| {
        let mut counter = Counter { machine: &machine, figures: Figures::new() };
        counter.block(function);
        // The definition doesn't say whether an exception ends a visit.
        counter.figures.retain(|&name, _| name != "loop" || program.extras != Extras::Exceptions);
        counter.figures
    };
    Expected { output, figures: program.functions.iter().map(figures).collect(), traces }
}

enum Jump {
    Break,
    Continue,
    Return(i64),
    Throw,
}

/// Follows one call.
#[derive(Default)]
struct Tracer {
    trace: Vec<Mark>,
    /// Those that an exception cut short.
    earlier: Vec<Vec<Mark>>,
    counts: BTreeMap<Mark, i64>,
    /// Whether an exception that no `throw` made is on its way, along no edge.
    is_unwinding: bool,
    open_tries: usize,
}

impl Tracer {
    fn pass(&mut self, here: Place, part: Part) {
        self.trace.extend((!self.is_unwinding).then_some((here, part)));
    }

    fn take(&mut self, here: Place, way: usize) {
        self.pass(here, Part::Way(way));
        *self.counts.entry((here, Part::Way(way))).or_default() += 1;
    }

    /// `start` is how long the trace was at the `try`.
    fn catch(&mut self, here: Place, start: usize) {
        if std::mem::take(&mut self.is_unwinding) {
            self.earlier.push(self.trace.clone());
            self.trace.truncate(start);
            self.pass(here, Part::Way(1));
        }
        self.pass(here, Part::Handler);
        *self.counts.entry((here, Part::Handler)).or_default() += 1;
    }

    fn finish(mut self, traces: &mut Traces) {
        self.pass(EXIT.0, EXIT.1);
        traces.has_handled |= !self.earlier.is_empty();
        traces.runs.extend(self.earlier.into_iter().chain([self.trace]));
        traces.counts.extend((!self.is_unwinding).then_some(self.counts));
    }
}

#[derive(Default)]
struct Machine {
    tracer: Tracer,
    variables: [i64; 6],
    /// A criterion, a node, and which of that node's requirements was met.
    met: BTreeSet<(&'static str, Place, usize)>,
    evaluations: BTreeMap<Place, BTreeSet<Evaluation>>,
}

impl Machine {
    fn block(&mut self, block: &[Statement]) -> Result<(), Jump> {
        block.iter().try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &Statement) -> Result<(), Jump> {
        let here = place(statement);
        self.met.insert(("statement", here, 0));
        self.tracer.pass(here, Part::Start);
        match statement {
            Statement::Assign(variable, value) => self.variables[*variable] = self.number(value)?,
            Statement::If(test, then, otherwise) => {
                let arm = if self.decide(test)? { then } else { otherwise };
                self.block(arm)?;
            }
            Statement::While(test, body) => self.repeat(here, body, |this, _| this.decide(test))?,
            Statement::DoWhile(test, body) => {
                self.repeat(here, body, |this, done| Ok(done == 0 || this.decide(test)?))?
            }
            Statement::For(test, body) => self.repeat(here, body, |this, done| {
                this.variables[FUEL] -= i64::from(done > 0);
                this.decide(test)
            })?,
            Statement::ForEach(variable, body) => {
                let items = self.variables[*variable] as usize;
                self.repeat(here, body, |this, done| {
                    this.met.insert(("branch", here, usize::from(done < items)));
                    this.tracer.take(here, usize::from(done < items));
                    Ok(done < items)
                })?;
            }
            Statement::Switch(variable, cases, has_default) => {
                let labelled = cases.len() - usize::from(*has_default);
                let chosen = usize::try_from(self.variables[*variable]).map_or(labelled, |it| it.min(labelled));
                self.met.insert(("branch", here, chosen));
                self.tracer.take(here, chosen);
                match cases[chosen..].iter().try_for_each(|case| self.block(case)) {
                    Err(Jump::Break) => {}
                    ending => ending?,
                }
            }
            Statement::Try(body, handler, clean_up) => {
                let start = self.tracer.trace.len();
                self.tracer.pass(here, Part::Way(0));
                self.tracer.open_tries += 1;
                let mut ending = self.block(body);
                self.tracer.open_tries -= usize::from(clean_up.is_empty());
                if let Err(Jump::Throw) = ending {
                    self.met.insert(("exception", here, 0));
                    self.tracer.catch(here, start);
                    ending = self.block(handler);
                }
                self.tracer.open_tries -= usize::from(!clean_up.is_empty());
                self.block(clean_up).and(ending)?;
            }
            Statement::Break => Err(Jump::Break)?,
            Statement::Continue => Err(Jump::Continue)?,
            Statement::Return(value) => {
                let value = self.number(value);
                // Outside a `try`, a call has reached the exit once its last statement begins.
                self.tracer.is_unwinding &= self.tracer.open_tries > 0;
                Err(Jump::Return(value?))?
            }
            Statement::Throw => {
                self.met.insert(("exception", here, 0));
                Err(Jump::Throw)?
            }
        }
        Ok(())
    }

    fn repeat(
        &mut self,
        here: Place,
        body: &[Statement],
        goes_on: impl Fn(&mut Self, usize) -> Result<bool, Jump>,
    ) -> Result<(), Jump> {
        let (mut rounds, mut ending) = (0, Ok(()));
        while matches!(ending, Ok(()) | Err(Jump::Continue)) && goes_on(self, rounds)? {
            rounds += 1;
            ending = self.block(body);
        }
        self.met.insert(("loop", here, rounds.min(2)));
        if matches!(ending, Err(Jump::Break | Jump::Continue)) { Ok(()) } else { ending }
    }

    fn decide(&mut self, test: &Test) -> Result<bool, Jump> {
        let mut values = BTreeMap::new();
        let result = self.test(test, &mut values)?;
        self.met.insert(("branch", place(test), result.into()));
        self.evaluations.entry(place(test)).or_default().insert((values, result));
        Ok(result)
    }

    fn test(&mut self, test: &Test, values: &mut BTreeMap<Place, bool>) -> Result<bool, Jump> {
        Ok(match test {
            Test::Not(operand) => !self.test(operand, values)?,
            Test::And(operands) => self.test(&operands[0], values)? && self.test(&operands[1], values)?,
            Test::Or(operands) => self.test(&operands[0], values)? || self.test(&operands[1], values)?,
            Test::Compare(left, operator, right) => {
                let order = self.number(left)?.cmp(&self.number(right)?);
                let value = match *operator {
                    "<" => order.is_lt(),
                    ">" => order.is_gt(),
                    "==" => order.is_eq(),
                    _ => order.is_ne(),
                };
                self.met.insert(("condition", place(test), value.into()));
                values.insert(place(test), value);
                self.tracer.take(place(test), value.into());
                value
            }
        })
    }

    fn number(&mut self, number: &Number) -> Result<i64, Jump> {
        Ok(match number {
            Number::Literal(value) => *value,
            Number::Checked(variable) if self.variables[*variable] == 0 => {
                self.tracer.is_unwinding = true;
                Err(Jump::Throw)?
            }
            Number::Variable(variable) | Number::Checked(variable) => self.variables[*variable],
            Number::Sum(terms) => (self.number(&terms[0])? + self.number(&terms[1])?) % MODULUS,
            Number::Choice(choice) => {
                let arm = if self.decide(&choice.0)? { &choice.1 } else { &choice.2 };
                self.number(arm)?
            }
        })
    }
}

/// Lists a function's requirements against what the machine saw.
struct Counter<'m> {
    machine: &'m Machine,
    figures: Figures,
}

impl Counter<'_> {
    fn add(&mut self, criterion: &'static str, covered: usize, total: usize) {
        let figure = self.figures.entry(criterion).or_default();
        *figure = [figure[0] + covered, figure[1] + total];
    }

    fn require(&mut self, criterion: &'static str, node: Place, which: std::ops::Range<usize>) {
        let covered = which.clone().filter(|&it| self.machine.met.contains(&(criterion, node, it))).count();
        self.add(criterion, covered, which.len());
    }

    fn block(&mut self, block: &[Statement]) {
        for statement in block {
            let here = place(statement);
            if !matches!(statement, Statement::Try(..)) {
                self.require("statement", here, 0..1);
            }
            match statement {
                Statement::Assign(_, value) | Statement::Return(value) => self.number(value),
                Statement::If(test, then, otherwise) => {
                    self.decision(test);
                    [then, otherwise].into_iter().for_each(|arm| self.block(arm));
                }
                Statement::While(test, body) | Statement::For(test, body) | Statement::DoWhile(test, body) => {
                    self.decision(test);
                    self.require("loop", here, usize::from(matches!(statement, Statement::DoWhile(..)))..3);
                    self.block(body);
                }
                Statement::ForEach(_, body) => {
                    self.require("branch", here, 0..2);
                    self.require("loop", here, 0..3);
                    self.block(body);
                }
                Statement::Switch(_, cases, has_default) => {
                    self.require("branch", here, 0..cases.len() + usize::from(!has_default));
                    cases.iter().for_each(|case| self.block(case));
                }
                Statement::Try(body, handler, clean_up) => {
                    self.require("exception", here, 0..1);
                    [body, handler, clean_up].into_iter().for_each(|part| self.block(part));
                }
                Statement::Throw => self.require("exception", here, 0..1),
                Statement::Break | Statement::Continue => {}
            }
        }
    }

    fn number(&mut self, number: &Number) {
        match number {
            Number::Sum(terms) => terms.iter().for_each(|term| self.number(term)),
            Number::Choice(choice) => {
                self.decision(&choice.0);
                [&choice.1, &choice.2].into_iter().for_each(|arm| self.number(arm));
            }
            _ => {}
        }
    }

    fn decision(&mut self, test: &Test) {
        let seen = self.machine.evaluations.get(&place(test)).cloned().unwrap_or_default();
        self.require("branch", place(test), 0..2);
        let [when_false, when_true] = self.conditions(test, &seen);
        self.add("multiple-condition", seen.len(), when_false + when_true);
    }

    /// Gives the number of ways in which the test can be false, and true.
    fn conditions(&mut self, test: &Test, seen: &BTreeSet<Evaluation>) -> [usize; 2] {
        match test {
            Test::Not(operand) => {
                let [when_false, when_true] = self.conditions(operand, seen);
                [when_true, when_false]
            }
            Test::And(operands) | Test::Or(operands) => {
                let [left, right] = operands.each_ref().map(|it| self.conditions(it, seen));
                match test {
                    Test::And(_) => [left[0] + left[1] * right[0], left[1] * right[1]],
                    _ => [left[0] * right[0], left[1] + left[0] * right[1]],
                }
            }
            Test::Compare(..) => {
                let shows_it = |a: &Evaluation, b: &Evaluation| {
                    let differing = a.0.iter().filter(|(condition, value)| b.0.get(condition) == Some(&!**value));
                    a.1 != b.1 && differing.map(|it| *it.0).eq([place(test)])
                };
                self.require("condition", place(test), 0..2);
                self.add("mcdc", seen.iter().any(|a| seen.iter().any(|b| shows_it(a, b))).into(), 1);
                [1, 1]
            }
        }
    }
}
