"""The two ways in which episodes are simulated. For one vehicle alone, they give the same bits."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import attrs
import numpy as np

from vdsim_ros.api.arrays import StateArrays
from vdsim_ros.core import topics
from vdsim_ros.core.errors import InputError, SettingError
from vdsim_ros.core.part import Part
from vdsim_ros.core.values import Joints
from vdsim_ros.engine.batch import Batch
from vdsim_ros.engine.contact import Placement, outline_at
from vdsim_ros.engine.fleet import Fleet
from vdsim_ros.learning.task import Task
from vdsim_ros.run.runner import Runner
from vdsim_ros.scenario.faults import faulty_car, faulty_road
from vdsim_ros.scenario.settings import Scenario
from vdsim_ros.scenario.setup import Setup
from vdsim_ros.world.road import RoadParams, build_road


class Simulation(Protocol):
    """The policy's cars are the first of `fleet`, one for each environment."""

    fleet: Fleet
    arrays: StateArrays
    setup: Setup

    def start(
        self, index: int, seed: int, changes: Mapping[str, Any], pose: Mapping[str, float]
    ) -> Scenario:
        """Begin an episode, and return its settings. `changes` and `pose` have dotted keys."""

    def advance(self, names: Sequence[str], commands: np.ndarray, ticks: int) -> np.ndarray:
        """Hold a row of commands on each car. Returns whether each has touched anything so far."""

    def scans(self, name: str) -> np.ndarray: ...

    def close(self) -> None: ...


