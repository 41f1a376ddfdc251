"""Formation matrices, and who takes which slot.

Throughout this package a point in the plane is a complex number. An offset from the leader is
forward + left * 1j.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vdsim_ros.core.geometry import clamp
from vdsim_ros.formation.settings import FormationParams

_STEEPEST = 0.4  # how far a slot moves in the formation for each metre that the leader goes
MOST_HURRY = 0.45  # of a change's length; any shorter, and a slot would have to go backward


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


def assign(places: Sequence[complex], slots: Sequence[complex], power: float = 2.0) -> list[int]:
    """The slot of each place, for the least sum of distances raised to `power`.

    With squares, if all move in step along straight lines, no two pass through each other: they keep at
    least 1/√2 of the lesser of their distances at the two ends (Turpin, Michael and Kumar's CAPT).
    """
    from scipy.optimize import linear_sum_assignment

    distances = np.abs(np.array(places)[:, None] - np.array(slots))
    costs = distances**power + 1e-4 * distances  # of equal sums, the one with no crossing
    _, chosen = linear_sum_assignment(costs)
    return [int(slot) for slot in chosen]


class _Timing(NamedTuple):
    """Over which stretch of a change the slots move lengthwise, and over which sideways.

    A slot that is `waiting` drops back as fast as the leader goes, so it stands until its turn.
    """

    forward_from: float
    forward_for: float
    left_from: float
    left_for: float
    waiting: bool = False

    @property
    def length(self) -> float:
        return max(self.forward_from + self.forward_for, self.left_from + self.left_for)

    def scaled(self, factor: float) -> "_Timing":
        spans = (self.forward_from, self.forward_for, self.left_from, self.left_for)
        forward_from, forward_for, left_from, left_for = (factor * span for span in spans)
        return _Timing(forward_from, forward_for, left_from, left_for)

    def shares(self, gone: float) -> tuple[float, float]:
        forward = (gone - self.forward_from) / self.forward_for
        return (
            clamp(forward, 0.0, 1.0) if self.waiting else _ease(forward),
            _ease((gone - self.left_from) / self.left_for),
        )


def _ease(share: float) -> float:
    return 0.0 if share <= 0 else 1.0 if share >= 1 else share * share * (3 - 2 * share)


def _closest(old: Sequence[complex], new: Sequence[complex], timings: Sequence[_Timing]) -> float:
    """The least distance between two slots in the course of a change."""
    starts, moves = np.array(old), np.array(new) - np.array(old)
    (ones, others), least = np.triu_indices(len(old), 1), math.inf
    for gone in np.linspace(0, max(timing.length for timing in timings), 17).tolist():
        along, across = np.array([timing.shares(gone) for timing in timings]).T
        places = starts + along * moves.real + 1j * across * moves.imag
        least = min(least, np.abs(places[ones] - places[others]).min(initial=math.inf))
    return least


def _merge_by(timing: _Timing, deadline: float, sideways: float) -> _Timing:
    """The same, with the sideways move brought forward to end near `deadline`."""
    quickest = min(timing.left_for, 2.5 * abs(sideways) + 1e-3)
    done = clamp(deadline, quickest, timing.left_from + timing.left_for)
    span = min(timing.left_for, done)
    return timing._replace(left_from=done - span, left_for=span)


def _time(old: Sequence[complex], new: Sequence[complex]) -> _Timing:
    """Move both ways in step, or one way first if that keeps the members further apart.

    So a formation opens gaps before it merges into a column, and spreads out before it closes up.
    """
    moves = np.array(new) - np.array(old)
    forward, left = (
        max(1.5 * float(np.abs(part).max()) / _STEEPEST, 1e-3) for part in (moves.real, moves.imag)
    )
    both = max(forward, left)

    def closest(timing: _Timing) -> float:
        return _closest(old, new, [timing] * len(old))

    together = _Timing(0.0, both, 0.0, both)
    staged = (
        _Timing(0.0, forward, 0.5 * forward, max(left, 0.5 * forward)),
        _Timing(0.5 * left, max(forward, 0.5 * left), 0.0, left),
    )
    best = max(staged, key=closest)
    return best if closest(best) > 1.1 * closest(together) else together


def _have_crossing(old: Sequence[complex], new: Sequence[complex]) -> bool:
    starts, ends = np.array(old), np.array(new)
    first, last = (
        ((points - starts[:, None]) * (ends - starts).conj()[:, None]).imag
        for points in (starts, ends)
    )
    straddles = first * last < -1e-6
    return bool((straddles & straddles.T).any())


def _pair(old: Sequence[complex], matrix: Sequence[complex]) -> tuple[list[complex], _Timing]:
    """Each member's new offset, and the timing of the change.

    Where least squares gives paths that cross, it takes the least sum of plain distances, whose
    paths never do, unless that would more than halve the distance between two members.
    """
    new = [matrix[slot] for slot in assign(old, matrix)]
    timing = _time(old, new)
    if _have_crossing(old, new):
        other = [matrix[slot] for slot in assign(old, matrix, 1.001)]
        other_timing, count = _time(old, other), len(old)
        if _closest(old, other, [other_timing] * count) >= 0.49 * _closest(
            old, new, [timing] * count
        ):
            return other, other_timing
    return new, timing


def change_length(old: Sequence[complex], new: Sequence[complex]) -> float:
    """The distance that an unhurried change between two shapes takes."""
    _, timing = _pair(old, new)
    return timing.length


class Arrangement:
    """Each member's offset, as a function of the distance that the leader has gone.

    Until `end`, a slot may move `fastest` times as fast as the leader.
    """

    def __init__(self, offsets: Sequence[complex]) -> None:
        self._old, self.target = list(offsets), list(offsets)
        self._timings = [_Timing(0.0, 1.0, 0.0, 1.0)] * len(offsets)
        self.fastest = 1.0
        self._start = self.end = -math.inf

    def offset(self, member: int, distance: float) -> complex:
        if distance >= self.end:
            return self.target[member]
        along, across = self._timings[member].shares(distance - self._start)
        move = self.target[member] - self._old[member]
        return self._old[member] + complex(along * move.real, across * move.imag)

    def offsets(self, distance: float) -> list[complex]:
        return [self.offset(member, distance) for member in range(len(self.target))]

    def change(
        self, matrix: Sequence[complex], distance: float, end: float, narrow: float = math.inf
    ) -> None:
        """Start toward `matrix` at `distance`, and hurry if need be.

        All should be done when the leader is at `end`, and each in its lane when it is at `narrow`.
        """
        self._old = self.offsets(distance)
        self.target, timing = _pair(self._old, matrix)
        room = min(end, narrow - min(offset.real for offset in matrix) / 2) - distance
        hurry = clamp(room / timing.length, MOST_HURRY, 1.0)
        timing = timing.scaled(hurry)
        self._timings = [timing] * len(matrix)
        if narrow < distance + timing.length:
            enough = 0.85 * _closest(self._old, self.target, self._timings)
            for late in np.linspace(0, timing.length, 12).tolist():
                self._timings = [
                    _merge_by(timing, narrow + late - new.real - distance, (new - old).imag)
                    for old, new in zip(self._old, self.target, strict=True)
                ]
                if _closest(self._old, self.target, self._timings) >= enough:
                    break
        self._start, self.end = distance, distance + timing.length
        gained = max((new - old).real for old, new in zip(self._old, self.target, strict=True))
        self.fastest = 1 + 1.5 * max(gained, 0.0) / timing.forward_for

    def queue(self, column: Sequence[complex], distance: float, narrow: float) -> None:
        """From a standstill: each waits for its turn, and then drives into the column by `narrow`."""
        self._old = self.offsets(distance)
        inner_first = [offset.real - abs(offset.imag) / 4 + 0j for offset in self._old]
        self.target = [column[slot] for slot in assign(inner_first, column)]
        self._timings = []
        for old, new in zip(self._old, self.target, strict=True):
            wait, sideways = (old - new).real, abs((old - new).imag) + 1e-3
            merge = clamp(narrow - distance - old.real, 1.5 * sideways, 1.5 * sideways / _STEEPEST)
            forward = wait if wait > 0 else 1e-3 - 1.5 * wait / _STEEPEST
            self._timings.append(_Timing(0.0, forward, max(wait, 0.0), merge, wait > 0))
        self._start, self.fastest = distance, 1.0
        self.end = distance + max(timing.length for timing in self._timings)

    def reassign(self, places: dict[int, complex], distance: float) -> None:
        """Swap slots to suit where these members really are. The others take what is left."""
        taken = dict(zip(places, assign([*places.values()], self.offsets(distance)), strict=True))
        members = range(len(self.target))
        spare = iter(sorted(set(members) - set(taken.values())))
        order = [taken[member] if member in taken else next(spare) for member in members]
        self._old, self.target = [self._old[i] for i in order], [self.target[i] for i in order]
        self._timings = [self._timings[i] for i in order]
