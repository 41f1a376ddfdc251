"""Gear selection, once a tick. A shift is spent in neutral with the throttle cut, as in PhysX.

The automatic works from road speed, so wheelspin does not shift it. It cannot hunt: it shifts down
only well below the speed at which it shifted up, and up only into a gear that holds the speed at the
present throttle. It matches the engine's speed to the new gear. That takes fuel on a shift down, so
off the throttle it keeps its gear until the car has all but stopped.
"""

from vdsim_ros.kernel.jit import jittable
from vdsim_ros.vehicle.powertrain.drivetrain import full_torque
from vdsim_ros.vehicle.records import Chassis, Gearbox, Motion

_HYSTERESIS = 0.75
_WALKING = 0.02  # share of the speed at which first gear shifts up


@jittable
def ratio_of(box: Gearbox, gear: int) -> float:
    """Engine speed over wheel speed."""
    if gear == 0:
        return 0.0
    return box.ratios[gear - 1] if gear > 0 else -box.reverse_ratio


@jittable
def drive_force(chassis: Chassis, motion: Motion, gear: int, throttle: float) -> float:
    """The steady force along the gear's direction, at the present speed."""
    engine, per_metre = chassis.engine, abs(ratio_of(chassis.gearbox, gear)) / chassis.drive_radius
    speed = abs(motion.vx) * per_metre
    damping = engine.damping_closed + throttle * (engine.damping_full - engine.damping_closed)
    return (throttle * full_torque(engine, speed) - damping * speed) * per_metre


@jittable
def engage(chassis: Chassis, motion: Motion) -> None:
    """Start in the gear that suits the speed, with the engine turning to match."""
    box, drive = chassis.gearbox, motion.drive
    spin = motion.vx / chassis.drive_radius
    gear = _lowest_gear(box, spin) if spin >= 0 else -1
    drive.gear = drive.next_gear = gear if box.count else 0
    drive.ratio = ratio_of(box, drive.gear)
    drive.engine_speed = spin * drive.ratio
    drive.since_shift = box.switch_time + box.shift_interval


@jittable
def shift(chassis: Chassis, motion: Motion, lever: int, throttle: float, dt: float) -> None:
    """Choose this tick's gear. `lever` is the commanded one."""
    box, drive = chassis.gearbox, motion.drive
    wanted = max(-min(1, box.count), min(lever, box.count))
    if box.automatic and wanted > 0:
        wanted = drive.chosen_gear or _automatic_gear(chassis, motion, throttle)
    if wanted != drive.next_gear:
        drive.next_gear, drive.since_shift = wanted, 0.0
    drive.gear = wanted if drive.since_shift >= box.switch_time - 1e-9 else 0
    drive.since_shift += dt
    ratio = ratio_of(box, drive.gear)
    if ratio and ratio != drive.ratio and (box.automatic or chassis.engine.electric):
        matched = ratio * motion.vx / chassis.drive_radius
        drive.engine_speed = matched if throttle > 0 else min(drive.engine_speed, max(matched, 0.0))
    drive.ratio = ratio


@jittable
def _lowest_gear(box: Gearbox, spin: float) -> int:
    gear = 1
    while gear < box.count and spin * ratio_of(box, gear) > box.shift_up:
        gear += 1
    return gear


@jittable
def _automatic_gear(chassis: Chassis, motion: Motion, throttle: float) -> int:
    box, gear = chassis.gearbox, motion.drive.next_gear
    spin = motion.vx / chassis.drive_radius
    if gear < 1 or spin * ratio_of(box, 1) < _WALKING * box.shift_up:
        return _lowest_gear(box, spin)
    if motion.drive.since_shift < box.switch_time + box.shift_interval:
        return gear
    if gear < box.count and spin * ratio_of(box, gear) > box.shift_up:
        resistance = chassis.rolling_resistance * motion.press - motion.push_x
        loss = max(resistance, 0.0) / chassis.mass * box.switch_time / chassis.drive_radius
        holds = drive_force(chassis, motion, gear + 1, throttle) > resistance
        return gear + 1 if holds and not _too_slow(box, gear + 1, spin - 2 * loss) else gear
    while throttle > 0.01 and gear > 1 and _too_slow(box, gear, spin):
        gear -= 1
    return gear


@jittable
def _too_slow(box: Gearbox, gear: int, spin: float) -> bool:
    return (
        spin * ratio_of(box, gear) < box.shift_down
        and spin * ratio_of(box, gear - 1) < _HYSTERESIS * box.shift_up
    )
