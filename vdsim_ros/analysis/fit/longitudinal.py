"""Fit a vehicle's drive force, drag, rolling resistance and braking to its pedals and speed.

The plant gets the logged pedals, and is held at the logged speed so that it stays in the log's gear.
The speed that it would have gained is summed over a few seconds at a time, and compared with what the
car gained. On the held-out part the plant runs free, from the pedals alone.
"""

import math
from collections.abc import Callable, Collection, Iterator
from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from vdsim_ros.analysis.fit import solver
from vdsim_ros.analysis.fit.command_replay import LoggedCar, tick_times, with_pedals_at_rest
from vdsim_ros.analysis.fit.log_replay import FittedCar, overridden
from vdsim_ros.analysis.fit.logs import Log, Signal
from vdsim_ros.analysis.fit.readings import LATERAL
from vdsim_ros.analysis.fit.solver import Fit, Parameter, Solution, Values, rounded
from vdsim_ros.core.errors import InputError
from vdsim_ros.core.geometry import GRAVITY
from vdsim_ros.core.settings import merge
from vdsim_ros.engine.car import TimingParams, build_model

NAMES = ("drive_force", "drag_area", "rolling_resistance", "brake_force", "engine_braking")
_STRETCH_S = 4.0
_SMOOTHING_S = 0.1
_TICK_S = (0.01, 0.05)
_MOVING = 0.1  # of the top speed, under which a stretch is left out
_LEAST_CHANGE = 0.1  # of the top speed, by which the speed must vary
_MOST_ROLLING = 0.04
_SIGNIFICANT = 3.0  # standard errors
_SHIFT_S = 1.0  # on each side of a gear change of the model's, for the car may have changed at another time
_Tidy = Callable[[float], float]


class _Drive:
    """How the figures change a vehicle file that has these other `changes`."""

    def __init__(self, car: FittedCar, changes: Any) -> None:
        self._car, self._changes = car, changes
        params = car.params(changes)
        self._base = base = params.model
        self._motors = motors = {name: motor for name, motor in base.motors.items() if motor}
        if base.subsystems.drivetrain or not (
            motors or (base.drive != "none" and base.engine.max_torque)
        ):
            raise InputError(f"{car.model} must be driven by its `engine` or by `motors`")
        chassis, engine = build_model(params, TimingParams()).chassis, base.engine
        if motors:
            torque = sum(motor.max_torque * motor.ratio for motor in motors.values())
            closed = max(motor.regen_coast for motor in motors.values())
            coasting = Parameter("engine_braking", "", 0, 1, 0.05)
        else:
            torque, closed = engine.max_torque * chassis.gearbox.ratios[0], engine.damping_closed
            braking = max(closed, 0.3 * engine.max_torque / engine.max_speed)
            coasting = Parameter("engine_braking", "N m s", 0, 30 * braking, braking)
        self.first = {
            "drive_force": torque / chassis.drive_radius,
            "drag_area": base.aero.drag * base.aero.area,
            "rolling_resistance": base.tire.rolling_resistance,
            "brake_force": chassis.brake_force,
            "engine_braking": closed,
        }
        weight, area = base.mass * GRAVITY, base.aero.area
        if not (area and chassis.brake_force):
            raise InputError(f"{car.model} must have brakes, and an `aero.area`")
        self.parameters = [
            Parameter(
                "drive_force",
                "N",
                0.01 * weight,
                max(10 * weight, 2 * self.first["drive_force"]),
                weight / 2,
            ),
            Parameter("drag_area", "m²", 0, 5 * area, 0.3 * area),
            Parameter("rolling_resistance", "", 0, 0.2, 0.015),
            Parameter(
                "brake_force", "N", 0.01 * weight, max(10 * weight, 2 * chassis.brake_force), weight
            ),
            coasting,
        ]

    def changes(self, values: Values, tidy: _Tidy = float, unknown: Collection[str] = ()) -> Any:
        base, changes = self._base, self._changes
        drive, brakes = (values[name] / self.first[name] for name in ("drive_force", "brake_force"))
        rolling = {"rolling_resistance": tidy(values["rolling_resistance"])}
        axles = base.axles.items()
        settings = {
            "drive_force": self._stronger(drive, tidy),
            "engine_braking": self._coasting(values["engine_braking"], tidy),
            "drag_area": {"aero": {"drag": tidy(values["drag_area"] / base.aero.area)}},
            "rolling_resistance": {
                "tire": rolling,
                "axles": {n: {"tire": rolling} for n, a in axles if "rolling_resistance" in a.tire},
            },
            "brake_force": {
                "wheel": {"brake_torque": tidy(brakes * base.wheel.brake_torque)},
                "axles": {
                    name: {
                        place: {"brake_torque": tidy(brakes * getattr(axle, place)["brake_torque"])}
                        for place in overridden(axle, {"brake_torque": 0.0})
                    }
                    for name, axle in axles
                },
            },
        }
        for name in NAMES:
            changes = changes if name in unknown else merge(changes, settings[name])
        return changes

    def _stronger(self, factor: float, tidy: _Tidy) -> Any:
        def scaled(source: Any, electric: bool) -> Values:
            keys = ("max_torque", "max_power") if electric else ("max_torque",)
            return {key: tidy(factor * getattr(source, key)) for key in keys}

        if self._motors:
            return {"motors": {name: scaled(motor, True) for name, motor in self._motors.items()}}
        return {"engine": scaled(self._base.engine, self._base.engine.type == "electric")}

    def _coasting(self, braking: float, tidy: _Tidy) -> Any:
        """Motors keep their proportions, and `braking` is the share of the one that regenerates most."""
        if not self._motors:
            return {"engine": {"damping_closed": tidy(braking)}}
        most = self.first["engine_braking"]
        shares = {n: motor.regen_coast / most if most else 1.0 for n, motor in self._motors.items()}
        return {"motors": {n: {"regen_coast": tidy(braking * s)} for n, s in shares.items()}}

    def start(self, values: Values, dt: float, speed: float) -> LoggedCar:
        return LoggedCar(self._car.params(self.changes(values)), dt, speed)


