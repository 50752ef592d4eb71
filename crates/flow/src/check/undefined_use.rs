//! `undefined-use`: a variable is read before it has a value. On every path that is a finding. On some it is a lesser one,
//! made only if such a path is [evidently feasible](super::feasible). A variable gets one finding, at its first such use.

use glasstest_model::graph::{Access, AccessKind, EdgeKind, NodeId, NodeKind};
use glasstest_model::{
    BinaryOperator, ExprId, Graph, Kind, Sharing, Span, Type, UnaryOperator, Unset, Variable, VariableId,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::mentions::Mentions;
use super::settle::callee_of;
use super::{Finding, Rule, Step, Subject, Values, feasible, is_in_capitals, trail};

/// A `try` that handles one of these is finding out whether a name is defined.
const ASKING: [&str; 3] = ["NameError", "UnboundLocalError", "ReferenceError"];
/// How many of a variable's uses are tried for a feasible path.
const MOST_TRIED: usize = 8;

pub fn check(subject: &Subject, values: &Values, findings: &mut Vec<Finding>) {
    let (graph, mentions) = (subject.graph, Mentions::of(subject));
    for (index, (variable, accesses)) in subject.function.variables.iter().zip(&values.accesses).enumerate() {
        let is_doubtful =
            |&it: &usize| values.reaching[it].may_be_unset && subject.is_reached[graph.accesses[it].node.index()];
        if matches!(variable.sharing, Sharing::Written(_)) || !accesses.iter().any(is_doubtful) {
            continue;
        }
        let search = Search { subject, values, id: VariableId::new(index), variable, accesses };
        if !search.may_be_set_unseen() {
            let mut uses = accesses.iter().copied().filter(is_doubtful).take(MOST_TRIED);
            findings
                .extend(uses.find_map(|it| search.finding(it)).filter(|_| mentions.of_name(&variable.name).is_empty()));
        }
    }
}

/// Names that nothing in the file or the language defines.
pub fn check_unknown_names(subject: &Subject, findings: &mut Vec<Finding>) {
    let unknown = subject.module.unknown_names.iter().flatten().filter(|it| it.0 == subject.id).map(|it| it.1);
    // Once the function has asked about a name, it knows what it is doing with it.
    let mut seen = FxHashSet::default();
    for span in unknown.filter(|&it| seen.insert(it.text(subject.text)) && !is_asked_about(subject, it)) {
        let (graph, name) = (subject.graph, span.text(subject.text));
        let holder = graph.statements.iter().rfind(|it| subject.function[it.0].span.encloses(span));
        let path = holder.and_then(|holder| {
            trail::shortest(Graph::ENTRY, |it| graph[it].edges.iter().map(|it| it.to), |it| it == holder.1)
        });
        let steps = trail::steps(graph, subject.function.head, &path.unwrap_or_default(), Some(span));
        findings
            .push(subject.finding(Rule::UndefinedUse, span, format!("`{name}` is defined nowhere"), steps).about(name));
    }
}

fn is_asked_about(subject: &Subject, span: Span) -> bool {
    subject.function.exprs().any(|(_, expr)| match &expr.kind {
        Kind::Try(it) if subject.function[it.body].span.encloses(span) => {
            let asks = |label: &str| label == "except" || ASKING.iter().any(|name| label.contains(name));
            it.handlers.iter().any(|it| asks(it.label.text(subject.text)))
        }
        _ => false,
    })
}

/// Looks for a path on which one variable has no value.
struct Search<'s> {
    subject: &'s Subject<'s>,
    values: &'s Values<'s>,
    id: VariableId,
    variable: &'s Variable,
    accesses: &'s [usize],
}

