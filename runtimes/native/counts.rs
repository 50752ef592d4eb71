//! Keeps the log short when calls hand over their counts: it passes a vector only if it is no linear combination of those
//! that this thread has logged since the last test boundary. So a function logs no more vectors than they are long.
//!
//! runtimes/c/runtime.h does the same for C.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU8, AtomicU32, Ordering::Relaxed};

/// Counts are logged modulo this prime.
pub const PRIME: u64 = (1 << 31) - 1;
/// Its powers serve as random numbers.
const GENERATOR: u64 = 742_938_285;

/// How many test boundaries this process has logged.
pub static BOUNDARIES: AtomicU32 = AtomicU32::new(0);

thread_local! {
    /// By the address of the flag that comes with the counts.
    static SIEVES: RefCell<BTreeMap<usize, Sieve>> = const { RefCell::new(BTreeMap::new()) };
}

/// Lends `act` room for so many counts, on the stack if they are few.
pub fn with_room<T>(length: usize, act: impl FnOnce(&mut [u64]) -> T) -> T {
    if length <= 16 { act(&mut [0; 16][..length]) } else { act(&mut vec![0; length]) }
}

/// Whether the counts must be logged. The first is 0 if the call is not ending after all.
///
/// The flag is raised, so that its being lowered shows a boundary that another process has logged.
pub fn are_new(flag: &AtomicU8, counts: &[u64]) -> bool {
    if counts.first().is_none_or(|&it| it == 0) {
        return false;
    }
    let (is_first, boundaries) = (flag.load(Relaxed) == 0, BOUNDARIES.load(Relaxed));
    if is_first {
        flag.store(1, Relaxed);
    }
    let sift = |sieves: &mut BTreeMap<usize, Sieve>| {
        let sieve = sieves.entry(flag.as_ptr() as usize).or_default();
        if is_first || sieve.boundaries != boundaries || sieve.test.len() != counts.len() {
            sieve.reset(counts.len(), boundaries);
        }
        sieve.passes(counts)
    };
    // A thread that is ending, or is in a signal handler, may have no sieves to use.
    SIEVES.try_with(|sieves| sieves.try_borrow_mut().map_or(true, |mut it| sift(&mut it))).unwrap_or(true)
}

#[derive(Default)]
struct Sieve {
    /// They span all that is at right angles to every vector so far.
    normals: Vec<Vec<u32>>,
    /// A random combination of them, which a new vector is all but sure not to be at right angles to.
    test: Vec<u32>,
    boundaries: u32,
}

impl Sieve {
    fn reset(&mut self, length: usize, boundaries: u32) {
        self.normals = (0..length).map(|axis| (0..length).map(|it| u32::from(it == axis)).collect()).collect();
        self.boundaries = boundaries;
        self.choose_test(length);
    }

    fn passes(&mut self, counts: &[u64]) -> bool {
        if dot(&self.test, counts) == 0 {
            return false;
        }
        let Some(spent) = self.normals.iter().position(|it| dot(it, counts) != 0) else { return false };
        let spent = self.normals.swap_remove(spent);
        let own = dot(&spent, counts);
        for normal in &mut self.normals {
            let other = dot(normal, counts);
            for (value, &taken) in normal.iter_mut().zip(&spent).filter(|_| other != 0) {
                *value = ((u64::from(*value) * own + u64::from(taken) * (PRIME - other)) % PRIME) as u32;
            }
        }
        self.choose_test(counts.len());
        true
    }

    fn choose_test(&mut self, length: usize) {
        self.test = vec![0; length];
        for normal in &self.normals {
            for (sum, &value) in self.test.iter_mut().zip(normal) {
                *sum = ((u64::from(*sum) + u64::from(value)) * GENERATOR % PRIME) as u32;
            }
        }
    }
}

fn dot(normal: &[u32], counts: &[u64]) -> u64 {
    let terms = normal.iter().zip(counts).filter(|it| *it.1 != 0);
    terms.map(|(&value, count)| count % PRIME * u64::from(value) % PRIME).sum::<u64>() % PRIME
}
