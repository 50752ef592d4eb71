"""Calls a module's functions on request. docs/architecture.md gives the protocol.

Usage: caller.py IMPORT-ROOT MODULE, then for each function: NAME HAS-RECEIVER PARAMETERS PRECONDITION.
The parameters are joined by spaces, and `=` follows one that is passed by name.
"""

from __future__ import annotations

import dataclasses
import enum
import importlib
import itertools
import os
import struct
import sys
from collections.abc import Iterator
from typing import Any

MOST_ITEMS = 200
DEEPEST = 8
MAKERS: dict[str, Any] = {"tuple": tuple, "set": set, "frozenset": frozenset, "bytes": bytes, "map": dict}
TAGS = {maker: tag for tag, maker in MAKERS.items()}


def find(module: Any, name: str) -> Any:
    for part in name.split("."):
        module = getattr(module, part)
    return module


def read(words: Iterator[str], module: Any) -> Any:
    word = next(words)
    letter, rest = word[0], word[1:]
    if letter == "i":
        return int(rest)
    if letter == "s":
        return bytes.fromhex(rest).decode()
    if letter == "l":
        return [read(words, module) for _ in range(int(rest))]
    if letter == "d":
        return struct.unpack("d", struct.pack("Q", int(rest)))[0]
    if letter == "t":
        tag, items = read(words, module), read(words, module)
        if tag == "sample":
            return eval(items[0], {})
        return find(module, items[0]) if tag == "member" else MAKERS[tag](items)
    if letter == "r":
        maker = find(module, read(words, module))
        return maker(**{read(words, module): read(words, module) for _ in range(int(rest))})
    return None if letter == "n" else rest == "1"


def text(value: str) -> str:
    return "s" + value.encode(errors="surrogatepass").hex()


def write(value: Any, home: str, depth: int = 0) -> str:
    kind = type(value)
    if value is None:
        return "n"
    if kind is bool:
        return f"b{value:d}"
    if kind is int and value.bit_length() < 1000:
        return f"i{value}"
    if kind is float:
        return f"d{struct.unpack('Q', struct.pack('d', value))[0]}"
    if kind is str and len(value) <= 10 * MOST_ITEMS:
        return text(value)
    if (kind is list or kind in TAGS) and len(value) <= MOST_ITEMS and depth < DEEPEST:
        items = [write(item, home, depth + 1) for item in (value.items() if kind is dict else value)]
        listed = " ".join([f"l{len(items)}", *(sorted(items) if kind in (set, frozenset) else items)])
        return listed if kind is list else f"t {text(TAGS[kind])} {listed}"
    if kind.__module__ == home and "<" not in kind.__qualname__ and depth < DEEPEST:
        if isinstance(value, enum.Enum) and str(value.name).isidentifier():
            return f"t {text('member')} l1 {text(f'{kind.__qualname__}.{value.name}')}"
        names = [it.name for it in dataclasses.fields(value)] if dataclasses.is_dataclass(value) else []
        names = [name for name in names or getattr(value, "__dict__", []) if not name.startswith("_")]
        if names:
            fields = [f"{text(name)} {write(getattr(value, name, None), home, depth + 1)}" for name in names]
            return " ".join([f"r{len(fields)}", text(kind.__qualname__), *fields])
    try:
        shown = repr(value)
    except Exception:
        shown = ""
    return f"o {text(kind.__name__)} {text('' if ' at 0x' in shown or len(shown) > MOST_ITEMS else shown)}"


def raised(error: BaseException, mark: str) -> str:
    kind = next(it for it in type(error).__mro__ if "<" not in it.__qualname__)
    name = kind.__qualname__ if kind.__module__ == "builtins" else f"{kind.__module__}:{kind.__qualname__}"
    return f"raised {text(mark + name)} {text(str(error))}"


def answer(module: Any, description: list[str], words: Iterator[str]) -> str:
    name, has_receiver, parameters, precondition = description
    names, home = parameters.split(), module.__name__
    try:
        arguments = read(words, module)
        named = {name.rstrip("="): value for name, value in zip(names, arguments, strict=True)}
        if precondition and not eval(precondition, {**vars(module), **named}):
            return "rejected"
    except Exception:
        return "rejected"
    before = [write(it, home) for it in arguments]
    positional = [named[name] for name in names if not name.endswith("=")]
    keywords = {name[:-1]: named[name[:-1]] for name in names if name.endswith("=")}
    # `*` marks an exception that comes only when the result is iterated.
    mark = ""
    try:
        function = getattr(positional.pop(0), name.rpartition(".")[2]) if has_receiver else find(module, name)
        result = function(*positional, **keywords)
        if hasattr(type(result), "__next__"):
            mark = "*"
            items = list(itertools.islice(result, MOST_ITEMS + 1))
            if len(items) > MOST_ITEMS:
                return "rejected"
            ending = f"returned t {text('iterator')} {write(items, home)}"
        else:
            ending = f"returned {write(result, home)}"
    except BaseException as error:
        ending = raised(error, mark)
    after = [write(it, home) for it in arguments]
    return " ".join([ending, *(f"i{at} {now}" for at, now in enumerate(after) if now != before[at])])


def serve() -> None:
    root, name, *rest = sys.argv[1:]
    sys.path[0], sys.argv = os.path.abspath(root), [name]
    module, folder, output = importlib.import_module(name), os.environ["GLASSTEST_CALLS"], sys.stdout
    with open(f"{folder}/requests") as requests, open(f"{folder}/replies", "w", buffering=1) as replies:
        output.flush()
        replies.write("ready\n")
        for request in requests:
            words = iter(request.split())
            at = 4 * int(next(words))
            reply = answer(module, rest[at : at + 4], words)
            output.flush()
            replies.write(reply + "\n")


if __name__ == "__main__":
    serve()
