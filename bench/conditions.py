"""Lists the lines of a C subject on which glasstest's conditions and clang's differ. docs/c.md explains the usual ones.

Exit status: 0 when they agree on every line, 1 when they don't, 2 when either tool failed.
"""

import argparse
import json
import re
import subprocess
import sys
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from typing import Any

from binary import find_or_build
from fetch import environment
from peers import peers_of
from process import BenchError, run, shell, status_of
from subjects import SUBJECTS, Subject
from targets import variants_of
from trial import GlasstestTrial, PeerTrial, Trial

Outcomes = dict[tuple[str, int], list[bool]]
"""For each path and line, whether each condition there was true, and whether it was false."""

EXPORT = (
    "objects=$(find . -name CMakeFiles -prune -o -type f -perm -u+x -print | xargs grep -l __llvm_covmap)"
    " && llvm-cov export --instr-profile merged.profdata $(printf -- '--object %s ' $objects) > export.json"
)
EXPANSION_REGION = 1


def main() -> int:
    subjects = {subject.name: subject for subject in SUBJECTS if subject.language == "c"}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subject", choices=subjects)
    parser.add_argument("--glasstest", metavar="PATH", help="the binary to check (a release build of this checkout)")
    options = parser.parse_args()
    subject = subjects[options.subject]
    ours = _glasstest_outcomes(subject, find_or_build(options.glasstest))
    theirs, tree = _clang_outcomes(subject)
    # Clang leaves out a file that is in no program.
    measured = {path for path, _ in ours} & {path for path, _ in theirs}
    lines = sorted(line for line in ours | theirs if line[0] in measured)
    different = [line for line in lines if _tally(ours[line]) != _tally(theirs[line])]
    for line in different:
        text = _text(tree / line[0])[line[1] - 1].strip()
        print(f"{line[0]}:{line[1]}: glasstest {_tally(ours[line])}, clang {_tally(theirs[line])}: {text}")
    print(f"{len(lines)} lines have conditions; the tools agree on {len(lines) - len(different)}.")
    return 1 if different else 0


def _tally(outcomes: list[bool]) -> str:
    return f"{sum(outcomes)}/{len(outcomes)}"


def _text(path: Path) -> list[str]:
    return path.read_text(errors="replace").split("\n")


def _is_of_switch(line: str, column: int) -> bool:
    """Clang has a branch for each label, and one at the subject of a `switch` that has no `default`."""
    before, after = line[: column - 1], line[column - 1 :]
    return re.match(r"(case|default)\b", after) is not None or before.replace(" ", "").endswith("switch(")


def _run_once(trial: Trial) -> None:
    trial.run_first()
    if trial.failure:
        raise BenchError(f"{trial.name}: {trial.failure}")


def _glasstest_outcomes(subject: Subject, binary: Path) -> Outcomes:
    """With the same compiler as the peer, so that both see the same code."""
    with closing(GlasstestTrial(subject, variants_of(subject)[0], binary)) as trial:
        trial.env |= {"PATH": environment(subject, ["clang"])["PATH"], "CC": "clang"}
        _run_once(trial)
        command = [str(binary), "report", "--format", "json", "--by-test", "--criteria", "condition"]
        report = json.loads(subprocess.run(command, cwd=trial.tree, capture_output=True, check=True).stdout)
    outcomes: Outcomes = defaultdict(list)
    for file in report["files"]:
        for requirement in (it for function in file["functions"] for it in function["requirements"]):
            outcomes[file["path"], requirement["line"]].append(requirement["status"] == "covered")
    return outcomes


def _clang_outcomes(subject: Subject) -> tuple[Outcomes, Path]:
    with closing(PeerTrial(subject, next(peer for peer in peers_of(subject) if peer.name == "clang"))) as trial:
        _run_once(trial)
        run(shell(EXPORT), trial.tree, trial.home / "export.log", trial.env)
    merged: dict[tuple[Any, ...], bool] = defaultdict(bool)
    texts: dict[str, list[str]] = {}
    for function in json.loads((trial.tree / "export.json").read_text())["data"][0]["functions"]:
        names = function["filenames"]
        invocations = {it[6]: it for it in function["regions"] if it[7] == EXPANSION_REGION}
        for line, column, _, _, trues, falses, file, *_ in function["branches"]:
            if names[file] not in texts:
                texts[names[file]] = _text(Path(names[file]))
            if _is_of_switch(texts[names[file]][line - 1], column):
                continue
            places = [(line, column)]
            while file in invocations:
                places.append(tuple(invocations[file][:2]))
                file = invocations[file][5]
            path = str(Path(names[file]).resolve()).removeprefix(f"{trial.tree.resolve()}/")
            for value, count in enumerate((falses, trues)):
                merged[path, places[-1][0], tuple(places), value] |= count > 0
    outcomes: Outcomes = defaultdict(list)
    for (path, line, *_), happened in merged.items():
        outcomes[path, line].append(happened)
    return outcomes, trial.tree


if __name__ == "__main__":
    sys.exit(status_of(main))
