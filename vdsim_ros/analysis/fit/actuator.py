"""Fit the actuator chain to a command and its response.

Each command holds until the next. A dead time commutes with the other stages, so the chain runs
without it and its output is read that much earlier, which makes the fit smooth in the dead time.
The rate limit and the backlash are kept only where they explain more than noise would.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from vdsim_ros.analysis.fit import solver
from vdsim_ros.analysis.fit.logs import Log, Signal
from vdsim_ros.analysis.fit.solver import Fit, Parameter, Solution, Values, rounded, solve
from vdsim_ros.core.compiler import can_compile
from vdsim_ros.core.errors import InputError

HOLDOUT = 0.3
_SUBSTEPS = 4
_COMPILE_FROM = 20_000  # steps, above which compiling pays
_LONGEST_DEAD_TIME_S = 2.0
_EVIDENCE = 16.0  # twice the log-likelihood that a stage must add: four standard deviations
_LEAST_GAIN = 0.002  # and this share of the response's spread, for logs without noise
_WRITTEN = ("dead_time_s", "tau_s", "rate_limit", "backlash", "gain")


def _run_chain(
    inputs: Any, steps: Any, shares: Any, half_play: float, rate: float, outputs: Any
) -> None:
    play = lagged = limited = outputs[0]
    for index in range(len(steps)):
        play = min(max(play, inputs[index] - half_play), inputs[index] + half_play)
        lagged += shares[index] * (play - lagged)
        most = rate * steps[index]
        limited = outputs[index + 1] = min(max(lagged, limited - most), limited + most)


@functools.cache
def _compiled_chain() -> Callable[..., None]:
    import numba

    return numba.njit(_run_chain)


class Chain:
    """The response at `times` to one command signal."""

    def __init__(self, command: Signal, times: np.ndarray) -> None:
        marks = np.union1d(command.times[command.times < times[-1]], times)
        places = np.arange((len(marks) - 1) * _SUBSTEPS + 1) / _SUBSTEPS
        self._grid = np.interp(places, np.arange(len(marks)), marks)
        self._held = command.values[np.searchsorted(command.times, self._grid[:-1], "right") - 1]
        self._steps, self._times = np.diff(self._grid), times

    def __call__(self, values: Values) -> np.ndarray:
        return self.delayed(self.undelayed(values), values["dead_time_s"]) + values["offset"]

    def undelayed(self, values: Values) -> np.ndarray:
        shares = -np.expm1(-self._steps / max(values["tau_s"], 1e-9))
        columns: list[Any] = [values["gain"] * self._held, self._steps, shares]
        outputs: Any = np.full(len(self._grid), values["start"] - values["offset"])
        run: Callable[..., None] = _run_chain
        if len(self._steps) > _COMPILE_FROM and can_compile():
            run = _compiled_chain()
        else:
            columns, outputs = [column.tolist() for column in columns], outputs.tolist()
        run(*columns, values["backlash"] / 2, values["rate_limit"] or 1e30, outputs)
        return np.asarray(outputs)

    def delayed(self, outputs: np.ndarray, dead_time: float) -> np.ndarray:
        return np.asarray(np.interp(self._times - dead_time, self._grid, outputs))


def fit_actuator(log: Log, channel: str, fixed: Values, holdout: float = HOLDOUT) -> Fit:
    unit = "1" if channel in ("throttle", "brake") else "rad"
    command, response = log.read({"command": unit, "response": unit}).values()
    unit = "" if unit == "1" else unit
    split = solver.split_at(len(response.times), holdout)
    times, measured = response.times[:split], response.values[:split]
    travel = float(np.ptp(command.at(times)))
    for name, moved in (("command", travel), ("response", np.ptp(measured))):
        if moved < 1e-9:
            raise InputError(
                f"the log moved too little to tell: the {name} is constant while fitted"
            )
    interval = float(np.median(np.diff(times)))
    parameters = _parameters(
        times[-1] - times[0], interval, float(np.ptp(measured)), measured, unit
    )
    solver.check_fixed(fixed, parameters)
    for name, value in fixed.items():
        if value < 0 and name not in ("offset", "start"):
            raise InputError(f"--fix {name}: must be at least 0, got {value:g}")
    free = {p.name: p for p in parameters if p.name not in fixed}
    chain = Chain(command, times)
    guess = _first_guess(chain, measured, interval, parameters[0].high, fixed)
    linear = [p for name, p in free.items() if name not in ("rate_limit", "backlash")]
    best = solve(chain, measured, guess, linear)
    for _ in range(2):  # either stage may hide the other
        for name in ("rate_limit", "backlash"):
            if name in free and free[name] not in best.free:
                best = _try_stage(chain, measured, best, free[name], interval)
    solver.check_explained(best, measured, "the response", "the command")
    _check_timing(chain, measured, best, interval)
    predicted = Chain(command, response.times)(best.values)
    warnings = log.notes + best.doubts() + solver.held_out_doubts(predicted, response.values, split)
    if not 0.5 < (gain := best.values["gain"]) < 2 and "gain" in free:
        warnings.append(f"the gain is {gain:.3g}: are command and response in the same unit?")
    body = {name: rounded(best.values[name]) for name in _WRITTEN}
    return Fit(
        kind="actuator",
        unit=unit,
        parameters=parameters,
        solution=best,
        fixed=fixed,
        measured=response,
        predicted=predicted,
        baseline=command.values[np.searchsorted(command.times, response.times, "right") - 1],
        baseline_name="an ideal actuator",
        split=split,
        files={"": {"schema": "actuator_v1", "body": {channel: body}}},
        entry={"actuator": ""},
        warnings=warnings,
    )


def _parameters(
    length: float, interval: float, travel: float, measured: np.ndarray, unit: str
) -> list[Parameter]:
    reach = 10 * (travel + float(np.abs(measured).max()))
    return [
        Parameter("dead_time_s", "s", 0, min(_LONGEST_DEAD_TIME_S, length / 4), 5 * interval),
        Parameter("tau_s", "s", 0, length, 5 * interval),
        Parameter(
            "rate_limit", f"{unit or 1}/s", travel / length / 10, 10 * travel / interval, travel
        ),
        Parameter("backlash", unit, 0, travel, travel / 10),
        Parameter("gain", "", 1e-4, 1e4, 1),
        Parameter("offset", unit, -reach, reach, travel, nuisance=True),
        Parameter("start", unit, -reach, reach, travel, nuisance=True),
    ]


def _first_guess(
    chain: Chain, measured: np.ndarray, interval: float, longest: float, fixed: Values
) -> Values:
    """The best of a grid of dead times and lags, for a periodic command has false minima."""
    plain = {"rate_limit": 0.0, "backlash": 0.0, "gain": 1.0, "offset": 0.0}
    plain["start"] = float(np.median(measured[:3]))
    delays = np.unique(np.geomspace(interval, interval + longest, 60) - interval)
    tried = []
    for tau in interval * 3.0 ** np.arange(-1, 6):
        outputs = chain.undelayed(plain | {"tau_s": tau} | fixed)
        for delay in delays if "dead_time_s" not in fixed else [fixed["dead_time_s"]]:
            shape = chain.delayed(outputs, delay)
            if spread := float(np.var(shape)):
                gain = float(np.mean((shape - shape.mean()) * measured)) / spread
                offset = float(measured.mean() - gain * shape.mean())
                found = {"dead_time_s": float(delay), "tau_s": float(tau), "offset": offset}
                tried.append((gain * abs(gain) * spread, found | {"gain": gain}))
    if not tried:
        raise InputError("the log moved too little to tell: the command changes too late in it")
    along, against = (pick(tried, key=lambda pair: pair[0]) for pick in (max, min))
    if -against[0] > max(1.02 * along[0], 0.5 * float(np.var(measured))) and (
        against[1]["dead_time_s"] <= along[1]["dead_time_s"] or -against[0] > 1.5 * along[0]
    ):
        raise InputError("the response moves against the command; turn it with --unit response=-1")
    return plain | along[1] | fixed


def _try_stage(
    chain: Chain, measured: np.ndarray, without: Solution, stage: Parameter, interval: float
) -> Solution:
    values = without.values
    if stage.name == "backlash":
        starts = [{"backlash": 0.03 * stage.high}]
    else:
        fastest = float(np.abs(np.diff(chain(values))).max()) / interval
        starts = [
            {"rate_limit": share * fastest}
            | ({"tau_s": values["tau_s"] * share} if "tau_s" in without.errors() else {})
            for share in (0.8, 0.4)
        ]
    tries = [solve(chain, measured, values | start, [*without.free, stage]) for start in starts]
    best = min(tries, key=lambda solution: solution.rms)
    return best if _is_better(best, without, measured) else without


def _is_better(one: Solution, other: Solution, measured: np.ndarray) -> bool:
    evidence = 2 * one.independent_samples() * math.log((other.rms + 1e-30) / (one.rms + 1e-30))
    gained = math.sqrt(max(other.rms**2 - one.rms**2, 0.0)) / float(np.std(measured))
    return evidence > _EVIDENCE and gained > _LEAST_GAIN


def _check_timing(chain: Chain, measured: np.ndarray, solution: Solution, interval: float) -> None:
    """Dead time and lag may trade against each other, but their sum must be known.

    The standard error overstates the doubt where there is hardly any lag, so a large one is put to
    the test: a longer dead time must fit clearly worse.
    """
    names = ("dead_time_s", "tau_s")
    weights = np.array([p.size * (p.name in names) for p in solution.free])
    error = math.sqrt(max(weights @ solution.covariance() @ weights, 0.0))
    total = sum(solution.values[name] for name in names)
    if error <= (allowed := max(0.25 * total, interval)):
        return
    longer = solution.values | {"dead_time_s": solution.values["dead_time_s"] + allowed}
    later = solve(chain, measured, longer, [p for p in solution.free if p.name not in names])
    if not _is_better(solution, later, measured):
        raise InputError(
            f"the log moved too little to tell a delay of {total:.2g} s from one of "
            f"{total + allowed:.2g} s; log larger or faster moves, such as steps and a chirp"
        )
