//! Prime paths, du-paths and the units of a basis.

use glasstest_flow::paths::{self, Column, Found, Limit, MOST_PATHS, Network, OptionalCode, Path, PerPair, StopId};
use glasstest_model::graph::{self, Next, NodeId};
use glasstest_model::{Graph, Kind, Point};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Survey;
use crate::checklist::{Basis, DuPath, Fact, FunctionChecks, Route, Unit};
use crate::criterion::Need;
use crate::event::Event;
use crate::probes::{Counting, Machine, Obstacle, Seen, Sight};

const LIMIT: Limit = Limit { paths: MOST_PATHS, counts_on: false };
/// Up to this many paths from the entry to the exit, and with no loop, a call's vector is told from its path.
const MOST_WALKS: usize = 256;
/// Runtimes keep the square of this many numbers.
const MOST_COUNTERS: usize = 1024;
/// Up to this many stretches share a machine, which runs faster than one for each criterion and is larger.
const MOST_SHARED: usize = 400;

/// Stretches for one machine, each with its fact.
type Watched = Vec<(Path, Fact)>;

/// Surveys the paths of one function.
struct Paths<'p, 's> {
    survey: &'p mut Survey<'s>,
    sight: &'p Sight<'p>,
    network: &'p Network<'p>,
    /// The outcomes that lead to excluded code.
    barred: FxHashSet<NodeId>,
    /// Each stretch that has been asked about.
    facts: FxHashMap<Path, Fact>,
    /// Those that have no machine yet.
    watched: Watched,
}

impl Survey<'_> {
    pub(super) fn paths(&mut self, checks: &mut FunctionChecks) {
        let wanted = [(Need::PrimePaths, "path"), (Need::Basis, "basis-path"), (Need::DuPaths, "du-path")];
        let wanted: Vec<_> = wanted.into_iter().filter(|it| self.file.criteria.need(it.0)).collect();
        if wanted.is_empty() {
            return;
        }
        let is_computed = |kind: &Kind| matches!(kind, Kind::Label { address_taken: true, .. });
        let network = match self.function.exprs().any(|it| is_computed(&it.1.kind)) {
            true => Err("it has a computed `goto`"),
            false => Network::of(self.function, self.graph, OptionalCode::PassedOver).ok_or("it is too large"),
        };
        let network = match network {
            Ok(network) => network,
            Err(reason) => return wanted.iter().for_each(|it| self.skip_paths(it.1, reason)),
        };
        let (sight, barred) = (Sight::of(&network), self.barred_outcomes());
        let (facts, watched) = Default::default();
        let mut paths = Paths { survey: self, sight: &sight, network: &network, barred, facts, watched };
        let mut shared = None;
        for (need, name) in wanted {
            if let Err(reason) = paths.add(need, checks, &mut shared) {
                paths.survey.skip_paths(name, &reason);
            }
        }
    }

    fn skip_paths(&mut self, criterion: &str, reason: &str) {
        self.skip(self.function.head, format!("`{criterion}` is not measured in `{}`: {reason}", self.function.name));
    }

    /// With the verdicts that settle them. A decision that is excluded whole still leaves a way through.
    fn barred_outcomes(&self) -> FxHashSet<NodeId> {
        let is_excluded = |it: &graph::Outcome| self.is_excluded(it, self.first_statement_only_after(it));
        let mut barred: FxHashSet<_> =
            self.graph.handlers.iter().filter(|it| is_excluded(&it.0)).map(|it| it.0.node).collect();
        for decision in &self.graph.decisions {
            let mut excluded: Vec<usize> = (0..decision.outcomes.len()).collect();
            excluded.retain(|&it| {
                self.file.exclusions.covers_outcome(decision.span, it) || is_excluded(&decision.outcomes[it])
            });
            excluded.truncate(decision.outcomes.len().saturating_sub(1));
            barred.extend(excluded.iter().map(|&it| decision.outcomes[it].node));
            let verdicts = decision.conditions.iter().flat_map(|it| it.next.into_iter().zip(it.verdicts));
            barred.extend(
                verdicts
                    .filter(|it| matches!(it.0, Next::Result(result) if excluded.contains(&result.into())))
                    .map(|it| it.1),
            );
        }
        barred
    }
}

