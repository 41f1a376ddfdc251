"""Topics as CSV files, one for each."""

import contextlib
import csv
import fnmatch
import functools
import io
import marshal
import operator
import re
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

from vdsim_ros.bags.decoding import LONGEST_ARRAY, Form, cells_of, decode, names_in
from vdsim_ros.bags.metadata import Channel
from vdsim_ros.bags.ordering import in_order_of_time
from vdsim_ros.bags.survey import Survey
from vdsim_ros.core.errors import InputError, RunError, suggest
from vdsim_ros.core.values import SECOND
from vdsim_ros.files.numbers import number_row
from vdsim_ros.files.outputs import OutputKind, check_outputs, writing_text
from vdsim_ros.files.tables import as_text

_LONGEST_NAME, _HELD_CHARACTERS, _MOST_LAYOUTS = 200, 200_000, 16
_BLANK, _HOLE = -2, -1  # the places of an empty text and of None, after the cells of a message
_EXPORT = OutputKind("an exported topic", rb"t(,[^\n]*)?\r\n-?\d+\.\d{9}[,\r]")


def matching(names: Iterable[str], patterns: Sequence[str]) -> set[str]:
    """The topics that these names or shell patterns pick. Each must pick one at least."""
    known, picked = set(names), set()
    for pattern in patterns:
        full = pattern if pattern.startswith(("/", "*")) else f"/{pattern}"
        found = {name for name in known if name == full or fnmatch.fnmatchcase(name, full)}
        if not found:
            raise InputError(f"the bag has no messages on '{pattern}'; {suggest(full, known)}")
        picked |= found
    return picked


class _Layout(NamedTuple):
    """Of a message's cells, `numbers` gives a row with a hole for the time, each text and each blank.

    `texts` gives what fills the holes. The row reaches `width` columns.
    """

    numbers: Callable[[list[Any]], Any]
    texts: Callable[[list[Any]], Any]
    width: int


class _TopicTable:
    """Columns may appear at any row, so rows wait in a temporary file until all are known."""

    def __init__(self, path: Path) -> None:
        self.path, self.rows, self.undecoded = path, 0, 0
        self.columns: dict[str, int] = {}
        self._batch: list[tuple[str, int]] = []  # each row's text, and how many columns it reaches
        self._held = 0
        self._layouts: dict[tuple[type, Form], _Layout] = {}

    def add(self, stamp: int, message: Any, spool: Path) -> None:
        form, cells = cells_of(message)
        if (layout := self._layouts.get(key := (type(message), form))) is None:
            if len(self._layouts) >= _MOST_LAYOUTS:
                self._layouts.clear()
            layout = self._layouts[key] = self._lay_out(form, cells)
        numbers, texts, width = layout
        cells += "", None
        line = number_row(numbers(cells), "%s") % tuple(map(_text, texts(cells)))
        seconds, rest = divmod(abs(stamp), SECOND)
        row = f"{'-' * (stamp < 0)}{seconds}.{rest:09d}{line}"
        self._batch.append((row, width))
        self.rows, self._held = self.rows + 1, self._held + len(row)
        if self._held > _HELD_CHARACTERS:
            self._put_aside(spool)

    def write(self, spool: Path) -> None:
        self._put_aside(spool)
        count = len(self.columns)
        with (spool / self.path.name).open("rb") as file, writing_text(self.path) as out:
            csv.writer(out).writerow(["t", *map(as_text, self.columns)])
            for batch in _batches(file):
                out.writelines(f"{row}{',' * (count - width)}\r\n" for row, width in batch)

    def _lay_out(self, form: Form, cells: list[Any]) -> _Layout:
        places = {
            self.columns.setdefault(name, len(self.columns)): index
            for index, name in enumerate(names_in(form))
        }
        width = max(places, default=-1) + 1
        order = [_BLANK, *(places.get(index, _BLANK) for index in range(width))]
        numeric = {index for index, cell in enumerate(cells) if type(cell) in (int, float)}
        numbers = [index if index in numeric else _HOLE for index in order]
        return _Layout(_picker(numbers), _picker([i for i in order if i not in numeric]), width)

    def _put_aside(self, spool: Path) -> None:
        with (spool / self.path.name).open("ab") as file:
            file.write(marshal.dumps(self._batch))
        self._batch, self._held = [], 0


def export_csv(
    survey: Survey, channels: Iterable[Channel], folder: Path, *, force: bool = False
) -> list[str]:
    """Write a file for each topic of a surveyed bag. Returns a line for each, and for each loss."""
    sheets: dict[Channel, _TopicTable] = {}
    taken: set[str] = set()
    for channel in channels:
        stem = re.sub(r"[^\w.]", "_", channel.name[1:].replace("/", "."))[:_LONGEST_NAME]
        while stem.lower() in taken:
            stem += "_"
        taken.add(stem.lower())
        sheets[channel] = _TopicTable(folder / f"{stem}.csv")
    outputs = [(sheet.path, _EXPORT) for sheet in sheets.values()]
    check_outputs(outputs, force=force)
    try:
        with tempfile.TemporaryDirectory(prefix="vdsim-") as place:
            spool = Path(place)
            for channel, stamp, data in in_order_of_time(survey.bag.messages(), survey.disorder):
                if sheet := sheets.get(channel):
                    if (message := decode(channel, data)) is None:
                        sheet.undecoded += 1
                    else:
                        sheet.add(stamp, message, spool)
            for sheet in sheets.values():
                if sheet.rows:
                    sheet.write(spool)
    except OSError as error:
        raise RunError(f"{folder}: cannot be written: {error.strerror}") from None
    lines = [line for channel, sheet in sheets.items() for line in _account(channel, sheet)]
    if not any(sheet.rows for sheet in sheets.values()):
        raise InputError("; ".join(["nothing could be exported", *lines]))
    return lines


def _account(channel: Channel, sheet: _TopicTable) -> Iterable[str]:
    if sheet.rows:
        yield f"{sheet.path}: {sheet.rows} rows"
    if sheet.undecoded:
        yield f"{channel.name}: {sheet.undecoded} messages cannot be decoded as {channel.type}"
    for key in sheet.columns:
        if key.endswith(".length"):
            yield f"{channel.name}: of arrays over {LONGEST_ARRAY} items, only {key} is given"


def _picker(places: list[int]) -> Callable[[list[Any]], Any]:
    return operator.itemgetter(*places) if places[1:] else lambda cells: [cells[places[0]]]


@functools.lru_cache(maxsize=256)
def _text(cell: str | bool) -> str:
    words = as_text(cell) if isinstance(cell, str) else int(cell)
    csv.writer(line := io.StringIO()).writerow(["", words])
    return line.getvalue()[1:-2]


def _batches(file: IO[bytes]) -> Iterable[list[tuple[str, int]]]:
    with contextlib.suppress(EOFError):
        while True:
            yield marshal.load(file)
