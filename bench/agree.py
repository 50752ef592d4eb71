"""Lists the lines of a subject on which glasstest and coverage.py, Istanbul, JaCoCo or cargo-llvm-cov disagree.

Exit status: 0 when they agree on every line, 1 when they don't, 2 when either tool failed.
"""

import argparse
import sys
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

from binary import find_or_build
from peers import Peer, peers_of
from process import BenchError, run, shell, status_of
from subjects import SUBJECTS, Subject
from targets import variants_of
from trial import GlasstestTrial, PeerTrial, Trial

Lines = dict[tuple[str, int], bool]
"""Whether each counted line was hit, by path in the project and line number."""


def main() -> int:
    comparable = {
        subject.name: (subject, peer) for subject in SUBJECTS for peer in peers_of(subject) if peer.line_report
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subject", choices=comparable)
    parser.add_argument("--glasstest", metavar="PATH", help="the binary to check (a release build of this checkout)")
    options = parser.parse_args()
    subject, peer = comparable[options.subject]
    ours, tree = _glasstest_lines(subject, find_or_build(options.glasstest))
    theirs = _peer_lines(subject, peer)
    _print_differences(ours, theirs, peer.name, tree)
    return 0 if ours == theirs else 1


def _glasstest_lines(subject: Subject, binary: Path) -> tuple[Lines, Path]:
    with closing(GlasstestTrial(subject, variants_of(subject)[0], binary)) as trial:
        _run_once(trial)
        return _read_lcov(trial.report("lcov"), trial.tree), trial.tree


def _peer_lines(subject: Subject, peer: Peer) -> Lines:
    assert peer.line_report
    command, name = peer.line_report
    with closing(PeerTrial(subject, peer)) as trial:
        _run_once(trial)
        run(shell(command), trial.tree, trial.home / "report.log", trial.env)
    report = trial.tree / name
    if not report.exists():
        raise BenchError(f"{peer.name} wrote no {report}")
    if report.suffix == ".xml":
        return _read_jacoco(report.read_text(), subject.sources[0])
    return _read_lcov(report.read_text(), trial.tree)


def _run_once(trial: Trial) -> None:
    trial.run_first()
    if trial.failure:
        raise BenchError(f"{trial.name}: {trial.failure}")


def _read_lcov(text: str, tree: Path) -> Lines:
    lines: Lines = {}
    path = ""
    for record in text.splitlines():
        key, _, value = record.partition(":")
        if key == "SF":
            path = value.removeprefix(f"{tree}/")
        elif key == "DA":
            number, hits = map(int, value.split(",")[:2])
            lines[path, number] = lines.get((path, number), False) or hits > 0
    return lines


def _read_jacoco(text: str, source_root: str) -> Lines:
    return {
        (f"{source_root}/{package.attrib['name']}/{file.attrib['name']}", int(line.attrib["nr"])): line.get("ci") != "0"
        for package in ElementTree.fromstring(text).iter("package")
        for file in package.iter("sourcefile")
        for line in file.iter("line")
    }


def _print_differences(ours: Lines, theirs: Lines, peer: str, tree: Path) -> None:
    groups = {
        "Hit only in glasstest": [line for line, hit in ours.items() if hit and theirs.get(line) is False],
        f"Hit only in {peer}": [line for line, hit in theirs.items() if hit and ours.get(line) is False],
        "Counted only by glasstest": [line for line in ours if line not in theirs],
        f"Counted only by {peer}": [line for line in theirs if line not in ours],
    }
    either = theirs | ours
    for title, lines in groups.items():
        print(f"## {title}: {len(lines)}\n")
        by_file = defaultdict(list)
        for path, number in sorted(lines):
            by_file[path].append(number)
        for path, numbers in by_file.items():
            source = _source_lines(tree / path)
            for number in numbers:
                missed = " (missed)" if title.startswith("Counted") and not either[path, number] else ""
                print(f"{path}:{number}{missed}: {source.get(number, '<no such line>')}")
        if lines:
            print()
    same = sum(theirs.get(line) == hit for line, hit in ours.items())
    print(f"glasstest counts {len(ours)} lines and {peer} {len(theirs)}; they agree on {same}.")


def _source_lines(path: Path) -> dict[int, str]:
    text = path.read_text(errors="replace") if path.is_file() else ""
    return {number: line.strip() for number, line in enumerate(text.split("\n"), start=1)}


if __name__ == "__main__":
    sys.exit(status_of(main))
