//! How a language's operators and library behave, for those who evaluate the tree.

#[derive(Clone, Copy, Debug)]
pub struct Evaluation {
    pub numbers: Numbers,
    pub texts: Texts,
    /// An empty list is false, and a negative index counts from the end.
    pub has_python_sequences: bool,
    /// A variable can change without being assigned, by a method or through one of its parts.
    pub values_change_in_place: bool,
    /// How `and`, `or`, `not`, `true`, `false`, `null` and the length of `{}` are spelled.
    pub words: [&'static str; 7],
    /// By the name that is called: `len`, `Math.abs`; or `.length` for a member, whose object is the first operand.
    pub library: &'static [(&'static str, Operation)],
    /// Names, and chains of them such as `os.remove`, whose use can write a file, start a process or reach the network.
    pub effects: &'static [&'static str],
    /// Functions that return twice, which no graph shows.
    pub returning_twice: &'static [&'static str],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Numbers {
    /// Integers have no bounds, and their division rounds down.
    Unbounded,
    /// Every number is a float, and operators convert whatever they are given.
    Doubles,
    /// Operands are promoted to at least 32 bits, and overflow wraps.
    Wrapping,
    /// The same, but signed overflow is undefined.
    Undefined,
    /// Operands have one type, and overflow panics.
    Checked,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Texts {
    /// An item of a text is a text.
    OfTexts,
    /// An item is a number.
    OfUnits,
    /// The same, and a zero follows the last.
    Terminated,
}

/// A function of a standard library. A method's object is its first operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Length,
    IsEmpty,
    Absolute,
    Least,
    Greatest,
    Sum,
    Floor,
    Truncate,
    FloorDivide,
    FloorRemainder,
    /// Gives its operand, as far as values go: `iter`, `clone`, `chars`.
    Same,
    /// Gathers items into whatever collection is wanted.
    Collect,
    /// Wraps a value as an optional one.
    Present,
    Absent,
    IsPresent,
    IsAbsent,
    /// Takes an optional value's contents, or else a second operand.
    Unwrap,
    Enumerate,
    Reversed,
    Item,
    /// The number of the character at an index, or of a text's only one.
    Code,
    Part,
    Append,
    Equals,
    /// Gives zero for equal texts.
    Compare,
    StartsWith,
    EndsWith,
    Contains,
    IndexOf,
    Split,
    IsDigit,
    IsLetter,
    IsSpace,
    IsUpper,
    IsLower,
    ToInteger,
}

impl Evaluation {
    pub fn operation(&self, name: &str) -> Option<Operation> {
        self.library.iter().find(|it| it.0 == name).map(|it| it.1)
    }

    /// Whether variables keep to their declared types.
    pub fn is_typed(&self) -> bool {
        !matches!(self.numbers, Numbers::Unbounded | Numbers::Doubles)
    }
}