def fit_longitudinal(log: Log, car: FittedCar, changes: Any, fixed: Values, holdout: float) -> Fit:
    """`changes` are the vehicle file's others, such as its mass."""
    others = (*LATERAL, "bank", "yaw_rate")
    commands = log.read({"throttle": "1", "speed": "m/s"}, {"brake": "1", "steer": "rad"}, others)
    speed, drive = commands.pop("speed"), _Drive(car, changes)
    commands = with_pedals_at_rest(commands)
    for p in drive.parameters:
        if not p.low <= fixed.get(p.name, p.low) <= p.high:
            raise InputError(f"--fix {p.name}: must be from {p.low:.3g} to {p.high:.3g}")
    split = solver.split_at(len(speed.times), holdout)
    dt = round(float(np.clip(np.median(np.diff(speed.times)), *_TICK_S)), 3)
    stretches = _Stretches(drive, commands, speed, tick_times(0.0, speed.times[split - 1], dt), dt)
    start = drive.first | fixed

    def solve(values: Values, names: Collection[str]) -> Solution:
        free = [p for p in drive.parameters if p.name in names]
        return solver.solve(stretches.predict, stretches.measured, values, free, "trf", 1e-4)

    best = solve(start, set(NAMES) - set(fixed))
    solver.check_explained(best, stretches.measured, "the speed", "the pedals")
    kept = []  # the engine's braking is the model's, unless the log shows another
    if "engine_braking" not in fixed:
        change = abs(best.values["engine_braking"] - start["engine_braking"])
        if change < _SIGNIFICANT * best.errors()["engine_braking"]:
            kept = ["engine_braking"]
            best = solve(best.values | {kept[0]: start[kept[0]]}, set(NAMES) - {*fixed, *kept})
    unknown = best.undetermined()

    def free_run(values: Values, part: slice) -> np.ndarray:
        return _free_run(drive, values, commands, speed.times[part], speed.values[part], dt)

    front, back = slice(None, split), slice(split, None)
    predicted, written = np.r_[free_run(best.values, front), free_run(best.values, back)], None
    warnings = log.notes + solver.held_out_doubts(predicted, speed.values, split)
    if unknown:
        values = best.values | {name: start[name] for name in unknown}
        written = solver.rms(free_run(values, back) - speed.values[back])
    baseline = np.full(len(predicted), speed.values[split])
    error, naive = (solver.rms((guess - speed.values)[back]) for guess in (predicted, baseline))
    if (written or error) > max(naive, _LEAST_CHANGE * speed.values.max()):
        unknown, written = [p.name for p in best.free], None
        warnings.append(
            "what the log can tell does not predict the speed, so none of it is written; give a "
            "--model with your car's gears, or a log with more coasting and braking in its front"
        )
    elif unknown:
        warnings.append(f"the log cannot tell {' or '.join(unknown)}; that is not written")
    if "rolling_resistance" not in unknown and best.values["rolling_resistance"] > _MOST_ROLLING:
        warnings.append("rolling_resistance is more than tyres have, so it holds other losses too")
    return Fit(
        kind="vehicle",
        unit="m/s",
        parameters=drive.parameters,
        solution=best,
        fixed=fixed,
        measured=speed,
        predicted=predicted,
        baseline=baseline,
        baseline_name="a constant speed",
        split=split,
        files={"": car.vehicle_file(drive.changes(best.values, rounded, unknown + kept))},
        entry={"model": "", "level": car.level},
        warnings=warnings,
        unknown=unknown,
        written_rms=written,
        quantity="Speed",
    )


