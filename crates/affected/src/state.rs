//! The tests that changed functions reach: by running in them, or through what they left behind in another test.
//!
//! Coverage credits the filling of a cache, a static initialiser or a shared fixture only to the test that came first. So
//! the code that ran in the same tests as a changed function is searched for *keepers* that may have called it:
//!
//! - A loader, or something that a library memoises, leaves no trace in the tests that use its result. They are all
//!   affected, or all those of its file if that is a test file.
//! - A write to a variable that outlives a test reaches the functions that name the variable. They count as changed too.

use std::collections::{BTreeMap, BTreeSet};

use glasstest_criteria::Hits;
use glasstest_model::{Language, MODULE_FUNCTION, Source, Span, is_in_word, words_of};
use glasstest_project::Project;
use memchr::memmem;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Doubt;
use crate::calls::{Graph, Node};
use crate::measured::{Functions, Measured};
use crate::routines::{self, Certainty, Holder, Routine, Write};
use crate::suite::Suite;

/// In any language, code that has one of these in a name keeps results.
const KEEPING_SIGNS: [&str; 3] = ["cache", "memoi", "lazy"];
const COMMENT_STARTS: [&str; 5] = ["//", "/*", "* ", "# ", "\"\"\""];
/// Of the code that goes with a sign.
const LONGEST_PASSAGE: usize = 1 << 16;

#[derive(Default)]
pub struct Reached {
    /// The tests that run the changed functions, by position in the suite.
    pub directly: BTreeSet<usize>,
    /// Those that may use what the functions left behind, whether or not they also run them.
    pub through_state: BTreeSet<usize>,
}

/// `rewritten` is the new code of the changed functions.
pub fn tests_reached(
    project: &Project,
    measured: &Measured,
    suite: &Suite,
    changed: Functions,
    rewritten: Vec<Routine>,
) -> Result<Reached, Doubt> {
    let tests_running = |functions: &Functions| {
        if let Some(&early) =
            functions.iter().find(|&&it| measured.functions[it].ran_in(&measured.results.outside_tests))
        {
            return Err(Doubt(format!("the change reaches {}, which runs outside any test", measured.describe(early))));
        }
        let flags = measured.flags_of(functions.iter().copied());
        Ok(suite.tests_where(|it| !it.stored.flags.is_disjoint(&flags)).collect::<BTreeSet<_>>())
    };
    let directly = tests_running(&changed)?;
    let mut search = Search { project, measured, suite, files: BTreeMap::new(), tests: BTreeSet::new() };
    let (mut carriers, mut running, mut followed) = (changed, directly.clone(), FxHashSet::default());
    while !running.is_empty() && search.tests.len() < suite.tests.len() && suite.shares_memory() {
        let count = carriers.len();
        for variable in search.follow_keepers(&running, &carriers, &rewritten)? {
            if followed.insert(variable.clone()) {
                let readers = search.readers(&variable)?;
                let reading =
                    tests_running(&readers).map_err(|it| Doubt(format!("through `{}`, {}", variable.0, it.0)))?;
                search.tests.extend(&reading);
                running.extend(reading);
                carriers.extend(readers);
            }
        }
        if carriers.len() == count {
            break;
        }
    }
    Ok(Reached { directly, through_state: search.tests })
}

struct Search<'s, 'u> {
    project: &'s Project,
    measured: &'s Measured<'s>,
    suite: &'s Suite<'u>,
    /// Those that have been lowered, by path.
    files: BTreeMap<&'s str, Vec<Routine>>,
    tests: BTreeSet<usize>,
}

/// A variable's name; and if it can be seen only in one file, which file and what part of it.
type Variable = (String, Option<(usize, Span)>);

