"""A table as named columns of text, turned into numbers when they are asked for."""

import functools
import itertools
from collections.abc import Sequence

import attr
import numpy as np

from vdsim_ros.core.errors import InputError, suggest
from vdsim_ros.files.tables.cells import (
    DoubtfulCell,
    clock_seconds,
    decimal_marks,
    is_gap,
    is_number,
    to_numbers,
)
from vdsim_ros.files.tables.names import Heading, key
from vdsim_ros.files.units import to_si

_SAMPLE_CELLS = 20_000


@attr.define(slots=False, eq=False)
class Table:
    """`rows` holds the cells by line number, and `headings` is empty if there is no header.

    `remarks` say what the reader had to decide. `preamble` is the text above the header.
    `first_column` is the first that holds data, and not a row's number. In a table that is
    `sampled`, each column has its own times, and is empty at the others.
    """

    source: str
    headings: list[Heading]
    rows: dict[int, list[str]]
    separator: str = ","
    remarks: list[str] = attr.Factory(list)
    preamble: str = ""
    first_column: int = 0
    sampled: bool = False

    def __len__(self) -> int:
        return len(self.rows)

    @functools.cached_property
    def header(self) -> list[str]:
        return [heading.title for heading in self.headings]

    @functools.cached_property
    def lines(self) -> list[int]:
        return list(self.rows)

    @functools.cached_property
    def width(self) -> int:
        return len(self.headings) or max(map(len, self.rows.values()))

    def title(self, index: int) -> str:
        """A column's title, or its number if it has none."""
        return (self.headings and self.header[index]) or str(index + 1)

    def cells(self, index: int) -> list[str]:
        return [cells[index] if index < len(cells) else "" for cells in self.rows.values()]

    def find(self, *names: str) -> int | None:
        """The index of the first of `names` that is a column, ignoring case and units.

        Of a logger's columns that differ only in their sensor, the first is taken.
        """
        numbered = list(enumerate(self.headings))
        for name in names:
            exact = name.lower()
            found = (
                [i for i, h in numbered if exact in (h.text.lower(), h.title.lower())]
                or [i for i, h in numbered if h.name.lower() == exact]
                or [i for i, h in numbered if key(name) in (key(h.name), key(h.text))]
            )
            if len({self.headings[i].sensor for i in found}) < len(found):
                places = " and ".join(str(i + 1) for i in found[:10])
                raise InputError(
                    f"{self.source}: has {len(found)} columns named '{name}'; choose one of "
                    f"{places} by its number"
                )
            if found:
                return found[0]
        return None

    def column(self, names: Sequence[str], si_unit: str, unit: str | None = None) -> np.ndarray:
        """The first of `names` in SI. `unit` overrides the header's. It must be there."""
        index = self.find(*names)
        if index is None:
            hint = suggest(names[0], self.header) if self.header else "it has no header row"
            raise InputError(f"{self.source}: needs a column '{names[0]}'; {hint}")
        return self.numbers(index, si_unit, unit)

    def unit(self, index: int, si_unit: str) -> str:
        """The unit that the file states for a column, or nothing."""
        stated = (
            [self.headings[index].unit, self.headings[index].unit_below] if self.headings else []
        )
        if any(cell.endswith("%") for cell in self.cells(index)):
            if not all(cell.endswith("%") or is_gap(cell) for cell in self.cells(index)):
                raise InputError(f"{self._place(index)}: only some of its cells end in %")
            stated.append("%")
        units = [unit for unit in stated if unit]
        if len({self._factor(index, unit, si_unit) for unit in units}) > 1:
            raise InputError(f"{self._place(index)}: has two units, {units[0]} and {units[-1]}")
        return units[0] if units else ""

    def numbers(
        self, index: int, si_unit: str, unit: str | None = None, *, gaps: bool = False
    ) -> np.ndarray:
        """Column `index` in SI. Each cell must be a finite number, or with `gaps` may give NaN."""
        factor = self._factor(index, self.unit(index, si_unit) if unit is None else unit, si_unit)
        cells = self.cells(index)
        try:
            values = to_numbers(cells, self._decimal_marks)
        except DoubtfulCell as doubt:
            raise InputError(
                f"{self._place(index, doubt.row)}: in '{cells[doubt.row][:40]}', the decimal mark "
                "is in doubt; use one decimal mark throughout, and no thousands separators"
            ) from None
        if si_unit == "s" and np.isnan(values).all():
            values, factor = np.array([clock_seconds(cell) for cell in cells]), 1.0
        for row in np.flatnonzero(~np.isfinite(values)).tolist():
            if not (gaps and is_gap(cells[row])):
                raise InputError(
                    f"{self._place(index, row)}: must be a finite number, got '{cells[row][:40]}'"
                )
        return values * factor

    @functools.cached_property
    def _decimal_marks(self) -> set[str]:
        """With nothing else to go by, commas are decimal between semicolons, or if most have one."""
        cells = list(itertools.islice(itertools.chain(*self.rows.values()), _SAMPLE_CELLS))
        commas = ["," in cell for cell in cells if is_number(cell)]
        implied = (
            any(commas)
            if self.separator == ";"
            else self.separator != "," and sum(commas) > 0.6 * len(commas)
        )
        return decimal_marks(cells) or ({","} if implied else set())

    def _factor(self, index: int, unit: str, si_unit: str) -> float:
        try:
            return to_si(unit, si_unit)
        except InputError as error:
            raise InputError(f"{self._place(index)}: {error}") from None

    def _place(self, index: int, row: int | None = None) -> str:
        line = "" if row is None else f"line {self.lines[row]}, "
        return f"{self.source}: {line}column '{self.title(index)}'"
