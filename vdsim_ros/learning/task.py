"""What an environment is asked to be: its scenario, its options, and each episode's settings."""

import copy
import math
from collections.abc import Callable, Mapping
from typing import Any

import attr
import numpy as np

from vdsim_ros.core.errors import InputError, SettingError, in_file
from vdsim_ros.learning.ineffective import (
    is_under,
    kept_controllers,
    warn_of_ineffective,
    why_ineffective,
)
from vdsim_ros.learning.options import EnvOptions, is_range
from vdsim_ros.link.settings import EMULATED
from vdsim_ros.run.parts import check_user_stages
from vdsim_ros.scenario.loading import (
    ScenarioSource,
    load_scenario,
    load_settings,
    parse_overrides,
    read_scenario,
)
from vdsim_ros.scenario.settings import Scenario
from vdsim_ros.scenario.setup import Setup
from vdsim_ros.world.ground.road import RoadParams
from vdsim_ros.world.track.line import Line

_STEP_S = 0.05
PATH_LENGTHS = 4  # of the vehicle, from a path to the edges that are assumed for it
Sampler = Callable[[np.random.Generator], Any]


def line_of(setup: Setup) -> Line | None:
    """The track's centre line, or else the path of the first vehicle's driver, or of its check."""
    name, vehicle = next(iter(setup.vehicles.items()))
    named = [c.path for c in setup.scenario.checks if c.path and c.vehicle in (None, name)]
    if setup.scene.track:
        return setup.scene.track.line
    return vehicle.path or (setup.tables.path(named[0], None) if named else None)


