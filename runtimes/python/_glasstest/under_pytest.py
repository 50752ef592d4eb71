"""Test boundaries under pytest, and probes in the files whose assertions it rewrites."""

from __future__ import annotations

import _ast
import os
import sys

from . import IS_MUTATING, WORKER_VARIABLE, linker, loaders, run, run_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

#: With bytecode off, pytest would rewrite every test file for every mutant that needs the source loaded afresh.
_CACHES_TESTS = IS_MUTATING and sys.dont_write_bytecode
_ARE_NAMES_UNSTABLE = IS_MUTATING and os.path.exists(f"{run_folder}/unstable-names")


def patch_config(module: Any) -> None:
    """Adds the plugin in a way that works with autoloading off, and that pytest's header doesn't list."""
    plain = module.get_config

    def get_config(*arguments: Any, **options: Any) -> Any:
        config = plain(*arguments, **options)
        config.pluginmanager.register(Boundaries(config.pluginmanager), "glasstest")
        if IS_MUTATING:
            config.pluginmanager.register(linker.own_module("steadying").PytestPlugin(), "glasstest-steadying")
        if WORKER_VARIABLE in os.environ:
            config.pluginmanager.register(linker.own_module("pytest_worker").Worker(test_name), "glasstest-worker")
        return config

    module.get_config = get_config


def test_name(nodeid: str) -> str:
    path, separator, rest = nodeid.partition("::")
    return path + separator + rest.partition("[")[0] if _ARE_NAMES_UNSTABLE else nodeid


class Boundaries:
    """A test runs from the start of its set-up to the end of its tear-down."""

    def __init__(self, plugins: Any) -> None:
        self._plugins = plugins
        self._outcome = run.PASSED

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        # xdist's controller hears of its workers' tests, but runs none.
        if not self._plugins.has_plugin("dsession"):
            self._outcome = run.PASSED
            run.tests.begin(self, test_name(nodeid))

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:
            self._outcome = run.FAILED
        elif report.skipped and self._outcome == run.PASSED and not hasattr(report, "context"):  # Not a subtest.
            self._outcome = run.SKIPPED

    def pytest_runtest_logfinish(self) -> None:
        run.tests.end(self, self._outcome)


def patch_rewriter(module: Any) -> None:
    """pytest looks in its cache before it rewrites a file. A measured file is always found there, so it writes none."""
    hook, plain_read = module.AssertionRewritingHook, module._read_pyc
    plain_create = hook.create_module
    loading: dict[str, tuple[str, Any]] = {}

    def create_module(self: Any, spec: Any) -> Any:
        loading[spec.origin] = (spec.name, self.config)
        return plain_create(self, spec)

    def read_pyc(source: Any, *arguments: Any, **options: Any) -> Any:
        path = str(source)
        name, config = loading.get(path, ("", None))
        unit = run.unit_at(path)
        if unit is None:
            loaders.note_import(name, path)
            code = plain_read(source, *arguments, **options)
            return _rewrite_once(module, source, config) if code is None and _CACHES_TESTS and config else code
        reports_passes = config is not None and config.getini("enable_assertion_pass_hook")
        variant = f"-{module.PYTEST_TAG}-{reports_passes}"

        def rewrite(tree: Any, text: bytes) -> None:
            module.rewrite_asserts(tree, text, path, config)

        def usual() -> object:
            return plain_read(source, *arguments, **options) or linker.compile_plainly(path)

        code = linker.load(unit, path, usual, variant, rewrite)
        return code or plain_read(source, *arguments, **options)

    hook.create_module, module._read_pyc = create_module, read_pyc
    _explain_without_probes(module.AssertionRewriter)


def _rewrite_once(module: Any, source: Any, config: Any) -> Any:
    status = os.stat(source)
    cached = f"{run_folder}/{status.st_dev}-{status.st_ino}-{status.st_size}-{status.st_mtime_ns}.{module.PYTEST_TAG}"
    compiled = linker.read_cached(cached)
    if not compiled:
        compiled = module._rewrite_test(source, config)[1], False
        linker.write_cached(cached, compiled)
    return compiled[0]


def _explain_without_probes(rewriter: Any) -> None:
    """Has a failed assertion show its conditions, rather than the probes around them."""
    plain = getattr(rewriter, "visit_IfExp", rewriter.generic_visit)

    def visit_conditional(self: Any, node: _ast.IfExp) -> Any:
        # Only a probe's arms take up no room in the source.
        if (node.body.lineno, node.body.col_offset) != (node.body.end_lineno, node.body.end_col_offset):
            return plain(self, node)
        node.test, explanation = self.visit(node.test)
        return self.assign(node), explanation

    rewriter.visit_IfExp = visit_conditional
