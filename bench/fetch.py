"""Downloads subjects and programs into the work folder, once, with each registry's own client."""

import os
import re
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from peers import LANGUAGE_PROGRAMS, PROGRAMS
from process import BenchError, progress, run, shell
from subjects import Registry, Subject

WORK = Path(os.environ.get("GLASSTEST_BENCH_DIR") or Path(__file__).parent / "work").resolve()

# A shell line for each registry, which leaves the package's source in ./source.
UNPACK = "mkdir source && tar -xf *gz -C source --strip-components=1"
DOWNLOAD: dict[Registry, str] = {
    "pypi": "pip download --no-deps --no-binary {package} {package}=={version} && " + UNPACK,
    "npm": "npm pack {package}@{version} && " + UNPACK,
    "crates.io": (
        r"""printf '[package]\nname = "fetch"\n[lib]\npath = "lib.rs"\n[workspace]\n' > Cargo.toml && touch lib.rs"""
        " && cargo add {package}@={version} && cargo vendor"
        " && mv vendor/{package} source && rm source/.cargo-checksum.json"
    ),
    "debian": (
        "apt-get source --download-only --only-source {package} && dpkg-source --skip-patches -x *.dsc source"
        " && {{ ls {package}_{version}*.dsc"
        " || {{ echo error: this Debian release has no version {version}; false; }}; }}"
        " && rm -r source/debian"
    ),
}

# A repository of its own stops tools from taking the enclosing one for the project, and lets a C tree be reset.
COMMIT = (
    "git init --quiet && printf 'node_modules/\\ntarget/\\n__pycache__/\\n' > .git/info/exclude && git add --all"
    " && git -c user.name=bench -c user.email=bench@example.com -c commit.gpgsign=false commit --quiet -m Import"
)
RESET = "git checkout --quiet . && git clean -xdfq -e .glasstest"


def environment(subject: Subject, programs: Iterable[str] = ()) -> dict[str, str]:
    """The environment for running `subject`'s tests with `programs` on the PATH. Installs those that are missing."""
    names = [*programs, *LANGUAGE_PROGRAMS.get(subject.language, ())]
    path = [str(install(name) / "bin") for name in names]
    return {**os.environ, **subject.env, "PATH": os.pathsep.join([*path, os.environ["PATH"]])}


def fetch(subject: Subject) -> Path:
    """Returns the subject's folder, in which the plain test command has passed."""
    folder = WORK / subject.name
    recipe = repr((subject.package, subject.version, subject.files, subject.setup))
    if folder.is_dir() and _is_done(subject.name, recipe):
        return folder
    progress(f"{subject.name}: fetching")
    env = environment(subject)
    log = WORK / "logs" / subject.name / "fetch.log"
    _stamp(subject.name).unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)
    download_env = {**env, "APT_CONFIG": str(_apt_config())} if subject.registry == "debian" else env
    with tempfile.TemporaryDirectory() as scratch:
        download = DOWNLOAD[subject.registry].format(package=subject.package, version=subject.version)
        run(shell(download), Path(scratch), log, download_env)
        shutil.move(Path(scratch) / "source", folder)
    for name, text in subject.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    for line in (*subject.setup, COMMIT):
        run(shell(line), folder, log, env)
    run(shlex.split(subject.command), folder, log, env)
    if subject.builds_each_run:
        run(shell(RESET), folder, log)
    _stamp(subject.name).write_text(recipe)
    return folder


def install(name: str) -> Path:
    folder = WORK / "programs" / name
    stamp = f"program-{name}"
    if not (folder.is_dir() and _is_done(stamp, PROGRAMS[name])):
        progress(f"installing {name}")
        _stamp(stamp).unlink(missing_ok=True)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        try:
            run(shell(PROGRAMS[name]), folder, WORK / "logs" / f"{stamp}.log", {**os.environ, "PYTHON": sys.executable})
        except BenchError as error:
            raise BenchError(f"can't install {name}: {error}") from error
        _stamp(stamp).write_text(PROGRAMS[name])
    return folder


def _apt_config() -> Path:
    """Sets up a private index of the source packages behind the system's Debian archives. Needs no root."""
    folder = WORK / "apt"
    config = folder / "apt.conf"
    if config.exists() and _is_done("apt", ""):
        return config
    for name in ("sources", "lists/partial"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    for system in map(Path, ("/etc/apt/sources.list", "/etc/apt/sources.list.d/debian.sources")):
        if system.exists():
            text = re.sub(r"^Types:.*", "Types: deb-src", system.read_text(), flags=re.MULTILINE)
            (folder / "sources" / system.name).write_text(re.sub(r"^deb ", "deb-src ", text, flags=re.MULTILINE))
    config.write_text(
        f'Dir::Etc::SourceList "/dev/null"; Dir::Etc::SourceParts "{folder}/sources";\n'
        f'Dir::State::Lists "{folder}/lists"; Dir::Cache "{folder}";\n'
    )
    env = {**os.environ, "APT_CONFIG": str(config)}
    run(["apt-get", "update", "--error-on=any"], folder, WORK / "logs" / "apt.log", env)
    _stamp("apt").write_text("")
    return config


def _stamp(name: str) -> Path:
    (WORK / "stamps").mkdir(parents=True, exist_ok=True)
    return WORK / "stamps" / name


def _is_done(name: str, recipe: str) -> bool:
    """Whether a step has finished, with the recipe that it has now."""
    return _stamp(name).exists() and _stamp(name).read_text() == recipe
