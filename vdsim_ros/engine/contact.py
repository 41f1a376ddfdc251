"""Whether vehicle outlines touch each other or an obstacle. Contact is reported, and moves nothing."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from vdsim_ros.formation.settings import Obstacle
from vdsim_ros.vehicle.layout import Layout

_SURVEY_S = 0.2
_SPEED_MARGIN = 8.0  # m/s that a vehicle may gain between two surveys

Box = tuple[float, float, float, float, float, float]  # centre, heading vector, half sides
Lookup = Callable[[int], Sequence[float]]  # x, y, yaw and speed of a vehicle's base_link


class ContactFinder:
    """Call `touching` every tick. Now and then it surveys all pairs, for those that are near."""

    def __init__(self, layouts: dict[str, Layout], obstacles: list[Obstacle], dt: float) -> None:
        self._names, self._layouts = list(layouts), list(layouts.values())
        self._obstacles = [(obstacle.x, obstacle.y, obstacle.radius) for obstacle in obstacles]
        self._discs = np.array(self._obstacles).reshape(-1, 3)
        self._radii = np.array([math.hypot(item.length, item.width) / 2 for item in self._layouts])
        self._period = max(int(_SURVEY_S / dt), 1)
        self._horizon, self._due = self._period * dt, 0
        self._pairs: list[list[int]] = []
        self._near: list[list[int]] = []

    def restart(self) -> None:
        self._due = 0

    def touching(self, lookup: Lookup) -> list[tuple[str, str]]:
        """Each vehicle that touches something, and the name of that thing."""
        if self._due <= 0:
            self._survey(lookup)
        self._due -= 1
        if not (self._pairs or self._near):
            return []
        involved = {i for pair in self._pairs for i in pair} | {i for i, _ in self._near}
        boxes = {index: self._box(index, lookup(index)) for index in involved}
        names = self._names
        found = [(names[a], names[b]) for a, b in self._pairs if _boxes_touch(boxes[a], boxes[b])]
        return found + [
            (names[index], f"obstacle {disc}")
            for index, disc in self._near
            if _touches_disc(boxes[index], *self._obstacles[disc])
        ]

    def _box(self, index: int, state: Sequence[float]) -> Box:
        layout, cos, sin = self._layouts[index], math.cos(state[2]), math.sin(state[2])
        x, y = state[0] + layout.body_center * cos, state[1] + layout.body_center * sin
        return x, y, cos, sin, layout.length / 2, layout.width / 2

    def _survey(self, lookup: Lookup) -> None:
        self._due = self._period
        states = [lookup(index) for index in range(len(self._names))]
        x, y = np.array([self._box(i, state)[:2] for i, state in enumerate(states)]).T
        reach = self._radii + self._horizon * (
            np.abs([state[3] for state in states]) + _SPEED_MARGIN
        )
        close = np.hypot(x[:, None] - x, y[:, None] - y) <= reach[:, None] + reach
        self._pairs = np.argwhere(np.tril(close, -1)).tolist()
        disc_x, disc_y, radius = self._discs.T
        close = np.hypot(x[:, None] - disc_x, y[:, None] - disc_y) <= reach[:, None] + radius
        self._near = np.argwhere(close).tolist()


def _touches_disc(box: Box, x: float, y: float, radius: float) -> bool:
    dx, dy, cos, sin = x - box[0], y - box[1], box[2], box[3]
    along, across = abs(dx * cos + dy * sin) - box[4], abs(dy * cos - dx * sin) - box[5]
    return math.hypot(max(along, 0.0), max(across, 0.0)) < radius


def _boxes_touch(a: Box, b: Box) -> bool:
    """Two rectangles are apart if and only if a side of one separates them."""
    dx, dy = b[0] - a[0], b[1] - a[1]
    cos, sin = abs(a[2] * b[2] + a[3] * b[3]), abs(a[2] * b[3] - a[3] * b[2])
    return all(
        abs(dx * one[2] + dy * one[3]) < one[4] + cos * other[4] + sin * other[5]
        and abs(dy * one[2] - dx * one[3]) < one[5] + sin * other[4] + cos * other[5]
        for one, other in ((a, b), (b, a))
    )
