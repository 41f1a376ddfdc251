"""A race track: its edges, centre line, start, timing lines and cones, whatever file it came from."""

import cmath
import functools
import itertools
import math
from typing import NamedTuple

import attr
import numpy as np

from vdsim_ros.world.collision.occupancy import FREE, OCCUPIED, UNKNOWN, OccupancyMap
from vdsim_ros.world.track import polyline
from vdsim_ros.world.track.line import Line
from vdsim_ros.world.track.surface import sort_into_squares

_CELLS_ACROSS = 50  # of the track, in a map of its walls
_MOST_WALL_CELLS, _MOST_WALL_SIDE = 16e6, 16e3
_WALL_THICKNESS = 3  # cells
_Triangle = tuple[complex, complex, complex]


class Cone(NamedTuple):
    """`kind` is one of the classes in `shapes`."""

    x: float
    y: float
    kind: int


class TimingMark(NamedTuple):
    """A timing line: how far along the centre line it is, a point on it, and the way across it."""

    distance: float
    place: complex
    direction: complex


@attr.define(slots=False, eq=False)
class RaceTrack:
    """Lines are as in `polyline`. `left[i]` and `right[i]` face each other across the track.

    A closed track has one timing mark. An open one has a lap from each mark to the next.
    """

    left: np.ndarray
    right: np.ndarray
    centre: np.ndarray
    closed: bool
    start: tuple[float, float, float]
    marks: list[TimingMark]
    cones: list[Cone] = attr.Factory(list)
    cone_penalty_s: float = 2.0

    @functools.cached_property
    def half_widths(self) -> np.ndarray:
        """At each point of the centre line, about how far the farther edge is."""
        across = polyline.distances((self.left + self.right) / 2)
        along = polyline.distances(self.centre)
        if len(self.left) == len(self.centre):
            return np.maximum(np.abs(self.left - self.centre), np.abs(self.right - self.centre))
        return np.interp(along / along[-1], across / across[-1], np.abs(self.left - self.right) / 2)

    def describe(self) -> str:
        """What was made of the file, for a user to check."""
        length, (x, y, yaw) = polyline.distances(self.centre)[-1], self.start
        laps = len(self.marks) - 1
        shape = (
            "a closed track" if self.closed else f"an open track of {laps} lap{'s' * (laps > 1)}"
        )
        edges = [
            Line.through(edge[polyline.without_repeats(edge)]) for edge in (self.left, self.right)
        ]
        places = self.centre[:: 1 + len(self.centre) // 30].tolist()
        width = np.median([sum(edge.nearest(place)[1] for edge in edges) for place in places])
        return (
            f"{shape}, {length:.1f} m long and about {width:.2g} m wide, "
            f"with {len(self.cones)} cones; it starts at ({x:.2f}, {y:.2f}) with yaw {yaw:.2f}"
        )

    def pose_behind_start(self, distance: float) -> tuple[float, float, float]:
        """x, y and yaw on the centre line, for a place on the grid."""
        if not distance:
            return self.start
        x, y, _ = self.start
        along, _ = self.line.nearest(complex(x, y))
        place, direction = polyline.pose_at(self.centre, along - distance, self.closed)
        return place.real, place.imag, cmath.phase(direction)

    @functools.cached_property
    def line(self) -> Line:
        return Line.through(self.centre, self.closed)

    @functools.cached_property
    def triangles(self) -> np.ndarray:
        return sort_into_squares(np.array(self._strip()))

    def as_walls(self) -> OccupancyMap:
        """A map that is free between the edges, with a wall around that."""
        from PIL import Image, ImageDraw, ImageFilter

        edges = np.r_[self.left, self.right]
        low = complex(edges.real.min(), edges.imag.min())
        extent = complex(edges.real.max(), edges.imag.max()) - low
        size = max(
            2 * float(np.median(self.half_widths)) / _CELLS_ACROSS,
            math.sqrt(extent.real * extent.imag / _MOST_WALL_CELLS),
            max(extent.real, extent.imag) / _MOST_WALL_SIDE,
            1e-3,
        )
        border = (_WALL_THICKNESS + 1) * size * (1 + 1j)
        low, extent = low - border, (extent + 2 * border) / size
        image = Image.new("L", (math.ceil(extent.real), math.ceil(extent.imag)))
        draw = ImageDraw.Draw(image)
        for triangle in self._strip():
            corners = [(corner - low) / size for corner in triangle]
            draw.polygon([(corner.real, corner.imag) for corner in corners], fill=255)
        around = np.asarray(image.filter(ImageFilter.BoxBlur(_WALL_THICKNESS))) > 0
        cells = np.full(around.shape, UNKNOWN, np.int8)
        cells[around], cells[np.asarray(image) > 0] = OCCUPIED, FREE
        return OccupancyMap(cells, size, (low.real, low.imag, 0.0))

    def _strip(self) -> list[_Triangle]:
        """The track's surface, as triangles whose corners run anticlockwise."""
        found = []
        pairs = zip(self.left.tolist(), self.right.tolist(), strict=True)
        for (left, right), (next_left, next_right) in itertools.pairwise(pairs):
            for a, b, c in ((left, right, next_right), (left, next_right, next_left)):
                if area := ((c - a) * (b - a).conjugate()).imag:
                    found.append((a, b, c) if area > 0 else (a, c, b))
        return found


def mark_at(centre: np.ndarray, distance: float, closed: bool) -> TimingMark:
    """A timing line square to the centre line."""
    return TimingMark(distance, *polyline.pose_at(centre, distance, closed))


def track_of_widths(
    centre: np.ndarray, left: np.ndarray, right: np.ndarray, closed: bool
) -> RaceTrack:
    """It starts, and is timed from, the first point. An open one is timed to near its end."""
    sideways = 1j * polyline.tangents(centre, closed)
    marks = [mark_at(centre, 0.0, closed)]
    if not closed:
        length = float(polyline.distances(centre)[-1])
        marks.append(mark_at(centre, max(length - left[-1] - right[-1], length / 2), closed))
    _, place, direction = marks[0]
    start = (place.real, place.imag, cmath.phase(direction))
    return RaceTrack(
        centre + left * sideways, centre - right * sideways, centre, closed, start, marks
    )
