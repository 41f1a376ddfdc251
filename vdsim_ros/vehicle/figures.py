"""What follows from a vehicle file, to hold against the car's data sheet."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from vdsim_ros.core.geometry import GRAVITY
from vdsim_ros.vehicle.build import build_chassis
from vdsim_ros.vehicle.detail.build import build_electric
from vdsim_ros.vehicle.layout import Layout
from vdsim_ros.vehicle.powertrain.battery import power_limits
from vdsim_ros.vehicle.powertrain.gearbox import drive_force
from vdsim_ros.vehicle.powertrain.motors import available_torque
from vdsim_ros.vehicle.records import Chassis, Motion
from vdsim_ros.vehicle.settings import ChassisParams

_DT = 1e-6  # so short that no vehicle is refused for it
_SPEEDS = 1000  # that are tried, up to a motor's top speed
_RPM = 30 / math.pi  # for each rad/s


class Figures(NamedTuple):
    """In SI units. `loads` is on one wheel of each axle, and `top_speed` None if it is not known.

    `understeer` is in radians for each m/s², and `turning_circle` is the diameter through the middle
    of the outermost tyre at full lock.
    """

    wheelbase: float
    loads: dict[str, float]
    top_speed: float | None
    understeer: float
    turning_circle: float


def figures_of(params: ChassisParams) -> Figures:
    layout, chassis = Layout(params), build_chassis(params, "L2", _DT)
    radius, speed = 0.0, _top_speed(params, layout, chassis)
    if not layout.by_sides:
        stop = max(corner.wheel.steer_limit for corner in layout.corners if corner.axle.steered)
        radius = layout.turn_base / max(math.tan(min(params.max_steer, stop)), 1e-9)
    return Figures(
        layout.wheelbase,
        {corner.name.removesuffix("_left"): corner.static_load for corner in layout.corners[::2]},
        speed and min(speed, layout.top_speed),
        layout.understeer,
        2 * max(math.hypot(radius + abs(c.y), c.x + layout.pivot) for c in layout.corners),
    )


def describe_vehicle(params: ChassisParams) -> list[str]:
    """The lines that `vdsim check` prints."""
    wheelbase, loads, speed, understeer, circle = figures_of(params)
    total = sum(loads.values())
    shares = (
        f"{name} {load:.{0 if load > 100 else 2}f} N ({100 * load / total:.0f} %)"
        for name, load in loads.items()
    )
    lines = [f"wheelbase {wheelbase:.4g} m", f"static load on each wheel: {', '.join(shares)}"]
    lines.append(f"drive: {_drive(params)}")
    if speed is not None:
        lines.append(f"top speed {speed:.1f} m/s ({3.6 * speed:.0f} km/h)")
    if params.by_sides:
        layout = Layout(params)
        fastest = layout.top_speed / layout.half_track / layout.skid
        lines.append(f"turns on the spot, at up to {fastest:.2g} rad/s")
        share = f"skids, so it turns by about {100 * layout.track_scale / layout.skid:.0f} %"
        return lines + [f"{share} of a commanded yaw rate"] * (layout.skid > 1.001)
    lines.append(f"understeer {math.degrees(understeer * GRAVITY):.2f} degrees per g")
    if understeer < -1e-9:
        critical = math.sqrt(Layout(params).turn_base / -understeer)
        lines[-1] += f": it oversteers, and is unstable above {critical:.0f} m/s"
    return [*lines, f"turning circle {circle:.3g} m, at the outer wheel"]


def _drive(params: ChassisParams) -> str:
    """Which of the file's kinds of drive is in use. The speeds are in rpm, as on a data sheet."""
    engine = params.engine
    if params.drive == "none":
        return "none"
    if params.subsystems.drivetrain is not None:
        return "your own class"
    if params.motors:
        motors = (f"{name} to {m.max_speed * _RPM:.0f} rpm" for name, m in params.motors.items())
        return f"motors, {', '.join(motors)}"
    kind = f"{engine.type} engine to {engine.max_speed * _RPM:.0f} rpm"
    if engine.type == "electric":
        return f"{kind}, {engine.max_power / 1000:g} kW, with one ratio"
    speeds = np.linspace(0, engine.max_speed, _SPEEDS)
    shares = np.interp(speeds / engine.max_speed, engine.curve_speed, engine.curve_torque)
    power = engine.max_torque * (shares * speeds).max()
    return (
        f"{kind}, {power / 1000:.3g} kW before its losses, with {len(params.gearbox.ratios)} gears"
    )


def _top_speed(params: ChassisParams, layout: Layout, chassis: Chassis) -> float | None:
    """The fastest speed at which the drive matches drag and rolling, on the level with no slip."""
    if params.drive == "none" or params.subsystems.drivetrain is not None:
        return None
    wheels = chassis.wheels[: chassis.wheel_count]
    rolling = sum(wheel.rolling_resistance * wheel.static_load for wheel in wheels)
    viscous = sum(wheel.spin_damping / wheel.radius**2 for wheel in wheels)
    squared = chassis.drag_x + chassis.downforce * rolling / chassis.weight
    motion, best = Motion(), 0.0

    def pull(gear: int, speed: float) -> float:
        motion.vx = speed
        return drive_force(chassis, motion, gear, 1.0)

    motors = _motors_pull(params, layout, chassis) if params.motors else None
    for gear, ratio in enumerate(chassis.gearbox.ratios[: chassis.gearbox.count], 1):
        fastest = chassis.engine.max_speed / ratio * chassis.drive_radius
        for speed in np.linspace(fastest, best, _SPEEDS).tolist():
            force = motors(speed) if motors else pull(gear, speed)
            if force >= rolling + speed * (viscous + speed * squared):
                best = max(best, speed)
                break
    return best


def _motors_pull(
    params: ChassisParams, layout: Layout, chassis: Chassis
) -> Callable[[float], float]:
    model, supply = build_electric(params, layout, chassis), math.inf
    if (battery := model.battery).capacity:
        _, supply = power_limits(battery, battery.start_charge, _DT)
        supply = max(supply - battery.auxiliary_power, 0.0)

    def pull(speed: float) -> float:
        force = power = 0.0
        for motor in model.motors[: model.count]:
            per_metre = motor.ratio / chassis.wheels[motor.left].radius
            if speed * per_metre < motor.max_speed:
                own = available_torque(motor, speed * per_metre) * per_metre
                force, power = force + own, power + own * speed / motor.efficiency
        return force * supply / power if power > supply else force

    return pull


def describe_body(vehicle: ChassisParams, on_terrain: bool = False) -> str:
    reason = vehicle.why_free(on_terrain)
    return "at level L3 its body " + (
        f"is free, because {reason}" if reason else "has small angles"
    )
