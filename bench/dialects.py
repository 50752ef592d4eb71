"""The files of a generated project, in each of the five languages.

A project is made of *parts*, each a class of about 200 lines. Its `step` methods hold the decisions. Its `relay` calls
the steps and the relay of one other part, and those of a peer that may be any, so every part can affect every other.
One more file has two functions, `fee` and `same_fee`. In the templates, `$` marks what is filled in.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from binary import REPOSITORY


@dataclass(frozen=True)
class Dialect:
    name: str
    title: str
    part_path: str
    part: str
    step: str
    fee_path: str
    fee: str
    fee_file: str
    suite_path: str
    suite: str
    test: str
    call: str
    check_of_fee: str
    command: str
    """A shell line that builds and runs the tests."""
    other_files: Mapping[str, str] = field(default_factory=dict)
    """In these, `$each_part`, `$each_suite` and `$each_test` stand for a line of the following for each."""
    each_part: str = ""
    each_suite: str = ""
    each_test: str = ""


PYTHON = Dialect(
    name="python",
    title="Python",
    part_path="src/package$package/part$part.py",
    part="""\
class Part$part:
    def __init__(self):
        self.offset = 0
        self.fallback = 0

$steps
    def relay(self, items, peer, depth):
        from src.package$other_package.part$other import Part$other

        if depth > 3:
            return self.offset
        other = Part$other()
        total = other.step1(items, depth, 1)
        total += peer.step2(items, total, 0)
        items.append(total)
        self.offset = other.relay(items, self, depth + 1)
        self.fallback = peer.relay(items, other, depth + 1)
        return total + self.offset  # sliced
""",
    step="""\
    def step$index(self, items, limit, mode):
        total = $a
        for item in items:
            if item > limit and mode != $b or item == $c:
                total += item * $a
                continue
            total -= limit if item % $c == 0 else 1
        match mode:
            case $b:
                return total + self.offset
            case $c:
                raise ValueError(f"mode {mode}")
        rounds = 0
        while total > $a * limit and rounds < $b:
            total = total // 2
            rounds += 1
        if total < 0:
            if self.fallback:
                return self.fallback
            return rounds
        return total

""",
    fee_path="src/fee.py",
    fee="""\
def $name(age: int, visits: int) -> int:
    if age < 18 or visits > 10:
        return 5
    return 9

""",
    fee_file="$functions",
    suite_path="test/test_suite$suite.py",
    suite="import importlib\nimport unittest\n\nfrom src.fee import fee\n\n\nclass Suite(unittest.TestCase):\n$tests",
    test="    def test_case$case(self):\n        items = [$items]\n$calls\n",
    call=(
        '        importlib.import_module("src.package$package.part$part")'
        ".Part$part().step$index(items, $limit, $mode)\n"
    ),
    check_of_fee="        self.assertEqual(fee(30, 1), $expected)\n",
    command="python3 -m unittest discover -s test",
)

JAVASCRIPT = Dialect(
    name="javascript",
    title="JavaScript",
    part_path="src/package$package/part$part.js",
    part="""\
module.exports = class Part$part {
$steps
  relay(items, peer, depth) {
    const Other = require("../package$other_package/part$other.js");
    if (depth > 3) {
      return this.offset;
    }
    const other = new Other();
    let total = other.step1(items, depth, 1);
    total += peer.step2(items, total, 0);
    items.push(total);
    this.offset = other.relay(items, this, depth + 1);
    this.fallback = peer.relay(items, other, depth + 1);
    return total + this.offset; // sliced
  }
};
""",
    step="""\
  step$index(items, limit, mode) {
    let total = $a;
    for (const item of items) {
      if (item > limit && mode !== $b || item === $c) {
        total += item * $a;
        continue;
      }
      total -= item % $c === 0 ? limit : 1;
    }
    switch (mode) {
      case $b:
        return total + this.offset;
      case $c:
        throw new RangeError("mode " + mode);
    }
    let rounds = 0;
    while (total > $a * limit && rounds < $b) {
      total = Math.floor(total / 2);
      rounds += 1;
    }
    return total < 0 ? (this.fallback ?? rounds) : total;
  }

""",
    fee_path="src/fee.js",
    fee="""\
/** @param {number} age @param {number} visits */
function $name(age, visits) {
  if (age < 18 || visits > 10) {
    return 5;
  }
  return 9;
}
""",
    fee_file="${functions}module.exports = { fee, same_fee };\n",
    suite_path="test/suite$suite.test.js",
    suite="""\
