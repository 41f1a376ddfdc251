"""Bounded least squares on the front of a log, and an account of what the log could not tell.

Standard errors come from the Jacobian at the optimum. Neighbouring residuals are seldom independent,
so each signal's share of the errors is widened by its residual's autocorrelation.
"""

import contextlib
import itertools
import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple

import attr
import numpy as np
from scipy.optimize import least_squares

from vdsim_ros.analysis.fit.logs import FEWEST_SAMPLES, Signal
from vdsim_ros.core.errors import InputError, suggest

Values = dict[str, float]
Model = Callable[[Values], np.ndarray]
"""The prediction at each sample that is fitted."""

_TANGLED = 0.95  # correlation between two estimates
_VAGUE = 0.5  # standard error, as a share of the value
_LEAST_EXPLAINED = 0.5
_STEP = 1e-4
_MOST_STEPS = 40
_count_run: ContextVar[Callable[[], object]] = ContextVar("count_run", default=bool)


class Parameter(NamedTuple):
    """`size` is a change that matters. A `nuisance` belongs to the log, and not to the machine."""

    name: str
    unit: str
    low: float
    high: float
    size: float
    nuisance: bool = False


class Solution(NamedTuple):
    """With several signals, one after another in `residual`, `starts` says where the later ones begin."""

    values: Values
    free: Sequence[Parameter]
    residual: np.ndarray
    jacobian: np.ndarray
    starts: Sequence[int] = ()

    @property
    def rms(self) -> float:
        return rms(self.residual)

    def independent_samples(self) -> float:
        return len(self.residual) / inflation(self.residual)

    def covariance(self) -> np.ndarray:
        """In units of each parameter's size."""
        shares, strengths, directions = np.linalg.svd(self.jacobian, full_matrices=False)
        strengths = np.maximum(strengths, 1e-9 * (strengths.max(initial=0.0) or 1.0))
        spread = np.concatenate(
            [
                np.full(len(part), math.sqrt((rms(part) ** 2 + 1e-30) * inflation(part)))
                for part in np.split(self.residual, self.starts)
            ]
        )
        influence = (directions.T / strengths) @ (shares.T * spread)
        return np.asarray(influence @ influence.T)

    def errors(self) -> Values:
        spread = np.sqrt(np.diag(self.covariance()))
        return {p.name: float(p.size * s) for p, s in zip(self.free, spread, strict=True)}

    def undetermined(self) -> list[str]:
        """The machine's parameters that the log cannot give, from the vaguest on.

        Such a one is on a bound other than a lag of 0, or has an error of over half its size.
        """
        errors, vagueness = self.errors(), {}
        for p in self.free:
            value = self.values[p.name]
            share = errors[p.name] / max(abs(value), 0.1 * p.size)
            bounds = [p.high] if p.name.endswith("lag_s") else [p.low, p.high]
            stuck = any(abs(value - bound) < 1e-3 * p.size for bound in bounds)
            if not p.nuisance and (stuck or share > _VAGUE):
                vagueness[p.name] = (stuck, share)
        return sorted(vagueness, key=vagueness.__getitem__, reverse=True)

    def doubts(self) -> list[str]:
        covariance, errors, found = self.covariance(), self.errors(), []
        inside = []
        for index, p in enumerate(self.free):
            value = self.values[p.name]
            if p.nuisance and p.low == 0 and value < p.high / 2:
                continue  # a sensor without lag is nothing to warn of
            if min(value - p.low, p.high - value) < 1e-3 * p.size:
                found.append(f"{p.name} ended on its bound, {value:.3g} {p.unit}".rstrip())
            elif not p.nuisance:
                inside.append(index)
                if errors[p.name] > _VAGUE * max(abs(value), 0.1 * p.size):
                    found.append(f"the log says little about {p.name}; fix it if you know it")
        for i, j in itertools.combinations(inside, 2):
            if abs(covariance[i, j]) > _TANGLED * math.sqrt(covariance[i, i] * covariance[j, j]):
                pair = f"{self.free[i].name} from {self.free[j].name}"
                found.append(f"the log can hardly tell {pair}; fix one if you know it")
        return found


