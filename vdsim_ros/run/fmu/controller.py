"""The part that feeds an FMU with a link's signals, and commands with its outputs."""

import logging
import math
from collections.abc import Callable
from typing import Any, NamedTuple

from vdsim_ros.core import topics
from vdsim_ros.core.errors import SettingError, in_file, under_key
from vdsim_ros.core.part import Outbox
from vdsim_ros.core.values import SECOND
from vdsim_ros.link import signals
from vdsim_ros.link.readings import SensorReadings
from vdsim_ros.link.settings import HardwareSettings
from vdsim_ros.plant.plant import Plant
from vdsim_ros.run.fmu.archive import Archive, read_archive
from vdsim_ros.run.fmu.instance import Instance
from vdsim_ros.run.fmu.variables import Wire, join, start_values
from vdsim_ros.run.in_process import InProcessController
from vdsim_ros.run.parts import follower_of
from vdsim_ros.scenario.setup import Setup


class Connections(NamedTuple):
    """`sent` describes each signal among the `inputs`."""

    archive: Archive
    start: dict[str, Any]
    inputs: list[Wire]
    outputs: list[Wire]
    sent: dict[str, signals.LinkSignal]


def connect(setup: Setup, name: str) -> Connections:
    """Hold a controller's settings against its FMU, and run none of that. Raises SettingError."""
    params = setup.scenario.controllers[name]
    vehicle = setup.vehicles[str(params.vehicle)]
    link = HardwareSettings(
        mode="controller", role="assist" if params.role == "assist" else "drive"
    )
    sent = signals.outgoing(link, vehicle.layout, list(vehicle.entry.object_detectors))
    received = signals.incoming(link, vehicle.layout)
    with in_file(setup.source), under_key(f"controllers.{name}"):
        archive = read_archive(str(params.fmu))
        with under_key("params"):
            start = start_values(archive.model, params.flat_params())
        with under_key("inputs"):
            units = {key: signal.unit for key, signal in sent.items()}
            inputs = join(archive.model, "input", params.inputs, units)
            for wire in inputs:
                if wire.variable.name in start:
                    raise SettingError(wire.variable.name, "is also given in `params`")
                if sent[wire.signal].source == signals.DRIVER and not vehicle.path:
                    problem = f"needs a driver with a path, to give {wire.signal}"
                    raise SettingError(wire.variable.name, problem)
        with under_key("outputs"):
            units = {key: signal.unit for key, signal in received.items() if key != signals.TIME}
            outputs = join(archive.model, "output", params.outputs, units)
            signals.check_commands(names := [wire.signal for wire in outputs], vehicle.layout, "")
            for twice in (one for one in names if names.count(one) > 1):
                raise SettingError("", f"has {twice} twice")
    return Connections(archive, start, inputs, outputs, {w.signal: sent[w.signal] for w in inputs})


class FmuController(InProcessController):
    """Each period it sets the inputs, steps the FMU over that period, and commands at once."""

    def __init__(self, plant: Plant, name: str, name_process: Callable[[str], object]) -> None:
        setup = plant.setup
        params, joined = setup.scenario.controllers[name], connect(setup, name)
        super().__init__(plant, name, params)
        vehicle = setup.vehicles[self.vehicle]
        self._readings = SensorReadings(self.vehicle, joined.sent, vehicle.layout)
        self._sent = [wire.signal for wire in joined.inputs]
        self._commands = [wire.signal for wire in joined.outputs]
        self.inputs, self._follower = list(self._readings.topics), None
        if any(signal.source == signals.DRIVER for signal in joined.sent.values()):
            self._follower = follower_of(vehicle)
            self.inputs = list(dict.fromkeys([*self.inputs, topics.odom(self.vehicle)]))
        self._readings.values |= dict.fromkeys(self._sent, 0.0)
        _name_unconnected(name, joined)
        with in_file(setup.source), under_key(f"controllers.{name}"):
            self._fmu = Instance(name, *joined[:4], self.every, params.timeout_s)
        self._fmu.name_process = name_process
        self.held.callback(self._fmu.close)

    def receive(self, topic: str, value: Any) -> None:
        self._readings.take(topic, value)
        if self._follower and topic == topics.odom(self.vehicle).name:
            known = all(map(math.isfinite, (*value.position, value.yaw, *value.linear)))
            speed, heading = self._follower(value) if known else (math.nan, math.nan)
            if math.isfinite(speed + heading):
                self._readings.values.update(target_speed=speed, target_heading=heading)

    def answer(self, now: int) -> Outbox:
        values = self._readings.values
        values[signals.TIME] = (now - self.plant.started) / SECOND
        given = self._fmu.step([values[name] for name in self._sent])
        return [self.command(now, self._commands, given)]

    def restart(self) -> None:
        self._fmu.restart()
        self._readings.values |= dict.fromkeys(self._sent, 0.0)
        if self._follower:
            self._follower.restart()

    def moved(self, vehicle: str) -> None:
        if self._follower and vehicle == self.vehicle:
            self._follower.moved()


def _name_unconnected(name: str, joined: Connections) -> None:
    given = {wire.variable.name for wire in joined.inputs} | set(joined.start)
    inputs = (v.name for v in joined.archive.model.modelVariables if v.causality == "input")
    if left := ", ".join(name for name in inputs if name not in given):
        logging.getLogger(__name__).warning(
            "warning: controllers.%s: these inputs keep their start values: %s", name, left
        )