const assert = require("node:assert");
const test = require("node:test");
const { fee } = require("../src/fee.js");
$tests""",
    test='test("case $case", () => {\n  const items = [$items];\n$calls});\n',
    call='  new (require("../src/package$package/part$part.js"))().step$index(items, $limit, $mode);\n',
    check_of_fee="  assert.equal(fee(30, 1), $expected);\n",
    command="node --test $suite_paths",
)

_JUNIT = ":".join(str(REPOSITORY / f".tools/java/lib/{it}.jar") for it in ("junit", "hamcrest-core"))

JAVA = Dialect(
    name="java",
    title="Java",
    part_path="src/package$package/Part$part.java",
    part="""\
package package$package;

public class Part$part implements common.Peer {
  int offset;
  int fallback;
$steps
  public int relay(int[] items, common.Peer peer, int depth) {
    if (depth > 3) {
      return offset;
    }
    var other = new package$other_package.Part$other();
    int total = other.step1(items, depth, 1);
    total += peer.step2(items, total, 0);
    items[0] = total;
    offset = other.relay(items, this, depth + 1);
    fallback = peer.relay(items, other, depth + 1);
    return total + offset; // sliced
  }
}
""",
    step="""\
  public int step$index(int[] items, int limit, int mode) {
    int total = $a;
    for (int item : items) {
      if (item > limit && mode != $b || item == $c) {
        total += item * $a;
        continue;
      }
      total -= item % $c == 0 ? limit : 1;
    }
    switch (mode) {
      case $b:
        return total + offset;
      case $c:
        throw new IllegalArgumentException("mode " + mode);
    }
    int rounds = 0;
    while (total > $a * limit && rounds < $b) {
      total = total / 2;
      rounds += 1;
    }
    return total < 0 ? (fallback != 0 ? fallback : rounds) : total;
  }
""",
    fee_path="src/common/Fee.java",
    fee="""\
  public static int $name(int age, int visits) {
    if (age < 18 || visits > 10) {
      return 5;
    }
    return 9;
  }
""",
    fee_file="package common;\n\npublic class Fee {\n$functions}\n",
    suite_path="test/Suite${suite}Test.java",
    suite="public class Suite${suite}Test {\n$tests}\n",
    test="  @org.junit.Test\n  public void case$case() {\n    int[] items = {$items};\n$calls  }\n",
    call="    new package$package.Part$part().step$index(items, $limit, $mode);\n",
    check_of_fee="    org.junit.Assert.assertEquals($expected, common.Fee.fee(30, 1));\n",
    command=(
        f"javac -cp '{_JUNIT}' -d out src/*/*.java test/*.java"
        f" && java -cp 'out:{_JUNIT}' org.junit.runner.JUnitCore $each_suite"
    ),
    other_files={
        "src/common/Peer.java": """\
package common;

public interface Peer {
  int step2(int[] items, int limit, int mode);

  int relay(int[] items, Peer peer, int depth);
}
"""
    },
    each_suite=" Suite${suite}Test",
)

C = Dialect(
    name="c",
    title="C",
    part_path="src/package$package/part$part.c",
    part="""\
#include "../part.h"
int part${other}_step1(struct part *, int *, int, int, int);
int part${other}_relay(struct part *, int *, int, struct part *, int);
$steps
int part${part}_relay(struct part *self, int *items, int count, struct part *peer, int depth) {
  struct part other = {0, 0, part${other}_relay};
  int total;
  if (depth > 3) {
    return self->offset;
  }
  total = part${other}_step1(&other, items, count, depth, 1);
  items[0] = total;
  self->offset = part${other}_relay(&other, items, count, self, depth + 1);
  self->fallback = peer->relay(peer, items, count, &other, depth + 1);
  return total + self->offset; // sliced
}
""",
    step="""\
int part${part}_step$index(struct part *self, int *items, int count, int limit, int mode) {
  int total = $a;
  int rounds = 0;
  for (int at = 0; at < count; at++) {
    if ((items[at] > limit && mode != $b) || items[at] == $c) {
      total += items[at] * $a;
      continue;
    }
    total -= items[at] % $c == 0 ? limit : 1;
  }
  switch (mode) {
    case $b:
      return total + self->offset;
    case $c:
      return -1;
  }
  while (total > $a * limit && rounds < $b) {
    total = total / 2;
    rounds += 1;
  }
  return total < 0 ? (self->fallback ? self->fallback : rounds) : total;
}

