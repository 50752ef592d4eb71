//! Which definitions can reach each use.

use fixedbitset::FixedBitSet;
use glasstest_model::graph::{AccessKind, EdgeKind, Node};
use glasstest_model::{Function, Graph};

/// The analysis keeps a bit for each pair of a node and a write. This many take 64 MB.
const MOST_BITS: usize = 1 << 29;

/// What one use can read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reaching {
    /// Positions in [`Graph::accesses`], ascending.
    pub definitions: Vec<usize>,
    /// Whether some path gets here with the variable unset.
    pub may_be_unset: bool,
}

/// Parallel to [`Graph::accesses`]; only uses have anything.
pub struct ReachingDefinitions(pub Vec<Reaching>);

impl ReachingDefinitions {
    /// None if the function is too large to analyse.
    pub fn of(function: &Function, graph: &Graph) -> Option<Self> {
        let writes = Writes::of(function, graph);
        if writes.accesses.len().saturating_mul(graph.nodes.len()) > MOST_BITS {
            return None;
        }
        let mut reaching = vec![Reaching::default(); graph.accesses.len()];
        for (node, mut live) in graph.nodes.iter().zip(writes.live_on_entry()) {
            for index in node.accesses.clone() {
                let access = &graph.accesses[index];
                if access.kind == AccessKind::Use {
                    for bit in writes.of_variable(access.variable.index()).filter(|&bit| live[bit]) {
                        match writes.accesses[bit].filter(|&it| graph.accesses[it].kind == AccessKind::Definition) {
                            Some(definition) => reaching[index].definitions.push(definition),
                            None => reaching[index].may_be_unset = true,
                        }
                    }
                }
                writes.apply(index, &mut live);
            }
        }
        Some(Self(reaching))
    }
}

/// Gives each write a bit. A variable's bits are adjacent, and its first stands for the unset state at the entry.
struct Writes<'g> {
    graph: &'g Graph,
    /// For each bit, its access.
    accesses: Vec<Option<usize>>,
    /// For each access that is a write, its bit.
    bits: Vec<Option<usize>>,
    first_bits: Vec<usize>,
}

impl<'g> Writes<'g> {
    fn of(function: &Function, graph: &'g Graph) -> Self {
        let mut by_variable = vec![vec![None]; function.variables.len()];
        for (index, access) in graph.accesses.iter().enumerate().filter(|(_, it)| it.kind != AccessKind::Use) {
            by_variable[access.variable.index()].push(Some(index));
        }
        let mut writes =
            Self { graph, accesses: Vec::new(), bits: vec![None; graph.accesses.len()], first_bits: vec![0] };
        for accesses in by_variable {
            for access in accesses {
                if let Some(index) = access {
                    writes.bits[index] = Some(writes.accesses.len());
                }
                writes.accesses.push(access);
            }
            writes.first_bits.push(writes.accesses.len());
        }
        writes
    }

    fn of_variable(&self, variable: usize) -> std::ops::Range<usize> {
        self.first_bits[variable]..self.first_bits[variable + 1]
    }

    fn apply(&self, access: usize, live: &mut FixedBitSet) {
        if let Some(bit) = self.bits[access] {
            live.remove_range(self.of_variable(self.graph.accesses[access].variable.index()));
            live.insert(bit);
        }
    }

    fn bits_in(&self, node: &Node) -> impl Iterator<Item = usize> {
        node.accesses.clone().filter_map(|access| self.bits[access])
    }

    /// For each node, the writes whose value can still stand when it begins.
    fn live_on_entry(&self) -> Vec<FixedBitSet> {
        let graph = self.graph;
        let mut live = vec![FixedBitSet::with_capacity(self.accesses.len()); graph.nodes.len()];
        live[Graph::ENTRY.index()].extend(self.first_bits.iter().rev().skip(1).copied());
        let mut state = FixedBitSet::new();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (index, node) in graph.nodes.iter().enumerate() {
                // Nodes later in this sweep see a change anyway, so only earlier ones call for another.
                let mut send = |live: &mut [FixedBitSet], to: usize, writes: &FixedBitSet| {
                    changed |= to <= index && !writes.is_subset(&live[to]);
                    live[to].union_with(writes);
                };
                if let Some(catcher) = node.on_throw {
                    state.clone_from(&live[index]);
                    let before_a_throw = node.accesses.clone().filter(|&access| graph.accesses[access].throws_later);
                    state.extend(before_a_throw.filter_map(|access| self.bits[access]));
                    send(&mut live, catcher.index(), &state);
                }
                state.clone_from(&live[index]);
                node.accesses.clone().for_each(|access| self.apply(access, &mut state));
                for edge in &node.edges {
                    match &edge.kind {
                        EdgeKind::Plain | EdgeKind::Implicit => send(&mut live, edge.to.index(), &state),
                        EdgeKind::Guarding | EdgeKind::Untaken => {}
                        EdgeKind::Resuming { gate, body, .. } => {
                            let mut own = live[gate.index()].clone();
                            own.extend(body.clone().flat_map(|inside| self.bits_in(&graph.nodes[inside as usize])));
                            own.intersect_with(&state);
                            send(&mut live, edge.to.index(), &own);
                        }
                    }
                }
            }
        }
        live
    }
}
