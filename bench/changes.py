"""Seeds changes in real projects, and checks that no test that `glasstest affected` leaves out fails.

A change swaps one operator, number, string or truth value, anywhere in the source: in a body, a constant or a macro.
The tests that were left out then run by themselves, in a new process and without glasstest, so a cache that a chosen
test would have filled is filled by them. A change that doesn't compile is replaced by another, once it is seen that
`affected` has something to run. C is rebuilt with $CHECK_CC if that is set; `tcc` is much the quickest.

Exit status: 0 when no test that was left out fails, 1 when one does, 2 when the check couldn't run.
"""

import argparse
import json
import os
import random
import re
import resource
import shlex
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from binary import find_or_build
from fetch import environment, fetch
from planting import MEMORY_LIMIT
from process import BenchError, progress, run, shell, status_of
from subjects import SUBJECTS, Subject

DEFAULT_SUBJECTS = ["isodate", "js-yaml", "commons-cli", "cjson", "strsim"]
RUNNERS = ("pytest", "mocha", "maven", "ctest", "cargo")
SWAPS = {
    **{" == ": " != ", " != ": " == ", " === ": " !== ", " !== ": " === ", " < ": " <= ", " > ": " >= "},
    **{" <= ": " < ", " >= ": " > ", " + ": " - ", " - ": " + ", " / ": " * ", " && ": " || ", " || ": " && "},
    **{" and ": " or ", " or ": " and ", "true": "false", "false": "true", "True": "False", "False": "True"},
}
TOKEN = re.compile(
    r'(?P<prose>""".*?"""|/\*.*?\*/|//[^\n]*|#\s[^\n]*|#include[^\n]*)'
    r"""|(?P<text>"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')|(?P<number>(?<![\w.])\d+(?![\w.]))|"""
    + "|".join(rf"\b{it}\b" if it.isalpha() else re.escape(it) for it in SWAPS),
    re.DOTALL,
)
#: Rust keeps its tests in the source. An edit there says little, because it affects every test.
UNIT_TESTS = "#[cfg(test)]\nmod "
QUICK_JVM = "-XX:TieredStopAtLevel=1"
JUNIT_RUNNER = """
import org.junit.runner.*;
public class RunSome {
  public static void main(String[] names) throws Exception {
    boolean passed = true;
    for (String name : names) {
      String[] parts = name.split("#");
      passed &= new JUnitCore().run(Request.method(Class.forName(parts[0]), parts[1])).wasSuccessful();
    }
    System.exit(passed ? 0 : 1);
  }
}
"""
TIME_LIMIT_SECONDS = 60


@dataclass(frozen=True)
class Change:
    path: str
    start: int
    end: int
    replacement: str


@dataclass
class Tally:
    left_out: list[float] = field(default_factory=list)
    """For each change, the share of the tests."""
    seconds: list[float] = field(default_factory=list)
    misses: int = 0


def main() -> int:
    subjects = {subject.name: subject for subject in SUBJECTS if subject.runner in RUNNERS}
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--subject", action="append", choices=subjects, help=f"repeats ({', '.join(DEFAULT_SUBJECTS)})")
    add("--changes", type=int, default=100, metavar="N", help="how many to seed in each subject (100)")
    add("--seed", type=int, default=1, help="for choosing the changes (1)")
    add("--glasstest", metavar="PATH", help="the binary to measure (a release build of this checkout)")
    add("--verbose", action="store_true", help="say what each change affects")
    options = parser.parse_args()
    tallies = {}
    binary = find_or_build(options.glasstest)
    for name in options.subject or DEFAULT_SUBJECTS:
        with tempfile.TemporaryDirectory() as scratch:
            tallies[name] = _Trial(subjects[name], binary, Path(scratch)).tally(options)
    print(
        "| Subject | Changes | With a failing test left out | Affecting all | Tests left out | Choosing: median, most |"
    )
    print("|---|--:|--:|--:|--:|--:|")
    for name, it in tallies.items():
        times = f"{statistics.median(it.seconds) * 1000:.0f} ms, {max(it.seconds) * 1000:.0f} ms"
        saved = statistics.mean(it.left_out)
        print(f"| {name} | {len(it.left_out)} | {it.misses} | {it.left_out.count(0)} | {saved:.0%} | {times} |")
    return int(any(it.misses for it in tallies.values()))


