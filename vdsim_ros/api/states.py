"""What Python sessions report."""

from typing import NamedTuple

from vdsim_ros.engine.fleet import Fleet
from vdsim_ros.sensors import model as groups

READINGS = {
    "imu_accel": groups.ACCEL,
    "imu_gyro": groups.GYRO,
    "wheel_speed": groups.WHEELS,
    "gnss_pos": groups.POSITION,
    "gnss_vel": groups.VELOCITY,
}


class VehicleState(NamedTuple):
    """The truth about `base_link`, in SI units. `steer` and the pedals are as realised."""

    t: float
    x: float
    y: float
    yaw: float
    vx: float
    vy: float
    yaw_rate: float
    ax: float
    ay: float
    roll: float
    pitch: float
    steer: float
    throttle: float
    brake: float
    z: float
    gear: int
    engine_speed: float
    engine_torque: float
    clutch_torque: float
    drive_energy: float


class MeasuredState(NamedTuple):
    """The estimate, as on `odom`, and then the newest reading of each sensor group."""

    t: float
    x: float
    y: float
    yaw: float
    vx: float
    vy: float
    yaw_rate: float
    steer: float
    imu_accel: tuple[float, ...]
    imu_gyro: tuple[float, ...]
    wheel_speed: tuple[float, ...]
    gnss_pos: tuple[float, ...]
    gnss_vel: tuple[float, ...]


def measured_state(fleet: Fleet, index: int) -> MeasuredState:
    instruments = fleet.instruments
    odom = instruments.odometry(index, 0)
    accel, gyro, wheels, place, velocity = (
        tuple(instruments.latest(index, group).reading) for group in READINGS.values()
    )
    (steer,) = instruments.latest(index, groups.STEER).reading
    (x, y), (vx, vy, _) = odom.xy, odom.linear
    estimate = (x, y, odom.yaw, vx, vy, odom.yaw_rate)
    t = fleet.ticks.read(index) * fleet.timing.control_dt
    return MeasuredState(t, *estimate, steer, accel, gyro, wheels, place, velocity)
