//! Gives every variable, function, class and module of a program a symbol, and says which ones a name means.

use glasstest_model::conventions::Receiver;
use glasstest_model::{ALL_NAMES, Import, Kind, Owner, Span, index_type};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use crate::modules::Modules;
use crate::program::{ClassRef, Program, RoutineId};
use crate::spelling::{first_word, split_path};

/// Imports of imports are followed this far, which also ends cycles.
const MOST_IMPORTS: u32 = 6;

index_type!(
    /// Something that has a name.
    Symbol
);

pub type Symbols = SmallVec<[Symbol; 2]>;

/// A value that decides what a call or a member means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Thing {
    Function(RoutineId),
    Class(ClassRef),
    /// A position in [`Modules::all`].
    Module(u32),
    /// An object literal, whose members are all at this vertex of the flow of things.
    Members(u32),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Scope {
    File(usize),
    Class(ClassRef),
    /// Every file, in a language that shares names.
    Program,
    /// Every class whose body sets attributes.
    Instances,
}

pub enum Meaning {
    Symbols(Symbols),
    Receiver,
    FieldOfReceiver,
    /// Methods of a class around the name, or of this one's line.
    MethodOf(ClassRef),
    /// Not the project's.
    Library,
}

pub struct Names<'p> {
    pub program: &'p Program<'p>,
    pub modules: Modules<'p>,
    /// By symbol: what it always stands for. Variables have none.
    pub things: Vec<Option<Thing>>,
    /// By file, parallel to its declarations.
    pub declared: Vec<Vec<Option<Symbol>>>,
    /// By routine: the symbol of its first variable. Its last is followed by its receiver's, its result's and its own.
    first_variable: Vec<u32>,
    first_class: u32,
    first_module: u32,
    /// By file: what it exports as a whole.
    first_exports: u32,
    defined: FxHashMap<(Scope, &'p str), Symbols>,
    fields: FxHashSet<(ClassRef, &'p str)>,
    imports: FxHashMap<(usize, &'p str), Vec<&'p Import>>,
}

impl<'p> Names<'p> {
    pub fn of(program: &'p Program<'p>) -> Self {
        let modules = Modules::of(program);
        let (mut things, mut first_variable) = (Vec::new(), Vec::new());
        for id in program.routine_ids() {
            first_variable.push(things.len() as u32);
            things.extend(std::iter::repeat_n(None, program[id].function.variables.len() + 2));
            things.push(Some(Thing::Function(id)));
        }
        let mut append = |more: &mut dyn Iterator<Item = Option<Thing>>| (things.len() as u32, things.extend(more)).0;
        let first_class = append(&mut (0..program.classes.len()).map(|it| Some(Thing::Class(ClassRef::new(it)))));
        let first_module = append(&mut (0..modules.all.len()).map(|it| Some(Thing::Module(it as u32))));
        let first_exports = append(&mut program.files.iter().map(|_| None));
        let (declared, defined, fields, imports) = Default::default();
        let mut names = Self {
            program,
            modules,
            things,
            declared,
            first_variable,
            first_class,
            first_module,
            first_exports,
            defined,
            fields,
            imports,
        };
        (0..program.files.len()).for_each(|file| names.define_file(file));
        program.routine_ids().for_each(|it| names.define_routine(it));
        names
    }

    fn define(&mut self, scope: Scope, name: &'p str, symbol: Symbol) {
        self.defined.entry((scope, name)).or_default().push(symbol);
    }

    fn define_everywhere(&mut self, file: usize, name: &'p str, symbol: Symbol) {
        self.define(Scope::File(file), name, symbol);
        self.define(Scope::Program, name, symbol);
    }

    /// Gives the variable that the scope has under this name, made now if need be.
    fn define_variable(&mut self, scope: Scope, name: &'p str) -> Symbol {
        self.defined_in(scope, name).iter().copied().find(|&it| self.thing(it).is_none()).unwrap_or_else(|| {
            self.things.push(None);
            self.define(scope, name, Symbol::new(self.things.len() - 1));
            Symbol::new(self.things.len() - 1)
        })
    }

    fn define_file(&mut self, file: usize) {
        let program = self.program;
        let module = &program.files[file].module;
        module.links.imports.iter().for_each(|it| self.imports.entry((file, &it.name)).or_default().push(it));
        module.links.exported_values.iter().for_each(|it| _ = self.define_variable(Scope::File(file), &it.1));
        let declared = module.links.declarations.iter().map(|it| match (it.class, it.owner) {
            (Some(class), Owner::Instance { .. }) => {
                self.fields.insert((program.class_of(file, class.index()), &it.name));
                None
            }
            (Some(class), _) => {
                let symbol = self.define_variable(Scope::Class(program.class_of(file, class.index())), &it.name);
                self.define(Scope::Program, &it.name, symbol);
                Some(symbol)
            }
            (None, Owner::File) => Some(self.define_variable(Scope::File(file), &it.name)),
            (None, _) => Some(self.define_variable(Scope::Program, &it.name)),
        });
        let declared = declared.collect();
        self.declared.push(declared);
        for class in (0..module.classes.len()).map(|it| program.class_of(file, it)) {
            if program.conventions.calls.shares_names {
                self.define_everywhere(file, program[class].name, Symbol(self.first_class + class.0));
            }
        }
    }

    fn define_routine(&mut self, id: RoutineId) {
        let program = self.program;
        let (routine, calls) = (&program[id], &program.conventions.calls);
        let (file, function) = (routine.file, routine.function);
        if routine.is_top_level() {
            for (index, variable) in function.variables.iter().enumerate() {
                self.define(Scope::File(file), &variable.name, self.variable(id, index));
            }
        } else if let Some(class) = routine.class {
            self.define(Scope::Class(class), &function.name, self.function(id));
        } else if calls.shares_names {
            self.define_everywhere(file, &function.name, self.function(id));
        } else if routine.parent.is_some_and(|it| program[it].is_top_level()) && calls.has_keyed_literals {
            // A declaration that is no statement makes no variable.
            if first_word(function.span.text(routine.text)) != function.name {
                self.define(Scope::File(file), &function.name, self.function(id));
            }
        }
        if program.files[file].module.classes.iter().any(|it| function.span.encloses(it.span)) && !calls.shares_names {
            let mut attributes = FxHashSet::default();
            for (_, expr) in function.exprs().filter(|it| matches!(it.1.kind, Kind::Statement { .. })) {
                let name = first_word(expr.span.text(routine.text));
                if let Some(class) = program.class_body_at(id, expr.span) {
                    let symbol = self.define_variable(Scope::Class(class), name);
                    if attributes.insert(symbol) {
                        self.define(Scope::Instances, name, symbol);
                    }
                }
            }
        }
    }

    fn defined_in(&self, scope: Scope, name: &'p str) -> &[Symbol] {
        self.defined.get(&(scope, name)).map_or(&[], |it| it)
    }

    pub fn thing(&self, symbol: Symbol) -> Option<Thing> {
        self.things[symbol.index()]
    }

    pub fn variable(&self, routine: RoutineId, variable: usize) -> Symbol {
        Symbol(self.first_variable[routine.index()] + variable as u32)
    }

    pub fn receiver(&self, routine: RoutineId) -> Symbol {
        self.variable(routine, self.program[routine].function.variables.len())
    }

    pub fn result(&self, routine: RoutineId) -> Symbol {
        Symbol(self.receiver(routine).0 + 1)
    }

    pub fn function(&self, routine: RoutineId) -> Symbol {
        Symbol(self.receiver(routine).0 + 2)
    }

    pub fn exports(&self, file: usize) -> Symbol {
        Symbol(self.first_exports + file as u32)
    }

    /// Stands for all the state of libraries and of the world: files, input, random numbers.
    pub fn outside(&self) -> Symbol {
        Symbol::new(self.things.len())
    }

    /// For a name that is not the project's. Two may share one.
    pub fn unknown(name: &str) -> Symbol {
        Symbol(xxhash_rust::xxh3::xxh3_64(name.as_bytes()) as u32 | 1 << 31)
    }

    pub fn all_attributes(&self) -> impl Iterator<Item = Symbol> {
        self.defined.iter().filter(|it| it.0.0 == Scope::Instances).flat_map(|it| it.1.iter().copied())
    }

    /// The routine that a variable or a receiver belongs to.
    pub fn owner(&self, symbol: Symbol) -> Option<RoutineId> {
        let after = self.first_variable.partition_point(|&it| it <= symbol.0);
        (symbol.0 < self.first_class).then(|| RoutineId::new(after - 1))
    }

    /// The variables that class bodies set under this name, which their instances can read.
    pub fn attributes(&self, name: &'p str) -> &[Symbol] {
        self.defined_in(Scope::Instances, name)
    }

    /// The variable that a statement in a class's body sets.
    pub fn attribute(&self, class: ClassRef, name: &'p str) -> Option<Symbol> {
        self.defined_in(Scope::Class(class), name).iter().copied().find(|&it| self.thing(it).is_none())
    }

    pub fn members(&self, thing: Thing, name: &'p str) -> Symbols {
        match thing {
            Thing::Module(module) => self.in_module(module as usize, name, MOST_IMPORTS),
            Thing::Class(class) => {
                let mut found = self.program.ancestry(class).iter().map(|&it| self.defined_in(Scope::Class(it), name));
                found.find(|it| !it.is_empty()).unwrap_or_default().into()
            }
            Thing::Function(_) | Thing::Members(_) => Symbols::new(),
        }
    }

    fn in_module(&self, module: usize, name: &'p str, depth: u32) -> Symbols {
        let file = self.modules.all[module].file;
        let mut found = file.map(|file| self.in_file(file, name, depth)).unwrap_or_default();
        found.extend(self.modules.inside(module, name).map(|it| self.module(it)));
        found
    }

    pub fn module(&self, module: usize) -> Symbol {
        Symbol(self.first_module + module as u32)
    }

    pub fn in_file(&self, file: usize, name: &'p str, depth: u32) -> Symbols {
        let (own, Some(depth)) = (self.defined_in(Scope::File(file), name), depth.checked_sub(1)) else {
            return Symbols::new();
        };
        if !own.is_empty() {
            return own.into();
        }
        if let Some(imports) = self.imports.get(&(file, name)) {
            return imports.iter().flat_map(|it| self.imported_within(file, it, depth)).collect();
        }
        let whole = self.imports.get(&(file, ALL_NAMES)).into_iter().flatten();
        let files = whole.filter_map(|it| self.modules.all[self.modules.find(self.program, file, &it.module)?].file);
        files.map(|it| self.in_file(it, name, depth.min(2))).find(|it| !it.is_empty()).unwrap_or_default()
    }

    pub fn imported(&self, file: usize, import: &'p Import) -> Symbols {
        self.imported_within(file, import, MOST_IMPORTS)
    }

    fn imported_within(&self, file: usize, import: &'p Import, depth: u32) -> Symbols {
        match (self.modules.find(self.program, file, &import.module), import.member.as_deref()) {
            (_, Some(member)) if import.module.is_empty() => self.in_file_or_program(file, member, depth),
            (None, _) => Symbols::new(),
            (Some(module), None) => smallvec![self.module(module)],
            (Some(module), Some(member)) => {
                let whole = || self.modules.all[module].file.map(|it| self.exports(it)).into_iter().collect();
                Some(self.in_module(module, member, depth)).filter(|it| !it.is_empty()).unwrap_or_else(whole)
            }
        }
    }

    fn in_file_or_program(&self, file: usize, name: &'p str, depth: u32) -> Symbols {
        Some(self.in_file(file, name, depth))
            .filter(|it| !it.is_empty())
            .unwrap_or_else(|| self.defined_in(Scope::Program, name).into())
    }

    /// What a word in a declaration may mean.
    pub fn mentioned(&self, file: usize, name: &'p str) -> Symbols {
        self.in_file_or_program(file, name, MOST_IMPORTS)
    }

    /// The import that binds a name in a file.
    pub fn import_of(&self, file: usize, name: &'p str) -> Option<&'p Import> {
        self.imports_of(file, name).first().copied()
    }

    pub fn imports_of(&self, file: usize, name: &'p str) -> &[&'p Import] {
        self.imports.get(&(file, name)).map_or(&[], Vec::as_slice)
    }

    /// What a name that is no variable of a function means, at `span`.
    pub fn resolve(&self, routine: RoutineId, path: &'p str, span: Span, is_called: bool) -> Meaning {
        let program = self.program;
        let (file, calls) = (program[routine].file, &program.conventions.calls);
        let has_keyword = matches!(calls.receiver, Receiver::Keyword(_));
        if matches!(calls.receiver, Receiver::Keyword(keyword) if path == keyword || path == "super") {
            return Meaning::Receiver;
        }
        let or_library = |found: Symbols| if found.is_empty() { Meaning::Library } else { Meaning::Symbols(found) };
        if !calls.shares_names {
            let class = program.class_body_at(routine, span).filter(|_| !has_keyword);
            let own = class.map(|it| self.defined_in(Scope::Class(it), path)).filter(|it| !it.is_empty());
            return or_library(own.map_or_else(|| self.in_file(file, path, MOST_IMPORTS), Into::into));
        }
        let (qualifier, name) = split_path(path);
        if let Some(qualifier) = qualifier.filter(|it| it.starts_with(char::is_uppercase) && !has_keyword) {
            let own = program.class_around(routine);
            let classes =
                if qualifier == "Self" { own.as_slice() } else { program.classes_named(qualifier, usize::MAX) };
            let mut found: Symbols = classes.iter().flat_map(|&it| self.members(Thing::Class(it), name)).collect();
            if found.is_empty() && (!classes.is_empty() || qualifier.len() == 1) {
                found.extend(program.methods_named(name).iter().map(|&it| self.function(it)));
                found.extend(self.defined_in(Scope::Program, name).iter().copied());
            }
            return or_library(found);
        }
        let classes = program.classes_at(file, span).filter(|_| has_keyword && qualifier.is_none());
        for &class in classes.flat_map(|it| program.ancestry(it)) {
            let symbols = self.defined_in(Scope::Class(class), name);
            match (is_called, self.attribute(class, name)) {
                (true, _) if name != program[class].name && symbols.iter().any(|&it| self.thing(it).is_some()) => {
                    return Meaning::MethodOf(class);
                }
                (false, Some(symbol)) => return Meaning::Symbols(smallvec![symbol]),
                (false, None) if self.fields.contains(&(class, name)) => return Meaning::FieldOfReceiver,
                _ => {}
            }
        }
        let in_named_file = qualifier.and_then(|qualifier| {
            self.modules
                .named(qualifier)
                .filter_map(|it| Some(self.in_file(it.file?, name, MOST_IMPORTS)))
                .find(|it| !it.is_empty())
        });
        let is_standard = ["std::", "core::", "alloc::", "java."].iter().any(|it| path.starts_with(it));
        or_library(if is_standard {
            Symbols::new()
        } else {
            in_named_file.unwrap_or_else(|| self.mentioned(file, name))
        })
    }
}
