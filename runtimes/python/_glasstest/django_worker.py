"""Makes Django's runner a warm worker: it stops when the databases have been set up, and forks for each request."""

from __future__ import annotations

import os
import sys

from . import WORKER_VARIABLE, run_folder, unittest_worker

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def patch_runner(module: Any) -> None:
    runner = module.DiscoverRunner
    plain_run_tests, plain_run_suite = runner.run_tests, runner.run_suite

    def run_tests(self: Any, *arguments: Any, **options: Any) -> Any:
        # A run that was ended early leaves its database, and Django would ask the next whether to replace it.
        if os.path.exists(f"{run_folder}/switched"):
            self.interactive = False
        if WORKER_VARIABLE in os.environ:
            self.parallel = 1
        return plain_run_tests(self, *arguments, **options)

    def run_suite(self: Any, suite: Any, **options: Any) -> Any:
        def run(tests: list[Any], bails: bool) -> Any:
            self.failfast = bails
            return plain_run_suite(self, self.test_suite(tests), **options)

        if unittest_worker.is_wanted() and _are_databases_private():
            return unittest_worker.run_chosen(suite, run)
        return plain_run_suite(self, suite, **options)

    runner.run_tests, runner.run_suite = run_tests, run_suite


def _are_databases_private() -> bool:
    """A fork has its own copy of a database in memory, but would share any other."""
    used = (it for it in sys.modules["django.db"].connections.all() if it.connection is not None)
    return all(it.vendor == "sqlite" and it.is_in_memory_db() for it in used)
