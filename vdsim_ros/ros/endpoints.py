"""A node's publishers, subscriptions and services, driven without an executor.

An executor costs several hundred microseconds for each callback. Here one wait covers the whole node,
and everything that has arrived is then taken in a burst.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from rclpy.duration import Duration
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from vdsim_ros.core.part import Outbox
from vdsim_ros.core.topics import Topic
from vdsim_ros.core.values import nanoseconds
from vdsim_ros.messages.decode import DECODERS
from vdsim_ros.messages.encode import Encoder
from vdsim_ros.messages.libraries import RosClasses, ros_class
from vdsim_ros.messages.names import TYPE_NAMES, Namespace

DEPTH = 1000


class Arrival(NamedTuple):
    """`sent` is the publisher's wall time, and `number` counts that publisher's messages."""

    sent: int
    topic: str
    value: Any
    number: int | None


def quality(*, reliable: bool = True, latched: bool = False, depth: int = DEPTH) -> QoSProfile:
    return QoSProfile(
        depth=depth,
        reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
    )


class Endpoints:
    """A topic whose message package is not installed is left out, and its package is in `missing`."""

    def __init__(self, node: Node, namespace: Namespace) -> None:
        self.node, self.namespace = node, namespace
        self.publishers: dict[str, Any] = {}
        self.subscriptions: dict[str, Any] = {}
        self.counts: dict[str, int] = {}
        self.missing: set[str] = set()
        self._encoders: dict[str, Encoder] = {}
        self._sources: dict[int, tuple[str, Any, Callable[[Any], Any] | None]] = {}
        self._wait_set: Any = None
        self._size = (0, 0)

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
            self._encoders[topic.name] = Encoder(RosClasses(), self.namespace, topic)
            self.counts[topic.name] = 0

    def subscribe(
        self, topic: Topic, *, reliable: bool, raw: bool = False, depth: int = DEPTH
    ) -> None:
        """A raw subscription yields bytes in place of values."""
        if topic.name not in self.subscriptions and (kind := self._class_of(topic)):
            qos = quality(reliable=reliable or topic.latched, latched=topic.latched, depth=depth)
            name = self.namespace.topic(topic.name)
            subscription = self.node.create_subscription(kind, name, lambda _: None, qos)
            self.subscriptions[topic.name] = subscription
            decode = None if raw else DECODERS[topic.kind]
            self._sources[subscription.handle.pointer] = (topic.name, subscription, decode)

    def send(self, outbox: Outbox) -> None:
        for name, value in outbox:
            if publisher := self.publishers.get(name):
                publisher.publish(self._encoders[name](value))
                self.counts[name] += 1

    def take(self, timeout_s: float) -> list[Arrival]:
        """Wait for anything, serve the services, and return all messages in the order of sending."""
        services = list(self.node.services)
        if self._size != (size := (len(self._sources), len(services))):
            self._size, context = size, self.node.context.handle
            self._wait_set = rclpy_implementation.WaitSet(size[0], 0, 0, 0, size[1], 0, context)
        wait_set = self._wait_set
        wait_set.clear_entities()
        for _, subscription, _ in self._sources.values():
            wait_set.add_subscription(subscription.handle)
        for service in services:
            wait_set.add_service(service.handle)
        wait_set.wait(nanoseconds(max(timeout_s, 0.0)))
        arrivals = []
        for pointer in wait_set.get_ready_entities("subscription"):
            name, subscription, decode = self._sources[pointer]
            for _ in range(subscription.qos_profile.depth):  # a flood must not hold the node here
                if (
                    taken := subscription.handle.take_message(subscription.msg_type, decode is None)
                ) is None:
                    break
                message, info = taken
                value, number = (
                    decode(message) if decode else message,
                    info.get("publication_sequence_number"),
                )
                arrivals.append(Arrival(info["source_timestamp"], name, value, number))
        if ready := wait_set.get_ready_entities("service"):
            for service in services:
                if service.handle.pointer in ready:
                    _serve(service)
        arrivals.sort(key=lambda arrival: arrival.sent)
        return arrivals

    def listeners(self, name: str) -> set[str]:
        """The full names of the nodes that subscribe to one of our topics."""
        found = self.node.get_subscriptions_info_by_topic(self.publishers[name].topic_name)
        return {f"{info.node_namespace.rstrip('/')}/{info.node_name}" for info in found}

    def flush(self, name: str, timeout_s: float) -> None:
        """Wait until reliable subscribers have what was published."""
        self.publishers[name].wait_for_all_acked(Duration(nanoseconds=nanoseconds(timeout_s)))

    def close(self) -> None:
        if self._wait_set is not None:
            self._wait_set.destroy_when_not_in_use()


def _serve(service: Any) -> None:
    request, header = service.handle.service_take_request(service.srv_type.Request)
    if request is not None:
        service.send_response(service.callback(request, service.srv_type.Response()), header)
