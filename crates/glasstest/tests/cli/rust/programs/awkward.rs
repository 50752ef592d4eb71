// Constructs that are easy to break, or to count wrongly.
#![allow(warnings)]

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::panic::{Location, catch_unwind};

#[derive(PartialEq, Debug, Clone, Copy)]
struct Point {
    x: i32,
}

struct Noisy(&'static str);

impl Drop for Noisy {
    fn drop(&mut self) {
        println!("drop {}", self.0);
    }
}

impl Noisy {
    fn get(&self, found: bool) -> Option<i32> {
        found.then_some(1)
    }
}

struct Traced(u32);

impl From<()> for Traced {
    #[track_caller]
    fn from(_: ()) -> Self {
        Traced(Location::caller().line())
    }
}

fn converts(given: Result<i32, ()>) -> Result<i32, Traced> {
    let value = given.map(|it| it + 1)?;
    Ok(value)
}

fn literals(point: Point, flag: bool) -> bool {
    let same = Point { x: 1 } == point && flag;
    if (Point { x: 2 } == point) || same { !flag } else { flag }
}

fn block_first(choice: u8) -> i32 {
    let add = |n: i32| unsafe { n } + 1;
    match choice {
        0 => (match choice { 0 => 1, _ => 2 }) + add(1),
        1 => return 7,
        _ => 'named: {
            if choice > 9 {
                break 'named 10;
            }
            3
        }
    }
}

fn labelled(rows: &[&[i32]]) -> i32 {
    let mut sum = 0;
    'rows: for row in rows {
        let mut at = 0;
        'cells: while at < row.len() {
            at += 1;
            match row[at - 1] {
                0 => continue 'rows,
                -1 => break 'rows,
                -2 => break 'cells,
                n => sum += n,
            }
        }
    }
    sum
}

fn temporaries(found: bool) -> Option<i32> {
    let mut left = 1;
    while let Some(n) = Noisy("while").get(left > 0) {
        left -= n;
        println!("round");
    }
    let total = Noisy("first").get(true)? + Noisy("second").get(found)?;
    let Some(n) = Noisy("else").get(found) else { return None };
    let kept = match n {
        1 => &Noisy("kept"),
        _ => &Noisy("other"),
    };
    println!("{}", kept.0);
    Some(total)
}

fn flows(stop: bool) -> ControlFlow<u8, u8> {
    let n = if stop { ControlFlow::Break(1) } else { ControlFlow::Continue(2) }?;
    ControlFlow::Continue(n)
}

fn coerced(wide: bool) -> Box<dyn Fn(i32) -> i32> {
    let slice: &[i32] = match wide {
        true => &[1, 2, 3],
        false => &[1],
    };
    match slice.len() {
        1 => Box::new(|n| n),
        length => Box::new(move |n| n * length as i32),
    }
}

fn swapped(mut a: i32, mut b: i32) -> i32 {
    let late;
    if a > b { (a, b) = (b, a) }
    if a > 0 { late = a } else { late = b }
    #[cfg(any())]
    println!("never");
    #[allow(unused)]
    let unused = 0;
    late
}

fn cached(cache: &mut HashMap<u8, u8>, key: u8) -> &mut u8 {
    if !cache.contains_key(&key) && key < 9 {
        cache.insert(key, 0);
    }
    cache.entry(key).or_insert_with(|| 1)
}

fn fails(how: usize, values: &[u8]) -> u8 {
    assert!(how < 9 && !values.is_empty());
    match how {
        0 => values[5],
        1 => values.get(7).copied().unwrap(), // a comment that must not swallow the next line
        2 => values[0] - 9,
        3 if how > 1 && how < 5 => unreachable!("at {}", column!()),
        4 => { if how > 0 { panic!("é {how}") } 0 }
        _ => values
            .iter()
            .map(|it| {
                1 / (it - 1)
            })
            .sum(),
    }
}

fn main() {
    println!("{:?}", [Ok(1), Err(())].map(|it| converts(it).map_err(|error| error.0)));
    println!("{:?}", [(1, true), (2, false), (3, false)].map(|(x, flag)| literals(Point { x }, flag)));
    println!("{:?}", [0, 1, 2, 10].map(block_first));
    println!("{} {}", labelled(&[&[1, 0, 5], &[], &[2, -2], &[-1], &[9]]), labelled(&[]));
    println!("{:?} {:?}", temporaries(true), temporaries(false));
    println!("{:?} {:?} {} {}", flows(true), flows(false), coerced(true)(2), coerced(false)(2));
    println!("{} {} {}", swapped(2, 1), swapped(-1, 1), cached(&mut HashMap::new(), 3));
    for how in [0, 1, 2, 3, 4, 5, 9] {
        assert!(catch_unwind(|| fails(how, &[1])).is_err());
    }
    println!("{} {} {}", file!(), line!(), include_str!("awkward.rs").len());
    println!("{}", include_bytes!(file!()).len());
}