impl Paths<'_, '_> {
    /// Fills in one criterion's part of the checks. `shared` has the stretches of the latest machine, if it has few.
    fn add(&mut self, need: Need, checks: &mut FunctionChecks, shared: &mut Option<Watched>) -> Result<(), String> {
        let (mut prime_paths, mut du_paths, mut basis) = Default::default();
        let listed = match need {
            Need::PrimePaths => self.prime_paths().map(|it| prime_paths = it),
            Need::DuPaths => self.du_paths().map(|it| du_paths = it),
            _ => self.basis().map(|it| basis = it),
        };
        let watched = std::mem::take(&mut self.watched);
        if let Err(reason) = listed.and_then(|()| self.watch(&watched, shared)) {
            watched.iter().for_each(|it| _ = self.facts.remove(&it.0));
            return Err(reason);
        }
        match need {
            Need::PrimePaths => checks.prime_paths = prime_paths,
            Need::DuPaths => checks.du_paths = du_paths,
            _ => checks.basis = basis,
        }
        Ok(())
    }

    fn watch(&mut self, watched: &Watched, shared: &mut Option<Watched>) -> Result<(), String> {
        if watched.is_empty() {
            return Ok(());
        }
        let earlier = shared.as_deref().filter(|it| it.len() + watched.len() <= MOST_SHARED);
        let all = [earlier.unwrap_or_default(), watched].concat();
        let stretches: Vec<&[StopId]> = all.iter().map(|it| it.0.as_slice()).collect();
        let machine = Machine::build(self.sight, &stretches, &[]).map_err(|it| self.explain(it))?;
        let machines = &mut self.survey.questions.paths.machines;
        machines.truncate(machines.len() - usize::from(earlier.is_some()));
        machines.push((machine, all.iter().map(|it| it.1).collect()));
        *shared = Some(all);
        Ok(())
    }

    fn explain(&self, obstacle: Obstacle) -> String {
        match (obstacle, &self.survey.function.without_registers) {
            (Obstacle::TooLarge, _) => "its paths are too many and too long".to_string(),
            (_, Some(reason)) => reason.clone(),
            (Obstacle::Unseen(stop), None) => {
                let node = self.network.view.nodes.get(self.network.shown(&[stop]).first().copied().unwrap_or(0));
                let line = self.survey.file.lines.line(node.map_or(0, |it| it.steps[0].span.start));
                format!("no probe can tell which way it goes near line {line}")
            }
        }
    }

    fn is_allowed(&self, path: &[StopId]) -> bool {
        self.barred.is_empty() || !path.iter().any(|&it| self.barred.contains(&self.network[it].node))
    }

    fn toured(&mut self, path: &[StopId]) -> Result<Fact, String> {
        let questions = &mut self.survey.questions;
        match self.sight.how_to_see(path) {
            Ok(Seen::At(node)) => Ok(questions.reached(node)),
            Ok(Seen::Along(stretch)) => Ok(self.facts.get(stretch).copied().unwrap_or_else(|| {
                let fact = questions.any_of([Event::Toured(questions.facts.len() as u32)]);
                self.facts.insert(stretch.to_vec(), fact);
                self.watched.push((stretch.to_vec(), fact));
                fact
            })),
            Err(obstacle) => Err(self.explain(obstacle)),
        }
    }

    fn route(&mut self, path: &[StopId]) -> Result<Route, String> {
        let (ends, turns) = crate::paths::signature(self.network, path);
        Ok(Route { ends, turns, toured: self.toured(path)? })
    }

    fn prime_paths(&mut self) -> Result<Vec<Route>, String> {
        let mut paths = within_limit(self.network.prime_paths(LIMIT), "prime paths")?;
        paths.retain(|it| self.is_allowed(it));
        paths.iter().map(|it| self.route(it)).collect()
    }

    fn du_paths(&mut self) -> Result<Vec<DuPath>, String> {
        let Some((reaching, variables)) = self.survey.observable_variables() else { return Ok(Vec::new()) };
        let followed = |_| (reaching.as_slice(), variables.iter().map(|it| it.0).collect());
        let mut paths = within_limit(self.network.du_paths(followed, PerPair::All, LIMIT), "du-paths")?;
        let (function, accesses) = (self.survey.function, &self.survey.graph.accesses);
        let counts = |access: usize| self.survey.counts(accesses[access].span);
        paths.retain(|it| counts(it.definition) && counts(it.used) && self.is_allowed(&it.path));
        let mut pairs = FxHashMap::default();
        let checks = |it: &paths::DuPath| {
            let (defined, used) = (&accesses[it.definition], accesses[it.used].span);
            let is_caught = it.path.windows(2).any(|step| self.sight.is_guarding(step[0], step[1]));
            let accessed = variables.iter().find(|it| is_caught && it.0 == defined.variable);
            let paired = accessed.and_then(|(variable, accesses)| {
                let definitions = pairs.entry(*variable).or_insert_with(|| self.survey.pairs(accesses, &reaching));
                let uses = definitions.iter().filter(|it| it.span == defined.span).flat_map(|it| &it.uses);
                let earlier = uses.filter(|own| own.span <= used && own.verdict.map(|it| it.1) == it.verdict);
                earlier.max_by_key(|it| it.span).map(|it| it.paired)
            });
            let variable = function[defined.variable].name.to_string();
            Ok(DuPath { variable, defined: defined.span, used, route: self.route(&it.path)?, paired })
        };
        paths.iter().map(checks).collect()
    }

