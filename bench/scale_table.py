"""The table of `scale.py`: a row for each command, and a column for each language."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from process import Finished

SMALL_SECONDS = 0.05
# Ten times the input may take this many times as long, or as much memory. The rest allows for noise.
MOST_GROWTH = 13

LEGEND = (
    "Each cell: a small file in ms (in brackets glasstest's own processor time, where it waits for tests or a compiler)"
    " · seconds at a tenth of the size → at the size named, and their ratio · peak MiB at that size."
    " Misses are in bold."
)


@dataclass
class Cell:
    results: dict[str, Finished | None] = field(default_factory=dict)
    """By size. None is a failure."""
    runs_code: bool = False
    target: float = 0
    """For the usual size, in seconds, if there is one."""

    def parts(self) -> Iterator[tuple[str, bool]]:
        """Each piece of its text, with whether that is a miss."""
        small, usual, large = (self.results.get(it) for it in ("small", "usual", "large"))
        if small:
            own = f" ({small.own_seconds * 1000:.0f})" if self.runs_code else ""
            counted = small.own_seconds if self.runs_code else small.seconds
            yield f"{small.seconds * 1000:.0f}{own}", counted > SMALL_SECONDS
        if small and (usual or large):
            yield "·", False
        if usual:
            yield _seconds(usual), 0 < self.target < usual.seconds
        if large:
            yield f"→ {_seconds(large)}", False
        if usual and large:
            growth = large.seconds / usual.seconds
            yield f"\N{MULTIPLICATION SIGN}{growth:.0f}", growth > MOST_GROWTH
        # A run too short to be sampled has no peak.
        if (largest := large or usual) and largest.peak_kib:
            has_grown = usual is not None and 0 < usual.peak_kib * MOST_GROWTH < largest.peak_kib
            yield "·", False
            yield str(largest.peak_kib // 1024), has_grown and usual is not None and usual.seconds > SMALL_SECONDS
        yield from ((f"{size} failed", True) for size, it in self.results.items() if it is None)


def _seconds(result: Finished) -> str:
    return f"{result.seconds:.{2 if result.seconds < 1 else 1}f}"


class Table:
    def __init__(self, columns: Sequence[str]) -> None:
        self._columns = columns
        self._sizes: dict[str, dict[str, str]] = {}
        self._cells: dict[str, dict[str, dict[str, Cell]]] = {}

    def describe(self, heading: str, column: str, size: str) -> None:
        self._sizes.setdefault(heading, {})[column] = size

    def cell(self, heading: str, row: str, column: str) -> Cell:
        return self._cells.setdefault(heading, {}).setdefault(row, {}).setdefault(column, Cell())

    def has_miss(self) -> bool:
        cells = (cell for rows in self._cells.values() for row in rows.values() for cell in row.values())
        return any(is_miss for cell in cells for _, is_miss in cell.parts())

    def markdown(self) -> str:
        lines = [["", *self._columns], ["---"] * (len(self._columns) + 1)]
        for heading, rows in self._cells.items():
            sizes = self._sizes[heading]
            lines.append([f"*{heading}*", *(f"*{sizes[it]}*" if it in sizes else "" for it in self._columns)])
            for row, cells in rows.items():
                lines.append([f"`{row}`", *(_text(cells.get(it, Cell())) for it in self._columns)])
        return "\n".join([*(f"| {' | '.join(it)} |" for it in lines), "", LEGEND])


def _text(cell: Cell) -> str:
    return " ".join(f"**{text}**" if is_miss else text for text, is_miss in cell.parts())
