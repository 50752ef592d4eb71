//! Which of the functions that ran may have called which.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::measured::Measured;
use crate::routines::{Certainty, Holder, Routine, Write};

/// A function that may have run in the same tests as the change.
pub struct Node<'n> {
    pub path: &'n str,
    pub routine: &'n Routine,
    /// None if it isn't measured.
    pub function: Option<usize>,
}

/// Which functions may call which, going by names.
pub struct Graph<'g> {
    nodes: &'g [Node<'g>],
    by_name: FxHashMap<&'g str, Vec<usize>>,
    callees: Vec<Vec<usize>>,
}

impl<'g> Graph<'g> {
    pub fn of(nodes: &'g [Node<'g>], measured: &'g Measured) -> Self {
        let (mut by_name, mut by_parent) =
            (FxHashMap::<&str, Vec<usize>>::default(), FxHashMap::<_, Vec<usize>>::default());
        // A name is known to be a function's even if that didn't run.
        by_name.extend(measured.functions.iter().map(|it| (it.checks.name.as_str(), Vec::new())));
        for (index, Node { path, routine, .. }) in nodes.iter().enumerate() {
            let class =
                routine.class.as_deref().filter(|_| routine.is_constructor || routine.is_implicit || routine.is_loader);
            [routine.name.as_str()]
                .into_iter()
                .chain(class)
                .for_each(|name| by_name.entry(name).or_default().push(index));
            if let Some(parent) = routine.parent.filter(|_| routine.name.starts_with('<')) {
                by_parent.entry((*path, parent)).or_default().push(index);
            }
        }
        let callees = |Node { path, routine, .. }: &Node| {
            let named = routine.names.iter().filter_map(|it| by_name.get(it.as_str()));
            named.chain(by_parent.get(&(*path, routine.head))).flatten().copied().collect()
        };
        Self { nodes, callees: nodes.iter().map(callees).collect(), by_name }
    }

    /// Those that may be running while one of the `targets` is, and the targets. The first set leaves out those that could
    /// only by the operators of an object from elsewhere, which a loader isn't given.
    pub fn callers_of(&self, is_target: impl Fn(&Node) -> bool) -> (FxHashSet<usize>, FxHashSet<usize>) {
        let mut callers = vec![Vec::new(); self.nodes.len()];
        for (caller, callees) in self.callees.iter().enumerate() {
            callees.iter().for_each(|&it| callers[it].push(caller));
        }
        let calls_anything =
            |it: &Node| it.routine.vague_calls.iter().any(|it| !self.by_name.contains_key(it.as_str()));
        let all = 0..self.nodes.len();
        let by_name = spread(all.clone().filter(|&it| is_target(&self.nodes[it])), &callers);
        // Any code that has an object may use its operators.
        let is_implicit = by_name.iter().any(|&it| self.nodes[it].routine.is_implicit);
        let named = spread(all.clone().filter(|it| by_name.contains(it) || calls_anything(&self.nodes[*it])), &callers);
        let any =
            spread(all.filter(|it| named.contains(it) || is_implicit && self.nodes[*it].routine.operates), &callers);
        (named, any)
    }

    pub fn callees_of(&self, callers: impl Iterator<Item = usize>) -> FxHashSet<usize> {
        spread(callers, &self.callees)
    }

    pub fn changes(&self, write: &Write) -> bool {
        match &write.certainty {
            Certainty::Sure => true,
            Certainty::Receiver(method) => {
                write.holder == Holder::Program && !self.by_name.contains_key(method.as_str())
            }
            Certainty::Argument(function) => self
                .by_name
                .get(function.as_str())
                .into_iter()
                .flatten()
                .any(|&it| self.nodes[it].routine.changes_arguments),
        }
    }
}

fn spread(from: impl Iterator<Item = usize>, edges: &[Vec<usize>]) -> FxHashSet<usize> {
    let (mut waiting, mut found) = (Vec::from_iter(from), FxHashSet::default());
    while let Some(node) = waiting.pop() {
        if found.insert(node) {
            waiting.extend(&edges[node]);
        }
    }
    found
}
