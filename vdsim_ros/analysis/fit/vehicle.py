"""Fit a vehicle's lateral response: its yaw rate, from steering and speed.

The model is the plant itself. Each tick it is given the logged steering, and its forward speed and
wheel spin are set from the logged speed. Sideslip and yaw rate run free from a straight start, and
never see the logged yaw rate. A first-order lag, as in the plant's gyro, stands for the sensor.
"""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy.signal import lfilter

from vdsim_ros.analysis.fit import solver
from vdsim_ros.analysis.fit.logs import MOST_SAMPLES, Log, Signal
from vdsim_ros.analysis.fit.solver import Fit, Parameter, Values, rounded
from vdsim_ros.core.errors import InputError, SettingError, in_file
from vdsim_ros.core.geometry import GRAVITY
from vdsim_ros.core.settings import dump, load, merge
from vdsim_ros.engine.car import CarParams, TimingParams
from vdsim_ros.engine.fleet import Fleet
from vdsim_ros.scenario.catalog import load_vehicle
from vdsim_ros.vehicle.layout import Layout
from vdsim_ros.world.road import RoadParams

HOLDOUT = 0.5
_SHORTEST_TICK_S, _LONGEST_TICK_S = 0.01, 0.05
_KNOWN = ("mass", "front", "rear", "friction")  # yaw rate alone cannot give these
_LEAST_TURN = 0.01  # rad/s of spread, in the yaw rate that the steering implies
_PLAUSIBLE_GAIN = (0.15, 3.0)
_WIDEST_STEER = 1.2


class Car:
    """A two-axle vehicle file, and how the fit's parameters change it."""

    def __init__(self, model: str, level: str) -> None:
        self.base, self.level = load_vehicle(model), level
        self._plain = dump(self.base)
        axles = sorted(self.base.axles, key=lambda name: -self.base.axles[name].x)
        if len(axles) != 2:
            raise InputError(f"{model}: the fit needs a vehicle with two axles, got {len(axles)}")
        tires = [self.base.tire, *map(self.base.tire_of, self.base.axles.values())]
        if not all(tire.is_plain and tire.lateral == self.base.tire.lateral for tire in tires):
            raise InputError(f"{model}: the fit needs the default tyre model, with one curve")
        self._axles = dict(zip(("front", "rear"), axles, strict=True))
        curve = self.base.tire.lateral
        self._per_load = curve.B * curve.C * curve.D

    def first_values(self, fixed: Values) -> Values:
        """The file's own, scaled to the mass and lengths that are fixed."""
        base, layout = self.base, Layout(self.base)
        values = {"mass": base.mass, "front": layout.front, "rear": layout.rear}
        values |= {"friction": base.wheel.friction * base.tire.lateral.D}
        for name in _KNOWN:
            if not fixed.get(name, 1) > 0:
                raise InputError(f"--fix {name}: must be above 0, got {fixed[name]:g}")
        values |= {"steer_gain": 1.0, "steer_offset": 0.0, "sensor_lag_s": 0.05} | fixed
        size = values["mass"] * values["front"] * values["rear"]
        values["yaw_inertia"] = base.inertia.yaw * size / (base.mass * layout.front * layout.rear)
        for end, corner in (("front", layout.corners[0]), ("rear", layout.corners[-1])):
            stiffness = self._per_load * corner.wheel.lateral_stiffness * _load_on(end, values)
            values[f"{end}_stiffness"] = stiffness
        return values | fixed

    def changes(self, values: Values, widest: float, tidy: Callable[[float], float]) -> Any:
        """The settings that differ from the file's. `widest` is the largest logged steering."""
        base = self.base
        axles = {}
        for end, sign in (("front", 1), ("rear", -1)):
            scale = values[f"{end}_stiffness"] / (self._per_load * _load_on(end, values))
            wheel = {"lateral_stiffness": tidy(scale)}
            axles[self._axles[end]] = {"x": sign * values[end], "wheel": wheel}
        changes = {"mass": values["mass"], "inertia": {"yaw": tidy(values["yaw_inertia"])}}
        if (friction := values["friction"] / base.tire.lateral.D) != base.wheel.friction:
            changes["wheel"] = {"friction": tidy(friction)}
        if (needed := widest * max(values["steer_gain"], 1.0)) > base.max_steer:
            changes["max_steer"] = min(rounded(1.01 * needed), _WIDEST_STEER)
        return changes | {"axles": axles}

    def params(self, changes: Any) -> CarParams:
        return load(CarParams, {"model": merge(self._plain, changes), "level": self.level})


