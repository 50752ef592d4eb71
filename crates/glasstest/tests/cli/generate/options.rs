//! Preconditions, stored results, tables, safety, and what is refused.

use serde_json::{Value, json};

use super::{gaps, generated, run};
use crate::support::{Project, assert_fails, assert_says};

const FEE: &str = "def fee(age: int, member: bool):\n    if age < 0:\n        raise ValueError('age')\n    return 5 if age < 18 or member else 10\n";

fn arguments(report: &Value) -> Value {
    report["tests"].as_array().unwrap().iter().map(|it| it["args"].clone()).collect()
}

#[test]
fn it_aims_only_at_what_the_stored_results_miss() {
    let project = Project::new(&[("fee.py", FEE)]);
    let whole = generated(&project, &["fee.py"]);
    assert_eq!(arguments(&whole), json!([[-1, false], [0, false], [18, false], [18, true]]));
    assert_eq!(whole["tests"][0]["raises"], json!({"type": "ValueError", "message": "age"}));
    project.cover(&["python3", "-c", "import fee; fee.fee(5, False); fee.fee(30, False)"]);
    assert_eq!(arguments(&generated(&project, &["fee.py"])), json!([[-1, false], [18, true]]));
    assert_eq!(generated(&project, &["fee.py", "--fresh"]), whole);
}

#[test]
fn a_precondition_limits_inputs_and_is_named_in_proofs() {
    let project =
        Project::new(&[("fee.py", FEE), ("fee.c", "int fee(int age) { return age < 0 ? -1 : age < 18 ? 5 : 10; }")]);
    for file in ["fee.py", "fee.c"] {
        let report = generated(&project, &[file, "--assume", "age >= 7"]);
        assert!(arguments(&report).as_array().unwrap().iter().all(|it| it[0].as_i64() >= Some(7)), "{report}");
        assert_eq!(gaps(&report, "infeasible", "branch"), ["fee: `age < 0` is true"]);
        assert_eq!((&report["infeasible"][0]["assuming"], &report["unsolved"]), (&json!(["(age >= 7)"]), &json!([])));
    }
    assert!(!project.root.join(".glasstest").exists());
    project.write("glasstest.toml", "[assume]\n'fee.py::fee' = 'str(age).endswith(\"3\")'\n");
    assert!(
        arguments(&generated(&project, &["fee.py"]))
            .as_array()
            .unwrap()
            .iter()
            .all(|it| it[0].to_string().ends_with('3'))
    );
    assert_fails(
        project.glasstest(&["generate", "fee.py", "--assume", "age >"]),
        2,
        &["can't read the assumption", "age >"],
    );
    assert_says(&project.glasstest(&["generate", "fee.py", "--assume", "agee > 1"]).stderr, &["no input", "agee > 1"]);
}

#[test]
fn a_completed_table_becomes_tests() {
    let project = crate::python::project(&[("fee.py", FEE)]);
    let table = project.glasstest(&["generate", "fee.py", "--format", "csv"]).succeeded().stdout;
    assert!(table.starts_with("function,covers,age,member,expected\nfee,`age < 0` is true,-1,false,\n"), "{table}");
    project.write("table.csv", &table);
    assert_fails(
        project.glasstest(&["generate", "fee.py", "--table", "table.csv"]),
        2,
        &["table.csv:2", "`expected` is empty"],
    );
    let filled = table
        .lines()
        .zip(["", "raises ValueError", "5", "10", "7"])
        .map(|(row, expected)| format!("{row}{expected}\r\n"));
    project.write("table.csv", format!("\u{feff}{}", filled.collect::<String>().replace("true,7", "TRUE,7")));
    let output =
        project.glasstest(&["generate", "fee.py", "--table", "table.csv", "--output", "test_fee.py"]).succeeded();
    assert_says(&output.stderr, &["table.csv:5:1: this test will fail: the code gives 5"]);
    assert_says(&run(&project, "pytest -q; true"), &["1 failed, 3 passed", "assert 5 == 7"]);

    // As a spreadsheet may save it. The quotes of JSON must outlast those of the file.
    project.write("same.py", "def same(it: int | str):\n    return it\n");
    project.write("saved.csv", "My tests;\nit;expected\n\"\"\" 5\"\"\";\"\"\" 5\"\"\"\n5;5\n");
    let tests = project.glasstest(&["generate", "same.py", "--table", "saved.csv"]).succeeded().stdout;
    assert_says(&tests, &["same(\" 5\") == \" 5\"", "same(5) == 5"]);
}

