//! Makes docs/reference.md from the command line's definition, and from the comments that open the files of the criteria
//! and the operators.

use std::fs;
use std::path::{Path, PathBuf};

use clap::{Arg, Command};
use glasstest_criteria::{Criteria, Criterion};
use glasstest_mutants::Operators;

const UPDATE: &str = "GLASSTEST_UPDATE=1 scripts/test reference";

#[test]
fn the_page_is_current() {
    let (file, page) = (repository().join("docs/reference.md"), page());
    if std::env::var_os("GLASSTEST_UPDATE").is_some() {
        fs::write(&file, &page).unwrap();
    }
    assert!(fs::read_to_string(&file).unwrap() == page, "docs/reference.md is out of date; run `{UPDATE}`");
}

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn page() -> String {
    let mut whole = crate::examples::command_line().disable_help_subcommand(true);
    whole.build();
    let commands = || whole.get_subcommands().filter(|it| !it.is_hide_set());
    let entry = |it: &Command| [format!("[`{0}`](#{0})", it.get_name()), it.get_about().unwrap().to_string()];
    let parts = [
        format!("# Reference\n\n<!-- Made from the code by `{UPDATE}`. -->\n"),
        table(["Command", "Does"], commands().map(entry)),
        "The [criteria](#criteria) and [mutation operators](#mutation-operators) follow the commands. Every command takes:\n".into(),
        options(whole.get_arguments().filter(|it| it.is_global_set())),
        commands().map(section).collect::<Vec<_>>().join("\n"),
        "## Criteria\n\n[Criteria](criteria.md) defines the terms.\n".into(),
        criteria(),
        "## Mutation operators\n\nThe *full set* is what `--operators all`, or an operator's name, gives.\n".into(),
        operators(),
    ];
    parts.join("\n")
}

fn section(command: &Command) -> String {
    let (name, about, usage) = (command.get_name(), command.get_about().unwrap(), command.clone().render_usage());
    let usage = usage.to_string().replace("Usage: ", "");
    let own = options(command.get_arguments().filter(|it| !it.is_global_set() && it.get_id() != "help"));
    let examples = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let examples: String = examples.lines().skip(1).map(|it| format!("{}\n", it.trim_start())).collect();
    let gap = if own.is_empty() { "" } else { "\n" };
    format!("## {name}\n\n{about}.\n\n`{usage}`\n\n{own}{gap}```sh\n{examples}```\n")
}

fn options<'a>(arguments: impl Iterator<Item = &'a Arg>) -> String {
    let row = |argument: &Arg| {
        let short = argument.get_short().filter(|_| argument.get_long().is_some());
        let name = format!("{}`{argument}`", short.map(|it| format!("`-{it}`, ")).unwrap_or_default());
        let mut sentences = Vec::from_iter(argument.get_help().map(ToString::to_string));
        if argument.get_action().takes_values() {
            let choices: Vec<_> =
                argument.get_possible_values().iter().map(|it| format!("`{}`", it.get_name())).collect();
            sentences.extend((!choices.is_empty()).then(|| format!("One of {}", choices.join(", "))));
            sentences.extend(argument.get_default_values().iter().map(|it| format!("Default: `{}`", it.display())));
        }
        [name, sentences.join(". ")]
    };
    table(["Argument", "Meaning"], arguments.filter(|it| !it.is_hide_set()).map(row))
}

fn criteria() -> String {
    let files = fs::read_dir(repository().join("crates/criteria/src/each")).unwrap();
    let comments: Vec<String> = files.map(|it| opening_comment(&it.unwrap().path())).collect();
    let row = |criterion: Criterion| {
        let name = format!("`{}`", criterion.name());
        let comment = comments.iter().find_map(|it| it.strip_prefix(&format!("{name}: ")));
        let comment = comment.unwrap_or_else(|| panic!("the file of {name} must open with `//! {name}: …`"));
        [name, if Criteria::default().contains(criterion) { "yes" } else { "no" }.into(), comment.into()]
    };
    table(["Criterion", "By default", "Met when"], Criterion::all().map(row))
}

fn operators() -> String {
    let file = |name: &str| repository().join(format!("crates/mutants/src/operators/{}.rs", name.replace('-', "_")));
    table(["Operator", "Change"], Operators::names().map(|name| [format!("`{name}`"), opening_comment(&file(name))]))
}

/// On one line.
fn opening_comment(file: &Path) -> String {
    let text = fs::read_to_string(file).unwrap();
    let lines = text.lines().map_while(|it| it.strip_prefix("//!"));
    lines.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
}

/// With no rows, nothing.
fn table<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let rows: String = rows.map(|row| format!("| {} |\n", row.map(|it| it.replace('|', "\\|")).join(" | "))).collect();
    if rows.is_empty() { rows } else { format!("| {} |\n|{}\n{rows}", header.join(" | "), "---|".repeat(N)) }
}
