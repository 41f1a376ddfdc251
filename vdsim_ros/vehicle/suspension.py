"""Wheel loads: quasi-static below L3; at L3, from a sprung body over a sprung mass at each wheel.

L3's states are measured from rest on level ground: heave up, roll with the right side down, pitch
with the nose down, and each hub's lift. Angles are taken as small, and the roll and pitch centres
lie on the ground. A vehicle that tips is held at MAX_TILT; it does not roll over.

Only the sprung mass rolls on the springs. The moment of the wheels' own sideways inertia goes
straight to the tyres (Milliken, Race Car Vehicle Dynamics, chapter 18).
"""

from vdsim_ros.core.geometry import GRAVITY, clamp
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.vehicle.records import Chassis, Motion
from vdsim_ros.world.ground.road import Plane

MAX_TILT = 0.5
STOP_RATE = 2.0  # of a travel stop, in tyre springs


@jittable
def share_load(chassis: Chassis, motion: Motion) -> None:
    """Balance the moments of the last step's tyre forces. A lifted wheel carries nothing."""
    nose_down, right_down = -chassis.com_height * motion.tire_x, chassis.com_height * motion.tire_y
    scale, total = motion.press / chassis.weight, 0.0
    for index in range(chassis.wheel_count):
        wheel = chassis.wheels[index]
        load = scale * wheel.static_load + nose_down * wheel.pitch_share
        load = max(load - right_down * wheel.roll_share, 0.0)
        motion.wheels[index].load = load
        total += load
    if total > motion.press * (1 + 1e-9):
        for index in range(chassis.wheel_count):
            motion.wheels[index].load *= motion.press / total


@jittable
def suspension_loads(chassis: Chassis, motion: Motion) -> None:
    """Tyre loads and suspension travel from the present heights."""
    for index in range(chassis.wheel_count):
        wheel, state = chassis.wheels[index], motion.wheels[index]
        state.load = max(wheel.static_load + wheel.tire_spring * (state.ground - state.lift), 0.0)
        state.travel = state.lift - motion.heave - wheel.y * motion.roll + wheel.x * motion.pitch


@jittable
def advance_suspension(plane: Plane, chassis: Chassis, motion: Motion) -> None:
    """Advance hubs, heave, roll and pitch."""
    dt, height, lean = chassis.dt, chassis.com_height, chassis.roll_height
    lightness = GRAVITY - plane.gravity_normal
    lift = chassis.sprung_mass * lightness - (motion.press - chassis.mass * plane.gravity_normal)
    weight = chassis.mass * plane.gravity_normal
    side = -motion.push_y if motion.standing else motion.tire_y
    roll_moment, pitch_moment = weight * lean * motion.roll, weight * height * motion.pitch
    for index in range(chassis.wheel_count):
        wheel, state = chassis.wheels[index], motion.wheels[index]
        body_rate = motion.heave_rate + wheel.y * motion.roll_rate - wheel.x * motion.pitch_rate
        overtravel = state.travel - clamp(state.travel, -wheel.max_drop, wheel.max_raise)
        force = (
            wheel.spring * state.travel
            + wheel.damper * (state.lift_rate - body_rate)
            + wheel.anti_roll * (state.travel - motion.wheels[index ^ 1].travel)
            + STOP_RATE * wheel.tire_spring * overtravel
        )
        raising = state.load - wheel.static_load - force + wheel.side_lift * side
        state.lift_rate += dt * (raising / wheel.mass + lightness)
        state.lift += dt * state.lift_rate
        lift += force
        roll_moment += force * wheel.y
        pitch_moment -= force * wheel.x
    roll_moment += lean * side
    motion.heave_accel = lift / chassis.sprung_mass
    if motion.standing:  # the tyres hold, so the body rocks about the ground
        swing = chassis.mass * height * height
        motion.roll_accel = roll_moment / (chassis.roll_inertia + chassis.mass * lean * lean)
        motion.pitch_accel = (pitch_moment + height * motion.push_x) / (
            chassis.pitch_inertia + swing
        )
    else:
        motion.roll_accel = roll_moment / chassis.roll_inertia
        motion.pitch_accel = (pitch_moment - height * motion.tire_x) / chassis.pitch_inertia
    motion.heave_rate += dt * motion.heave_accel
    motion.heave += dt * motion.heave_rate
    motion.roll, motion.roll_rate = _tilt(motion.roll, motion.roll_rate, motion.roll_accel, dt)
    motion.pitch, motion.pitch_rate = _tilt(motion.pitch, motion.pitch_rate, motion.pitch_accel, dt)


@jittable
def _tilt(angle: float, rate: float, accel: float, dt: float) -> tuple[float, float]:
    rate += dt * accel
    angle += dt * rate
    if abs(angle) > MAX_TILT:
        return clamp(angle, -MAX_TILT, MAX_TILT), 0.0
    return angle, rate