#[test]
fn functions_with_effects_are_left_alone() {
    let project = Project::new(&[
        ("disk.py", "from pathlib import Path\ndef keep(path):\n    Path(path).write_text('x')\n"),
        (
            "child.js",
            "const { exec: go } = require('node:child_process');\nconst fs = require('fs');\nexports.start = (n) => go('true');\nexports.save = (n) => fs.rmSync('kept');\n",
        ),
        (
            "Store.java",
            "import java.nio.file.*;\nclass Store { static void save(int n) throws Exception { Files.delete(Path.of(\"kept\")); } }",
        ),
        (
            "store.c",
            "#include <stdio.h>\nstatic void drop(void) { remove(\"kept\"); }\nvoid save(int n) { if (n) drop(); }",
        ),
        (
            "store.rs",
            "use std::fs::write;\nfn save(n: i32) { write(\"kept\", \"\").unwrap(); }\nfn start(n: i32) { std::process::Command::new(\"true\").status().unwrap(); }",
        ),
    ]);
    let mark = project.cache.join("mark");
    let text = format!(
        "import subprocess as sp\nfrom disk import keep\ndef start(n: int):\n    sp.run(['true'])\ndef save(n: int):\n    keep({mark:?})\ndef pure(n: int):\n    return n\n"
    );
    project.write("app.py", text);
    let report = generated(&project, &["app.py", "child.js", "Store.java", "store.c", "store.rs"]);
    assert_eq!(
        report["tests"].as_array().unwrap().iter().map(|it| &it["function"]).collect::<Vec<_>>(),
        ["pure"],
        "{report:#}"
    );
    assert_eq!(report["skipped"].as_array().unwrap().len(), 9);
    assert_says(
        &report["skipped"].to_string(),
        &["`sp` at app.py:4", "write_text` at disk.py:3", "`remove` at store.c:2", "--allow-effects"],
    );
    assert!(!mark.exists());
    generated(&project, &["app.py::save", "--allow-effects"]);
    assert!(mark.exists());
}

#[test]
fn crashes_are_reported_apart() {
    let text = "int at(const int *items, int count, int index) { return index == 3 ? items[count] : 0; }\nint share(int a) { return a != 4 ? 0 : 100 / (a - 4); }";
    let project = Project::new(&[
        ("risky.c", text),
        (
            "risky.py",
            "import random\ndef last(items: list[int]):\n    return items[-1]\ndef roll(n: int):\n    return random.random()\n",
        ),
    ]);
    let report = generated(&project, &["risky.c", "risky.py"]);
    let crashes: Vec<_> =
        report["crashes"].as_array().unwrap().iter().map(|it| format!("{} {}", it["args"], it["problem"])).collect();
    assert_says(
        &crashes.join("\n"),
        &[
            "3] \"undefined behaviour: heap-buffer-overflow",
            "[4] \"undefined behaviour: division by zero",
            "[[]] \"IndexError",
        ],
    );
    assert!(
        report["tests"].as_array().unwrap().iter().all(|it| it["function"] != "roll" && it["raises"].is_null()),
        "{report:#}"
    );
    assert_says(&report["skipped"].to_string(), &["roll", "differ from one run to the next"]);
}

#[test]
fn it_searches_without_z3() {
    let project =
        Project::new(&[("far.c", "int far(int a, int b) { return 3 * a - b == 70001 && a > 5 && a < 2 ? 1 : 0; }")]);
    std::fs::create_dir_all(project.cache.join("bin")).unwrap();
    std::os::unix::fs::symlink("/bin/false", project.cache.join("bin/z3")).unwrap();
    let path = format!("{}:{}", project.cache.join("bin").display(), std::env::var("PATH").unwrap());
    let project = project.with_variable("PATH", path);
    assert_says(&project.glasstest(&["generate", "far.c"]).succeeded().stderr, &["Z3 was not found", "apt install z3"]);
    let report = generated(&project, &["far.c"]);
    assert_eq!(
        (gaps(&report, "unsolved", "condition"), &report["infeasible"]),
        (vec!["far: `a < 2` is true".into()], &json!([]))
    );
    project.write("glasstest.toml", "z3 = 'nowhere/z3'");
    assert_fails(project.glasstest(&["generate", "far.c"]), 2, &["glasstest.toml", "nowhere/z3"]);
}

#[test]
fn bad_input_is_named() {
    let project = Project::new(&[
        ("fee.py", FEE),
        ("kept.py", "# mine"),
        ("odd.py", "import socket\ndef send(to: socket.socket):\n    return 1\n"),
        ("broken.py", "import missing\ndef f(n): return n\n"),
    ]);
    assert_fails(project.glasstest(&["generate", "fee.py", "--output", "kept.py"]), 2, &["kept.py exists already"]);
    assert_eq!(std::fs::read_to_string(project.root.join("kept.py")).unwrap(), "# mine");
    assert_fails(project.glasstest(&["generate", "fee.py::fea"]), 2, &["no function `fea`", "fee"]);
    assert_fails(project.glasstest(&["generate", "none.py"]), 2, &["none.py is not a file"]);
    assert_fails(
        project.glasstest(&["generate", "odd.py::send"]),
        2,
        &["the type of `to`, `socket.socket`, is not supported"],
    );
    assert_fails(
        project.glasstest(&["generate", "broken.py"]),
        2,
        &["can't load broken.py", "No module named 'missing'"],
    );
    assert_fails(
        project.glasstest(&["generate", "fee.py", "--framework", "jest"]),
        2,
        &["no framework `jest`", "pytest, unittest"],
    );
}
