"""Lower a command to the speeds of the two sides, for a vehicle with no steered axle.

As a robot's base does, it takes the wheels to roll without slip: a wheel at y is asked for v - r y. So
tyres that skid turn it less than it was asked to. Only a curvature is corrected for that, as a car's is
for understeer. Both sides change together, at no more than the speed loop's `ax_clamp`, and both slow
down if one would pass its top speed, which keeps the curve.
"""

from vdsim_ros.control.cascade import (
    ACCEL,
    CURVATURE,
    PEDALS,
    SPEED,
    YAW_RATE,
    Cascade,
    CascadeState,
    Command,
    Demand,
    forward_of,
)
from vdsim_ros.core.geometry import clamp
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.vehicle.records import WHEEL_SPEEDS, Chassis, Motion

_MOST_LEAD = 1.0  # m/s by which an acceleration takes the goal ahead of a vehicle that is held back


@jittable
def lower_to_sides(
    cascade: Cascade,
    state: CascadeState,
    chassis: Chassis,
    motion: Motion,
    command: Command,
    out: Demand,
) -> None:
    """Move the goals on by a tick. The throttle is the wheels' mean share of the top speed."""
    mode, amount, brake = forward_of(command)
    sides, direction = chassis.sides, clamp(command.gear, -1, 1)
    most = cascade.accel_clamp * cascade.dt
    speed = amount
    if mode == ACCEL:
        most += abs(amount) * cascade.dt
        speed = max(direction * state.speed_goal + amount * cascade.dt, 0.0)
        speed = direction * min(speed, max(direction * motion.vx, 0.0) + _MOST_LEAD)
    elif mode != SPEED:
        speed = direction * clamp(amount, 0.0, 1.0) * sides.top_speed
    turn = command.lateral if command.lateral_mode == YAW_RATE else 0.0
    if command.lateral_mode == CURVATURE:
        turn = command.lateral * speed * sides.skid
    out.brake = clamp(brake, 0.0, 1.0) if mode == PEDALS else 0.0
    if out.brake or out.handbrake:
        speed = turn = state.speed_goal = state.turn_goal = 0.0
    scale = sides.top_speed / max(abs(speed) + abs(turn) * sides.reach, sides.top_speed)
    faster, tighter = scale * speed - state.speed_goal, scale * turn - state.turn_goal
    change = abs(faster) + abs(tighter) * sides.reach
    state.speed_goal = state.speed_goal + faster * most / change if change > most else scale * speed
    state.turn_goal = state.turn_goal + tighter * most / change if change > most else scale * turn
    out.throttle, out.direct = 0.0, WHEEL_SPEEDS
    for index in range(chassis.wheel_count):
        out.throttle += abs(wheel_goal(state, chassis, index)) * chassis.wheels[index].drive_share
    if mode == SPEED and speed:
        out.gear = 1 if speed > 0 else -1


@jittable
def wheel_goal(state: CascadeState, chassis: Chassis, index: int) -> float:
    """A wheel's speed as a share of the top speed, which is what passes through its chain."""
    wheel, sides = chassis.wheels[index], chassis.sides
    rim = state.speed_goal - state.turn_goal * wheel.y * sides.track_scale
    return rim / sides.top_speed if wheel.drive_share else 0.0
