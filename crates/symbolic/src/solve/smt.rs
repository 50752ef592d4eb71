//! Spells formulas in SMT-LIB, and reads the reply. What can't be said exactly is left open, so "unsat" is always a proof.

use std::fmt::Write;

use super::{Answer, Assignment};
use crate::term::{Node, Op, Scalar, Sort, Term, Terms};

/// Integers up to this are exact as floats.
const EXACT: i128 = 1 << 53;

/// A float is a real number, with a flag for NaN. The infinities are two numbers beyond all the others.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Floats {
    /// The result of arithmetic may be anything.
    Soundly,
    /// Arithmetic is exact and nothing is NaN, which is good enough for a candidate.
    AsReals,
}

pub struct Query {
    pub script: String,
    /// The terms whose values it asks for.
    asked: Vec<Term>,
}

fn integer(value: i128) -> String {
    if value < 0 { format!("(- {})", value.unsigned_abs()) } else { value.to_string() }
}

fn real(value: f64) -> String {
    let magnitude = match value.abs() {
        f64::INFINITY => format!("1{}.0", "0".repeat(400)),
        // No float has more digits after the point.
        finite if finite.is_finite() => format!("{finite:.1074}").trim_end_matches('0').to_string() + "0",
        _ => "0.0".into(),
    };
    if value < 0.0 { format!("(- {magnitude})") } else { magnitude }
}

struct Writer<'t> {
    terms: &'t Terms,
    floats: Floats,
}

impl Writer<'_> {
    fn name(&self, term: Term) -> String {
        match (self.terms[term].node, self.terms[term].value) {
            (Node::Constant(..), Some(Scalar::Bool(value))) => value.to_string(),
            (Node::Constant(..), Some(Scalar::Integer(value))) => integer(value),
            (Node::Constant(..), Some(Scalar::Float(value))) => real(value),
            _ => format!("t{}", term.index()),
        }
    }

    fn is_nan(&self, term: Term) -> String {
        match (self.terms[term].node, self.terms[term].value) {
            (Node::Constant(..), Some(Scalar::Float(value))) => value.is_nan().to_string(),
            (Node::Apply(Op::ToFloat, _), _) => "false".into(),
            _ if self.floats == Floats::AsReals => "false".into(),
            _ => format!("n{}", term.index()),
        }
    }

    /// None if it is left open.
    fn definition(&self, term: Term, op: Op, operands: [Term; 3]) -> Option<String> {
        let ([a, b, c], fixed) = (operands.map(|it| self.name(it)), self.terms.fixed(operands[1]));
        let are_floats = self.terms[operands[1]].sort == Sort::Float;
        let plain = |word: &str| format!("({word} {a} {b})");
        let comparison = |word: &str| match are_floats {
            true => {
                format!("(and (not {}) (not {}) {})", self.is_nan(operands[0]), self.is_nan(operands[1]), plain(word))
            }
            false => plain(word),
        };
        // SMT-LIB's division leaves a remainder that is never negative.
        let floor = || format!("(ite (> {b} 0) (div {a} {b}) (div (- {a}) (- {b})))");
        Some(match op {
            Op::Not => format!("(not {a})"),
            Op::And => plain("and"),
            Op::Or => plain("or"),
            Op::Choose => format!("(ite {a} {b} {c})"),
            Op::Equal => comparison("="),
            Op::Less => comparison("<"),
            Op::LessOrEqual => comparison("<="),
            _ if are_floats && self.floats == Floats::Soundly => return None,
            Op::Add => plain("+"),
            Op::Subtract => plain("-"),
            Op::Multiply => plain("*"),
            Op::Divide if are_floats => plain("/"),
            Op::Narrow => a,
            Op::Floor => format!("(to_int {a})"),
            _ if are_floats => return None,
            Op::ToFloat if self.floats == Floats::AsReals => format!("(to_real {a})"),
            Op::ToFloat => format!("(ite (<= (- {EXACT}) {a} {EXACT}) (to_real {a}) r{})", term.index()),
            Op::Divide => format!("(ite (>= {a} 0) (div {a} {b}) (- (div (- {a}) {b})))"),
            Op::Remainder => format!("(ite (>= {a} 0) (mod {a} {b}) (- (mod (- {a}) {b})))"),
            Op::FloorDivide if fixed.is_some_and(|it| it > 0) => plain("div"),
            Op::FloorDivide => floor(),
            Op::FloorRemainder if fixed.is_some_and(|it| it > 0) => plain("mod"),
            Op::FloorRemainder => format!("(ite (> {b} 0) (mod {a} {b}) (- (mod (- {a}) {b})))"),
            Op::Power => format!("(* 1 {})", vec![a; fixed.filter(|it| (1..=4).contains(it))? as usize].join(" ")),
            Op::Wrap(width) => {
                let (least, most, count) = (integer(width.least()), width.most(), 1_i128 << width.bits);
                format!("(ite (<= {least} {a} {most}) {a} (+ {least} (mod (- {a} {least}) {count})))")
            }
            Op::BitAnd | Op::BitOr | Op::BitXor => {
                let both = fixed
                    .map(|mask| masked(&a, mask))
                    .or_else(|| self.terms.fixed(operands[0]).map(|mask| masked(&b, mask)))?;
                match op {
                    Op::BitAnd => both,
                    Op::BitOr => format!("(- (+ {a} {b}) {both})"),
                    _ => format!("(- (+ {a} {b}) (* 2 {both}))"),
                }
            }
        })
    }
}

