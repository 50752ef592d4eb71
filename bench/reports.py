"""Times glasstest's reports, on a large generated project and beside other tools' HTML, and prints a Markdown table.

Exit status: 0, or 1 when something failed or a target was missed, or 2 when nothing could run.
"""

import argparse
import json
import os
import shutil
import statistics
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from binary import REPOSITORY, find_or_build
from dialects import JAVASCRIPT
from fetch import WORK
from large_project import Size, generate
from peers import peers_of
from process import BenchError, Finished, progress, run, shell, status_of
from subjects import SUBJECTS, Subject
from targets import variants_of
from trial import GlasstestTrial, PeerTrial, Trial

LARGE = "large"
LARGE_SIZE = Size(lines=500_000, tests=10_000, calls=45)
EXCHANGE_FORMATS = ("lcov", "cobertura", "jacoco", "sonar", "istanbul", "sarif", "markdown", "json")
EXCHANGE_SECONDS = 2
HTML_SECONDS = 10
HTML_MEGABYTES = 1000
PAGE_SECONDS = 1
SHARE_OF_PEER = 0.5

HEADER = "| Project | Measured | Result | Target | Verdict |\n|---|---|---|---|---|"


@dataclass(frozen=True)
class Row:
    measured: str
    result: str
    target: str
    met: bool


def main() -> int:
    compared = {it.name: it for it in SUBJECTS if any(peer.html_report for peer in peers_of(it))}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subject", action="append", choices=[LARGE, *compared], help="repeatable")
    parser.add_argument("--runs", type=int, default=3, metavar="N", help="timed runs, of which the median counts (3)")
    parser.add_argument("--glasstest", metavar="PATH", help="the binary to measure (a release build of this checkout)")
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    binary = find_or_build(options.glasstest)

    print(HEADER, flush=True)
    ok = True
    for name in options.subject or [LARGE, *compared]:
        try:
            rows = _at_scale(binary, options.runs) if name == LARGE else _beside(compared[name], binary, options.runs)
            for row in rows:
                verdict = "met" if row.met else "**missed**"
                print(f"| {name} | {row.measured} | {row.result} | {row.target} | {verdict} |", flush=True)
                ok &= row.met
        except BenchError as error:
            print(f"| {name} | | {str(error).replace('|', '/')} | | **failed** |", flush=True)
            ok = False
    return 0 if ok else 1


def _at_scale(binary: Path, runs: int) -> Iterator[Row]:
    home = WORK / "runs" / LARGE
    tree, log = home / LARGE, home / "run.log"
    shutil.rmtree(home, ignore_errors=True)
    project = generate(tree, JAVASCRIPT, LARGE_SIZE)
    progress(f"{LARGE}: measuring {LARGE_SIZE.lines:,} lines under {LARGE_SIZE.tests:,} tests")
    env = {**os.environ, "XDG_CACHE_HOME": str(home / "cache")}
    run([str(binary), "cover", "src", "--", *project.command], tree, home / "cover.log", env)

    def report(name: str) -> list[Finished]:
        command = [str(binary), "report", "--format", name, "--output", str(home / name)]
        return [run(command, tree, log, env) for _ in range(runs)]

    for name in EXCHANGE_FORMATS:
        yield _within(name, statistics.median(it.seconds for it in report(name)), EXCHANGE_SECONDS)
    results = json.loads((home / "json").read_text())
    if (len(results["files"]), len(results["tests"])) != (LARGE_SIZE.parts + 1, LARGE_SIZE.tests):
        raise BenchError(f"the results have {len(results['files'])} files and {len(results['tests'])} tests")

    finished = report("html")
    yield _within("html", statistics.median(it.seconds for it in finished), HTML_SECONDS)
    megabytes = max(it.peak_kib for it in finished) * 1024 / 1e6
    yield Row("html, peak memory", f"{megabytes:.0f} MB", f"{HTML_MEGABYTES} MB", 0 < megabytes < HTML_MEGABYTES)

    run([str(REPOSITORY / "scripts/setup"), "html"], REPOSITORY, log)
    env["NODE_PATH"] = str(REPOSITORY / ".tools/html/node_modules")
    page = [str(REPOSITORY / "bench/open_page.cjs"), str(home / "html/index.html"), results["files"][0]["path"]]
    openings = [json.loads(run(["node", *page], tree, log, env).output) for _ in range(runs)]
    for view in openings[0]:
        yield _within(f"opening: {view}", statistics.median(it[view] for it in openings), PAGE_SECONDS)


def _within(measured: str, seconds: float, limit: float) -> Row:
    return Row(measured, f"{seconds:.2f} s", f"{limit} s", seconds < limit)


def _beside(subject: Subject, binary: Path, runs: int) -> Iterator[Row]:
    peer = next(it for it in peers_of(subject) if it.html_report)
    ours, theirs = GlasstestTrial(subject, variants_of(subject)[0], binary), PeerTrial(subject, peer)
    our_command = [str(binary), "report", "--format", "html", "--output", "html"]
    their_line = peer.fill(peer.html_report or "", subject)
    try:
        for trial in (ours, theirs):
            trial.run_first()
            if trial.failure:
                raise BenchError(f"{trial.name}: {trial.failure}")
        rounds = [(_html_seconds(ours, our_command), _html_seconds(theirs, shell(their_line))) for _ in range(runs)]
    finally:
        ours.close()
        theirs.close()
    own, other = (statistics.median(times) for times in zip(*rounds, strict=True))
    name = " ".join(word for word in their_line.split()[:2] if not word.startswith("-"))
    result = f"{own / other:.3f} ({own:.3f} s ÷ {other:.3f} s)"
    yield Row(f"html ÷ `{name}`", result, str(SHARE_OF_PEER), own < other * SHARE_OF_PEER)


def _html_seconds(trial: Trial, command: Sequence[str]) -> float:
    """Starts from an empty folder, since coverage.py leaves alone the pages that are up to date."""
    folder = trial.tree / "html"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    seconds = run(command, trial.tree, trial.home / "html.log", trial.env).seconds
    if not (folder / "index.html").exists():
        raise BenchError(f"{trial.name} wrote no page")
    return seconds


if __name__ == "__main__":
    sys.exit(status_of(main))
