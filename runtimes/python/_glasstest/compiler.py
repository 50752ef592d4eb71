"""Compiles the text with probes as if it were the original: every node has the original's line and column."""

from __future__ import annotations

import _ast
import gc
import warnings
from _bisect import bisect_right

from . import PLACEHOLDER, note

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any

    from .linker import Compiled, Rewrite
    from .run import Unit

#: How crates/python/src/spell names the runtime's objects.
_PREFIX = "_glasstest_const_"
#: The fields that hold no node with a position.
_LEAVES = frozenset(["ctx", "op", "ops", "id", "attr", "arg", "kind", "type_comment", "kwd_attrs", "type_ignores"])


def compile_unit(
    unit: Unit, source: bytes, instrumented: str, positions: str, rewrite: Rewrite | None
) -> Compiled | None:
    """Gives None, and lists the file, if it doesn't compile."""
    problem = "this version of Python can't compile it"
    collects = gc.isenabled()
    gc.disable()
    try:
        warns = _warns(source)
        problem = "it doesn't compile with its probes"
        return compile_text(instrumented, positions, rewrite, source), warns
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        line = getattr(error, "lineno", None) or 1
        note("skip", unit.path, str(line), "file", f"{problem}: {getattr(error, 'msg', error)}")
        return None
    finally:
        if collects:
            gc.enable()


def _warns(source: bytes) -> bool:
    try:
        _compile(source, on_warning="error")
    except SyntaxError:
        _compile(source)
        return True
    return False


def compile_text(instrumented: str, positions: str, rewrite: Rewrite | None = None, source: bytes = b"") -> CodeType:
    tree = _compile(instrumented, _ast.PyCF_ONLY_AST)
    _restore(tree, positions)
    if rewrite:
        rewrite(tree, source)
    code: CodeType = _compile(tree)
    return code


def _compile(source: Any, flags: int = 0, on_warning: str = "ignore") -> Any:
    # `catch_warnings` would disturb other threads. This filter matches nothing of theirs.
    name = f"<glasstest {on_warning}>"
    own_filter = (on_warning, None, Warning, _Exactly(name), 0)
    filters: Any = getattr(warnings, "_get_filters", lambda: warnings.filters)()
    filters.insert(0, own_filter)
    try:
        return compile(source, name, "exec", flags, dont_inherit=True)
    finally:
        if own_filter in filters:
            filters.remove(own_filter)


class _Exactly:
    """Stands for a regular expression in a warning filter, since importing `re` is slow."""

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern

    def match(self, text: str) -> bool:
        return text == self.pattern


class _Columns:
    """The stretches of one changed line that are the user's text."""

    def __init__(self, row: list[str]) -> None:
        numbers = list(map(int, row))
        self.starts, self.originals, self.lengths = numbers[0::3], numbers[1::3], numbers[2::3]

    def original(self, column: int) -> int:
        stretch = bisect_right(self.starts, column, 1) - 1
        return self.originals[stretch] + max(0, min(column - self.starts[stretch], self.lengths[stretch]))


def _restore(tree: Any, positions: str) -> None:
    """Gives each node its original place, and turns the names of the runtime's objects into placeholders."""
    rows = [["0"], *(row.split(" ") for row in positions.splitlines())]
    # Before Python 3.12 a node in an f-string can claim a line past the end.
    rows += [rows[-1]] * len(rows)
    lines = [int(row[0]) for row in rows]
    columns = [_Columns(row[1:]) if len(row) > 1 else None for row in rows[: len(rows) // 2]] + [None] * len(rows)
    fields: dict[type, list[str]] = {_ast.Constant: [], _ast.MatchSingleton: [], str: [], int: [], type(None): []}

    pending = [tree]
    while pending:
        node = pending.pop()
        kind = type(node)
        if kind is list:
            pending += node
            continue
        if kind not in fields:
            fields[kind] = [name for name in getattr(kind, "_fields", ()) if name not in _LEAVES]
        attributes = getattr(node, "__dict__", ())
        if "lineno" in attributes:
            start, end = node.lineno, node.end_lineno
            node.lineno, node.end_lineno = lines[start], lines[end]
            if changed := columns[start]:
                node.col_offset = changed.original(node.col_offset)
            if changed := columns[end]:
                node.end_col_offset = changed.original(node.end_col_offset)
            if kind is _ast.Name and node.id.startswith(_PREFIX):
                node.__class__, node.value, node.kind = _ast.Constant, PLACEHOLDER + node.id[len(_PREFIX) :], None
        for name in fields[kind]:
            pending.append(getattr(node, name))
