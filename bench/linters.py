"""Checks that `glasstest check` finds the unused and undefined locals that Ruff, ESLint and clang find in the subjects.

What a linter finds and glasstest doesn't is listed. It is a miss unless it is an idiom that docs/check.md names.
Exit status: 0 when there is no miss, 1 when there is one, 2 when a tool failed.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from binary import find_or_build
from fetch import environment, fetch, install
from process import BenchError, status_of
from subjects import SUBJECTS, Subject

ESLINT_CONFIG = """\
const typescript = require("node:module").createRequire(PROGRAM + "/lib/")("typescript-eslint");
const unused = ["error", { args: "none" }];
module.exports = [
  { rules: { "no-useless-assignment": "error" }, linterOptions: { reportUnusedDisableDirectives: "off" } },
  { files: ["**/*.js", "**/*.cjs"], languageOptions: { sourceType: "commonjs" }, rules: { "no-unused-vars": unused } },
  { files: ["**/*.mjs"], rules: { "no-unused-vars": unused } },
  {
    files: ["**/*.ts"],
    languageOptions: { parser: typescript.parser },
    plugins: { typescript: typescript.plugin },
    rules: { "typescript/no-unused-vars": unused },
  },
];
"""
MAKES_NAMES = re.compile(r"globals\(\)|\._convert_\(|global_enum|exec\(")
CONSTANT = r"""(-?\d+|true|false|null|undefined|None|True|False|NULL|[A-Z_]+|\[\]|\{\}|'[^']*'|"[^"]*")"""
# Each is a pattern for the line, in which NAME stands for the variable.
IDIOMS = {
    "its name says so": r"(?=NAME)(_|ignored?\b)",
    "a defensive initial value": (
        rf"\b(let|var)\b.*\bNAME(: [^=]+)? = {CONSTANT}\s*([,;]|$)|^\s*NAME\s+= (-1|0|null|false|'')[,;]"
    ),
    "a reference that is cleared": r"\bNAME = (\w+ = )*(null|undefined|None|NULL)\b",
    "left out of a rest": r"\{[^}]*\bNAME\b[^}]*\.\.\.",
    "a step inside an expression": r"[\[(*=,]\s*(NAME(\+\+|--)|(\+\+|--)NAME)",
    "no local variable": r"\b(function\*?|type|interface|declare const)\s+NAME\b|^import\b|[<,] ?NAME\b.*>",
}


@dataclass(frozen=True, order=True)
class Report:
    path: str
    line: int
    variable: str


def main() -> int:
    subjects = {subject.name: subject for subject in SUBJECTS if subject.language in LINTERS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subjects", nargs="*", metavar="SUBJECT", help=f"from {', '.join(subjects)} (all)")
    parser.add_argument("--glasstest", metavar="PATH", help="the binary to check (a release build of this checkout)")
    parser.add_argument("--folder", type=Path, help="check all of this folder, in the language of the one SUBJECT")
    options = parser.parse_args()
    if unknown := set(options.subjects) - set(subjects):
        parser.error(f"there is no such subject: {', '.join(sorted(unknown))}")
    glasstest = find_or_build(options.glasstest)
    chosen = [subjects[name] for name in options.subjects or subjects]
    misses = sum(_compare(it, (options.folder or fetch(it)).resolve(), glasstest) for it in chosen)
    return int(misses > 0)


def _compare(subject: Subject, folder: Path, glasstest: Path) -> int:
    """Prints how the subject fares, and returns the number of misses. Tests are read too."""
    suffixes, lint = LINTERS[subject.language]
    paths = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.suffix in suffixes)
    files = [str(it) for it in paths if not {"node_modules", "dist", "site-packages"} & set(it.parts)]
    checked = json.loads(_output([glasstest, "check", "--format", "json", *files], folder, subject))
    unread = {it["path"] for it in checked["skipped"]}
    ours = {Report(it["path"], it["line"], it["variable"]) for it in checked["findings"] if it["variable"]}
    functions = {(it["path"], it["variable"], it["line"]) for it in checked["findings"] if "itself" in it["message"]}
    theirs = sorted({it for it in lint(files, folder, subject) if it.path not in unread})
    # Each tool picks its own line for a variable that is never used, or for a name that is undefined in several places.
    named = {(it.path, it.variable) for it in ours if it.path.endswith(".py")} | {it[:2] for it in functions}
    others = [it for it in theirs if it not in ours and (it.path, it.variable) not in named]
    verdicts = [(it, _idiom(it, folder)) for it in others]
    misses = sum(idiom is None for _, idiom in verdicts)
    print(
        f"{folder.name}: the linter finds {len(theirs)}; glasstest finds {len(theirs) - len(others)} of them, "
        f"spares {len(others) - misses} as idioms and misses {misses}"
    )
    for report, idiom in verdicts:
        print(f"  {report.path}:{report.line}: {report.variable}: {idiom or 'MISSED'}")
    return misses


