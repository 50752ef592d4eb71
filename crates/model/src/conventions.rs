//! What an analysis across functions must know of a language and its standard library.

use crate::{Habits, Type};

/// Names with spaces between them. A `*` at the start or the end of one stands for any text.
#[derive(Clone, Copy, Debug)]
pub struct Words(pub &'static str);

impl Words {
    pub const NONE: Words = Words("");

    pub fn has(self, name: &str) -> bool {
        self.0.split_ascii_whitespace().any(|word| match (word.strip_prefix('*'), word.strip_suffix('*')) {
            (Some(end), _) if !end.is_empty() => name.ends_with(end),
            (_, Some(start)) => name.starts_with(start),
            _ => word == name,
        })
    }
}

#[derive(Debug)]
pub struct Conventions {
    pub calls: Calls,
    pub library: Library,
    pub layout: Layout,
    pub habits: Habits,
}

#[derive(Debug)]
pub struct Calls {
    pub receiver: Receiver,
    /// Besides a method with the name of its class.
    pub constructors: Words,
    /// Run on each new instance, before its constructor.
    pub initialisers: Words,
    /// Run once, before their class is used.
    pub loaders: Words,
    /// Methods that the language or its library calls with no call in the source.
    pub implicit_methods: Words,
    /// Methods that `a[i]` calls, even with a constant index.
    pub indexing_methods: Words,
    /// Methods through which an object may stand in for those that it was made from.
    pub forwarding_methods: Words,
    /// Methods that `a += b` and its like call to change `a` itself.
    pub updating_methods: Words,
    /// Fields, functions and names that give a class or the global object, whose fields are seen from elsewhere.
    pub attribute_holders: Words,
    /// Fields that hold all of their object's fields.
    pub tables_of_fields: Words,
    /// Before a method's name, these say that using the name as a field calls it.
    pub accessor_marks: Words,
    /// In a class's head, these say that its methods may be overridden by classes that don't name it in theirs.
    pub open_class_marks: Words,
    /// Whether a method is for its own module alone unless it is a trait's, or has this mark.
    pub public_mark: Option<&'static str>,
    /// Functions that take a module's path and give what it exports.
    pub module_loaders: Words,
    /// The names, without extension, of the file that stands for its folder.
    pub package_files: Words,
    /// Whether an import that is not relative can mean one of the project's files.
    pub has_absolute_imports: bool,
    /// Whether a name that a file doesn't define may be another file's, with no [`crate::Import`] to say so.
    pub shares_names: bool,
    /// Whether a variable or a field can be reached through its address.
    pub has_pointers: bool,
    /// Whether an operator or a test can look inside its operand, rather than only at its address.
    pub operators_see_contents: bool,
    /// `f(name=value)`.
    pub has_keyword_arguments: bool,
    /// `{ name: value }`, as a value and as a pattern.
    pub has_keyed_literals: bool,
    /// Whether `a.b()` can call what the field `b` holds, and not only a method.
    pub can_call_fields: bool,
}

/// How a method names the object that it is called on.
#[derive(Debug)]
pub enum Receiver {
    Keyword(&'static str),
    /// A first parameter, if it has this name.
    Parameter(&'static str),
    /// The first parameter, unless a mark before the method's name says that it takes none, or takes the class.
    FirstParameter {
        static_marks: Words,
        class_marks: Words,
    },
}

impl Receiver {
    pub fn is_keyword(&self, word: &str) -> bool {
        matches!(self, Receiver::Keyword(keyword) if *keyword == word)
    }
}

/// Functions and methods by what they do, each as `name`, as `Namespace.name`, or as `name()` for a call with no arguments.
/// Any other may change all that it can reach.
#[derive(Debug)]
pub struct Library {
    /// Change nothing that the program can read, and give a value that shares nothing.
    pub computing: Words,
    /// Change nothing, and give a new collection of the items that they are given.
    pub copying: Words,
    /// Change nothing, and give something that they are given, or a part of it.
    pub picking: Words,
    /// Change only their receiver, or else their first argument.
    pub changing: Words,
    /// End the process.
    pub exiting: Words,
    /// Count as unknown, though they have the name of one of those.
    pub unknown: Words,
    /// The modules and classes whose functions do what their names alone say.
    pub ordinary_namespaces: Words,
    /// The types whose methods don't.
    pub stateful_types: Words,
    /// Those of all these that also write into their arguments.
    pub filling: Words,
    /// Those of all these that may call a function that they are given.
    pub calling: Words,
    /// Give a function that calls the one that they are given, with some arguments put first.
    pub currying: Words,
    /// Methods that call the function that is their receiver.
    pub applying: Words,
    /// The keywords of arguments that any of these may write to.
    pub output_keywords: Words,
    /// Those of all these that give an iterator.
    pub iterating: Words,
    /// May read or change a file or a database, and so what any unknown function gives.
    pub external: Words,
    /// Expressions whose values the unknown functions may use and change.
    pub state: Words,
    /// Modules whose objects `a += 1` changes in place.
    pub array_modules: Words,
    /// Types whose methods are the library's own.
    pub types: Words,
    /// Where the compiler checks types: more words in a type that say nothing of a function being in it.
    pub plain_types: Words,
    /// The words that say that there may be one.
    pub function_types: Words,
}

/// What is needed to leave statements out and still have a program.
#[derive(Debug)]
pub struct Layout {
    pub line_comment: &'static str,
    /// Stands where a statement must.
    pub empty_statement: &'static str,
    /// Whether a block must hold a statement.
    pub blocks_need_a_statement: bool,
    /// Whether a name must be declared before it is used.
    pub needs_declarations: bool,
    /// Whether the body of a `try` must be able to throw what its handlers catch.
    pub checks_handlers: bool,
    /// Where a function must return a value: a statement that returns some value of a type, if one is known.
    pub stand_in_return: Option<fn(&Type) -> Option<&'static str>>,
}

impl Layout {
    /// What the languages with braces have in common.
    pub const OF_C: Layout = Layout {
        line_comment: "//",
        empty_statement: "{}",
        blocks_need_a_statement: false,
        needs_declarations: true,
        checks_handlers: false,
        stand_in_return: None,
    };
}
