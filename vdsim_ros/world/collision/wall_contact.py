"""Where a box touches the cells of a wall.

Overlap is exact to the cells' edges. A slanting wall is a staircase of cells, on whose steps a car
would catch, so the normal is that of the chord along the wall's outline wherever that is straight.
Lengths are in cells and in the grid's axes, until a point is added.
"""

import math

from vdsim_ros.kernel.jit import jittable
from vdsim_ros.world.collision.contact_points import FIXED, ContactPoint, Manifold, add_point
from vdsim_ros.world.collision.shapes import RigidBox, middle_of
from vdsim_ros.world.collision.walls import WallGrid, free_side, is_wall, to_cells

_CHORD_FACES = 6  # on each side of the cell
_MOST_BOW = 1.25  # how far the cell may lie from the chord of a straight outline
_Outline = tuple[float, float, float, float, float, float]  # middle, heading vector, half sides


@jittable
def wall_within(grid: WallGrid, squares: list[int], x: float, y: float, reach: float) -> bool:
    """Whether there is a wall in the square that extends `reach` metres to each side of a point."""
    column, row = to_cells(grid, x, y)
    first, last = _span(column, reach / grid.resolution, grid.columns)
    row_at, top = _span(row, reach / grid.resolution, grid.rows)
    while row_at < top:
        column_at, rise = first, top - row_at
        while column_at < last:
            side = free_side(grid, squares, column_at, row_at)
            if side == 0:
                return True
            column_at, rise = column_at + side, min(rise, side)
        row_at += rise
    return False


@jittable
def touch_walls(
    found: Manifold,
    points: list[ContactPoint],
    grid: WallGrid,
    squares: list[int],
    box: RigidBox,
    index: int,
    margin: float,
) -> bool:
    """Add the points at which box `index` is within `margin` of a wall. True if there is any."""
    x, y = middle_of(box)
    x, y = to_cells(grid, x, y)
    cos, sin = box.cos * grid.cos + box.sin * grid.sin, box.sin * grid.cos - box.cos * grid.sin
    length, width = box.half_length / grid.resolution, box.half_width / grid.resolution
    outline, margin = (x, y, cos, sin, length, width), margin / grid.resolution
    first, last = _span(x, length * abs(cos) + width * abs(sin) + margin, grid.columns)
    bottom, top = _span(y, length * abs(sin) + width * abs(cos) + margin, grid.rows)
    touched = False
    for row in range(bottom, top):
        column = first
        while column < last:
            side = free_side(grid, squares, column, row)
            if side == 0 and min(_overlaps(outline, column, row)) > -margin:
                touched = True
                _touch_cell(found, points, grid, squares, outline, index, (column, row), margin)
            column += max(side, 1)
    return touched


@jittable
def _span(middle: float, half: float, count: int) -> tuple[int, int]:
    """The cells from `middle - half` to `middle + half`, as a range within the grid."""
    if not (middle + half >= 0 and middle - half < count):
        return 0, 0
    return int(max(middle - half, 0.0)), int(min(middle + half + 1, count))


@jittable
def _overlaps(outline: _Outline, column: int, row: int) -> tuple[float, float, float, float]:
    """The overlap of the box and a cell along x, along y, along the box, and across it."""
    x, y, cos, sin, length, width = outline
    x, y, slant = x - column - 0.5, y - row - 0.5, 0.5 * (abs(cos) + abs(sin))
    return (
        0.5 + length * abs(cos) + width * abs(sin) - abs(x),
        0.5 + length * abs(sin) + width * abs(cos) - abs(y),
        length + slant - abs(x * cos + y * sin),
        width + slant - abs(y * cos - x * sin),
    )


