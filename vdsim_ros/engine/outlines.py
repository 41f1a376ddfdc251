"""Vehicles' outlines, and what they overlap where they start."""

import cmath
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from vdsim_ros.vehicle.layout import Layout
from vdsim_ros.world.actors import Actor
from vdsim_ros.world.collision.outlines import CLASSES, Outline
from vdsim_ros.world.collision.shapes import RigidBox, place_box, reach_of
from vdsim_ros.world.collision.sweep import TERRAIN, WALL, Collider, Sweep, Touch, find_touches
from vdsim_ros.world.world import Scene

_CAR, _TRUCK = map(CLASSES.index, ("car", "truck"))
_IMMOVABLE = 1e-10  # 1/kg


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
        height=layout.height,
        clearance=layout.clearance,
    )
    x, y = place.x + layout.rear * math.cos(place.yaw), place.y + layout.rear * math.sin(place.yaw)
    place_box(box, x, y, place.yaw)
    return box


def moving_outline(
    layout: Layout, place: complex, yaw: float, speed: complex, turn: float
) -> Outline:
    """`speed` is that of `base_link`, in its own axes. A vehicle of over 7 m counts as a truck."""
    ahead, centre, length = cmath.rect(1, yaw), layout.body_center, layout.length
    velocity, kind = (speed + 1j * turn * centre) * ahead, _TRUCK if length > 7 else _CAR
    return Outline(place + centre * ahead, ahead, length / 2, layout.width / 2, velocity, kind)


def scripted_box(actor: Actor) -> RigidBox:
    outline = actor.outline
    box = RigidBox(half_length=outline.half_length, half_width=outline.half_width, scripted=1)
    _, _, box.height = actor.params.size
    box.inverse_mass = box.inverse_inertia = _IMMOVABLE
    place_box(box, outline.middle.real, outline.middle.imag, cmath.phase(outline.heading))
    return box


def name_of(touch: Touch, vehicles: Sequence[str]) -> str:
    """That of the thing which was touched."""
    if touch.kind in (WALL, TERRAIN):
        return "a wall" if touch.kind == WALL else "the terrain"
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
