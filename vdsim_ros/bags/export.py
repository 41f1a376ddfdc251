"""Topics as CSV files, one for each."""

import contextlib
import csv
import fnmatch
import pickle
import re
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Any

from vdsim_ros.bags.decoding import LONGEST_ARRAY, decode, flatten
from vdsim_ros.bags.metadata import Channel
from vdsim_ros.bags.ordering import in_order_of_time
from vdsim_ros.bags.reader import Bag
from vdsim_ros.bags.survey import Survey
from vdsim_ros.core.errors import InputError, RunError, suggest
from vdsim_ros.core.values import SECOND
from vdsim_ros.files.outputs import OutputKind, check_outputs, writing_text
from vdsim_ros.files.tables import as_text

_LONGEST_NAME = 200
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


class _TopicTable:
    """Columns may appear at any row, so rows wait in a temporary file until all are known."""

    def __init__(self, path: Path) -> None:
        self.path, self.rows, self.undecoded = path, 0, 0
        self.columns: dict[str, int] = {}
        self._batch: list[list[Any]] = []

    def add(self, stamp: int, cells: dict[str, Any], spool: Path) -> None:
        for key in cells:
            self.columns.setdefault(key, len(self.columns))
        seconds, rest = divmod(abs(stamp), SECOND)
        time = f"{'-' * (stamp < 0)}{seconds}.{rest:09d}"
        self._batch.append([time, *(_cell(cells.get(key, "")) for key in self.columns)])
        self.rows += 1
        if len(self._batch) * len(self.columns) > 20_000:
            with (spool / self.path.name).open("ab") as file:
                pickle.dump(self._batch, file)
            self._batch = []

    def write(self, spool: Path) -> None:
        with (spool / self.path.name).open("ab") as file:
            pickle.dump(self._batch, file)
        with (
            (spool / self.path.name).open("rb") as file,
            writing_text(self.path) as out,
        ):
            writer = csv.writer(out)
            writer.writerow(["t", *map(as_text, self.columns)])
            for batch in _batches(file):
                writer.writerows(row + [""] * (len(self.columns) + 1 - len(row)) for row in batch)


def export_csv(
    bag: Bag, channels: Iterable[Channel], folder: Path, *, force: bool = False
) -> list[str]:
    """Write a file for each topic. Returns a line for each, and for what was left out."""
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
        with tempfile.TemporaryDirectory(prefix="vdsim-") as spool:
            for channel, stamp, data in in_order_of_time(bag.messages(), Survey.of(bag).disorder):
                if sheet := sheets.get(channel):
                    if (message := decode(channel, data)) is None:
                        sheet.undecoded += 1
                    else:
                        sheet.add(stamp, flatten(message), Path(spool))
            for sheet in sheets.values():
                if sheet.rows:
                    sheet.write(Path(spool))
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


def _cell(value: Any) -> Any:
    return (
        as_text(value) if isinstance(value, str) else int(value) if type(value) is bool else value
    )


def _batches(file: IO[bytes]) -> Iterable[list[list[Any]]]:
    with contextlib.suppress(EOFError):
        while True:
            yield pickle.load(file)
