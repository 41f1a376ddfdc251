"""The only use of rclpy's private interface: wait for a whole node at once, then take what came.

rclpy's public way is an executor, which costs 400 to 1,000 microseconds for each callback, and so
cannot carry a 1 kHz plant or a large fleet. Its wait set and its handles cost a tenth of that. They
are the same in Humble, Jazzy and Kilted, and if a release changes them, only this file has to follow.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node

from vdsim_ros.core.values import nanoseconds


class Later(NamedTuple):
    """What a service's callback returns to answer later: once `response` gives something."""

    response: Callable[[], Any]


class WaitSet:
    """Waits on the subscriptions that were added, and on every service of the node."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._subscriptions: dict[int, tuple[Any, Any]] = {}
        self._wait_set: Any = None
        self._size = (0, 0)
        self._unanswered: list[tuple[Any, Any, Later]] = []

    def add(self, subscription: Any, label: Any) -> None:
        self._subscriptions[subscription.handle.pointer] = (subscription, label)

    def remove(self, topic: str) -> None:
        """Destroy the subscriptions whose label starts with this name of a topic."""
        for pointer, (subscription, (name, *_)) in list(self._subscriptions.items()):
            if name == topic:
                del self._subscriptions[pointer]
                self._node.destroy_subscription(subscription)

    def wait(self, timeout_s: float) -> list[tuple[Any, Any]]:
        """Each subscription that has messages, with its label."""
        services = list(self._node.services)
        if self._size != (size := (len(self._subscriptions), len(services))):
            self._size, context = size, self._node.context.handle
            readers, servers = size
            self._wait_set = rclpy_implementation.WaitSet(readers, 0, 0, 0, servers, 0, context)
        wait_set = self._wait_set
        wait_set.clear_entities()
        for subscription, _ in self._subscriptions.values():
            wait_set.add_subscription(subscription.handle)
        for service in services:
            wait_set.add_service(service.handle)
        wait_set.wait(nanoseconds(max(timeout_s, 0.0)))
        return [self._subscriptions[ready] for ready in wait_set.get_ready_entities("subscription")]

    def serve(self) -> None:
        """Answer one request of each service that the last `wait` found ready."""
        ready = self._wait_set.get_ready_entities("service")
        for service in self._node.services if ready else ():
            if service.handle.pointer in ready:
                request, header = service.handle.service_take_request(service.srv_type.Request)
                if request is not None:
                    response = service.callback(request, service.srv_type.Response())
                    if isinstance(response, Later):
                        self._unanswered.append((service, header, response))
                    else:
                        service.send_response(response, header)
        for waiting in list(self._unanswered):
            service, header, later = waiting
            if (response := later.response()) is not None:
                self._unanswered.remove(waiting)
                service.send_response(response, header)

    def close(self) -> None:
        if self._wait_set is not None:
            self._wait_set.destroy_when_not_in_use()


def send_request(client: Any, request: Any) -> int:
    """Returns the number that the response will bear."""
    return int(client.handle.send_request(request))


def take_responses(client: Any) -> Iterator[tuple[int, Any]]:
    """Each response that has come, with the number of its request."""
    while True:
        header, response = client.handle.take_response(client.srv_type.Response)
        if header is None:
            return
        yield header.request_id.sequence_number, response


def take_all(subscription: Any, *, raw: bool) -> Iterator[tuple[Any, dict[str, Any]]]:
    """Each waiting message with its details, up to a queue's worth, so that a flood cannot hold us."""
    for _ in range(subscription.qos_profile.depth):
        if (taken := subscription.handle.take_message(subscription.msg_type, raw)) is None:
            return
        yield taken
