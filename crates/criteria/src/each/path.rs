//! `path`: for each prime path over basic blocks, one call ran along it. With no loop, these are all the paths from the
//! entry to the exit: two `if`s in a row have four.

use std::cell::{Cell, OnceCell};

use glasstest_flow::view::{Label, Role};

use super::require;
use crate::checklist::Route;
use crate::criterion::{Cause, Criterion, Need, Rules, Status, Visit};
use crate::result::FunctionResult;

pub static RULES: Rules =
    Rules { name: "path", is_default: false, needs: &[Need::PrimePaths], of_function, of_file: None };

/// A function can miss thousands of paths. Those after the first few are not gaps of their own.
const MOST_GAPS: u32 = 3;

fn of_function(function: &FunctionResult, visit: &mut Visit) {
    let causes = Causes::new(function, RULES.name);
    for route in &function.prime_paths {
        let last_turn = route.turns.last().map(|&it| function.outline.edges[it as usize].from);
        let span = last_turn.map_or(function.head, |node| function.outline.nodes[node].span);
        let words = |verb: &str| {
            let way = match route.ends.map(|it| place(function, it as usize)) {
                [from, _] if route.ends[0] == route.ends[1] => format!("once round from {from}"),
                [from, to] => format!("from {from} to {to}"),
            };
            format!("{verb} {way}{}", turns(function, route))
        };
        let (asks, describe) = (&|| words("a call runs"), &|| words("no call ran"));
        function.offer(visit, require(span, route.toured), || causes.next(), [asks, describe]);
    }
}

/// Says why the paths of one function were missed.
pub(super) struct Causes<'c> {
    function: &'c FunctionResult<'c>,
    criterion: &'static str,
    weaker: OnceCell<Option<&'static str>>,
    given: Cell<u32>,
}

impl<'c> Causes<'c> {
    pub fn new(function: &'c FunctionResult<'c>, criterion: &'static str) -> Self {
        Self { function, criterion, weaker: OnceCell::new(), given: Cell::new(0) }
    }

    pub fn next(&self) -> Cause {
        match (self.given.replace(self.given.get() + 1), *self.weaker.get_or_init(|| weaker_missed(self.function))) {
            (MOST_GAPS.., _) => Cause::Follows(self.criterion),
            (_, Some(weaker)) => Cause::Follows(weaker),
            (_, None) => Cause::worth(2),
        }
    }
}

/// A simpler criterion that the function misses. Its gaps say the same in fewer words, and are to be closed first.
fn weaker_missed(function: &FunctionResult) -> Option<&'static str> {
    let is_missed = |name: &&str| {
        let mut is_missed = false;
        let rules = Criterion::named(name).map(Criterion::rules);
        rules.into_iter().for_each(|it| (it.of_function)(function, &mut |it| is_missed |= it.status == Status::Missed));
        is_missed
    };
    ["function", "branch", "multiple-condition", "loop", "all-uses"].into_iter().find(is_missed)
}

fn place(function: &FunctionResult, node: usize) -> String {
    let node = &function.outline.nodes[node];
    match node.role {
        Role::Entry => "the entry".to_string(),
        Role::Exit => "the exit".to_string(),
        _ => format!("line {}", function.file.line(node.span)),
    }
}

/// " with `a > 0` true, `b > 0` false", or nothing.
pub(super) fn turns(function: &FunctionResult, route: &Route) -> String {
    let turns: Vec<String> = route.turns.iter().map(|&it| turn(function, it)).collect();
    if turns.is_empty() { String::new() } else { format!(" with {}", turns.join(", ")) }
}

/// An edge of the outline, in words.
pub(super) fn turn(function: &FunctionResult, edge: u32) -> String {
    let (file, edge) = (function.file, &function.outline.edges[edge as usize]);
    let from = &function.outline.nodes[edge.from];
    let at = format!("on line {}", file.line(from.span));
    match edge.label {
        Some(label @ (Label::True | Label::False | Label::Present | Label::Absent)) => {
            format!("{} {}", file.quote(from.span), label.words(""))
        }
        Some(Label::Case(span)) => file.quote(span),
        Some(Label::Item) => format!("an item {at}"),
        Some(Label::Done) => format!("no more items {at}"),
        Some(Label::Otherwise) => format!("no match {at}"),
        Some(Label::Exception) => format!("an exception in the `try` {at}"),
        None if from.role == Role::Try => format!("no exception in the `try` {at}"),
        None => format!("the way to {}", place(function, edge.to)),
    }
}
