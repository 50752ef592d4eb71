"""Lets code with probes among its constants be pickled, as cloudpickle and dill do, and marshalled."""

from __future__ import annotations

import marshal

from . import _native, linker, run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import CodeType
    from typing import Any

_plain_dumps = marshal.dumps


def install() -> None:
    for kind, reduce in [(run.Probe, _reduce_probe), (run.Keeper, _reduce_keeper)]:
        setattr(kind, "__reduce__", reduce)  # noqa: B010
    marshal.dumps = dumps
    marshal.dump = dump  # type: ignore[assignment]


def _reduce_probe(made: object) -> tuple[object, ...]:
    """Flags are placed anew in each run, so a probe is known by its unit."""
    flag = _native.number(made)
    unit = run.unit_of(flag)
    return probe, (unit.key, flag - unit.base)


def probe(key: str, flag: int) -> object:
    base = run.base_of(key)
    return _native.make(run.Probe, run.UNUSED_FLAG if base is None else base + flag)


def _reduce_keeper(made: object) -> tuple[object, ...]:
    return keeper, (_native.number(made),)


def keeper(number: int) -> object:
    return linker.KEEPERS[number]


def dumps(value: Any, /, *arguments: Any, **options: Any) -> bytes:
    """`marshal` has no way to carry a probe, so it gets the code as the user wrote it."""
    try:
        return _plain_dumps(value, *arguments, **options)
    except ValueError:
        pass
    return _plain_dumps(_without_probes(value), *arguments, **options)


def dump(value: Any, file: Any, /, *arguments: Any, **options: Any) -> int:
    written: int = file.write(dumps(value, *arguments, **options))
    return written


def _without_probes(value: Any) -> Any:
    if type(value) in (tuple, list):
        return type(value)(map(_without_probes, value))
    if type(value) is dict:
        return {key: _without_probes(item) for key, item in value.items()}
    if type(value) is not linker.CodeType or not (unit := run.unit_at(value.co_filename)):
        return value
    path = value.co_filename
    plain = linker.compile_plainly(path)
    # Both trees have the same shape, and probes for one flag have one number.
    pairs = zip(_nested(linker.load(unit, path, usual=lambda: None) or plain), _nested(plain), strict=False)
    return next((original for measured, original in pairs if _identity(measured) == _identity(value)), value)


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if type(constant) is linker.CodeType:
            yield from _nested(constant)


def _identity(code: CodeType) -> tuple[object, ...]:
    flags = [_native.number(constant) for constant in code.co_consts if type(constant) is run.Probe]
    return code.co_name, code.co_firstlineno, code.co_code, flags