impl Search<'_> {
    fn access(&self, index: usize) -> &Access {
        &self.subject.graph.accesses[index]
    }

    /// The expressions that take the variable's value directly, each with the read.
    fn takers(&self) -> impl Iterator<Item = (&Kind, ExprId)> {
        let function = self.subject.function;
        let is_read = move |it: &ExprId| matches!(function[*it].kind, Kind::Read(variable) if variable == self.id);
        function
            .exprs()
            .flat_map(move |(_, it)| it.kind.children().into_iter().filter(is_read).map(move |read| (&it.kind, read)))
    }

    fn may_be_set_unseen(&self) -> bool {
        let (subject, name) = (self.subject, &self.variable.name);
        // Top-level code falls back on the built-in names.
        let is_global = subject.is_top_level()
            && (subject.module.unknown_names.is_none() && subject.habits.unset == Unset::Fault
                || (subject.habits.is_built_in)(name));
        let is_filled_in = |(taker, read): (&Kind, ExprId)| match taker {
            Kind::Member { .. } => {
                subject.after(subject.function[read].span).starts_with('.')
                    || !matches!(self.variable.declared_type, Type::Pointer(_))
            }
            Kind::Index { .. } => !matches!(self.variable.declared_type, Type::Pointer(_) | Type::Integer { .. }),
            // It may be a macro from a header that wasn't found.
            Kind::Call { callee, .. } => is_in_capitals(subject.function[*callee].span.text(subject.text)),
            _ => false,
        };
        is_global
            || self
                .accesses
                .iter()
                .any(|&it| self.access(it).kind == AccessKind::Definition && !self.access(it).certain)
            || subject.habits.unset == Unset::FaultUnlessFilledIn && self.takers().any(is_filled_in)
    }

    fn finding(&self, used: usize) -> Option<Finding> {
        let (subject, name, span) = (self.subject, &self.variable.name, self.access(used).span);
        let is_lesser = !self.values.reaching[used].definitions.is_empty();
        if !self.is_harmful(used, is_lesser) || is_asked_about(subject, span) {
            return None;
        }
        let ways = Ways::of(self);
        let (start, path) = ways.path_to(used)?;
        // Each round of a loop has the first's fault, so with no other way in it is on every path.
        let is_lesser = is_lesser && ways.can_be_set_first(used);
        if is_lesser && !feasible::is_evident(subject, self.values, &path, &ways.leading_to(used)) {
            return None;
        }
        let mut steps: Vec<Step> = trail::steps(subject.graph, start, &path, Some(span));
        steps.dedup();
        let message = match is_lesser {
            true => format!("`{name}` may be used before it has a value"),
            false => format!("`{name}` is used before it has a value"),
        };
        Some(Finding { is_lesser, ..subject.finding(Rule::UndefinedUse, span, message, steps).about(name) })
    }

    /// Whether the use needs a value. Where a variable starts as `undefined`, code that tests it anywhere expects that.
    fn is_harmful(&self, used: usize, is_lesser: bool) -> bool {
        let (function, span) = (self.subject.function, self.access(used).span);
        let taker = self.takers().find(|it| function[it.1].span == span).map(|it| it.0);
        if self.subject.habits.unset != Unset::Undefined {
            // `(void) x` and `int x = x` only quieten the compiler.
            let is_own = |target: ExprId| {
                matches!(function[target].kind, Kind::Bind(it) if it == self.id)
                    && function[target].span == self.variable.span
            };
            let is_quietening = |it: &Kind| {
                matches!(it, Kind::Cast { to: Type::Nothing, .. })
                    || matches!(*it, Kind::Assign { target, .. } if is_own(target))
            };
            return self.subject.habits.unset != Unset::FaultUnlessFilledIn || !taker.is_some_and(is_quietening);
        }
        let is_tested = |(taker, read): (&Kind, ExprId)| match *taker {
            Kind::Not(_) | Kind::And(..) | Kind::Or(..) | Kind::Presence { .. } | Kind::Loop(_) | Kind::Switch(_) => {
                true
            }
            Kind::If { test, .. } => test == read,
            Kind::Unary { operator, .. } => operator == UnaryOperator::Other,
            Kind::Binary { operator, .. } => {
                use BinaryOperator::*;
                matches!(operator, Equal | NotEqual | Identical | NotIdentical | InstanceOf)
            }
            _ => false,
        };
        let is_assigned = self.accesses.iter().any(|&it| self.access(it).kind == AccessKind::Definition);
        let is_declared_optional = matches!(self.variable.declared_type, Type::Optional(_));
        let is_computed_with = taker.is_none_or(|it| {
            matches!(it, Kind::Member { .. } | Kind::Index { .. } | Kind::Binary { .. } | Kind::Unary { .. })
                || matches!(*it, Kind::Call { callee, .. } if function[callee].span == span)
        });
        let is_returned = matches!(taker, Some(Kind::Jump { .. }));
        let expects_it = is_declared_optional
            || is_assigned && self.takers().any(is_tested)
            || self.variable.name.contains("undefined");
        // `chain = add(chain, step)` starts from nothing on purpose.
        let is_seed = !is_computed_with
            && self.accesses.iter().map(|&it| self.access(it)).any(|it| {
                let value = self.values.bindings.at(self.id, it.span).value;
                it.kind == AccessKind::Definition
                    && it.span != self.variable.span
                    && value.is_some_and(|it| function[it].span.encloses(span))
            });
        !expects_it
            && !is_seed
            && (!is_lesser || is_computed_with || is_returned)
            && !matches!(taker, Some(Kind::Unary { operator: UnaryOperator::Other, .. }))
    }
}

