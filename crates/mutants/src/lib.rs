//! Mutants: small changes to a program, found on the model and written in the language's own notation. No I/O.
//!
//! [`survey`] offers each place in a file to the [`operators`]. [`builds`] then plans two builds of the file: one that
//! records where mutants would matter, and one that holds them all behind switches. A compiled language has both in one,
//! apart from the mutants that are [`unswitched`].

pub mod builds;
mod mutant;
mod numeral;
mod operators;
mod place;
mod replaceable;
mod survey;
pub mod unswitched;

pub use mutant::{Judgement, Mutant, Score, Verdict};
pub use operators::Operators;
pub use survey::{Found, Survey};
