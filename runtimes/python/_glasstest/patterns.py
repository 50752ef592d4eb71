"""Gives a worker the regular expressions that its first fork compiled, so that later forks need not."""

import gc
import os
import sys
from marshal import dumps, loads

from . import run, run_folder

_FILE = f"{run_folder}/python.patterns"
_is_loaded = False


def save() -> None:
    keys = getattr(sys.modules.get("re"), "_cache", {})
    if not os.path.exists(_FILE):
        with open(_FILE, "wb") as file:
            file.write(dumps([(pattern, int(flags)) for kind, pattern, flags in keys if kind in (str, bytes)]))


def load() -> None:
    global _is_loaded
    if _is_loaded or not os.path.exists(_FILE):
        return
    import re
    import warnings

    _is_loaded = True
    with warnings.catch_warnings():
        # One that warns is left for each fork to be warned of.
        warnings.simplefilter("error")
        for pattern, flags in loads(run.read(_FILE) or dumps([])):
            try:
                re.compile(pattern, flags)
            except Warning:
                continue
    gc.freeze()
