"""A map's walls in the form that kernels search: the largest free square at each cell.

For each of the four diagonal directions there is one layer, mirrored so that the direction is +x, +y.
Each cell of a layer holds the side of the largest square that is free of walls and has that cell as
its lower left corner, so 0 is a wall. A ray crosses such a square in one step. Layers cover only the
rectangle that holds walls, and have one more row and column of zeros, at which a ray has left it.
"""

import math
from collections.abc import Sequence

import numpy as np

from vdsim_ros.kernel.jit import jittable
from vdsim_ros.kernel.records import Record

_LARGEST = 254
_STRIP = 64  # rows that are worked on at once, so that a large map needs no copies


class WallGrid(Record):
    """Where the layers lie in the map. With no walls, `columns` is 0."""

    x: float
    y: float
    cos: float
    sin: float
    resolution: float
    columns: int
    rows: int


class Walls:
    """Built once from a map's cells, and shared by every vehicle and sensor. A cell of `wall` is one."""

    def __init__(
        self,
        cells: np.ndarray | None = None,
        resolution: float = 1.0,
        origin: Sequence[float] = (),
        wall: int = 1,
    ) -> None:
        self.grid = WallGrid(cos=1.0, resolution=1.0)
        self.squares = np.zeros(0, np.uint8)
        if cells is None or cells.max() < wall:
            return
        rows, columns = (np.flatnonzero(cells.max(axis=axis) >= wall).tolist() for axis in (1, 0))
        cells = cells[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        x, y, yaw = origin
        cos, sin, size = math.cos(yaw), math.sin(yaw), resolution
        self.grid = WallGrid(
            x=x + size * (columns[0] * cos - rows[0] * sin),
            y=y + size * (columns[0] * sin + rows[0] * cos),
            cos=cos,
            sin=sin,
            resolution=size,
            columns=cells.shape[1],
            rows=cells.shape[0],
        )
        layers = np.zeros((4, self.grid.rows + 1, self.grid.columns + 1), np.uint8)
        for mirror_x, mirrored in enumerate((cells, cells[:, ::-1])):
            upright, flipped = layers[mirror_x, :-1, :-1], layers[2 + mirror_x, -2::-1, :-1]
            for first in range(0, len(cells), _STRIP):
                strip = slice(first, first + _STRIP)
                upright[strip] = flipped[strip] = _free_runs(mirrored[strip] < wall)
        for layer in layers:
            _fill_squares(layer)
        self.squares = layers.reshape(-1)


def _free_runs(free: np.ndarray) -> np.ndarray:
    """The number of free cells in a row from each cell toward +x."""
    places = np.arange(free.shape[1], dtype=np.int16)
    stops = np.where(free, np.int16(free.shape[1]), places)
    next_stop = np.minimum.accumulate(stops[:, ::-1], axis=1)[:, ::-1]
    return np.minimum(next_stop - places, _LARGEST).astype(np.uint8)


def _fill_squares(layer: np.ndarray) -> None:
    """Turn the free runs that it holds into the sides of squares."""
    for row in range(len(layer) - 2, -1, -1):
        runs, above = layer[row, :-1], layer[row + 1]
        np.minimum(runs, np.minimum(above[:-1], above[1:]) + 1, out=runs)


@jittable
def to_cells(grid: WallGrid, x: float, y: float) -> tuple[float, float]:
    """A point of the map in the grid's axes, with a cell as the unit."""
    east, north = (x - grid.x) / grid.resolution, (y - grid.y) / grid.resolution
    return east * grid.cos + north * grid.sin, north * grid.cos - east * grid.sin


@jittable
def free_side(grid: WallGrid, squares: list[int], column: int, row: int) -> int:
    """The side of the free square from a cell of the grid toward +x and +y."""
    return squares[row * (grid.columns + 1) + column] + 0  # the sum widens a compiled byte


@jittable
def is_wall(grid: WallGrid, squares: list[int], column: int, row: int) -> bool:
    inside = 0 <= column < grid.columns and 0 <= row < grid.rows
    return inside and free_side(grid, squares, column, row) == 0
