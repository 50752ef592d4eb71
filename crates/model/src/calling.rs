//! What a language provides so that its functions can be called with chosen values, and tests be written of that.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::{Domain, Evaluation, Function, FunctionId, Module, Source, Type, Value, VariableId};

pub trait Calling: Sync {
    fn evaluation(&self) -> &'static Evaluation;

    /// How to call each function of a file that has a name to be called by.
    fn signatures(&self, source: &Source, module: &Module) -> Vec<Signature>;

    /// A file whose only function takes these parameters and returns the value of `expression`.
    fn predicate(&self, parameters: &[Parameter], expression: &str) -> String;

    /// A program that calls these functions on request. docs/architecture.md gives the protocol. For a
    /// [`Script`], it is the file itself as a program.
    fn harness(&self, request: &HarnessRequest) -> Result<Harness>;

    /// The test frameworks that [`Self::write_tests`] knows, with the one that suits this project first.
    fn frameworks(&self, project: &Path) -> Vec<&'static str>;

    /// Where a new file of a source's tests would usually go, relative to the project; None if they go at the end of the
    /// source. `subject` is for its name: lower-case words joined by `_`.
    fn place_for_tests(&self, project: &Path, source: &Path, subject: &str) -> Option<PathBuf>;

    /// Fails if no test could reach one of the functions.
    fn write_tests(&self, suite: &Suite) -> Result<String>;

    /// Whether an exception is one that the language raises for a fault in the code, such as a bad index.
    fn is_fault(&self, kind: &str, message: &str) -> bool;

    /// The type and message of the exception that ended a program, from what it wrote to standard error.
    fn uncaught(&self, errors: &str) -> Option<(String, String)>;
}

/// A file that is run as a program. Its one parameter is its standard input, and its result is its exit status.
#[derive(Clone, Copy, Debug)]
pub struct Script {
    /// Whether its `main` has parameters.
    pub takes_arguments: bool,
    /// Whether its `main` ends with a `return`.
    pub ends_by_returning: bool,
}

#[derive(Clone, Debug)]
pub struct Signature {
    pub function: FunctionId,
    pub name: String,
    /// The class or module path that it is reached through, or nothing.
    pub owner: String,
    /// For a method, the first is the object, whose domain is a record.
    pub parameters: Vec<Parameter>,
    pub has_receiver: bool,
    pub returns: Type,
    /// Whether code outside its file can't name it.
    pub is_private: bool,
    /// What other files import in order to reach it, where that is not its own name.
    pub exported_as: Option<String>,
    /// Whether a call that names it runs just its body, with the arguments as its parameters in order.
    pub is_plain: bool,
    /// Why it can't be called, if it can't.
    pub obstacle: Option<String>,
    /// The fields of what it returns, where a harness can't find them out for itself.
    pub returned_record: Option<Domain>,
    pub script: Option<Script>,
}

impl Signature {
    /// That of a plain function with no parameters.
    pub fn of(id: FunctionId, function: &Function) -> Self {
        Self {
            function: id,
            name: function.name.clone(),
            owner: function.scope.clone(),
            parameters: Vec::new(),
            has_receiver: false,
            returns: function.returns.clone(),
            is_private: false,
            exported_as: None,
            is_plain: true,
            obstacle: None,
            returned_record: None,
            script: None,
        }
    }

    /// Adds a parameter. With no domain, its type is not supported, which is an obstacle.
    pub fn add(&mut self, function: &Function, name: &str, spelling: &str, domain: Option<Domain>) -> &mut Parameter {
        if domain.is_none() {
            self.refuse(format!("the type of `{name}`, `{spelling}`, is not supported"));
        }
        let position = function.variables.iter().position(|it| it.is_parameter && *it.name == *name);
        self.parameters.push(Parameter {
            name: name.into(),
            variable: position.map(VariableId::new),
            declared: position.map(|it| function.variables[it].declared_type.clone()).unwrap_or_default(),
            spelling: spelling.into(),
            domain: domain.unwrap_or(Domain::Unknown),
            is_keyword: false,
        });
        let last = self.parameters.len() - 1;
        &mut self.parameters[last]
    }

    /// The first reason is kept.
    pub fn refuse(&mut self, reason: impl Into<String>) {
        self.obstacle.get_or_insert(reason.into());
    }

    pub fn qualified_name(&self) -> String {
        crate::qualified_name(&self.owner, &self.name)
    }
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: String,
    pub variable: Option<VariableId>,
    pub declared: Type,
    /// Its type as the source spells it.
    pub spelling: String,
    pub domain: Domain,
    /// Whether it must be passed by name.
    pub is_keyword: bool,
}

impl Parameter {
    /// Whether a value is chosen for it. The length of an array follows from that array.
    pub fn is_chosen(&self) -> bool {
        !matches!(self.domain, Domain::LengthOf(_))
    }
}

pub struct HarnessRequest<'r> {
    /// The private copy of the project, where the commands run.
    pub root: &'r Path,
    /// The user's own folder.
    pub original: &'r Path,
    /// For the harness's own files, relative to `root`.
    pub folder: &'r str,
    pub source: &'r Source,
    /// Requests name a function by its position here. Each has its precondition, if any, as an expression.
    pub functions: &'r [(Signature, Option<String>)],
}

impl HarnessRequest<'_> {
    /// A script has a harness to itself.
    pub fn script(&self) -> Option<&Signature> {
        self.functions.first().map(|it| &it.0).filter(|it| it.script.is_some())
    }
}

#[derive(Debug, Default)]
pub struct Harness {
    /// To add to the end of the copy's source.
    pub appendix: String,
    /// By their name in the harness's folder.
    pub files: Vec<(String, String)>,
    /// A shell line that is run once.
    pub build: Option<String>,
    /// A shell line that starts the program, and starts it again after a crash.
    pub run: String,
}

/// What one call did.
#[derive(Clone, Debug, PartialEq)]
pub struct Observation {
    pub ending: Ending,
    /// The arguments afterwards, by their position, if they changed.
    pub changed: Vec<(usize, Value)>,
    /// On standard output.
    pub printed: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    Returned(Value),
    /// The name of the exception's type, as code outside the file would qualify it, and its message.
    Raised {
        kind: String,
        message: String,
    },
}

/// The tests of one source file.
pub struct Suite<'s> {
    pub project: &'s Path,
    pub source: &'s Source,
    /// Where the tests will be saved, relative to the project, if that is known.
    pub destination: Option<&'s Path>,
    pub framework: &'s str,
    /// For a comment at the top, a line at a time.
    pub preface: &'s [&'s str],
    pub cases: Vec<TestCase<'s>>,
}

pub struct TestCase<'s> {
    pub signature: &'s Signature,
    /// Lower-case words that say what it covers, joined by `_`. No two in a suite are the same.
    pub name: String,
    /// The same, as a phrase.
    pub title: String,
    pub arguments: Vec<Value>,
    pub expected: Observation,
    /// Whether it asserts what is printed even if that is nothing.
    pub listens: bool,
}

impl TestCase<'_> {
    pub fn asserts_output(&self) -> bool {
        self.listens || !self.expected.printed.is_empty()
    }

    /// For a script: its standard input, and the status that it ends with.
    pub fn as_run(&self) -> Option<(&str, i128)> {
        match (self.signature.script, &self.arguments[..], &self.expected.ending) {
            (Some(_), [Value::Text(input)], Ending::Returned(Value::Integer(status))) => Some((input, *status)),
            _ => None,
        }
    }
}

/// The folder of tests that is nearest to a source, relative to the project.
pub fn nearest_tests_folder(project: &Path, source: &Path) -> Option<PathBuf> {
    let mut folders =
        source.ancestors().skip(1).flat_map(|it| ["tests", "test", "__tests__"].map(|name| it.join(name)));
    folders.find(|it| project.join(it).is_dir())
}

/// A text between double quotes, as every language here reads it. `escape` spells what is not printable ASCII.
pub fn quoted(text: &str, escape: impl Fn(char) -> String) -> String {
    let spell = |character: char| match character {
        '"' | '\\' => format!("\\{character}"),
        '\n' => "\\n".into(),
        '\r' => "\\r".into(),
        '\t' => "\\t".into(),
        ' '..='~' => character.into(),
        _ => escape(character),
    };
    format!("\"{}\"", text.chars().map(spell).collect::<String>())
}

/// The items as `spell` gives them, joined by commas.
pub fn listed<T>(items: impl IntoIterator<Item = T>, spell: impl FnMut(T) -> String) -> String {
    items.into_iter().map(spell).collect::<Vec<_>>().join(", ")
}

/// Each line with `prefix` before it, and ended.
pub fn prefixed<S: AsRef<str>>(prefix: &str, lines: impl IntoIterator<Item = S>) -> String {
    lines.into_iter().map(|line| format!("{prefix}{}", line.as_ref()).trim_end().to_string() + "\n").collect()
}

impl Suite<'_> {
    pub fn script(&self) -> Option<&Signature> {
        self.cases.iter().map(|it| it.signature).find(|it| it.script.is_some())
    }

    /// The way to the source from the folder that the tests are in, which is the project's if that is not known.
    pub fn way_to_source(&self) -> String {
        let folder = self.destination.and_then(Path::parent).unwrap_or(Path::new(""));
        let (from, to) = (self.project.join(folder), self.project.join(&self.source.path));
        let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
        let up = from.iter().skip(shared).map(|_| "..".into());
        up.chain(to.iter().skip(shared).map(|it| it.to_string_lossy())).collect::<Vec<_>>().join("/")
    }
}
