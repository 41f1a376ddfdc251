"""Sensor settings. Names follow VDSim's guide, and every sensor is ideal by default."""

import attr

from vdsim_ros.core.errors import SettingError
from vdsim_ros.core.geometry import Quat, fixed_rotation
from vdsim_ros.core.settings import REQUIRED, group, setting

MAX_DELAY_S = 10.0


@attr.define
class MountParams:
    x: float = setting(0.0, "m", "Distance ahead of base_link", low=-100, high=100)
    y: float = setting(0.0, "m", "Distance to the left of base_link", low=-100, high=100)
    z: float = setting(0.0, "m", "Height above base_link", low=-100, high=100)
    roll: float = setting(0.0, "rad", "Turn about the forward axis, positive right side down")
    pitch: float = setting(0.0, "rad", "Turn about the lateral axis, positive nose down")
    yaw: float = setting(0.0, "rad", "Turn about the vertical axis, positive left")

    def rotation(self) -> Quat:
        return fixed_rotation(self.roll, self.pitch, self.yaw)


@attr.define
class OutageParams:
    start_s: float = setting(REQUIRED, "s", "When it begins, from the start of the run", low=0)
    duration_s: float = setting(REQUIRED, "s", "How long it lasts", above=0)


@attr.define
class SensorNoise:
    """In order: lag, bias, bias walk, wander, white noise, delay. Errors are in the reading's unit."""

    lag_tau_s: float = setting(0.0, "s", "Time constant of a first-order lag", low=0)
    bias: float = setting(0.0, "", "Constant error, added to every axis")
    bias_rw: float = setting(0.0, "1/√s", "Random walk of the bias", low=0)
    wander_std: float = setting(0.0, "", "Standard deviation of an error that drifts slowly", low=0)
    wander_tau_s: float = setting(60.0, "s", "Correlation time of that error", above=0)
    noise_std: float = setting(0.0, "", "Standard deviation of each sample's white noise", low=0)
    rate_hz: float = setting(0.0, "Hz", "Samples a second; 0 for every tick", low=0, high=1e5)
    delay_s: float = setting(0.0, "s", "Transport delay, rounded to ticks", low=0, high=MAX_DELAY_S)
    outages: list[OutageParams] = setting([], "", "Times without a reading")
    frozen: bool = setting(False, "", "Repeats its last reading under new stamps")


@attr.define
class MountedSensor(SensorNoise):
    mount: MountParams = group(MountParams, "Where it sits, and how it is turned")


@attr.define
class WheelSensorParams:
    """How one wheel's sensor differs from the rest."""

    bias: float = setting(0.0, "rad/s", "Added to the group's")
    delay_s: float = setting(0.0, "s", "Added to the group's", low=0, high=MAX_DELAY_S)
    outages: list[OutageParams] = setting([], "", "Times without pulses, in which it reads zero")
    frozen: bool = setting(False, "", "Repeats its last reading")


@attr.define
class WheelSpeedSensors(SensorNoise):
    teeth: int = setting(
        0, "", "Of a ring whose pulses are timed; 0 for the true spin", low=0, high=1_000_000
    )
    pulse_timeout_s: float = setting(0.2, "s", "With no tooth for this long, it reads 0", above=0)
    wheels: dict[str, WheelSensorParams] = setting(
        {}, "", "Wheels that differ from the rest, by name, such as `front_left`"
    )


@attr.define
class SensorParams:
    """Errors of each group of sensors."""

    enabled: bool = setting(
        False, "", "Whether these errors apply; if not, the groups below are ideal"
    )
    sensor_delay_s: float = setting(
        0.0, "s", "Delay that is added to every sensor's own", low=0, high=MAX_DELAY_S
    )
    imu_accel: MountedSensor = group(MountedSensor, "Specific force, m/s²")
    imu_gyro: MountedSensor = group(MountedSensor, "Angular rate, rad/s")
    wheel_speed: WheelSpeedSensors = group(WheelSpeedSensors, "Spin of each wheel, rad/s")
    steer: SensorNoise = group(SensorNoise, "Steering angle, rad")
    gnss_pos: MountedSensor = group(MountedSensor, "Position of the antenna, m")
    gnss_vel: MountedSensor = group(MountedSensor, "Velocity of the antenna, m/s")
    heading: MountedSensor = group(MountedSensor, "Yaw, rad; a turned mount reads off by its yaw")
    turret: SensorNoise = group(SensorNoise, "The turret's encoders, rad")
    wind: SensorNoise = group(SensorNoise, "Velocity of the air past the hull, m/s")

    def check(self) -> None:
        """One chip gives one Imu message, so a mounting given for one half holds for both."""
        for first, second in (("imu_accel", "imu_gyro"), ("gnss_pos", "gnss_vel")):
            a, b = getattr(self, first), getattr(self, second)
            if MountParams() not in (a.mount, b.mount) and a.mount != b.mount:
                raise SettingError(f"{second}.mount", f"must match {first}.mount, or be left out")

    def mount_of(self, name: str) -> MountParams:
        """The mounting of a group, which it may take from the other half of its device."""
        device = [group for group in GROUPS if group.split("_")[0] == name.split("_")[0]]
        mounts = [getattr(getattr(self, group), "mount", MountParams()) for group in device]
        return next((mount for mount in mounts if mount != MountParams()), MountParams())


GROUPS = tuple(
    name for name, value in attr.asdict(SensorParams()).items() if isinstance(value, dict)
)
STANDARD_GROUPS = tuple(name for name in GROUPS if name not in ("turret", "wind"))
