"""Record a run in one process: the same bag as the recorder node writes, without ROS."""

import functools
from collections.abc import Sequence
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
        self._add = functools.cache(self._add_topic)
        self._plan = functools.lru_cache(maxsize=64)(self._plan_for)  # ticks have few patterns
        runner.tap(self._take)

    def _take(self, outbox: Outbox, now: int) -> None:
        if outbox:
            topics, values = zip(*outbox, strict=True)
            names, packers = self._plan(topics)
            data = [pack(value) for pack, value in zip(packers, values, strict=True)]
            self._writer.write_all(names, now, data)
        self._writer.flush_if_due()

    def _plan_for(self, topics: tuple[str, ...]) -> tuple[Sequence[str], Sequence[Packer]]:
        """Each topic's name in the bag, and its packer."""
        names, packers = zip(*map(self._add, topics), strict=True)
        return names, packers

    def _add_topic(self, own_name: str) -> tuple[str, Packer]:
        topic = self._topics[own_name]
        name, kind = self._namespace.topic(own_name), TYPE_NAMES[topic.kind]
        self._writer.add_topic(name, kind, latched=topic.latched)
        return name, packer(self._namespace, topic) or self._by_library(topic, kind)

    def _by_library(self, topic: Topic, kind: str) -> Packer:
        encode, store = Encoder(self._classes, self._namespace, topic), self._classes.store
        return lambda value: bytes(store.serialize_cdr(encode(value), kind))

    def close(self) -> None:
        self._writer.close()
