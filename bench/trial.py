"""One tool on one subject: a private copy of the project, and what each run in it showed."""

import json
import os
import shlex
import shutil
import statistics
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from fetch import RESET, WORK, environment, fetch
from outcomes import count_outcomes
from peers import Peer
from process import BenchError, progress, run, shell
from subjects import Subject
from targets import Variant


class Trial:
    """No tool sees another's caches or leftovers: each has its own tree, XDG_CACHE_HOME and TMPDIR."""

    def __init__(self, subject: Subject, name: str, command: Sequence[str], programs: Iterable[str] = ()) -> None:
        self.subject = subject
        self.name = name
        self.command = command
        self.home = WORK / "runs" / subject.name / name
        self.tree = self.home / subject.name
        self.first: float | None = None
        self.times: list[float] = []
        self.peak_kib = 0
        self.outcomes: list[Counter[str]] = []
        self.written: set[str] = set()
        self.failure: str | None = None
        self.env: dict[str, str] = {}
        # Not under `home`: a path to a Unix socket must be short.
        self._scratch = tempfile.TemporaryDirectory(prefix="bench-")
        try:
            self.env = environment(subject, programs)
        except BenchError as error:
            self.failure = str(error)
            return
        self.env |= {"XDG_CACHE_HOME": str(self.home / "cache"), "TMPDIR": self._scratch.name, "NO_COLOR": "1"}
        shutil.rmtree(self.home, ignore_errors=True)
        shutil.copytree(fetch(subject), self.tree, symlinks=True, ignore=shutil.ignore_patterns(".glasstest"))

    @property
    def seconds(self) -> float | None:
        """The median of the timed runs, or the first run's time if that was the only one."""
        if self.failure:
            return None
        return statistics.median(self.times) if self.times else self.first

    def run_first(self) -> None:
        """Runs with empty caches. The time is kept apart from the rest."""
        self.first = self._run("first")

    def run_timed(self) -> None:
        if (seconds := self._run(str(len(self.times) + 1))) is not None:
            self.times.append(seconds)

    def close(self) -> None:
        self._scratch.cleanup()

    def _run(self, label: str) -> float | None:
        if self.failure:
            return None
        try:
            if self.subject.builds_each_run:
                run(shell(RESET), self.tree, self.home / "reset.log")
            before = _snapshot(self.tree)
            finished = run(self.command, self.tree, self.home / f"run-{label}.log", self.env)
        except BenchError as error:
            self.failure = str(error)
            progress(f"{self.subject.name}: {self.name} failed: {error}")
            return None
        self.written |= {path for path, _ in before ^ _snapshot(self.tree)}
        self.outcomes.append(count_outcomes(self.subject.runner, finished.output))
        self.peak_kib = max(self.peak_kib, finished.peak_kib)
        progress(f"{self.subject.name}: {self.name}, run {label}: {finished.seconds:.2f} s")
        return finished.seconds


class PeerTrial(Trial):
    def __init__(self, subject: Subject, peer: Peer) -> None:
        super().__init__(subject, peer.name, shell(peer.fill(peer.command, subject)), peer.programs)
        self.peer = peer
        self.env |= peer.env


class GlasstestTrial(Trial):
    def __init__(self, subject: Subject, variant: Variant, binary: Path) -> None:
        criteria = ["--criteria", variant.criteria] if variant.criteria else []
        command = [str(binary), "cover", *subject.sources, *criteria, "--", *shlex.split(subject.command)]
        super().__init__(subject, variant.name, command)
        self.variant = variant
        self.binary = binary

    def report(self, format_name: str) -> str:
        command = [str(self.binary), "report", "--format", format_name]
        done = subprocess.run(command, cwd=self.tree, env=self.env, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise BenchError(f"`glasstest report` failed: {' '.join(done.stderr.split())[:160]}")
        return done.stdout

    def json_report(self) -> Any:
        try:
            return json.loads(self.report("json"))
        except ValueError as error:
            raise BenchError(f"`glasstest report` printed no JSON: {error}") from error


def _snapshot(tree: Path) -> set[tuple[str, tuple[int, int, int]]]:
    """Every file of the project with its size, time and mode."""
    files = set()
    for folder, subfolders, names in os.walk(tree):
        if folder == str(tree):
            subfolders[:] = [name for name in subfolders if name not in (".git", ".glasstest")]
        for name in names:
            path = os.path.join(folder, name)
            status = os.lstat(path)
            files.add((path[len(str(tree)) + 1 :], (status.st_size, status.st_mtime_ns, status.st_mode)))
    return files
