"""Bounded least squares on the front of a log, and an account of what the log could not tell.

Standard errors come from the Jacobian at the optimum. Neighbouring residuals are seldom independent,
so the errors are widened as for a first-order autoregressive residual.
"""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import attrs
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


class Parameter(NamedTuple):
    """`size` is a change that matters. A `nuisance` belongs to the log, and not to the machine."""

    name: str
    unit: str
    low: float
    high: float
    size: float
    nuisance: bool = False


class Solution(NamedTuple):
    values: Values
    free: Sequence[Parameter]
    residual: np.ndarray
    jacobian: np.ndarray

    @property
    def rms(self) -> float:
        return rms(self.residual)

    def independent_samples(self) -> float:
        residual = self.residual
        alike = residual[1:] @ residual[:-1] / (residual @ residual or 1.0)
        alike = min(max(alike, 0.0), 0.999)
        return float(len(residual) * (1 - alike) / (1 + alike))

    def covariance(self) -> np.ndarray:
        """In units of each parameter's size."""
        _, strengths, directions = np.linalg.svd(self.jacobian, full_matrices=False)
        strengths = np.maximum(strengths, 1e-9 * (strengths.max(initial=0.0) or 1.0))
        variance = (self.residual @ self.residual + 1e-30) / self.independent_samples()
        return np.asarray(variance * (directions.T / strengths**2) @ directions)

    def errors(self) -> Values:
        spread = np.sqrt(np.diag(self.covariance()))
        return {p.name: float(p.size * s) for p, s in zip(self.free, spread, strict=True)}

    def doubts(self) -> list[str]:
        covariance, errors, found = self.covariance(), self.errors(), []
        inside = []
        for index, p in enumerate(self.free):
            value = self.values[p.name]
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


@attrs.define
class Fit:
    """The first `split` samples of `measured` were fitted. `baseline` is a naive model's answer.

    `files` maps a suffix of the output's name to its YAML content, and `entry` maps keys of a
    scenario's vehicle to those suffixes or to plain values.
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

    def to_dict(self) -> dict[str, Any]:
        errors, held = self.solution.errors(), slice(self.split, None)
        values, (times, measured) = self.solution.values, self.measured
        sources = dict.fromkeys(errors, "fitted") | dict.fromkeys(self.fixed, "fixed")
        return {
            "kind": self.kind,
            "parameters": {
                p.name: {
                    "value": values[p.name],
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
            "warnings": self.warnings,
        }


def rms(numbers: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(numbers))))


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


def solve(model: Model, measured: np.ndarray, start: Values, free: Sequence[Parameter]) -> Solution:
    """`start` holds every parameter, and only those that are `free` move."""
    if not free:
        return Solution(start, free, model(start) - measured, np.zeros((len(measured), 0)))
    low, high, size = (np.array([p[field] for p in free], float) for field in (2, 3, 4))
    scale = float(np.std(measured)) or 1.0

    def values_at(point: np.ndarray) -> Values:
        return start | {
            p.name: float(x) for p, x in zip(free, low + (point - 1) * size, strict=True)
        }

    latest: dict[bytes, np.ndarray] = {}

    def residual(point: np.ndarray) -> np.ndarray:
        if (key := point.tobytes()) not in latest:
            latest.clear()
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
        method="dogbox",
        ftol=1e-5,
        xtol=1e-7,
        max_nfev=_MOST_STEPS,
    )
    return Solution(values_at(found.x), free, found.fun * scale, found.jac * scale)


def check_explained(solution: Solution, measured: np.ndarray, output: str, inputs: str) -> None:
    share = 1 - (solution.rms / (float(np.std(measured)) or 1e-30)) ** 2
    if share < _LEAST_EXPLAINED:
        raise InputError(
            f"the log moved too little to tell, or {output} does not follow {inputs}: the best fit "
            f"explains {max(share, 0):.0%} of its variance, and {_LEAST_EXPLAINED:.0%} is needed"
        )


def held_out_doubts(predicted: np.ndarray, measured: np.ndarray, split: int) -> list[str]:
    fitted, held = rms((predicted - measured)[:split]), rms((predicted - measured)[split:])
    if np.std(measured[split:]) < 0.1 * np.std(measured[:split]):
        return ["the held-out part barely moves, so its error proves little"]
    if held > max(3 * fitted, 0.02 * float(np.std(measured))):
        return [f"the error is {held / (fitted or 1e-30):.3g} times as large on held-out data"]
    return []


def rounded(value: float) -> float:
    return float(f"{value:.5g}")
