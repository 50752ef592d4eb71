#!/usr/bin/env python3
"""Packs glasstest for this machine's platform: as a wheel, an npm package, or an archive with shell completions.

It is also the build backend that pyproject.toml names.
"""

from __future__ import annotations

import argparse
import base64
import gzip
import hashlib
import io
import json
import platform
import re
import subprocess
import sys
import tarfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
SUMMARY = "Tells you what your tests don't test"
LICENCE = "MIT OR Apache-2.0"
LICENCE_FILES = ["LICENSE-APACHE", "LICENSE-MIT"]
# glasstest looks for their program and library in the environment that it is installed in.
WHEEL_DEPENDENCIES = ["z3-solver>=4.12", "libclang>=14"]
COMPLETIONS = {"bash": "glasstest.bash", "zsh": "_glasstest", "fish": "glasstest.fish"}
BEST_COMPRESSION = 9

Files = dict[str, bytes]
"""Contents by path. The one named `glasstest` is the program."""


@dataclass(frozen=True)
class Program:
    """A glasstest that runs on this machine."""

    path: Path

    def says(self, *arguments: str) -> bytes:
        return subprocess.run([self.path, *arguments], stdout=subprocess.PIPE, check=True).stdout

    @property
    def version(self) -> str:
        name, _, version = self.says("--version").decode().strip().partition(" ")
        if name != "glasstest":
            sys.exit(f"{self.path} is not glasstest; give --binary the program that cargo built")
        return version


def find_or_build(binary: str | None) -> Program:
    if sys.platform not in ("linux", "darwin"):
        sys.exit("glasstest runs on Linux and macOS only")
    if binary is not None:
        return Program(Path(binary).absolute())
    command = ["cargo", "build", "--release", "--locked", "--message-format=json-render-diagnostics"]
    try:
        built = subprocess.run(command, cwd=REPOSITORY, stdout=subprocess.PIPE, check=True)
    except FileNotFoundError:
        sys.exit("building glasstest needs cargo; install Rust, or give --binary a program that is built already")
    programs = [json.loads(line).get("executable") for line in built.stdout.splitlines()]
    return Program(next(Path(it) for it in programs if it and Path(it).name == "glasstest"))


def documents(folder: str, names: list[str]) -> Files:
    return {f"{folder}/{name}": (REPOSITORY / name).read_bytes() for name in names}


def mode(path: str) -> int:
    return 0o755 if Path(path).name == "glasstest" else 0o644


def wheel_platform(program: bytes) -> str:
    """On Linux it names the newest glibc that the program, or a runtime inside it, asks for."""
    if sys.platform == "darwin":
        return f"macosx_11_0_{platform.machine()}"
    minors = [int(it) for it in re.findall(rb"\0GLIBC_2\.(\d+)", program)]
    return f"manylinux_2_{max(minors)}_{platform.machine()}" if minors else f"linux_{platform.machine()}"


def wheel(program: Program, folder: Path, compression: int) -> Path:
    """The program is the wheel's script, so that no interpreter starts before it."""
    binary, version = program.path.read_bytes(), program.version
    name, tag = f"glasstest-{version}", f"py3-none-{wheel_platform(binary)}"
    info = f"{name}.dist-info"
    metadata = [
        "Metadata-Version: 2.4",
        "Name: glasstest",
        f"Version: {version}",
        f"Summary: {SUMMARY}",
        f"License-Expression: {LICENCE}",
        *(f"License-File: {it}" for it in LICENCE_FILES),
        *(f"Requires-Dist: {it}" for it in WHEEL_DEPENDENCIES),
        "Description-Content-Type: text/markdown",
    ]
    files = {
        f"{name}.data/scripts/glasstest": binary,
        f"{info}/METADATA": "\n".join(metadata).encode() + b"\n\n" + (REPOSITORY / "README.md").read_bytes(),
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nGenerator: glasstest\nRoot-Is-Purelib: false\nTag: {tag}\n".encode(),
        **documents(f"{info}/licenses", LICENCE_FILES),
    }
    record = [f"{path},sha256={digest(data)},{len(data)}\n" for path, data in files.items()]
    files[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"]).encode()

    output = folder / f"{name}-{tag}.whl"
    with zipfile.ZipFile(output, "w") as packed:
        for path, data in files.items():
            entry = zipfile.ZipInfo(path)
            entry.external_attr = (0o100000 | mode(path)) << 16
            packed.writestr(entry, data, zipfile.ZIP_DEFLATED, compression)
    return output


def digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")


def npm(program: Program, folder: Path, compression: int) -> Path:
    """npm links to the program itself, so that signals and exit statuses pass through no wrapper."""
    processor = {"x86_64": "x64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
    manifest = {
        "name": "glasstest",
        "version": program.version,
        "description": SUMMARY,
        "license": LICENCE,
        "bin": {"glasstest": "bin/glasstest"},
        "os": [sys.platform],
        "cpu": [processor],
    }
    files = {
        "package/package.json": json.dumps(manifest, indent=2).encode() + b"\n",
        "package/bin/glasstest": program.path.read_bytes(),
        **documents("package", ["README.md", *LICENCE_FILES]),
    }
    return tarball(folder / f"glasstest-{program.version}-{sys.platform}-{processor}.tgz", files, compression)


def archive(program: Program, folder: Path, compression: int) -> Path:
    name = f"glasstest-{program.version}-{sys.platform}-{platform.machine()}"
    files = {
        f"{name}/glasstest": program.path.read_bytes(),
        **{f"{name}/completions/{file}": program.says("completions", shell) for shell, file in COMPLETIONS.items()},
        **documents(name, ["README.md", *LICENCE_FILES]),
    }
    return tarball(folder / f"{name}.tar.gz", files, compression)


def tarball(output: Path, files: Files, compression: int) -> Path:
    """It holds no dates or owners, so the same files give the same bytes."""
    with gzip.GzipFile(output, "wb", compression, mtime=0) as stream, tarfile.open(fileobj=stream, mode="w") as packed:
        for path, data in files.items():
            entry = tarfile.TarInfo(path)
            entry.size, entry.mode = len(data), mode(path)
            packed.addfile(entry, io.BytesIO(data))
    return output


def build_wheel(
    wheel_directory: str, config_settings: dict[str, str] | None = None, metadata_directory: str | None = None
) -> str:
    """The hook that pip calls. Its `--config-settings` may give `binary` and `compression`."""
    settings = config_settings or {}
    compression = int(settings.get("compression", BEST_COMPRESSION))
    return wheel(find_or_build(settings.get("binary")), Path(wheel_directory), compression).name


class UnsupportedOperation(Exception):
    """Tells a build front end to make the wheel straight from the checkout."""


def build_sdist(sdist_directory: str, config_settings: dict[str, str] | None = None) -> str:
    raise UnsupportedOperation("glasstest has no source distribution; build a wheel")


def main() -> None:
    kinds = {"wheel": wheel, "npm": npm, "archive": archive}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("kinds", nargs="+", choices=kinds)
    parser.add_argument("--binary", help="a glasstest that is built already (default: build one with cargo)")
    parser.add_argument("--output", type=Path, default=REPOSITORY / "target/packages", help="the folder to write to")
    parser.add_argument("--compression", type=int, choices=range(10), default=BEST_COMPRESSION)
    options = parser.parse_args()
    try:
        program = find_or_build(options.binary)
        options.output.mkdir(parents=True, exist_ok=True)
        for kind in options.kinds:
            print(kinds[kind](program, options.output, options.compression))
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"can't pack glasstest: {error}")


if __name__ == "__main__":
    main()
