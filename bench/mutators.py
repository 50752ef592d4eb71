"""The mutation jobs that are timed, and how each tool is asked to do one and to count its mutants."""

import json
import os
import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from fetch import RESET
from subjects import SUBJECTS, Subject

STRYKER = "10.1.1"
PIT = "org.pitest:pitest-maven:1.30.0"
#: How often the peer for C builds.
REBUILDS = 3


@dataclass(frozen=True)
class Job:
    subject: Subject
    target: str
    """`PATH` or `PATH:FROM-TO`."""
    peers: tuple[str, ...]


def _job(subject: str, target: str, *peers: str) -> Job:
    return Job(next(it for it in SUBJECTS if it.name == subject), target, peers)


# Supercov takes whole files only.
JOBS = (
    _job("isodate", "src/isodate", "mutmut", "supercov"),
    _job("sqlparse", "sqlparse/filters/reindent.py", "mutmut", "supercov"),
    _job("js-yaml", "lib/loader.js:380-720", "stryker"),
    _job("js-yaml", "lib/loader.js", "supercov"),
    _job("zod", "src/v4/core/errors.ts", "stryker"),
    _job("commons-cli", "src/main/java", "pit"),
    _job("cjson", "cJSON_Utils.c", "rebuild"),
    _job("zlib", "gzread.c", "rebuild"),
    _job("strsim", "src/lib.rs", "cargo-mutants"),
    _job("semver", "src/eval.rs", "cargo-mutants"),
)


@dataclass(frozen=True)
class Count:
    mutants: int
    reached: int


@dataclass(frozen=True)
class Mutator:
    name: str
    command: str
    """The shell line that is timed."""
    report: str
    """A shell line that then prints what `count` reads."""
    count: Callable[[str], Count]
    programs: tuple[str, ...] = ()
    files: dict[str, str] = field(default_factory=dict)
    setup: str = ""
    times_faster: float = 0
    """How many times this tool's rate glasstest must reach."""
    is_sample: bool = False
    """Whether it judges only a few mutants, so that its total time says nothing."""


def _count_in_schema(report: str) -> Count:
    statuses = [mutant["status"] for file in json.loads(report)["files"].values() for mutant in file["mutants"]]
    return Count(len(statuses), sum(status in ("Killed", "Survived", "Timeout") for status in statuses))


def glasstest(job: Job, binary: Path) -> Mutator:
    program = shlex.quote(str(binary))
    command = f"exec {program} mutate {job.target} -- {job.subject.command}"
    return Mutator("glasstest", command, f"{program} report --format stryker", _count_in_schema)


def _mutmut(job: Job) -> Mutator:
    def count(report: str) -> Count:
        stats = json.loads(report)
        return Count(stats["total"], stats["total"] - stats["no_tests"] - stats["skipped"])

    pattern = job.target if job.target.endswith(".py") else f"{job.target}/*"
    settings = (
        f"[mutmut]\nsource_paths = {job.subject.sources[0]}\nonly_mutate = {pattern}\n"
        "pytest_add_cli_args_test_selection = tests\n"
    )
    report = "mutmut export-cicd-stats >&2 && cat mutants/mutmut-cicd-stats.json"
    return Mutator("mutmut", "mutmut run", report, count, ("mutmut",), {"setup.cfg": settings}, times_faster=5)


def _stryker(job: Job) -> Mutator:
    runner = job.subject.runner
    settings = {"testRunner": runner, "mutate": [job.target], "reporters": ["json"], "concurrency": os.cpu_count()}
    packages = f"@stryker-mutator/core@{STRYKER} @stryker-mutator/{runner}-runner@{STRYKER}"
    return Mutator(
        "stryker",
        "node_modules/.bin/stryker run",
        "cat reports/mutation/mutation.json",
        _count_in_schema,
        files={"stryker.config.json": json.dumps(settings)},
        setup=f"npm install --no-save --ignore-scripts --no-audit --no-fund {packages}",
        times_faster=5,
    )


def _supercov(job: Job) -> Mutator:
    roots, only = ",".join(job.subject.sources), f"--file {job.target}" if Path(job.target).suffix else ""
    return Mutator(
        "supercov",
        f"SUPERCOV_SOURCE_ROOTS={roots} supercov mutants {only} -- {job.subject.command}",
        "supercov runs latest mutants --format stryker --output mutants.json >&2 && cat mutants.json",
        _count_in_schema,
        ("node", "supercov"),
        times_faster=3,
    )


def _pit(job: Job) -> Mutator:
    def count(report: str) -> Count:
        statuses = re.findall(r"<mutation [^>]*status='(\w+)'", report)
        return Count(len(statuses), sum(status not in ("NO_COVERAGE", "NON_VIABLE") for status in statuses))

    options = f"-Dthreads={os.cpu_count()} -DoutputFormats=XML -DtimestampedReports=false"
    command = f"mvn -B test-compile {PIT}:mutationCoverage {options}"
    # The first call fetches the plug-in.
    setup = f"mvn -B {PIT}:help"
    return Mutator("pit", command, "cat target/pit-reports/mutations.xml", count, setup=setup, times_faster=2)


def _cargo_mutants(job: Job) -> Mutator:
    def count(report: str) -> Count:
        outcomes = json.loads(report)
        return Count(outcomes["total_mutants"], outcomes["total_mutants"] - outcomes["unviable"])

    # It exits with 2 or 3 when a mutant survives or times out.
    command = f"cargo mutants --jobs {os.cpu_count()} --file {job.target} || test $? -le 3"
    report = "cat mutants.out/outcomes.json"
    return Mutator("cargo-mutants", command, report, count, ("cargo-mutants",), times_faster=10)


def _rebuild(job: Job) -> Mutator:
    """Builds the project from clean and runs its tests, as for each mutant in a copy of its own."""
    rounds = f"for round in $(seq {REBUILDS}); do {RESET}; {job.subject.command}; done"
    count = Count(REBUILDS, REBUILDS)
    return Mutator("rebuild", rounds, "true", lambda _: count, times_faster=50, is_sample=True)


PEERS: dict[str, Callable[[Job], Mutator]] = {
    "mutmut": _mutmut,
    "stryker": _stryker,
    "supercov": _supercov,
    "pit": _pit,
    "cargo-mutants": _cargo_mutants,
    "rebuild": _rebuild,
}
