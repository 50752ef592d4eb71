//! The paths through a function.
//!
//! A [`Network`] holds the ways that control can go, and a [`Path`] lists the stops on one of them. Each stop names a node
//! of the function's [`Graph`](glasstest_model::Graph), so a path tells which way each decision goes, and the number of that
//! node in the drawing, if it has one.
//!
//! | Paths | From |
//! |---|---|
//! | a basis | [`Network::basis`] |
//! | prime paths | [`Network::prime_paths`] |
//! | du-paths | [`Network::du_paths`] |
//! | from the entry to the exit, through given stretches | [`Network::tour`] |

mod basis;
mod du;
mod frames;
mod matcher;
mod network;
mod prime;
mod rank;
mod search;
mod tour;

use std::fmt;

pub use basis::Column;
pub use du::{DuPath, PerPair};
pub use frames::Frame;
pub use matcher::Matcher;
pub use network::{Network, OptionalCode, Stop, StopId};
pub use rank::Rank;

/// Each stop leads to the next.
pub type Path = Vec<StopId>;

/// How many paths of one kind a function may have before they are no longer all listed or measured.
pub const MOST_PATHS: usize = 10_000;

/// How far a search for paths goes.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    pub paths: usize,
    /// Whether to go on past the limit for a while, to count the rest.
    pub counts_on: bool,
}

impl Limit {
    /// A search can meet many dead ends for each path that it finds, so its steps are limited too.
    fn steps(self) -> usize {
        self.paths.saturating_mul(500).max(5_000_000)
    }
}

/// The paths of one kind, up to a [`Limit`].
#[derive(Clone, Debug)]
pub struct Found<P> {
    pub paths: Vec<P>,
    pub total: Total,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Total {
    Exactly(u128),
    AtLeast(u128),
}

impl<P> Found<P> {
    pub fn all(paths: Vec<P>) -> Self {
        Self { total: Total::Exactly(paths.len() as u128), paths }
    }

    pub fn is_complete(&self) -> bool {
        self.total == Total::Exactly(self.paths.len() as u128)
    }

    pub fn map<Q>(self, change: impl FnMut(P) -> Q) -> Found<Q> {
        Found { paths: self.paths.into_iter().map(change).collect(), total: self.total }
    }
}

impl Total {
    pub fn count(self) -> u128 {
        let (Total::Exactly(count) | Total::AtLeast(count)) = self;
        count
    }
}

impl fmt::Display for Total {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}", if matches!(self, Total::AtLeast(_)) { "at least " } else { "" }, self.count())
    }
}

/// Gathers the paths that a search finds, and tells it when to stop.
struct Collector<P> {
    paths: Vec<P>,
    count: usize,
    limit: Limit,
    steps_left: usize,
}

impl<P> Collector<P> {
    fn new(limit: Limit) -> Self {
        Self { paths: Vec::new(), count: 0, limit, steps_left: limit.steps() }
    }

    fn add(&mut self, make: impl FnOnce() -> P) {
        self.count += 1;
        if self.count <= self.limit.paths {
            self.paths.push(make());
        } else if !self.limit.counts_on {
            self.steps_left = 0;
        }
    }

    fn may_step(&mut self) -> bool {
        self.steps_left = self.steps_left.saturating_sub(1);
        self.steps_left > 0
    }

    fn finish(self) -> Found<P> {
        let total = if self.steps_left > 0 { Total::Exactly } else { Total::AtLeast };
        Found { paths: self.paths, total: total(self.count as u128) }
    }
}
