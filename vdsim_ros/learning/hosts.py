"""What an episode is simulated on. For one vehicle alone, both give the same bits."""

from collections.abc import Mapping, Sequence
from typing import Any

import attr
import numpy as np

from vdsim_ros.core import topics
from vdsim_ros.core.errors import InputError, SettingError
from vdsim_ros.core.part import Part
from vdsim_ros.core.values import Joints
from vdsim_ros.engine.arrays import StateArrays
from vdsim_ros.engine.outlines import Placement, outline_at, overlaps
from vdsim_ros.engine.simulation import Simulation, Start
from vdsim_ros.learning.ineffective import kept_controllers
from vdsim_ros.learning.task import PATH_LENGTHS, Task, line_of
from vdsim_ros.run.runner import Runner
from vdsim_ros.scenario.settings import Scenario
from vdsim_ros.scenario.setup import Setup


class CarsApart:
    """Many episodes in one simulation, with a car for each environment."""

    def __init__(self, task: Task, count: int, threads: int | None) -> None:
        self._task, setup, scenario = task, task.setup, task.setup.scenario
        own_roads = (
            any(key.startswith(("world.", "faults")) for key in task.options.randomize)
            or any(fault.type == "friction" for fault in scenario.faults)
            or scenario.world.roughness != "none"
        )
        cars, contact = [task.vehicle.entry] * count, scenario.world.contact
        self._use(
            Simulation(
                cars, setup.scene, scenario, own_roads=own_roads, contact=contact, threads=threads
            ),
            setup,
        )
        self.simulation.start(
            dict.fromkeys(range(count), Start(task.name, 0, (*task.vehicle.start, 0.0, 0.0)))
        )

    def start(
        self, index: int, seed: int, changes: Mapping[str, Any], pose: Mapping[str, float]
    ) -> Scenario:
        """Begin an episode, and return its settings. `changes` and `pose` have dotted keys."""
        simulation, task = self.simulation, self._task
        scenario, before = task.settings(changes), task.vehicle.entry
        entry, world = scenario.vehicles[task.name], scenario.world
        if {n: p.shape for n, p in entry.lidars.items()} != {
            n: p.shape for n, p in before.lidars.items()
        }:
            raise InputError(
                "randomize: every episode must have the same lidars, `beams` and `rings`"
            )
        if entry.hardware or entry.extra_channels():
            raise InputError(
                "randomize: a board, or equipment with actuators, must be in the scenario"
            )
        given = attr.asdict(entry.start) | {k.rpartition(".")[2]: v for k, v in pose.items()}
        usual = task.vehicle.start._asdict()
        start = Placement(**{k: usual[k] if v is None else v for k, v in given.items()})
        simulation.schedules[index].road = world
        simulation.configure(index, entry)
        simulation.start({index: Start(task.name, seed, (*start, 0.0, 0.0), scenario.faults)})
        if (changes or pose) and (world.contact or world.is_solid):
            for _, other in overlaps(
                task.setup.scene, {task.name: outline_at(simulation.layouts[index], start)}
            ):
                raise SettingError(f"vehicles.{task.name}.start", f"overlaps {other}")
        return scenario

    def advance(self, names: Sequence[str], commands: np.ndarray, ticks: int) -> None:
        """Hold a row of commands on each of the policy's cars."""
        self.simulation.commands.take_array(names, commands)
        self.simulation.tick(ticks)

    def close(self) -> None:
        pass

    def _use(self, simulation: Simulation, setup: Setup) -> None:
        self.simulation, self.arrays, self.counts_contact = (
            simulation,
            StateArrays(simulation),
            setup.scenario.world.contact,
        )
        if not setup.scene.track and (line := line_of(setup)):
            simulation.follow(line, PATH_LENGTHS * simulation.layouts[0].length)


class WholeScenario(CarsApart):
    """One episode at a time on the plant, with any other drivers, assists and emulated boards."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._parts: list[Part] = []
        self.start(0, 0, {}, {})

    def start(
        self, index: int, seed: int, changes: Mapping[str, Any], pose: Mapping[str, float]
    ) -> Scenario:
        setup = self._task.load({**changes, **pose, "seed": seed})
        setup.scenario.controllers = kept_controllers(setup.scenario)
        self.close()
        runner = self._runner = Runner(setup)
        self._parts, left_out = runner.parts, (runner.monitor.name, f"{self._task.name}/driver")
        runner.parts = [part for part in runner.parts if part.name not in left_out]
        self._use(runner.plant.simulation, setup)
        return setup.scenario

    def advance(self, names: Sequence[str], commands: np.ndarray, ticks: int) -> None:
        runner, (values,), topic = (
            self._runner,
            commands.tolist(),
            topics.command(self._task.name).name,
        )
        for _ in range(ticks):
            runner.deliver([(topic, Joints(runner.plant.now, names, values, (), values))])
            runner.answer()
            runner.plant.advance()

    def close(self) -> None:
        while self._parts:
            self._parts.pop().close()
