"""Makes pytest and unittest warm workers: they stop when the tests have been collected, and fork for each request.

Each fork has the state of a process in which no test has run, and carries on as the runner would with fewer tests.
"""

from __future__ import annotations

import os
import sys

from . import WORKER_VARIABLE, forks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any, NoReturn

_NO_TESTS_COLLECTED = 5


def _chosen(tests: list[tuple[str, Any]]) -> tuple[list[Any], bool]:
    """Returns only in a fork, with the tests that it is to run and whether to stop at the first failure."""
    by_name: dict[str, list[Any]] = {}
    for name, test in tests:
        by_name.setdefault(name, []).append(test)
    request = forks.serve(list(by_name))
    return [test for name in request["tests"] for test in by_name.get(name, ())], request["bail"]


class PytestWorker:
    def __init__(self, name: Callable[[str], str]) -> None:
        self._name = name
        self._is_wanted = WORKER_VARIABLE in os.environ

    def pytest_cmdline_main(self, config: Any) -> None:
        if not self._is_wanted:
            return
        from _pytest.nodes import Node

        # Describing a failure takes longer than most tests do.
        Node._repr_failure_py = lambda *_, **__: "failed"  # type: ignore[method-assign, assignment]
        # Mutants are judged side by side already.
        if hasattr(config.option, "numprocesses"):
            config.option.numprocesses, config.option.dist, config.option.tx = 0, "no", []

    def pytest_make_collect_report(self, collector: Any) -> Any:
        """A fork of the snapshot collects only the files whose tests it will run."""
        from _pytest.nodes import File
        from _pytest.reports import CollectReport

        if not (self._is_wanted and forks.request and isinstance(collector, File)):
            return None
        is_needed = any(name.startswith(collector.nodeid) for name in forks.request["tests"])
        return None if is_needed else CollectReport(collector.nodeid, "passed", None, [])

    def pytest_runtestloop(self, session: Any) -> None:
        if self._is_wanted and not session.testsfailed:
            session.items, bails = _chosen([(self._name(item.nodeid), item) for item in session.items])
            session.config.option.maxfail = int(bails)

    def pytest_sessionfinish(self, session: Any, exitstatus: int) -> None:
        if self._is_wanted and forks.request:
            _leave_pytest(session, exitstatus)


# What `pytest.hookimpl(tryfirst=True)` sets.
for _hook in (PytestWorker.pytest_make_collect_report, PytestWorker.pytest_sessionfinish):
    vars(_hook)["pytest_impl"] = {"tryfirst": True}


def _leave_pytest(session: Any, status: int) -> NoReturn:
    """Tears down what is still set up, and skips the reports."""
    try:
        session._setupstate.teardown_exact(None)
        if folder := getattr(getattr(session.config, "_tmp_path_factory", None), "_basetemp", None):
            import shutil

            shutil.rmtree(folder, ignore_errors=True)
    finally:
        forks.leave(0 if status == _NO_TESTS_COLLECTED else int(status))


def patch_unittest(module: Any) -> None:
    plain = module.TestProgram.runTests

    def run_tests(self: Any) -> None:
        if WORKER_VARIABLE not in os.environ or "_pytest" in sys.modules:
            plain(self)
            return
        tests, self.failfast = _chosen([(test.id(), test) for test in _flattened(self.test)])
        self.test, self.exit = self.testLoader.suiteClass(tests), False
        try:
            plain(self)
            forks.leave(int(not self.result.wasSuccessful()))
        finally:
            forks.leave(1)

    module.TestProgram.runTests = run_tests


def _flattened(suite: Any) -> Iterator[Any]:
    if hasattr(suite, "id"):
        yield suite
    else:
        for member in suite:
            yield from _flattened(member)
