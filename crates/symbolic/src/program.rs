//! A file as the machine sees it: what its names stand for.

use glasstest_model::{
    Evaluation, ExprId, Function, FunctionId, Kind, MODULE_FUNCTION, Module, Reading, Sharing, Signature, VariableId,
};

pub struct Program<'p> {
    pub text: &'p str,
    pub module: &'p Module,
    pub rules: &'static Evaluation,
    pub signatures: &'p [Signature],
}

/// A function to find inputs for.
#[derive(Clone, Copy)]
pub struct Subject<'s> {
    pub program: &'s Program<'s>,
    /// Its domains hold no [`glasstest_model::Domain::Unknown`].
    pub signature: &'s Signature,
    pub precondition: Option<&'s Precondition>,
}

/// A function that takes the same parameters, and says whether they are allowed.
pub struct Precondition {
    pub text: String,
    pub module: Module,
    pub function: FunctionId,
}

impl<'p> Program<'p> {
    pub fn function(&self, id: FunctionId) -> &'p Function {
        &self.module.functions[id.index()]
    }

    /// The expression that a top-level variable is given, if it is given only one.
    pub fn sole_value(&self, function: FunctionId, variable: VariableId) -> Option<ExprId> {
        let owner = self.function(function);
        let is_it = |expr: ExprId| matches!(owner[expr].kind, Kind::Bind(it) | Kind::Unset(it) if it == variable);
        let is_alone = owner.parent.is_none() && owner.exprs().filter(|it| is_it(it.0)).count() == 1;
        let assigned = |expr: &Kind| match *expr {
            Kind::Assign { target, operator: None, value } if is_it(target) => Some(value),
            _ => None,
        };
        (is_alone && !matches!(owner[variable].sharing, Sharing::Written(_)))
            .then(|| owner.exprs().find_map(|it| assigned(&it.1.kind)))?
    }

    pub fn top_level(&self) -> Option<FunctionId> {
        self.module.functions.iter().position(|it| it.name == MODULE_FUNCTION).map(FunctionId::new)
    }

    /// What a call of `callee` does with standard input, if that is what it is called on.
    pub fn reading(&self, caller: &Function, callee: ExprId) -> Option<Reading> {
        let name = caller[callee].span.text(self.text).split("::<").next()?.rsplit(['.', ':']).next()?.trim();
        let name = if let Kind::Member { name, .. } = &caller[callee].kind { name } else { name };
        self.rules.input.readers.iter().find(|it| it.0 == name).map(|it| it.1)
    }

    /// The function that a top-level variable holds, if it holds nothing else.
    fn function_in(&self, function: FunctionId, variable: VariableId) -> Option<FunctionId> {
        let (owner, value) = (self.function(function), self.sole_value(function, variable)?);
        // Where a definition evaluates defaults or annotations, those come first.
        let is_definition = |it: &Function| it.head == owner[variable].span;
        match &owner[value].kind {
            Kind::Function(id) => Some(*id),
            Kind::Opaque(parts) if let Kind::Function(id) = owner[*parts.last()?].kind => {
                is_definition(self.function(id)).then_some(id)
            }
            _ => None,
        }
    }

    /// The function of this file that `callee` names in `caller`, if that is certain.
    pub fn resolve(&self, caller: &Function, callee: ExprId, arguments: usize) -> Option<FunctionId> {
        match &caller[callee].kind {
            Kind::Function(id) => Some(*id),
            Kind::Captured { function, variable } => self.function_in(*function, *variable),
            Kind::Read(variable) if caller.name == MODULE_FUNCTION => self.function_in(self.top_level()?, *variable),
            Kind::Name(name) if self.rules.is_typed() => {
                let is_visible = |it: &Function| {
                    if self.rules.values_change_in_place { it.scope.is_empty() } else { it.scope == caller.scope }
                };
                let takes_them = |it: &Function| it.variables.iter().filter(|it| it.is_parameter).count() == arguments;
                let mut namesakes =
                    self.module.functions.iter().enumerate().filter(|it| it.1.name == **name && takes_them(it.1));
                let (at, only) = namesakes.next()?;
                (namesakes.next().is_none() && is_visible(only)).then(|| FunctionId::new(at))
            }
            _ => None,
        }
    }

    /// The function, and those of the file that it may use, by any of their names.
    pub fn family(&self, root: FunctionId) -> Vec<FunctionId> {
        let (mut family, mut next) = (vec![root], 0);
        while let Some(&id) = family.get(next) {
            for (_, expr) in self.function(id).exprs() {
                let name = match &expr.kind {
                    Kind::Name(name) | Kind::Member { name, .. } => name.rsplit("::").next().unwrap_or(name),
                    Kind::Captured { function, variable } => &self.function(*function)[*variable].name,
                    Kind::Function(_) => "",
                    _ => continue,
                };
                let is_constructor =
                    |it: &Function| ["__init__", "constructor"].contains(&&*it.name) && it.scope == name;
                for (at, function) in self.module.functions.iter().enumerate() {
                    let is_meant = function.name == name
                        || is_constructor(function)
                        || matches!(expr.kind, Kind::Function(it) if it.index() == at);
                    if is_meant && !family.contains(&FunctionId::new(at)) {
                        family.push(FunctionId::new(at));
                    }
                }
            }
            next += 1;
        }
        family
    }
}

impl<'s> Subject<'s> {
    pub(crate) fn precondition_program(self) -> Option<Program<'s>> {
        self.precondition.map(|it| Program {
            text: &it.text,
            module: &it.module,
            rules: self.program.rules,
            signatures: &[],
        })
    }
}
