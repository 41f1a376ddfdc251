"""The `turret:` group of a vehicle, and the scenario's `targets:`."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal

import attr

from vdsim_ros.core.errors import SettingError, suggest
from vdsim_ros.core.geometry import Vec3
from vdsim_ros.core.part import Part
from vdsim_ros.core.settings import REQUIRED, group, setting
from vdsim_ros.core.topics import Topic
from vdsim_ros.sensors.equipment import Equipment, EquipmentParams, Travel, UrdfJoint, Visual
from vdsim_ros.turret.guns import GUNS
from vdsim_ros.turret.topics import switch

if TYPE_CHECKING:
    from vdsim_ros.sensors.carrier import Carrier

AXES = ("azimuth", "elevation")


@attr.define
class Offset:
    x: float = setting(0.0, "m", "Distance forward", low=-100, high=100)
    y: float = setting(0.0, "m", "Distance to the left", low=-100, high=100)
    z: float = setting(0.0, "m", "Distance up", low=-100, high=100)

    def vector(self) -> Vec3:
        return (self.x, self.y, self.z)


@attr.define
class Arc:
    """Angles from the hull. Azimuth is positive left, and an arc may pass behind: 1.5 to 4.8, say."""

    azimuth_min: float | None = setting(
        None, "rad", "Start of the arc; without both ends, it goes all round", low=-7, high=7
    )
    azimuth_max: float | None = setting(
        None, "rad", "End of the arc, anticlockwise from its start", low=-7, high=7
    )
    elevation_min: float = setting(-math.pi / 2, "rad", "Lowest elevation", low=-1.571, high=1.571)
    elevation_max: float = setting(math.pi / 2, "rad", "Highest elevation", low=-1.571, high=1.571)

    def azimuth_limits(self) -> tuple[float, float] | None:
        """None if it turns all round."""
        low, high = self.azimuth_min, self.azimuth_max
        return None if low is None or high is None else (low, high)

    def check(self) -> None:
        low, high = self.azimuth_min, self.azimuth_max
        if (low is None) != (high is None):
            raise SettingError("azimuth_max", "and azimuth_min must be given together")
        if low is not None and high is not None and not 0 <= high - low <= math.tau + 1e-3:
            raise SettingError("azimuth_max", "must be at most a turn above azimuth_min", high)
        if self.elevation_max < self.elevation_min:
            raise SettingError(
                "elevation_max", "must be at least elevation_min", self.elevation_max
            )


@attr.define
class TurretParams(EquipmentParams):
    gun: str = setting(REQUIRED, "", f"One of the game's: {', '.join(GUNS)}")
    target: str | None = setting(
        None, "", "A name from `targets`. Without one, your own node commands the turret"
    )
    mount: Offset = group(lambda: Offset(x=1.5, z=1.5), "The azimuth axis, from base_link")
    pivot: Offset = group(Offset, "The elevation axis, from the mount; it turns in azimuth")
    muzzle: Offset = group(Offset, "The muzzle, from the pivot; x is along the barrel")
    travel: Arc = group(Arc, "Where it can point")
    window: Arc = group(Arc, "Where fire is allowed")
    lock_azimuth: float = setting(
        0.0, "rad", "Azimuth at which it rests while locked", low=-7, high=7
    )
    lock_elevation: float = setting(
        0.0, "rad", "Elevation at which it rests while locked", low=-1.571, high=1.571
    )
    trigger: bool = setting(False, "", "The trigger's value until its topic says otherwise")
    unlock: bool = setting(False, "", "The unlock's value until its topic says otherwise")
    latency_s: float = setting(
        0.0, "s", "Lag to lead by, beyond the loop's one tick", low=0, high=5
    )
    aim_tolerance: float = setting(
        0.005, "rad", "Largest aiming error at which fire is permitted", above=0, high=4
    )
    stale_s: float = setting(
        0.2, "s", "Largest age of the inputs at which fire is permitted", above=0
    )
    angle_source: Literal["encoders", "attitudes"] = setting(
        "encoders", "", "Read the turret's angles, or find them from its and the hull's attitudes"
    )
    fire_rate_hz: float = setting(
        5.0, "Hz", "Rate of simulated shots while fire is permitted", above=0, high=100
    )
    hit_radius: float = setting(0.25, "m", "A shot that passes this near is a hit", above=0)

    def check(self) -> None:
        if self.gun not in GUNS:
            raise SettingError("gun", f"is not a gun; {suggest(self.gun, GUNS)}", self.gun)

    def build(self, carrier: "Carrier", name: str) -> Equipment:
        from vdsim_ros.turret.equipment import Turret

        return Turret(self, carrier, name)

    def inputs(self, vehicle: str, name: str) -> Sequence[Topic]:
        return [switch(vehicle, "permit")]

    def parts(self, vehicle: str, control_dt: float) -> Sequence[Part]:
        from vdsim_ros.turret.fire_control import FireControl

        return [FireControl(vehicle, self, control_dt)] if self.target else []

    def live_settings(self) -> Sequence[str]:
        return ("target",) if self.target else ()

    def channels(self) -> Mapping[str, Travel]:
        from vdsim_ros.turret.mount import start_angles

        arc = self.travel
        azimuth, elevation = start_angles(arc)
        return {
            "azimuth": Travel(azimuth, *(arc.azimuth_limits() or (-math.inf, math.inf))),
            "elevation": Travel(elevation, arc.elevation_min, arc.elevation_max),
        }

    def sensor_groups(self) -> Sequence[str]:
        return ("turret", "wind")

    def urdf_joints(self, name: str) -> Iterable[UrdfJoint]:
        arc, ring = self.travel, Visual("cylinder", (0.5, 0.3))
        yield UrdfJoint(
            "azimuth", "base_link", self.mount.vector(), (0, 0, 1), arc.azimuth_limits(), ring
        )
        length, limits = max(self.muzzle.x, 0.5), (arc.elevation_min, arc.elevation_max)
        barrel = Visual("box", (length, 0.12, 0.12), (length / 2, self.muzzle.y, self.muzzle.z))
        yield UrdfJoint(
            "elevation", "azimuth_link", self.pivot.vector(), (0, -1, 0), limits, barrel
        )


@attr.define
class TargetParams:
    """A simulated point that stands at x, y, z, or follows a path that is shifted by them."""

    x: float = setting(0.0, "m", "East", low=-1e9, high=1e9)
    y: float = setting(0.0, "m", "North", low=-1e9, high=1e9)
    z: float = setting(0.0, "m", "Distance up", low=-1e9, high=1e9)
    path: str | None = setting(
        None, "", "A table with columns x, y and perhaps z, or a bundled path"
    )
    speed: float = setting(
        10.0, "m/s", "Speed along its path; it stops at an open end", low=0, high=1000
    )
    closed: bool | None = setting(None, "", "By default, closed if the path ends near its start")
