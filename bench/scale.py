"""Times every command in every language on a small file, at the usual size and at ten times that, and prints a table.

Exit status: 0, or 1 when something failed or a target was missed, or 2 when nothing could run.
"""

import argparse
import os
import shutil
import sys
import sysconfig
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from binary import REPOSITORY, find_or_build
from dialects import DIALECTS, Dialect
from fetch import WORK
from large_project import LINES_PER_PART, Project, Size, generate
from process import BenchError, Finished, progress, run, status_of
from scale_table import Table

HOME = WORK / "runs" / "scale"
FACTOR = 10
TIME_LIMIT_SECONDS = 90
SMALL = Size(lines=LINES_PER_PART, tests=4)
MUTANTS_PER_LINE = 2

# The targets at the usual size, in seconds for 100,000 lines.
TARGETS = {"check": 0.5, "slice": 2.0}


@dataclass(frozen=True)
class Step:
    row: str
    arguments: Sequence[str]
    statuses: Collection[int] = (0,)
    runs_code: bool = False
    """Whether it starts the user's tests or compiler."""


def _reading(folder: Path, dialect: Dialect, size: Size) -> Iterator[Step]:
    project = generate(folder, dialect, size)
    yield Step("check", ["check"], (0, 1))
    yield Step("slice", ["slice", project.line_with("sliced")])
    yield Step("graph", ["graph", project.last_part])
    yield Step("paths --no-run", ["paths", "--no-run", project.line_with("total -=").replace(":", "::")])


def _covering(folder: Path, dialect: Dialect, size: Size) -> Iterator[Step]:
    project = generate(folder, dialect, size, fails=True)
    failing = range(1, 128)
    yield Step("cover, first", ["--store", "../first", "cover", "--", *project.command], failing, runs_code=True)
    yield Step("cover, again", ["cover", "--", *project.command], failing, runs_code=True)
    yield Step("report", ["report"])
    yield Step("report --format html", ["report", "--format", "html"])
    yield Step("locate --no-slices", ["locate", "--no-slices"])
    yield Step("merge", ["--store", "../merged", "merge", "../first", ".glasstest"])
    _edit(project)
    yield Step("affected", ["affected"])


def _edit(project: Project) -> None:
    path = project.folder / project.last_part
    path.write_text(path.read_text().replace("rounds += 1", "rounds += 2", 1))


def _calling(folder: Path, dialect: Dialect, size: Size) -> Iterator[Step]:
    project = generate(folder, dialect, size, fails=True)
    fee = f"{project.fee_path}::fee"
    yield Step("generate", ["generate", fee], runs_code=True)
    yield Step("paths", ["paths", fee], runs_code=True)
    yield Step("compare", ["compare", fee, f"{project.fee_path}::same_fee"], runs_code=True)
    yield Step("", ["cover", "--", *project.command], range(1, 128))
    yield Step("locate", ["locate"], runs_code=True)


def _mutating(folder: Path, dialect: Dialect, size: Size) -> Iterator[Step]:
    project = generate(folder, dialect, size)
    arguments = ["mutate", *([project.fee_path] if size == SMALL else []), "--", *project.command]
    yield Step("mutate", arguments, runs_code=True)
    yield Step("mutate, again", arguments)
    yield Step("report --format stryker", ["report", "--format", "stryker"])


# The head of a function, one of its conditions, and its end.
_BRACES = "  if (x == {0}) y += {0};\n"
WIDE_FUNCTIONS = {
    "python": (
        "wide.py",
        "def wide(x: int, y: int) -> int:\n",
        "    if x == {0}:\n        y += {0}\n",
        "    return y\n",
    ),
    "javascript": ("wide.js", "function wide(x, y) {\n", _BRACES, "  return y;\n}\n"),
    "java": ("Wide.java", "class Wide { static int wide(int x, int y) {\n", _BRACES, "  return y;\n} }\n"),
    "c": ("wide.c", "int wide(int x, int y) {\n", _BRACES, "  return y;\n}\n"),
    "rust": ("wide.rs", "fn wide(x: i32, mut y: i32) -> i32 {\n", "  if x == {0} {{ y += {0}; }}\n", "  y\n}\n"),
}


def _widening(folder: Path, dialect: Dialect, conditions: int) -> Iterator[Step]:
    name, head, condition, end = WIDE_FUNCTIONS[dialect.name]
    folder.mkdir(parents=True)
    (folder / name).write_text(head + "".join(map(condition.format, range(conditions))) + end)
    yield Step("graph --format dot", ["graph", "--format", "dot", f"{name}::wide"])
    yield Step("paths --no-run", ["paths", "--no-run", f"{name}::wide"])


def _designing(folder: Path, parameters: int) -> Iterator[Step]:
    folder.mkdir(parents=True)
    (folder / "model.txt").write_text("".join(f"P{it}: a, b, c\n" for it in range(parameters)))
    yield Step("design", ["design", "model.txt"])


def _slicing_real_code(folder: Path, language: str) -> Iterator[Step]:
    if language == "python":
        folder.mkdir(parents=True)
        for path in Path(sysconfig.get_path("stdlib")).glob("*.py"):
            shutil.copy(path, folder)
        name, text = "textwrap.py", "return lines"
    else:
        shutil.copytree(REPOSITORY / "crates", folder, ignore=shutil.ignore_patterns("tests", "*.js", "*.py"))
        name, text = "flow/src/paths/rank.rs", "Some(column)"
    line = (folder / name).read_text().partition(text)[0].count("\n") + 1
    yield Step("slice", ["slice", f"{name}:{line}"])


