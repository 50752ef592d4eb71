"""Runs a pytest test that has nothing to set up by its call phase alone, which takes a fraction of the time."""

from __future__ import annotations

from _pytest import logging, outcomes, python

from . import run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

#: The hooks that the shortcut leaves out.
_HOOKS = (
    "runtest_protocol runtest_logstart runtest_setup fixture_setup runtest_makereport runtest_logreport"
    " exception_interact runtest_teardown runtest_logfinish"
)
#: The marks that those hooks act on.
_MARKS = ("skip", "skipif", "xfail")
_MAKES_A_PARAMETER = "get_direct_param_fixture_func"


def is_allowed(config: Any) -> bool:
    """Whether only pytest itself, in a version that is known, would notice."""
    hooks = (getattr(config.hook, f"pytest_{name}") for name in _HOOKS.split())
    modules = {str(it.function.__module__) for hook in hooks for it in hook.get_hookimpls()}
    is_known = hasattr(config, "stash") and hasattr(logging, "caplog_records_key")
    return is_known and all(name.startswith(("_pytest.", "_glasstest.")) for name in modules)


def suits(item: Any) -> bool:
    if type(item) is not python.Function or any(mark.name in _MARKS for mark in item.iter_markers()):
        return False
    fixtures = item._fixtureinfo.name2fixturedefs
    return all(
        name in fixtures and fixtures[name][-1].func.__name__ == _MAKES_A_PARAMETER for name in item.fixturenames
    )


def call(item: Any, following: Any) -> bytes:
    """Gives the test's outcome."""
    state = item.session._setupstate
    try:
        try:
            state.setup(item.parent)
            item.funcargs.update(item.callspec.params if hasattr(item, "callspec") else {})
            item.stash[logging.caplog_records_key] = {}
            item.ihook.pytest_runtest_call(item=item)
        finally:
            state.teardown_exact(following)
    except (outcomes.Exit, KeyboardInterrupt):
        raise
    except BaseException as error:
        kinds = {kind.__name__ for kind in type(error).__mro__}
        return run.SKIPPED if kinds & {"Skipped", "XFailed", "SkipTest"} else run.FAILED
    return run.PASSED
