"""The shortest forward route among discs, for a vehicle with a turning circle.

Such a route is made of arcs, round the discs or round turning circles, and of the tangents between
them. This is A* on those tangents. A circle has a signed radius, positive if it is driven
anticlockwise, so a vehicle on it with heading u is at centre - 1j * radius * u.
"""

import cmath
import heapq
import math
from typing import NamedTuple

import numpy as np

from vdsim_ros.formation.potential import Disc
from vdsim_ros.formation.route import Piece

_GRAZE = 1e-4  # m by which a route may enter a disc, so that a tangent counts as clear
_WHOLE_TURN = math.tau - 1e-7
_MAX_EXPANSIONS = 4000
_SIDES = np.exp(1j * math.tau * np.arange(8) / 8)


class Discs(NamedTuple):
    centres: np.ndarray
    radii: np.ndarray

    @classmethod
    def of(cls, discs: list[Disc]) -> "Discs":
        return cls(
            np.array([centre for centre, _ in discs], complex),
            np.array([radius for _, radius in discs], float),
        )

    def plus(self, discs: list[Disc]) -> "Discs":
        more = Discs.of(discs)
        return Discs(np.r_[self.centres, more.centres], np.r_[self.radii, more.radii])

    def pick(self, chosen: np.ndarray) -> "Discs":
        return Discs(self.centres[chosen], self.radii[chosen])

    def gaps(self, point: complex) -> np.ndarray:
        """The distance to each edge; negative inside."""
        return np.abs(self.centres - point) - self.radii

    def gap(self, point: complex) -> float:
        return float(self.gaps(point).min(initial=math.inf))

    def near(self, point: complex, reach: float) -> list[Disc]:
        centres, radii = self.pick(self.gaps(point) < reach)
        return list(zip(centres.tolist(), radii.tolist(), strict=True))


class Trip(NamedTuple):
    """With no `final_heading`, any will do."""

    start: complex
    heading: complex
    goal: complex
    final_heading: complex | None = None


def find_route(
    trip: Trip, discs: Discs, clearance: float, radius: float, *, squeeze: bool = False
) -> list[Piece] | None:
    """A route that keeps `clearance` and turns no tighter than `radius`, or None.

    A disc that is nearer than `clearance` to the start or the goal is kept at that distance. With
    `squeeze`, it also tries to pass close by discs that are smaller than the turning circle.
    """
    room = np.minimum(discs.gaps(trip.start), discs.gaps(trip.goal))
    if (room < 0).any():
        return None
    grown = Discs(discs.centres, discs.radii + np.minimum(room, clearance))
    known = np.zeros(len(room), bool)  # only discs that have been in the way enter the search
    while (pieces := _Search(trip, grown.pick(known), radius, squeeze).run()) is not None:
        hit = np.zeros_like(known)
        for piece in pieces:
            hit |= _crossed(piece, grown)
        if not (hit := hit & ~known).any():
            break
        while hit.any():  # a wall of discs enters all at once
            known |= hit
            for centre, size in zip(*grown.pick(hit), strict=True):
                hit |= grown.gaps(centre) < size
            hit &= ~known
    return pieces


def _crossed(piece: Piece, discs: Discs) -> np.ndarray:
    if not piece.curvature:
        return _lines_cross(
            piece.start, np.array([piece.heading]), np.array([piece.length]), discs
        )[0]
    radius = 1 / piece.curvature
    centre = piece.start + 1j * radius * piece.heading
    return _free_turns(centre, radius, piece.heading, discs) < piece.length / abs(radius)


def _lines_cross(
    starts: np.ndarray | complex, headings: np.ndarray, lengths: np.ndarray, discs: Discs
) -> np.ndarray:
    """For each line and each disc, whether the one enters the other."""
    local = (discs.centres - np.reshape(starts, (-1, 1))) * headings.conj()[:, None]
    return np.abs(local - np.clip(local.real, 0, lengths[:, None])) < discs.radii - _GRAZE


def _free_turns(centre: complex, radius: float, heading: complex, discs: Discs) -> np.ndarray:
    """The angle that can be driven on a circle, from `heading`, before entering each disc."""
    toward = discs.centres - centre
    span = np.maximum(np.abs(toward), 1e-9)
    cosine = (radius**2 + span**2 - (discs.radii - _GRAZE) ** 2) / (2 * abs(radius) * span)
    middle = math.copysign(1, radius) * np.angle(toward / (-1j * radius * heading)) % math.tau
    return np.where(cosine < 1, np.maximum(middle - np.arccos(cosine.clip(-1, 1)), 0), math.inf)


def _turn(radius: float, before: complex, after: np.ndarray | complex) -> np.ndarray:
    angle = math.copysign(1, radius) * np.angle(after / before) % math.tau
    return np.where(angle > _WHOLE_TURN, 0.0, angle)


