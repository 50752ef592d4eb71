//! The checks of `boundary` and `loop-bounds`. Nothing else shares their probes, which are added after the others.

mod comparisons;
pub mod rounds;

use glasstest_model::{Flag, Function, Graph};

use crate::checklist::{Fact, FunctionChecks};
use crate::criterion::Need;
use crate::probes::Placed;
use crate::survey::File;

pub fn add(
    file: &File,
    function: &Function,
    graph: &Graph,
    placed: &mut Placed,
    first_flag: u32,
    checks: &mut FunctionChecks,
) {
    let mut adder = Adder { file, function, placed, first_flag };
    if file.criteria.need(Need::Comparisons) {
        checks.comparisons = adder.comparisons();
    }
    if file.criteria.need(Need::LoopBounds) {
        checks.bounded_loops = adder.bounded_loops(graph);
    }
}

struct Adder<'a> {
    file: &'a File<'a>,
    function: &'a Function,
    placed: &'a mut Placed,
    first_flag: u32,
}

impl Adder<'_> {
    /// Sets aside `count` flags. Gives the first, and the fact that any of those at some offsets from it is raised.
    fn reserve(&mut self, count: u32) -> (Flag, impl FnMut(&[u32]) -> Fact) {
        let (first, facts) = (self.placed.flags, &mut self.placed.facts);
        self.placed.flags += count;
        let fact = move |offsets: &[u32]| {
            facts.push(offsets.iter().map(|offset| first + offset).collect());
            Fact::new(facts.len() - 1)
        };
        (Flag(self.first_flag + first), fact)
    }
}
