"""What Python sessions report."""

from typing import NamedTuple

from vdsim_ros.engine.simulation import Simulation
from vdsim_ros.kernel.store import Column
from vdsim_ros.sensors import model as groups
from vdsim_ros.vehicle.powertrain.battery import BatteryMotion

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


class CarStatus(NamedTuple):
    """What holds of a car in the last tick. `progress` is its distance along the track's centre line."""

    touching: bool
    tipped: bool
    off_track: bool
    progress: float


class TireCondition(NamedTuple):
    """One real tyre, in °C, shares of its life, radians, and N m about the ground's normal."""

    temperature: float
    wear: float
    camber: float
    aligning_moment: float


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


def car_status(simulation: Simulation, index: int) -> CarStatus:
    own, along = simulation.status.view(index), simulation.progress.view(index).along
    return CarStatus(bool(own.touching), bool(own.tipped), bool(own.off_track), along)


def tire_conditions(simulation: Simulation, index: int) -> list[TireCondition]:
    paths = (("temperature",), ("wear",), ("contact", "camber"), ("force", "mz"))
    return [
        TireCondition(
            *(simulation.states.port("detail", "tires", wheel, *path).read(index) for path in paths)
        )
        for wheel in range(len(simulation.layouts[index].corners))
    ]


def battery_of(simulation: Simulation) -> Column[BatteryMotion]:
    return simulation.states.port("detail", "electric", "battery")


def measured_state(simulation: Simulation, index: int) -> MeasuredState:
    instruments = simulation.instruments
    odom = instruments.odometry(index, 0)
    accel, gyro, wheels, place, velocity = (
        tuple(instruments.latest(index, group).reading) for group in READINGS.values()
    )
    (steer,) = instruments.latest(index, groups.STEER).reading
    (x, y), (vx, vy, _) = odom.xy, odom.linear
    estimate = (x, y, odom.yaw, vx, vy, odom.yaw_rate)
    t = simulation.ticks.read(index) * simulation.timing.control_dt
    return MeasuredState(t, *estimate, steer, accel, gyro, wheels, place, velocity)
