"""The extension that is built from extension.rs."""

from collections.abc import Callable
from types import CodeType

def open_lane(path: bytes, /) -> tuple[type, type]:
    """Maps the lane, and gives the types of probes and of keepers."""

def make(kind: type, number: int, /) -> object:
    """Makes the probe for a flag, or the keeper for false (0), true (1) or any value (2)."""

def number(made: object, /) -> int: ...
def make_own_lane() -> bytes: ...
def begin_test(name: bytes, /) -> None: ...
def end_test(name: bytes, outcome: bytes, /) -> None: ...
def next_call() -> int: ...
def trace(call: int, probe: object, /) -> None: ...
def run_script(
    start: Callable[[], None], code: CodeType, namespace: dict[str, object], finish: Callable[[], None], /, *_: object
) -> None:
    """Calls `start`, runs the code, and calls `finish` however that ends."""
