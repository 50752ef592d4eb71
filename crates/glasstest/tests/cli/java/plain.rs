//! `javac` and `java` with no build tool.

use std::fs;

use super::{SIGN, jars, javac, sh};
use crate::support::Project;

const ENDINGS: &str = r#"package app;
public class Endings {
    static void exit() { System.exit(3); }
    static void halt() { Runtime.getRuntime().halt(4); }
    static void kill() throws Exception {
        new ProcessBuilder("sh", "-c", "kill -9 " + ProcessHandle.current().pid()).start();
        Thread.sleep(60_000);
    }
    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            for (String how : new String[] {"exit", "halt", "kill"}) {
                var child = new ProcessBuilder(System.getProperty("java.home") + "/bin/java", "-jar", "app é.jar", how);
                child.environment().keySet().removeIf(name -> !name.equals("PATH") && !name.startsWith("L"));
                System.out.println(child.start().waitFor());
            }
        } else if (args[0].equals("exit")) exit();
        else if (args[0].equals("halt")) halt();
        else kill();
    }
}"#;

#[test]
fn child_jvms_lose_nothing_however_they_end() {
    let project = Project::new(&[("my src/Endings.java", ENDINGS)]).with_variable("LC_ALL", "C.UTF-8");
    javac(
        &project,
        "-encoding UTF-8 -d out 'my src/Endings.java' && jar -cfe 'app é.jar' app.Endings -C out . && rm -r out",
    );
    let before = project.snapshot();
    let output = project.cover(&["java", "-jar", "app é.jar"]);
    assert_eq!((output.stdout.as_str(), output.stderr.as_str()), ("3\n4\n137\n", ""));
    assert_eq!(project.report().figures("main", "branch"), [8, 8]);
    assert_eq!(project.report().figures("halt", "statement"), [1, 1]);
    assert_eq!(project.snapshot(), before);
}

#[test]
fn a_spring_boot_jar_is_measured() {
    let main = "package app; public class Main {
        public static void main(String[] args) { org.junit.Assert.assertEquals(1, Sign.up(1)); }
    }";
    let manifest = "Main-Class: org.springframework.boot.loader.launch.JarLauncher\nStart-Class: app.Main\n";
    let project = Project::new(&[("app/Main.java", main), ("app/Sign.java", SIGN), ("manifest", manifest)])
        .with_variable("LIBRARY", jars(&["junit"]))
        .with_variable("LOADER", jars(&["spring-boot-loader"]));
    let pack = "cd out && mkdir BOOT-INF/lib && cp \"$LIBRARY\" BOOT-INF/lib && jar -xf \"$LOADER\" \
        && jar -c0fm ../app.jar ../manifest . && cd .. && rm -r out";
    javac(&project, &format!("-cp \"$LIBRARY\" -d out/BOOT-INF/classes app/*.java && {pack}"));
    assert_eq!(project.cover(&["java", "-jar", "app.jar"]).stderr, "");
    assert_eq!(project.report().figures("main", "statement"), [1, 1]);
    assert_eq!(project.report().figures("up", "branch"), [1, 2]);
}

#[test]
fn a_named_module_is_measured() {
    let main = "package app; public class Main {
        public static void main(String[] args) { System.out.print(Main.class.getModule().getName() + Sign.up(1)); }
    }";
    let project =
        Project::new(&[("app/Main.java", main), ("app/Sign.java", SIGN), ("module-info.java", "module m {}")]);
    javac(&project, "-d modules/m module-info.java app/*.java");
    assert_eq!(project.cover(&["java", "-p", "modules", "-m", "m/app.Main"]).stdout, "m1");
    assert_eq!(project.report().figures("up", "branch"), [1, 2]);
}

#[test]
fn code_that_does_not_compile_shows_the_compilers_own_error() {
    let project = Project::new(&[("Bad.java", "class Bad {\n  int f() { return missing; }\n}")]);
    let plain = project.plain(&["javac", "Bad.java"]);
    let measured = project.glasstest(&["cover", "--quiet", "--", "javac", "Bad.java"]);
    assert!(plain.stderr.starts_with("Bad.java:2: error") && measured.stderr.starts_with(&plain.stderr));
    assert_eq!(measured.status, plain.status);
}

#[test]
fn only_what_changed_is_compiled_again_and_stale_classes_run_as_they_are() {
    let main = "public class Main { public static void main(String[] a) { System.out.print(app.Sign.up(1)); } }";
    let project = Project::new(&[("Main.java", main), ("app/Sign.java", SIGN)]);
    let bundles = || {
        let caches = fs::read_dir(project.cache.join("glasstest")).unwrap();
        let files = caches.flat_map(|it| fs::read_dir(it.unwrap().path().join("java/compiled"))).flatten();
        files.map(|it| it.unwrap().metadata().unwrap().modified().unwrap()).collect::<Vec<_>>()
    };
    javac(&project, "Main.java app/Sign.java");
    assert_eq!(project.cover(&["java", "Main"]).stdout, "1");
    let first = bundles();

    project.write("app/Sign.java", SIGN.replace("n > 0", "n > 1"));
    assert_eq!(project.cover(&["java", "Main"]).stdout, "1");
    assert!(project.report().skipped("file")[0]["reason"].as_str().unwrap().contains("changed since"));

    assert_eq!(project.cover(&sh("javac app/Sign.java && java Main")).stdout, "0");
    assert_eq!(project.report().figures("up", "branch"), [1, 2]);
    let second = bundles();
    assert!(first.len() == 2 && second.len() == 3 && first.iter().all(|it| second.contains(it)));
}

#[test]
fn twins_are_compiled_as_the_users_classes_were() {
    let source = r#"import lombok.*;
    @Builder public class Box {
        @Builder.Default int size = 3;
        final Object lock = new Object();
        @SneakyThrows static String parameter(@NonNull String wanted) {
            val method = Box.class.getDeclaredMethod(wanted, String.class);
            return method.getParameters()[0].getName();
        }
        public static void main(String[] args) {
            Runnable show = () -> System.out.print(builder().size(4).build().size + parameter("parameter") + "é".length());
            show.run();
        }
    }"#;
    let project = Project::new(&[("Box.java", source)]).with_variable("LOMBOK", jars(&["lombok"]));
    let line = "javac -parameters --release 8 -encoding ISO-8859-1 -cp \"$LOMBOK\" -d out Box.java && java -cp out Box";
    assert_eq!(project.cover(&sh(line)).stdout, "4wanted2");
    let report = project.report();
    assert_eq!(report.0["coverage"]["statement"]["covered"], 6, "{}", report.0["skipped"]);
    assert_eq!(report.0["coverage"]["statement"]["total"], 7);
    // Only the default's initialiser did not run.
    assert_eq!(report.0["coverage"]["function"]["covered"], 4);
    assert_eq!(report.0["coverage"]["function"]["total"], 5);
}
