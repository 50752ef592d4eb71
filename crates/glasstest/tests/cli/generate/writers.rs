//! The tests that are written pass, and fail when what they assert changes: results, exceptions, output and arguments.

use super::{junit, run};
use crate::support::{Project, assert_says};

/// Each of `faults` is a text in the source and what to put in its place. Gives the tests.
#[track_caller]
fn check(project: &Project, source: &str, options: &[&str], command: &str, faults: &[[&str; 2]]) -> String {
    let said = project.glasstest(&[&["generate", source, "--output"], options].concat()).succeeded().stderr;
    assert!(!said.contains("unsolved") && !said.contains("left alone"), "{said}");
    let [text, tests] = [source, options[0]].map(|it| std::fs::read_to_string(project.root.join(it)).unwrap());
    assert_says(&tests, &["record what the code does now"]);
    let passing = project.plain(&["sh", "-c", command]);
    assert_eq!(passing.status, Some(0), "{}\n{}\n{tests}", passing.stdout, passing.stderr);
    for [old, new] in faults {
        assert!(text.contains(old));
        project.write(source, text.replace(old, new));
        assert_ne!(project.plain(&["sh", "-c", command]).status, Some(0), "{new} passes\n{tests}");
    }
    project.write(source, text);
    std::fs::remove_file(project.root.join(options[0])).unwrap();
    tests
}

#[test]
fn pytest_and_unittest() {
    let text = "
from dataclasses import dataclass
from enum import Enum

class Tier(Enum):
    BASIC = 1
    GOLD = 2

class Overdrawn(Exception): pass

@dataclass
class Order:
    total: int
    tier: Tier

class Account:
    def __init__(self, balance: int):
        self.balance = balance

    def withdraw(self, amount: int, *, loudly: bool = False):
        if amount > self.balance:
            raise Overdrawn(f'short by {amount - self.balance} (é)')
        if loudly and amount == 17:
            print('taking', amount)
        self.balance -= amount

def discount(order: Order, prices: dict[str, float]):
    if order.tier is Tier.GOLD and order.total > 250:
        return Order(order.total - 25, Tier.BASIC), float('nan')
    return {'codes': {1}, 'raw': b'\\x00a'} if 'vip' in prices else None

def evens(items):
    for item in items:
        if item % 2 == 0:
            yield item + 2
";
    let project = crate::python::project(&[("shop/__init__.py", ""), ("shop/money.py", text)])
        .with_variable("PYTHONDONTWRITEBYTECODE", "1");
    let faults = [
        ["'taking'", "'took'"],
        ["-= amount", "+= amount"],
        ["short by", "short of"],
        ["- 25,", "- 26,"],
        ["item + 2", "item + 4"],
    ];
    let tests = check(&project, "shop/money.py", &["test_money.py"], "pytest -q", &faults);
    assert_says(
        &tests,
        &["def test_account_withdraw_when_amount_gt_self_balance_is_true():", "Order(total=251, tier=Tier.GOLD)"],
    );
    check(&project, "shop/money.py", &["test_money.py", "--framework", "unittest"], "python -m unittest", &faults[..1]);
}

