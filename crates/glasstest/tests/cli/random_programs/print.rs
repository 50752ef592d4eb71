//! Writes a program in each language, a statement to a line.

use super::generate::{MODULUS, Number, Program, Statement, Test, VARIABLES};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Language {
    Python,
    JavaScript,
    Java,
    C,
    Rust,
}

use Language::*;

/// The text around the functions and the calls, which take the places of `FUNCTIONS` and `CALLS`.
const FRAMES: [&str; 5] = [
    "def checked(n):\n    return n // n * n\n\
     def items(n):\n    return [0] * n\n\
     def show(f, *arguments):\n    try:\n        print(f(*arguments))\n    except ArithmeticError:\n        print(-1)\n\
     FUNCTIONS\nCALLS",
    "function checked(n) { if (n == 0) throw new Error(); return n; }\n\
     function items(n) { return Array(n).fill(0); }\n\
     function show(f, ...numbers) { try { console.log(`${f(...numbers)}`); } catch { console.log('-1'); } }\n\
     FUNCTIONS\nCALLS",
    "public class Main {\ninterface Function { int of(int a, int b, int c, int fuel); }\n\
     static int checked(int n) { return n / n * n; }\n\
     static int[] items(int n) { return new int[n]; }\n\
     static void show(Function f, int a, int b, int c, int fuel) {\n\
     try { System.out.println(f.of(a, b, c, fuel)); } catch (RuntimeException e) { System.out.println(-1); } }\n\
     FUNCTIONS\npublic static void main(String[] arguments) {\nCALLS}\n}\n",
    "#include <stdio.h>\n\
     void show(int (*f)(int, int, int, int), int a, int b, int c, int fuel) { printf(\"%d\\n\", f(a, b, c, fuel)); }\n\
     FUNCTIONS\nint main(void) {\nCALLSreturn 0;\n}\n",
    "#![allow(warnings)]\nfn items(n: i32) -> Vec<i32> { vec![0; n as usize] }\n\
     fn show(f: fn(i32, i32, i32, i32) -> i32, a: i32, b: i32, c: i32, fuel: i32) { println!(\"{}\", f(a, b, c, fuel)); }\n\
     FUNCTIONS\nfn main() {\nCALLS}\n",
];

impl Language {
    /// This language's among five spellings, which are in the order of the variants.
    fn pick<T: Copy>(self, spellings: [T; 5]) -> T {
        spellings[self as usize]
    }

    pub fn file(self) -> &'static str {
        self.pick(["main.py", "main.js", "Main.java", "main.c", "main.rs"])
    }

    pub fn command(self) -> &'static str {
        self.pick([
            "python3 main.py",
            "node main.js",
            "javac -d classes Main.java && java -cp classes Main",
            "cc -w main.c -o main && ./main",
            "rustc --edition 2021 main.rs -o main && ./main",
        ])
    }

    pub fn program(self, program: &Program) -> String {
        let calls =
            program.calls.iter().map(|(function, arguments)| self.call(*function, arguments.map(|it| it.to_string())));
        self.framed(program, &calls.collect::<Vec<_>>().join("\n"))
    }

    /// It calls each function with every input from 0 to 5, and only when it is run as a program.
    pub fn exhaustive_program(self, program: &Program) -> String {
        let digit = |unit| {
            self.pick(["n // UNIT % 6", "Math.trunc(n / UNIT) % 6", "n / UNIT % 6", "n / UNIT % 6", "n / UNIT % 6"])
                .replace("UNIT", unit)
        };
        let calls: String =
            (0..program.functions.len()).map(|it| self.call(it, ["1", "6", "36", "216"].map(digit))).collect();
        let counted = "for (int n = 0; n < 1296; n++) { CALLS }";
        let repeated = self.pick([
            "if __name__ == '__main__':\n    for n in range(1296): CALLS",
            "if (require.main === module) for (let n = 0; n < 1296; n++) { CALLS }",
            counted,
            counted,
            "for n in 0..1296 { CALLS }",
        ]);
        self.framed(program, &repeated.replace("CALLS", &calls))
    }

    fn call(self, function: usize, arguments: [String; 4]) -> String {
        format!("show({}f{function}, {});", if self == Java { "Main::" } else { "" }, arguments.join(", "))
    }

    fn framed(self, program: &Program, calls: &str) -> String {
        let functions: String = (0..program.functions.len()).map(|index| self.function(program, index)).collect();
        self.pick(FRAMES).replace("FUNCTIONS", &functions).replace("CALLS", &format!("{calls}\n"))
    }

    pub fn function(self, program: &Program, index: usize) -> String {
        let head = self.pick([
            "def NAME(a, b, c, fuel)",
            "function NAME(a, b, c, fuel)",
            "static int NAME(int a, int b, int c, int fuel)",
            "int NAME(int a, int b, int c, int fuel)",
            "fn NAME(mut a: i32, mut b: i32, mut c: i32, mut fuel: i32) -> i32",
        ]);
        let mut printer = Printer { language: self, text: String::new(), depth: 0, names: 0 };
        printer.clause(&head.replace("NAME", &format!("f{index}")), &program.functions[index]);
        printer.text
    }

    fn number(self, number: &Number) -> String {
        match number {
            Number::Literal(value) => value.to_string(),
            Number::Variable(variable) => VARIABLES[*variable].to_string(),
            Number::Checked(variable) => format!("checked({})", VARIABLES[*variable]),
            Number::Sum(terms) => format!("({} + {}) % {MODULUS}", self.number(&terms[0]), self.number(&terms[1])),
            Number::Choice(it) => format!("({} ? {} : {})", self.test(&it.0), self.number(&it.1), self.number(&it.2)),
        }
    }

    /// In parentheses.
    fn test(self, test: &Test) -> String {
        let [not, and, or] = if self == Python { ["not ", "and", "or"] } else { ["!", "&&", "||"] };
        match test {
            Test::Compare(left, operator, right) => {
                format!("({} {operator} {})", self.number(left), self.number(right))
            }
            Test::Not(operand) => format!("({not}{})", self.test(operand)),
            Test::And(operands) => format!("({} {and} {})", self.test(&operands[0]), self.test(&operands[1])),
            Test::Or(operands) => format!("({} {or} {})", self.test(&operands[0]), self.test(&operands[1])),
        }
    }
}

