//! Compilers and bundlers that run inside the command.

use super::with_newest_tools;
use crate::support::{Project, tools};

const TEST: &str = "import { sign, later } from './dist/index.js'; console.log(sign(-1), (await later()).twice(2))";

/// Two sources, one of them loaded late, so that a bundler can split them.
fn project(extension: &str, settings: &[(&str, &str)]) -> Project {
    let project = with_newest_tools(&[&[("test.js", TEST)], settings].concat());
    if !project.root.join("package.json").exists() {
        project.write("package.json", r#"{"type": "module"}"#);
    }
    let typed = if extension == "ts" { ": number" } else { "" };
    let index = "export { sign } from './sign.js'\nexport const later = () => import('./twice.js')";
    project.write(&format!("src/index.{extension}"), index);
    project.write(&format!("src/sign.{extension}"), format!("export const sign = (n{typed}) => (n < 0 ? -1 : 1)"));
    project.write(&format!("src/twice.{extension}"), format!("export function twice(n{typed}) {{ return n * 2 }}"));
    project
}

/// The source is measured, and the build leaves just what it does without glasstest.
#[track_caller]
fn assert_measured(project: &Project, script: &str) {
    let command = ["sh", "-c", script];
    let output = project.cover(&command);
    assert!(output.stdout.ends_with("-1 4\n") && !output.stderr.contains("warning"), "{output:?}");
    let report = project.report();
    assert_eq!([report.figures("sign", "branch"), report.figures("twice", "statement")], [[1, 2], [1, 1]]);
    assert_eq!(report.0["coverage"]["function"]["covered"], report.0["coverage"]["function"]["total"]);
    let built = project.snapshot();
    project.plain(&command).succeeded();
    assert!(project.snapshot() == built, "the build's output is not what it always is");
}

#[test]
fn what_the_native_tsc_compiles_is_reported_on_its_source() {
    let settings = r#"{"compilerOptions": {"strict": true, "noEmitOnError": true, "module": "nodenext", "types": [],
        "rootDir": "src", "outDir": "dist", "sourceMap": true, "incremental": true}, "include": ["src"]}"#;
    let project = project("ts", &[("tsconfig.json", settings)]);
    assert_measured(&project, "node_modules/.bin/tsc && node test.js");
    assert_measured(&project, "node_modules/.bin/tsc -b && node test.js");
}

#[test]
fn a_bundle_with_hashed_chunks_is_reported_on_its_source() {
    assert_measured(&project("js", &[]), "node_modules/.bin/rollup src/index.js --silent -d dist && node test.js");
}

#[test]
fn the_native_esbuild_is_followed_through_a_package_script() {
    let script =
        "esbuild src/index.ts --bundle --splitting --format=esm --log-level=error --outdir=dist && node test.js";
    let manifest = format!(r#"{{"type": "module", "scripts": {{"test": "{script}"}}}}"#);
    let project = project("ts", &[("package.json", &manifest)]);
    let builds = tools().join("javascript-newest/node_modules/@esbuild");
    let program = std::fs::read_dir(builds).unwrap().next().unwrap().unwrap().path().join("bin/esbuild");
    std::fs::remove_file(project.root.join("node_modules")).unwrap();
    std::fs::create_dir_all(project.root.join("node_modules/.bin")).unwrap();
    std::os::unix::fs::symlink(program, project.root.join("node_modules/.bin/esbuild")).unwrap();
    assert_measured(&project.with_variable("npm_config_update_notifier", "false"), "npm test --silent");
}

#[test]
fn a_script_that_calls_esbuild_is_followed() {
    let script = "import esbuild, { build } from 'esbuild'; const here = import.meta.dirname;
        await build({ entryPoints: [`${here}/src/index.ts`], outdir: `${here}/dist`, bundle: true, format: 'esm' });
        console.log(typeof esbuild.buildSync)";
    let project = project("ts", &[("build.config.js", script)]);
    assert_measured(&project, "node build.config.js && node test.js");
}

#[test]
fn no_probe_is_written_to_a_folder_that_is_named_by_its_absolute_path() {
    let (project, elsewhere) = (project("js", &[]), Project::new(&[]));
    let (inside, outside) = (project.root.join("dist"), elsewhere.root.join("out"));
    let output = format!("[{{ dir: {inside:?} }}, {{ dir: {outside:?} }}]");
    project.write("rollup.config.js", format!("export default {{ input: 'src/index.js', output: {output} }}"));
    let again = format!("node_modules/.bin/rollup src/sign.js --silent -o {:?}", elsewhere.root.join("sign.js"));
    assert_measured(&project, &format!("node_modules/.bin/rollup -c --silent && {again} && node test.js"));
    project.cover(&["sh", "-c", &format!("node_modules/.bin/rollup -c --silent && {again} && node test.js")]);
    let written = elsewhere.snapshot();
    assert!(written.len() == 3 && written.values().all(|it| !String::from_utf8_lossy(it).contains("cov_$")));
}

#[test]
fn output_that_looks_like_source_is_not_counted() {
    let project = project("js", &[("test.js", &TEST.replace("dist", "lib"))]);
    let script = "node_modules/.bin/rollup src/index.js --silent -d lib && node test.js";
    project.plain(&["sh", "-c", script]).succeeded();
    assert_measured(&project, script);
}
