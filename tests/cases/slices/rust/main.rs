mod store;

use store::{Counter, halved as half};

fn sums(n: i32) -> i32 { // a b
    let mut total = 0; // a
    let mut product = 1; // b >f
    for i in 1..=n { // a b
        total += i; // a
        product *= i; // b f
    }
    println!("a {total}"); // <a
    println!("b {} {}", product, total); // <b:product f
    product // f
}

fn first_even(items: &[i32]) -> i32 { // c
    let mut found = -1; // c!
    let mut seen = 0;
    for item in items { // c
        seen += 1;
        if item % 2 == 1 { // c
            continue; // c
        }
        found = *item; // c
        break; // c!
    }
    found // c
}

fn append(items: &mut Vec<i32>, item: i32) { // d
    items.push(item); // d
}

fn lists() { // d
    let mut left = Vec::new(); // d
    let mut right = Vec::new();
    append(&mut left, 1); // d
    append(&mut right, 2);
    let alias = &mut left; // d
    alias[0] = 3; // d
    right[0] = 4;
    println!("d {left:?}"); // <d
    left.push(5);
}

fn closure() { // e
    let mut count = 0; // e
    let mut other = 0;
    let mut bump = |by: i32| { // e
        count += by; // e
        other += by;
    };
    bump(2); // e
    println!("e {count}"); // <e
}

fn objects() { // h
    let mut first = Counter::new(); // h
    let mut second = Counter::new();
    first.add(1); // h
    second.add(2);
    println!("h {}", first.total); // <h
}

fn quarter(n: i32) -> Option<i32> { // j
    let once = half(n)?; // j
    let unrelated = n + 1;
    half(once) // j
}

fn main() { // a b c d e h j
    sums(4); // a b f
    println!("c {}", first_even(&[1, 4, 6])); // <c
    lists(); // d
    closure(); // e
    objects(); // h
    let size = match quarter(8) { // j
        Some(part) => part * store::SCALE, // j
        None => 0, // j!
    };
    println!("j {size}"); // <j
}