impl<'s> Search<'s, '_> {
    /// Adds the tests that keepers tie to the `running` ones, and gives the variables that keepers write.
    fn follow_keepers(
        &mut self,
        running: &BTreeSet<usize>,
        carriers: &Functions,
        rewritten: &[Routine],
    ) -> Result<Vec<Variable>, Doubt> {
        let (measured, suite) = (self.measured, self.suite);
        let raised = running.iter().fold(Hits::new(), |all, &it| all | &suite.tests[it].stored.flags);
        let ran: Functions =
            (0..measured.functions.len()).filter(|&it| measured.functions[it].ran_in(&raised)).collect();
        let sources: BTreeSet<usize> = ran.iter().map(|&it| measured.functions[it].file).collect();
        // A test file can tie only its own tests and its users'.
        let can_tie_more = |path: &&str| {
            let is_open = |it: &&str| !suite.is_test_file(it) || suite.tests_in(it).any(|it| !self.tests.contains(&it));
            suite.with_users(path).iter().any(is_open)
        };
        let support: BTreeSet<&str> = suite.support_of(running).into_iter().filter(can_tie_more).collect();
        self.lower(sources.iter().map(|&it| measured.source(it).path.as_str()).chain(support.iter().copied()))?;

        let mut nodes = Vec::new();
        for &file in &sources {
            let path = measured.source(file).path.as_str();
            let by_head: FxHashMap<_, _> = measured.functions_in(file).map(|it| (key_of(measured, it), it)).collect();
            for routine in &self.files[path] {
                let function = by_head.get(&(routine.head.start, routine.name.as_str())).copied();
                nodes.extend(function.is_none_or(|it| ran.contains(&it)).then_some(Node { path, routine, function }));
            }
        }
        for &path in &support {
            let routines = self.files[path].iter().filter(|it| it.name != MODULE_FUNCTION);
            nodes.extend(routines.map(|routine| Node { path, routine, function: None }));
        }
        let graph = Graph::of(&nodes, measured);
        let (named_callers, callers) = graph.callers_of(|it| it.function.is_some_and(|it| carriers.contains(&it)));
        let given = graph.callees_of(callers.iter().copied().filter(|&it| nodes[it].function.is_some()));

        let mut keepers = self.memoised(&nodes, &callers, &support);
        let mut variables = Vec::new();
        for (index, node) in nodes.iter().enumerate() {
            let (routine, is_caller) = (node.routine, callers.contains(&index));
            let is_carrier = node.function.is_some_and(|it| carriers.contains(&it));
            let counts = |write: &&Write| {
                (is_caller || routine.has_parameters && given.contains(&index) && write.certainty == Certainty::Sure)
                    && graph.changes(write)
                    && (is_carrier
                        || node.function.is_none_or(|it| measured.functions[it].may_have_reached(write.place, &raised)))
                    && self.outlives_a_test(node, write)
            };
            if routine.is_loader {
                // If it also ran outside tests it called no changed code, and this is another process that a test started.
                let is_lazy = |it: usize| !measured.functions[it].ran_in(&measured.results.outside_tests);
                keepers.extend(
                    (named_callers.contains(&index) && node.function.map_or(support.contains(node.path), is_lazy))
                        .then_some(node.path),
                );
            } else if support.contains(node.path) {
                keepers.extend(
                    routine
                        .writes
                        .iter()
                        .any(|it| is_caller && !matches!(it.certainty, Certainty::Receiver(_)) && counts(&it))
                        .then_some(node.path),
                );
            } else {
                variables.extend(routine.writes.iter().filter(counts).map(|it| self.variable(node.path, it)));
            }
        }
        // What the old code wrote as well is settled above.
        let is_old = |new: &Write| {
            let carriers = nodes.iter().filter(|it| it.function.is_some_and(|it| carriers.contains(&it)));
            carriers.flat_map(|it| &it.routine.writes).any(|it| it.name == new.name)
        };
        let new_writes = rewritten.iter().filter(|it| !it.is_constructor).flat_map(|it| &it.writes);
        let new_writes =
            new_writes.filter(|it| !matches!(it.holder, Holder::Closure(_)) && graph.changes(it) && !is_old(it));
        variables.extend(new_writes.map(|it| (it.name.clone(), None)));

        let ordered = support.iter().copied().filter(|path| suite.is_test_file(path) && self.has_order(path));
        let tied: BTreeSet<String> = keepers.into_iter().chain(ordered).map(String::from).collect();
        for path in tied {
            self.tie(&path)
                .map_err(|path| Doubt(format!("{path} may keep a result of the changed code for later tests")))?;
        }
        Ok(variables)
    }

    fn text(&self, path: &str) -> &'s str {
        let measured = self.measured.find(path).map(|it| self.measured.source(it).text.as_str());
        self.suite.text(path).or(measured).unwrap_or_default()
    }

    fn lower(&mut self, paths: impl Iterator<Item = &'s str>) -> Result<(), Doubt> {
        let paths: Vec<&str> = paths.filter(|it| !self.files.contains_key(it)).collect();
        let lower = |path: &'s str| {
            let (source, language) = (Source { path: path.into(), text: self.text(path).into() }, self.language(path));
            let module = language
                .lower(&source)
                .map_err(|it| Doubt(format!("{path}:{} can't be read: {}", it.line, it.reason)))?;
            Ok((path, routines::of(&source, &module, language)))
        };
        for file in paths.into_par_iter().with_max_len(1).map(lower).collect::<Vec<_>>() {
            self.files.extend([file?]);
        }
        Ok(())
    }

    fn language(&self, path: &str) -> &'static dyn Language {
        self.project.languages[self.project.language_of(path).unwrap_or_default()]
    }

    /// The files that hand one of the `callers` to something that keeps results.
    fn memoised<'n>(&self, nodes: &[Node], callers: &FxHashSet<usize>, support: &BTreeSet<&'n str>) -> Vec<&'n str>
    where
        's: 'n,
    {
        let callers: Vec<&Node> = callers.iter().map(|&it| &nodes[it]).collect();
        let names: FxHashSet<&str> = callers
            .iter()
            .flat_map(|it| [Some(&it.routine.name), it.routine.class.as_ref().filter(|_| it.routine.is_constructor)])
            .flatten()
            .map(String::as_str)
            .collect();
        let keeps = |path: &&str| {
            let text = self.text(path);
            let own: Vec<&Routine> =
                callers.iter().filter(|it| it.path == *path && !it.routine.is_loader).map(|it| it.routine).collect();
            passages(text, self.language(path).selecting().signs().keeping).into_iter().any(|passage| {
                own.iter().any(|it| it.span.start < passage.end && passage.start < it.head.end)
                    || words_of(passage.text(text)).any(|it| names.contains(it))
            })
        };
        let sources = self.measured.results.files.iter().map(|it| it.checklist.source.path.as_str());
        sources.chain(support.iter().copied()).collect::<Vec<_>>().into_par_iter().filter(keeps).collect()
    }

    fn has_order(&self, path: &str) -> bool {
        let text = self.text(path).to_ascii_lowercase();
        self.language(path).selecting().signs().ordering.iter().any(|it| text.contains(it))
    }

    /// An object or a closure outlives a test if one is made outside tests, or some test uses one and makes none.
    fn outlives_a_test(&self, node: &Node, write: &Write) -> bool {
        let measured = self.measured;
        let (Some(function), Some(file)) = (node.function, measured.find(node.path)) else {
            // With no flags to go by, closures last where a runner's callback makes them.
            return match write.holder {
                Holder::Closure(head) => {
                    self.files[node.path].iter().any(|it| it.head == head && it.name.starts_with('<'))
                }
                holder => holder != Holder::Instance,
            };
        };
        let is_maker = |it: &&Routine| match write.holder {
            Holder::Closure(head) => it.head == head,
            _ => it.is_constructor && it.class == node.routine.class,
        };
        let makers = self.files[node.path].iter().filter(is_maker);
        let makers = measured.flags_of(makers.flat_map(|it| measured.functions_named_at(file, it.head, &it.name)));
        let uses_anothers = |flags: &Hits| measured.functions[function].ran_in(flags) && flags.is_disjoint(&makers);
        match write.holder {
            Holder::Program => true,
            Holder::Instance if node.routine.is_constructor => false,
            holder => {
                // A closure that ran whenever it was made is a callback.
                let outside = &measured.results.outside_tests;
                let is_callback = holder != Holder::Instance && measured.functions[function].ran_in(outside);
                !makers.is_disjoint(outside) && !is_callback
                    || self.suite.tests.iter().any(|it| uses_anothers(&it.stored.flags))
            }
        }
    }

    fn variable(&self, path: &str, write: &Write) -> Variable {
        let scope = match write.holder {
            Holder::Closure(head) => self.files[path].iter().find(|it| it.head == head).map(|it| it.span),
            _ => write.is_private.then(|| Span::new(0, u32::MAX)),
        };
        (write.name.clone(), self.measured.find(path).zip(scope))
    }

    /// The functions that name a variable. Tests that name it themselves are added.
    fn readers(&mut self, (name, scope): &Variable) -> Result<Functions, Doubt> {
        let (measured, mut readers) = (self.measured, Functions::new());
        for file in (0..measured.results.files.len()).filter(|&it| scope.is_none_or(|scope| scope.0 == it)) {
            for place in places_of(name, &measured.source(file).text)
                .filter(|&it| scope.is_none_or(|scope| scope.1.contains(it)))
            {
                let innermost =
                    measured.functions_in(file).rfind(|&it| measured.functions[it].checks.span.contains(place));
                // Where it is declared and first set, it isn't read for a test.
                let calls = &self.language(&measured.source(file).path).conventions().calls;
                readers.extend(innermost.filter(|&it| {
                    let checks = measured.functions[it].checks;
                    let is_maker = calls.constructors.has(&checks.name) || scope.is_some_and(|it| it.1 == checks.span);
                    !(checks.name == MODULE_FUNCTION
                        || calls.loaders.has(&checks.name)
                        || is_maker && measured.functions[it].ran_in(&measured.results.outside_tests))
                }));
            }
        }
        for &path in self.suite.all_support().iter().filter(|_| scope.is_none()) {
            if places_of(name, self.text(path)).next().is_some() {
                self.tie(path).map_err(|path| Doubt(format!("the change reaches `{name}`, which {path} may read")))?;
            }
        }
        Ok(readers)
    }

    /// Adds the tests that may use a file. Fails with a file that any test may use.
    fn tie(&mut self, path: &str) -> Result<(), String> {
        let suite = self.suite;
        let users = if suite.is_common(path) { [path].into() } else { suite.with_users(path) };
        self.tests.extend(users.iter().flat_map(|it| suite.tests_in(it)));
        users.iter().find(|it| suite.is_common(it)).map_or(Ok(()), |it| Err(it.to_string()))
    }
}

