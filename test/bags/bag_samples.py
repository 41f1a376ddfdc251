"""Small bags for tests. Those that stand for other people's are written by the rosbags library."""

import hashlib
import json
import random
import sqlite3

from click.testing import CliRunner
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from vdsim_ros.bags.metadata import qos_text
from vdsim_ros.bags.reader import Bag
from vdsim_ros.bags.writer import BagWriter
from vdsim_ros.cli.main import vdsim

STORE = get_typestore(Stores.ROS2_JAZZY)
STRING = "std_msgs/msg/String"
STEP = 10_000_000


def command(*arguments):
    """Runs in this process, so an error arrives as its exception."""
    return CliRunner().invoke(vdsim, list(map(str, arguments)), catch_exceptions=False)


def info(path, *more):
    return json.loads(command("info", path, "--json", *more).stdout)


def text(words):
    return bytes(STORE.serialize_cdr(STORE.types[STRING](words), STRING))


def numbered(count, padding=0):
    """Rows of topic, stamp and bytes, at 100 Hz. The padding does not compress away."""
    noise = random.Random(1)
    return [
        ("/count", i * STEP, text(f"{i} {noise.randbytes(padding // 2).hex()}"))
        for i in range(count)
    ]


def rows_of(path):
    return [(channel.name, stamp, data) for channel, stamp, data in Bag(path).messages()]


def their_bag(folder, rows, storage="MCAP", version=9, compression=None):
    writer = Writer(folder, version=version, storage_plugin=StoragePlugin[storage])
    if compression:
        writer.set_compression(CompressionMode[compression], CompressionFormat.ZSTD)
    with writer:
        names = dict.fromkeys(name for name, _, _ in rows)
        topics = {name: writer.add_connection(name, STRING, typestore=STORE) for name in names}
        for name, stamp, data in rows:
            writer.write(topics[name], stamp, data)
    return folder


def humble_sqlite(folder, rows):
    """Humble's tables hold no message definitions and no hashes."""
    database = sqlite3.connect(next(their_bag(folder, rows, "SQLITE3", 8).glob("*.db3")))
    with database:
        database.execute("DROP TABLE message_definitions")
        database.execute("ALTER TABLE topics DROP COLUMN type_description_hash")
        database.execute("UPDATE schema SET schema_version = 3, ros_distro = 'humble'")
        database.execute(
            "UPDATE topics SET offered_qos_profiles = ?", [qos_text(False, humble=True)]
        )
    database.close()
    return folder


def our_bag(folder, rows, latched=(), humble=False):
    writer = BagWriter(folder, humble=humble)
    for name in dict.fromkeys(name for name, _, _ in rows):
        writer.add_topic(name, STRING, latched=name in latched)
    for row in rows:
        writer.write(*row)
    writer.close()
    return folder


def rewritten(bag, folder, change):
    """A copy in which `change(name, stamp, data)` gives each message's row, or None."""
    writer, added = BagWriter(folder), set()
    for channel, stamp, data in Bag(bag).messages():
        if row := change(channel.name, stamp, data):
            if row[0] not in added:
                added.add(row[0])
                writer.add_topic(row[0], channel.type, latched=channel.latched)
            writer.write(*row)
    writer.close()
    return folder


def cut(path, share):
    data = path.read_bytes()
    path.write_bytes(data[: int(share * len(data))])


def fingerprint(folder):
    return {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in folder.iterdir()}
