"""A route of straight lines and arcs, measured by distance along it."""

import bisect
import cmath
import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple


class Piece(NamedTuple):
    """`heading` is the direction at `start`, of length one. Curvature is positive left."""

    start: complex
    heading: complex
    curvature: float
    length: float

    def at(self, along: float) -> tuple[complex, complex]:
        """Point and heading."""
        if not self.curvature:
            return self.start + along * self.heading, self.heading
        heading = self.heading * cmath.rect(1.0, along * self.curvature)
        return self.start + 1j * (self.heading - heading) / self.curvature, heading


class Course:
    """It starts at distance 0 and ends at `end`, and goes straight on past both."""

    def __init__(self, start: complex, heading: complex) -> None:
        self._pieces = [Piece(start, heading, 0.0, 0.0)] * 2
        self._starts = [0.0, 0.0]
        self.end = 0.0

    def at(self, distance: float) -> tuple[complex, complex]:
        index = self._index(distance)
        return self._pieces[index].at(distance - self._starts[index])

    def place(self, distance: float, left: float) -> complex:
        point, heading = self.at(distance)
        return point + 1j * left * heading

    def project(self, point: complex, near: float) -> tuple[float, float, complex]:
        """Distance along, distance to the left and heading, by one Newton step from `near`."""
        index = self._index(near)
        piece = self._pieces[index]
        foot, heading = piece.at(near - self._starts[index])
        offset = (point - foot) / heading
        return (
            near + offset.real / max(1 - piece.curvature * offset.imag, 0.5),
            offset.imag,
            heading,
        )

    def splice(self, distance: float, pieces: Iterable[Piece]) -> None:
        """Replace all that lies beyond `distance`, which is at least 0."""
        index = self._index(distance)
        del self._pieces[index + 1 :], self._starts[index + 1 :]
        self._pieces[index] = self._pieces[index]._replace(length=distance - self._starts[index])
        self.end = distance
        for piece in pieces:
            self._pieces.append(piece)
            self._starts.append(self.end)
            self.end += piece.length
        last = self._pieces[-1]
        self._pieces.append(Piece(*last.at(last.length), 0.0, 0.0))
        self._starts.append(self.end)

    def bends(self, start: float, stop: float) -> Iterator[tuple[float, float, float]]:
        """Start, end and unsigned curvature of each arc that reaches into the range."""
        for index in range(self._index(start), self._index(stop) + 1):
            piece, begins = self._pieces[index], self._starts[index]
            if piece.curvature:
                yield begins, begins + piece.length, abs(piece.curvature)

    def _index(self, distance: float) -> int:
        return max(bisect.bisect_right(self._starts, distance) - 1, 0)


def length_of(pieces: Iterable[Piece] | None) -> float:
    return math.inf if pieces is None else sum(piece.length for piece in pieces)
