//! TypeScript, however it is compiled.

use std::fs;

use super::{cover_unchanged, with_newest_tools, with_tools};
use crate::support::{Project, assert_behaviour_cases, cases, tools};

const SETTINGS: &str = r#"{"compilerOptions": {"strict": true, "noUnusedLocals": true, "noEmitOnError": true,
    "target": "es2022", "module": "commonjs", "lib": ["es2022"], "types": [], "skipLibCheck": true, "outDir": "dist",
    "incremental": true, "sourceMap": true}}"#;
const GLOBALS: &str =
    "declare const console: { log(...items: unknown[]): void }, test: (name: string, run: () => void) => void;";

/// It type-checks only while `isText` is inferred to be a type guard, and `both` narrows.
const NARROWING: &str = "export const isText = (value: string | number) => typeof value === 'string';
export function size(a: string | null, b: string | null): number {
    const both = a !== null && b !== null;
    return both ? a.length + b.length : 0;
}";
const USE: &str = "import { isText, size } from './lib';
const texts: string[] = ['a', 1].filter(isText);
console.log(size(texts[0], 'bc'));";

#[test]
fn measuring_under_tsx_changes_no_behaviour() {
    let tsx = tools().join("javascript/node_modules/.bin/tsx").display().to_string();
    assert_behaviour_cases("typescript", &[], |_, name| vec![tsx.clone(), name.into()]);
}

