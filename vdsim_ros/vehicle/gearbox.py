"""Gear selection, once a tick. A shift is spent in neutral with the throttle cut, as in PhysX.

The automatic works from road speed, so wheelspin does not shift it. It cannot hunt: it shifts down
only well below the speed at which it shifted up, and up only into a gear that can hold the speed.
"""

from vdsim_ros.core.jit import stage
from vdsim_ros.vehicle.drivetrain import full_torque
from vdsim_ros.vehicle.records import Chassis, Gearbox, Motion

_HYSTERESIS = 0.75


@stage
def ratio_of(box: Gearbox, gear: int) -> float:
    """Engine speed over wheel speed."""
    if gear == 0:
        return 0.0
    return box.ratios[gear - 1] if gear > 0 else -box.reverse_ratio


@stage
def full_force(chassis: Chassis, motion: Motion, gear: int) -> float:
    """The size of the force at full throttle in `gear`, at the present speed."""
    per_metre = abs(ratio_of(chassis.gearbox, gear)) / chassis.drive_radius
    speed = abs(motion.vx) * per_metre
    return (full_torque(chassis.engine, speed) - chassis.engine.damping_full * speed) * per_metre


@stage
def engage(chassis: Chassis, motion: Motion) -> None:
    """Start in the gear that suits the speed, with the engine turning to match."""
    box, drive = chassis.gearbox, motion.drive
    spin = motion.vx / chassis.drive_radius
    gear = min(1, box.count) if spin >= 0 else -min(1, box.count)
    while 0 < gear < box.count and spin * ratio_of(box, gear) > box.shift_up:
        gear += 1
    drive.gear = drive.next_gear = gear
    drive.ratio = ratio_of(box, gear)
    drive.engine_speed = spin * drive.ratio
    drive.since_shift = box.switch_time + box.shift_interval


@stage
def shift(chassis: Chassis, motion: Motion, lever: int, dt: float) -> None:
    box, drive = chassis.gearbox, motion.drive
    wanted = max(-min(1, box.count), min(lever, box.count))
    if box.automatic and wanted > 0:
        wanted = _automatic_gear(chassis, motion)
    if wanted != drive.next_gear:
        drive.next_gear, drive.since_shift = wanted, 0.0
    drive.gear = wanted if drive.since_shift >= box.switch_time - 1e-9 else 0
    drive.since_shift += dt
    ratio = ratio_of(box, drive.gear)
    if (
        chassis.engine.electric and ratio != drive.ratio
    ):  # no clutch: the motor turns with the wheels
        drive.engine_speed = ratio * motion.vx / chassis.drive_radius
    drive.ratio = ratio


@stage
def _automatic_gear(chassis: Chassis, motion: Motion) -> int:
    box, gear = chassis.gearbox, motion.drive.next_gear
    spin = motion.vx / chassis.drive_radius
    if gear < 1:
        gear = 1
        while gear < box.count and spin * ratio_of(box, gear) > box.shift_up:
            gear += 1
        return gear
    if motion.drive.since_shift < box.switch_time + box.shift_interval:
        return gear
    if gear < box.count and spin * ratio_of(box, gear) > box.shift_up:
        resistance = chassis.rolling_resistance * motion.press - motion.push_x
        loss = max(resistance, 0.0) / chassis.mass * box.switch_time / chassis.drive_radius
        stays = not _too_slow(box, gear + 1, spin - 2 * loss)
        return gear + 1 if stays and full_force(chassis, motion, gear + 1) > resistance else gear
    while gear > 1 and _too_slow(box, gear, spin):
        gear -= 1
    return gear


@stage
def _too_slow(box: Gearbox, gear: int, spin: float) -> bool:
    return (
        spin * ratio_of(box, gear) < box.shift_down
        and spin * ratio_of(box, gear - 1) < _HYSTERESIS * box.shift_up
    )
