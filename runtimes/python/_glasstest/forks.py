"""Answers glasstest's requests with forks of this process, or of a snapshot from before it loaded any source.

Each fork has the state of a process in which no test has run, and carries on as the runner would with fewer tests.
"""

from __future__ import annotations

import gc
import os
import sys
from _io import BufferedReader, FileIO

from . import WORKER_VARIABLE, inherited_lane, patterns, run_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, NoReturn

    Message = dict[str, Any]

# Tests may replace it.
_exit = os._exit

#: In a fork, what it was made for.
request: Message | None = None
_snapshot: _Channel | None = None
_has_loaded_source = False
_is_the_first_fork = True


class _Channel:
    """Carries lines of JSON."""

    def __init__(self, incoming: int, outgoing: int) -> None:
        self._reader, self._outgoing = BufferedReader(FileIO(incoming)), outgoing

    def __iter__(self) -> Iterator[Message]:
        import json

        return map(json.loads, self._reader)

    def say(self, **message: object) -> None:
        import json

        data = json.dumps(message).encode() + b"\n"
        while data:
            data = data[os.write(self._outgoing, data) :]

    def close(self) -> None:
        self._reader.close()
        os.close(self._outgoing)


def before_loading_source() -> None:
    """Keeps a snapshot the first time, when nothing can yet depend on which mutant is on."""
    global _has_loaded_source, _snapshot
    is_first, _has_loaded_source = not _has_loaded_source, True
    if not is_first or WORKER_VARIABLE not in os.environ or len(sys._current_frames()) > 1:
        return
    with FileIO(inherited_lane) as lane:
        if any(lane.read(os.stat(f"{run_folder}/extent").st_size)):
            return  # An earlier process of the command has run the source.
    requests, replies, seed = os.pipe(), os.pipe(), _seed()
    is_the_snapshot = not os.fork()
    own, other = _Channel(replies[0], requests[1]), _Channel(requests[0], replies[1])
    if is_the_snapshot:
        own.close()
        _answer(other, seed, [])
    else:
        other.close()
        _snapshot = own


def choose(tests: list[tuple[str, Any]]) -> tuple[list[Any], bool]:
    """Returns only in a fork, with the tests that it is to run and whether to stop at the first failure."""
    by_name: dict[str, list[Any]] = {}
    for name, test in tests:
        by_name.setdefault(name, []).append(test)
    asked = _serve(list(by_name))
    names = asked["tests"]
    if asked["finish"]:
        # A mutant can add cases to a parametrised test.
        offered = set(asked["offered"])
        names += [name for name in by_name if name not in offered]
    return [test for name in names for test in by_name.get(name, ())], asked["bail"]


def is_partial() -> bool:
    """Whether this is a fork that needs to run only the tests that it was asked for."""
    return request is not None and not request["finish"]


def leave(status: int) -> NoReturn:
    try:
        if request and _is_the_first_fork:
            patterns.save()
    finally:
        _exit(status)


def _serve(names: list[str]) -> Message:
    """Returns only in a fork, with what is asked of it."""
    address = os.environ.pop(WORKER_VARIABLE)
    if request is None:
        import socket

        connection = socket.socket(socket.AF_UNIX)
        connection.connect(address)
        channel = _Channel(os.dup(connection.fileno()), connection.detach())
        # glasstest starts the command as the leader of a group.
        can = {"forks": True, "reloads": bool(_snapshot), "finishes": os.getpgrp() == os.getpid()}
        channel.say(ready={"groups": [names], **can})
        _answer(channel, _seed(), names)
    return request or {}


def _seed() -> object:
    return sys.modules["random"].getstate() if "random" in sys.modules else None


def _answer(channel: _Channel, seed: object, names: list[str]) -> None:
    """Returns only in a fork."""
    global request, _is_the_first_fork
    gc.freeze()
    for asked in channel:
        patterns.load()
        if asked["reload"] and _snapshot:
            _snapshot.say(**asked, offered=names if asked["finish"] else [])
            for reply in _snapshot:
                channel.say(**reply)
                if "done" in reply:
                    break
            else:
                leave(1)
            continue
        status = 0
        for tests in [[test] for test in asked["tests"]] if asked["apart"] else [asked["tests"]]:
            child = os.fork()
            if not child:
                request = {**asked, "tests": tests}
                channel.close()
                if seed:  # `random` seeds itself anew in a fork.
                    sys.modules["random"].setstate(seed)
                return
            _is_the_first_fork = False
            channel.say(process=child)
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) or status
        channel.say(done=status)
    leave(0)
