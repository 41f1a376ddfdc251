"""What an environment is asked to be: its scenario, its options, and each episode's settings."""

import cmath
import math
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any

import attrs
import numpy as np

from vdsim_ros.core.errors import InputError, SettingError, in_file
from vdsim_ros.link.settings import EMULATED
from vdsim_ros.run.parts import check_user_stages
from vdsim_ros.scenario.catalog import Source
from vdsim_ros.scenario.loading import Overrides, load_scenario, load_settings, parse_overrides
from vdsim_ros.scenario.settings import Scenario
from vdsim_ros.scenario.setup import Setup
from vdsim_ros.scenario.unfelt import warn_of_unfelt, why_unfelt
from vdsim_ros.world import polyline
from vdsim_ros.world.road import RoadParams

EPISODE_S = 60.0  # in a scenario with no `duration_s`
_STEP_S = 0.05
_PATH_LENGTHS = 4  # of the vehicle, from a path to the edges that are assumed for it
Sampler = Callable[[np.random.Generator], Any]


@attrs.define(kw_only=True)
class EnvOptions:
    """docs/learning.md describes each."""

    overrides: Overrides = ()
    actions: Sequence[str] | Mapping[str, Any] = ("steer", "speed")
    observations: Sequence[str] | None = None
    reward: Callable[[Any], Any] | None = None
    randomize: Mapping[str, Any] = attrs.Factory(dict)
    random_start: bool = False
    step_s: float | None = None


class Task:
    """`setup` is the scenario before any randomising, and `vehicle` the one that the policy drives."""

    def __init__(self, scenario: Source | Mapping[str, Any], options: EnvOptions) -> None:
        self.options, self._source = options, scenario
        self._overrides = parse_overrides(options.overrides)
        self.setup = load_scenario(scenario, self._overrides)
        self.name, self.vehicle = next(iter(self.setup.vehicles.items()))
        self.line = line_of(self.setup)
        self._refuse_other_drivers(self.setup)
        check_user_stages(self.setup)
        warn_of_unfelt(self.setup)
        dt = self.setup.scenario.control_dt
        self.step_s = (
            self.setup.scenario.ticks(_STEP_S) * dt if options.step_s is None else options.step_s
        )
        self.ticks_in_step(self.setup.scenario)
        self._samplers = {key: _sampler(key, given) for key, given in options.randomize.items()}
        for key, given in options.randomize.items():
            self._try(key, given)
        if options.random_start and not self.line:
            raise InputError("random_start needs a `world.track`, or a path for the vehicle")
        if options.random_start and self._starts_randomized():
            raise InputError("random_start chooses the pose, so `randomize` cannot set it too")

    @property
    def needs_plant(self) -> bool:
        """Whether episodes need more than independent cars in one scene."""
        entry = self.vehicle.entry
        own = ["faults", "duration_s", f"vehicles.{self.name}"]
        own += [f"world.{name}" for name in attrs.fields_dict(RoadParams)]
        return bool(
            len(self.setup.vehicles) > 1
            or entry.hardware
            or entry.extra_channels()
            or not all(_is_under(key, own) for key in self._samplers)
        )

    def ticks_in_step(self, scenario: Scenario) -> int:
        dt, step = scenario.control_dt, self.step_s
        if not (isinstance(step, Real) and 0 < step <= 60):
            raise InputError(f"step_s must be above 0 and at most 60, got {step!r}")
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
        place, way = polyline.pose_at(line.points, share * line.length, line.closed)
        pose = {"x": place.real, "y": place.imag, "yaw": cmath.phase(way)}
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

    def _starts_randomized(self) -> list[str]:
        pose = [f"vehicles.{self.name}.start.{key}" for key in ("x", "y", "yaw")]
        return [key for key in self._samplers if key in pose]

    def _refuse_other_drivers(self, setup: Setup) -> None:
        scenario, hardware = setup.scenario, setup.scenario.vehicles[self.name].hardware
        with in_file(setup.source):
            if hardware and hardware.mode == "controller":
                problem = "is `controller`, so the board drives the vehicle and a policy cannot"
                raise SettingError(f"vehicles.{self.name}.hardware.mode", problem)
            for name, group in scenario.formations.items():
                if self.name in group.members:
                    problem = f"drives {self.name}, the first vehicle, so a policy cannot"
                    raise SettingError(f"formations.{name}", problem)
            for name, entry in scenario.vehicles.items():
                if entry.hardware and entry.hardware.port != EMULATED:
                    problem = "must be `emulated`, as an environment does not keep real time"
                    raise SettingError(f"vehicles.{name}.hardware.port", problem)
            for name, controller in scenario.controllers.items():
                if controller.vehicle != self.name:
                    problem = "is a ROS node; in an environment, give its vehicle a `driver`"
                    raise SettingError(f"controllers.{name}", problem)

    def _try(self, key: str, given: Any) -> None:
        """A slip shows now, and not an hour in."""
        unused = ("driver", "commands", "interface", "wheel_odometry", "model.handling")
        own = [f"vehicles.{self.name}.{part}" for part in unused]
        if _is_under(key, ("seed", "ros", "checks", "controllers", "stop_when_done", *own)):
            raise InputError(f"randomize: {key}: has no effect in an environment")
        random = np.random.default_rng(0)
        if callable(given):
            values = [given(random)]
        else:
            values = given["choice"] if isinstance(given, Mapping) else [*given, sum(given) / 2]
        others = self.draw(random)
        tried = [self.settings(others | {key: value}) for value in values]
        if all(why_unfelt(scenario, key) for scenario in tried):
            raise InputError(f"randomize: {key}: has no effect: {why_unfelt(tried[0], key)}")


def _is_under(key: str, groups: Sequence[str]) -> bool:
    return any(f"{key}.".startswith(f"{group}.") for group in groups)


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


def is_range(given: Any) -> bool:
    """Whether it is two finite numbers in rising order."""
    if not (isinstance(given, list | tuple) and len(given) == 2):
        return False
    low, high = given
    return all(isinstance(end, Real) and math.isfinite(end) for end in given) and low < high


@attrs.frozen(eq=False)
class ProgressLine:
    """What progress is measured along. `reach` is how far from each point the vehicle may stray."""

    points: np.ndarray
    reach: np.ndarray
    closed: bool
    length: float


def line_of(setup: Setup) -> ProgressLine | None:
    """The track's centre line, or else the path of the first vehicle's driver, or of its check."""
    name, vehicle = next(iter(setup.vehicles.items()))
    if track := setup.scene.track:
        points, closed = track.centre, track.closed
        reach = track.half_widths + vehicle.layout.width / 2
    else:
        named = [c.path for c in setup.scenario.checks if c.path and c.vehicle in (None, name)]
        if not (path := vehicle.path or (setup.tables.path(named[0], None) if named else None)):
            return None
        points, closed = path.points @ np.array([1, 1j]), path.closed
        reach = np.full(len(points), _PATH_LENGTHS * vehicle.layout.length)
    return ProgressLine(points, reach, closed, float(polyline.distances(points)[-1]))
