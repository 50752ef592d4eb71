//! The ways in which Python loads and runs a file.

use super::{VERSIONS, cover_unchanged, project, python};

const SIGN: &str = "def sign(x):\n    if x < 0:\n        return -1\n    return 1\n";

#[test]
fn a_script_sees_what_it_always_does_and_fails_in_the_same_words() {
    let script = r#"import sys, traceback
print(sys.argv, sys.path, __file__, __spec__, type(__loader__), "sitecustomize" in sys.modules)
traceback.print_stack()
def ratio(a, b):
    for _ in "é":
        if a and ("é" != a or b) and (a or 1) / b > 1: return 1
ratio(1, 0)
"#;
    for version in VERSIONS {
        let project = project(&[("my tools/é.py", script)]);
        let command = format!("{} './my tools/é.py' -x 2>&1", python(version));
        assert_eq!(cover_unchanged(&project, &["sh", "-c", &command]).figures("ratio", "statement"), [2, 3]);
    }
}

#[test]
fn modules_are_measured_however_they_are_loaded() {
    let by_path = "import importlib.util as u; s = u.spec_from_file_location('x', 'app/main.py'); \
                   s.loader.exec_module(u.module_from_spec(s))";
    let commands: [&[&str]; 6] = [
        &["-m", "app.main"],
        &["-O", "-c", "import app.main"],
        &["-c", "import runpy; runpy.run_path('app/main.py')"],
        &["-c", "import runpy; runpy.run_module('app.main')"],
        &["-c", by_path],
        &["link"],
    ];
    for version in VERSIONS {
        let project = project(&[("app/__init__.py", ""), ("app/main.py", &format!("{SIGN}print(sign(1), __name__)"))]);
        std::os::unix::fs::symlink("app/main.py", project.root.join("link")).unwrap();
        for arguments in commands {
            let report = cover_unchanged(&project, &[&[python(version).as_str()], arguments].concat());
            assert_eq!(report.figures("sign", "branch"), [1, 2], "{arguments:?}");
        }
    }
}

#[test]
fn no_probe_reaches_the_users_bytecode() {
    let project = project(&[("lib.py", SIGN)]);
    project.cover(&["python", "-c", "import lib"]);
    assert_eq!(project.snapshot().len(), 1);
    project.cover(&["python", "-c", "import compileall, lib; compileall.compile_file('lib.py')"]);
    let check = "import lib; print(lib.sign.__code__.co_consts)";
    assert_eq!(project.plain(&["python", "-c", check]).succeeded().stdout, "(None, 0, -1, 1)\n");
}

#[test]
fn another_sitecustomize_still_runs() {
    let project = project(&[("lib.py", SIGN), ("vendor/sitecustomize.py", "print('customised')")]);
    let command = ["python", "-c", "import lib, sitecustomize, sys; print(sitecustomize.__file__, sys.path)"];
    let report = cover_unchanged(&project.with_variable("PYTHONPATH", "vendor"), &command);
    assert_eq!(report.figures("<module>", "statement"), [1, 1]);
}

#[test]
fn children_are_measured_whatever_environment_they_get() {
    let names = ["inherits", "replaces", "clears", "shell", "spawn", "forkserver", "fork", "thread", "pickled"];
    let library: String = names.map(|name| format!("def {name}(): return 1\n")).concat();
    let script = r#"
import multiprocessing, os, subprocess, sys, threading
import cloudpickle, lib
def run(call, **options): subprocess.run([sys.executable, "-c", f"import lib; {call}"], check=True, **options)
def by_value(a): return a or 2
if __name__ == "__main__":
    run("lib.inherits()")
    run("lib.replaces()", env={**os.environ, "PYTHONPATH": "."})
    run("lib.clears()", env={})
    run("import pickle, sys; print(pickle.load(sys.stdin.buffer)(0), lib.pickled())", input=cloudpickle.dumps(by_value))
    subprocess.run(["env"], env={"ONLY": "this"})
    for method in ("spawn", "forkserver", "fork"):
        process = multiprocessing.get_context(method).Process(target=getattr(lib, method))
        process.start(), process.join()
    threading.Thread(target=lib.thread).start()
    subprocess.run(["no such program"])
"#;
    let project = project(&[("lib.py", &library), ("main.py", script)]);
    let report =
        cover_unchanged(&project, &["sh", "-c", "PYTHONPATH=. python -c 'import lib; lib.shell()'; python main.py"]);
    for name in names.into_iter().chain(["by_value"]) {
        assert_eq!(report.figures(name, "function"), [1, 1], "{name}");
    }
}

