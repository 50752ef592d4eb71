//! Finds a file's mutants.

use glasstest_criteria::Exclusions;
use glasstest_model::{
    Expr, ExprId, Function, FunctionId, Kind, Lines, LoopHead, Module, Notation, Source, Span, is_in_word,
    lasting_names,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::operators::{self, Operators};
use crate::place::{Change, Differs, Place, Role};
use crate::{Mutant, replaceable};

/// A build holds a copy of the code that each mutant replaces, so longer code is only mutated in its parts.
const LONGEST_REPLACEMENT: usize = 2_000;
/// In a compiled language, for code that is copied only because a part of it can have no switch.
const LONGEST_HOLDER: usize = 200;

pub struct Survey {
    /// Parallel to the module's functions: what the ids in each start with.
    pub function_names: Vec<String>,
    /// Each function's together; in a function, the inner before the outer, and those of one node together.
    pub found: Vec<Found>,
}

pub struct Found {
    pub mutant: Mutant,
    /// Its position in the module.
    pub function: usize,
    /// The node that is replaced.
    pub(crate) site: ExprId,
    pub(crate) differs: Differs,
    /// The function that takes the node, a literal, as a parameter's default.
    pub(crate) default_of: Option<FunctionId>,
    /// The replacement, on one line if it can be.
    pub(crate) alternative: String,
}

impl Survey {
    pub fn of(source: &Source, module: &Module, notation: &Notation, operators: Operators) -> Self {
        let (lines, order) = (Lines::of(&source.text), module.functions_in_order(&source.text));
        let exclusions = Exclusions::of(&source.text, &lines, module, true);
        let mut comments = module.comments.clone();
        comments.sort();
        let names =
            lasting_names(&source.path, order.iter().map(|&(it, hash)| (module.functions[it].qualified_name(), hash)));
        let mut survey = Self { function_names: vec![String::new(); order.len()], found: Vec::new() };
        for ((index, _), name) in order.into_iter().zip(names) {
            let function = &module.functions[index];
            let mut walk = Walk {
                text: &source.text,
                comments: &comments,
                notation,
                function,
                ancestors: Vec::new(),
                replaceable: Vec::new(),
                changes: Vec::new(),
            };
            function
                .body
                .filter(|_| function.unmeasured.is_none() && operators != Operators::NONE)
                .into_iter()
                .for_each(|body| walk.visit(body, Role::None));
            let defaults =
                if notation.compiled.is_none() { literal_defaults(module, function) } else { FxHashMap::default() };
            let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
            for (number, (site, operator, change)) in std::mem::take(&mut walk.changes).into_iter().enumerate() {
                let (span, first_edit) = (function[site].span, change.edits[0].0.start);
                if !operators.includes(operator, change.is_default) || exclusions.covers(first_edit) {
                    continue;
                }
                let replacement = apply(&source.text, span, &change.edits);
                if replacement != span.text(&source.text) && seen.insert((site, replacement.clone())) {
                    let Some(alternative) = walk.alternative(span, &change, &replacement) else { continue };
                    let (id, operator) = (format!("{name}#mutation:{number}"), operator.to_string());
                    let (line, function) = (lines.line(first_edit), function.qualified_name());
                    let mutant = Mutant { id, operator, span, replacement, line, function };
                    found.push(Found {
                        mutant,
                        function: index,
                        site,
                        differs: change.differs,
                        default_of: defaults.get(&site).copied(),
                        alternative,
                    });
                }
            }
            found.sort_by_key(|it| (it.mutant.span.end, it.mutant.span.len(), it.site));
            survey.found.extend(found);
            survey.function_names[index] = name;
        }
        survey
    }
}

/// The literals in a function's signature that are evaluated as it is made.
fn literal_defaults(module: &Module, function: &Function) -> FxHashMap<ExprId, FunctionId> {
    let mut defaults = FxHashMap::default();
    for (_, expr) in function.exprs() {
        if let Kind::Opaque(parts) = &expr.kind
            && let Some(Kind::Function(made)) = parts.last().map(|&it| &function[it].kind)
        {
            let Function { span, head, .. } = module.functions[made.index()];
            let is_default =
                |it: &Expr| matches!(it.kind, Kind::Literal(_)) && (head.end..span.end).contains(&it.span.start);
            let literals = parts.iter().filter(|&&it| is_default(&function[it]));
            defaults.extend(literals.map(|&it| (it, *made)));
        }
    }
    defaults
}

fn apply(text: &str, span: Span, edits: &[(Span, String)]) -> String {
    let (mut changed, mut from) = (String::new(), span.start);
    for (old, new) in edits {
        changed.extend([Span::new(from, old.start).text(text), new]);
        from = old.end;
    }
    changed += Span::new(from, span.end).text(text);
    // `return-a` must not become `returna`.
    let space = |outer: bool, inner: bool| if outer && inner { " " } else { "" };
    let before = space(text[..span.start as usize].ends_with(is_in_word), changed.starts_with(is_in_word));
    let after = space(text[span.end as usize..].starts_with(is_in_word), changed.ends_with(is_in_word));
    format!("{before}{changed}{after}")
}

struct Walk<'a> {
    text: &'a str,
    comments: &'a [Span],
    notation: &'a Notation,
    function: &'a Function,
    ancestors: Vec<ExprId>,
    /// Parallel to them: whether a switch can stand in its place.
    replaceable: Vec<bool>,
    /// Of every operator, each with the node that is replaced.
    changes: Vec<(ExprId, &'static str, Change)>,
}

impl Walk<'_> {
    fn visit(&mut self, id: ExprId, role: Role) {
        if self.is_arid(id) {
            return;
        }
        let Self { text, comments, notation, function, .. } = *self;
        let is_replaceable = function[id].can_be_replaced
            && (notation.compiled.is_none() || replaceable::allows_switch(function, id, &self.ancestors, role));
        let place = Place { text, comments, notation, function, id, ancestors: &self.ancestors, role, is_replaceable };
        let sited = |(name, it): (&'static str, Change)| Some((self.site_of(&place, &it)?, name, it));
        let changes: Vec<_> = operators::changes_at(&place).filter_map(sited).collect();
        self.changes.extend(changes);
        self.ancestors.push(id);
        self.replaceable.push(is_replaceable);
        let kind = &function[id].kind;
        for child in kind.children() {
            if notation.compiled.is_none() || !replaceable::is_frozen(child, kind) {
                self.visit(child, role_of(child, kind, role));
            }
        }
        self.ancestors.pop();
        self.replaceable.pop();
    }

    /// The node itself, or for a part of an expression such as a link of `a < b < c`, the nearest whole one.
    fn site_of(&self, place: &Place, change: &Change) -> Option<ExprId> {
        let is_statement = |it: ExprId| matches!(self.function[it].kind, Kind::Statement { .. });
        let around = self.ancestors.iter().copied().zip(self.replaceable.iter().copied()).rev();
        let mut outward = std::iter::once((place.id, place.is_replaceable)).chain(around);
        let (site, is_replaceable) = outward.find(|&(it, is_replaceable)| is_replaceable || is_statement(it))?;
        let (span, is_compiled) = (self.function[site].span, self.notation.compiled.is_some());
        // Where semicolons are optional, a parenthesis at the start of a statement would join it to the one before.
        let opens_statement = matches!(&change.edits[0], (edit, text) if text.starts_with('(') && edit.start == span.start)
            && self.ancestors.iter().any(|&it| is_statement(it) && self.function[it].span.start == span.start);
        let kept = span.len() - change.edits.iter().map(|it| it.0.len()).sum::<u32>().min(span.len());
        let longest = if is_compiled && site != place.id { LONGEST_HOLDER } else { LONGEST_REPLACEMENT };
        let fits = change.edits.iter().all(|it| span.encloses(it.0)) && kept as usize <= longest;
        (is_replaceable && fits && !opens_statement).then_some(site)
    }

    /// Whether the node is a call of, a value for, or a test of one of the language's arid names.
    fn is_arid(&self, id: ExprId) -> bool {
        match &self.function[id].kind {
            Kind::Statement { .. } if self.notation.compiled.is_some() => {
                let text = self.function[id].span.text(self.text);
                let begins = |name: &&str| {
                    text.strip_prefix(name)
                        .is_some_and(|rest| !(name.ends_with(is_in_word) && rest.starts_with(is_in_word)))
                };
                self.notation.arid_names.iter().any(begins)
            }
            _ if self.notation.compiled.is_some() => false,
            Kind::Statement { body, .. } => {
                !matches!(self.function[*body].kind, Kind::If { .. }) && self.is_arid(*body)
            }
            Kind::Call { callee, .. } => self.names_arid(*callee) || self.is_arid_member(*callee),
            Kind::Assign { target, .. } => self.names_arid(*target),
            Kind::Binary { left, .. } => self.names_arid(*left),
            Kind::Name(_) | Kind::Read(_) | Kind::Captured { .. } => self.names_arid(id),
            _ => self.is_arid_member(id),
        }
    }

    /// As `typing.TypeVar` is.
    fn is_arid_member(&self, id: ExprId) -> bool {
        matches!(&self.function[id].kind, Kind::Member { name, .. } if self.notation.arid_names.contains(&&**name))
    }

    /// `log.` is found in `log.debug` and `self.log.debug`, but not in `math.log`.
    fn names_arid(&self, id: ExprId) -> bool {
        let is_arid = |name: &str| self.notation.arid_names.contains(&name);
        match self.function[id].kind {
            Kind::Member { object, .. } => match &self.function[object].kind {
                Kind::Member { name, .. } if is_arid(&format!("{name}.")) => true,
                _ => is_arid(&format!("{}.", self.function[object].span.text(self.text))),
            },
            Kind::Name(_) | Kind::Read(_) | Kind::Bind(_) | Kind::Captured { .. } => {
                is_arid(self.function[id].span.text(self.text))
            }
            _ => false,
        }
    }

    /// What a switch runs for a change. None if a compiled language's can't be put on one line.
    fn alternative(&self, span: Span, change: &Change, replacement: &str) -> Option<String> {
        if self.notation.compiled.is_none() {
            return Some(self.on_one_line(span, replacement));
        }
        if let Some(shortcut) = change.shortcut {
            return Some(shortcut.into());
        }
        let comments = self.comments[self.comments.partition_point(|it| it.end <= span.start)..].iter();
        let kept = |comment: &&Span| !change.edits.iter().any(|it| it.0.encloses(**comment));
        let blanks = comments.take_while(|it| it.start < span.end).filter(kept).map(|&it| (it, " ".to_string()));
        let mut edits: Vec<_> = change.edits.iter().cloned().chain(blanks).collect();
        edits.sort_by_key(|it| it.0);
        let text = apply(self.text, span, &edits);
        let ends_in_string =
            |line: &str| line.replace("\\\\", "").replace("\\\"", "").replace("'\"'", "").matches('"').count() % 2 == 1;
        let can_be_joined = text.lines().rev().skip(1).all(|it| !ends_in_string(it) && !it.ends_with('\\'));
        can_be_joined.then(|| text.replace(['\r', '\n'], " "))
    }

    /// Builds keep their line numbers wherever line ends are certainly just white space.
    fn on_one_line(&self, span: Span, replacement: &str) -> String {
        let has_comment = self
            .comments
            .get(self.comments.partition_point(|it| it.end <= span.start))
            .is_some_and(|it| it.start < span.end);
        match has_comment || ["`", "\"\"\"", "'''", "\\\n", "\\\r", "{", "</"].iter().any(|it| replacement.contains(it))
        {
            true => replacement.to_string(),
            false => replacement.replace(['\r', '\n'], " "),
        }
    }
}

fn role_of(child: ExprId, parent: &Kind, parents_role: Role) -> Role {
    match parent {
        Kind::If { test, .. } if *test == child => Role::Test,
        Kind::Match(details) if details.arms.iter().any(|arm| arm.guard == Some(child)) => Role::Test,
        Kind::Loop(details) => match details.head {
            LoopHead::While { test: Some(test), .. } | LoopHead::DoWhile { test } if test == child => Role::LoopTest,
            _ => Role::None,
        },
        _ if parents_role == Role::None => Role::None,
        Kind::And(..) => Role::Operand(true),
        Kind::Or(..) => Role::Operand(false),
        Kind::Not(_) => Role::Negated,
        _ => Role::None,
    }
}
