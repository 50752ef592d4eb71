"""Reads how many tests ended in which way from a test runner's output."""

import re
from collections import Counter

from subjects import Runner

COUNT_THEN_WORD = r"(?P<count>\d+) (?P<outcome>[a-z]+(?: passed| failed)?)"
WORD_THEN_COUNT = r"(?P<outcome>[A-Za-z][A-Za-z ]*):? (?P<count>\d+)"

# For each runner: a pattern for its summary lines, and one for the outcomes within them. An outcome with no `count`
# is one test.
SUMMARIES: dict[Runner, tuple[str, str]] = {
    "pytest": (
        r"^=* ?\d+ (?:passed|failed).* in [\d.]+s",
        r"(?P<count>\d+) (?!warning)(?P<outcome>[a-z][a-z ]*?)(?:,| in)",
    ),
    "unittest": (r"^Ran \d+ tests?|^(?:OK|FAILED) \(.*", r"(?P<outcome>[A-Za-z][a-z ]*)[ =](?P<count>\d+)"),
    "mocha": (r"^ +\d+ (?:passing|pending|failing)", COUNT_THEN_WORD),
    "jest": (r"^Tests: .*(?= \d+ total)", COUNT_THEN_WORD),
    "node": (r"^[#\u2139] (?:pass|fail|cancelled|skipped|todo) \d+$", WORD_THEN_COUNT),
    "vitest": (r"^ +Tests +\d.*", COUNT_THEN_WORD),
    "tape": (r"^# (?:pass|fail) +\d+$", r"(?P<outcome>[a-z]+) +(?P<count>\d+)"),
    "maven": (r"Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+$", WORD_THEN_COUNT),
    "ctest": (r"Test +#\d+: .*", r"\.\.+[ *]+(?P<outcome>[A-Za-z]+)"),
    "zlib": (r"\*\*\* zlib .*test \w+ \*\*\*", r"test (?P<outcome>\w+)"),
    "lz4": (r"(?:all|All|Basic) tests completed", r"tests (?P<outcome>completed)"),
    "automake": (r"^(?:PASS|FAIL|SKIP|XFAIL|XPASS|ERROR): ", r"(?P<outcome>[A-Z]+)"),
    "meson": (r"^(?:Ok|Fail|Skipped|Timeout): +\d+", r"(?P<outcome>[A-Za-z]+): +(?P<count>\d+)"),
    "cargo": (r"^test result: .* ignored", COUNT_THEN_WORD),
}


def count_outcomes(runner: Runner, output: str) -> Counter[str]:
    summary, item = SUMMARIES[runner]
    counts: Counter[str] = Counter()
    for line in re.findall(summary, output, flags=re.MULTILINE):
        for found in re.finditer(item, line):
            counts[found["outcome"].lower()] += int(found.groupdict().get("count", 1))
    return +counts


def describe(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {outcome}" for outcome, count in counts.most_common()) or "no summary"
