"""Loads a unit's compiled code from glasstest's cache, and puts this run's probes among its constants."""

from __future__ import annotations

import sys
from _frozen_importlib_external import MAGIC_NUMBER, decode_source
from _imp import source_hash
from _io import FileIO
from _thread import get_ident
from marshal import dumps, loads
from os import getpid, replace

from . import IS_MUTATING, PLACEHOLDER, _native, note, run
from .imports import as_import_machinery

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType as CodeType
    from typing import Any

    Rewrite = Callable[[Any, bytes], None]
    #: Code with placeholders, and whether compiling the user's own text gives a warning.
    Compiled = tuple[CodeType, bool]
else:
    CodeType = type((lambda: None).__code__)


class Trace:
    open = staticmethod(_native.next_call)
    send = staticmethod(_native.trace)
    finish = staticmethod(_native.finish)


class TopLevel:
    """Holds the registers of one run of a file's top-level code."""

    def __init__(self) -> None:
        self.registers: dict[int, int] = {}


KEEPERS = [_native.make(run.Keeper, number) for number in range(3)]
_SHARED = {"keep_false": KEEPERS[0], "keep_true": KEEPERS[1], "keep": KEEPERS[2], "trace": Trace}
if IS_MUTATING:
    from . import mutants

    _SHARED["mutants"] = mutants.Probes


@as_import_machinery
def load(
    unit: run.Unit, path: str, usual: Callable[[], object], variant: str = "", rewrite: Rewrite | None = None
) -> CodeType | None:
    """Gives a file's code with probes, or None if it must run as it is.

    `usual` gets the code as Python would have. It is called only for its warnings, if the source causes any. `variant`
    names what `rewrite` does to the syntax tree.
    """
    try:
        if IS_MUTATING:
            own_module("forks").before_loading_source()
        compiled = _compiled(unit, path, variant, rewrite)
    except OSError:
        return None  # Either the run is over, or the usual loader will meet the same error.
    if compiled is None:
        return None
    code, warns = compiled
    if warns:
        usual()
    return _link(code, path, unit.base, {**_SHARED, "module": TopLevel()})


def compile_plainly(path: str) -> CodeType:
    return compile(run.read(path), path, "exec", dont_inherit=True)


def _compiled(unit: run.Unit, path: str, variant: str, rewrite: Rewrite | None) -> Compiled | None:
    cached = f"{unit.file}.{MAGIC_NUMBER.hex()}-{sys.flags.optimize}{sys.abiflags}{variant}"
    is_untouched = run.is_untouched(unit, path)
    if compiled := is_untouched and read_cached(cached):
        return compiled
    source = run.read(path)
    original, instrumented, positions = run.read(unit.file).decode().split("\0")
    if not _is_same_text(source, original):
        problem = "Python decodes it differently; save it as UTF-8" if is_untouched else "it changed during the run"
        note("skip", unit.path, "1", "file", problem)
        return None
    made: Compiled | None = own_module("compiler").compile_unit(unit, source, instrumented, positions, rewrite)
    if made:
        write_cached(cached, made)
    return made


def own_module(name: str) -> Any:
    """Imports a part of the runtime that few processes need."""
    return __import__(f"{__package__}.{name}", fromlist=["*"])


def _is_same_text(source: bytes, text: str) -> bool:
    if source == text.encode():
        return True
    try:
        return decode_source(source) == text.replace("\r\n", "\n").replace("\r", "\n")
    except (SyntaxError, ValueError):
        return False


def read_cached(path: str) -> Compiled | None:
    try:
        data = run.read(path)
        if data[-8:] != source_hash(0, data[:-8]):
            return None
        compiled: Compiled = loads(data)
    except (OSError, EOFError, ValueError, TypeError):
        return None
    return compiled


def write_cached(path: str, compiled: Compiled) -> None:
    unfinished = f"{path}.{getpid()}-{get_ident()}"
    try:
        with FileIO(unfinished, "w") as file:
            data = dumps(compiled)
            data += source_hash(0, data)
            is_whole = file.write(data) == len(data)
        if is_whole:
            replace(unfinished, path)
    except OSError:
        pass  # It will be compiled again.


def _named(name: str, base: int, named: dict[str, object]) -> object:
    if name == "edges":
        return own_module("edges").Probes
    return named.get(name) or _native.make(run.Probe, base + int(name))


def _link(code: CodeType, path: str, base: int, named: dict[str, object]) -> CodeType:
    constants = list(code.co_consts)
    for index, constant in enumerate(constants):
        if type(constant) is CodeType:
            constants[index] = _link(constant, path, base, named)
        elif type(constant) is str and constant.startswith(PLACEHOLDER):
            name = constant[len(PLACEHOLDER) :]
            constants[index] = _named(name, base, named)
    return code.replace(co_consts=tuple(constants), co_filename=path)
