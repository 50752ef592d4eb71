"""Measures `glasstest generate`: beside CrossHair and Pynguin on hard functions, and alone on real ones.

Exit status: 0 when the targets are met, 1 when they aren't, 2 when a tool failed.
"""

import argparse
import hashlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from binary import REPOSITORY, find_or_build
from fetch import WORK, environment, fetch, install
from process import BenchError, progress, run, shell
from subjects import SUBJECTS, Subject

HARD = REPOSITORY / "tests/cases/generate"
TRANSLATIONS = ("subjects.js", "Subjects.java", "subjects.c", "subjects.rs")
WRITERS = {
    "glasstest": "{glasstest} generate subjects.py --output test_subjects.py",
    "crosshair": (
        "crosshair cover --example_output_format=pytest --per_condition_timeout=10 subjects.py > test_subjects.py"
    ),
    "pynguin": (
        "PYNGUIN_DANGER_AWARE=1 pynguin --project-path . --module-name subjects --output-path ."
        " --seed 1 --maximum-search-time 30 --assertion-generation SIMPLE"
    ),
}
JUDGE = "coverage run --branch --include subjects.py -m pytest -q test_subjects.py || true; coverage json"

# How many functions are taken from each subject.
QUOTAS = {
    **{"isodate": 3, "sqlparse": 3, "more-itertools": 3},
    **{"js-yaml": 3, "commander": 2, "find-my-way": 2, "zod": 2},
    **{"commons-codec": 4, "commons-lang3": 4},
    **{"cjson": 1, "zlib": 3, "lz4": 3, "expat": 1},
    **{"strsim": 4, "semver": 4},
}
LEAST_COMPLEXITY = 3
JUNIT = REPOSITORY / ".tools/java/lib/junit-platform-console-standalone.jar"
# By the source's extension: where the tests go, and a shell line that runs them.
RUNNERS = {
    ".py": ("test_generated.py", "python -m pytest -q test_generated.py"),
    ".js": ("generated.test.cjs", "node --test generated.test.cjs"),
    ".ts": ("src/v4/generated.test.ts", "node_modules/.bin/vitest run src/v4/generated.test.ts"),
    ".java": (
        "GeneratedTest.java",
        f"javac -encoding UTF-8 -cp {JUNIT}:target/classes -d generated GeneratedTest.java"
        f" && java -jar {JUNIT} execute -cp generated:target/classes --scan-classpath generated --fail-if-no-tests",
    ),
    ".c": (
        "generated.c",
        "cc -w $CPPFLAGS -I. -c generated.c && mkdir -p others && for file in {folder}/*.c; do"
        " cc -w $CPPFLAGS -I. -Dmain=other -c $file -o others/$(basename $file).o || true; done"
        " && ar rcs others.a others/*.o && cc generated.o others.a -lm -o generated && ./generated",
    ),
    ".rs": (
        "generated.txt",
        "cp {source} kept && cat generated.txt >> {source} && status=0"
        " && {{ cargo test --lib generated_tests || status=1; }} && mv kept {source} && exit $status",
    ),
}


@dataclass(frozen=True)
class Result:
    place: str
    branches: int
    """Without those that were proved infeasible."""
    reached: int
    seconds: float
    passes: bool


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["peers", "real"])
    parser.add_argument("--subject", action="append", choices=QUOTAS, help="for `real`: only these")
    parser.add_argument("--glasstest", metavar="PATH", help="the binary to check (a release build of this checkout)")
    options = parser.parse_args()
    try:
        glasstest = find_or_build(options.glasstest)
        met = _beside_peers(glasstest) if options.part == "peers" else _on_real_code(glasstest, options.subject)
    except BenchError as error:
        progress(f"error: {error}")
        return 2
    return 0 if met else 1


def _beside_peers(glasstest: Path) -> bool:
    print("| Tool | Source | Branches | Seconds |\n|---|---|---|---|")
    figures = {}
    for tool, line in WRITERS.items():
        programs = ["coverage"] if tool == "glasstest" else [tool, "coverage"]
        folders = os.pathsep.join(str(install(name) / "bin") for name in programs)
        with tempfile.TemporaryDirectory() as scratch:
            folder, log = Path(scratch) / "project", WORK / "logs/generation" / f"{tool}.log"
            shutil.copytree(HARD, folder)
            env = {**os.environ, "PATH": f"{folders}:{os.environ['PATH']}", "XDG_CACHE_HOME": f"{scratch}/cache"}
            seconds = run(shell(line.format(glasstest=glasstest)), folder, log, env).seconds
            run(shell(JUDGE), folder, log.with_suffix(".judged"), env)
            totals = json.loads((folder / "coverage.json").read_text())["totals"]
            figures[tool] = (totals["missing_branches"], seconds)
            print(f"| {tool} | subjects.py | {totals['covered_branches']}/{totals['num_branches']} | {seconds:.1f} |")
            for name in TRANSLATIONS if tool == "glasstest" else ():
                report, seconds = _generate(glasstest, name, folder, env)
                figures[name] = (len(report["unsolved"]) + len(report["skipped"]), seconds)
                print(f"| {tool} | {name} | {figures[name][0]} requirements unsolved | {seconds:.1f} |")
    limit = figures["crosshair"][1] / 5
    return all(figures[name][0] == 0 and figures[name][1] < limit for name in ("glasstest", *TRANSLATIONS))


