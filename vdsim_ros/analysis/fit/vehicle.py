"""Fit a vehicle's lateral response to its steering and speed, and its longitudinal one to its pedals.

The yaw rate alone gives little more than the balance of the two axles. Lateral acceleration or
lateral speed shows the sideslip too, and with it each axle's own stiffness.
"""

import functools
import math

import numpy as np

from vdsim_ros.analysis.fit import longitudinal, readings, solver
from vdsim_ros.analysis.fit.command_replay import PEDALS
from vdsim_ros.analysis.fit.log_replay import KNOWN, WIDEST_STEER, FittedCar, LogReplay, load_on
from vdsim_ros.analysis.fit.logs import FEWEST_SAMPLES, Log, Signal
from vdsim_ros.analysis.fit.readings import LATERAL
from vdsim_ros.analysis.fit.solver import Fit, Parameter, Solution, Values, rounded
from vdsim_ros.core.errors import InputError, SettingError, in_file
from vdsim_ros.core.geometry import GRAVITY

HOLDOUT = 0.5
_LEAST_TURN = 0.01  # rad/s of spread, in the yaw rate that the steering implies
_PLAUSIBLE_GAIN = (0.15, 3.0)
_STEEPEST_BANK = 0.7  # rad
_STIFFNESSES = ("front_stiffness", "rear_stiffness")
_IDEAL = {"steer_gain": 1.0, "sensor_lag_s": 0.0}
_WEIGHINGS = 3
_OTHER_SIZE = 2.0  # times the mass of the vehicle file
_ROUGH, _FINE = 1e-2, 1e-5  # shares of the squared error, by which a step must improve it


def fit_vehicle(
    log: Log,
    fixed: Values,
    holdout: float = HOLDOUT,
    model: str = "generic_sedan",
    level: str = "L1",
) -> Fit:
    """Each of the two fits is made if the log has its signals. With both, the lateral one is first."""
    car = FittedCar(model, level)
    along = {name: value for name, value in fixed.items() if name in longitudinal.NAMES}
    across = {name: value for name, value in fixed.items() if name not in along}
    asked = bool(along) or any(map(log.is_named, PEDALS))
    steered = (log.has("steer") and log.has("yaw_rate")) or log.is_named("yaw_rate")
    if not steered and (asked or log.has("throttle")):
        solver.check_fixed(across, _parameters(car.first_values(across))[: len(KNOWN)])
        sizes = car.changes(car.first_values(across), 0.0, rounded, _STIFFNESSES)
        fit = longitudinal.fit_longitudinal(log, car, sizes, along, holdout)
        fit.warnings += _assumptions(car, car.first_values(across), across)
        return fit
    fit = _fit_lateral(log, car, across, holdout)
    if asked or log.has("throttle"):
        changes = {k: v for k, v in fit.files[""].items() if k not in ("schema", "base")}
        try:
            fit.longitudinal = longitudinal.fit_longitudinal(log, car, changes, along, holdout)
            fit.files[""] = fit.longitudinal.files[""]
        except InputError as error:
            if asked:
                raise
            fit.warnings.append(f"the drive and the brakes are not fitted: {error}")
    return fit