fn key_of<'m>(measured: &Measured<'m>, function: usize) -> (u32, &'m str) {
    let checks = measured.functions[function].checks;
    (checks.head.start, &checks.name)
}

/// Where a name stands as a whole word, other than to be assigned.
fn places_of<'t>(name: &'t str, text: &'t str) -> impl Iterator<Item = u32> + 't {
    let is_whole = move |&at: &usize| {
        let after = &text[at + name.len()..];
        !text[..at].ends_with(is_in_word) && !after.starts_with(is_in_word) && !after.starts_with(" = ")
    };
    memmem::find_iter(text.as_bytes(), name).filter(|_| !name.is_empty()).filter(is_whole).map(|it| it as u32)
}

/// The lines of code that have a sign of keeping, each with the lines that continue it.
fn passages(text: &str, own_signs: &[&str]) -> Vec<Span> {
    let lower = text.to_ascii_lowercase();
    let signs = KEEPING_SIGNS.iter().chain(own_signs).flat_map(|sign| memmem::find_iter(lower.as_bytes(), sign));
    let (mut passages, mut end) = (Vec::new(), 0);
    for sign in signs.collect::<BTreeSet<usize>>() {
        let start = text[..sign].rfind('\n').map_or(0, |it| it + 1);
        if sign < end || COMMENT_STARTS.iter().any(|it| text[start..].trim_start().starts_with(it)) {
            continue;
        }
        let mut depth = 0;
        end = start;
        for line in text[start..].split_inclusive('\n') {
            end += line.len();
            depth += line.matches(['(', '[', '{']).count() as i64 - line.matches([')', ']', '}']).count() as i64;
            let goes_on =
                depth > 0 || line.trim_end().ends_with(['=', '>']) || text[end..].trim_start().starts_with('.');
            if !goes_on || end - start > LONGEST_PASSAGE {
                break;
            }
        }
        passages.push(Span::new(start as u32, end as u32));
    }
    passages
}
