"""Record a run in one process: the same bag as the recorder node writes, without ROS."""

from pathlib import Path

from vdsim_ros.bags.writer import BagWriter
from vdsim_ros.core.part import Outbox
from vdsim_ros.core.topics import Topic
from vdsim_ros.messages.encode import Encoder
from vdsim_ros.messages.libraries import BagClasses
from vdsim_ros.messages.names import TYPE_NAMES, Namespace
from vdsim_ros.messages.packed import Packer, packer
from vdsim_ros.run.runner import Runner


class Recording:
    """Writes everything that `runner` delivers, from now until `close`."""

    def __init__(self, folder: Path, runner: Runner, *, humble: bool = False) -> None:
        self._classes, self._namespace = BagClasses(), Namespace("", runner.plant.setup.names)
        self._writer, self._topics = BagWriter(folder, humble=humble), runner.topics
        self._known: dict[str, tuple[str, Packer]] = {}  # with each topic's name in the bag
        runner.tap(self._take)

    def _take(self, outbox: Outbox, now: int) -> None:
        names, data, known = [], [], self._known
        for topic, value in outbox:
            name, pack = known[topic] if topic in known else self._add(self._topics[topic])
            names.append(name)
            data.append(pack(value))
        self._writer.write_all(names, now, data)
        self._writer.flush_if_due()

    def _add(self, topic: Topic) -> tuple[str, Packer]:
        name, kind = self._namespace.topic(topic.name), TYPE_NAMES[topic.kind]
        self._writer.add_topic(name, kind, latched=topic.latched)
        pack = packer(self._namespace, topic, jazzy=True) or self._by_library(topic, kind)
        return self._known.setdefault(topic.name, (name, pack))

    def _by_library(self, topic: Topic, kind: str) -> Packer:
        encode, store = Encoder(self._classes, self._namespace, topic), self._classes.store
        return lambda value: bytes(store.serialize_cdr(encode(value), kind))

    def close(self) -> None:
        self._writer.close()