#[test]
fn a_crash_keeps_its_status_and_all_that_was_recorded() {
    for (ending, status) in [("os._exit(3)", 3), ("os.kill(os.getpid(), 9)", 137), ("sys.exit(4)", 4)] {
        let project = project(&[("a.py", &format!("import os, sys\n{SIGN}sign(-1)\n{ending}\nsign(1)\n"))]);
        assert_eq!(project.glasstest(&["cover", "--", "python", "a.py"]).status, Some(status));
        let report = project.report();
        assert_eq!([report.figures("sign", "branch"), report.figures("<module>", "statement")], [[1, 2], [4, 5]]);
    }
}

#[test]
fn files_that_do_not_compile_are_listed_and_fail_as_usual() {
    let files = [("good.py", SIGN), ("broken.py", "x = 1\ndef f(:\n"), ("newer.py", "x = 1\n\ntype A = int\n")];
    let project = project(&files);
    for name in ["broken", "newer"] {
        cover_unchanged(&project, &[&python("oldest"), "-c", &format!("import good, {name}")]);
    }
    let report = project.report();
    let places: Vec<_> = report.skipped("file").iter().map(|it| format!("{}:{}", it["path"], it["line"])).collect();
    assert_eq!(places, ["\"broken.py\":2", "\"newer.py\":3"]);
}

#[test]
fn a_file_that_changes_during_the_run_runs_as_it_is_then() {
    let project = project(&[("touched.py", SIGN), ("edited.py", "x = 1\n")]);
    let script = "import os; os.utime('touched.py'); open('edited.py', 'w').write('print(22)'); import touched, edited";
    assert_eq!(project.cover(&["python", "-c", script]).stdout, "22\n");
    let report = project.report();
    assert_eq!(report.figures("sign", "function"), [0, 1]);
    assert_eq!(report.skipped("file").iter().map(|it| &it["path"]).collect::<Vec<_>>(), ["edited.py"]);
}

#[test]
fn declared_encodings_and_odd_line_ends_are_read_as_python_reads_them() {
    let project = project(&[]);
    project.write("russian.py", b"# coding: koi8_r\ndef russian(): return '\xc4\xc1' or 0\n");
    project.write("japanese.py", b"#!python\n# coding=shift_jis\ndef japanese(): return '\x95\x5c'\n");
    project.write("returns.py", b"def returns():\r\tfor x in 'a':\r\t\tif x: return x\r");
    project.write("dos.py", b"# coding: cp437\ndef dos(): return '\x82'\n");
    project.write("undeclared.py", b"x = 1\ny = '\xe9'\n");
    let names = ["russian", "japanese", "returns", "dos"];
    let script = names.map(|name| format!("import {name}; print(ascii({name}.{name}()))\n")).concat();
    let report = cover_unchanged(&project, &["python", "-c", &script]);
    assert_eq!(["russian", "japanese", "returns"].map(|it| report.figures(it, "statement")), [[1, 1], [1, 1], [3, 3]]);
    let reasons: Vec<_> = report.skipped("file").iter().map(|it| it["reason"].as_str().unwrap()).collect();
    assert!(reasons[0].contains("cp437") && reasons[1].contains("not UTF-8"), "{reasons:?}");
}