class Task:
    """`setup` is the scenario before any randomising, and `vehicle` the one that the policy drives.

    The scenario is read once, so that editing it or changing folder leaves later episodes alone.
    """

    def __init__(self, scenario: ScenarioSource, options: EnvOptions) -> None:
        self._source = copy.deepcopy(read_scenario(scenario))
        self._overrides = copy.deepcopy(parse_overrides(options.overrides))
        self.options = attr.evolve(
            options, overrides=self._overrides, randomize=dict(options.randomize)
        )
        self.setup = load_scenario(self._source, self._overrides)
        self.name, self.vehicle = next(iter(self.setup.vehicles.items()))
        self.line, entry = line_of(self.setup), self.vehicle.entry
        seeing = list(entry.named_sensors()) or ["line"] * bool(self.line)
        own = ["vx", "yaw_rate"] + ["steer"] * (not self.vehicle.layout.by_sides)
        self.observed = list(options.observations or [*seeing, *own])
        self._refuse_other_drivers(self.setup)
        check_user_stages(self.setup)
        warn_of_ineffective(self.setup, self.observed)
        timing = self.setup.scenario
        self.step_s = options.step_s or timing.ticks(_STEP_S) * timing.control_dt
        self.ticks_in_step(timing)
        self._samplers = {key: _sampler(key, given) for key, given in options.randomize.items()}
        for key, given in options.randomize.items():
            self._try(key, given)
        if options.random_start and not self.line:
            raise InputError("random_start needs a `world.track`, or a path for the vehicle")
        pose = {f"vehicles.{self.name}.start{key}" for key in ("", ".x", ".y", ".yaw")}
        if options.random_start and pose & self._samplers.keys():
            raise InputError("random_start chooses the pose, so `randomize` cannot set it too")

    def __reduce__(self) -> Any:
        return Task, (self._source, self.options)

    @property
    def needs_plant(self) -> bool:
        """Whether episodes need more than independent cars in one scene, along one line."""
        entry, vehicle = self.vehicle.entry, f"vehicles.{self.name}"
        own = ["faults", "duration_s"]
        own += [f"{vehicle}.{key}" for key in attr.fields_dict(type(entry)) if key != "driver"]
        own += [f"world.{key}" for key in attr.fields_dict(RoadParams)]
        return bool(
            len(self.setup.vehicles) > 1
            or self.setup.scenario.actors
            or self.setup.scenario.steps
            or kept_controllers(self.setup.scenario)
            or entry.hardware
            or entry.extra_channels()
            or not all(is_under(key, own) for key in self._samplers)
        )

    def ticks_in_step(self, scenario: Scenario) -> int:
        dt, step = scenario.control_dt, self.step_s
        if abs(scenario.ticks(step) * dt - step) > 1e-9:
            raise InputError(f"step_s must be a multiple of control_dt, {dt:g}, got {step!r}")
        return scenario.ticks(step)

    def draw(self, random: np.random.Generator) -> dict[str, Any]:
        """The randomised settings of one episode."""
        return {key: sample(random) for key, sample in self._samplers.items()}

    def pose_keys(
        self, changes: Mapping[str, Any], random: np.random.Generator
    ) -> dict[str, float]:
        """A start anywhere on the line of an episode with these changes, as settings."""
        line = line_of(self.load(changes)) if changes and self.needs_plant else self.line
        if not line:
            raise InputError("random_start needs a track or a path in every episode")
        share = random.random() * (1.0 if line.closed else 0.9)
        x, y, cos, sin = line.at(share * line.length)
        pose = {"x": x, "y": y, "yaw": math.atan2(sin, cos)}
        return {f"vehicles.{self.name}.start.{key}": value for key, value in pose.items()}

    def settings(self, changes: Mapping[str, Any]) -> Scenario:
        """The scenario with these changes. Its map, track and tables are not read again."""
        if not changes:
            return self.setup.scenario
        return load_settings(self._source, self._overrides | dict(changes))

    def load(self, changes: Mapping[str, Any]) -> Setup:
        setup = load_scenario(self._source, self._overrides | dict(changes))
        self._refuse_other_drivers(setup)
        return setup

    def _refuse_other_drivers(self, setup: Setup) -> None:
        scenario, hardware = setup.scenario, setup.scenario.vehicles[self.name].hardware
        with in_file(setup.source):
            if hardware and hardware.drives:
                problem = "is `controller`, so the board drives the vehicle and a policy cannot"
                raise SettingError(f"vehicles.{self.name}.hardware.mode", problem)
            for number, step in enumerate(scenario.steps):
                if self.name in step.command or step.end:
                    problem = f"cannot command {self.name} or end an episode, which is the policy's"
                    raise SettingError(f"steps.{number}", problem)
            for name, group in scenario.formations.items():
                if self.name in group.members:
                    problem = f"drives {self.name}, the first vehicle, so a policy cannot"
                    raise SettingError(f"formations.{name}", problem)
            for name, entry in scenario.vehicles.items():
                if entry.hardware and entry.hardware.port != EMULATED:
                    problem = "must be `emulated`, as an environment does not keep real time"
                    raise SettingError(f"vehicles.{name}.hardware.port", problem)
            for name, controller in kept_controllers(scenario).items():
                if not controller.is_in_process:
                    problem = (
                        "is a ROS node; in an environment, use a `driver`, `function` or `fmu`"
                    )
                    raise SettingError(f"controllers.{name}", problem)

    def _try(self, key: str, given: Any) -> None:
        """Load the scenario with this setting now, so that a mistake does not wait for its draw."""
        random = np.random.default_rng(0)
        if callable(given):
            values = [given(random)]
        else:
            values = given["choice"] if isinstance(given, Mapping) else [*given, sum(given) / 2]
        others = self.draw(random)
        tried = [self.settings(others | {key: value}) for value in values]
        reasons = [why_ineffective(scenario, key, self.observed) for scenario in tried]
        if all(reasons):
            raise InputError(f"randomize: {key}: has no effect: {reasons[0]}")


def _sampler(key: str, given: Any) -> Sampler:
    if callable(given):
        return given
    if isinstance(given, Mapping) and list(given) == ["choice"]:
        if isinstance(choices := given["choice"], list | tuple) and choices:
            return lambda random: choices[random.integers(len(choices))]
    elif is_range(given):
        return lambda random: random.uniform(*given)
    raise InputError(
        f"randomize: {key}: must be (low, high), {{'choice': [...]}} or a function of a NumPy "
        f"generator, got {given!r}"
    )
