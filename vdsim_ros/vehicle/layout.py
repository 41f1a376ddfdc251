"""Where the wheels are and what they carry at rest: the facts that planners and drawings need."""

import functools
import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from vdsim_ros.core.errors import SettingError
from vdsim_ros.core.geometry import GRAVITY, clamp
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.vehicle.settings import AxleParams, ChassisParams, WheelParams
from vdsim_ros.vehicle.tires.settings import TireParams

if TYPE_CHECKING:
    from vdsim_ros.vehicle.tires.records import TireFit

_GOVERNED = 0.95  # share of its motors' top speed that a side is asked for, at most


class Corner(NamedTuple):
    """One wheel, placed from the centre of mass."""

    name: str
    x: float
    y: float
    axle: AxleParams
    wheel: WheelParams
    static_load: float
    tire: TireParams


class Layout:
    """Wheels run front to rear, left first. Lengths are in metres.

    `rear` is the distance from the centre of mass back to `base_link`, and `body_center` the
    distance from `base_link` forward to the middle of the outline. `understeer` is the extra
    steering, in radians, for each m/s² of lateral acceleration.

    A slow turn has its centre abreast of the point `pivot` behind the centre of mass, and
    `turn_base` behind the front axle. Unless the rear steers, they are `rear` and `wheelbase`.

    A vehicle that turns `by_sides` has `base_link` amid its wheels that are not casters, and its
    `wheelbase` is the distance between its outer axles. It would stop its inner side at `max_curvature`.
    """

    def __init__(self, params: ChassisParams) -> None:
        self.corners = _corners(params)
        self.by_sides, self.track_scale = params.by_sides, params.sides.track_scale
        self.length, self.width = params.body.length, params.body.width
        self.height = params.body.height
        self.clearance = params.body.clearance or self.corners[0].wheel.radius
        self.wheel_names = [corner.name for corner in self.corners]
        self.wheel_joints = [f"{corner.name}_wheel" for corner in self.corners]
        if self.by_sides:
            self._fit_sides(params)
        else:
            self._fit_steering(params)
        self.body_center = self.rear + (self.corners[0].x + self.corners[-1].x) / 2
        self.steer_joints = [f"{corner.name}_steer" for corner in self.steered]
        self._ackermann = params.ackermann
        self._linkage = [
            (c.x + self.pivot, params.ackermann * c.y, c.wheel.steer_limit) for c in self.steered
        ]
        self._rolling = [
            (c.wheel.radius, c.y, c.x + self.pivot if c in self.steered else 0.0)
            for c in self.corners
        ]

    def _fit_sides(self, params: ChassisParams) -> None:
        fixed = [corner for corner in self.corners if not corner.axle.caster]
        self.rear = self.pivot = 0.0 - sum(corner.x for corner in fixed) / len(fixed)
        self.front, self.steered = self.corners[0].x, list[Corner]()
        self.wheelbase = self.turn_base = self.front - self.corners[-1].x
        self.max_steer = self.understeer = 0.0
        driven = {c.name: c for c in fixed if c.name in params.motors}
        self.half_track = max(corner.y for corner in driven.values())
        self.max_curvature = 1 / self.half_track
        self.top_speed = _GOVERNED * min(
            driven[name].wheel.radius * motor.max_speed / motor.ratio
            for name, motor in params.motors.items()
        )
        # Tyres that grip alike in all directions turn it this many times slower than rolling would.
        scrubbing = sum(c.static_load * (c.x + self.pivot) ** 2 for c in fixed)
        self.skid = 1 + scrubbing / sum(c.static_load * c.y**2 for c in driven.values())

    def _fit_steering(self, params: ChassisParams) -> None:
        steered = [corner for corner in self.corners if corner.axle.steered]
        fixed = [corner for corner in self.corners if not corner.axle.steered]
        self.front = sum(corner.x for corner in steered) / len(steered)
        self.rear = -sum(corner.x for corner in fixed) / len(fixed)
        self.wheelbase = self.front + self.rear
        self.turn_base = self.wheelbase / (1 - params.rear_steer)
        self.pivot = self.rear + (self.turn_base - self.wheelbase)
        self.steered = self.corners if params.rear_steer else steered
        self.max_steer = params.max_steer
        self.max_curvature, self.top_speed = math.tan(self.max_steer) / self.turn_base, math.inf
        curve = params.tire.lateral
        front, rear = (
            curve.B * curve.C * curve.D * _mean_stiffness(corners) for corners in (steered, fixed)
        )
        if params.is_detailed:
            front, rear = self._cornering(steered), self._cornering(fixed)
        self.understeer = (1 / front - 1 / rear) / GRAVITY / (1 - params.rear_steer)

    @functools.cached_property
    def tire_fits(self) -> list["TireFit"]:
        """Each tyre's stiffness and grip under its static load."""
        from vdsim_ros.vehicle.tires.build import fit_tire

        return [fit_tire(corner.tire, corner.wheel, corner.static_load) for corner in self.corners]

    def _cornering(self, corners: list[Corner]) -> float:
        """The cornering stiffness of these wheels, per unit of their load."""
        fits = [self.tire_fits[self.corners.index(corner)] for corner in corners]
        return sum(fit.stiffness_y for fit in fits) / sum(fit.static_load for fit in fits)

    def wheels_of(self, name: str) -> list[int]:
        """The numbers of the wheel with this name, or of the two on the axle that has it."""
        names = (name, f"{name}_left", f"{name}_right")
        return [index for index, corner in enumerate(self.corners) if corner.name in names]

    def wheel_angles(self, steer: float) -> list[float]:
        """The angle of each steered wheel that `steer` implies, without toe."""
        tangent = math.tan(clamp(steer, -self.max_steer, self.max_steer))
        angles = []
        for ahead, inward, limit in self._linkage:
            angle = math.atan2(ahead * tangent, self.turn_base - inward * tangent)
            angles.append(clamp(angle, -limit, limit))
        return angles

    def centre_angle(self, corner: Corner, angle: float) -> float:
        """The `steer` at which one steered wheel has this angle."""
        tangent = math.tan(angle)
        reach = corner.x + self.pivot + self._ackermann * corner.y * tangent
        return math.atan2(self.turn_base * tangent, reach)

    def rolling_speed(self, spins: Iterable[tuple[int, float]], steer: float) -> float:
        """The speed of `base_link` if wheels roll, without slip, about one centre.

        `spins` has the number of each wheel that counts, and its speed in rad/s.
        """
        curvature = math.tan(steer) / self.turn_base
        rims = ways = 0.0
        for wheel, spin in spins:
            radius, left, ahead = self._rolling[wheel]
            rims += radius * spin
            ways += rolling_way(curvature, left, ahead)
        return rims / ways

    def twist_of_sides(self, spins: Iterable[tuple[int, float]]) -> tuple[float, float]:
        """The speed and the yaw rate at which wheels of both sides would roll at these spins."""
        rims = [(self.corners[i].y, self.corners[i].wheel.radius * spin) for i, spin in spins]
        middle, speed = (sum(column) / len(rims) for column in zip(*rims, strict=True))
        spread = sum((y - middle) ** 2 for y, _ in rims)
        slope = sum((y - middle) * rim for y, rim in rims) / spread
        return speed - slope * middle, 0.0 - slope / self.track_scale


