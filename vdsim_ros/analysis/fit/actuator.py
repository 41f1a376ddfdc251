"""Fit the actuator chain to a command and its response.

The plainest model is a dead time and a first-order lag. A second-order lag, a rate limit and
backlash are each kept only where they explain more than noise would.
"""

import math
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from vdsim_ros.analysis.fit import solver
from vdsim_ros.analysis.fit.logs import Log, Signal
from vdsim_ros.analysis.fit.response import Response
from vdsim_ros.analysis.fit.solver import Fit, Parameter, Solution, Values, rounded, solve
from vdsim_ros.core.errors import InputError

HOLDOUT = 0.3
_LONGEST_DEAD_TIME_S = 2.0
_EVIDENCE = 16.0  # twice the log-likelihood that a stage must add: four standard deviations
_LEAST_GAIN = 0.002  # and this share of the response's spread, for logs without noise
_POOR_FIT = 0.1  # a missed motion of this share of the response's spread gets a warning
_SECOND_ORDER = ("natural_frequency", "damping_ratio")
_NONLINEAR = ("rate_limit", "backlash")
_WRITTEN = ("dead_time_s", "tau_s", *_SECOND_ORDER, *_NONLINEAR, "gain")


class _Guess(NamedTuple):
    """A starting point, and the variance that it explains, which is negative if its gain is."""

    explained: float
    values: Values


class _Order(NamedTuple):
    """A first- or second-order model: its starting points, and the parameters that it lacks."""

    guesses: list[_Guess]
    absent: tuple[str, ...]


_BY_EXPLAINED = attrgetter("explained")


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
    chain = Response(command, times)
    best = _best_model(chain, measured, interval, parameters, fixed)
    solver.check_explained(best, measured, "the response", "the command")
    _check_timing(chain, measured, best, interval)
    smooth = _if_smooth(command, times, measured, best)
    best = smooth or best
    predicted = Response(command, response.times, smooth=bool(smooth))(best.values)
    warnings = log.notes + best.doubts() + solver.held_out_doubts(predicted, response.values, split)
    warnings += _implausible(best, measured)
    if smooth:
        warnings.append(
            "the command is taken to move between its samples, which fits clearly better"
        )
    body = {name: rounded(best.values[name]) for name in _WRITTEN}
    if not body["natural_frequency"]:
        del body["damping_ratio"]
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
        Parameter("natural_frequency", "rad/s", 1 / length, math.pi / interval, 0.1 / interval),
        Parameter("damping_ratio", "", 0.01, 2, 0.5),
        Parameter(
            "rate_limit", f"{unit or 1}/s", travel / length / 10, 10 * travel / interval, travel
        ),
        Parameter("backlash", unit, 0, travel, travel / 10),
        Parameter("gain", "", 1e-4, 1e4, 1),
        Parameter("offset", unit, -reach, reach, travel, nuisance=True),
        Parameter("start", unit, -reach, reach, travel, nuisance=True),
    ]


def _best_model(
    chain: Response,
    measured: np.ndarray,
    interval: float,
    parameters: list[Parameter],
    fixed: Values,
) -> Solution:
    """Each order is fitted with the stages that it needs, for a rate limit can mimic an order."""
    free = {p.name: p for p in parameters if p.name not in fixed}
    longest = next(p.high for p in parameters if p.name == "dead_time_s")
    delays = np.unique(np.geomspace(interval, interval + longest, 60) - interval)
    first_order = [{"tau_s": interval * 3.0**power} for power in range(-1, 6)]
    second_order = [
        {"natural_frequency": 1 / (interval * 1.5**power), "damping_ratio": damping}
        for power in range(12)
        for damping in (0.2, 0.7)
    ]
    frequency = fixed.get("natural_frequency")
    orders = []
    if frequency == 0 or not fixed.keys() & _SECOND_ORDER:
        orders.append(_Order(_guesses(chain, measured, first_order, delays, fixed), _SECOND_ORDER))
    if frequency != 0:
        orders.append(_Order(_guesses(chain, measured, second_order, delays, fixed), ("tau_s",)))
    _check_sign([guess for order in orders for guess in order.guesses], measured)

    def plain(order: _Order) -> Solution:
        linear = [p for name, p in free.items() if name not in (*order.absent, *_NONLINEAR)]
        return solve(chain, measured, max(order.guesses, key=_BY_EXPLAINED).values, linear)

    lowest, *higher = map(plain, orders)
    staged = _with_stages(chain, measured, lowest, free, interval)
    # Stages are slow to try, and no use on an order that has nothing left to explain.
    found = [staged] + [
        _with_stages(chain, measured, other, free, interval)
        if _is_better(other, lowest, measured) or solver.is_misfit(staged.residual)
        else other
        for other in higher
    ]
    simple, *others = sorted(found, key=lambda solution: len(solution.free))
    for other in others:
        tied = len(other.free) == len(simple.free) and other.rms < simple.rms
        if tied or _is_better(other, simple, measured):
            return other
    return simple


def _with_stages(
    chain: Response,
    measured: np.ndarray,
    best: Solution,
    free: dict[str, Parameter],
    interval: float,
) -> Solution:
    for _ in range(2):  # one stage may hide another
        before = best
        for name in (*_NONLINEAR, "tau_s"):
            if name in free and free[name] not in best.free:
                best = _try_stage(chain, measured, best, free[name], interval)
        if best is before:
            break
    return best


