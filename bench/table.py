"""Judges a measurement against the targets and checks, and writes it as Markdown rows."""

from collections.abc import Iterable
from dataclasses import dataclass

from measure import Measurement
from outcomes import describe
from process import BenchError
from targets import ALLOWANCE_SECONDS, Ratio
from trial import GlasstestTrial, PeerTrial, Trial

COLUMNS = ("Subject", "Tool", "Time", "Ratio", "First run", "Target", "Tests", "Tree", "Skipped", "Memory", "Notes")
HEADER = f"| {' | '.join(COLUMNS)} |\n|{'---|' * len(COLUMNS)}"


@dataclass
class Row:
    subject: str
    tool: str
    time: str = ""
    ratio: str = ""
    first: str = ""
    target: str = ""
    tests: str = ""
    tree: str = ""
    skipped: str = ""
    memory: str = ""
    notes: str = ""
    ok: bool = True
    """False when the subject or glasstest failed, or glasstest missed a target or a check."""

    def __str__(self) -> str:
        cells = [self.subject, self.tool, self.time, self.ratio, self.first, self.target, self.tests, self.tree]
        cells += [self.skipped, self.memory, self.notes]
        return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def rows(measurement: Measurement) -> Iterable[Row]:
    plain = _timed_row(measurement.plain, measurement)
    plain.first = ""  # Only a warm-up.
    plain.notes = measurement.plain.subject.note
    yield plain
    yield from (_glasstest_row(trial, measurement) for trial in measurement.glasstest)
    yield from (_peer_row(trial, measurement) for trial in measurement.peers)


def _timed_row(trial: Trial, measurement: Measurement) -> Row:
    row = Row(trial.subject.name, trial.name)
    if trial.seconds is None:
        row.time, row.notes = "**failed**", trial.failure or ""
        return row
    row.time = f"{trial.seconds:.2f} s"
    row.ratio = f"{trial.seconds / measurement.plain_seconds:.2f}"
    row.tests = describe(trial.outcomes[-1])
    if trial.first is not None:
        row.first = f"{trial.first / measurement.plain_seconds:.2f}"
    return row


def _peer_row(trial: PeerTrial, measurement: Measurement) -> Row:
    row = _timed_row(trial, measurement)
    if not trial.failure:
        row.notes = trial.peer.measures
        if not trial.times:
            row.notes += "; slow, so its first run only"
        elif len(trial.times) < len(measurement.plain.times):
            row.notes += f"; slow, so {len(trial.times)} of {len(measurement.plain.times)} runs"
    return row


def _glasstest_row(trial: GlasstestTrial, measurement: Measurement) -> Row:
    row = _timed_row(trial, measurement)
    if trial.seconds is None:
        row.ok = False
        return row
    row.target, met = _judge_time(trial, trial.seconds, measurement)

    expected = measurement.plain.outcomes[-1]
    different = [counts for counts in trial.outcomes if counts != expected or not counts]
    row.tests = f"**differ**: {describe(different[0])}" if different else "same"

    extra = sorted(trial.written - measurement.plain.written)
    row.tree = f"**{len(extra)} changed**: {', '.join(extra[:3])}" if extra else "untouched"

    row.memory = f"{trial.peak_kib / 1024:.0f} MiB" if trial.peak_kib else "unknown"
    row.ok = met and not different and not extra
    try:
        row.skipped = _skipped_share(trial)
    except BenchError as error:
        row.skipped, row.notes, row.ok = "**failed**", str(error), False
    return row


def _judge_time(trial: GlasstestTrial, seconds: float, measurement: Measurement) -> tuple[str, bool]:
    target, plain = trial.variant.target, measurement.plain_seconds
    if isinstance(target, Ratio):
        ratio, basis = target.limit, ""
    else:
        peer = next((peer.seconds for peer in measurement.peers if peer.name == target.peer), None)
        if peer is None:
            return f"not judged: needs {target.peer}", True
        ratio = 1 + target.share * max(peer / plain - 1, 0)
        basis = f" ({target.share:.0%} of what {target.peer} adds)"
    met = seconds <= ratio * plain + ALLOWANCE_SECONDS
    return f"{ratio:.2f} + {ALLOWANCE_SECONDS} s{basis}: {'met' if met else '**missed**'}", met


def _skipped_share(trial: GlasstestTrial) -> str:
    """Also makes sure that something was measured: a run that records nothing would meet any target."""
    report = trial.json_report()
    functions = sum(len(file["functions"]) for file in report["files"])
    if not functions or not any(counts["covered"] for counts in report["coverage"].values()):
        raise BenchError("the report shows nothing covered")
    skipped = sum(entry["kind"] in ("file", "function") for entry in report["skipped"])
    return f"{skipped / functions:.1%} ({skipped}/{functions})"
