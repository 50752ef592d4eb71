//! How Java projects are laid out.

use std::path::Path;

use glasstest_model::Role;

/// Folders of build logic, of a build's output, and of projects that serve as test data.
const NOT_THE_PROJECTS_OWN: [&str; 10] =
    ["buildSrc", "build-logic", ".mvn", "target", "build", "test", "tests", "testdata", "vendor", "third_party"];

/// Modules that show or time the product, which are left out as such folders are in every language.
const BESIDE_THE_PRODUCT: [&str; 6] = ["example", "examples", "bench", "benchmark", "benchmarks", "perftest"];

/// The folders before `src`, and the source set after it, in the layout of Maven and Gradle.
fn source_set(path: &str) -> Option<(Vec<&str>, &str)> {
    let parts: Vec<&str> = path.split('/').collect();
    let at = parts.windows(3).position(|it| {
        it[0] == "src"
            && (it[2].starts_with("java") || matches!(it[2], "resources" | "kotlin" | "groovy" | "scala"))
            && !it[2].ends_with(".java")
    })?;
    Some((parts[..at].to_vec(), if parts[at + 2] == "resources" { "resources" } else { parts[at + 1] }))
}

pub fn role(path: &str) -> Option<Role> {
    let name = path.rsplit('/').next()?.strip_suffix(".java")?;
    let is_support = match source_set(path) {
        _ if matches!(name, "package-info" | "module-info") => true,
        Some((module, set)) => {
            let is_for_tests = set.starts_with("test") || set.contains("Test") || set.ends_with("-test");
            is_for_tests
                || matches!(set, "it" | "jmh" | "resources")
                || module.windows(2).any(|it| it == ["src", "it"])
                || module.iter().any(|it| NOT_THE_PROJECTS_OWN[..3].contains(it))
        }
        None => {
            let ends_in_it = name.strip_suffix("IT").is_some_and(|rest| rest.ends_with(char::is_lowercase));
            ends_in_it
                || ["Test", "Tests", "TestCase"].iter().any(|suffix| name.ends_with(suffix))
                || name.strip_prefix("Test").is_some_and(|rest| rest.starts_with(char::is_uppercase))
                || path.starts_with(".mvn/")
        }
    };
    Some(if is_support { Role::Support } else { Role::Source })
}

pub fn is_in_source_root(path: &str) -> bool {
    let is_apart = |folder: &&str| NOT_THE_PROJECTS_OWN.contains(folder) || BESIDE_THE_PRODUCT.contains(folder);
    source_set(path).is_some_and(|(module, _)| !module.iter().any(is_apart))
}

pub fn test_command(project: &Path) -> Option<Vec<String>> {
    let has = |names: &[&str]| names.iter().any(|name| project.join(name).is_file());
    let program = if has(&["pom.xml"]) {
        if has(&["mvnw"]) { "./mvnw" } else { "mvn" }
    } else if has(&["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"]) {
        if has(&["gradlew"]) { "./gradlew" } else { "gradle" }
    } else {
        return None;
    };
    Some(vec![program.into(), "test".into()])
}

/// Whether the builds of the project and of the modules at its top name JUnit, and none a later one than 4.
pub fn has_only_junit_4(project: &Path) -> bool {
    let modules = std::fs::read_dir(project).into_iter().flatten().flatten().map(|it| it.path());
    let names = ["pom.xml", "build.gradle", "build.gradle.kts", "libs.versions.toml"];
    let files = modules.chain([project.into()]).flat_map(|folder| names.map(|it| folder.join(it)));
    let text: String = files.flat_map(std::fs::read).map(|it| String::from_utf8_lossy(&it).into_owned()).collect();
    let has = |words: &[&str]| words.iter().any(|it| text.contains(it));
    has(&["<artifactId>junit<", "junit:junit"]) && !has(&["jupiter", "junit5", "JUnitPlatform", "starter-test"])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_and_build_logic_are_not_source() {
        for path in ["App.java", "src/Testament.java", "core/src/main/java/a/test/LoadTest.java", "src/org/java/A.java"]
        {
            assert_eq!(role(path), Some(Role::Source), "{path}");
        }
        for path in [
            "AppTest.java",
            "src/test/java/Helper.java",
            "a/src/integrationTest/java/Helper.java",
            "src/it/sample/src/main/java/App.java",
            "src/test/resources/sample/src/main/java/App.java",
            "buildSrc/src/main/java/Plugin.java",
            "src/main/java/module-info.java",
        ] {
            assert_eq!(role(path), Some(Role::Support), "{path}");
        }
        assert_eq!(role("App.kt"), None);
    }

    #[test]
    fn only_package_folders_may_have_any_name() {
        assert!(is_in_source_root("core/src/main/java/com/acme/test/build/App.java"));
        assert!(!is_in_source_root("target/it/sample/src/main/java/App.java"));
        assert!(!is_in_source_root("test/App.java"));
        assert!(is_in_source_root("src/main/java/com/example/App.java"));
        assert!(!is_in_source_root("benchmarks/src/main/java/App.java"));
    }
}
