//! Slices of random programs. The static slice, run as a program, gives the original's values at the criterion, and the
//! dynamic slice lies within it.
//!
//! The functions are given calls of `observe`, whose one statement is the criterion, and statements that call one another
//! and use a global and an array.

use fastrand::Rng;

use super::generate::{Extras, Program, VARIABLES};
use super::print::Language::{self, *};
use crate::slices::{run_slice, slice};
use crate::support::Project;

const FUNCTIONS: usize = 24;
/// The others may call these, which call none.
const CALLEES: usize = 4;
const CRITERION: &str = "\"seen";

/// As those of the printer, but no call's result is printed.
const FRAMES: [&str; 5] = [
    "shared = [0, 0, 0, 0]\nlevel = [0]\ndef observe(n):\n    print(\"seen\", n)\n\
     def checked(n):\n    return n // n * n\ndef items(n):\n    return [0] * n\n\
     def show(f, *arguments):\n    try:\n        f(*arguments)\n    except ArithmeticError:\n        pass\nFUNCTIONS\nCALLS",
    "const shared = [0, 0, 0, 0];\nlet level = 0;\nfunction observe(n) {\nconsole.log(\"seen \" + n);\n}\n\
     function checked(n) { if (n == 0) throw new Error(); return n; }\nfunction items(n) { return Array(n).fill(0); }\n\
     function show(f, ...numbers) { try { f(...numbers); } catch {} }\nFUNCTIONS\nCALLS",
    "public class Main {\nstatic int[] shared = new int[4];\nstatic int level;\n\
     static void observe(int n) {\nSystem.out.println(\"seen \" + n);\n}\n\
     interface Function { int of(int a, int b, int c, int fuel); }\n\
     static int checked(int n) { return n / n * n; }\nstatic int[] items(int n) { return new int[n]; }\n\
     static void show(Function f, int a, int b, int c, int fuel) { try { f.of(a, b, c, fuel); } catch (RuntimeException e) {} }\n\
     FUNCTIONS\npublic static void main(String[] arguments) {\nCALLS}\n}\n",
    "#include <stdio.h>\nint shared[4];\nint level;\nvoid observe(int n) {\nprintf(\"seen %d\\n\", n);\n}\n\
     void show(int (*f)(int, int, int, int), int a, int b, int c, int fuel) { f(a, b, c, fuel); }\n\
     FUNCTIONS\nint main(void) {\nCALLSreturn 0;\n}\n",
    "#![allow(warnings)]\nstatic mut shared: [i32; 4] = [0; 4];\nstatic mut level: i32 = 0;\n\
     fn observe(n: i32) {\nprintln!(\"seen {n}\");\n}\nfn items(n: i32) -> Vec<i32> { vec![0; n as usize] }\n\
     fn show(f: fn(i32, i32, i32, i32) -> i32, a: i32, b: i32, c: i32, fuel: i32) { f(a, b, c, fuel); }\n\
     FUNCTIONS\nfn main() {\nCALLS}\n",
];

#[test]
fn of_programs_with_exceptions() {
    check(5, Extras::Exceptions, &[Python, JavaScript, Java]);
}

#[test]
fn of_programs_with_the_statements_of_c() {
    check(6, Extras::CStatements, &[JavaScript, C]);
}

#[test]
fn of_programs_with_for_each_loops() {
    check(7, Extras::ForEach, &[Python, Rust]);
}

fn check(seed: u64, extras: Extras, languages: &[Language]) {
    let seed = seed + std::env::var("GLASSTEST_SEED").map_or(0, |it| 10 * it.parse::<u64>().unwrap());
    let program = Program::random(seed, extras, FUNCTIONS);
    for &language in languages {
        let text = spell(language, &program, seed);
        let (project, command) = (Project::new(&[(language.file(), &text)]), language.command());
        let target = format!("{}:{}", language.file(), 1 + text.lines().position(|it| it.contains(CRITERION)).unwrap());
        let context = format!("{language:?}, seed {seed}");

        let (whole, dynamic) = (slice(&project, &[&target]), slice(&project, &[&target, "--", "sh", "-c", command]));
        assert!(dynamic.is_subset(&whole), "{context}: only the dynamic slice has {:?} of\n{text}", &dynamic - &whole);
        let statements = text.lines().filter(|it| it.trim() != "}").count();
        assert!(
            FUNCTIONS < dynamic.len() && dynamic.len() < whole.len() && whole.len() < statements * 9 / 10,
            "{context}"
        );

        let original = project.plain(&["sh", "-c", command]).succeeded().stdout;
        assert!(original.lines().count() > FUNCTIONS, "{context}");
        assert_eq!(run_slice(&project, &[&target], command), original, "{context}");
    }
}

fn spell(language: Language, program: &Program, seed: u64) -> String {
    let (mut rng, mut functions) = (Rng::with_seed(seed), String::new());
    for index in 0..FUNCTIONS {
        // The first three lines are the head and the declarations.
        for (number, line) in language.function(program, index).lines().enumerate() {
            functions += &format!("{line}\n");
            if number >= 2 && line.contains(" = ") && (number == 2 || rng.u8(..3) == 0) {
                let indentation = &line[..line.len() - line.trim_start().len()];
                functions += &format!("{indentation}{}\n", addition(language, index >= CALLEES, &mut rng));
            }
        }
    }
    let owner = if language == Java { "Main::" } else { "" };
    let calls = program
        .calls
        .iter()
        .map(|(function, [a, b, c, fuel])| format!("show({owner}f{function}, {a}, {b}, {c}, {fuel});\n"));
    FRAMES[language as usize].replace("FUNCTIONS", &functions).replace("CALLS", &String::from_iter(calls))
}

fn addition(language: Language, may_call: bool, rng: &mut Rng) -> String {
    // Fuel can be below 0, and must only be used up.
    let [target, first, second] = [(); 3].map(|()| VARIABLES[[0, 1, 2, 4, 5][rng.usize(..5)]]);
    let cell =
        if language == Rust { format!("shared[{first} as usize % 4]") } else { format!("shared[({first} + 4) % 4]") };
    let level = if language == Python { "level[0]" } else { "level" };
    let statement = match rng.u8(..10) {
        0 => format!("{level} = {first};"),
        1 => format!("{target} = {level};"),
        2 => format!("{cell} = {second};"),
        3 => format!("{target} = {cell};"),
        4 if may_call => format!("{target} = f{}({first}, {second}, 1, 2);", rng.usize(..CALLEES)),
        5 if may_call => format!("f{}({first}, 2, {second}, 3);", rng.usize(..CALLEES)),
        _ => format!("observe({first});"),
    };
    if language == Rust { format!("unsafe {{ {statement} }}") } else { statement }
}
