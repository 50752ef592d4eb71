//! Results on disk: one SQLite file in a folder that git ignores.

mod results;
mod sqlite;

pub use results::{MeasuredFile, Results, Run, Test};
pub use sqlite::{FOLDER, Store};
