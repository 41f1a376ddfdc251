"""Numbers as they are written in cells: decimal marks, thousands separators, gaps and clock times."""

import math
import re
from collections.abc import Iterable, Sequence

import numpy as np

_GAPS = frozenset({"", "-", "na", "n/a", "#n/a", "null", "none", "nan", "-nan", "-nan(ind)"})
_SPACED = re.compile(r"[-+]?\d{1,3}([ '\u2019\xa0\u202f]\d{3})+([.,]\d+)?")
_DOUBTFUL = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # 1,000 is one, or a thousand
_GROUPED = {  # by decimal mark
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
DISORDER_S = 2.0  # by which a logger may write a sample late; any more, and its clock was set back
_DAY_S = 86400
_OTHER_MARK = {".": ",", ",": "."}
_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d\d(?:[.,]\d+)?)")
_DATE = re.compile(
    r"(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d(?:[.,]\d+)?) ?(?:Z|UTC|([-+]\d\d):?(\d\d))?"
)


class DoubtfulCell(ValueError):
    """The decimal mark of the cell in `row` cannot be told."""

    def __init__(self, row: int) -> None:
        self.row = row


def is_gap(cell: str) -> bool:
    """Whether the cell says that there is no sample."""
    return cell.lower() in _GAPS


def is_number(cell: str) -> bool:
    """Whether the cell is a number under either decimal mark."""
    try:
        float(cell)
    except ValueError:
        cell = _tidy(cell)
        return not cell.endswith(",") and any(_value(cell, mark) is not None for mark in ".,")
    return True


def is_value(cell: str) -> bool:
    """Whether the cell is a number, or the time of a clock."""
    return is_number(cell) or (":" in cell and not math.isnan(clock_seconds(cell)))


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks that these cells prove."""
    marks: set[str] = set()
    for cell in map(_tidy, cells):
        if ("," in cell or "." in cell) and not _DOUBTFUL.fullmatch(cell):
            marks.update(mark for mark in ".," if _value(cell, mark) is not None)
    return marks


def to_numbers(cells: Sequence[str], table_marks: set[str]) -> np.ndarray:
    """One column, with NaN where a cell is no number. `table_marks` are those of the whole table.

    A cell such as 1,000 is a thousand only beside one that proves it, such as 1,000.75.
    """
    if table_marks != {","}:
        try:
            return np.array(cells, dtype=float)
        except ValueError:
            pass
    cells = [_tidy(cell) for cell in cells]
    marks = decimal_marks(cells) or table_marks
    mark = "," if marks == {","} else "."
    other = _OTHER_MARK[mark]
    grouped = any(
        other in cell and not _DOUBTFUL.fullmatch(cell) and _GROUPED[mark].fullmatch(cell)
        for cell in cells
    )
    values = np.empty(len(cells))
    for row, cell in enumerate(cells):
        value = _value(cell, mark)
        if other in cell and is_number(cell) and (value is None or not grouped):
            raise DoubtfulCell(row)
        values[row] = math.nan if value is None else value
    return values


def clock_seconds(cell: str) -> float:
    """Seconds from `1:02.5`, `12:00:01.5` or an ISO 8601 date and time. NaN from anything else."""
    if match := _CLOCK.fullmatch(cell):
        return (
            3600 * float(match[1] or 0) + 60 * float(match[2]) + float(match[3].replace(",", "."))
        )
    if match := _DATE.fullmatch(cell):
        try:
            days = int(np.datetime64(match[1], "D").astype(int))
        except ValueError:
            return math.nan
        hours = float(match[3] or 0)
        zone = 3600 * hours + math.copysign(60 * float(match[4] or 0), hours)
        return _DAY_S * days + clock_seconds(match[2]) - zone
    return math.nan


def past_midnight(time_of_day: float, latest: float) -> float:
    """Seconds that go on rising from the `latest`, where the time of day begins again."""
    return time_of_day + _DAY_S * max(round((latest - time_of_day) / _DAY_S), 0)


def _tidy(cell: str) -> str:
    cell = cell.replace("\u2212", "-").removesuffix("%").rstrip()
    return re.sub(r"[^-+\d.,]", "", cell) if _SPACED.fullmatch(cell) else cell


def _value(cell: str, mark: str) -> float | None:
    if (other := _OTHER_MARK[mark]) in cell:
        if not _GROUPED[mark].fullmatch(cell):
            return None
        cell = cell.replace(other, "")
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return None
