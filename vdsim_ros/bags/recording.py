"""Record a run in one process: the same bag as the recorder node writes, without ROS."""

from pathlib import Path
from typing import Any

from vdsim_ros.bags.writer import BagWriter
from vdsim_ros.core.topics import OutsideNames, Topic
from vdsim_ros.messages.encode import Encoder
from vdsim_ros.messages.libraries import BagClasses
from vdsim_ros.messages.names import TYPE_NAMES, Namespace
from vdsim_ros.messages.packed import Packer, packer


class Recording:
    """A listener for `Runner.listen`."""

    def __init__(
        self, folder: Path, names: OutsideNames | None = None, *, humble: bool = False
    ) -> None:
        self._classes, self._namespace = BagClasses(), Namespace("", names)
        self._writer = BagWriter(folder, humble=humble)
        self._packers: dict[str, tuple[str, Packer]] = {}
        self._now = -1

    def __call__(self, topic: Topic, value: Any, now: int) -> None:
        name, pack = self._packers.get(topic.name) or self._add(topic)
        self._writer.write(name, now, pack(value))
        if now != self._now:
            self._now = now
            self._writer.flush_if_due()

    def _add(self, topic: Topic) -> tuple[str, Packer]:
        name, kind = self._namespace.topic(topic.name), TYPE_NAMES[topic.kind]
        encode, store = Encoder(self._classes, self._namespace, topic), self._classes.store
        packed = packer(self._namespace, topic, jazzy=True)
        self._writer.add_topic(name, kind, latched=topic.latched)
        found = name, packed or (lambda value: bytes(store.serialize_cdr(encode(value), kind)))
        return self._packers.setdefault(topic.name, found)

    def close(self) -> None:
        self._writer.close()
