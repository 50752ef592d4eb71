//! The command, parted into a build that runs once and the tests that each mutant faces.

use std::ffi::OsString;

use glasstest_model::Compiled;

/// Steps that may stand among those of any build.
const CHORES: [&str; 5] = ["cd", "cp", "mkdir", "rm", "touch"];
const SHELLS: [&str; 3] = ["sh", "bash", "dash"];

#[derive(Clone)]
pub struct Steps {
    /// A shell line, with its shell.
    pub build: Option<[OsString; 3]>,
    pub tests: Vec<OsString>,
}

impl Steps {
    pub fn new(build: Option<&str>, command: &[OsString]) -> Self {
        Self { build: build.map(|line| ["sh", "-c", line].map(Into::into)), tests: command.to_vec() }
    }

    /// Parts `sh -c 'cc a.c && ./a.out'` after the steps that only build. None if there are none, or the line is not so simple.
    pub fn guess(command: &[OsString], languages: &[&Compiled]) -> Option<Self> {
        let [shell, option, line] = command else { return None };
        let is_shell = SHELLS.contains(&shell.to_str()?.rsplit('/').next()?) && option == "-c";
        let steps: Vec<&str> = line.to_str().filter(|_| is_shell)?.split("&&").collect();
        // None for a step that is no part of a build, or else whether it is more than a chore.
        let builds = |step: &str| {
            let words = shlex::split(step).filter(|_| !step.trim().contains([';', '|', '`', '\n', '#']))?;
            let words: Vec<&str> = words.iter().map(String::as_str).skip_while(|it| is_assignment(it)).collect();
            let is_compiling = !words.is_empty() && languages.iter().any(|it| (it.is_build_step)(&words));
            let is_whole = step.matches('(').count() == step.matches(')').count() && !words.contains(&"&");
            (is_whole && (is_compiling || CHORES.contains(words.first()?))).then_some(is_compiling)
        };
        let leading: Vec<bool> = steps[..steps.len() - 1].iter().map_while(|it| builds(it)).collect();
        let (build, tests) = steps.split_at(leading.iter().rposition(|&it| it)? + 1);
        let moves = build.iter().filter(|it| it.split_whitespace().next() == Some("cd"));
        let line = |steps: Vec<&str>| [shell.clone(), option.clone(), steps.join("&&").into()];
        Some(Self { build: Some(line(build.to_vec())), tests: line(moves.chain(tests).copied().collect()).into() })
    }

    /// The words of both, for a language to look through.
    pub fn words(&self) -> Vec<OsString> {
        self.build.iter().flatten().chain(&self.tests).cloned().collect()
    }
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| name.chars().all(|it| it.is_alphanumeric() || it == '_'))
}
