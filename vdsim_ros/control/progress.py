"""Tell from a vehicle's true motion that its driver cannot go on along a path, and say why."""

import math

from vdsim_ros.control.path import Cursor
from vdsim_ros.vehicle.layout import Layout

_STANDING_S, _WANDERING_S, _HELD_S = 10.0, 30.0, 300.0
_LEAST_MOVE = 0.05  # wheelbases


class ProgressWatch:
    """It is patient until `from_s`, as during a fault. With `waits`, also until the first move.

    While an assist acts, the vehicle may be waiting rightly, so it is given much longer.
    """

    def __init__(self, layout: Layout, from_s: float, *, waits: bool) -> None:
        self._layout, self._from_s, self._waits = layout, from_s, waits
        self.restart()

    def restart(self) -> None:
        self._place: tuple[float, float] | None = None
        self._best, self._started = -math.inf, not self._waits
        self._moved_s = self._gained_s = self._assisted_s = 0.0

    def wait_until(self, time_s: float) -> None:
        self._from_s = max(self._from_s, time_s)

    def why_stuck(
        self, time_s: float, place: tuple[float, float], cursor: Cursor, *, assisted: bool
    ) -> str:
        """The place and the reason, or nothing while it may still arrive."""
        least = _LEAST_MOVE * self._layout.wheelbase
        if self._place is None or math.dist(place, self._place) > least:
            self._started = self._started or self._place is not None
            self._place, self._moved_s = place, time_s
        if (progress := cursor.distance - cursor.error) > self._best + least:
            self._best, self._gained_s = progress, time_s
        if time_s < self._from_s or not self._started:
            self._moved_s = self._gained_s = time_s
        if assisted:
            self._assisted_s = time_s
        stood_s, dead_end = time_s - self._moved_s, cursor.path.dead_end
        if dead_end and stood_s > 2 and cursor.distance > dead_end.start - self._layout.length:
            reason = f"the path's speed is 0 from {dead_end.start:.4g} m to {dead_end.end:.4g} m"
        elif time_s - self._gained_s > _HELD_S and self._assisted_s > self._gained_s:
            reason = f"it has got no further for {_HELD_S:g} s, in which its assist has acted"
        elif min(stood_s, time_s - self._assisted_s) > _STANDING_S:
            reason = f"it has stood for {_STANDING_S:g} s, {self._why_standing(cursor)}"
        elif time_s - max(self._gained_s, self._assisted_s) > _WANDERING_S:
            radius = 1 / self._layout.max_curvature
            reason = (
                f"it moves, but has got no further for {_WANDERING_S:g} s, and is {cursor.error:.2g} m "
                f"off the path; its tightest turn has a radius of {radius:.2g} m"
            )
        else:
            return ""
        x, y = place
        return f"gave up at ({x:.1f}, {y:.1f}), {cursor.distance:.1f} m along the path: {reason}"

    def _why_standing(self, cursor: Cursor) -> str:
        if cursor.remaining(math.inf) < self._layout.length < cursor.error:
            return f"{cursor.error:.2g} m from the path's end, which it could not steer to"
        return "though the driver asks it to move; is it driven, and is its way clear?"
