//! Dependence across a whole program, and the slices that follow from it. No I/O, and no language.
//!
//! [`Analysis::of`] resolves names and calls, turns each function into steps that read and write places, and works out
//! what each function does to its callers' memory. A [`System`] joins the steps for static slices, and a
//! [`Replay`] runs them for dynamic ones.

mod aliases;
mod analysis;
mod body;
mod call_graph;
mod callees;
mod control;
mod criterion;
mod dispatchers;
mod dynamic;
mod effects;
mod every_line;
mod extract;
mod hubs;
mod library;
mod local_edges;
mod methods;
mod modules;
mod names;
mod place;
mod procedure;
mod program;
mod runnable;
mod slices;
mod spelling;
mod stores;
mod suspects;
mod system;
mod undeclared;
mod variables;

pub use analysis::{Analysis, LineSet, Piece, Purpose, Start};
pub use criterion::{Criterion, Refusal};
pub use dynamic::{Account, Event, Landmark, Replay, Spot, Strand, plan_for_following};
pub use every_line::EveryLine;
pub use program::{File, Program};
pub use runnable::Rewritten;
pub use spelling::words;
pub use suspects::{Line, Role, Spectrum, Suspect, Tally, TestSlice};
pub use system::{Direction, System};