class Drive:
    """The plant's yaw rate at `times`, as its gyro would give it."""

    def __init__(self, car: Car, steer: Signal, speed: Signal, times: np.ndarray) -> None:
        interval = float(np.median(np.diff(times)))
        self._dt = round(min(max(interval, _SHORTEST_TICK_S), _LONGEST_TICK_S), 3)
        ticks = math.ceil(times[-1] / self._dt)
        if ticks > MOST_SAMPLES:
            longest = MOST_SAMPLES * self._dt
            raise InputError(f"the log must span at most {longest:g} s, got {times[-1]:g} s")
        self._grid = np.arange(ticks + 1) * self._dt
        middles = self._grid[:-1] + self._dt / 2
        self._steer, self._speeds = steer.at(middles), speed.at(middles).tolist()
        self.widest = float(np.abs(steer.values).max())
        self._car, self._times = car, times
        self._runs: dict[tuple[float, ...], np.ndarray] = {}

    def __call__(self, values: Values) -> np.ndarray:
        key = tuple(value for name, value in values.items() if name != "sensor_lag_s")
        if key not in self._runs:
            self._runs = dict(list(self._runs.items())[-10:]) | {key: self._run(values)}
        true, tau = self._runs[key], values["sensor_lag_s"]
        if tau > 0:  # exact for a yaw rate that is linear between ticks
            decay = math.exp(-self._dt / tau)
            ramp = tau / self._dt * (1 - decay)
            true = lfilter([1 - ramp, ramp - decay], [1, -decay], true)
        return np.asarray(np.interp(self._times, self._grid, true))

    def _run(self, values: Values) -> np.ndarray:
        car = self._car.params(self._car.changes(values, self.widest, float))
        fleet = Fleet([car], RoadParams(), TimingParams(control_dt=self._dt), 0, sensing=False)
        fleet.start(0, "fit", 0, (0.0, 0.0, 0.0, self._speeds[0], 0.0, 0.0))
        port = fleet.states.port
        forward, turn = port("motion", "vx"), port("motion", "yaw_rate")
        spins = [port("motion", "wheels", i, "spin") for i in range(4 if car.level > "L1" else 2)]
        radii = [corner.wheel.radius for corner in fleet.layouts[0].corners][:: 4 // len(spins)]
        steers = values["steer_gain"] * (self._steer - values["steer_offset"])
        rates = [0.0]
        for steer, speed in zip(steers.tolist(), self._speeds, strict=True):
            gained = speed - forward.read(0)
            forward.write(0, speed)
            for spin, radius in zip(spins, radii, strict=True):
                spin.write(0, spin.read(0) + gained / radius)
            fleet.commands.take_force(0, steer, 0.0, gear=0)
            fleet.tick()
            rates.append(turn.read(0))
        return np.array(rates)


def fit_vehicle(
    log: Log,
    fixed: Values,
    holdout: float = HOLDOUT,
    model: str = "generic_sedan",
    level: str = "L1",
    progress: Callable[[float, float], None] | None = None,
) -> Fit:
    steer, speed, yaw_rate = log.read(
        {"steer": "rad", "speed": "m/s", "yaw_rate": "rad/s"}
    ).values()
    car = Car(model, level)
    start = car.first_values(fixed)
    parameters = _parameters(start)
    solver.check_fixed(fixed, parameters)
    if start["sensor_lag_s"] < 0 or start["steer_gain"] <= 0:
        raise InputError("--fix: sensor_lag_s must be at least 0, and steer_gain above 0")
    split = solver.split_at(len(yaw_rate.times), holdout)
    times, measured = yaw_rate.times[:split], yaw_rate.values[:split]
    angles = start["steer_gain"] * steer.at(yaw_rate.times)
    per_radian = speed.at(yaw_rate.times) / (start["front"] + start["rear"])
    _check_movement(angles[:split], per_radian[:split], measured)
    drive, runs = Drive(car, steer, speed, times), 0
    whole = Drive(car, steer, speed, yaw_rate.times)

    def counted(values: Values) -> np.ndarray:
        nonlocal runs
        runs += 1
        if progress:
            progress(runs, 0)
        try:
            return drive(values)
        except SettingError:  # too stiff to integrate, so the search must turn back
            return np.full(len(times), 10.0)

    with in_file(f"{model}, with the fixed values (another --model may suit them better)"):
        drive(start)
    free = [p for p in parameters if p.name not in (*fixed, *_KNOWN)]
    best = solver.solve(counted, measured, start, free)
    solver.check_explained(best, measured, "the yaw rate", "steering and speed")
    predicted = whole(best.values)
    warnings = log.notes + best.doubts() + solver.held_out_doubts(predicted, yaw_rate.values, split)
    if assumed := [name for name in _KNOWN[:3] if name not in fixed]:
        warnings.append(f"taken from {model}: {', '.join(assumed)}; give yours with --fix")
    base = str(Path(model).resolve()) if Path(model).is_file() else model
    changes = car.changes(best.values, whole.widest, rounded)
    files, entry = {"": {"schema": "vehicle_v1", "base": base, **changes}}, {"model": ""}
    for key, group, name, value, ideal in (
        ("actuator", "steer", "gain", best.values["steer_gain"], 1),
        ("sensors", "imu_gyro", "lag_tau_s", best.values["sensor_lag_s"], 0),
    ):
        if value != ideal:
            files[f".{key}"] = {"schema": f"{key}_v1", "body": {group: {name: rounded(value)}}}
            entry[key] = f".{key}"
    return Fit(
        kind="vehicle",
        unit="rad/s",
        parameters=parameters,
        solution=best,
        fixed=fixed,
        measured=yaw_rate,
        predicted=predicted,
        baseline=per_radian * np.tan(angles),
        baseline_name="a kinematic model",
        split=split,
        files=files,
        entry=entry | {"level": level},
        warnings=warnings,
    )


def _load_on(end: str, values: Values) -> float:
    wheelbase = values["front"] + values["rear"]
    return values["mass"] * GRAVITY * (1 - values[end] / wheelbase)


def _parameters(start: Values) -> list[Parameter]:
    """The bounds are wide for road and race vehicles alike."""
    inertia = start["mass"] * start["front"] * start["rear"]
    units = {"mass": "kg", "front": "m", "rear": "m", "friction": ""}
    return [
        *(Parameter(name, units[name], 0, math.inf, 1) for name in _KNOWN),
        *(
            Parameter(f"{end}_stiffness", "N/rad", 1 * load, 60 * load, 10 * load)
            for end in ("front", "rear")
            for load in [_load_on(end, start)]
        ),
        Parameter("yaw_inertia", "kg m²", 0.3 * inertia, 3 * inertia, inertia),
        Parameter("steer_gain", "", 0.2, 3, 1),
        Parameter("sensor_lag_s", "s", 0, 2, 0.3),
        Parameter("steer_offset", "rad", -0.2, 0.2, 0.02, nuisance=True),
    ]


def _check_movement(angles: np.ndarray, per_radian: np.ndarray, measured: np.ndarray) -> None:
    implied = angles * per_radian
    if min(np.std(implied), np.std(measured)) < _LEAST_TURN:
        raise InputError(
            f"the log moved too little to tell: while fitted, the yaw rate must vary by "
            f"{_LEAST_TURN:g} rad/s; it varies by {np.std(measured):.2g}, and steering and speed "
            f"imply {np.std(implied):.2g}"
        )
    if np.std((angles - np.average(angles, weights=per_radian**2)) * per_radian) < _LEAST_TURN / 2:
        raise InputError("the log moved too little to tell: the steering is all but constant")
    if np.corrcoef(implied, measured)[0, 1] < -0.5:
        raise InputError("the yaw rate turns against the steering; turn one, as in --unit steer=-1")
    ratio, (low, high) = float(np.std(measured) / np.std(implied)), _PLAUSIBLE_GAIN
    if not low < ratio < high or np.abs(angles).max() > _WIDEST_STEER:
        raise InputError(
            f"the steering reaches {np.abs(angles).max():.3g} rad, and the yaw rate is {ratio:.3g} "
            "times what steering and speed imply. Check the wheelbase and each --unit: steering is "
            "the road wheels' angle, and its unit may be a factor that includes the steering ratio"
        )
