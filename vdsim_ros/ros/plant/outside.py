"""The users' own topics, services and Nav2: what signals read, and what steps write, call and send."""

import functools
import math
import operator
import time
from collections.abc import Mapping
from typing import Any

from vdsim_ros.core.errors import RunError, SettingError, in_file, suggest, under_key
from vdsim_ros.plant.plant import Plant
from vdsim_ros.ros.endpoints import Endpoints, listeners_of, quality
from vdsim_ros.ros.plant.navigator import Navigator
from vdsim_ros.ros.users_topics import interface_of, offer_of
from vdsim_ros.ros.wait_set import send_request, take_all, take_responses
from vdsim_ros.ros.wiring import MONITOR, PLANT, RECORDER, VIEW
from vdsim_ros.scenario.step_settings import ACTION

_UNNAMED = "_NODE_NAME_UNKNOWN_"  # until discovery has told whose subscription it is
_HEAD_START_S = 1e-6  # or else, on virtual time, what a step sends would race with the next tick


def filled(message: Any, fields: Any) -> Any:
    """The message, with these fields set."""
    if not isinstance(fields, Mapping):
        raise SettingError("", "must be a mapping of fields", fields)
    known = message.get_fields_and_field_types()
    for key, value in fields.items():
        with under_key(str(key)):
            if key not in known:
                raise SettingError("", f"is not a field; {suggest(key, known)}")
            try:
                setattr(message, key, _converted(known[key], getattr(message, key), value))
            except (AssertionError, TypeError, ValueError, OverflowError) as error:
                if isinstance(error, SettingError):
                    raise
                raise SettingError("", f"must be of the type {known[key]}", value) from None
    return message


def _converted(kind: str, present: Any, value: Any) -> Any:
    item = kind.removeprefix("sequence<").split("[")[0].split(",")[0].removesuffix(">")
    if kind.startswith("sequence<") or kind.endswith("]"):
        if not isinstance(value, list):
            raise TypeError
        return [_converted(item, None, one) for one in value]
    if "/" in kind:
        return filled(present or interface_of(kind.replace("/", "/msg/"))(), value)
    wanted = {"boolean": bool, "double": float, "float": float}.get(
        kind, int if "int" in kind else str
    )
    if type(value) is not wanted and (wanted, type(value)) != (float, int):
        raise TypeError
    return wanted(value)


class Outside:
    """Call `poll` now and then, which finds the topics, and `exchange` before each tick."""

    def __init__(self, endpoints: Endpoints, plant: Plant) -> None:
        self._node, self._name, self._plant = endpoints.node, endpoints.namespace.outside, plant
        self._subscriptions: dict[str, Any] = {}
        self._messages: dict[int, tuple[Any, Any]] = {}
        self._calls: dict[int, tuple[Any, Any]] = {}
        self._navigators: dict[str, Navigator] = {}
        self._our_nodes = {*map(endpoints.namespace.node, (PLANT, MONITOR, RECORDER, VIEW))}
        self._published = False
        self._request: int | None = None
        for number, step in enumerate(plant.setup.scenario.steps):
            with in_file(plant.setup.source):
                if step.publish:
                    with under_key(f"steps.{number}.publish"):
                        kind, name = interface_of(step.publish.type), self._name(step.publish.topic)
                        with under_key("message"):
                            message = filled(kind(), step.publish.message)
                    self._messages[number] = self._node.create_publisher(kind, name, 10), message
                if step.call:
                    with under_key(f"steps.{number}.call"):
                        kind, name = interface_of(step.call.type), self._name(step.call.service)
                        with under_key("request"):
                            request = filled(kind.Request(), step.call.request)
                    self._calls[number] = self._node.create_client(kind, name), request
                if step.goal and (vehicle := str(step.goal.vehicle)) not in self._navigators:
                    with under_key(f"steps.{number}.goal"):
                        action = self._name(step.goal.ros_name(ACTION))
                        self._navigators[vehicle] = Navigator(self._node, action)

    def restart(self) -> None:
        """The plant is reset, or the run is over."""
        self._published, self._request = False, None
        for navigator in self._navigators.values():
            navigator.cancel()

    def poll(self) -> None:
        for topic in {topic for topic, _ in self._plant.signals.heard} - set(self._subscriptions):
            if offer := offer_of(self._node, self._name(topic)):
                try:
                    kind = interface_of(offer.type_name)
                except SettingError as error:
                    raise RunError(f"topic('{topic}'): its {error}") from None
                qos = quality(reliable=offer.latched, latched=offer.latched, depth=1)
                subscription = self._node.create_subscription(
                    kind, self._name(topic), lambda _: None, qos
                )
                self._subscriptions[topic] = subscription

    def exchange(self) -> None:
        heard, steps = self._plant.signals.heard, self._plant.steps
        for topic, subscription in self._subscriptions.items():
            for message, _ in take_all(subscription, raw=False):
                heard |= {key: _number_in(message, *key) for key in heard if key[0] == topic}
        for vehicle in steps.goals.open:
            if (failure := self._navigators[vehicle].result()) is not None:
                steps.goals.answer(vehicle, failure)
        if (number := steps.for_ros) is not None and not steps.delivered:
            steps.delivered = self._publish(number) and self._call(number) and self._send(number)
            if steps.delivered:
                self._published, self._request = False, None
            time.sleep(_HEAD_START_S)

    def _send(self, number: int) -> bool:
        goal = self._plant.setup.scenario.steps[number].goal
        return not goal or self._navigators[str(goal.vehicle)].send(goal)

    def _publish(self, number: int) -> bool:
        if number in self._messages and not self._published:
            publisher, message = self._messages[number]
            if not self._reaches_a_user(publisher):
                return False
            publisher.publish(message)
            self._published = True
        return True

    def _reaches_a_user(self, publisher: Any) -> bool:
        """Our own nodes may listen too, for a signal or a recording."""
        if not (matched := publisher.get_subscription_count()):
            return False
        nodes = listeners_of(self._node, publisher.topic_name)
        ours = sum(name in self._our_nodes or name.endswith(_UNNAMED) for name in nodes)
        return bool(min(matched, len(nodes)) > ours)

    def _call(self, number: int) -> bool:
        if number not in self._calls:
            return True
        client, request = self._calls[number]
        if self._request is None and client.service_is_ready():
            self._request = send_request(client, request)
        response = dict(take_responses(client)).get(self._request or -1)
        if not getattr(response, "success", True):
            reason = getattr(response, "message", "") or "its `success` is false"
            raise RunError(f"steps.{number}.call: {client.srv_name} failed: {reason}")
        return response is not None


def _number_in(message: Any, topic: str, field: tuple[str | int, ...]) -> float:
    def inside(found: Any, key: str | int) -> Any:
        return operator.getitem(found, key) if isinstance(key, int) else getattr(found, key)

    try:
        found = functools.reduce(inside, field, message)
        return float(found + 0)
    except IndexError:
        return math.nan
    except (AttributeError, TypeError):
        way = ".".join(map(str, field))
        raise RunError(
            f"topic('{topic}'): a {type(message).__name__} has no number {way}"
        ) from None