/// The ways that control can go while a variable has no value.
struct Ways<'w> {
    search: &'w Search<'w>,
    graph: &'w Graph,
    /// The statements that call what may well never return.
    ends: FxHashSet<NodeId>,
    /// The statements that set the variable, and whose exceptions the handlers are evidently for.
    throwers: FxHashSet<NodeId>,
}

impl<'w> Ways<'w> {
    fn of(search: &'w Search<'w>) -> Self {
        let Subject { function, graph, text, exits, habits, .. } = *search.subject;
        let is_end = |statement: ExprId| {
            let callee = callee_of(function, statement).map(|it| function[it].span.text(text));
            // Where the compiler has passed the code, a call that ends a branch must be why.
            let ends_branch = habits.unset == Unset::Refused
                && search.subject.after(function[statement].span).starts_with(['}', ',']);
            let code = function[statement].span.text(text);
            callee.is_some_and(|it| ends_branch || exits.may_hold(it))
                || ["assert False", "assert 0", "assert(0", "assert(!\"", "assert(false", "assert false"]
                    .iter()
                    .any(|it| code.starts_with(it))
        };
        let ends = graph.statements.iter().filter(|it| is_end(it.0)).map(|it| it.1).collect();
        // Of several statements in a `try`, only the last that does much is surely what can throw.
        let mut last_by_catcher = FxHashMap::default();
        for &(statement, node) in &graph.statements {
            let code = function[statement].span.text(text);
            let does_much = code.contains(['(', '[']) || code.starts_with("import") || code.starts_with("from ");
            last_by_catcher.extend(graph[node].on_throw.filter(|_| does_much).map(|catcher| (catcher, node)));
        }
        let definitions =
            search.accesses.iter().map(|&it| search.access(it)).filter(|it| it.kind == AccessKind::Definition);
        let setters: FxHashSet<NodeId> = definitions.map(|it| graph[it.holder].node).collect();
        Self {
            search,
            graph,
            ends,
            throwers: last_by_catcher.into_values().filter(|it| setters.contains(it)).collect(),
        }
    }

    /// The first access in a node that sets the variable, from a position on.
    fn setter(&self, node: NodeId, from: usize) -> Option<usize> {
        let accesses = &self.graph[node].accesses;
        let sets = |it: &Access| it.variable == self.search.id && it.kind == AccessKind::Definition;
        (accesses.start.max(from)..accesses.end).find(|&it| sets(&self.graph.accesses[it]))
    }

