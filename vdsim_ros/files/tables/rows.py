"""Split delimited text into rows of cells, and find the separator that does so."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vdsim_ros.files.tables.cells import is_gap, is_value

SEPARATORS = (";", "\t", "|", ",", " ")  # on a tie, a comma is a decimal comma
_COMMENT = re.compile(r'"?#(?!N/A|[A-Z/0]+[!?]|#+[,;\t])|//|%')  # but not a spreadsheet's #DIV/0!
_LONGEST_CELL_LINES = 100


class Row(NamedTuple):
    """`cells` ends at the last one that is not empty. `text` is the row's first line."""

    line: int
    cells: list[str]
    is_comment: bool
    text: str


class Shape(NamedTuple):
    """Which columns hold numbers, as the later rows of a sample show it."""

    numeric: frozenset[int]

    def fits(self, row: Row) -> bool:
        """Whether the row has two numbers or more, and no words where numbers belong."""
        cells = [cell for i, cell in enumerate(row.cells) if i in self.numeric and not is_gap(cell)]
        return not row.is_comment and len(cells) >= 2 and all(map(is_value, cells))

    def mostly_fits(self, row: Row) -> bool:
        """The same, but for a word in a column of notes that happen to be mostly numbers."""
        cells = [cell for i, cell in enumerate(row.cells) if i in self.numeric and not is_gap(cell)]
        numbers = sum(map(is_value, cells))
        return numbers >= 2 and len(cells) - numbers <= 1


def split_rows(lines: Sequence[str], separator: str) -> Iterator[Row]:
    """The rows that are not blank. A quoted cell may span lines, if its quote is closed properly."""
    index = 0
    while index < len(lines):
        text, used = lines[index].strip(" "), 1
        is_comment = bool(_COMMENT.match(text))
        cells = None
        if text.count('"') % 2 and not (is_comment and text[0] != '"'):
            following = [f"{line}\n" for line in lines[index + 1 : index + _LONGEST_CELL_LINES]]
            reader = csv.reader(
                [f"{text}\n", *following], delimiter=separator, skipinitialspace=True, strict=True
            )
            try:
                cells, used = _trimmed(next(reader)), reader.line_num
            except csv.Error:
                cells = None
        if cells := cells or split_line(text, separator):
            yield Row(index + 1, cells, is_comment, text)
        index += used


def split_line(text: str, separator: str) -> list[str]:
    if separator == " ":
        text = re.sub(r"(?<![)\]]) (?=[(\[])", "", " ".join(text.split()))
    return _trimmed(next(csv.reader([text], delimiter=separator, skipinitialspace=True), []))


def find_separator(lines: Sequence[str]) -> tuple[str, Shape] | None:
    """The separator that gives the most rows of numbers, and then the fewest other cells."""
    best, found = (0, 0.0), None
    for separator in SEPARATORS:
        rows = [row for row in split_rows(lines, separator) if not row.is_comment]
        rows = [row for row in rows if sum(map(is_value, row.cells)) >= 2]
        numbers: Counter[int] = Counter()
        words: Counter[int] = Counter()
        for row in rows[len(rows) // 2 :]:
            for index, cell in enumerate(row.cells):
                if is_value(cell) or not is_gap(cell):
                    (numbers if is_value(cell) else words)[index] += 1
        shape = Shape(frozenset(index for index in numbers if numbers[index] > words[index]))
        # Tabs count as spaces too, and a title with numbers in it must not tip the choice.
        doubt = 3 if separator == " " and found and found[0] == "\t" else 0
        share = numbers.total() / (numbers.total() + words.total() or 1)
        if (score := (sum(map(shape.mostly_fits, rows)) - doubt, share)) > best and any(
            map(shape.fits, rows)
        ):
            best, found = score, (separator, shape)
    return found


def _trimmed(cells: list[str]) -> list[str]:
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells
