"""What parts say to each other: one plain value for each ROS message type in use.

A value holds exactly what its message holds (an orientation is a quaternion, a stamp is whole
nanoseconds), so a part computes the same bits in one process as it does behind ROS topics.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from vdsim_ros.core.geometry import IDENTITY, ZERO, Quat, Vec3, yaw_of

SECOND = 1_000_000_000
UNKNOWN_VARIANCE = 1e6  # marks a part of `odom` whose sensor is in an outage
OK, WARN, ERROR, STALE = range(4)
X, Y, Z, ROLL, PITCH, YAW = range(6)  # positions in a vector, and in an Odometry's variances


def nanoseconds(seconds: float) -> int:
    """A time or a duration as a stamp."""
    return round(seconds * SECOND)


class Odometry(NamedTuple):
    """A pose in the map, and a twist in the body frame. Variances: x y z roll pitch yaw."""

    stamp: int
    position: Vec3
    orientation: Quat = IDENTITY
    linear: Vec3 = ZERO
    angular: Vec3 = ZERO
    pose_variance: Sequence[float] = (0.0,) * 6
    twist_variance: Sequence[float] = (0.0,) * 6

    @property
    def yaw(self) -> float:
        return yaw_of(self.orientation)

    @property
    def xy(self) -> tuple[float, float]:
        x, y, _ = self.position
        return x, y

    @property
    def speed(self) -> float:
        """Forward, so it is negative in reverse."""
        forward, _, _ = self.linear
        return forward

    @property
    def yaw_rate(self) -> float:
        _, _, about_z = self.angular
        return about_z


class Joints(NamedTuple):
    """Named numbers. Each of the three sequences is empty, or as long as `names`."""

    stamp: int
    names: Sequence[str]
    position: Sequence[float] = ()
    velocity: Sequence[float] = ()
    effort: Sequence[float] = ()

    def positions(self) -> dict[str, float]:
        return dict(zip(self.names, self.position, strict=False))


class Imu(NamedTuple):
    stamp: int
    orientation: Quat
    angular: Vec3
    acceleration: Vec3
    yaw_variance: float
    angular_variance: float
    acceleration_variance: float


class Fix(NamedTuple):
    """Degrees and metres on WGS 84."""

    stamp: int
    valid: bool
    latitude: float
    longitude: float
    altitude: float
    variance: float


class Scan(NamedTuple):
    """The fields of a LaserScan. `ranges` is an array of float32."""

    stamp: int
    angle_min: float
    angle_max: float
    angle_increment: float
    time_increment: float
    scan_time: float
    range_min: float
    range_max: float
    ranges: Any


class Cloud(NamedTuple):
    """`points` is an array by ring and beam, with the fields of `CLOUD_POINT`. A miss is at NaN."""

    stamp: int
    points: Any


CLOUD_POINT = {
    "names": ["x", "y", "z", "intensity", "ring", "time"],
    "formats": ["<f4", "<f4", "<f4", "<f4", "<u2", "<f4"],
    "aligned": True,
}


class Detections(NamedTuple):
    """`points` is an array of float32, with a row of x, y, z and class for each.

    An object detector's rows go on with vx, vy and id.
    """

    stamp: int
    points: Any


class Occupancy(NamedTuple):
    """A map. `cells` is an array of int8 by row and column, and `origin` is x, y and yaw."""

    stamp: int
    cells: Any
    resolution: float
    origin: Vec3


class Velocity(NamedTuple):
    """A measured velocity: east, north, up."""

    stamp: int
    linear: Vec3
    variance: float


class Vector(NamedTuple):
    stamp: int
    vector: Vec3


class Twist(NamedTuple):
    stamp: int
    speed: float
    yaw_rate: float
    unused: Sequence[float] = ()  # the message's other numbers, which must be finite too


class BareTwist(NamedTuple):
    speed: float
    yaw_rate: float
    unused: Sequence[float] = ()  # the message's other numbers, which must be finite too


class Drive(NamedTuple):
    """An Ackermann command. `limits` are the steering rate, the acceleration and the jerk."""

    stamp: int
    steer: float
    speed: float
    limits: Sequence[float] = ()


class Pose(NamedTuple):
    stamp: int
    position: Vec3
    orientation: Quat = IDENTITY
    frame: str = ""


class UncertainPose(Pose):
    """A pose with a covariance, which we neither read nor fill."""


class Poses(NamedTuple):
    """Position and orientation of each of several things."""

    stamp: int
    poses: Sequence[tuple[Vec3, Quat]]


class Route(NamedTuple):
    """A path to follow."""

    stamp: int
    points: Sequence[Vec3]
    frame: str = ""


class Battery(NamedTuple):
    """As in BatteryState: `current` is negative while it discharges, and charges are in A h."""

    stamp: int
    voltage: float
    current: float
    charge: float
    capacity: float


class Number(NamedTuple):
    data: float


class Flag(NamedTuple):
    data: bool


class Text(NamedTuple):
    data: str


class Clock(NamedTuple):
    stamp: int


class Status(NamedTuple):
    """One diagnostic or verdict. `level` is OK, WARN, ERROR or STALE."""

    name: str
    level: int
    message: str
    values: Sequence[tuple[str, str]] = ()


class Report(NamedTuple):
    stamp: int
    statuses: Sequence[Status]


class Transform(NamedTuple):
    parent: str
    child: str
    position: Vec3
    orientation: Quat = IDENTITY


class Transforms(NamedTuple):
    stamp: int
    transforms: Sequence[Transform]


class Marker(NamedTuple):
    """A shape for RViz: cube, sphere, cylinder, line_strip, sphere_list or triangle_list."""

    group: str
    number: int
    shape: str
    position: Vec3
    scale: Vec3
    color: tuple[float, float, float, float]
    orientation: Quat = IDENTITY
    points: Sequence[Vec3] = ()


class Markers(NamedTuple):
    stamp: int
    markers: Sequence[Marker]
