"""Acts on modules as they are imported, so that the runtime imports nothing that the program doesn't."""

from __future__ import annotations

import sys

from . import note

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any, TypeVar

    Patch = Callable[[Any], None]
    Function = TypeVar("Function", bound=Callable[..., Any])

_patches: dict[str, Patch] = {}


def as_import_machinery(function: Function) -> Function:
    """Has tracebacks and warnings pass over a function's frames, as they do over importlib's."""
    function.__code__ = function.__code__.replace(co_filename="<frozen importlib._bootstrap_external>")
    return function


def after_import(name: str, patch: Patch) -> None:
    if not _patches:
        sys.meta_path.insert(0, _Finder)
    _patches[name] = patch
    if name in sys.modules:
        _apply(name, sys.modules[name])


def _apply(name: str, module: ModuleType) -> None:
    try:
        _patches[name](module)
    except AttributeError as error:
        note("warn", f"glasstest doesn't know this version of {name}, so some results may be missing: {error}")


class _Finder:
    @classmethod
    def find_spec(cls, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None) -> Any:
        if name not in _patches:
            return None
        # A finder that comes earlier has declined, or is the one asking.
        for finder in sys.meta_path[sys.meta_path.index(cls) + 1 :]:
            spec: Any = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None:
                spec.loader = _PatchingLoader(spec)
                return spec
        return None

    @staticmethod
    def invalidate_caches() -> None:
        pass


class _PatchingLoader:
    """Stands in for a module's loader until the module runs."""

    def __init__(self, spec: ModuleSpec) -> None:
        self._spec = spec
        self._loader: Any = spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    @as_import_machinery
    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = self._spec.loader = self._loader
        self._loader.exec_module(module)
        _apply(self._spec.name, module)
