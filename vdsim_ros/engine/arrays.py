"""The true and the measured state of all of a simulation's cars, as arrays with a row for each."""

import functools
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from vdsim_ros.core.errors import InputError, suggest
from vdsim_ros.engine.records import CarState
from vdsim_ros.engine.simulation import Simulation
from vdsim_ros.engine.states import READINGS, MeasuredState, VehicleState, measured_state
from vdsim_ros.kernel.records import dtype_of
from vdsim_ros.sensors import model as groups

_WORD = 8  # bytes in every field of a record
_AXES = {"gnss_pos": 3, "gnss_vel": 3, "imu_accel": 3, "imu_gyro": 3}
_ESTIMATES = {"x": "x", "y": "y", "vx": "vx", "vy": "vy", "yaw_rate": "wz"}


class _Selection(NamedTuple):
    """The word of a `CarState` for each column, and the columns that need more than a copy."""

    words: np.ndarray
    whole: list[tuple[int, float]]  # of integers, with their scale
    yaws: list[int]


def _word_of(*path: str | int) -> int:
    kind: Any = dtype_of(CarState)
    offset = 0
    for key in path:
        kind, start = (
            kind.fields[key] if isinstance(key, str) else (kind.base, key * kind.base.itemsize)
        )
        offset += start
    return offset // _WORD


_QUATERNION = [_word_of("sensors", "estimate", name) for name in ("qx", "qy", "qz", "qw")]


class StateArrays:
    """Each name gives one column, or one for each axis or wheel. The arrays are new each time."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation, data = simulation, simulation.states.data
        self._live = _as_words(data) if isinstance(data, np.ndarray) else None
        self._select = functools.lru_cache(maxsize=64)(self._selection)
        self._wheels_at = (-1, 0)

    def true(self, names: Sequence[str] = VehicleState._fields) -> np.ndarray:
        return self._gather(self._select(column_names(names), False, 0))

    def field(self, *path: str) -> np.ndarray:
        """One number of each car's record. It holds until the next tick."""
        states = self._simulation.states
        records: Any = states.copy_out() if self._live is None else states.data
        return functools.reduce(operator.getitem, path, records)

    def measured(self, names: Sequence[str] = MeasuredState._fields) -> np.ndarray:
        names = column_names(names)
        wheels = self._wheels() if "wheel_speed" in names else 0
        rows = self._gather(self._select(names, True, wheels))
        for index in self._simulation.instruments.lines if names else ():
            late = measured_state(self._simulation, index)
            rows[index] = np.hstack([getattr(late, name) for name in names])
        return rows

    def _gather(self, selection: _Selection) -> np.ndarray:
        words = _as_words(self._simulation.states.copy_out()) if self._live is None else self._live
        columns = words.T[selection.words]  # the quicker way round, as cars lie far apart
        for column, scale in selection.whole:
            columns[column] = columns[column].view(np.int64) * scale
        for column in selection.yaws:
            x, y, z, w = words.T[_QUATERNION]
            columns[column] = np.arctan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
        return columns.T.copy()

    def _wheels(self) -> int:
        simulation, (revision, count) = self._simulation, self._wheels_at
        if revision != simulation.revision:
            count, *others = {len(layout.corners) for layout in simulation.layouts.values()}
            if others:
                raise InputError("wheel_speed needs cars with the same number of wheels")
            self._wheels_at = (simulation.revision, count)
        return count

    def _selection(self, names: tuple[str, ...], measured: bool, wheels: int) -> _Selection:
        known = MeasuredState._fields if measured else VehicleState._fields
        words: list[int] = []
        whole, yaws = [], []
        for name in names:
            if name not in known:
                what = "measured" if measured else "true"
                raise InputError(f"'{name}' is not in the {what} state; {suggest(name, known)}")
            if name in ("t", "gear"):
                whole.append(
                    (len(words), self._simulation.timing.control_dt if name == "t" else 1.0)
                )
            if name == "t":
                words.append(_word_of("tick"))
            elif not measured:
                words.append(_word_of("summary", name))
            elif name == "yaw":
                yaws.append(len(words))
                words.append(0)
            elif name in _ESTIMATES:
                words.append(_word_of("sensors", "estimate", _ESTIMATES[name]))
            else:
                group = READINGS.get(name, groups.STEER)
                axes = range(wheels if group == groups.WHEELS else _AXES.get(name, 1))
                words += [_word_of("sensors", "groups", group, "axes", i, "reading") for i in axes]
        return _Selection(np.array(words, np.intp), whole, yaws)


def _as_words(states: np.ndarray) -> np.ndarray:
    return states.view(np.float64).reshape(len(states), -1)


def column_names(names: Sequence[str]) -> tuple[str, ...]:
    """A set is refused, because its order differs from one process to the next."""
    if isinstance(names, (str, set, frozenset)):
        raise InputError(f"names must be a list, such as ['steer'], got {names!r}")
    return tuple(names)