def _idiom(report: Report, folder: Path) -> str | None:
    line = _line(folder / report.path, report.line)
    if report.path.endswith(".py") and MAKES_NAMES.search((folder / report.path).read_text(errors="replace")):
        return "its file makes names as it runs" if f"{report.variable} =" not in line else None
    name = re.escape(report.variable)
    return next((idiom for idiom, pattern in IDIOMS.items() if re.search(pattern.replace("NAME", name), line)), None)


def _line(path: Path, number: int) -> str:
    return path.read_text(errors="replace").split("\n")[number - 1]


def _output(command: Sequence[object], folder: Path, subject: Subject) -> str:
    """Linters exit with 1 when they find something."""
    words = [str(word) for word in command]
    done = subprocess.run(words, cwd=folder, env=environment(subject), capture_output=True, text=True, check=False)
    if done.returncode > 1:
        raise BenchError(f"{Path(words[0]).name} failed: {done.stderr.strip()[-300:]}")
    return done.stdout or done.stderr


def _ruff(files: list[str], folder: Path, subject: Subject) -> Iterator[Report]:
    options = ["--isolated", "--no-cache", "--select", "F841,F821,F823", "--output-format", "json"]
    for found in json.loads(_output([install("ruff") / "bin/ruff", "check", *options, *files], folder, subject)):
        if found["code"].startswith("F"):
            path = str(Path(found["filename"]).relative_to(folder))
            yield Report(path, found["location"]["row"], found["message"].split("`")[1])


def _eslint(files: list[str], folder: Path, subject: Subject) -> Iterator[Report]:
    program = install("eslint")
    with tempfile.NamedTemporaryFile("w", suffix=".cjs") as config:
        config.write(ESLINT_CONFIG.replace("PROGRAM", json.dumps(str(program))))
        config.flush()
        command = [program / "bin/eslint", "--config", config.name, "--format", "json", *files]
        results = json.loads(_output(command, folder, subject))
    for result in results:
        path = Path(result["filePath"])
        for found in result["messages"]:
            is_wanted = (found["ruleId"] or "").endswith(("no-unused-vars", "no-useless-assignment"))
            if is_wanted and "only used as a type" not in found["message"]:
                name = re.match(r"[\w$]*", _line(path, found["line"])[found["column"] - 1 :])
                yield Report(str(path.relative_to(folder)), found["line"], name[0] if name else "")


def _clang(files: list[str], folder: Path, subject: Subject) -> Iterator[Report]:
    """A file that needs its build's configuration gives errors, and nothing else."""
    includes = [f"-I{it}" for it in sorted({str(path.parent) for path in folder.rglob("*.h")})]
    analyse = ["clang", "-fsyntax-only", "-w", "-Xclang", "-analyze", "-Xclang", "-analyzer-output=text"]
    for file in files:
        command = [*analyse, "-Xclang", "-analyzer-checker=deadcode.DeadStores", *includes, file]
        pattern = rf"^{re.escape(file)}:(\d+):\d+: warning: [^']*'(\w+)'.*DeadStores"
        for line, name in re.findall(pattern, _output(command, folder, subject), flags=re.MULTILINE):
            yield Report(file, int(line), name)


Linter = Callable[[list[str], Path, Subject], Iterator[Report]]
LINTERS: dict[str, tuple[tuple[str, ...], Linter]] = {
    "python": ((".py",), _ruff),
    "javascript": ((".js", ".cjs", ".mjs", ".ts"), _eslint),
    "c": ((".c",), _clang),
}

if __name__ == "__main__":
    sys.exit(status_of(main))
