//! Finds inputs for functions of the model, and proves that there are none. It knows no language and no criterion.
//!
//! One [`machine`] evaluates the tree over [`term`]s. It either [follows](trail) one input and notes the conditions that
//! it met, or takes [all ways at once](reach) to learn when each probe can fire. [`solve`] answers questions about
//! those formulas, and [`vary`] changes inputs at random. All inputs are candidates, until a real run confirms them.

mod bounds;
pub mod constants;
pub mod equivalence;
pub mod guess;
mod inputs;
mod machine;
pub mod path;
mod program;
pub mod reach;
mod reduce;
pub mod shrink;
mod solve;
mod spell;
mod term;
pub mod trail;
pub mod variant;
pub mod vary;

pub use program::{Precondition, Program, Subject};
pub use solve::Solver;

/// Whole numbers up to this are exact as doubles.
pub const SAFE_INTEGER: i128 = (1 << 53) - 1;
