//! Results per test.

use super::{SIGN, jars, javac};
use crate::support::{Project, Report};

/// Runs `app.SignTest` with a framework's own runner.
fn run(test: &str, libraries: &[&str], runner: &[&str]) -> Report {
    let class_path = format!("out:{}", jars(libraries));
    let project = Project::new(&[("Sign.java", SIGN), ("SignTest.java", test)]).with_variable("CLASSPATH", class_path);
    javac(&project, "-proc:none -d out Sign.java SignTest.java");
    let output = project.glasstest(&[&["cover", "--quiet", "--", "java"], runner].concat());
    assert_ne!(output.status, Some(0), "{output:?}");
    project.report()
}

const OUTCOMES: [(&str, &str); 4] = [
    ("app.SignTest#assumes", "skipped"),
    ("app.SignTest#down", "failed"),
    ("app.SignTest#ignored", "skipped"),
    ("app.SignTest#up", "passed"),
];

#[track_caller]
fn assert_each_test_has_its_own(report: &Report) {
    assert_eq!(report.tests_of("up"), ["app.SignTest#up"]);
    assert_eq!(report.tests_of("down"), ["app.SignTest#down"]);
}

#[test]
fn junit_4_gives_results_per_test_by_itself_and_on_the_platform() {
    let test = "package app; import org.junit.*;
    public class SignTest {
        @Test(timeout = 60_000) public void up() { Sign.up(1); }
        @Test public void down() { Assert.assertEquals(5, Sign.down(1)); }
        @Test public void assumes() { Assume.assumeTrue(false); }
        @Ignore @Test public void ignored() {}
    }";
    for runner in [&["org.junit.runner.JUnitCore"][..], &["org.junit.platform.console.ConsoleLauncher", "-c"]] {
        let report = run(test, &["junit-platform-console-standalone"], &[runner, &["app.SignTest"]].concat());
        assert_eq!(report.tests(), OUTCOMES);
        assert_each_test_has_its_own(&report);
    }
}

#[test]
fn junit_3_gives_results_per_test() {
    let test = "package app;
    public class SignTest extends junit.framework.TestCase {
        public void testUp() { Sign.up(1); }
        public void testDown() { assertEquals(5, Sign.down(1)); }
    }";
    let report = run(test, &["junit", "hamcrest-core"], &["junit.textui.TestRunner", "app.SignTest"]);
    assert_eq!(report.tests(), [("app.SignTest#testDown", "failed"), ("app.SignTest#testUp", "passed")]);
    assert_eq!(report.tests_of("up"), ["app.SignTest#testUp"]);
}

#[test]
fn junit_5_tests_that_run_at_once_keep_their_own_flags() {
    let test = "package app; import org.junit.jupiter.api.*;
    class SignTest {
        static final java.util.concurrent.CyclicBarrier BOTH = new java.util.concurrent.CyclicBarrier(2);
        @Test void up() throws Exception { BOTH.await(); Sign.up(1); BOTH.await(); }
        @Test void down() throws Exception { BOTH.await(); Sign.down(1); BOTH.await(); Assertions.fail(); }
        @Test void assumes() { Assumptions.assumeTrue(false); }
        @Disabled @Test void ignored() {}
    }";
    let settings = ["enabled=true", "mode.default=concurrent", "config.strategy=fixed", "config.fixed.parallelism=4"]
        .map(|it| format!("-Djunit.jupiter.execution.parallel.{it}"));
    let mut runner: Vec<&str> = settings.iter().map(String::as_str).collect();
    runner.extend(["org.junit.platform.console.ConsoleLauncher", "-c", "app.SignTest"]);
    let report = run(test, &["junit-platform-console-standalone"], &runner);
    assert_eq!(report.tests(), OUTCOMES);
    assert_each_test_has_its_own(&report);
}

#[test]
fn testng_gives_results_per_test() {
    let test = "package app; import org.testng.*; import org.testng.annotations.*;
    public class SignTest {
        @Test(timeOut = 60_000) public void up() { Sign.up(1); }
        @Test public void down() { Assert.assertEquals(5, Sign.down(1)); }
        @Test public void assumes() { throw new SkipException(\"no\"); }
        @Test(dependsOnMethods = \"down\") public void ignored() {}
    }";
    let runner = ["org.testng.TestNG", "-usedefaultlisteners", "false", "-testclass", "app.SignTest"];
    let report = run(test, &["testng", "jcommander", "slf4j-api"], &runner);
    assert_eq!(report.tests(), OUTCOMES);
    assert_each_test_has_its_own(&report);
}
