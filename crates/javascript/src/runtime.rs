//! Unpacks runtimes/javascript, and has Node load it.

use std::env::split_paths;

use anyhow::{Context, Result};
use glasstest_model::{Launch, Session};
use glasstest_runner::files;

macro_rules! modules {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../../runtimes/javascript/", $name)))),*] };
}

/// They know each other by file name alone.
const MODULES: &[(&str, &str)] = modules!(
    "preload.cjs",
    "builders.cjs",
    "children.cjs",
    "intercept.cjs",
    "loaders.cjs",
    "other-coverage.cjs",
    "probes.cjs",
    "realms.cjs",
    "run.cjs",
    "sources.cjs",
    "runners/jest.cjs",
    "runners/mocha.cjs",
    "runners/node-test.cjs",
    "runners/vitest.cjs",
    "typescript/language-service.cjs",
    "typescript/ts-node.cjs",
    "typescript/tsc.cjs",
    "typescript/twin-cache.cjs",
    "workers/channel.cjs",
    "workers/forks.cjs",
    "workers/jest-worker.cjs",
    "workers/loaders-kept.cjs",
    "workers/mocha-worker.cjs",
    "workers/module-hooks.cjs",
    "workers/node-test-worker.cjs",
    "workers/runner-process.cjs",
    "workers/vitest-link.cjs",
    "workers/vitest-main.cjs",
    "workers/vitest-memory.cjs",
    "workers/vitest-worker.cjs",
    "workers/worker.cjs"
);

/// Follows the table of modules, and leaves no trace in Node's own.
const LINKER: &str = r#"
const loaded = {};
function link(path) {
  if (path.startsWith("node:")) return require(path);
  const name = path.slice(path.lastIndexOf("/") + 1);
  if (!loaded[name]) modules[name]((loaded[name] = {}), link);
  return loaded[name].exports;
}
link("preload.cjs");
delete require.cache[__filename];
"#;

const PRELOAD: &str = "preload.cjs";
const ADDON: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/lane.node"));
const VITEST_REPORTER: &[u8] = include_bytes!("../../../runtimes/javascript/workers/vitest-reporter.mjs");
const SHIM: &[u8] = include_bytes!("../../../runtimes/javascript/shim.sh");

pub fn preload(session: &dyn Session, launch: &mut Launch) -> Result<()> {
    let code = joined_modules();
    let mut parts = vec![(PRELOAD, code.as_bytes()), ("lane.node", ADDON), ("vitest-reporter.mjs", VITEST_REPORTER)];
    // A shim must not make a program seem to be installed.
    let mut folders: Vec<_> = split_paths(&launch.variable("PATH").unwrap_or_default()).collect();
    folders.extend(session.project().ancestors().map(|it| it.join("node_modules/.bin")));
    let is_installed = |shim: &&str| folders.iter().any(|it| it.join(shim.trim_start_matches("shims/")).is_file());
    parts.extend(["shims/node", "shims/esbuild"].into_iter().filter(is_installed).map(|shim| (shim, SHIM)));
    let folder = files::install(session.cache(), &parts)?;
    let remedy = || format!("Node can't load {}; set XDG_CACHE_HOME to a folder whose name is UTF-8", folder.display());
    let quoted = folder.join(PRELOAD).to_str().with_context(remedy)?.replace('\\', "\\\\").replace('"', "\\\"");
    let option = format!("--require \"{quoted}\"");
    launch.set("GLASSTEST_NODE_OPTIONS", &option);
    launch.prepend("NODE_OPTIONS", option, " ");
    launch.set("GLASSTEST_PROGRAM", std::env::current_exe()?);
    if !quoted.contains(':') {
        launch.prepend("PATH", folder.join("shims"), ":");
    }
    Ok(())
}

fn joined_modules() -> String {
    let entry = |(path, code): &(&str, &str)| {
        format!("\"{}\": function (module, require) {{\n{code}}},\n", path.rsplit('/').next().unwrap_or(path))
    };
    format!("const modules = {{\n{}}};{LINKER}", MODULES.iter().map(entry).collect::<String>())
}
