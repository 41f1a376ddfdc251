"""A node's publishers and subscriptions, which take and give values in place of messages."""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple

from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from vdsim_ros.core.pacing import on_virtual_time
from vdsim_ros.core.part import EVENTS, Outbox
from vdsim_ros.core.topics import GOALS, STEPS, Topic
from vdsim_ros.core.values import Joints, nanoseconds
from vdsim_ros.messages.decode import DECODERS
from vdsim_ros.messages.encode import Encoder
from vdsim_ros.messages.libraries import RosClasses, ros_class
from vdsim_ros.messages.names import TYPE_NAMES, Namespace
from vdsim_ros.messages.packed import UNPACKERS, packer
from vdsim_ros.ros.wait_set import WaitSet, take_all

DEPTH = 1000
# The plant sends these first, which on virtual time is in the same instant as the rest of the tick.
_OPEN_A_TICK = {topic.name for topic in (*EVENTS, STEPS, GOALS)}
_REMEMBERED = 2 * DEPTH


class Arrival(NamedTuple):
    """`sent` is the publisher's wall time, and `number` counts that publisher's messages."""

    sent: int
    topic: str
    value: Any
    number: int | None


class _Source(NamedTuple):
    """`seen` holds the latest messages of a topic that has two subscriptions, to drop the copies."""

    topic: str
    decode: Callable[[Any], Any] | None
    seen: dict[Any, list[Any]] | None = None
    relay: str | None = None
    as_bytes: bool = False


def _is_among(message: Any, others: list[Any]) -> bool:
    """One that holds a NaN does not equal its copy."""
    return message in others or repr(message) in map(repr, others)


def quality(*, reliable: bool = True, latched: bool = False, depth: int = DEPTH) -> QoSProfile:
    return QoSProfile(
        depth=depth,
        reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
    )


def listeners_of(node: Node, topic: str) -> list[str]:
    """The full name of the node of each subscription."""
    found = node.get_subscriptions_info_by_topic(topic)
    return [f"{info.node_namespace.rstrip('/')}/{info.node_name}" for info in found]


