"""Times mutation testing with glasstest and its peers on real projects, and prints a Markdown table.

Exit status: 0, or 1 when something failed or a target was missed, or 2 when nothing could run.
"""

import argparse
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from binary import find_or_build
from mutators import JOBS, PEERS, Count, Job, Mutator, glasstest
from process import BenchError, progress, run, shell
from trial import Trial

HEADER = (
    "| Job | Tool | Mutants | Reached | Time | Reached a second | glasstest's rate ÷ | glasstest's time ÷ | Notes |\n"
    + "|---" * 9
    + "|"
)
#: Of a peer's total time.
LARGEST_SHARE = 0.5


@dataclass(frozen=True)
class Result:
    count: Count
    seconds: float
    notes: str

    @property
    def rate(self) -> float:
        return self.count.reached / self.seconds

    def cells(self) -> list[str]:
        return [str(self.count.mutants), str(self.count.reached), f"{self.seconds:.1f} s", f"{self.rate:.1f}"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subject", action="append", choices={job.subject.name for job in JOBS}, help="repeatable")
    parser.add_argument("--peers", default=",".join(PEERS), metavar="NAME,…", help="or `none`")
    parser.add_argument("--glasstest", metavar="PATH", help="the binary to time (a release build of this checkout)")
    options = parser.parse_args()
    try:
        binary = find_or_build(options.glasstest)
    except BenchError as error:
        progress(f"error: {error}")
        return 2
    print(HEADER, flush=True)
    all_ok = True
    for job in JOBS:
        has_a_peer = options.peers == "none" or any(it in job.peers for it in options.peers.split(","))
        if has_a_peer and (not options.subject or job.subject.name in options.subject):
            for cells, ok in _rows(job, binary, options.peers.split(",")):
                print(f"| {job.subject.name} {job.target} | {' | '.join(cells)} |", flush=True)
                all_ok &= ok
    return 0 if all_ok else 1


def _rows(job: Job, binary: Path, peers: Sequence[str]) -> Iterator[tuple[list[str], bool]]:
    ours = None
    for tool in [glasstest(job, binary), *(PEERS[name](job) for name in job.peers if name in peers)]:
        try:
            result = _measure(job, tool)
        except BenchError as error:
            yield [tool.name, "", "", "**failed**", "", "", "", str(error)], False
            continue
        ratios, ok = ["", ""], True
        if not tool.times_faster:
            ours = result
        elif ours:
            rate, time = ours.rate / result.rate, ours.seconds / result.seconds
            is_brief = tool.is_sample or time < LARGEST_SHARE
            ratios = [_judged(rate, rate >= tool.times_faster), "" if tool.is_sample else _judged(time, is_brief)]
            ok = rate >= tool.times_faster and is_brief
        yield [tool.name, *result.cells(), *ratios, result.notes], ok


def _judged(ratio: float, is_met: bool) -> str:
    return f"{ratio:.2f}" if is_met else f"{ratio:.2f}, **missed**"


def _measure(job: Job, tool: Mutator) -> Result:
    """Times a first run, with every cache empty."""
    trial = Trial(job.subject, f"{tool.name}-mutation", shell(tool.command), tool.programs)
    try:
        if trial.failure is None:
            for name, text in tool.files.items():
                (trial.tree / name).write_text(text)
            run(shell(tool.setup), trial.tree, trial.home / "setup.log", trial.env)
        trial.run_first()
        if trial.first is None:
            raise BenchError(trial.failure)
        report = run(shell(f"{{ {tool.report}; }} 2> /dev/null"), trial.tree, trial.home / "report.json", trial.env)
        notes = ""
        if not tool.times_faster:
            trial.run_timed()
            notes = f"{trial.peak_kib >> 10} MiB; a second run takes {trial.seconds or 0:.2f} s"
        return Result(tool.count(report.output), trial.first, notes)
    finally:
        trial.close()


if __name__ == "__main__":
    sys.exit(main())
