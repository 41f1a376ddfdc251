"""The exact distance along a ray to the ground, which is a plane, or terrain on top of one.

Over one cell the terrain is bilinear, so a ray's height above it is a quadratic. Blocks of cells that lie
wholly below the ray are passed in one step, as in Tevs, Ihrke and Seidel's maximum mipmaps.

Here a cell lies between four heights, and column 1 is the first such. Column 0 and the last one reach
outward without end, and so do those rows.
"""

import math
from typing import Annotated

import numpy as np

from vdsim_ros.core.geometry import Vec3, clamp
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.kernel.records import Record
from vdsim_ros.world.ground.road import Plane, plane_height
from vdsim_ros.world.ground.terrain import Raster, Terrain

_LEVELS, _SHIFT = 6, 2  # a block is 1 << _SHIFT blocks of the level below on a side


class Skyline(Record):
    """Where each level's greatest heights lie in their buffer. Level 0 is the cells themselves."""

    grid: Raster
    steepest: float  # no slope of the terrain is greater
    starts: Annotated[list[int], _LEVELS]
    widths: Annotated[list[int], _LEVELS]


def build_skyline(terrain: Terrain | None, grid: Raster) -> tuple[Skyline, np.ndarray]:
    """Also returns the buffer of `peaks`."""
    skyline, levels = Skyline(grid=grid), [np.zeros(0, np.float32)]
    if terrain:
        peaks = terrain.heights
        north, east = (float(np.abs(np.diff(peaks, axis=axis)).max()) for axis in (0, 1))
        skyline.steepest = math.hypot(east * grid.per_east, north * grid.per_north)
        for level in range(1, _LEVELS):
            peaks = _greatest(_greatest(peaks, level == 1).T, level == 1).T
            skyline.starts[level], skyline.widths[level] = sum(map(len, levels)), peaks.shape[1]
            levels.append(peaks.ravel())
    return skyline, np.concatenate(levels)


def _greatest(values: np.ndarray, of_heights: bool) -> np.ndarray:
    """For each block of rows. Cell n lies between the heights n - 1 and n."""
    firsts = np.arange(0, len(values) + of_heights, 1 << _SHIFT)
    greatest = values[np.maximum(firsts - of_heights, 0)]
    for row in range(1 << _SHIFT):
        np.maximum(greatest, values[np.minimum(firsts + row, len(values) - 1)], out=greatest)
    return greatest


@jittable
def steepest_of(skyline: Skyline, plane: Plane) -> float:
    return skyline.steepest + math.sqrt(plane.rise_east**2 + plane.rise_north**2)


@jittable
def distance_to_plane(plane: Plane, origin: Vec3, way: Vec3, start: float) -> float:
    """The first distance from `start` at which a ray is on the plane or under it, or infinity."""
    above, climb = _over_plane(plane, origin, way)
    ahead = above / -climb if climb < 0 else math.inf
    return start if above + start * climb <= 0 else ahead


@jittable
def _over_plane(plane: Plane, origin: Vec3, way: Vec3) -> tuple[float, float]:
    """A ray's height above the plane, and how that grows with each metre."""
    (x, y, z), (dx, dy, dz) = origin, way
    return z - plane_height(plane, x, y), dz - plane.rise_east * dx - plane.rise_north * dy


@jittable
def distance_to_terrain(
    skyline: Skyline,
    plane: Plane,
    heights: list[float],
    peaks: list[float],
    origin: Vec3,
    way: Vec3,
    start: float,
    limit: float,
) -> float:
    """The first distance from `start` to `limit` at which a ray is on it or under it, or infinity."""
    grid, (east, north, _), (to_east, to_north, _) = skyline.grid, origin, way
    x, y = (east - grid.east) * grid.per_east + 1, (north - grid.north) * grid.per_north + 1
    dx, dy = to_east * grid.per_east, to_north * grid.per_north
    z, dz = _over_plane(plane, origin, way)
    if not (start < limit and abs(x + y + dx + dy) < math.inf):
        return math.inf
    column, row = _cell(x + start * dx, 0, grid.columns), _cell(y + start * dy, 0, grid.rows)
    level, at = 0 if start else _LEVELS // 2, start
    while True:
        shift = _SHIFT * level
        to_x, next_column = _way_out(x, dx, column, shift, grid.columns)
        to_y, next_row = _way_out(y, dy, row, shift, grid.rows)
        out = clamp(to_x if to_x < to_y else to_y, at, limit)
        if level:
            block = skyline.starts[level] + (row >> shift) * skyline.widths[level]
            peak = 1.0 * peaks[block + (column >> shift)]
            if z + (out if dz < 0 else at) * dz <= peak:
                if z + at * dz > peak:  # it is clear until it has come down to that height
                    at = (peak - z) / dz
                    column = _cell_before(x + at * dx, column, next_column)
                    row = _cell_before(y + at * dy, row, next_row)
                level -= 1
                continue
        else:
            inside = (x + at * dx - column, y + at * dy - row, z + at * dz)
            hit = at + _within_cell(grid, heights, column, row, inside, (dx, dy, dz))
            if hit <= out:
                return hit
        if out >= limit:
            return math.inf
        if to_x < to_y:
            changed, column = column ^ next_column, next_column
            row = _cell_before(y + out * dy, row, next_row)
        else:
            changed, row = row ^ next_row, next_row
            column = _cell_before(x + out * dx, column, next_column)
        if changed >> shift + _SHIFT and level < _LEVELS - 1:
            level += 1
        at = out


@jittable
def _cell(place: float, low: int, high: int) -> int:
    return int(clamp(place, 1.0 * low, 1.0 * high))


@jittable
def _cell_before(place: float, cell: int, beyond: int) -> int:
    """The cell at a place, which rounding must take neither back from `cell` nor to `beyond`."""
    return _cell(place, cell, beyond - 1) if beyond > cell else _cell(place, beyond + 1, cell)


@jittable
def _way_out(place: float, rate: float, cell: int, shift: int, last: int) -> tuple[float, int]:
    """Along one axis: the distance at which a ray leaves the block round a cell, and the cell beyond."""
    low = cell >> shift << shift
    high = low + (1 << shift)
    if rate < 0:
        return (low - place) / rate if low else math.inf, low - 1
    if rate > 0 and high <= last:
        return (high - place) / rate, high
    return math.inf, min(high, last + 1)


@jittable
def _within_cell(
    grid: Raster, heights: list[float], column: int, row: int, origin: Vec3, way: Vec3
) -> float:
    (x, y, z), (dx, dy, dz) = origin, way
    west, east = max(column - 1, 0), min(column, grid.columns - 1)
    south, north = max(row - 1, 0) * grid.columns, min(row, grid.rows - 1) * grid.columns
    corner = 1.0 * heights[south + west]
    along_x, along_y = heights[south + east] - corner, heights[north + west] - corner
    twist = (heights[north + east] - corner) - along_x - along_y
    above = z - corner - along_x * x - along_y * y - twist * x * y
    climb = dz - along_x * dx - along_y * dy - twist * (x * dy + y * dx)
    return first_root(-twist * dx * dy, climb, above)


@jittable
def first_root(a: float, b: float, c: float) -> float:
    """The least t from 0 at which a t² + b t + c is not positive, or infinity."""
    square = b * b - 4 * a * c
    divisor = math.sqrt(abs(square)) - b
    root = 2 * c / divisor if (square >= 0) & (divisor > 0) else math.inf
    return 0.0 if c <= 0 else root