    /// A `with` is taken not to swallow, and a `finally` to go on only as it does after its body has completed.
    fn onward(&self, id: NodeId, is_set: bool) -> impl Iterator<Item = NodeId> {
        let node = &self.graph[id];
        let is_followed = move |kind: &EdgeKind| match kind {
            EdgeKind::Plain => true,
            EdgeKind::Implicit => node.kind != NodeKind::Choice,
            EdgeKind::Guarding | EdgeKind::Resuming { .. } | EdgeKind::Untaken => false,
        };
        let goes_on = !is_set && !self.ends.contains(&id);
        let edges = node.edges.iter().filter(move |it| is_followed(&it.kind)).map(|it| it.to);
        let resumed = self.resumed_through(id);
        let thrown = node.on_throw.filter(|_| self.throwers.contains(&id));
        edges.chain(resumed).filter(move |_| goes_on).chain(thrown)
    }

    /// From a gate into a `finally` that doesn't set the variable, where control goes on after that.
    fn resumed_through(&self, gate: NodeId) -> Option<NodeId> {
        let first = self.graph[gate].successors().next().filter(|&it| self.graph[it].predecessors.len() > 1)?;
        let later = self.graph.nodes[first.index()..].iter().take(if self.graph[gate].kind == NodeKind::Connector {
            200
        } else {
            0
        });
        later.flat_map(|it| &it.edges).find_map(|edge| match &edge.kind {
            EdgeKind::Resuming { gate: own, body, .. } if *own == gate => {
                (!body.clone().any(|it| self.setter(NodeId(it), 0).is_some())).then_some(edge.to)
            }
            _ => None,
        })
    }

    fn unset_onward(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        self.onward(node, self.setter(node, 0).is_some())
    }

    /// From the entry, or from where the variable loses its value. Also gives that place.
    fn path_to(&self, used: usize) -> Option<(Span, Vec<NodeId>)> {
        let (search, goal) = (self.search, self.graph.accesses[used].node);
        let unsets =
            search.accesses.iter().map(|&it| (it, search.access(it))).filter(|it| it.1.kind == AccessKind::Unset);
        let entry = (!search.variable.is_parameter).then_some((0, Graph::ENTRY, search.subject.function.head));
        entry.into_iter().chain(unsets.map(|(index, it)| (index + 1, it.node, it.span))).find_map(
            |(from, start, span)| {
                let is_set_before = |from: usize| self.setter(goal, from).is_some_and(|it| it < used);
                if start == goal && from <= used {
                    return (!is_set_before(from)).then(|| (span, vec![goal]));
                }
                let onward =
                    |it: NodeId| self.onward(it, self.setter(it, if it == start { from } else { 0 }).is_some());
                Some((span, trail::shortest(start, onward, |it| it == goal).filter(|_| !is_set_before(0))?))
            },
        )
    }

    /// Whether some path from the entry sets the variable before it first gets to the use.
    fn can_be_set_first(&self, used: usize) -> bool {
        let goal = self.graph.accesses[used].node;
        let definitions = &self.search.values.reaching[used].definitions;
        let is_definition =
            |node: NodeId| node != goal && definitions.iter().any(|&it| self.graph.accesses[it].node == node);
        let onward = |node: NodeId| trail::onward(self.graph, node).filter(move |_| node != goal);
        is_definition(Graph::ENTRY) || trail::shortest(Graph::ENTRY, onward, is_definition).is_some()
    }

    /// The nodes from which control can get to the use without setting the variable or going round a loop.
    fn leading_to(&self, used: usize) -> FxHashSet<NodeId> {
        let rounds: FxHashMap<u32, u32> = self.graph.loops.iter().map(|it| (it.nodes.start, it.nodes.end)).collect();
        let mut before = vec![Vec::new(); self.graph.nodes.len()];
        for node in (0..self.graph.nodes.len()).map(NodeId::new) {
            let goes_round = |to: &NodeId| rounds.get(&to.0).is_some_and(|&end| (to.0..end).contains(&node.0));
            self.unset_onward(node).filter(|it| !goes_round(it)).for_each(|next| before[next.index()].push(node));
        }
        let mut pending = vec![self.graph.accesses[used].node];
        let mut leading = FxHashSet::from_iter([pending[0]]);
        while let Some(node) = pending.pop() {
            pending.extend(before[node.index()].iter().filter(|&&it| leading.insert(it)));
        }
        leading
    }
}
