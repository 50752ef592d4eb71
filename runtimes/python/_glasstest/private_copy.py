"""When the command runs in a copy of the project: imports lead into the copy, and the user's environment never does."""

from __future__ import annotations

import os
import sys
from _frozen_importlib_external import spec_from_file_location

from . import run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import ModuleType
    from typing import Any


def install() -> None:
    """An editable install leads to the project itself, by `sys.path` or by a finder of its own."""
    for entry in sys.path:
        if entry.endswith("-packages"):
            _mend_editable_installs(os.path.realpath(entry))
    sys.path[:] = [_in_copy(entry) if "site-packages" not in entry else entry for entry in sys.path]
    sys.meta_path.insert(0, _Redirector)


def _mend_editable_installs(packages: str) -> None:
    """After `pip install -e .` in the copy, the user's own runs would import from there."""
    if packages.startswith(run.project + "/"):
        return
    copy, original = os.fsencode(run.project), os.fsencode(run.original)
    try:
        is_new = os.stat(packages).st_ctime_ns >= run.began
        names = os.listdir(packages) if is_new else []
    except OSError:
        return
    files = [name for name in names if name.endswith((".pth", ".egg-link")) or "editable" in name]
    files += [f"{name}/direct_url.json" for name in names if name.endswith(".dist-info")]
    for path in (f"{packages}/{name}" for name in files):
        try:
            text = run.read(path)
            if copy in text:
                # It may be a link into an installer's cache, so it is replaced and not written over.
                with open(f"{path}.{os.getpid()}", "wb") as file:
                    file.write(text.replace(copy, original))
                os.replace(file.name, path)
        except OSError:
            pass  # Most packages have no such file.


def _in_copy(path: str) -> str:
    real = os.path.realpath(path) + "/"
    moved = run.project + real[len(run.original) : -1]
    return moved if real.startswith(run.original + "/") and os.path.exists(moved) else path


class _Redirector:
    @classmethod
    def find_spec(cls, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None) -> Any:
        if name not in run.import_names:
            return None
        finders = (it for it in sys.meta_path[sys.meta_path.index(cls) + 1 :] if hasattr(it, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)
        if spec is None or spec.origin is None or _in_copy(spec.origin) == spec.origin:
            return spec
        return spec_from_file_location(name, _in_copy(spec.origin))

    @staticmethod
    def invalidate_caches() -> None:
        pass
