//! Child processes, the cache folder, private copies, and what runtimes record. It knows no criterion.

pub mod background;
pub mod cache;
pub mod copy;
pub mod dialogue;
pub mod disk;
mod family;
pub mod files;
pub mod installation;
mod instrument;
pub mod journal;
#[path = "../../../runtimes/native/lane.rs"]
pub mod lane;
pub mod log;
pub mod markers;
pub mod process;
pub mod recording;
mod roll_back;
pub mod run_folder;
pub mod sandbox;
pub mod sealed;
pub mod sweeper;

pub use instrument::{Instrumented, Planner, instrument_sources};
pub use roll_back::{CompileError, ROUNDS_FOR_MUTANTS, RollBacks};