def settle(
    best: Solution, refit: Callable[[Solution, str], Solution], steady: Collection[str]
) -> tuple[Solution, list[str]]:
    """Hold the parameters that the log cannot give, one by one, and fit the rest around them.

    Those that are `steady` are never fitted again, or they would bend to suit what is assumed.
    """
    unknown: list[str] = []
    while vague := best.undetermined():
        unknown.append(next((name for name in vague if name in steady), vague[0]))
        free = [p for p in best.free if p.name not in steady]
        best = refit(best._replace(free=free), unknown[-1])
    return best, unknown


@attr.define
class Fit:
    """The first `split` samples of `measured` were fitted. `baseline` is a naive model's answer.

    `files` maps a suffix of the output's name to its YAML content, and `entry` maps keys of a new
    vehicle in a scenario to those suffixes or to plain values. `others` holds the RMS errors of any
    further signals that were fitted.

    The log cannot give the `unknown` parameters, so the `solution` holds them at the model's values.
    Its error on held-out data is then `written_rms`, whereas `predicted` has them all free.
    `steady_errors` are those of the parameters that were not fitted again around them.
    `longitudinal` is a vehicle's second fit, whose settings are among the `files` here.
    """

    kind: str
    unit: str
    parameters: Sequence[Parameter]
    solution: Solution
    fixed: Values
    measured: Signal
    predicted: np.ndarray
    baseline: np.ndarray
    baseline_name: str
    split: int
    files: dict[str, Any]
    entry: dict[str, str]
    warnings: list[str]
    others: dict[str, dict[str, Any]] = attr.Factory(dict)
    unknown: Sequence[str] = ()
    written_rms: float | None = None
    steady_errors: Values = attr.Factory(dict)
    quantity: str = "Response"
    longitudinal: "Fit | None" = None

    def to_dict(self) -> dict[str, Any]:
        errors, held = self.steady_errors | self.solution.errors(), slice(self.split, None)
        values, (times, measured) = self.solution.values, self.measured
        sources = dict.fromkeys(errors, "fitted") | dict.fromkeys(self.fixed, "fixed")
        sources |= dict.fromkeys(self.unknown, "unknown")
        return {
            "kind": self.kind,
            "parameters": {
                p.name: {
                    "value": None if p.name in self.unknown else values[p.name],
                    "unit": p.unit,
                    "error": errors.get(p.name),
                    "source": sources.get(p.name, "assumed"),
                }
                for p in self.parameters
            },
            "unit": self.unit,
            "held_out_from_s": float(times[self.split]),
            "fitted_rms": rms((self.predicted - measured)[: self.split]),
            "held_out_rms": rms((self.predicted - measured)[held]),
            "baseline": self.baseline_name,
            "baseline_rms": rms((self.baseline - measured)[held]),
            "written_held_out_rms": self.written_rms,
            "longitudinal": self.longitudinal and self.longitudinal.to_dict(),
            "other_signals": self.others,
            "warnings": self.warnings,
        }


def rms(numbers: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(numbers))))


def inflation(residual: np.ndarray) -> float:
    """How many samples are worth one independent one.

    It is the larger of the figure for a first-order autoregression, and the sum of the
    autocorrelations up to their first zero, which also sees a slow error under white noise.
    """
    spectrum = np.abs(np.fft.rfft(residual, 2 * len(residual))) ** 2
    alike = np.fft.irfft(spectrum)[: len(residual)] / (residual @ residual or 1.0)
    first = min(max(float(alike[1]), 0.0), 0.999)
    summed = 2 * float(alike[: int(np.argmax(alike <= 0))].sum()) - 1
    return max((1 + first) / (1 - first), summed)


def white_noise(values: np.ndarray) -> float:
    """The standard deviation of the part that is new in each sample, from second differences."""
    return 1.48 * float(np.median(np.abs(np.diff(values, 2)))) / math.sqrt(6)