struct Printer {
    language: Language,
    text: String,
    depth: usize,
    /// How many locals have been declared.
    names: usize,
}

impl Printer {
    fn line(&mut self, line: &str) {
        self.text += &format!("{}{line}\n", "    ".repeat(self.depth));
    }

    fn clause(&mut self, head: &str, block: &[Statement]) {
        self.line(&format!("{head}{}", if self.language == Python { ":" } else { " {" }));
        self.block(block);
        if self.language != Python {
            self.line("}");
        }
    }

    fn block(&mut self, block: &[Statement]) {
        self.depth += 1;
        block.iter().for_each(|statement| self.statement(statement));
        self.depth -= 1;
    }

    fn statement(&mut self, statement: &Statement) {
        let language = self.language;
        match statement {
            Statement::Assign(variable, value) => {
                // A function begins by setting its two locals.
                let declaration =
                    if self.names < 2 { language.pick(["", "let ", "int ", "int ", "let mut "]) } else { "" };
                self.names += 1;
                self.line(&format!("{declaration}{} = {};", VARIABLES[*variable], language.number(value)));
            }
            Statement::If(test, then, otherwise) => self.choice("if", test, then, otherwise),
            Statement::While(test, body) => self.clause(&format!("while {}", language.test(test)), body),
            Statement::DoWhile(test, body) => {
                self.clause("do", body);
                self.line(&format!("while {};", language.test(test)));
            }
            Statement::For(test, body) => self.clause(&format!("for (; {}; fuel--)", language.test(test)), body),
            Statement::ForEach(variable, body) => {
                let head =
                    ["for ITEM in ALL", "for (const ITEM of ALL)", "for (int ITEM : ALL)", "", "for ITEM in ALL"];
                self.names += 1;
                let head = language.pick(head).replace("ITEM", &format!("item{}", self.names));
                self.clause(&head.replace("ALL", &format!("items({})", VARIABLES[*variable])), body);
            }
            Statement::Switch(variable, cases, has_default) => {
                self.line(&format!("switch ({}) {{", VARIABLES[*variable]));
                for (value, case) in cases.iter().enumerate() {
                    let is_default = *has_default && value + 1 == cases.len();
                    self.line(&if is_default { "default:".to_string() } else { format!("case {value}:") });
                    self.block(case);
                }
                self.line("}");
            }
            Statement::Try(body, handler, clean_up) => {
                self.names += 1;
                let binding = format!("error{}", self.names);
                let head =
                    language.pick(["except BaseException as NAME", "catch (NAME)", "catch (Throwable NAME)", "", ""]);
                self.clause("try", body);
                self.clause(&head.replace("NAME", &binding), handler);
                if !clean_up.is_empty() {
                    self.clause("finally", clean_up);
                }
            }
            Statement::Break => self.line("break;"),
            Statement::Continue => self.line("continue;"),
            Statement::Return(value) => self.line(&format!("return {};", language.number(value))),
            Statement::Throw => self.line(language.pick([
                "raise ArithmeticError()",
                "throw new Error();",
                "throw new ArithmeticException();",
                "",
                "",
            ])),
        }
    }

    fn choice(&mut self, keyword: &str, test: &Test, then: &[Statement], otherwise: &[Statement]) {
        self.clause(&format!("{keyword} {}", self.language.test(test)), then);
        match otherwise {
            [] => {}
            [Statement::If(test, then, otherwise)] => {
                self.choice(if self.language == Python { "elif" } else { "else if" }, test, then, otherwise)
            }
            _ => self.clause("else", otherwise),
        }
    }
}
