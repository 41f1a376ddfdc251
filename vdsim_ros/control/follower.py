"""Follow a path from noisy, late odometry, by the compiled law of `pursuit`."""

import functools
import math
from collections.abc import Callable

import numpy as np

from vdsim_ros.control.estimate import Estimate, reading_of
from vdsim_ros.control.path import Cursor, Path
from vdsim_ros.control.place import Place, Span
from vdsim_ros.control.pursuit import Driver, Guidance, Habits, guide
from vdsim_ros.control.settings import HandlingParams
from vdsim_ros.control.speed_plan import SpeedProfile
from vdsim_ros.control.turning import lateral_name, turning_of
from vdsim_ros.core.geometry import GRAVITY
from vdsim_ros.core.values import UNKNOWN_VARIANCE, Odometry
from vdsim_ros.kernel.compiler import compile_kernel, kernel_on
from vdsim_ros.kernel.records import dtype_of, fields
from vdsim_ros.kernel.store import Store
from vdsim_ros.vehicle.layout import Layout

_REVERSING = 1.0  # wheelbases a second, where the path gives no speed
_SURELY = 5.0  # standard deviations
_SHUNTING = 0.6  # share of `lookahead_min`, on a path that changes direction


def _pedal_for(decel: float, layout: Layout) -> float:
    """The brake pedal that gives `decel` on the flat."""
    force = decel * sum(corner.static_load for corner in layout.corners) / GRAVITY
    most = sum(corner.wheel.brake_torque / corner.wheel.radius for corner in layout.corners)
    return force / max(most, force)


class PathFollower:
    """Pauses at each stop and cusp. It stays at the end of an open path, and after `laps` of a closed one.

    Nothing is planned or compiled before `prepare`, or the first `guide`.
    """

    def __init__(
        self,
        path: Path,
        top_speed: float | None,
        laps: float,
        layout: Layout,
        handling: HandlingParams,
    ) -> None:
        self._path, self._laps, self._layout, self._handling = path, laps, layout, handling
        self._top_speed, self.lateral_name = top_speed, lateral_name(layout)
        self.reverses = any(leg.direction < 0 for leg in path.legs)
        self._run: Callable[[], None] | None = None
        self._cursor: Cursor
        self.restart()

    def prepare(self) -> None:
        if self._run:
            return
        path, compiled = self._path, compile_kernel(guide) is not None
        self._store = Store(Driver, 1, compiled)
        self._write = self._store.port("reading").write
        self._read = self._store.port("guidance").view
        legs = np.array(list(map(tuple, path.legs)), dtype_of(Span)) if compiled else path.legs
        pauses = np.array(sorted({*path.stops, *path.cusps}), float)
        buffers = (path.segments(compiled), legs, self._profile.speeds, pauses)
        self._run = kernel_on(guide, self._store.data, *buffers)

    def moved(self) -> None:
        self._cursor = self._cursor.after_move()

    def restart(self) -> None:
        self._cursor = Cursor(self._path, keeps_leg=True)

    def __call__(self, odom: Odometry) -> tuple[float, float]:
        """Speed and heading, for a controller on a board."""
        guidance = self.guide(odom)
        return guidance.speed, guidance.heading

    def guide(self, odom: Odometry) -> Guidance:
        if not self._cursor.has_begun:
            self._begin(odom)
        assert self._run
        self._write(0, reading_of(odom))
        self._run()
        return self._read(0)

    @functools.cached_property
    def _profile(self) -> SpeedProfile:
        reversing = _REVERSING * self._layout.wheelbase
        return SpeedProfile(self._path, self._top_speed, reversing, self._handling)

    def _begin(self, odom: Odometry) -> None:
        """The cursor finds the vehicle on the path, and the record follows it from there."""
        self.prepare()
        path, layout, handling = self._path, self._layout, self._handling
        self._cursor.begin(*odom.xy, odom.yaw)
        variance = odom.pose_variance[0]
        habits = Habits(
            **{name: getattr(handling, name) for name in fields(Habits) if hasattr(handling, name)},
            nearest=handling.lookahead_min * (_SHUNTING if path.cusps else 1.0),
            wheelbase=layout.wheelbase,
            stopping_pedal=_pedal_for(handling.decel, layout),
            laps=self._laps,
            overrun=_SURELY * math.sqrt(variance) if variance < UNKNOWN_VARIANCE else 0.0,
            dead_end=path.dead_end.start if path.dead_end else math.inf,
            plan_step=self._profile.step,
        )
        place = Place(**{name: getattr(self._cursor, name) for name in fields(Place)})
        pose = Estimate(tau_s=handling.filter_tau_s)
        self._store.put(
            0, Driver(habits=habits, turning=turning_of(layout), pose=pose, place=place)
        )
