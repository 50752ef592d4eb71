"""Starts glasstest's runtime, then gives way to the `sitecustomize` that Python would have imported.

Any interpreter that the command starts reads this file, however old it is.
"""

import os
import sys


def _start():  # type: () -> None
    folder = os.path.dirname(__file__)
    writes_no_bytecode = sys.dont_write_bytecode
    # The runtime's own bytecode goes beside it, in glasstest's cache.
    sys.dont_write_bytecode = False
    try:
        import _glasstest

        _glasstest.start()
    finally:
        sys.dont_write_bytecode = writes_no_bytecode
        sys.path[:] = [entry for entry in sys.path if entry != folder]
        sys.path_importer_cache.pop(folder, None)


_start()

# Python 2 clears a module that nothing refers to.
_this = sys.modules.pop(__name__)
# If there is no other, `site` takes the ImportError to mean just that.
__import__(__name__)
