//! The language-neutral model of a program, and what a front end must provide.
//!
//! A front end lowers a [`Source`] to a [`Module`] of [`Function`]s, each a tree of [`Expr`]s. [`Graph::of`] turns one
//! tree into a control-flow graph. The criteria answer with a [`Plan`] of probes, which the front end spells in its
//! language as [`Edits`].

mod builder;
mod calling;
mod compiled;
pub mod conventions;
mod detail;
mod edit;
mod evaluation;
pub mod folders;
mod function;
pub mod graph;
mod habits;
mod identity;
mod language;
mod links;
mod mutation;
mod probe;
pub mod selecting;
mod source;
pub mod stray_bytes;
mod tree;
mod value;

pub use calling::*;
pub use compiled::*;
pub use detail::*;
pub use edit::Edits;
pub use evaluation::*;
pub use function::*;
pub use graph::Graph;
pub use habits::{Binding, Habits, Unset};
pub use identity::lasting_names;
pub use language::*;
pub use links::*;
pub use mutation::*;
pub use probe::*;
pub use source::*;
pub use tree::*;
pub use value::*;

/// Declares an index into one kind of table, so that indices of different tables can't be mixed up.
#[macro_export]
macro_rules! index_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
        pub struct $name(pub u32);

        impl $name {
            pub fn new(index: usize) -> Self {
                Self(index as u32)
            }

            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}