@jittable
def _touch_cell(
    found: Manifold,
    points: list[ContactPoint],
    grid: WallGrid,
    squares: list[int],
    outline: _Outline,
    index: int,
    cell: tuple[int, int],
    margin: float,
) -> None:
    (x, y, cos, sin, _, _), (column, row) = outline, cell
    away_x, away_y = x - column - 0.5, y - row - 0.5
    step_x, step_y = 1 if away_x > 0 else -1, 1 if away_y > 0 else -1
    open_x = not is_wall(grid, squares, column + step_x, row)
    open_y = not is_wall(grid, squares, column, row + step_y)
    if not (open_x or open_y):
        return
    ahead = math.copysign(1.0, away_x * cos + away_y * sin)
    left = math.copysign(1.0, away_y * cos - away_x * sin)
    axes = (
        (1.0 * step_x, 0.0),
        (0.0, 1.0 * step_y),
        (ahead * cos, ahead * sin),
        (-left * sin, left * cos),
    )
    overlaps, usable = _overlaps(outline, column, row), (open_x, open_y, True, True)
    face = (step_x, 0) if open_x else (0, step_y)
    normal_x, normal_y = _chord_normal(grid, squares, cell, face)
    if normal_x * away_x + normal_y * away_y < 0:
        normal_x, normal_y = -normal_x, -normal_y
    straight, depth = normal_x != 0 or normal_y != 0, math.inf
    for number in range(len(axes)):
        axis_x, axis_y = axes[number]
        share = axis_x * normal_x + axis_y * normal_y
        if straight and share > 1e-6:
            depth = min(depth, overlaps[number] / share)
        elif not straight and usable[number] and overlaps[number] < depth:
            depth, normal_x, normal_y = overlaps[number], axis_x, axis_y
    x, y = _meeting_point(outline, column, row, (ahead, left), margin)
    size = grid.resolution
    place = (
        grid.x + size * (x * grid.cos - y * grid.sin),
        grid.y + size * (x * grid.sin + y * grid.cos),
    )
    normal = (normal_x * grid.cos - normal_y * grid.sin, normal_x * grid.sin + normal_y * grid.cos)
    add_point(found, points, (index, FIXED), place, normal, size * depth)


@jittable
def _meeting_point(
    outline: _Outline, column: int, row: int, away: tuple[float, float], margin: float
) -> tuple[float, float]:
    """The box's corner if that is in the cell, or else the cell's corner deepest in the box."""
    (x, y, cos, sin, length, width), (ahead, left) = outline, away
    best_x = x - ahead * length * cos + left * width * sin
    best_y = y - ahead * length * sin - left * width * cos
    if max(abs(best_x - column - 0.5), abs(best_y - row - 0.5)) <= 0.5 + margin:
        return best_x, best_y
    least = math.inf
    for corner_x in (column + 0.0, column + 1.0):
        for corner_y in (row + 0.0, row + 1.0):
            east, north = corner_x - x, corner_y - y
            gap = max(abs(east * cos + north * sin) - length, abs(north * cos - east * sin) - width)
            if gap < least:
                least, best_x, best_y = gap, corner_x, corner_y
    return best_x, best_y


@jittable
def _chord_normal(
    grid: WallGrid, squares: list[int], cell: tuple[int, int], face: tuple[int, int]
) -> tuple[float, float]:
    """A unit normal of the outline around one open face of a cell, or zero if it bends there."""
    start_x, start_y = _follow_outline(grid, squares, cell, face, -1)
    end_x, end_y = _follow_outline(grid, squares, cell, face, 1)
    length = math.sqrt((end_x - start_x) ** 2 + (end_y - start_y) ** 2)
    if length < 1.2 * _CHORD_FACES:
        return 0.0, 0.0
    normal_x, normal_y = (end_y - start_y) / length, (start_x - end_x) / length
    (column, row), (out_x, out_y) = cell, face
    bow = (column + 0.5 * out_x - start_x) * normal_x + (row + 0.5 * out_y - start_y) * normal_y
    return (normal_x, normal_y) if abs(bow) <= _MOST_BOW else (0.0, 0.0)


@jittable
def _follow_outline(
    grid: WallGrid, squares: list[int], cell: tuple[int, int], face: tuple[int, int], way: int
) -> tuple[float, float]:
    """The middle of the face that lies `_CHORD_FACES` further on, from the middle of cell 0, 0."""
    (column, row), (out_x, out_y) = cell, face
    for _ in range(_CHORD_FACES):
        on_x, on_y = -way * out_y, way * out_x
        if is_wall(grid, squares, column + on_x + out_x, row + on_y + out_y):
            column, row, out_x, out_y = column + on_x + out_x, row + on_y + out_y, -on_x, -on_y
        elif is_wall(grid, squares, column + on_x, row + on_y):
            column, row = column + on_x, row + on_y
        else:
            out_x, out_y = on_x, on_y
    return column + 0.5 * out_x, row + 0.5 * out_y
