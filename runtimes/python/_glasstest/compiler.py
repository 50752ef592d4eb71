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

    from .linker import Rewrite
    from .run import Unit

#: How crates/python/src/spell names the runtime's objects.
_PREFIX = "_glasstest_const_"
_FILE_NAME = "<glasstest>"
_IGNORE_ALL = ("ignore", None, Warning, _FILE_NAME, 0)
#: The fields that hold no node with a position.
_LEAVES = frozenset(["ctx", "op", "ops", "id", "attr", "arg", "kind", "type_comment", "kwd_attrs", "type_ignores"])


def compile_unit(
    unit: Unit, path: str, source: bytes, instrumented: str, positions: str, rewrite: Rewrite | None
) -> CodeType | None:
    """Gives None, and lists the file, if it doesn't compile."""
    problem = "this version of Python can't compile it"
    collects = gc.isenabled()
    gc.disable()
    try:
        # Warnings and errors are those of the user's own text.
        compile(source, path, "exec", dont_inherit=True)
        problem = "it doesn't compile with its probes"
        return compile_text(instrumented, positions, rewrite, source)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        note("skip", unit.path, str(getattr(error, "lineno", 1)), "file", f"{problem}: {getattr(error, 'msg', error)}")
        return None
    finally:
        if collects:
            gc.enable()


def compile_text(instrumented: str, positions: str, rewrite: Rewrite | None = None, source: bytes = b"") -> CodeType:
    # `catch_warnings` would disturb other threads.
    filters: Any = getattr(warnings, "_get_filters", lambda: warnings.filters)()
    filters.insert(0, _IGNORE_ALL)
    try:
        tree: Any = compile(instrumented, _FILE_NAME, "exec", _ast.PyCF_ONLY_AST, dont_inherit=True)
        _restore(tree, positions)
        if rewrite:
            rewrite(tree, source)
        code: CodeType = compile(tree, _FILE_NAME, "exec", dont_inherit=True)
        return code
    finally:
        if _IGNORE_ALL in filters:
            filters.remove(_IGNORE_ALL)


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
