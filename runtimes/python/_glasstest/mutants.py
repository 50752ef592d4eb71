"""What builds for mutation need: their probes, and imports that lead into the copy of the project."""

from __future__ import annotations

import os
import sys
from _frozen_importlib_external import spec_from_file_location

from . import ORIGINAL, _native, run, run_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from types import ModuleType
    from typing import Any

_COPY = os.environ.get("GLASSTEST_COPY", ORIGINAL)
_NUMBERS = (int, float, bool)


class _LeftOperand:
    """Takes part in one operation, and raises a flag for each other operation that would not have given the same."""

    __slots__ = ("_first", "_operations", "_value")

    def __init__(self, first: Any, value: object, *operations: Callable[[Any, Any], object]) -> None:
        self._first, self._value, self._operations = first, value, operations

    def _operate(self, right: object) -> Any:
        left, (original, *others) = self._value, self._operations
        are_plain = type(left) in _NUMBERS and type(right) in _NUMBERS
        for offset, other in enumerate(others):
            try:
                before, after = (original(left, right), other(left, right)) if are_plain else (0, 1)
                # The text tells 0.0 from -0.0.
                same = before is after or (before == after and repr(before) == repr(after))
            except (ArithmeticError, TypeError, ValueError):
                same = False
            if not same:
                self._first.__contains__(offset)
        return original(left, right)

    __add__ = __sub__ = __mul__ = __truediv__ = __floordiv__ = __mod__ = _operate
    __and__ = __or__ = __xor__ = __rshift__ = __lt__ = __le__ = __gt__ = __ge__ = _operate


class Probes:
    tick = staticmethod(_native.tick)
    watch = _LeftOperand


def notice_defaults_being_read() -> None:
    """Looking at a function's signature counts as entering it, since both can show what its defaults are."""

    def hear(event: str, details: tuple[Any, ...]) -> None:
        if event == "object.__getattr__" and details[1] in ("__defaults__", "__kwdefaults__"):
            probes: Any = (it for it in details[0].__code__.co_consts if type(it) is run.Probe)
            if (entry := next(probes, None)) is not None:
                -entry  # noqa: B018 (negating a probe raises its flag)

    if not os.path.exists(f"{run_folder}/switched"):
        sys.addaudithook(hear)


def redirect_imports() -> None:
    """An editable install leads to the project itself, by `sys.path` or by a finder of its own."""
    sys.path[:] = [_in_copy(entry) if "site-packages" not in entry else entry for entry in sys.path]
    sys.meta_path.insert(0, _Redirector)


def _in_copy(path: str) -> str:
    real = os.path.realpath(path) + "/"
    moved = _COPY + real[len(ORIGINAL) : -1]
    return moved if real.startswith(ORIGINAL + "/") and os.path.exists(moved) else path


class _Redirector:
    @classmethod
    def find_spec(cls, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None) -> Any:
        if name not in run.import_names:
            return None
        finders = (it for it in sys.meta_path[sys.meta_path.index(cls) + 1 :] if hasattr(it, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)
        if spec is None or spec.origin is None or _in_copy(spec.origin) == spec.origin:
            return spec
        return spec_from_file_location(name, _in_copy(spec.origin))

    @staticmethod
    def invalidate_caches() -> None:
        pass