class LoneCars:
    """Many episodes in one fleet. Each has a road, settings and a clock for faults of its own."""

    def __init__(self, task: Task, count: int, threads: int | None) -> None:
        self._task, self.setup = task, task.setup
        scenario = self.setup.scenario
        self._own_roads = bool(
            any(key.startswith(("world.", "faults")) for key in task.options.randomize)
            or any(fault.type == "friction" for fault in scenario.faults)
            or scenario.world.roughness != "none"
        )
        cars, scene = [task.vehicle.entry] * count, self.setup.scene
        fleet = self.fleet = Fleet(
            cars, scenario.world, scenario, scenario.seed, scene=scene, own_roads=self._own_roads
        )
        if scenario.world.obstacles:
            fleet.need_bodies()
        for index in range(count):
            fleet.start(index, task.name, 0, (*task.vehicle.start, 0.0, 0.0))
        self._batch, self.arrays = Batch(fleet, threads), StateArrays(fleet)
        self._settings, self._seeds = [scenario] * count, [0] * count
        self._roads: list[object] = [None] * count
        self._now, self._started = 0, [0] * count  # in ticks of the whole fleet
        self._next_edge, self._soonest = np.full(count, math.inf), math.inf
        self._untouched = np.zeros(count, bool)
        self.scans = self._batch.scans

    def start(
        self, index: int, seed: int, changes: Mapping[str, Any], pose: Mapping[str, float]
    ) -> Scenario:
        fleet, task = self.fleet, self._task
        scenario, before = task.settings(changes), self._settings[index].vehicles[task.name]
        entry = scenario.vehicles[task.name]
        if entry.lidars.keys() != before.lidars.keys() or any(
            lidar.beams != before.lidars[name].beams for name, lidar in entry.lidars.items()
        ):
            raise InputError("randomize: every episode must have the same lidars and `beams`")
        if entry.hardware or entry.extra_channels():
            raise InputError(
                "randomize: a board, or equipment with actuators, must be in the scenario"
            )
        given = attrs.asdict(entry.start) | {k.rpartition(".")[2]: v for k, v in pose.items()}
        usual = task.vehicle.start._asdict()
        start = Placement(**{k: usual[k] if v is None else v for k, v in given.items()})
        with self._batch.by_hand([index]):
            if entry is not before and entry.equipment() != before.equipment():
                del fleet.equipment[index]
                fleet.world.scanners.clear()
                fleet.configure(index, entry)
            self._settings[index], self._seeds[index] = scenario, seed
            self._started[index] = self._now
            self._lay_faults(index)
            fleet.start(index, task.name, seed, (*start, 0.0, 0.0))
        held = fleet.commands.held(index)
        held.gear = -1 if start.speed < 0 else max(held.gear, 1)
        fleet.commands.commit(index)
        if (
            fleet.bodies
            and (changes or pose)
            and (scenario.world.contact or scenario.world.is_solid)
        ):
            for other in fleet.world.overlap(outline_at(fleet.layouts[index], start)):
                raise SettingError(f"vehicles.{task.name}.start", f"overlaps {other}")
        return scenario

    def advance(self, names: Sequence[str], commands: np.ndarray, ticks: int) -> np.ndarray:
        batch, end = self._batch, self._now + ticks
        self.fleet.commands.take_array(names, commands)
        while self._soonest <= end:  # as in the plant, a fault comes between moving and scanning
            batch.tick(int(self._soonest) - 1 - self._now)
            self._now = int(self._soonest)
            due = np.flatnonzero(self._next_edge == self._now).tolist()
            with batch.by_hand(due):
                batch.move()
                for index in due:
                    self._lay_faults(index)
                batch.step_equipment()
        batch.tick(end - self._now)
        self._now, bodies = end, self.fleet.bodies
        return (
            bodies.touches > 0 if bodies and self.setup.scenario.world.contact else self._untouched
        )

    def close(self) -> None:
        pass

    def _lay_faults(self, index: int) -> None:
        scenario, dt = self._settings[index], self.setup.dt
        elapsed = (self._now - self._started[index]) * dt
        active = [fault for fault in scenario.faults if fault.is_active(elapsed)]
        car = faulty_car(scenario.vehicles[self._task.name], active)
        if car is not self.fleet.cars[index]:
            self.fleet.configure(index, car)
        if self._own_roads:
            road, seed = faulty_road(scenario.world, active), self._seeds[index]
            fields = [getattr(road, name) for name in attrs.fields_dict(RoadParams)]
            if (wanted := (fields, road.roughness != "none" and seed)) != self._roads[index]:
                self._roads[index] = wanted
                self.fleet.set_own_road(index, build_road(road, seed))
        edges = [edge for fault in scenario.faults for edge in fault.edges() if edge > elapsed]
        tick = self._started[index] - (-min(edges) // dt) if edges else math.inf
        if tick != self._next_edge[index]:
            self._next_edge[index] = tick
            self._soonest = self._next_edge.min()


class WholeScenario:
    """One episode at a time on the plant, with the other vehicles' drivers and any emulated board."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._parts: list[Part] = []
        self.start(0, 0, {}, {})

    def start(
        self, index: int, seed: int, changes: Mapping[str, Any], pose: Mapping[str, float]
    ) -> Scenario:
        name = self._task.name
        self.setup = self._task.load({**changes, **pose, "seed": seed, "controllers": {}})
        self.close()
        runner = self._runner = Runner(self.setup)
        self._parts = runner.parts
        runner.parts = [
            part
            for part in runner.parts
            if part is not runner.monitor and part.name != f"{name}/driver"
        ]
        self.fleet, self._touched = runner.plant.fleet, False
        self.arrays = StateArrays(self.fleet)
        return self.setup.scenario

    def advance(self, names: Sequence[str], commands: np.ndarray, ticks: int) -> np.ndarray:
        runner, plant, name = self._runner, self._runner.plant, self._task.name
        (values,), topic = commands.tolist(), topics.command(name).name
        for _ in range(ticks):
            runner.deliver([(topic, Joints(plant.now, names, values, (), values))])
            runner.answer()
            plant.advance()
            self._touched |= any(name in pair for pair in plant.contacts)
        return np.array([self._touched])

    def scans(self, name: str) -> np.ndarray:
        return np.asarray(self.fleet.equipment[0][name].reading())[None]

    def close(self) -> None:
        while self._parts:
            self._parts.pop().close()
