"""Serves as a warm worker: stops when the tests have been collected, and forks for each request.

Each fork has the state of a process in which no test has run, and carries on as the runner would with fewer tests.
"""

from __future__ import annotations

import gc
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, NoReturn

_VARIABLE = "GLASSTEST_WORKER"
# Tests may replace it.
_exit = os._exit


def serve(names: list[str]) -> tuple[list[str], bool]:
    """Returns only in a fork, with the tests that it is to run and whether to stop at the first failure."""
    import json
    import socket

    connection = socket.socket(socket.AF_UNIX)
    connection.connect(os.environ.pop(_VARIABLE))

    def say(**message: object) -> None:
        connection.sendall(json.dumps(message).encode() + b"\n")

    # `random` seeds itself anew in a fork.
    random = sys.modules.get("random")
    seed = random and random.getstate()
    gc.freeze()
    say(ready={"groups": [names], "forks": True})
    for line in connection.makefile("rb"):
        request, status = json.loads(line), 0
        for tests in [[test] for test in request["tests"]] if request["apart"] else [request["tests"]]:
            child = os.fork()
            if not child:
                if random:
                    random.setstate(seed)
                return tests, request["bail"]
            say(process=child)
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) or status
        say(done=status)
    return _exit(0)


def _chosen(tests: list[tuple[str, Any]]) -> tuple[list[Any], bool]:
    by_name: dict[str, list[Any]] = {}
    for name, test in tests:
        by_name.setdefault(name, []).append(test)
    names, bails = serve(list(by_name))
    return [test for name in names for test in by_name.get(name, ())], bails


class PytestWorker:
    def __init__(self) -> None:
        self._is_wanted = _VARIABLE in os.environ
        self._is_a_fork = False

    def pytest_cmdline_main(self, config: Any) -> None:
        """Mutants are judged side by side already, so xdist is turned off."""
        if self._is_wanted and hasattr(config.option, "numprocesses"):
            config.option.numprocesses, config.option.dist, config.option.tx = 0, "no", []

    def pytest_runtestloop(self, session: Any) -> None:
        if not self._is_wanted or session.testsfailed:
            return
        from _pytest.nodes import Node

        # Describing a failure takes longer than most tests do.
        Node._repr_failure_py = lambda *_, **__: "failed"  # type: ignore[method-assign, assignment]
        session.items, bails = _chosen([(item.nodeid, item) for item in session.items])
        session.config.option.maxfail = int(bails)
        self._is_a_fork = True

    def pytest_sessionfinish(self, session: Any, exitstatus: int) -> None:
        if self._is_a_fork:
            _leave_pytest(session, exitstatus)


# What `pytest.hookimpl(tryfirst=True)` sets.
PytestWorker.pytest_sessionfinish.pytest_impl = {"tryfirst": True}  # type: ignore[attr-defined]


def _leave_pytest(session: Any, status: int) -> NoReturn:
    """Tears down what is still set up, and skips the reports."""
    try:
        session._setupstate.teardown_exact(None)
        if folder := getattr(getattr(session.config, "_tmp_path_factory", None), "_basetemp", None):
            import shutil

            shutil.rmtree(folder, ignore_errors=True)
    finally:
        _exit(int(status))


def patch_unittest(module: Any) -> None:
    plain = module.TestProgram.runTests

    def run_tests(self: Any) -> None:
        if _VARIABLE not in os.environ or "_pytest" in sys.modules:
            plain(self)
            return
        tests, self.failfast = _chosen([(test.id(), test) for test in _flattened(self.test)])
        self.test, self.exit = self.testLoader.suiteClass(tests), False
        try:
            plain(self)
            _exit(int(not self.result.wasSuccessful()))
        finally:
            _exit(1)

    module.TestProgram.runTests = run_tests


def _flattened(suite: Any) -> Iterator[Any]:
    if hasattr(suite, "id"):
        yield suite
    else:
        for member in suite:
            yield from _flattened(member)
