//! What is known of each variable before any function is analysed.

use fixedbitset::FixedBitSet;
use glasstest_model::{BinaryOperator, ExprId, Function, Kind, Literal, LoopHead, Sharing, Type, UnaryOperator};
use rustc_hash::FxHashMap;

use crate::callees::Flow;
use crate::library::{Effect, import_at, loaded_module};
use crate::names::{Meaning, Names, Symbol, Symbols};
use crate::program::RoutineId;
use crate::spelling::first_word;
use crate::undeclared::Undeclared;

/// By symbol.
pub struct Variables {
    /// Named by a function inside its own.
    pub captured: FixedBitSet,
    /// Written by its own function, other than as a parameter.
    pub assigned: FixedBitSet,
    /// Holds a value that nothing can change, such as a number.
    pub scalar: FixedBitSet,
    /// Not followed through calls: a read may see any write. That is exact for what is only set once.
    pub ambient: FixedBitSet,
    /// For a variable that only an import sets: those that it was taken from.
    pub origins: FxHashMap<Symbol, Symbols>,
    /// For a static variable of a function: the symbol of its declaration.
    pub statics: FxHashMap<Symbol, Symbol>,
}

impl Variables {
    pub fn of(names: &Names, flow: &Flow, undeclared: &Undeclared) -> Self {
        let empty = FixedBitSet::with_capacity(names.outside().index() + 1);
        let (origins, statics) = Default::default();
        let mut variables = Self {
            captured: empty.clone(),
            assigned: empty.clone(),
            scalar: empty.clone(),
            ambient: empty,
            origins,
            statics,
        };
        variables.ambient.extend(names.all_attributes().map(Symbol::index));
        let defaults = undeclared.defaults.values().flatten().filter(|it| it.is_variable);
        variables.captured.extend(defaults.map(|it| it.symbol.index()));
        for (index, file) in names.program.files.iter().enumerate() {
            variables.ambient.insert(names.exports(index).index());
            for (declaration, symbol) in file.module.links.declarations.iter().zip(&names.declared[index]) {
                let is_constant = !declaration.name.contains(char::is_lowercase) && declaration.name.len() > 1;
                variables.ambient.extend(symbol.filter(|_| is_constant).map(Symbol::index));
            }
        }
        for routine in names.program.routine_ids() {
            variables.note_captures(names, routine);
            variables.note_values(names, flow, routine);
        }
        variables
    }

    fn note_captures(&mut self, names: &Names, id: RoutineId) {
        let (program, routine) = (names.program, &names.program[id]);
        let mut uses_receiver = routine.parent.is_none_or(|it| program[it].is_top_level()).then_some(false);
        for (_, expr) in routine.function.exprs() {
            match &expr.kind {
                Kind::Captured { function, variable } => {
                    self.captured
                        .insert(names.variable(program.routine_of(routine.file, *function), variable.index()).index());
                }
                Kind::Name(name) if uses_receiver.is_none() => {
                    let is_receiver = |is_called| {
                        !matches!(names.resolve(id, name, expr.span, is_called), Meaning::Symbols(_) | Meaning::Library)
                    };
                    uses_receiver = (is_receiver(false) || is_receiver(true)).then_some(true);
                }
                _ => {}
            }
        }
        if uses_receiver == Some(true) {
            let around = program.outwards(id).skip(1).filter(|&it| !program[it].is_top_level());
            self.captured.extend(around.map(|it| names.receiver(it).index()));
        }
        for (index, variable) in
            routine.function.variables.iter().enumerate().filter(|it| it.1.sharing != Sharing::Private)
        {
            let mut declared =
                program.files[routine.file].module.links.declarations.iter().zip(&names.declared[routine.file]);
            if let Some((_, Some(symbol))) =
                declared.find(|it| it.0.span.start == variable.span.start && it.0.name == variable.name)
            {
                self.statics.insert(names.variable(id, index), *symbol);
            }
        }
    }

