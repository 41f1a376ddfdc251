"""Notice a member that does not do what it is told."""

from vdsim_ros.formation.tracks import Track

_DRIVE_S = 4.0
_STEER_S = 1.2
_LONGEST_STEP_S = 0.2  # time that a late node missed is no evidence against a vehicle


class Health:
    """`failure` says what is wrong, and stays until the formation gets a new goal."""

    def __init__(self, cruise: float, patience_s: float) -> None:
        self._cruise = cruise
        self._allowed_s = patience_s / 2  # until it first moves, as its board may not be armed yet
        self.clear()

    def clear(self) -> None:
        self.failure = ""
        self._pushing_s = self._astray_s = self._speed_before = 0.0

    def watch(self, me: Track, accel: float, curvature: float, limit: float, dt: float) -> None:
        """`accel` and `curvature` are what it is told; `limit` is the most curvature it ever is."""
        dt = min(dt, _LONGEST_STEP_S)
        if me.speed > 4 * me.standing:
            self._allowed_s = _DRIVE_S
        pushing = accel > 0.25 * me.body.handling.accel and me.speed < 0.6 * self._cruise
        if pushing and me.speed < self._speed_before + 2 * me.standing:
            self._pushing_s += dt
        else:
            self._pushing_s, self._speed_before = 0.0, me.speed
        if self._pushing_s > self._allowed_s:
            self.failure = "does not speed up"
        moving = me.speed > me.body.length / 5
        error = abs(me.pose.yaw_rate / me.speed - curvature) if moving else 0.0
        astray = error > max(0.6 * abs(curvature), 0.2 * limit)
        self._astray_s = self._astray_s + dt if astray else 0.0
        if self._astray_s > _STEER_S:
            self.failure = "does not steer"
