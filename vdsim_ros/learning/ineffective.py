"""Settings that a run feels and an episode does not."""

import copy
import logging
from collections.abc import Iterator, Sequence

import attr

from vdsim_ros.scenario import ineffective
from vdsim_ros.scenario.controller_settings import ControllerParams
from vdsim_ros.scenario.settings import Scenario
from vdsim_ros.scenario.setup import Setup
from vdsim_ros.sensors.settings import STANDARD_GROUPS

EPISODE_S = 60.0  # in a scenario with no `duration_s`
_SENSORS_BEHIND = {  # each observation that is not named for its sensor
    "x": ["gnss_pos"],
    "y": ["gnss_pos"],
    "yaw": ["heading"],
    "vx": ["gnss_vel"],
    "vy": ["gnss_vel"],
    "yaw_rate": ["imu_gyro"],
    "line": ["gnss_pos", "heading"],
}


def why_ineffective(scenario: Scenario, key: str, observed: Sequence[str]) -> str:
    """Why the setting at this dotted key has no effect on an episode, or nothing if it may."""
    # A check's path may be the line, and the sensors of one device share a mount.
    if not (key.endswith(".path") or "mount" in key.split(".")):
        for keys, reason in _rules(scenario, observed):
            if is_under(key, keys):
                return reason
    return ineffective.why_ineffective(_with_duration(scenario), key)


def warn_of_ineffective(setup: Setup, observed: Sequence[str]) -> None:
    """A scenario also serves for runs, so beyond what a run names, this names only its faults."""
    timed = copy.copy(setup)
    timed.scenario = _with_duration(setup.scenario)
    ineffective.warn_of_ineffective(timed)
    for index in range(len(setup.scenario.faults)):
        for keys, reason in _rules(setup.scenario, observed):
            if f"faults.{index}" in keys:
                message = f"warning: faults.{index} has no effect: {reason}"
                logging.getLogger(__name__).warning("%s", message)


def is_under(key: str, groups: Sequence[str]) -> bool:
    return any(f"{key}.".startswith(f"{group}.") for group in groups)


def kept_controllers(scenario: Scenario) -> dict[str, ControllerParams]:
    """Those whose place the policy does not take: its vehicle's assist, and other vehicles' own."""
    first, every = next(iter(scenario.vehicles)), scenario.controllers.items()
    return {name: own for name, own in every if own.vehicle != first or own.role == "assist"}


def _with_duration(scenario: Scenario) -> Scenario:
    return attr.evolve(scenario, duration_s=scenario.duration_s or EPISODE_S)


def _rules(scenario: Scenario, observed: Sequence[str]) -> Iterator[tuple[list[str], str]]:
    name, entry = next(iter(scenario.vehicles.items()))
    own = f"vehicles.{name}"
    yield ["seed"], "each episode has a seed of its own"
    yield ["checks", "stop_when_done"], "an environment does not judge the scenario's checks"
    is_assisted = name in scenario.assisted()
    groups = ["interface", "wheel_odometry"] + ["commands"] * (not is_assisted)
    with_ros = [f"{own}.{key}" for key in groups]
    yield ["ros", *with_ros], "an environment has no ROS topics"
    driving = ("speed", "laps", "reaction_time_s", "commands")
    keys = [f"{own}.model.handling", *(f"{own}.driver.{key}" for key in driving)]
    keys += [
        f"controllers.{key}" for key in scenario.controllers.keys() - kept_controllers(scenario)
    ]
    yield keys, "the policy takes the place of the driver"
    if is_assisted:  # which may read any sensor
        return
    sensors = {key: f"{own}.{entry.equipment_key(key)}" for key in entry.named_sensors()}
    if not entry.hardware:  # a board may read them
        sensors |= {group: f"{own}.sensors.{group}" for group in STANDARD_GROUPS}
    seen = {sensor for key in observed for sensor in _SENSORS_BEHIND.get(key, [key])}
    for sensor, key in sensors.items():
        if sensor not in seen:
            faults = [
                f"faults.{index}"
                for index, fault in enumerate(scenario.faults)
                if (fault.vehicle, fault.sensor) == (name, sensor)
            ]
            yield [key, *faults], f"none of the `observations` comes from the sensor {sensor}"
