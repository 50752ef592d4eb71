"""Seeds faults in real projects, and counts how often `glasstest locate` and plain Ochiai have them in the top five.

The faults are mutants. `glasstest mutate --sample` picks and judges some; those that a test kills are shuffled with the
seed; and the first are taken with which some test fails and some test passes. A fault is found if the line of the
statement that it changes is in the top five. Lines with equal scores count as if they were in random order.

Exit status: 0 when `locate` finds more than Ochiai, 1 when it doesn't, 2 when the comparison couldn't run.
"""

import argparse
import json
import math
import random
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from binary import find_or_build
from fetch import environment, fetch
from planting import LINE_END, Mutant, mutants_in
from process import BenchError, progress, run
from subjects import SUBJECTS, Subject

TOP = 5
DEFAULT_SUBJECTS = ["isodate", "js-yaml", "sqlparse"]
#: How many mutants are judged for each fault that is wanted.
SAMPLE_FACTOR = 3
#: A fault may make some test endless, though another kills it first.
TIME_LIMIT_SECONDS = 120


def main() -> int:
    subjects = {subject.name: subject for subject in SUBJECTS if subject.language in ("python", "javascript")}
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--subject", action="append", choices=subjects, help=f"repeats ({', '.join(DEFAULT_SUBJECTS)})")
    add("--faults", type=int, default=20, metavar="N", help="how many to seed in each subject (20)")
    add("--seed", type=int, default=1, help="for choosing among the mutants (1)")
    add("--glasstest", metavar="PATH", help="the binary to measure (a release build of this checkout)")
    add("--keep", type=Path, metavar="DIR", help="save each fault's ranking here")
    options = parser.parse_args()
    rows = []
    try:
        binary = find_or_build(options.glasstest)
        for name in options.subject or DEFAULT_SUBJECTS:
            with tempfile.TemporaryDirectory() as scratch:
                rows.append((name, list(_Trial(subjects[name], binary, Path(scratch)).chances(options))))
    except BenchError as error:
        progress(f"error: {error}")
        return 2
    everything = [chance for _, chances in rows for chance in chances]
    print(f"| Subject | Faults | In the top {TOP} of `locate` | Of plain Ochiai |\n|---|--:|--:|--:|")
    for name, chances in [*rows, ("All", everything)]:
        found = (sum(chance[side] for chance in chances) for side in (0, 1))
        cells = [f"{count:.1f} ({count / max(len(chances), 1):.0%})" for count in found]
        print(f"| {name} | {len(chances)} | {' | '.join(cells)} |")
    return int(sum(ours - plain for ours, plain in everything) <= 0)


def chance_in_top(suspects: list[dict[str, Any]], measure: str, faulty: set[tuple[str, int]]) -> float:
    """The chance that a faulty line is among the first, when lines with equal scores are in random order."""
    scores = [(round(it[measure], 9), (it["path"], it["line"]) in faulty) for it in suspects if it[measure] > 0]
    best = max((score for score, is_faulty in scores if is_faulty), default=None)
    if best is None:
        return 0.0
    tied = [is_faulty for score, is_faulty in scores if score == best]
    places = min(max(TOP - sum(score > best for score, _ in scores), 0), len(tied))
    return 1 - math.comb(tied.count(False), places) / math.comb(len(tied), places)


class _Trial:
    def __init__(self, subject: Subject, binary: Path, scratch: Path) -> None:
        self._subject, self._binary, self._scratch, self._tree = subject, str(binary), scratch, scratch / subject.name
        shutil.copytree(fetch(subject), self._tree, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
        self._env = {**environment(subject), "XDG_CACHE_HOME": str(scratch / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
        # isodate lists its cases in a set, so their names would differ from one run to the next.
        self._env["PYTHONHASHSEED"] = "0"
        self._tests = [*subject.sources, "--", *shlex.split(subject.command)]

    def chances(self, options: argparse.Namespace) -> Iterator[tuple[float, float]]:
        """For each fault, the chance that `locate` has it in the top, and that Ochiai does."""
        sample = ["--sample", str(SAMPLE_FACTOR * options.faults)]
        run([self._binary, "mutate", *sample, *self._tests], self._tree, self._scratch / "log", self._env)
        report = run([self._binary, "report", "--format", "stryker"], self._tree, self._scratch / "log", self._env)
        killed = sorted(
            (it for it in mutants_in(json.loads(report.output)) if it.status == "Killed"), key=lambda it: it.id
        )
        random.Random(options.seed).shuffle(killed)
        count = 0
        for mutant in killed:
            if count == options.faults:
                return
            if (found := self._locate(mutant)) is None:
                continue
            count += 1
            ranking, faulty = found
            ours, plain = (chance_in_top(ranking["suspects"], it, faulty) for it in ("score", "ochiai"))
            progress(f"{mutant.id}: locate {ours:.2f}, Ochiai {plain:.2f}")
            if options.keep:
                options.keep.mkdir(parents=True, exist_ok=True)
                kept = {"fault": str(mutant), "lines": sorted(faulty), **ranking}
                (options.keep / f"{self._subject.name}-{count}.json").write_text(json.dumps(kept))
            yield ours, plain

    def _locate(self, mutant: Mutant) -> tuple[dict[str, Any], set[tuple[str, int]]] | None:
        """The ranking with the fault in place, and the fault's lines. None if the fault is of no use."""
        file = self._tree / mutant.path
        original = file.read_bytes()
        text = original.decode("utf-8-sig")
        try:
            file.write_bytes((text[: mutant.start] + mutant.replacement + text[mutant.end :]).encode())
            self._glasstest("cover", "--criteria", "line,statement", *self._tests)
            ranking = json.loads(self._glasstest("locate", "--format", "json") or "null")
            statements = json.loads(self._glasstest("report", mutant.path, "--format", "istanbul") or "{}")
        except subprocess.TimeoutExpired:
            return None
        finally:
            file.write_bytes(original)
        if not ranking or not ranking["tests"]["passing"]:
            return None
        line = 1 + len(LINE_END.findall(text[: mutant.start]))
        spans = [it for measured in statements.values() for it in measured["statementMap"].values()]
        starts = [it["start"]["line"] for it in spans if it["start"]["line"] <= line <= it["end"]["line"]]
        return ranking, {(mutant.path, max(starts, default=line))}

    def _glasstest(self, *arguments: str) -> str:
        command = ["timeout", str(TIME_LIMIT_SECONDS), self._binary, "--quiet", *arguments]
        done = subprocess.run(
            command,
            cwd=self._tree,
            env=self._env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode == 124:
            raise subprocess.TimeoutExpired(command, TIME_LIMIT_SECONDS)
        return done.stdout


if __name__ == "__main__":
    sys.exit(main())