def _fit_lateral(log: Log, car: FittedCar, fixed: Values, holdout: float) -> Fit:
    model = car.model
    signals = log.read(
        {"steer": "rad", "speed": "m/s", "yaw_rate": "rad/s"}, LATERAL | {"bank": "rad"}, PEDALS
    )
    steer, speed, yaw_rate = (signals[role] for role in ("steer", "speed", "yaw_rate"))
    start = readings.FIRST_VALUES | car.first_values(fixed)
    if min(start[name] for name in start if name.endswith("lag_s")) < 0 or start["steer_gain"] <= 0:
        raise InputError("--fix: a lag must be at least 0, and steer_gain above 0")
    split = solver.split_at(len(yaw_rate.times), holdout)
    times, measured = yaw_rate.times[:split], yaw_rate.values[:split]
    outputs = {"yaw_rate": Signal(times, measured)} | _lateral_signals(log, signals, times)
    solver.check_fixed(fixed, _parameters(start) + readings.parameters(outputs, start))
    angles = start["steer_gain"] * steer.at(yaw_rate.times)
    per_radian = speed.at(yaw_rate.times) / (start["front"] + start["rear"])
    _check_movement(angles[:split], per_radian[:split], measured)
    bank = _bank(log, signals)
    replay, whole = (LogReplay(car, steer, speed, bank, span) for span in (times, yaw_rate.times))
    with in_file(f"{model}, with the fixed values (another --model may suit them better)"):
        replay(start)
    search = _WeightedSearch(replay, start, fixed)
    best = search.fit(outputs)
    while misfits := search.misfits(best, outputs):
        for role, reason in misfits.items():
            log.leave_out(role, reason)
            del outputs[role]
        best = search.fit(outputs)
    unknown = []
    if len(outputs) > 1 and best.errors().get("yaw_inertia", 0) > best.values["yaw_inertia"]:
        best, unknown = search.refit(outputs, best, "yaw_inertia"), ["yaw_inertia"]
    motion = whole(best.values)
    predicted = readings.predict("yaw_rate", motion, best.values, yaw_rate.times)
    plain = best._replace(residual=predicted[:split] - measured)
    solver.check_explained(plain, measured, "the yaw rate", "steering and speed")
    others = {}
    for role in outputs.keys() - {"yaw_rate"}:
        when, values = signals[role].between(0.0, yaw_rate.times[-1])
        error = readings.predict(role, motion, best.values, when) - values
        held = error[when > times[-1]]
        others[role] = {
            "unit": LATERAL[role],
            "fitted_rms": solver.rms(error[when <= times[-1]]),
            "held_out_rms": solver.rms(held) if len(held) else None,
        }
    warnings = log.notes + solver.held_out_doubts(predicted, yaw_rate.values, split)
    steady = {name: error for name, error in best.errors().items() if name == "steer_gain"}
    best, held = solver.settle(best, functools.partial(search.refit, outputs), steady)
    written = readings.predict("yaw_rate", whole(best.values), best.values, yaw_rate.times)
    unknown += held
    warnings += best.doubts() + _implausible(best, float(speed.values.max()))
    warnings += _unknowns(unknown, model, fixed)
    if len(outputs) == 1 and any("_stiffness" in warning for warning in warnings):
        warnings.append("with --lateral-accel or --lateral-speed, the stiffnesses would come apart")
    warnings += _assumptions(car, start, fixed)
    if (height := car.height(start)) != start["com_height"]:
        warnings.append(f"load shifts as if com_height were {height:.3g} m; give yours with --fix")
    changes = car.changes(best.values, whole.widest, rounded, unknown)
    files, entry = {"": car.vehicle_file(changes)}, {"model": ""}
    # A delay within one sample says only when the logger read the steering.
    delay = best.values["steer_delay_s"]
    delay = delay if delay > np.median(np.diff(steer.times)) else 0.0
    known = best.values | {n: ideal for n, ideal in _IDEAL.items() if n in unknown}
    for key, group, name, value, ideal in (
        ("actuator", "steer", "gain", known["steer_gain"], 1),
        ("actuator", "steer", "dead_time_s", delay, 0),
        ("sensors", "imu_gyro", "lag_tau_s", known["sensor_lag_s"], 0),
    ):
        if value != ideal:
            file = files.setdefault(f".{key}", {"schema": f"{key}_v1", "body": {group: {}}})
            file["body"][group][name] = rounded(value)
            entry[key] = f".{key}"
    return Fit(
        kind="vehicle",
        unit="rad/s",
        parameters=_parameters(start) + readings.parameters(outputs, start),
        solution=best,
        fixed=fixed,
        measured=yaw_rate,
        predicted=predicted,
        baseline=per_radian * np.tan(angles),
        baseline_name="a kinematic model",
        split=split,
        files=files,
        entry=entry | {"level": car.level},
        warnings=warnings,
        others=dict(sorted(others.items())),
        unknown=unknown,
        steady_errors={name: error for name, error in steady.items() if name not in unknown},
        written_rms=solver.rms((written - yaw_rate.values)[split:]) if held else None,
        quantity="Yaw rate",
    )


