//! For each criterion, stretches of a network that meet it if calls run along them all.

use std::collections::BTreeSet;

use glasstest_flow::paths::{Found, Limit, Network, Path, PerPair, StopId};
use glasstest_model::graph::{self, NodeId};
use smallvec::SmallVec;

use crate::checklist::{Evaluation, Fact};
use crate::criterion::{Criterion, Need};
use crate::each::mcdc::differ_only_in;
use crate::event::{self, Way};

/// None if the function is too large to analyse.
pub fn for_criterion(network: &Network, criterion: Criterion, limit: Limit) -> Option<Found<Path>> {
    let name = criterion.name();
    let needs = |need| criterion.rules().needs.contains(&need);
    if needs(Need::PrimePaths) {
        return Some(network.prime_paths(limit));
    }
    if needs(Need::DuPaths) || needs(Need::DataFlow) {
        let per_pair = if needs(Need::DuPaths) { PerPair::All } else { PerPair::One };
        let mut found = super::du_paths(network, per_pair, limit)?;
        if name == "all-defs" && found.is_complete() {
            found.paths.dedup_by_key(|it| (it.frame, it.definition));
            found = Found::all(found.paths);
        }
        return Some(found.map(|it| it.path));
    }
    let (mut stretches, mut left_out) = (Vec::new(), 0);
    for (index, frame) in network.frames.iter().enumerate() {
        let (graph, finder) = (&*frame.graph, Finder { network, stops: network.stops_by_node(index) });
        let outcomes = graph.decisions.iter().flat_map(|it| &it.outcomes).map(|it| it.node);
        let verdicts =
            graph.decisions.iter().flat_map(|it| &it.conditions).flat_map(|it| [it.verdicts[1], it.verdicts[0]]);
        let nodes: Vec<NodeId> = match name {
            "line" | "statement" => graph.statements.iter().map(|it| it.1).collect(),
            "instruction" => graph.holders.iter().filter(|it| it.instructions > 0).map(|it| it.node).collect(),
            "branch" => outcomes.collect(),
            "condition" => verdicts.collect(),
            "condition-decision" => verdicts.chain(outcomes).collect(),
            "exception" => {
                let throws = graph.throws.iter().map(|it| graph[it.1].node);
                graph.handlers.iter().map(|it| it.0.node).chain(throws).collect()
            }
            _ => vec![glasstest_model::Graph::ENTRY],
        };
        stretches.extend(nodes.into_iter().filter_map(|node| finder.through([node])));
        stretches.extend(graph.loops.iter().filter(|_| needs(Need::Loops)).flat_map(|it| finder.visits(it)));
        for decision in graph.decisions.iter().filter(|it| needs(Need::Evaluations) && !it.conditions.is_empty()) {
            let count = event::ways_from(&decision.conditions)[0];
            if count as usize > limit.paths {
                left_out += u128::from(count);
                continue;
            }
            let ways = event::evaluations(&decision.conditions);
            let chosen =
                if name == "mcdc" { deciding(&ways, decision.conditions.len()) } else { (0..ways.len()).collect() };
            let verdicts = |way: usize| {
                ways[way].0.iter().map(|&(it, value)| decision.conditions[it].verdicts[usize::from(value)])
            };
            stretches.extend(chosen.into_iter().filter_map(|way| finder.through(verdicts(way))));
        }
    }
    let total = glasstest_flow::paths::Total::Exactly(stretches.len() as u128 + left_out);
    Some(Found { paths: stretches, total })
}

/// Few evaluations, by position, that have a pair to show each condition deciding.
fn deciding(ways: &[Way], conditions: usize) -> BTreeSet<usize> {
    let evaluations: Vec<Evaluation> = ways.iter().map(|it| Evaluation::of(it, conditions, Fact(0))).collect();
    let mut chosen = BTreeSet::new();
    // The last condition has the fewest pairs to choose from.
    for condition in (0..conditions).rev() {
        let with =
            |value: u8| evaluations.iter().enumerate().filter(move |it| it.1.values.as_bytes()[condition] == value);
        let pairs = with(b'T').flat_map(|a| with(b'F').map(move |b| (a, b)));
        let pairs = pairs.filter(|(a, b)| a.1.result != b.1.result && differ_only_in(condition, a.1, b.1));
        let best =
            pairs.map(|(a, b)| [a.0, b.0]).min_by_key(|pair| pair.iter().filter(|it| !chosen.contains(*it)).count());
        chosen.extend(best.into_iter().flatten());
    }
    chosen
}

/// Finds stretches in one frame.
struct Finder<'f> {
    network: &'f Network<'f>,
    stops: Vec<SmallVec<[StopId; 1]>>,
}

impl Finder<'_> {
    /// The shortest stretch through these nodes in turn.
    fn through(&self, nodes: impl IntoIterator<Item = NodeId>) -> Option<Path> {
        let mut nodes = nodes.into_iter();
        let start = vec![*self.stops[nodes.next()?.index()].first()?];
        nodes.try_fold(start, |path, node| self.extend(path, |it| self.stops[node.index()].contains(&it), |_| false))
    }

    fn extend(&self, path: Path, is_goal: impl Fn(StopId) -> bool, is_barred: impl Fn(StopId) -> bool) -> Option<Path> {
        let onward = self.network.shortest(*path.last()?, is_goal, is_barred)?;
        Some([&path[..], &onward[1..]].concat())
    }

    /// A visit to a loop with no round, one with one, and one with two; those that its jumps allow.
    fn visits(&self, details: &graph::Loop) -> Vec<Path> {
        let network = self.network;
        let Some(&top) = self.stops[details.nodes.start as usize].first() else { return Vec::new() };
        let is_body = |it: StopId| self.stops[details.body.index()].contains(&it);
        let is_outside =
            |it: StopId| network[it].frame == network[top].frame && !details.nodes.contains(&network[it].node.0);
        let visit = |rounds: usize| {
            let start = vec![*network[top].previous.iter().find(|&&it| is_outside(it))?, top];
            let begun = (0..rounds).try_fold(start, |path, _| self.extend(path, is_body, is_outside))?;
            if rounds == 2 { Some(begun) } else { self.extend(begun, is_outside, is_body) }
        };
        (0..=2).filter_map(visit).collect()
    }
}
