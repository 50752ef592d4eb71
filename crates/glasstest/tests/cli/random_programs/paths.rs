//! The figures of the path criteria, straight from their definitions: on a graph of its own, from whole traces.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::generate::{FUEL, Number, Statement, Test};
use super::interpret::{Place, place};

/// A function with more simple paths than this is too slow to count in the plain way.
const MOST_SIMPLE_PATHS: usize = 6_000;

/// A part of a statement, test or number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Part {
    Start,
    /// A condition, a for-each, a switch or a `try`.
    Choice,
    /// The way out of a choice that has this number.
    Way(usize),
    Arm(bool),
    Write,
    Step,
    Handler,
}

pub type Mark = (Place, Part);
pub const ENTRY: Mark = (std::ptr::null(), Part::Start);
pub const EXIT: Mark = (std::ptr::null(), Part::Write);

/// What the calls of one function did.
#[derive(Default)]
pub struct Traces {
    /// Each from the entry. Where an exception cuts one short, another goes on from its `try`.
    pub runs: Vec<Vec<Mark>>,
    /// For each call that reached the exit, how often it took each way.
    pub counts: Vec<BTreeMap<Mark, i64>>,
    /// Whether a handler caught an exception that no `throw` made.
    pub has_handled: bool,
}

struct Node {
    mark: Mark,
    is_drawn: bool,
    next: Vec<usize>,
    /// The variables that it uses, and the statement or condition that those uses count for.
    uses: (BTreeSet<usize>, Place),
    defines: Vec<usize>,
}

/// Where `break`, `continue`, `return` and `throw` go.
type Jumps = [usize; 4];

/// Built from the exit backwards. A `finally` has a copy for each place that it leads to.
#[derive(Default)]
struct Graph(Vec<Node>);

impl Graph {
    fn add(&mut self, mark: Mark, is_drawn: bool, next: Vec<usize>) -> usize {
        self.0.push(Node { mark, is_drawn, next, uses: (BTreeSet::new(), mark.0), defines: Vec::new() });
        self.0.len() - 1
    }

    fn choice(&mut self, here: Place, targets: &[usize]) -> usize {
        let ways = targets.iter().enumerate().map(|(way, &to)| self.add((here, Part::Way(way)), false, vec![to]));
        let ways = ways.collect();
        self.add((here, Part::Choice), true, ways)
    }

    fn block(&mut self, block: &[Statement], next: usize, jumps: Jumps) -> usize {
        block.iter().rfold(next, |next, statement| self.statement(statement, next, jumps))
    }

    fn statement(&mut self, statement: &Statement, next: usize, jumps: Jumps) -> usize {
        let (here, [leave, again, exit, catch]) = (place(statement), jumps);
        let mut uses = BTreeSet::new();
        let (first, is_drawn) = match statement {
            Statement::Assign(variable, value) => {
                let write = self.add((here, Part::Write), false, vec![next]);
                self.0[write].defines.push(*variable);
                (self.number(value, write, here, &mut uses), true)
            }
            Statement::Return(value) => (self.number(value, exit, here, &mut uses), true),
            Statement::Break => (leave, true),
            Statement::Continue => (again, true),
            Statement::Throw => (catch, true),
            Statement::If(test, then, otherwise) => {
                let arms = [otherwise, then].map(|arm| self.block(arm, next, jumps));
                (self.test(test, arms), false)
            }
            Statement::While(test, body) | Statement::For(test, body) | Statement::DoWhile(test, body) => {
                let top = self.add((here, Part::Write), false, Vec::new());
                let mut round_end = top;
                if let Statement::For(..) = statement {
                    round_end = self.add((here, Part::Step), true, vec![top]);
                    (self.0[round_end].uses.0, self.0[round_end].defines) = ([FUEL].into(), vec![FUEL]);
                }
                let body = self.block(body, round_end, [next, round_end, exit, catch]);
                self.0[top].next = vec![self.test(test, [next, body])];
                if let Statement::DoWhile(..) = statement { (body, true) } else { (top, false) }
            }
            Statement::ForEach(variable, body) => {
                let top = self.add((here, Part::Write), false, Vec::new());
                let body = self.block(body, top, [next, top, exit, catch]);
                self.0[top].next = vec![self.choice(here, &[next, body])];
                uses.insert(*variable);
                (top, false)
            }
            Statement::Switch(variable, cases, has_default) => {
                let mut starts = vec![next];
                cases
                    .iter()
                    .rev()
                    .for_each(|it| starts.insert(0, self.block(it, starts[0], [next, again, exit, catch])));
                uses.insert(*variable);
                (self.choice(here, &starts[..starts.len() - usize::from(*has_default)]), false)
            }
            Statement::Try(body, handler, clean_up) => {
                let (next, jumps) =
                    (self.block(clean_up, next, jumps), jumps.map(|to| self.block(clean_up, to, jumps)));
                let handler = self.block(handler, next, jumps);
                let handler = self.add((here, Part::Handler), true, vec![handler]);
                let body = self.block(body, next, [jumps[0], jumps[1], jumps[2], handler]);
                (self.choice(here, &[body, handler]), false)
            }
        };
        let start = self.add((here, Part::Start), is_drawn, vec![first]);
        self.0[start].uses.0 = uses;
        start
    }

