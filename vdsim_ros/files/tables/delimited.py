"""Read CSV and its relatives: find where the numbers start, and what the rows above them are.

Above the numbers there may be a title, a logger's facts about the session, comments, the names of
the columns, a row of units and a row of sensors. Names and units may be commented out.
"""

import csv
import itertools
import math
import re
from collections.abc import Sequence

from vdsim_ros.core.errors import InputError
from vdsim_ros.files.tables.cells import is_gap, is_number, is_value
from vdsim_ros.files.tables.names import NO_UNIT, Heading, heading, is_name, is_unit
from vdsim_ros.files.tables.rows import Row, Shape, find_separator, split_line, split_rows
from vdsim_ros.files.tables.table import Table

_SAMPLE_LINES, _SAMPLE_CHARACTERS = 400, 400_000
_BRACKETS = r"[(\[][^()\[\]]*[)\]]"
_BRACKETS_ONLY = re.compile(rf"{_BRACKETS}(?: +{_BRACKETS})+")
_NUMBERED_LABEL = re.compile(r"#\d")


def parse_delimited(text: str, source: str) -> Table:
    lines = text.split("\n")
    try:
        found = find_separator(_sample(lines))
        if found is None:
            raise InputError(f"{source}: has no rows with two or more numbers")
        separator, shape = found
        rows = list(split_rows(lines, separator))
    except csv.Error as error:
        raise InputError(f"{source}: is not a table: {error}") from None
    if 0 not in shape.numeric:  # the first column holds labels, and `#1 apex` is one
        rows = [_as_label(row, shape) if row.is_comment else row for row in rows]
    first = _first_data_row(rows, shape)
    above, body = rows[:first], rows[first:]
    table = Table(source, [], {}, separator)
    table.preamble = "\n".join(row.text for row in above if row.is_comment or len(row.cells) < 2)
    table.headings = _headings(above, len(body[0].cells), table)
    if _numbers_the_columns(body, bool(table.headings)):
        table.remarks.append(f"line {body[0].line} is taken for the columns' numbers, not for data")
        table.first_column = int(not (table.headings or body[0].cells[0]))
        body = body[1:]
    _take_rows(table, body, above, shape)
    return table


def _sample(lines: list[str]) -> list[str]:
    """The first lines that are neither blank nor plain comments."""
    kept = (line for line in lines if line.strip() and not line.startswith("# "))
    sample = list(itertools.islice(kept, _SAMPLE_LINES))
    sizes = itertools.accumulate(map(len, sample))
    return sample[: max(sum(size < _SAMPLE_CHARACTERS for size in sizes), 50)]


def _as_label(row: Row, shape: Shape) -> Row:
    plain = row._replace(is_comment=False)
    return plain if _NUMBERED_LABEL.match(row.cells[0]) and shape.fits(plain) else row


def _first_data_row(rows: Sequence[Row], shape: Shape) -> int:
    """A damaged or sparse first row is still a row: it must not pass for a title."""
    first = next((index for index, row in enumerate(rows) if shape.fits(row)), len(rows) - 1)
    for index in reversed(range(first)):
        cells = rows[index].cells
        if rows[index].is_comment:
            continue
        numeric = [cell for i, cell in enumerate(cells) if i in shape.numeric]
        words = [cell for cell in numeric if not (is_value(cell) or is_gap(cell))]
        is_units = all(is_unit(cell) or is_gap(cell) for cell in numeric)
        if words and (is_units or sum(map(is_name, cells)) >= 2):
            break
        if not any(is_number(cell) or (cell.startswith("#") and len(cell) > 1) for cell in numeric):
            break
        first = index
    return first


