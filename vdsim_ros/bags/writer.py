"""Write a rosbag2 folder, with mcap storage.

Each flush ends a chunk, so a killed writer leaves every earlier chunk readable. `metadata.yaml`
comes last, and so marks a bag that was closed. The bag libraries are imported late.
"""

import contextlib
import os
import sys
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from vdsim_ros.bags import metadata
from vdsim_ros.bags.metadata import Channel, Split
from vdsim_ros.core.errors import InputError, RunError, install_advice
from vdsim_ros.core.privacy import without_paths
from vdsim_ros.core.values import Report
from vdsim_ros.messages.libraries import BagClasses
from vdsim_ros.messages.names import TYPE_NAMES

FLUSH_S = 0.4
CHUNK_BYTES = 2**20
CHUNKS_PER_FILE = 2000  # an index entry is kept for each chunk of the open file


def check_new_folder(folder: Path) -> None:
    if os.path.lexists(folder):
        raise InputError(f"{folder}: exists already, and a bag is never overwritten")
    above = next(parent for parent in folder.absolute().parents if os.path.exists(parent))
    if not (above.is_dir() and os.access(above, os.W_OK)):
        raise InputError(f"{folder}: cannot be made: {above} is not a folder that can be written")


def require_bag_libraries() -> None:
    try:
        import mcap  # noqa: F401
        import rosbags  # noqa: F401
    except ImportError:
        raise InputError(
            f"bags need two more libraries: {install_advice('rosbags mcap')}"
        ) from None


class BagWriter:
    """A write that fails raises RunError once. Later calls do nothing, and the files stay."""

    def __init__(self, folder: Path, *, humble: bool = False) -> None:
        require_bag_libraries()
        check_new_folder(folder)
        self._folder, self._humble, self._classes = folder, humble, BagClasses()
        self._channels: dict[str, Channel] = {}
        self._reports: set[str] = set()
        self._counts: Counter[str] = Counter()
        self._splits: list[Split] = []
        self._due, self._ended = 0.0, False
        self._unflushed = self._chunks = 0  # bytes in the open chunk, and chunks in the open file
        self._split = Split("", 0, 0, 0)
        try:
            folder.mkdir(parents=True)
            self._open_file()
        except OSError as error:
            raise InputError(f"{folder}: cannot be made: {error.strerror}") from None

    def add_topic(
        self, name: str, type_name: str, *, latched: bool, definition: str | None = None
    ) -> None:
        """`definition` is the text of a type that may not be a standard one."""
        text = self._classes.definition(type_name) if definition is None else definition
        self._channels[name] = Channel(name, type_name, latched, definition=text)
        if type_name == TYPE_NAMES[Report]:
            self._reports.add(name)
        try:
            self._register(self._channels[name])
        except OSError as error:
            self._fail(error)

    def write(self, name: str, stamp: int, data: bytes) -> None:
        self.write_all([name], stamp, [data])

    def write_all(self, names: Sequence[str], stamp: int, data: Sequence[bytes]) -> None:
        """Messages of one moment, each with the name of its topic."""
        if self._ended:
            return
        if not self._reports.isdisjoint(names):
            pairs = zip(names, data, strict=True)
            data = [
                self._without_paths(one) if name in self._reports else one for name, one in pairs
            ]
        try:
            if self._chunks >= CHUNKS_PER_FILE:
                self._close_file()
                self._open_file()
            for name, one in zip(names, data, strict=True):
                self._writer.add_message(self._ids[name], stamp, one, stamp)
            self._counts.update(names)
            path, first, last, count = self._split
            first = min(first, stamp) if count else stamp
            self._split = Split(path, first, max(last, stamp), count + len(data))
            self._unflushed += sum(map(len, data))
            if self._unflushed > CHUNK_BYTES:
                self._flush()
        except OSError as error:
            self._fail(error)

    def flush_if_due(self) -> None:
        if (moment := time.monotonic()) > self._due and self._unflushed and not self._ended:
            try:
                self._flush()
                self._due = moment + FLUSH_S
            except OSError as error:
                self._fail(error)

    def close(self) -> None:
        if self._ended:
            return
        draft = self._folder / f"{metadata.FILE_NAME}.part"
        try:
            self._close_file()
            counts = [(channel, self._counts[name]) for name, channel in self._channels.items()]
            text = metadata.metadata_text(counts, self._splits, humble=self._humble)
            draft.write_text(text, encoding="utf-8")
            draft.rename(self._folder / metadata.FILE_NAME)
        except OSError as error:
            self._fail(error)
        self._ended = True

    def _without_paths(self, data: bytes) -> bytes:
        """Verdicts and diagnostics quote errors, which name files and ports."""
        if without_paths(text := data.decode(errors="replace")) == text:
            return data
        store, kind = self._classes.store, TYPE_NAMES[Report]
        report = store.deserialize_cdr(data, kind)
        for status in report.status:
            status.name, status.message = map(without_paths, (status.name, status.message))
            status.hardware_id = without_paths(status.hardware_id)
            for pair in status.values:
                pair.value = without_paths(pair.value)
        return bytes(store.serialize_cdr(report, kind))

    def _flush(self) -> None:
        self._writer.flush()
        self._unflushed, self._chunks = 0, self._chunks + 1

    def _open_file(self) -> None:
        from mcap.writer import Writer

        name = f"{self._folder.name}_{len(self._splits)}.mcap"
        self._file = (self._folder / name).open("xb")
        self._writer = Writer(self._file, chunk_size=sys.maxsize)  # `_flush` ends each chunk
        self._writer.start("ros2", "vdsim_ros")
        self._split, self._unflushed, self._chunks = Split(name, 0, 0, 0), 0, 0
        self._ids: dict[str, int] = {}
        self._schemas: dict[str, int] = {}
        for channel in self._channels.values():
            self._register(channel)

    def _register(self, channel: Channel) -> None:
        if channel.type not in self._schemas:
            self._schemas[channel.type] = self._writer.register_schema(
                channel.type, "ros2msg", channel.definition.encode()
            )
        qos = {"offered_qos_profiles": metadata.qos_text(channel.latched, humble=self._humble)}
        self._ids[channel.name] = self._writer.register_channel(
            channel.name, channel.serialization, self._schemas[channel.type], qos
        )

    def _close_file(self) -> None:
        self._writer.finish()
        self._file.close()
        self._splits.append(self._split)

    def _fail(self, error: OSError) -> NoReturn:
        self._ended = True
        with contextlib.suppress(OSError):
            self._file.close()
        raise RunError(
            f"{self._folder}: the recording failed: {error.strerror}. What was written before "
            "can still be read"
        ) from None
