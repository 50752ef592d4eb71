//! Puts into a module's trees what coverage leaves open: which calls never return, and which constants are meant to stay.

use glasstest_model::conventions::Words;
use glasstest_model::graph::{EdgeKind, NodeId};
use glasstest_model::{BinaryOperator, ExprId, Function, Graph, Jump, Kind, Literal, Module, Type, UnaryOperator};
use rustc_hash::FxHashMap;

use super::trail;

/// What functions are called when they end the program or throw.
const GRIM_WORDS: [&str; 16] = [
    "abort",
    "bail",
    "croak",
    "die",
    "err",
    "error",
    "exit",
    "fail",
    "fatal",
    "panic",
    "raise",
    "reraise",
    "skip",
    "throw",
    "unreachable",
    "usage",
];

/// A callee that is longer is not in the library's list of exits.
const LONGEST_EXIT: usize = 24;

/// By name, the module's functions that never return, and whether a call by that bare name is sure to be of that one.
#[derive(Default)]
pub struct Exits(FxHashMap<String, bool>);

impl Exits {
    /// Whether a call of this callee may well never return, though that is not certain.
    pub fn may_hold(&self, callee: &str) -> bool {
        let name = callee.rsplit(['.', ':', '>']).next().unwrap_or(callee);
        let mut words = Vec::new();
        for piece in name.trim_end_matches('!').split('_') {
            let starts = piece
                .char_indices()
                .filter(|it| it.0 == 0 || it.1.is_uppercase() && piece.contains(char::is_lowercase));
            let starts: Vec<usize> = starts.map(|it| it.0).chain([piece.len()]).collect();
            words.extend(starts.windows(2).map(|it| piece[it[0]..it[1]].to_lowercase()));
        }
        // A logger's `error` returns.
        let is_logged = callee.to_lowercase().contains("log") || callee.starts_with("console.");
        self.0.contains_key(name) || !is_logged && words.iter().any(|it| GRIM_WORDS.contains(&it.as_str()))
    }
}

/// Builds again the graphs of the functions that it changes.
pub fn settle(module: &mut Module, graphs: &mut [Graph], text: &str, exiting: Words) -> Exits {
    let (semantics, mut exits) = (module.semantics, Exits::default());
    let own: Vec<String> = module
        .functions
        .iter()
        .filter(|it| it.class.is_none() && exiting.has(&it.name))
        .map(|it| it.name.clone())
        .collect();
    let ends_process = |callee: &str| {
        let path = || callee.trim_start_matches("::").trim_start_matches("std::").replace("::", ".");
        callee.len() < LONGEST_EXIT && exiting.has(&path()) && !own.iter().any(|it| it == callee)
    };
    for (function, graph) in module.functions.iter_mut().zip(&mut *graphs) {
        if settle_constants(function, text) | halt_at(function, text, ends_process) {
            *graph = Graph::of(function, semantics);
        }
    }
    let mut namesakes: FxHashMap<&str, u32> = FxHashMap::default();
    module.functions.iter().for_each(|it| *namesakes.entry(&it.name).or_default() += 1);
    for (function, _) in module.functions.iter().zip(&*graphs).filter(|it| never_returns(it.0, it.1, text)) {
        let is_sure = namesakes[function.name.as_str()] == 1 && is_called_as_written(module, function, text);
        exits.0.insert(function.name.clone(), is_sure);
    }
    for (function, graph) in module.functions.iter_mut().zip(graphs).filter(|_| exits.0.values().any(|&it| it)) {
        let is_own = |name: &str| function.parent.is_some() && function.variables.iter().any(|it| *it.name == *name);
        let names: Vec<&String> = exits.0.iter().filter(|it| *it.1 && !is_own(it.0)).map(|it| it.0).collect();
        if halt_at(function, text, |callee| names.iter().any(|it| *it == callee)) {
            *graph = Graph::of(function, semantics);
        }
    }
    exits
}

/// The callee, if the statement is a call and no more.
pub fn callee_of(function: &Function, statement: ExprId) -> Option<ExprId> {
    let (Kind::Statement { body, .. } | Kind::Clause(body)) = function[statement].kind else { return None };
    if let Kind::Call { callee, .. } = function[body].kind { Some(callee) } else { None }
}

/// Makes a jump of each statement that calls one of these. Says whether there was any.
fn halt_at(function: &mut Function, text: &str, is_exit: impl Fn(&str) -> bool) -> bool {
    let halts = |&id: &ExprId| {
        // A local of that name is something else.
        let is_local = |callee: ExprId| matches!(function[callee].kind, Kind::Read(it) if function[it].is_parameter);
        callee_of(function, id).is_some_and(|it| is_exit(function[it].span.text(text)) && !is_local(it))
    };
    let statements: Vec<ExprId> = function.exprs().map(|it| it.0).filter(halts).collect();
    for &id in &statements {
        if let Kind::Statement { body, .. } = function[id].kind {
            let body = function.add(Kind::Jump { jump: Jump::Halt, value: Some(body) }, function[body].span);
            function.replace(id, Kind::Statement { body, followable: false });
        }
    }
    !statements.is_empty()
}

