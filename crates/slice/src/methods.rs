//! Which methods a member may be, and which parameters a call's arguments go to.

use std::path::{Path, PathBuf};

use glasstest_model::{ExprId, Kind, Type};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::aliases::distinct;
use crate::dispatchers::Targets;
use crate::names::{Meaning, Names};
use crate::program::{ClassRef, Program, Routine, RoutineId};
use crate::spelling::{first_word, label_before, split_path, words};

/// The receiver is in slot 0. Arguments past the last slot share it.
pub const SLOTS: usize = 16;

/// What is evident of a value's class.
#[derive(Clone, Copy, PartialEq)]
enum Evident<'p> {
    Nothing,
    Library,
    /// Made by the constructor of a class with this name.
    Made(&'p str),
    /// Of a class with this name, or one that inherits from it.
    Declared(&'p str),
    /// `super`.
    Inherited,
}

/// Where to look for the methods of some name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Among<'p> {
    All,
    /// Those that code in this file may call.
    Visible(usize),
    /// What these classes have or inherit.
    Classes(&'p [ClassRef]),
    /// The same, and the methods that override those.
    Families(&'p [ClassRef]),
}

/// The methods that have been looked for. Many calls look for the same.
pub struct Methods<'p> {
    program: &'p Program<'p>,
    found: FxHashMap<(Among<'p>, &'p str), Targets>,
    privacy: FxHashMap<&'p str, Privacy>,
}

/// The methods of one name, by who may call them.
struct Privacy {
    public: Targets,
    /// By module.
    private: FxHashMap<PathBuf, Vec<RoutineId>>,
}

impl Privacy {
    fn of(program: &Program, name: &str) -> Self {
        let (mut public, mut private) = (Vec::new(), FxHashMap::<_, Vec<_>>::default());
        for &method in program.methods_named(name) {
            program.private_to(method).map_or(&mut public, |it| private.entry(it).or_default()).push(method);
        }
        Self { public: public.into(), private }
    }

    fn visible_in(&self, module: &Path) -> Targets {
        let own: Vec<_> = module.ancestors().filter_map(|it| self.private.get(it)).flatten().copied().collect();
        if own.is_empty() { self.public.clone() } else { distinct([&own[..], &self.public].concat()).into() }
    }
}

impl<'p> Methods<'p> {
    pub fn new(program: &'p Program<'p>) -> Self {
        Self { program, found: FxHashMap::default(), privacy: FxHashMap::default() }
    }

    /// Sorted, and each once.
    pub fn find(&mut self, among: Among<'p>, name: &'p str) -> Targets {
        let program = self.program;
        let find = || {
            let own = |&class: &ClassRef| program.methods_of(class, |_, method| method == name);
            let all = match among {
                Among::All => program.methods_named(name).to_vec(),
                Among::Visible(file) => {
                    let privacy = self.privacy.entry(name).or_insert_with(|| Privacy::of(program, name));
                    return privacy.visible_in(&program.module_path(file));
                }
                Among::Classes(classes) => classes.iter().flat_map(own).collect(),
                Among::Families(classes) => {
                    classes.iter().flat_map(|it| own(it).into_iter().chain(of_relatives(program, *it, name))).collect()
                }
            };
            distinct(all).into()
        };
        self.found.entry((among, name)).or_insert_with(find).clone()
    }
}

/// What is evident of the values in one function.
pub struct Receivers<'p> {
    names: &'p Names<'p>,
    routine: RoutineId,
    /// The variables that are only ever given values of one kind.
    variables: FxHashMap<usize, Evident<'p>>,
}

impl<'p> Receivers<'p> {
    pub fn of(names: &'p Names<'p>, routine: RoutineId) -> Self {
        let function = names.program[routine].function;
        let mut receivers = Self { names, routine, variables: FxHashMap::default() };
        let (mut variables, mut values) = (FxHashMap::default(), FxHashMap::default());
        for (_, expr) in function.exprs() {
            if let Kind::Assign { target, value, .. } = expr.kind {
                values.insert(target, value);
            }
        }
        for (id, expr) in function.exprs() {
            let Kind::Bind(variable) = expr.kind else { continue };
            let is_own = !function[variable].is_parameter
                && !matches!(function[variable].sharing, glasstest_model::Sharing::Written(_));
            let evident = values.get(&id).filter(|_| is_own).map_or(Evident::Nothing, |&it| receivers.evident(it));
            let known = variables.entry(variable.index()).or_insert(evident);
            if *known != evident {
                *known = Evident::Nothing;
            }
        }
        receivers.variables = variables;
        receivers
    }

    fn evident(&self, expr: ExprId) -> Evident<'p> {
        let program = self.names.program;
        let routine = &program[self.routine];
        let own =
            |id: RoutineId| program.class_around(id).map_or(Evident::Nothing, |it| Evident::Declared(program[it].name));
        let of_variable = |id: RoutineId, variable: usize| match &program[id].function.variables[variable].declared_type
        {
            _ if program[id].receives.is_some_and(|it| it.variable == variable) => own(id),
            declared => of_type(declared),
        };
        let code = routine.function[expr].span.text(routine.text);
        let made = |name: &'p str| match program.classes_named(name, routine.file).is_empty() {
            true if program.conventions.library.types.has(name) => Evident::Library,
            true => Evident::Nothing,
            false => Evident::Made(name),
        };
        match &routine.function[expr].kind {
            Kind::Literal(glasstest_model::Literal::Null | glasstest_model::Literal::Other { .. }) => Evident::Nothing,
            Kind::Literal(_) | Kind::List(_) => Evident::Library,
            Kind::Read(variable) => match self.variables.get(&variable.index()) {
                Some(&known) if known != Evident::Nothing => known,
                _ => of_variable(self.routine, variable.index()),
            },
            Kind::Captured { function, variable } => {
                of_variable(program.routine_of(routine.file, *function), variable.index())
            }
            Kind::Name(name) if &**name == "super" => Evident::Inherited,
            Kind::Name(name) => match self.names.resolve(self.routine, name, routine.function[expr].span, false) {
                Meaning::Receiver => own(self.routine),
                Meaning::Library
                    if name.starts_with(char::is_uppercase) && self.names.import_of(routine.file, name).is_none() =>
                {
                    Evident::Library
                }
                _ => Evident::Nothing,
            },
            Kind::Call { callee, .. } if !code.ends_with('}') => {
                match split_path(routine.function[*callee].span.text(routine.text)) {
                    (None, "super") => Evident::Inherited,
                    (Some(class), "new") | (None, class) => made(class),
                    _ => Evident::Nothing,
                }
            }
            Kind::Opaque(_) if program.conventions.calls.has_pointers => made(first_word(code)),
            _ => Evident::Nothing,
        }
    }

    /// The methods that a [`Kind::Member`] may be, and whether it may be something else as well.
    pub fn methods(&self, member: ExprId, methods: &mut Methods<'p>) -> (Targets, bool) {
        let program = self.names.program;
        let routine = &program[self.routine];
        let Kind::Member { object, name } = &routine.function[member].kind else { return (Targets::default(), true) };
        if program.methods_named(name).is_empty() {
            return (Targets::default(), true);
        }
        let is_open =
            |class: ClassRef| words(program[class].head).any(|it| program.conventions.calls.open_class_marks.has(it));
        let found = match self.evident(*object) {
            Evident::Library => return (Targets::default(), true),
            Evident::Nothing => Targets::default(),
            Evident::Inherited => {
                let bases = program.class_around(self.routine).map_or(&[][..], |it| &program.ancestry(it)[1..]);
                let found = methods.find(Among::Classes(bases), name);
                let is_library = found.is_empty();
                return (found, is_library);
            }
            Evident::Made(class) => methods.find(Among::Classes(program.classes_named(class, routine.file)), name),
            Evident::Declared(class) => match program.classes_named(class, routine.file) {
                [] if program.conventions.library.types.has(class) => {
                    return (methods.find(Among::Classes(program.heirs(class)), name), true);
                }
                classes if classes.iter().any(|&it| is_open(it)) => Targets::default(),
                classes => methods.find(Among::Families(classes), name),
            },
        };
        // A module or a class that is named has its own members, which the flow of things finds.
        let is_static =
            matches!(&routine.function[*object].kind, Kind::Name(_) | Kind::Read(_) | Kind::Captured { .. }) && {
                let object = routine.function[*object].span.text(routine.text);
                !program.classes_named(object, routine.file).is_empty()
                    || self.names.import_of(routine.file, object).is_some_and(|it| it.member.is_none())
            };
        match found.is_empty() {
            true if is_static => (found, true),
            true if program.conventions.calls.public_mark.is_some() => {
                (methods.find(Among::Visible(routine.file), name), true)
            }
            true => (methods.find(Among::All, name), true),
            false => (found, false),
        }
    }
}

