"""The ground: one inclined plane, with friction patches, ISO 8608 roughness and a steady wind.

Vehicles move in the plane's own axes, which are the map's, tilted by the grade and then the bank.
Roughness is a height field: three random profiles laid 60 degrees apart, so that it has the
class's spectrum, within about 10 %, in every direction.
"""

import math
from typing import Annotated, Literal, NamedTuple

import attr
import numpy as np

from vdsim_ros.core.errors import SettingError
from vdsim_ros.core.geometry import GRAVITY, Quat, Vec3, fixed_rotation
from vdsim_ros.core.seeds import derive_seed
from vdsim_ros.core.settings import REQUIRED, group, setting
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.kernel.records import Record

MAX_PATCHES = 64
PROFILE_POINTS = 8192
PROFILE_STEP = 0.05
_FAR = 1e9


@attr.define
class PatchParams:
    """A rectangle in the map. A side that is left out is open, so `{y1: 0}` is a split surface."""

    mu: float = setting(REQUIRED, "", "Friction", low=0.01, high=3)
    x0: float = setting(-_FAR, "m", "West side")
    x1: float = setting(_FAR, "m", "East side")
    y0: float = setting(-_FAR, "m", "South side")
    y1: float = setting(_FAR, "m", "North side")

    def check(self) -> None:
        if self.x1 <= self.x0:
            raise SettingError("x1", "must be above x0", self.x1)
        if self.y1 <= self.y0:
            raise SettingError("y1", "must be above y0", self.y1)


@attr.define
class WindParams:
    x: float = setting(0.0, "m/s", "Toward the east", low=-100, high=100)
    y: float = setting(0.0, "m/s", "Toward the north", low=-100, high=100)


@attr.define
class RoadParams:
    mu: float = setting(1.0, "", "Friction outside the patches", low=0.01, high=3)
    patches: list[PatchParams] = setting([], "", "Areas of other friction; later ones lie on top")
    grade: float = setting(0.0, "", "Rise per metre toward the east", low=-1, high=1)
    bank: float = setting(0.0, "rad", "Tilt that raises the north side", low=-0.8, high=0.8)
    roughness: Literal["none", "A", "B", "C", "D", "E", "F", "G", "H"] = setting(
        "none", "", "ISO 8608 class; only L3 feels it"
    )
    wind: WindParams = group(WindParams, "Velocity of the air")

    def check(self) -> None:
        if len(self.patches) > MAX_PATCHES:
            raise SettingError("patches", f"must be at most {MAX_PATCHES}", len(self.patches))


class Patch(Record):
    mu: float
    x0: float
    x1: float
    y0: float
    y1: float


class Plane(Record):
    """The plane in which a vehicle moves: the road's, or on terrain one of the vehicle's `own`."""

    own: int
    bank: float  # its orientation in the map: pitch about north, then bank about its own x
    pitch: float
    qx: float
    qy: float
    qz: float
    qw: float
    east_per_x: float  # map metres for a metre along each of its axes
    east_per_y: float
    north_per_y: float
    height: float  # at the map's origin
    rise_east: float
    rise_north: float
    gravity_x: float  # in its axes
    gravity_y: float
    gravity_normal: float
    air_x: float
    air_y: float
    wind_east: float
    wind_north: float
    roll_rate: float  # of the plane itself, in the vehicle's axes
    pitch_rate: float
    center_east: float  # of the centre of mass from its point in the plane, if the body tilts that
    center_north: float
    sway: float  # of the centre of mass to the left within the body, as the axles roll; in m/s


class Road(Record):
    mu: float
    plane: Plane
    rough: int
    patch_count: int
    patches: Annotated[list[Patch], MAX_PATCHES]
    profile: Annotated[list[float], PROFILE_POINTS]


class _InMap(NamedTuple):
    east: float
    north: float
    up: float


def plane_tilt(params: RoadParams) -> Quat:
    return fixed_rotation(params.bank, -math.atan(params.grade), 0.0)


def _plane_axes(params: RoadParams) -> np.ndarray:
    """The matrix that takes a vector from the plane's axes to the map's."""
    if not (params.bank or params.grade):
        return np.eye(3)
    from transforms3d.euler import euler2mat

    return np.asarray(euler2mat(params.bank, -math.atan(params.grade), 0.0, "sxyz"))


