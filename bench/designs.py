"""Checks `glasstest design` against PICT's own test models, against PICT's numbers of rows, and against the targets."""

import argparse
import random
import resource
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pict_checker
from binary import find_or_build
from fetch import install
from process import status_of

TARGETS = {"3^4": 9, "3^13": 15, "4^15 3^17 2^29": 29, "4^1 3^39 2^35": 21, "2^100": 10, "10^20": 180}
TARGET_SECONDS = 10
AT_STRENGTH_3 = ["2^4", "3^6", "4^6", "5^7", "6^6", "3^13", "2^50", "5^10", "10^1 6^2 4^3 3^1", "4^15 3^17 2^29"]
CONSTRAINED = ["3^6", "5^2 4^3 3^4 2^6", "8^2 6^3 3^5", "2^30", "4^5 3^10 2^20"]
RANDOM_MODELS = 150
LONG_OPTIONS = {"o": "strength", "d": "value-separator", "a": "alias-separator", "e": "seed-rows"}


@dataclass(frozen=True)
class Case:
    name: str
    model: Path
    options: list[str]
    """As PICT takes them."""
    is_accepted: bool = True
    target: int | None = None
    can_be_seeded: bool = False

    def settings(self) -> dict[str, str]:
        return {option[1].lower(): option[3:] for option in self.options}


def listed_cases(folder: Path) -> Iterator[Case]:
    for listing in sorted(folder.glob("*/.tests")):
        for line in listing.read_text().splitlines():
            if line.strip() and not line.lstrip().startswith("#"):
                command, result = line.split("->")
                model, *options = (it.replace("%curdir%", f"{listing.parent}/") for it in shlex.split(command))
                is_accepted, can_be_seeded = "SUCCESS" in result, "NO_SEEDING" not in result
                yield Case(" ".join(command.split()), listing.parent / model, options, is_accepted, None, can_be_seeded)


def generated_cases(folder: Path) -> Iterator[Case]:
    def write(shape: str, constraints: int = 0) -> Path:
        sizes = [int(size) for size, count in (it.split("^") for it in shape.split()) for _ in range(int(count))]
        lines = [f"P{column}: {', '.join(map(str, range(size)))}" for column, size in enumerate(sizes)]
        choose = random.Random(shape)
        for _ in range(constraints):
            a, b, c = (f"[P{it}] = {choose.randrange(sizes[it])}" for it in choose.sample(range(len(sizes)), 3))
            lines.append(choose.choice([f"IF {a} THEN {b};", f"IF {a} THEN NOT {b};", f"IF {a} AND {b} THEN {c};"]))
        path = folder / f"{shape} {constraints}.txt"
        path.write_text("\n".join(lines) + "\n")
        return path

    yield from (Case(shape, write(shape), [], target=target) for shape, target in TARGETS.items())
    yield from (Case(f"{shape} /o:3", write(shape), ["/o:3"]) for shape in AT_STRENGTH_3)
    for shape in CONSTRAINED:
        for count, option in ((4, "/o:2"), (12, "/o:2"), (8, "/o:3")):
            yield Case(f"{shape}, {count} constraints {option}", write(shape, count), [option])
    for number in range(RANDOM_MODELS):
        path = folder / f"random {number}.txt"
        path.write_text(random_model(random.Random(number)))
        yield Case(path.stem, path, [f"/o:{2 + number % 2}"], can_be_seeded=True)


def random_model(choose: random.Random) -> str:
    """A small one, with negative values, sub-models and constraints. The row of all ones is always allowed."""
    sizes = [choose.randint(2, 4) for _ in range(choose.randint(4, 6))]
    names = [f"P{column}" for column in range(len(sizes))]
    lines = [
        f"{name}: {', '.join(map(str, range(1, size + 1)))}{', ~0' * (choose.random() < 0.2)}"
        for name, size in zip(names, sizes, strict=True)
    ]
    lines += [f"{{ {', '.join(choose.sample(names, 2))} }}" for _ in range(choose.choice([0, 0, 0, 1]))]
    for _ in range(choose.randint(1, 4)):
        a, b, c = (f"[{it}]" for it in choose.sample(names, 3))
        forms = [f"{a} <= {b}", f"IF {a} = 2 THEN {b} <> {c}", f"IF {a} > 1 THEN {b} = 2 ELSE {c} < 3"]
        lines.append(choose.choice([*forms, f"{a} = 1 OR {b} IN {{0, 2}}"]) + ";")
    return "\n".join(lines) + "\n"


