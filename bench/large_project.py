"""Generates a project of any size in any of the `dialects`, the same every time."""

import random
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path
from string import Template

from dialects import Dialect

LINES_PER_PART = 200
PARTS_PER_PACKAGE = 50
STEPS_PER_PART = 8
TESTS_PER_SUITE = 2500
SHARED_PARTS = 20


@dataclass(frozen=True)
class Size:
    lines: int
    tests: int
    calls: int = 3
    """Of each test. They go in turn to its own package, to the parts that all tests share, and to any part."""
    calling_tests: int | None = None
    """If given, only this many tests make calls."""

    @property
    def parts(self) -> int:
        return self.lines // LINES_PER_PART


@dataclass(frozen=True)
class Project:
    folder: Path
    command: list[str]
    fee_path: str
    last_part: str

    def line_with(self, text: str) -> str:
        """The first in the last part, as FILE:LINE."""
        before = (self.folder / self.last_part).read_text().partition(text)[0]
        return f"{self.last_part}:{len(before.splitlines())}"


def generate(folder: Path, dialect: Dialect, size: Size, *, fails: bool = False) -> Project:
    """Replaces `folder`. The first test also checks `fee`, and is the only one that can fail."""
    chance = random.Random(0)
    files = {_fill(dialect.part_path, **_place(it)): _part(dialect, it, chance) for it in range(size.parts)}
    last_part = list(files)[-1]
    fees = "".join(_fill(dialect.fee, name=it) for it in ("fee", "same_fee"))
    files[dialect.fee_path] = _fill(dialect.fee_file, functions=fees)

    suites = [range(size.tests)[first:][:TESTS_PER_SUITE] for first in range(0, size.tests, TESTS_PER_SUITE)]
    suite_paths = [_fill(dialect.suite_path, suite=it) for it in range(len(suites))]
    for suite, cases in enumerate(suites):
        tests = "".join(_test(dialect, size, case, fails, chance) for case in cases)
        files[suite_paths[suite]] = _fill(dialect.suite, suite=suite, tests=tests)
    lists = {
        "suite_paths": " ".join(suite_paths),
        "each_part": "".join(_fill(dialect.each_part, **_place(it)) for it in range(size.parts)),
        "each_suite": "".join(_fill(dialect.each_suite, suite=it) for it in range(len(suites))),
        "each_test": "".join(
            _fill(dialect.each_test, suite=it // TESTS_PER_SUITE, case=it) for it in range(size.tests)
        ),
    }
    files |= {name: _fill(text, **lists) for name, text in dialect.other_files.items()}

    shutil.rmtree(folder, ignore_errors=True)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    line = _fill(dialect.command, **lists)
    return Project(folder, ["sh", "-c", line] if "&&" in line else shlex.split(line), dialect.fee_path, last_part)


def _fill(template: str, **values: object) -> str:
    return Template(template).substitute(values)


def _place(part: int) -> dict[str, int]:
    return {"part": part, "package": part // PARTS_PER_PACKAGE}


def _part(dialect: Dialect, part: int, chance: random.Random) -> str:
    def step(index: int) -> str:
        a, b, c = chance.randint(1, 9), chance.randint(1, 4), chance.randint(5, 9)
        return _fill(dialect.step, part=part, index=index, a=a, b=b, c=c)

    steps, other = "".join(map(step, range(STEPS_PER_PART))), chance.randrange(max(part, 1))
    return _fill(dialect.part, **_place(part), steps=steps, other=other, other_package=_place(other)["package"])


def _test(dialect: Dialect, size: Size, case: int, fails: bool, chance: random.Random) -> str:
    parts = range(size.parts)
    own_package = parts[case * size.parts // size.tests // PARTS_PER_PACKAGE * PARTS_PER_PACKAGE :][:PARTS_PER_PACKAGE]
    kinds = (own_package, parts[:SHARED_PARTS], parts)
    limit, mode = chance.randint(0, 12), chance.randint(0, 4)

    def call(number: int) -> str:
        part, index = chance.choice(kinds[number % len(kinds)]), chance.randrange(STEPS_PER_PART)
        return _fill(dialect.call, **_place(part), index=index, limit=limit, mode=mode)

    makes_calls = size.calling_tests is None or case < size.calling_tests
    calls = [call(it) for it in range(size.calls if makes_calls else 0)]
    if case == 0:
        calls.append(_fill(dialect.check_of_fee, expected=8 if fails else 9))
    items = ", ".join(str(chance.randint(0, 12)) for _ in range(chance.randint(1, 3)))
    return _fill(dialect.test, case=case, items=items, calls="".join(calls))
