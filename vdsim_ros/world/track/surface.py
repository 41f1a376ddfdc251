"""Whether a point is on a track: its surface as triangles, sorted into the squares of a grid."""

import math

import numpy as np

from vdsim_ros.kernel.jit import jittable
from vdsim_ros.kernel.records import Record, dtype_of

_ROWS = 2**31  # of the grid, so that a square has one number


class Triangle(Record):
    """Its corners run anticlockwise. It is listed once for each `square` that it reaches into."""

    square: int
    size: float  # of every square
    ax: float
    ay: float
    bx: float
    by: float
    cx: float
    cy: float


def sort_into_squares(corners: np.ndarray) -> np.ndarray:
    """Records of `Triangle`, from a row of three complex numbers for each."""
    sides = np.abs(corners - np.roll(corners, 1, axis=1)).max(axis=1)
    size = max(float(np.median(sides)), sides.max() / 30, np.abs(corners).max() / 2**29)
    (left, right), (bottom, top) = (
        np.floor([part.min(axis=1) / size, part.max(axis=1) / size]).astype(np.int64)
        for part in (corners.real, corners.imag)
    )
    height = top - bottom + 1
    counts = (right - left + 1) * height
    own = np.repeat(np.arange(len(corners)), counts)
    column, row = np.divmod(np.arange(len(own)) - (np.cumsum(counts) - counts)[own], height[own])
    found = np.zeros(len(own), dtype_of(Triangle))
    found["square"], found["size"] = (left[own] + column) * _ROWS + bottom[own] + row, size
    for name, corner in zip("abc", corners[own].T, strict=True):
        found[f"{name}x"], found[f"{name}y"] = corner.real, corner.imag
    return found[np.argsort(found["square"], kind="stable")]


@jittable
def triangle_at(triangles: list[Triangle], guess: int, x: float, y: float) -> int:
    """The index of one that holds the point, or -1. The `guess` is tried first."""
    if 0 <= guess < len(triangles) and _holds(triangles[guess], x, y):
        return guess
    size = triangles[0].size
    if not abs(x) + abs(y) < size * _ROWS:
        return -1
    square, low, high = math.floor(x / size) * _ROWS + math.floor(y / size), 0, len(triangles)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if triangles[middle].square < square else (low, middle)
    while low < len(triangles) and triangles[low].square == square:
        if _holds(triangles[low], x, y):
            return low
        low += 1
    return -1


@jittable
def _holds(t: Triangle, x: float, y: float) -> bool:
    return (
        (y - t.ay) * (t.bx - t.ax) - (x - t.ax) * (t.by - t.ay) >= -1e-9
        and (y - t.by) * (t.cx - t.bx) - (x - t.bx) * (t.cy - t.by) >= -1e-9
        and (y - t.cy) * (t.ax - t.cx) - (x - t.cx) * (t.ay - t.cy) >= -1e-9
    )