#[test]
fn node_jest_and_vitest() {
    let text = r#"
export interface Point { x: number; label?: string }
export class Counter {
  constructor(public count: number) {}
  add(step: 1 | 2) { if (this.count > 40) throw new RangeError("too many"); this.count += step; }
}
export default function place(point: Point, seen: string[]) {
  if (point.label === "home") { console.log("at", point.x); seen.push("home"); }
  return point.x < 0.5 && point.x > 0.25 ? { near: true, list: [NaN, undefined] } : new Map([[1, -0]]);
}
"#;
    let project = crate::javascript::with_tools(&[
        ("src/place.ts", text),
        ("package.json", r#"{"devDependencies": {"vitest": "*"}}"#),
    ]);
    let output = "test/place.test.ts";
    assert_says(&check(&project, "src/place.ts", &[output], "node_modules/.bin/vitest run", &[]), &["from \"vitest\""]);
    let faults = [["\"at\"", "\"by\""], ["push(\"home\")", "push(\"away\")"], ["+= step", "-= step"]];
    check(
        &project,
        "src/place.ts",
        &[output, "--framework", "node:test"],
        &format!("node --import tsx {output}"),
        &faults,
    );

    project.write("sign.js", "function hidden(n) { return n > 7 ? [n] : null; }\nexports.sign = (text) => { if (text.startsWith('-')) throw new Error('minus'); };");
    check(&project, "sign.js", &["sign.test.js", "--framework", "jest"], "node_modules/.bin/jest sign", &[]);
}

#[test]
fn junit_5() {
    let text = r#"package shop;
import java.util.List;
public class Till {
    enum Coin { PENNY, POUND }
    record Price(long pence, char band) {}
    private final short cash;
    Till(short cash) { this.cash = cash; }
    Coin change(Price price, Coin[] coins) {
        if (price.band() == '\'') throw new IllegalStateException("band \"q\"");
        if (coins.length > 0 && cash > 300) { coins[0] = Coin.POUND; System.out.println("paid é"); }
        return cash < 0 ? null : Coin.PENNY;
    }
    static List<Long> twice(List<Integer> all, float share) { return all.size() == 2 && share > 1.5f ? List.of(2L) : List.of(); }
    private static byte half(byte b, String name) { return name == null ? b : (byte) (b / 2 + 1); }
}"#;
    let project = Project::new(&[("src/main/java/shop/Till.java", text)]);
    let command = format!("export JAVA_TOOL_OPTIONS=-Dfile.encoding=UTF-8; {}", junit());
    check(
        &project,
        "src/main/java/shop/Till.java",
        &["src/test/java/shop/TillTest.java"],
        &command,
        &[["\"paid", "\"owed"]],
    );
}

#[test]
fn c_with_assert() {
    let text = r#"#include <stdio.h>
#include <stdint.h>
#include "limit.h"
static void shout(char *text, int loudly) { if (text[0] == 'q') text[0] = 'Q'; if (loudly > limit()) printf("%s??!\n", text); }
uint64_t largest(const uint8_t bytes[], size_t length, float *share) {
    if (share == NULL || length < 2) return UINT64_MAX;
    *share = bytes[1] == 200 ? 0.1f : 0;
    return bytes[0];
}
int main(void) { shout(0, 0); }
"#;
    let project = Project::new(&[
        ("text.c", text),
        ("limit.h", "int limit(void);"),
        ("limit.c", "int limit(void) { return 3; }"),
    ]);
    let functions = ["check.c", "text.c::shout", "text.c::largest"];
    let said = project.glasstest(&[&["generate", "--output"], &functions[..]].concat()).succeeded().stderr;
    assert!(!said.contains("unsolved"), "{said}");
    let command = "cc -w check.c limit.c -o check && ./check";
    run(&project, command);
    for [old, new] in [["'Q'", "'R'"], ["??!", "!"], ["0.1f", "0.2f"]] {
        project.write("text.c", text.replace(old, new));
        assert_ne!(project.plain(&["sh", "-c", command]).status, Some(0), "{new} passes");
    }
}

#[test]
fn rust_module() {
    let text = r#"#![deny(warnings)]
#![allow(dead_code)]
#[derive(Debug, PartialEq)] enum Turn { Left, Right }
#[derive(Debug)] struct Robot { place: (i8, i8), name: String }
impl Robot {
    fn step(&mut self, turn: Turn, marks: &mut [u8; 2]) -> Option<String> {
        assert!(self.place.0 != 9, "off the edge");
        if turn == Turn::Left { self.place.1 = 4; marks[1] = 7; }
        if self.name.starts_with('é') { Some("accent".into()) } else { None }
    }
}
fn first(words: Vec<&str>, limit: Option<f32>) -> Result<char, Turn> {
    match (words.first(), limit) { (Some(&"go"), Some(_)) => Ok('\''), (None, _) => panic!("no words"), _ => Err(Turn::Right) }
}
"#;
    let project = Project::new(&[("robot.rs", text)]);
    let command = "cat robot.rs added.txt > all.rs && rustc --edition 2021 --test all.rs && ./all";
    check(&project, "robot.rs", &["added.txt"], command, &[["marks[1] = 7", "marks[1] = 8"], ["no words", "nothing"]]);
}

#[test]
fn an_old_style_c_definition_gets_tests_that_compile() {
    let project = Project::new(&[("old.c", "int less(a, b)\n    int *a, *b;\n{\n    return *a < *b ? 1 : 0;\n}\n")]);
    project.glasstest(&["generate", "old.c", "--output", "check.c"]).succeeded();
    project.plain(&["sh", "-c", "gcc -std=gnu11 check.c && ./a.out"]).succeeded();
}

#[test]
fn c_structs() {
    let header = "typedef struct { int x, y; } Point;\n\
        struct shape { Point corner; char name[8]; const char *note; unsigned char sides[2]; double share; };\n";
    let text = r#"#include <string.h>
#include "shape.h"
Point moved(Point from, int by) { if (from.x - from.y == 777) from.y += by + 1; return from; }
int grow(struct shape *it) {
    if (!it) return -1;
    if (strcmp(it->name, "box") == 0 && it->corner.y > 40) it->sides[1] = 9;
    return it->note[0] == '!' && it->share > 0.5;
}
int inside(const Point points[], int count) {
    int found = 0;
    for (int i = 0; i < count; i++) if (points[i].x == 12) found += 2;
    return found;
}
"#;
    let project = Project::new(&[("shape.c", text), ("shape.h", header)]);
    let faults = [["by + 1", "by + 2"], ["= 9", "= 8"], ["+= 2", "+= 3"]];
    let command = "cc -Wall -Werror check.c -o check && ./check";
    let tests = check(&project, "shape.c", &["check.c", "--assume", "from.y >= 0"], command, &faults);
    assert_says(&tests, &["Point from = {.x = 777, .y = 0};", ".name = \"box\"", "assert(it.sides[1] == 9);"]);
}

#[test]
fn a_project_on_junit_4_gets_tests_for_that() {
    let text = "public class Half {
    static double of(int n) { if (n < 0) throw new IllegalStateException(\"low\"); return n / 2.0; }
    static void fill(double[] all) { if (all.length > 0) { all[0] = 0.5; System.out.print(1); } }
}";
    let project = Project::new(&[("Half.java", text), ("build.gradle", "dependencies { test 'junit:junit:4.12' }")]);
    let project = project.with_variable("CLASSPATH", format!(".:{}", crate::java::jars(&["junit", "hamcrest-core"])));
    project.glasstest(&["generate", "Half.java", "--output", "HalfTest.java"]).succeeded();
    let line = "javac -J-XX:TieredStopAtLevel=1 *.java && java org.junit.runner.JUnitCore HalfTest";
    assert!(project.plain(&["sh", "-c", line]).succeeded().stdout.contains("OK ("));
    project.write("Half.java", text.replace("0.5", "1.5"));
    assert!(project.plain(&["sh", "-c", line]).stdout.contains("FAILURES"));
}

#[test]
fn a_folder_inside_a_package_needs_no_init_file() {
    let text = "from .. import LIMIT\ndef is_large(n: int):\n    return n > LIMIT\n";
    let project = crate::python::project(&[("shop/__init__.py", "LIMIT = 4\n"), ("shop/rules/sizes.py", text)]);
    check(&project, "shop/rules/sizes.py", &["test_sizes.py"], "python3 -B -m pytest -q", &[["n > LIMIT", "None"]]);
}

#[test]
fn tsx_is_imported_by_its_compiled_name_and_needs_no_react_in_scope() {
    let project = crate::javascript::with_tools(&[
        (
            "src/kind.ts",
            "import { Tag } from './tag.js';\nexport const kind = (n: number) => (n > 1 ? Tag().type : '');",
        ),
        ("src/tag.tsx", "export const Tag = () => <b />;"),
        ("src/node_modules/react/jsx-runtime.js", "exports.jsx = (type) => ({ type });"),
    ]);
    let tests = project.glasstest(&["generate", "src/kind.ts"]).succeeded().stdout;
    assert_says(&tests, &["\"b\""]);
}
