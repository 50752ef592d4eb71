//! Mutants: small changes to a program, found on the model and written in the language's own notation. No I/O.
//!
//! [`survey`] offers each place in a file to the [`operators`]. [`builds`] then plans two builds of the file: one that
//! records where mutants would matter, and one that holds them all behind switches.

pub mod builds;
mod mutant;
mod operators;
mod place;
mod survey;

pub use mutant::{Judgement, Mutant, Score, Verdict};
pub use operators::Operators;
pub use survey::{Found, Survey};
