"""The plant as the model of a vehicle's fit.

Each tick it is given the logged steering, and its forward speed and wheel spin are set from the
logged speed. The tyres carry the force that this takes, so loads shift as they did in the log.
A logged bank adds gravity's share to the lateral speed. Sideslip and yaw rate run
free from a straight start, and never see the signals that are fitted.
"""

import math
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from vdsim_ros.analysis.fit.command_replay import LoggedCar, check_steered, tick_times
from vdsim_ros.analysis.fit.logs import Signal
from vdsim_ros.analysis.fit.solver import Values, rounded
from vdsim_ros.core.errors import InputError
from vdsim_ros.core.geometry import GRAVITY
from vdsim_ros.core.settings import dump, load, merge
from vdsim_ros.engine.car import CarParams
from vdsim_ros.scenario.catalog import load_vehicle
from vdsim_ros.vehicle.layout import Layout
from vdsim_ros.vehicle.settings import AxleParams

KNOWN = (
    "mass",
    "front",
    "rear",
    "friction",
    "com_height",
)  # the lateral response cannot give these
WIDEST_STEER = 1.2
_SHORTEST_TICK_S, _LONGEST_TICK_S = 0.01, 0.05
_ENOUGH_TICKS = 8000  # a short log is run in finer ticks than its samples, up to about this many
_SAME_CAR = 1.25  # times the mass of the vehicle file
_OF_THE_PLANT = (
    *KNOWN,
    "front_stiffness",
    "rear_stiffness",
    "yaw_inertia",
    "steer_gain",
    "steer_offset",
)


def load_on(end: str, values: Values) -> float:
    """The static load on the `front` or `rear` axle, in N."""
    wheelbase = values["front"] + values["rear"]
    return values["mass"] * GRAVITY * (1 - values[end] / wheelbase)


class FittedCar:
    """A two-axle vehicle file, and how the fit's parameters change it."""

    def __init__(self, model: str, level: str) -> None:
        self.base, self.level, self.model = load_vehicle(model), level, model
        check_steered(self.base)
        self._plain = dump(self.base)
        axles = sorted(self.base.axles, key=lambda name: -self.base.axles[name].x)
        if len(axles) != 2:
            raise InputError(f"{model}: the fit needs a vehicle with two axles, got {len(axles)}")
        tires = [self.base.tire, *map(self.base.tire_of, self.base.axles.values())]
        if not all(tire.is_plain and tire.lateral == self.base.tire.lateral for tire in tires):
            raise InputError(
                f"{model}: the fit needs the default tyre model, with the same `lateral` curve on "
                "both axles and no relaxation, heat or wear; give --model a copy without the others"
            )
        self._axles = dict(zip(("front", "rear"), axles, strict=True))
        curve = self.base.tire.lateral
        self._per_load = curve.B * curve.C * curve.D
        self._friction = curve.D * min(c.wheel.friction for c in Layout(self.base).corners)

    def first_values(self, fixed: Values) -> Values:
        """The file's own, scaled to the mass and lengths that are fixed."""
        base, layout = self.base, Layout(self.base)
        values = {"mass": base.mass, "front": layout.front, "rear": layout.rear}
        values |= {"friction": self._friction, "com_height": base.com_height}
        for name in KNOWN:
            if not fixed.get(name, 1) > 0:
                raise InputError(f"--fix {name}: must be above 0, got {fixed[name]:g}")
        values |= {"steer_gain": 1.0, "steer_offset": 0.0, "sensor_lag_s": 0.05} | fixed
        size = values["mass"] * values["front"] * values["rear"]
        values["yaw_inertia"] = base.inertia.yaw * size / (base.mass * layout.front * layout.rear)
        for end, corner in (("front", layout.corners[0]), ("rear", layout.corners[-1])):
            stiffness = self._per_load * corner.wheel.lateral_stiffness * load_on(end, values)
            values[f"{end}_stiffness"] = stiffness
        return values | fixed

    def height(self, values: Values) -> float:
        """Of the centre of mass, for the shift of load.

        A much lighter car is lower than the file's by an unknown amount, and half is least far off.
        """
        is_given = values["com_height"] != self.base.com_height
        is_lighter = values["mass"] * _SAME_CAR < self.base.mass
        return values["com_height"] / (2 if is_lighter and not is_given else 1)

    def vehicle_file(self, changes: Any) -> dict[str, Any]:
        base = str(Path(self.model).resolve()) if Path(self.model).is_file() else self.model
        return {"schema": "vehicle_v1", "base": base, **changes}

    def changes(
        self,
        values: Values,
        widest: float,
        tidy: Callable[[float], float],
        unknown: Collection[str] = (),
    ) -> Any:
        """The settings that differ from the file's. `widest` is the largest logged steering."""
        base, axles, friction = self.base, {}, {}
        if values["friction"] != self._friction:
            friction = {"friction": tidy(values["friction"] / base.tire.lateral.D)}
        for end, sign in (("front", 1), ("rear", -1)):
            scale = values[f"{end}_stiffness"] / (self._per_load * load_on(end, values))
            wheel = {} if f"{end}_stiffness" in unknown else {"lateral_stiffness": tidy(scale)}
            name = self._axles[end]
            axles[name] = {"x": sign * values[end]} | ({"wheel": wheel} if wheel else {})
            axles[name] = merge(axles[name], overridden(base.axles[name], wheel | friction))
        changes: dict[str, Any] = {"mass": values["mass"]}
        if not math.isclose(values["yaw_inertia"], base.inertia.yaw):
            changes["inertia"] = {"yaw": tidy(values["yaw_inertia"])}
        if values["com_height"] != base.com_height:
            changes["com_height"] = values["com_height"]
        if friction:
            changes["wheel"] = friction
        if (needed := widest * max(values["steer_gain"], 1.0)) > base.max_steer:
            changes["max_steer"] = min(rounded(1.01 * needed), WIDEST_STEER)
        return changes | {"axles": axles}

    def params(self, changes: Any) -> CarParams:
        return load(CarParams, {"model": merge(self._plain, changes), "level": self.level})