def changes_in(path: str, text: str) -> Iterator[Change]:
    for token in TOKEN.finditer(text.partition(UNIT_TESTS)[0]):
        if token["number"]:
            yield Change(path, *token.span(), str(int(token[0]) + 1))
        elif token["text"] and len(token[0]) > len("'\\n'"):
            yield Change(path, token.start() + 1, token.start() + 1, "X")
        elif token[0] in SWAPS:
            yield Change(path, *token.span(), SWAPS[token[0]])


def mocha_title(test: str) -> str:
    return " ".join(re.sub(r" #\d+$", "", test).split(" > ")[1:])


class _Trial:
    def __init__(self, subject: Subject, binary: Path, scratch: Path) -> None:
        self.subject, self.binary, self.scratch = subject, str(binary), scratch
        self.tree, self.log = scratch / "project", scratch / "log"
        shutil.copytree(fetch(subject), self.tree, symlinks=True)
        self.env = {**environment(subject), "XDG_CACHE_HOME": str(scratch / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
        self.class_path = ""
        self.do(shell("git init -q; printf 'node_modules\\n/target\\n/build\\n' > .git/info/exclude; git add -A"))
        self.do(shell("git -c user.name=bench -c user.email=bench@example.com commit --allow-empty -qm Start"))
        self.do([self.binary, "cover", "-q", *subject.sources, "--", *shlex.split(subject.command)])
        self.prepare()

    def do(self, command: list[str]) -> str:
        return run(command, self.tree, self.log, self.env).output

    def prepare(self) -> None:
        """Sets up a quicker way to build and run some of the tests than the subject's own command."""
        if self.subject.runner == "maven":
            report = next(self.tree.glob("target/surefire-reports/TEST-*.xml")).read_text()
            (listed,) = re.findall(r'name="surefire.test.class.path" value="([^"]*)"', report)
            self.class_path = f"{self.scratch / 'changed'}:{listed}:{self.scratch}"
            (self.scratch / "RunSome.java").write_text(JUNIT_RUNNER)
            self.do(["javac", "-cp", self.class_path, str(self.scratch / "RunSome.java")])
        elif self.subject.runner == "ctest":
            options = ["-DENABLE_CJSON_UTILS=ON", "-DENABLE_CUSTOM_COMPILER_FLAGS=OFF", "-DBUILD_SHARED_LIBS=OFF"]
            # Unity knows only of gcc and clang that they have weak symbols.
            options.append('-DCMAKE_C_FLAGS=-DUNITY_WEAK_ATTRIBUTE="__attribute((weak))"')
            compiler = f"-DCMAKE_C_COMPILER={os.environ.get('CHECK_CC', 'cc')}"
            self.do(["cmake", "-GNinja", "-B", str(self.scratch / "build"), compiler, *options])
            self.do(["cmake", "--build", str(self.scratch / "build")])

    def tally(self, options: argparse.Namespace) -> Tally:
        files = json.loads(self.do([self.binary, "report", "-q", "--format", "json"]).splitlines()[0])["files"]
        changes = [it for file in files for it in changes_in(file["path"], self.text_of(file["path"]))]
        random.Random(options.seed).shuffle(changes)
        tally, has_seen_a_failure = Tally(), False
        for change in changes:
            if len(tally.left_out) == options.changes:
                break
            with self.applied(change) as place:
                choice, seconds = self.choose()
                chosen, left_out = choice["tests"], choice["left_out"]
                if self.subject.runner == "mocha":
                    # Mocha can't run a test without its namesakes, so those of a chosen test run too.
                    titles = set(map(mocha_title, chosen))
                    chosen = chosen + [it for it in left_out if mocha_title(it) in titles]
                    left_out = [it for it in left_out if mocha_title(it) not in titles]
                if left_out and not self.builds(change):
                    tally.misses += choice["command"] is None
                    continue
                is_missed = bool(left_out) and not self.passes(self.command_for(left_out))
                if chosen and left_out and not has_seen_a_failure:
                    has_seen_a_failure = not self.passes(self.command_for(chosen))
            tally.left_out.append(len(left_out) / (len(left_out) + len(chosen)))
            tally.seconds.append(seconds)
            tally.misses += is_missed
            if is_missed or options.verbose:
                verdict = "A TEST THAT WAS LEFT OUT FAILS" if is_missed else choice["all_because"] or ""
                progress(f"{place}: {len(left_out)} left out in {seconds * 1000:.0f} ms. {verdict}")
        if not has_seen_a_failure:
            raise BenchError(f"no change made a chosen test of {self.subject.name} fail, so the check shows nothing")
        return tally

    def text_of(self, path: str) -> str:
        return (self.tree / path).read_bytes().decode("latin-1")

    @contextmanager
    def applied(self, change: Change) -> Iterator[str]:
        text, file = self.text_of(change.path), self.tree / change.path
        file.write_bytes((text[: change.start] + change.replacement + text[change.end :]).encode("latin-1"))
        line = text.count("\n", 0, change.start) + 1
        yield f"{change.path}:{line}: {text[change.start : change.end]!r} to {change.replacement!r}"
        file.write_bytes(text.encode("latin-1"))

    def choose(self) -> tuple[dict[str, Any], float]:
        command = [self.binary, "affected", "-q", "--since", "HEAD", "--format", "json"]
        start = time.perf_counter()
        done = subprocess.run(command, cwd=self.tree, env=self.env, capture_output=True, text=True, check=False)
        seconds = time.perf_counter() - start
        if done.returncode != 0:
            raise BenchError(done.stderr.strip())
        return json.loads(done.stdout)["runs"][0], seconds

    def builds(self, change: Change) -> bool:
        changed = self.scratch / "changed"
        shutil.rmtree(changed, ignore_errors=True)
        commands = {
            "maven": ["javac", f"-J{QUICK_JVM}", "-proc:none", "-cp", self.class_path, "-d", str(changed), change.path],
            "ctest": ["cmake", "--build", str(self.scratch / "build")],
            "cargo": ["cargo", "test", "--tests", "--no-run"],
        }
        return self.passes(commands.get(self.subject.runner, ["true"]))

    def command_for(self, tests: list[str]) -> list[str]:
        match self.subject.runner:
            case "pytest":
                functions = sorted({it.partition("[")[0] for it in tests})
                return ["python", "-m", "pytest", "-qx", "--assert=plain", "-p", "no:cacheprovider", *functions]
            case "mocha":
                titles = map(re.escape, map(mocha_title, tests))
                return [*shlex.split(self.subject.command), "--bail", "--grep", f"^({'|'.join(titles)})$"]
            case "maven":
                return ["java", QUICK_JVM, "-cp", self.class_path, "RunSome", *tests]
            case "ctest":
                return ["ctest", "--test-dir", str(self.scratch / "build"), "-R", f"^({'|'.join(tests)})$"]
            case _:
                names = [it.partition("::")[2] for it in tests]
                doctests = " && cargo test --doc" if "doctests" in names else ""
                return shell(f"cargo test --tests -- --exact {shlex.join(names)}{doctests}")

    def passes(self, command: list[str]) -> bool:
        nowhere = subprocess.DEVNULL
        with subprocess.Popen(
            command, cwd=self.tree, env=self.env, stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True
        ) as child:
            resource.prlimit(child.pid, resource.RLIMIT_DATA, (MEMORY_LIMIT, MEMORY_LIMIT))
            try:
                return child.wait(TIME_LIMIT_SECONDS) == 0
            except subprocess.TimeoutExpired:
                return False
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(child.pid, signal.SIGKILL)


if __name__ == "__main__":
    sys.exit(status_of(main))
