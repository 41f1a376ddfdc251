"""Settings that a run cannot feel. A run warns of them, and a sweep refuses to vary them."""

import fnmatch
import logging
import math
from collections.abc import Iterable, Iterator
from typing import Any

import attrs

from vdsim_ros.actuators.settings import CHANNELS
from vdsim_ros.link.settings import EMULATED
from vdsim_ros.scenario.settings import Scenario, VehicleEntry
from vdsim_ros.scenario.setup import Setup
from vdsim_ros.sensors.settings import GROUPS
from vdsim_ros.vehicle.settings import ChassisParams, WheelParams
from vdsim_ros.vehicle.tires.settings import TIRE_SOURCES

Rule = tuple[str, str]
"""Dotted keys with spaces between them, each perhaps with a `*`, and why they have no effect."""

_MOST_KEYS = 4


def why_unfelt(scenario: Scenario, key: str) -> str:
    """Why the setting at this dotted key has no effect on a run, or nothing if it may have one."""
    return _match(list(_rules(scenario)), key)


def warn_of_unfelt(setup: Setup) -> None:
    """Name those that the user wrote. A bundled preset or a vehicle file suits many runs.

    First come the lines that say how each of the user's tables was read, and what of it was left.
    """
    for line in (*setup.tables.notes, *unfelt_warnings(setup.scenario, setup.written)):
        logging.getLogger(__name__).warning("%s", line)


def unfelt_warnings(scenario: Scenario, written: Iterable[str]) -> Iterator[str]:
    """One line for each reason why some of these dotted keys have no effect."""
    rules = list(_rules(scenario))
    by_reason: dict[str, list[str]] = {}
    for key in written:
        if (reason := _match(rules, key)) and not _is_default(scenario, key):
            by_reason.setdefault(reason, []).append(key)
    for reason, keys in by_reason.items():
        more = f" and {len(keys) - _MOST_KEYS} more" if keys[_MOST_KEYS:] else ""
        subject = ", ".join(keys[:_MOST_KEYS]) + more + (" have" if keys[1:] else " has")
        yield f"warning: {subject} no effect: {reason}"


def _match(rules: list[Rule], key: str) -> str:
    for patterns, reason in rules:
        for pattern in patterns.split():
            near = key.startswith(pattern.partition("*")[0]) and key != f"{pattern}.enabled"
            if near and fnmatch.fnmatchcase(f"{key}.", f"{pattern}.*"):
                return reason
    return ""


def _rules(scenario: Scenario) -> Iterator[Rule]:
    if all(entry.level != "L3" for entry in scenario.vehicles.values()):
        yield "world.roughness", "only a vehicle at level L3 feels the road's roughness"
    world = scenario.world
    if not (world.has_walls or world.obstacles or len(scenario.vehicles) > 1):
        yield "world.solid world.impact", "there is no wall, obstacle or other vehicle to hit"
    elif not world.is_solid:
        yield "world.impact", "the world is not solid"
    for index, fault in enumerate(scenario.faults):
        if fault.start_s >= (scenario.duration_s or math.inf):
            yield f"faults.{index}", f"faults.{index} starts after the run has ended"
        elif fault.needs_turret and not scenario.vehicles[str(fault.vehicle)].turret:
            yield f"faults.{index}", f"{fault.vehicle} has no turret"
    planned = {member for group in scenario.formations.values() for member in group.members}
    for name, entry in scenario.vehicles.items():
        rules = [*_of_hardware(entry), *_of_stages(entry), *_of_model(entry)]
        if entry.driver and entry.driver.commands is not None:
            rules.append(("driver.speed driver.closed driver.laps", "its driver plays a table"))
        if name not in planned and (not entry.driver or entry.driver.commands is not None):
            rules.append(("model.handling", "no path driver or formation handles it"))
        rules += _of_rates(entry, 1 / scenario.control_dt)
        for keys, reason in rules:
            yield " ".join(f"vehicles.{name}.{key}" for key in keys.split()), f"on {name}, {reason}"


def _of_hardware(entry: VehicleEntry) -> Iterator[Rule]:
    if not (hardware := entry.hardware):
        return
    if hardware.port != EMULATED:
        yield "hardware.device", "the board is real, and not the emulated one"
    if hardware.protocol == "vdsim" or hardware.mode == "actuator" or entry.driver:
        yield "hardware.device.cruise_speed", "only a foreign controller without a driver uses it"
    if hardware.uses_can and not hardware.port.startswith("can:slcan:"):
        yield "hardware.baud", "a CAN bus has hardware.bitrate"
    if hardware.mode == "controller":
        keys = "hardware.channels hardware.device.servo driver.reaction_time_s"
        yield keys, "the board drives the vehicle, and moves no actuator"
        told = hardware.protocol == "vdsim" or hardware.has_own_class or hardware.port == EMULATED
        if not (told or any(one.mentions("target_speed") for one in hardware.send.values())):
            yield "driver.speed", "no message carries target_speed to the board"
    for channel in CHANNELS:
        if channel not in hardware.wire_channels():
            yield f"hardware.{channel}", f"{channel} is not among the hardware's channels"
        elif hardware.mode == "actuator":
            yield f"actuator.{channel}", f"the hardware takes the place of the {channel} model"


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
    for group in ("lidars", "cone_detectors"):
        for name, sensor in getattr(entry, group).items():
            if sensor.rate_hz > tick_hz * (1 + 1e-9):
                reason = f"{name} can sample only once a tick, at {tick_hz:g} Hz; lower control_dt"
                yield f"{group}.{name}.rate_hz", reason


