//! A small set of paths from the entry to the exit that, between them, go along given stretches.

use std::collections::VecDeque;

use super::{Matcher, Network, Path, StopId};

/// A path that has made this many steps for each stop of the network is long enough: another takes over.
const LONGEST: usize = 4;

impl Network<'_> {
    /// Each path takes in as many stretches as it can, in source order. None is needless.
    pub fn tour(&self, stretches: &[Path]) -> Vec<Path> {
        let (matcher, finish) = (Matcher::of(self, stretches.iter().map(Vec::as_slice)), self.finisher());
        let mut waiting = Waiting::of(self, stretches);
        let mut paths = Vec::new();
        while waiting.any_left() || paths.is_empty() {
            let (mut path, mut state, mut fed) = (vec![Self::ENTRY], Matcher::START, 0);
            let mut take_in = |path: &Path, waiting: &mut Waiting| {
                for &stop in &path[std::mem::replace(&mut fed, path.len())..] {
                    let (next, completed) = matcher.advance(state, stop);
                    completed.iter().for_each(|&it| waiting.is_toured[it as usize] = true);
                    state = next;
                }
            };
            take_in(&path, &mut waiting);
            while path.len() < LONGEST * self.stops.len()
                && let Some(onward) = waiting.next_after(self, &path)
            {
                path.extend(onward);
                take_in(&path, &mut waiting);
            }
            let path = finish(path);
            take_in(&path, &mut waiting);
            paths.push(path);
        }
        without_needless(paths, &matcher, stretches.len())
    }
}

/// The stretches that no path has gone along yet.
struct Waiting<'s> {
    stretches: &'s [Path],
    /// By the stop at which they start, in source order.
    by_start: Vec<(StopId, VecDeque<usize>)>,
    is_toured: Vec<bool>,
}

impl<'s> Waiting<'s> {
    fn of(network: &Network, stretches: &'s [Path]) -> Self {
        let mut by_start: Vec<_> = network.ids().map(|it| (it, VecDeque::new())).collect();
        for (index, first) in stretches.iter().enumerate().filter_map(|(index, it)| Some((index, it.first()?))) {
            by_start[first.index()].1.push_back(index);
        }
        by_start.sort_by_key(|it| network.source_order(it.0));
        Self { stretches, by_start, is_toured: vec![false; stretches.len()] }
    }

    fn any_left(&mut self) -> bool {
        self.by_start.retain_mut(|(_, queue)| {
            while queue.pop_front_if(|it| self.is_toured[*it]).is_some() {}
            !queue.is_empty()
        });
        !self.by_start.is_empty()
    }

    /// What to add to a path so that it goes along one more. It goes back round a loop only when nothing lies ahead in it.
    fn next_after(&mut self, network: &Network, path: &[StopId]) -> Option<Path> {
        let last = *path.last().filter(|_| self.any_left())?;
        let (ahead, behind) = (network.tree_from(last), network.tree_to(last));
        let reachable = self.by_start.iter().filter(|it| ahead.reaches(it.0));
        let is_passed = |stop: StopId| network.source_order(stop) < network.source_order(last);
        let (start, queue) = reachable.min_by_key(|it| (!behind.reaches(it.0), is_passed(it.0)))?;
        // A stretch that leaves the loop comes last.
        let comes_back = |it: &&usize| self.stretches[**it].last().is_some_and(|&end| behind.reaches(end));
        let open = || queue.iter().filter(|&&it| !self.is_toured[it]);
        let chosen = open().take(network.stops.len()).find(comes_back).or_else(|| open().next())?;
        Some([&ahead.way_from_root(*start)[1..], &self.stretches[*chosen][1..]].concat())
    }
}

fn without_needless(mut paths: Vec<Path>, matcher: &Matcher, stretches: usize) -> Vec<Path> {
    let toured_by = |path: &Path| {
        let mut toured: Vec<usize> = matcher.completed_by(path).collect();
        toured.sort_unstable();
        toured.dedup();
        toured
    };
    let (mut tourers, mut left) = (vec![0; stretches], paths.len());
    paths.iter().flat_map(toured_by).for_each(|it| tourers[it] += 1);
    paths.retain(|path| {
        let toured = toured_by(path);
        let is_needed = left == 1 || toured.iter().any(|&it| tourers[it] == 1);
        if !is_needed {
            toured.into_iter().for_each(|it| tourers[it] -= 1);
            left -= 1;
        }
        is_needed
    });
    paths
}
