//! Ways for a value to travel that are easy to miss. Each line that ends in `!` must be in both the static and the dynamic
//! slice of the last line that prints, each that ends in `?` in neither, and the slice must print what the program does.

use super::{run_slice, slice};
use crate::support::Project;

#[test]
fn in_python() {
    let cases = [
        "def mix(p, q):\n    p.append(1) #!\n    return len(q)\na = []\nb = 2 #?\nprint(mix(a, a))",
        "def count(n):\n    step = 2 #!\n    for i in range(n):\n        yield i * step #!\nt = 0\nfor v in count(3):\n    t += v #!\nprint(t)",
        "def twice(f):\n    def inner(*args):\n        return 2 * f(*args) #!\n    return inner\n@twice\ndef area(w, h=3):\n    return w * h #!\nprint(area(2))",
        "class P:\n    def __init__(self, x):\n        self.x = x #!\n    def __str__(self):\n        return str(self.x) #!\np = P(1)\nq = P(2) #?\nprint(p)",
        "import random\nrandom.seed(3) #!\nrandom.random() #!\nk = 1 #?\nprint(random.random())",
        "def f(a, b):\n    return a - 1\nx = 5 #!\ny = 6\nrows = [[0], [0]]\nfor row in rows:\n    row[0] = f(b=y, a=x) #!\nprint(rows)",
        "def make():\n    n = 0 #!\n    def bump():\n        nonlocal n\n        n += 1 #!\n        return n\n    return bump\nc = make()\nc() #!\nprint(c())",
        "def fill(d):\n    d['a'] = 1 #!\n    d['b'] = 1 // 0 #!\n    d['a'] = 2\nd = {}\ntry:\n    fill(d)\nexcept ZeroDivisionError:\n    pass\nprint(d)",
        "import asyncio\nasync def get(n):\n    await asyncio.sleep(0)\n    return n + 1 #!\nasync def main():\n    k = 4 #!\n    v = await get(k)\n    print(v)\nasyncio.run(main())",
        "def fib(n):\n    if n < 2:\n        return n #!\n    junk = n #?\n    return fib(n - 1) + fib(n - 2) #!\nw = [fib(i) for i in range(6) if i % 2]\nw.sort(key=lambda v: -v) #!\nprint(w)",
        "class A:\n    made = 0 #!\n    def __init__(self):\n        A.made += 1 #!\nclass B(A):\n    def __init__(self):\n        super().__init__() #!\nB() #!\nprint(A.made)",
    ];
    check("a.py", "python3 -B a.py", "print(", &cases);
}

#[test]
fn in_javascript() {
    let cases = [
        "const o = { a: 1, b: 2 };\nconst k = 'a'; // !\no[k] = o.b > 1 ? 5 : 6; // !\nconst z = 1; // ?\nconst { a } = o;\nconsole.log(a);",
        "const table = { double: (n) => {\nreturn 2 * n; // !\n} };\nconst name = 'double'; // !\nconsole.log(table[name](4));",
        "function State(n) {\nthis.n = n; // !\nthis.m = 0; // ?\n}\nState.prototype.bump = function () {\nthis.n++; // !\n};\nconst s = new State(1);\ns.bump();\nconsole.log(s.n);",
        "async function get(n) {\nawait null;\nreturn n + 1; // !\n}\nasync function main() {\nconst k = 4; // !\nconst v = await get(k);\nconsole.log(v);\n}\nmain();",
        "class Box {\nitems = []; // !\nadd(...all) {\nall.forEach((it) => this.items.push(it)); // !\n}\nget size() {\nreturn this.items.length; // !\n}\n}\nconst b = new Box();\nb.add(1, 2);\nconsole.log(b.size);",
        "let x = 0;\nouter: for (let i = 0; i < 3; i++) {\nfor (let j = 0; j < 3; j++) {\nif (j > i) continue outer; // !\nx += j; // !\n}\n}\nconsole.log(x);",
    ];
    check("a.js", "node a.js", "console.log(", &cases);
}

#[test]
fn in_java() {
    let case = "import java.util.*;\npublic class A {\ninterface Shape { int area(); }\nstatic class Base {\nint side;\nBase() {\nside = 2; // !\n}\n}\n\
        static class Square extends Base implements Shape {\npublic int area() {\nreturn side * side; // !\n}\n}\n\
        public static void main(String[] words) {\nList<Shape> all = new ArrayList<>();\nall.add(new Square()); // !\nint[] areas = new int[2];\nint n = 0;\n\
        int other = 3; // ?\nfor (Shape it : all)\nareas[n++] = it.area(); // !\nSystem.out.println(areas[0]);\n}\n}";
    check("A.java", "javac -J-XX:TieredStopAtLevel=1 -d out A.java && java -cp out A", "println(", &[case]);
}

#[test]
fn in_c() {
    let case = "#include <stdio.h>\n#include <stdlib.h>\n#define SWAP(a, b) do { int t = a; a = b; b = t; } while (0)\n\
        struct node { int value; struct node *next; };\n\
        static void push(struct node **head, int value) {\nstruct node *made = malloc(sizeof *made);\nmade->value = value; // !\nmade->next = *head; // !\n*head = made; // !\n}\n\
        static int negate(int n) {\nreturn -n; // !\n}\nstatic int (*const TABLE[])(int) = { negate };\n\
        int main(void) {\nstruct node *list = NULL;\nint x = 1;\nint y = 2; // !\nint z = 3; // ?\nint sum = 0;\nSWAP(x, y); // !\npush(&list, x); // !\npush(&list, 5); // !\n\
        for (struct node *p = list; p; p = p->next)\nsum += TABLE[0](p->value); // !\nprintf(\"%d\\n\", sum);\nreturn 0;\n}";
    check("a.c", "cc a.c -o a && ./a", "printf(", &[case]);
}

#[test]
fn in_rust() {
    let case = "use std::fmt;\nstruct P { x: i32 }\nimpl fmt::Display for P {\nfn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {\nwrite!(out, \"{}\", self.x) // !\n}\n}\n\
        fn main() {\nlet mut all = vec![1, 2];\nlet step = 3; // !\nlet other = 4; // ?\nfor it in all.iter_mut() {\n*it += step; // !\n}\n\
        let x = loop {\nbreak all[1]; // !\n};\nlet p = P { x };\nprintln!(\"{p}\");\n}";
    check("a.rs", "rustc --edition 2021 -A warnings a.rs -o a && ./a", "println!(", &[case]);
}

fn check(file: &str, command: &str, printing: &str, cases: &[&str]) {
    let mut faults = Vec::new();
    for case in cases {
        let project = Project::new(&[(file, &format!("{case}\n"))]);
        let lines: Vec<_> = case.lines().collect();
        let target = format!("{file}:{}", 1 + lines.iter().rposition(|it| it.contains(printing)).unwrap());
        let (whole, dynamic) = (slice(&project, &[&target]), slice(&project, &[&target, "--", "sh", "-c", command]));
        for (kind, found) in [("static", &whole), ("dynamic", &dynamic)] {
            let is_wrong = |&(number, line): &(u64, &&str)| {
                line.ends_with(if found.contains(&(file.into(), number)) { '?' } else { '!' })
            };
            faults.extend((1..).zip(&lines).filter(is_wrong).map(|it| format!("{kind}: {}", it.1)));
        }
        faults.extend(dynamic.difference(&whole).map(|it| format!("only dynamic: {}", lines[it.1 as usize - 1])));
        if run_slice(&project, &[&target], command) != project.plain(&["sh", "-c", command]).succeeded().stdout {
            faults.push(format!("another output: {case}"));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
