//! The examples at the end of each command's `--help`.

use clap::CommandFactory;

use crate::arguments::Arguments;

/// What each does, and what follows `glasstest COMMAND`.
type Examples = &'static [(&'static str, &'static str)];

const ALL: &[(&str, Examples)] = &[
    (
        "cover",
        &[
            ("Find the source and the test command", ""),
            ("Measure one folder under your own command", "src -- pytest -x"),
            ("Add data flow to the usual criteria", "--criteria default,all-uses -- npm test"),
            ("Hold a branch's changes to a standard", "--since main --fail-under branch=90"),
        ],
    ),
    (
        "mutate",
        &[
            ("All of the source, with the usual test command", ""),
            ("Some lines, with your own command", "src/price.py:10-40 -- pytest"),
            ("Hold a branch's changes to a score", "--since main --fail-under 80"),
            ("The second of four machines' shares, for `glasstest merge`", "--shard 2/4"),
        ],
    ),
    (
        "affected",
        &[
            ("Run the tests that your edits since the last `cover` can affect", "--run"),
            ("List those that a branch can affect", "--since main"),
            ("The runner's own command line for them", "--since main --format command"),
        ],
    ),
    (
        "merge",
        &[
            ("Join the results of two test jobs", "unit/.glasstest browser/.glasstest"),
            ("Join shards, and hold the whole to a score", "shards/* --fail-under mutation=80"),
        ],
    ),
    (
        "report",
        &[
            ("A function's source, with every gap", "src/price.py::quote"),
            ("Pages for a browser", "--format html"),
            ("A file for another tool", "--format lcov --output lcov.info"),
        ],
    ),
    (
        "check",
        &[("The project's own source", ""), ("A branch's changes, for code scanning", "--since main --format sarif")],
    ),
    (
        "generate",
        &[
            ("Save tests that close a function's gaps", "src/price.py::quote --output tests/test_quote.py"),
            ("Aim at MC/DC, with valid inputs only", "Till.java::change --criteria mcdc --assume 'cash >= 0'"),
            ("A table of inputs, to fill in from a specification", "fee.c --format csv"),
        ],
    ),
    (
        "graph",
        &[
            ("A picture of one function", "src/price.py::quote > quote.svg"),
            ("A file's basic blocks, for Markdown", "src/Basket.java --level block --format mermaid"),
        ],
    ),
    (
        "slice",
        &[
            ("What affects a variable at a line", "src/cart.py:42 --var total"),
            ("What a line affects", "src/cart.py:12 --forward"),
            ("Only what happened in one test", "src/cart.py:42 --test test_discount"),
        ],
    ),
    ("locate", &[("After `glasstest cover` has seen tests fail", ""), ("At once, running nothing", "--no-slices")]),
    (
        "design",
        &[
            ("Tests with every pair of values", "model.txt"),
            ("Every triple, as CSV", "model.txt --strength 3 --format csv"),
            ("The combinations that your own tests miss", "model.txt --measure tests.csv"),
        ],
    ),
    (
        "compare",
        &[
            ("A function against its last commit", "HEAD:fee.py::fee fee.py::fee"),
            ("A port against its original", "fee.py::fee Fee.java::fee --assume 'age >= 0'"),
        ],
    ),
    (
        "paths",
        &[
            ("A basis of paths, with an input for each", "src/price.py::quote"),
            ("Few paths that give MC/DC", "src/price.py::quote --for mcdc"),
        ],
    ),
    (
        "lsp",
        &[
            ("The command to give your editor", ""),
            ("Where the results are kept in another folder", "--store build/glasstest"),
        ],
    ),
    (
        "completions",
        &[
            ("For Bash", "bash > ~/.local/share/bash-completion/completions/glasstest"),
            ("For Zsh, in a folder on its fpath", "zsh > ~/.zfunc/_glasstest"),
            ("For fish", "fish > ~/.config/fish/completions/glasstest.fish"),
        ],
    ),
];

/// The whole command line, with the examples.
pub fn command_line() -> clap::Command {
    Arguments::command().mut_subcommands(|command| {
        let Some((name, examples)) = ALL.iter().find(|it| it.0 == command.get_name()) else { return command };
        let spell = |(purpose, words): &(&str, &str)| {
            format!("  # {purpose}\n  glasstest {name} {words}").trim_end().to_string()
        };
        command.after_help(format!("Examples:\n{}", examples.iter().map(spell).collect::<Vec<_>>().join("\n")))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_has_examples() {
        for command in command_line().get_subcommands().filter(|it| !it.is_hide_set()) {
            assert!(ALL.iter().any(|it| it.0 == command.get_name()), "add examples of `{}`", command.get_name());
        }
    }

    #[test]
    fn every_example_is_a_valid_command_line() {
        for (name, examples) in ALL {
            for (_, words) in *examples {
                let words = shlex::split(words).unwrap().into_iter().take_while(|it| it != ">");
                let line = ["glasstest", name].map(String::from).into_iter().chain(words);
                command_line().try_get_matches_from(line).unwrap_or_else(|error| panic!("{name}: {error}"));
            }
        }
    }
}
