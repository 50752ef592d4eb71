//! Covering arrays made of linear blocks over a finite field.
//!
//! A block gives each column a vector, and has a row for each vector of the space: their dot products. It covers every set of
//! columns whose vectors are independent. One block is an orthogonal array; with more, each set needs only one that suits it.

use fastrand::Rng;

use super::field::Field;
use crate::{Row, Value, subsets};

/// How many sets of vectors may be tested for each number of blocks.
const MOST_TESTS: usize = 1_500_000;

pub fn array(columns: usize, values: usize, strength: usize, most: usize, random: &mut Rng) -> Option<Vec<Row>> {
    let field = Field::at_least(values);
    let (order, space) = (field.order, field.order.checked_pow(strength as u32).filter(|&it| it <= most)?);
    let arc = field.arc(strength);
    let most_blocks = (most - order) / (space - order);
    let blocks = if columns <= arc.len() && strength <= order {
        vec![arc[..columns].to_vec()]
    } else if strength == 2 {
        Some(by_digits(&arc, columns)).filter(|it| it.len() <= most_blocks)?
    } else {
        let sets = subsets(&(0..columns).collect::<Vec<_>>(), strength).ok().filter(|it| it.len() < MOST_TESTS / 20)?;
        // Fewer blocks are harder to find, so the first failure ends it.
        (2..=most_blocks).rev().map_while(|count| by_search(&field, &sets, columns, count, random)).last()?
    };
    let mut rows = Vec::new();
    for (index, block) in blocks.iter().enumerate() {
        let row = |point| block.iter().map(|&vector| field.dot(point, vector) as Value).collect::<Row>();
        // Vectors that all start with 1 make the first rows constant, and the first block has what those would cover.
        rows.extend((if index == 0 { 0 } else { order }..space).map(row));
    }
    Some(rows)
}

/// Two columns differ in some digit of their numbers. Only the first block may use the arc's last vector.
fn by_digits(arc: &[usize], columns: usize) -> Vec<Vec<usize>> {
    let (mut blocks, mut unit, mut base) = (Vec::new(), 1, arc.len());
    while unit < columns {
        blocks.push((0..columns).map(|column| arc[column / unit % base]).collect());
        (unit, base) = (unit * base, arc.len() - 1);
    }
    blocks
}

/// Starts at random, and changes one vector of a set that no block suits, as long as that leaves no more such sets.
fn by_search(
    field: &Field,
    sets: &[Vec<usize>],
    columns: usize,
    count: usize,
    random: &mut Rng,
) -> Option<Vec<Vec<usize>>> {
    let choices = field.order.pow(sets[0].len() as u32 - 1);
    let draw = |random: &mut Rng| random.usize(..choices) * field.order + 1;
    let mut blocks: Vec<Vec<usize>> = (0..count).map(|_| (0..columns).map(|_| draw(random)).collect()).collect();
    let (mut vectors, tests) = (Vec::new(), std::cell::Cell::new(0));
    let mut suits = |block: &[usize], set: &[usize]| {
        tests.set(tests.get() + 1);
        vectors.clear();
        vectors.extend(set.iter().map(|&it| block[it]));
        field.are_independent(&mut vectors)
    };
    let mut of_column = vec![Vec::new(); columns];
    sets.iter().enumerate().for_each(|(index, set)| set.iter().for_each(|&it| of_column[it].push(index)));
    let mut suited: Vec<Vec<bool>> = sets.iter().map(|set| blocks.iter().map(|it| suits(it, set)).collect()).collect();
    let mut unsuited: Vec<usize> = (0..sets.len()).filter(|&it| !suited[it].contains(&true)).collect();
    let most_tests = MOST_TESTS.min(sets.len() * 500);
    while let Some(&set) = random.choice(&unsuited) {
        if tests.get() > most_tests {
            return None;
        }
        let (block, column) = (random.usize(..count), sets[set][random.usize(..sets[set].len())]);
        let before = std::mem::replace(&mut blocks[block][column], draw(random));
        let rests_on_block = |set: &&usize| suited[**set].iter().enumerate().all(|(other, it)| other == block || !it);
        let at_stake = of_column[column].iter().filter(rests_on_block);
        let failing: Vec<usize> = at_stake.copied().filter(|&it| !suits(&blocks[block], &sets[it])).collect();
        tests.set(tests.get() + of_column[column].len() / 16);
        if failing.len() > unsuited.iter().filter(|&&it| sets[it].contains(&column)).count() {
            blocks[block][column] = before;
            continue;
        }
        of_column[column].iter().for_each(|&it| suited[it][block] = suits(&blocks[block], &sets[it]));
        unsuited.retain(|&it| !sets[it].contains(&column));
        unsuited.extend(failing);
    }
    Some(blocks)
}
