"""What Python sessions report."""

from typing import NamedTuple


class WheelState(NamedTuple):
    """Forces in N, in the wheel's axes. `surface` is 0 on the road itself, else a patch's number.

    `angle` is the wheel's rotation, `travel` its suspension's compression, and x, y, z and the
    normal are those of its contact with the ground.
    """

    fx: float
    fy: float
    fz: float
    alpha: float
    kappa: float
    mu: float
    spin: float
    angle: float
    steer: float
    travel: float
    drive_torque: float
    brake_torque: float
    in_air: int
    surface: int
    x: float
    y: float
    z: float
    normal_x: float
    normal_y: float
    normal_z: float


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
