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
    /// An expression for a value of each built-in kind that has no [`crate::Domain`]. They are given to a parameter whose
    /// type the code asks for.
    pub samples: &'static [&'static str],
    pub input: StandardInput,
}

/// How programs read their standard input.
#[derive(Clone, Copy, Debug)]
pub struct StandardInput {
    /// The names that show that code reads it. One that isn't a name is looked for in the text of calls.
    pub signs: &'static [&'static str],
    /// By the last name of what is called.
    pub readers: &'static [(&'static str, Reading)],
    /// Starting a program takes about as long as so many calls of a function.
    pub cost_of_a_run: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    Line,
    Word,
    /// All the lines that are left.
    Rest,
    HasMore,
    /// A line, into the variable that is its first argument.
    LineInto,
    /// Words, into the variables whose addresses it is given.
    WordsInto,
    /// Trims, converts or gathers what has been read, and so leaves its meaning as it is.
    Tidies,
    Splits,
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
    /// Makes a list of an item and a count.
    Repeat,
    /// Makes a list of a length, with nothing in it yet.
    Blank,
    /// Gives a list with an item in every place.
    Fill,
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
