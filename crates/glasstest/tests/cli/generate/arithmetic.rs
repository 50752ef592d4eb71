//! Seeded random arithmetic, whose meaning differs from language to language, against brute force on the real runtime.

use fastrand::Rng;

use super::{assert_brute_force_agrees, generated};
use crate::support::Project;

const FUNCTIONS: usize = 8;

struct Language {
    file: &'static str,
    /// `#` is the function's number, and `@` its body.
    function: &'static str,
    declaration: &'static str,
    /// `$` is a test, and `@` a statement.
    conditional: &'static str,
    thrice: &'static str,
    division: &'static str,
    logic: [&'static str; 2],
    /// `@` is the functions, and `$` the calls.
    whole: &'static str,
    command: &'static str,
}

const JAVA: Language = Language {
    file: "Main.java",
    function: "static int f#(int a, int b) {\n@    return x;\n}\n",
    declaration: "int ",
    conditional: "if ($) { @; }",
    thrice: "for (int i = 0; i < 3; i++) { @; }",
    division: "($ / @)",
    logic: ["&&", "||"],
    whole: "class Main {\n@public static void main(String[] all) { for (int n = 0; n < 3600; n++) { int a = n / 60 - 30, b = n % 60 - 30; $} } }",
    command: "javac Main.java && java Main",
};

const C: Language = Language {
    file: "main.c",
    function: "int f#(int a, int b) {\n@    return x;\n}\n",
    whole: "@int main(void) { for (int n = 0; n < 3600; n++) { int a = n / 60 - 30, b = n % 60 - 30; $} return 0; }",
    command: "cc main.c -o main && ./main",
    ..JAVA
};

const JAVASCRIPT: Language = Language {
    file: "main.js",
    function: "function f#(a, b) {\n@    return x;\n}\n",
    declaration: "let ",
    thrice: "for (let i = 0; i < 3; i++) { @; }",
    division: "Math.trunc($ / @)",
    whole: "@if (require.main === module) for (let a = -30; a < 30; a++) for (let b = -30; b < 30; b++) { $}",
    command: "node main.js",
    ..JAVA
};

const RUST: Language = Language {
    file: "main.rs",
    function: "fn f#(a: i32, b: i32) -> i32 {\n@    x\n}\n",
    declaration: "let mut ",
    conditional: "if $ { @; }",
    thrice: "for _ in 0..3 { @; }",
    whole: "#![allow(unused)]\n@fn main() { for a in -30..30 { for b in -30..30 { $} } }",
    command: "rustc main.rs && ./main",
    ..JAVA
};

const PYTHON: Language = Language {
    file: "main.py",
    function: "def f#(a: int, b: int):\n@    return x\n",
    declaration: "",
    conditional: "if $: @",
    thrice: "for i in range(3): @",
    division: "($ // @)",
    logic: ["and", "or"],
    whole: "@if __name__ == '__main__':\n  for a in range(-30, 30):\n    for b in range(-30, 30): $\n",
    command: "python3 main.py",
};

impl Language {
    fn number(&self, random: &mut Rng, names: &[&str], depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1).filter(|_| random.u8(..4) > 0) else {
            return random.choice(names).unwrap().to_string();
        };
        let (left, small) = (self.number(random, names, depth), random.i32(2..8));
        match random.u8(..10) {
            0..3 => format!("({left} {} {})", ["+", "-"][random.usize(..2)], self.number(random, names, depth)),
            3 => self.division.replace('$', &left).replace('@', &[small, -small][random.usize(..2)].to_string()),
            4 => format!("({left} >> {})", small % 3),
            _ => format!("({left} {} {small})", ["*", "%", "%", "&", "|", "^", "+"][random.usize(..7)]),
        }
    }

    fn test(&self, random: &mut Rng) -> String {
        let comparison = |random: &mut Rng| {
            let operator = ["<", "<=", ">", "==", "!="][random.usize(..5)];
            format!("{} {operator} {}", self.number(random, &["a", "b", "x", "y"], 2), random.i32(-4..9))
        };
        format!("{} {} {}", comparison(random), self.logic[random.usize(..2)], comparison(random))
    }

    fn program(&self, random: &mut Rng) -> String {
        let mut function = |at: usize| {
            let mut lines = ["x", "y"]
                .map(|name| format!("{}{name} = {};", self.declaration, self.number(random, &["a", "b"], 2)))
                .to_vec();
            for _ in 0..4 {
                let assignment =
                    format!("{} = {}", ["x", "y"][random.usize(..2)], self.number(random, &["a", "b", "x", "y"], 1));
                let form = if random.u8(..5) == 0 { self.thrice } else { self.conditional };
                lines.push(form.replace('$', &self.test(random)).replace('@', &assignment));
            }
            self.function
                .replace('#', &at.to_string())
                .replace('@', &lines.iter().map(|it| format!("    {it}\n")).collect::<String>())
        };
        let calls: String = (0..FUNCTIONS).map(|at| format!("f{at}(a, b); ")).collect();
        self.whole.replace('$', &calls).replace('@', &(0..FUNCTIONS).map(&mut function).collect::<String>())
    }
}

/// Set `GLASSTEST_SEED` to try other programs.
fn check(language: &Language, seed: u64) {
    let seed = seed + std::env::var("GLASSTEST_SEED").map_or(0, |it| 10 * it.parse::<u64>().unwrap());
    let text = language.program(&mut Rng::with_seed(seed));
    let project = Project::new(&[(language.file, &text)]);
    let report = generated(&project, &[language.file, "--criteria", "condition"]);
    assert_brute_force_agrees(&project, &report, language.command, &format!("seed {seed}, in\n{text}"));
}

#[test]
fn python() {
    check(&PYTHON, 1);
}

#[test]
fn javascript() {
    check(&JAVASCRIPT, 2);
}

#[test]
fn java() {
    check(&JAVA, 3);
}

#[test]
fn c() {
    check(&C, 4);
}

#[test]
fn rust() {
    check(&RUST, 5);
}
