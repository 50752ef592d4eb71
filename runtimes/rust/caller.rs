// Calls functions on request. docs/architecture.md gives the protocol. It becomes a module of the user's crate, which may
// be of any edition and have no `std`.

extern crate std;

use self::std::fmt::Debug;
use self::std::format;
use self::std::io::{BufRead, Write};
use self::std::prelude::v1::*;

pub type Words<'w> = std::str::SplitWhitespace<'w>;

pub trait Take {
    fn take(words: &mut Words) -> Self;
}

pub fn take<T: Take>(words: &mut Words) -> T {
    T::take(words)
}

/// The next word, without its letter.
pub fn rest<'w>(words: &mut Words<'w>) -> &'w str {
    &words.next().unwrap()[1..]
}

/// Passes over the head of a tuple or of an enum's member.
pub fn open_tagged(words: &mut Words) {
    words.nth(2);
}

pub trait Show: Debug {
    fn show(&self) -> String;
}

fn text(value: &str) -> String {
    value.bytes().fold("s".to_string(), |text, byte| text + &format!("{:02x}", byte))
}

fn list(items: &[String]) -> String {
    format!("l{} {}", items.len(), items.join(" "))
}

fn tagged(tag: &str, items: &[String]) -> String {
    format!("t {} {}", text(tag), list(items))
}

macro_rules! scalars {
    ($($kind:ty),*: |$rest:ident| $take:expr, |$value:ident| $show:expr) => {$(
        impl Take for $kind {
            fn take(words: &mut Words) -> Self {
                let $rest = rest(words);
                $take
            }
        }

        impl Show for $kind {
            fn show(&self) -> String {
                let $value = self;
                $show
            }
        }
    )*};
}

scalars!(i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize: |it| it.parse().unwrap(), |it| format!("i{}", it));
scalars!(bool: |it| it == "1", |it| format!("b{}", *it as u8));
scalars!(char: |it| std::char::from_u32(it.parse().unwrap()).unwrap(), |it| format!("c{}", *it as u32));
scalars!(f32, f64: |it| f64::from_bits(it.parse().unwrap()) as Self, |it| {
    format!("d{}", it.to_string().parse::<f64>().unwrap().to_bits())
});
scalars!(String: |it| {
    let byte = |at: usize| u8::from_str_radix(&it[at..at + 2], 16).unwrap();
    String::from_utf8((0..it.len()).step_by(2).map(byte).collect()).unwrap()
}, |it| tagged("String", &[text(it)]));

macro_rules! tuples {
    ($(($($item:ident $at:tt),*))*) => {$(
        impl<$($item: Take),*> Take for ($($item,)*) {
            fn take(words: &mut Words) -> Self {
                open_tagged(words);
                ($(take::<$item>(words),)*)
            }
        }

        impl<$($item: Show),*> Show for ($($item,)*) {
            fn show(&self) -> String {
                tagged("tuple", &[$(self.$at.show()),*])
            }
        }
    )*};
}

tuples!((A 0) (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));

impl Take for &str {
    fn take(words: &mut Words) -> Self {
        Box::leak(take::<String>(words).into_boxed_str())
    }
}

impl<T: Take> Take for Vec<T> {
    fn take(words: &mut Words) -> Self {
        (0..take::<usize>(words)).map(|_| take(words)).collect()
    }
}

impl<T: Take, const N: usize> Take for [T; N] {
    fn take(words: &mut Words) -> Self {
        words.next();
        [(); N].map(|()| take(words))
    }
}

impl<T: Take> Take for Option<T> {
    fn take(words: &mut Words) -> Self {
        if words.clone().next() == Some("n") { words.next().and(None) } else { Some(take(words)) }
    }
}

impl Show for () {
    fn show(&self) -> String {
        tagged("tuple", &[])
    }
}

impl Show for &str {
    fn show(&self) -> String {
        text(self)
    }
}

impl<T: Show> Show for Vec<T> {
    fn show(&self) -> String {
        list(&self.iter().map(Show::show).collect::<Vec<_>>())
    }
}

impl<T: Show, const N: usize> Show for [T; N] {
    fn show(&self) -> String {
        tagged("array", &self.iter().map(Show::show).collect::<Vec<_>>())
    }
}

impl<T: Show> Show for Option<T> {
    fn show(&self) -> String {
        self.as_ref().map_or("n".to_string(), |it| tagged("Some", &[it.show()]))
    }
}

impl<T: Show, E: Show> Show for Result<T, E> {
    fn show(&self) -> String {
        self.as_ref().map_or_else(|it| tagged("Err", &[it.show()]), |it| tagged("Ok", &[it.show()]))
    }
}

/// `(&&&Seen(&value)).shown()` picks the first of these three traits that the value's type allows.
pub struct Seen<'v, T: 'v>(pub &'v T);

pub trait AsLiteral {
    fn shown(&self) -> String;
}

pub trait AsDebug {
    fn shown(&self) -> String;
}

pub trait AsNothing {
    fn shown(&self) -> String;
}

impl<T: Show> AsLiteral for &&Seen<'_, T> {
    fn shown(&self) -> String {
        // NaN equals no literal.
        let has_nan = self.0.show().contains(&f64::NAN.show());
        if has_nan { AsDebug::shown(*self) } else { self.0.show() }
    }
}

impl<T: Debug> AsDebug for &Seen<'_, T> {
    fn shown(&self) -> String {
        format!("o s {}", text(&format!("{:?}", self.0)))
    }
}

impl<T> AsNothing for Seen<'_, T> {
    fn shown(&self) -> String {
        "o s s".to_string()
    }
}

/// `call` gives what the function returned, as it is shown.
pub fn ending<F: FnOnce() -> String>(call: F) -> String {
    match std::panic::catch_unwind(std::panic::AssertUnwindSafe(call)) {
        Ok(shown) => format!("returned {}", shown),
        Err(payload) => {
            let message = payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(|it| &**it));
            format!("raised {} {}", text("panic"), text(message.unwrap_or("")))
        }
    }
}

pub fn note_change(reply: &mut String, position: usize, before: String, after: String) {
    if before != after {
        *reply += &format!(" i{} {}", position, after);
    }
}

/// `answer` is given the position of a function and its arguments. It gives None if they are rejected.
pub fn serve(answer: fn(usize, &mut Words) -> Option<String>) {
    let folder = std::path::PathBuf::from(std::env::var_os("GLASSTEST_CALLS").unwrap());
    let mut requests = std::io::BufReader::new(std::fs::File::open(folder.join("requests")).unwrap()).lines();
    let mut replies = std::fs::OpenOptions::new().write(true).open(folder.join("replies")).unwrap();
    std::panic::set_hook(Box::new(|_| {}));
    let mut reply = "ready".to_string();
    loop {
        std::io::stdout().flush().unwrap();
        replies.write_all((reply + "\n").as_bytes()).unwrap();
        let request = requests.next().unwrap().unwrap();
        let mut words = request.split_whitespace();
        let function = words.next().unwrap().parse().unwrap();
        words.next();
        let answered = std::panic::catch_unwind(move || answer(function, &mut words));
        reply = answered.unwrap_or(None).unwrap_or("rejected".to_string());
    }
}
