"""Runs `python FILE` with probes. No loader is involved in that, so it takes a route of its own.

Before it runs a file, CPython asks the path hooks whether the file is something to import from, as a zip archive is. If
one says so, it calls `runpy._run_module_as_main` instead. For a measured file this module says so, and stands in for
`runpy` with a native function, so the script's frame is the only one on the stack, as it always is.
"""

from __future__ import annotations

import os
import sys
from _frozen_importlib_external import SourceFileLoader

from . import _native, linker, run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any


def install() -> None:
    arguments = getattr(sys, "argv", None)
    if arguments and arguments[0] not in ("", "-", "-c", "-m") and run.unit_at(arguments[0]):
        sys.path_hooks.insert(0, _claim)


def _claim(path: str) -> Any:
    is_asked_by_the_interpreter = sys._getframe().f_back is None
    if is_asked_by_the_interpreter:
        sys.path_hooks.remove(_claim)
        unit = run.unit_at(path)
        try:
            code = unit and linker.load(unit, path, lambda: linker.compile_plainly(path))
        except SyntaxError:
            code = None  # A warning was made an error, which the interpreter will report.
        if code:
            _stand_in_for_runpy(path, code)
            return _claim
        return None  # Nothing to import from, so the interpreter runs the file itself.
    raise ImportError


def _stand_in_for_runpy(path: str, code: CodeType) -> None:
    from _functools import partial  # type: ignore[import-not-found]

    namespace, real_runpy = vars(sys.modules["__main__"]), sys.modules.get("runpy")

    def start() -> None:
        """Undoes the detour, and sets up what running a file does."""
        del sys.modules["runpy"]
        if real_runpy:
            sys.modules["runpy"] = real_runpy
        sys.path_importer_cache[path] = None
        sys.path[:1] = [] if getattr(sys.flags, "safe_path", False) else [os.path.dirname(os.path.realpath(path))]
        namespace.update(__file__=path, __loader__=SourceFileLoader("__main__", path))
        if sys.version_info < (3, 15):
            namespace["__cached__"] = None

    def finish() -> None:
        """What the script printed comes before any traceback."""
        for name in ("stderr", "stdout"):
            try:
                getattr(sys, name).flush()
            except Exception:
                pass

    runpy: Any = type(sys)("runpy")
    runpy._run_module_as_main = partial(_native.run_script, start, code, namespace, finish)
    sys.modules["runpy"] = runpy
