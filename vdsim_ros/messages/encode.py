"""Values into messages. An encoder fills the same message each time, which is the quick way."""

import functools
from collections.abc import Iterable
from typing import Any, Protocol

from vdsim_ros.core.topics import Topic
from vdsim_ros.messages.codecs import CODECS
from vdsim_ros.messages.codecs.fields import write_time
from vdsim_ros.messages.names import Namespace


class Classes(Protocol):
    """One library's message classes."""

    def new(self, type_name: str) -> Any:
        """A message with every field at zero."""

    def floats(self, numbers: Iterable[float]) -> Any:
        """The value of a `float64[]` field."""

    def array(self, numbers: Any, dtype: str) -> Any:
        """The value of a field such as `float32[]` or `uint8[]`, from a NumPy array of any shape."""

    def octet(self, number: int) -> Any:
        """The value of a `byte` field."""


class Encoder:
    """Turns the values of one topic into messages. `item(type_name, slot)` is a reused sub-message."""

    def __init__(self, classes: Classes, namespace: Namespace, topic: Topic) -> None:
        self.classes, self.namespace, self.topic = classes, namespace, topic
        codec = CODECS[topic.kind]
        message = self._message = classes.new(codec.type_name)
        self._header = getattr(message, "header", None)
        if self._header:
            self._header.frame_id = namespace.frame(topic.frame)
        if topic.child_frame:
            message.child_frame_id = namespace.frame(topic.child_frame)
        self._encode = codec.encode
        self.item = functools.cache(lambda type_name, _: classes.new(type_name))

    def __call__(self, value: Any) -> Any:
        """The message is valid until the next call."""
        if self._header:
            write_time(self._header.stamp, value.stamp)
        self._encode(self, self._message, value)
        return self._message

    def stamped_item(self, type_name: str, slot: int, stamp: int, frame: str) -> Any:
        """A reused sub-message, with its header set."""
        item = self.item(type_name, slot)
        write_time(item.header.stamp, stamp)
        item.header.frame_id = self.namespace.frame(frame)
        return item
