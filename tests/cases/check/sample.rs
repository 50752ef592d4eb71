use std::sync::Mutex;

fn overwritten(a: i32) -> i32 {
    let mut total = a * 2; // finds overwritten-value total
    total = a + 1;
    total
}

fn unused(a: Option<i32>) {
    let extra = a.is_some(); // finds unused-value extra
    if let Some(inner) = a {} // finds unused-value inner
}

fn undefined(a: i32) -> i32 {
    let (sum, result): (i32, i32);
    if a > 0 {
        result = sum; // finds undefined-use sum
    }
    result // notes undefined-use result
}

fn die() -> ! {
    std::process::exit(1);
}

fn unreachable(a: i32) -> i32 {
    if false {
        println!("{a}"); // finds unreachable-code
    }
    if a > 0 {
        die();
        println!("{a}"); // finds unreachable-code
    }
    panic!("no");
    a // finds unreachable-code
}

struct Restore;

impl Drop for Restore {
    fn drop(&mut self) {}
}

fn idioms(a: i32, shared: &Mutex<i32>) -> impl Fn() -> i32 {
    let _ignored = a;
    let held = shared.lock();
    let undo = Restore;
    let mut result = 0;
    result = a;
    let width = 3;
    println!("{:width$}", 1);
    #[cfg(all(
        target_endian = "little",
    ))]
    // A comment may come between.
    let order = 1;
    #[cfg(target_endian = "big")]
    let order = 2;
    let sure;
    match a {
        1 => sure = order,
        _ => elsewhere::stop(),
    }
    #[allow(unused_variables)]
    let quiet = sure;
    move || result
}

fn commented_between(a: u32) -> u32 {
    let mut order = a;
    println!("{order}");
    #[cfg(unix)]
    // It was once `order = 1;`
    order = a + 1;
    a
}
