"""Finds or builds the glasstest binary to measure."""

import json
import shutil
import subprocess
from pathlib import Path

from process import BenchError

REPOSITORY = Path(__file__).resolve().parent.parent


def find_or_build(option: str | None) -> Path:
    """The program that `--glasstest` names, or without that option a release build of this checkout."""
    if option is not None:
        if found := shutil.which(option):
            return Path(found).resolve()
        raise BenchError(f"--glasstest: {option} is not an executable file")
    command = ["cargo", "build", "--release", "--message-format=json-render-diagnostics"]
    try:
        built = subprocess.run(command, cwd=REPOSITORY, stdout=subprocess.PIPE, text=True, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise BenchError(f"can't build glasstest: {error}") from error
    for message in map(json.loads, built.stdout.splitlines()):
        if message.get("executable") and message["target"]["name"] == "glasstest":
            return Path(message["executable"])
    raise BenchError("`cargo build --release` made no glasstest binary")
