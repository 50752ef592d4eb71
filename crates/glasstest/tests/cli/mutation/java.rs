//! Mutants in Java.

use super::{assert_agree, sh};
use crate::java::jars;
use crate::support::Project;

const JAVAC: &str = "javac -J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC -proc:none";

const AWKWARD: &str = r#"package app;
import java.io.IOException;
import java.util.function.IntUnaryOperator;
public class Lib {
    private final int size;
    private byte small = 1;
    Lib(int size) { this.size = size; }
    static void risky(int n) throws IOException { if (n < 0) throw new IOException(); }
    String shape(Object thing, long wide) {
        final int fixed = 2;
        StringBuilder out = new StringBuilder();
        byte[] bytes = {3, 4};
        small = 5;
        for (int at = 0; at < bytes.length; at++) {
            switch (at) { case fixed - 1: out.append(at > size ? 'x' : 65); break; default: out.append('a'); }
        }
        try { risky(size); } catch (IOException failed) { return null; }
        if (!(thing instanceof String text)) return "other";
        while (true) { if (wide >= 1L << 40) break; wide <<= 8; }
        IntUnaryOperator next = n -> n + small;
        return out.toString() + text.trim() + "=" + next.applyAsInt(bytes[1]) + (wide >> 40);
    }
}
"#;

const CHECK: &str = r#"package app;
public class LibTest {
    public static boolean passes() { return new Lib(1).shape("t", 1L << 40).equals("aAt=91"); }
    public static void main(String[] arguments) { System.exit(passes() ? 0 : 1); }
}
"#;

#[test]
fn each_mutant_compiles_by_itself_and_has_the_plain_verdict() {
    let project = Project::new(&[("Lib.java", AWKWARD), ("LibTest.java", CHECK)]);
    let command = format!("{JAVAC} -d out Lib.java LibTest.java && java -XX:TieredStopAtLevel=1 -cp out app.LibTest");
    project.mutate(&["--jobs", "2"], &sh(&command)).succeeded();
    project.assert_verdicts(&[
        ("'a'", "'b'", "killed"),
        ("small = 5;", "small = 6;", "killed"),
        ("n < 0", "n <= 0", "never-differed"),
    ]);
    let texts = project.mutated_texts();
    for (at, (text, _)) in texts.iter().enumerate() {
        for (name, text) in [("Lib", text.as_str()), ("LibTest", CHECK)] {
            project.write(&format!("all/m{at}/{name}.java"), text.replace("package app", &format!("package m{at}")));
        }
    }
    let call = |at| {
        format!(
            "try {{ System.out.println(m{at}.LibTest.passes()); }} catch (RuntimeException e) {{ System.out.println(false); }}"
        )
    };
    let calls = String::from_iter((0..texts.len()).map(call));
    project.write("all/All.java", format!("class All {{ public static void main(String[] words) {{ {calls} }} }}"));
    let all = format!("{JAVAC} -d all all/All.java all/*/*.java && java -cp all All");
    assert_agree(&texts, &project.plain(&sh(&all)).succeeded().stdout);
}

const STATEFUL: &str = "package app;
public class Lib {
    static int base = Integer.parseInt(\"1\") * 10;
    static int calls;
    public static int next() { return ++calls; }
    public static int seed() { return 20; }
    public static long drain(long n) { while (n > 0) n -= 1; return n; }
    public static void leave(boolean now) { if (now) System.exit(3); }
}";

/// The annotations are those of a test and of a class's set-up.
fn assert_warm_verdicts(imports: &str, [test, set_up]: [&str; 2], libraries: &[&str], runner: &[&str]) {
    let tests = format!(
        "package app; import {imports};
        public class LibTest {{
            static int seed;
            {set_up} public static void setUp() {{ seed = Lib.seed(); }}
            static void check(boolean holds) {{ if (!holds) throw new AssertionError(); }}
            {test} public void counts() {{ check(Lib.next() == 1); }}
            {test} public void drains() {{ Lib.drain(3); Lib.leave(false); }}
            {test} public void hasBase() {{ check(Lib.base == 10); }}
            {test} public void hasSeed() {{ check(seed == 20); }}
        }}"
    );
    let project = Project::new(&[("Lib.java", STATEFUL), ("LibTest.java", &tests)]);
    let project = project.with_variable("CLASSPATH", format!("out:{}", jars(libraries)));
    let count = project.root.with_file_name("count");
    let line = format!("echo >> '{}' && java -XX:TieredStopAtLevel=1 {}", count.display(), runner.join(" "));
    project.mutate(&["--jobs", "1", "--build", &format!("{JAVAC} -d out *.java")], &sh(&line)).succeeded();
    assert_eq!(std::fs::read(count).unwrap().len(), 1, "the command ran again");
    project.assert_verdicts(&[
        ("++calls", "--calls", "killed"),
        ("n -= 1;", "n += 1;", "runaway"),
        ("n > 0", "n >= 0", "unnoticed"),
        ("now", "true || (now)", "killed"),
    ]);
    assert_eq!(project.mutant("10", "11")["tests"][0], "app.LibTest#hasBase");
    assert_eq!(project.mutant("20", "21")["tests"][0], "app.LibTest#hasSeed");
}

#[test]
fn junit_4_runs_in_a_warm_jvm_with_fresh_static_state() {
    let runner = ["org.junit.runner.JUnitCore", "app.LibTest"];
    assert_warm_verdicts("org.junit.*", ["@Test", "@BeforeClass"], &["junit", "hamcrest-core"], &runner);
}

#[test]
fn junit_5_does_too() {
    let runner = ["org.junit.platform.console.ConsoleLauncher", "-c", "app.LibTest"];
    assert_warm_verdicts(
        "org.junit.jupiter.api.*",
        ["@Test", "@BeforeAll"],
        &["junit-platform-console-standalone"],
        &runner,
    );
}

#[test]
fn testng_does_too() {
    let runner = ["org.testng.TestNG", "-usedefaultlisteners", "false", "-testclass", "app.LibTest"];
    assert_warm_verdicts(
        "org.testng.annotations.*",
        ["@Test", "@BeforeClass"],
        &["testng", "jcommander", "slf4j-api"],
        &runner,
    );
}

#[test]
fn a_latin_1_source_keeps_its_bytes() {
    let test =
        r#"class LibTest { public static void main(String[] it) { assert Lib.mark(0).equals("\u00e8\u00e9"); } }"#;
    let project = Project::new(&[("LibTest.java", test)]);
    let lib = b"class Lib { // \xe9\xe9\xe9\xe9\n static byte small;\n static String mark(int n) {
        small = 127; return n > 0 ? \"\xe9\" : \"\xe8\" + '\xe9'; } }";
    project.write("Lib.java", lib);
    let line =
        format!("{JAVAC} -encoding ISO-8859-1 -d out *.java && java -XX:TieredStopAtLevel=1 -ea -cp out LibTest");
    project.mutate(&["--jobs", "1"], &sh(&line)).succeeded();
    project.assert_verdicts(&[("n > 0", "n >= 0", "killed"), ("n > 0", "false && (n > 0)", "never-differed")]);
}
