"""Formation matrices, and who takes which slot.

Throughout this package a point in the plane is a complex number. An offset from the leader is
forward + left * 1j.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vdsim_ros.formation.settings import FormationParams

_STEEPEST = 0.4  # how far a slot moves in the formation for each metre that the leader goes


def make_shape(shape: str, count: int, spacing: float) -> list[complex]:
    """Offsets, front first. No two are nearer than `spacing`, and none is ahead of the leader."""
    if shape == "column":
        rows = [1] * count
    elif shape == "line":
        rows = [count]
    elif shape == "triangle":
        rows = list(range(1, count + 1))
    else:
        side = math.ceil(math.sqrt(count))
        rows = [*range(1, side), *range(side, 0, -1)]
    depth = {"triangle": math.sqrt(0.75), "diamond": math.sqrt(0.5)}.get(shape, 1.0)
    width = math.sqrt(2) if shape == "diamond" else 1.0
    offsets: list[complex] = []
    for row, size in enumerate(rows):
        lefts = sorted(((size - 1) / 2 - place for place in range(size)), key=abs, reverse=True)
        offsets += [spacing * complex(-row * depth, left * width) for left in lefts]
        if len(offsets) >= count:
            break
    return offsets[:count]


def matrix_of(params: FormationParams, shape: str) -> list[complex]:
    if shape == "matrix":
        return [complex(*row) for row in params.matrix]
    return make_shape(shape, len(params.members), params.spacing)


def half_width(offsets: Sequence[complex]) -> float:
    return max(abs(offset.imag) for offset in offsets)


def assign(places: Sequence[complex], slots: Sequence[complex]) -> list[int]:
    """The slot of each place, for the least sum of squared distances.

    If all then move in step along straight lines, no two pass through each other: they keep at
    least 1/√2 of the lesser of their distances at the two ends (Turpin, Michael and Kumar's CAPT).
    """
    from scipy.optimize import linear_sum_assignment

    costs = np.abs(np.array(places)[:, None] - np.array(slots)) ** 2
    return [int(slot) for slot in linear_sum_assignment(costs)[1]]


class _Timing(NamedTuple):
    """Over which stretch of a change the slots move lengthwise, and over which sideways."""

    forward_from: float
    forward_for: float
    left_from: float
    left_for: float

    @property
    def length(self) -> float:
        return max(self.forward_from + self.forward_for, self.left_from + self.left_for)

    def shares(self, gone: float) -> tuple[float, float]:
        return (
            _ease((gone - self.forward_from) / self.forward_for),
            _ease((gone - self.left_from) / self.left_for),
        )


def _ease(share: float) -> float:
    return 0.0 if share <= 0 else 1.0 if share >= 1 else share * share * (3 - 2 * share)


def _time(old: Sequence[complex], new: Sequence[complex]) -> _Timing:
    """Move both ways in step, or one way first if that keeps the members further apart.

    So a formation opens gaps before it merges into a column, and spreads out before it closes up.
    """
    starts, moves = np.array(old), np.array(new) - np.array(old)
    forward, left = (
        max(1.5 * float(np.abs(part).max()) / _STEEPEST, 1e-3) for part in (moves.real, moves.imag)
    )
    both = max(forward, left)

    def closest(timing: _Timing) -> float:
        least = math.inf
        for gone in np.linspace(0, timing.length, 13)[1:-1]:
            along, across = timing.shares(gone)
            places = starts + along * moves.real + 1j * across * moves.imag
            apart = np.abs(places[:, None] - places)[np.triu_indices(len(places), 1)]
            least = min(least, apart.min(initial=math.inf))
        return least

    together = _Timing(0.0, both, 0.0, both)
    staged = (
        _Timing(0.0, forward, 0.5 * forward, max(left, 0.5 * forward)),
        _Timing(0.5 * left, max(forward, 0.5 * left), 0.0, left),
    )
    best = max(staged, key=closest)
    return best if closest(best) > 1.1 * closest(together) else together


def change_length(old: Sequence[complex], new: Sequence[complex]) -> float:
    """The distance that an unhurried change between two shapes takes."""
    return _time(old, [new[slot] for slot in assign(old, new)]).length


class Arrangement:
    """Each member's offset, as a function of the distance that the leader has gone."""

    def __init__(self, offsets: Sequence[complex]) -> None:
        self._old, self.target = list(offsets), list(offsets)
        self._timing = _Timing(0.0, 1.0, 0.0, 1.0)
        self._start = self.end = -math.inf

    def offset(self, member: int, distance: float) -> complex:
        if distance >= self.end:
            return self.target[member]
        along, across = self._timing.shares(distance - self._start)
        move = self.target[member] - self._old[member]
        return self._old[member] + complex(along * move.real, across * move.imag)

    def offsets(self, distance: float) -> list[complex]:
        return [self.offset(member, distance) for member in range(len(self.target))]

    def change(self, matrix: Sequence[complex], distance: float, room: float) -> None:
        """Start toward `matrix` at `distance`, to be done within `room` metres."""
        self._old = self.offsets(distance)
        self.target = [matrix[slot] for slot in assign(self._old, matrix)]
        timing = _time(self._old, self.target)
        hurry = min(max(room, 1e-3) / timing.length, 1.0)
        self._timing = _Timing(*(hurry * span for span in timing))
        self._start, self.end = distance, distance + self._timing.length

    def reassign(self, places: dict[int, complex], distance: float) -> None:
        """Swap slots to suit where these members really are. The others take what is left."""
        taken = dict(zip(places, assign([*places.values()], self.offsets(distance)), strict=True))
        members = range(len(self.target))
        spare = iter(sorted(set(members) - set(taken.values())))
        order = [taken[member] if member in taken else next(spare) for member in members]
        self._old, self.target = [self._old[i] for i in order], [self.target[i] for i in order]
