//! Orthogonal arrays: in any `strength` columns, every combination appears equally often.

use std::cmp::Reverse;

use super::field::{Field, factors};
use crate::{Row, Value};

/// Where taking vectors in order fails, they are taken at random, until this many points have been gone through.
const RETRIED_POINTS: usize = 10_000;

/// The smallest that the constructions give, unless it has over `most` rows.
pub fn orthogonal_array(sizes: &[usize], strength: usize, most: usize) -> Option<Vec<Row>> {
    let mut primes: Vec<usize> = sizes.iter().flat_map(|&size| factors(size)).map(|it| it.0).collect();
    primes.sort_unstable();
    primes.dedup();
    // Each size is a product of prime powers, and a product of orthogonal arrays is orthogonal.
    let product = primes.into_iter().try_fold(vec![vec![0; sizes.len()]], |rows, prime| {
        let exponent = |&size: &usize| factors(size).iter().find(|it| it.0 == prime).map_or(0, |it| it.1);
        let exponents: Vec<u32> = sizes.iter().map(exponent).collect();
        let part = for_prime(prime, &exponents, strength, most / rows.len())?;
        let join = |a: &Row, b: &Row| -> Row {
            a.iter().zip(b).zip(&exponents).map(|((a, b), &it)| a * prime.pow(it) as Value + b).collect()
        };
        Some(rows.iter().flat_map(|a| part.iter().map(|b| join(a, b))).collect::<Vec<Row>>())
    });
    let most = product.as_ref().map_or(most, Vec::len);
    let by_differences = (strength == 2).then(|| difference_scheme(sizes, most)).flatten();
    let mut rows = product.into_iter().chain(by_differences).min_by_key(Vec::len)?;
    rows.sort();
    Some(rows)
}

/// Every combination of `strength` columns, with their sum in one more.
pub fn zero_sum(values: usize, strength: usize) -> Vec<Row> {
    let row = |number: usize| {
        let digits: Row = (0..strength as u32).map(|it| (number / values.pow(it) % values) as Value).collect();
        let sum = digits.iter().sum::<Value>() % values as Value;
        digits.into_iter().chain([sum]).collect()
    };
    (0..values.pow(strength as u32)).map(row).collect()
}

/// For columns whose sizes are these powers of the prime.
fn for_prime(prime: usize, exponents: &[u32], strength: usize, most: usize) -> Option<Vec<Row>> {
    let mut columns: Vec<usize> = (0..exponents.len()).filter(|&it| exponents[it] > 0).collect();
    columns.sort_by_key(|&it| Reverse(exponents[it]));
    let (highest, strength) = (exponents[columns[0]], strength.min(columns.len()));
    let mut best = (prime.pow(highest) == 2).then(|| hadamard(columns.len(), strength, most)).flatten();
    for degree in 1..=highest {
        let dimensions: Vec<u32> = columns.iter().map(|&it| exponents[it].div_ceil(degree)).collect();
        let most = best.as_ref().map_or(most, |it| it.len() - 1);
        best = linear(&Field::new(prime.pow(degree))?, &dimensions, strength, most).or(best);
    }
    // A column with too many values stays balanced when they are merged evenly.
    let spread = |built: Row| {
        let mut row = vec![0; exponents.len()];
        columns.iter().zip(built).for_each(|(&it, value)| row[it] = value % prime.pow(exponents[it]) as Value);
        row
    };
    Some(best?.into_iter().map(spread).collect())
}

/// Gives each column a subspace of its dimension, any `strength` of which are independent. There is a row for each point of the
/// whole space.
fn linear(field: &Field, dimensions: &[u32], strength: usize, most: usize) -> Option<Vec<Row>> {
    let (least, mut random) = (dimensions[..strength].iter().sum::<u32>(), fastrand::Rng::with_seed(0));
    let points = (least..).map_while(|it| field.order.checked_pow(it).filter(|&it| it <= most));
    let (points, bases) = points.into_iter().find_map(|points| {
        let is_bush = least as usize == strength && strength <= field.order && points == field.order.pow(least);
        let arc = is_bush.then(|| field.arc(strength)).filter(|it| it.len() >= dimensions.len());
        let bases = arc.map(|arc| arc[..dimensions.len()].iter().map(|&it| vec![it]).collect());
        let mut orders = std::iter::successors(Some((1..points).collect::<Vec<_>>()), |order| {
            let mut order = order.clone();
            random.shuffle(&mut order);
            Some(order)
        })
        .take(1 + RETRIED_POINTS / points);
        Some((points, bases.or_else(|| orders.find_map(|it| first_subspaces(field, dimensions, strength, &it)))?))
    })?;
    let value = |point, basis: &Vec<usize>| basis.iter().fold(0, |sum, &it| sum * field.order + field.dot(point, it));
    Some((0..points).map(|point| bases.iter().map(|basis| value(point, basis) as Value).collect()).collect())
}

