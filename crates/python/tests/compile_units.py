"""Compiles each unit in a folder as the runtime would. Prints those whose probes broke or moved something."""

import importlib
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, ModuleType


def runtime_compiler() -> ModuleType:
    sys.path.insert(0, str(Path(__file__).parents[3] / "runtimes/python"))
    return importlib.import_module("_glasstest.compiler")


def outline(code: CodeType) -> Iterator[tuple[str, int]]:
    yield code.co_name, code.co_firstlineno
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from outline(constant)


def main() -> None:
    warnings.simplefilter("ignore")
    compiler, compiled = runtime_compiler(), 0
    for unit in sorted(Path(sys.argv[1]).iterdir()):
        path, original, instrumented, positions = unit.read_bytes().decode().split("\0")
        try:
            plain = compile(original, path, "exec")
        except SyntaxError:
            continue
        try:
            measured = compiler.compile_text(instrumented, positions)
        except (SyntaxError, ValueError, RecursionError) as error:
            print(f"{path}: {error!r}")
            continue
        if missing := set(outline(plain)) - set(outline(measured)):
            print(f"{path}: lost {missing}")
        compiled += 1
    print(compiled)


if __name__ == "__main__":
    main()
