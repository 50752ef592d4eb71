//! What each function calls and what it stores for later, as far as its own file shows. Names stand for things.

use glasstest_model::conventions::{Calls, Library, Receiver, Words};
use glasstest_model::{
    ExprId, Function, FunctionId, Kind, Language, MODULE_FUNCTION, Module, Owner, Source, Span, VariableId, words_of,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// How many assignments a local variable is followed back through.
const MOST_ALIASES: u32 = 4;
/// These run their receiver, a function or a regular expression, and store no result in it.
const RUNNING_METHODS: Words = Words("call apply exec matcher");

#[derive(Default)]
pub struct Routine {
    pub name: String,
    pub span: Span,
    pub head: Span,
    /// The head of the function that holds it.
    pub parent: Option<Span>,
    /// The last part of its class's name.
    pub class: Option<String>,
    /// It runs once for all tests.
    pub is_loader: bool,
    pub is_constructor: bool,
    /// It can run with no call that names it.
    pub is_implicit: bool,
    /// Besides a receiver.
    pub has_parameters: bool,
    /// Whether it does anything that may run an implicit method.
    pub operates: bool,
    /// That it calls or passes on.
    pub names: FxHashSet<String>,
    /// Called names that may be variables or fields, and so hold any function, unless a function has that name.
    pub vague_calls: Vec<String>,
    pub writes: Vec<Write>,
    /// Whether it changes something that it is given.
    pub changes_arguments: bool,
}

pub struct Write {
    /// That of the variable or field, which any reader must name too.
    pub name: String,
    pub place: u32,
    pub holder: Holder,
    /// No other file can name it.
    pub is_private: bool,
    pub certainty: Certainty,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Holder {
    Program,
    /// A call of the function with this head.
    Closure(Span),
    /// The object that the method was called on.
    Instance,
}

#[derive(Clone, PartialEq)]
pub enum Certainty {
    Sure,
    /// It is the receiver of this method, of which nothing is known unless it is the project's.
    Receiver(String),
    /// It is given to this function.
    Argument(String),
}

pub fn is_loader(function: &Function, calls: &Calls) -> bool {
    function.name == MODULE_FUNCTION || calls.loaders.has(&function.name)
}

pub fn of(source: &Source, module: &Module, language: &dyn Language) -> Vec<Routine> {
    let conventions = language.conventions();
    let read = |function| {
        let mut values: FxHashMap<VariableId, Vec<ExprId>> = FxHashMap::default();
        for (_, expr) in Function::exprs(function) {
            if let Kind::Assign { target, value, .. } = expr.kind
                && let Kind::Bind(variable) = function[target].kind
            {
                values.entry(variable).or_default().push(value);
            }
        }
        let (calls, library) = (&conventions.calls, &conventions.library);
        Reader { text: &source.text, module, function, calls, library, values, routine: Routine::default() }.read()
    };
    module.functions.iter().map(read).collect()
}

struct Reader<'r> {
    text: &'r str,
    module: &'r Module,
    function: &'r Function,
    calls: &'r Calls,
    library: &'r Library,
    /// What each local variable is assigned.
    values: FxHashMap<VariableId, Vec<ExprId>>,
    routine: Routine,
}

/// Where a chain of fields and elements starts.
enum Root {
    Lasting(String, Holder),
    Parameter,
}

impl<'r> Reader<'r> {
    fn read(mut self) -> Routine {
        let (function, calls) = (self.function, self.calls);
        for (id, expr) in function.exprs() {
            let named = match &expr.kind {
                Kind::Assign { target, .. } => {
                    self.note_assignment(*target, expr.span.start);
                    None
                }
                Kind::Call { callee, arguments } => {
                    self.note_call(*callee, arguments, expr.span.start);
                    None
                }
                Kind::Member { name, .. } => Some(&**name),
                Kind::Function(inner) if !self.is_top_level() => Some(&*self.module.functions[inner.index()].name),
                Kind::Read(_) if !self.is_top_level() => None,
                // Macros, `new` and the like start with what they call. At the top level, so do definitions.
                Kind::Opaque(_) => Some(expr.span.text(self.text).split(['(', '{', '\n']).next().unwrap_or_default())
                    .filter(|it| !self.is_top_level() || it.starts_with("new ")),
                _ => self.name_of(id),
            };
            self.routine.names.extend(named.into_iter().flat_map(words_of).map(String::from));
        }
        let class =
            function.class.map(|it| self.module.classes[it.index()].name.rsplit('.').next().unwrap_or_default());
        let is_constructor = calls.constructors.has(&function.name)
            || calls.initialisers.has(&function.name)
            || class == Some(&function.name)
            || class.is_none()
                && matches!(calls.receiver, Receiver::Keyword(_))
                && function.name.starts_with(char::is_uppercase);
        // An enum's constants call its constructor without naming it.
        self.routine.names.extend(class.filter(|_| is_loader(function, calls)).map(String::from));
        let parameters = function.variables.iter().enumerate().filter(|it| it.1.is_parameter);
        Routine {
            name: function.name.clone(),
            span: function.span,
            head: function.head,
            parent: function.parent.map(|it| self.module.functions[it.index()].head),
            class: class.map(String::from),
            is_loader: is_loader(function, calls),
            is_constructor,
            is_implicit: !is_constructor && calls.implicit_methods.has(&function.name),
            operates: function.exprs().any(|(_, it)| {
                it.may_throw
                    && !matches!(
                        it.kind,
                        Kind::Name(_)
                            | Kind::Captured { .. }
                            | Kind::Member { .. }
                            | Kind::Assign { operator: None, .. }
                    )
                    || matches!(it.kind, Kind::If { .. } | Kind::Loop(_))
            }),
            has_parameters: parameters.into_iter().any(|it| self.receiver(VariableId::new(it.0)).is_none()),
            ..self.routine
        }
    }

    fn note_assignment(&mut self, target: ExprId, place: u32) {
        match &self.function[target].kind {
            Kind::Pattern(targets) => targets.iter().for_each(|&it| self.note_assignment(it, place)),
            Kind::Bind(variable) | Kind::Read(variable) if !self.is_static(*variable) => {}
            _ => self.note_write(target, place, Certainty::Sure),
        }
    }

    fn note_call(&mut self, callee: ExprId, arguments: &[ExprId], place: u32) {
        let (name, receiver) = match &self.function[callee].kind {
            Kind::Member { object, name } => (Some(&**name), Some(*object)),
            _ => (self.name_of(callee), None),
        };
        let whole = name.unwrap_or_default();
        let name = words_of(whole).last().unwrap_or_default();
        let qualified = format!("{}.{name}", receiver.and_then(|it| self.name_of(it)).unwrap_or_default());
        let is_among = |words: Words| words.has(name) || words.has(whole) || words.has(&qualified);
        let changes = is_among(self.library.changing);
        let is_harmless =
            !changes && [self.library.computing, self.library.copying, self.library.picking].into_iter().any(is_among);

        let is_vague = match (&self.function[callee].kind, receiver) {
            (_, Some(_)) if self.calls.implicit_methods.has(name) => !is_among(self.library.computing),
            (_, Some(object)) => !self.calls.shares_names && !changes && !is_harmless && !self.is_import(object),
            (Kind::Name(_), _) => false,
            _ => !self.module.links.imports.iter().any(|it| *it.name == *whole && it.member.is_some()),
        };
        if is_vague {
            let is_named = !self.calls.implicit_methods.has(name)
                && !matches!(self.function[callee].kind, Kind::Read(_) if !self.is_top_level());
            self.routine.vague_calls.push(if is_named { name.to_string() } else { String::new() });
        }
        let imported =
            self.module.links.imports.iter().filter(|it| *it.name == *whole).filter_map(|it| it.member.as_ref());
        self.routine.names.extend(imported.map(|it| it.to_string()));

        let is_on_value = receiver.is_some_and(|it| !self.is_namespace(it));
        match (receiver.filter(|_| is_on_value), arguments.first()) {
            _ if is_harmless || RUNNING_METHODS.has(name) => return,
            (Some(changed), _) | (None, Some(&changed)) if changes => self.note_write(changed, place, Certainty::Sure),
            (Some(receiver), _) if !self.is_foreign(receiver) => {
                self.note_write(receiver, place, Certainty::Receiver(name.to_string()))
            }
            _ => {}
        }
        arguments.iter().for_each(|&it| self.note_write(it, place, Certainty::Argument(name.to_string())));
    }

    fn note_write(&mut self, target: ExprId, place: u32, certainty: Certainty) {
        for root in self.roots(target, None, MOST_ALIASES) {
            match root {
                Root::Lasting(name, holder) => {
                    let is_private = self.is_private(&name);
                    self.routine.writes.push(Write { name, place, holder, is_private, certainty: certainty.clone() });
                }
                Root::Parameter => self.routine.changes_arguments |= certainty == Certainty::Sure,
            }
        }
    }

    /// `field` is the member that is taken of the expression.
    fn roots(&self, expr: ExprId, field: Option<&str>, aliases: u32) -> Vec<Root> {
        let lasting = |name: &str, holder| {
            vec![Root::Lasting(name.rsplit([':', '#']).next().unwrap_or(name).to_string(), holder)]
        };
        let of_receiver = |holder| field.map_or(Vec::new(), |it| lasting(it, holder));
        match &self.function[expr].kind {
            Kind::Member { object, name } => self.roots(*object, Some(name), aliases),
            Kind::Index { object: inner, .. }
            | Kind::Unary { operand: inner, .. }
            | Kind::Cast { value: inner, .. }
            | Kind::Assign { target: inner, .. }
            | Kind::Presence { subject: inner, .. }
            | Kind::Or(inner, _) => self.roots(*inner, field, aliases),
            Kind::Call { callee, .. } => match &self.function[*callee].kind {
                Kind::Member { object, name } if self.library.picking.has(name) => self.roots(*object, None, aliases),
                _ => Vec::new(),
            },
            Kind::Read(variable) | Kind::Bind(variable) => match self.receiver(*variable) {
                _ if self.is_static(*variable) || self.has_lasting_default(*variable) => {
                    lasting(&self.function[*variable].name, Holder::Program)
                }
                // Where borrowing is checked, what outlives a test can be changed only through the variable that holds it.
                Some(_) if matches!(self.calls.receiver, Receiver::Parameter(_)) => vec![Root::Parameter],
                Some(holder) => of_receiver(holder),
                None => {
                    let values = self.values.get(variable).into_iter().flatten().filter(|_| aliases > 0);
                    let given = self.function[*variable].is_parameter.then_some(Root::Parameter);
                    values.flat_map(|&it| self.roots(it, field, aliases - 1)).chain(given).collect()
                }
            },
            Kind::Captured { function, .. } if !self.is_module(*function) => lasting(
                self.name_of(expr).unwrap_or_default(),
                Holder::Closure(self.module.functions[function.index()].head),
            ),
            Kind::Name(name) if matches!(self.calls.receiver, Receiver::Keyword(it) if it == &**name) => {
                let is_static =
                    Span::new(self.function.span.start, self.function.head.start).text(self.text).contains("static");
                of_receiver(if is_static { Holder::Program } else { Holder::Instance })
            }
            Kind::Name(_) | Kind::Captured { .. } => {
                let name = self.name_of(expr).unwrap_or_default();
                let mut owners =
                    self.module.links.declarations.iter().filter(|it| *it.name == *name).map(|it| it.owner);
                match owners.next() {
                    Some(Owner::Instance { .. }) if !owners.any(|it| it == Owner::Program) => {
                        lasting(name, Holder::Instance)
                    }
                    _ if self.is_namespace(expr) => of_receiver(Holder::Program),
                    // It is inherited.
                    None if self.function.class.is_some()
                        && self.calls.shares_names
                        && name.starts_with(char::is_lowercase) =>
                    {
                        lasting(name, Holder::Instance)
                    }
                    _ => lasting(name, Holder::Program),
                }
            }
            _ => Vec::new(),
        }
    }

    fn name_of(&self, expr: ExprId) -> Option<&'r str> {
        match &self.function[expr].kind {
            Kind::Name(name) => Some(name),
            Kind::Read(variable) => Some(&self.function[*variable].name),
            Kind::Captured { function, variable } => Some(&self.module.functions[function.index()][*variable].name),
            _ => None,
        }
    }

    fn is_module(&self, function: FunctionId) -> bool {
        self.module.functions[function.index()].name == MODULE_FUNCTION
    }

    fn is_top_level(&self) -> bool {
        self.function.name == MODULE_FUNCTION
    }

    fn is_static(&self, variable: VariableId) -> bool {
        let span = self.function[variable].span;
        self.function.parent.is_none() && self.module.links.declarations.iter().any(|it| it.span.start == span.start)
    }

    /// Whether it is a parameter whose default is one collection for all calls, as in `def f(seen={})`.
    fn has_lasting_default(&self, variable: VariableId) -> bool {
        let variable = &self.function[variable];
        let rest =
            Span::new(variable.span.end, self.function.span.end).text(self.text).lines().next().unwrap_or_default();
        let default =
            rest.split_once('=').filter(|it| !it.0.starts_with([',', ')'])).map_or("", |it| it.1.trim_start());
        let is_collection =
            default.starts_with(['{', '[']) || default.split_once('(').is_some_and(|it| self.library.copying.has(it.0));
        variable.is_parameter && self.calls.has_keyword_arguments && is_collection
    }

    /// What a method's first parameter stands for, if this is that.
    fn receiver(&self, variable: VariableId) -> Option<Holder> {
        let marks = Span::new(self.function.span.start, self.function.head.start).text(self.text);
        let is_marked = |words: Words| words_of(marks).any(|it| words.has(it));
        match self.calls.receiver {
            _ if variable.index() != 0 || !self.function[variable].is_parameter => None,
            Receiver::Parameter(name) => (*self.function[variable].name == *name).then_some(Holder::Instance),
            Receiver::FirstParameter { static_marks, class_marks }
                if self.function.class.is_some() && !is_marked(static_marks) =>
            {
                let takes_class = is_marked(class_marks) || &*self.function[variable].name == "cls";
                Some(if takes_class { Holder::Program } else { Holder::Instance })
            }
            _ => None,
        }
    }

    fn is_private(&self, name: &str) -> bool {
        let mut declarations = self.module.links.declarations.iter().filter(|it| *it.name == *name).peekable();
        let line_of = |span: Span| {
            let before = Span::new(0, span.start).text(self.text);
            Span::new(before.rfind('\n').map_or(0, |it| it as u32), span.end).text(self.text)
        };
        declarations.peek().is_some() && declarations.all(|it| line_of(it.span).trim_start().starts_with("private "))
    }

    fn is_import(&self, expr: ExprId) -> bool {
        self.name_of(expr).is_some_and(|name| self.module.links.imports.iter().any(|it| *it.name == *name))
    }

    /// Whether it is, or is part of, something that the language or an import provides.
    fn is_foreign(&self, expr: ExprId) -> bool {
        match self.function[expr].kind {
            Kind::Member { object, .. } => self.is_foreign(object),
            Kind::Name(_) if !self.calls.shares_names => true,
            _ => {
                self.is_namespace(expr)
                    || self.is_import(expr) && self.name_of(expr).is_some_and(|it| it != it.to_uppercase())
            }
        }
    }

    /// Whether it names a module or a class, rather than a value.
    fn is_namespace(&self, expr: ExprId) -> bool {
        let Some(name) = self.name_of(expr).filter(|_| !matches!(self.function[expr].kind, Kind::Read(_))) else {
            return false;
        };
        let name = name.rsplit(':').next().unwrap_or(name);
        let is_module = self.module.links.imports.iter().any(|it| *it.name == *name && it.member.is_none());
        let is_class = name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase);
        (is_module || is_class) && self.module.links.declarations.iter().all(|it| *it.name != *name)
    }
}