def split_at(count: int, holdout: float) -> int:
    split = round(count * (1 - holdout))
    if not FEWEST_SAMPLES // 2 <= split <= count - 5:
        raise InputError(f"--holdout {holdout:g} leaves too few of {count} samples on one side")
    return split


def check_fixed(fixed: Mapping[str, float], parameters: Sequence[Parameter]) -> None:
    names = [parameter.name for parameter in parameters]
    for name in fixed:
        if name not in names:
            raise InputError(f"--fix {name}: is not a parameter; {suggest(name, names)}")


@contextlib.contextmanager
def counting_runs(progress: Callable[[float, float], None]) -> Iterator[None]:
    """Tell of each run of a model, in every search. How many a fit will need is not known."""
    runs = itertools.count(1)
    token = _count_run.set(lambda: progress(next(runs), 0))
    try:
        yield
    finally:
        _count_run.reset(token)


def solve(
    model: Model,
    measured: np.ndarray,
    start: Values,
    free: Sequence[Parameter],
    method: str = "dogbox",
    tolerance: float = 1e-5,
) -> Solution:
    """`start` holds every parameter, and only those that are `free` move."""
    if not free:
        return Solution(start, free, model(start) - measured, np.zeros((len(measured), 0)))
    low, high, size = (
        np.array([getattr(p, key) for p in free], float) for key in ("low", "high", "size")
    )
    scale = float(np.std(measured)) or 1.0

    def values_at(point: np.ndarray) -> Values:
        return start | {
            p.name: float(x) for p, x in zip(free, low + (point - 1) * size, strict=True)
        }

    latest: dict[bytes, np.ndarray] = {}

    def residual(point: np.ndarray) -> np.ndarray:
        if (key := point.tobytes()) not in latest:
            latest.clear()
            _count_run.get()()
            latest[key] = (model(values_at(point)) - measured) / scale
        return latest[key]

    def jacobian(point: np.ndarray) -> np.ndarray:
        here = residual(point)
        steps = np.where(point + _STEP > top, -_STEP, _STEP)
        moved = point + np.diag(steps)
        return np.column_stack(
            [(residual(x) - here) / h for x, h in zip(moved, steps, strict=True)]
        )

    top = 1 + (high - low) / size
    first = 1 + (np.array([start[p.name] for p in free]) - low) / size
    found = least_squares(
        residual,
        np.clip(first, 1 + _STEP, top - _STEP),
        jacobian,
        bounds=(1, top),
        method=method,
        ftol=tolerance,
        xtol=1e-7,
        max_nfev=_MOST_STEPS,
    )
    return Solution(values_at(found.x), free, found.fun * scale, found.jac * scale)


def check_explained(solution: Solution, measured: np.ndarray, output: str, inputs: str) -> None:
    share = 1 - (solution.rms / (float(np.std(measured)) or 1e-30)) ** 2
    if share >= _LEAST_EXPLAINED:
        return
    figures = (
        f"the best fit explains {max(share, 0):.0%} of its variance, and {_LEAST_EXPLAINED:.0%} "
        "is needed"
    )
    if is_misfit(solution.residual):
        raise InputError(
            f"{output} moves, but does not follow {inputs} as the model can: {figures}; check that "
            "these are the right signals, on one clock"
        )
    raise InputError(f"the log moved too little to tell: {output} is mostly noise, so {figures}")


def is_misfit(residual: np.ndarray) -> bool:
    """Whether most of what a fit leaves is motion that it missed, and not noise."""
    return rms(residual) > 2 * white_noise(residual)


def held_out_doubts(predicted: np.ndarray, measured: np.ndarray, split: int) -> list[str]:
    fitted, held = rms((predicted - measured)[:split]), rms((predicted - measured)[split:])
    if np.std(measured[split:]) < 0.1 * np.std(measured[:split]):
        return ["the held-out part barely moves, so its error proves little"]
    if held > max(3 * fitted, 0.02 * float(np.std(measured))):
        return [f"the error is {held / (fitted or 1e-30):.3g} times as large on held-out data"]
    return []


def rounded(value: float) -> float:
    return float(f"{value:.5g}")