def _headings(above: Sequence[Row], width: int, table: Table) -> list[Heading]:
    """The names, each with the unit and the sensor under it."""
    rows = [_uncommented(row, table.separator) for row in above]
    rows = [row for row in rows if len(row.cells) >= 2 or not row.is_comment]
    units = [row for row in rows if _is_units(row)]
    named = [
        row
        for row in rows
        if len(row.cells) >= 2
        and (not any(map(is_number, row.cells)) or sum(map(is_name, row.cells)) >= 2)
    ]
    if not named:
        return []

    def merit(row: Row) -> tuple[int, ...]:
        return (
            row not in units,
            len(row.cells) >= width,
            not row.is_comment,
            sum(map(is_name, row.cells)),
            any(other.line > row.line for other in units),
            row.line,
        )

    names = max(named, key=merit)
    place = rows.index(names)
    below = [row for row in rows[place + 1 :] if row.cells != names.cells]
    others = [row for row in below if not row.is_comment and row not in units]
    unit_row = next((row for row in below + rows[place - 1 : place] if row in units), None)
    if unit_row is None and others and len(others[0].cells) >= 2:
        unit_row = others.pop(0)  # none of its units is known, so a column that is used says so
    if unit_row and len(unit_row.cells) > len(names.cells):
        raise InputError(
            f"{table.source}: line {unit_row.line}: has {len(unit_row.cells)} units for the "
            f"{len(names.cells)} names of line {names.line}"
        )
    table.remarks += [f"line {row.line} is taken for part of the header" for row in others[:3]]
    extra = [row.cells if row else [] for row in (unit_row, others[0] if others else None)]
    columns = itertools.zip_longest(names.cells, *extra, fillvalue="")
    return [heading(*cells) for cells in itertools.islice(columns, len(names.cells))]


def _uncommented(row: Row, separator: str) -> Row:
    if not row.is_comment:
        return row
    if row.text.startswith('"'):
        return row._replace(cells=[row.cells[0].lstrip("# "), *row.cells[1:]])
    if row.text.startswith(f"%{separator}") and separator != " ":  # a unit, not a comment
        return row
    text = row.text.lstrip("#/% ")
    if _BRACKETS_ONLY.fullmatch(text):
        return row._replace(cells=re.findall(_BRACKETS, text))
    return row._replace(cells=split_line(text, separator))


def _is_units(row: Row) -> bool:
    cells = [cell for cell in row.cells if cell.lower() not in NO_UNIT]
    units = sum(map(is_unit, cells))
    if row.is_comment and 2 * units < len(cells) + 1:
        return False
    words = not any(is_number(cell) and cell != "1" for cell in cells)
    return words and 3 * units >= len(cells) and units > sum(map(is_name, cells))


def _numbers_the_columns(body: Sequence[Row], has_header: bool) -> bool:
    """Whether the first row counts 0, 1, 2, as pandas and AiM's older exports write it."""
    first, *rest = [row for row in body[:_SAMPLE_LINES] if not row.is_comment]
    cells = list(itertools.dropwhile(lambda cell: not cell, first.cells))
    counts = [[str(n + start) for n in range(len(cells))] for start in (0, 1)]
    if has_header:
        return cells in counts and len(cells) > 2 and bool(rest) and rest[0].line > first.line + 1
    if cells != counts[0] or len(rest) < 2:
        return False
    if not first.cells[0]:
        return True
    try:  # (0, 1) may be a real point, and then the next one lies about as near as the others do
        points = [[float(cell) for cell in row.cells] for row in (first, *rest)]
        jump, *steps = map(math.dist, points, points[1:])
    except ValueError:
        return False
    return jump > 5 * max(steps) or all("." in cell for row in rest for cell in row.cells)


def _take_rows(table: Table, body: Sequence[Row], above: Sequence[Row], shape: Shape) -> None:
    repeats = [row.cells for row in above[-4:]]
    table.rows = {r.line: r.cells for r in body if not r.is_comment and r.cells not in repeats}
    hidden = [r.line for r in body if r.is_comment and shape.fits(r._replace(is_comment=False))]
    if hidden:
        table.remarks.append(f"{len(hidden)} commented rows are left out, from line {hidden[0]}")
    width = len(table.headings) or len(body[0].cells)
    for line, cells in table.rows.items():
        if len(cells) > width:
            raise InputError(
                f"{table.source}: line {line}: has {len(cells)} cells, but the table has {width} "
                "columns; with decimal commas, separate the cells with semicolons"
            )