fn of_type(declared: &Type) -> Evident<'_> {
    match declared {
        Type::Unknown | Type::Nothing => Evident::Nothing,
        Type::Pointer(inner) => of_type(inner),
        Type::Named(name) if name.contains(['|', ' ']) && !name.contains('<') => Evident::Nothing,
        Type::Named(name) => Evident::Declared(split_path(name.split('[').next().unwrap_or_default()).1),
        _ => Evident::Library,
    }
}

/// The methods of this name in the classes that inherit from one.
fn of_relatives(program: &Program, class: ClassRef, name: &str) -> Vec<RoutineId> {
    // An overload may be inherited though the class has a method of that name.
    let line = if program.conventions.calls.shares_names { program.ancestry(class) } else { &[] };
    let relatives: FxHashSet<_> = program.heirs(program[class].name).iter().chain(line).collect();
    let methods = relatives.into_iter().flat_map(|&it| &program[it].methods);
    methods.copied().filter(|&it| program[it].function.name == name).collect()
}

/// What `super(…)` or `this(…)` calls.
pub fn other_constructors(program: &Program, routine: RoutineId, of_base: bool) -> Targets {
    let line = program.class_around(routine).map(|it| program.ancestry(it)).unwrap_or_default();
    let classes = line.iter().skip(usize::from(of_base)).take(if of_base { usize::MAX } else { 1 });
    classes.map(|&it| program.constructors(it)).find(|it| !it.is_empty()).unwrap_or_default().into()
}

/// Leaves out the overloads that can't take this many arguments, where the compiler would.
pub fn keep_fitting(program: &Program, arguments: usize, functions: &mut Vec<RoutineId>) {
    let fits = |id: &RoutineId| {
        let routine = &program[*id];
        let (count, last) = (routine.parameters.len(), routine.parameters.last());
        let takes_any = last.is_some_and(|&it| matches!(routine.function.variables[it].declared_type, Type::List(_)));
        !routine.has_plain_parameters
            || count == arguments
            || routine.receives.is_some() && count + 1 == arguments
            || takes_any && arguments + 1 >= count
    };
    if program.conventions.calls.shares_names && functions.iter().any(fits) {
        functions.retain(fits);
    }
}

/// For each argument of a call, the keyword that it is given by.
pub type Keywords<'p> = Vec<Option<&'p str>>;

pub fn keywords<'p>(program: &Program<'p>, caller: RoutineId, arguments: &[ExprId]) -> Keywords<'p> {
    let (caller, has_keywords) = (&program[caller], program.conventions.calls.has_keyword_arguments);
    let keyword = |&it: &ExprId| has_keywords.then(|| label_before(caller.text, caller.function[it].span, '='))?;
    arguments.iter().map(keyword).collect()
}

/// The slot of each argument. The first is the receiver if the method `is_unbound`, as in `Class.method(object)`.
pub fn slots(callee: &Routine, keywords: &[Option<&str>], is_unbound: bool) -> SmallVec<[usize; 4]> {
    let last = if callee.has_plain_parameters { callee.parameters.len().clamp(1, SLOTS - 1) } else { 1 };
    let slot = |(position, keyword): (usize, &Option<&str>)| {
        let named = keyword
            .and_then(|name| callee.parameters.iter().position(|&it| *callee.function.variables[it].name == *name));
        named.map_or(position + usize::from(!is_unbound), |it| it + 1).min(last)
    };
    keywords.iter().enumerate().map(slot).collect()
}

/// Functions that take a call's arguments alike.
pub struct Alike {
    /// By argument.
    pub slots: SmallVec<[usize; 4]>,
    pub targets: Targets,
}

/// The call `is_unbound` if the functions are reached through their class.
pub fn group(program: &Program, functions: &[RoutineId], keywords: &[Option<&str>], is_unbound: bool) -> Vec<Alike> {
    let mut groups: Vec<(_, Vec<RoutineId>)> = Vec::new();
    for &id in functions {
        let function = &program[id];
        let takes_receiver = is_unbound && function.receives.is_some_and(|it| !it.is_class);
        let key = (slots(function, keywords, takes_receiver), function.has_plain_parameters);
        match groups.iter_mut().find(|it| it.0 == key) {
            Some(group) => group.1.push(id),
            None => groups.push((key, vec![id])),
        }
    }
    groups.into_iter().map(|((slots, _), targets)| Alike { slots, targets: targets.into() }).collect()
}
