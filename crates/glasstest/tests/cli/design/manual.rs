//! The worked examples in the manual.

use std::fs;

use crate::support::{Project, repository};

/// Runs each `$` line in the pages' `console` blocks among the example files. What follows it must be what it prints.
#[test]
fn the_manual_shows_what_its_commands_print() {
    let project = Project::new(&[]);
    for entry in fs::read_dir(repository().join("examples/design")).unwrap().map(Result::unwrap) {
        project.write(entry.file_name().to_str().unwrap(), fs::read(entry.path()).unwrap());
    }
    for page in ["design", "pairwise", "classes", "decisions", "states", "compare"] {
        let text = fs::read_to_string(repository().join(format!("docs/{page}.md"))).unwrap();
        let blocks = text.split("```console").skip(1).map(|it| it.split("\n```").next().unwrap());
        let examples: Vec<&str> = blocks.flat_map(|it| it.split("\n$ ").skip(1)).collect();
        assert!(!examples.is_empty(), "{page}");
        for example in examples {
            let (command, shown) = example.split_once('\n').unwrap_or((example, ""));
            let script = format!("glasstest() {{ \"$0\" \"$@\"; }}; {{ {command}; }} 2>&1");
            let printed = project.plain(&["sh", "-c", &script, env!("CARGO_BIN_EXE_glasstest")]).stdout;
            assert_eq!(printed.trim_end(), shown.trim_end(), "{page}: {command}");
        }
    }
}
