"""Terrain: heights on a grid, read between the middles of its cells by bilinear interpolation.

Past the grid's edge, the ground keeps the height of that edge. The road's grade and bank add to it.
"""

import math
from typing import NamedTuple

import numpy as np

from vdsim_ros.core.errors import InputError
from vdsim_ros.core.geometry import Vec3, clamp
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.kernel.records import Record
from vdsim_ros.world.ground.road import Road, plane_height

MAX_CELLS = 4097**2


class Relief(NamedTuple):
    """A file's pixels, with row 0 in the south: metres, or else shares of white.

    `cell` is a pixel's size to the east and to the north, if the file gives it.
    """

    values: np.ndarray
    in_metres: bool
    cell: tuple[float, float] | None


def check_size(columns: int, rows: int, source: object) -> None:
    if min(columns, rows) < 2 or columns * rows > MAX_CELLS:
        limits = f"must be at least 2 by 2 pixels, and have at most {MAX_CELLS:,}"
        raise InputError(f"{source}: {limits}, got {columns} by {rows}")


class Raster(Record):
    """Where a grid lies in the map, and where its values start in their buffer."""

    start: int
    columns: int  # 0 if there is no grid
    rows: int
    east: float  # of the middle of the lower left cell
    north: float
    per_east: float  # cells in a metre
    per_north: float


class Landscape(Record):
    heights: Raster
    friction: Raster


class Terrain(NamedTuple):
    """`heights[row, column]` in metres, with row 0 in the south. `origin` is the lower left corner.

    `cell` is a cell's size to the east and to the north. `friction`, if any, covers the same area.
    """

    heights: np.ndarray
    cell: tuple[float, float]
    origin: tuple[float, float]
    friction: np.ndarray | None = None

    @property
    def size(self) -> tuple[float, float]:
        """Its extent to the east and to the north, in metres."""
        (rows, columns), (wide, deep) = self.heights.shape, self.cell
        return columns * wide, rows * deep

    def covers(self, x: float, y: float) -> bool:
        spans = zip((x, y), self.origin, self.size, strict=True)
        return all(0 <= place - start <= size for place, start, size in spans)

    def for_kernel(self) -> tuple[Landscape, np.ndarray]:
        """The grids, and one buffer with the values of both."""
        land = Landscape(heights=self._raster(self.heights, 0))
        if self.friction is None:
            return land, self.heights.ravel()
        land.friction = self._raster(self.friction, self.heights.size)
        return land, np.concatenate([self.heights.ravel(), self.friction.ravel()])

    def _raster(self, values: np.ndarray, start: int) -> Raster:
        (rows, columns), (wide, deep), (west, south) = values.shape, self.size, self.origin
        return Raster(
            start=start,
            columns=columns,
            rows=rows,
            east=west + wide / columns / 2,
            north=south + deep / rows / 2,
            per_east=columns / wide,
            per_north=rows / deep,
        )


@jittable
def sample(grid: Raster, values: list[float], east: float, north: float) -> Vec3:
    """The value at a place, and how it rises for each metre to the east and to the north."""
    x, y = (east - grid.east) * grid.per_east, (north - grid.north) * grid.per_north
    if math.isnan(x + y):
        return 0.0, 0.0, 0.0
    inner_x, inner_y = clamp(x, 0.0, grid.columns - 1.0), clamp(y, 0.0, grid.rows - 1.0)
    column, row = min(int(inner_x), grid.columns - 2), min(int(inner_y), grid.rows - 2)
    at, across, up = grid.start + row * grid.columns + column, inner_x - column, inner_y - row
    # Times 1.0, so that compiled code too goes on in double precision.
    south_west, north_west = 1.0 * values[at], 1.0 * values[at + grid.columns]
    south_rise, north_rise = values[at + 1] - south_west, values[at + grid.columns + 1] - north_west
    south, rise = south_west + across * south_rise, south_rise + up * (north_rise - south_rise)
    climb = north_west + across * north_rise - south
    return (
        south + up * climb,
        rise * grid.per_east if x == inner_x else 0.0,
        climb * grid.per_north if y == inner_y else 0.0,
    )


@jittable
def ground_under(
    road: Road, land: Landscape, values: list[float], east: float, north: float
) -> tuple[float, Vec3]:
    """The ground's height and its unit normal, without roughness."""
    height = rise_east = rise_north = 0.0
    if land.heights.columns:
        height, rise_east, rise_north = sample(land.heights, values, east, north)
    rise_east, rise_north = rise_east + road.plane.rise_east, rise_north + road.plane.rise_north
    up = 1.0 / math.sqrt(1 + rise_east * rise_east + rise_north * rise_north)
    return height + plane_height(road.plane, east, north), (-rise_east * up, -rise_north * up, up)


@jittable
def friction_scale(land: Landscape, values: list[float], east: float, north: float) -> float:
    if not land.friction.columns:
        return 1.0
    scale, _, _ = sample(land.friction, values, east, north)
    return scale