/// Works out comparisons of numerals, and makes unknown the constants that a macro or `sizeof` gives, since they differ
/// from one build to the next. Says whether it changed anything.
fn settle_constants(function: &mut Function, text: &str) -> bool {
    let written = |id: ExprId| {
        let word = function[id].span.text(text);
        !word.starts_with(|it: char| it.is_alphabetic() || it == '_')
            && !word.contains(|it: char| it.is_uppercase() || it == 'z')
            || ["true", "false", "True", "False", "null", "None", "undefined"].contains(&word)
    };
    let number = |id: ExprId| if let Kind::Literal(Literal::Integer(it)) = function[id].kind { Some(it) } else { None };
    let settled = |test: ExprId| match function[test].kind {
        Kind::Literal(_) if !written(test) => Some((test, Kind::Constant)),
        Kind::Binary { operator, left, right } => {
            let order = number(left)?.cmp(&number(right)?);
            Some((test, Kind::Literal(Literal::Bool(holds(operator, order)?))))
        }
        _ => None,
    };
    let tests = function.exprs().flat_map(|(_, expr)| match expr.kind {
        Kind::If { test, .. } | Kind::Not(test) => [Some(test), None],
        Kind::And(left, right) | Kind::Or(left, right) => [Some(left), Some(right)],
        Kind::Loop(ref it) if let glasstest_model::LoopHead::While { test: Some(test), .. } = it.head => {
            [Some(test).filter(|&it| !matches!(&function[it].kind, Kind::Literal(it) if it.is_truthy())), None]
        }
        _ => [None, None],
    });
    let changes: Vec<_> = tests.flatten().filter_map(settled).collect();
    let any = !changes.is_empty();
    changes.into_iter().for_each(|(test, kind)| function.replace(test, kind));
    any
}

fn holds(operator: BinaryOperator, order: std::cmp::Ordering) -> Option<bool> {
    Some(match operator {
        BinaryOperator::Equal | BinaryOperator::Identical => order.is_eq(),
        BinaryOperator::NotEqual | BinaryOperator::NotIdentical => order.is_ne(),
        BinaryOperator::Less => order.is_lt(),
        BinaryOperator::LessOrEqual => order.is_le(),
        BinaryOperator::Greater => order.is_gt(),
        BinaryOperator::GreaterOrEqual => order.is_ge(),
        _ => return None,
    })
}

/// Whether every path ends in a `throw`, an exit or an endless loop.
fn never_returns(function: &Function, graph: &Graph, text: &str) -> bool {
    let is_grim = |kind: &Kind| matches!(kind, Kind::Jump { jump: Jump::Throw | Jump::Halt, .. } | Kind::Loop(_));
    let comes_back = |kind: &Kind| {
        matches!(kind, Kind::Jump { jump: Jump::Return, .. } | Kind::Unary { operator: UnaryOperator::Yield, .. })
            || matches!(kind, Kind::Label { address_taken: true, .. })
    };
    let kinds = || function.exprs().map(|it| &it.1.kind);
    if kinds().any(comes_back) || !kinds().any(is_grim) {
        return false;
    }
    let ends = graph.statements.iter().filter(|it| match function[it.0].kind {
        Kind::Statement { body, .. } => {
            matches!(function[body].kind, Kind::Jump { jump: Jump::Throw | Jump::Halt, .. })
        }
        _ => false,
    });
    // A throw that a handler here may catch is no end.
    let ends: Vec<NodeId> = ends.map(|it| it.1).filter(|_| graph.handlers.is_empty()).collect();
    let onward = |node: NodeId| {
        let edges = graph[node].edges.iter().filter(|it| !matches!(it.kind, EdgeKind::Resuming { counts: false, .. }));
        let is_end = ends.contains(&node);
        edges.map(|it| it.to).filter(move |_| !is_end)
    };
    let heading = glasstest_model::Span::new(function.span.start, function.head.end).text(text);
    let is_deferred = heading.contains("async") || heading.contains("function*") || heading.contains("function *");
    let is_small = graph.nodes.len() < 1000;
    is_small && !is_deferred && trail::shortest(Graph::ENTRY, onward, |it| it == Graph::EXIT).is_none()
}

/// Whether nothing can take the function's place, and it is no stub for one that will return a value.
fn is_called_as_written(module: &Module, function: &Function, text: &str) -> bool {
    let heading = glasstest_model::Span::new(function.span.start, function.head.start).text(text);
    let is_top = function.parent.is_none_or(|it| module.functions[it.index()].parent.is_none());
    let is_fixed = match function.class {
        Some(_) => heading.contains("static ") || heading.contains("private "),
        None => is_top && !heading.starts_with('@') && !heading.is_empty(),
    };
    let gives_nothing = match &function.returns {
        Type::Named(name) => ["!", "never", "Never", "NoReturn"].iter().any(|it| name.ends_with(it)),
        other => matches!(other, Type::Unknown | Type::Nothing),
    };
    let is_stub = ["NotImplemented", "todo!", "unimplemented!"].iter().any(|it| function.span.text(text).contains(it));
    is_fixed && gives_nothing && !is_stub
}
