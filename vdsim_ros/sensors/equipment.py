"""Equipment: the things that a vehicle may carry besides its chassis and its standard sensors.

A kind of equipment is a settings class and a class that runs. One field of `CarParams` whose type
is that settings class, or a mapping of names to it, makes it work in scenarios and in sessions.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from vdsim_ros.core.geometry import ZERO, Vec3
from vdsim_ros.core.part import Part
from vdsim_ros.core.topics import Feed, Topic
from vdsim_ros.core.values import Marker, Transform
from vdsim_ros.sensors.carrier import Carrier


class Travel(NamedTuple):
    """Where an actuator channel starts, and the range to which its commands are limited."""

    start: float
    low: float
    high: float


class Visual(NamedTuple):
    """A URDF `box` (size: x, y, z) or `cylinder` (size: radius, length), in its link's frame."""

    shape: str
    size: Sequence[float]
    place: Vec3 = ZERO
    rpy: Vec3 = ZERO


class UrdfJoint(NamedTuple):
    """A joint and its child link, `<name>_link`. It is fixed unless it has an axis."""

    name: str
    parent: str
    place: Vec3
    axis: Vec3 | None = None
    limits: tuple[float, float] | None = None
    visual: Visual | None = None


class EquipmentParams:
    """The base of each kind's settings. It says what must be known before a simulation exists."""

    __slots__ = ()

    def build(self, carrier: Carrier, name: str) -> "Equipment":
        """The running object. Import its module here, if that is slow."""
        raise NotImplementedError

    def inputs(self, vehicle: str, name: str) -> Sequence[Topic]:
        """The topics whose values go to `Equipment.receive`."""
        return ()

    def parts(self, vehicle: str, control_dt: float) -> Sequence[Part]:
        """The controllers that come with it. Under ROS, each has a node of its own."""
        return ()

    def channels(self) -> Mapping[str, Travel]:
        """The actuator channels that move it, besides the steering and the pedals."""
        return {}

    def sensor_groups(self) -> Sequence[str]:
        """The groups of `sensors` that only a vehicle with this equipment publishes."""
        return ()

    def live_settings(self) -> Sequence[str]:
        """The keys that may change while a run goes on."""
        return ()

    def urdf_joints(self, name: str) -> Iterable[UrdfJoint]:
        """What it adds to the vehicle's `robot_description`."""
        return ()


class Equipment:
    """One piece of equipment on one vehicle. Every method is optional.

    `name` is its key in the vehicle's settings. It is stepped only while it `is_busy`.
    """

    is_busy = True

    def __init__(self, params: Any, carrier: Carrier, name: str) -> None:
        self.params, self.carrier, self.name = params, carrier, name

    def configure(self, params: Any) -> None:
        """Take the settings that hold from now on. A fault changes them between two ticks."""
        self.params = params

    def start(self) -> None:
        """Every vehicle has just been placed: forget all state. A `step` follows at once."""

    def step(self) -> None:
        """Every vehicle has just been placed, or has moved by one tick."""

    def receive(self, topic: str, value: Any) -> None:
        """Take a value from one of the settings' `inputs`. `topic` is its name under the vehicle."""

    def check_change(self, params: Any) -> None:
        """Raise SettingError if these settings cannot replace `params` while the run goes on."""

    def reading(self) -> Any:
        """Its newest output, which a Python session's `reading(name)` returns."""

    def feeds(self) -> Iterable[Feed]:
        """The topics that the plant publishes for it."""
        return ()

    def joint_positions(self) -> tuple[int, Mapping[str, float]] | None:
        """What it adds to `joint_states` in this tick: the tick of the sample, and the angles."""
        return None

    def mounts(self) -> Iterable[Transform]:
        """Its frames on /tf_static."""
        return ()

    def markers(self) -> Iterable[Marker]:
        """How RViz draws it now, in the map."""
        return ()

    def get_state(self) -> Any:
        """A copy of all that changes, for a snapshot: what JSON holds, and NumPy arrays."""

    def set_state(self, state: Any) -> None:
        """Take what `get_state` gave, and leave it unchanged. Tuples may have become lists."""
