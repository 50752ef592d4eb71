"""The probes of the builds for mutation."""

from __future__ import annotations

import os
import sys

from . import _native, run, run_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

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
