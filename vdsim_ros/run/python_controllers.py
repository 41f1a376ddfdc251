"""A Python function in the place of a controller node, so that a scenario's checks serve without ROS."""

import contextlib
import copy
import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any

from vdsim_ros.control.ladder import Cmd, CmdL8, named_values_of
from vdsim_ros.core.errors import InputError, RunError, SettingError, in_file, suggest, under_key
from vdsim_ros.core.own_imports import OwnImports
from vdsim_ros.core.part import Outbox
from vdsim_ros.core.values import Route
from vdsim_ros.engine.states import measured_state
from vdsim_ros.plant.plant import Plant
from vdsim_ros.run.in_process import InProcessController
from vdsim_ros.scenario.controller_settings import ControllerParams


class Readings:
    """What a controller can know: the fields of `MeasuredState`, and the equipment's readings.

    An assist also has what whoever drives has `asked` for.
    """

    def __init__(self, plant: Plant, index: int, asked: dict[str, float]) -> None:
        self.asked = asked
        self._equipment = plant.simulation.equipment.get(index, {})
        vars(self).update(measured_state(plant.simulation, index)._asdict())

    def reading(self, name: str) -> Any:
        """The newest output of the piece of equipment with this name."""
        return copy.copy(self._carried(name).reading())

    def reading_time(self, name: str) -> float:
        """When that sensor's reading was taken, as `t` counts."""
        return float(self._carried(name).reading_time())

    def nearest(self, name: str) -> tuple[float, float]:
        """The range and range rate of the nearest object in the path of an object detector."""
        distance, rate = self._carried(name).read_figures()
        return distance, rate

    def _carried(self, name: str) -> Any:
        if name not in self._equipment:
            raise InputError(f"the vehicle carries no '{name}'; {suggest(name, self._equipment)}")
        return self._equipment[name]

    def scan(self, name: str = "scan") -> Any:
        """The newest ranges of a lidar."""
        return self.reading(name)


Controller = Callable[[Readings], Cmd | Mapping[str, float] | None]
Controllers = Mapping[str, Controller]


def function_parts(
    plant: Plant, given: Controllers, name_process: Callable[[str], object] = str
) -> list[InProcessController]:
    """One for each function and FMU. Functions that are `given` replace the scenario's own.

    An FMU's process calls `name_process` with its title, for a host that watches processes.
    """
    setup = plant.setup
    found: list[InProcessController] = []
    with contextlib.ExitStack() as opened:
        if any(params.function for params in setup.scenario.controllers.values()):
            imports = opened.enter_context(contextlib.closing(OwnImports(setup.code_folders())))
        for name, params in setup.scenario.controllers.items():
            if function := given.get(name):
                found.append(PythonController(plant, name, params, function))
            elif params.function:
                found.append(NamedFunction(plant, name, params, imports))
            elif params.fmu:
                from vdsim_ros.run.fmu.controller import FmuController

                found.append(FmuController(plant, name, name_process))
        for part in found[:1]:
            part.held.push(opened.pop_all())
    return found


def _with_params(params: ControllerParams, imports: OwnImports) -> Any:
    """A class is made with the `params`, and a function is called with them."""
    with under_key("function"):
        found = imports.load(str(params.function))
    keywords = copy.deepcopy(params.params)
    try:
        if inspect.isclass(found):
            found, keywords = found(**keywords), {}
        inspect.signature(found).bind(None, **keywords)
    except (Exception, SystemExit) as error:  # the user's code may raise anything
        problem = f"{params.function} cannot take a car and these `params`: {error}"
        raise SettingError("", problem) from error
    return functools.partial(found, **keywords)


class PythonController(InProcessController):
    def __init__(
        self, plant: Plant, name: str, params: ControllerParams, function: Controller
    ) -> None:
        super().__init__(plant, name, params)
        self._function, self._index = function, list(plant.vehicles).index(self.vehicle)

    def answer(self, now: int) -> Outbox:
        asked = self.plant.vehicles[self.vehicle].asked()
        command, outbox = self._function(Readings(self.plant, self._index, asked)), []
        if command is None:
            return []
        if isinstance(command, CmdL8):
            if self.assists:
                raise RunError(f"{self.name} gave a path, which an assist cannot do")
            points = [(x, y, 0.0) for x, y, *_ in command.path]
            outbox.append((self._path_topic, Route(now, points)))
        given = command if isinstance(command, Mapping) else named_values_of(command, self.torques)
        return [*outbox, self.command(now, list(given), [float(one) for one in given.values()])]


class NamedFunction(PythonController):
    """One that the scenario names. A reset starts it anew, with the modules beside the scenario."""

    def __init__(
        self, plant: Plant, name: str, params: ControllerParams, imports: OwnImports
    ) -> None:
        def load() -> Any:
            with in_file(plant.setup.source), under_key(f"controllers.{name}"):
                return _with_params(params, imports)

        super().__init__(plant, name, params, load())
        self._load, self._imports, self._is_stale = load, imports, False

    def answer(self, now: int) -> Outbox:
        if self._is_stale:  # only now, so that functions of one module still share it
            self._function, self._is_stale = self._load(), False
        return super().answer(now)

    def restart(self) -> None:
        self._imports.begin()
        self._is_stale = True
