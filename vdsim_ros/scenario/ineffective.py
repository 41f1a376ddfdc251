"""Settings that have no effect on a run. A run warns of them, and a sweep refuses to vary them."""

import fnmatch
import logging
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import attr

from vdsim_ros.core.errors import SettingError
from vdsim_ros.core.settings import Rule
from vdsim_ros.link.ineffective import hardware_rules
from vdsim_ros.scenario.settings import Scenario, VehicleEntry
from vdsim_ros.scenario.setup import Setup
from vdsim_ros.sensors.settings import GROUPS
from vdsim_ros.vehicle.ineffective import vehicle_rules

_MOST_KEYS = 4
_SWITCHES = ("enabled", "wander_std")  # the live settings that give effect to those beside them


class Rules:
    """A scenario's rules, filed by the groups that start their patterns, so a key meets only its own."""

    def __init__(self, scenario: Scenario) -> None:
        self._by_start: dict[str, list[tuple[int, str, str]]] = defaultdict(list)
        for number, (patterns, reason) in enumerate(_rules(scenario)):
            for pattern in patterns.split():
                start = f"{pattern}.".partition("*")[0].rpartition(".")[0]
                self._by_start[start].append((number, pattern, reason))

    def why_ineffective(self, key: str) -> str:
        """The reason of the first rule that covers this dotted key, or nothing."""
        parts = key.split(".")
        starts = (".".join(parts[:count]) for count in range(len(parts) + 1))
        near = sorted(rule for start in starts for rule in self._by_start.get(start, ()))
        return next((reason for _, pattern, reason in near if _covers(pattern, key)), "")


def why_ineffective(scenario: Scenario, key: str) -> str:
    """Why the setting at this dotted key has no effect on a run, or nothing if it may have one."""
    return Rules(scenario).why_ineffective(key)


def refuse_ineffective_steps(scenario: Scenario) -> None:
    """A step that sets what the run cannot feel would only seem to test it."""
    if not (keys := [(n, key) for n, step in enumerate(scenario.steps) for key in step.set]):
        return
    rules = Rules(scenario)
    groups = (key.rpartition(".")[0] for _, key in keys if key.endswith(_SWITCHES))
    switched = tuple(f"{group.removesuffix('.friction')}." for group in groups)  # with its servo
    for number, key in keys:
        if not key.startswith(switched) and (reason := rules.why_ineffective(key)):
            raise SettingError(f"steps.{number}.set.{key}", f"would have no effect: {reason}")


def warn_of_ineffective(setup: Setup) -> None:
    """Name those that the user wrote. A bundled preset or a vehicle file suits many runs.

    First come the lines that say how each of the user's tables was read, and what of it was left.
    """
    for line in (*setup.tables.notes, *ineffective_warnings(setup.scenario, setup.written)):
        logging.getLogger(__name__).warning("%s", line)


def ineffective_warnings(scenario: Scenario, written: Iterable[str]) -> Iterator[str]:
    """One line for each reason why some of these dotted keys have no effect."""
    rules = Rules(scenario)
    by_reason: dict[str, list[str]] = {}
    for key in written:
        if (reason := rules.why_ineffective(key)) and not _is_default(scenario, key):
            by_reason.setdefault(reason, []).append(key)
    for reason, keys in by_reason.items():
        more = f" and {len(keys) - _MOST_KEYS} more" if keys[_MOST_KEYS:] else ""
        subject = ", ".join(keys[:_MOST_KEYS]) + more + (" have" if keys[1:] else " has")
        yield f"warning: {subject} no effect: {reason}"


def _covers(pattern: str, key: str) -> bool:
    start, star, rest = f"{pattern}.".partition("*")  # only the rest is compiled, once for a fleet
    near = f"{key}.".startswith(start) and key != f"{pattern}.enabled"
    return near and fnmatch.fnmatchcase(f"{key}."[len(start) :], f"{star}{rest}*")


