//! How C's own constructs are counted. Each figure is worked out from the definitions of the criteria.

use super::{COMPILERS, cover};
use crate::support::{Project, Report};

/// The program must print what it prints unmeasured, and give the same figures under both compilers and from a trace.
fn measure(flags: &str, files: &[(&str, &str)]) -> Report {
    let project = Project::new(files);
    let figures = |report: &Report| -> Vec<_> { report.functions().map(|it| it["coverage"].clone()).collect() };
    let sources: Vec<_> =
        files.iter().map(|it| it.0).filter(|it| it.ends_with(".c") && !it.starts_with("inner")).collect();
    let line = |compiler: &str| format!("{compiler} {flags} {} -o out && ./out", sources.join(" "));
    let [gcc, clang] = COMPILERS.map(|compiler| {
        let command = ["sh", "-c", &line(compiler)];
        assert_eq!(project.cover(&command).stdout, project.plain(&command).succeeded().stdout);
        project.report()
    });
    project
        .glasstest(&["cover", "--quiet", "--trace", "--criteria", "all", "--", "sh", "-c", &line("gcc")])
        .succeeded();
    assert_eq!(figures(&project.report()), figures(&gcc), "from a trace");
    assert_eq!(figures(&clang), figures(&gcc), "under clang");
    assert_eq!([gcc.skipped("file"), gcc.skipped("function")], [[] as [&serde_json::Value; 0]; 2]);
    gcc
}

#[test]
fn the_projects_macros_have_decisions_and_the_systems_have_none() {
    let program = r#"
        #include <assert.h>
        #include <stdio.h>
        #include <sys/param.h>
        #define LARGER(a, b) ((a) > (b) ? (a) : (b))
        #define CHECK(test) do { if (!(test)) { puts(#test); return -1; } } while (0)
        #define REQUIRE(test) assert(test)
        #define LOG(format, ...) printf(format "\n", ##__VA_ARGS__)
        #define TWICE(action) action; action
        int own(int a) { return LARGER(a, LARGER(1, a)); }
        int systems(int a) { REQUIRE(a > 0); return MAX(a, 3); }
        int inside(int a) { assert(a > 0 && a < 9); return a; }
        int checks(int a) {
            CHECK(a > 0
                  && a < 9); LOG("%d", a);
            LOG("done");
            return 0;
        }
        int repeats(int a) { TWICE(a++); return a; }
        int main(void) { return own(5) + systems(1) + inside(1) + checks(1) + repeats(0) - 11; }
    "#;
    let report = measure("", &[("a.c", program)]);
    let conditions = ["own", "systems", "inside", "checks"].map(|it| report.figures(it, "condition"));
    assert_eq!(conditions, [[3, 6], [0, 0], [2, 4], [2, 4]]);
    assert_eq!(["statement", "line", "loop"].map(|it| report.figures("checks", it)), [[4, 4], [4, 4], [0, 0]]);
    assert_eq!(report.figures("repeats", "statement"), [2, 2]);
}

#[test]
fn gnu_extensions_keep_their_meaning() {
    let program = r#"
        #include <stdio.h>
        #include <stdlib.h>
        int or_else(int a) { return a++ ?: 7; }
        int block(int a) { return ({ int b = a * 2; if (b > 4) b--; b; }); }
        int ranges(int a) { switch (a) { case 1 ... 5: a++; __attribute__((fallthrough)); case 6: return a; } return 0; }
        int computed(int a) { void *to[] = {&&even, &&odd}; goto *to[a % 2]; even: return 0; odd: return 1; }
        int leaves(int a) { for (;;) { for (;;) return ({ if (a--) break; a; }); } }
        int literal(int a) { int *p = 0; switch (a) { case 1: p = (int[]){a, 2}; a = p[1]; } return a; }
        int typed(int a) { __typeof__(a ? 1 : 2) b = __builtin_constant_p(a) ? 0 : a; __asm__("" : "+r"(b)); return b; }
        int unrolled(int a) {
            #pragma GCC unroll 2
            for (int i = 0; i < 4; i++) a += i;
            return a;
        }
        int halts(int a) { switch (a) { case 0: exit(0); case 1: return 1; } return 2; }
        int main(void) {
            printf("%d %d %d %d %d ", or_else(0), or_else(3), block(1), ranges(2), computed(1));
            printf("%d %d %d %d\n", leaves(1), literal(1), typed(4), unrolled(0));
            return halts(0);
        }
    "#;
    let report = measure("", &[("a.c", program)]);
    let branches = ["or_else", "block", "ranges", "typed", "halts"].map(|it| report.figures(it, "branch"));
    assert_eq!(branches, [[2, 2], [1, 2], [1, 3], [0, 0], [1, 3]]);
    assert_eq!(["block", "computed", "halts"].map(|it| report.figures(it, "statement")), [[4, 5], [3, 4], [2, 4]]);
}

#[test]
fn c11_atomics_and_generics_are_measured() {
    let program = r#"
        #include <stdatomic.h>
        static atomic_int hits;
        int count(void) { _Atomic long own = 1; _Atomic(int) more = 2; if (atomic_load(&hits) == 0) atomic_fetch_add(&hits, own + more); return hits; }
        int pick(int a) { return _Generic(a, int: a ? 1 : 2, default: a ? 1.0 : 2.0); }
        int value(int a) { int b = ({ again: a += STEP; }); return a + b; }
        int main(void) { return count() + pick(1) + value(1) - 14; }
    "#;
    let project = Project::new(&[("a.c", program)]);
    for compiler in COMPILERS {
        let report = cover(&project, &format!("{compiler} -std=c11 '-DSTEP=4 /* -pedantic */' a.c -o out && ./out"));
        assert_eq!(["count", "pick"].map(|it| report.figures(it, "branch")), [[1, 2], [1, 2]], "{compiler}");
        assert_eq!(report.figures("count", "statement"), [5, 5]);
    }
}

