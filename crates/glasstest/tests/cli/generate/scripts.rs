//! Programs that read standard input. Their tests must pass, and fail when the program changes.

use super::{gaps, generated, junit};
use crate::support::{Project, assert_says};

/// Each program prints `senior` for a rare input. Gives the tests.
#[track_caller]
fn check(project: &Project, [source, text]: [&str; 2], output: &str, command: &str) -> String {
    project.write(source, text);
    let said =
        project.glasstest(&["generate", source, "--criteria", "condition", "--output", output]).succeeded().stderr;
    assert!(!said.contains("unsolved") && !said.contains("left alone"), "{said}");
    let (tests, passing) =
        (std::fs::read_to_string(project.root.join(output)).unwrap(), project.plain(&["sh", "-c", command]));
    assert_eq!(passing.status, Some(0), "{}\n{}\n{tests}", passing.stdout, passing.stderr);
    project.write(source, text.replace("senior", "old"));
    assert_ne!(project.plain(&["sh", "-c", command]).status, Some(0), "{tests}");
    tests
}

#[test]
fn python() {
    let text = "import sys\nname = input('Name? ')\nage, years = map(int, input().split())\nif age < 0:\n    sys.exit(3)\n\
        if name == 'root' and age - years == 4321:\n    print('senior')\n";
    let tests = check(&crate::python::project(&[]), ["app/ages.py", text], "tests/test_ages.py", "pytest -q");
    assert_says(&tests, &["run_script(\"root\\n", "== (3, \"Name? \")"]);
}

#[test]
fn a_guarded_script_keeps_its_plain_functions_apart() {
    let text = "def double(n: int):\n    return 2 * n if n > 9 else 0\n\
        def main():\n    for _ in range(int(input())):\n        print('big' if double(int(input())) == 50 else 'small')\n\
        if __name__ == '__main__':\n    main()\n";
    let report = generated(&crate::python::project(&[("app.py", text)]), &["app.py", "--criteria", "branch"]);
    let tests: Vec<_> =
        report["tests"].as_array().unwrap().iter().map(|it| format!("{} {}", it["function"], it["args"])).collect();
    assert_says(&tests.join("\n"), &["\"double\" [10]", "\"<module>\"", "25\\n"]);
    assert_eq!((&report["unsolved"], &report["skipped"]), (&serde_json::json!([]), &serde_json::json!([])));
}

#[test]
fn a_script_gets_proofs_and_one_that_always_fails_gets_no_tests() {
    let project = crate::python::project(&[
        ("mark.py", "n = int(input())\nif n >= 90:\n    print('A')\nelif n < 90:\n    print('B')\n"),
        ("broken.py", "import missing\nprint(input())\n"),
    ]);
    let report = generated(&project, &["mark.py", "broken.py"]);
    assert_eq!(gaps(&report, "infeasible", "branch"), ["<module>: `n < 90` is false"]);
    assert_says(&report["skipped"].to_string(), &["No module named 'missing'"]);
}

#[test]
fn javascript() {
    let text = "const lines = require('fs').readFileSync(0, 'utf8').trim().split('\\n');\n\
        if (Number(lines[0]) - Number(lines[1]) === 4321) console.log('senior');\n";
    check(&Project::new(&[]), ["ages.js", text], "test/ages.test.js", "node --test");
}

#[test]
fn java() {
    let text = "import java.util.Scanner;\npublic class Ages {\nstatic Scanner in = new Scanner(System.in);\n\
        static int ask() { return in.nextInt(); }\n\
        public static void main(String[] words) { if (ask() == 0) System.out.println(\"senior\"); } }";
    check(&Project::new(&[]), ["Ages.java", text], "AgesTest.java", &junit());
}

#[test]
fn c() {
    let text = "#include <stdio.h>\nint main(void) {\nint age, years;\nscanf(\"%d %d\", &age, &years);\n\
        if (age < 0) return 3;\nif (age - years == 4321) puts(\"senior\");\n}\n";
    let tests = check(&Project::new(&[]), ["ages.c", text], "check.c", "cc -w check.c -o check && ./check");
    // With fewer than two numbers, a variable would have no value.
    let inputs = tests.split("run_main(\"").skip(1).map(|it| it.split('"').next().unwrap());
    assert!(inputs.into_iter().all(|it| it.matches("\\n").count() >= 2), "{tests}");
}

#[test]
fn rust() {
    let text = "fn main() {\nlet mut line = String::new();\nstd::io::stdin().read_line(&mut line).unwrap();\n\
        let age: i32 = line.trim().parse().unwrap();\nif age * 3 == 4323 { println!(\"senior\"); }\n}\n";
    let project = Project::new(&[("Cargo.toml", "[package]\nname = 'ages'\nedition = '2021'\n")]);
    let command = "cat src/main.rs added.txt > all.rs && rustc --edition 2021 -D warnings --test all.rs && ./all";
    check(&project, ["src/main.rs", text], "added.txt", command);
}
