"""The `view` node: it serves the live page, and acts only through the stack's topics and services."""

import os
import time
from collections.abc import Callable, Iterable
from typing import Any

from rcl_interfaces.msg import Parameter, ParameterType, ParameterValue
from rcl_interfaces.srv import SetParameters
from std_srvs.srv import SetBool, Trigger

from vdsim_ros.core import topics, values
from vdsim_ros.core.errors import InputError
from vdsim_ros.core.topics import Topic
from vdsim_ros.plant.plant import Plant
from vdsim_ros.ros.endpoints import Arrival
from vdsim_ros.ros.host import Host
from vdsim_ros.ros.plant.real_time import PACE, fixed_pace
from vdsim_ros.ros.plant.services import PAUSED
from vdsim_ros.ros.wait_set import send_request, take_responses
from vdsim_ros.ros.wiring import MONITOR, PLANT, RECORDER
from vdsim_ros.view.live.controls import POLL_S, Done, RunControls, Setting
from vdsim_ros.view.live.requests import page_topics
from vdsim_ros.view.live.viewer import Viewer

_SAID_ONCE = (topics.CHANGES, topics.RESETS, topics.GAPS)  # and so must not be lost
_PATIENCE_S = 3.0
_NICENESS = 5  # so that on a busy computer, the plant and its controllers come first


class ViewHost(Host, RunControls):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        setup, names = self.wiring.setup, self.endpoints.namespace
        self.pace, self.fixed_pace = self.scenario.ros.real_time_factor, fixed_pace(self.wiring)
        self.no_driving = "In lockstep, only nodes can drive" * self.options.lockstep
        self._published = page_topics(setup, driving=not self.no_driving)
        for topic in self._published:
            self.endpoints.advertise(topic)
        services = {"plant/pause": SetBool, "plant/step": Trigger, "plant/reset": Trigger}
        services |= {
            f"{n}/bridge/arm": SetBool for n, v in setup.vehicles.items() if v.entry.hardware
        }
        self._clients = {
            name: self.node.create_client(kind, names.topic(name))
            for name, kind in services.items()
        }
        self._clients[PLANT] = self.node.create_client(
            SetParameters, f"{names.node(PLANT)}/set_parameters"
        )
        self._awaited: dict[tuple[str, int], tuple[float, Done]] = {}
        self._asked_at = 0
        self._viewer = Viewer(setup, self, self.options.view or "0", names.prefix)
        self._wanted: set[str] = set()
        self._subscribe()

    def run(self) -> int:
        if self.options.wait_for:
            self.await_start(self._not_matched, self._serve)
        self.say_ready()
        os.nice(_NICENESS)
        while not self.stopping():
            self._serve()
        self._hear(self.endpoints.take(0.0))
        return 0

    def close(self) -> None:
        self._viewer.close()
        super().close()

    def pause(self, paused: bool, done: Done) -> None:
        done = _then(lambda: setattr(self, "paused", paused), done)
        self._call("plant/pause", SetBool.Request(data=paused), done)

    def step(self, done: Done) -> None:
        self._call("plant/step", Trigger.Request(), done)

    def reset(self, done: Done) -> None:
        self._call("plant/reset", Trigger.Request(), done)

    def set_pace(self, pace: float, done: Done) -> None:
        self._set(PACE, pace, _then(lambda: setattr(self, "pace", pace), done))

    def settings(self) -> Iterable[Setting]:
        return Plant(self.wiring.setup).live_settings()

    def change(self, key: str, value: Any, done: Done) -> None:
        """The page hears of it at once, for a paused plant publishes nothing."""
        self._set(key, value, _then(lambda: self._viewer.reader.changed.update({key: value}), done))

    def publish(self, topic: Topic, value: Any) -> None:
        self.endpoints.send([(topic.name, value)])
        self._viewer.take(topic.name, value)

    def disarm(self, vehicle: str, done: Done) -> None:
        self._call(f"{vehicle}/bridge/arm", SetBool.Request(data=False), done)

    def _set(self, key: str, value: Any, done: Done) -> None:
        kind = {bool: "bool", float: "double", str: "string"}[type(value)]
        code = getattr(ParameterType, f"PARAMETER_{kind.upper()}")
        parameter = Parameter(name=key, value=ParameterValue(type=code, **{f"{kind}_value": value}))
        self._call(PLANT, SetParameters.Request(parameters=[parameter]), done)

    def _call(self, name: str, request: Any, done: Done) -> None:
        client = self._clients[name]
        if not client.service_is_ready():
            raise InputError(f"{client.srv_name} is not there yet")
        self._awaited[name, send_request(client, request)] = (time.monotonic() + _PATIENCE_S, done)

    def _serve(self) -> None:
        time.sleep(POLL_S)
        self._hear(self.take(0.0))
        for name in {name for name, _ in self._awaited}:
            for number, response in take_responses(self._clients[name]):
                if (name, number) in self._awaited:
                    _, done = self._awaited.pop((name, number))
                    self._asked_at = time.time_ns()
                    done(_refusal(response))
        for (name, number), (deadline, done) in list(self._awaited.items()):
            if time.monotonic() > deadline:
                del self._awaited[name, number]
                done(f"{self._clients[name].srv_name} did not answer")
        self._viewer.poll()
        if self._wanted is not self._viewer.wanted:
            self._subscribe()

    def _hear(self, arrivals: list[Arrival]) -> None:
        """Anyone may pause the plant, and its diagnostics tell whether somebody has."""
        prefix = self.endpoints.namespace.prefix
        for sent, topic, value, _ in arrivals:
            self._viewer.take(topic, value)
            if topic == topics.DIAGNOSTICS.name and sent > self._asked_at:
                names = {status.name for status in value.statuses}
                if f"{prefix}{next(iter(self.scenario.vehicles))}/commands" in names:
                    self.paused = prefix + PAUSED in names

    def _subscribe(self) -> None:
        """Not to a goal, for a one-shot publisher might then send it to this node alone."""
        viewer, ours = self._viewer, {topic.name for topic in self._published}
        for name in self._wanted - viewer.wanted:
            if name in self.endpoints.subscriptions:
                self.endpoints.unsubscribe(name)
        for name in viewer.wanted - self._wanted - ours:
            topic = viewer.topics[name]
            depth = 1 if topic.kind in (values.Scan, values.Cloud, values.Detections) else 200
            self.endpoints.subscribe(topic, reliable=topic in _SAID_ONCE, depth=depth)
        self._wanted = viewer.wanted

    def _not_matched(self) -> set[str]:
        """The run's result must hear of all that is done, and the page of the first tick."""
        readers = [name for name in self.options.wait_for if name in (MONITOR, RECORDER)]
        once = (topic.name for topic in _SAID_ONCE if topic.name in self.endpoints.subscriptions)
        heard = all(map(self.endpoints.senders, once))
        return self.endpoints.unmatched({topics.ACTIONS.name: readers}) | (
            set() if heard else {PLANT}
        )


def _then(act: Callable[[], None], done: Done) -> Done:
    def both(refusal: str) -> None:
        if not refusal:
            act()
        done(refusal)

    return both


def _refusal(response: Any) -> str:
    if isinstance(response, SetParameters.Response):
        return "; ".join(result.reason for result in response.results if not result.successful)
    return "" if response.success else response.message