#[test]
fn strict_c89_builds_pass() {
    let program = "int sign(int a)\n{\n\tint b = a < 0 ? -1 : 1;\n\tint c;\n\tfor (c = 0; c < a; c++) {\n\
                   \t\tint d = c;\n\t\tb += d;\n\t}\n\treturn b;\n}\nint main(void) { return sign(0) - 1; }\n";
    let flags = "-std=c89 -pedantic-errors -Wall -Wextra -Wconversion -Wshadow -Wundef -Wunused-macros -Werror -O2";
    assert_eq!(measure(flags, &[("a.c", program)]).figures("sign", "statement"), [3, 5]);
}

#[test]
fn files_included_more_than_once_are_merged() {
    let files = [
        ("shared.h", "static inline int sign(int a) { if (a < 0) return -1; return 1; }\n"),
        ("inner.c", "static int NAME(twice)(int a) { if (a) return 2 * a; return 0; }\n"),
        (
            "a.c",
            "#include \"shared.h\"\n#define NAME(x) x##_1\n#include \"inner.c\"\n#undef NAME\n#define NAME(x) x##_2\n\
             #include \"inner.c\"\nint other(void);\nint main(void) { return sign(1) + other() + twice_1(0) + twice_2(1) - 2; }\n",
        ),
        ("b.c", "#include \"shared.h\"\nint other(void) { return sign(-1); }\n"),
    ];
    let report = measure("", &files);
    assert_eq!(report.functions().count(), 4);
    assert_eq!(["sign", "NAME(twice)"].map(|it| report.figures(it, "branch")), [[2, 2], [2, 2]]);
}

#[test]
fn no_line_is_missed_that_ran_in_some_version_of_its_function() {
    let header = "static inline int both(int a) {\n  if (TEST(a))\n    return 1;\n  return 0;\n}\n\
                  static inline int second(int a) { return TEST(a); }\n";
    let files = [
        ("shared.h", header),
        (
            "a.c",
            "#define TEST(a) (a && a < 9)\n#include \"shared.h\"\nint b(void);\nint main(void) { return both(0) + both(9) + b(); }\n",
        ),
        ("b.c", "#define TEST(a) a\n#include \"shared.h\"\nint b(void) { return both(1) - 1; }\n"),
        (
            "c.c",
            "#define TEST(a) !a\n#include \"shared.h\"\n__attribute__((constructor)) void c(void) { second(1); }\n",
        ),
    ];
    let report = measure("", &files);
    assert_eq!(["covered", "total"].map(|it| report.0["coverage"]["line"][it].clone()), [7, 7]);
    assert_eq!(["both", "second"].map(|name| report.functions().filter(|it| it["name"] == name).count()), [2, 1]);
}

#[test]
fn lines_are_the_files_own_however_it_is_saved_or_numbered() {
    let program = "\u{feff}#define ONE \\\r\n 1\r\nint f(int a)\r\n{\r\n#line 900 \"grammar.y\"\r\n\tif (a) /* é */\r\n\
                   #if 0\r\n\t\treturn 5;\r\n#else\r\n\t\treturn ONE;\r\n#endif\r\n\u{c}\r\n\treturn 0;\r\n}\r\n\
                   int main(void) { return f(0); }\r\n";
    let project = Project::new(&[("é b/a.c", program)]);
    for compiler in COMPILERS {
        cover(&project, &format!("{compiler} 'é b/a.c' -o out && ./out"));
        let lcov = project.glasstest(&["report", "--format", "lcov"]).stdout;
        let lines: Vec<_> = lcov.lines().filter(|it| it.starts_with("DA:")).collect();
        assert_eq!(lines, ["DA:6,1", "DA:10,0", "DA:13,1", "DA:15,1"], "{compiler}");
    }
}

#[test]
fn variables_that_other_code_can_write_are_left_out_of_data_flow() {
    let program = r#"
        void set(int *p) { *p = 1; }
        int f(int given[]) {
            int taken, passed[1], kept[1] = {0};
            static int lasting;
            set(&taken); set(passed); set(given); set(&given[0]);
            lasting++;
            return taken + passed[0] + kept[0] + lasting;
        }
        int main(void) { return f((int[]){0}) - 3; }
    "#;
    let report = measure("", &[("a.c", program)]);
    let reasons = format!("{:?}", report.skipped("criterion"));
    let listed = ["taken", "passed", "lasting", "kept", "given"].map(|it| reasons.contains(&format!("`{it}`")));
    assert_eq!(listed, [true, true, true, false, false], "{reasons}");
}

#[test]
fn a_fragment_has_a_graph_though_its_names_are_not_declared() {
    let project = Project::new(&[
        ("bare.c", "total = 0;\nwhile (i < n) {\n  if (items[i] > 0 && ok) total++;\n  i++;\n}\n"),
        ("lone.c", "#include \"gone.h\"\nCount f(Count a) { if (a > LIMIT) return 0; return a; }\n"),
    ]);
    for (file, complexity) in [("bare.c", 4), ("lone.c", 2)] {
        let graph = project.glasstest(&["graph", file, "--format", "json"]).succeeded().stdout;
        let squeezed: String = graph.split_whitespace().collect();
        assert!(squeezed.contains(&format!("\"complexity\":{complexity}")), "{graph}");
    }
}