    fn note_values(&mut self, names: &Names, flow: &Flow, id: RoutineId) {
        let (routine, has_pointers) = (&names.program[id], names.program.conventions.calls.has_pointers);
        let (function, writes) = (routine.function, writes(routine.function));
        let has_arrays = names.program.updates_in_place[routine.file];
        let is_declared_scalar = |declared: &Type| {
            matches!(declared, Type::Bool | Type::Integer { .. } | Type::Float { .. })
                || *declared == Type::Text && !has_pointers
        };
        let may_be_scalar = |it: &glasstest_model::Variable| {
            it.declared_type == Type::Unknown
                && !it.is_parameter
                && (has_pointers || !matches!(it.sharing, Sharing::Written(_)))
        };
        let mut scalar: Vec<_> =
            function.variables.iter().map(|it| is_declared_scalar(&it.declared_type) || may_be_scalar(it)).collect();
        loop {
            let judge = Scalars { function, variables: &scalar, has_pointers, has_arrays, flow, routine: id };
            let is_disproved = |&&(variable, value): &&(usize, Option<ExprId>)| {
                scalar[variable]
                    && may_be_scalar(&function.variables[variable])
                    && !value.is_some_and(|it| judge.is_scalar(it))
            };
            let disproved: Vec<_> = writes.iter().filter(is_disproved).map(|it| it.0).collect();
            if disproved.is_empty() {
                break;
            }
            disproved.into_iter().for_each(|it| scalar[it] = false);
        }
        self.scalar.extend((0..scalar.len()).filter(|&it| scalar[it]).map(|it| names.variable(id, it).index()));

        self.assigned.extend(writes.iter().map(|it| names.variable(id, it.0).index()));
        for only in writes.chunk_by(|a, b| a.0 == b.0).filter(|it| it.len() == 1) {
            let (variable, Some(value)) = only[0] else { continue };
            let (symbol, expr) = (names.variable(id, variable), &function[value]);
            if matches!(function.variables[variable].sharing, Sharing::Written(_)) {
                continue;
            }
            let imported = import_at(names.program, routine.file, expr.span).map(|it| names.imported(routine.file, it));
            let loaded = loaded_module(names, id, value).and_then(|it| names.modules.all[it].file);
            let origins = imported.or(loaded.map(|it| [names.exports(it)].into_iter().collect()));
            let code = expr.span.text(routine.text);
            let is_definition = matches!(expr.kind, Kind::Function(_))
                || code.starts_with('@')
                || matches!(first_word(code), "def" | "async" | "class");
            if routine.is_top_level() && (origins.is_some() || scalar[variable] || is_definition) {
                self.ambient.insert(symbol.index());
                self.scalar.extend(matches!(first_word(code), "def" | "async").then_some(symbol.index()));
            }
            let mut origins = origins.unwrap_or_default();
            origins.retain(|it| names.thing(*it).is_none() && *it != symbol);
            if !origins.is_empty() {
                self.origins.insert(symbol, origins);
            }
        }
    }
}

/// Each write of a variable with its value, if that is plain to see, in the order of the variables.
fn writes(function: &Function) -> Vec<(usize, Option<ExprId>)> {
    let mut values = FxHashMap::default();
    for (id, expr) in function.exprs() {
        match &expr.kind {
            Kind::Assign { target, operator, value } => {
                _ = values.insert(*target, if operator.is_some() { id } else { *value })
            }
            Kind::Loop(it) if let LoopHead::Each { iterable, target } = it.head => {
                values.extend(matches!(function[iterable].kind, Kind::Range { .. }).then_some((target, id)));
            }
            _ => {}
        }
    }
    let write = |(id, expr): (ExprId, &glasstest_model::Expr)| match expr.kind {
        Kind::Bind(variable) => Some((variable.index(), values.get(&id).copied())),
        _ => None,
    };
    let mut writes: Vec<_> = function.exprs().filter_map(write).collect();
    writes.sort();
    writes
}

struct Scalars<'s> {
    function: &'s Function,
    variables: &'s [bool],
    has_pointers: bool,
    /// Whether a sum with a number may be an object.
    has_arrays: bool,
    flow: &'s Flow<'s>,
    routine: RoutineId,
}

impl Scalars<'_> {
    fn is_scalar(&self, expr: ExprId) -> bool {
        match &self.function[expr].kind {
            Kind::Literal(literal) => !matches!(literal, Literal::Other { truthy: true }),
            Kind::Not(_) | Kind::Assign { operator: Some(_), .. } => true,
            // It stands for the items of its range.
            Kind::Loop(it) => matches!(it.head, LoopHead::Each { .. }),
            Kind::Range { .. } => !self.has_pointers,
            Kind::Read(variable) => self.variables[variable.index()],
            Kind::Unary { operator, .. } => {
                matches!(operator, UnaryOperator::Negate | UnaryOperator::Plus | UnaryOperator::Complement)
            }
            Kind::Binary { operator: BinaryOperator::Add | BinaryOperator::Subtract, left, right }
                if !self.has_pointers && !self.has_arrays =>
            {
                self.is_scalar(*right) || self.is_scalar(*left)
            }
            Kind::Binary { operator, left, right } => {
                operator.is_comparison() || self.is_scalar(*right) && self.is_scalar(*left)
            }
            Kind::If { then, otherwise: Some(otherwise), .. } => self.is_scalar(*then) && self.is_scalar(*otherwise),
            Kind::Call { callee, .. } => {
                let is_size = |name: &str| matches!(name, "len" | "int" | "abs" | "size" | "length");
                let computes = self
                    .flow
                    .callees(self.routine, expr)
                    .is_some_and(|it| it.count_of_functions() == 0 && it.library == Some(Effect::Computes));
                computes
                    && matches!(&self.function[*callee].kind, Kind::Name(name) | Kind::Member { name, .. } if is_size(name))
            }
            _ => false,
        }
    }
}