""",
    fee_path="src/fee.c",
    fee="""\
int $name(int age, int visits) {
  if (age < 18 || visits > 10) {
    return 5;
  }
  return 9;
}
""",
    fee_file="$functions",
    suite_path="test/test_suite$suite.c",
    suite="""\
#include <stdlib.h>
#include "../src/part.h"
int fee(int, int);
int main(int count, char **words) {
  struct part part = {0, 0, 0};
  switch (count > 1 ? atoi(words[1]) : -1) {
$tests  }
  return 0;
}
""",
    test="  case $case: {\n    int items[] = {$items};\n$calls    break;\n  }\n",
    call=(
        "    int part${part}_step$index(struct part *, int *, int, int, int);\n"
        "    part${part}_step$index(&part, items, sizeof items / sizeof *items, $limit, $mode);\n"
    ),
    check_of_fee="    if (fee(30, 1) != $expected) return 1;\n",
    command="cmake -B build && cmake --build build -j 2 && ctest --test-dir build",
    other_files={
        "src/part.h": """\
struct part {
  int offset;
  int fallback;
  int (*relay)(struct part *, int *, int, struct part *, int);
};
""",
        "CMakeLists.txt": """\
cmake_minimum_required(VERSION 3.20)
project(parts C)
enable_testing()
file(GLOB_RECURSE sources src/*.c)
add_library(parts STATIC $${sources})
link_libraries(parts)
$each_suite$each_test""",
    },
    each_suite="add_executable(suite$suite test/test_suite$suite.c)\n",
    each_test="add_test(NAME case$case COMMAND suite$suite $case)\n",
)

RUST = Dialect(
    name="rust",
    title="Rust",
    part_path="src/package$package/part$part.rs",
    part="""\
#[derive(Default)]
pub struct Part$part(i32, i32);
impl Part$part {
$steps}
impl crate::Peer for Part$part {
    fn relay(&mut self, items: &mut Vec<i32>, peer: &mut dyn crate::Peer, depth: i32) -> i32 {
        if depth > 3 {
            return self.0;
        }
        let mut other = crate::part$other::Part$other::default();
        let total = other.step1(items, depth, 1);
        items.push(total);
        self.0 = other.relay(items, self, depth + 1);
        self.1 = peer.relay(items, &mut other, depth + 1);
        total + self.0 // sliced
    }
}
""",
    step="""\
    pub fn step$index(&self, items: &[i32], limit: i32, mode: i32) -> i32 {
        let mut total = $a;
        for &item in items {
            if item > limit && mode != $b || item == $c {
                total += item * $a;
                continue;
            }
            total -= if item % $c == 0 { limit } else { 1 };
        }
        match mode {
            $b => return total + self.0,
            $c => panic!("mode {mode}"),
            _ => {}
        }
        let mut rounds = 0;
        while total > $a * limit && rounds < $b {
            total /= 2;
            rounds += 1;
        }
        if total < 0 { if self.1 != 0 { self.1 } else { rounds } } else { total }
    }

""",
    fee_path="src/fee.rs",
    fee="""\
pub fn $name(age: i32, visits: i32) -> i32 {
    if age < 18 || visits > 10 {
        return 5;
    }
    9
}
""",
    fee_file="$functions",
    suite_path="tests/suite$suite.rs",
    suite="#![allow(unused_variables)]\n$tests",
    test="#[test]\nfn case$case() {\n    let items = [$items];\n$calls}\n",
    call="    parts::part$part::Part$part::default().step$index(&items, $limit, $mode);\n",
    check_of_fee="    assert_eq!(parts::fee::fee(30, 1), $expected);\n",
    command="cargo test --offline --no-fail-fast --tests",
    other_files={
        "Cargo.toml": """\
[package]
name = "parts"
version = "0.1.0"
edition = "2021"

[lib]
test = false

[profile.dev]
debug = false

[workspace]
""",
        "src/lib.rs": """\
pub mod fee;
$each_part
pub trait Peer {
    fn relay(&mut self, items: &mut Vec<i32>, peer: &mut dyn Peer, depth: i32) -> i32;
}
""",
    },
    each_part='#[path = "package$package/part$part.rs"]\npub mod part$part;\n',
)

DIALECTS = (PYTHON, JAVASCRIPT, JAVA, C, RUST)