/// A value's bits under a mask, as a sum over the mask's runs of ones.
fn masked(value: &str, mask: i128) -> String {
    if mask < 0 {
        return format!("(- {value} {})", masked(value, !mask));
    }
    let (mut sum, mut rest) = (String::from("(+ 0 0"), mask as u128);
    while rest != 0 {
        let unit = 1_u128 << rest.trailing_zeros();
        let count = 1_u128 << (rest / unit).trailing_ones();
        _ = write!(sum, " (* {unit} (mod (div {value} {unit}) {count}))");
        rest -= (count - 1) * unit;
    }
    sum + ")"
}

impl Query {
    pub fn of(terms: &Terms, formulas: &[Term], watched: &[Term], floats: Floats) -> Self {
        let (writer, mut script, mut asked) = (Writer { terms, floats }, String::new(), Vec::new());
        for term in terms.cone(&[formulas, watched].concat()) {
            let (entry, at) = (terms[term], term.index());
            let sort = ["Bool", "Int", "Real"][entry.sort as usize];
            let definition = match entry.node {
                Node::Constant(..) => continue,
                Node::Symbol => None,
                Node::Apply(op, operands) => writer.definition(term, op, operands),
            };
            match entry.node {
                _ if entry.sort != Sort::Float || floats == Floats::AsReals => {}
                Node::Apply(Op::ToFloat, [whole, ..]) => {
                    let whole = writer.name(whole);
                    _ = writeln!(
                        script,
                        "(declare-const r{at} Real)(assert (ite (> {whole} 0) (>= r{at} {EXACT}.0) (<= r{at} (- {EXACT}.0))))"
                    );
                }
                Node::Apply(Op::Choose, [test, a, b]) => {
                    _ = writeln!(
                        script,
                        "(declare-const n{at} Bool)(assert (= n{at} (ite {} {} {})))",
                        writer.name(test),
                        writer.is_nan(a),
                        writer.is_nan(b)
                    );
                }
                _ => _ = writeln!(script, "(declare-const n{at} Bool)"),
            }
            // With `define-fun`, Z3 takes time in proportion to the square of the formula's size.
            _ = writeln!(script, "(declare-const t{at} {sort})");
            if let Some(definition) = &definition {
                _ = writeln!(script, "(assert (= t{at} {definition}))");
            } else {
                let bounds = [(">=", entry.bounds.least), ("<=", entry.bounds.most)];
                for (word, bound) in
                    bounds.into_iter().filter_map(|it| Some((it.0, it.1?))).filter(|_| entry.sort == Sort::Integer)
                {
                    _ = writeln!(script, "(assert ({word} t{at} {}))", integer(bound));
                }
            }
            asked.extend((entry.node == Node::Symbol || watched.contains(&term)).then_some(term));
        }
        formulas.iter().for_each(|&it| _ = writeln!(script, "(assert {})", writer.name(it)));
        script += "(check-sat-using (then simplify propagate-values solve-eqs smt))\n";
        let value = |&term: &Term| match terms[term].sort {
            Sort::Float => {
                format!("(eval {} :completion true)(eval t{} :completion true)\n", writer.is_nan(term), term.index())
            }
            _ => format!("(eval t{} :completion true)\n", term.index()),
        };
        Self { script: script + &asked.iter().map(value).collect::<String>(), asked }
    }

    /// An error in the script comes before the verdict, and so is never taken for one.
    pub fn read(&self, terms: &Terms, reply: &str) -> Answer {
        let spaced = reply.replace('(', " ( ").replace(')', " ) ");
        let mut words = spaced.split_whitespace();
        match words.next() {
            Some("unsat") => Answer::Impossible,
            Some("sat") => {
                let mut value = |term: Term| match terms[term].sort {
                    Sort::Bool => Some(Scalar::Bool(words.next()? == "true")),
                    Sort::Integer => Some(Scalar::Integer(match words.next()? {
                        "(" => -(words.nth(1)?.parse().unwrap_or(i128::MAX), words.next()).0,
                        digits => digits.parse().unwrap_or(i128::MAX),
                    })),
                    Sort::Float => {
                        let (is_nan, number) = (words.next()? == "true", number(&mut words)?);
                        Some(Scalar::Float(if is_nan { f64::NAN } else { number }))
                    }
                };
                let assignment: Option<Assignment> =
                    self.asked.iter().map(|&term| Some((term, value(term)?))).collect();
                assignment.map_or(Answer::Unknown, Answer::Possible)
            }
            _ => Answer::Unknown,
        }
    }
}

fn number<'w>(words: &mut impl Iterator<Item = &'w str>) -> Option<f64> {
    let first = words.next()?;
    if first != "(" {
        return first.parse().ok();
    }
    let value = match words.next()? {
        "-" => -number(words)?,
        "/" => number(words)? / number(words)?,
        _ => return None,
    };
    words.next().map(|_| value)
}