def _guesses(
    chain: Response, measured: np.ndarray, shapes: list[Values], delays: np.ndarray, fixed: Values
) -> list[_Guess]:
    """A grid of lags and dead times, for a periodic command has false minima."""
    plain = dict.fromkeys(("tau_s", "natural_frequency", "offset", *_NONLINEAR), 0.0)
    plain |= {"gain": 1.0, "damping_ratio": 0.7, "start": float(np.median(measured[:3]))}
    tried = []
    for lag in shapes:
        outputs = chain.undelayed(plain | lag | fixed)
        for delay in delays if "dead_time_s" not in fixed else [fixed["dead_time_s"]]:
            shape = chain.delayed(outputs, delay)
            if spread := float(np.var(shape)):
                gain = float(np.mean((shape - shape.mean()) * measured)) / spread
                offset = float(measured.mean() - gain * shape.mean())
                found = {"dead_time_s": float(delay), "offset": offset, "gain": gain}
                tried.append(_Guess(gain * abs(gain) * spread, plain | lag | found | fixed))
    if not tried:
        raise InputError("the log moved too little to tell: the command changes too late in it")
    return tried


def _check_sign(guesses: list[_Guess], measured: np.ndarray) -> None:
    """A response to a sine that is turned over looks like one half a period late."""
    (along, forward), (against, backward) = (
        pick(guesses, key=_BY_EXPLAINED) for pick in (max, min)
    )
    if -against > max(1.02 * along, 0.5 * float(np.var(measured))) and (
        backward["dead_time_s"] <= forward["dead_time_s"] or -against > 1.5 * along
    ):
        raise InputError("the response moves against the command; turn it with --unit response=-1")


def _try_stage(
    chain: Response, measured: np.ndarray, without: Solution, stage: Parameter, interval: float
) -> Solution:
    values = without.values
    if stage.name == "backlash":
        starts = [{"backlash": 0.03 * stage.high}]
    elif stage.name == "tau_s":
        starts = [{"tau_s": max(values["dead_time_s"] / 2, interval)} | _sooner(without)]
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


def _if_smooth(
    command: Signal, times: np.ndarray, measured: np.ndarray, held: Solution
) -> Solution | None:
    """The fit for a command that moved between its samples, if the log is clean enough to show that.

    Holding a sample delays it by half an interval, so the dead time is then that much longer.
    """
    start = dict(held.values)
    if "dead_time_s" in held.errors():
        start["dead_time_s"] += float(np.median(np.diff(command.times))) / 2
    smooth = solve(Response(command, times, smooth=True), measured, start, held.free)
    return smooth if smooth.rms < held.rms / 1.5 and _evidence(smooth, held) > _EVIDENCE else None


def _evidence(one: Solution, other: Solution) -> float:
    return 2 * one.independent_samples() * math.log((other.rms + 1e-30) / (one.rms + 1e-30))


def _sooner(solution: Solution) -> Values:
    """Half the dead time, if it is free, to make room for a lag."""
    free = "dead_time_s" in solution.errors()
    return {"dead_time_s": solution.values["dead_time_s"] / 2} if free else {}


def _is_better(one: Solution, other: Solution, measured: np.ndarray) -> bool:
    gained = math.sqrt(max(other.rms**2 - one.rms**2, 0.0)) / float(np.std(measured))
    return _evidence(one, other) > _EVIDENCE and gained > _LEAST_GAIN


def _check_timing(
    chain: Response, measured: np.ndarray, solution: Solution, interval: float
) -> None:
    """Dead time and lag may trade against each other, but their sum must be known.

    The standard error overstates the doubt where there is hardly any lag, so a large one is put to
    the test: a longer dead time must fit clearly worse.
    """
    names = ("dead_time_s", "tau_s")
    weights = np.array([p.size * (p.name in names) for p in solution.free])
    error = math.sqrt(max(weights @ solution.covariance() @ weights, 0.0))
    total = sum(solution.values[name] for name in names)
    if frequency := solution.values["natural_frequency"]:
        total += 2 * solution.values["damping_ratio"] / frequency
    if error <= (allowed := max(0.25 * total, interval)):
        return
    longer = solution.values | {"dead_time_s": solution.values["dead_time_s"] + allowed}
    later = solve(chain, measured, longer, [p for p in solution.free if p.name not in names])
    if _is_better(solution, later, measured):
        return
    if missed := _missed_motion(solution, measured):
        raise InputError(f"{missed}, so its delay cannot be told")
    raise InputError(
        f"the log moved too little to tell a delay of {total:.2g} s from one of "
        f"{total + allowed:.2g} s; log larger or faster moves, such as steps and a chirp"
    )


def _missed_motion(solution: Solution, measured: np.ndarray) -> str:
    share = solution.rms / float(np.std(measured))
    if share < _POOR_FIT or not solver.is_misfit(solution.residual):
        return ""
    return (
        f"the response does something that the model lacks, such as meeting an end stop or "
        f"sticking: the error is {share:.0%} of its spread, and is not noise"
    )


def _implausible(solution: Solution, measured: np.ndarray) -> list[str]:
    values, fitted = solution.values, solution.errors()
    doubts = [_missed_motion(solution, measured)]
    for name, low, high, question in (
        ("gain", 0.5, 2.0, "are command and response in the same unit?"),
        ("dead_time_s", 0.0, 0.5, "are command and response on the same clock?"),
        ("damping_ratio", 0.05, math.inf, "is the servo's own loop on the edge of stability?"),
    ):
        if name in fitted and not low <= values[name] <= high:
            doubts.append(f"the {name} is {values[name]:.3g}: {question}")
    return [doubt for doubt in doubts if doubt]
