"""Record a run in one process: the same bag as the recorder node writes, without ROS."""

from pathlib import Path
from typing import Any

from vdsim_ros.bags.writer import BagWriter
from vdsim_ros.core.topics import OutsideNames, Topic
from vdsim_ros.messages.encode import Encoder
from vdsim_ros.messages.libraries import BagClasses
from vdsim_ros.messages.names import TYPE_NAMES, Namespace


class Recording:
    """A listener for `Runner.listen`."""

    def __init__(
        self, folder: Path, names: OutsideNames | None = None, *, humble: bool = False
    ) -> None:
        self._classes, self._namespace = BagClasses(), Namespace("", names)
        self._writer = BagWriter(folder, humble=humble)
        self._encoders: dict[str, Encoder] = {}

    def __call__(self, topic: Topic, value: Any, now: int) -> None:
        name, kind = self._namespace.topic(topic.name), TYPE_NAMES[topic.kind]
        if name not in self._encoders:
            self._encoders[name] = Encoder(self._classes, self._namespace, topic)
            self._writer.add_topic(name, kind, latched=topic.latched)
        data = self._classes.store.serialize_cdr(self._encoders[name](value), kind)
        self._writer.write(name, now, bytes(data))
        self._writer.flush_if_due()

    def close(self) -> None:
        self._writer.close()
