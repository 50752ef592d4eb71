//! Smaller formulas, for when the whole is too hard for the solver.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::term::{Node, Op, Term, Terms};

/// A copy of the `count` operations that are nearest to the root. What lies further off may be anything within its
/// bounds, so if the copy can't be true, nor can the root.
pub fn near_part(terms: &Terms, root: Term, count: usize) -> (Terms, Term) {
    let (mut seen, mut pending) = (FxHashSet::from_iter([root]), VecDeque::from([root]));
    let (mut part, mut copies, mut inside) = (Terms::default(), FxHashMap::default(), Vec::new());
    while let Some(term) = pending.pop_front() {
        let entry = terms[term];
        match (entry.node, entry.value) {
            (Node::Apply(op, operands), _) if inside.len() < count => {
                inside.push((term, op, operands));
                pending.extend(operands.into_iter().filter(|&it| seen.insert(it)));
            }
            (Node::Constant(..), Some(value)) => _ = copies.insert(term, part.constant(value)),
            _ => _ = copies.insert(term, part.symbol(entry.sort, entry.bounds, None)),
        }
    }
    inside.sort_unstable_by_key(|it| it.0);
    for (term, op, operands) in inside {
        copies.insert(term, part.apply(op, operands.map(|it| copies[&it])));
    }
    (part, copies[&root])
}

/// Formulas that are proved never to be true.
#[derive(Default)]
pub struct Falsehoods(FxHashSet<Term>);

impl Falsehoods {
    pub fn add(&mut self, terms: &Terms, formula: Term) {
        let mut pending = vec![formula];
        while let Some(term) = pending.pop() {
            if let (true, Node::Apply(Op::Or, [a, b, _])) = (self.0.insert(term), terms[term].node) {
                pending.extend([a, b]);
            }
        }
    }

    /// An equal formula, with these folded away. Of code that lies behind a dead branch, nothing is left.
    pub fn remove_from(&self, terms: &mut Terms, formula: Term) -> Term {
        if self.0.is_empty() {
            return formula;
        }
        let mut changed = FxHashMap::default();
        for term in terms.cone(&[formula]) {
            let now = match terms[term].node {
                Node::Apply(op, operands) if operands.iter().any(|it| changed.contains_key(it)) => {
                    terms.apply(op, operands.map(|it| *changed.get(&it).unwrap_or(&it)))
                }
                _ => term,
            };
            let now = if self.0.contains(&term) || self.0.contains(&now) { Term::FALSE } else { now };
            changed.extend((now != term).then_some((term, now)));
        }
        *changed.get(&formula).unwrap_or(&formula)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bounds::Bounds;
    use crate::term::Sort;

    fn truths<const N: usize>(terms: &mut Terms) -> [Term; N] {
        [(); N].map(|()| terms.symbol(Sort::Bool, Bounds::ANY, None))
    }

    #[test]
    fn what_is_far_off_keeps_only_its_bounds() {
        let mut terms = Terms::default();
        let x = terms.symbol(Sort::Integer, Bounds::between(0, 9), None);
        let double = terms.with(Op::Multiply, x, 2);
        let is_odd = terms.with(Op::Equal, double, 7);
        let (part, root) = near_part(&terms, is_odd, 1);
        let Node::Apply(Op::Equal, [left, right, _]) = part[root].node else { panic!("{:?}", part[root]) };
        assert_eq!((part[left].node, part[left].bounds.most, part.fixed(right)), (Node::Symbol, Some(18), Some(7)));
    }

    #[test]
    fn each_side_of_a_false_choice_is_false_but_not_each_side_of_a_false_pair() {
        let (mut terms, mut falsehoods) = (Terms::default(), Falsehoods::default());
        let [a, b, c, d] = truths(&mut terms);
        let (either, both) = (terms.or(a, b), terms.and(c, d));
        falsehoods.add(&terms, either);
        falsehoods.add(&terms, both);
        let behind = terms.and(b, c);
        let joined = terms.or(behind, d);
        assert_eq!([behind, joined, c].map(|it| falsehoods.remove_from(&mut terms, it)), [Term::FALSE, d, c]);
    }
}
