"""Whether vehicles touch each other or an obstacle, in a world that is not solid. Nothing moves."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from vdsim_ros.vehicle.layout import Layout
from vdsim_ros.world.settings import Obstacle
from vdsim_ros.world.shapes import RigidBox, place_box

_SURVEY_S = 0.2
_SPEED_MARGIN = 8.0  # m/s that a vehicle may gain between two surveys


class Placement(NamedTuple):
    """Where a vehicle's `base_link` is, and how fast it moves."""

    x: float
    y: float
    yaw: float
    speed: float


class Box(NamedTuple):
    """A vehicle's outline: its centre, the direction of its heading, and half of each side."""

    x: float
    y: float
    cos: float
    sin: float
    half_length: float
    half_width: float


Lookup = Callable[[int], Placement]


def outline_at(layout: Layout, place: Placement) -> RigidBox:
    box = RigidBox(
        offset=layout.body_center - layout.rear,
        rear=layout.rear,
        half_length=layout.length / 2,
        half_width=layout.width / 2,
    )
    x, y = place.x + layout.rear * math.cos(place.yaw), place.y + layout.rear * math.sin(place.yaw)
    place_box(box, x, y, place.yaw)
    return box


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

    def _box(self, index: int, state: Placement) -> Box:
        layout, cos, sin = self._layouts[index], math.cos(state.yaw), math.sin(state.yaw)
        x, y = state.x + layout.body_center * cos, state.y + layout.body_center * sin
        return Box(x, y, cos, sin, layout.length / 2, layout.width / 2)

    def _survey(self, lookup: Lookup) -> None:
        self._due = self._period
        states = [lookup(index) for index in range(len(self._names))]
        x, y, *_ = np.array([self._box(i, state) for i, state in enumerate(states)]).T
        reach = self._radii + self._horizon * (
            np.abs([state.speed for state in states]) + _SPEED_MARGIN
        )
        close = np.hypot(x[:, None] - x, y[:, None] - y) <= reach[:, None] + reach
        self._pairs = np.argwhere(np.tril(close, -1)).tolist()
        disc_x, disc_y, radius = self._discs.T
        close = np.hypot(x[:, None] - disc_x, y[:, None] - disc_y) <= reach[:, None] + radius
        self._near = np.argwhere(close).tolist()


def _touches_disc(box: Box, x: float, y: float, radius: float) -> bool:
    dx, dy, cos, sin = x - box.x, y - box.y, box.cos, box.sin
    along, across = (
        abs(dx * cos + dy * sin) - box.half_length,
        abs(dy * cos - dx * sin) - box.half_width,
    )
    return math.hypot(max(along, 0.0), max(across, 0.0)) < radius


def _boxes_touch(a: Box, b: Box) -> bool:
    """Two rectangles are apart if and only if a side of one separates them."""
    dx, dy = b.x - a.x, b.y - a.y
    cos, sin = abs(a.cos * b.cos + a.sin * b.sin), abs(a.cos * b.sin - a.sin * b.cos)
    return all(
        abs(dx * one.cos + dy * one.sin)
        < one.half_length + cos * other.half_length + sin * other.half_width
        and abs(dy * one.cos - dx * one.sin)
        < one.half_width + sin * other.half_length + cos * other.half_width
        for one, other in ((a, b), (b, a))
    )
