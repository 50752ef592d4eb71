//! What a language makes people write, and what it lets go wrong. `check` needs both to tell a slip from an idiom.

#[derive(Debug)]
pub struct Habits {
    /// The ways of naming a value that people use whether or not they need it.
    pub unavoidable: &'static [Binding],
    /// Whether the compiler wants a `return` or `throw` even after a call that ends the process.
    pub needs_jump_after_exit: bool,
    pub unset: Unset,
    /// Whether `a += b` can change an object that other code holds.
    pub updates_in_place: bool,
    /// Whether top-level code can use a name before it gives it a value.
    pub is_built_in: fn(&str) -> bool,
}

impl Habits {
    pub const fn with(unset: Unset) -> Self {
        Self { unavoidable: &[], needs_jump_after_exit: false, unset, updates_in_place: false, is_built_in: |_| false }
    }
}

/// How a variable gets a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// `a = b`, and whatever is none of the others.
    Assigned,
    /// `a += b`, `a++`.
    Updated,
    /// `a, b = c`.
    Unpacked,
    /// By a for-each or a comprehension.
    Item,
    Caught,
    /// By the pattern of a `match`, an `if let` or an `instanceof`.
    Matched,
}

/// What it is to read a variable that has no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unset {
    /// A fault when the program runs.
    Fault,
    /// The same, but a struct can be filled in a member at a time.
    FaultUnlessFilledIn,
    /// The compiler refuses it, knowing more than one file shows.
    Refused,
    /// It gives a value, which people test for and pass on.
    Undefined,
}
