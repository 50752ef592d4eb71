//! Flow analyses over the model. They do no I/O and know no language.

pub mod check;
pub mod paths;
mod reaching;
pub mod view;

pub use reaching::{Reaching, ReachingDefinitions};
