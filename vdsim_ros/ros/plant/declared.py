"""Make sure that the `params` of controllers have reached a node. ROS drops the others in silence."""

import array
import time
from collections.abc import Sequence
from typing import Any

from rcl_interfaces.srv import GetParameters, ListParameters
from rclpy.node import Node
from rclpy.parameter import parameter_value_to_python

from vdsim_ros.core.errors import SettingError, in_file, suggest
from vdsim_ros.ros.wait_set import send_request, take_responses
from vdsim_ros.scenario.setup import Setup

_PATIENCE_S, _ASKING_S = 5.0, 0.25


class _Asker:
    """`values` are those of one node's parameters that we care for, and `names` all that it has."""

    def __init__(self, node: Node, other: str, wanted: set[str]) -> None:
        self._list = node.create_client(ListParameters, f"{other}/list_parameters")
        self._get = node.create_client(GetParameters, f"{other}/get_parameters")
        self._wanted, self._due = wanted, 0.0
        self._asked: dict[int, list[str]] = {}
        self.names: list[str] = []
        self.values: dict[str, Any] = {}

    def poll(self) -> None:
        if time.monotonic() > self._due and self._list.service_is_ready():
            self._due = time.monotonic() + _ASKING_S
            send_request(self._list, ListParameters.Request())
        for _, response in take_responses(self._list):
            self.names = response.result.names
            if names := sorted(self._wanted.intersection(self.names)):
                self._asked[send_request(self._get, GetParameters.Request(names=names))] = names
        for number, response in take_responses(self._get):
            for name, value in zip(self._asked.pop(number, ()), response.values, strict=False):
                plain = parameter_value_to_python(value)
                self.values[name] = list(plain) if isinstance(plain, array.array) else plain


class DeclaredParameters:
    def __init__(self, node: Node, setup: Setup) -> None:
        self._node, self._source = node, setup.source
        self._open = {
            (name, key): value
            for name, controller in setup.scenario.programs().items()
            for key, value in controller.ros_parameters().items()
        }
        self._askers: dict[str, _Asker] = {}
        self._deadline: float | None = None

    def unconfirmed(self, nodes: Sequence[str]) -> set[str]:
        """The controllers with a parameter that none of `nodes` has yet. In the end it raises."""
        if not self._open:
            return set()
        self._deadline = self._deadline or time.monotonic() + _PATIENCE_S
        for other in nodes:
            if other not in self._askers:
                self._askers[other] = _Asker(self._node, other, {key for _, key in self._open})
            self._askers[other].poll()
        self._open = {
            (name, key): value
            for (name, key), value in self._open.items()
            if not any(asker.values.get(key) == value for asker in self._askers.values())
        }
        if self._open and time.monotonic() > self._deadline:
            name, key = next(iter(self._open))
            with in_file(self._source):
                raise SettingError(f"controllers.{name}.params.{key}", self._problem(key))
        return {name for name, _ in self._open}

    def _problem(self, key: str) -> str:
        for other, asker in self._askers.items():
            if key in asker.values:
                return (
                    f"did not reach {other}, which has {asker.values[key]!r}; if a script or a launch "
                    f"file starts it, pass the value on by writing {{{key}}} in the command"
                )
        known = sorted({name for asker in self._askers.values() for name in asker.names})
        if not known:
            return "cannot be confirmed, as no node answers on its parameter services"
        return f"is a parameter that no node declared; {suggest(key, known)}"
