//! Carries flags from one checklist of a file to another: an earlier version of it, or another build's view of it.

use std::ops::Range;

use glasstest_model::{Lines, Skip, SkipKind};
use rustc_hash::FxHashMap;

use crate::Hits;
use crate::checklist::{Checklist, FunctionChecks};

/// Where the flags of the functions that two checklists share lie in each.
pub struct Renumbering(Vec<(Range<u32>, u32)>);

impl Renumbering {
    /// Functions match if their name, their text and the meaning of their flags are the same. Twins match in order.
    pub fn between(from: &Checklist, to: &Checklist) -> Self {
        let mut unmatched: FxHashMap<_, Vec<&FunctionChecks>> = FxHashMap::default();
        to.functions.iter().rev().for_each(|it| unmatched.entry(identity(it)).or_default().push(it));
        let mut moves = Vec::new();
        for function in &from.functions {
            let twins = unmatched.get_mut(&identity(function));
            if let Some(twin) = twins.and_then(|twins| twins.pop_if(|twin| twin.facts == function.facts)) {
                moves.push((function.first_flag..function.first_flag + function.flags, twin.first_flag));
            }
        }
        moves.sort_by_key(|it| (it.0.start, it.0.end));
        Self(moves)
    }

    /// The flag's new number; None if its function has no match.
    pub fn apply(&self, flag: u32) -> Option<u32> {
        let (range, first) = self.0.get(self.0.partition_point(|it| it.0.end <= flag))?;
        range.contains(&flag).then(|| first + flag - range.start)
    }
}

fn identity(function: &FunctionChecks) -> (&str, &str, u64, u32) {
    (&function.scope, &function.name, function.body_hash, function.flags)
}

impl Checklist {
    /// Takes in another view of the same text, such as a header under other compiler flags. Functions that only `other`
    /// has are added. Where the views of a function differ this one's stands, and the loss is listed if the other's ran.
    pub fn absorb(&mut self, other: &Checklist, other_hits: &Hits) {
        let shared = Renumbering::between(other, self);
        for function in other.functions.iter().filter(|it| shared.apply(it.first_flag).is_none()) {
            if !self.functions.iter().any(|own| own.span == function.span && own.name == function.name) {
                let class = function.class.filter(|_| self.classes == other.classes);
                self.functions.push(FunctionChecks { first_flag: self.flags, class, ..function.clone() });
                self.flags += function.flags;
            } else if other_hits.range_cardinality(function.first_flag..function.first_flag + function.flags) > 0 {
                self.skipped.push(Skip {
                    line: Lines::of(&self.source.text).line(function.head.start),
                    kind: SkipKind::Criterion,
                    reason: format!(
                        "`{}` is built in several ways, and only the one that ran most is counted",
                        function.name
                    ),
                });
            }
        }
        self.functions.sort_by_key(|it| (it.span.start, std::cmp::Reverse(it.span.end)));
        self.list(other.skipped.iter().cloned());
    }
}
