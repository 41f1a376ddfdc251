"""What a vehicle with no steered axle has in its place: a speed loop for each motor, and casters.

Each loop is a PI loop on its wheel's true spin, at the rate of the substeps, as in a motor's driver.
A caster points where its hub is going, so it gives no side force. It has no trail, and so no lag.
"""

import math

from vdsim_ros.core.geometry import clamp
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.vehicle.records import Chassis, Motion


@jittable
def hold_wheel_speed(chassis: Chassis, motion: Motion, index: int, rim_speed: float) -> None:
    """Set the torque that one wheel's motor is asked for."""
    wheel, state = chassis.wheels[index], motion.wheels[index]
    error, most = rim_speed / wheel.radius - state.spin, wheel.servo_torque
    wanted = wheel.servo_kp * error + state.servo_integral
    if abs(wanted) < most or wanted * error < 0:
        state.servo_integral += chassis.dt * wheel.servo_ki * error
    state.motor_torque = clamp(wanted, -most, most)


@jittable
def swivel_caster(chassis: Chassis, motion: Motion, index: int, vx: float, vy: float) -> None:
    """`vx` and `vy` are those of the ground point under the centre of mass."""
    wheel, state = chassis.wheels[index], motion.wheels[index]
    vx, vy = vx - motion.yaw_rate * wheel.y, vy + motion.yaw_rate * wheel.x
    speed = math.sqrt(vx * vx + vy * vy)
    if speed > 1e-9:  # by the shorter way round, so that it rolls backward in reverse
        speed = math.copysign(speed, vx * state.steer_cos + vy * state.steer_sin)
        state.steer_cos, state.steer_sin = vx / speed, vy / speed
