//! Writes a formula in the source's own notation, in terms of the parameters.

use glasstest_model::{Numbers, Type, is_in_word};

use crate::Subject;
use crate::inputs::{Input, Role};
use crate::term::{Node, Op, Scalar, Sort, Term, Terms};

const LONGEST: usize = 200;
/// How tightly each form binds. Operators on bits, whose place differs between languages, always get parentheses.
const LOGIC: u8 = 0;
const COMPARISON: u8 = 1;
const SUM: u8 = 2;
const PRODUCT: u8 = 3;
const ATOM: u8 = 4;

pub struct Speller<'s> {
    pub subject: Subject<'s>,
    pub types: &'s [Type],
    pub terms: &'s Terms,
    pub inputs: &'s [Input],
}

impl Speller<'_> {
    /// As an operand of `and`. None if it holds something that has no name or notation, or is too long to read.
    pub fn conjunct(&self, term: Term) -> Option<String> {
        self.operand(term, COMPARISON)
    }

    pub fn negated(&self, text: &str) -> String {
        let is_a_word = text.chars().all(is_in_word);
        format!("{}{}", self.subject.program.rules.words[2], if is_a_word { text.into() } else { format!("({text})") })
    }

    fn operand(&self, term: Term, least: u8) -> Option<String> {
        let (text, binding) = self.spelled(term).filter(|it| it.0.len() <= LONGEST)?;
        Some(if binding < least { format!("({text})") } else { text })
    }

    fn input(&self, symbol: Term) -> Option<(String, u8)> {
        let (input, rules) = (self.inputs.iter().find(|it| it.symbol == symbol)?, self.subject.program.rules);
        let (mut name, mut declared) =
            (self.subject.signature.parameters[input.place[0]].name.clone(), &self.types[input.place[0]]);
        for position in &input.place[1..] {
            let Type::List(item) = crate::vary::contents(declared) else { return None };
            (name, declared) = (format!("{name}[{position}]"), item);
        }
        let is_java_text = rules.numbers == Numbers::Wrapping && *declared == Type::Text;
        Some(match input.role {
            Role::Value if rules.values_change_in_place && matches!(declared, Type::Optional(_)) => {
                (name + ".unwrap()", ATOM)
            }
            Role::Value => (name, ATOM),
            Role::Length => (rules.words[6].replace("{}", &name) + if is_java_text { "()" } else { "" }, ATOM),
            Role::IsAbsent => (format!("{name} == {}", rules.words[5]), COMPARISON),
        })
    }

    fn spelled(&self, term: Term) -> Option<(String, u8)> {
        let rules = self.subject.program.rules;
        let (op, [a, b, _]) = match (self.terms[term].node, self.terms[term].value) {
            (Node::Constant(..), Some(Scalar::Bool(it))) => {
                return Some((rules.words[if it { 3 } else { 4 }].into(), ATOM));
            }
            (Node::Constant(..), Some(Scalar::Integer(it))) => return Some((it.to_string(), ATOM)),
            (Node::Constant(..), Some(Scalar::Float(it))) => return it.is_finite().then(|| (format!("{it:?}"), ATOM)),
            (Node::Apply(op, operands), _) => (op, operands),
            _ => return self.input(term),
        };
        let infix = |a, sign: &str, b, binding: u8, [left, right]: [u8; 2]| {
            Some((format!("{} {sign} {}", self.operand(a, left)?, self.operand(b, right)?), binding))
        };
        // Constants go on the right.
        let compared = |a: Term, [sign, mirrored]: [&str; 2], b| match self.terms[a].node {
            Node::Constant(..) => infix(b, mirrored, a, COMPARISON, [SUM; 2]),
            _ => infix(a, sign, b, COMPARISON, [SUM; 2]),
        };
        let (is_python, has_doubles) = (rules.numbers == Numbers::Unbounded, rules.numbers == Numbers::Doubles);
        match op {
            Op::Not => match self.terms[a].node {
                Node::Apply(Op::Equal, [a, b, _]) => compared(a, ["!="; 2], b),
                Node::Apply(Op::Less, [a, b, _]) if self.terms[a].sort == Sort::Integer => compared(a, [">=", "<="], b),
                Node::Apply(Op::LessOrEqual, [a, b, _]) if self.terms[a].sort == Sort::Integer => {
                    compared(a, [">", "<"], b)
                }
                _ => Some((self.negated(&self.spelled(a)?.0), COMPARISON)),
            },
            Op::And | Op::Or => infix(a, rules.words[usize::from(op == Op::Or)], b, LOGIC, [COMPARISON; 2]),
            Op::Equal => compared(a, ["=="; 2], b),
            Op::Less => compared(a, ["<", ">"], b),
            Op::LessOrEqual => compared(a, ["<=", ">="], b),
            Op::Add | Op::Subtract => infix(a, if op == Op::Add { "+" } else { "-" }, b, SUM, [SUM, PRODUCT]),
            Op::Multiply => infix(a, "*", b, PRODUCT, [PRODUCT, ATOM]),
            Op::Divide
                if self.terms[a].sort == Sort::Float && !rules.is_typed()
                    || self.terms[a].sort == Sort::Integer && !has_doubles =>
            {
                infix(a, "/", b, PRODUCT, [PRODUCT, ATOM])
            }
            Op::FloorDivide if is_python => infix(a, "//", b, PRODUCT, [PRODUCT, ATOM]),
            Op::Remainder | Op::FloorRemainder if is_python == (op == Op::FloorRemainder) => {
                infix(a, "%", b, PRODUCT, [PRODUCT, ATOM])
            }
            Op::BitAnd | Op::BitOr | Op::BitXor => infix(
                a,
                if op == Op::BitAnd {
                    "&"
                } else if op == Op::BitOr {
                    "|"
                } else {
                    "^"
                },
                b,
                LOGIC,
                [ATOM; 2],
            ),
            // These go without saying.
            Op::Wrap(width) if width.bits >= 32 && width.signed && rules.numbers == Numbers::Wrapping => {
                self.spelled(a)
            }
            Op::ToFloat if !rules.values_change_in_place => self.spelled(a),
            _ => None,
        }
    }
}
