"""Torques that are commanded at the wheels of a vehicle with one engine or motor.

They skip its inertia and its gear changes. Their sum is held to what it gives in the best gear, at
the speed of the driven wheels, and their work counts as its own.
"""

from vdsim_ros.core.geometry import clamp
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.vehicle.powertrain.drivetrain import full_torque
from vdsim_ros.vehicle.records import Chassis, Engine, Motion

_FADE = 0.02  # share of the top speed over which the torque ends
_CREEPING = 1.0  # m/s, under which a reverse gear can work against the motion


@jittable
def _in_gear(engine: Engine, ratio: float, spin: float) -> float:
    """The torque at the wheels at full throttle, where `spin` counts in the gear's direction."""
    speed = ratio * spin
    left = clamp((engine.max_speed - speed) / (_FADE * engine.max_speed), 0.0, 1.0)
    return (
        ratio * left * max(full_torque(engine, speed) - engine.damping_full * max(speed, 0.0), 0.0)
    )


@jittable
def torque_range(chassis: Chassis, spin: float) -> tuple[float, float]:
    """The most torque backward and forward, in sum at the wheels."""
    engine, box = chassis.engine, chassis.gearbox
    forward = dragging = 0.0
    for gear in range(box.count):
        ratio = box.ratios[gear]
        forward = max(forward, _in_gear(engine, ratio, spin))
        if ratio * spin <= engine.max_speed:
            dragging = max(dragging, engine.damping_closed * ratio * ratio * spin)
    backward = _in_gear(engine, box.reverse_ratio, -spin) if box.count else 0.0
    if not engine.electric:
        backward *= clamp(1 - spin * chassis.drive_radius / _CREEPING, 0.0, 1.0)
    return max(backward, dragging), forward


@jittable
def draw_torques(chassis: Chassis, motion: Motion, limited: bool) -> None:
    """Take each wheel's `motor_torque` from the engine. Those of one direction are scaled alike."""
    backward = forward = moving_back = moving_on = 0.0
    for index in range(chassis.wheel_count):
        torque, spin = motion.wheels[index].motor_torque, motion.wheels[index].spin
        backward, moving_back = backward - min(torque, 0.0), moving_back - min(torque, 0.0) * spin
        forward, moving_on = forward + max(torque, 0.0), moving_on + max(torque, 0.0) * spin
    back_scale = scale = 1.0
    if limited and backward:
        back_scale = min(torque_range(chassis, moving_back / backward)[0] / backward, 1.0)
    if limited and forward:
        scale = min(torque_range(chassis, moving_on / forward)[1] / forward, 1.0)
    for index in range(chassis.wheel_count):
        wheel = motion.wheels[index]
        wheel.motor_torque *= scale if wheel.motor_torque > 0 else back_scale
    drive, power = motion.drive, scale * moving_on - back_scale * moving_back
    total = scale * forward - back_scale * backward
    drive.engine_torque = total / drive.ratio if drive.ratio else 0.0
    drive.energy += chassis.dt * (power if chassis.engine.electric else max(power, 0.0))
