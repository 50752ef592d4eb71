"""Makes pytest a warm worker: it stops when the tests have been collected, and forks for each request."""

from __future__ import annotations

from _pytest.nodes import File, Node
from _pytest.reports import CollectReport

from . import forks, pytest_shortcut, run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn

_NO_TESTS_COLLECTED = 5


class Worker:
    def __init__(self, name: Callable[[str], str]) -> None:
        self._name = name
        self._takes_shortcuts = False

    def pytest_cmdline_main(self, config: Any) -> None:
        # Describing a failure takes longer than most tests do.
        Node._repr_failure_py = lambda *_, **__: "failed"  # type: ignore[method-assign, assignment]
        # Mutants are judged side by side already.
        if hasattr(config.option, "numprocesses"):
            config.option.numprocesses, config.option.dist, config.option.tx = 0, "no", []

    def pytest_make_collect_report(self, collector: Any) -> Any:
        is_idle = isinstance(collector, File) and not _is_needed(collector.nodeid)
        return CollectReport(collector.nodeid, "passed", None, []) if is_idle else None

    def pytest_pycollect_makeitem(self, collector: Any, name: str) -> list[Any] | None:
        return None if _is_needed(f"{collector.nodeid}::{name}") else []

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed and forks.request:
            forks.leave(1)

    def pytest_runtestloop(self, session: Any) -> None:
        if session.testsfailed:
            return
        self._takes_shortcuts = pytest_shortcut.is_allowed(session.config)
        _hush_the_terminal(session)
        session.items, bails = forks.choose([(self._name(item.nodeid), item) for item in session.items])
        session.config.option.maxfail = int(bails)

    def pytest_runtest_protocol(self, item: Any, nextitem: Any) -> bool | None:
        if not (self._takes_shortcuts and pytest_shortcut.suits(item)):
            # pytest would read the test's source to find its line.
            vars(item).setdefault("location", (item.nodeid.partition("::")[0], None, item.name))
            return None
        run.tests.begin(self, self._name(item.nodeid))
        outcome = pytest_shortcut.call(item, nextitem)
        run.tests.end(self, outcome)
        if outcome == run.FAILED:
            item.session.testsfailed += 1
            if item.config.option.maxfail:
                _leave(item.session, 1)
        return True

    def pytest_sessionfinish(self, session: Any, exitstatus: int) -> None:
        if forks.is_partial() or (forks.request and exitstatus):
            _leave(session, 0 if exitstatus == _NO_TESTS_COLLECTED else exitstatus)


for _name in ("make_collect_report", "pycollect_makeitem", "runtest_protocol", "sessionfinish"):
    vars(getattr(Worker, f"pytest_{_name}"))["pytest_impl"] = {"tryfirst": True}  # What `pytest.hookimpl` would set.


def _is_needed(nodeid: str) -> bool:
    """A fork of the snapshot collects only the tests that it will run."""
    return not (forks.request and forks.is_partial()) or any(it.startswith(nodeid) for it in forks.request["tests"])


def _hush_the_terminal(session: Any) -> None:
    hooks, terminal = session.config.hook, session.config.pluginmanager.get_plugin("terminalreporter")
    for hook in (hooks.pytest_runtest_logstart, hooks.pytest_runtest_logreport, hooks.pytest_runtest_logfinish):
        for implementation in hook.get_hookimpls():
            if implementation.plugin is terminal:
                implementation.function = lambda *_: None


def _leave(session: Any, status: int) -> NoReturn:
    """Tears down what is still set up, and skips the reports."""
    try:
        session._setupstate.teardown_exact(None)
        if folder := getattr(getattr(session.config, "_tmp_path_factory", None), "_basetemp", None):
            import shutil

            shutil.rmtree(folder, ignore_errors=True)
    finally:
        forks.leave(int(status))