@dataclass(frozen=True)
class Job:
    """Some commands on one kind of input, at each of its sizes."""

    name: str
    heading: str
    described: str
    """The largest size."""
    steps: Mapping[str, Callable[[Path], Iterator[Step]]]
    """By `small`, `usual` and `large`. Each step is run before the next is asked for."""
    share_of_targets: float = 0


def _at_sizes(
    steps: Callable[[Path, Dialect, Size], Iterator[Step]], dialect: Dialect, large: Size
) -> dict[str, Callable[[Path], Iterator[Step]]]:
    calling_tests = large.calling_tests and large.calling_tests // FACTOR
    usual = Size(large.lines // FACTOR, large.tests // FACTOR, large.calls, calling_tests)
    return {
        "small": lambda folder: steps(folder, dialect, SMALL),
        "usual": lambda folder: steps(folder, dialect, usual),
        "large": lambda folder: steps(folder, dialect, large),
    }


def _describe(size: Size) -> str:
    return f"{size.lines:,} lines, {size.tests:,} tests"


def _jobs(dialect: Dialect) -> Iterator[Job]:
    """Compilers, and libclang, set the sizes that a few minutes allow."""
    is_compiled = dialect.name in ("java", "c", "rust")
    read = Size(200_000 if dialect.name == "c" else 1_000_000, FACTOR)
    covered = {"java": Size(100_000, 5_000), "c": Size(20_000, 500), "rust": Size(50_000, 2_000)}.get(
        dialect.name, Size(1_000_000, 20_000)
    )
    called = Size(20_000, 200) if is_compiled else Size(100_000, 2_000)
    mutated = Size(4_000, 200, 1, FACTOR) if is_compiled else Size(50_000, 20_000, 1, FACTOR)

    share = 0 if dialect.name == "c" else read.lines / FACTOR / 100_000
    yield Job("read", "Reading source", f"{read.lines:,} lines", _at_sizes(_reading, dialect, read), share)
    yield Job("cover", "Coverage", _describe(covered), _at_sizes(_covering, dialect, covered))
    yield Job("call", "Running code", _describe(called), _at_sizes(_calling, dialect, called))
    described = f"{mutated.lines * MUTANTS_PER_LINE:,} mutants, {mutated.tests:,} tests"
    yield Job("mutate", "Mutation", described, _at_sizes(_mutating, dialect, mutated))
    widths = {"usual": lambda it: _widening(it, dialect, 100), "large": lambda it: _widening(it, dialect, 1000)}
    yield Job("wide", "One function", "1,000 conditions", widths)
    if real := {"python": "its library's top folder", "rust": "this repository"}.get(dialect.name):
        yield Job("real", "Real code", real, {"usual": lambda it: _slicing_real_code(it, dialect.name)}, 1)


DESIGN = Job(
    "design",
    "No language",
    "300 parameters",
    {
        "small": lambda it: _designing(it, 4),
        "usual": lambda it: _designing(it, 30),
        "large": lambda it: _designing(it, 300),
    },
)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--language", action="append", choices=[it.name for it in DIALECTS], help="repeatable")
    parser.add_argument("--job", action="append", choices=[it.name for it in (*_jobs(DIALECTS[0]), DESIGN)])
    parser.add_argument("--size", action="append", choices=["small", "usual", "large"])
    parser.add_argument("--glasstest", metavar="PATH", help="the binary to measure (a release build of this checkout)")
    options = parser.parse_args()
    binary = find_or_build(options.glasstest)
    dialects = [it for it in DIALECTS if it.name in (options.language or [it.name])]
    if any(it.name == "java" for it in dialects):
        run([str(REPOSITORY / "scripts/setup"), "java"], REPOSITORY, HOME / "setup.log")

    table = Table([it.title for it in dialects])
    for dialect, job in [*((it, job) for it in dialects for job in _jobs(it)), (dialects[0], DESIGN)]:
        if job.name not in (options.job or [job.name]):
            continue
        table.describe(job.heading, dialect.title, job.described)
        for size, steps in job.steps.items():
            if size in (options.size or [size]):
                _measure(binary, dialect, job, size, steps, table)
    print(table.markdown())
    return 1 if table.has_miss() else 0


def _measure(
    binary: Path, dialect: Dialect, job: Job, size: str, steps: Callable[[Path], Iterator[Step]], table: Table
) -> None:
    home = HOME / f"{dialect.name}-{job.name}-{size}"
    shutil.rmtree(home, ignore_errors=True)
    env = {**os.environ, "XDG_CACHE_HOME": str(home / "cache")}
    is_kept = False
    for number, step in enumerate(steps(home / "project")):
        command, log = [str(binary), *step.arguments], home / f"{number}.log"
        result: Finished | None = None
        try:
            result = run(command, home / "project", log, env, step.statuses, TIME_LIMIT_SECONDS)
            figures = f"{result.seconds:.3f} s, {result.own_seconds:.2f} s its own, {result.peak_kib // 1024} MiB"
        except BenchError as error:
            figures, is_kept = str(error), True
        progress(f"{home.name}: {step.row or step.arguments[0]}: {figures}")
        if step.row:
            cell = table.cell(job.heading, step.row, dialect.title)
            cell.results[size], cell.runs_code = result, step.runs_code
            cell.target = TARGETS.get(step.row, 0) * job.share_of_targets
    if not is_kept:
        shutil.rmtree(home)


if __name__ == "__main__":
    sys.exit(status_of(main))
