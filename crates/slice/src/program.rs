//! The functions and classes of all the files, numbered together.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use glasstest_model::conventions::{Conventions, Receiver};
use glasstest_model::{ExprId, Function, FunctionId, Kind, Lines, MODULE_FUNCTION, Module, Source, Span, index_type};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::dispatchers::Targets;
use crate::place::Selector;
use crate::spelling::{class_head, first_word, words};

/// Where a program starts, if nothing in it makes the call.
const MAIN: &str = "main";
/// A function that names this sees all its arguments through it.
pub(crate) const ALL_ARGUMENTS: &str = "arguments";

index_type!(
    /// A position in [`Program::routines`], or past those one of the [`crate::dispatchers`].
    RoutineId
);
index_type!(
    /// A position in [`Program::classes`].
    ClassRef
);

pub struct File {
    pub source: Source,
    pub module: Module,
}

/// Files in one language.
pub struct Program<'p> {
    pub files: &'p [File],
    pub conventions: &'static Conventions,
    pub lines: Vec<Lines>,
    pub(crate) routines: Vec<Routine<'p>>,
    pub(crate) classes: Vec<Class<'p>>,
    /// By file.
    first_routine: Vec<usize>,
    first_class: Vec<usize>,
    methods: FxHashMap<&'p str, Vec<RoutineId>>,
    /// By name, and number of parameters.
    accessors: FxHashMap<(&'p str, usize), Targets>,
    classes_by_name: FxHashMap<&'p str, Vec<ClassRef>>,
    /// The classes in whose heads a word stands.
    heirs: FxHashMap<&'p str, Heirs>,
    overlapping_fields: FxHashSet<&'p str>,
    /// By file: whether `a += 1` may change an object there.
    pub(crate) updates_in_place: Vec<bool>,
}

#[derive(Default)]
struct Heirs {
    direct: Vec<ClassRef>,
    all: OnceLock<Vec<ClassRef>>,
}

/// A function of some file.
pub struct Routine<'p> {
    pub file: usize,
    pub function: &'p Function,
    pub text: &'p str,
    pub parent: Option<RoutineId>,
    pub class: Option<ClassRef>,
    /// What its first parameter is, if that is no argument.
    pub receives: Option<Receives>,
    /// Its variables that are parameters, in order, without the receiver.
    pub parameters: Vec<usize>,
    pub has_plain_parameters: bool,
    pub is_accessor: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Receives {
    pub variable: usize,
    pub is_class: bool,
}

pub struct Class<'p> {
    pub name: &'p str,
    pub file: usize,
    pub span: Span,
    pub head: &'p str,
    pub methods: Vec<RoutineId>,
    /// These are worked out when they are first asked for.
    ancestry: OnceLock<Vec<ClassRef>>,
    constructors: OnceLock<Vec<RoutineId>>,
    implicit_methods: OnceLock<Vec<RoutineId>>,
}

impl Routine<'_> {
    /// Whether it is a constructor whose parameters are declared by its class, which then keeps them.
    pub fn is_compact(&self) -> bool {
        self.parameters.iter().any(|&it| self.function.variables[it].span.start < self.function.span.start)
    }

    pub fn is_top_level(&self) -> bool {
        self.function.name == MODULE_FUNCTION
    }

    fn is_of_trait(&self) -> bool {
        let before = Span::new(0, self.function.span.start).text(self.text).lines().rev();
        let is_block = |line: &&str| words(line).take(3).any(|it| ["impl", "trait"].contains(&it));
        let head = before.map(str::trim_start).filter(|it| it.starts_with(['i', 'p', 't', 'u'])).find(is_block);
        // A head that goes on in the next line may say so there.
        head.is_none_or(|it| !it.contains('{') || words(class_head(it)).any(|it| ["for", "trait"].contains(&it)))
    }
}

impl<'p> Program<'p> {
    pub fn new(files: &'p [File], conventions: &'static Conventions) -> Self {
        let (routines, classes, first_routine, first_class, methods, accessors, classes_by_name, heirs) =
            Default::default();
        let lines = files.iter().map(|it| Lines::of(&it.source.text)).collect();
        let mut program = Self {
            files,
            conventions,
            lines,
            routines,
            classes,
            first_routine,
            first_class,
            methods,
            accessors,
            classes_by_name,
            heirs,
            overlapping_fields: files
                .iter()
                .flat_map(|it| &it.module.links.overlapping_fields)
                .map(|it| &**it)
                .collect(),
            updates_in_place: Vec::new(),
        };
        (0..files.len()).for_each(|file| program.add(file));
        let mut accessors = FxHashMap::<_, Vec<_>>::default();
        for (id, routine) in program.routine_ids().zip(&program.routines) {
            if routine.is_accessor {
                accessors.entry((routine.function.name.as_str(), routine.parameters.len())).or_default().push(id);
            }
        }
        program.accessors = accessors.into_iter().map(|it| (it.0, it.1.into())).collect();
        program.updates_in_place = program.find_updates_in_place();
        program
    }

