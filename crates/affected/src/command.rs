//! Finds the test runner in a command, which may be a shell line, and has its language narrow it.

use glasstest_model::selecting::{Choice, find_program};
use glasstest_project::Languages;

/// Linux takes 128 kB in a word, and macOS 1 MB in all of them and the environment.
const LONGEST_WORD: usize = 120_000;
const LONGEST_COMMAND: usize = 500_000;
/// With one of these, a shell line is more than simple commands joined by `&&` and `;`.
const SHELL_SYNTAX: [char; 9] = ['|', '&', '<', '>', '(', '`', '#', '\n', '\\'];
/// These take a test runner's name for a target of their own, as in `make pytest`.
const TASK_RUNNERS: [&str; 10] = ["make", "gmake", "cmake", "ninja", "just", "task", "tox", "nox", "invoke", "echo"];

/// None if the whole command must run.
pub fn narrow(languages: Languages, command: &[String], choice: &Choice) -> Option<Vec<String>> {
    let directly = |words: &[String]| match find_program(words, &TASK_RUNNERS) {
        Some(position) if words[..position].iter().all(|it| it.contains('=') || it == "env") => None,
        _ => languages.iter().find_map(|it| it.selecting().narrow(words, choice)),
    };
    let narrowed = match command {
        [shell, option, line]
            if option == "-c" && find_program(&command[..1], &["sh", "bash", "dash", "zsh"]).is_some() =>
        {
            narrow_line(line, &directly).map(|line| vec![shell.clone(), option.clone(), line])
        }
        _ => directly(command),
    };
    let narrowed =
        narrowed.or_else(|| languages.iter().find_map(|it| it.selecting().narrow_indirectly(command, choice)))?;
    let lengths = || narrowed.iter().map(|it| it.len() + size_of::<usize>());
    let fits = lengths().all(|it| it < LONGEST_WORD) && lengths().sum::<usize>() < LONGEST_COMMAND;
    (fits && narrowed != command && !narrowed.iter().any(|it| it.contains('\0'))).then_some(narrowed)
}

/// Two runners may have tests of the same name, so the line must have just one.
fn narrow_line(line: &str, narrow: &dyn Fn(&[String]) -> Option<Vec<String>>) -> Option<String> {
    let steps: Vec<&str> = line.split("&&").flat_map(|it| it.split(';')).collect();
    let mut narrowed = Vec::new();
    for step in steps {
        // A step that can't be split has had a quoted `;` or `&&` taken for its end.
        let words = shlex::split(step)?;
        narrowed.extend(narrow(&words).map(|new| (step, words, new)));
    }
    let [(step, words, new)] = &narrowed[..] else { return None };
    if step.contains(SHELL_SYNTAX) || step.contains('$') && step.contains(['"', '\'']) {
        return None;
    }
    // The user's own bare words stay bare, so that the shell still expands them.
    let spell = |word: &String| match words.contains(word) && step.split_whitespace().any(|it| it == word) {
        true => Some(word.clone()),
        false => shlex::try_quote(word).ok().map(String::from),
    };
    let start = step.trim_start().as_ptr() as usize - line.as_ptr() as usize;
    let spelled = new.iter().map(spell).collect::<Option<Vec<_>>>()?.join(" ");
    Some([&line[..start], &spelled, &line[start + step.trim().len()..]].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_runners_step_of_a_shell_line_changes() {
        let narrow = |words: &[String]| words.contains(&"run".into()).then(|| [words, &["a b$".into()]].concat());
        let narrowed = |line| narrow_line(line, &narrow);
        assert_eq!(
            narrowed("make > log && X=1 run *.t $Y; echo").unwrap(),
            "make > log && X=1 run *.t $Y 'a b$'; echo"
        );
        for line in ["run | tee log", "run && run", "echo 'a; run b'", "run \"$X\"", "make"] {
            assert_eq!(narrowed(line), None, "{line}");
        }
    }
}
