//! Mutants in C.

use super::sh;
use crate::support::{Project, assert_fails, assert_says};

const STRICT: &str = r#"#include <stddef.h>
#include <string.h>
#define LARGER(a, b) ((a) > (b) ? (a) : (b))
#define BUMP(x) do { ++*(x); } while (0)
static int twice(int n) { return n * 2; }
int score(unsigned count, const char *name, int *calls) {
    char tag[] = "ab";
    unsigned long long wide = 1ULL << count;
    int total = 0, at;
    BUMP(calls);
    if (!name || count > 0u) /* a comment */
        total = twice(LARGER(total + 3, 1));
    for (at = 0; at < 2; at++) {
        switch (at) { case 1: total += (int)(wide >> 40); break; default: total -= tag[at] == 'a'; }
    }
#ifdef NEVER
    if (total) return 7;
#endif
    return name && strcmp(name, "x") == 0 ? -1 : total;
}
ptrdiff_t gap(const char *from, const char *to) { return to - from; }
"#;

const STRICT_TEST: &str = r#"#include <stddef.h>
int score(unsigned, const char *, int *);
ptrdiff_t gap(const char *, const char *);
int main(void) {
    static const char text[] = "abc";
    int calls = 0;
    return !(score(40, "y", &calls) == 6 && score(1, "x", &calls) == -1 && calls == 2 && gap(text, text + 2) == 2);
}
"#;

#[test]
fn each_mutant_compiles_under_strict_flags_and_has_the_plain_verdict() {
    let project = Project::new(&[("lib.c", STRICT), ("test_lib.c", STRICT_TEST)]);
    let build = "cc -std=c99 -pedantic -Wall -Wextra -Werror lib.c test_lib.c -o check";
    let before = project.snapshot();
    project.mutate(&["--jobs", "2"], &sh(&format!("{build} && ./check"))).succeeded();
    assert!(project.snapshot() == before);
    project.assert_verdicts(&[
        ("1ULL", "2ULL", "killed"),
        ("at < 2", "at <= 2", "unnoticed"),
        ("LARGER(total + 3, 1)", "LARGER(total - 3, 1)", "killed"),
        ("\"x\"", "\"X\"", "killed"),
    ]);
    let mutants = project.mutants();
    assert!(mutants.iter().all(|it| it["replacement"] != "count >= 0u" && it["replacement"] != "to + from"));
    assert_says(&project.report().0["mutation"].to_string(), &["`#if` leaves it out"]);
    project.with_each_mutant(|_, mutant| {
        // That one reads outside its array.
        if mutant["status"] != "Timeout" && mutant["replacement"] != "at--" {
            project.plain(&sh(build)).succeeded();
            assert_eq!(mutant["status"] == "Killed", project.plain(&["./check"]).status != Some(0), "{mutant}");
        }
    });
}

const HARMFUL: &str = r#"#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
void crash(void), descend(void), flood(void), eat(void), erase(void);
unsigned long long spin(unsigned long long n) {
    while (n != 0) n -= 2;
    return n;
}
void guarded(const char *harm) {
    if (harm == (char *)1) crash();
    if (harm == (char *)2) descend();
    if (harm == (char *)3) pause();
    if (harm == (char *)4) flood();
    if (harm == (char *)5) eat();
    if (harm == (char *)6) erase();
}
"#;

const HARMS: &str = r#"#include <stdio.h>
#include <stdlib.h>
#include <string.h>
unsigned long long spin(unsigned long long);
void guarded(const char *);
void crash(void) { *(volatile int *)0 = 1; }
void descend(void) { descend(); puts(""); }
void flood(void) { static char page[1 << 16]; for (;;) fwrite(page, 1, sizeof page, stdout); }
void eat(void) { for (;;) memset(malloc(1 << 20), 1, 1 << 20); }
void erase(void) { system("rm -f check lib.c data"); }
int main(void) { guarded(0); return spin(4) || !fopen("data", "r"); }
"#;

#[test]
fn a_harmful_mutant_is_detected_and_contained() {
    let project = Project::new(&[("lib.c", HARMFUL), ("test_lib.c", HARMS), ("data", "")]);
    let before = project.snapshot();
    project.mutate(&["--build", "cc -w lib.c test_lib.c -o check", "--jobs", "1"], &["./check"]).succeeded();
    assert!(project.snapshot() == before);
    for (harm, verdict) in (1..).zip(["killed", "killed", "runaway", "runaway", "runaway", "killed"]) {
        let test = format!("harm == (char *){harm}");
        project.assert_verdicts(&[
            (&test, &format!("1 || ({test})"), verdict),
            (&test, &format!("0 && ({test})"), "never-differed"),
        ]);
    }
    project.assert_verdicts(&[("n -= 2", "n += 2", "runaway")]);
    assert_fails(project.mutate(&["--build", "echo broken; false"], &["./check"]), 2, &["the build fails", "broken"]);
}