def _of_model(entry: VehicleEntry) -> Iterator[Rule]:
    model = entry.model
    if entry.level != "L3":
        keys = "model.inertia.roll model.inertia.pitch model.*.damper model.*.max_raise model.*.max_drop"
        yield f"{keys} model.inertia.wheels_roll", "only level L3 moves the suspension"
    if entry.level in ("K", "L1"):
        yield "model.axles.*.anti_roll model.*.toe", f"level {entry.level} has no left and right"
    if entry.level == "K":
        yield "model.inertia.yaw", "level K turns without slip"
    yield from _of_details(entry)
    if model.drive == "none":
        yield "model.engine model.gearbox", "no wheel is driven"
    if model.drive != "four_wheel":
        yield "model.differential", "only the drive `four_wheel` has differentials"
    if model.engine.type == "electric":
        keys = "ratios reverse_ratio switch_time_s clutch_strength shift_*"
        yield " ".join(f"model.gearbox.{key}" for key in keys.split()), "its motor has one gear"
        keys = "model.engine.curve_* model.engine.damping_closed model.engine.damping_neutral"
        yield keys, "engine.type is electric"
    else:
        yield "model.engine.max_power model.engine.regen_*", "engine.type is combustion"
    yield from _of_overrides(model)


def _of_overrides(model: ChassisParams) -> Iterator[Rule]:
    axles = model.axles.values()
    for key in attrs.fields_dict(WheelParams):
        if all(key in axle.wheel or (key in axle.left and key in axle.right) for axle in axles):
            yield f"model.wheel.{key}", "every axle gives its own, under `axles`"
    if all(any(axle.tire.get(key) is not None for key in TIRE_SOURCES) for axle in axles):
        yield " ".join(f"model.tire.{key}" for key in TIRE_SOURCES), "every axle chooses its tyre"


def _of_details(entry: VehicleEntry) -> Iterator[Rule]:
    model, own = entry.model, entry.model.subsystems
    if entry.level != "L3":
        yield "model.axles.*.kinematics model.subsystems.suspension", "only level L3 has travel"
    elif own.suspension is not None:
        yield "model.*.damper", "your suspension takes the place of the dampers"
    if model.motors or own.drivetrain is not None:
        yield "model.engine model.differential", "other parts take the place of the engine"
    if model.motors:
        yield "model.gearbox model.drive", "each motor has its own wheels and `ratio`"
    if own.shift is not None:
        yield "model.gearbox.shift_*", "your shift policy chooses the gears"
    tires = {f"model.axles.{name}": [model.tire_of(axle)] for name, axle in model.axles.items()}
    for place, used in (tires | {"model": [tire for (tire,) in tires.values()]}).items():
        kinds = {"user" if t.user is not None else "file" if t.file else t.model for t in used}
        wheels = f"{place}.wheel.KEY {place}.left.KEY {place}.right.KEY"
        unread = [
            ({"lugre"}, "tire.lugre"),
            ({"linear", "user"}, "tire.linear"),
            ({"similarity"}, "tire.load_sensitivity"),
            ({"similarity", "linear", "user"}, "tire.longitudinal tire.lateral"),
        ]
        for readers, keys in unread:
            if not kinds & readers:
                yield (
                    " ".join(f"{place}.{key}" for key in keys.split()),
                    "its tyre is of another model",
                )
        if kinds <= {"file", "lugre"}:
            yield wheels.replace("KEY", "l*_stiffness"), "its tyre has a stiffness of its own"
        if not kinds & {"file", "user"}:
            keys = f"{wheels.replace('KEY', 'camber')} {place}.kinematics.camber"
            yield keys, "only a tyre from a file or of your own feels camber"
        for group in ("heat", "wear"):
            if not any(getattr(tire, group).enabled for tire in used):
                yield f"{place}.tire.{group}", f"tire.{group} is not enabled"


def _is_default(settings: Any, key: str) -> bool:
    """Whether the key spells out what would hold anyway. A key such as `preset` never does."""
    default: Any = attrs.NOTHING
    for part in key.split("."):
        if attrs.has(type(settings)) and (field := attrs.fields_dict(type(settings)).get(part)):
            made = isinstance(field.default, attrs.Factory)  # type: ignore[arg-type]
            default = field.default.factory() if made else field.default  # type: ignore[union-attr]
            settings = getattr(settings, part)
        elif isinstance(settings, dict) and part in settings:
            default, settings = attrs.NOTHING, settings[part]
        else:
            return False
    return bool(settings == default)
