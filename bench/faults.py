"""Seeds faults in real projects, and counts how often `glasstest locate` and plain Ochiai have them in the top five.

The faults are mutants. `glasstest mutate --sample` picks and judges some, other ones for each seed; those that a
test kills are shuffled; and the first are taken with which some test fails and some test passes. A fault is found if
the line of the statement that it changes is in the top five. Lines with equal scores count as if in random order.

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
from typing import Any, NamedTuple

from binary import find_or_build
from fetch import environment, fetch
from planting import LINE_END, Mutant, mutants_in
from process import progress, run, status_of
from subjects import SUBJECTS, Subject

TOP = 5
DEFAULT_SUBJECTS = ["isodate", "js-yaml", "sqlparse"]
#: Each seed takes the next so many mutants of the sample, so no two seeds share a fault. `locate` was tuned on seed 1.
MUTANTS_OF_A_SEED = 60
#: A fault may make some test endless, though another kills it first.
TIME_LIMIT_SECONDS = 120
#: What is left where a statement is removed or a condition is made constant. People seldom write such faults.
BLUNT = {"pass", ";", "True", "False", "true", "false"}


class Chances(NamedTuple):
    """The chance that each method has one fault in the top."""

    locate: float
    no_slices: float
    ochiai: float
    is_blunt: bool


def main() -> int:
    subjects = {subject.name: subject for subject in SUBJECTS if subject.language in ("python", "javascript")}
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--subject", action="append", choices=subjects, help=f"repeats ({', '.join(DEFAULT_SUBJECTS)})")
    add("--faults", type=int, default=20, metavar="N", help="how many to seed in each subject (20)")
    add("--seed", type=int, default=2, help="which mutants to take, from 1 up (2)")
    add("--glasstest", metavar="PATH", help="the binary to measure (a release build of this checkout)")
    add("--keep", type=Path, metavar="DIR", help="save each fault's ranking here")
    options = parser.parse_args()
    rows = []
    binary = find_or_build(options.glasstest)
    for name in options.subject or DEFAULT_SUBJECTS:
        with tempfile.TemporaryDirectory() as scratch:
            rows.append((name, list(_Trial(subjects[name], binary, Path(scratch)).chances(options))))
    everything = [chance for _, chances in rows for chance in chances]
    subtle = [it for it in everything if not it.is_blunt]
    print(f"| Subject | Faults | In the top {TOP} of `locate` | With `--no-slices` | Of plain Ochiai |")
    print("|---|--:|--:|--:|--:|")
    for name, chances in [*rows, ("All", everything), ("All but the blunt", subtle)]:
        found = (sum(getattr(it, method) for it in chances) for method in ("locate", "no_slices", "ochiai"))
        cells = [f"{count:.1f} ({count / max(len(chances), 1):.0%})" for count in found]
        print(f"| {name} | {len(chances)} | {' | '.join(cells)} |")
    return int(sum(it.locate - it.ochiai for it in everything) <= 0)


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

    def chances(self, options: argparse.Namespace) -> Iterator[Chances]:
        taken = {it.id for it in self._killed(options.seed - 1)}
        killed = sorted((it for it in self._killed(options.seed) if it.id not in taken), key=lambda it: it.id)
        random.Random(options.seed).shuffle(killed)
        count = 0
        for mutant in killed:
            if count == options.faults:
                return
            if (found := self._locate(mutant)) is None:
                continue
            count += 1
            ranking, unsliced, faulty = found
            ours, plain = (chance_in_top(ranking["suspects"], it, faulty) for it in ("score", "ochiai"))
            progress(f"{mutant.id}: locate {ours:.2f}, Ochiai {plain:.2f}")
            if options.keep:
                options.keep.mkdir(parents=True, exist_ok=True)
                kept = {"fault": str(mutant), "lines": sorted(faulty), "no_slices": unsliced["suspects"], **ranking}
                (options.keep / f"{self._subject.name}-{count}.json").write_text(json.dumps(kept))
            yield Chances(
                ours, chance_in_top(unsliced["suspects"], "score", faulty), plain, mutant.replacement in BLUNT
            )

    def _killed(self, seeds: int) -> list[Mutant]:
        """Of the mutants of the first so many seeds."""
        if seeds == 0:
            return []
        sample = ["--sample", str(MUTANTS_OF_A_SEED * seeds)]
        run([self._binary, "mutate", *sample, *self._tests], self._tree, self._scratch / "log", self._env)
        report = run([self._binary, "report", "--format", "stryker"], self._tree, self._scratch / "log", self._env)
        return [it for it in mutants_in(json.loads(report.output)) if it.status == "Killed"]

    def _locate(self, mutant: Mutant) -> tuple[dict[str, Any], dict[str, Any], set[tuple[str, int]]] | None:
        """The rankings with slices and without, and the fault's lines. None if the fault is of no use."""
        file = self._tree / mutant.path
        original = file.read_bytes()
        text = original.decode("utf-8-sig")
        try:
            file.write_bytes((text[: mutant.start] + mutant.replacement + text[mutant.end :]).encode())
            self._glasstest("cover", *self._tests)
            ranking = json.loads(self._glasstest("locate", "--format", "json") or "null")
            unsliced = json.loads(self._glasstest("locate", "--no-slices", "--format", "json") or '{"suspects": []}')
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
        return ranking, unsliced, {(mutant.path, max(starts, default=line))}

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
    sys.exit(status_of(main))
