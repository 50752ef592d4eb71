//! Search guided by branch distance: each symbol in turn moves, in growing steps, while that brings the formulas nearer to true.

use super::Assignment;
use crate::term::{Node, Op, Scalar, Sort, Term, Terms};

/// In evaluations of one term.
const BUDGET: usize = 150_000;
const MOST_TRIALS: usize = 600;
const FAR: f64 = 1e30;

struct Descent<'t> {
    terms: &'t Terms,
    cone: Vec<Term>,
    /// Positions in the cone: of each term's operands, and of the formulas.
    operands: Vec<[usize; 3]>,
    formulas: Vec<usize>,
    values: Vec<Option<Scalar>>,
    /// How far each formula is from false and from true.
    distances: Vec<[f64; 2]>,
    best: f64,
    trials: usize,
}

pub fn solve(terms: &Terms, formulas: &[Term]) -> Option<Assignment> {
    let cone = terms.cone(formulas);
    let position = |term: Term| cone.binary_search(&term).unwrap_or(0);
    let operands =
        cone.iter().map(|&it| if let Node::Apply(_, all) = terms[it].node { all.map(position) } else { [0; 3] });
    let start = |&term: &Term| {
        terms[term].value.or(Some(match terms[term].sort {
            Sort::Bool => Scalar::Bool(false),
            Sort::Integer => Scalar::Integer(terms[term].bounds.clamp(0)),
            Sort::Float => Scalar::Float(0.0),
        }))
    };
    let symbols: Vec<usize> = (0..cone.len()).filter(|&at| terms[cone[at]].node == Node::Symbol).collect();
    // The last formula is usually the one that is false, so its constants are the likeliest values.
    let hints = terms
        .cone(&formulas[formulas.len().saturating_sub(1)..])
        .into_iter()
        .filter(|&it| matches!(terms[it].node, Node::Constant(..)));
    let hints: Vec<Scalar> = hints.filter_map(|it| terms[it].value).take(12).collect();
    let mut descent = Descent {
        terms,
        operands: operands.collect(),
        formulas: formulas.iter().map(|&it| position(it)).collect(),
        values: cone.iter().map(start).collect(),
        distances: vec![[0.0; 2]; cone.len()],
        best: 0.0,
        trials: (BUDGET / cone.len().max(1)).min(MOST_TRIALS),
        cone,
    };
    descent.best = descent.distance();
    while descent.best > 0.0 {
        let before = descent.best;
        symbols.iter().for_each(|&symbol| descent.improve(symbol, &hints));
        if descent.best == before {
            return None;
        }
    }
    symbols.iter().map(|&at| Some((descent.cone[at], descent.values[at]?))).collect()
}

impl Descent<'_> {
    fn improve(&mut self, symbol: usize, hints: &[Scalar]) {
        let sort = self.terms[self.cone[symbol]].sort;
        hints.iter().filter(|it| it.sort() == sort).for_each(|&hint| _ = self.attempt(symbol, hint));
        let scales: &[f64] = if sort == Sort::Float { &[1.0, 0.1, 0.01, 0.0001] } else { &[1.0] };
        for &scale in scales {
            while self.stride(symbol, scale) || self.stride(symbol, -scale) {}
        }
    }

    /// Moves by a step that doubles for as long as it helps. Gives whether the first did.
    fn stride(&mut self, symbol: usize, first: f64) -> bool {
        let mut step = first;
        loop {
            let next = match self.values[symbol] {
                Some(Scalar::Integer(value)) => {
                    Scalar::Integer(self.terms[self.cone[symbol]].bounds.clamp(value.saturating_add(step as i128)))
                }
                Some(Scalar::Float(value)) => Scalar::Float(((value + step) * 1e6).round() / 1e6),
                other => Scalar::Bool(other == Some(Scalar::Bool(false))),
            };
            if !self.attempt(symbol, next) {
                return step != first;
            }
            step *= 2.0;
        }
    }

    /// Keeps the value if it is better.
    fn attempt(&mut self, symbol: usize, value: Scalar) -> bool {
        let is_allowed = !matches!(value, Scalar::Integer(it) if self.terms[self.cone[symbol]].bounds.clamp(it) != it);
        if self.best == 0.0 || self.trials == 0 || !is_allowed {
            return false;
        }
        self.trials -= 1;
        let (old, distance) = (self.values[symbol].replace(value), self.distance());
        if distance >= self.best {
            self.values[symbol] = old;
            return false;
        }
        self.best = distance;
        true
    }

    fn distance(&mut self) -> f64 {
        for at in 0..self.cone.len() {
            let entry = &self.terms[self.cone[at]];
            let op = if let Node::Apply(op, _) = entry.node { Some(op) } else { None };
            if let Some(op) = op {
                self.values[at] = op.evaluate(self.operands[at].map(|it| self.values[it]));
            }
            if entry.sort == Sort::Bool {
                self.distances[at] = self.distances_of(at, op);
            }
        }
        // A formula that is far off must not drown the others.
        self.formulas.iter().map(|&it| self.distances[it][1]).map(|it| it.ln_1p() + it.min(0.5)).sum()
    }

    fn distances_of(&self, at: usize, op: Option<Op>) -> [f64; 2] {
        let [a, b, _] = self.operands[at].map(|it| self.distances[it]);
        let gap = match (op, self.values[self.operands[at][0]], self.values[self.operands[at][1]]) {
            (Some(Op::Not), ..) => return [a[1], a[0]],
            (Some(Op::And), ..) => return [a[0].min(b[0]), a[1] + b[1]],
            (Some(Op::Or), ..) => return [a[0] + b[0], a[1].min(b[1])],
            (Some(_), Some(Scalar::Integer(a)), Some(Scalar::Integer(b))) => a.abs_diff(b) as f64,
            (Some(_), Some(Scalar::Float(a)), Some(Scalar::Float(b))) => (a - b).abs().min(FAR),
            _ => 0.0,
        };
        match self.values[at] {
            Some(Scalar::Bool(true)) => [0.5 + gap, 0.0],
            Some(_) => [0.0, 0.5 + gap],
            None => [FAR; 2],
        }
    }
}
