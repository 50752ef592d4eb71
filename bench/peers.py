"""The tools that glasstest is compared with, and the programs that they and the subjects need, as tables."""

import shlex
from dataclasses import dataclass, field

from subjects import Language, Runner, Subject


def _venv(packages: str) -> str:
    return f'"$PYTHON" -m venv . && bin/pip install {packages}'


def _npm(package: str) -> str:
    return f"npm install --global --prefix . --no-audit --no-fund {package}"


def _conda(packages: str) -> str:
    return f'micromamba create --yes --prefix "$PWD/env" --channel conda-forge {packages} && ln -s env/bin bin'


# SlipCover 1.1 fails under pytest 9.2, and every tool must run the same pytest.
PYTEST = "pytest==9.0.3"

# A shell line for each program, which installs it in the current folder, with its commands under bin/. Each Python
# peer has an environment to itself, because an installed plugin slows every start of pytest.
PROGRAMS = {
    "pytest": _venv(PYTEST),
    "coverage": _venv(f"{PYTEST} coverage==7.18.1"),
    "pytest-cov": _venv(f"{PYTEST} coverage==7.18.1 pytest-cov==7.1.0"),
    "slipcover": _venv(f"{PYTEST} slipcover==1.1.0"),
    "crosshair": _venv("crosshair-tool==0.0.118"),
    "pynguin": _venv("pynguin==0.48.0"),
    "gcovr": _venv("gcovr==8.9"),
    "mutmut": _venv(f"{PYTEST} mutmut==3.10.0"),
    # The last release of pypict has no wheel for a newer Python.
    "pict": _conda("python=3.9 pip") + " && bin/python -m pip install pypict==0.3.0",
    "node": _conda("nodejs=22"),
    "c8": _npm("c8@10"),
    "nyc": _npm("nyc@17"),
    "supercov": _npm("supercov@5.2.5"),
    "ruff": _venv("ruff==0.17.8"),
    "eslint": _npm("eslint@9 typescript-eslint@8 typescript@5"),
    "clang": _conda("clang=19 compiler-rt=19 llvm-tools=19"),
    "cargo-mutants": "cargo install --locked --root . cargo-mutants@27.1.0",
    "cargo-llvm-cov": _conda("cargo-llvm-cov llvm-tools=$(rustc -vV | sed -n 's/^LLVM version: \\([0-9]*\\).*/\\1/p')"),
}

# What every run in a language uses, the plain one included. Supercov needs Node 22, so all JavaScript runs on it.
LANGUAGE_PROGRAMS: dict[Language, tuple[str, ...]] = {"python": ("pytest",), "javascript": ("node",)}

JACOCO = "org.jacoco:jacoco-maven-plugin:0.8.13"
CARGO_LLVM_COV = "LLVM_COV=$(command -v llvm-cov) LLVM_PROFDATA=$(command -v llvm-profdata) cargo llvm-cov"
GCOVR = "gcovr -j2 --gcov-ignore-parse-errors=all --merge-mode-functions=separate {gcovr_filter}"


@dataclass(frozen=True)
class Peer:
    name: str
    measures: str
    runners: tuple[Runner, ...]
    command: str
    """A shell line that runs the tests and writes a report. `fill` lists the placeholders."""
    programs: tuple[str, ...] = ()
    env: dict[str, str] = field(default_factory=dict)
    caches: bool = False
    """Whether a second run is faster than the first, so that it needs an untimed run before it."""
    line_report: tuple[str, str] | None = None
    """For agree.py: a shell line to run after `command`, and the LCOV or JaCoCo XML file that then exists."""
    html_report: str | None = None
    """For reports.py: a shell line to run after `command`, which writes an HTML report into the empty folder html/."""

    def fill(self, template: str, subject: Subject) -> str:
        words = shlex.split(subject.command)
        folders = [source for source in subject.sources if "." not in source]
        globs = [f"{source}/**/*.{{js,ts}}" if source in folders else source for source in subject.sources]
        return template.format(
            command=subject.command,
            arguments=shlex.join(words[1:]),
            sources=shlex.join(subject.sources),
            source_list=",".join(subject.sources),
            include=shlex.join(f"--include={glob}" for glob in globs),
            jest_include=shlex.join(f"--collectCoverageFrom={glob}" for glob in globs),
            vitest_include=shlex.join(f"--coverage.include={glob}" for glob in globs),
            gcovr_filter=shlex.join(f"--filter={source}" for source in subject.sources),
        )


def _vitest(provider: str) -> str:
    return (
        f"{{command}} --coverage --coverage.provider={provider} {{vitest_include}} '--coverage.exclude=**/tests/**'"
        " --coverage.reporter=text --coverage.reporter=lcovonly"
    )


def _supercov(command: str) -> str:
    return f"export SUPERCOV_SOURCE_ROOTS={{source_list}} && supercov -- {command} && supercov runs latest"


