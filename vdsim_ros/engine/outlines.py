"""Vehicles' outlines, and what they overlap where they start."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from vdsim_ros.vehicle.layout import Layout
from vdsim_ros.world.collision.shapes import RigidBox, place_box, reach_of
from vdsim_ros.world.collision.sweep import WALL, Collider, Sweep, Touch, find_touches
from vdsim_ros.world.world import Scene


class Placement(NamedTuple):
    """Where a vehicle's `base_link` is, and how fast it moves."""

    x: float
    y: float
    yaw: float
    speed: float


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


def name_of(touch: Touch, vehicles: Sequence[str]) -> str:
    """That of the thing which was touched."""
    if touch.kind == WALL:
        return "a wall"
    return vehicles[touch.other] if touch.kind > WALL else f"obstacle {touch.other}"


def overlaps(scene: Scene, outlines: dict[str, RigidBox]) -> Iterator[tuple[str, str]]:
    """Each vehicle that overlaps something, and that thing's name.

    It compiles nothing: the kernel's own stage is interpreted, on the things that are near.
    """
    names, boxes, walls = list(outlines), list(outlines.values()), scene.walls
    shapes: list[Any] = [*scene.circles, *boxes]
    reaches = np.array([*(circle.radius for circle in scene.circles), *map(reach_of, boxes)])
    places, count = np.array([complex(shape.x, shape.y) for shape in shapes]), len(scene.circles)
    for own in range(count, len(shapes)):
        near = np.flatnonzero(np.abs(places[:own] - places[own]) <= reaches[:own] + reaches[own])
        discs, others = near[near < count].tolist(), (near[near >= count] - count).tolist()
        rules, touches = Collider(grid=walls.grid), [Touch() for _ in range(len(near) + 1)]
        group, squares = [boxes[index] for index in (*others, own - count)], walls.squares.data
        circles, sweeps = [shapes[index] for index in discs], [Sweep() for _ in group]
        find_touches(rules, squares, circles, group, sweeps, [], touches, len(others), 0.0)  # type: ignore[arg-type]
        for touch in touches[: rules.touch_count]:
            touch.other = (
                touch.kind != WALL and (others if touch.kind > WALL else discs)[touch.other]
            )
            yield names[own - count], name_of(touch, names)
