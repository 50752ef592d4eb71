"""Runs every command on each project that glasstest was not tuned on, as a new user would, and prints their times.

Exit status: 0, or 1 when a command failed or changed the project, or 2 when nothing could run.
"""

import argparse
import json
import shlex
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from binary import find_or_build
from process import BenchError, progress, run, status_of
from subjects import Subject
from trial import Trial
from unseen import UNSEEN

TIME_LIMIT_SECONDS = 240
COLUMNS = ("check", "cover", "report", "graph", "paths", "slice", "generate", "compare", "mutate", "affected")
MUTANTS = 10


@dataclass(frozen=True)
class Function:
    path: str
    name: str
    line: int
    last_line: int
    """Of those that count."""

    def __str__(self) -> str:
        return f"{self.path}::{self.line}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subject", action="append", choices=[it.name for it in UNSEEN], help="repeatable")
    parser.add_argument("--glasstest", metavar="PATH", help="the binary to measure (a release build of this checkout)")
    options = parser.parse_args()
    binary = find_or_build(options.glasstest)

    print(f"| Project | {' | '.join(f'`{it}`' for it in COLUMNS)} |\n|---|{'--:|' * len(COLUMNS)}", flush=True)
    ok = True
    for subject in (it for it in UNSEEN if it.name in (options.subject or [it.name])):
        try:
            cells = _tour(binary, subject)
        except BenchError as error:
            cells = [f"**failed**: {error}"]
        print(f"| {subject.name} | {' | '.join(cells)} |", flush=True)
        ok &= not any("**" in it for it in cells)
    return 0 if ok else 1


def _tour(binary: Path, subject: Subject) -> list[str]:
    trial = Trial(subject, "tour", ())
    try:
        before = _edits(trial)
        cells = [_time(binary, trial, arguments) for arguments in _commands(binary, trial)]
        if _edits(trial) != before:
            raise BenchError(f"the project's files were changed (see {trial.tree})")
        return cells
    finally:
        trial.close()


def _edits(trial: Trial) -> bytes:
    return subprocess.run(["git", "diff"], cwd=trial.tree, capture_output=True, check=True).stdout


def _commands(binary: Path, trial: Trial) -> Iterator[list[str]]:
    """In the order of `COLUMNS`. Each is run before the next is asked for."""
    tests = ["--", *shlex.split(trial.subject.command)]
    yield ["check"]
    yield ["cover", *tests]
    yield ["report", "--format", "html", "--output", str(trial.home / "html")]
    function = _most_complex(binary, trial)
    progress(f"{trial.subject.name}: {function.path}::{function.name}")
    yield ["graph", str(function)]
    yield ["paths", str(function)]
    yield ["slice", "--forward", f"{function.path}:{function.line}"]
    yield ["generate", function.path]
    yield ["compare", str(function), str(function)]
    yield ["mutate", function.path, "--sample", str(MUTANTS), *tests]

    source = trial.tree / function.path
    original = source.read_bytes()
    lines = original.split(b"\n")
    lines.insert(function.last_line - 1, b"")
    source.write_bytes(b"\n".join(lines))
    yield ["affected"]
    source.write_bytes(original)


def _most_complex(binary: Path, trial: Trial) -> Function:
    """Of the functions that the tests run."""

    def functions(*arguments: str) -> list[tuple[str, Any]]:
        command = [str(binary), "-q", "report", "--format", "json", *arguments]
        report = json.loads(run(command, trial.tree, trial.home / "json.log", trial.env).output)
        return [(file["path"], it) for file in report["files"] for it in file["functions"]]

    covered = [it for it in functions() if it[1]["coverage"].get("function", {}).get("covered")]
    if not covered:
        raise BenchError("the report shows nothing covered")
    path, chosen = max(covered, key=lambda it: it[1]["complexity"])
    parts = functions(f"{path}::{chosen['line']}", "--by-test")
    return Function(path, chosen["name"], chosen["line"], max(it["line"] for it in parts[0][1]["requirements"]))


def _time(binary: Path, trial: Trial, arguments: list[str]) -> str:
    """`generate` and `compare` may decline a function, as for a type that they can't build."""
    name = arguments[0]
    statuses = {"check": (0, 1), "generate": (0, 1, 2), "compare": (0, 2)}.get(name, (0,))
    try:
        log = trial.home / f"{name}.log"
        finished = run([str(binary), *arguments], trial.tree, log, trial.env, statuses, TIME_LIMIT_SECONDS)
    except BenchError as error:
        progress(f"{trial.subject.name}: {name}: {error}")
        return "**failed**"
    seconds = f"{finished.seconds:.{2 if finished.seconds < 1 else 1}f}"
    return f"({seconds})" if "glasstest: error:" in finished.output else seconds


if __name__ == "__main__":
    sys.exit(status_of(main))
