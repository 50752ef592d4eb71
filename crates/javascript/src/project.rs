//! The conventions of JavaScript projects: which files are source, and how the tests are run.

use std::fs;
use std::path::Path;

use glasstest_model::Role;
use serde_json::Value;

const JAVASCRIPT: [&str; 4] = ["js", "jsx", "mjs", "cjs"];
const TYPESCRIPT: [&str; 4] = ["ts", "tsx", "mts", "cts"];

/// Between dots, as in `parser.test.ts`: tests, settings, declarations and bundles.
const SUPPORT_MARKS: [&str; 18] = [
    "test",
    "tests",
    "spec",
    "test-d",
    "spec-d",
    "e2e",
    "e2e-spec",
    "cy",
    "bench",
    "stories",
    "setup",
    "conf",
    "config",
    "workspace",
    "d",
    "min",
    "bundle",
    "umd",
];
/// Whole names, without the extension and in lower case.
const SUPPORT_NAMES: [&str; 6] = ["test", "tests", "gulpfile", "gruntfile", "setuptests", "webpack.mix"];
const SUPPORT_FOLDERS: [&str; 10] = [
    "__tests__",
    "__mocks__",
    "__fixtures__",
    "__snapshots__",
    "cypress",
    "e2e",
    "bower_components",
    "jspm_packages",
    "flow-typed",
    "lcov-report",
];

/// Each package manager's lock file, and its name.
const LOCK_FILES: [(&str, &str); 5] = [
    ("package-lock.json", "npm"),
    ("pnpm-lock.yaml", "pnpm"),
    ("yarn.lock", "yarn"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
];

pub fn is_typescript(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| TYPESCRIPT.contains(&extension))
}

pub fn role(path: &str) -> Option<Role> {
    let (folders, file) = path.rsplit_once('/').unwrap_or(("", path));
    let (name, extension) = file.rsplit_once('.')?;
    if !JAVASCRIPT.contains(&extension) && !TYPESCRIPT.contains(&extension) {
        return None;
    }
    let name = name.to_ascii_lowercase();
    // Under `src`, a name such as `app.config.ts` is the program's own.
    let in_src = folders.split('/').any(|folder| folder == "src");
    let is_mark =
        |part: &str| SUPPORT_MARKS.contains(&part) && !(in_src && ["conf", "config", "workspace"].contains(&part));
    let is_support = name.starts_with('.')
        || SUPPORT_NAMES.contains(&name.as_str())
        || !in_src && ["bench", "benchmark", "example"].contains(&name.as_str())
        || name.split('.').skip(1).any(is_mark)
        || name.starts_with("test-")
        || ["-test", "_test", "-min"].iter().any(|ending| name.ends_with(ending))
        || folders.split('/').any(|folder| SUPPORT_FOLDERS.contains(&folder));
    Some(if is_support { Role::Support } else { Role::Source })
}

/// The `package.json` in a folder.
pub fn manifest(folder: &Path) -> Option<Value> {
    let text = glasstest_model::decode_utf8(fs::read(folder.join("package.json")).ok()?).ok()?;
    serde_json::from_str(&text).ok()
}

/// The `test` script, or else the test runner that the project depends on.
pub fn test_command(project: &Path) -> Option<Vec<String>> {
    let manifest = manifest(project)?;
    let script = manifest["scripts"]["test"].as_str().filter(|it| !it.contains("no test specified"));
    let depends_on = |name: &str| ["dependencies", "devDependencies"].iter().any(|it| manifest[it][name].is_string());
    let words = match (script, package_manager(project)) {
        // `bun test` is Bun's own runner.
        (Some(_), "bun") => vec!["bun", "run", "test"],
        (Some(_), manager) => vec![manager, "test"],
        (None, _) if depends_on("vitest") => vec!["node_modules/.bin/vitest", "run"],
        (None, _) if depends_on("jest") => vec!["node_modules/.bin/jest"],
        (None, _) if depends_on("mocha") => vec!["node_modules/.bin/mocha"],
        (None, _) if project.join("test").is_dir() => vec!["node", "--test"],
        (None, _) => return None,
    };
    Some(words.into_iter().map(String::from).collect())
}

/// A package of a workspace goes by the workspace's folder.
fn package_manager(project: &Path) -> &'static str {
    let used_in = |folder: &Path| {
        let declared =
            manifest(folder).and_then(|it| Some(it["packageManager"].as_str()?.split('@').next()?.to_string()));
        let by_name = LOCK_FILES.iter().find(|it| Some(it.1) == declared.as_deref());
        by_name.or_else(|| LOCK_FILES.iter().find(|it| folder.join(it.0).exists())).map(|it| it.1)
    };
    project.ancestors().find_map(used_in).unwrap_or("npm")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_settings_declarations_and_bundles_are_support() {
        for path in ["a.js", "src/a.tsx", "lib/latest.mjs", "config.js", "src/app.config.ts", "src/d.ts"] {
            assert_eq!(role(path), Some(Role::Source), "{path}");
        }
        for path in [
            "a.test.js",
            "src/a.spec.tsx",
            "test.js",
            "benchmark.js",
            "src/__mocks__/a.js",
            "vite.config.ts",
            ".eslintrc.cjs",
            "a.d.ts",
            "a.d.mts",
            "web/a.min.js",
        ] {
            assert_eq!(role(path), Some(Role::Support), "{path}");
        }
        assert_eq!([role("a.json"), role("js"), role("a.js/b")], [None; 3]);
    }
}