class _Visit(NamedTuple):
    """An arrival on a circle, along a tangent of length `line` from the visit `before`."""

    circle: int
    heading: complex
    cost: float
    line: float
    before: "_Visit | None"


class _Search:
    """Circles 0 and 1 leave the start, and 2 and 3 end at the goal."""

    def __init__(self, trip: Trip, discs: Discs, radius: float, squeeze: bool) -> None:
        self._trip, self._discs = trip, discs
        centres, radii = discs.centres, np.maximum(discs.radii, radius)
        if squeeze:
            small = discs.pick(discs.radii < radius)
            edges = (small.centres[:, None] + small.radii[:, None] * _SIDES).ravel()
            exposed = np.array([discs.gap(edge) > -_GRAZE for edge in edges], bool)
            leaning = (edges - radius * np.tile(_SIDES, len(small.radii)))[exposed]
            centres, radii = np.r_[centres, leaning], np.r_[radii, np.full(len(leaning), radius)]
        first = np.array([radius, -radius])
        last = first if trip.final_heading else np.zeros(2)
        ends = trip.goal + 1j * last * (trip.final_heading or 0)
        self._centres = np.r_[trip.start + 1j * first * trip.heading, ends, centres, centres]
        self._radii = np.r_[first, last, radii, -radii]
        self._tangents: dict[int, tuple[np.ndarray, ...]] = {}

    def run(self) -> list[Piece] | None:
        trip = self._trip
        queue = [(0.0, side, False, _Visit(side, trip.heading, 0.0, 0.0, None)) for side in (0, 1)]
        count = 2
        for _ in range(_MAX_EXPANSIONS):
            if not queue:
                break
            _, _, finished, visit = heapq.heappop(queue)
            if finished:
                return self._pieces(visit)
            for estimate, done, following in self._expand(visit):
                heapq.heappush(queue, (estimate, count := count + 1, done, following))
        return None

    def _expand(self, visit: _Visit) -> list[tuple[float, bool, _Visit]]:
        centre, radius = self._centres[visit.circle], self._radii[visit.circle]
        if not radius:
            return [(visit.cost, True, visit)]
        free = _free_turns(centre, radius, visit.heading, self._discs).min(initial=math.inf)
        if visit.circle in (2, 3):
            turn = float(_turn(radius, visit.heading, self._trip.final_heading or 1))
            return [(visit.cost + turn * abs(radius), True, visit)] if turn <= free else []
        circles, headings, lengths, rest, best = self._leaving(visit.circle)
        turns = _turn(radius, visit.heading, headings)
        costs = visit.cost + turns * abs(radius) + lengths
        better = (turns <= free) & (costs < best - 1e-9)
        best[better] = costs[better]
        columns = (column[better].tolist() for column in (rest, circles, headings, costs, lengths))
        return [
            (cost + left, False, _Visit(circle, heading, cost, line, visit))
            for left, circle, heading, cost, line in zip(*columns, strict=True)
        ]

    def _leaving(self, circle: int) -> tuple[np.ndarray, ...]:
        """The clear tangents: circle reached, heading, length, distance left, and best cost yet."""
        if circle not in self._tangents:
            centre, radius = self._centres[circle], self._radii[circle]
            apart, step = self._centres - centre, self._radii - radius
            squared = np.abs(apart) ** 2 - step**2
            circles = 2 + np.flatnonzero(squared[2:] > 1e-12)
            lengths = np.sqrt(squared[circles])
            headings = apart[circles] / (lengths + 1j * step[circles])
            starts = centre - 1j * radius * headings
            clear = ~_lines_cross(starts, headings, lengths, self._discs).any(axis=1)
            rest = np.abs(starts + lengths * headings - self._trip.goal)
            columns = (circles, headings, lengths, rest, np.full(len(circles), math.inf))
            self._tangents[circle] = tuple(column[clear] for column in columns)
        return self._tangents[circle]

    def _pieces(self, last: _Visit) -> list[Piece]:
        pieces = []
        visit: _Visit | None = last
        leaving = self._trip.final_heading or last.heading
        while visit:
            radius = float(self._radii[visit.circle])
            heading = cmath.rect(1.0, cmath.phase(visit.heading))
            point = complex(self._centres[visit.circle]) - 1j * radius * heading
            if radius:
                turn = float(_turn(radius, heading, leaving))
                pieces.append(Piece(point, heading, 1 / radius, turn * abs(radius)))
            pieces.append(Piece(point - visit.line * heading, heading, 0.0, visit.line))
            leaving, visit = heading, visit.before
        return [piece for piece in reversed(pieces) if piece.length > 1e-9]
