//! Shortest ways through a network.

use std::collections::VecDeque;

use super::{Network, Path, StopId};

/// The shortest ways from one stop to all that it leads to, or to one from all that lead to it.
pub(super) struct Tree {
    /// For each stop that is joined to the root, the one that is a step nearer. The root has itself.
    nearer: Vec<Option<StopId>>,
}

impl Tree {
    pub fn reaches(&self, stop: StopId) -> bool {
        self.nearer[stop.index()].is_some()
    }

    /// The stops from `stop` to the root; none if they are not joined.
    pub fn way_to_root(&self, stop: StopId) -> Path {
        let step = |&it: &StopId| self.nearer[it.index()].filter(|&nearer| nearer != it);
        std::iter::successors(self.reaches(stop).then_some(stop), step).collect()
    }

    pub fn way_from_root(&self, stop: StopId) -> Path {
        self.way_to_root(stop).into_iter().rev().collect()
    }
}

impl Network<'_> {
    pub(super) fn tree_from(&self, root: StopId) -> Tree {
        self.search(root, |it| &self[it].next, |_| false).0
    }

    pub(super) fn tree_to(&self, root: StopId) -> Tree {
        self.search(root, |it| &self[it].previous, |_| false).0
    }

    /// The shortest path of one step or more from `from` to a stop that `is_goal`, through none that `is_barred`.
    pub fn shortest(
        &self,
        from: StopId,
        is_goal: impl Fn(StopId) -> bool,
        is_barred: impl Fn(StopId) -> bool,
    ) -> Option<Path> {
        let onward = |it: StopId| if it != from && is_barred(it) { &[][..] } else { &self[it].next[..] };
        let (tree, found) = self.search(from, onward, is_goal);
        found.map(|[last_but_one, goal]| [tree.way_from_root(last_but_one), vec![goal]].concat())
    }

    /// Stops early at the first step to a goal, and gives that step.
    fn search<'s>(
        &self,
        root: StopId,
        neighbours: impl Fn(StopId) -> &'s [StopId],
        is_goal: impl Fn(StopId) -> bool,
    ) -> (Tree, Option<[StopId; 2]>) {
        let mut tree = Tree { nearer: vec![None; self.stops.len()] };
        tree.nearer[root.index()] = Some(root);
        let mut pending = VecDeque::from([root]);
        while let Some(stop) = pending.pop_front() {
            for &neighbour in neighbours(stop) {
                if is_goal(neighbour) {
                    return (tree, Some([stop, neighbour]));
                }
                if !tree.reaches(neighbour) {
                    tree.nearer[neighbour.index()] = Some(stop);
                    pending.push_back(neighbour);
                }
            }
        }
        (tree, None)
    }

    /// Gives a function that takes a path on to the exit by the shortest way. In an endless loop it stops after one round.
    pub(super) fn finisher(&self) -> impl Fn(Path) -> Path {
        let to_exit = self.exit.map(|exit| self.tree_to(exit));
        move |mut path| {
            let Some(&last) = path.last() else { return path };
            if let Some(tree) = to_exit.as_ref().filter(|it| it.reaches(last)) {
                path.extend(&tree.way_to_root(last)[1..]);
                return path;
            }
            let mut passed = vec![false; self.stops.len()];
            path.iter().for_each(|it| passed[it.index()] = true);
            let has_gone_round = |it: StopId| passed[it.index()] && self[it].shown.is_some();
            let round = self.shortest(last, has_gone_round, |_| false).or_else(|| {
                let repeats =
                    |it: StopId| self[it].shown.is_some() && self.shortest(it, |to| to == it, |_| false).is_some();
                let way = self.shortest(last, repeats, |_| false)?;
                let start = *way.last()?;
                Some([&way[..], &self.shortest(start, |it| it == start, |_| false)?[1..]].concat())
            });
            path.extend(round.iter().flat_map(|it| &it[1..]));
            path
        }
    }
}
