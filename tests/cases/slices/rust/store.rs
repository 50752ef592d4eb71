pub const SCALE: i32 = 10; // j

pub struct Counter {
    pub total: i32,
    calls: u32,
}

impl Counter {
    pub fn new() -> Self { // h
        Self { total: 0, calls: 0 } // h
    }

    pub fn add(&mut self, amount: i32) { // h
        self.total += amount; // h
        self.calls += 1;
    }
}

pub fn halved(n: i32) -> Option<i32> { // j
    if n % 2 == 0 { // j
        Some(n / 2) // j
    } else {
        None // j!
    }
}
