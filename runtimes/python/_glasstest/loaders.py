"""Gives measured files their probes when they are imported, or run by `-m` or `runpy`."""

from __future__ import annotations

from _frozen_importlib_external import SourceFileLoader
from os import fspath

from . import IS_MUTATING, append, children, linker, note, run, serialising, under_unittest
from .imports import after_import, as_import_machinery

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any

_plain_get_code = SourceFileLoader.get_code
_plain_source_to_code = SourceFileLoader.source_to_code
_plain_get_data = SourceFileLoader.get_data


def install() -> None:
    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]
    serialising.install()
    after_import("runpy", _patch_runpy)
    after_import("subprocess", children.patch_subprocess)
    after_import("unittest.result", under_unittest.patch_result)
    after_import("_pytest.config", lambda module: linker.own_module("under_pytest").patch_config(module))
    after_import("_pytest.assertion.rewrite", lambda module: linker.own_module("under_pytest").patch_rewriter(module))
    if run.project != run.original:
        linker.own_module("private_copy").install()
    if IS_MUTATING:
        linker.own_module("mutants").notice_defaults_being_read()
        after_import("unittest.main", lambda module: linker.own_module("unittest_worker").patch_main(module))
        after_import("django.test.runner", lambda module: linker.own_module("django_worker").patch_runner(module))
        after_import("hypothesis.core", lambda module: linker.own_module("steadying").patch_hypothesis(module))


@as_import_machinery
def get_code(self: SourceFileLoader, fullname: str) -> CodeType | None:
    path = fspath(self.path)
    unit = run.unit_at(path) if isinstance(path, str) else None
    if unit is None:
        note_import(fullname, path)
    elif _changes_the_source(self):
        note("skip", unit.path, "1", "file", f"{type(self).__name__} rewrites it on import; turn that hook off")
    else:
        usual = as_import_machinery(lambda: _plain_get_code(self, fullname))
        if code := linker.load(unit, self.get_filename(fullname), usual):
            return code
    return _plain_get_code(self, fullname)


def note_import(name: str, path: str) -> None:
    """Lets glasstest tell when a file that is not measured stood in for one that is."""
    if name in run.import_names:
        append("python.imports", f"{name} {path}")


def _changes_the_source(loader: SourceFileLoader) -> bool:
    """Whether it is an import hook such as typeguard's, whose work would be lost."""
    steps = [(loader.source_to_code, _plain_source_to_code), (loader.get_data, _plain_get_data)]
    return any(getattr(step, "__func__", None) is not plain for step, plain in steps)


def _patch_runpy(runpy: Any) -> None:
    plain = runpy._get_code_from_file

    def get_code_from_file(*arguments: str) -> Any:
        """Older versions take the path second, and give it back with the code."""
        found = plain(*arguments)
        path = (found[0] if isinstance(found, tuple) else found).co_filename
        unit = run.unit_at(path)
        code = unit and linker.load(unit, path, usual=lambda: None)
        if not code:
            return found
        return (code, *found[1:]) if isinstance(found, tuple) else code

    runpy._get_code_from_file = get_code_from_file
