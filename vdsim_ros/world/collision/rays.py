"""Exact distances along rays, to the edges of wall cells, to circles and to boxes.

A ray crosses one free square of `walls` at each step. Rays travel in bundles, whose loops have no
branches, so that the compiler turns them into vector instructions. That is also why they choose with
conditional expressions: `min` and `max` would test for NaN.
"""

import math
from collections.abc import Sequence
from typing import Annotated

from vdsim_ros.kernel.jit import jittable
from vdsim_ros.kernel.records import Record
from vdsim_ros.world.collision.shapes import Circle, RigidBox, into_box
from vdsim_ros.world.collision.walls import WallGrid, Walls

LANES = 16
_TINY = 1e-30  # stands for a direction's zero, so that dividing by it is safe
_ROUNDER = 1.5 * 2.0**52  # adding this leaves a float no fraction
_INDEX_BITS = 2**40 - 1  # tells the compiler that an index is not negative
_Floats = Annotated[list[float], LANES]


class RayBundle(Record):
    """Origins and unit directions in the map, and the distances to the nearest hits.

    The other fields are work space. They are in cells, and mirrored to head toward +x and +y.
    """

    x: _Floats
    y: _Floats
    dx: _Floats
    dy: _Floats
    distance: _Floats
    start_x: _Floats
    start_y: _Floats
    way_x: _Floats
    way_y: _Floats
    per_x: _Floats  # the distance that crosses one column
    per_y: _Floats
    travelled: _Floats
    column: _Floats
    row: _Floats
    layer: _Floats  # the index of the layer's first cell
    side: _Floats  # of the free square at the present cell
    cell: Annotated[list[int], LANES]


@jittable
def cast_at_walls(
    grid: WallGrid, squares: list[int], bundles: list[RayBundle], live: list[int], limit: float
) -> None:
    """Set each ray's distance to a wall, or to infinity. `live` is work space, one for a bundle."""
    count, farthest = len(bundles) if grid.columns else 0, limit / grid.resolution
    for index in range(len(bundles)):
        _enter(grid, bundles[index])
        live[index] = index
    while count:
        for place in range(count):
            rays = bundles[live[place]]
            for lane in range(LANES):
                rays.side[lane] = squares[rays.cell[lane] & _INDEX_BITS]
        kept = 0
        for place in range(count):
            index = live[kept] = live[place]
            kept += _cross_squares(bundles[index], grid.columns + 1.0, farthest)
        count = kept
    columns, rows, size = 1.0 * grid.columns, 1.0 * grid.rows, grid.resolution
    for rays in bundles:
        for lane in range(LANES):
            travelled = rays.travelled[lane]
            hit = (rays.column[lane] < columns) & (rays.row[lane] < rows) & (travelled <= farthest)
            rays.distance[lane] = travelled * size if hit else math.inf


@jittable
def _enter(grid: WallGrid, rays: RayBundle) -> None:
    """Put each ray at its first cell of the grid. One that passes it by starts at its far edge."""
    columns, rows, grid_x, grid_y = 1.0 * grid.columns, 1.0 * grid.rows, grid.x, grid.y
    cos, sin, scale, layer = grid.cos, grid.sin, 1 / grid.resolution, (columns + 1) * (rows + 1)
    for lane in range(LANES):
        east, north = (rays.x[lane] - grid_x) * scale, (rays.y[lane] - grid_y) * scale
        x, y = east * cos + north * sin, north * cos - east * sin
        dx, dy = (
            rays.dx[lane] * cos + rays.dy[lane] * sin,
            rays.dy[lane] * cos - rays.dx[lane] * sin,
        )
        x, y = columns - x if dx < 0 else x, rows - y if dy < 0 else y
        first = rays.layer[lane] = (layer if dx < 0 else 0.0) + (2 * layer if dy < 0 else 0.0)
        dx, dy = abs(dx) + _TINY, abs(dy) + _TINY
        per_x, per_y = 1 / dx, 1 / dy
        travelled = larger(larger(-x * per_x, -y * per_y), 0.0)
        column = _floor(smaller(larger(x + travelled * dx, 0.0), columns))
        row = _floor(smaller(larger(y + travelled * dy, 0.0), rows))
        rays.start_x[lane], rays.start_y[lane], rays.way_x[lane], rays.way_y[lane] = x, y, dx, dy
        rays.per_x[lane], rays.per_y[lane], rays.travelled[lane] = per_x, per_y, travelled
        rays.column[lane], rays.row[lane] = column, row
        rays.cell[lane] = int(first + row * (columns + 1) + column)


