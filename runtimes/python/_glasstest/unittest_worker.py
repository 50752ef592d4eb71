"""Makes unittest a warm worker: it stops when the tests have been loaded, and forks for each request."""

from __future__ import annotations

import os
import sys

from . import WORKER_VARIABLE, forks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


def patch_main(module: Any) -> None:
    plain = module.TestProgram.runTests

    def run_tests(self: Any) -> None:
        if WORKER_VARIABLE in os.environ and "_pytest" not in sys.modules:
            tests, self.failfast = forks.choose([(test.id(), test) for test in _flattened(self.test)])
            self.test = self.testLoader.suiteClass(tests)
            if forks.is_partial():
                self.exit = False
                try:
                    plain(self)
                    forks.leave(int(not self.result.wasSuccessful()))
                finally:
                    forks.leave(1)
        plain(self)

    module.TestProgram.runTests = run_tests


def _flattened(suite: Any) -> Iterator[Any]:
    if hasattr(suite, "id"):
        yield suite
    else:
        for member in suite:
            yield from _flattened(member)