#[test]
fn tsx_runs_es_modules() {
    let project = with_tools(&[("package.json", r#"{"type": "module"}"#), ("lib.ts", NARROWING), ("main.ts", USE)]);
    let report = cover_unchanged(&project, &["node", "--import", "tsx", "main.ts"]);
    assert_eq!(report.figures("size", "condition"), [3, 6]);
    assert_eq!(report.0["files"][0]["language"], "typescript");
}

#[test]
fn node_strips_the_types_of_measured_source() {
    let main = USE.replace("./lib", "./lib.ts");
    let project =
        with_newest_tools(&[("package.json", r#"{"type": "module"}"#), ("lib.ts", NARROWING), ("main.ts", &main)]);
    project
        .write("old.cts", "const half = (n: number): number => n && n / 2\nhalf(require('./lib.ts').size('a', 'b'))");
    assert_eq!(cover_unchanged(&project, &["node", "main.ts"]).figures("size", "condition"), [3, 6]);
    assert_eq!(cover_unchanged(&project, &["node", "old.cts"]).figures("half", "branch"), [1, 2]);
}

#[test]
fn what_tsc_compiles_in_the_command_is_reported_on_its_source() {
    let project = with_tools(&[("tsconfig.json", SETTINGS), ("globals.d.ts", GLOBALS)]);
    let mut paths: Vec<_> =
        fs::read_dir(cases().join("behaviour/typescript")).unwrap().map(|it| it.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|it| it == "ts"));
    let (mut main, mut expected) = (String::new(), String::new());
    for path in &paths {
        let name = path.file_stem().unwrap().to_str().unwrap();
        project.write(&format!("{name}.ts"), fs::read(path).unwrap());
        main += &format!("import './{name}';\n");
        expected += &fs::read_to_string(path.with_extension("out")).unwrap();
    }
    project.write("main.ts", main + USE);
    project.write("lib.ts", NARROWING);

    // The second build is up to date, and writes nothing.
    for build in ["node_modules/.bin/tsc", "node_modules/.bin/tsc -b"] {
        let output = project.cover(&["sh", "-c", &format!("{build} && node dist/main.js")]);
        assert_eq!(output.stdout, format!("{expected}3\n"));
        let report = project.report();
        assert_eq!([report.figures("size", "branch"), report.figures("label", "branch")], [[2, 4], [2, 3]]);
        assert!(project.snapshot().values().all(|bytes| !String::from_utf8_lossy(bytes).contains("cov_$")));
    }
}

#[test]
fn tsc_is_run_with_probes_again_only_when_the_source_or_its_settings_change() {
    let settings = |target| {
        format!(r#"{{"compilerOptions": {{"outDir": "dist", "lib": ["es5"], "types": [], "target": "{target}"}}}}"#)
    };
    let project = with_tools(&[
        ("tsconfig.json", &settings("es2020")),
        ("count.cjs", "if (process.env.GLASSTEST_TSC_TWIN) require('fs').appendFileSync('twins', '+');"),
        ("lib.ts", "export function sign(n?: number) {\n  return (n ?? 0) < 0 ? -1 : 1;\n}\n"),
        ("a.test.ts", "import { sign } from './lib.js';\nsign(1);\n"),
    ]);
    let run = || {
        let command = "node -r ./count.cjs node_modules/.bin/tsc --module commonjs && node dist/a.test.js";
        project.cover(&["sh", "-c", command]);
        (project.report().figures("sign", "branch")[0], fs::read(project.root.join("twins")).unwrap().len())
    };
    let (covered, twins) = run();
    assert_eq!([twins, run().1], [1, 1]);
    project.write("a.test.ts", "import { sign } from './lib.js';\nsign(1);\nsign(-1);\n");
    assert_eq!(run(), (covered + 1, 1));
    project.write("tsconfig.json", settings("es2017"));
    assert_eq!(run(), (covered + 1, 2));
    project.write("lib.ts", "export function sign(n?: number) {\n  return (n ?? 0) < -5 ? -1 : 1;\n}\n");
    assert_eq!(run(), (covered, 3));
}

#[test]
fn type_checkers_see_the_original() {
    let project = with_tools(&[
        ("package.json", r#"{"jest": {"preset": "ts-jest"}, "ts-node": {"files": true}}"#),
        ("tsconfig.json", &SETTINGS.replace("\"incremental\": true", "\"esModuleInterop\": true")),
        ("lib.ts", NARROWING),
        (
            "a.test.ts",
            &format!(
                "{GLOBALS}\n{}",
                USE.replace("console.log(", "test('size', () => void console.log(").replace("));", ")));")
            ),
        ),
        ("main.ts", &format!("{GLOBALS}\n{USE}").replace(", test: (name: string, run: () => void) => void", "")),
    ]);
    project.cover(&["node_modules/.bin/jest"]);
    assert_eq!(project.report().tests_of("size"), ["a.test.ts > size"]);
    assert_eq!(project.cover(&["node_modules/.bin/ts-node", "main.ts"]).stdout, "3\n");
    assert_eq!(project.report().figures("size", "branch"), [2, 4]);

    project.write("lib.ts", format!("{NARROWING}\nexport const wrong: string = size('', '') || 1;"));
    let output = project.glasstest(&["cover", "--quiet", "--", "node_modules/.bin/jest"]);
    assert!(
        output.status == Some(1) && output.stderr.contains("TS2322") && !output.stderr.contains("cov_"),
        "{output:?}"
    );
}

/// The installed compiler, under an older one's number and file name, gets the options that such a one would.
#[test]
fn a_build_of_projects_is_measured_where_tsc_cannot_skip_its_checks() {
    let project = Project::new(&[
        ("tsconfig.json", SETTINGS),
        ("main.ts", &format!("{GLOBALS}\n{USE}")),
        ("lib.ts", NARROWING),
        ("node_modules/typescript/package.json", r#"{"version": "5.5.0"}"#),
    ]);
    let (installed, own) = (tools().join("javascript/node_modules/typescript/lib"), "node_modules/typescript/lib");
    project.write(&format!("{own}/tsc.js"), fs::read(installed.join("_tsc.js")).unwrap());
    project.write("node_modules/typescript/bin/tsc", "require('../lib/tsc.js')");
    for name in fs::read_dir(&installed).unwrap().map(|it| it.unwrap().file_name()) {
        if name.to_string_lossy().starts_with("lib.") {
            std::os::unix::fs::symlink(installed.join(&name), project.root.join(own).join(name)).unwrap();
        }
    }
    project.cover(&["sh", "-c", "node node_modules/typescript/bin/tsc --build && node dist/main.js"]);
    assert_eq!(project.report().figures("size", "branch"), [2, 4]);
}