const CMAKE: &str = "cmake_minimum_required(VERSION 3.16)
project(sample C)
enable_testing()
add_executable(check lib.c test_lib.c)
add_test(NAME up COMMAND check up)
add_test(NAME down COMMAND check down)
set_tests_properties(down PROPERTIES PASS_REGULAR_EXPRESSION \"^-1\")
";

#[test]
fn a_project_that_is_already_built_has_its_tests_run_one_by_one() {
    let lib = "#define STEP 1\nint up(int n) { return n + STEP; }\nint down(int n) { return n - STEP; }\n";
    let test = "#include <stdio.h>\nint up(int), down(int);
        int main(int count, char **words) { return *words[1] == 'u' ? up(1) != 2 : !printf(\"%d\", down(0)); }";
    let project = Project::new(&[("lib.c", lib), ("test_lib.c", test), ("CMakeLists.txt", CMAKE)]);
    project.plain(&sh("cmake -B build && cmake --build build")).succeeded();
    let (before, command) = (project.snapshot(), ["ctest", "--test-dir", "build"]);
    project.mutate(&["--jobs", "2"], &command).succeeded();
    assert!(project.snapshot() == before);
    assert_eq!(project.mutant("n + STEP", "n - STEP")["tests"][0], "up");
    assert_eq!(project.mutant("n - STEP", "n + STEP")["tests"][0], "down");
    assert_says(&project.mutate(&[], &command).succeeded().stderr, &["4 verdicts were reused"]);
    // A macro is in no function, and may matter to all.
    project.write("lib.c", format!("#define UNUSED\n{lib}"));
    assert!(!project.mutate(&["--jobs", "1"], &command).succeeded().stderr.contains("reused"));
}

#[test]
fn what_no_switch_can_show_gets_a_build_of_its_own() {
    let lib =
        "#define LIMIT 3\n#define SPARE 8\nlong square(int n) { long wide = n; return n > LIMIT ? wide * wide : 0; }\n";
    let test = "#include \"table.h\"\nlong square(int);\nint main(void) { return square(4) != 16 || square(99999) != 9999800001 || SIZE != 5; }";
    let generator = "#include <stdio.h>\nint main(void) { return !printf(\"#define SIZE %d\\n\", 5); }";
    let makefile = "test: check\n\t./check\ncheck: table.h lib.c\n\tcc lib.c test_lib.c -o check\ntable.h: gen.c\n\tcc gen.c -o gen\n\t./gen > table.h\n";
    let project = Project::new(&[("lib.c", lib), ("test_lib.c", test), ("gen.c", generator), ("Makefile", makefile)]);
    project.mutate(&["--operators", "constant,data-type,number", "--jobs", "1"], &["make", "test"]).succeeded();
    project.assert_verdicts(&[
        ("3", "4", "killed"),
        ("8", "9", "unnoticed"),
        ("long", "int", "killed"),
        ("5", "6", "killed"),
    ]);
}

#[test]
fn a_loop_that_is_only_longer_is_no_runaway() {
    let code =
        "int work(int n) {\n    volatile int rounds = n / 1000;\n    while (rounds > 0) rounds--;\n    return 1;\n}\n";
    let test = "int work(int);\nint main(void) { return !work(2000); }\n";
    let project = Project::new(&[("lib.c", code), ("test_lib.c", test)]);
    project.mutate(&["lib.c:2-2"], &sh("cc lib.c test_lib.c -o check && ./check")).succeeded();
    project.assert_verdicts(&[("n / 1000", "n * 1000", "unnoticed")]);
}

/// It includes itself as a template, and is saved as Latin-1.
const CONFIGURED: &[u8] = b"#ifndef AGAIN
#define AGAIN
#include \"lib.c\"
#else
#include \"config.h\"
/* Caf\xe9 */
int is_supported(const char *text) { return !__builtin_strcmp(text, \"\xe9\"); }
number next(number n) {
#if HAVE_STEP && defined QUICK
    return n + 1;
#else
    return n + 2 - 1;
#endif
}
#endif
";

const MESON: &str = "project('sample', 'c')
configure_file(output: 'config.h', configuration: {'HAVE_STEP': 1, 'number': 'int'})
test('next', executable('check', 'lib.c', 'test_lib.c', c_args: '-DQUICK'))
";

#[test]
fn source_is_mutated_as_its_build_compiles_it() {
    let test = "int is_supported(const char *), next(int);
int main(void) { return is_supported(\"\\351\") ? next(1) < 2 : 77; }";
    let project = Project::new(&[("test_lib.c", test), ("meson.build", MESON)]);
    project.write("lib.c", CONFIGURED);
    project.glasstest(&["mutate", "--jobs", "1", "--operators", "arithmetic,number,negation"]).succeeded();
    project.assert_verdicts(&[("n + 1", "n - 1", "killed"), ("1", "2", "unnoticed")]);
    assert!(project.mutants().iter().all(|it| it["line"] != 12));
    // The test skips itself under this one.
    assert!(project.mutants().iter().all(|it| it["line"] != 7 || it["verdict"] != "killed"));
    let said = project.glasstest(&["generate", "lib.c::next", "--criteria", "mutants"]).succeeded();
    assert_says(&said.stdout, &["assert(next("]);
}