def overridden(axle: AxleParams, wheel: Values) -> dict[str, Values]:
    """These settings of a wheel, again at each place where the axle would override them."""
    return {
        place: own
        for place in ("wheel", "left", "right")
        if (own := {key: value for key, value in wheel.items() if key in getattr(axle, place)})
    }


class LateralMotion(NamedTuple):
    """The motion of the centre of mass. The accelerations are each tick's mean, at its middle.

    `lateral_accel` is what an accelerometer reads, so a bank's gravity is no part of it.
    """

    ticks: np.ndarray
    yaw_rate: np.ndarray
    lateral_speed: np.ndarray
    middles: np.ndarray
    speed: np.ndarray
    steer_rate: np.ndarray
    yaw_accel: np.ndarray
    lateral_accel: np.ndarray


class LogReplay:
    """Runs the plant through a log, as far as the last of `times`. It remembers its latest runs."""

    def __init__(
        self, car: FittedCar, steer: Signal, speed: Signal, bank: Signal | None, times: np.ndarray
    ) -> None:
        interval = min(float(np.median(np.diff(times))), (speed.times[-1]) / _ENOUGH_TICKS)
        self._dt = round(min(max(interval, _SHORTEST_TICK_S), _LONGEST_TICK_S), 3)
        self._grid = tick_times(0.0, times[-1], self._dt)
        self._middles = middles = self._grid[:-1] + self._dt / 2
        self._steer, self._speeds = steer.smoothly_at(middles), speed.at(middles)
        self._accels = speed.rate_at(middles, self._dt)
        self._slides = -GRAVITY * self._dt * np.sin(bank.at(middles) if bank else 0 * middles)
        self.widest = float(np.abs(steer.values).max())
        self._car = car
        self._runs: dict[tuple[float, ...], LateralMotion] = {}

    def __call__(self, values: Values) -> LateralMotion:
        key = tuple(values[name] for name in _OF_THE_PLANT)
        if key not in self._runs:
            self._runs = dict(list(self._runs.items())[-10:]) | {key: self._run(values)}
        return self._runs[key]

    def _run(self, values: Values) -> LateralMotion:
        values = values | {"com_height": self._car.height(values)}
        car = self._car.params(self._car.changes(values, self.widest, float))
        logged = LoggedCar(car, self._dt, float(self._speeds[0]))
        port = logged.simulation.states.port
        turn, sideways = port("motion", "yaw_rate"), port("motion", "vy")
        steers = values["steer_gain"] * (self._steer - values["steer_offset"])
        ticks = logged.follow(steers, self._speeds, self._accels, values["friction"])
        rates, slips = [0.0], [0.0]
        for slide in self._slides.tolist():
            if slide:  # half before the tick and half after it, which is right to second order
                sideways.write(0, slips[-1] + slide / 2)
            next(ticks)
            rates.append(turn.read(0))
            slips.append(sideways.read(0) + slide / 2)
        yaw_rate, lateral_speed = np.array(rates), np.array(slips)
        turning = self._speeds * (yaw_rate[1:] + yaw_rate[:-1]) / 2
        return LateralMotion(
            ticks=self._grid,
            yaw_rate=yaw_rate,
            lateral_speed=lateral_speed,
            middles=self._middles,
            speed=self._speeds,
            steer_rate=np.gradient(steers, self._dt),
            yaw_accel=np.diff(yaw_rate) / self._dt,
            lateral_accel=(np.diff(lateral_speed) - self._slides) / self._dt + turning,
        )
