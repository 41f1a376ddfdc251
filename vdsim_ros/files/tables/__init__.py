"""The one reader of tables: paths, command tables and logs, as people and data loggers save them.

`parse_table` gives a `Table` of text. A `Selection` picks its columns by their meaning, turns them
into SI numbers, and says in one line what it did.
"""

from collections.abc import Collection
from pathlib import Path

from vdsim_ros.core.errors import InputError
from vdsim_ros.files.tables.delimited import parse_delimited
from vdsim_ros.files.tables.gpx import is_gpx, parse_gpx
from vdsim_ros.files.tables.mdf import is_mdf, read_mdf
from vdsim_ros.files.tables.names import ALIASES
from vdsim_ros.files.tables.nmea import is_nmea, parse_nmea
from vdsim_ros.files.tables.selection import Columns, Selection, select
from vdsim_ros.files.tables.table import Table
from vdsim_ros.files.tables.vbox import is_vbox, parse_vbox
from vdsim_ros.files.text import read_bytes, read_text

__all__ = [
    "ALIASES",
    "MAX_BYTES",
    "Columns",
    "Selection",
    "Table",
    "as_text",
    "parse_table",
    "read_table",
    "select",
]

MAX_BYTES = 128 * 2**20
_START_BYTES = 100_000
_TEXT_FORMS = ((is_gpx, parse_gpx), (is_vbox, parse_vbox), (is_nmea, parse_nmea))
_UNREAD = {
    ".ld": "a MoTeC log; export it from i2 as CSV",
    **dict.fromkeys((".xrk", ".xrz", ".drk"), "an AiM log; export it from Race Studio as CSV"),
    ".rcz": "a RaceChrono archive; export the session as CSV",
    **dict.fromkeys((".xlsx", ".xls", ".ods"), "a workbook; save its sheet as CSV"),
}


def read_table(path: Path, wanted: Collection[str] = ()) -> Table:
    """Read a table file, in which the `wanted` columns may be asked for besides the usual ones.

    Raises InputError with the file and the line.
    """
    start = read_bytes(path, _START_BYTES, whole=False)
    if is_mdf(start):
        return read_mdf(path, wanted)
    if b"\0" in start and (what := _UNREAD.get(path.suffix.lower())):
        raise InputError(f"{path}: is {what}")
    if is_nmea(start.decode("latin-1")):  # a receiver may put binary messages between the sentences
        return parse_nmea(read_bytes(path, MAX_BYTES).decode("latin-1"), str(path))
    return parse_table(read_text(path, MAX_BYTES), str(path))


def parse_table(text: str, source: str) -> Table:
    """Read a table from text. `source` names it in errors."""
    parse = next((parse for fits, parse in _TEXT_FORMS if fits(text)), parse_delimited)
    return parse(text, source)


def as_text(cell: str) -> str:
    """A user's words for a CSV cell, so that a spreadsheet never takes them for a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
