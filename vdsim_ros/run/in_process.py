"""What functions and FMUs share: whichever host has the plant steps them, after every other part."""

import contextlib
import math
from collections.abc import Sequence

from vdsim_ros.control import assist
from vdsim_ros.control.settings import CommandParams
from vdsim_ros.core.errors import SettingError, in_file, under_key
from vdsim_ros.core.part import Outbox, Part
from vdsim_ros.core.values import nanoseconds
from vdsim_ros.plant.gaps import LATERAL, LONGITUDINAL, FunctionCommand, axes_of
from vdsim_ros.plant.plant import Plant
from vdsim_ros.scenario.controller_settings import ControllerParams


def topics_of(params: ControllerParams) -> tuple[str, str]:
    """Where a function or an FMU sends its commands, and any path."""
    leaf = assist.TOPIC if params.role == "assist" else "cmd/actuators"
    return f"{params.vehicle}/{leaf}", f"{params.vehicle}/cmd/path"


def _check_period(params: ControllerParams, commands: CommandParams) -> None:
    """Past its timeout, a car would brake or hold its steering between two answers."""
    timeouts = {LONGITUDINAL: commands.longitudinal_timeout_s, LATERAL: commands.lateral_timeout_s}
    for axis in axes_of(params):
        if (params.period_s or 0.0) > timeouts.get(axis, math.inf):
            limit = f"vehicles.{params.vehicle}.commands.{axis}_timeout_s, {timeouts[axis]:g}"
            problem = f"must be at most {limit}, or its commands would lapse between answers"
            raise SettingError("period_s", problem, params.period_s)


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
        entry = plant.setup.vehicles[self.vehicle].entry
        if params.is_in_process and not self.assists:
            with in_file(plant.setup.source), under_key(f"controllers.{name}"):
                _check_period(params, entry.commands)
        has_rival = entry.driver or (entry.hardware and entry.hardware.drives)
        self._repeats = has_rival and not self.assists  # or that would win between answers
        self._last: Outbox = []

    def answer(self, now: int) -> Outbox:
        raise NotImplementedError

    def step(self, now: int) -> Outbox:
        if now % self.every < self.plant.setup.dt:
            self._last = self.answer(now)
            return self._last
        return [(t, v._replace(stamp=now)) for t, v in self._last] if self._repeats else []

    def command(
        self, now: int, names: Sequence[str], values: Sequence[float]
    ) -> tuple[str, FunctionCommand]:
        efforts = values if not self._torque_set.isdisjoint(names) else ()
        return self._topic, FunctionCommand(now, names, values, (), efforts)

    def restart(self) -> None:
        self._last = []

    def close(self) -> None:
        self.held.close()