@jittable
def _cross_squares(rays: RayBundle, stride: float, farthest: float) -> bool:
    """Leave each square by one side, even at a corner, so that a diagonal wall has no gaps.

    Returns whether any ray moved.
    """
    moved = 0
    for lane in range(LANES):
        column, row, side, before = (
            rays.column[lane],
            rays.row[lane],
            rays.side[lane],
            rays.travelled[lane],
        )
        x, y = rays.start_x[lane], rays.start_y[lane]
        to_right, to_top = (
            (column + side - x) * rays.per_x[lane],
            (row + side - y) * rays.per_y[lane],
        )
        travelled, going = smaller(to_right, to_top), (side > 0) & (before <= farthest)
        on_top = smaller(
            larger(_floor(x + travelled * rays.way_x[lane]), column), column + side - 1
        )
        on_right = smaller(larger(_floor(y + travelled * rays.way_y[lane]), row), row + side - 1)
        next_column = column + side if to_right <= to_top else on_top
        next_row = on_right if to_right <= to_top else row + side
        column, row = next_column if going else column, next_row if going else row
        rays.column[lane], rays.row[lane] = column, row
        rays.travelled[lane] = travelled if going else before
        rays.cell[lane] = int(rays.layer[lane] + row * stride + column)
        moved += going
    return moved > 0


@jittable
def _floor(value: float) -> float:
    nearest = value + _ROUNDER - _ROUNDER
    return nearest - 1 if nearest > value else nearest


@jittable
def smaller(a: float, b: float) -> float:
    return a if a < b else b


@jittable
def larger(a: float, b: float) -> float:
    return a if a > b else b


@jittable
def cast_at_circle(rays: RayBundle, circle: Circle) -> None:
    """Shorten the rays that meet the circle first. From inside, the distance is 0."""
    x, y, squared = circle.x, circle.y, circle.radius * circle.radius
    for lane in range(LANES):
        east, north, dx, dy = x - rays.x[lane], y - rays.y[lane], rays.dx[lane], rays.dy[lane]
        along, across = east * dx + north * dy, north * dx - east * dy
        half_chord = math.sqrt(abs(squared - across * across))
        meets = (across * across <= squared) & (along + half_chord >= 0)
        distance = larger(along - half_chord, 0.0) if meets else math.inf
        rays.distance[lane] = smaller(distance, rays.distance[lane])


@jittable
def cast_at_box(rays: RayBundle, box: RigidBox) -> None:
    """Shorten the rays that meet the box first. From inside, the distance is 0."""
    for lane in range(LANES):
        (ahead, left), dx, dy = (
            into_box(box, rays.x[lane], rays.y[lane]),
            rays.dx[lane],
            rays.dy[lane],
        )
        enter_x, leave_x = slab(ahead, dx * box.cos + dy * box.sin, box.half_length)
        enter_y, leave_y = slab(left, dy * box.cos - dx * box.sin, box.half_width)
        enter = larger(larger(enter_x, enter_y), 0.0)
        distance = enter if enter <= smaller(leave_x, leave_y) else math.inf
        rays.distance[lane] = smaller(distance, rays.distance[lane])


@jittable
def slab(start: float, rate: float, half: float) -> tuple[float, float]:
    """The distances between which a ray is within `half` of zero along one axis."""
    start, per_metre = -start if rate < 0 else start, 1 / (abs(rate) + _TINY)
    return (-half - start) * per_metre, (half - start) * per_metre


def wall_distances(
    walls: Walls, x: float, y: float, headings: Sequence[float], limit: float
) -> list[float]:
    """For up to `LANES` rays, with nothing compiled. Infinity stands for no wall within `limit`."""
    rays = RayBundle(x=[float(x)] * LANES, y=[float(y)] * LANES)
    for lane, heading in enumerate(headings):
        rays.dx[lane], rays.dy[lane] = math.cos(heading), math.sin(heading)
    cast_at_walls(walls.grid, walls.squares.data, [rays], [0], limit)  # type: ignore[arg-type]
    return [
        distance if distance <= limit else math.inf for distance in rays.distance[: len(headings)]
    ]
