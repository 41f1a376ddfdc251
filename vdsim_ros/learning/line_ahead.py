"""The observation `line`: points of the line ahead, as seen from where each car believes it is."""

import numpy as np

from vdsim_ros.kernel.compiler import compile_kernel, kernel_on
from vdsim_ros.kernel.jit import jittable
from vdsim_ros.kernel.store import Store
from vdsim_ros.learning.task import PATH_LENGTHS
from vdsim_ros.world.track.line import Line, LinePlace, Segment, follow

LINE_POINTS = 8


class LineAhead:
    """A measured pose may be nearer to another stretch, so each of `places` starts at the true one."""

    def __init__(self, line: Line, count: int, vehicle_length: float) -> None:
        compiled = compile_kernel(follow_all) is not None
        self.line, self.places, self._xy = (
            line,
            Store(LinePlace, count, compiled),
            np.zeros(2 * count),
        )
        self._follow = kernel_on(follow_all, line.segments(compiled), self.places.data, self._xy)
        self._spacing, self._width = (
            2 * vehicle_length * np.arange(LINE_POINTS),
            PATH_LENGTHS * vehicle_length,
        )

    def seen_from(self, poses: np.ndarray) -> np.ndarray:
        """`poses` has a row of x, y and yaw for each car."""
        (x, y, yaw), self._xy[:] = poses.T, poses[:, :2].ravel()
        self._follow(int(self.line.closed), self._width)
        points = self.line.places_at(self.places.copy_out()["along"][:, None] + self._spacing)
        return np.asarray((points - (x + 1j * y)[:, None]) * np.exp(-1j * yaw)[:, None]).view(float)


@jittable
def follow_all(
    segments: list[Segment], places: list[LinePlace], xy: list[float], closed: int, width: float
) -> None:
    for car in range(len(places)):
        follow(segments, closed, width, places[car], xy[2 * car], xy[2 * car + 1])