class Endpoints:
    """A topic whose message package is not installed is left out, and its package is in `missing`.

    The messages of every tick go to and from the middleware as bytes, which is quicker.
    """

    def __init__(self, node: Node, namespace: Namespace) -> None:
        self.node, self.namespace = node, namespace
        self.publishers: dict[str, Any] = {}
        self.subscriptions: dict[str, Any] = {}
        self.counts: dict[str, int] = {}
        self.missing: set[str] = set()
        self._encoders: dict[str, Callable[[Any], Any]] = {}
        self._wait_set = WaitSet(node)
        self._shared_instants = on_virtual_time()  # two publishers can then send at the same time
        self._sending = threading.RLock()  # a link's thread sends too, and a tally must be exact

    def _class_of(self, topic: Topic) -> Any:
        found = ros_class(TYPE_NAMES[topic.kind])
        if found is None:
            self.missing.add(TYPE_NAMES[topic.kind].partition("/")[0])
        return found

    def advertise(self, topic: Topic, depth: int | None = None) -> None:
        if topic.name not in self.publishers and (kind := self._class_of(topic)):
            depth = depth or (1 if topic.latched else DEPTH)
            name, qos = (
                self.namespace.topic(topic.name),
                quality(latched=topic.latched, depth=depth),
            )
            self.publishers[topic.name] = self.node.create_publisher(kind, name, qos)
            packed = packer(self.namespace, topic)
            self._encoders[topic.name] = packed or Encoder(RosClasses(), self.namespace, topic)
            self.counts[topic.name] = 0

    def subscribe(
        self, topic: Topic, *, reliable: bool, raw: bool = False, depth: int = DEPTH
    ) -> None:
        """A raw subscription yields bytes in place of values."""
        if topic.name not in self.subscriptions:
            decode = None if raw else UNPACKERS.get(topic.kind) or DECODERS[topic.kind]
            as_bytes = raw or topic.kind in UNPACKERS
            self._subscribe(topic, reliable, depth, _Source(topic.name, decode, as_bytes=as_bytes))

    def subscribe_to_user(self, topic: Topic, relay: Topic | None, depth: int = DEPTH) -> None:
        """Listen both reliably and best-effort, so that a message from any publisher comes once.

        Each is passed on to `relay`, if there is one.
        """
        if relay:
            self.advertise(relay)
        source = _Source(topic.name, DECODERS[topic.kind], {}, relay.name if relay else None)
        self._subscribe(topic, True, depth, source)
        self._subscribe(topic, False, depth, source)

    def subscribe_to_bytes(self, full_name: str, kind: Any, qos: QoSProfile) -> None:
        self._listen(full_name, full_name, kind, qos, _Source(full_name, None, as_bytes=True))

    def unsubscribe(self, name: str) -> None:
        del self.subscriptions[name]
        self._wait_set.remove(name)

    def _subscribe(self, topic: Topic, reliable: bool, depth: int, source: _Source) -> None:
        if kind := self._class_of(topic):
            qos = quality(reliable=reliable or topic.latched, latched=topic.latched, depth=depth)
            self._listen(topic.name, self.namespace.topic(topic.name), kind, qos, source)

    def _listen(self, name: str, full: str, kind: Any, qos: QoSProfile, source: _Source) -> None:
        self.subscriptions[name] = self.node.create_subscription(kind, full, lambda _: None, qos)
        self._wait_set.add(self.subscriptions[name], source)

    def send(self, outbox: Outbox) -> None:
        for name, value in outbox:
            if name in self.publishers:
                self._publish(name, self._encoders[name](value))

    def send_tally(self, name: str, stamp: int) -> None:
        """Publish how many messages have gone out on each topic, if anybody listens."""
        if self.publishers[name].get_subscription_count():
            with self._sending:
                self.send([(name, Joints(stamp, list(self.counts), list(self.counts.values())))])

    def _publish(self, name: str, message: Any) -> None:
        with self._sending:
            self.publishers[name].publish(message)
            self.counts[name] += 1

    def take(self, timeout_s: float) -> list[Arrival]:
        """Wait for anything, serve the services, and return all messages in the order of sending."""
        arrivals = []
        for subscription, (name, decode, seen, relay, as_bytes) in self._wait_set.wait(timeout_s):
            for message, info in take_all(subscription, raw=as_bytes):
                sent, number = info["source_timestamp"], info.get("publication_sequence_number")
                if seen is not None:
                    same = seen.setdefault((sent, number), [])
                    if same and (not self._shared_instants or _is_among(message, same)):
                        continue
                    same.append(message if self._shared_instants else None)
                    if len(seen) > _REMEMBERED:
                        del seen[next(iter(seen))]
                if relay and self.publishers[relay].get_subscription_count():
                    self._publish(relay, message)
                arrivals.append(Arrival(sent, name, decode(message) if decode else message, number))
        self._wait_set.serve()
        arrivals.sort(key=lambda arrival: (arrival.sent, arrival.topic not in _OPEN_A_TICK))
        return arrivals

    def senders(self, name: str) -> int:
        """How many publishers a subscription has met. Humble can tell only how many there are."""
        subscription = self.subscriptions[name]
        if hasattr(subscription, "get_publisher_count"):
            return int(subscription.get_publisher_count())
        return int(self.node.count_publishers(subscription.topic_name))

    def listeners(self, name: str) -> set[str]:
        """The full names of the nodes that subscribe to one of our topics."""
        return set(listeners_of(self.node, self.publishers[name].topic_name))

    def unmatched(self, readers: dict[str, list[str]]) -> set[str]:
        """The nodes, of those that should read each of our topics, that do not do so yet."""
        waiting: set[str] = set()
        for topic, nodes in readers.items():
            if topic in self.publishers and nodes:
                known = self.listeners(topic)
                waiting |= {node for node in nodes if self.namespace.node(node) not in known}
                if not waiting and self.publishers[topic].get_subscription_count() < len(nodes):
                    waiting |= set(nodes)
        return waiting

    def flush(self, name: str, timeout_s: float) -> None:
        """Wait until reliable subscribers have what was published."""
        self.publishers[name].wait_for_all_acked(Duration(nanoseconds=nanoseconds(timeout_s)))

    def close(self) -> None:
        self._wait_set.close()
