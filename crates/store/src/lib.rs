//! Results on disk: one SQLite file in a folder that git ignores.

mod mutation;
mod proofs;
mod results;
mod sqlite;

pub use mutation::{Finding, Grounds, MutatedFile, Mutation};
pub use proofs::Proof;
pub use results::{MeasuredFile, Results, Run, Test};
pub use sqlite::{FOLDER, Store};