    /// Arrays may be anywhere in a project that has them. Its own such classes are taken to be in the files that name them.
    fn find_updates_in_place(&self) -> Vec<bool> {
        let mut imports = self.files.iter().flat_map(|it| &it.module.links.imports);
        let has_arrays = imports.any(|it| self.conventions.library.array_modules.has(first_word(&it.module)));
        let methods = words(self.conventions.calls.updating_methods.0).flat_map(|it| self.methods_named(it));
        let classes: FxHashSet<_> = methods.filter_map(|&it| Some(self[self[it].class?].name)).collect();
        let names_one = |file: &File| !classes.is_empty() && words(&file.source.text).any(|it| classes.contains(it));
        self.files.iter().map(|it| has_arrays || names_one(it)).collect()
    }

    /// Whether its instances may stand in for what they were made from.
    pub(crate) fn forwards(&self, class: ClassRef) -> bool {
        let forwarding = self.conventions.calls.forwarding_methods;
        self.implicit_methods(class).iter().any(|&it| forwarding.has(&self[it].function.name))
    }

    /// Whether its methods can name the fields of an instance of the class around it.
    pub(crate) fn is_inner(&self, class: ClassRef) -> bool {
        let (calls, class) = (&self.conventions.calls, &self[class]);
        let is_apart = words(class.head).any(|it| matches!(it, "static" | "enum" | "record"));
        let has_keyword = matches!(calls.receiver, Receiver::Keyword(_));
        has_keyword && calls.shares_names && !is_apart && self.classes_at(class.file, class.span).nth(1).is_some()
    }

    /// What stands for a field in the name of a place.
    pub(crate) fn selector(&self, field: &str) -> Selector {
        if self.overlapping_fields.contains(field) { Selector::ANY } else { Selector::named(field) }
    }

    /// Whether `a[0]` may run the project's code, which can use any part of `a`.
    pub(crate) fn defines_indexing(&self) -> bool {
        words(self.conventions.calls.indexing_methods.0).any(|it| self.methods.contains_key(it))
    }

    fn add(&mut self, file: usize) {
        let File { source, module } = &self.files[file];
        self.first_routine.push(self.routines.len());
        self.first_class.push(self.classes.len());
        for class in &module.classes {
            let (id, head) = (ClassRef::new(self.classes.len()), class_head(class.span.text(&source.text)));
            let name = class.name.rsplit('.').next().unwrap_or_default();
            // An anonymous class has the name of its base, in angle brackets.
            let bases = words(head).filter(|it| *it != name).chain(words(name).filter(|it| *it != name));
            bases.for_each(|base| self.heirs.entry(base).or_default().direct.push(id));
            self.classes_by_name.entry(name).or_default().push(id);
            let (methods, ancestry, constructors, implicit_methods) = Default::default();
            self.classes.push(Class {
                name,
                file,
                span: class.span,
                head,
                methods,
                ancestry,
                constructors,
                implicit_methods,
            });
        }
        for function in &module.functions {
            let (id, routine) = (RoutineId::new(self.routines.len()), self.describe(file, function));
            if let Some(class) = routine.class {
                self.classes[class.index()].methods.push(id);
                self.methods.entry(&function.name).or_default().push(id);
            }
            self.routines.push(routine);
        }
    }

