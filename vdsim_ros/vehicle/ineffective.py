"""The settings of a vehicle that its other settings, or its level, leave without effect."""

from collections.abc import Iterator

import attr

from vdsim_ros.core.settings import Rule
from vdsim_ros.vehicle.settings import ChassisParams, WheelParams
from vdsim_ros.vehicle.tires.settings import TIRE_KINDS, TIRE_SOURCES


def vehicle_rules(model: ChassisParams, level: str) -> Iterator[Rule]:
    if level != "L3":
        keys = "model.inertia.roll model.inertia.pitch model.*.damper model.*.max_raise model.*.max_drop"
        keys += " model.inertia.wheels_roll model.body.dynamics"
        yield keys, "only level L3 moves the suspension"
    if level in ("K", "L1"):
        yield "model.axles.*.anti_roll model.*.toe", f"level {level} has no left and right"
    if level == "K":
        yield "model.inertia.yaw", "level K turns without slip"
    if model.by_sides:
        keys = (
            "model.max_steer model.ackermann model.*.steer_limit model.gains.yaw_* model.gains.ax"
        )
        keys += " model.gains.vx.k* model.gains.vx.i_max model.motors.*.regen_coast"
        keys += " model.motors.*.regen_brake actuator.steer sensors.steer"
        yield keys, "no axle is steered, and each wheel has a speed loop"
    else:
        yield "model.sides", "an axle is steered"
    yield from _of_details(model, level)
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
    for key in attr.fields_dict(WheelParams):
        if all(key in axle.wheel or (key in axle.left and key in axle.right) for axle in axles):
            yield f"model.wheel.{key}", "every axle gives its own, under `axles`"
    if all(any(axle.tire.get(key) is not None for key in TIRE_SOURCES) for axle in axles):
        yield " ".join(f"model.tire.{key}" for key in TIRE_SOURCES), "every axle chooses its tyre"


def _of_details(model: ChassisParams, level: str) -> Iterator[Rule]:
    own = model.subsystems
    if level != "L3":
        yield "model.axles.*.kinematics model.subsystems.suspension", "only level L3 has travel"
    elif own.suspension is not None:
        yield "model.*.damper", "your suspension takes the place of the dampers"
    if model.motors or own.drivetrain is not None:
        yield "model.engine model.differential", "other parts take the place of the engine"
    if model.motors:
        yield "model.gearbox model.drive", "each motor has its own wheels and `ratio`"
        for name in model.wheel_names():
            if model.motors.keys().isdisjoint((name, name.rpartition("_")[0])):
                yield f"actuator.throttle.wheels.{name}", "no motor drives that wheel"
    if own.shift is not None:
        yield "model.gearbox.shift_*", "your shift policy chooses the gears"
    tires = {f"model.axles.{name}": [model.tire_of(axle)] for name, axle in model.axles.items()}
    for place, used in (tires | {"model": [tire for (tire,) in tires.values()]}).items():
        kinds = {tire.kind for tire in used}
        wheels = f"{place}.wheel.KEY {place}.left.KEY {place}.right.KEY"
        read = {key for kind in kinds for key in TIRE_KINDS[kind]}
        for key in sorted(set().union(*TIRE_KINDS.values()) - read):
            yield f"{place}.tire.{key}", "its tyre is of another model"
        if "lateral" not in read:
            yield wheels.replace("KEY", "l*_stiffness"), "its tyre has a stiffness of its own"
        if not kinds & {"file", "user"}:
            keys = f"{wheels.replace('KEY', 'camber')} {place}.kinematics.camber"
            yield keys, "only a tyre from a file or of your own feels camber"
        for group in ("heat", "wear"):
            if not any(getattr(tire, group).enabled for tire in used):
                yield f"{place}.tire.{group}", f"tire.{group} is not enabled"
