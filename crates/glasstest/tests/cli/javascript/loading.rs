//! The ways in which Node comes to run a file, and the readers that must not see probes.

use super::cover_unchanged;
use crate::support::Project;

const SIGN: &str = "function sign(n) {\n  if (n < 0) return -1\n  return 1\n}\n";

#[test]
fn subprocesses_threads_and_contexts_are_measured() {
    let project = Project::new(&[
        ("child.js", "function inChild() {}\ninChild()\nprocess.kill(process.pid, 'SIGKILL')"),
        ("thread.mjs", "function inThread() {}\ninThread()"),
        ("script.js", "function inContext(a) { return a?.b }\nvar seen = inContext({ b: 1 })\nif (seen) seen + 1"),
        (
            "test.js",
            r#"
            const { fs, vm } = { fs: require("fs"), vm: require("vm") };
            require("child_process").spawnSync(process.execPath, ["child.js"]);
            new (require("worker_threads").Worker)("./thread.mjs");
            const [text, sandbox] = [fs.readFileSync("script.js", "utf8"), {}];
            console.log(vm.runInNewContext(text, sandbox), Object.keys(sandbox), String(sandbox.inContext));
            console.log(new vm.Script(text).runInNewContext(), vm.runInThisContext(text), Object.keys(globalThis));
            "#,
        ),
    ]);
    let report = cover_unchanged(&project, &["node", "test.js"]);
    assert_eq!(["inChild", "inThread", "inContext"].map(|it| report.figures(it, "function")), [[1, 1]; 3]);
}

#[test]
fn a_function_can_be_called_in_a_cycle_before_its_module_runs() {
    let project = Project::new(&[
        ("a.mjs", "import './b.mjs'\nexport function early(n = globalThis.x ?? 1) { return [n].map((m) => m && 2) }"),
        ("b.mjs", "import { early } from './a.mjs'\nconsole.log(early())"),
    ]);
    assert_eq!(cover_unchanged(&project, &["node", "a.mjs"]).figures("early", "branch"), [1, 2]);
}

#[test]
fn modules_of_either_kind_import_each_other() {
    let project = Project::new(&[
        (
            "old.js",
            "const m = { v: 1 }\nObject.defineProperty(exports, 'v', { enumerable: true, get: function () { return m.v } })",
        ),
        ("main.mjs", "import { v } from './old.js'\nconsole.log(v)"),
    ]);
    assert_eq!(cover_unchanged(&project, &["node", "main.mjs"]).figures("get", "statement"), [1, 1]);
}

#[test]
fn readers_and_reflection_see_the_original() {
    let project = Project::new(&[
        ("sign.js", &format!("{SIGN}module.exports = {{ sign, own: require('fs').readFileSync(__filename, 'utf8') }}")),
        ("fails.js", "module.exports = function (a) {\n  if (a) a++\n  require('assert').ok(a === 5)\n}"),
        (
            "test.js",
            r#"
            const [fs, { sign, own }] = [require("fs"), require("./sign.js")];
            console.log(own, sign.toString(), fs.readFileSync("sign.js", "utf8"), sign(1));
            console.log(String(Function.prototype.toString), fs.readFileSync.name, Object.keys(require.cache));
            fs.promises.readFile(require.resolve("./sign.js"), "utf8").then(console.log);
            try { require("./fails.js")(1) } catch (error) { console.log(error.message, error.stack.match(/fails.js.*/)[0]) }
            "#,
        ),
    ]);
    assert_eq!(cover_unchanged(&project, &["node", "test.js"]).figures("sign", "branch"), [1, 2]);
}

#[test]
fn files_are_measured_however_they_are_saved() {
    let text = format!("\u{feff}// é\n{SIGN}module.exports = sign").replace('\n', "\r\n");
    let project = Project::new(&[("mon café/a b.js", &text), ("test.js", "console.log(require('./link/a b.js')(-1))")]);
    std::os::unix::fs::symlink("mon café", project.root.join("link")).unwrap();
    let cache = project.cache.join("a \"quoted\" folder");
    let report = cover_unchanged(&project.with_variable("XDG_CACHE_HOME", cache), &["node", "test.js"]);
    assert_eq!((report.figures("sign", "statement"), &report.function("sign")["line"]), ([2, 3], &2.into()));
}

#[test]
fn a_file_that_does_not_parse_is_listed() {
    let project = Project::new(&[("good.js", "console.log(1)"), ("bad.js", "\nlet = = 1")]);
    let report = cover_unchanged(&project, &["node", "good.js"]);
    let [skip] = report.skipped("file")[..] else { panic!("{}", report.0["skipped"]) };
    assert_eq!((&skip["path"], &skip["line"]), (&"bad.js".into(), &2.into()));
}

#[test]
fn loading_a_copy_in_place_of_the_source_is_reported() {
    for (copy, request, kind) in
        [("dist/sign.js", "./dist/sign", "a built"), ("node_modules/signs/sign.js", "signs/sign", "an installed")]
    {
        let test = format!("require('{request}')");
        let project = Project::new(&[
            ("package.json", r#"{"name": "signs"}"#),
            ("src/sign.js", SIGN),
            (copy, SIGN),
            ("test.js", &test),
        ]);
        let output = project.glasstest(&["cover", "--", "node", "test.js"]);
        let said = (output.stdout + &output.stderr).split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(said.contains(&format!("{copy} was loaded, {kind} copy of src/sign.js")), "{said}");
    }
}

#[test]
fn the_test_script_is_the_usual_command() {
    let manifest = r#"{"scripts": {"test": "node test.js"}}"#;
    let project = Project::new(&[
        ("package.json", manifest),
        ("sign.js", &format!("{SIGN}sign(1)")),
        ("test.js", "require('./sign')"),
    ]);
    let project = project.with_variable("npm_config_update_notifier", "false");
    project.glasstest(&["cover"]).succeeded();
    assert_eq!(project.report().figures("sign", "function"), [1, 1]);
}
