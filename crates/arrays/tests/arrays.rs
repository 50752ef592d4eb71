//! Holds the arrays to their definitions, by counting.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use glasstest_arrays::{Cell, Formula, Problem, Row, Solver, Space, has_cells, orthogonal_array, subsets};

/// As in `4^2 3^5`.
fn sizes(shape: &str) -> Vec<usize> {
    let parts = shape.split(' ').map(|it| it.split_once('^').unwrap());
    parts.flat_map(|(size, count)| vec![size.parse().unwrap(); count.parse().unwrap()]).collect()
}

fn sets(columns: usize, strength: usize) -> Vec<Vec<usize>> {
    subsets(&(0..columns).collect::<Vec<_>>(), strength).unwrap()
}

fn counts<'r>(rows: impl IntoIterator<Item = &'r Row>, set: &[usize]) -> BTreeMap<Row, usize> {
    let mut counts = BTreeMap::new();
    rows.into_iter().for_each(|row| *counts.entry(set.iter().map(|&it| row[it]).collect()).or_default() += 1);
    counts
}

fn problem<'p>(space: &'p Space, sets: &'p [Vec<usize>], effort: f64) -> Problem<'p> {
    Problem { space, sets, existing: &[], seeds: &[], weights: &[], random_seed: 0, effort }
}

fn assert_covers(shape: &str, strength: usize, effort: f64, most_rows: usize) {
    let space = Space { sizes: sizes(shape), constraints: Vec::new() };
    let sets = sets(space.sizes.len(), strength);
    let rows = problem(&space, &sets, effort).solve().unwrap();
    assert!(rows.len() <= most_rows, "{shape} takes {} rows", rows.len());
    assert!(rows.iter().all(|row| row.iter().zip(&space.sizes).all(|(&value, &size)| (value as usize) < size)));
    for set in &sets {
        assert_eq!(counts(&rows, set).len(), set.iter().map(|&it| space.sizes[it]).product(), "{shape}: {set:?}");
    }
}

#[test]
fn pairwise_arrays_are_as_small_as_the_best_published_tools_make_them() {
    assert_covers("3^4", 2, 1.0, 9);
    assert_covers("3^13", 2, 1.0, 15);
    assert_covers("2^100", 2, 1.0, 10);
    assert_covers("4^15 3^17 2^29", 2, 0.2, 29);
    assert_covers("4^1 3^39 2^35", 2, 0.2, 21);
    assert_covers("10^20", 2, 0.0, 180);
}

#[test]
fn constructions_need_no_search() {
    assert_covers("9^10", 2, 0.0, 81);
    assert_covers("4^6", 3, 0.0, 64);
    assert_covers("6^4", 3, 0.0, 216);
    assert_covers("7^50", 2, 0.0, 91);
    assert_covers("5^9", 3, 0.0, 245);
}

fn formula(sizes: &[usize], depth: u32, random: &mut Rng) -> Formula {
    let (column, kind) = (random.usize(..sizes.len()), if depth == 0 { 0 } else { random.u8(1..6) });
    let mut parts = || (0..random.usize(2..4)).map(|_| formula(sizes, depth - 1, random)).collect();
    match kind {
        0 => Formula::among(column, (0..sizes[column]).filter(|_| random.bool())),
        1 => !Formula::All(parts()),
        2 => Formula::All(parts()),
        3 => Formula::AtMostOne(parts()),
        _ => Formula::Any(parts()),
    }
}

fn every_row(sizes: &[usize]) -> Vec<Row> {
    let longer = |rows: Vec<Row>, &size: &usize| {
        rows.iter().flat_map(|row| (0..size as u32).map(move |value| [row, &[value][..]].concat())).collect()
    };
    sizes.iter().fold(vec![Vec::new()], longer)
}

#[test]
fn random_constrained_problems_get_every_allowed_combination_and_seed() {
    let (mut random, mut solvable) = (Rng::with_seed(1), 0);
    for round in 0..400 {
        let sizes: Vec<usize> = (0..random.usize(3..7)).map(|_| random.usize(1..5)).collect();
        let constraints = (0..random.usize(..4)).map(|_| formula(&sizes, 2, &mut random)).collect();
        let space = Space { sizes: sizes.clone(), constraints };
        let allowed: Vec<Row> = every_row(&sizes).into_iter().filter(|it| space.allows(it)).collect();
        assert_eq!(Solver::new(&space).complete(&[]).unwrap().is_some(), !allowed.is_empty(), "round {round}");
        solvable += usize::from(!allowed.is_empty());

        let mut sets = sets(sizes.len(), random.usize(1..4));
        sets.push(vec![0, 2]);
        let mut seed = || -> Vec<Cell> { (0..2).map(|it| (it, random.u32(..sizes[it] as u32))).collect() };
        let seeds: Vec<Vec<Cell>> = (0..round % 3).map(|_| seed()).collect();
        let existing: Vec<Row> = (0..round % 2).filter_map(|_| random.choice(&allowed).cloned()).collect();
        let weights: Vec<Vec<u32>> = sizes.iter().map(|&size| (1..=size as u32).collect()).collect();
        let problem = Problem { seeds: &seeds, existing: &existing, weights: &weights, ..problem(&space, &sets, 0.02) };
        let rows = problem.solve().unwrap();

        assert!(rows.iter().all(|it| space.allows(it)), "round {round}");
        let keys = |rows: &mut dyn Iterator<Item = &Row>, set| counts(rows, set).into_keys().collect::<BTreeSet<_>>();
        for set in &sets {
            assert_eq!(keys(&mut rows.iter().chain(&existing), set), keys(&mut allowed.iter(), set), "round {round}");
        }
        let possible = seeds.iter().filter(|seed| allowed.iter().any(|row| has_cells(row, seed)));
        assert!(possible.enumerate().all(|(index, seed)| has_cells(&rows[index], seed)), "round {round}");
        assert_eq!(problem.solve().unwrap(), rows);
    }
    assert!(solvable > 200);
}

#[test]
fn orthogonal_arrays_are_balanced_and_as_small_as_the_known_ones() {
    let pairwise = [
        ("2^3", 4),
        ("2^7", 8),
        ("3^4", 9),
        ("2^11", 12),
        ("2^15", 16),
        ("4^5", 16),
        ("2^1 3^7", 18),
        ("6^1 3^6", 18),
        ("2^19", 20),
        ("5^6", 25),
        ("3^13", 27),
        ("2^27", 28),
        ("4^1 2^4", 8),
        ("2^1 4^9", 32),
        ("2^1 5^11", 50),
        ("6^3", 36),
        ("8^9", 64),
        ("3^40", 81),
        ("9^19", 162),
        ("12^4", 144),
        ("3^1 2^1 1^1", 6),
    ];
    let others = [("2^4", 3, 8), ("2^12", 3, 24), ("4^6", 3, 64), ("3^5", 4, 81), ("2^8", 4, 64), ("4^1 6^1", 1, 12)];
    for (shape, strength, expected) in pairwise.map(|it| (it.0, 2, it.1)).into_iter().chain(others) {
        let sizes = sizes(shape);
        let rows = orthogonal_array(&sizes, strength, 10_000).unwrap();
        assert_eq!(rows.len(), expected, "{shape}");
        for set in sets(sizes.len(), strength) {
            let each = expected / set.iter().map(|&it| sizes[it]).product::<usize>();
            assert!(counts(&rows, &set).values().all(|&count| count == each), "{shape}: {set:?}");
        }
    }
    assert_eq!(orthogonal_array(&sizes("7^2 11^2 13^2"), 2, 10_000), None);
}