def _generate(glasstest: Path, target: str, folder: Path, env: dict[str, str]) -> tuple[Any, float]:
    output = folder.parent / "generated.json"
    output.unlink(missing_ok=True)
    command = [str(glasstest), "generate", target, "--fresh", "--format", "json", "--output", str(output)]
    seconds = run(command, folder, WORK / "logs/generation/generate.log", env).seconds
    return json.loads(output.read_text()), seconds


def _on_real_code(glasstest: Path, only: list[str] | None) -> bool:
    print("| Function | Branches | Seconds | Tests pass |\n|---|---|---|---|")
    results = []
    for subject in (it for it in SUBJECTS if it.name in (only or QUOTAS)):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch) / subject.name
            shutil.copytree(fetch(subject), folder, symlinks=True)
            env = {**environment(subject), "XDG_CACHE_HOME": f"{scratch}/cache"}
            for _, result in zip(range(QUOTAS[subject.name]), _results(glasstest, subject, folder, env), strict=False):
                results.append(result)
                cells = [result.place, f"{result.reached}/{result.branches}", f"{result.seconds:.1f}", result.passes]
                print(f"| {' | '.join(map(str, cells))} |", flush=True)
    share = sum(it.reached for it in results) / sum(it.branches for it in results)
    median, failing = statistics.median(it.seconds for it in results), sum(not it.passes for it in results)
    print(f"\n{len(results)} functions: {share:.1%} of branches, a median of {median:.1f} s, {failing} with failures.")
    return share >= 0.9 and median < 2 and not failing


def _results(glasstest: Path, subject: Subject, folder: Path, env: dict[str, str]) -> Iterator[Result]:
    """The subject's functions of plain values, in the order of a hash of their names."""
    log = WORK / "logs/generation" / f"{subject.name}.log"
    subprocess.run([glasstest, "cover", *subject.sources, "--", "true"], cwd=folder, env=env, capture_output=True)
    run([str(glasstest), "report", "--format", "json", "--output", "../listed.json"], folder, log, env)
    files = json.loads((folder.parent / "listed.json").read_text())["files"]
    functions = [(file["path"], it) for file in files if not file["path"].endswith(".h") for it in file["functions"]]
    functions.sort(key=lambda it: hashlib.sha256(f"{it[0]}::{it[1]['name']}".encode()).digest())
    for path, function in functions:
        is_method = function["scope"] and subject.language in ("python", "javascript")
        if function["complexity"] < LEAST_COMPLEXITY or is_method or function["name"].startswith("<"):
            continue
        target, place = f"{path}::{function['line']}", f"{subject.name} {Path(path).name}::{function['name']}"
        branches = function["coverage"]["branch"]["total"]
        try:
            report, seconds = _generate(glasstest, target, folder, env)
        except BenchError as error:
            progress(f"{place}: {error}")
            yield Result(place, branches, 0, 0, passes=False)
            continue
        inputs = [value for entry in report["tests"] + report["crashes"] for value in entry["args"]]
        if report["skipped"] or any(isinstance(it, dict) for it in inputs):
            progress(f"{place}: passed over: {report['skipped'][0]['reason'] if report['skipped'] else 'an object'}")
            continue
        proved, unsolved = ([it for it in report[name] if _is_own(it, function)] for name in ("infeasible", "unsolved"))
        feasible = branches - len(proved)
        yield Result(place, feasible, feasible - len(unsolved), seconds, _passes(glasstest, target, folder, env, log))


def _is_own(gap: Any, function: Any) -> bool:
    """Whether it is a branch of the function itself, and not of a closure in it."""
    return bool(gap["criterion"] == "branch" and gap["id"].split("@")[0].endswith(function["name"]))


def _passes(glasstest: Path, target: str, folder: Path, env: dict[str, str], log: Path) -> bool:
    source = Path(target.split("::")[0])
    output, line = RUNNERS[source.suffix]
    framework = {".js": ["--framework", "node:test"], ".ts": ["--framework", "vitest"]}.get(source.suffix, [])
    try:
        run([str(glasstest), "generate", target, "--fresh", "--output", output, *framework], folder, log, env)
        run(shell(line.format(source=source, folder=source.parent)), folder, log, env)
    except BenchError as error:
        progress(f"{target}: {error}")
        return False
    finally:
        (folder / output).unlink(missing_ok=True)
    return True


if __name__ == "__main__":
    sys.exit(main())
