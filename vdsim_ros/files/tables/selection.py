"""Pick a table's columns by their meaning, and say which became what."""

import re
from collections.abc import Callable, Mapping

import numpy as np

from vdsim_ros.core.errors import InputError, suggest
from vdsim_ros.files.tables.names import ALIASES
from vdsim_ros.files.tables.table import Table
from vdsim_ros.files.units import other_units

_WITH_UNIT = re.compile(r"(.+?)\s*\[([^\[\]]*)\]")
_MOST_NAMED = 12  # of the unused columns


class Selection:
    """`chosen` maps a meaning to a column's name, to its number from 1, or to None for no column.

    A name or a number may end in a unit, as in `3 [km/h]`, which overrides the file's. Any other
    meaning is found by its usual names. `remedy` says how a meaning's column is chosen.
    """

    def __init__(
        self,
        table: Table,
        chosen: Mapping[str, str | int | None],
        remedy: Callable[[str], str] = str,
    ) -> None:
        self.table, self._remedy = table, remedy
        self.remarks = list(table.remarks)
        self._columns: dict[str, int | None] = {}
        self._units: dict[str, str] = {}
        self._used: dict[int, str] = {}
        for meaning, name in chosen.items():
            self._columns[meaning] = None if name is None else self._named(meaning, str(name))

    def index(self, meaning: str) -> int | None:
        """The column of a meaning. One that was chosen for something else is not found by name."""
        if meaning in self._columns:
            return self._columns[meaning]
        try:
            index = self.table.find(*ALIASES.get(meaning, [meaning]))
        except InputError as error:
            raise InputError(f"{error}, with {self._remedy(meaning)}") from None
        return None if index in self._columns.values() else index

    def has(self, meaning: str) -> bool:
        return self.index(meaning) is not None

    def is_chosen(self, meaning: str) -> bool:
        return self._columns.get(meaning) is not None

    def assume(self, meaning: str, index: int) -> None:
        """Give a column to a meaning, unless one was chosen."""
        if index not in self._columns.values():
            self._columns.setdefault(meaning, index)

    def read(
        self, meaning: str, si_unit: str, unit: str | None = None, *, gaps: bool = False
    ) -> np.ndarray:
        """A column in SI. `unit` is shown in place of the file's, and the caller then converts."""
        table, index = self.table, self.index(meaning)
        if index is None:
            usual = ALIASES.get(meaning, [meaning])[0]
            hint = suggest(usual, table.header) if table.header else "it has no header row"
            raise InputError(
                f"{table.source}: needs a column '{usual}'; {hint.removesuffix('?')}"
                f"{'? Or' if hint.endswith('?') else '; or'} choose one with "
                f"{self._remedy(meaning)}"
            )
        stated = unit or self._units.get(meaning) or table.unit(index, si_unit)
        values = table.numbers(index, si_unit, "" if unit else stated, gaps=gaps)
        if not stated and si_unit != "1":
            stated = f"{si_unit} assumed"
            self._heed_preamble(meaning, si_unit)
        self._used[index] = f"{meaning} from {self._label(index)}" + (f" ({stated})" * bool(stated))
        return values

    def unused(self) -> list[int]:
        table = self.table
        return [
            index for index in range(table.first_column, table.width) if index not in self._used
        ]

    def describe(self) -> str:
        """One line: which column became what, in which unit, and which were left."""
        parts = [", ".join(self._used.values())]
        if unused := [self._label(index) for index in self.unused()]:
            more = len(unused) - _MOST_NAMED
            parts.append(
                f"unused: {', '.join(unused[:_MOST_NAMED])}" + f" and {more} more" * (more > 0)
            )
        line = f"{self.table.source}: {'; '.join(parts + self.remarks)}"
        return "".join(filter(str.isprintable, line))

    def _label(self, index: int) -> str:
        headings = self.table.headings
        if not (headings and headings[index].text):
            return f"column {index + 1}"
        text = headings[index].text
        repeated = sum(other.text == text for other in headings) > 1
        return f"'{text}' in column {index + 1}" if repeated else f"'{text}'"

    def _named(self, meaning: str, name: str) -> int:
        table = self.table
        index = table.find(name)
        if index is None and (match := _WITH_UNIT.fullmatch(name)):
            name, self._units[meaning] = match[1], match[2]
            index = table.find(name)
        if index is not None:
            return index
        if not (name.isdecimal() and len(name) < 10):
            hint = suggest(name, table.header) if table.header else "columns count from 1"
            raise InputError(f"{table.source}: has no column '{name}' for {meaning}; {hint}")
        if not 0 < int(name) <= table.width:
            raise InputError(
                f"{table.source}: has {table.width} columns, counted from 1, and no column {name}"
            )
        return int(name) - 1

    def _heed_preamble(self, meaning: str, si_unit: str) -> None:
        """A comment such as `speeds in km/h` is not obeyed, so it must not go unnoticed."""
        words = set(re.findall(r"[\w/]+", self.table.preamble.lower()))
        if named := [unit for unit in other_units(si_unit) if unit in words and len(unit) > 2]:
            self.remarks.append(
                f"a comment mentions {named[0]}: if that is the unit of {meaning}, put it in the "
                f"header, as in `{meaning} [{named[0]}]`"
            )
