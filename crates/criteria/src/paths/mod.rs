//! A function's paths, for people and for making tests: which to list, and whether calls have run along them.
//!
//! ```text
//! let listing = Listing::of(&module, function, Wanted::Basis, false, MOST_PATHS)?;
//! for path in &listing.paths {
//!     let nodes = path.stops.iter().map(|&stop| listing.network[stop].node);  // Of the function's `Graph`.
//! }
//! ```

mod covered;
mod stretches;

use glasstest_flow::ReachingDefinitions;
use glasstest_flow::paths::{DuPath, Found, Limit, Network, OptionalCode, Path, PerPair, StopId, Total};
use glasstest_model::{FunctionId, Module, Sharing, Span, VariableId};

use crate::Criterion;

/// Finding a basis takes time and memory in proportion to the square of its size.
const LARGEST_BASIS: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    Basis,
    Prime,
    Du,
    /// Few paths from the entry to the exit that meet the criterion between them.
    For(Criterion),
}

pub struct Listing<'m> {
    pub network: Network<'m>,
    pub wanted: Wanted,
    pub paths: Vec<Listed>,
    /// How many paths there are; for a criterion, how many it asks to be run along. The limit may leave some out.
    pub total: Total,
    pub is_complete: bool,
    /// With du-paths, one for each def-use pair, whatever the limit.
    pub pairs: Vec<Listed>,
}

pub struct Listed {
    pub stops: Path,
    /// For a du-path.
    pub pair: Option<Pair>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pair {
    pub variable: String,
    pub defined: Span,
    pub used: Span,
    /// For a use in a condition.
    pub verdict: Option<bool>,
}

impl<'m> Listing<'m> {
    /// None if the function is too large to analyse.
    pub fn of(
        module: &'m Module,
        function: FunctionId,
        wanted: Wanted,
        inline_calls: bool,
        most: usize,
    ) -> Option<Self> {
        let wanted =
            if Some(wanted) == Criterion::named("basis-path").map(Wanted::For) { Wanted::Basis } else { wanted };
        let optional = match wanted {
            Wanted::Prime | Wanted::Du => OptionalCode::PassedOver,
            Wanted::For(criterion) if ["path", "du-path"].contains(&criterion.name()) => OptionalCode::PassedOver,
            Wanted::Basis | Wanted::For(_) => OptionalCode::Entered,
        };
        let network = Network::in_module(module, function, inline_calls, optional)?;
        let (limit, plain) = (Limit { paths: most, counts_on: true }, |stops| Listed { stops, pair: None });
        let listed =
            |found: Found<DuPath>| found.map(|it| Listed { pair: Some(Pair::of(&network, &it)), stops: it.path });
        let (mut toured, mut pairs) = (None, Vec::new());
        let mut found = match wanted {
            Wanted::Basis if network.view.complexity() > LARGEST_BASIS => return None,
            Wanted::Basis => Found::all(network.basis()).map(plain),
            Wanted::Prime => network.prime_paths(limit).map(plain),
            Wanted::Du => {
                pairs = listed(du_paths(&network, PerPair::One, Limit { paths: usize::MAX, ..limit })?).paths;
                listed(du_paths(&network, PerPair::All, limit)?)
            }
            Wanted::For(criterion) => {
                let stretches = stretches::for_criterion(&network, criterion, limit)?;
                toured = (!stretches.is_complete()).then_some(stretches.total);
                Found::all(network.tour(&stretches.paths)).map(plain)
            }
        };
        found.paths.truncate(most);
        let (total, is_complete) = (toured.unwrap_or(found.total), toured.is_none() && found.is_complete());
        Some(Self { network, wanted, paths: found.paths, total, is_complete, pairs })
    }
}

impl Pair {
    fn of(network: &Network, path: &DuPath) -> Self {
        let frame = &network.frames[path.frame];
        let [defined, used] = [path.definition, path.used].map(|it| &frame.graph.accesses[it]);
        let variable = frame.function[defined.variable].name.to_string();
        Self { variable, defined: defined.span, used: used.span, verdict: path.verdict }
    }
}

/// Of the variables that no other function can write.
fn du_paths(network: &Network, per_pair: PerPair, limit: Limit) -> Option<Found<DuPath>> {
    let reaching = network.frames.iter().map(|it| ReachingDefinitions::of(it.function, &it.graph));
    let reaching: Vec<_> = reaching.collect::<Option<_>>()?;
    let variables = |frame: usize| {
        let all = network.frames[frame].function.variables.iter().enumerate();
        let own = all.filter(|it| !matches!(it.1.sharing, Sharing::Written(_))).map(|it| VariableId::new(it.0));
        (reaching[frame].0.as_slice(), own.collect())
    };
    Some(network.du_paths(variables, per_pair, limit))
}

/// The [ends and turns](crate::checklist::Route) by which a checklist knows a path.
pub(crate) fn signature(network: &Network, path: &[StopId]) -> ([u32; 2], Vec<u32>) {
    let ends = [network.shown(&path[..1]).first().copied(), network.shown(&path[path.len() - 1..]).last().copied()];
    (ends.map(|it| it.unwrap_or(0) as u32), network.turns(path))
}
