//! The formats that other tools read.

use std::path::Path;

use super::{assert_fails, fees};
use crate::support::{Project, repository, tools};

const AWKWARD: &str = r#"class Ticket {
  get price() { return this.free ? 0 : this.fare?.amount ?? 1; }
  ["</script>&,`|"](a, b) {
    if (a === "</script><b>]]>\u0007{0}[a](b)" ||
        b === '`|"é😀') throw new Error(a);
    switch (a) { case 1: case 2: b(); default: return [1, 2].map((it) => it && b, () => 0); }
  }
}
const unused = (a = Math.random() < 2 ? 1 : 0) => {
  try { for (const b of a) if (b) break; } catch { return; }
};
require("node:test").test('</script>"\x1b[2J|`', () => { new Ticket()["</script>&,`|"](3, 4); new Ticket().price; });
"#;

fn awkward() -> Project {
    let project = Project::of_case(Path::new("textbook/sample.js"));
    project.write("src/<a b>&'é.js", AWKWARD.replace("\\u0007", "\u{7}\u{1b}"));
    project.write("src/never_loaded.js", "if (a && b) f();\n");
    project.commit_all();
    project.cover(&["sh", "-c", "node sample.js && node src/*é.js"]);
    project
}

#[track_caller]
fn assert_read_back(project: &Project) {
    let paths = [tools().join("consumers/python/bin/python"), repository().join("tests/consumers/read_back.py")];
    let [python, script] = paths.each_ref().map(|it| it.to_str().unwrap());
    let read = project.plain(&[python, script, env!("CARGO_BIN_EXE_glasstest"), "."]).succeeded();
    assert_eq!(read.stdout.lines().count(), 7);
}

#[test]
fn real_tools_read_back_the_same_totals() {
    assert_read_back(&awkward());
}

/// genhtml holds C and Java to more rules than other languages.
#[test]
fn so_they_do_for_empty_functions_and_lambdas_in_java_and_c() {
    let java = "public class A {
        A() {}
        public static void main(String[] words) {
            Runnable never = () -> System.exit(words.length > 0 ? 1 : 2);
            if (words.length > 5) {
                never.run();
            }
            new A().empty();
        }
        void empty() {}
        void unused() {}
    }";
    let c = "void empty(void) {}\nint main(int count, char **words) {\n  empty();\n  return count > 5 && words;\n}\nvoid unused(void) {}\n";
    let project = Project::new(&[("A.java", java), ("a.c", c)]);
    project.commit_all();
    project.cover(&["sh", "-c", "cc a.c -o a && ./a && javac -d out A.java && java -cp out A"]);
    assert_read_back(&project);
}

#[test]
fn no_format_passes_on_a_control_character() {
    let project = awkward();
    let exchange = ["lcov", "cobertura", "jacoco", "sonar", "istanbul", "sarif"].map(|it| vec!["--format", it]);
    let by_test = ["text", "json", "markdown", "csv"].map(|it| vec!["--format", it, "--by-test"]);
    for options in exchange.into_iter().chain(by_test).chain([vec![], vec!["src/<a b>&'é.js"]]) {
        let report = project.glasstest(&[&["report"], &options[..]].concat()).succeeded().stdout;
        assert!(report.contains(".js") && !report.contains(['\u{7}', '\u{1b}']), "{options:?}");
    }
}

#[test]
fn output_goes_to_a_file_and_a_refusal_leaves_that_file() {
    let project = fees();
    project.cover_fees(&[]).succeeded();
    let printed = project.glasstest(&["report", "--format", "lcov"]).succeeded().stdout;
    project.glasstest(&["report", "--format", "lcov", "--output", "coverage/lcov.info"]).succeeded();
    assert_fails(
        project.glasstest(&["report", "--format", "lcov", "--by-test", "-o", "coverage/lcov.info"]),
        2,
        &["--by-test"],
    );
    assert_eq!(std::fs::read_to_string(project.root.join("coverage/lcov.info")).unwrap(), printed);
}
