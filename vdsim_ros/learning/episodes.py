"""Episodes that run side by side: their starts, rewards and ends, with an array for each figure."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from vdsim_ros.core.errors import InputError, SettingError
from vdsim_ros.engine.states import VehicleState
from vdsim_ros.learning.hosts import CarsApart, WholeScenario
from vdsim_ros.learning.ineffective import EPISODE_S
from vdsim_ros.learning.task import PATH_LENGTHS, Task
from vdsim_ros.learning.vectors import Actions, Observations

_MOST_DRAWS = 100  # of a start at which no episode can begin


class Transition(NamedTuple):
    """What a reward function is given. Each field is an array with a row for each environment."""

    progress: np.ndarray  # m in this step
    offset: np.ndarray  # m to the left of the line
    crashed: np.ndarray  # it touched something, or tipped over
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
        self.host = WholeScenario(task) if task.needs_plant else CarsApart(task, count, threads)
        self.observations = Observations(task, self.host, count, len(self.actions.chosen))
        self._action = np.zeros((count, len(self.actions.chosen)))
        self._distance, self._duration, self._along = np.zeros((3, count))
        self._steps, self._cones = np.zeros((2, count), np.int64)
        self._crashed, self._off_track = np.zeros((2, count), bool)
        self._ticks = task.ticks_in_step(task.setup.scenario)
        self._unstarted = set(range(count))
        self.overrides: list[dict[str, Any]] = [{} for _ in range(count)]

    def start(self, cars: Sequence[int], randoms: Sequence[np.random.Generator]) -> None:
        """Each of these environments begins an episode, drawn from its own generator."""
        for index in cars:
            self._start(index, randoms[index])
        self.observations.start(cars)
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
        host, previous, self._action = self.host, self._action, action
        host.advance(self.actions.names, self.actions.commands(action), self._ticks)
        self._steps += 1
        status, place = (host.arrays.field(name)[: self.count] for name in ("status", "progress"))
        self._crashed = status["ticks_tipped"] + host.counts_contact * status["ticks_touching"] > 0
        offset, along = place["offset"].copy(), place["along"].copy()
        self._off_track, arrived = self._ends_at(along, offset, status["ticks_off_track"])
        progress, self._along = along - self._along, along
        if not host.simulation.line:
            progress = host.arrays.field("summary", "vx")[: self.count] * self.task.step_s
        self._distance += progress
        terminated = self._crashed | self._off_track | arrived
        cones, self._cones = status["cones_hit"] - self._cones, status["cones_hit"].copy()
        observation, reward = self.observe(), progress
        if self.task.options.reward:
            state = VehicleState._make(host.arrays.true()[: self.count].T)
            ends = (self._crashed.copy(), self._off_track.copy())
            given = (progress, offset, *ends, cones, action, previous, observation, state)
            reward = self._checked(self.task.options.reward(Transition(*given)))
        return Outcome(observation, reward, terminated, self._time() >= self._duration)

    def info(self) -> dict[str, np.ndarray]:
        """Totals of each episode so far."""
        length = line.lap_length if (line := self.host.simulation.line) else np.inf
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
                scenario = self.host.start(index, seed, changes, pose)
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
        simulation, key = self.host.simulation, f"vehicles.{self.task.name}.start"
        place = simulation.progress.view(index)
        outside, arrived = self._ends_at(
            place.along, place.offset, simulation.status.view(index).off_track
        )
        if outside:
            raise SettingError(
                key, f"is off the track, {abs(place.offset):.3g} m from the line; move it"
            )
        if arrived:
            raise SettingError(key, "is at the end of the line, where an episode ends; move it")
        self._along[index] = place.along

    def _ends_at(self, along: Any, offset: Any, ticks_off_track: Any) -> tuple[Any, Any]:
        """Whether each car has left the track, and whether it has come to the end of an open line."""
        simulation, length = self.host.simulation, self.task.vehicle.layout.length
        line, on_path = simulation.line, not simulation.world.scene.track
        finish = line.length - length if line and not line.closed else np.inf
        outside = abs(offset) > PATH_LENGTHS * length if on_path else ticks_off_track > 0
        return outside, along >= finish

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
