"""Records how far apart a comparison's operands are. Both functions give back the operand that they are handed."""

from __future__ import annotations

from sys import _getframe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeVar

    Operand = TypeVar("Operand")

_FURTHER, _NOT_INTEGERS = 3, 4
#: The left operands that wait for their right ones, by frame and comparison.
_waiting: dict[tuple[int, int], int | None] = {}


def _integer(value: Any) -> int | None:
    """It runs none of the user's code."""
    return int.__index__(value) if issubclass(type(value), int) else None


class Probes:
    @staticmethod
    def left(first: object, value: Operand) -> Operand:
        _waiting[id(_getframe(1)), id(first)] = _integer(value)
        return value

    @staticmethod
    def right(first: Any, value: Operand) -> Operand:
        left, right = _waiting.pop((id(_getframe(1)), id(first)), None), _integer(value)
        if left is None or right is None:
            first.__contains__(_NOT_INTEGERS)
        else:
            first.__contains__(left - right + 1 if abs(left - right) <= 1 else _FURTHER)
        return value
