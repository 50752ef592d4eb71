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
            let take = |twins: &mut Vec<_>| {
                Some(twins.remove(twins.iter().rposition(|it: &&FunctionChecks| it.facts == function.facts)?))
            };
            if let Some(twin) = twins.and_then(take) {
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
    /// has are added. Where the views of a function differ, each that ran is kept, so that no line that ran is missed.
    pub fn absorb(&mut self, own_hits: &Hits, other: &Checklist, other_hits: &Hits) {
        let shared = Renumbering::between(other, self);
        let ran =
            |it: &FunctionChecks, hits: &Hits| hits.range_cardinality(it.first_flag..it.first_flag + it.flags) > 0;
        for function in other.functions.iter().filter(|it| shared.apply(it.first_flag).is_none()) {
            let is_version = |own: &FunctionChecks| own.span == function.span && own.name == function.name;
            if ran(function, other_hits) {
                self.functions.retain(|own| !is_version(own) || ran(own, own_hits));
            } else if self.functions.iter().any(is_version) {
                continue;
            }
            if self.functions.iter().any(is_version) {
                self.skipped.push(Skip {
                    line: Lines::of(&self.source.text).line(function.head.start),
                    kind: SkipKind::Criterion,
                    reason: format!("`{}` is built in several ways, which are counted apart", function.name),
                });
            }
            let class = function.class.filter(|_| self.classes == other.classes);
            self.functions.push(FunctionChecks { first_flag: self.flags, class, ..function.clone() });
            self.flags += function.flags;
        }
        self.functions.sort_by_key(|it| (it.span.start, std::cmp::Reverse(it.span.end)));
        self.list(other.skipped.iter().cloned());
    }
}