    fn basis(&mut self) -> Result<Basis, String> {
        let (network, graph) = (self.network, self.survey.graph);
        let mut columns = network.columns(|node| !self.barred.contains(&node)).remove(0);
        columns.retain(|it| !self.survey.file.exclusions.covers_decision(it.span));
        let stops = network.stops_by_node(0);
        let stateless: FxHashSet<Point> = graph.stateless_points().into_iter().collect();
        let can_count = |it: &Column| it.point.is_some_and(|point| !stateless.contains(&point));

        let walks = self.walks();
        let is_apart = |it: &Column| stops[it.node.index()].is_empty() || walks.is_none() && !can_count(it);
        let edges: FxHashMap<_, _> = network.view.edges.iter().map(|it| it.witness).zip(0..).collect();
        let (node, span) = (Graph::ENTRY, self.survey.function.head);
        let entry = Unit { node, span, edge: None, is_apart: false, shown_by: Default::default() };
        let mut basis = Basis { units: vec![entry], ..Basis::default() };
        for column in &columns {
            let (node, span, edge) = (column.counted_at, column.span, edges.get(&Some(column.node)).copied());
            let mut unit = Unit { node, span, edge, is_apart: is_apart(column), shown_by: Default::default() };
            if unit.is_apart {
                let ways = [column.node, column.instead_of];
                if ways.iter().any(|&it| graph[it].point.is_none()) && !can_count(column) {
                    return Err(self.explain(Obstacle::Unseen(Network::ENTRY)));
                }
                unit.shown_by = ways.map(|node| self.survey.questions.reached(node)).into();
            }
            basis.units.push(unit);
        }
        columns.retain(|it| !is_apart(it));
        match walks {
            Some(walks) => {
                let vector = network.counter(columns.iter().map(|it| (0, it.counted_at)).collect());
                basis.walks =
                    walks.iter().map(|it| Ok((self.toured(it)?, vector(it)))).collect::<Result<_, String>>()?;
            }
            None => {
                let counting =
                    self.counting(columns.iter().filter_map(|it| it.point).collect()).map_err(|it| self.explain(it))?;
                let counted = basis.units.iter_mut().filter(|it| !it.is_apart);
                counted.zip(&counting.facts).for_each(|(unit, &fact)| unit.shown_by.push(fact));
                self.survey.questions.paths.counting = Some(counting);
            }
        }
        Ok(basis)
    }

    /// A call that gets to a handler has the counts of two paths.
    fn walks(&self) -> Option<Vec<Path>> {
        let graph = self.survey.graph;
        let is_stateless = graph.decisions.iter().any(|it| it.without_registers.is_some());
        if !graph.handlers.is_empty()
            || is_stateless && self.survey.function.without_registers.is_none()
            || self.network.has_loop()
        {
            return None;
        }
        let found = self.network.prime_paths(Limit { paths: MOST_WALKS, ..LIMIT });
        found.is_complete().then_some(found.paths)
    }

    fn counting(&mut self, outcomes: Vec<Point>) -> Result<Counting, Obstacle> {
        let sight = self.sight;
        if outcomes.len() >= MOST_COUNTERS {
            return Err(Obstacle::TooLarge);
        }
        let stops = sight.finishes()?;
        let needs_machine = stops.iter().any(|&it| sight.is_in_finally(it));
        let machine = needs_machine.then(|| Machine::build(sight, &[], &stops)).transpose()?;
        let mut finishes: Vec<Point> = stops.into_iter().filter_map(|it| sight.point(it)).collect();
        finishes.sort_unstable();
        finishes.dedup();
        let facts =
            (0..=outcomes.len() as u32).map(|it| self.survey.questions.any_of([Event::Independent(it)])).collect();
        Ok(Counting { outcomes, finishes, machine, facts })
    }
}

fn within_limit<P>(found: Found<P>, what: &str) -> Result<Vec<P>, String> {
    match found.total.count() {
        _ if found.is_complete() => Ok(found.paths),
        count if count > MOST_PATHS as u128 => {
            Err(format!("it has {} {what}, and the limit is {MOST_PATHS}", found.total))
        }
        _ => Err(format!("its {what} take too long to list")),
    }
}