    fn test(&mut self, test: &Test, [when_false, when_true]: [usize; 2]) -> usize {
        match test {
            Test::Not(operand) => self.test(operand, [when_true, when_false]),
            Test::And(operands) | Test::Or(operands) => {
                let right = self.test(&operands[1], [when_false, when_true]);
                let ways = if let Test::And(_) = test { [when_false, right] } else { [right, when_true] };
                self.test(&operands[0], ways)
            }
            Test::Compare(left, _, right) => {
                let (choice, mut uses) = (self.choice(place(test), &[when_false, when_true]), BTreeSet::new());
                [left, right].into_iter().for_each(|it| _ = self.number(it, choice, place(test), &mut uses));
                self.0[choice].next.clone().into_iter().for_each(|way| self.0[way].uses.0 = uses.clone());
                choice
            }
        }
    }

    /// Adds to `uses` the variables that it is sure to read.
    fn number(&mut self, number: &Number, next: usize, statement: Place, uses: &mut BTreeSet<usize>) -> usize {
        match number {
            Number::Literal(_) => next,
            Number::Variable(variable) | Number::Checked(variable) => {
                uses.insert(*variable);
                next
            }
            Number::Sum(terms) => terms.iter().rfold(next, |next, term| self.number(term, next, statement, uses)),
            Number::Choice(choice) => {
                let arms = [(false, &choice.2), (true, &choice.1)].map(|(result, arm)| {
                    let mut uses = BTreeSet::new();
                    let first = self.number(arm, next, statement, &mut uses);
                    let start = self.add((place(number), Part::Arm(result)), !uses.is_empty(), vec![first]);
                    self.0[start].uses = (uses, statement);
                    start
                });
                self.test(&choice.0, arms)
            }
        }
    }

    /// The nodes that a trace passes. Those that it doesn't name have one way on.
    fn follow(&self, entry: usize, trace: &[Mark]) -> Vec<usize> {
        let mut nodes = vec![entry];
        for mark in &trace[1..] {
            while self.0[nodes[nodes.len() - 1]].mark != *mark {
                let next = &self.0[nodes[nodes.len() - 1]].next;
                nodes.push(*next.iter().find(|&&it| next.len() == 1 || self.0[it].mark == *mark).unwrap());
            }
        }
        nodes
    }

    /// For each block's first node, the nodes from there up to and including the first of each next block.
    fn blocks(&self, entry: usize) -> BTreeMap<usize, Vec<Vec<usize>>> {
        let up_to = |from: usize, is_end: &dyn Fn(usize) -> bool| {
            let (mut ways, mut open) = (Vec::new(), vec![vec![from]]);
            while let Some(way) = open.pop() {
                for &next in &self.0[way[way.len() - 1]].next {
                    if is_end(next) { &mut ways } else { &mut open }.push([&way[..], &[next]].concat());
                }
            }
            ways
        };
        let (mut arrivals, mut pending) = (BTreeMap::from([(entry, 2)]), vec![entry]);
        while let Some(node) = pending.pop() {
            let ways = up_to(node, &|it| self.0[it].is_drawn);
            for to in ways.iter().map(|way| way[way.len() - 1]) {
                pending.extend((!arrivals.contains_key(&to)).then_some(to));
                *arrivals.entry(to).or_default() += ways.len();
            }
        }
        arrivals.retain(|&node, count| *count > 1 || self.0[node].mark == EXIT);
        arrivals.keys().map(|&first| (first, up_to(first, &|it| arrivals.contains_key(&it)))).collect()
    }

