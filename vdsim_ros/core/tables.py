"""The one reader of tables: paths, command tables and logs, as people save them.

It finds the separator, skips title and comment rows, takes the header from the last row of names
above the numbers (commented or not), and reads units from the header or from a row beneath it.
"""

import csv
import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from vdsim_ros.core.errors import InputError, suggest
from vdsim_ros.core.text import read_text
from vdsim_ros.core.units import KNOWN_UNITS, to_si

ALIASES = {
    "time": ("t", "time", "timestamp", "stamp"),
    "steer": ("steer", "steering", "steering_angle", "delta"),
    "speed": ("speed", "vx", "v", "velocity"),
    "yaw_rate": ("yaw_rate", "yawrate", "omega"),
}
MAX_BYTES = 128 * 2**20
_SAMPLE_LINES = 300
_COMMENT = re.compile(r'"?#(?!N/A|[A-Z/0]+[!?]|#+[,;\t])|//|%')  # but not a spreadsheet's #DIV/0!
_BRACKETED = re.compile(r"(.*?)\s*[(\[](.*)[)\]]")
_SUFFIXED = re.compile(r"(.+?)(?:_|\s*/\s*|\s+in\s+|\s+)([^_\s]+)")


class Table:
    """Named columns of text, turned into numbers when they are asked for."""

    def __init__(self, source: str, header: list[str], rows: dict[int, list[str]]) -> None:
        self.source = source
        self.header = header
        self.lines = list(rows)
        self._rows = rows
        self._named = [_name_and_unit(title) for title in header]

    def __len__(self) -> int:
        return len(self._rows)

    def find(self, *names: str) -> int | None:
        """The index of the first of `names` that is a column, ignoring case and units."""
        for name in names:
            found = [i for i, title in enumerate(self.header) if title.lower() == name.lower()]
            found = found or [i for i, (key, _) in enumerate(self._named) if key == _key(name)]
            if len(found) > 1:
                raise InputError(f"{self.source}: has {len(found)} columns named '{name}'")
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

    def numbers(self, index: int, si_unit: str, unit: str | None = None) -> np.ndarray:
        """Column `index` in SI. Every cell must be a finite number."""
        title = self.header[index] if self.header else str(index + 1)
        if unit is None:
            unit = self._named[index][1] if self.header else ""
        try:
            factor = to_si(unit, si_unit)
        except InputError as error:
            raise InputError(f"{self.source}: column '{title}': {error}") from None
        values, marks = np.empty(len(self)), {}
        for row, (line, cells) in enumerate(self._rows.items()):
            cell = cells[index] if index < len(cells) else ""
            value = _number(cell)
            if value is None or not math.isfinite(value):
                raise InputError(
                    f"{self.source}: line {line}, column '{title}': must be a finite number, "
                    f"got '{cell[:40]}'"
                )
            marks["," if "," in cell else "." if "." in cell else ""] = line
            values[row] = value
        if "," in marks and "." in marks:
            raise InputError(
                f"{self.source}: column '{title}': line {marks[',']} has a comma and line "
                f"{marks['.']} a point; use one decimal mark, and no thousands separators"
            )
        return values * factor


def read_table(path: Path) -> Table:
    """Read a table file. Raises InputError with the file and the line."""
    return parse_table(read_text(path, MAX_BYTES), str(path))


def parse_table(text: str, source: str) -> Table:
    """Read a table from text. `source` names it in errors."""
    lines = [(n, line) for n, raw in enumerate(text.split("\n"), 1) if (line := raw.strip(" "))]
    try:
        separator, first = _layout([line for _, line in lines[:_SAMPLE_LINES]], source)
        header = _header([line for _, line in lines[:first]], lines[first][1], separator)
        rows = {}
        for number, line in lines[first:]:
            cells = [] if _COMMENT.match(line) else _split(line, separator)
            if cells and cells != header:
                rows[number] = cells
    except csv.Error as error:
        raise InputError(f"{source}: is not a table: {error}") from None
    width = len(header) or len(next(iter(rows.values())))
    for number, cells in rows.items():
        if len(cells) > width:
            raise InputError(
                f"{source}: line {number}: has {len(cells)} cells, but the table has {width} "
                "columns; with decimal commas, separate the cells with semicolons"
            )
    return Table(source, header, rows)


def _layout(lines: list[str], source: str) -> tuple[str, int]:
    """The separator, and the index of the first row of numbers."""
    best = (0, "", 0)
    for separator in (";", "\t", "|", ",", " "):  # on a tie, a comma is a decimal comma
        numeric = [i for i, line in enumerate(lines) if _is_data(line, separator)]
        if len(numeric) > best[0]:
            best = (len(numeric), separator, numeric[0])
    count, separator, first = best
    if not count:
        raise InputError(f"{source}: has no rows with two or more numbers")
    # A damaged first row is still a row, and is reported: it must not pass for a title.
    while first and _is_damaged(lines[first - 1], separator):
        first -= 1
    return separator, first


def _is_data(line: str, separator: str) -> bool:
    if _COMMENT.match(line):
        return False
    cells = _split(line, separator)
    count = sum(_number(cell) is not None for cell in cells)
    return count >= 2 and 2 * count >= len(cells) - 1


def _is_damaged(line: str, separator: str) -> bool:
    cells = [] if _COMMENT.match(line) else _split(line, separator)
    return any(_number(cell) is not None for cell in cells)


def _header(above: list[str], first_row: str, separator: str) -> list[str]:
    width = len(_split(first_row, separator))
    rows = [_split(line.lstrip("#/% "), separator) for line in above]
    fits = [
        (not _COMMENT.match(line), cells)
        for line, cells in zip(above, rows, strict=True)
        if len(cells) >= 2 and not any(_number(cell) is not None for cell in cells)
    ]
    # Rows as wide as the numbers come before narrower ones, and plain rows before comments.
    fits.sort(key=lambda fit: (len(fit[1]) >= width, fit[0]))
    if not fits:
        return []
    units = [cell.strip("()[]") for cell in fits[-1][1]]
    if len(fits) > 1 and all(unit.lower() in KNOWN_UNITS or not unit for unit in units):
        names = fits[-2][1]
        units += [""] * len(names)
        return [
            name if unit in ("", "-") or _name_and_unit(name)[1] == unit else f"{name} [{unit}]"
            for name, unit in zip(names, units, strict=False)
        ]
    return fits[-1][1]


def _split(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = re.sub(r"\s+(?=[(\[])", "", line.strip())
    if '"' in line or separator == " ":
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    else:
        cells = line.split(separator)
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", ".").replace("\u2212", "-"))
    except ValueError:
        return None


def _name_and_unit(title: str) -> tuple[str, str]:
    if match := _BRACKETED.fullmatch(title):
        return _key(match[1]), match[2]
    if (match := _SUFFIXED.fullmatch(title)) and match[2].lower() in KNOWN_UNITS:
        return _key(match[1]), match[2]
    return _key(title), ""


def _key(name: str) -> str:
    return re.sub(r"[\s_]+", "_", name.strip().lower())


def as_text(cell: str) -> str:
    """A user's words for a CSV cell, so that a spreadsheet never takes them for a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
