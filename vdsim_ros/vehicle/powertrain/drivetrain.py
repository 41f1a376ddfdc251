"""Engine, clutch, differentials, brakes and wheel spin, after the PhysX 4.1 vehicle that Flax uses.

States: the engine's speed and each wheel's spin, positive forward. All are stepped implicitly, with
the tyre as a damper of its present secant stiffness. The clutch couples the engine to one weighted
mean of the spins, so the step has a closed form. Brakes are dry friction: a wheel that reaches zero
stays there. The engine has no idle speed and cannot stall.
"""

from vdsim_ros.core.geometry import clamp
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.vehicle.records import AxleDrive, Chassis, Controls, Engine, Motion

REGEN_FADE = 0.02  # share of top speed under which regeneration fades out


@jittable
def full_torque(engine: Engine, speed: float) -> float:
    """The engine's torque at full throttle, before losses."""
    if engine.electric:
        return min(engine.max_torque, engine.max_power / max(abs(speed), 1e-9))
    share = clamp(speed / engine.max_speed, 0.0, 1.0)
    if share <= engine.curve_speed[0]:
        return engine.max_torque * engine.curve_torque[0]
    for point in range(1, engine.curve_count):
        if share <= engine.curve_speed[point]:
            start, low = engine.curve_speed[point - 1], engine.curve_torque[point - 1]
            along = (share - start) / (engine.curve_speed[point] - start)
            return engine.max_torque * (low + along * (engine.curve_torque[point] - low))
    return engine.max_torque * engine.curve_torque[engine.curve_count - 1]


@jittable
def biased_split(split: float, bias: float, first: float, second: float) -> float:
    """The first side's share of the torque, given both speeds. Past `bias`, the slower gains."""
    fast, slow = max(abs(first), abs(second)), min(abs(first), abs(second))
    if fast <= bias * slow or fast < 1e-6:
        return split
    shift = (fast - bias * slow) / fast
    if abs(first) > abs(second):
        shift = -shift
    total = split * (1 + shift) + (1 - split) * (1 - shift)
    return split * (1 + shift) / total if total > 0 else split


@jittable
def _share_torque(chassis: Chassis, motion: Motion) -> None:
    """Limited slip acts under power only: under engine braking it would lock the slower wheel."""
    gears, wheels = chassis.differential, motion.wheels
    if motion.drive.clutch_torque <= 0:
        for index in range(chassis.wheel_count):
            wheels[index].drive_share = chassis.wheels[index].drive_share
        return
    front = wheels[gears.front.left].spin + wheels[gears.front.right].spin
    rear = wheels[gears.rear.left].spin + wheels[gears.rear.right].spin
    share = biased_split(gears.split, gears.bias, front, rear)
    for index in range(chassis.wheel_count):
        wheels[index].drive_share = 0.0
    _share_axle(gears.front, motion, share)
    _share_axle(gears.rear, motion, 1 - share)


@jittable
def _share_axle(axle: AxleDrive, motion: Motion, share: float) -> None:
    left, right = motion.wheels[axle.left], motion.wheels[axle.right]
    split = biased_split(axle.split, axle.bias, left.spin, right.spin)
    left.drive_share += share * split
    right.drive_share += share * (1 - split)


@jittable
def _turn_engine(
    chassis: Chassis, motion: Motion, controls: Controls, ratio: float, free: float, give: float
) -> None:
    """`free` is the shaft's next speed with no clutch torque, and `give` its gain per unit of it."""
    engine, drive, dt = chassis.engine, motion.drive, chassis.dt
    throttle = controls.throttle if drive.gear == drive.next_gear else 0.0
    speed, available = drive.engine_speed, full_torque(engine, drive.engine_speed)
    closed = engine.damping_closed if ratio else engine.damping_neutral
    damping, regen = closed + throttle * (engine.damping_full - closed), 0.0
    if engine.electric:
        wanted = min(engine.regen_coast * (1 - throttle) + engine.regen_brake * controls.brake, 1.0)
        regen = wanted * available / max(abs(speed), REGEN_FADE * engine.max_speed)
    room = engine.inertia * (engine.max_speed - speed) / dt + drive.clutch_torque + damping * speed
    torque = clamp(room, 0.0, throttle * available)
    mobility = 1.0 / (engine.inertia + dt * (damping + regen))
    unloaded = (engine.inertia * speed + dt * torque) * mobility
    strength = chassis.gearbox.clutch_strength if ratio else 0.0
    drive.clutch_torque = strength * (unloaded - free) / (1 + strength * (dt * mobility + give))
    drive.engine_speed = unloaded - dt * mobility * drive.clutch_torque
    drive.engine_torque = torque - regen * drive.engine_speed
    drive.energy += dt * drive.engine_torque * drive.engine_speed


@jittable
def spin_wheels(chassis: Chassis, motion: Motion, controls: Controls) -> None:
    """Advance the engine and the wheels, and set each tyre's longitudinal force."""
    dt, drive = chassis.dt, motion.drive
    ratio = 0.0 if controls.direct else drive.ratio
    if chassis.differential.limited_slip:
        _share_torque(chassis, motion)
    free = give = shaft = 0.0
    for index in range(chassis.wheel_count):
        wheel, state = chassis.wheels[index], motion.wheels[index]
        if not controls.direct:
            state.motor_torque = 0.0
            state.brake_torque = (controls.brake + state.brake_offset) * wheel.brake_torque
            if state.throttle_offset:
                available = ratio * full_torque(chassis.engine, drive.engine_speed)
                state.motor_torque = state.throttle_offset * wheel.drive_share * available
        state.resistance = (
            state.brake_torque
            + controls.handbrake * wheel.handbrake_torque
            + wheel.rolling_resistance * state.load * wheel.radius
        )
        pull = dt * state.secant * wheel.radius
        state.mobility = 1.0 / (wheel.inertia + dt * wheel.spin_damping + pull * wheel.radius)
        state.momentum = wheel.inertia * state.spin + pull * state.speed + dt * state.motor_torque
        gearing, stop = ratio * state.drive_share, dt * state.resistance
        likely = state.momentum + dt * gearing * drive.clutch_torque
        if gearing and abs(likely) > stop:
            free += gearing * (state.momentum - (stop if likely > 0 else -stop)) * state.mobility
            give += dt * gearing * gearing * state.mobility
        shaft += state.drive_share * state.spin
    if controls.direct:
        drive.engine_speed = drive.ratio * shaft
        drive.clutch_torque = 0.0
    elif chassis.gearbox.count:
        _turn_engine(chassis, motion, controls, ratio, free, give)
    for index in range(chassis.wheel_count):
        _spin_wheel(chassis, motion, index, ratio * drive.clutch_torque)


@jittable
def _spin_wheel(chassis: Chassis, motion: Motion, index: int, shaft_torque: float) -> None:
    wheel, state, dt = chassis.wheels[index], motion.wheels[index], chassis.dt
    stop = dt * state.resistance
    state.drive_torque = state.motor_torque + shaft_torque * state.drive_share
    momentum = state.momentum + dt * shaft_torque * state.drive_share
    spin = (momentum - clamp(momentum, -stop, stop)) * state.mobility
    force = state.secant * (spin * wheel.radius - state.speed)
    if abs(force) > state.grip:  # the slip grew within the step, so the tyre slides
        force = state.grip if force > 0 else -state.grip
        momentum = wheel.inertia * state.spin + dt * (state.drive_torque - force * wheel.radius)
        spin = (momentum - clamp(momentum, -stop, stop)) / (wheel.inertia + dt * wheel.spin_damping)
    state.spin, state.fx = spin, force
    state.angle += dt * spin
