//! Whether calls have run along the paths of a listing, as far as the measured criteria show.

use glasstest_flow::paths::{Limit, MOST_PATHS, Matcher, Network, Rank, StopId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Listed, Listing, Wanted, signature};
use crate::checklist::Route;
use crate::each::basis_path::span_of_walks;
use crate::each::du_path::deciding_fact;
use crate::outline::Taken;
use crate::result::FunctionResult;

impl Listing<'_> {
    /// Whether the results are of the same graph. Those for C may be of another build, and none are of inlined calls.
    pub fn is_measured_by(&self, result: &FunctionResult) -> bool {
        let (view, outline) = (&self.network.view, &result.outline);
        view.nodes.iter().map(|it| it.steps[0].role).eq(outline.nodes.iter().map(|it| it.role))
            && view.edges.iter().map(|it| (it.from, it.to)).eq(outline.edges.iter().map(|it| (it.from, it.to)))
    }

    /// For each path; None where the results don't tell. A path of a basis is covered if it is a linear combination of
    /// calls, since running it would then add nothing.
    pub fn covered(&self, result: &FunctionResult) -> Vec<Option<bool>> {
        let (network, taken) = (&self.network, result.taken());
        let key = |route: &Route| (route.ends, route.turns.clone());
        let primes: FxHashMap<_, _> = result.prime_paths.iter().map(|it| (key(it), it.toured)).collect();
        let du_paths =
            result.du_paths.iter().map(|it| ((it.variable.as_str(), key(&it.route)), deciding_fact(result, it)));
        let du_paths: FxHashMap<_, _> = du_paths.collect();
        let (in_span, passes_missed_prime) = (in_span(network, result), passes_missed_prime(network, result));
        let covered = |path: &Listed| {
            let route = signature(network, &path.stops);
            let measured = match &path.pair {
                Some(pair) => du_paths.get(&(pair.variable.as_str(), route.clone())),
                None => primes.get(&route),
            };
            let measured = measured.map(|&it| result.holds(it));
            let by_edges = by_edges(network, &taken, &path.stops, &route);
            match self.wanted {
                Wanted::Basis if by_edges != Some(false) => in_span(&path.stops).or(measured).or(by_edges),
                Wanted::For(_) if measured.is_none() && by_edges.is_none() => {
                    (in_span(&path.stops) == Some(false) || passes_missed_prime(&path.stops)).then_some(false)
                }
                _ => measured.or(by_edges),
            }
        };
        self.paths.iter().map(covered).collect()
    }
}

/// No call ran along a path with an edge that none took. One did if it took the last turn, and no other way leads there.
fn by_edges(network: &Network, taken: &Taken, path: &[StopId], (ends, turns): &([u32; 2], Vec<u32>)) -> Option<bool> {
    let nodes = network.shown(path);
    let mut states = turns.iter().map(|&it| taken.edges[it as usize]).chain(nodes.iter().map(|&it| taken.nodes[it]));
    if states.any(|it| it == Some(false)) {
        return Some(false);
    }
    let last_turn = path.iter().rposition(|&it| network[it].next.len() > 1).unwrap_or(0);
    let is_only_way = path[..=last_turn].iter().skip(1).all(|&it| network[it].previous.len() == 1);
    let last = turns.last().map_or(taken.nodes[ends[0] as usize], |&it| taken.edges[it as usize]);
    let is_shown = nodes.iter().all(|&it| taken.nodes[it].is_some() || it + 1 == taken.nodes.len());
    last.filter(|_| is_only_way && is_shown)
}

/// Gives a function that tells whether a path is a linear combination of the calls; None if `basis-path` wasn't measured.
fn in_span<'n>(network: &'n Network, result: &FunctionResult) -> impl Fn(&[StopId]) -> Option<bool> + use<'n> {
    let basis = &result.basis;
    let vector = network.counter(basis.units.iter().skip(1).filter(|it| !it.is_apart).map(|it| (0, it.node)).collect());
    let span: Rank = if basis.counts_flag.is_some() { basis.calls.clone() } else { span_of_walks(result) };
    let is_measured = !basis.units.is_empty();
    move |path| is_measured.then(|| span.holds(&vector(path)))
}

fn passes_missed_prime(network: &Network, result: &FunctionResult) -> impl Fn(&[StopId]) -> bool + use<> {
    let missed = result.prime_paths.iter().filter(|it| !result.holds(it.toured));
    let missed: FxHashSet<_> = missed.map(|it| (it.ends, it.turns.clone())).collect();
    let most = if missed.is_empty() { 0 } else { MOST_PATHS };
    let mut primes = network.prime_paths(Limit { paths: most, counts_on: false }).paths;
    primes.retain(|it| missed.contains(&signature(network, it)));
    let matcher = Matcher::of(network, primes.iter().map(Vec::as_slice));
    move |path| matcher.completed_by(path).next().is_some()
}
