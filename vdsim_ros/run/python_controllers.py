"""A Python function in the place of a controller node, so that a scenario's checks serve without ROS."""

import copy
from collections.abc import Callable, Mapping
from typing import Any

from vdsim_ros.control.ladder import Cmd, CmdL8, named_values_of
from vdsim_ros.core import topics
from vdsim_ros.core.errors import InputError, suggest
from vdsim_ros.core.part import Outbox, Part
from vdsim_ros.core.values import Route, nanoseconds
from vdsim_ros.engine.states import measured_state
from vdsim_ros.plant.gaps import FunctionCommand
from vdsim_ros.plant.plant import Plant
from vdsim_ros.scenario.controller_settings import ControllerParams


class Readings:
    """What a controller can know: the fields of `MeasuredState`, and the equipment's readings."""

    def __init__(self, plant: Plant, index: int) -> None:
        self._equipment = plant.simulation.equipment.get(index, {})
        vars(self).update(measured_state(plant.simulation, index)._asdict())

    def reading(self, name: str) -> Any:
        """The newest output of the piece of equipment with this name."""
        if name not in self._equipment:
            raise InputError(f"the vehicle carries no '{name}'; {suggest(name, self._equipment)}")
        return copy.copy(self._equipment[name].reading())

    def scan(self, name: str = "scan") -> Any:
        """The newest ranges of a lidar."""
        return self.reading(name)


Controller = Callable[[Readings], Cmd | Mapping[str, float] | None]
Controllers = Mapping[str, Controller]


class PythonController(Part):
    """It is called each tick, or each `period_s`, and its answer applies from that tick to the next."""

    def __init__(self, plant: Plant, params: ControllerParams, function: Controller) -> None:
        self._plant, self._function, self._vehicle = plant, function, str(params.vehicle)
        self.name = f"{self._vehicle}/controller"
        self._index = list(plant.vehicles).index(self._vehicle)
        self._period = nanoseconds(params.period_s or 0.0) or plant.setup.dt

    def step(self, now: int) -> Outbox:
        if now % self._period >= self._plant.setup.dt:
            return []
        command, outbox = self._function(Readings(self._plant, self._index)), []
        if command is None:
            return []
        torques = self._plant.vehicles[self._vehicle].arbiter.torque_names
        if isinstance(command, CmdL8):
            points = [(x, y, 0.0) for x, y, *_ in command.path]
            outbox.append((f"{self._vehicle}/cmd/path", Route(now, points)))
        given = command if isinstance(command, Mapping) else named_values_of(command, torques)
        values = [float(value) for value in given.values()]
        efforts = values if any(name in torques for name in given) else ()
        return [
            *outbox,
            (
                topics.command(self._vehicle).name,
                FunctionCommand(now, list(given), values, (), efforts),
            ),
        ]
