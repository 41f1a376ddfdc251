"""Read one sqlite3 storage file in the order of writing, without touching it."""

import contextlib
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from vdsim_ros.bags.metadata import Channel, is_latched


def read_sqlite(
    path: Path, found: Callable[[Channel], Channel], lost: Callable[[str], None]
) -> Iterator[tuple[Channel, int, bytes]]:
    """Each message. `found` is told of every topic, and `lost` of every loss."""
    count = 0
    try:
        with _opened(path) as database:
            database.execute("PRAGMA writable_schema = ON")  # lets SQLite open a shortened file
            database.execute("PRAGMA cache_size = 64")
            channels = {number: found(channel) for number, channel in _channels(database)}
            for topic, stamp, data in database.execute(
                "SELECT topic_id, timestamp, data FROM messages ORDER BY id"
            ):
                if topic not in channels or type(stamp) is not int or type(data) is not bytes:
                    raise sqlite3.DatabaseError("a row is malformed")
                count += 1
                yield channels[topic], stamp, data
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        lost(f"is unfinished or damaged after {count} messages ({error}); what came later is lost")


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    """A file that needs repair, from its journal or for half a page, is repaired in a copy."""
    journals = [Path(f"{path}{end}") for end in ("-wal", "-journal")]
    journals = [journal for journal in journals if journal.is_file()]
    with path.open("rb") as file:
        page = int.from_bytes(file.read(18)[16:], "big")
    size = path.stat().st_size
    spare = size % (page if page > 1 else 65536)
    with contextlib.ExitStack() as stack:
        address = f"{path.absolute().as_uri()}?mode=ro&immutable=1"
        if journals or spare:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="vdsim-")))
            for original in (path, *journals):
                shutil.copyfile(original, folder / original.name)
            os.truncate(folder / path.name, size - spare)
            address = (folder / path.name).as_uri()
        yield stack.enter_context(contextlib.closing(sqlite3.connect(address, uri=True)))


def _channels(database: sqlite3.Connection) -> Iterator[tuple[int, Channel]]:
    """Before Iron there are no definitions, and before Foxy no QoS profiles."""
    definitions = {}
    with contextlib.suppress(sqlite3.DatabaseError):
        query = "SELECT topic_type, encoded_message_definition FROM message_definitions"
        definitions = dict(database.execute(query))
    cursor = database.execute("SELECT * FROM topics")
    for cells in cursor.fetchall():
        row = dict(zip((column[0] for column in cursor.description), cells, strict=True))
        name, kind, form, profiles = (
            str(row.get(key) or "")
            for key in ("name", "type", "serialization_format", "offered_qos_profiles")
        )
        definition = str(definitions.get(kind) or "")
        yield row.get("id", 0), Channel(name, kind, is_latched(profiles), form, definition)
