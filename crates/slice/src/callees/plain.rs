//! The variables and results whose declared types show that they hold no function.

use fixedbitset::FixedBitSet;
use glasstest_model::Type;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::names::Names;
use crate::program::{Program, RoutineId};
use crate::spelling::{words, words_of_type};

/// By symbol.
pub fn symbols(names: &Names) -> FixedBitSet {
    let (program, mut plain) = (names.program, FixedBitSet::with_capacity(names.things.len()));
    let types = Types { program, plain: plain_words(program) };
    for id in program.routine_ids() {
        let function = program[id].function;
        let variables = function.variables.iter().enumerate().filter(|it| types.is_plain(id, &it.1.declared_type));
        plain.extend(variables.map(|it| names.variable(id, it.0).index()));
        plain.set(names.result(id).index(), types.is_plain(id, &function.returns));
    }
    plain
}

/// The library's, and the names of the project's types that mention no function, however indirectly.
fn plain_words<'p>(program: &Program<'p>) -> FxHashSet<&'p str> {
    let library = &program.conventions.library;
    let (mut plain, mut users) = (FxHashSet::default(), FxHashMap::<&str, Vec<&str>>::default());
    if !program.conventions.calls.shares_names {
        return plain;
    }
    plain.extend(words(library.types.0).chain(words(library.plain_types.0)));
    // A class that is not among the types may be a function, whatever else has its name.
    let mut doubtful: Vec<&str> = words(library.function_types.0).collect();
    for file in program.files {
        for declared in &file.module.links.types {
            plain.insert(&*declared.name);
            let parts = declared.parts.into_iter().flat_map(|it| words(it.text(&file.source.text)));
            parts.for_each(|it| users.entry(it).or_default().push(&declared.name));
        }
        let is_declared = |name: &&str| file.module.links.types.iter().any(|it| *it.name == **name);
        let classes = file.module.classes.iter().filter_map(|it| it.name.rsplit('.').next());
        doubtful.extend(classes.filter(|it| !program.conventions.calls.has_pointers && !is_declared(it)));
    }
    while let Some(word) = doubtful.pop() {
        plain.remove(word);
        doubtful.extend(users.remove(word).unwrap_or_default());
    }
    plain
}

struct Types<'p> {
    program: &'p Program<'p>,
    plain: FxHashSet<&'p str>,
}

impl Types<'_> {
    fn is_plain(&self, routine: RoutineId, declared: &Type) -> bool {
        match declared {
            Type::Unknown | Type::Nothing => false,
            Type::Bool | Type::Integer { .. } | Type::Float { .. } | Type::Text => true,
            Type::List(inner) | Type::Optional(inner) | Type::Pointer(inner) => self.is_plain(routine, inner),
            Type::Named(text) => {
                let own = self.program.class_around(routine).map(|it| self.program[it].name);
                let is_plain = |word| self.plain.contains(own.filter(|_| word == "Self").unwrap_or(word));
                !self.plain.is_empty() && words_of_type(text).all(is_plain)
            }
        }
    }
}
