"""Test boundaries under unittest, and under the runners that are built on it, such as Django's."""

from __future__ import annotations

from . import run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

#: The outcome so far of each test that is running, by its identity.
_outcomes: dict[int, bytes] = {}


def patch_result(module: Any) -> None:
    """Every kind of result calls these methods of the base class, and none is on the stack while a test runs."""

    def listen(method: str, listener: Callable[..., None]) -> None:
        plain = getattr(module.TestResult, method)

        def listening(self: Any, test: Any, *details: Any, **options: Any) -> Any:
            listener(test, *details, *options.values())
            return plain(self, test, *details, **options)

        listening.__name__, listening.__doc__ = plain.__name__, plain.__doc__
        setattr(module.TestResult, method, listening)

    listen("startTest", _begin)
    listen("stopTest", _end)
    listen("addSkip", lambda test, *_: _conclude(test, run.SKIPPED))
    listen("addSubTest", lambda test, _, error: _conclude(test, run.FAILED) if error else None)
    for method in ("addError", "addFailure", "addUnexpectedSuccess"):
        listen(method, lambda test, *_: _conclude(test, run.FAILED))


def _begin(test: Any) -> None:
    _outcomes[id(test)] = run.PASSED
    run.tests.begin(test, str(test.id() if hasattr(test, "id") else test))


def _conclude(test: object, outcome: bytes) -> None:
    if _outcomes.get(id(test), run.FAILED) != run.FAILED:
        _outcomes[id(test)] = outcome


def _end(test: object) -> None:
    run.tests.end(test, _outcomes.pop(id(test), run.SKIPPED))
