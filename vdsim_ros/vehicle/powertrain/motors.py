"""Electric motors, each geared to one wheel or, through an open differential, to one axle.

A motor's demand is the throttle's share of the torque that it has at its speed, or else the torque
commanded for its wheels. The demand passes through the motor's lag, and is then held to its torque,
power and top speed. If the battery cannot give or take the sum, every motor that adds to the excess
is scaled down alike. The rotors' inertia is counted in that of the wheels.
"""

from typing import Annotated

from vdsim_ros.core.geometry import clamp
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.kernel.records import Record
from vdsim_ros.vehicle.curves import Lookup, look_up
from vdsim_ros.vehicle.powertrain.battery import BatteryModel, BatteryMotion, draw, power_limits
from vdsim_ros.vehicle.records import Chassis, Controls, Motion
from vdsim_ros.vehicle.settings import MAX_WHEELS


class MotorModel(Record):
    """`left` and `right` are modelled wheels, and are the same for the motor of one wheel."""

    left: int
    right: int
    portion: float  # its share of the torque that is commanded for each of the two
    ratio: float
    max_torque: float
    max_power: float
    max_speed: float
    fade: float  # the range of speed over which torque ends at the top, and regeneration at rest
    curve: Lookup
    efficiency: float
    lag_gain: float
    regen_limit: float
    regen_coast: float
    regen_brake: float


class MotorMotion(Record):
    """At the motor's shaft."""

    demand: float
    torque: float
    speed: float


class ElectricModel(Record):
    count: int
    motors: Annotated[list[MotorModel], MAX_WHEELS]
    battery: BatteryModel


class ElectricMotion(Record):
    motors: Annotated[list[MotorMotion], MAX_WHEELS]
    battery: BatteryMotion


@jittable
def available_torque(motor: MotorModel, speed: float) -> float:
    """At a speed that is not negative, before the top speed and the battery limit it."""
    by_curve = motor.max_torque * look_up(motor.curve, speed / motor.max_speed)
    return min(by_curve, motor.max_power / max(speed, 1e-9))


@jittable
def drive_motors(
    chassis: Chassis,
    model: ElectricModel,
    state: ElectricMotion,
    motion: Motion,
    controls: Controls,
) -> None:
    """Set each wheel's `motor_torque`, and draw the power for it."""
    drawn = returned = 0.0
    for index in range(model.count):
        motor, own = model.motors[index], state.motors[index]
        _find_torque(motor, own, motion, controls)
        power = own.torque * own.speed
        drawn += max(power, 0.0) / motor.efficiency
        returned += max(-power, 0.0) * motor.efficiency
    driving, braking, power = _supply(model.battery, state.battery, drawn, returned, chassis.dt)
    motion.drive.regen_refused = 1 - braking
    for index in range(chassis.wheel_count):
        motion.wheels[index].motor_torque = 0.0
    for index in range(model.count):
        motor, own = model.motors[index], state.motors[index]
        own.torque *= driving if own.torque * own.speed >= 0 else braking
        motion.wheels[motor.left].motor_torque += own.torque * motor.ratio / 2
        motion.wheels[motor.right].motor_torque += own.torque * motor.ratio / 2
        power -= own.torque * own.speed
    state.battery.motor_loss += chassis.dt * power


@jittable
def _find_torque(motor: MotorModel, own: MotorMotion, motion: Motion, controls: Controls) -> None:
    left, right = motion.wheels[motor.left], motion.wheels[motor.right]
    own.speed = motor.ratio * (left.spin + right.spin) / 2
    available = available_torque(motor, abs(own.speed))
    if controls.direct:
        wanted = motor.portion * (left.motor_torque + right.motor_torque) / motor.ratio
    elif motion.drive.gear:
        throttle = controls.throttle + (left.throttle_offset + right.throttle_offset) / 2
        regen = motor.regen_coast * (1 - throttle) + motor.regen_brake * controls.brake
        regen = min(regen, 1.0) * clamp(own.speed / motor.fade, -1.0, 1.0)
        wanted = available * (motion.drive.gear * throttle - regen)
    else:
        wanted = 0.0
    own.demand += motor.lag_gain * (clamp(wanted, -available, available) - own.demand)
    if own.demand * own.speed < 0:
        available *= motor.regen_limit
    else:
        available *= clamp((motor.max_speed - abs(own.speed)) / motor.fade, 0.0, 1.0)
    own.torque = clamp(own.demand, -available, available)


@jittable
def _supply(
    battery: BatteryModel, state: BatteryMotion, drawn: float, returned: float, dt: float
) -> tuple[float, float, float]:
    """The shares of the driving and of the braking torques that are allowed, and their power."""
    if not battery.capacity:
        return 1.0, 1.0, drawn - returned
    inward, outward = power_limits(battery, state.charge, dt)
    auxiliary = min(battery.auxiliary_power, outward)
    wanted = drawn - returned + auxiliary
    power = clamp(wanted, -inward, outward)
    driving = 1 - (wanted - power) / drawn if wanted > power and drawn else 1.0
    braking = 1 - (power - wanted) / returned if wanted < power and returned else 1.0
    draw(battery, state, power, dt)
    return (driving if outward or returned else 0.0), braking, power - auxiliary


@jittable
def report_motors(model: ElectricModel, state: ElectricMotion, motion: Motion, dt: float) -> None:
    """The motors as one engine: their mean speed, their total torque and their work."""
    drive = motion.drive
    drive.engine_speed = drive.engine_torque = 0.0
    for index in range(model.count):
        own = state.motors[index]
        drive.engine_speed += own.speed / model.count
        drive.engine_torque += own.torque
        drive.energy += dt * own.torque * own.speed