PEERS = (
    Peer(
        name="coverage.py",
        measures="lines, branches",
        runners=("pytest",),
        command="coverage run --branch --source={source_list} {arguments} && coverage report",
        programs=("coverage",),
        env={"COVERAGE_RCFILE": "/dev/null"},  # sqlparse's own settings would have it measure the tests too.
        line_report=("coverage lcov -o lcov.info", "lcov.info"),
        html_report="coverage html --directory html",
    ),
    Peer(
        name="pytest-cov",
        measures="lines, branches, per test",
        runners=("pytest",),
        command="{command} --cov={source_list} --cov-branch --cov-context=test --cov-config=/dev/null",
        programs=("pytest-cov",),
    ),
    Peer(
        name="slipcover",
        measures="lines, branches",
        runners=("pytest",),
        # SlipCover causes this warning itself, and isodate turns every warning into an error.
        command=(
            "python -m slipcover --branch --source {source_list} {arguments}"
            " -W ignore::pytest.PytestAssertRewriteWarning"
        ),
        programs=("slipcover",),
    ),
    Peer(
        name="c8",
        measures="V8 blocks",
        runners=("mocha", "node"),
        command="c8 {include} {command}",
        programs=("c8",),
    ),
    Peer(
        name="nyc",
        measures="statements, branches",
        runners=("mocha", "node"),
        command="nyc {include} {command}",
        programs=("nyc",),
        caches=True,
        line_report=("nyc report --reporter=lcovonly", "coverage/lcov.info"),
        html_report="nyc report --reporter=html --report-dir html",
    ),
    Peer(
        name="jest",
        measures="statements, branches",
        runners=("jest",),
        command="{command} --coverage {jest_include} --coverageReporters=text --coverageReporters=lcovonly",
        caches=True,
        line_report=("", "coverage/lcov.info"),
    ),
    Peer(name="vitest-v8", measures="V8 blocks", runners=("vitest",), command=_vitest("v8")),
    Peer(
        name="vitest-istanbul",
        measures="statements, branches",
        runners=("vitest",),
        command=_vitest("istanbul"),
        line_report=("", "coverage/lcov.info"),
    ),
    Peer(
        name="jacoco",
        measures="lines, bytecode branches",
        runners=("maven",),
        # commons-lang3 turns JaCoCo off on newer JDKs.
        command=f"mvn -Djacoco.skip=false {JACOCO}:prepare-agent {{arguments}} {JACOCO}:report",
        caches=True,
        line_report=("", "target/site/jacoco/jacoco.xml"),
    ),
    Peer(
        name="gcov",
        measures="lines, branches",
        runners=("ctest", "zlib", "lz4", "automake", "meson"),
        command=f"{{command}} && {GCOVR}",
        programs=("gcovr",),
        env={"CC": "gcc --coverage"},
        html_report=f"{GCOVR} --html-details html/index.html",
    ),
    Peer(
        name="clang",
        measures="regions, branches, MC/DC; compiled by clang 19",
        runners=("ctest", "zlib", "lz4", "automake", "meson"),
        command=(
            'export LLVM_PROFILE_FILE="$PWD/profiles/%m.profraw" && {command}'
            " && llvm-profdata merge -o merged.profdata profiles"
            " && objects=$(find . -name CMakeFiles -prune -o -type f -perm -u+x -print | xargs grep -l __llvm_covmap)"
            " && llvm-cov report --show-mcdc-summary --instr-profile merged.profdata"
            " $(printf -- '--object %s ' $objects) --sources {sources}"
        ),
        programs=("clang",),
        env={"CC": "clang -fprofile-instr-generate -fcoverage-mapping -fcoverage-mcdc"},
    ),
    Peer(
        name="cargo-llvm-cov",
        measures="lines, regions; runs no doctests",
        runners=("cargo",),
        command=CARGO_LLVM_COV,
        programs=("cargo-llvm-cov",),
        line_report=(f"{CARGO_LLVM_COV} report --lcov --output-path lcov.info", "lcov.info"),
        caches=True,
    ),
    Peer(
        name="supercov",
        measures="MC/DC, per test; compiled as Java 8, the oldest that its test listener allows",
        runners=("maven",),
        command=_supercov("{command} -Dmaven.compiler.source=1.8 -Dmaven.compiler.target=1.8"),
        programs=("node", "supercov"),
        caches=True,
    ),
    Peer(
        name="supercov",
        measures="MC/DC, per test",
        runners=("pytest", "mocha", "jest", "node", "vitest", "cargo"),
        command=_supercov("{command}"),
        programs=("node", "supercov"),
        caches=True,
    ),
)


def peers_of(subject: Subject) -> list[Peer]:
    return [peer for peer in PEERS if subject.runner in peer.runners]