def _unknowns(unknown: list[str], model: str, fixed: Values) -> list[str]:
    found = []
    if "yaw_inertia" in unknown:
        found.append(f"the log cannot tell yaw_inertia, so it is scaled from {model}'s")
    if others := [name for name in unknown if name != "yaw_inertia"]:
        found.append(f"the log cannot tell {' or '.join(others)}; that is not written")
    for one, other in (_STIFFNESSES, _STIFFNESSES[::-1]):
        if one in unknown and other not in (*unknown, *fixed):
            found.append(f"{other} holds only beside the {one} of {model}, as their balance")
    return found


def _assumptions(car: FittedCar, start: Values, fixed: Values) -> list[str]:
    found = []
    if assumed := [name for name in KNOWN[:3] if name not in fixed]:
        found.append(f"taken from {car.model}: {', '.join(assumed)}; give yours with --fix")
    if not 1 / _OTHER_SIZE < start["mass"] / car.base.mass < _OTHER_SIZE:
        found.append(
            f"the height, wheels, springs and drive are those of {car.model}, which weighs "
            f"{car.base.mass:g} kg; give a --model of your car's size"
        )
    return found


class _WeightedSearch:
    """Fits several signals at once, each weighed by how much its residual can be trusted."""

    def __init__(self, replay: LogReplay, start: Values, fixed: Values) -> None:
        self._replay, self._start, self._fixed = replay, start, fixed
        self._doubts = np.ones(1)

    def fit(self, outputs: dict[str, Signal]) -> Solution:
        parameters = _parameters(self._start) + readings.parameters(outputs, self._start)
        free = [p for p in parameters if p.name not in (*self._fixed, *KNOWN)]
        if len(outputs) == 1:
            measured = outputs["yaw_rate"].values
            return solver.solve(lambda v: self._predict(v, outputs), measured, self._start, free)
        # Lags that are free too early stand in for soft tyres, and the search stays there.
        doubts = np.array([np.std(signal.values) for signal in outputs.values()])
        timeless = [p for p in free if not p.name.endswith(("lag_s", "delay_s", "lead"))]
        start = self._start | {p.name: 0.01 for p in free if p.name.endswith("lag_s")}
        best, doubts = self._weighed(outputs, doubts, start, timeless, _ROUGH)
        for _ in range(_WEIGHINGS):
            before = doubts
            best, doubts = self._weighed(outputs, doubts, best.values, free)
            if (doubts / before).max() < 1.5 * (doubts / before).min():
                break
        self._doubts = doubts
        return best

    def refit(self, outputs: dict[str, Signal], best: Solution, name: str) -> Solution:
        """Again, with one parameter held at the model's value."""
        free = [p for p in best.free if p.name != name]
        start = best.values | {name: _IDEAL.get(name, self._start[name])}
        if len(outputs) == 1:
            measured = outputs["yaw_rate"].values
            return solver.solve(lambda v: self._predict(v, outputs), measured, start, free)
        again, _ = self._weighed(outputs, self._doubts, start, free)
        return again

    def _weighed(
        self,
        outputs: dict[str, Signal],
        doubts: np.ndarray,
        start: Values,
        free: list[Parameter],
        tolerance: float = _FINE,
    ) -> tuple[Solution, np.ndarray]:
        """One fit with each signal divided by its doubt, and the doubts that its residuals give."""
        counts = [len(signal.times) for signal in outputs.values()]
        starts, weights = np.cumsum(counts)[:-1].tolist(), np.repeat(1 / doubts, counts)
        measured = weights * np.concatenate([signal.values for signal in outputs.values()])
        best = solver.solve(
            lambda values: weights * self._predict(values, outputs),
            measured,
            start,
            free,
            "trf",
            tolerance,
        )
        parts = np.split(best.residual / weights, starts)
        found = [solver.rms(part) * math.sqrt(solver.inflation(part)) + 1e-12 for part in parts]
        return best._replace(starts=starts), np.array(found)

    def misfits(self, best: Solution, outputs: dict[str, Signal]) -> dict[str, str]:
        """The lateral signals that the fit cannot follow, each with the reason."""
        found = {}
        for role in outputs.keys() - {"yaw_rate"}:
            signal = outputs[role]
            error = self._predict(best.values, {role: signal}) - signal.values
            if solver.is_misfit(error) and (share := np.var(error) / np.var(signal.values)) > 0.5:
                found[role] = (
                    f"the best fit explains {max(1 - share, 0):.0%} of the variance of {role}; "
                    "check its sign and unit"
                )
        return found

    def _predict(self, values: Values, outputs: dict[str, Signal]) -> np.ndarray:
        try:
            motion = self._replay(values)
        except SettingError:  # too stiff to integrate, so the search must turn back
            return np.full(sum(len(signal.times) for signal in outputs.values()), 100.0)
        return np.concatenate(
            [readings.predict(role, motion, values, times) for role, (times, _) in outputs.items()]
        )