    /// Every simple path over blocks that no other holds.
    fn prime_paths(&self, entry: usize) -> Option<Vec<Vec<usize>>> {
        let blocks = self.blocks(entry);
        let mut simple: Vec<Vec<usize>> = blocks.keys().map(|&it| vec![it]).collect();
        let mut inside_others = BTreeSet::new();
        for index in 0.. {
            let Some(path) = simple.get(index).cloned() else { break };
            let is_cycle = path.len() > 1 && path[0] == path[path.len() - 1];
            for edge in
                blocks[&path[path.len() - 1]].iter().filter(|it| !is_cycle && !path[1..].contains(&it[it.len() - 1]))
            {
                let longer = [&path[..], &edge[1..]].concat();
                let second = (1..).find(|&it| blocks.contains_key(&longer[it])).unwrap();
                inside_others.extend([path.clone(), longer[second..].to_vec()]);
                simple.push(longer);
            }
            (simple.len() <= MOST_SIMPLE_PATHS).then_some(())?;
        }
        simple.retain(|it| !inside_others.contains(it));
        Some(simple)
    }

    fn du_paths(&self, entry: usize) -> Option<Vec<Vec<usize>>> {
        let (mut reached, mut pending) = (BTreeSet::from([entry]), vec![entry]);
        while let Some(node) = pending.pop() {
            pending.extend(self.0[node].next.iter().filter(|&&it| reached.insert(it)));
        }
        let (mut paths, mut steps) = (Vec::new(), 0);
        for (start, variable) in
            reached.iter().flat_map(|&it| self.0[it].defines.iter().map(move |variable| (it, variable)))
        {
            let mut open = vec![(vec![start], None)];
            while let Some((path, latest)) = open.pop() {
                for &next in self.0[path[path.len() - 1]].next.iter().filter(|it| !path[1..].contains(it)) {
                    let (node, longer) = (&self.0[next], [&path[..], &[next]].concat());
                    let latest = latest.filter(|_| !matches!(node.mark.1, Part::Start | Part::Step));
                    let site = node.uses.0.contains(variable).then_some(node.uses.1);
                    paths.extend((site.is_some() && site != latest).then(|| longer.clone()));
                    open.extend((!node.defines.contains(variable)).then_some((longer, site.or(latest))));
                }
                steps += 1;
                (steps <= 10 * MOST_SIMPLE_PATHS && paths.len() <= MOST_SIMPLE_PATHS / 2).then_some(())?;
            }
        }
        Some(paths)
    }
}

/// `[covered, total]` for those of the path criteria that there is time to count.
pub fn figures(function: &[Statement], traces: &Traces) -> Vec<(&'static str, [usize; 2])> {
    let mut graph = Graph::default();
    let exit = graph.add(EXIT, true, Vec::new());
    let first = graph.block(function, exit, [exit; 4]);
    let entry = graph.add(ENTRY, true, vec![first]);
    graph.0[entry].defines = (0..=FUEL).collect();

    let runs: Vec<_> = traces.runs.iter().map(|it| graph.follow(entry, it)).collect();
    let mut starts: HashMap<usize, Vec<&[usize]>> = HashMap::new();
    runs.iter().for_each(|run| (0..run.len()).for_each(|at| starts.entry(run[at]).or_default().push(&run[at..])));
    let is_run = |path: &&Vec<usize>| starts.get(&path[0]).is_some_and(|it| it.iter().any(|run| run.starts_with(path)));
    let tally = |paths: Vec<Vec<usize>>| [paths.iter().filter(is_run).count(), paths.len()];

    let choices: BTreeMap<Mark, usize> = graph.0.iter().map(|it| (it.mark, it.next.len().max(1) - 1)).collect();
    let mut figures = vec![("basis-path", [rank(&traces.counts), 1 + choices.values().sum::<usize>()])];
    figures.extend(graph.prime_paths(entry).map(|it| ("path", tally(it))));
    figures.extend(graph.du_paths(entry).map(|it| ("du-path", tally(it))));
    // The definitions don't say what becomes of the counts and the values in a `try` that a call leaves by no edge.
    figures.retain(|it| it.0 == "path" || !traces.has_handled);
    figures
}

/// By Gaussian elimination, in whole numbers.
fn rank(counts: &[BTreeMap<Mark, i64>]) -> usize {
    let columns: BTreeSet<&Mark> = counts.iter().flat_map(BTreeMap::keys).collect();
    let vector =
        |call: &BTreeMap<Mark, i64>| columns.iter().map(|it| call.get(it).map_or(0, |&it| it.into())).collect();
    crate::support::rank(counts.iter().map(vector).collect())
}
