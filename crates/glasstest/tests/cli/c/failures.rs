//! Code that doesn't compile or crashes, and a machine without libclang.

use super::{COMPILERS, cover};
use crate::support::Project;

#[test]
fn the_compilers_own_errors_are_shown_at_the_users_own_path() {
    let cases = [
        ("", "int main(void) {\n  return missing;\n}\n"),
        ("", "#include \"absent.h\"\n"),
        ("-Wall -Werror", "static int idle(void) { return 0; }\nint main(void) { return 0; }\n"),
    ];
    for (compiler, (flags, program)) in COMPILERS.into_iter().flat_map(|it| cases.map(|case| (it, case))) {
        let project = Project::new(&[("a.c", program)]);
        let line = format!("{compiler} {flags} -c \"$PWD/a.c\"");
        let plain = project.plain(&["sh", "-c", &line]);
        let measured = project.glasstest(&["cover", "--quiet", "--", "sh", "-c", &line]);
        assert_eq!((plain.status, measured.status), (Some(1), Some(1)));
        assert!(measured.stderr.starts_with(&plain.stderr), "{}\n{}", plain.stderr, measured.stderr);
    }
}

#[test]
fn a_probe_that_does_not_compile_is_taken_back() {
    // The variable takes the name of a register.
    let program = "int clash(int a) {\n  float glasstest_r0 = 2;\n  while (a) a--;\n  return glasstest_r0;\n}\n\
                   int main(void) { return clash(1) - 2; }\n";
    let project = Project::new(&[("a.c", program)]);
    for compiler in COMPILERS {
        let report = cover(&project, &format!("{compiler} a.c -o out && ./out"));
        assert_eq!(report.figures("main", "statement"), [1, 1]);
        let is_listed = |it: &serde_json::Value| it["line"] == 1 && it["reason"].to_string().contains("don't compile");
        assert!(matches!(report.skipped("function")[..], [it] if is_listed(it)), "{}", report.0["skipped"]);
    }
}

#[test]
fn functions_that_can_take_no_probes_are_listed() {
    let program = "int nests(int a) { int inner(void) { return a; } return inner(); }\n\
                   int shares(int a) {\n#pragma omp critical\na++;\nreturn a; }\n\
                   int main(void) { return nests(1) + shares(1) - 3; }\n";
    let report = cover(&Project::new(&[("a.c", program)]), "gcc -fopenmp a.c -o out && ./out");
    assert_eq!(report.skipped("function").iter().map(|it| it["line"].clone()).collect::<Vec<_>>(), [1, 2]);
    assert_eq!(report.figures("main", "statement"), [1, 1]);
}

#[test]
fn a_crash_loses_nothing() {
    for (crash, status) in [("*nowhere = 1", 139), ("abort()", 134), ("raise(SIGKILL)", 137)] {
        let program = format!(
            "#include <signal.h>\n#include <stdlib.h>\nint *volatile nowhere;\n\
             int main(int count, char **words) {{\n  if (count) count++;\n  {crash};\n  return count;\n}}\n"
        );
        let project = Project::new(&[("a.c", &program)]);
        let output = project.glasstest(&["cover", "--", "sh", "-c", "ulimit -c 0; gcc -O2 a.c -o out && ./out"]);
        assert_eq!(output.status, Some(status), "{}", output.stderr);
        assert_eq!(project.report().figures("main", "statement"), [3, 4], "{crash}");
    }
}

#[test]
fn the_runtime_is_unseen_by_mocks_and_sanitizers() {
    let program = r#"
        #include <errno.h>
        #include <pthread.h>
        int __wrap_open(void) { __builtin_trap(); }
        static int mmap;
        void *work(void *it) { return it ? it : &mmap; }
        int main(void) {
            int before = errno;
            pthread_t thread;
            pthread_create(&thread, 0, work, &thread);
            work(0), work(&before);
            return before + pthread_join(thread, 0);
        }
    "#;
    let project = Project::new(&[("a.c", program)]);
    for flags in ["-Wl,--wrap=open -O2 -flto", "-static", "-fsanitize=address,undefined"] {
        let report = cover(&project, &format!("gcc {flags} -pthread a.c -o out && ASAN_OPTIONS=detect_leaks=0 ./out"));
        assert_eq!(report.figures("work", "branch"), [2, 2], "{flags}");
    }
}

#[test]
fn without_libclang_c_says_what_to_install_and_other_languages_go_on() {
    let project = Project::new(&[("a.c", "int main(void) { return 0; }\n")]).with_variable("LIBCLANG_PATH", "/nowhere");
    let output = project.glasstest(&["cover", "--", "sh", "-c", "cc a.c && ./a.out"]);
    assert_eq!((output.status, output.stderr.lines().count()), (Some(2), 1), "{}", output.stderr);
    assert!(output.stderr.contains("install"), "{}", output.stderr);

    project.write("main.js", "function f() {}\nf()\n");
    let report = cover(&project, "cc a.c && ./a.out && node main.js");
    assert_eq!(report.figures("f", "function"), [1, 1]);
    assert!(matches!(report.skipped("file")[..], [it] if it["reason"].to_string().contains("libclang")));
}
