//! Pairwise arrays that grow from one row, after Meagher and Stevens.
//!
//! The array holds every rotation of the row, with every amount added to its values. A few values are *fixed*: nothing is added
//! to them, and a small array of their own covers their pairs. The row must show, at each distance between two columns, every
//! difference between moving values, and each fixed value before and after a moving one.

use fastrand::Rng;

use crate::{Row, Value};

/// How many pairs of cells may be looked at for each shape.
const MOST_WORK: usize = 40_000_000;
const MOST_FIXED: usize = 3;
/// How many more columns than needed are worth trying.
const MOST_SPARE: usize = 6;
/// A change that loses one difference is kept once in this many times.
const RELUCTANCE: u32 = 40;

#[derive(Clone, Copy)]
struct Shape {
    length: usize,
    /// Values below this move, and the rest are fixed.
    moving: usize,
    fixed: usize,
}

pub fn array(columns: usize, values: usize, most: usize, random: &mut Rng) -> Option<Vec<Row>> {
    let mut best: Option<Vec<Row>> = None;
    for fixed in 1..=MOST_FIXED.min(values / 3) {
        let shapes = (columns..=columns + MOST_SPARE).map(|length| Shape { length, moving: values - fixed, fixed });
        for shape in shapes.filter(Shape::is_promising).take(2) {
            let most = best.as_ref().map_or(most, |it| it.len() - 1);
            let Some(room) = most.checked_sub(shape.length * shape.moving) else { break };
            let Some(small) = super::uniform(columns, fixed, 2, room, random) else { break };
            if let Some(starter) = shape.search(random) {
                let raised = |row: Row| row.into_iter().map(|it| it + shape.moving as Value).collect();
                best = Some(shape.develop(&starter, columns).chain(small.into_iter().map(raised)).collect());
            }
        }
    }
    best
}

impl Shape {
    /// With two or more fixed values, each must be there twice.
    fn fixed_cells(&self) -> usize {
        if self.fixed == 1 { 1 } else { 2 * self.fixed }
    }

    /// Whether there are enough pairs of moving cells at each distance for a search to stand a chance.
    fn is_promising(&self) -> bool {
        let cells = self.length.saturating_sub(self.fixed_cells());
        cells * cells.saturating_sub(1) * 10 >= (self.length - 1) * self.moving * 14
    }

    /// What a pair shows: a difference, or a fixed value first or second. The last kind, two fixed values, is of no use.
    fn kind(&self, first: usize, second: usize) -> usize {
        match (first < self.moving, second < self.moving) {
            (true, true) if second >= first => second - first,
            (true, true) => second + self.moving - first,
            (false, true) => first,
            (true, false) => second + self.fixed,
            (false, false) => self.moving + 2 * self.fixed,
        }
    }

    fn search(&self, random: &mut Rng) -> Option<Vec<usize>> {
        let (length, kinds) = (self.length, self.moving + 2 * self.fixed + 1);
        let value = |at| if at < self.fixed_cells() { self.moving + at % self.fixed } else { 0 };
        let mut row: Vec<usize> = (0..length).map(value).collect();
        random.shuffle(&mut row);
        // How often each kind is seen at each distance up to half the length. The rest mirror those.
        let mut seen = vec![0_i32; (length / 2 + 1) * kinds];
        for distance in 1..=length / 2 {
            seen[distance * kinds + kinds - 1] = 1;
            (0..length).for_each(|at| seen[distance * kinds + self.kind(row[at], row[(at + distance) % length])] += 1);
        }
        let mut unseen = seen[kinds..].iter().filter(|&&it| it == 0).count() as i32;
        let mut set = |row: &mut [usize], at: usize, value: usize| {
            let (before, mut change) = (std::mem::replace(&mut row[at], value), 0);
            for distance in 1..=length / 2 {
                let next = row[if at + distance < length { at + distance } else { at + distance - length }];
                let last = row[if at >= distance { at - distance } else { at + length - distance }];
                let seen = &mut seen[distance * kinds..][..kinds];
                for (lost, won) in [
                    (self.kind(before, next), self.kind(value, next)),
                    (self.kind(last, before), self.kind(last, value)),
                ] {
                    seen[lost] -= 1;
                    change += i32::from(seen[lost] == 0) - i32::from(seen[won] == 0);
                    seen[won] += 1;
                }
            }
            change
        };
        for _ in 0..MOST_WORK.min(length.pow(2) * self.moving.pow(2) * 2000) / length {
            let (at, other) = (random.usize(..length), random.usize(..length));
            let (before, other_before) = (row[at], row[other]);
            let swaps = before >= self.moving;
            let change = match swaps {
                true => set(&mut row, at, other_before) + set(&mut row, other, before),
                false => set(&mut row, at, random.usize(..self.moving)),
            };
            if (0..change).all(|_| random.u32(..RELUCTANCE) == 0) {
                unseen += change;
            } else {
                set(&mut row, at, before);
                if swaps {
                    set(&mut row, other, other_before);
                }
            }
            if unseen == 0 {
                return Some(row);
            }
        }
        None
    }

    fn develop(self, starter: &[usize], columns: usize) -> impl Iterator<Item = Row> {
        (0..self.length * self.moving).map(move |index| {
            let (turn, added) = (index / self.moving, index % self.moving);
            let moved = |value: usize| if value < self.moving { (value + added) % self.moving } else { value };
            (0..columns).map(|column| moved(starter[(column + turn) % self.length]) as Value).collect()
        })
    }
}