@jittable
def rolling_way(curvature: float, left: float, ahead: float) -> float:
    """How far a wheel rolls for each metre of `base_link`, from its place beside the turn's centre."""
    return math.hypot(1 - curvature * left, curvature * ahead)


def series(a: float, b: float) -> float:
    """The rate of two springs, one on top of the other."""
    return a * b / (a + b)


def pitch_shares(places: list[float], rates: list[float]) -> list[float]:
    """The load that each spring under a rigid body takes from a unit moment, nose down."""
    center = sum(x * rate for x, rate in zip(places, rates, strict=True)) / sum(rates)
    moments = [rate * (x - center) for x, rate in zip(places, rates, strict=True)]
    stiffness = sum(moment * x for moment, x in zip(moments, places, strict=True))
    return [moment / stiffness for moment in moments]


def _corners(params: ChassisParams) -> list[Corner]:
    axles = [
        (name, params.axles[name])
        for name in sorted(params.axles, key=lambda n: -params.axles[n].x)
    ]
    pairs = [[params.wheel_of(axle, side) for side in ("left", "right")] for _, axle in axles]
    rates = [sum(series(wheel.spring, wheel.tire_spring) for wheel in pair) for pair in pairs]
    places = [axle.x for _, axle in axles]
    center = sum(x * rate for x, rate in zip(places, rates, strict=True)) / sum(rates)
    corners = []
    for (name, axle), pair, rate, share in zip(
        axles, pairs, rates, pitch_shares(places, rates), strict=True
    ):
        load = params.mass * GRAVITY * (rate / sum(rates) - share * center) / 2
        tire = params.tire_of(axle)
        for side, sign, wheel in zip(("left", "right"), (1, -1), pair, strict=True):
            if load <= 1.05 * wheel.mass * GRAVITY:
                raise SettingError(
                    "mass",
                    f"leaves {load / GRAVITY:.3g} kg on the {name} {side} wheel, which must be "
                    f"more than that wheel's own mass of {wheel.mass:g} kg",
                    params.mass,
                )
            corners.append(
                Corner(f"{name}_{side}", axle.x, sign * axle.track / 2, axle, wheel, load, tire)
            )
    return corners


def _mean_stiffness(corners: list[Corner]) -> float:
    total = sum(corner.static_load for corner in corners)
    return sum(corner.static_load * corner.wheel.lateral_stiffness for corner in corners) / total
