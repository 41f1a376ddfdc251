"""Episodes that run side by side: their starts, rewards and ends, with an array for each figure."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from vdsim_ros.api.states import VehicleState
from vdsim_ros.core.errors import InputError, SettingError
from vdsim_ros.learning.progress import Progress, line_of
from vdsim_ros.learning.simulations import LoneCars, Simulation, WholeScenario
from vdsim_ros.learning.task import Task
from vdsim_ros.learning.unfelt import EPISODE_S
from vdsim_ros.learning.vectors import Actions, Observations

_MOST_DRAWS = 100  # of a start at which no episode can begin


class Transition(NamedTuple):
    """What a reward function is given. Each field is an array with a row for each environment."""

    progress: np.ndarray  # m in this step
    offset: np.ndarray  # m to the left of the line
    crashed: np.ndarray
    off_track: np.ndarray
    cones_hit: np.ndarray  # in this step
    action: np.ndarray
    previous_action: np.ndarray
    observation: np.ndarray
    state: Any  # a VehicleState whose fields are arrays


class Outcome(NamedTuple):
    observation: np.ndarray
    reward: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray


class Episodes:
    """`overrides` holds, for each environment, the settings that were drawn for its episode."""

    def __init__(self, task: Task, count: int, threads: int | None = None) -> None:
        self.task, self.count = task, count
        self.actions = Actions(task.options.actions, task.vehicle)
        self.simulation: Simulation = (
            WholeScenario(task) if task.needs_plant else LoneCars(task, count, threads)
        )
        self.observations = Observations(task, self.simulation, count, len(self.actions.chosen))
        self._progress = Progress(task.line, count) if task.line else None
        self._action = np.zeros((count, len(self.actions.chosen)))
        self._distance, self._duration = np.zeros((2, count))
        self._steps, self._cones = np.zeros((2, count), np.int64)
        self._crashed, self._off_track = np.zeros((2, count), bool)
        self._ticks = task.ticks_in_step(task.setup.scenario)
        self._unstarted = set(range(count))
        self.overrides: list[dict[str, Any]] = [{} for _ in range(count)]

    def start(self, cars: Sequence[int], randoms: Sequence[np.random.Generator]) -> None:
        """Each of these environments begins an episode, drawn from its own generator."""
        for index in cars:
            self._start(index, randoms[index])
        self.observations.start(cars, self._progress)
        self._action = self._action.copy()
        for figure in (self._action, self._distance, self._steps, self._cones):
            figure[cars] = 0
        self._crashed[cars] = self._off_track[cars] = False

    def observe(self) -> np.ndarray:
        return self.observations.read(self._action)

    def step(self, action: np.ndarray) -> Outcome:
        """`action` comes from `Actions.clipped`."""
        if self._unstarted:
            raise InputError("call reset() before step()")
        simulation, previous, self._action = self.simulation, self._action, action
        commands = self.actions.commands(action)
        self._crashed[:] = simulation.advance(self.actions.names, commands, self._ticks)
        self._steps += 1
        x, y, vx = simulation.arrays.true(("x", "y", "vx"))[: self.count].T
        if follower := self._progress:
            before = follower.along.copy()
            follower.update(x, y)
            progress, self._off_track = follower.along - before, follower.strayed > 0
        else:
            progress = vx * self.task.step_s
        self._distance += progress
        terminated = self._crashed | self._off_track
        if follower and not follower.line.closed:
            terminated |= follower.along >= self._finish(follower)
        observation, cones = self.observe(), self._count_cones()
        reward = progress
        if self.task.options.reward:
            offset = follower.offset.copy() if follower else np.zeros(self.count)
            state = VehicleState._make(simulation.arrays.true()[: self.count].T)
            ends = (self._crashed.copy(), self._off_track.copy())
            given = (progress, offset, *ends, cones, action, previous, observation, state)
            reward = self._checked(self.task.options.reward(Transition(*given)))
        return Outcome(observation, reward, terminated, self._time() >= self._duration)

    def info(self) -> dict[str, np.ndarray]:
        """Totals of each episode so far."""
        length = self._progress.line.length if self._progress else np.inf
        return {
            "time": self._time(),
            "distance": self._distance.copy(),
            "laps": self._distance / length,
            "crashed": self._crashed.copy(),
            "off_track": self._off_track.copy(),
            "cones_hit": self._cones.copy(),
        }

    def _time(self) -> np.ndarray:
        return self._steps * self.task.step_s

    def _start(self, index: int, random: np.random.Generator) -> None:
        task = self.task
        self._unstarted.add(index)
        for draws_left in range(_MOST_DRAWS, -1, -1):
            seed, changes, pose = int(random.integers(2**53)), task.draw(random), {}
            if task.options.random_start:
                pose = task.pose_keys(changes, random)
            try:
                scenario = self.simulation.start(index, seed, changes, pose)
                self._place_on_line(index)
                break
            except SettingError as error:
                if not (draws_left and (changes or pose) and error.key.endswith(".start")):
                    raise
        self.overrides[index] = {**changes, **pose, "seed": seed}
        self._ticks = task.ticks_in_step(scenario)
        self._duration[index] = (scenario.duration_s or EPISODE_S) - 1e-9
        self._unstarted.remove(index)

    def _place_on_line(self, index: int) -> None:
        """Refuses a start at which the episode would end with its first step."""
        if isinstance(self.simulation, WholeScenario):
            line = line_of(self.simulation.setup)
            self._progress = Progress(line, self.count) if line else None
        if not (follower := self._progress):
            return
        car, key = self.simulation.fleet.summary.view(index), f"vehicles.{self.task.name}.start"
        follower.place(index, car.x, car.y, follower.line.locate(car.x, car.y, car.yaw))
        if follower.strayed[index]:
            gap = abs(follower.offset[index])
            raise SettingError(key, f"is off the track, {gap:.3g} m from the line; move it")
        if not follower.line.closed and follower.along[index] >= self._finish(follower):
            raise SettingError(key, "is at the end of the line, where an episode ends; move it")

    def _finish(self, follower: Progress) -> float:
        return follower.line.length - self.task.vehicle.layout.length

    def _count_cones(self) -> np.ndarray:
        """Returns how many each car has hit since the last call."""
        before, world = self._cones, self.simulation.fleet.world
        if world.scene.has_cones:
            self._cones = world.boxes.copy_out()["cones_hit"][: self.count]
        return self._cones - before

    def _checked(self, reward: Any) -> np.ndarray:
        try:
            values = np.broadcast_to(np.asarray(reward, float), self.count).copy()
        except (TypeError, ValueError):
            values = np.full(1, np.nan)
        if not np.isfinite(values).all():
            raise InputError(
                f"reward must return a finite number for each of the {self.count} environments, "
                f"got {reward!r}"
            )
        return values
