"""The actuator chain's response to a logged command, at the log's own times.

Each command holds until the next. A dead time commutes with the other stages, so the chain runs
without it and its output is read that much earlier, which makes a fit smooth in the dead time.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.linalg.lapack import dtbtrs

from vdsim_ros.actuators.second_order import StepMatrix, transition
from vdsim_ros.analysis.fit.logs import Signal
from vdsim_ros.analysis.fit.solver import Values
from vdsim_ros.kernel.compiler import can_compile

_SUBSTEPS = 4
_COMPILE_FROM = 20_000  # steps, above which compiling pays


def _lag(first: float, inputs: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """A linear recurrence is a banded triangular system, which LAPACK solves at any step sizes."""
    bands = np.column_stack([np.ones(len(inputs) + 1), np.append(shares - 1, 0.0)])
    outputs, _ = dtbtrs(bands.T, np.append(first, shares * inputs), uplo="L")
    return np.asarray(outputs)


def _ring(first: float, inputs: np.ndarray, step: StepMatrix) -> np.ndarray:
    """Likewise. The unknowns are the output and its rate, by turns."""
    ones, zeros = np.ones(len(inputs)), np.zeros(len(inputs))
    of_output = (ones, zeros, -step.gap_from_gap, -step.rate_from_gap)
    of_rate = (ones, -step.gap_from_rate, -step.rate_from_rate, zeros)
    bands = np.vstack([np.column_stack(of_output + of_rate).reshape(-1, 4), np.eye(1, 4)[[0, 0]]])
    driven = np.column_stack([(1 - step.gap_from_gap) * inputs, -step.rate_from_gap * inputs])
    states, _ = dtbtrs(bands.T, np.append([first, 0.0], driven), uplo="L")
    return np.asarray(states[::2])


def _play(half_play: float, outputs: Any) -> None:
    for index in range(1, len(outputs)):
        last, given = outputs[index - 1], outputs[index]
        if last < given - half_play:
            last = given - half_play
        elif last > given + half_play:
            last = given + half_play
        outputs[index] = last


def _limit(changes: Any, outputs: Any) -> None:
    for index in range(len(changes)):
        last, most = outputs[index], changes[index]
        if outputs[index + 1] > last + most:
            outputs[index + 1] = last + most
        elif outputs[index + 1] < last - most:
            outputs[index + 1] = last - most


@functools.cache
def _compiled(stage: Callable[..., None]) -> Callable[..., None]:
    import numba

    return numba.njit(stage)


def _run(stage: Callable[..., None], outputs: np.ndarray, *arguments: Any) -> np.ndarray:
    """A stage works in place on `outputs`, whose first item is its starting value."""
    if len(outputs) > _COMPILE_FROM and can_compile():
        _compiled(stage)(*arguments, outputs)
        return outputs
    numbers = outputs.tolist()
    stage(*(np.asarray(argument).tolist() for argument in arguments), numbers)
    return np.array(numbers)


class Response:
    """The response at `times` to one command signal. A `smooth` one moves between its samples."""

    def __init__(self, command: Signal, times: np.ndarray, *, smooth: bool = False) -> None:
        marks = np.union1d(command.times[command.times < times[-1]], times)
        places = np.arange((len(marks) - 1) * _SUBSTEPS + 1) / _SUBSTEPS
        self._grid = np.interp(places, np.arange(len(marks)), marks)
        self._held = command.values[np.searchsorted(command.times, self._grid[:-1], "right") - 1]
        self._steps, self._times = np.diff(self._grid), times
        self._sizes, self._size_of = np.unique(self._steps, return_inverse=True)
        if smooth:
            self._held = CubicSpline(*command)(self._grid[:-1] + self._steps / 2)

    def __call__(self, values: Values) -> np.ndarray:
        return self.delayed(self.undelayed(values), values["dead_time_s"]) + values["offset"]

    def undelayed(self, values: Values) -> np.ndarray:
        steps, first = self._steps, values["start"] - values["offset"]
        inputs = values["gain"] * self._held
        if values["backlash"]:
            inputs = _run(_play, np.append(first, inputs), values["backlash"] / 2)[1:]
        outputs = _lag(first, inputs, -np.expm1(-steps / max(values["tau_s"], 1e-9)))
        if frequency := values["natural_frequency"]:
            shares = transition(frequency, values["damping_ratio"], self._sizes)
            outputs = _ring(first, outputs[1:], StepMatrix(*(s[self._size_of] for s in shares)))
        if values["rate_limit"]:
            outputs = _run(_limit, outputs, values["rate_limit"] * steps)
        return outputs

    def delayed(self, outputs: np.ndarray, dead_time: float) -> np.ndarray:
        return np.asarray(np.interp(self._times - dead_time, self._grid, outputs))
