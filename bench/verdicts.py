"""Checks a sample of a subject's mutation verdicts, by putting each mutant in its file and running the plain tests.

Exit status: 0 when every verdict is right, 1 when one isn't, 2 when the check couldn't run.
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
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from binary import find_or_build
from fetch import environment, fetch
from process import BenchError, progress, run
from subjects import SUBJECTS, Subject

DETECTED = ("Killed", "Timeout")
LINE_END = re.compile(r"\r\n|\r|\n")
MEMORY_LIMIT = 4 << 30
#: These end the run at the first failure, which leaves its status as it would be.
BAIL = {"pytest": ["-x"], "mocha": ["--bail"], "jest": ["--bail"], "vitest": ["--bail=1"]}


def main() -> int:
    subjects = {subject.name: subject for subject in SUBJECTS if subject.language in ("python", "javascript")}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subject", choices=subjects)
    parser.add_argument("targets", nargs="*", metavar="PATH[:FROM-TO]", help="what to mutate (all its source)")
    parser.add_argument("--glasstest", metavar="PATH", help="the binary to check (a release build of this checkout)")
    parser.add_argument("--sample", type=int, default=200, metavar="N", help="how many mutants to check (200)")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    try:
        with tempfile.TemporaryDirectory() as scratch:
            return _check(subjects[options.subject], find_or_build(options.glasstest), options, Path(scratch))
    except BenchError as error:
        progress(f"error: {error}")
        return 2


def _check(subject: Subject, binary: Path, options: argparse.Namespace, scratch: Path) -> int:
    tree, command = scratch / subject.name, shlex.split(subject.command)
    shutil.copytree(fetch(subject), tree, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
    # Python's bytecode goes by a file's size and its time in seconds, which two mutants can share.
    env = {**environment(subject), "XDG_CACHE_HOME": str(scratch / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
    time_limit = 5 + 5 * run(command, tree, scratch / "plain.log", env).seconds
    judged = run(
        [str(binary), "mutate", *(options.targets or subject.sources), "--", *command], tree, scratch / "log", env
    )
    report = json.loads(run([str(binary), "report", "--format", "stryker"], tree, scratch / "report", env).output)
    mutants = [(path, mutant) for path, file in report["files"].items() for mutant in file["mutants"]]
    print(f"{len(mutants)} mutants in {judged.seconds:.1f} s, with {judged.peak_kib >> 10} MB", flush=True)

    sample, wrong = random.Random(options.seed).sample(mutants, min(options.sample, len(mutants))), 0
    for path, mutant in sample:
        original = (tree / path).read_bytes()
        (tree / path).write_bytes(_mutated(report["files"][path]["source"], mutant).encode())
        fails = _fails([*command, *BAIL.get(subject.runner, [])], tree, env, time_limit)
        (tree / path).write_bytes(original)
        if fails != (mutant["status"] in DETECTED):
            wrong += 1
            print(
                f"wrong: {mutant['id']} is {mutant['status']}: {mutant['location']} {mutant['replacement']}", flush=True
            )
    print(f"{len(sample) - wrong} of {len(sample)} verdicts are right")
    return int(wrong > 0)


def _mutated(source: str, mutant: dict[str, Any]) -> str:
    starts = [0, *(end.end() for end in LINE_END.finditer(source))]

    def offset(position: dict[str, int]) -> int:
        start, units = starts[position["line"] - 1], position["column"] - 1
        return start + len(source[start : start + units].encode("utf-16-le")[: 2 * units].decode("utf-16-le"))

    replacement: str = mutant["replacement"]
    return source[: offset(mutant["location"]["start"])] + replacement + source[offset(mutant["location"]["end"]) :]


def _fails(command: list[str], tree: Path, env: dict[str, str], seconds: float) -> bool:
    nowhere = subprocess.DEVNULL
    with subprocess.Popen(
        command, cwd=tree, env=env, stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True
    ) as child:
        resource.prlimit(child.pid, resource.RLIMIT_DATA, (MEMORY_LIMIT, MEMORY_LIMIT))
        try:
            return child.wait(seconds) != 0
        except subprocess.TimeoutExpired:
            return True
        finally:
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)


if __name__ == "__main__":
    sys.exit(main())