def run(command: list[str]) -> tuple[subprocess.CompletedProcess[str], float]:
    """Also gives the processor time."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return finished, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def judge(case: Case, glasstest: Path, pict: list[str], scratch: Path) -> tuple[str, list[str]]:
    """The case's cells in the table, and its faults."""
    given = case.settings()
    command = [str(glasstest), "design", str(case.model)]
    command += [f"--{name}={given[letter]}" for letter, name in LONG_OPTIONS.items() if letter in given]
    command += ["--case-sensitive"] * ("c" in given) + ["--randomize"] * ("r" in given)
    ours, seconds = run(command)
    if ours.returncode != (0 if case.is_accepted else 2):
        return "| |", [f"exit status {ours.returncode}: {ours.stderr.strip()}"]
    if not case.is_accepted:
        return "refused | |", []

    separator = {"space": " ", "tab": "\t"}.get(given.get("d", ""), given.get("d", ","))
    settings = pict_checker.Settings(int(given.get("o", 0)) or None, separator, given.get("a", "|"), "c" in given)
    model = pict_checker.read(case.model.read_text(), settings)
    faults, rows = list(pict_checker.faults(model, ours.stdout))[:3], ours.stdout.count("\n") - 1
    if case.target is not None and (rows > case.target or seconds > TARGET_SECONDS):
        faults.append(f"the target is {case.target} rows in {TARGET_SECONDS} s")
    if case.can_be_seeded:
        (scratch / "seeds.tsv").write_text(ours.stdout)
        again = run([*command, "--randomize", f"--seed-rows={scratch / 'seeds.tsv'}"])[0].stdout.count("\n") - 1
        faults += [f"seeded with its own rows, it gives {again}"] * (again != rows)
    theirs = run([*pict, str(case.model), *case.options])[0].stdout if pict else ""
    their_rows = theirs.count("\n") - 1
    remark = ""
    if 0 <= their_rows < rows:
        # With sub-models PICT can leave allowed combinations out, and then its number is no measure.
        if fault := next(pict_checker.faults(model, theirs), None):
            remark = f" (but {fault})"
        elif "e" in given:
            remark = " (but it drops the seeds that are left once all is covered)"
        else:
            faults.append("more rows than PICT")
    return f"{rows} | {their_rows if theirs else ''}{remark} | {seconds:.2f} s", faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="PICT's test folder (default: generated models)")
    parser.add_argument("--only", default="", help="only the cases whose names contain this")
    parser.add_argument("--glasstest", help="the binary (default: a release build of this checkout)")
    parser.add_argument("--pict", help="the command that runs PICT, or none (default: pypict, which is downloaded)")
    options = parser.parse_args()
    glasstest = find_or_build(options.glasstest)
    pict = shlex.split(options.pict) if options.pict else [str(install("pict") / "bin/python"), "-m", "pypict"]
    print("| Model | Rows | PICT | Processor time | Faults |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        cases = listed_cases(options.folder.resolve()) if options.folder else generated_cases(Path(scratch))
        count = failed = 0
        for case in (it for it in cases if options.only in it.name):
            cells, faults = judge(case, glasstest, [] if pict == ["none"] else pict, Path(scratch))
            print(f"| {case.name} | {cells} | {'; '.join(faults)} |", flush=True)
            count, failed = count + 1, failed + bool(faults)
    print(f"\n{count - failed} of {count} pass")
    return int(failed > 0 or count == 0)


if __name__ == "__main__":
    sys.exit(status_of(main))
