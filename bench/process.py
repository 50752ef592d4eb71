"""Runs one command, and measures its wall time and the peak memory of its first process."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

TIME_LIMIT_SECONDS = 1800
SAMPLE_SECONDS = 0.01
COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


class BenchError(Exception):
    """A step failed. The message is one line, fit for a table cell."""


@dataclass(frozen=True)
class Finished:
    seconds: float
    peak_kib: int
    """The last VmHWM sampled from the process itself, without its children. 0 where there is no /proc."""
    output: str
    own_seconds: float
    """Of processor time, without its children. 0 where there is no /proc."""


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def status_of(main: Callable[[], int]) -> int:
    """Runs a tool. Its exit status is 2 if a step fails."""
    try:
        return main()
    except BenchError as error:
        progress(f"error: {error}")
        return 2


def shell(line: str) -> list[str]:
    return ["sh", "-ec", line]


def run(
    command: Sequence[str],
    folder: Path,
    log: Path,
    env: Mapping[str, str] | None = None,
    statuses: Collection[int] = (0,),
    time_limit: float = TIME_LIMIT_SECONDS,
) -> Finished:
    """Runs `command` with both output streams in `log`. Raises BenchError unless it ends with one of `statuses`."""
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("wb") as sink:
        start = time.perf_counter()
        try:
            child = subprocess.Popen(
                command, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=sink, stderr=sink, start_new_session=True
            )
        except OSError as error:
            raise BenchError(f"can't start {command[0]}: {error.strerror}") from error
        watcher = _Watcher(child.pid, time_limit)
        watcher.start()
        try:
            os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
            seconds = time.perf_counter() - start
            own_seconds = _processor_seconds(child.pid)
            status = child.wait()
        finally:
            watcher.done.set()
            watcher.join()
            _kill_group(child.pid)
    output = COLOUR.sub("", log.read_text(errors="replace"))
    if watcher.timed_out:
        raise BenchError(f"no result in {time_limit} s (see {log})")
    if status not in statuses:
        raise BenchError(f"exit status {status}: {_telling_line(output)} (see {log})")
    return Finished(seconds, watcher.peak_kib, output, own_seconds)


def _processor_seconds(pid: int) -> float:
    """Of a process that has ended, but has not been reaped."""
    with contextlib.suppress(OSError):
        user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
    return 0


class _Watcher(threading.Thread):
    """Samples a process's memory, and ends it at the time limit, while the main thread blocks for an exact time."""

    def __init__(self, pid: int, time_limit: float) -> None:
        super().__init__()
        self.pid = pid
        self.time_limit = time_limit
        self.done = threading.Event()
        self.peak_kib = 0
        self.timed_out = False

    def run(self) -> None:
        deadline = time.monotonic() + self.time_limit
        status = Path(f"/proc/{self.pid}/status")
        while not self.done.wait(SAMPLE_SECONDS):
            with contextlib.suppress(OSError):
                if found := re.search(rb"VmHWM:\s*(\d+)", status.read_bytes()):
                    self.peak_kib = max(self.peak_kib, int(found[1]))
            if time.monotonic() > deadline:
                self.timed_out = True
                _kill_group(self.pid)
                return


def _kill_group(pid: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(pid, signal.SIGKILL)


def _telling_line(output: str) -> str:
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    errors = [line for line in lines if re.search(r"^\W*(error|fail)|\berror:", line, re.IGNORECASE)]
    return (errors[:1] or lines[-1:] or ["no output"])[0][:160]