def build_road(params: RoadParams, seed: int) -> Road:
    axes = _plane_axes(params)
    x_axis, y_axis, normal = (_InMap(*axis) for axis in axes.T.tolist())
    plane = Plane(
        bank=params.bank,
        pitch=-math.atan(params.grade),
        east_per_x=x_axis.east,
        east_per_y=y_axis.east,
        north_per_y=y_axis.north,
        rise_east=-normal.east / normal.up,
        rise_north=-normal.north / normal.up,
        gravity_x=-GRAVITY * x_axis.up,
        gravity_y=-GRAVITY * y_axis.up,
        gravity_normal=GRAVITY * normal.up,
        wind_east=params.wind.x,
        wind_north=params.wind.y,
    )
    plane.air_x, plane.air_y, _ = (axes.T @ (params.wind.x, params.wind.y, 0.0)).tolist()
    plane.qx, plane.qy, plane.qz, plane.qw = plane_tilt(params)
    road = Road(mu=params.mu, plane=plane, patch_count=len(params.patches))
    road.patches[: road.patch_count] = [Patch(**attr.asdict(patch)) for patch in params.patches]
    if params.roughness != "none":
        road.rough, road.profile = 1, _profile(params.roughness, seed)
    return road


def _profile(road_class: str, seed: int) -> list[float]:
    """Random phases under G(n) = G0 (n / 0.1)^-2, from 0.011 to 2.83 cycles a metre."""
    level = 16e-6 * 4 ** "ABCDEFGH".index(road_class)
    waves = np.fft.rfftfreq(PROFILE_POINTS, PROFILE_STEP)
    band = (waves >= 0.011) & (waves <= 2.83)
    spacing = 1 / (PROFILE_POINTS * PROFILE_STEP)
    amplitude = np.zeros(len(waves))
    amplitude[band] = np.sqrt(2 * level * (waves[band] / 0.1) ** -2 * spacing)
    phase = np.random.default_rng(derive_seed(seed, "road")).uniform(0, math.tau, len(waves))
    heights = np.fft.irfft(amplitude * np.exp(1j * phase)) * PROFILE_POINTS / 2
    return list((heights / math.sqrt(6 / math.pi)).tolist())  # 6/pi: mean of three |cos| summed


@jittable
def tilt_of(plane: Plane) -> Quat:
    return (plane.qx, plane.qy, plane.qz, plane.qw)


@jittable
def to_map(plane: Plane, x: float, y: float) -> tuple[float, float]:
    """East and north parts of a vector in the plane."""
    return plane.east_per_x * x + plane.east_per_y * y, plane.north_per_y * y


@jittable
def plane_height(plane: Plane, east: float, north: float) -> float:
    return plane.rise_east * east + plane.rise_north * north + plane.height


@jittable
def surface_at(road: Road, east: float, north: float) -> int:
    """0 for the road itself, else the number of the topmost patch, from 1."""
    for index in range(road.patch_count - 1, -1, -1):
        patch = road.patches[index]
        if patch.x0 <= east < patch.x1 and patch.y0 <= north < patch.y1:
            return index + 1
    return 0


@jittable
def bump_height(road: Road, east: float, north: float) -> float:
    """Height above the plane. The offsets keep the three profiles apart."""
    across = 0.8660254037844386 * north
    return (
        _along_profile(road, east)
        + _along_profile(road, 137.0 + 0.5 * east + across)
        + _along_profile(road, 271.0 + 0.5 * east - across)
    )


@jittable
def _along_profile(road: Road, distance: float) -> float:
    place = distance / PROFILE_STEP
    index = math.floor(place)
    low = road.profile[index % PROFILE_POINTS]
    return low + (place - index) * (road.profile[(index + 1) % PROFILE_POINTS] - low)


@jittable
def normal_at(road: Road, east: float, north: float, rough: bool) -> Vec3:
    """The ground's unit normal in the map."""
    rise_east, rise_north = road.plane.rise_east, road.plane.rise_north
    if rough:
        here = bump_height(road, east, north)
        rise_east += (bump_height(road, east + PROFILE_STEP, north) - here) / PROFILE_STEP
        rise_north += (bump_height(road, east, north + PROFILE_STEP) - here) / PROFILE_STEP
    size = math.sqrt(1 + rise_east * rise_east + rise_north * rise_north)
    return (-rise_east / size, -rise_north / size, 1 / size)
