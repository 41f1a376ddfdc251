"""The one reader of tables: paths, command tables and logs, as people and data loggers save them.

`parse_table` gives a `Table` of text. A `Selection` picks its columns by their meaning, turns them
into SI numbers, and says in one line what it did.
"""

from pathlib import Path

from vdsim_ros.files.tables.delimited import parse_delimited
from vdsim_ros.files.tables.formats import is_gpx, is_vbox, parse_gpx, parse_vbox
from vdsim_ros.files.tables.names import ALIASES
from vdsim_ros.files.tables.selection import Selection
from vdsim_ros.files.tables.table import Table
from vdsim_ros.files.text import read_text

__all__ = ["ALIASES", "MAX_BYTES", "Selection", "Table", "as_text", "parse_table", "read_table"]

MAX_BYTES = 128 * 2**20


def read_table(path: Path) -> Table:
    """Read a table file. Raises InputError with the file and the line."""
    return parse_table(read_text(path, MAX_BYTES), str(path))


def parse_table(text: str, source: str) -> Table:
    """Read a table from text. `source` names it in errors."""
    parse = parse_gpx if is_gpx(text) else parse_vbox if is_vbox(text) else parse_delimited
    return parse(text, source)


def as_text(cell: str) -> str:
    """A user's words for a CSV cell, so that a spreadsheet never takes them for a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
