//! Gives a parser spoiled copies of valid samples, and fails if it panics or hangs. Only tests use it.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use fastrand::Rng;

/// No input needs more than a moment, even under load.
const HANG: Duration = Duration::from_secs(60);
/// As much as glasstest gives its own threads.
const STACK_BYTES: usize = 256 << 20;

#[rustfmt::skip]
const AWKWARD: &[&str] = &[
    "", " ", "\n", "\r", "\t", "\0", "\"", "'", "\\", "é", "İ", "€", "🙂", "\u{feff}", "\u{a0}", "\u{2028}", "(", ")", "[", "]", "{",
    "}", "<", ">", ",", ";", ":", "|", "#", "*", "-", "=", "~", "@", "%", "/", ".", "..", "0", "-1", "0.5", "1e308", "nan", "inf",
    "255", "2147483648", "4294967295", "9223372036854775807", "-9223372036854775808", "999999999999999999999999",
    "0.000000000001", "true", "[]", "{}", "\"\"",
];

fn setting(name: &str) -> u64 {
    std::env::var(name).map_or(1, |it| it.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

/// Seeded by `GLASSTEST_SEED`.
pub fn random() -> Rng {
    Rng::with_seed(setting("GLASSTEST_SEED"))
}

/// `GLASSTEST_EFFORT` times the usual number.
pub fn rounds(usual: u64) -> u64 {
    usual * setting("GLASSTEST_EFFORT")
}

/// `parse` says whether it accepted the input, which it must for the samples themselves.
#[track_caller]
pub fn bytes(samples: &[impl AsRef<[u8]>], usual_rounds: u64, parse: impl Fn(&[u8]) -> bool + Send + 'static) {
    let ((inputs, to_parse), (parsed, verdicts)) = (mpsc::channel::<Vec<u8>>(), mpsc::channel());
    let work = move || to_parse.iter().try_for_each(|it| parsed.send(parse(&it)));
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work).unwrap();
    let accepts = |input: &[u8]| {
        inputs.send(input.into()).unwrap();
        verdicts.recv_timeout(HANG).unwrap_or_else(|error| {
            let fault = if error == RecvTimeoutError::Timeout { "hang" } else { "panic" };
            panic!("a {fault} on b\"{}\"", input.escape_ascii())
        })
    };
    let mut random = random();
    for sample in samples.iter().map(AsRef::as_ref) {
        assert!(accepts(sample), "the sample is refused: {}", sample.escape_ascii());
        for _ in 0..rounds(usual_rounds) {
            accepts(&(0..random.usize(1..4)).fold(sample.to_vec(), |it, _| spoil(&it, &mut random)));
        }
    }
}

/// Like [`bytes`], for a parser of text.
#[track_caller]
pub fn text(samples: &[impl AsRef<[u8]>], usual_rounds: u64, parse: impl Fn(&str) -> bool + Send + 'static) {
    bytes(samples, usual_rounds, move |it| parse(&String::from_utf8_lossy(it)));
}

/// Makes one change to a line, a word or a bit.
pub fn spoil(sample: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut parts: Vec<&[u8]> = match random.u8(..4) {
        0 => sample.split_inclusive(|&it| it == b'\n').collect(),
        _ => sample.chunk_by(|a, b| [a, b].iter().all(|it| it.is_ascii_alphanumeric() || !it.is_ascii())).collect(),
    };
    if parts.is_empty() {
        return Vec::new();
    }
    let [at, other] = [(); 2].map(|()| random.usize(..parts.len()));
    let awkward = AWKWARD[random.usize(..AWKWARD.len())].as_bytes();
    match random.u8(..16) {
        0 => return damage(sample, random),
        1 | 2 => drop(parts.remove(at)),
        3 => drop(parts.splice(at..at, vec![parts[at]; random.usize(1..40)])),
        4 => parts.swap(at, other),
        5..=8 => parts[at] = parts[other],
        9 | 10 => parts.insert(at, awkward),
        _ => parts[at] = awkward,
    }
    parts.concat()
}

/// What a crash or a bad disk does to a file: cuts it short, or flips a bit.
pub fn damage(sample: &[u8], random: &mut Rng) -> Vec<u8> {
    let (mut bytes, at) = (sample.to_vec(), random.usize(..sample.len().max(1)));
    match bytes.get_mut(at) {
        Some(byte) if random.bool() => *byte ^= 1 << random.u8(..8),
        _ => bytes.truncate(at),
    }
    bytes
}