    fn describe(&self, file: usize, function: &'p Function) -> Routine<'p> {
        let (calls, text) = (&self.conventions.calls, self.files[file].source.text.as_str());
        let marks = || words(Span::new(function.span.start, function.head.start).text(text));
        let mut parameters: Vec<_> =
            (0..function.variables.len()).filter(|&it| function.variables[it].is_parameter).collect();
        parameters.sort_by_key(|&it| function.variables[it].span.start);
        let first = parameters.first().copied();
        let receives = first.and_then(|variable| match calls.receiver {
            Receiver::Keyword(_) => None,
            Receiver::Parameter(name) => (*function.variables[variable].name == *name && !name.is_empty())
                .then_some(Receives { variable, is_class: false }),
            Receiver::FirstParameter { static_marks, class_marks } => {
                let is_method = function.class.is_some() && !marks().any(|it| static_marks.has(it));
                is_method.then(|| Receives { variable, is_class: marks().any(|it| class_marks.has(it)) })
            }
        });
        parameters.drain(..usize::from(receives.is_some()));
        let sees_all_arguments = !calls.shares_names
            && function.exprs().any(|it| matches!(&it.1.kind, Kind::Name(name) if **name == *ALL_ARGUMENTS));
        Routine {
            file,
            function,
            text,
            parent: function.parent.map(|it| self.routine_of(file, it)),
            class: function.class.map(|it| self.class_of(file, it.index())),
            receives,
            parameters,
            has_plain_parameters: function.has_plain_parameters && !sees_all_arguments,
            is_accessor: marks().any(|it| calls.accessor_marks.has(it)),
        }
    }

    pub(crate) fn routine_of(&self, file: usize, function: FunctionId) -> RoutineId {
        RoutineId::new(self.first_routine[file] + function.index())
    }

    /// The routine and the variable that an expression names.
    pub(crate) fn variable_of(&self, id: RoutineId, expr: ExprId) -> Option<(RoutineId, usize)> {
        match self[id].function[expr].kind {
            Kind::Read(variable) | Kind::Bind(variable) | Kind::Unset(variable) => Some((id, variable.index())),
            Kind::Captured { function, variable } => Some((self.routine_of(self[id].file, function), variable.index())),
            _ => None,
        }
    }

    pub(crate) fn class_of(&self, file: usize, class: usize) -> ClassRef {
        ClassRef::new(self.first_class[file] + class)
    }

    pub(crate) fn routine_ids(&self) -> impl Iterator<Item = RoutineId> + use<> {
        (0..self.routines.len()).map(RoutineId::new)
    }

    pub(crate) fn routines_in(&self, file: usize) -> impl Iterator<Item = RoutineId> + use<> {
        (self.first_routine[file]..).take(self.files[file].module.functions.len()).map(RoutineId::new)
    }

    /// The routine, and then those around it.
    pub(crate) fn outwards(&self, routine: RoutineId) -> impl Iterator<Item = RoutineId> {
        std::iter::successors(Some(routine), |&it| self[it].parent)
    }

    /// Whether it runs while its file or class is loaded.
    pub(crate) fn is_loader(&self, routine: RoutineId) -> bool {
        self[routine].is_top_level() || self.conventions.calls.loaders.has(&self[routine].function.name)
    }

    pub(crate) fn is_start(&self, routine: RoutineId) -> bool {
        self.is_loader(routine) || self.conventions.calls.shares_names && self[routine].function.name == MAIN
    }

    /// Whether it may be called where the source shows no call of it.
    pub(crate) fn may_be_called_unseen(&self, id: RoutineId) -> bool {
        let (routine, name) = (&self[id], &self[id].function.name);
        let calls = &self.conventions.calls;
        routine.is_accessor
            || name.starts_with('<')
            || calls.implicit_methods.has(name) && !calls.constructors.has(name)
    }

    /// A file's path without its extension, which starts with those of the modules around it.
    pub(crate) fn module_path(&self, file: usize) -> PathBuf {
        Path::new(&self.files[file].source.path).with_extension("")
    }

    /// The module outside which no code may call the method, if there is one.
    pub(crate) fn private_to(&self, method: RoutineId) -> Option<PathBuf> {
        let (routine, calls) = (&self[method], &self.conventions.calls);
        let (mark, head) = (calls.public_mark?, Span::new(routine.function.span.start, routine.function.head.end));
        if words(head.text(routine.text)).any(|it| it == mark) || routine.is_of_trait() {
            return None;
        }
        let own = self.module_path(routine.file);
        let is_package = own.file_name().and_then(|it| it.to_str()).is_some_and(|it| calls.package_files.has(it));
        Some(own.parent().filter(|_| is_package).unwrap_or(&own).into())
    }

    pub(crate) fn methods_named(&self, name: &str) -> &[RoutineId] {
        self.methods.get(name).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn accessors(&self, name: &'p str, is_setter: bool) -> Option<&Targets> {
        self.accessors.get(&(name, usize::from(is_setter)))
    }

    /// Those of `file`, if it has any.
    pub(crate) fn classes_named(&self, name: &str, file: usize) -> &[ClassRef] {
        let all = self.classes_by_name.get(name).map_or(&[][..], Vec::as_slice);
        let own = all.partition_point(|&it| self[it].file < file)..all.partition_point(|&it| self[it].file <= file);
        if own.is_empty() { all } else { &all[own] }
    }

    /// The class of a routine, or of the nearest one around it.
    pub(crate) fn class_around(&self, routine: RoutineId) -> Option<ClassRef> {
        self.outwards(routine).find_map(|it| self[it].class)
    }

    /// Innermost first.
    pub(crate) fn classes_at(&self, file: usize, span: Span) -> impl Iterator<Item = ClassRef> {
        let all = (0..self.files[file].module.classes.len()).rev().map(move |it| self.class_of(file, it));
        all.filter(move |&it| self[it].span.encloses(span))
    }

    /// The class whose body runs at `span`, as a part of the routine.
    pub(crate) fn class_body_at(&self, routine: RoutineId, span: Span) -> Option<ClassRef> {
        let routine = &self[routine];
        let is_inside = |class: &Class| {
            routine.function.span.encloses(class.span) && span.start >= class.span.start + class.head.len() as u32
        };
        self.classes_at(routine.file, span).next().filter(|&it| is_inside(&self[it]))
    }

    /// The class, and then the classes that it inherits from.
    pub(crate) fn ancestry(&self, class: ClassRef) -> &[ClassRef] {
        let bases = |it: ClassRef| {
            let class = &self[it];
            words(class.head).chain(words(class.name)).flat_map(|base| self.classes_named(base, class.file))
        };
        self[class].ancestry.get_or_init(|| closure(&[class], bases))
    }

    /// The classes that inherit from one of this name.
    pub(crate) fn heirs(&self, name: &str) -> &[ClassRef] {
        let direct = |it: ClassRef| self.heirs.get(self[it].name).into_iter().flat_map(|it| &it.direct);
        self.heirs.get(name).map_or(&[], |heirs| heirs.all.get_or_init(|| closure(&heirs.direct, direct)))
    }

    /// The methods that a class has or inherits.
    pub(crate) fn methods_of(&self, class: ClassRef, is_wanted: impl Fn(&Class, &str) -> bool) -> Vec<RoutineId> {
        let own = |class: ClassRef| -> Vec<_> {
            let methods = self[class].methods.iter().copied();
            methods.filter(|&it| is_wanted(&self[class], &self[it].function.name)).collect()
        };
        Some(own(class))
            .filter(|it| !it.is_empty())
            .unwrap_or_else(|| self.ancestry(class).iter().copied().flat_map(own).collect())
    }

    pub(crate) fn constructors(&self, class: ClassRef) -> &[RoutineId] {
        let is_constructor =
            |class: &Class, name: &str| name == class.name || self.conventions.calls.constructors.has(name);
        self[class].constructors.get_or_init(|| self.methods_of(class, is_constructor))
    }

    /// Those that run on each new instance before its constructor.
    pub(crate) fn initialisers(&self, class: ClassRef) -> impl Iterator<Item = RoutineId> {
        let initialisers = self.conventions.calls.initialisers;
        self[class].methods.iter().copied().filter(move |&it| initialisers.has(&self[it].function.name))
    }

    /// What the constructor of an heir calls if it doesn't begin with `super(…)`.
    pub(crate) fn implied_constructors(&self, class: ClassRef) -> impl Iterator<Item = RoutineId> {
        let is_implied = move |it: &Routine| it.function.name == self[class].name && it.parameters.is_empty();
        self[class].methods.iter().copied().filter(move |&it| is_implied(&self[it]))
    }

    pub(crate) fn implicit_methods(&self, class: ClassRef) -> &[RoutineId] {
        self[class].implicit_methods.get_or_init(|| self.find_implicit_methods(class))
    }

    fn find_implicit_methods(&self, class: ClassRef) -> Vec<RoutineId> {
        let calls = &self.conventions.calls;
        let methods = self.ancestry(class).iter().flat_map(|&it| self[it].methods.iter().copied());
        let is_implicit = |name: &str| calls.implicit_methods.has(name) && !calls.constructors.has(name);
        // Where methods are grouped in `impl` blocks, only those of a trait can be called unseen.
        methods
            .filter(|&it| is_implicit(&self[it].function.name) && (!calls.has_pointers || self[it].is_of_trait()))
            .collect()
    }
}

/// What is found, and all that `next` leads to from there.
fn closure<'c, Next: Iterator<Item = &'c ClassRef>>(
    first: &[ClassRef],
    next: impl Fn(ClassRef) -> Next,
) -> Vec<ClassRef> {
    let (mut found, mut seen, mut done) = (first.to_vec(), FxHashSet::from_iter(first.iter().copied()), 0);
    while let Some(&class) = found.get(done) {
        found.extend(next(class).filter(|&&it| seen.insert(it)));
        done += 1;
    }
    found
}

impl<'p> std::ops::Index<RoutineId> for Program<'p> {
    type Output = Routine<'p>;

    fn index(&self, id: RoutineId) -> &Routine<'p> {
        &self.routines[id.index()]
    }
}

impl<'p> std::ops::Index<ClassRef> for Program<'p> {
    type Output = Class<'p>;

    fn index(&self, id: ClassRef) -> &Class<'p> {
        &self.classes[id.index()]
    }
}