def _lateral_signals(log: Log, signals: dict[str, Signal], times: np.ndarray) -> dict[str, Signal]:
    """Those that the log has and that can be right, cut to the fitted `times`."""
    found = {}
    for role in (role for role in LATERAL if role in signals):
        signal = signals[role].between(0.0, times[-1])
        if len(signal.times) < FEWEST_SAMPLES // 2 or np.ptp(signal.values) < 1e-9:
            log.leave_out(role, f"{role} is constant or missing while fitted")
            continue
        turning = signals["speed"].at(signal.times) * signals["yaw_rate"].at(signal.times)
        if role == "lateral_accel" and np.ptp(turning):
            alike = np.corrcoef(turning, signal.values)[0, 1]
            ratio = float(np.std(signal.values) / np.std(turning))
            if alike < -0.3 or not 0.25 < ratio < 4:
                log.leave_out(
                    role,
                    f"{role} is {math.copysign(ratio, alike):.2g} times speed by yaw rate; give its "
                    "sign or unit, as in --unit lateral-accel=-1 or --unit lateral-accel=g",
                )
                continue
        found[role] = signal
    return found


def _bank(log: Log, signals: dict[str, Signal]) -> Signal | None:
    bank = signals.get("bank")
    if bank and (steepest := np.abs(bank.values).max()) > _STEEPEST_BANK:
        log.leave_out("bank", f"the bank reaches {steepest:.3g} rad; try --unit bank=deg")
        return None
    return bank


def _implausible(solution: Solution, top_speed: float) -> list[str]:
    """Fitted values outside what road and race vehicles have."""
    values, fitted, found = solution.values, solution.errors(), []
    size = values["mass"] * values["front"] * values["rear"]
    for name, scale, low, high, measure in (
        ("front_stiffness", load_on("front", values), 4, 40, " times the axle's load, per radian"),
        ("rear_stiffness", load_on("rear", values), 4, 40, " times the axle's load, per radian"),
        ("yaw_inertia", size, 0.45, 1.6, " times mass by front by rear"),
        ("steer_gain", 1, 0.7, 1.4, ""),
        ("sensor_lag_s", 1, 0, 0.5, " s"),
    ):
        if name in fitted and not low <= values[name] / scale <= high:
            found.append(
                f"{name} is implausible: it is {values[name] / scale:.3g}{measure}, where vehicles "
                f"have {low:g} to {high:g}"
            )
    front, rear = (load_on(end, values) / values[f"{end}_stiffness"] for end in ("front", "rear"))
    if rear > front:
        critical = math.sqrt(GRAVITY * (values["front"] + values["rear"]) / (rear - front))
        if critical < top_speed:
            found.append(
                f"the stiffnesses are implausible: the vehicle would spin above {critical:.3g} m/s, "
                f"and the log reaches {top_speed:.3g} m/s"
            )
    return found


def _parameters(start: Values) -> list[Parameter]:
    """The bounds are wide for road and race vehicles alike."""
    inertia = start["mass"] * start["front"] * start["rear"]
    units = {"mass": "kg", "front": "m", "rear": "m", "friction": "", "com_height": "m"}
    return [
        *(Parameter(name, units[name], 0, math.inf, 1) for name in KNOWN),
        *(
            Parameter(f"{end}_stiffness", "N/rad", 1 * load, 60 * load, 10 * load)
            for end in ("front", "rear")
            for load in [load_on(end, start)]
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
    if not low < ratio < high or np.abs(angles).max() > WIDEST_STEER:
        raise InputError(
            f"the steering reaches {np.abs(angles).max():.3g} rad, and the yaw rate is {ratio:.3g} "
            "times what steering and speed imply. Check the wheelbase and each --unit: steering is "
            "the road wheels' angle, and its unit may be a factor that includes the steering ratio"
        )
