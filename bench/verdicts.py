"""Checks a sample of a subject's mutation verdicts, by putting each mutant in its file and running the plain tests.

Exit status: 0 when every verdict is right, 1 when one isn't, 2 when the check couldn't run.
"""

import argparse
import json
import os
import random
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from binary import find_or_build
from fetch import environment, fetch
from planting import Mutant, PlainTests, mutants_in
from process import BenchError, progress, run
from subjects import SUBJECTS, Subject

#: With --quick, how many survivors go in at once.
GROUP_SIZE = 20


def main() -> int:
    subjects = {subject.name: subject for subject in SUBJECTS}
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("subject", choices=subjects)
    add("targets", nargs="*", metavar="PATH[:FROM-TO]", help="what to mutate (all its source)")
    add("--glasstest", metavar="PATH", help="the binary to check (a release build of this checkout)")
    add("--sample", type=int, default=200, metavar="N", help="how many mutants to check (200)")
    add("--command", metavar="LINE", help="the test command (the subject's own)")
    add("--plain", metavar="LINE", help="a quicker way to build and run the same tests after an edit of $FILE")
    add("--all", action="store_true", help="have glasstest judge every mutant, not just the sample")
    add("--loaded", action="store_true", help="judge again beside busy processes, and compare the verdicts")
    add("--quick", action="store_true", help="try a killer's file first, and survivors several at a time")
    options = parser.parse_args()
    try:
        with tempfile.TemporaryDirectory() as scratch:
            return _check(subjects[options.subject], find_or_build(options.glasstest), options, Path(scratch))
    except BenchError as error:
        progress(f"error: {error}")
        return 2


def _check(subject: Subject, binary: Path, options: argparse.Namespace, scratch: Path) -> int:
    fetched = fetch(subject)
    tree, subject = scratch / subject.name, replace(subject, command=options.command or subject.command)
    shutil.copytree(fetched, tree, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
    # Python's bytecode goes by a file's size and its time in seconds, which two mutants can share.
    env = {**environment(subject), "XDG_CACHE_HOME": str(scratch / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
    choice = [*(options.targets or subject.sources), *([] if options.all else ["--sample", str(options.sample)])]

    def judge() -> list[Mutant]:
        command = [str(binary), "mutate", "--fresh", *choice, "--", *shlex.split(subject.command)]
        judged = run(command, tree, scratch / "log", env)
        report = [str(binary), "report", "--format", "stryker", "--output", str(scratch / "report.json")]
        print(run(report, tree, scratch / "log", env).output, end="")
        mutants = mutants_in(json.loads((scratch / "report.json").read_bytes()))
        print(f"{len(mutants)} mutants in {judged.seconds:.1f} s, with {judged.peak_kib >> 10} MiB", flush=True)
        return mutants

    mutants, changed = judge(), []
    if options.loaded:
        busy = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(2 * (os.cpu_count() or 1))]
        try:
            changed = [pair for pair in zip(mutants, judge(), strict=True) if pair[0].status != pair[1].status]
        finally:
            for process in busy:
                process.kill()
                process.wait()
        for mutant, loaded in changed:
            print(f"changed: {mutant}, and {loaded.status} under load")
        print(f"{len(mutants) - len(changed)} of {len(mutants)} verdicts are the same under load", flush=True)

    sample, wrong = random.Random(1).sample(mutants, min(options.sample, len(mutants))), 0
    tests = PlainTests(subject, tree, env, scratch / "plain.log", options.plain)
    for mutant in _doubtful(tests, sample) if options.quick else sample:
        if tests.fail_with([mutant]) != mutant.is_detected:
            wrong += 1
            print(f"wrong: {mutant}", flush=True)
        elif tests.has_not_compiled():
            wrong += 1
            print(f"doesn't compile: {mutant}", flush=True)
    detected = sum(it.is_detected for it in sample)
    print(f"{len(sample) - wrong} of {len(sample)} verdicts are right; {detected} say detected")
    return int(wrong > 0 or bool(changed))


def _doubtful(tests: PlainTests, sample: list[Mutant]) -> Iterator[Mutant]:
    """Those whose verdict the shorter checks don't bear out."""
    groups: list[list[Mutant]] = []
    for mutant in sample:
        if mutant.is_detected:
            if not (mutant.killer and tests.fail_with([mutant], mutant.killer)):
                yield mutant
        elif group := next((it for it in groups if _has_room(it, mutant)), None):
            group.append(mutant)
        else:
            groups.append([mutant])
    while groups:
        group = groups.pop()
        if len(group) == 1:
            yield group[0]
        elif tests.fail_with(group):
            groups += [group[::2], group[1::2]]


def _has_room(group: list[Mutant], mutant: Mutant) -> bool:
    """Two mutants in one function could hide one another."""
    return len(group) < GROUP_SIZE and all(it.function != mutant.function and not it.overlaps(mutant) for it in group)


if __name__ == "__main__":
    sys.exit(main())
