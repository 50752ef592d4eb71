"""glasstest's Python runtime. It compiles measured files with their probes, and marks where tests begin and end.

This file is valid in any Python, so that an interpreter that can't be measured still runs as usual.
"""

import os
import sys

LANE_VARIABLE = "GLASSTEST_LANE"
WORKER_VARIABLE = "GLASSTEST_WORKER"
OLDEST = (3, 10)
#: In compiled code, a string that starts like this stands for one of the runtime's objects.
PLACEHOLDER = "\0glasstest "

inherited_lane = os.environ.get(LANE_VARIABLE, "")
run_folder = os.path.dirname(inherited_lane)
IS_MUTATING = os.path.exists(run_folder + "/mutation")
# Tests may replace any of these, or the whole file system.
_open, _write, _close = os.open, os.write, os.close
_started = []  # type: list[bool]


def start():  # type: () -> None
    """Joins the run, unless it is over or this process has joined it already."""
    if _started or not inherited_lane or not os.path.exists(os.path.join(run_folder, "python.index")):
        return
    _started.append(True)
    if sys.version_info < OLDEST or sys.implementation.name != "cpython":
        note("warn", sys.executable + " was not measured; use CPython 3.10 or later")
        return
    try:
        from . import loaders, script
    except (ImportError, OSError) as error:
        note("warn", sys.executable + " was not measured: " + str(error))
        return
    loaders.install()
    script.install()


def note(*fields):  # type: (*str) -> None
    """Adds to the run's notes: `warn` and a message, or `skip` and a path, a line, a kind and a reason."""
    append("notes", "\t".join(field.replace("\t", " ").replace("\n", " ") for field in fields))


def append(name, line):  # type: (str, str) -> None
    """Adds a line to a file in the run's folder."""
    try:
        file = _open(run_folder + "/" + name, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            _write(file, (line + "\n").encode("utf-8", "replace"))
        finally:
            _close(file)
    except OSError:
        pass  # The run is over.
