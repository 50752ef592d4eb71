//! How a file's names are tied to those of other files, and the variables that no statement sets up.

use crate::{ClassId, Name, Span};

/// As an [`Import::name`]: every name of the module.
pub const ALL_NAMES: &str = "*";

#[derive(Clone, Debug, Default)]
pub struct Links {
    pub imports: Vec<Import>,
    pub declarations: Vec<Declaration>,
    /// Where the compiler checks types: those that the file declares. Any that is left out may be a function.
    pub types: Vec<TypeDeclaration>,
    /// The fields that it uses which share their storage with others, as a union's do.
    pub overlapping_fields: Vec<Name>,
    /// Statements whose values the file offers under a name that it doesn't use itself.
    pub exported_values: Vec<(Span, Name)>,
    /// The project's files whose text it takes in, relative to the project. One that wasn't found is None.
    pub included: Vec<Option<String>>,
}

/// Makes a name stand for a module, or for a name in one. Renaming on export is an import from the file itself.
#[derive(Clone, Debug)]
pub struct Import {
    pub name: Name,
    /// A path with `/`, which starts with `.` if it is relative. It is empty for the file itself.
    pub module: Name,
    pub member: Option<Name>,
    /// Where importing is an assignment, this is the span of its value.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct TypeDeclaration {
    pub name: Name,
    /// The text that names the types of its parts, if any can be reached other than by a field's name.
    pub parts: Option<Span>,
}

/// A field, or a variable or constant that outlives calls, apart from the variables of top-level code.
#[derive(Clone, Debug)]
pub struct Declaration {
    pub name: Name,
    /// From its name, or earlier, to the end of its initial value.
    pub span: Span,
    pub class: Option<ClassId>,
    pub owner: Owner,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    /// There is one, which other files can name.
    Program,
    /// There is one, which only its own file can name.
    File,
    /// Each instance of the class has its own. One that `must_be_set` has to be assigned by every constructor.
    Instance { must_be_set: bool },
}
