//! Prime paths over basic blocks: the simple paths that are part of no other. A simple path repeats no block, except that
//! it may end where it began. With no loop, the prime paths are those from the entry to the exit.

use super::{Collector, Found, Limit, Network, Path, StopId, Total};

/// The graph of basic blocks. Parallel edges stay distinct.
struct Blocks {
    /// For each block, its first stop. The entry's is the first.
    leaders: Vec<StopId>,
    /// For each block, its edges: the block that one leads to, and the stops after this block's first up to that one's.
    leaving: Vec<Vec<(usize, Path)>>,
    arriving: Vec<Vec<usize>>,
}

impl Network<'_> {
    /// Each ends at the first stop of its last block.
    pub fn prime_paths(&self, limit: Limit) -> Found<Path> {
        let blocks = Blocks::of(self);
        let (forward_paths, has_loop) = blocks.count_forward_paths();
        let counted = if has_loop || forward_paths == u128::MAX { Total::AtLeast } else { Total::Exactly };
        if forward_paths > limit.paths as u128 && !limit.counts_on {
            return Found { paths: Vec::new(), total: counted(forward_paths) };
        }
        let mut collector = Collector::new(Limit { counts_on: limit.counts_on && has_loop, ..limit });
        for first in 0..if has_loop { blocks.leaders.len() } else { 1 } {
            blocks.paths_from(first, &mut collector);
        }
        match collector.finish() {
            Found { paths, total: Total::AtLeast(count) } => Found { paths, total: counted(count.max(forward_paths)) },
            found => found,
        }
    }

    pub fn has_loop(&self) -> bool {
        Blocks::of(self).count_forward_paths().1
    }

    /// Takes a path that ends where a block begins on to the end of that block.
    pub fn to_end_of_block(&self) -> impl Fn(Path) -> Path {
        let blocks = Blocks::of(self);
        let mut rests = vec![Vec::new(); self.stops.len()];
        for (leader, leaving) in blocks.leaders.iter().zip(blocks.leaving) {
            let Some((_, mut rest)) = leaving.into_iter().next() else { continue };
            rest.pop();
            rest.truncate(rest.iter().rposition(|&it| self[it].shown.is_some()).map_or(0, |last| last + 1));
            rests[leader.index()] = rest;
        }
        move |mut path| {
            path.extend(path.last().map_or(&[][..], |last| &rests[last.index()]));
            path
        }
    }

    /// The stops from `start` up to and including the first that the view shows.
    fn up_to_shown(&self, start: StopId) -> Path {
        let step = |&it: &StopId| self[it].next.first().copied().filter(|_| self[it].shown.is_none());
        std::iter::successors(Some(start), step).take(self.stops.len()).collect()
    }
}

impl Blocks {
    fn of(network: &Network) -> Self {
        let shown = || network.ids().filter(|&it| network[it].shown.is_some());
        let mut edges = vec![Vec::new(); network.stops.len()];
        shown().for_each(|it| edges[it.index()] = network[it].next.iter().map(|&to| network.up_to_shown(to)).collect());
        let end = |edge: &Path| edge[edge.len() - 1];
        // A stop continues a block if its only way in is the only way on from another.
        let mut arrivals = vec![0; network.stops.len()];
        for leaving in &edges {
            leaving.iter().for_each(|edge| arrivals[end(edge).index()] += leaving.len().min(2));
        }
        let mut leaders: Vec<StopId> =
            shown().filter(|&it| arrivals[it.index()] != 1 || Some(it) == network.exit).collect();
        leaders.sort_by_key(|&it| network[it].shown);
        let mut numbers = vec![None; network.stops.len()];
        leaders.iter().enumerate().for_each(|(block, leader)| numbers[leader.index()] = Some(block));

        let mut blocks = Self { leaving: Vec::new(), arriving: vec![Vec::new(); leaders.len()], leaders };
        for (block, &leader) in blocks.leaders.iter().enumerate() {
            let (mut inside, mut last) = (Path::new(), leader);
            while let [only] = edges[last.index()].as_slice()
                && numbers[end(only).index()].is_none()
            {
                inside.extend(only);
                last = end(only);
            }
            let onward = |edge: &Path| Some((numbers[end(edge).index()]?, [&inside[..], edge].concat()));
            let leaving: Vec<_> = edges[last.index()].iter().filter_map(onward).collect();
            leaving.iter().for_each(|edge| blocks.arriving[edge.0].push(block));
            blocks.leaving.push(leaving);
        }
        blocks
    }

    /// The number of paths from the entry to the exit that go round no loop, and whether there is a loop.
    fn count_forward_paths(&self) -> (u128, bool) {
        let (mut counts, mut is_open) = (vec![None; self.leaders.len()], vec![false; self.leaders.len()]);
        let (mut has_loop, mut open) = (false, vec![(0, 0)]);
        while let Some((block, edge)) = open.pop() {
            is_open[block] = edge < self.leaving[block].len();
            let Some(&(to, _)) = self.leaving[block].get(edge) else {
                let onward = self.leaving[block].iter().filter_map(|it| counts[it.0]);
                counts[block] = Some(onward.fold(u128::from(edge == 0), u128::saturating_add));
                continue;
            };
            open.push((block, edge + 1));
            has_loop |= is_open[to];
            if !is_open[to] && counts[to].is_none() {
                open.push((to, 0));
            }
        }
        (counts[0].unwrap_or(0), has_loop)
    }

    /// The blocks from which `block` can be reached in one step or more.
    fn leading_to(&self, block: usize) -> Vec<bool> {
        let (mut leads, mut pending) = (vec![false; self.leaders.len()], vec![block]);
        while let Some(block) = pending.pop() {
            pending.extend(self.arriving[block].iter().filter(|&&it| !std::mem::replace(&mut leads[it], true)));
        }
        leads
    }

    /// A path that is no cycle is prime if it has passed every block that could lengthen it at either end.
    fn paths_from(&self, first: usize, collector: &mut Collector<Path>) {
        let leads_back = self.leading_to(first);
        let mut passed = vec![false; self.leaders.len()];
        // Each block on the path, and how many of its edges have been tried. The last of those is the one taken.
        let mut open = vec![(first, 0)];
        passed[first] = true;
        let stops = |open: &[(usize, usize)]| {
            let taken = open.iter().flat_map(|&(block, tried)| &self.leaving[block][tried - 1].1);
            std::iter::once(&self.leaders[first]).chain(taken).copied().collect()
        };
        while let Some(&(block, tried)) = open.last().filter(|_| collector.may_step()) {
            let (leaving, last) = (&self.leaving[block], open.len() - 1);
            let starts_here = || self.arriving[first].iter().all(|&it| passed[it]);
            if tried == 0 && leaving.iter().all(|it| passed[it.0] && it.0 != first) && starts_here() {
                collector.add(|| stops(&open[..last]));
            }
            open[last].1 += 1;
            match leaving.get(tried) {
                None => {
                    passed[block] = false;
                    open.pop();
                }
                Some(&(to, _)) if to == first => collector.add(|| stops(&open)),
                Some(&(to, _)) if !passed[to] && (leads_back[to] || starts_here()) => {
                    passed[to] = true;
                    open.push((to, 0));
                }
                Some(_) => {}
            }
        }
    }
}
