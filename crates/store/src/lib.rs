//! Results on disk: one SQLite file in a folder that git ignores.

mod contents;
mod footing;
mod mutation;
mod proofs;
mod results;
mod sqlite;

pub use contents::Contents;
pub use footing::{FileState, Footing};
pub use mutation::{Finding, Grounds, MutatedFile, Mutation, Part};
pub use proofs::Proof;
pub use results::{MeasuredFile, Results, Run, Test};
pub use sqlite::{FOLDER, Store};

/// The same for checkouts with LF and CRLF.
pub fn hash_of_text(text: &str) -> u64 {
    xxhash_rust::xxh3::xxh3_64(text.replace('\r', "").as_bytes())
}
