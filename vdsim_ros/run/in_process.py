"""What functions and FMUs share: whichever host has the plant steps them, after every other part."""

import contextlib
from collections.abc import Sequence

from vdsim_ros.control import assist
from vdsim_ros.core.part import Outbox, Part
from vdsim_ros.core.values import nanoseconds
from vdsim_ros.plant.gaps import FunctionCommand
from vdsim_ros.plant.plant import Plant
from vdsim_ros.scenario.controller_settings import ControllerParams


def topics_of(params: ControllerParams) -> tuple[str, str]:
    """Where a function or an FMU sends its commands, and any path."""
    leaf = assist.TOPIC if params.role == "assist" else "cmd/actuators"
    return f"{params.vehicle}/{leaf}", f"{params.vehicle}/cmd/path"


class InProcessController(Part):
    """It answers `every` so many nanoseconds, and its answer applies from that tick on."""

    def __init__(self, plant: Plant, name: str, params: ControllerParams) -> None:
        self.plant, self.name, self.vehicle = plant, name, str(params.vehicle)
        self.assists = params.role == "assist"
        self.torques = plant.vehicles[self.vehicle].arbiter.torque_names
        self._torque_set = frozenset(self.torques)
        self.every = nanoseconds(params.period_s or 0.0) or plant.setup.dt
        self.held = contextlib.ExitStack()
        self._topic, self._path_topic = sent = topics_of(params)
        self.outputs = [topic for topic in plant.inputs if topic.name in sent]

    def answer(self, now: int) -> Outbox:
        raise NotImplementedError

    def step(self, now: int) -> Outbox:
        return self.answer(now) if now % self.every < self.plant.setup.dt else []

    def command(
        self, now: int, names: Sequence[str], values: Sequence[float]
    ) -> tuple[str, FunctionCommand]:
        efforts = values if not self._torque_set.isdisjoint(names) else ()
        return self._topic, FunctionCommand(now, names, values, (), efforts)

    def close(self) -> None:
        self.held.close()
