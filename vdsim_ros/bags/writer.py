"""Write a rosbag2 folder, with mcap storage."""

import time
from pathlib import Path
from typing import Any

import yaml

from vdsim_ros.core.errors import InputError
from vdsim_ros.messages.libraries import BagClasses

_FLUSH_S = 0.4


def check_new_folder(folder: Path) -> None:
    if folder.exists():
        raise InputError(f"{folder}: exists already, and a bag is never overwritten")


class BagWriter:
    def __init__(self, folder: Path, *, humble: bool = False) -> None:
        from mcap.writer import Writer

        check_new_folder(folder)
        self._store = BagClasses().store
        folder.mkdir(parents=True)
        self._path = folder / f"{folder.name}_0.mcap"
        self._file = self._path.open("xb")
        self._writer = Writer(self._file)
        self._writer.start("ros2")
        self._topics: dict[str, dict[str, Any]] = {}
        self._span = [2**63, 0]
        self._due = 0.0

    def add_topic(
        self, name: str, type_name: str, *, latched: bool, definitions: dict[str, str] | None = None
    ) -> None:
        """`definitions` holds the .msg text of types that are not standard."""
        from rosbags.typesys import get_types_from_msg

        for kind, text in (definitions or {}).items():
            self._store.register(get_types_from_msg(text, kind))
        text, _ = self._store.generate_msgdef(type_name, ros_version=2)
        schema = self._writer.register_schema(type_name, "ros2msg", text.encode())
        channel = self._writer.register_channel(name, "cdr", schema, {"offered_qos_profiles": ""})
        self._topics[name] = {"channel": channel, "type": type_name, "count": 0}

    def write(self, name: str, stamp: int, data: bytes) -> None:
        topic = self._topics[name]
        topic["count"] += 1
        self._span = [min(self._span[0], stamp), max(self._span[1], stamp)]
        self._writer.add_message(topic["channel"], stamp, data, stamp)

    def flush_if_due(self) -> None:
        if time.monotonic() > self._due:
            self._due = time.monotonic() + _FLUSH_S
            self._writer.flush()

    def close(self) -> None:
        self._writer.finish()
        self._file.close()
        start = min(self._span)
        topics = [
            {
                "topic_metadata": {
                    "name": name,
                    "type": topic["type"],
                    "serialization_format": "cdr",
                    "offered_qos_profiles": "",
                },
                "message_count": topic["count"],
            }
            for name, topic in self._topics.items()
        ]
        information = {
            "version": 4,
            "storage_identifier": "mcap",
            "relative_file_paths": [self._path.name],
            "duration": {"nanoseconds": self._span[1] - start},
            "starting_time": {"nanoseconds_since_epoch": start},
            "message_count": sum(topic["count"] for topic in self._topics.values()),
            "topics_with_message_count": topics,
            "compression_format": "",
            "compression_mode": "",
        }
        metadata = yaml.safe_dump({"rosbag2_bagfile_information": information}, sort_keys=False)
        self._path.with_name("metadata.yaml").write_text(metadata)
