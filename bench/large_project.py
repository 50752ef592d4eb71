"""Generates a JavaScript project of 500,000 lines and 10,000 tests, the same every time."""

import json
import random
import shutil
from pathlib import Path

PACKAGES = 50
FILES = 2500
METHODS_PER_FILE = 9
TEST_FILES = 4
TESTS = 10_000
# Each test calls methods in the files that all tests share, in the package that it is about, and anywhere.
SHARED_FILES = 20
CALLS_OF_EACH_KIND = 15

METHOD = """\
  step{index}(items, limit, mode) {{
    let total = {a};
    for (const item of items) {{
      if (item > limit && mode !== {b} || item === {c}) {{
        total += item * {a};
        continue;
      }}
      total -= item % {c} === 0 ? limit : 1;
    }}
    switch (mode) {{
      case {b}:
        return total + this.offset;
      case {c}:
        throw new RangeError("mode " + mode);
    }}
    let rounds = 0;
    while (total > {a} * limit && rounds < {b}) {{
      total = Math.floor(total / 2);
      rounds += 1;
    }}
    return total < 0 ? (this.fallback ?? rounds) : total;
  }}
"""

TEST_FILE = """\
const test = require("node:test");
for (const [name, items, limit, mode, calls] of require("./cases-{index}.json")) {{
  test(name, () => {{
    for (const [path, method] of calls) new (require(path))()[`step${{method}}`](items, limit, mode);
  }});
}}
"""

COMMAND = ["node", "--test", *(f"test/part-{index}.test.js" for index in range(TEST_FILES))]


def generate(folder: Path) -> int:
    """Replaces `folder`. Returns the number of source lines."""
    shutil.rmtree(folder, ignore_errors=True)
    chance = random.Random(0)
    sources = {_path(file): _source(file, chance) for file in range(FILES)}
    tests = {}
    for index in range(TEST_FILES):
        tests[f"test/part-{index}.test.js"] = TEST_FILE.format(index=index)
        cases = range(index * TESTS // TEST_FILES, (index + 1) * TESTS // TEST_FILES)
        tests[f"test/cases-{index}.json"] = json.dumps([_case(number, chance) for number in cases])
    for name, text in (sources | tests).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return sum(text.count("\n") for text in sources.values())


def _path(file: int) -> str:
    return f"src/package{file * PACKAGES // FILES}/part{file}.js"


def _source(file: int, chance: random.Random) -> str:
    methods = (
        METHOD.format(index=index, a=chance.randint(1, 9), b=chance.randint(1, 4), c=chance.randint(5, 9))
        for index in range(METHODS_PER_FILE)
    )
    return f"module.exports = class Part{file} {{\n{''.join(methods)}}};\n"


def _case(number: int, chance: random.Random) -> list[object]:
    size = FILES // PACKAGES
    package = number * PACKAGES // TESTS
    kinds = (range(SHARED_FILES), range(package * size, (package + 1) * size), range(FILES))
    files = [file for kind in kinds for file in chance.choices(kind, k=CALLS_OF_EACH_KIND)]
    # The last method of each file is never called.
    calls = [(f"../{_path(file)}", chance.randrange(METHODS_PER_FILE - 1)) for file in files]
    items = [chance.randint(0, 12) for _ in range(chance.randint(0, 3))]
    return [f"package {package} handles case {number}", items, chance.randint(0, 12), chance.randint(0, 4), calls]