#[test]
fn an_editable_install_is_measured_and_a_copy_is_named() {
    let project = project(&[("src/shop/__init__.py", SIGN)]);
    project.plain(&[&python("oldest"), "-m", "venv", "--without-pip", ".venv"]).succeeded();
    let (packages, command) = (".venv/lib/python3.10/site-packages", [".venv/bin/python", "-c", "import shop"]);
    project.write(&format!("{packages}/shop.pth"), project.root.join("src").display().to_string());
    assert_eq!(cover_unchanged(&project, &command).figures("<module>", "statement"), [1, 1]);

    project.write(&format!("{packages}/shop/__init__.py"), SIGN);
    let output = project.glasstest(&[&["cover", "--"], command.as_slice()].concat());
    assert_eq!(output.status, Some(2));
    assert!(output.stderr.contains("an installed copy of src/shop/__init__.py"), "{}", output.stderr);
}

#[test]
fn an_import_hook_that_rewrites_source_keeps_its_effect() {
    let script = r#"
import importlib.machinery, importlib.util, lib
class Shouting(importlib.machinery.SourceFileLoader):
    def source_to_code(self, data, path): return super().source_to_code(data.replace(b"hi", b"HI"), path)
spec = importlib.util.spec_from_loader("greet", Shouting("greet", "greet.py"))
spec.loader.exec_module(importlib.util.module_from_spec(spec))
"#;
    let report =
        cover_unchanged(&project(&[("lib.py", SIGN), ("greet.py", "print('hi')")]), &["python", "-B", "-c", script]);
    assert_eq!(report.skipped("file")[0]["path"], "greet.py");
}

#[test]
fn compiler_warnings_come_exactly_when_they_would_have() {
    let noisy = "def noisy(x):\n    if x: return x is 1\nnoisy(1)\n";
    for version in VERSIONS {
        let (project, python) = (project(&[("a.py", noisy)]), python(version));
        for arguments in [&["a.py"][..], &["-B", "-c", "import a"], &["-c", "import runpy; runpy.run_path('a.py')"]] {
            let command = [&[python.as_str()], arguments].concat();
            assert!(project.plain(&command).stderr.contains("a.py:2: SyntaxWarning"));
            assert_eq!(cover_unchanged(&project, &command).figures("noisy", "branch"), [1, 2]);
        }
    }
}

/// As tox does, it installs the project, and starts a program of the environment with next to no variables.
const WRAPPER: &str = r##"
import glob, os, shutil, subprocess, sys
(packages,) = glob.glob(".tox/py/lib/*/site-packages")
shutil.rmtree(packages + "/shop", ignore_errors=True)
shutil.copytree("src/shop", packages + "/shop")
open(packages + "/shop/stamped.py", "a").write("STAMP = 1")
with open(".tox/py/bin/check", "w") as program:
    program.write("#!/bin/sh\nexec .tox/py/bin/python -c 'import shop.stamped; assert shop.sign(1) == 1'")
os.chmod(program.name, 0o755)
sys.exit(subprocess.call([program.name], env={}))
"##;

#[test]
fn an_exact_copy_that_the_command_installs_stands_for_its_source() {
    let project = project(&[
        ("src/shop/__init__.py", SIGN),
        ("src/shop/stamped.py", "def idle(): pass\n"),
        ("noxfile.py", WRAPPER),
    ]);
    let command = ["sh", "-c", "python -m venv --without-pip .tox/py && python noxfile.py"];
    project.cover(&command);
    let report = project.report();
    assert_eq!(report.figures("sign", "branch"), [1, 2]);
    assert_eq!(report.0["files"][1]["coverage"]["line"]["covered"], 0);

    project
        .glasstest(&[&["mutate", "src/shop/__init__.py:4", "--jobs=1", "--"], command.as_slice()].concat())
        .succeeded();
    assert_eq!(project.report().0["mutation"]["files"][0]["mutants"][0]["verdict"], "killed");
}
