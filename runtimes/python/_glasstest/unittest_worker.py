"""Makes unittest a warm worker: it stops when the tests have been loaded, and forks for each request."""

from __future__ import annotations

import os
import sys

from . import WORKER_VARIABLE, forks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any


def patch_main(module: Any) -> None:
    plain = module.TestProgram.runTests

    def run_tests(self: Any) -> None:
        def run(tests: list[Any], bails: bool) -> Any:
            self.test, self.failfast = self.testLoader.suiteClass(tests), bails
            self.exit = self.exit and not forks.is_partial()
            plain(self)
            return self.result

        if is_wanted():
            run_chosen(self.test, run)
        else:
            plain(self)

    module.TestProgram.runTests = run_tests


def is_wanted() -> bool:
    return WORKER_VARIABLE in os.environ and "_pytest" not in sys.modules


def run_chosen(suite: Any, run: Callable[[list[Any], bool], Any]) -> Any:
    """Has each fork `run` its tests, up to the first failure or not. Only one that is to finish gives a result."""
    tests, bails = forks.choose([(test.id(), test) for test in _flattened(suite)])
    if forks.is_partial():
        try:
            forks.leave(int(not run(tests, bails).wasSuccessful()))
        finally:
            forks.leave(1)
    return run(tests, bails)


def _flattened(suite: Any) -> Iterator[Any]:
    if hasattr(suite, "id"):
        yield suite
    else:
        for member in suite:
            yield from _flattened(member)