def _rules(scenario: Scenario) -> Iterator[Rule]:
    if all(entry.level != "L3" for entry in scenario.vehicles.values()):
        yield "world.roughness", "only a vehicle at level L3 feels the road's roughness"
    world = scenario.world
    if not (world.has_walls or world.obstacles or scenario.actors or len(scenario.vehicles) > 1):
        yield "world.solid world.impact", "there is no wall, obstacle or other vehicle to hit"
    elif not world.is_solid:
        yield "world.impact", "the world is not solid"
    if not any(p.rings for entry in scenario.vehicles.values() for p in entry.lidars.values()):
        keys = "world.wall_height world.obstacles.*.height actors.*.height"
        yield keys, "only a lidar with `rings` sees heights"
    elif not world.has_walls:
        yield "world.wall_height", "there are no walls"
    if not world.terrain:
        yield "vehicles.*.model.body.clearance", "there is no terrain to touch"
    for index, fault in enumerate(scenario.faults):
        if fault.start_s >= (scenario.duration_s or math.inf):
            yield f"faults.{index}", f"faults.{index} starts after the run has ended"
        elif reason := fault.why_idle(scenario.vehicles):
            yield f"faults.{index}", reason
    planned = {member for group in scenario.formations.values() for member in group.members}
    for name, entry in scenario.vehicles.items():
        rules = [*hardware_rules(entry.hardware, bool(entry.driver))] if entry.hardware else []
        rules += [*_of_stages(entry), *vehicle_rules(entry.model, entry.level)]
        if entry.driver and entry.driver.commands is not None:
            rules.append(("driver.speed driver.closed driver.laps", "its driver plays a table"))
        if name not in planned and (not entry.driver or entry.driver.commands is not None):
            rules.append(("model.handling", "no path driver or formation handles it"))
        rules += _of_rates(entry, 1 / scenario.control_dt)
        for keys, reason in rules:
            yield " ".join(f"vehicles.{name}.{key}" for key in keys.split()), f"on {name}, {reason}"


def _of_stages(entry: VehicleEntry) -> Iterator[Rule]:
    if not entry.sensors.enabled:
        yield "sensors", "the sensors are switched off by sensors.enabled, so all are ideal"
    for group in GROUPS:
        if not getattr(entry.sensors, group).wander_std:
            yield f"sensors.{group}.wander_tau_s", f"sensors.{group}.wander_std is zero"
    if not entry.turret:
        yield (
            "actuator.azimuth actuator.elevation sensors.turret sensors.wind",
            "there is no turret",
        )
    if entry.actuator.steer.friction.enabled:
        yield "actuator.steer.tau_s", "the servo with friction takes the place of the lag"
    else:
        keys = "actuator.steer.friction actuator.steer.inertia actuator.steer.servo_k*"
        yield keys, "actuator.steer.friction is not enabled"
    if not entry.actuator.brake.thermal.enabled:
        yield "actuator.brake.thermal", "actuator.brake.thermal is not enabled"


def _of_rates(entry: VehicleEntry, tick_hz: float) -> Iterator[Rule]:
    for name, sensor in entry.named_sensors().items():
        if sensor.rate_hz > tick_hz * (1 + 1e-9):
            reason = f"{name} can sample only once a tick, at {tick_hz:g} Hz; lower control_dt"
            yield f"{entry.equipment_key(name)}.rate_hz", reason


def _is_default(settings: Any, key: str) -> bool:
    """Whether the key spells out what would hold anyway. A key such as `preset` never does."""
    default: Any = attr.NOTHING
    for part in key.split("."):
        if attr.has(type(settings)) and (field := attr.fields_dict(type(settings)).get(part)):
            made = isinstance(field.default, attr.Factory)  # type: ignore[arg-type]
            default = field.default.factory() if made else field.default  # type: ignore[union-attr]
            settings = getattr(settings, part)
        elif isinstance(settings, dict) and part in settings:
            default, settings = attr.NOTHING, settings[part]
        else:
            return False
    return bool(settings == default)
