//! Flow analyses over the model. They do no I/O and know no language.

mod reaching;
pub mod view;

pub use reaching::{Reaching, ReachingDefinitions};
