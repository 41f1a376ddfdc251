"""The pedals that a vehicle's own figures say an acceleration needs, along the direction of its gear."""

from vdsim_ros.core.geometry import clamp
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.vehicle.powertrain.drivetrain import REGEN_FADE, full_torque
from vdsim_ros.vehicle.powertrain.gearbox import drive_force, ratio_of
from vdsim_ros.vehicle.records import Chassis, Motion


@jittable
def force_for(chassis: Chassis, motion: Motion, accel: float, direction: float) -> float:
    """At the tyres, against inertia, rolling, the air and the slope."""
    geared = ratio_of(chassis.gearbox, motion.drive.next_gear) / chassis.drive_radius
    mass, resistance = chassis.mass + chassis.engine.inertia * geared * geared, 0.0
    for index in range(chassis.wheel_count):
        wheel, state = chassis.wheels[index], motion.wheels[index]
        mass += wheel.inertia / (wheel.radius * wheel.radius)
        resistance += wheel.rolling_resistance * state.load
        resistance += wheel.spin_damping * abs(state.spin) / wheel.radius
    return mass * accel + resistance - direction * motion.push_x


@jittable
def pedal_forces(chassis: Chassis, motion: Motion) -> tuple[float, float, float]:
    """The force with neither pedal, what full throttle adds to it, and what full brake takes off."""
    engine, gear = chassis.engine, motion.drive.next_gear
    coasting, regen = drive_force(chassis, motion, gear, 0.0), 0.0
    if engine.electric:
        geared = abs(ratio_of(chassis.gearbox, gear)) / chassis.drive_radius
        speed = abs(motion.vx) * geared
        regen = geared * full_torque(engine, speed) * (1 - motion.drive.regen_refused)
        regen *= clamp(speed / (REGEN_FADE * engine.max_speed), 0.0, 1.0)
        coasting -= engine.regen_coast * regen
    pull = drive_force(chassis, motion, gear, 1.0) - coasting
    return coasting, pull, chassis.brake_force + engine.regen_brake * regen


@jittable
def pedal_for(force: float, full: float, dead_zone: float) -> float:
    """Where a pedal gives `full` at the end of its travel."""
    if force <= 0:
        return 0.0
    return dead_zone + (1 - dead_zone) * force / max(full, force)
