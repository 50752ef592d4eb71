"""The run that this process is part of: its units, its lane and its tests."""

import os
from _io import FileIO
from os import getpid, stat

from . import LANE_VARIABLE, _native, inherited_lane, run_folder

PASSED, FAILED, SKIPPED = b"P", b"F", b"S"
#: Near the end of a lane, with room after it for any offset.
UNUSED_FLAG = (1 << 26) - (1 << 16)


class Unit:
    """A measured file."""

    def __init__(self, entry: str) -> None:
        self.key, base, size, time, self.path = entry.split(" ", 4)
        self.base = int(base)
        self.stamp = (int(size), int(time))
        self.file = f"{_units_folder}/{self.key}"


def read(path: str) -> bytes:
    with FileIO(path) as file:
        return file.readall()


_index = f"{run_folder}/python.index"
#: The command runs in `project`, which may be a copy of the user's `original`.
_first_lane, _units_folder, project, original, _import_names, *_fields = os.fsdecode(read(_index)).split("\0")
began = stat(_index).st_ctime_ns
_entries = dict(zip(_fields[0::3], _fields[2::3], strict=False))
_entries_by_inode = dict(zip(_fields[1::3], _fields[2::3], strict=False))
_units: list[Unit] = []
_bases: dict[str, int] = {}
import_names = frozenset(_import_names.split())
_import_paths = _import_names.replace(".", "/").split()
Probe, Keeper = _native.open_lane(os.fsencode(inherited_lane))


def unit_at(path: str) -> Unit | None:
    """Finds a measured file by any path to it."""
    entry = _entries.get(path)
    if entry is None:
        try:
            status = stat(path)
        except (OSError, ValueError):
            return None
        entry = _entries_by_inode.get(f"{status.st_dev} {status.st_ino}")
        if entry is None and status.st_ctime_ns >= began:
            return _installed_at(path, status)
    return None if entry is None else Unit(entry)


def _installed_at(path: str, status: os.stat_result) -> Unit | None:
    """The measured file that the command has just installed an exact copy of, as tox and nox do."""
    name = path.partition("/site-packages/")[2]
    if not any(name.startswith((f"{it}/", f"{it}.")) for it in _import_paths):
        return None
    try:
        text = read(path)
        files = (file for file in _entries if file.startswith(project + "/") and file.endswith("/" + name))
        (file,) = (file for file in files if read(file) == text)
        unit = Unit(_entries[file])
        if is_untouched(unit, file):
            unit.stamp = (status.st_size, status.st_mtime_ns)
    except (OSError, ValueError):
        return None
    return unit


def unit_of(flag: int) -> Unit:
    from bisect import bisect_right

    units = _in_flag_order()
    return units[bisect_right(units, flag, key=lambda unit: unit.base) - 1]


def base_of(key: str) -> int | None:
    _in_flag_order()
    return _bases.get(key)


def _in_flag_order() -> list[Unit]:
    if not _units:
        units = sorted(map(Unit, _entries.values()), key=lambda unit: unit.base)
        _bases.update((unit.key, unit.base) for unit in units)
        _units[:] = units
    return _units


def is_untouched(unit: Unit, path: str) -> bool:
    """Whether the file still has the size and time that it had when glasstest read it."""
    status = stat(path)
    return (status.st_size, status.st_mtime_ns) == unit.stamp


class Tests:
    """Marks test boundaries. Tests that a test runs, in this process or another, count as part of it."""

    def __init__(self) -> None:
        self._is_inside_a_test = inherited_lane != _first_lane
        self.lane = inherited_lane
        self._lane_owner: int | None = None
        self._running: tuple[object, bytes] | None = None

    def begin(self, runner: object, name: str) -> None:
        if self._is_inside_a_test or self._running is not None:
            return
        self._running = (runner, name.replace("\0", "\\0").encode("utf-8", "backslashreplace"))
        try:
            if self._lane_owner != getpid():
                self.lane = os.environ[LANE_VARIABLE] = os.fsdecode(_native.make_own_lane())
                self._lane_owner = getpid()
            _native.begin_test(self._running[1])
        except OSError:
            self._running = None  # The flags stay raised, and count outside any test.

    def end(self, runner: object, outcome: bytes) -> None:
        if self._running is None or self._running[0] is not runner:
            return
        name, self._running = self._running[1], None
        try:
            if self._lane_owner == getpid():
                _native.end_test(name, outcome)
        except OSError:
            pass  # The flags stay raised.


tests = Tests()
