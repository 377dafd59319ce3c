"""A subject's obligations, laid out by their types."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from verify.checking.results import Result, Scope, Status
from verify.reports.summary import family, width_of
from verify.spec.types import STANDARD_WIDTHS

_STANDARD = [f"{sign}{width}" for sign in "iu" for width in STANDARD_WIDTHS]


class Cell(NamedTuple):
    number: int
    """The result's position in the run."""
    status: Status


@dataclass
class Grid:
    """Rows are the first type, and columns the last."""

    title: str
    first: str
    """The name of its first obligation."""
    cells: dict[tuple[str, str], Cell] = field(default_factory=dict)

    def place(self, number: int, result: Result) -> bool:
        key = result.types[0], result.types[-1]
        return self.cells.setdefault(key, Cell(number, result.status)).number == number

    @property
    def columns(self) -> list[str]:
        return self._axis(last for _, last in self.cells)

    def rows(self) -> Iterable[tuple[str, list[Cell | None]]]:
        """Where each obligation has one type, there is one row."""
        columns = self.columns
        if all(first == last for first, last in self.cells):
            return [
                (
                    "A = B" * self.title.endswith("_B"),
                    [self.cells.get((each, each)) for each in columns],
                )
            ]
        firsts = self._axis(first for first, _ in self.cells)
        return ((row, [self.cells.get((row, each)) for each in columns]) for row in firsts)

    @property
    def passed(self) -> bool:
        return all(cell.status in (Status.PROVED, Status.EXPECTED) for cell in self.cells.values())

    def _axis(self, types: Iterable[str]) -> list[str]:
        """All ten standard types, unless few are in play, so that gaps in the cover show."""
        used = set(types)
        if len(used) > 4 and used <= {*_STANDARD}:
            return _STANDARD
        return sorted(used, key=lambda type: (type[0], width_of(type)))


class Layout:
    """Of one subject."""

    def __init__(self) -> None:
        self.grids: dict[tuple[str, Scope], Grid] = {}
        self._loose: list[tuple[str, Cell]] = []

    def add(self, number: int, result: Result) -> None:
        if result.scope in (Scope.STANDARD, Scope.SWEEP) and 0 < len(result.types) <= 2:
            if (key := (family(result), result.scope)) not in self.grids:
                self.grids[key] = Grid(key[0], result.name)
            if self.grids[key].place(number, result):
                return
        self._loose.append((result.name, Cell(number, result.status)))

    def alone(self) -> list[tuple[str, Cell]]:
        """Those that fit no grid, and those that have one to themselves, in order."""
        singles = (grid for grid in self.grids.values() if len(grid.cells) == 1)
        named = [(grid.first, cell) for grid in singles for cell in grid.cells.values()]
        return sorted([*named, *self._loose], key=lambda each: each[1].number)
