"""What Python sessions report."""

from typing import NamedTuple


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
