"""Pick a table's columns by their meaning, and say which became what."""

import re
from collections.abc import Callable, Iterable, Mapping

import numpy as np

from vdsim_ros.core.errors import InputError, suggest
from vdsim_ros.files.tables.names import ALIASES
from vdsim_ros.files.tables.table import Table
from vdsim_ros.files.units import other_units, spelling

_WITH_UNIT = re.compile(r"(.+?)\s*\[([^\[\]]*)\]")
Columns = Mapping[str, str | int | None]
ANY_COLUMN = "NAME or NUMBER"
_ALSO_WORDS = ("min", "rpm", "rad")
_MOST_NAMED = 12  # of the unused columns


class Selection:
    """`chosen` maps a meaning to a column's name, to its number from 1, or to None for no column.

    A name or a number may end in a unit, as in `3 [km/h]`, which overrides the file's. Any other
    meaning is found by its usual names. `remedy` says how a meaning's column is chosen.
    """

    def __init__(
        self,
        table: Table,
        chosen: Columns,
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
        stated = unit or self.unit(meaning, si_unit)
        values = table.numbers(index, si_unit, "" if unit else stated, gaps=gaps)
        if not stated and si_unit != "1":
            stated = f"{si_unit} assumed"
            self._heed_preamble(meaning, si_unit)
        self._used[index] = f"{meaning} from {self._label(index)}" + (f" ({stated})" * bool(stated))
        return values

    def unit(self, meaning: str, si_unit: str) -> str:
        """The unit that was chosen for a meaning's column, or that the file states, or nothing."""
        index = self.index(meaning)
        try:
            return self._units.get(meaning) or (
                "" if index is None else self.table.unit(index, si_unit)
            )
        except InputError as error:
            remedy = self.with_unit(meaning, "UNIT")
            raise InputError(f"{error}; give the right unit with {remedy}") from None

    def words(self, meaning: str) -> list[str]:
        """The cells of a column that is there, as text."""
        index = self.index(meaning)
        assert index is not None
        self._used[index] = f"{meaning} from {self._label(index)}"
        return self.table.cells(index)

    def with_unit(self, meaning: str, unit: str) -> str:
        """How a user would give this unit to the column of a meaning that is there."""
        index = self.index(meaning)
        assert index is not None
        remedy, column = self._remedy(meaning), f'"{index + 1} [{unit}]"'
        return remedy.replace(ANY_COLUMN, column) if ANY_COLUMN in remedy else f"{remedy} {column}"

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
        """A comment such as `speeds in km/h` may be about any column, so the user must say."""
        table = self.table
        placed = {spelling(unit) for h in table.headings for unit in (h.unit, h.unit_below)}
        for unit in other_units(si_unit):
            if unit not in placed and _names_unit(table.preamble.lower(), unit):
                raise InputError(
                    f"{table.source}: the text above the numbers names the unit {unit}, and "
                    f"{meaning} has none; give it one in the header, as in `{meaning} [{unit}]` or "
                    f"`{meaning} [{si_unit}]`, or with {self.with_unit(meaning, unit)}"
                )


def select(
    table: Table, chosen: Columns, meanings: Iterable[str], setting: str = "columns"
) -> Selection:
    """The selection that a scenario's `setting` asks for, of a table that can have these meanings."""
    for meaning in chosen:
        if meaning not in meanings:
            raise InputError(
                f"{table.source}: `{setting}` names '{meaning}', which this table cannot have; "
                f"{suggest(meaning, meanings)}"
            )
    return Selection(table, chosen, lambda meaning: f"`{setting}: {{{meaning}: {ANY_COLUMN}}}`")


def _names_unit(text: str, unit: str) -> bool:
    """A quantity such as `80 km/h` names no column's unit. A short unit may be a word or a label."""
    doubtful = len(unit) <= 2 or unit in _ALSO_WORDS
    before = r"(?:\bin |\bunits?[:=]? ?|[(\[])" if doubtful else r"(?<![\w/])(?<!\d )"
    return bool(re.search(rf"{before}{re.escape(unit)}(?![\w/^])", text))