class _Stretches:
    """The fitted part of a log in stretches of a few seconds, each less its mean speed."""

    def __init__(
        self,
        drive: _Drive,
        commands: dict[str, Signal],
        speed: Signal,
        times: np.ndarray,
        dt: float,
    ) -> None:
        self._drive, self._commands, self._times, self._dt = drive, commands, times, dt
        logged = speed.at(times)
        self._imposed = gaussian_filter1d(logged, _SMOOTHING_S / dt, mode="nearest")
        top = self._imposed.max()
        car = drive.start(drive.first, dt, float(self._imposed[0]))
        gears = [car.gear.read(0) for _ in self._follow(car)]
        shifting = maximum_filter1d(np.diff(gears, prepend=gears[0]) != 0, 2 * round(_SHIFT_S / dt))
        usable = (self._imposed > _MOVING * top) & ~shifting
        runs = np.flatnonzero(np.diff(np.r_[0, usable, 0])).reshape(-1, 2).tolist()
        self._rows = [
            rows
            for first, after in runs
            for rows in np.array_split(
                np.arange(first, after), math.ceil((after - first) * dt / _STRETCH_S)
            )
        ]
        if not runs or np.ptp(self._imposed[usable]) < _LEAST_CHANGE * top:
            raise InputError(
                "the log moved too little to tell: while fitted, its speed hardly changes"
            )
        self.measured = self._centred(logged)

    def predict(self, values: Values) -> np.ndarray:
        car = self._drive.start(values, self._dt, float(self._imposed[0]))
        return self._centred(self._imposed - np.cumsum(list(self._follow(car))))

    def _follow(self, car: LoggedCar) -> Iterator[float]:
        """Yields the speed that had to be added at each tick."""
        imposed = self._imposed.tolist()
        return (car.impose(imposed[index]) for index in car.drive(self._commands, self._times))

    def _centred(self, speeds: np.ndarray) -> np.ndarray:
        return np.concatenate([speeds[rows] - speeds[rows].mean() for rows in self._rows])


def _free_run(
    drive: _Drive,
    values: Values,
    commands: dict[str, Signal],
    times: np.ndarray,
    logged: np.ndarray,
    dt: float,
) -> np.ndarray:
    """The speed at `times`, from the first logged one and the commands alone."""
    car, ticks = drive.start(values, dt, float(logged[0])), tick_times(times[0], times[-1], dt)
    return np.asarray(
        np.interp(times, ticks, [car.forward.read(0) for _ in car.drive(commands, ticks)])
    )
