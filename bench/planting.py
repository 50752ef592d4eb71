"""Puts mutants from a Stryker report in their files, and runs a subject's tests on them without glasstest."""

import os
import re
import resource
import shlex
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from process import run, shell
from subjects import Subject

LINE_END = re.compile(r"\r\n|\r|\n")
COMPILE_ERROR = re.compile(r"\.[ch]:\d+:\d+: error|\.java:\d+: error|COMPILATION ERROR|could not compile")
#: Of a run's output, and of any file that it writes.
FILE_LIMIT = 256 << 20
MEMORY_LIMIT = 4 << 30
#: These end the run at the first failure, which leaves its status as it would be.
BAIL = {"pytest": ["-x"], "mocha": ["--bail"], "jest": ["--bail"], "vitest": ["--bail=1"]}


@dataclass(frozen=True)
class Mutant:
    id: str
    path: str
    start: int
    end: int
    replacement: str
    status: str
    killer: str | None

    @property
    def is_detected(self) -> bool:
        return self.status in ("Killed", "Timeout")

    @property
    def function(self) -> str:
        return self.id.rpartition("#")[0]

    def overlaps(self, other: "Mutant") -> bool:
        return self.path == other.path and self.start <= other.end and other.start <= self.end

    def __str__(self) -> str:
        return f"{self.id} ({self.replacement[:60]!r}) is {self.status}"


def mutants_in(report: dict[str, Any]) -> list[Mutant]:
    names = {test["id"]: test["name"] for file in report["testFiles"].values() for test in file["tests"]}
    mutants = []
    for path, file in report["files"].items():
        starts = [0, *(end.end() for end in LINE_END.finditer(file["source"]))]
        for it in file["mutants"]:
            start, end = (_offset(file["source"], starts, it["location"][side]) for side in ("start", "end"))
            killer = next((names[test] for test in it.get("killedBy") or it.get("coveredBy", ())), None)
            mutants.append(Mutant(it["id"], path, start, end, it["replacement"], it["status"], killer))
    return mutants


def _offset(source: str, starts: list[int], position: dict[str, int]) -> int:
    start, units = starts[position["line"] - 1], position["column"] - 1
    return start + len(source[start : start + units].encode("utf-16-le")[: 2 * units].decode("utf-16-le"))


class PlainTests:
    def __init__(self, subject: Subject, tree: Path, env: dict[str, str], log: Path, line: str | None = None) -> None:
        """`line` is run for each mutant in place of the subject's command, which has then run once."""
        self._runner, self._tree, self._env, self._log = subject.runner, tree, env, log
        self._command = shlex.split(subject.command)
        self._seconds = 10 + 5 * run(self._command, tree, log, env).seconds
        self._command = shell(line) if line else self._command
        self._passing_parts: set[tuple[str, ...]] = {()}

    def fail_with(self, mutants: Sequence[Mutant], test: str | None = None) -> bool:
        """Runs the whole command, or just the part that holds `test`. A part that fails anyway shows nothing."""
        part = () if test is None else (test.partition("[" if self._runner == "pytest" else " > ")[0],)
        if part not in self._passing_parts:
            if self._fails(part):
                return False
            self._passing_parts.add(part)
        originals = {self._tree / it.path: (self._tree / it.path).read_bytes() for it in mutants}
        try:
            for it in sorted(mutants, key=lambda it: -it.start):
                text = (self._tree / it.path).read_bytes().decode("utf-8-sig")
                (self._tree / it.path).write_bytes((text[: it.start] + it.replacement + text[it.end :]).encode())
            self._env = {**self._env, "FILE": mutants[0].path}
            return self._fails(part)
        finally:
            for path, original in originals.items():
                path.write_bytes(original)

    def has_not_compiled(self) -> bool:
        """Of the latest run."""
        with self._log.open(errors="replace") as log:
            return bool(COMPILE_ERROR.search(log.read(1 << 20)))

    def _fails(self, part: tuple[str, ...]) -> bool:
        # The Python subjects name their whole folder of tests.
        command = [word for word in self._command if not (part and word == "tests")]
        command += [*BAIL.get(self._runner, []), *part]
        with (
            self._log.open("wb") as log,
            subprocess.Popen(
                command,
                cwd=self._tree,
                env=self._env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            ) as child,
        ):
            resource.prlimit(child.pid, resource.RLIMIT_DATA, (MEMORY_LIMIT, MEMORY_LIMIT))
            resource.prlimit(child.pid, resource.RLIMIT_FSIZE, (FILE_LIMIT, FILE_LIMIT))
            try:
                return child.wait(self._seconds) != 0
            except subprocess.TimeoutExpired:
                return True
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(child.pid, signal.SIGKILL)