/// Takes for each column the first vectors in `order` that keep it independent of every `strength - 1` earlier ones.
fn first_subspaces(field: &Field, dimensions: &[u32], strength: usize, order: &[usize]) -> Option<Vec<Vec<usize>>> {
    // For each point, the fewest columns whose vectors add up to it, counting no higher than the strength.
    let mut distances = vec![strength; order.len() + 1];
    distances[0] = 0;
    let subspace = |&dimension: &u32| {
        let (mut basis, mut span) = (Vec::new(), vec![0]);
        for _ in 0..dimension {
            let is_far = |&it: &usize| span.iter().all(|&other| distances[field.add(it, other)] == strength);
            let vector = order.iter().copied().find(|it| is_far(it) && !span.contains(it))?;
            let multiples = (0..field.order).map(|factor| field.scale(factor, vector));
            span = multiples.flat_map(|it| span.iter().map(move |&other| field.add(it, other))).collect();
            basis.push(vector);
        }
        let near: Vec<(usize, usize)> =
            distances.iter().copied().enumerate().filter(|it| it.1 + 1 < strength).collect();
        for (point, distance) in near {
            span.iter().map(|&it| field.add(point, it)).for_each(|it| distances[it] = distances[it].min(distance + 1));
        }
        Some(basis)
    };
    dimensions.iter().map(subspace).collect()
}

/// Two values, from Paley's Hadamard matrices. Adding each row's opposite gives strength 3, and one more column.
fn hadamard(columns: usize, strength: usize, most: usize) -> Option<Vec<Row>> {
    let is_folded = strength == 3;
    let orders = columns - usize::from(is_folded)..most / if is_folded { 2 } else { 1 };
    let field = orders.filter(|it| it % 4 == 3 && strength <= 3).find_map(Field::new)?;
    let cell =
        |a, b| Value::from(a == b || (a < field.order && b < field.order && field.is_square(field.subtract(a, b))));
    let row = |a| (0..columns).map(|b| if b == field.order { 0 } else { cell(a, b) }).collect();
    let mut rows: Vec<Row> = (0..=field.order).map(row).collect();
    if is_folded {
        rows.extend(rows.clone().into_iter().map(|row| row.into_iter().map(|it| 1 - it).collect::<Row>()));
    }
    Some(rows)
}

/// Addelman and Kempthorne's 2q² rows for an odd prime power q, such as Taguchi's L18 and L50: 2q columns of q values, and
/// others whose sizes multiply to a divisor of 2q.
fn difference_scheme(sizes: &[usize], most: usize) -> Option<Vec<Row>> {
    let with_order = |q: usize| {
        let field = Field::new(q).filter(|_| q % 2 == 1 && 2 * q * q <= most)?;
        let main: Vec<usize> = (0..sizes.len()).filter(|&it| sizes[it] == q).take(2 * q).collect();
        let others = (0..sizes.len()).filter(|it| !main.contains(it));
        others.map(|it| sizes[it]).try_fold(2 * q, |room, size| room.is_multiple_of(size).then(|| room / size))?;
        let times = |factors: &[usize]| factors.iter().fold(1, |product, &it| field.multiply(product, it));
        let (n, quarter) = (field.generator(), field.inverse((0..4).fold(0, |sum, _| field.add(sum, 1))));
        let difference = |row: usize, column: usize| {
            let (x, y) = (row % q, column % q);
            let line = if column < q { times(&[x, y]) } else { times(&[x, field.add(x, y)]) };
            match (row < q, column < q) {
                (true, _) => line,
                (false, true) => field.add(line, times(&[field.subtract(1, field.inverse(n)), quarter, y, y])),
                (false, false) => field.add(times(&[n, line]), times(&[field.subtract(n, 1), quarter, y, y])),
            }
        };
        let row = |index: usize| {
            let (line, added, mut rest) = (index / q, index % q, index / q);
            let cell = |column: usize| match main.iter().position(|&it| it == column) {
                Some(position) => field.add(difference(line, position), added),
                None => {
                    let digit = rest % sizes[column];
                    rest /= sizes[column];
                    digit
                }
            };
            (0..sizes.len()).map(cell).map(|it| it as Value).collect()
        };
        Some((0..2 * q * q).map(row).collect::<Vec<Row>>())
    };
    sizes.iter().find_map(|&size| with_order(size))
}
