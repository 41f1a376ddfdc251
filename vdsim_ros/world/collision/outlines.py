"""Moving rectangles seen from above: the gap between two, the time until they meet, and lines of sight.

Places, headings and velocities are complex numbers, east + i north.
"""

import math
from typing import NamedTuple

NEVER_S = 1000.0
"""The time to a collision that is not coming. It is finite, so that it can be judged and drawn."""
CLASSES = ("unknown", "car", "truck", "pedestrian", "cyclist")


class Outline(NamedTuple):
    """`heading` has the length 1, and `kind` is an index of `CLASSES`."""

    middle: complex
    heading: complex
    half_length: float
    half_width: float
    velocity: complex = 0j
    kind: int = 1

    def corners(self) -> tuple[complex, ...]:
        ahead, left = self.heading * self.half_length, self.heading * self.half_width * 1j
        front, rear = self.middle + ahead, self.middle - ahead
        return front + left, front - left, rear - left, rear + left

    def nearest(self, point: complex) -> complex:
        """Its point that is nearest to this one."""
        own, length, width = (point - self.middle) / self.heading, *self[2:4]
        x, y = min(max(own.real, -length), length), min(max(own.imag, -width), width)
        return self.middle + complex(x, y) * self.heading

    def blocks(self, start: complex, end: complex) -> bool:
        """Whether it lies on the straight line between these points."""
        return self.met_at(start, end) < 1

    def met_at(self, start: complex, end: complex) -> float:
        """The share of the way between these points at which a straight line meets it."""
        return time_to_contact(self._replace(velocity=0j), Outline(start, 1, 0, 0, end - start))


def time_to_contact(a: Outline, b: Outline) -> float:
    """If each keeps its velocity and its heading. They touch while they overlap along all four sides."""
    turn = b.heading / a.heading
    cos, sin, enters, leaves = abs(turn.real), abs(turn.imag), 0.0, math.inf
    for (_, heading, length, width, _, _), other in ((a, b), (b, a)):
        apart, rate = (b.middle - a.middle) / heading, (b.velocity - a.velocity) / heading
        for offset, speed, reach in (
            (apart.real, rate.real, length + cos * other.half_length + sin * other.half_width),
            (apart.imag, rate.imag, width + sin * other.half_length + cos * other.half_width),
        ):
            if speed:
                middle, half = -offset / speed, reach / abs(speed)
                enters, leaves = max(enters, middle - half), min(leaves, middle + half)
            elif abs(offset) > reach:
                return NEVER_S
    return min(enters, NEVER_S) if enters <= leaves else NEVER_S


def gap(a: Outline, b: Outline) -> float:
    """The shortest distance between them. Unless they overlap, it ends at a corner of one."""
    least, parted = math.inf, False
    for (middle, heading, length, width, _, _), other in ((a, b), (b, a)):
        centre, turn = (other.middle - middle) / heading, other.heading / heading
        ahead, left = turn * other.half_length, turn * other.half_width * 1j
        parted |= abs(centre.real) > length + abs(ahead.real) + abs(left.real)
        parted |= abs(centre.imag) > width + abs(ahead.imag) + abs(left.imag)
        front, rear = centre + ahead, centre - ahead
        for corner in (front + left, front - left, rear - left, rear + left):
            x, y = abs(corner.real) - length, abs(corner.imag) - width
            if (square := (x * x if x > 0 else 0.0) + (y * y if y > 0 else 0.0)) < least:
                least = square
    return math.sqrt(least) if parted else 0.0
