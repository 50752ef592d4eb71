"""Keeps the runtime in subprocesses that are given an environment of their own."""

from __future__ import annotations

import os
from os import stat

from . import IS_MUTATING, LANE_VARIABLE, WORKER_VARIABLE, run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

_RUNTIME = os.path.dirname(os.path.dirname(__file__))
#: The position of `env` among the arguments of `Popen._execute_child`.
_ENVIRONMENT = 6
#: A wrapper such as tox would not pass these on to the runner.
_FOR_MUTATION = (WORKER_VARIABLE, "PYTHONHASHSEED")


def patch_subprocess(subprocess: Any) -> None:
    plain = subprocess.Popen._execute_child

    def execute_child(self: Any, *arguments: Any, **options: Any) -> Any:
        try:
            if len(arguments) > _ENVIRONMENT:
                environment = _with_runtime(arguments[_ENVIRONMENT], arguments[1] or arguments[0])
                arguments = (*arguments[:_ENVIRONMENT], environment, *arguments[_ENVIRONMENT + 1 :])
            return plain(self, *arguments, **options)
        except BaseException as error:
            error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
            raise

    subprocess.Popen._execute_child = execute_child


def _with_runtime(given: Mapping[Any, Any] | None, command: Any) -> Mapping[Any, Any] | None:
    """An environment that was made from nothing is left as it is, unless it is for Python."""
    variables = os.environ if given is None else given
    try:
        paths = os.fsdecode(variables.get("PYTHONPATH", ""))
        has_lane = LANE_VARIABLE in variables
        if (has_lane and paths.partition(":")[0] == _RUNTIME) or not (has_lane or _is_python(command)):
            return given
        changed = {os.fsdecode(name): value for name, value in variables.items()}
        paths = os.fsdecode(changed.get("PYTHONPATH", ""))
    except (AttributeError, LookupError, TypeError):
        return given  # `subprocess` has its own words for what is wrong.
    changed.setdefault(LANE_VARIABLE, run.tests.lane)
    if IS_MUTATING:
        changed = {name: os.environ[name] for name in _FOR_MUTATION if name in os.environ} | changed
    changed["PYTHONPATH"] = f"{_RUNTIME}:{paths}" if paths else _RUNTIME
    return changed


def _is_python(command: Any) -> bool:
    """Whether it is an interpreter, pytest, or any program of a virtual environment."""
    folder, _, name = os.fsdecode(command[0] if isinstance(command, (list, tuple)) else command).rpartition("/")
    try:
        return name.startswith(("python", "pytest")) or bool(stat(f"{folder}/../pyvenv.cfg"))
    except (OSError, ValueError):
        return False
